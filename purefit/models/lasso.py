"""ElasticNet, and its special case Lasso."""

from __future__ import annotations

import math

from ..numerics import ridge
from ..numerics.design.coefficients import predict
from ..numerics.design.moments import centred_r_squared, column_moments, squared_deviations
from ..numerics.linear.far_targets import BY_ACTIVE_SET, check_not_hidden
from ..numerics.penalised.compressed_rows import compressed_rows
from ..numerics.penalised.lasso import elastic_net
from ..numerics.penalised.penalty import Penalty
from ..reference.inference import r_squared
from ..tables.parameters import flag, number, number_or_auto
from .fields import nullable
from .parametric import Iterative, Result, Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..numerics.penalised.tuning import Trial
    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary


class Sparse(Result):
    traces: list[Trace]
    r_squared: list[float]


class ElasticNet(Iterative):
    """Minimises Σ wᵢ(yᵢ - f(xᵢ))² / 2Σwᵢ + alpha·(l1_ratio·‖coef‖₁ + (1 - l1_ratio)·‖coef‖²/2).

    "auto" cross-validates alpha. With `standardize`, the penalty is on each coefficient times its
    term's standard deviation. With `positive`, no coefficient but the intercept may be below 0.

    >>> model = ElasticNet(0.5).fit([[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8])
    >>> [round(c, 9) for c in model.coef_]
    [1.5, 0.0]
    """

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
    ) -> None:
        self.alpha, self.l1_ratio = alpha, l1_ratio
        self.standardize, self.positive = standardize, positive
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline

    @property
    def alpha_(self) -> float:
        return self._result.penalty  # type: ignore[no-any-return]

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and R². A penalty leaves no valid p-values."""
        result = self._result
        figures = [
            {"r_squared": r2, "alpha": result.penalty, "n_iter": trace.steps}
            for r2, trace in zip(result.r_squared, result.traces)
        ]
        return self._summary(level, [({}, each) for each in figures])

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Sparse:
        alpha, ratio = number_or_auto("alpha", self.alpha), share("l1_ratio", self.l1_ratio)
        standardize = flag("standardize", self.standardize)
        positive = flag("positive", self.positive)
        layout, data = self._laid_out(X, weighted)
        terms, count, path = layout.terms, len(layout.names), list["Trial"]()
        if alpha == 0 or not ratio:  # Without an L1 penalty it is ridge.
            total = data.total_weight()
            model = ridge.RidgeModel(terms, (alpha or 0.0) * total, standardize, positive)
            if alpha is None:
                from ..numerics.penalised.ridge_path import tuned_ridge

                best, trials = tuned_ridge(data, model)
                model, alpha = model.replace(alpha=best), best / total
                path = [each.replace(strength=each.strength / total) for each in trials]
            fit = ridge.fit_rows(data, model)[0]
            r2 = centred_r_squared(data, predict(fit.predictor, data.X, data.n))
            return Sparse(layout, fit, alpha, path, [Trace(1, None, [], [])] * len(r2), r2)
        sizes = column_moments(data, terms).deviations[:count] if standardize else [1.0] * count
        l1 = [ratio * size for size in sizes]
        l2 = [(1 - ratio) * x for x in squared_deviations(sizes)] if ratio < 1 else []
        unit = Penalty(l1, l2, positive)
        if alpha is None:
            from ..numerics.penalised.lasso_path import tuned

            alpha, path = tuned(data, compressed_rows(data, terms), unit)
        penalty = unit.times(alpha * data.total_weight())
        fit, histories, *sizes_of_y = elastic_net(compressed_rows(data, terms, penalty.l2), penalty)
        if terms.intercept:
            r2 = [r_squared((x / sd) ** 2, 1.0) if sd else math.nan for x, sd in zip(*sizes_of_y)]
        else:
            r2 = centred_r_squared(data, predict(fit.predictor, data.X, data.n))
        check_not_hidden(data, [1 - share for share in r2], BY_ACTIVE_SET)
        traces = [Trace.of(list(enumerate(history, 1))) for history in histories]
        return Sparse(layout, fit, alpha, path, traces, r2)

    def _to_document(self, result: Any) -> Document:
        return {**super()._to_document(result), "r_squared": nullable(result.r_squared)}

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Sparse, int]:
        common = self._result_from_document(fields, fitted)
        count = len(common.fit.predictor.b)
        own = self._traces_from_document(fields, count), fields.with_gaps("r_squared", count)
        return Sparse(*common, *own), count  # type: ignore[call-arg]


def share(name: str, value: Any) -> float:
    if (isinstance(value, (int, float)) and not 0 <= value <= 1) or number(name, value) > 1:
        raise ValueError(f"{name} must be from 0 (ridge) to 1 (the lasso), not {value!r}")
    return float(value)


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
    ) -> None:
        self.alpha, self.standardize, self.positive = alpha, standardize, positive
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
