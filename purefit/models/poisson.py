"""PoissonRegression.

A score is a row's linear predictor.
"""

from __future__ import annotations

import math

from ..numerics.core.columns import apply_function, extremes
from ..numerics.glm.deviance import explained_deviance, totals_of
from ..numerics.glm.likelihood import total_loss, with_offset
from ..reference.errors import DataError, SeparationError
from ..reference.poisson import Poisson
from ..tables.frame import Arguments, check_at_least, read_offset
from ..tables.parameters import is_auto
from .glm import GeneralisedLinear
from .outputs import as_rows, finite_outputs, predicted_rows
from .scikit_learn import is_calling, is_scoring, warn_of_column_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Data, Vector
    from ..reference.families import Family
    from ..results.glm import GLMResult
    from ..tables.frame import Frame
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


class PoissonRegression(GeneralisedLinear):
    """Minimises Σ wᵢ(μᵢ - yᵢ·log μᵢ) + gamma·(‖coef‖²/2 or ‖coef‖₁), where μ = exposure·exp(f(x)).

    y may be any number from 0 up. Without a penalty, a group whose counts are all 0 has no optimum.
    `errors="HC0"` allows for counts that vary more than Poisson's law has them do.

    >>> model = PoissonRegression().fit([0, 0, 1, 1], [1, 3, 10, 14], exposure=[1, 1, 2, 2])
    >>> [round(rate, 9) for rate in model.predict([0, 1])]
    [2.0, 6.0]
    """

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
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.penalty, self.gamma, self.standardize = penalty, gamma, standardize
        self.errors, self.tol, self.max_iter = errors, tol, max_iter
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
        """The mean count of each row. Without `exposure` it is the rate, for an exposure of 1."""
        self._check_requested("predict", exposure)
        return self._answers(self._means, progress, Arguments(X, exposure=exposure), math.nan)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """The share of the deviance that is explained, beside one rate for all rows."""
        self._check_requested("score", exposure)
        return self._on_rows(deviance_share, self._result, Arguments(X, y, sample_weight, exposure))

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Evaluation:
        """How well the model predicts these counts: its errors, and its deviance."""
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
        """(low, high) for the mean count, as `predict` gives it. It does not depend on weights."""
        return self._mean_intervals(Arguments(X, exposure=exposure), level, kind)

    def diagnostics(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, groups: Any = None
    ) -> Diagnostics:
        """The residuals, leverage and influence of the rows that the model was fitted to."""
        from .diagnostics import diagnostics_of

        given = Arguments(X, y, sample_weight, exposure, groups)
        return self._on_rows(diagnostics_of, self._result, given)

    def _read_targets(self, backend: Backend, y: Any, names: list[str] | None) -> Input:
        counts = super()._read_targets(backend, y, names)
        if hasattr(y, "__array__") and getattr(y, "ndim", 1) == 2:
            warn_of_column_target()
        check_at_least(counts, "y", 0.0, "a count cannot be negative")
        return counts

    def _family(self, frame: Frame) -> Family:
        (counts,) = frame.data.Y
        if not any(counts):
            raise SeparationError("every count is 0, so the rate would fall without end")
        if is_auto(self.gamma) and sum(count > 0 for count in counts) < 2:
            raise DataError('gamma="auto" needs two counts above 0, to hold one of them out')
        return Poisson()

    def _expected(self, result: GLMResult, frame: Frame) -> Data:
        data = count_scores(result, frame)
        return data.replace(X=[mean_counts(data.X[0], data.offset)])

    def _evaluation(self, result: GLMResult, frame: Frame) -> Evaluation:
        found, data = super()._evaluation(result, frame), count_scores(result, frame)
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
        means = mean_counts(scores, read_offset(backend, exposure, given.rows, given.labels))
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


def mean_counts(scores: Vector, offset: Vector | None) -> Vector:
    scores = with_offset(scores, offset)
    _, greatest = extremes(scores)
    if greatest > GREATEST_SCORE:
        row = next(i for i, score in enumerate(scores) if score > GREATEST_SCORE)
        raise DataError("the prediction is too large for floating point", row)
    return apply_function("exp", scores)


def count_scores(result: GLMResult, frame: Frame) -> Data:
    """The rows, with their scores in X. Counts can be compared only with their exposure."""
    if result.has_exposure and frame.data.offset is None:
        raise DataError(
            "after a fit with an exposure, score needs that of each row: pass the exposure "
            "behind these counts, or in scikit-learn use set_score_request(exposure=True)"
        )
    return predicted_rows(result, frame)


def deviance_share(result: GLMResult, frame: Frame) -> float:
    """The share of the deviance of these rows that a result's predictions explain."""
    data = count_scores(result, frame)
    return explained_deviance(data, result.family, data.X)
