"""LinearRegression and Ridge."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics import ridge
from ..numerics.core.algebra import weighted_sum
from ..numerics.core.double_double import ldexp
from ..numerics.design.coefficients import coefficient_rows, predict, unshifted
from ..numerics.design.loops import moments, squared_norms
from ..numerics.inference.uncertainty import Uncertainty
from ..numerics.streaming.pieces import Reduced
from ..reference import inference
from ..reference.errors import DataError
from ..tables.parameters import choice, number_or_auto
from .inference import (
    ERRORS,
    NO_RESIDUAL,
    Robust,
    WithInference,
    of_robust,
    robust_errors,
    to_robust,
)
from .least_squares import LeastSquares, Squares

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Data, Matrix
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary


class RobustSquares(Squares):
    robust: Robust


class LinearRegression(WithInference, LeastSquares):
    """Least squares: minimises Σ wᵢ(yᵢ - f(xᵢ))².

    `degree` adds each feature's powers, and `terms` adds others, such as "x1*x2" or "log(area)".
    With `positive`, no coefficient but the intercept may be below 0. `errors` chooses the standard
    errors: "HC0" to "HC3" allow for uneven noise, and "cluster" for correlated rows as well.
    Each row multiplies the weights of the rows before it by `forgetting`.

    >>> LinearRegression(degree=2).fit([1, 2, 3, 4], [2, 5, 10, 17]).predict([5])
    [26.0]
    """

    def __init__(
        self,
        fit_intercept: bool = True,
        *,
        errors: Literal["classical", "HC0", "HC1", "HC2", "HC3", "cluster"] = "classical",
        positive: bool = False,
        forgetting: float = 1.0,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.fit_intercept, self.errors, self.positive = fit_intercept, errors, positive
        self.forgetting, self.degree, self.terms = forgetting, degree, terms
        self.categorical, self.baseline = categorical, baseline

    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Add these rows to all that the model has seen, and fit them together."""
        self._check_classical("partial_fit")
        return self._add_rows(X, y, sample_weight, progress)

    def merge(self, other: Self) -> Self:
        """A new model, fitted to the rows of both. Neither is changed."""
        for model in (self, other) if isinstance(other, LinearRegression) else ():
            model._check_classical("merge")
        return super().merge(other)

    def summary(self, level: float = 0.95) -> Summary:
        """Standard errors, p-values and intervals at this level, and the quality of the fit."""
        return run(self._copy()._described, None, level)

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["prediction", "confidence"] = "prediction",
        sample_weight: Any = None,
    ) -> Any:
        """(low, high) for each row: for a new observation, or for the mean.

        After a weighted fit, a prediction interval needs the `sample_weight` of the new rows.
        """
        new = choice("kind", kind, "prediction", "confidence") == "prediction"
        return run(self._intervals, None, X, level, new, sample_weight)

    def _described(self, backend: Backend, level: float) -> Summary:
        from .statistics import Inference, inferred

        result = self._result
        if result.positive or result.forgetting < 1:  # Neither leaves valid p-values.
            return self._summary(level, [({}, {"r_squared": r2}) for r2 in self._r_squared()])
        if isinstance(result.kept.rows, Reduced):
            about = Inference(self, robust_of(result))
            return self._summary(level, self._analysis(level, about.notes), "t").including(about)
        unknown = dict.fromkeys(("residual_sd", "log_likelihood", "aic", "bic"), math.nan)
        parts = [
            (inferred(result.fit, t, None, level, []), {**unknown, "r_squared": r2})
            for t, r2 in enumerate(self._r_squared())
        ]
        return self._summary(level, parts, "t")

    def _analysis(
        self, level: float, notes: list[str]
    ) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """The columns and the figures of each target. Without a constant, R² is not centred."""
        from ..numerics.inference.tails import f_tails
        from .statistics import criteria, inferred, robust_f_test

        result, n, implied = self._result, self._state.rows, self._constant(self._state)
        rows, intercept = result.kept.rows, result.layout.terms.intercept
        constant, parameters = intercept or bool(implied), result.fit.rank + intercept
        df_model, df, parts = parameters - constant, n - parameters, []
        sums = ridge.sums_of_squares(result.kept, result.fit)
        for t, ((rss, tss), one) in enumerate(zip(sums, self._uncertainties(self._state))):
            tss = tss if constant else rows.total_squares[t]
            r2, f = inference.r_squared(rss, tss), inference.f_statistic(rss, tss, df_model, df)
            if math.isnan(f) or one.s_is_rounding():
                f = p_value = math.nan
            elif one.robust is None:
                (p_value,) = f_tails([f], df_model, df)
            else:
                f, p_value = robust_f_test(result.fit, rows, t, one, implied, notes)
            logs = result.log_weights - n * (result.doublings + 2 * one.exponent) * math.log(2)
            figures = {
                "df_residual": df,
                "df_model": df_model,
                "r_squared": r2,
                "adjusted_r_squared": inference.adjusted_r_squared(r2, df_model, df),
                "residual_sd": ldexp(one.s, one.exponent + result.doublings // 2),
                "f_statistic": f,
                "f_p_value": p_value,
                **criteria(inference.normal_log_likelihood(rss, n, logs), parameters, n),
            }
            parts.append((inferred(result.fit, t, one, level, notes), figures))
        return parts

    def _check_classical(self, method: str) -> None:
        fitted = self._fitted
        if self.errors != "classical" or (fitted and isinstance(fitted.result, RobustSquares)):
            raise ValueError(
                f"{method} keeps no rows, and robust errors need the residual of each: fit all the "
                'rows at once, or use errors="classical" throughout'
            )

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Squares:
        kind = self._errors(weighted, *ERRORS)
        result = super()._learn(X, y, weighted, before)
        if kind == "classical":
            return result
        from ..numerics.inference.influence import scaled_residuals

        data, rows = self._laid_out(X, weighted)[1], triangle_of(result)
        if not 0 < len(rows.covariance.root) < data.n:
            raise DataError(f"errors={kind!r} needs more rows than coefficients")
        residuals = scaled_residuals(data, rows.covariance.basis, rows.u)
        robust = robust_errors(kind, rows.covariance, data, residuals, weighted)
        return RobustSquares(*result, robust)  # type: ignore[call-arg]

    def _uncertainties(self, fitted: Fitted) -> list[Uncertainty]:
        from ..numerics.inference.rounding import LEAST_SHARE, is_exact

        result, each = fitted.result, []
        rows, robust = triangle_of(result), robust_of(result)
        df = max(fitted.rows - result.fit.rank - result.layout.terms.intercept, 0)
        for t in range(len(result.fit.predictor.b)):
            s = inference.residual_sd(rows.minimum[t], df)
            exponent = 1 - math.frexp(rows.covariance.basis.targets()[t][1])[1]  # Of y's unit.
            root = robust.roots[t] if robust else None
            df_of_t = robust.clusters - 1 if robust and robust.clusters else df
            rounding = math.inf if is_exact(rows, t) else LEAST_SHARE * s
            each.append(Uncertainty(rows.covariance, s, root, exponent, df_of_t, rounding))
        return each

    def _was_weighted(self, fitted: Fitted) -> bool:
        """Only ones have both the mean 1 and the geometric mean 1."""
        result = fitted.result
        return bool(result.log_weights or result.kept.weight() != fitted.rows)

    def _constant(self, fitted: Fitted) -> Matrix:
        rows = triangle_of(fitted.result)
        basis, noise = rows.covariance.basis, NO_RESIDUAL * rows.total_squares[-1]
        if basis.terms.intercept or not rows.minimum[-1] < noise:
            return []
        c = unshifted(basis, rows.u)[1].high[-1]
        variances = squared_norms(coefficient_rows(basis), basis, rows.covariance.root)
        return [[x if x * x > noise * variance else 0.0 for x, variance in zip(c, variances)]]

    def _influence(self, fitted: Fitted, data: Data) -> list[Matrix]:
        from ..numerics.design.moments import sums_of
        from ..numerics.inference.influence import influence, scaled_residuals
        from .diagnostics import check_as_in_training

        rows, found = triangle_of(fitted.result), list["Matrix"]()
        basis, root, _ = rows.covariance
        norms = squared_norms(data.without_targets(), basis, root)
        centres = predict(fitted.result.fit.predictor, data.X, data.n)
        residuals = scaled_residuals(data, basis, rows.u)
        df, sizes = fitted.rows - len(root), moments(data, basis)[1][basis.terms.size :]
        for f, r, one, size in zip(centres, residuals, self._uncertainties(fitted), sizes):
            rss = df and df * one.s**2
            check_as_in_training(sums_of(r, data.w)[1], rss, 1e-12 * size)
            s = 0.0 if one.s_is_rounding() else one.s
            columns = influence(r, None, norms, data.w, s, df, len(root))
            found.append([f, weighted_sum([ldexp(1, one.exponent)], [r]), *columns])
        return found

    def _to_document(self, result: Any) -> Document:
        return {**super()._to_document(result), "robust": of_robust(robust_of(result))}

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Squares, int]:
        result, targets = super()._from_document(fields, fitted)
        robust = to_robust(fields, result.layout.terms.size, targets)
        return RobustSquares(*result, robust) if robust else result, targets  # type: ignore[call-arg]


