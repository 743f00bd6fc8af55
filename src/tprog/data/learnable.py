"""Whether a source's labels can be learned, and whether held-out data fits them."""

from tprog.data.builtin.functions import CALLING, Spec
from tprog.data.dataset import Dataset
from tprog.data.labels import brief, count_labels, labels_are_values
from tprog.program.values import Label, label_key
from tprog.settings import ReadOptions
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

# A column in which more than this share of the labels differ hardly holds classes.
_MOSTLY_DISTINCT = 0.7
# Up to this share it may still be a small sample of many classes, such as 100 rows of 150 intents.
_ALL_BUT_DISTINCT = 0.9
# Fewer labels than this may all differ and still be classes.
_LEAST_DOUBTFUL = {"classification": 4, "tagging": 10}


def learnable_labels(
    dataset: Dataset, name: str, spec: Spec | None, options: ReadOptions, monitor: Monitor
) -> tuple[Label, ...]:
    """The labels of the training data, unless they cannot be the classes that were meant."""
    counts = count_labels(dataset)
    labels = tuple(label for label, _ in counts)
    if spec and options.kind not in (None, spec.kind):
        raise TprogError(f"{name} gives answers for {spec.kind}. Leave out --kind {options.kind}.")
    if dataset.kind == "transduction":
        return labels or ("",)
    if len(labels) < 2:
        found = f"a single class, {brief(labels[0])}" if labels else "no label"
        remedy = "add examples of another, or choose other labels with --label-column."
        if spec:
            remedy = f"check the function, --alphabet and --max-length. {CALLING}"
        raise TprogError(
            f"There is only {found}, in {name}. Learning needs at least two classes: {remedy}"
        )
    scored = sum(count for _, count in counts)
    least = _LEAST_DOUBTFUL[dataset.kind]
    if len(labels) >= least and len(labels) > _MOSTLY_DISTINCT * scored:
        _doubt_classes(dataset, labels, name, spec, options, monitor)
    return labels


def _doubt_classes(
    dataset: Dataset,
    labels: tuple[Label, ...],
    name: str,
    spec: Spec | None,
    options: ReadOptions,
    monitor: Monitor,
) -> None:
    """Labels that hardly recur may be outputs, or the wrong column."""
    if labels_are_values(dataset):
        return
    found = (
        f"The {len(dataset):,} examples in {name} have {len(labels):,} different labels, such "
        f"as {brief(labels[0])}"
    )
    remedy = "Choose others with --label-column, or give --kind transduction for outputs."
    if spec:
        remedy = "If they are outputs, give --kind transduction."
    is_hopeless = len(labels) > max(30, _ALL_BUT_DISTINCT * len(dataset))
    if dataset.kind == "classification" and is_hopeless:
        raise TprogError(f"{found}, so these are not classes. {remedy}")
    if options.kind is None:
        monitor.warn(f"{found}, which are learned as classes. {remedy}")


def unknown_labels(dataset: Dataset, known: tuple[Label, ...]) -> list[Label]:
    keys = set(map(label_key, known))
    return [label for label, _ in count_labels(dataset) if label_key(label) not in keys]


def against_training(part: Dataset, train: Dataset, split: str) -> list[str]:
    """What makes the score on a given split hard to read."""
    lines = []
    known = tuple(label for label, _ in count_labels(train))
    unknown = [] if part.kind == "transduction" else unknown_labels(part, known)
    if unknown and len(unknown) == len(count_labels(part)):
        raise TprogError(
            f"The --{split} data has the labels {brief(unknown)}, but the training data has "
            f"{brief(list(known))}. Spell them alike, or choose others with --label-column."
        )
    if unknown:
        lines.append(f"Labels in the {split} data but not in training: {brief(unknown)}")
    seen = set(map(tuple, train.sequences))
    if repeats := sum(tuple(tokens) in seen for tokens in part.sequences):
        lines.append(
            f"{repeats:,} of the {len(part):,} {split} inputs are also in the training data"
        )
    return lines
