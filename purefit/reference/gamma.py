"""Gamma regression: y is an amount above 0, with the mean μ = exp(score) and the variance φ·μ².

So its spread is in proportion to its size. The dispersion φ does not move the coefficients, and is
estimated afterwards. The loss of a row is y/μ + log μ.
"""

from __future__ import annotations

import math

from .arithmetic import INFINITY, NAN
from .families import Family
from .newton import generalised_linear
from .poisson import Log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


class Gamma(Family):
    name = "gamma"
    link = Log()
    bounds = (0, INFINITY)
    dispersion = None
    has_exact_curvature = True

    def variance(self, mean: float) -> float:
        return mean * mean

    def deviance(self, y: float, mean: float) -> float:
        return 2 * ((y - mean) / mean - math.log(y / mean))

    def least_loss(self, y: float) -> float:
        return 1 + math.log(y)

    def information(self, score: float) -> float:
        return 1.0

    def derivatives(self, y: float, score: float) -> tuple[float, float, float]:
        """The loss, y/μ - 1 and y/μ."""
        ratio = y * self.link.mean(-score)
        return ratio + score, ratio - 1, ratio

    def log_likelihood(self, weight: float, least_loss: float, deviance: float) -> float:
        """From these totals over the rows. As in R, it takes the mean deviance for φ."""
        if deviance <= 0:  # No φ above 0 is the best.
            return NAN
        shape = weight / deviance
        peak = shape * math.log(shape) - shape - math.lgamma(shape)
        if shape > 1e4:  # Those terms cancel, and Stirling's series does not.
            peak = math.log(shape / (2 * math.pi)) / 2 - 1 / (12 * shape)
        return weight * (peak + 0.5) - least_loss


def gamma_regression(
    X: Matrix, y: Vector, gamma: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of the logarithm of the mean. `gamma` is the L2 penalty.

    >>> [round(math.exp(c), 9) for c in gamma_regression([[0], [0], [1], [1]], [1, 3, 5, 7])]
    [2.0, 3.0]
    """
    if any(amount <= 0 for amount in y):
        raise ValueError("every amount must be above 0")
    return generalised_linear(X, y, Gamma(), gamma, weights)
