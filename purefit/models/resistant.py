"""RobustRegression and QuantileRegression: fits that outliers in y cannot drag far."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.algebra import weighted_sum
from ..numerics.design.moments import weighted_mean
from ..numerics.linear.covariance import covariance_of
from ..reference.errors import DataError
from ..reference.m_estimation import NORMAL_MEDIAN, USUAL_K, effective_sd
from ..results.base import Training
from ..results.resistant import QuantileResult, ResistantResult, RobustResult
from ..tables.frame import Arguments
from ..tables.parameters import choice, number, proportion
from .outputs import NO_INTERVAL, as_intervals
from .parametric import Parametric, with_function_columns
from .scikit_learn import warn_if_column

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..backends import Backend
    from ..numerics.design.coefficients import Fit
    from ..numerics.linear.covariance import Covariance
    from ..tables.frame import Frame, Selected
    from ..tables.inputs import Input
    from ..tables.layout import Layout
    from .diagnostics import Diagnostics
    from .evaluation import Evaluation
    from .summary import Figures, Summary


class Resistant(Parametric):
    """A subclass supplies `_learn` and `_figures`."""

    _several_targets = False
    _result: RobustResult | QuantileResult

    @property
    def rank_(self) -> int:
        """How many terms are independent, the intercept not counted."""
        return self._result.fit.rank

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients, with their standard errors, p-values and intervals at this level."""
        from .covariances import Inference
        from .statistics import coefficient_summary, error_columns

        result = self._result

        def summary(_: Backend) -> Summary:
            inference, uncertainty = Inference(result), None
            try:
                (uncertainty,) = result.uncertainties()
            except DataError as error:
                inference.notes[:] = [f"There are no standard errors: {error}."]
            columns = error_columns(result.fit, 0, uncertainty, level, inference.notes)
            figures, statistic = self._figures(result)
            name = type(self).__name__
            found = coefficient_summary(name, result, level, [figures], [columns], statistic)
            return found.including(inference) if uncertainty else found

        return run(summary, None)

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["confidence"] = "confidence",
        sample_weight: Any = None,
    ) -> Any:
        """(low, high) for the fit at each row. `sample_weight` is ignored."""
        from .intervals import lows_and_highs

        choice("kind", kind, "confidence")
        result = self._result

        def intervals(backend: Backend, new: Arguments) -> Any:
            given = self._read_features(backend, new.X, result.training)
            return as_intervals(lows_and_highs(result, given, level, False), True, given.array)

        return self._answers(intervals, None, Arguments(X), NO_INTERVAL)

    def _figures(self, result: Any) -> tuple[Figures, str]:
        """Those of the summary, and the name of the statistic of its tests."""
        raise NotImplementedError

    def _read_targets(self, backend: Backend, given: Selected, names: list[str] | None) -> Input:
        y = super()._read_targets(backend, given, names)
        warn_if_column(given.y)
        return y


def common_fields(frame: Frame, layout: Layout, fit: Fit, covariance: Covariance) -> dict[str, Any]:
    return ResistantResult(
        training=Training.of(frame),
        layout=layout,
        fit=fit,
        penalty=0.0,
        path=[],
        weight_unit=frame.weight_unit,
        robust=None,
        covariance=covariance,
        weighted=frame.data.w is not None,
    ).as_dict()


