"""What Poisson, negative binomial and gamma regression share: a log link, and an exposure.

A score is a row's linear predictor.
"""

from __future__ import annotations

import math

from ..numerics.core.columns import apply_function, extremes
from ..numerics.glm.deviance import explained_deviance, totals_of
from ..numerics.glm.likelihood import total_loss, with_offset
from ..options import option
from ..reference.errors import DataError
from ..tables.frame import Arguments, read_offset
from ..tables.inputs import check_at_least
from .glm import GeneralisedLinear
from .outputs import as_rows, finite_outputs, predicted_rows
from .scikit_learn import is_calling, is_loaded, is_scoring, warn_if_column

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Data, Vector
    from ..results.glm import GLMResult
    from ..tables.frame import Frame, Selected
    from ..tables.inputs import Input
    from .diagnostics import Diagnostics
    from .evaluation import Evaluation


#: The greatest score whose mean, exp(score), is a float.
GREATEST_SCORE = math.log(1e308)
NO_EXPOSURE_TO_PREDICT = (
    "Pass it, or exposure=1 for rates. cross_val_predict cannot: get rates from it with "
    "set_predict_request(exposure=False), and multiply them by the exposure. Nor can a named "
    "scorer: use the model's own score, with set_score_request(exposure=True)"
)


class LogLinear(GeneralisedLinear):
    """A model of the mean μ = exposure·exp(f(x)). A subclass supplies `_family` and `_check_y`."""

    def __init__(
        self,
        penalty: Literal["l2", "l1"] = "l2",
        *,
        gamma: float | Literal["auto"] = 0.0,
        standardize: bool = False,
        errors: Literal["classical", "quasi", "HC0", "cluster", "HAC"] = "classical",
        lags: int | None = None,
        tol: float = 1e-9,
        max_iter: int | None = None,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.penalty, self.gamma, self.standardize = penalty, gamma, standardize
        self.errors, self.lags, self.tol, self.max_iter = errors, lags, tol, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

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
        return self._keep(self._fit(Arguments(X, y, sample_weight, exposure, groups), progress))

    def predict(self, X: Any, exposure: Any = None, *, progress: Progress | None = None) -> Any:
        """The mean of each row. Without `exposure` it is the rate, for an exposure of 1."""
        self._check_requested("predict", exposure)
        return self._answers(self._means, progress, Arguments(X, exposure=exposure), math.nan)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """The share of the deviance that is explained, beside one rate for all rows."""
        self._check_requested("score", exposure)
        return self._on_rows(deviance_share, self._result, Arguments(X, y, sample_weight, exposure))

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Evaluation:
        """How well the model predicts these rows: its errors, and its deviance."""
        given = Arguments(X, y, sample_weight, exposure)
        return self._on_rows(self._evaluation, self._result, given)

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["confidence"] = "confidence",
        sample_weight: Any = None,
        *,
        exposure: Any = None,
    ) -> Any:
        """(low, high) for the mean, as `predict` gives it. It does not depend on weights."""
        return self._mean_intervals(Arguments(X, exposure=exposure), level, kind)

    def diagnostics(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, groups: Any = None
    ) -> Diagnostics:
        """The residuals, leverage and influence of the rows that the model was fitted to."""
        from .diagnostics import diagnostics_of

        given = Arguments(X, y, sample_weight, exposure, groups)
        return self._on_rows(diagnostics_of, self._result, given)

    def _read_targets(self, backend: Backend, given: Selected, names: list[str] | None) -> Input:
        y = super()._read_targets(backend, given, names)
        warn_if_column(given.y)
        self._check_y(y)
        return y

    def _check_y(self, y: Input) -> None:
        """Refuse a y that the family cannot have."""
        check_at_least(y, "y", 0.0, "a count cannot be negative")

    def _expected(self, result: GLMResult, frame: Frame) -> Data:
        data = scored_rows(result, frame)
        return data.replace(X=[means_at(data.X[0], data.offset)])

    def _evaluation(self, result: GLMResult, frame: Frame) -> Evaluation:
        found, data = super()._evaluation(result, frame), scored_rows(result, frame)
        least = totals_of(data, result.family).saturated_loss
        loss = max(total_loss(data, result.family, data.X) - least, 0.0)
        found["deviance"] = 2 * loss * frame.weight_unit
        return found

    def _means(self, backend: Backend, new: Arguments) -> Any:
        result, exposure = self._result, new.exposure
        given = self._read_features(backend, new.X, result.training)
        if exposure is None and result.has_exposure and is_scoring():
            raise DataError(
                "a named scorer passes no exposure to predict, and would take rates for counts: "
                "leave out `scoring`, and use set_score_request(exposure=True)"
            )
        (scores,) = finite_outputs(given, result.predict)
        means = means_at(scores, read_offset(backend, exposure, given.rows, given.labels))
        return as_rows([means], True, given.array or is_calling())

    def _check_requested(self, method: str, exposure: Any) -> None:
        """Refuse to go on without an exposure that scikit-learn was asked to pass."""
        if exposure is None and self._metadata_request.get((method, "exposure")):
            advice = NO_EXPOSURE_TO_PREDICT if method == "predict" else "Pass it"
            raise DataError(
                f"set_{method}_request asked for the exposure, but {method} got none. {advice}"
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {**super()._more_tags(), "requires_positive_y": True}


def means_at(scores: Vector, offset: Vector | None) -> Vector:
    scores = with_offset(scores, offset)
    _, greatest = extremes(scores)
    if greatest > GREATEST_SCORE:
        row = next(i for i, score in enumerate(scores) if score > GREATEST_SCORE)
        raise DataError("the prediction is too large for floating point", row)
    return apply_function("exp", scores)


def scored_rows(result: GLMResult, frame: Frame) -> Data:
    """The rows, with their scores in X. Counts can be compared only with their exposure."""
    if result.has_exposure and frame.data.offset is None:
        raise DataError(
            "after a fit with an exposure, a score needs that of each row, as does a plot: give "
            f"the {option('exposure')}" + ", or set_score_request(exposure=True)" * is_loaded()
        )
    return predicted_rows(result, frame)


def deviance_share(result: GLMResult, frame: Frame) -> float:
    """The share of the deviance of these rows that a result's predictions explain."""
    data = scored_rows(result, frame)
    return explained_deviance(data, result.family, data.X)
