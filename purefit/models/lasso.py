"""ElasticNet, and its special case Lasso."""

from __future__ import annotations

import math

from ..numerics.design.coefficients import predict
from ..numerics.design.moments import centred_r_squared, column_moments, squared_deviations
from ..numerics.least_squares import LeastSquaresProblem, fit_rows, fit_tuned
from ..numerics.linear.far_targets import BY_ACTIVE_SET, check_not_hidden
from ..numerics.penalised.compressed_rows import compressed_rows
from ..numerics.penalised.lasso import elastic_net
from ..numerics.penalised.penalty import Penalty
from ..reference.inference import r_squared
from ..results.base import Training
from ..results.parametric import ElasticNetResult, Trace
from ..tables.parameters import flag, number, number_or_auto
from .parametric import Iterative, with_function_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..numerics.core.records import Data
    from ..numerics.penalised.tuning import Trial
    from ..tables.frame import Frame
    from ..tables.layout import Layout
    from .summary import Summary


class ElasticNet(Iterative):
    """Minimises Σ wᵢ(yᵢ - f(xᵢ))² / 2Σwᵢ + alpha·(l1_ratio·‖coef‖₁ + (1 - l1_ratio)·‖coef‖²/2).

    "auto" cross-validates alpha. With `standardize`, the penalty is on each coefficient times its
    term's standard deviation. With `positive`, no coefficient but the intercept may be below 0.

    >>> model = ElasticNet(0.5).fit([[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8])
    >>> [round(c, 9) for c in model.coef_]
    [1.5, 0.0]
    """

    _kind = ElasticNetResult.kind
    _result: ElasticNetResult
    _poor_score = True  # The default alpha is large for standardised data.

    def __init__(
        self,
        alpha: float | Literal["auto"] = 1.0,
        *,
        l1_ratio: float = 0.5,
        standardize: bool = False,
        positive: bool = False,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.alpha, self.l1_ratio = alpha, l1_ratio
        self.standardize, self.positive = standardize, positive
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    @property
    def alpha_(self) -> float:
        return self._result.penalty

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and R². A penalty leaves no valid p-values."""
        from .statistics import coefficient_summary

        result = self._result
        figures = [
            {"r_squared": r2, "alpha": result.penalty, "n_iter": trace.steps}
            for r2, trace in zip(result.r_squared, result.traces)
        ]
        return coefficient_summary(type(self).__name__, result, level, figures)

    def _learn(self, frame: Frame) -> ElasticNetResult:
        alpha, ratio = number_or_auto("alpha", self.alpha), checked_ratio(self.l1_ratio)
        standardize = flag("standardize", self.standardize)
        positive = flag("positive", self.positive)
        training = Training.of(frame)
        layout = self._layout(training, frame.data)
        data = with_function_columns(layout, frame.data, stores_terms=standardize)
        if alpha == 0 or ratio == 0:
            problem = LeastSquaresProblem(layout.terms, 0.0, standardize, positive)
            return without_l1(training, layout, data, problem, alpha)
        sizes = [1.0] * len(layout.names)
        if standardize:
            sizes = column_moments(data, layout.terms).deviations[: len(sizes)]
        l2 = [(1 - ratio) * x for x in squared_deviations(sizes)] if ratio < 1 else []
        unit = Penalty([ratio * size for size in sizes], l2, positive)
        return with_l1(training, layout, data, unit, alpha, standardize)


def checked_ratio(value: Any) -> float:
    is_outside = isinstance(value, (int, float)) and not 0 <= value <= 1
    if is_outside or number("l1_ratio", value) > 1:
        raise ValueError(f"l1_ratio must be from 0 (ridge) to 1 (the lasso), not {value!r}")
    return float(value)


def with_l1(
    training: Training,
    layout: Layout,
    data: Data,
    unit: Penalty,
    alpha: float | None,
    standardised: bool,
) -> ElasticNetResult:
    """The fit under alpha times the `unit` penalty, for each unit of weight. None is "auto"."""
    terms = layout.terms
    path: list[Trial] = []
    if alpha is None:
        from ..numerics.penalised.lasso_path import tuned

        alpha, path = tuned(data, compressed_rows(data, terms), unit, standardised)
    penalty = unit.times(alpha * data.total_weight())
    found = elastic_net(compressed_rows(data, terms, penalty.l2), penalty)
    if terms.intercept:  # The solver's own sums then give R², without a pass over the rows.
        sizes = zip(found.rms_residuals, found.y_spreads)
        shares = [r_squared((rms / sd) ** 2, 1.0) if sd else math.nan for rms, sd in sizes]
    else:
        shares = centred_r_squared(data, predict(found.fit.predictor, data.X, data.n))
    check_not_hidden(data, [1 - share for share in shares], BY_ACTIVE_SET)
    traces = [Trace.of(list(enumerate(history, 1))) for history in found.histories]
    return ElasticNetResult(training, layout, found.fit, alpha, path, traces, shares)


def without_l1(
    training: Training,
    layout: Layout,
    data: Data,
    problem: LeastSquaresProblem,
    alpha: float | None,
) -> ElasticNetResult:
    """The fit as ridge, whose penalty is this alpha times the total weight. None is "auto"."""
    weight = data.total_weight()
    if alpha is None:
        found, best, trials = fit_tuned(data, problem)
        alpha = best / weight
        path = [each.replace(strength=each.strength / weight) for each in trials]
    else:
        found, path = fit_rows(data, problem.replace(alpha=alpha * weight)), []
    shares = centred_r_squared(data, predict(found.fit.predictor, data.X, data.n))
    traces = [Trace(steps=1, rate=None, loss_steps=[], losses=[])] * len(shares)
    return ElasticNetResult(training, layout, found.fit, alpha, path, traces, shares)


class Lasso(ElasticNet):
    """The elastic net with l1_ratio=1: minimises Σ wᵢ(yᵢ - f(xᵢ))² / 2Σwᵢ + alpha·‖coef‖₁.

    >>> Lasso(alpha=0.5).fit([[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8]).coef_[1]
    0.0
    """

    l1_ratio = 1.0

    def __init__(
        self,
        alpha: float | Literal["auto"] = 1.0,
        *,
        standardize: bool = False,
        positive: bool = False,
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
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen
