"""LOWESS (W. S. Cleveland, 1979): local lines, made robust by reweighting.

At a query q, let h be the distance to its k-th nearest x. A line is fitted with the weights

    wᵢ · rᵢ · (1 - (|xᵢ - q| / h)³)³.

The robustness weights start as 1. Each iteration fits at every xᵢ and sets rᵢ = (1 - (eᵢ/6s)²)²,
or 0 if |eᵢ| ≥ 6s, where s is the median of the absolute residuals eᵢ.

>>> x, y = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0, 1.1, 1.9, 30.0, 4.1, 4.9, 6.0]
>>> round(evaluate(lowess(Data([x], [y], None, 7), 1.0, 3), [3.0])[0], 1)
3.0
"""

from __future__ import annotations

import itertools
import math
from operator import mul

from ..reference.arithmetic import dot
from .columns import count_below, finite_ranges, select, sort_order, take
from .kernels import kernel, watched
from .records import TIE, Data, Record, Vector


class Curve(Record):
    x: Vector  # Sorted.
    y: Vector
    w: Vector
    robust: Vector  # w times the robustness weights.
    k: int


@kernel
def lowess_fits(x: Vector, y: Vector, w: Vector, k: int, queries: Vector) -> Vector:
    """The local line's value at each query, or NaN where fewer than two rows have weight."""
    values = []
    for q in watched(queries):
        start, stop = 0, len(x) - k  # Bisect for the first of the k nearest rows.
        while start < stop:
            middle = (start + stop) // 2
            too_early = q - x[middle] > x[middle + k] - q
            start, stop = (middle + 1, stop) if too_early else (start, middle)
        first, last = x[start], x[start + k - 1]
        h, tie = max(q - first, last - q), TIE * max(abs(first), abs(last))
        # A row at the distance h has no weight, and nor has one that is there but for rounding.
        rows = [i for i in range(start, start + k) if w[i] and abs(x[i] - q) < h - tie]
        if len(rows) < 2:
            values.append(math.nan)
            continue
        weights = [w[i] * (1 - (abs(x[i] - q) / h) ** 3) ** 3 for i in rows]
        total, x0, y0 = math.fsum(weights), x[rows[0]], y[rows[0]]
        u, v = [(x[i] - x0) / h for i in rows], [y[i] - y0 for i in rows]
        mean = dot(weights, u) / total
        wu = [weight * (a - mean) for weight, a in zip(weights, u)]
        spread = dot(wu, [a - mean for a in u])
        level = dot(weights, v) / total
        sloped = spread > total * (tie / h) ** 2
        slope = dot(wu, [b - level for b in v]) / spread if sloped else 0.0
        values.append(y0 + (level + slope * ((q - x0) / h - mean)))
    return values


def evaluate(curve: Curve, queries: Vector) -> Vector:
    values = lowess_fits(curve.x, curve.y, curve.robust, curve.k, queries)
    if not math.isnan(sum(values)):
        return values
    lineless = {q for q, value in zip(queries, values) if math.isnan(value)}
    means = {q: nearest_mean(curve, q) for q in lineless}
    return [means.get(q, value) for q, value in zip(queries, values)]


def nearest_mean(curve: Curve, q: float) -> float:
    """Where no line can be fitted: the mean at the nearest x, robust if any weight is left."""
    x, at = curve.x, count_below(curve.x, q)
    beside = x[max(at - 1, 0) : at + 1]
    distance, tie = min(abs(a - q) for a in beside), TIE * max(map(abs, beside))
    nearest = [a for a in beside if abs(a - q) <= distance + tie]
    low, high = nearest[0] - tie, math.nextafter(nearest[-1] + tie, math.inf)
    rows = slice(count_below(x, low), count_below(x, high))
    w = curve.robust[rows] if any(curve.robust[rows]) else curve.w[rows]
    total = math.fsum(w)
    return dot([weight / total for weight in w], curve.y[rows])


def lowess(data: Data, frac: float, iterations: int) -> Curve:
    finite_ranges(data)
    data = select(data, sort_order([*data.X, *data.Y]))
    x, y, w = data.X[0], data.Y[0], data.weights()
    # The 1e-10 keeps 0.29 · 100 from counting as 28.
    curve = Curve(x, y, w, w, min(max(int(frac * data.n + 1e-10), 2), data.n))
    # A residual this small, against the size of y, is rounding: that row is fitted perfectly.
    rounding = 1e-12 * (max(y) - min(y)) + 4 * TIE * max(max(y), -min(y))
    for _ in watched(range(iterations), 1.0):
        sizes = [abs(a - b) for a, b in zip(y, evaluate(curve, x))]
        limit = 6 * median(sizes, data.w)
        if limit <= rounding:
            r = [float(e <= rounding) for e in sizes]
        else:
            r = [(1 - (e / limit) ** 2) ** 2 if e < limit else 0.0 for e in sizes]
        curve = curve.replace(robust=list(map(mul, w, r)))
    return curve


def median(values: list[float], w: Vector | None) -> float:
    """The median, with a weight of 2 counting as the value twice."""
    n, order = len(values), sort_order([values])
    low, high = (n - 1) // 2, n // 2
    if w is not None:
        below = list(itertools.accumulate(take([w], order)[0]))
        # Weights such as 0.1 reach an exact half only to rounding.
        low, high = (count_below(below, below[-1] / 2 * (1 + side * 1e-12)) for side in (-1, 1))
    return values[order[low]] / 2 + values[order[high]] / 2
