"""LOWESS (W. S. Cleveland, 1979): local lines, made robust by reweighting.

At a query q, let h be the distance to its k-th nearest x. A line is fitted with the weights

    rᵢ·tricube(|xᵢ - q| / h).

The robustness weights r start as 1. Each iteration fits at every xᵢ, and sets
rᵢ = bisquare(|eᵢ| / 6s), where eᵢ is the residual and s the median of the |eᵢ|.
"""

from __future__ import annotations

from .arithmetic import EPSILON, dot, multiply
from .matrices import columns_and_weights, mean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .arithmetic import Vector

#: The relative error that rounding may leave in a long sum: 2e-12 in double precision.
SUM_ERROR: float = EPSILON**0.75
#: The median is halfway between these quantiles, which differ where the middle falls between rows.
MEDIAN_SHARES = (0.5 - SUM_ERROR / 2, 0.5 + SUM_ERROR / 2)


def lowess(x: Vector, y: Vector, frac: float = 2 / 3, iterations: int = 3) -> list[float]:
    """The fitted value at each x.

    >>> y = [0.0, 1.1, 1.9, 30.0, 4.1, 4.9, 6.0]
    >>> [round(f, 1) for f in lowess([0, 1, 2, 3, 4, 5, 6], y, frac=1)]
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
    """
    _, ones = columns_and_weights([[x_i] for x_i in x], y, None)
    if not (0 < frac <= 1 and iterations >= 0):
        raise ValueError("frac must be above 0 and at most 1, and iterations at least 0")
    k = neighbour_count(frac, len(x))
    fitted = [lowess_at(q, x, y, ones, k, ones) for q in x]
    for _ in range(iterations):
        r = reweighted(y, fitted, ones)
        fitted = [lowess_at(q, x, y, r, k, ones) for q in x]
    return fitted


def reweighted(y: Vector, fitted: Vector, weights: Vector) -> Vector:
    """The robustness weights for the next fit. The median counts each row by its sample weight."""
    sizes = absolute_residuals(y, fitted)
    rounding = rounding_of_residuals(y, max(y) - min(y))
    return robustness_weights(sizes, 6 * median(sizes, weights), rounding)


def lowess_at(q: float, x: Vector, y: Vector, r: Vector, k: int, weights: Vector) -> float:
    """The local line at q, one of the x. If fewer than two rows have weight, the mean y at q."""
    distances = [abs(x_i - q) for x_i in x]
    h = sorted(distances)[k - 1]
    inside = h - 2 * EPSILON * (abs(q) + h)  # A row at the distance h but for rounding is outside.
    low, high, robust = q - inside, q + inside, multiply(weights, r)
    w = multiply(robust, [tricube(d, h) if low < x_i < high else 0 for x_i, d in zip(x, distances)])
    if sum(w_i > 0 for w_i in w) >= 2:
        level = y[w.index(max(w))]  # Measured from this, an outlier without weight costs no digits.
        tie = 2 * EPSILON * max(abs(x_i) for x_i, w_i in zip(x, w) if w_i)
        return level + dot(line_hat_row(x, w, q, h, tie), [y_i - level for y_i in y])
    at_q = [i for i, d in enumerate(distances) if d <= 2 * EPSILON * abs(q)]
    y, robust, weights = ([column[i] for i in at_q] for column in (y, robust, weights))
    return mean(y, robust if any(robust) else weights)


def line_hat_row(x: Vector, w: Vector, q: float, unit: float, tie: float) -> list[float]:
    """The l for which l·y is the weighted least-squares line at q. The lᵢ add up to 1:

        lᵢ = wᵢ / Σw · (1 + (xᵢ - x̄)·(q - x̄) / var x).

    If x varies by no more than `tie`, the line is level. `unit` keeps the squares within range.
    """
    total, origin = sum(w), max(zip(w, x))[1]  # Measured from the heaviest row, little cancels.
    u = [(x_i - origin) / unit for x_i in x]
    u_mean = dot(w, u) / total
    u = [u_i - u_mean for u_i in u]
    variance = dot(multiply(w, u), u) / total
    tilt = ((q - origin) / unit - u_mean) / variance if variance > (tie / unit) ** 2 else 0.0
    return [w_i / total * (1 + tilt * u_i) for w_i, u_i in zip(w, u)]


def tricube(distance: float, h: float) -> float:
    """(1 - d³)³ for d = distance / h. In factors, it keeps its digits where d is nearly 1."""
    d = distance / h
    return ((h - distance) / h * (1 + d + d * d)) ** 3


def bisquare(e: float) -> float:
    return (1 - e**2) ** 2


def neighbour_count(frac: float, n: int) -> int:
    """k = frac·n, rounded down, from 2 to n. In floating point, 0.29·100 is just below 29."""
    return min(max(int(frac * n * (1 + SUM_ERROR)), 2), n)


def absolute_residuals(y: Vector, fitted: Vector) -> Vector:
    return [abs(y_i - f_i) for y_i, f_i in zip(y, fitted)]


def rounding_of_residuals(y: Vector, span: float) -> float:
    """The residual that rounding may leave in a row that is fitted perfectly.

    It grows with the `span` of y. Outliers do not count: they are in few fits, and soon in none.
    """
    span = min(span, 1000 * (median_deviation(y) or span))
    return SUM_ERROR * span + 8 * EPSILON * (abs(sorted(y)[len(y) // 2]) + span)


def median_deviation(y: Vector) -> float:
    """The median distance from the median, of the values that differ from it; or else 0."""
    middle = sorted(y)[len(y) // 2]
    offsets = sorted(abs(y_i - middle) for y_i in y if y_i != middle) or [0.0]
    return offsets[(len(offsets) - 1) // 2]


def robustness_weights(sizes: Vector, limit: float, rounding: float) -> Vector:
    """bisquare(|eᵢ| / limit). As the limit goes to 0, only the rows that fit perfectly remain."""
    if limit <= rounding:
        return [float(e <= rounding) for e in sizes]
    return [bisquare(e / limit) if e < limit else 0.0 for e in sizes]


def quantile(values: Vector, w: Vector, share: float) -> float:
    """The least value that, with those below it, has this share of the weight."""
    missing = share * sum(w)
    for value, weight in sorted(zip(values, w)):
        missing -= weight
        if missing <= 0:
            return value
    return max(values)


def median(values: Vector, w: Vector, select: Callable[..., float] = quantile) -> float:
    """The weighted median. `select` may be a quicker form of `quantile`."""
    return sum(select(values, w, share) for share in MEDIAN_SHARES) / 2
