"""The conditions that a right answer meets. `purefit.audit` holds any fit to them.

A model with coefficients gives row i the score sᵢ = c₀ + zᵢ·c, and minimises

    Σ wᵢ·loss(yᵢ, sᵢ) + Σⱼ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2),    perhaps with every cⱼ ≥ 0.

                           loss            mean μ      l1ⱼ and l2ⱼ
    least squares, ridge   (y - s)²/2      s           0 and alpha
    elastic net            (y - s)²/2      s           alpha·Σw times l1_ratio and 1 - l1_ratio
    logistic, softmax      -log p(y)       p           one is gamma, the other 0
    Poisson                μ - y·log μ     exp(s)      one is gamma, the other 0

The derivative of each loss in s is -r, where r = y - μ is the residual. So the loss falls along cⱼ
with the slope gⱼ = Σ wᵢ·zᵢⱼ·rᵢ. The objective is convex, and c is its minimum exactly if no single
coefficient can gain by moving (the conditions of Karush, Kuhn and Tucker):

    gⱼ = l2ⱼ·cⱼ + l1ⱼ·sign(cⱼ)    where cⱼ is not 0,
    |gⱼ| ≤ l1ⱼ                     where cⱼ is 0; under the bound, only gⱼ ≤ l1ⱼ.

The intercept is a term whose z is 1, without a penalty or a bound. With several targets or classes,
the conditions hold for each.

Floats meet no equation exactly. So each function here gives a miss: the error, as a share of the
size that the sum would have if nothing in it cancelled.
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, INFINITY, dot, multiply
from .lasso import soft_threshold
from .matrices import add_multiple, columns_and_weights, mean, times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector
    from .families import Family

#: A term or a sum may be off by this share of its size, from rounding alone.
ROUNDING_ERROR = 4 * EPSILON
#: Huge coefficients that cancel round their sum by more. That excuses half the digits at most.
MOST_ROUNDING = math.sqrt(EPSILON)


def optimality_miss(
    X: Matrix,
    y: Vector,
    coefficients: Vector,
    l1: float = 0,
    l2: float = 0,
    weights: Vector | None = None,
    family: Family | None = None,
) -> float:
    """The greatest miss of any slope, for least squares or a family. A right fit has nearly 0.

    >>> [round(optimality_miss([1, 2, 3], [3, 5, 7], [1, slope]), 3) for slope in (2, 2.1)]
    [0.0, 0.091]
    """
    columns, w = columns_and_weights(X, y, weights)
    Z = [[1.0] * len(y)] + columns
    scores, variances = times(Z, coefficients), Z[0]
    residuals, unit = add_multiple(y, -1, scores), typical_spread(y) or typical_size(y)
    if family:
        _, residuals, variances = map(list, zip(*map(family.derivatives, y, scores)))
        unit = 1
    roundings = score_roundings(Z, coefficients, scores, unit)
    weighted, misses = weighted_residuals(w, residuals, variances, roundings, unit), []
    for j, (z, c) in enumerate(zip(Z, coefficients)):
        slope, size, rounding = slope_and_sizes(z, weighted[0], weighted[1], weighted[2], j > 0)
        left = unbalanced_slope(slope, c, l1, l2, False) if j else slope
        misses.append(slope_miss(left, size, rounding))
    return max(misses)


def sum_sizes(Z: Matrix, c: Vector) -> list[float]:
    """Σⱼ |zᵢⱼ·cⱼ| for each row, and that of a typical row: one near 0 is known no better."""
    typical = dot([typical_size(z) for z in Z], absolute(c))
    return [size + typical for size in times([absolute(z) for z in Z], absolute(c))]


def score_misses(Z: Matrix, c: Vector, scores: Vector, unit: float) -> list[float]:
    """How far each score is from zᵢ·c. However small it is, it has the rounding of the `unit`.

    >>> [round(miss, 9) for miss in score_misses([[1, 1], [1, 3]], [1, 2], [3, 12], 1)]
    [0.0, 0.5]
    """
    errors = [
        max(abs(score - total) - ROUNDING_ERROR * unit, 0)
        for score, total in zip(scores, times(Z, c))
    ]
    return list(map(share_of, errors, sum_sizes(Z, c)))


def score_roundings(Z: Matrix, c: Vector, scores: Vector, unit: float) -> list[float]:
    """How far rounding may have moved each score. See `weighted_residuals` for the `unit`."""
    return [
        ROUNDING_ERROR * abs(score) + min(ROUNDING_ERROR * size, MOST_ROUNDING * unit)
        for score, size in zip(scores, sum_sizes(Z, c))
    ]


def unbalanced_slope(slope: float, c: float, l1: float, l2: float, positive: bool) -> float:
    """What is left of the slope g when the penalty and the bound have opposed it: 0, if c is right.

    >>> unbalanced_slope(3.0, 0.5, 2.0, 2.0, False), unbalanced_slope(-3.0, 0.0, 2.0, 0.0, False)
    (0.0, -1.0)
    """
    if positive and c < 0:
        return INFINITY
    if c == 0:
        return soft_threshold(slope, l1, positive)
    return slope - l2 * c - math.copysign(l1, c)


def slope_and_sizes(
    z: Vector, residuals: Vector, scales: Vector, roundings: Vector, centred: bool
) -> tuple[float, float, float]:
    """The slope g along the term z, its size if nothing cancelled, and what rounding may add to it.

    The last three vectors come from `weighted_residuals`. Beside an intercept, whose own slope is
    0, a term may be `centred`: that changes no slope, and keeps an offset out of the size.
    """
    rounding = ROUNDING_ERROR * dot(absolute(z), absolute(residuals))
    if centred and any(scales):
        heaviest = max(zip(scales, z))[1]  # Measured from here, one far row rounds no other away.
        z = [z_i - heaviest for z_i in z]
        middle = dot(scales, z) / sum(scales)
        z = [z_i - middle for z_i in z]
    sizes = absolute(z)
    return dot(z, residuals), dot(sizes, scales), rounding + dot(sizes, roundings)


def weighted_residuals(
    w: Vector, residuals: Vector, variances: Vector, roundings: Vector, unit: float
) -> tuple[Vector, Vector, Vector]:
    """Each wᵢ·rᵢ, the scale on which it is judged, and how far rounding of the score may move it.

    A residual moves with the score at the rate of the variance of y, which for least squares is 1.
    The scale is the residual's own size and its move for one `unit` of the score, so that a perfect
    fit has a scale too. The unit is y's `typical_spread` for least squares, and else 1; or more
    for a score that is far from 0, which is then about the logarithm of the variance.
    """
    rates = multiply(w, variances)
    weighted = multiply(w, residuals)
    moves = multiply(rates, [score_size(variance) for variance in variances])
    return weighted, add_multiple(absolute(weighted), unit, moves), multiply(rates, roundings)


def score_size(variance: float) -> float:
    return 1 + abs(math.log(variance)) if 0 < variance < INFINITY else 1.0


def slope_miss(unbalanced: float, size: float, rounding: float) -> float:
    """The unbalanced slope that rounding cannot explain, as a share of the slope's size."""
    return share_of(max(abs(unbalanced) - rounding, 0.0), size)


def standard_deviation(z: Vector, w: Vector) -> float:
    """Under `standardize`, l1ⱼ is multiplied by that of term j, and l2ⱼ by its square."""
    middle = mean(z, w)
    unit = max(abs(z_i - middle) for z_i in z) or 1.0  # So that no square overflows.
    return unit * math.sqrt(mean([((z_i - middle) / unit) ** 2 for z_i in z], w))


def typical_size(z: Vector) -> float:
    """The size that 97% of the values are within, the zeros apart. One far value is not."""
    sizes = sorted(abs(z_i) for z_i in z if z_i) or [0.0]
    return sizes[97 * (len(sizes) - 1) // 100]


def typical_spread(y: Vector) -> float:
    middle = sorted(y)[len(y) // 2]
    return typical_size([y_i - middle for y_i in y])


def absolute(z: Vector) -> list[float]:
    return list(map(abs, z))


def share_of(error: float, size: float) -> float:
    """error / size. An error that is NaN, or has no size to be a share of, is infinite."""
    if error == 0:
        return 0.0
    return error / size if size > 0 and error < INFINITY else INFINITY
