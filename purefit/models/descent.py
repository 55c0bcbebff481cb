"""GradientDescentRegressor."""

from __future__ import annotations

from ..numerics.descent.least_squares import scaled_by, standardised
from ..numerics.descent.run import DescentSettings
from ..numerics.design.coefficients import predict
from ..numerics.design.moments import centred_r_squared
from ..numerics.linear.far_targets import BY_DESCENT, check_not_hidden
from ..reference.descent import MOST_DESCENT_STEPS
from ..tables.parameters import is_auto, number, number_or_auto, numbers, whole
from .fields import nullable
from .parametric import Iterative, Result, Trace, for_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields
    from .summary import Summary


class Descent(Result):
    traces: list[Trace]
    r_squared: list[float]
    decorrelated: bool


class GradientDescentRegressor(Iterative):
    """Minimises what `Ridge` does, by batch gradient descent.

    By default it standardises, uses momentum, and ends within `tol` of the optimum. Given
    numbers, it follows the classic procedure: a `learning_rate` is tried from zero, and cut to a
    tenth after divergence or `max_iter` steps; `eps` stops when every component of the step is
    below it; `scale` multiplies the constant, each term and the target, and None scales nothing.
    The penalty acts on the coefficients as `scale` has scaled them.

    >>> x = list(range(1, 11))
    >>> model = GradientDescentRegressor(learning_rate=1.0, eps=1e-4, scale=None)
    >>> model.fit(x, [a / 2 + 2 for a in x]).learning_rate_, round(model.intercept_, 3)
    (0.01, 1.952)
    """

    def __init__(
        self,
        alpha: float = 0.0,
        *,
        learning_rate: float | Literal["auto"] = "auto",
        scale: Sequence[float] | Literal["auto"] | None = "auto",
        tol: float = 1e-9,
        eps: float | None = None,
        max_iter: int | None = 100_000,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.alpha, self.learning_rate, self.scale = alpha, learning_rate, scale
        self.tol, self.eps, self.max_iter = tol, eps, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline

    @property
    def learning_rate_(self) -> Any:
        """The rate that worked."""
        return self._traced(trace.rate for trace in self._result.traces)

    @property
    def rank_(self) -> int:
        return self._result.fit.rank  # type: ignore[no-any-return]

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients, R², and how the descent went."""
        result, parts = self._result, []
        for r2, trace in zip(result.r_squared, result.traces):
            figures = {"r_squared": r2, "alpha": result.penalty, "n_iter": trace.steps}
            figures.update({"learning_rate": trace.rate} if trace.rate else {})
            figures.update({"decorrelated": True} if result.decorrelated else {})
            parts.append(figures)
        return self._summary(level, [({}, figures) for figures in parts])

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Descent:
        alpha = number("alpha", self.alpha)
        settings = DescentSettings(
            number_or_auto("learning_rate", self.learning_rate, True),
            number("tol", self.tol, True),
            None if self.eps is None else number("eps", self.eps, True),
            MOST_DESCENT_STEPS if self.max_iter is None else whole("max_iter", self.max_iter, 1),
        )
        layout, data = self._laid_out(X, weighted)
        penalty, count = for_weights(alpha, weighted.doublings), len(layout.names) + 2
        if is_auto(self.scale):
            fit, runs, decorrelated = standardised(data, layout.terms, penalty, settings)
        else:
            meaning = 'for the constant, each term and the target; or "auto", or None'
            given = [1.0] * count if self.scale is None else self.scale
            factors = numbers("scale", given, count, meaning)
            fit, runs, decorrelated = scaled_by(data, layout.terms, penalty, factors, settings)
        traces = [Trace.of(run.history, run.rate) for run in runs]
        r2 = centred_r_squared(data, predict(fit.predictor, data.X, data.n))
        check_not_hidden(data, [1 - share for share in r2], BY_DESCENT)
        return Descent(layout, fit, alpha, [], traces, r2, decorrelated)

    def _to_document(self, result: Any) -> Document:
        own = {"r_squared": nullable(result.r_squared), "decorrelated": result.decorrelated}
        return {**super()._to_document(result), **own}

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Descent, int]:
        common = self._result_from_document(fields, fitted)
        count = len(common.fit.predictor.b)
        own = self._traces_from_document(fields, count), fields.with_gaps("r_squared", count)
        return Descent(*common, *own, fields.get("decorrelated", bool)), count  # type: ignore[call-arg]
