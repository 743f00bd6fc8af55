"""The seven experiments, with the figures that their authors published.

Tables and Figure 1: Lai-Dang, Kang and Son, "Adaptive Transformer Programs". The case study: the
slides of Friedman, Wettig and Chen, "Learning Transformer Programs".
"""

import statistics
from collections.abc import Iterator

from tprog.experiments.design import Data, Entry, Experiment
from tprog.experiments.measures import LONGEST_SENTENCE

_AUTO = "The auto column is tprog's default method, without its counterexample loop."
_WEAK_BASELINE = "The first paper has 98.4 for tp on double_hist, so 66.78 is a weak baseline."

# For each task, (accuracy, lines) with categorical, score and uncertainty-aware attention.
_TASKS = {
    "induction": {"tp": (100.0, 107), "score": (100.0, 105), "atp": (100.0, 101)},
    "reverse": {"tp": (99.74, 859), "score": (100.0, 808), "atp": (99.99, 779)},
    "hist": {"tp": (99.94, 199), "score": (99.95, 185), "atp": (99.95, 189)},
    "double_hist": {"tp": (66.78, 586), "score": (79.68, 927), "atp": (91.81, 513)},
    "sort": {"tp": (99.98, 945), "score": (99.96, 929), "atp": (99.86, 895)},
    "most_freq": {"tp": (76.44, 1334), "score": (74.15, 962), "atp": (80.80, 894)},
    "dyck1": {"tp": (99.69, 1297), "score": (99.52, 1289), "atp": (99.93, 1086)},
    "dyck2": {"tp": (97.98, 1316), "score": (98.49, 1568), "atp": (98.14, 1065)},
}
# (smooth transition, uncertainty-aware, position-aware): (accuracy, lines)
_ABLATION = {
    (True, True, True): (80.8, 894),
    (True, True, False): (78.25, 850),
    (True, False, True): (75.01, 939),
    (False, True, True): (78.62, 938),
    (True, False, False): (73.61, 920),
    (False, True, False): (77.34, 896),
    (False, False, True): (76.26, 1028),
    (False, False, False): (76.44, 1334),
}
_ENTITY_MEASURES = ("f1", "precision", "recall", "accuracy", "loc")
_ENTITIES = {
    "standard": (66.6, 71.1, 62.5, 92.2),
    "tp": (75.8, 78.9, 72.9, 94.2, 991),
    "atp": (75.1, 77.2, 73.2, 94.1, 916),
    "auto": (),
}
_CLASSES = {
    "trec": {"standard": (83.4,), "tp": (84.2, 5520), "atp": (83.6, 827)},
    "mr": {"standard": (75.9,), "tp": (77.1, 3972), "atp": (77.9, 773)},
    "subj": {"standard": (90.9,), "tp": (92.3, 3065), "atp": (90.4, 1954)},
    "ag_news": {"standard": (89.1,), "tp": (90.3, 1881), "atp": (90.0, 1790)},
}
# The points of Figure 1 that the paper's text states, all of them for atp.
_SCALING = {("reverse", 8, 16): 83.11, ("reverse", 16, 16): 59.35, ("sort", 16, 16): 87.6}
# The papers' sizes count the markers, and the vocabulary counts padding too.
_MARKERS = {"reverse": 2, "sort": 2, "most_freq": 1}
PARTS = ("read 1", "predicate 1", "MLP read", "read 2", "predicate 2")
# Which parts start at random: the three accuracies that the slides give.
_CASE_STUDY = {
    PARTS: (23.2, 23.6, 24.1),
    (): (99.9, 99.9, 80.8),
    ("predicate 2",): (37.9, 40.3, 18.5),
    ("read 2",): (17.1, 13.7, 20.2),
    ("MLP read",): (95.1, 94.1, 95.3),
    ("predicate 1",): (99.1, 83.9, 78.2),
    ("read 1",): (35.5, 44.1, 41.8),
}
_USUAL = ("accuracy", "loc")


def _figures(values: tuple[float, ...], measures: tuple[str, ...] = _USUAL) -> dict[str, float]:
    return dict(zip(measures, values, strict=False))


