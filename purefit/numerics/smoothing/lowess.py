"""LOWESS, as reference/cleveland.py defines it, with sample weights and at any query.

Nearby queries share running sums. The plain sum serves where there are few queries or few rows,
and where the running sums would leave the variance of x with too few digits.

>>> x, y = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0, 1.1, 1.9, 30.0, 4.1, 4.9, 6.0]
>>> round(evaluate(lowess(Data([x], [y], None, 7), 1.0, 3), [3.0], False)[0][0], 1)
3.0
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right

from ...reference import cleveland
from ...reference.arithmetic import dot, multiply
from ...reference.bands import kernel_variance
from ...reference.matrices import mean
from ..core.columns import finite_ranges, ranges, take
from ..core.kernels import kernel, watched
from ..core.records import TIE, Data, Floats, Matrix, Record, Vector
from .running_sums import Window, joined, window_parts
from .ties import distinct, number_rows, pool, sorted_copy

absolute_residuals = kernel(cleveland.absolute_residuals)
quantile = kernel(cleveland.quantile)
robustness_weights = kernel(cleveland.robustness_weights)


class Points(Record):
    """The rows that have weight, with their ties pooled."""

    x: Vector
    y: Vector
    weights: Vector  # Σ wᵢ·rᵢ, of the sample weights w and the robustness weights r.
    mean_r: Vector  # Σ wᵢ·rᵢ² / Σ wᵢ·rᵢ. The y of a point has the variance σ²·mean_r / weight.
    sizes: Vector  # How many rows each point stands for.

    def between(self, start: int, stop: int) -> list[Vector]:
        return [c[start:stop] for c in (self.x, self.y, self.weights, self.mean_r, self.sizes)]


class Curve(Record):
    data: Data  # Sorted.
    r: Vector  # The robustness weights.
    k: int
    points: Points


class Rules(Record):
    tie: float  # Values of x this close, relatively, differ only by rounding.
    # From the first query of a group, in units of its h. Wherever in the group q is, each split
    # then lies between 0.2 and 0.8 of the way from q to the edge.
    group_width: float
    left_split: float
    right_split: float
    # With fewer than either, the plain sums are as quick.
    fewest_queries: int
    fewest_points: int
    cancellation: float  # The variance of x may be this many times less than the sums it comes of.


RULES = Rules(TIE, 1 / 4, -1 / 3, 2 / 3, 6, 100, 1e4)
#: The typical size of y is judged from about so many rows.
TYPICAL_ROWS = 200


def lowess(data: Data, frac: float, iterations: int) -> Curve:
    finite_ranges(data)
    data = sorted_copy(data)
    firsts, places = number_rows(data.X, None)
    (queries,), (y,) = take(data.X, firsts), data.Y
    k, rounding = cleveland.neighbour_count(frac, data.n), rounding_of(y)
    radii = neighbour_distances(data.X[0], k, queries)
    ones = memoryview(array("d", [1.0]) * data.n)
    curve, w = curve_of(data, ones, k), data.w or ones
    for _ in watched(range(iterations), 1.0):
        sizes = absolute_residuals(y, take(fits_at(curve, queries, radii, False)[:1], places)[0])
        median = sum(quantile(sizes, w, share) for share in cleveland.MEDIAN_SHARES) / 2
        curve = curve_of(data, robustness_weights(sizes, 6 * median, rounding), k)
    return curve


def rounding_of(y: Vector) -> float:
    """The residual that rounding may leave, with the typical size of y taken from a sample."""
    (low,), _, (high,) = ranges(Data([y], [], None, len(y)), 1)
    return cleveland.rounding_of_residuals(y[:: 1 + len(y) // TYPICAL_ROWS], high - low)


def curve_of(data: Data, r: Vector, k: int) -> Curve:
    weights = r if data.w is None else multiply(data.w, r)
    points, sizes = pool(Data(data.X, [data.Y[0], r], weights, data.n))
    y, mean_r = points.Y
    return Curve(data, r, k, Points(points.X[0], y, points.w or [], mean_r, sizes))


def evaluate(curve: Curve, queries: Vector, variances: bool) -> Matrix:
    """The table of fits."""
    (queries,), places = distinct([queries])
    radii = neighbour_distances(curve.data.X[0], curve.k, queries)
    return take(fits_at(curve, queries, radii, variances), places)


@kernel
def neighbour_distances(x: Vector, k: int, queries: Vector) -> Vector:
    """h for each of the sorted queries: the distance to its k-th nearest x."""
    radii, start = [], 0
    for q in queries:
        while start + k < len(x) and q - x[start] > x[start + k] - q:
            start += 1
        radii.append(max(q - x[start], x[start + k - 1] - q))
    return radii


def fits_at(curve: Curve, queries: Vector, radii: Vector, variances: bool) -> Matrix:
    """The fits at sorted queries. Where no line can be fitted, the mean y at the nearest x."""
    fits = line_fits(curve.points, queries, radii, RULES, variances)
    if math.isfinite(ranges(Data(fits[:1], [], None, len(queries)), 1)[0][0]):
        return fits
    (x,), (y,), w = curve.data.X, curve.data.Y, curve.data.weights()

    def mean_of(start: int, stop: int) -> tuple[float, dict[float, float], float]:
        """The mean of these rows, robust if any weight is left; each x's share in it; its ‖l‖²."""
        robust = multiply(w[start:stop], curve.r[start:stop])
        weights = robust if any(robust) else w[start:stop]
        total, shares = sum(weights), dict.fromkeys(x[start:stop], 0.0)
        for x_i, w_i in zip(x[start:stop], weights):
            shares[x_i] += w_i / total
        variance = kernel_variance([w_i / total for w_i in weights], w[start:stop])
        return mean(y[start:stop], weights), shares, variance

    means = {}  # Many queries may share one x, with many rows.
    values, leverages, squares = columns = [list(column) for column in fits]
    for i, q in enumerate(queries):
        if math.isnan(values[i]):
            if (rows := nearest_rows(x, q)) not in means:
                means[rows] = mean_of(*rows)
            values[i], shares, squares[i] = means[rows]
            leverages[i] = shares.get(q, 0.0)
    return columns


