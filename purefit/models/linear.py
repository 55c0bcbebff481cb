"""LinearRegression and Ridge."""

from __future__ import annotations

from ..backends import run
from ..tables.frame import Arguments
from ..tables.parameters import choice, confidence_level, flag, number_or_auto
from .least_squares import LeastSquares, Settings, checked_forgetting
from .outputs import NO_INTERVAL, as_intervals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from .diagnostics import Diagnostics
    from .summary import Summary


class LinearRegression(LeastSquares):
    """Least squares: minimises Σ wᵢ(yᵢ - f(xᵢ))².

    `degree` adds each feature's powers, and `terms` adds others, such as "x1*x2" or "log(area)".
    With `positive`, no coefficient but the intercept may be below 0. `errors` chooses the standard
    errors: "HC0" to "HC3" allow for uneven noise, "cluster" for correlated rows as well, and
    "HAC" for rows that are correlated with their neighbours, up to `lags` apart.
    Each row multiplies the weights of the rows before it by `forgetting`.

    >>> LinearRegression(degree=2).fit([1, 2, 3, 4], [2, 5, 10, 17]).predict([5])
    [26.0]
    """

    def __init__(
        self,
        fit_intercept: bool = True,
        *,
        errors: Literal["classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC"] = "classical",
        lags: int | None = None,
        positive: bool = False,
        forgetting: float = 1.0,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.fit_intercept, self.errors, self.positive = fit_intercept, errors, positive
        self.lags, self.forgetting, self.degree, self.terms = lags, forgetting, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit the model. For `errors="cluster"`, `groups` labels the cluster of each row."""
        return self._keep(self._fit(Arguments(X, y, sample_weight, groups=groups), progress))

    def summary(self, level: float = 0.95) -> Summary:
        """Standard errors, p-values and intervals at this level, and the quality of the fit."""
        from .statistics import least_squares_summary

        result = self._result
        return run(lambda _: least_squares_summary(type(self).__name__, result, level), None)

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
        from .intervals import lows_and_highs, weights_of_new_rows

        for_new_rows = choice("kind", kind, "prediction", "confidence") == "prediction"
        result = self._result

        def intervals(backend: Backend, new: Arguments) -> Any:
            given, w = self._read_features(backend, new.X, result.training), None
            if for_new_rows:
                w = weights_of_new_rows(backend, result, given, new.sample_weight)
            ends = lows_and_highs(result, given, level, for_new_rows, w)
            return as_intervals(ends, result.training.flat, given.array)

        new = Arguments(X, sample_weight=sample_weight if for_new_rows else None)
        return self._answers(intervals, None, new, self._blank(NO_INTERVAL))

    def predict_inverse(self, y: Any, level: float = 0.95, sample_weight: Any = None) -> Any:
        """(x, low, high) for each reading y, from a fit to one feature that rises or falls.

        The ends are the x whose prediction intervals just hold the reading. After a weighted fit,
        `sample_weight` is that of each reading, or a term of the feature such as "conc^-2".

        >>> line = LinearRegression().fit([1, 2, 3, 4], [10.1, 19.9, 30.1, 39.9])
        >>> [round(x, 3) for x in line.predict_inverse(25)]
        [2.5, 2.439, 2.561]
        """
        from .inverse import inverse_predictions

        result, given = self._result, Arguments(y, sample_weight=sample_weight)
        drops_gaps = self._reading(result.training).drops_gaps
        return run(inverse_predictions, None, result, given, confidence_level(level), drops_gaps)

    def diagnostics(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None
    ) -> Diagnostics:
        """The residuals, leverage and influence of the rows that the model was fitted to."""
        from .diagnostics import diagnostics_of

        return self._on_rows(
            diagnostics_of, self._result, Arguments(X, y, sample_weight, groups=groups)
        )

    def _settings(self) -> Settings:
        return Settings(
            alpha=0.0,
            standardize=False,
            positive=flag("positive", self.positive),
            forgetting=checked_forgetting(self.forgetting),
            errors=self.errors,
            lags=self.lags,
        )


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
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.alpha, self.standardize, self.positive = alpha, standardize, positive
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.forgetting, self.categorical, self.baseline = forgetting, categorical, baseline
        self.missing, self.unseen = missing, unseen

    @property
    def alpha_(self) -> float:
        return self._result.penalty

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and R². A penalty leaves no valid p-values."""
        from .statistics import coefficient_summary

        result = self._result
        shares = run(lambda _: result.r_squared(), None)
        figures = [{"r_squared": share, "alpha": result.penalty} for share in shares]
        return coefficient_summary(type(self).__name__, result, level, figures)

    def _settings(self) -> Settings:
        return Settings(
            alpha=number_or_auto("alpha", self.alpha),
            standardize=flag("standardize", self.standardize),
            positive=flag("positive", self.positive),
            forgetting=checked_forgetting(self.forgetting),
        )
