"""Negative binomial regression: y is a count with the mean μ = exp(score), the variance μ + μ²/θ.

As θ grows, that becomes Poisson's law. With p = μ / (μ + θ) = sigmoid(score - log θ), the
probability of y is

    Γ(y + θ) / (Γ(θ)·y!) · pʸ·(1 - p)^θ.

So the loss of a row is that of logistic regression, for y successes and θ failures. To estimate θ,
take turns: fit the coefficients for a θ, and then find the best θ for those means (Venables and
Ripley, Modern Applied Statistics with S, section 7.4).
"""

from __future__ import annotations

import math

from .arithmetic import INFINITY, dot, log1p
from .distributions import log_beta
from .families import Family, y_log_y_over
from .logistic import sigmoid, softplus
from .newton import generalised_linear
from .poisson import Log, Poisson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector

#: From here on, the series of ψ and of its derivative have 15 digits.
LEAST_FOR_SERIES = 16
#: The Bernoulli numbers B₂, B₄ … B₁₀.
BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66)


class NegativeBinomial(Family):
    name = "negative binomial"
    link = Log()
    bounds = (0, INFINITY)
    has_exact_curvature = True

    def __init__(self, theta: float) -> None:
        self.theta, self.log_theta = theta, math.log(theta)

    def variance(self, mean: float) -> float:
        return mean + mean * mean / self.theta

    def deviance(self, y: float, mean: float) -> float:
        return 2 * (y_log_y_over(y, mean) - y_log_y_over(y + self.theta, mean + self.theta))

    def least_loss(self, y: float) -> float:
        return y * log1p(self.theta / y) + self.theta * log1p(y / self.theta) if y else 0.0

    def log_constant(self, y: float) -> float:
        return -log_beta(y + 1, self.theta) - math.log(y + self.theta)

    def start(self, mean_of_y: float) -> float:
        return Poisson().start(mean_of_y)

    def information(self, score: float) -> float:
        return self.theta * sigmoid(score - self.log_theta)

    def derivatives(self, y: float, score: float) -> tuple[float, float, float]:
        log_odds, theta = score - self.log_theta, self.theta
        p, not_p = sigmoid(log_odds), sigmoid(-log_odds)
        loss = y * softplus(-log_odds) + theta * softplus(log_odds)
        return loss, y * not_p - theta * p, (y + theta) * p * not_p


def theta_derivatives(y: float, mean: float, theta: float) -> tuple[float, float]:
    """The first and the second derivative in θ of the logarithm of y's probability."""
    first, second = digamma_gains(theta, y)
    excess = (mean - y) / (mean + theta)
    return first - log1p(mean / theta) + excess, second + (mean / theta - excess) / (mean + theta)


def theta_miss(y: Vector, means: Vector, w: Vector, theta: float) -> float:
    """How far θ is from a peak of the likelihood: the slope there, over the sizes of its parts.

    At Poisson's law, the slope in 1/θ is Σ w·((y - μ)² - y)/2, and must not be above 0.
    """
    if theta == INFINITY:
        squares = dot(w, [(y_i - mean) * (y_i - mean) for y_i, mean in zip(y, means)])
        return max(squares - dot(w, y), 0) / (squares + dot(w, y))
    slopes = [theta_derivatives(y_i, mean, theta)[0] for y_i, mean in zip(y, means)]
    return abs(dot(w, slopes)) / dot(w, [abs(slope) for slope in slopes])


def digamma_gains(x: float, y: float) -> tuple[float, float]:
    """ψ(x + y) - ψ(x), and the same of ψ′, where ψ = Γ′/Γ. Nothing large is subtracted.

    >>> [round(gain, 12) for gain in digamma_gains(1, 2)]
    [1.5, -1.25]
    """
    first = second = 0.0
    while x < LEAST_FOR_SERIES:  # ψ(x) = ψ(x + 1) - 1/x.
        gap = y / (x + y) / x  # 1/x - 1/(x + y)
        first, second, x = first + gap, second - gap * (1 / x + 1 / (x + y)), x + 1
    # ψ(x) = log x - 1/2x - Σ B₂ₖ / (2k·x²ᵏ), and a and b are 1/x at the two ends.
    a, b, gap = 1 / x, 1 / (x + y), y / (x + y) / x
    first, second = first + log1p(y / x) + gap / 2, second - gap * (1 + (a + b) / 2)
    for k, number in enumerate(BERNOULLI, 1):
        first += number * (a ** (2 * k) - b ** (2 * k)) / (2 * k)
        second -= number * (a ** (2 * k + 1) - b ** (2 * k + 1))
    return first, second


def negative_binomial_regression(
    X: Matrix, y: Vector, theta: float, gamma: float = 0, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of the logarithm of the mean, for a given θ.

    >>> fit = negative_binomial_regression([[0], [0], [1], [1]], [1, 3, 5, 7], theta=2)
    >>> [round(math.exp(c), 9) for c in fit]
    [2.0, 3.0]
    """
    if any(count < 0 for count in y) or not 0 < theta < INFINITY:
        raise ValueError("no count may be negative, and theta must be finite and above 0")
    return generalised_linear(X, y, NegativeBinomial(theta), gamma, weights)
