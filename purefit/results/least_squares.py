"""The result of least squares or ridge: the fit, and what it keeps of the rows.

It keeps a triangle with the rows' cross-products, from which come R², the standard errors and the
leverages. The terms and the targets of that triangle are scaled by powers of two, and so are its
residual sum of squares (RSS) and its total sum of squares (TSS).
"""

from __future__ import annotations

import math

from ..numerics.core.algebra import scaled_rows, weighted_sum
from ..numerics.core.columns import apply_function
from ..numerics.core.double_double import ldexp
from ..numerics.design.coefficients import (
    coefficient_rows,
    predict,
    scaled_residuals,
    shifted_and_original,
)
from ..numerics.design.loops import moments, squared_norms
from ..numerics.design.moments import centred_r_squared, sums_of
from ..numerics.least_squares import sums_of_squares
from ..numerics.linear.reduced_rows import ReducedRows
from ..reference.errors import DataError
from ..reference.inference import r_squared, residual_sd
from .with_errors import (
    NO_RESIDUAL,
    ResultWithErrors,
    RowFigures,
    check_as_in_training,
    degrees_of_freedom,
    robust_errors,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Self

    from ..numerics.core.records import Data, Matrix, Vector
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.least_squares import SufficientStatistics
    from ..tables.frame import ErrorChoice
    from .with_errors import DegreesOfFreedom


#: The RSS that the training rows give may be off by this share of y's sum of squares.
RSS_ROUNDING = 1e-12


class LeastSquaresResult(ResultWithErrors):
    kind = "least squares"

    standardize: bool
    positive: bool
    forgetting: float
    statistics: SufficientStatistics
    log_weights: float  # Σ log w, of the user's weights, for the likelihood.

    def solved(self) -> LeastSquaresResult:
        return self

    def r_squared(self) -> list[float]:
        """The centred R² of each target."""
        rows = self.statistics.rows
        if isinstance(rows, ReducedRows):
            return [r_squared(*sums) for sums in sums_of_squares(self.statistics, rows, self.fit)]
        return centred_r_squared(rows, predict(self.fit.predictor, rows.X, rows.n))

    def triangle(self) -> ReducedRows:
        """What the fit kept of its rows. It raises a ValueError if that gives no valid errors."""
        if self.positive or self.forgetting < 1:
            cause = "positive=True" if self.positive else "forgetting below 1"
            raise ValueError(f"a fit with {cause} has no intervals, standard errors or diagnostics")
        if not isinstance(self.statistics.rows, ReducedRows):
            raise DataError("inference needs more rows than coefficients, to estimate the noise")
        return self.statistics.rows

    def degrees_of_freedom(self) -> DegreesOfFreedom:
        has_constant = self.layout.terms.intercept or bool(self.implied_constant())
        return degrees_of_freedom(self.fit, self.training.rows, has_constant)

    def uncertainties(self) -> list[Uncertainty]:
        from ..numerics.inference.rounding import LEAST_SHARE, is_exact
        from ..numerics.inference.uncertainty import Uncertainty

        rows, robust, df = self.triangle(), self.robust, self.degrees_of_freedom().residual
        found = []
        for t, (_, scale) in enumerate(rows.covariance.basis.targets()[: self.fit.output_count]):
            s = residual_sd(rows.minimum[t], df)
            one = Uncertainty(
                covariance=rows.covariance,
                s=s,
                robust=robust.roots[t] if robust else None,
                exponent=1 - math.frexp(scale)[1],  # 2 to this power undoes the scale of y.
                df=robust.clusters - 1 if robust and robust.clusters else df,
                rounding=math.inf if is_exact(rows, t) else LEAST_SHARE * s,
            )
            found.append(one)
        return found

    def was_weighted(self) -> bool:
        """Whether any weight was not 1. Only ones have both the mean 1 and the geometric mean 1."""
        return bool(self.log_weights) or self.statistics.weight() != self.training.rows

    def implied_constant(self) -> Matrix:
        """The scaled coefficients that make a constant of the terms, if there is no intercept.

        Such a fit has a column of ones as its last target. Those of its coefficients that are
        within their rounding are set to 0.
        """
        rows = self.triangle()
        basis, tolerance = rows.covariance.basis, NO_RESIDUAL * rows.total_squares[-1]
        if basis.terms.intercept or not rows.minimum[-1] < tolerance:
            return []
        c = shifted_and_original(basis, rows.u)[1].high[-1]
        variances = squared_norms(coefficient_rows(basis), basis, rows.covariance.root)
        return [[x if x * x > tolerance * variance else 0.0 for x, variance in zip(c, variances)]]

    def row_figures(self, data: Data) -> list[RowFigures]:
        from ..numerics.inference.influence import influence

        rows, df = self.triangle(), self.degrees_of_freedom()
        basis = rows.covariance.basis
        norms = squared_norms(data.without_targets(), basis, rows.covariance.root)  # Each zᵀA⁻¹z.
        fitted = predict(self.fit.predictor, data.X, data.n)
        residuals = scaled_residuals(data, basis, rows.u)
        squares_of_y = moments(data, basis)[1][basis.terms.column_count :]
        found = []
        for f, r, one, squares in zip(fitted, residuals, self.uncertainties(), squares_of_y):
            rss = df.residual * one.s**2 if df.residual else 0.0
            check_as_in_training(sums_of(r, data.w)[1], rss, RSS_ROUNDING * squares)
            s = 0.0 if one.s_is_rounding() else one.s
            columns = influence(r, None, norms, data.w, s, df.residual, df.parameters)
            found.append(RowFigures(f, weighted_sum([ldexp(1, one.exponent)], [r]), *columns))
        return found

    def pearson_residuals(self, data: Data, figures: RowFigures) -> Vector:
        if data.w is None:
            return figures.residuals
        return scaled_rows([figures.residuals], apply_function("sqrt", data.w))[0]

    def with_robust_errors(self, choice: ErrorChoice, data: Data) -> Self:
        """The result with this kind of standard errors. `data` are its training rows."""
        rows = self.triangle()
        if not 0 < self.fit.parameter_count < data.n:
            raise DataError(f"errors={choice.kind!r} needs more rows than coefficients")
        residuals = scaled_residuals(data, rows.covariance.basis, rows.u)
        each = [residuals[t : t + 1] for t in range(len(residuals))]
        return self.replace(robust=robust_errors(choice, rows.covariance, data, each))
