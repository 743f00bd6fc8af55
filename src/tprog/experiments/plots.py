"""`results.png`: a bar for each entry, with the seeds' range and the published figure."""

import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from tprog.experiments.tables import columns

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "standard": "#999999",
    "tp": "#E69F00",
    "score": "#CC79A7",
    "atp": "#56B4E9",
    "auto": "#009E73",
}
_GAP = 0.6


def to_png(results: Mapping[str, Any]) -> bytes:
    column = columns(results)[0]
    entries = results["results"]
    rows = list(dict.fromkeys(entry["row"] for entry in entries))
    places = [i + _GAP * rows.index(entry["row"]) for i, entry in enumerate(entries)]
    figure = Figure(figsize=(8, 1.8 + 0.22 * places[-1]), layout="constrained")
    axes = figure.subplots()
    ours = [entry["ours"][column.ours] for entry in entries]
    colours = [_COLOURS[entry["method"]] for entry in entries]
    axes.barh(places, [each["best"] for each in ours], color=colours)
    lows, highs = ([each[end] for each in ours] for end in ("min", "max"))
    axes.hlines(places, lows, highs, color="black", linewidth=1, label="range of seeds")
    axes.plot([each["median"] for each in ours], places, "k|", label="median")
    published = [entry["published"].get(column.published, float("nan")) for entry in entries]
    axes.plot(published, places, "D", color="#D55E00", mec="white", label="published")
    names = [f"{e['row']}: {e['column']}" if len(rows) > 1 else e["column"] for e in entries]
    axes.set_yticks(places, names, fontsize=8)
    axes.set(xlim=(0, 102), ylim=(places[-1] + 0.8, -0.8))
    axes.set_xlabel(f"test {column.title} (%) of the best seed on validation")
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(results["title"], fontsize=10)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=8)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return image.getvalue()