def _by_method(table: dict, methods: tuple[str, ...]) -> tuple[Entry, ...]:
    return tuple(
        Entry(name, method, Data(name), method, published=_figures(row.get(method, ())))
        for name, row in table.items()
        for method in methods
    )


def _ablation() -> Iterator[Entry]:
    data = Data("most_freq")
    for chosen, figures in _ABLATION.items():
        smooth, uncertain, aware = chosen
        names = zip(("transition", "uncertainty", "position"), chosen, strict=True)
        label = " + ".join(name for name, on in names if on) or "none"
        switches = {
            "sampler": "transition" if smooth else "softmax",
            "attention": "uncertainty" if uncertain else "categorical",
            "position_aware": aware,
        }
        if len(set(chosen)) == 1:
            yield Entry(data.name, label, data, "atp" if smooth else "tp", {}, _figures(figures))
        else:
            yield Entry(data.name, label, data, "atp", switches, _figures(figures))
    label = "fixed sparsemax + uncertainty + position"
    yield Entry(data.name, label, data, "atp", {"sampler": "sparsemax"})
    yield Entry(data.name, "auto", data, "auto")


def _sized(task: str, vocabulary: int, length: int) -> Data:
    if (vocabulary, length) == (8, 8):
        return Data(task)
    return Data(task, vocabulary - _MARKERS[task] - 1, length - _MARKERS[task])


def _scaling() -> Iterator[Entry]:
    for task in _MARKERS:
        for size in ((8, 8), (8, 16), (16, 16)):
            stated = {method: row[0] for method, row in _TASKS[task].items() if size == (8, 8)}
            if (task, *size) in _SCALING:
                stated["atp"] = _SCALING[task, *size]
            for method in ("standard", "tp", "atp", "auto"):
                published = {"accuracy": stated[method]} if method in stated else {}
                row = f"{task} V={size[0]} N={size[1]}"
                yield Entry(row, method, _sized(task, *size), method, published=published)


def _case_study() -> Iterator[Entry]:
    data = _sized("reverse", 16, 16)
    row = "reverse V=16 N=16"
    for random, runs in _CASE_STUDY.items():
        written = tuple(part for part in PARTS if part not in random)
        label = f"all written but {random[0]}" if random else "all written"
        published = {"accuracy": max(runs), "median": statistics.median(runs)}
        yield Entry(row, label if written else "none written", data, "tp", {}, published, written)
    yield Entry(row, "auto", data, "auto")


EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        Experiment(
            "table1",
            "Table 1: eight algorithmic tasks",
            _USUAL,
            _by_method(_TASKS, ("tp", "atp", "auto")),
            f"{_AUTO} {_WEAK_BASELINE}",
        ),
        Experiment(
            "table2",
            "Table 2: the adaptive method's three parts, on and off",
            (*_USUAL, "sparsity"),
            tuple(_ablation()),
            "docs/method.md defines the sparsity rate; the paper gives no figure for it.",
        ),
        Experiment(
            "table3",
            "Table 3: named entities",
            _ENTITY_MEASURES,
            tuple(
                Entry("conll2003", m, Data("conll2003"), m, {}, _figures(row, _ENTITY_MEASURES))
                for m, row in _ENTITIES.items()
            ),
            f"Scored as the authors do, in strict IOB2 on sentences of at most {LONGEST_SENTENCE} "
            "words. On all sentences, entities are counted as conlleval counts them.",
        ),
        Experiment(
            "table4",
            "Table 4: text classification",
            _USUAL,
            _by_method(_CLASSES, ("standard", "tp", "atp", "auto")),
        ),
        Experiment(
            "table5",
            "Table 5: categorical (tp), score and uncertainty-aware (atp) attention",
            _USUAL,
            _by_method(_TASKS, ("tp", "score", "atp", "auto")),
            f"{_AUTO} {_WEAK_BASELINE}",
        ),
        Experiment(
            "figure1",
            "Figure 1: larger vocabularies (V) and lengths (N)",
            ("accuracy",),
            tuple(_scaling()),
            "V and N count the markers, as in the paper, whose text states only some points.",
        ),
        Experiment(
            "case-study",
            "Case study: a network of two heads and one MLP that starts from a written program",
            ("accuracy",),
            tuple(_case_study()),
            "The published figure is the best of the slides' three runs.",
        ),
    )
}