def robust_of(result: Squares) -> Robust | None:
    return result.robust if isinstance(result, RobustSquares) else None


def triangle_of(result: Squares) -> Reduced:
    """What the fit kept of its rows, if it has inference."""
    if result.positive or result.forgetting < 1:
        cause = "positive=True" if result.positive else "forgetting below 1"
        raise ValueError(f"a fit with {cause} has no intervals, standard errors or diagnostics")
    if not isinstance(result.kept.rows, Reduced):
        raise DataError("inference needs more rows than coefficients, to estimate the noise")
    return result.kept.rows


class Ridge(LeastSquares):
    """Minimises Σ wᵢ(yᵢ - f(xᵢ))² + alpha·‖coef‖². "auto" picks alpha by leave-one-out.

    With `standardize`, the penalty is on each coefficient times its term's standard deviation.

    >>> round(Ridge(alpha=2).fit([1, 2, 3], [2, 4, 6]).coef_[0], 12)
    1.0
    """

    def __init__(
        self,
        alpha: float | Literal["auto"] = 1.0,
        *,
        standardize: bool = False,
        positive: bool = False,
        forgetting: float = 1.0,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.alpha, self.standardize, self.positive = alpha, standardize, positive
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.forgetting, self.categorical, self.baseline = forgetting, categorical, baseline

    @property
    def alpha_(self) -> float:
        return self._result.penalty  # type: ignore[no-any-return]

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and R². A penalty leaves no valid p-values."""
        figures = [{"r_squared": r2, "alpha": self.alpha_} for r2 in self._r_squared()]
        return self._summary(level, [({}, each) for each in figures])

    def _alpha(self) -> float | None:
        return number_or_auto("alpha", self.alpha)
