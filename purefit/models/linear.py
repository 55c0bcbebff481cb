"""LinearRegression and Ridge."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics import ridge
from ..numerics.double_length import ldexp
from ..numerics.inference import fitted_variances, unit_errors
from ..numerics.records import Data
from ..numerics.streaming import Reduced
from ..reference import inference
from ..reference.errors import DataError
from ..tables.layout import with_functions
from ..tables.parameters import choice, number_or_auto
from .base import as_rows
from .least_squares import LeastSquares

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..backends import Backend
    from .summary import Summary

#: The terms imply a constant if they leave 1e-13 of it, which is noise.
NO_RESIDUAL = 1e-26


class LinearRegression(LeastSquares):
    """Least squares: minimises Σ wᵢ(yᵢ - f(xᵢ))².

    `degree` adds each feature's powers, and `terms` adds others, such as "x1*x2" or "log(area)".
    With `positive`, no coefficient but the intercept may be below 0. Each row multiplies the
    weights of the rows before it by `forgetting`.

    >>> LinearRegression(degree=2).fit([1, 2, 3, 4], [2, 5, 10, 17]).predict([5])
    [26.0]
    """

    def __init__(
        self,
        fit_intercept: bool = True,
        *,
        positive: bool = False,
        forgetting: float = 1.0,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.fit_intercept, self.positive, self.forgetting = fit_intercept, positive, forgetting
        self.degree, self.terms = degree, terms
        self.categorical, self.baseline = categorical, baseline

    def summary(self, level: float = 0.95) -> Summary:
        """Standard errors, p-values and intervals at this level, and the quality of the fit."""
        from .statistics import inferred

        result = self._result
        if result.positive or result.forgetting < 1:  # Neither leaves valid p-values.
            return self._summary(level, [({}, {"r_squared": r2}) for r2 in self._r_squared()])
        if isinstance(result.kept.rows, Reduced):
            return self._summary(level, run(lambda _: self._analysis(level), None), "t")
        unknown = dict.fromkeys(("residual_sd", "log_likelihood", "aic", "bic"), math.nan)
        errors = [math.nan] * result.layout.terms.size
        parts = [
            (inferred(result.fit, t, errors, 0, level), {**unknown, "r_squared": r2})
            for t, r2 in enumerate(self._r_squared())
        ]
        return self._summary(level, parts, "t")

    def _analysis(self, level: float) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """The columns and the figures of each target. Without a constant, R² is not centred."""
        from ..reference.distributions import f_tail
        from .statistics import criteria, inferred

        result, n = self._result, self._state.rows
        rows, intercept = result.kept.rows, result.layout.terms.intercept
        constant = intercept or rows.minimum[-1] < NO_RESIDUAL * rows.total_squares[-1]
        parameters, parts = result.fit.rank + intercept, []
        df_model, df = parameters - constant, n - parameters
        for t, (rss, tss) in enumerate(ridge.sums_of_squares(result.kept, result.fit)):
            tss = tss if constant else rows.total_squares[t]
            e = 1 - math.frexp(rows.covariance.basis.targets()[t][1])[1]  # Of the unit of y.
            s, r2 = inference.residual_sd(rss, df), inference.r_squared(rss, tss)
            f = inference.f_statistic(rss, tss, df_model, df)
            logs = result.log_weights - n * (result.doublings + 2 * e) * math.log(2)
            figures = {
                "df_residual": df,
                "df_model": df_model,
                "r_squared": r2,
                "adjusted_r_squared": inference.adjusted_r_squared(r2, df_model, df),
                "residual_sd": ldexp(s, e + result.doublings // 2),
                "f_statistic": f,
                "f_p_value": f_tail(f, df_model, df) if df else math.nan,
                **criteria(inference.normal_log_likelihood(rss, n, logs), parameters, n),
            }
            errors = unit_errors(rows.covariance, s, e)
            parts.append((inferred(result.fit, t, errors, df, level), figures))
        return parts

    def predict_interval(
        self, X: Any, level: float = 0.95, kind: Literal["prediction", "confidence"] = "prediction"
    ) -> Any:
        """(low, high) for each row: for a new observation of weight 1, or for the mean."""
        return run(self._intervals, None, X, level, kind)

    def _intervals(self, backend: Backend, X: Any, level: float, kind: str) -> Any:
        from ..reference.distributions import critical_value
        from .summary import checked

        given = self._features(backend, X, self._state)
        fitted, result = given.fitted, given.fitted.result
        centres, kept = self._outputs(given, self._evaluate), result.kept.rows
        new = choice("kind", kind, "prediction", "confidence") == "prediction"
        df = fitted.rows - result.fit.rank - result.layout.terms.intercept
        if result.positive:
            raise ValueError("a fit with positive=True has no intervals")
        if result.forgetting < 1:
            raise ValueError("a fit with forgetting below 1 has no intervals")
        if isinstance(kept, Data) or df <= 0:
            raise DataError("an interval needs more rows than coefficients, to estimate the noise")
        rows = Data(with_functions(result.layout, given.columns, given.rows), [], None, given.rows)
        variances, own = fitted_variances(kept.covariance, rows), new * ldexp(1, result.doublings)
        reach, pairs = critical_value(checked(level), df), []
        for values, rss, (_, scale) in zip(centres, kept.minimum, kept.covariance.basis.targets()):
            s = reach * inference.residual_sd(rss, df) / scale
            halves = [
                x if x == math.inf else inference.standard_error(s, own + x) for x in variances
            ]
            pairs.append([(f - half, f + half) for f, half in zip(values, halves)])
        return as_rows([as_rows(pairs, fitted.flat, False)], True, given.array)  # type: ignore[arg-type]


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
