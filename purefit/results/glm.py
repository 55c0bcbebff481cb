"""The result of a generalised linear model, such as logistic or Poisson regression."""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.design.loops import squared_norms
from ..numerics.glm.deviance import deviance, totals_of
from ..numerics.glm.likelihood import fitted_responses
from ..numerics.least_squares import with_constant
from ..numerics.linear.refinement import least_squares
from ..numerics.linear.wide import is_wide
from ..reference.errors import DataError
from .with_errors import (
    NO_RESIDUAL,
    ResultWithErrors,
    RowFigures,
    check_as_in_training,
    robust_errors,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from typing_extensions import Self

    from ..numerics.core.records import Data
    from ..numerics.design.terms import Terms
    from ..numerics.glm.deviance import Likelihood
    from ..numerics.inference.robust import Clusters
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.linear.covariance import Covariance
    from ..reference.families import Family
    from .parametric import Trace


NEEDS_UNPENALISED = "needs a fit without a penalty (gamma=0), and no more than two classes"
#: A deviance may be off by this share of the saturated loss and the weight, which cancel in it.
DEVIANCE_ROUNDING = 1e-9


class GLMResult(ResultWithErrors):
    """A fit of any family. Its `predict` gives the scores, without any offset."""

    kind = "glm"

    family: Family
    classes: Sequence[object] | None  # The labels of a classifier, sorted.
    has_exposure: bool  # Whether the fit was given one.
    has_constant: bool  # Whether there is an intercept, or without a penalty, terms that imply one.
    traces: list[Trace]  # There is one.
    decorrelated: bool  # Whether the terms were too correlated for gradient descent to finish.
    likelihood: Likelihood | None  # For the user's weights. None under a penalty.
    covariance: Covariance | None  # For the weights that the fit saw. None without inference.
    rounding: float = 0.0  # A robust error below this times the classical one is only rounding.

    def uncertainties(self) -> list[Uncertainty]:
        from ..numerics.inference.uncertainty import Uncertainty

        if self.penalty or self.family.score_count > 1:
            raise ValueError(f"inference, with its intervals and diagnostics, {NEEDS_UNPENALISED}")
        if not self.covariance:
            raise DataError("inference needs more rows than coefficients")
        only = Uncertainty(
            covariance=self.covariance,
            s=math.sqrt(self.family.dispersion / self.weight_unit),
            robust=self.robust.roots[0] if self.robust else None,
            exponent=0,
            df=math.inf,
            rounding=self.rounding,
        )
        return [only]

    def was_weighted(self) -> bool:
        if not self.likelihood:
            return False
        # A file of format 1 knows its total weight only to a few digits.
        return not math.isclose(self.likelihood.weight, self.training.rows, rel_tol=1e-6)

    def row_figures(self, data: Data) -> list[RowFigures]:
        from ..numerics.inference.influence import influence

        (one,), f = self.uncertainties(), self.fit.predictor
        if self.likelihood:
            least = totals_of(data, self.family).saturated_loss
            check_as_in_training(
                found=deviance(data, self.family, f, least),
                expected=self.likelihood.deviance / self.weight_unit,
                rounding=DEVIANCE_ROUNDING * (abs(least) + data.total_weight()),
            )
        means, residuals, information = fitted_responses(data, self.family, f)
        norms = squared_norms(data.without_targets(), one.covariance.basis, one.covariance.root)
        parameters = self.fit.parameter_count
        columns = influence(residuals, information, norms, data.w, one.s, one.df, parameters)
        if not self.family.is_canonical:  # Only then is the family's residual other than y - μ.
            residuals = weighted_sum([1.0, -1.0], [data.Y[0], means])
        return [RowFigures(means, residuals, *columns)]

    def with_robust_errors(self, kind: str, data: Data, clusters: Clusters | None) -> Self:
        """The result with this kind of standard errors. `data` are its training rows."""
        from ..numerics.inference.rounding import rounding_of_likelihood

        covariance, parameters = self.covariance, self.fit.parameter_count
        if not (covariance and parameters) or (clusters and data.n <= parameters):
            raise DataError(f"errors={kind!r} needs more rows than coefficients")
        _, residuals, information = fitted_responses(data, self.family, self.fit.predictor)
        features = data.without_targets()
        return self.replace(
            rounding=rounding_of_likelihood(covariance, features, residuals, information),
            robust=robust_errors(kind, covariance, data, [residuals], clusters),
        )


def implies_constant(data: Data, terms: Terms) -> bool:
    """Whether terms without an intercept fit one exactly, as all the columns of a category do."""
    if is_wide(data, terms):
        return True
    solution = least_squares(with_constant(data.without_targets(), terms), terms)
    return solution.minimum[0] < NO_RESIDUAL * solution.equation.total_squares[0]