def nearest_rows(x: Vector, q: float) -> tuple[int, int]:
    """The start and the stop of the rows that are nearest to q, rounding apart."""
    at = bisect_left(x, q)
    beside = x[max(at - 1, 0) : at + 1]
    distance, tie = min(abs(a - q) for a in beside), TIE * max(map(abs, beside))
    nearest = [a for a in beside if abs(a - q) <= distance + tie]
    low, high = nearest[0], nearest[-1]
    return bisect_left(x, low - TIE * abs(low)), bisect_right(x, high + TIE * abs(high))


@kernel
def line_fits(
    points: Points, queries: Vector, radii: Vector, rules: Rules, variances: bool
) -> Matrix:
    """The fits at sorted queries, with NaN where fewer than two rows have weight."""
    windows = []
    for q, h in zip(queries, radii):
        # A row at the distance h has no weight, and nor has one that is there but for rounding.
        inside = h - rules.tie * (abs(q) + h)
        start = bisect_right(points.x, q - inside)
        windows.append(Window(q, h, start, max(bisect_left(points.x, q + inside), start)))
    fits: list[list[float]] = []
    for i, first in enumerate(watched(windows)):
        if i < len(fits):
            continue
        group = windows[i : bisect_right(queries, first.q + rules.group_width * first.h)]
        if len(group) >= rules.fewest_queries and first.stop - first.start >= rules.fewest_points:
            fits += running_lines(points, group, rules, variances)
        else:
            fits += [plain_line(points, window, rules, variances) for window in group]
    return [list(column) for column in zip(*fits)]


def plain_line(points: Points, window: Window, rules: Rules, variances: bool) -> list[float]:
    q, h, start, stop = window.q, window.h, window.start, window.stop
    x, y, weights, mean_r, sizes = points.between(start, stop)
    w = multiply(weights, [cleveland.tricube(abs(x_i - q), h) for x_i in x])
    if sum(sizes) < 2 or not any(w):
        return [math.nan] * 3
    shares = cleveland.line_kernel(x, w, q, h, rules.tie * max(-x[0], x[-1]))
    level = y[w.index(max(w))]
    value = level + dot(shares, [y_i - level for y_i in y])
    leverage = dict(zip(x, shares)).get(q, 0.0)
    if not variances:
        return [value, leverage, 0.0]
    return [value, leverage, kernel_variance(shares, [a / r for a, r in zip(weights, mean_r)])]


def running_lines(points: Points, group: list[Window], rules: Rules, variances: bool) -> Floats:
    """The same lines from running sums. As in `line_kernel`, lᵢ = wᵢ / Σw · (1 + tilt·(tᵢ - t̄))."""
    first, unit = group[0].q, group[0].h
    start, stop = min(window.start for window in group), max(window.stop for window in group)
    x, y, weights, mean_r, _ = points.between(start, stop)
    windows = [Window(w.q, w.h, w.start - start, w.stop - start) for w in group]
    splits = [first + rules.left_split * unit, first + rules.right_split * unit]
    level = y[min(bisect_left(x, first), len(x) - 1)]
    columns = [weights, multiply(weights, [y_i - level for y_i in y])]
    squared = (
        window_parts(x, [multiply(weights, mean_r)], windows, splits, 6) if variances else None
    )

    fits = []
    for window, parts in zip(group, window_parts(x, columns, windows, splits, 3)):
        q, squared_parts = window.q, next(squared) if squared else ()
        origin = max(parts, key=lambda part: part[1][0][0])[0]  # That of the heaviest part.
        (total, st, stt), (sy, sty, _) = (joined(parts, j, origin, unit) for j in (0, 1))
        t_mean = st / total if total > 0 else 0.0
        spread, tie = stt - t_mean * st, rules.tie * max(-x[0], x[-1]) / unit
        uncancelled = stt + sum(abs(sums[0][2]) for _, sums in parts)
        if not (total > 0 and spread > uncancelled / rules.cancellation + total * tie * tie):
            fits.append(plain_line(points, window, rules, variances))
            continue
        offset = (q - origin) / unit - t_mean
        tilt = offset * total / spread
        value = level + (sy + tilt * (sty - t_mean * sy)) / total
        i = bisect_right(x, q) - 1
        leverage = weights[i] / total * (1 + tilt * offset) if x[i] == q else 0.0
        (s0, s1, s2), a = joined(squared_parts, 0, origin, unit), 1 - tilt * t_mean
        fits.append(
            [value, leverage, (a * a * s0 + tilt * (2 * a * s1 + tilt * s2)) / total / total]
        )
    return fits
