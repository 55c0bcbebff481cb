"""Softmax regression: logistic regression for K classes, numbered from 0.

Class k has a score sₖ of its own, and the probability pₖ = exp(sₖ) / Σ exp(s). The loss of a row is
-log of the probability of its own class y, and

    -∂loss/∂sₖ = [k = y] - pₖ,    ∂²loss/∂sₖ∂sₗ = pₖ·([k = l] - pₗ).

Only the differences of the scores matter. So class 0 is given the score 0, and K - 1 remain.
"""

from __future__ import annotations

import math

from .arithmetic import dot, log1p, multiply
from .families import Family
from .logistic import Logit
from .matrices import cross_products, transposed_times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector
    from .newton import Derivatives


class Softmax(Family):
    """Three or more classes. With several scores, its derivatives are `softmax_derivatives`."""

    name = "softmax"
    link = Logit()  # That of any two of the classes.
    is_canonical = has_exact_curvature = True
    bounds = (0, 1)

    def __init__(self, classes: int) -> None:
        self.score_count = classes - 1


def log_softmax(scores: Vector) -> list[float]:
    """Each log pₖ. Measured from the greatest score, nothing overflows and nothing cancels.

    >>> log_softmax([0.0, -800.0])
    [-0.0, -800.0]
    """
    top = max(scores)
    others = [math.exp(score - top) for score in scores]
    others.remove(1.0)
    log_total = log1p(sum(others))
    return [-(top - score + log_total) for score in scores]


def class_derivatives(k: int, y: Vector, log_p: Vector) -> tuple[Vector, Vector]:
    """The residual [k = y] - pₖ of each row, and its information pₖ·(1 - pₖ)."""
    p, not_p = list(map(math.exp, log_p)), [-math.expm1(log) for log in log_p]
    residuals = [b if label == k else -a for label, a, b in zip(y, p, not_p)]
    return residuals, multiply(p, not_p)


def softmax_derivatives(
    Z: Matrix, y: Vector, w: Vector, scores: Matrix, hessian: bool = True
) -> Derivatives:
    """Σ wᵢ·lossᵢ, with its gradient and its Hessian in the coefficients of classes 1 to K - 1.

    `scores` has a column for each of those classes.
    """
    logs = [log_softmax([0.0] + list(row)) for row in zip(*scores)]
    classes = range(1, len(scores) + 1)

    def indicator_less_p(is_k: bool, log_p: float) -> float:
        return -math.expm1(log_p) if is_k else -math.exp(log_p)

    def block(k: int, other: int) -> Matrix:
        second = [math.exp(log[k]) * indicator_less_p(k == other, log[other]) for log in logs]
        return cross_products(Z, multiply(w, second))

    gradient: list[float] = []
    for k in classes:
        residuals = [indicator_less_p(y_i == k, log[k]) for y_i, log in zip(y, logs)]
        gradient += [-total for total in transposed_times(Z, multiply(w, residuals))]
    blocks = {(k, other): block(k, other) for k in classes for other in classes[:k] if hessian}
    H = [
        [entry for other in classes for entry in blocks[max(k, other), min(k, other)][j]]
        for k in (classes if hessian else ())
        for j in range(len(Z))
    ]
    return -dot(w, [log[int(y_i)] for y_i, log in zip(y, logs)]), gradient, H
