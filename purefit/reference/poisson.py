"""Poisson regression: y is a count with the mean μ = exp(score), and the variance μ.

The loss of a row is μ - y·log μ, which is -log of its probability but for a constant. An exposure,
such as the time for which a row was observed, multiplies μ: its logarithm is added to the score.
"""

from __future__ import annotations

import math

from .arithmetic import GREATEST_EXPONENT, INFINITY
from .matrices import columns_and_weights, mean
from .newton import generalised_linear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def poisson(y: float, score: float) -> tuple[float, float, float]:
    """The loss, the residual y - μ and the variance μ."""
    mu = math.exp(score) if score < GREATEST_EXPONENT else INFINITY
    return mu - y * score, y - mu, mu


def saturated_loss(y: float) -> float:
    """The least loss that a row can have, at μ = y. The deviance is twice the loss above it."""
    return y - y * math.log(y) if y else 0.0


def poisson_regression(
    X: Matrix, y: Vector, gamma: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of the logarithm of the mean.

    >>> [round(math.exp(c), 9) for c in poisson_regression([[0], [0], [1], [1]], [1, 3, 5, 7])]
    [2.0, 3.0]
    """
    average = mean(y, columns_and_weights(X, y, weights)[1])
    if min(y) < 0 or not average > 0:
        raise ValueError("no count may be negative, and some must be above 0")
    return generalised_linear(X, y, poisson, gamma, weights, math.log(average))
