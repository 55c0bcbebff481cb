"""The elastic net, and its special case the lasso, by coordinate descent. It minimises

    Σ wᵢ(yᵢ - c₀ - xᵢ·c)² / 2Σwᵢ + Σⱼ (l1·|cⱼ| + l2·cⱼ²/2),

where l1 = alpha·l1_ratio and l2 = alpha·(1 - l1_ratio). Centring removes the intercept c₀.
Multiplying row i by √(wᵢ/Σw) removes the weights. With Z and t for X and y so changed,
‖t - Z·c‖²/2 and the penalty remain.

With the other coefficients held, and r the residuals without column j, the best cⱼ is

    cⱼ = soft_threshold(zⱼ·r, l1) / (zⱼ·zⱼ + l2).

On correlated columns this only creeps towards the minimum. active_set.py reaches it exactly.
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, dot, multiply
from .errors import ConvergenceError
from .matrices import add_multiple, centre, check_not_negative, columns_and_weights, norm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector

MOST_SWEEPS = 10_000


def split_penalty(alpha: float, l1_ratio: float) -> tuple[float, float]:
    """l1 and l2, the parts of alpha that fall on |cⱼ| and on cⱼ²/2."""
    check_not_negative("alpha", alpha)
    if not 0 <= l1_ratio <= 1:
        raise ValueError("l1_ratio must be from 0 to 1")
    return alpha * l1_ratio, alpha * (1 - l1_ratio)


def soft_threshold(value: float, threshold: float, positive: bool = False) -> float:
    """The value moved towards 0 by `threshold`, but not past it. If `positive`, never below 0."""
    if value > threshold:
        return value - threshold
    if value < -threshold and not positive:
        return value + threshold
    return 0.0


def sweep(
    Z: Matrix,
    residuals: list[float],
    c: list[float],
    l1: Vector,
    l2: Vector,
    positive: Vector,
) -> float:
    """Give each coefficient its best value in turn, updating c and the residuals.

    Returns the greatest move, as a length: the change in cⱼ times the root of its curvature.
    """
    greatest = 0.0
    for j, z in enumerate(Z):
        square = dot(z, z)
        best = soft_threshold(dot(z, residuals) + square * c[j], l1[j], bool(positive[j]))
        best = best / (square + l2[j]) if best else 0.0
        if best != c[j]:
            residuals[:] = add_multiple(residuals, c[j] - best, z)
            greatest = max(greatest, abs(best - c[j]) * math.sqrt(square + l2[j]))
            c[j] = best
    return greatest


def elastic_net(
    X: Matrix, y: Vector, alpha: float, l1_ratio: float = 1, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients]. The default `l1_ratio` gives the lasso.

    >>> [round(c, 9) for c in elastic_net([[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8], 0.5)]
    [1.0, 1.6, 0.0]
    """
    l1, l2 = split_penalty(alpha, l1_ratio)
    columns, w = columns_and_weights(X, y, weights)
    total, p = sum(w), len(columns)
    roots = [math.sqrt(w_i / total) for w_i in w]
    centred, means = centre(columns + [list(y)], w)
    Z = [multiply(roots, x) for x in centred]
    residuals, y_mean = Z.pop(), means.pop()
    c = [0.0] * p
    negligible = 16 * EPSILON * norm(residuals)  # A few roundings of t.
    for _ in range(MOST_SWEEPS):
        if sweep(Z, residuals, c, [l1] * p, [l2] * p, [False] * p) <= negligible:
            return [y_mean - dot(means, c)] + c
    raise ConvergenceError(
        "coordinate descent is too slow on columns so alike: purefit.ElasticNet fits them"
    )
