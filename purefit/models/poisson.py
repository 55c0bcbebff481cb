"""PoissonRegression."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import apply_function, ranges
from ..numerics.core.records import Data
from ..numerics.glm.deviance import explained_deviance
from ..reference.errors import DataError, SeparationError
from ..reference.poisson import Poisson
from ..tables.inputs import locate, read_beside
from ..tables.weightless import ignoring_weightless_rows
from ..tables.weights import WithWeights
from .base import as_rows
from .glm import Generalised, GeneralisedLinear
from .inference import grouped
from .scikit_learn import is_calling, is_scoring, warn_of_column_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Matrix, Vector
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .diagnostics import Diagnostics
    from .summary import Summary

GREATEST_SCORE = math.log(1e308)
NO_EXPOSURE_TO_PREDICT = (
    "Pass it, or exposure=1 for rates. cross_val_predict cannot: get rates from it with "
    "set_predict_request(exposure=False), and multiply them by the exposure. Nor can a named "
    "scorer: use the model's own score, with set_score_request(exposure=True)"
)


class Beside(WithWeights):
    """What may be given for each row, beside X and y."""

    exposure: Any


class PoissonRegression(GeneralisedLinear):
    """Minimises Σ wᵢ(μᵢ - yᵢ·log μᵢ) + gamma·(‖coef‖²/2 or ‖coef‖₁), where μ = exposure·exp(f(x)).

    y may be any number from 0 up. Without a penalty, a group whose counts are all 0 has no optimum.
    `errors="HC0"` allows for counts that vary more than Poisson's law has them do.

    >>> model = PoissonRegression().fit([0, 0, 1, 1], [1, 3, 10, 14], exposure=[1, 1, 2, 2])
    >>> [round(rate, 9) for rate in model.predict([0, 1])]
    [2.0, 6.0]
    """

    _ratios = "rate_ratios"

    def __init__(
        self,
        penalty: Literal["l2", "l1"] = "l2",
        *,
        gamma: float | Literal["auto"] = 0.0,
        standardize: bool = False,
        errors: Literal["classical", "HC0", "cluster"] = "classical",
        tol: float = 1e-9,
        max_iter: int | None = None,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.penalty, self.gamma, self.standardize = penalty, gamma, standardize
        self.errors, self.tol, self.max_iter = errors, tol, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {**super()._more_tags(), "requires_positive_y": True}

    def _read_target(self, backend: Backend, y: Any, fitted: Fitted | None) -> Input:
        counts = super()._read_target(backend, y, fitted)
        if hasattr(y, "__array__") and getattr(y, "ndim", 1) == 2:
            warn_of_column_target()
        return counts

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        groups: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit the model. `exposure` is the time, area or number at risk behind each count.

        For `errors="cluster"`, `groups` labels the cluster of each row.
        """
        self._check_requested("fit", exposure)
        beside = Beside(grouped(sample_weight, groups), exposure)
        return self._keep(run(self._fit, progress, X, y, beside, None))

    def predict(self, X: Any, exposure: Any = None, *, progress: Progress | None = None) -> Any:
        """The mean count of each row. Without `exposure` it is the rate, for an exposure of 1."""
        self._check_requested("predict", exposure)
        return run(self._means, progress, X, exposure)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """The share of the deviance that is explained, beside one rate for all rows."""
        self._check_requested("score", exposure)
        return run(self._score, None, X, y, Beside(sample_weight, exposure))

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients of the log of the mean; without a penalty, with their inference."""
        return self._copy()._described(level, [""])

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["confidence"] = "confidence",
        sample_weight: Any = None,
        *,
        exposure: Any = None,
    ) -> Any:
        """(low, high) for the mean count, as `predict` gives it. It does not depend on weights."""
        return run(self._mean_intervals, None, X, level, kind, exposure)

    def diagnostics(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Diagnostics:
        """The residuals, leverage and influence of the rows that the model was fitted to."""
        return run(self._diagnostics, None, X, y, Beside(sample_weight, exposure))

    def _check_requested(self, method: str, exposure: Any) -> None:
        """Refuse to go on without an exposure that scikit-learn was asked to pass."""
        if exposure is None and self._metadata_request.get((method, "exposure")):
            advice = NO_EXPOSURE_TO_PREDICT if method == "predict" else "Pass it"
            raise DataError(
                f"set_{method}_request asked for the exposure, but {method} got none. {advice}"
            )

    def _weighted(self, backend: Backend, X: Input, y: Input, w: Any) -> Weighted:
        y = y.replace(columns=self._responses(backend, X, y, None, w.exposure))
        found = super()._weighted(backend, X, y, w.sample_weight)
        Y = found.data.Y
        return found.replace(data=found.data.replace(Y=Y[:1], offset=Y[1] if len(Y) > 1 else None))

    def _responses(
        self, backend: Backend, X: Input, y: Input, result: Any, exposure: Any
    ) -> Matrix:
        """The logarithm of the exposure goes along as a second target."""
        check_least(y, "y", 0.0, "a count cannot be negative")
        if exposure is None:
            return y.columns
        logs = log_exposure(backend, exposure, X.rows, y.labels if X.labels is None else X.labels)
        return backend.of_columns([y.columns[0], logs])

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Generalised:
        layout, data = self._laid_out(X, weighted)
        if not any(data.Y[0]):
            raise SeparationError("every count is 0, so the rate would fall without end")
        if self.gamma == "auto" and sum(map(bool, data.Y[0])) < 2:
            raise DataError('gamma="auto" needs two counts above 0, to hold one of them out')
        return self._fitted_to(layout, data, Poisson(), weighted, None)

    def _no_optimum(self, columns: str, rows: str, scores: int) -> str:
        return (
            f"a group of {rows}, set apart by {columns}, has only counts of 0, so its rate would "
            "fall without end: merge it with another group"
        )

    def _means(self, backend: Backend, X: Any, exposure: Any) -> Any:
        given = self._features(backend, X, self._state)
        if exposure is None and given.fitted.result.exposed and is_scoring():
            raise DataError(
                "a named scorer passes no exposure to predict, and would take rates for counts: "
                "leave out `scoring`, and use set_score_request(exposure=True)"
            )
        (scores,) = self._outputs(given, self._evaluate)
        scores = self._with_exposure(backend, given, scores, exposure)
        if ranges(Data([scores], [], None, given.rows), 1)[2][0] > GREATEST_SCORE:
            row = next(i for i, score in enumerate(scores) if score > GREATEST_SCORE)
            raise DataError("the prediction is too large for floating point", row)
        return as_rows([apply_function("exp", scores)], True, given.array or is_calling())

    def _with_exposure(self, backend: Backend, X: Input, scores: Vector, exposure: Any) -> Vector:
        if exposure is None:
            return scores
        return weighted_sum([1.0, 1.0], [scores, log_exposure(backend, exposure, X.rows, X.labels)])

    @ignoring_weightless_rows
    def _score(self, backend: Backend, X: Any, y: Any, w: Any) -> float:
        if w.exposure is None and self._result.exposed:
            raise DataError(
                "after a fit with an exposure, score needs that of each row: pass the exposure "
                "behind these counts, or in scikit-learn use set_score_request(exposure=True)"
            )
        features = self._features(backend, X, self._state)
        counts = self._targets(backend, y, features.rows, features.fitted)
        scores = features.replace(columns=self._outputs(features, self._evaluate))
        data = self._weighted(backend, scores, counts, w).data
        return explained_deviance(data, Poisson(), data.X)


def check_least(given: Input, name: str, least: float, reason: str) -> None:
    if not ranges(Data(given.columns, [], None, given.rows), 1)[0][0] >= least:
        locate(given, name)
        row, value = next((i, x) for i, x in enumerate(given.columns[0]) if x < least)
        raise DataError(f"{name} is {value:g}, but {reason}", row)


def log_exposure(backend: Backend, exposure: Any, rows: int, labels: Any) -> Vector:
    given = read_beside(backend, exposure, "exposure", rows, labels)
    check_least(given, "exposure", 5e-324, "must be above 0")
    return apply_function("log", given.columns[0])
