"""LOWESS, as reference/cleveland.py defines it, with sample weights and at any query.

Nearby queries share running sums. A direct sum over the window serves where there are few queries
or few rows, and where the running sums would leave the variance of x with too few digits.

A function marked `@kernel` has a twin in C.

>>> x, y = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0, 1.1, 1.9, 30.0, 4.1, 4.9, 6.0]
>>> round(evaluate(lowess(Data([x], [y], None, 7), 1.0, 3), [3.0], False)[0][0], 1)
3.0
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right

from ...reference import cleveland
from ...reference.arithmetic import dot, multiply
from ...reference.bands import fitted_variance
from ...reference.matrices import mean
from ..core.columns import check_all_finite, extremes, least_or_nan, ones, take
from ..core.kernels import kernel, with_progress
from ..core.order_statistics import median
from ..core.records import FEW_ULPS, Data, Floats, Matrix, Record, Vector
from .running_sums import Window, heaviest_origins, joined, window_parts
from .ties import AS_THEY_STAND, distinct, number_rows, pool, sorted_copy

absolute_residuals = kernel(cleveland.absolute_residuals)
robustness_weights = kernel(cleveland.robustness_weights)


class LowessPoints(Record):
    """The rows that have weight, with their ties pooled."""

    x: Vector
    y: Vector
    weights: Vector  # Σ wᵢ·rᵢ, of the sample weights w and the robustness weights r.
    mean_r: Vector  # Σ wᵢ·rᵢ² / Σ wᵢ·rᵢ. The y of a point has the variance σ²·mean_r / weight.
    sizes: Vector  # How many rows each point stands for.

    def between(self, start: int, stop: int) -> list[Vector]:
        """These points' part of each of the five columns."""
        return [column[start:stop] for column in self]


class Curve(Record):
    """A LOWESS curve: the rows, and the weights that its iterations have given them."""

    data: Data  # Sorted.
    r: Vector  # The robustness weights.
    k: int  # h, the radius of a query's window, is the distance to its k-th nearest row.
    points: LowessPoints


class LowessThresholds(Record):
    """When values of x are ties, and which queries form a group that shares its running sums."""

    tie: float  # Values of x this close, relatively, differ only by rounding.
    # These three are measured from the first query of a group, in units of its h.
    group_width: float
    left_split: float  # running_sums.py cuts each window of the group at the two splits.
    right_split: float
    # With fewer queries in a group, or points in a window, the direct sums are as quick.
    fewest_queries: int
    fewest_points: int
    cancellation: float  # The variance of x may be this many times less than the sums it comes of.


THRESHOLDS = LowessThresholds(
    tie=FEW_ULPS,
    # Wherever in the group q is, each split then lies 0.2 to 0.8 of the way from q to the edge.
    group_width=1 / 4,
    left_split=-1 / 3,
    right_split=2 / 3,
    fewest_queries=6,
    fewest_points=100,
    cancellation=1e4,  # It leaves 12 digits.
)
#: So many rows are enough for the median of y and the median distance from it.
TYPICAL_ROWS = 200


def lowess(data: Data, frac: float, iterations: int) -> Curve:
    """The curve with windows of `frac` of the rows, reweighted `iterations` times."""
    check_all_finite(data)
    data = sorted_copy(data)
    firsts, places = number_rows(data.X, AS_THEY_STAND)
    (queries,), (y,) = take(data.X, firsts), data.Y
    k, rounding = cleveland.neighbour_count(frac, data.n), rounding_of(y)
    radii = neighbour_distances(data.X[0], k, queries)
    curve = curve_of(data, ones(data.n), k)
    for _ in with_progress(range(iterations), share_of_work=1.0):
        sizes = absolute_residuals(y, take(fits_at(curve, queries, radii, False)[:1], places)[0])
        curve = curve_of(data, robustness_weights(sizes, 6 * median(sizes, data.w), rounding), k)
    return curve


