"""Logistic regression: y is 1 with the probability p = sigmoid(score), and else 0.

The link is the logit, log(p / (1 - p)), so the score is the log-odds. The loss of a row is -log of
the probability of its own class. A row with k successes in n trials counts as n rows: its y is the
proportion k/n, and its weight is multiplied by n.
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, log1p
from .families import Family, Link, y_log_y_over
from .newton import generalised_linear

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def sigmoid(score: float) -> float:
    """1 / (1 + exp(-score)). For a negative score the second form is equal, and cannot overflow."""
    if score >= 0:
        return 1 / (1 + math.exp(-score))
    odds = math.exp(score)
    return odds / (1 + odds)


def softplus(x: float) -> float:
    """log(1 + exp(x)), which is -log sigmoid(-x), in a form that cannot overflow."""
    return log1p(math.exp(-x)) + x if x > 0 else log1p(math.exp(x))


class Logit(Link):
    name = "logit"
    score_name = "log-odds"

    def score(self, mean: float) -> float:
        return math.log(mean / (1 - mean))

    def mean(self, score: float) -> float:
        return sigmoid(score)

    def slope(self, score: float) -> float:
        return sigmoid(score) * sigmoid(-score)


class Binomial(Family):
    """y is 0, 1 or a proportion, and its mean is the probability of 1. A subclass has the link."""

    bounds = (0, 1)

    def variance(self, mean: float) -> float:
        return mean * (1 - mean)

    def deviance(self, y: float, mean: float) -> float:
        return 2 * (y_log_y_over(y, mean) + y_log_y_over(1 - y, 1 - mean))

    def least_loss(self, y: float) -> float:
        return 0.0 - y_log_y_over(y, 1) - y_log_y_over(1 - y, 1)

    def start(self, mean_of_y: float) -> float:
        """The intercept for this share of ones. Extreme weights can round that to 0 or 1."""
        return self.link.score(min(max(mean_of_y, EPSILON), 1 - EPSILON))


class Logistic(Binomial):
    name = "logistic"
    link = Logit()
    is_canonical = has_exact_curvature = True

    def derivatives(self, y: float, score: float) -> tuple[float, float, float]:
        """The loss, y - p and p·(1 - p), in forms that keep their digits where p is near 1."""
        p, not_p = sigmoid(score), sigmoid(-score)
        loss = softplus(score) - y * score if score < 0 else softplus(-score) + (1 - y) * score
        return loss, y * not_p - (1 - y) * p, p * not_p


def logistic_regression(
    X: Matrix, y: Vector, gamma: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of the log-odds that y is 1.

    >>> [round(c, 9) for c in logistic_regression([[1], [2], [3], [4]], [0, 0, 1, 1], gamma=1)]
    [-2.395714875, 0.95828595]
    """
    if set(y) != {0, 1}:
        raise ValueError("y must hold both 0 and 1: purefit.LogisticRegression takes any labels")
    return generalised_linear(X, y, Logistic(), gamma, weights)
