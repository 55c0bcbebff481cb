"""`theta="auto"`: the negative binomial's θ of the greatest likelihood, less any penalty.

The coefficients and θ are fitted in turn. They are nearly independent, so a few turns do.

Poisson's law, where θ is infinite, can be a peak of the likelihood beside a higher one: a single
large count that the terms fit exactly is enough. So the search starts at θ = 1, and what it finds
is compared with Poisson's fit.

A score is a row's linear predictor. A function marked `@kernel` has a twin in C.

>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> from .problem import GLM
>>> model, x = GLM(linear_terms(1, True), Poisson()), [0.0, 0.0, 1.0, 1.0]
>>> [round(best_family(Data([x], [y], None, 4), model, 0.0)[0].theta, 4) for y in
...     ([1.0, 9.0, 2.0, 30.0], [4.0, 5.0, 9.0, 8.0])]
[1.0423, inf]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.errors import ConvergenceError
from ...reference.negative_binomial import NegativeBinomial, theta_derivatives
from ...reference.poisson import Poisson
from ..core.kernels import kernel, with_progress
from ..design.moments import weighted_mean
from .deviance import totals_of
from .likelihood import fitted_scores
from .path import best_gamma
from .solver import solver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.families import Family
    from ..core.records import Data, Vector
    from ..penalised.tuning import Trial
    from .problem import GLM, Optimum

#: A θ of this many times the mean count adds too little variance for doubles to estimate it.
AS_POISSON = 1e7
#: θ has been found once it moves by less than this share of itself, or of its standard error.
THETA_TOLERANCE = 1e-9
#: In log θ. Far from its peak the likelihood is not concave.
LONGEST_STEP = 1.0
#: A move of θ that is more than this share of the last is too steady to extrapolate.
GREATEST_SHARE = 0.9
MOST_TURNS = 1000


@kernel
def theta_slopes(y: Vector, scores: Vector, w: Vector | None, theta: float) -> Vector:
    """The first and the second derivative in θ of the log-likelihood."""
    means = map(Poisson.link.mean, scores)
    columns = zip(*(theta_derivatives(y_i, mean, theta) for y_i, mean in zip(y, means)))
    return [dot(w, column) if w else math.fsum(column) for column in columns]


def best_theta(data: Data, scores: Vector, theta: float) -> float:
    """The best θ for these scores, by Newton's method on log θ, from this one."""
    greatest = AS_POISSON * max(weighted_mean(data.Y[0], data.w), 1.0)
    mean_weight = data.total_weight() / data.n
    longest, before = LONGEST_STEP, 0.0
    for _ in range(MOST_TURNS):
        first, second = theta_slopes(data.Y[0], scores, data.w, theta)
        slope = theta * first / mean_weight
        curvature = -slope - theta * theta * second / mean_weight
        step = slope / max(curvature, abs(slope) / longest) if slope else 0.0
        if abs(step) * min(math.sqrt(abs(curvature)), 1.0) <= THETA_TOLERANCE:
            return theta
        if step * before < 0:  # The peak has been passed, so it lies within the last step.
            longest = abs(before) / 2
            step = math.copysign(min(abs(step), longest), step)
        theta, before = theta * math.exp(step), step
        if theta > greatest:
            return math.inf
    raise no_theta()


def best_family(data: Data, model: GLM, gamma: float) -> tuple[Family, Optimum]:
    """The negative binomial of the best θ, or else Poisson's; and the optimum under it."""
    poisson = Poisson()
    solve = solver(data, model.replace(family=poisson), gamma)
    of_poisson = penalised_likelihood(data, poisson, solve(gamma, poisson))
    family, last_step, last_move = NegativeBinomial(1.0), 0.0, 0.0
    for _ in with_progress(range(MOST_TURNS), share_of_work=0.9, typical=4):
        found = solve(gamma, family)
        theta = best_theta(data, fitted_scores(data, found.fit.predictor), family.theta)
        if theta == family.theta and penalised_likelihood(data, family, found) > of_poisson:
            return family, found
        if theta in (family.theta, math.inf):
            return poisson, solve(gamma, poisson)
        move = step = math.log(theta / family.theta)
        # Each move is a share of the last, so their secant says where they would end.
        if abs(move) < GREATEST_SHARE * abs(last_move):
            step = move * last_step / (last_move - move)
        family, last_step, last_move = NegativeBinomial(family.theta * math.exp(step)), step, move
    raise no_theta()


def penalised_likelihood(data: Data, family: Family, found: Optimum) -> float:
    """The log-likelihood less the penalty. The history ends with the loss plus the penalty."""
    return totals_of(data, family).log_constant - found.history[-1]


def no_theta() -> ConvergenceError:
    return ConvergenceError("the estimate of theta did not settle: give theta a number")


def best_gamma_and_path(data: Data, model: GLM) -> tuple[float, list[Trial]]:
    """`best_gamma`, whose deviance needs a θ: first 1, and then that of the fit it chooses."""
    rough, _ = best_gamma(data, model.replace(family=NegativeBinomial(1.0)))
    family, _ = best_family(data, model, rough)
    return best_gamma(data, model.replace(family=family))
