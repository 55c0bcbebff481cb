"""Logistic regression: y is 1 with the probability p = sigmoid(score), and else 0.

The loss of a row is -log of the probability of its own class. With K classes, class k has a score
sₖ of its own and the probability pₖ = exp(sₖ) / Σ exp(s), the softmax. For a row of class y,

    -∂loss/∂sₖ = [k = y] - pₖ,    ∂²loss/∂sₖ∂sₗ = pₖ·([k = l] - pₗ).
"""

from __future__ import annotations

import math

from .arithmetic import dot, log1p, multiply
from .matrices import cross_products, transposed_times
from .newton import generalised_linear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector
    from .newton import Derivatives


def sigmoid(score: float) -> float:
    """1 / (1 + exp(-score)). For a negative score the second form is equal, and cannot overflow."""
    if score >= 0:
        return 1 / (1 + math.exp(-score))
    odds = math.exp(score)
    return odds / (1 + odds)


def binomial(y: float, score: float) -> tuple[float, float, float]:
    """The loss, the residual y - p and the variance p·(1 - p)."""
    p, not_p = sigmoid(score), sigmoid(-score)  # Subtracting p from 1 would lose digits.
    margin = score if y else -score
    loss = log1p(math.exp(-margin)) if margin > 0 else log1p(math.exp(margin)) - margin
    return loss, not_p if y else -p, p * not_p


def logistic_regression(
    X: Matrix, y: Vector, gamma: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of the log-odds that y is 1.

    >>> [round(c, 9) for c in logistic_regression([[1], [2], [3], [4]], [0, 0, 1, 1], gamma=1)]
    [-2.395714875, 0.95828595]
    """
    if set(y) != {0, 1}:
        raise ValueError("y must hold both 0 and 1: purefit.LogisticRegression takes any labels")
    return generalised_linear(X, y, binomial, gamma, weights, 0.0)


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


def softmax_derivatives(
    Z: Matrix, y: Vector, w: Vector, scores: Matrix, hessian: bool = True
) -> Derivatives:
    """Σ wᵢ·lossᵢ, with its gradient and its Hessian in the coefficients of classes 1 to K - 1.

    `scores` has a column for each of those. Only differences matter, so class 0 has the score 0.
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
