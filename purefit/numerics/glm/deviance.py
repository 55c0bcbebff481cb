"""How well a generalised linear model fits, between the two extremes.

The null model has an intercept and no terms. The saturated model gives each row its own y as its
mean. The deviance of a model is twice its loss above the saturated model's.

A score is a row's linear predictor. A basis is the terms as a solver has them: shifted, scaled and
perhaps recombined.

>>> data = Data([], [[1.0, 3.0]], None, 2)
>>> (intercept,) = null_intercepts(data, Poisson())
>>> round(math.exp(intercept), 12), round(likelihood_of(data, Poisson(), 1.0).null_deviance, 6)
(2.0, 1.046496)
"""

from __future__ import annotations

import math

from ...reference.arithmetic import EPSILON
from ...reference.newton import SMALL_STEP, newton
from ...reference.poisson import Poisson
from ..core.columns import apply_function
from ..core.records import Data, Record
from ..design.basis import unscaled_basis
from ..design.coefficients import predict
from ..design.moments import weighted_mean
from ..design.terms import linear_terms
from .likelihood import WITH_HESSIAN, WITHOUT_HESSIAN, family_totals, likelihood, total_loss

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.families import Family
    from ...reference.newton import Derivatives
    from ..core.records import Matrix, Vector
    from ..design.coefficients import Predictor

#: The basis of a model that has no terms.
ONLY_INTERCEPT = unscaled_basis(linear_terms(0, intercept=True))
#: Of Newton's method for the null model's intercept, whose curvature can all but vanish.
LONGEST_STEP = 10


class Likelihood(Record):
    """The figures of a fit without a penalty."""

    log_likelihood: float
    deviance: float
    null_deviance: float
    weight: float  # A row of weight 2 counts as two rows.


class Totals(Record):
    """Weighted sums over the rows, which no coefficient changes."""

    weight: float
    y: float
    saturated_loss: float  # The least loss that any model could have on these rows.
    log_constant: float  # The part of the log-likelihood that the loss leaves out.


def totals_of(data: Data, family: Family) -> Totals:
    return Totals(*family_totals(data, family))


def null_intercepts(data: Data, family: Family, totals: Totals | None = None) -> list[float]:
    """The intercept of each score in the null model. Known `totals` save a pass.

    With an offset it is Poisson's, which for another family is only a start.
    """
    if family.score_count == 1:
        mean = totals.y / totals.weight if totals else weighted_mean(data.Y[0], data.w)
        intercept = family.start(mean)
        if data.offset is not None:  # The rate is the total count over the total exposure.
            intercept -= math.log(weighted_mean(apply_function("exp", data.offset), data.w))
        return [intercept]
    # At scores of 0, a class's gradient is an equal share of the weight, less its real share.
    gradient = without_terms(data, family, [0.0] * family.score_count)[1]
    classes, weight = family.score_count + 1, data.total_weight()
    shares = [1 / classes - slope / weight for slope in gradient]
    first, *others = (math.log(max(x, EPSILON)) for x in (1 - math.fsum(shares), *shares))
    return [other - first for other in others]


def null_loss(data: Data, family: Family, totals: Totals) -> float:
    """The loss of the null model."""
    intercepts: Vector = null_intercepts(data, family, totals)
    if data.offset is not None and not family.is_canonical:

        def objective(b: Vector) -> Derivatives:
            return likelihood(data.replace(X=[]), ONLY_INTERCEPT, family, b, [], WITH_HESSIAN)

        def step(_: Vector, here: Derivatives) -> Vector:
            slope, curvature = here[1][0], here[2][0][0]
            return [-slope / max(curvature, abs(slope) / LONGEST_STEP) if slope else 0.0]

        points = newton(objective, step, lambda _, s: not abs(s[0]) > SMALL_STEP, intercepts)
        intercepts = list(points)[-1]
    return without_terms(data, family, intercepts)[0]


def without_terms(data: Data, family: Family, intercepts: Vector) -> Derivatives:
    """The loss and its gradient, for a model that has only these intercepts."""
    return likelihood(data.replace(X=[]), ONLY_INTERCEPT, family, intercepts, [], WITHOUT_HESSIAN)


def deviance(data: Data, family: Family, f: Predictor, least_loss: float) -> float:
    """The deviance of a fit on these rows. It is infinite if a mean overflows."""
    loss = total_loss(data, family, predict(f, data.X, data.n))
    return math.inf if math.isnan(loss) else max(2 * (loss - least_loss), 0.0)


def likelihood_of(data: Data, family: Family, loss: float, weight_unit: float = 1.0) -> Likelihood:
    """The figures of a fit that has this loss, for weights that are so many times those here."""
    totals = totals_of(data, family)
    weight, _, least, constant = (weight_unit * total for total in totals)
    fitted = max(2 * (weight_unit * loss - least), 0.0)
    return Likelihood(
        log_likelihood=constant + family.log_likelihood(weight, least, fitted),
        deviance=fitted,
        null_deviance=2 * (weight_unit * null_loss(data, family, totals) - least),
        weight=weight,
    )


def of_grouped_rows(
    figures: Likelihood, k: Vector, failures: Vector, n: Vector, w: Vector | None, unit: float
) -> Likelihood:
    """The figures of rows with k successes in n trials, from those of their proportions.

    Each row then counts once, and its probability has the binomial coefficient n! / (k!·failures!).
    """
    # The log-constant of Poisson's law is -log y!.
    totals = [totals_of(Data([], [y], w, len(y)), Poisson()) for y in (k, failures, n)]
    orderings = totals[0].log_constant + totals[1].log_constant - totals[2].log_constant
    return figures.replace(
        log_likelihood=figures.log_likelihood + unit * orderings, weight=unit * totals[0].weight
    )


def explained_deviance(data: Data, family: Family, scores: Matrix) -> float:
    """The share of the null deviance that these scores explain: the R² of a likelihood.

    If the null model fits perfectly, it is 1 for scores that do too, and else 0.
    """
    totals = totals_of(data, family)
    least = totals.saturated_loss
    left, rounding = total_loss(data, family, scores) - least, 1e-12 * abs(least)
    is_at_bound = totals.y / totals.weight in family.bounds
    whole = 0.0 if is_at_bound else null_loss(data, family, totals) - least
    if whole > rounding:
        return 1 - left / whole
    return 1.0 if left <= rounding else 0.0