def rounding_of(y: Vector) -> float:
    """The residual that rounding may leave, with the typical size of y taken from a sample."""
    low, high = extremes(y)
    return cleveland.rounding_of_residuals(y[:: 1 + len(y) // TYPICAL_ROWS], high - low)


def curve_of(data: Data, r: Vector, k: int) -> Curve:
    """The curve of sorted rows with the robustness weights r."""
    weights = r if data.w is None else multiply(data.w, r)
    points, sizes = pool(Data(data.X, [data.Y[0], r], weights, data.n))
    y, mean_r = points.Y
    pooled = LowessPoints(x=points.X[0], y=y, weights=points.w or [], mean_r=mean_r, sizes=sizes)
    return Curve(data=data, r=r, k=k, points=pooled)


def evaluate(curve: Curve, queries: Vector, variances: bool) -> Matrix:
    """Three columns: the values of the curve at the queries, their leverages and variances."""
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
    """Values, leverages and variances at sorted queries, whose windows have these radii.

    Where no line can be fitted, the value is the mean y at the nearest x.
    """
    fits = line_fits(curve.points, queries, radii, THRESHOLDS, variances)
    if math.isfinite(least_or_nan(fits[0])):  # So none is NaN.
        return fits
    (x,), (y,), w = curve.data.X, curve.data.Y, curve.data.weights()

    def mean_of(start: int, stop: int) -> tuple[float, dict[float, float], float]:
        """The mean y of these rows, robust if any weight is left; each x's share; its variance."""
        robust = multiply(w[start:stop], curve.r[start:stop])
        weights = robust if any(robust) else w[start:stop]
        total, shares = sum(weights), dict.fromkeys(x[start:stop], 0.0)
        for x_i, w_i in zip(x[start:stop], weights):
            shares[x_i] += w_i / total
        variance = fitted_variance([w_i / total for w_i in weights], w[start:stop])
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
    distance, tie = min(abs(a - q) for a in beside), FEW_ULPS * max(map(abs, beside))
    nearest = [a for a in beside if abs(a - q) <= distance + tie]
    low, high = nearest[0], nearest[-1]
    return bisect_left(x, low - FEW_ULPS * abs(low)), bisect_right(x, high + FEW_ULPS * abs(high))


@kernel
def line_fits(
    points: LowessPoints,
    queries: Vector,
    radii: Vector,
    thresholds: LowessThresholds,
    variances: bool,
) -> Matrix:
    """Values, leverages and variances at sorted queries; NaN where under two rows have weight."""
    windows = []
    for q, h in zip(queries, radii):
        # A row at the distance h has no weight, and nor has one that is there but for rounding.
        inside = h - thresholds.tie * (abs(q) + h)
        start = bisect_right(points.x, q - inside)
        stop = max(bisect_left(points.x, q + inside), start)
        windows.append(Window(q, h, start, stop))
    fits: list[list[float]] = []
    for i, first in enumerate(with_progress(windows)):
        if i < len(fits):  # It was in the last group.
            continue
        group = windows[i : bisect_right(queries, first.q + thresholds.group_width * first.h)]
        if (
            len(group) >= thresholds.fewest_queries
            and first.stop - first.start >= thresholds.fewest_points
        ):
            fits += running_lines(points, group, thresholds, variances)
        else:
            fits += [direct_line(points, window, thresholds, variances) for window in group]
    return [list(column) for column in zip(*fits)]


def direct_line(
    points: LowessPoints, window: Window, thresholds: LowessThresholds, variances: bool
) -> list[float]:
    """The value, leverage and variance of the line in one window, by a pass over its points."""
    q, h, start, stop = window.q, window.h, window.start, window.stop
    x, y, weights, mean_r, sizes = points.between(start, stop)
    w = multiply(weights, [cleveland.tricube(abs(x_i - q), h) for x_i in x])
    if sum(sizes) < 2 or not any(w):
        return [math.nan] * 3
    shares = cleveland.line_hat_row(x, w, q, h, thresholds.tie * max(-x[0], x[-1]))
    level = y[w.index(max(w))]
    value = level + dot(shares, [y_i - level for y_i in y])
    leverage = dict(zip(x, shares)).get(q, 0.0)
    if not variances:
        return [value, leverage, 0.0]
    return [value, leverage, fitted_variance(shares, [a / r for a, r in zip(weights, mean_r)])]


def running_lines(
    points: LowessPoints, group: list[Window], thresholds: LowessThresholds, variances: bool
) -> Floats:
    """The value, leverage and variance of the line in each window of a group, from running sums.

    With t for x in units of h, the share of point i in a value is wᵢ / Σw · (1 + tilt·(tᵢ - t̄)).
    """
    first, unit = group[0].q, group[0].h
    start, stop = min(window.start for window in group), max(window.stop for window in group)
    x, y, weights, mean_r, _ = points.between(start, stop)
    windows = [Window(w.q, w.h, w.start - start, w.stop - start) for w in group]
    splits = [first + thresholds.left_split * unit, first + thresholds.right_split * unit]
    level = y[min(bisect_left(x, first), len(x) - 1)]
    columns = [weights, multiply(weights, [y_i - level for y_i in y])]
    parts = window_parts(x, columns, windows, splits, power=3)
    origins = heaviest_origins(parts)
    # For each window, the weighted sums of 1, t and t²; and those of y and t·y.
    of_weights, of_y = (joined(parts, j, origins, unit) for j in (0, 1))
    part_squares = [sum(map(abs, each)) for each in zip(*(part.moments[0][2] for part in parts))]
    if variances:  # They have the square of the tricube.
        squared = window_parts(x, [multiply(weights, mean_r)], windows, splits, power=6)
        of_squares = joined(squared, 0, origins, unit)

    fits, tie = [], thresholds.tie * max(-x[0], x[-1]) / unit
    for k, (window, origin) in enumerate(zip(group, origins)):
        q, (total, st, stt), (sy, sty, _) = window.q, of_weights[k], of_y[k]
        t_mean = st / total if total > 0 else 0.0
        spread, uncancelled = stt - t_mean * st, stt + part_squares[k]
        if not (total > 0 and spread > uncancelled / thresholds.cancellation + total * tie * tie):
            fits.append(direct_line(points, window, thresholds, variances))
            continue
        offset = (q - origin) / unit - t_mean
        tilt = offset * total / spread
        value = level + (sy + tilt * (sty - t_mean * sy)) / total
        i = bisect_right(x, q) - 1
        leverage = weights[i] / total * (1 + tilt * offset) if x[i] == q else 0.0
        variance = 0.0
        if variances:
            (s0, s1, s2), a = of_squares[k], 1 - tilt * t_mean
            variance = (a * a * s0 + tilt * (2 * a * s1 + tilt * s2)) / total / total
        fits.append([value, leverage, variance])
    return fits
