"""How well a generalised linear model fits, between the two extremes.

The null model has an intercept and no terms. The saturated model gives each row its own y as its
mean. The deviance of a model is twice its loss above the saturated model's.

>>> from ...reference.poisson import Poisson
>>> from ..core.records import Data
>>> data = Data([], [[1.0, 3.0]], None, 2)
>>> (intercept,), loss = null_intercepts(data, Poisson()), null_loss(data, Poisson())
>>> round(math.exp(intercept), 12), round(2 * (loss - saturated_loss(data, Poisson())), 6)
(2.0, 1.046496)
"""

from __future__ import annotations

import math

from ...reference.arithmetic import EPSILON
from ..core.columns import apply_function
from ..core.records import Record
from ..design.basis import unit_basis
from ..design.coefficients import predict
from ..design.moments import weighted_mean
from ..design.terms import linear_terms
from .likelihood import family_totals, likelihood, total_loss

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.families import Family
    from ...reference.newton import Derivatives
    from ..core.records import Data, Matrix, Vector
    from ..design.coefficients import Predictor


class Likelihood(Record):
    """The figures of a fit without a penalty."""

    log_likelihood: float
    deviance: float
    null_deviance: float
    weight: float  # A row of weight 2 counts as two rows.


def saturated_loss(data: Data, family: Family) -> float:
    """The least loss that any model could have on these rows."""
    return family_totals(data, family)[0]


def null_intercepts(data: Data, family: Family) -> list[float]:
    """The intercept of each score in the null model. With an offset, that is so for Poisson."""
    if family.score_count == 1:
        intercept = family.start(weighted_mean(data.Y[0], data.w))
        if data.offset is not None:
            intercept -= math.log(weighted_mean(apply_function("exp", data.offset), data.w))
        return [intercept]
    # At scores of 0, a class's gradient is an equal share of the weight, less its real share.
    gradient = without_terms(data, family, [0.0] * family.score_count)[1]
    weight, classes = data.total_weight(), family.score_count + 1
    shares = [1 / classes - slope / weight for slope in gradient]
    first, *others = (math.log(max(x, EPSILON)) for x in (1 - math.fsum(shares), *shares))
    return [other - first for other in others]


def null_loss(data: Data, family: Family) -> float:
    return without_terms(data, family, null_intercepts(data, family))[0]


def without_terms(data: Data, family: Family, intercepts: Vector) -> Derivatives:
    """The loss and its gradient, for a model that has only these intercepts."""
    constant = unit_basis(linear_terms(0, True))
    return likelihood(data.replace(X=[]), constant, family, intercepts, [], False)


def deviance(data: Data, family: Family, f: Predictor, least_loss: float) -> float:
    """The deviance of a fit on these rows. It is infinite if a mean overflows."""
    loss = total_loss(data, family, predict(f, data.X, data.n))
    return math.inf if math.isnan(loss) else max(2 * (loss - least_loss), 0.0)


def likelihood_of(data: Data, family: Family, loss: float) -> Likelihood:
    """The figures of a fit that has this loss."""
    least_loss, log_constant = family_totals(data, family)
    return Likelihood(
        log_likelihood=log_constant - loss,
        deviance=2 * (loss - least_loss),
        null_deviance=2 * (null_loss(data, family) - least_loss),
        weight=data.total_weight(),
    )


def explained_deviance(data: Data, family: Family, scores: Matrix) -> float:
    """The share of the null deviance that these scores explain: the R² of a likelihood.

    If the null model fits perfectly, it is 1 for scores that do too, and else 0.
    """
    least = saturated_loss(data, family)
    left, rounding = total_loss(data, family, scores) - least, 1e-12 * abs(least)
    is_at_bound = weighted_mean(data.Y[0], data.w) in family.bounds
    whole = 0.0 if is_at_bound else null_loss(data, family) - least
    return 1 - left / whole if whole > rounding else float(left <= rounding)
