"""Poisson regression: y is a count with the mean μ = exp(score), and the variance μ.

The loss of a row is μ - y·log μ, which is -log of its probability but for a constant. An exposure,
such as the time for which a row was observed, multiplies μ: its logarithm is added to the score.
"""

from __future__ import annotations

import math

from .arithmetic import GREATEST_EXPONENT, INFINITY
from .errors import SeparationError
from .families import Family, Link, y_log_y_over
from .newton import generalised_linear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


class Log(Link):
    name = "log"
    score_name = "log"

    def score(self, mean: float) -> float:
        return math.log(mean)

    def mean(self, score: float) -> float:
        return INFINITY if score >= GREATEST_EXPONENT else math.exp(score)

    def slope(self, score: float) -> float:
        return self.mean(score)


class Poisson(Family):
    """Counts whose variance equals their mean."""

    name = "poisson"
    link = Log()
    is_canonical = has_exact_curvature = True
    bounds = (0, INFINITY)

    def variance(self, mean: float) -> float:
        return mean

    def deviance(self, y: float, mean: float) -> float:
        return 2 * (y_log_y_over(y, mean) - (y - mean))

    def least_loss(self, y: float) -> float:
        return y - y_log_y_over(y, 1)

    def log_constant(self, y: float) -> float:
        return -math.lgamma(y + 1)

    def start(self, mean_of_y: float) -> float:
        if not mean_of_y:
            raise SeparationError("every count is 0, so the rate would fall without end")
        return self.link.score(mean_of_y)

    def derivatives(self, y: float, score: float) -> tuple[float, float, float]:
        """The loss, y - μ and μ. The score is log μ, so no logarithm has to be taken."""
        mean = self.link.mean(score)
        return mean - y * score, y - mean, mean


def poisson_regression(
    X: Matrix, y: Vector, gamma: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of the logarithm of the mean.

    >>> [round(math.exp(c), 9) for c in poisson_regression([[0], [0], [1], [1]], [1, 3, 5, 7])]
    [2.0, 3.0]
    """
    if any(count < 0 for count in y):
        raise ValueError("no count may be negative")
    return generalised_linear(X, y, Poisson(), gamma, weights)
