"""Thresholds that depend on a quantity, such as the number of examples."""

import numpy as np

# Points (x, y), joined by straight lines and level beyond the ends.
Curve = tuple[tuple[float, float], ...]


def along(curve: Curve, x: float) -> float:
    return float(np.interp(x, [point[0] for point in curve], [point[1] for point in curve]))
