"""A generalised linear model is a family of distributions for y, and a link.

Row i has the score s = c₀ + xᵢ·c, which is also called the linear predictor. The link g ties it to
the mean of y: s = g(μ). The family gives the variance V(μ) of y, and the deviance, which is twice
the log-likelihood that a row loses if its mean is μ and not y itself.

The loss of a row is -log of its probability, but for a constant. With μ′ for dμ/ds,

    residual = -∂loss/∂s = (y - μ)·μ′ / V(μ),    curvature = ∂²loss/∂s².

The mean of the curvature over all y is the information, μ′² / V(μ). Newton's steps take the
curvature, and standard errors the information. A link is canonical if μ′ = V(μ). Then the residual
is y - μ, and both others are V(μ). (McCullagh and Nelder, Generalized Linear Models, chapter 2.)
"""

from __future__ import annotations

import math

from .arithmetic import INFINITY


class Link:
    """A rising function from the mean of y to the score."""

    name = ""
    score_name = ""  # What a report calls the score.

    def score(self, mean: float) -> float:
        raise NotImplementedError

    def mean(self, score: float) -> float:
        raise NotImplementedError

    def slope(self, score: float) -> float:
        """μ′, the derivative of the mean in the score."""
        raise NotImplementedError


class Family:
    """A subclass gives its `name`, `link`, `bounds`, `variance` and `deviance`."""

    name = ""  # By which a model is saved, and the C kernel finds its twin.
    link = Link()
    is_canonical = False  # Whether the link is.
    bounds = (-INFINITY, INFINITY)  # Of the mean. No finite score reaches them.
    dispersion: float | None = 1  # The variance of y is this times V(μ). None if it is estimated.
    theta = INFINITY  # Of the negative binomial. No other family has a parameter.
    has_exact_curvature = False  # Whether `derivatives` gives that, and not the information.
    score_count = 1  # Of each row. Only softmax has more.

    def __repr__(self) -> str:
        return "<" + self.name + " family>"

    def variance(self, mean: float) -> float:
        raise NotImplementedError

    def deviance(self, y: float, mean: float) -> float:
        raise NotImplementedError

    def least_loss(self, y: float) -> float:
        """The loss at μ = y. Any other mean adds half the deviance."""
        return 0.0

    def log_constant(self, y: float) -> float:
        """The part of the logarithm of y's probability that the loss leaves out."""
        return 0.0

    def log_likelihood(self, weight: float, least_loss: float, deviance: float) -> float:
        """That of some rows, from their totals, but for the total of their `log_constant`."""
        return -(least_loss + deviance / 2)

    def start(self, mean_of_y: float) -> float:
        """The intercept of the best model without terms, from which Newton's method starts."""
        return self.link.score(mean_of_y)

    def information(self, score: float) -> float:
        slope = self.link.slope(score)
        if self.is_canonical:
            return slope
        variance = self.variance(self.link.mean(score))
        return slope * slope / variance if variance else 0.0

    def derivatives(self, y: float, score: float) -> tuple[float, float, float]:
        """The loss, the residual and the curvature of one row.

        This general form gives the information for the curvature, which is Fisher scoring. A family
        overrides it with forms that converge sooner, and keep their digits in the tails.
        """
        mean, slope = self.link.mean(score), self.link.slope(score)
        variance = self.variance(mean)
        if not variance:  # The mean has been rounded to a bound.
            return self.least_loss(y) if y == mean else INFINITY, 0.0, 0.0
        loss = self.least_loss(y) + self.deviance(y, mean) / 2
        return loss, (y - mean) * slope / variance, self.information(score)


def pearson_residual(w: float, residual: float, information: float) -> float:
    """√w·(y - μ) / √V(μ). Their sum of squares, over the residual df, is the dispersion."""
    return math.sqrt(w) * residual / math.sqrt(information) if information else 0.0


def y_log_y_over(y: float, mean: float) -> float:
    """y·log(y / mean), which goes to 0 with y.

    >>> y_log_y_over(0, 0.5), y_log_y_over(2, 2)
    (0.0, 0.0)
    """
    return y * math.log(y / mean) if y else 0.0