class RobustRegression(Resistant):
    """Least squares in which a row counts less, the further it lies from the fit.

    At k times the scale, its pull stops growing under the loss "huber", and has faded to nothing
    under "bisquare". It resists outliers in y, and not rows that are far out in x.

    >>> model = RobustRegression().fit([1, 2, 3, 4, 5, 6], [3, 5, 70, 9, 11, 13])
    >>> round(model.intercept_, 9), round(model.coef_[0], 9)
    (1.0, 2.0)
    """

    _kind = RobustResult.kind
    _result: RobustResult

    def __init__(
        self,
        loss: Literal["huber", "bisquare"] = "huber",
        k: float | None = None,
        *,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.loss, self.k = loss, k
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    @property
    def scale_(self) -> float:
        """The median absolute residual over 0.6745: the standard deviation of normal noise."""
        return self._result.scale

    @property
    def n_iter_(self) -> int:
        return self._result.steps

    def diagnostics(self, X: Any, y: Any, sample_weight: Any = None) -> Diagnostics:
        """The residuals, leverage and robustness `weights` of the training rows."""
        from .diagnostics import diagnostics_of

        return self._on_rows(diagnostics_of, self._result, Arguments(X, y, sample_weight))

    def _figures(self, result: RobustResult) -> tuple[Figures, str]:
        return {"scale": result.scale, "k": result.k, "n_iter": result.steps}, "z"

    def _learn(self, frame: Frame) -> RobustResult:
        from ..numerics.resistant.robust import robust_fit

        loss = choice("loss", self.loss, *USUAL_K)
        k = USUAL_K[loss] if self.k is None else number("k", self.k, True)
        if loss == "bisquare" and k <= NORMAL_MEDIAN:
            raise ValueError(
                f"k is {k:g}, which leaves most rows no weight: it must be above 0.6745"
            )
        layout = self._layout(Training.of(frame), frame.data)
        data = with_function_columns(layout, frame.data, stores_terms=True)
        found = robust_fit(data, layout.terms, loss, k)
        n, p, mean_weight = data.n, found.fit.parameter_count, data.total_weight() / data.n
        s = 0.0 if n > p else math.nan
        if found.scale and n > p:  # As in least squares, each row tells of the noise once.
            sums = [x / mean_weight for x in found.psi_sums]
            s = effective_sd(sums, k * found.scale, n, p) * math.sqrt(mean_weight)
        ((_, y_scale),) = found.covariance.basis.targets()
        return RobustResult(
            **common_fields(frame, layout, found.fit, found.covariance),
            loss=loss,
            k=k,
            scale=found.scale / y_scale,
            rounding=found.rounding / y_scale,
            effective_sd=s,
            steps=found.steps,
        )


class QuantileRegression(Resistant):
    """The fit below which the share `quantile` of the rows lie: the least pinball loss, exactly.

    At 0.5 that is the least Σ wᵢ·|yᵢ - f(xᵢ)|. Of several such fits, it is the lowest.

    >>> model = QuantileRegression(0.5).fit([1, 2, 3, 4, 5, 6], [3, 5, 70, 9, 11, 13])
    >>> model.intercept_, model.coef_
    (1.0, [2.0])
    """

    _kind = QuantileResult.kind
    _result: QuantileResult

    def __init__(
        self,
        quantile: float = 0.5,
        *,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.quantile = quantile
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    def _figures(self, result: QuantileResult) -> tuple[Figures, str]:
        df = result.training.rows - result.fit.parameter_count
        return {"df_residual": df, "quantile": result.quantile}, "t"

    def _learn(self, frame: Frame) -> QuantileResult:
        from ..numerics.resistant.powell import powell_root
        from ..numerics.resistant.quantiles import quantile_fit

        tau = proportion("quantile", self.quantile, 0.9)
        layout = self._layout(Training.of(frame), frame.data)
        data = with_function_columns(layout, frame.data, stores_terms=True)
        found = quantile_fit(data, layout.terms, tau)
        return QuantileResult(
            **common_fields(frame, layout, found.fit, covariance_of(found.equation)),
            quantile=tau,
            powell=powell_root(data, found, tau) if data.n > found.fit.parameter_count else None,
        )

    def _evaluation(self, result: QuantileResult, frame: Frame) -> Evaluation:
        found, data = super()._evaluation(result, frame), self._expected(result, frame)
        # The pinball loss of a residual r is |r|/2 + (τ - 1/2)·r.
        bias = weighted_mean(weighted_sum([1.0, -1.0], [data.Y[0], data.X[0]]), data.w)
        found["pinball_loss"] = found["mae"] / 2 + (result.quantile - 0.5) * bias
        return found
