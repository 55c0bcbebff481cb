"""The result of a generalised linear model, such as logistic or Poisson regression."""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.design.coefficients import predict
from ..numerics.design.loops import squared_norms
from ..numerics.glm.deviance import deviance, totals_of
from ..numerics.glm.likelihood import fitted_responses, pearson_residuals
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

    from ..numerics.core.records import Data, Vector
    from ..numerics.design.terms import Terms
    from ..numerics.glm.deviance import Likelihood
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.linear.covariance import Covariance
    from ..reference.families import Family
    from ..tables.frame import ErrorChoice
    from .parametric import Trace


NEEDS_UNPENALISED = "needs a fit without a penalty (gamma=0)"
#: Pearson residuals below this are only the rounding of the fitted means.
EXACT_FIT = 1e-11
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
    #: For the weights that the fit saw. None without inference. That of softmax is the joint one
    #: of the other classes' differences from class 0.
    covariance: Covariance | None
    rounding: float = 0.0  # A robust error below this times the classical one is only rounding.
    has_trials: bool = False  # Whether y was a number of successes.
    has_fitted_theta: bool = False  # Whether θ was estimated, and so counts as a parameter.
    #: Pearson's χ² over the rows less the coefficients. None under a penalty, and for labels.
    dispersion: float | None = None
    is_quasi: bool = False  # Whether the errors allow for that, though the family's is fixed.
    #: Without a penalty, the root mean square of each column of X and of y. They tell other rows.
    column_sizes: Sequence[float] = ()

    def scales_errors(self) -> bool:
        """Whether the classical errors are multiplied by the root of the estimated dispersion."""
        return self.is_quasi or self.family.dispersion is None

    def errors_name(self) -> tuple[str, str]:
        if self.is_quasi:
            return "quasi", "quasi, times the root of the dispersion"
        return super().errors_name()

    def joint_uncertainty(self) -> Uncertainty:
        """That of the one score, or of all the scores together."""
        from ..numerics.inference.uncertainty import Uncertainty

        if self.penalty:
            raise ValueError(f"inference, with its intervals and diagnostics, {NEEDS_UNPENALISED}")
        if not self.covariance:
            raise DataError(
                "inference needs more rows than coefficients"
                if self.training.rows <= self.fit.parameter_count
                else "this model was saved without its standard errors: fit it again"
            )
        s, df, rounding = 1 / math.sqrt(self.weight_unit), math.inf, self.rounding
        if self.scales_errors():
            s *= math.nan if self.dispersion is None else math.sqrt(self.dispersion)
            df = self.training.rows - self.fit.parameter_count
            df = self.robust.clusters - 1 if self.robust and self.robust.clusters else df
            rounding = rounding or EXACT_FIT
        robust = self.robust.roots[0] if self.robust else None
        return Uncertainty(self.covariance, s, robust, exponent=0, df=df, rounding=rounding)

    def uncertainties(self) -> list[Uncertainty]:
        if self.family.score_count > 1:
            raise ValueError("intervals and diagnostics need no more than two classes")
        return [self.joint_uncertainty()]

    def was_weighted(self) -> bool:
        if not self.likelihood or self.has_trials:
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
        s = 0.0 if self.scales_errors() and one.s < EXACT_FIT else one.s
        columns = influence(residuals, information, norms, data.w, s, math.inf, parameters)
        if not self.family.is_canonical:  # Only then is the family's residual other than y - μ.
            residuals = weighted_sum([1.0, -1.0], [data.Y[0], means])
        return [RowFigures(means, residuals, *columns)]

    def pearson_residuals(self, data: Data, figures: RowFigures) -> Vector:
        return pearson_residuals(data, self.family, self.fit.predictor)

    def with_robust_errors(self, choice: ErrorChoice, data: Data) -> Self:
        """The result with these standard errors. `data` are its training rows."""
        from ..numerics.glm.optimality import derivatives_by_score
        from ..numerics.inference.rounding import rounding_of_likelihood

        covariance, count = self.covariance, self.family.score_count
        parameters = self.fit.parameter_count * count
        if not (covariance and parameters) or (choice.clusters and data.n <= parameters):
            raise DataError(f"errors={choice.kind!r} needs more rows than coefficients")
        scores = predict(self.fit.predictor, data.X, data.n)
        # Of several classes, the first has no coefficients of its own.
        residuals, information = zip(
            *list(derivatives_by_score(data, self.family, scores))[-count:]
        )
        features = data.without_targets()
        return self.replace(
            rounding=rounding_of_likelihood(covariance, features, residuals, information),
            robust=robust_errors(choice, covariance, data, [residuals]),
        )


def implies_constant(data: Data, terms: Terms) -> bool:
    """Whether terms without an intercept fit one exactly, as all the columns of a category do."""
    if is_wide(data, terms):
        return True
    solution = least_squares(with_constant(data.without_targets(), terms), terms)
    return solution.minimum[0] < NO_RESIDUAL * solution.equation.total_squares[0]
