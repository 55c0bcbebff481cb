"""GradientDescentRegressor."""

from __future__ import annotations

from ..numerics.descent.least_squares import scaled_by, standardised
from ..numerics.descent.run import DescentSettings
from ..numerics.design.coefficients import predict
from ..numerics.design.moments import centred_r_squared
from ..numerics.linear.far_targets import BY_DESCENT, check_not_hidden
from ..reference.descent import MOST_DESCENT_STEPS
from ..results.base import Training
from ..results.parametric import DescentResult, Trace, rescaled
from ..tables.parameters import is_auto, number, number_or_auto, numbers, whole
from .outputs import one_or_each
from .parametric import Iterative, with_function_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..tables.frame import Frame
    from ..tables.layout import Layout
    from .summary import Summary


class GradientDescentRegressor(Iterative):
    """Minimises what `Ridge` does, by batch gradient descent.

    By default it standardises, uses momentum, and ends within `tol` of the optimum. Given
    numbers, it follows the classic procedure: a `learning_rate` is tried from zero, and cut to a
    tenth after divergence or `max_iter` steps; `eps` stops when every component of the step is
    below it; `scale` multiplies the constant, each term and the target, and None scales nothing.
    `max_iter=None` is the default. The penalty acts on the coefficients as `scale` has scaled them.

    >>> x = list(range(1, 11))
    >>> model = GradientDescentRegressor(learning_rate=1.0, eps=1e-4, scale=None)
    >>> model.fit(x, [a / 2 + 2 for a in x]).learning_rate_, round(model.intercept_, 3)
    (0.01, 1.952)
    """

    _kind = DescentResult.kind
    _result: DescentResult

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
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.alpha, self.learning_rate, self.scale = alpha, learning_rate, scale
        self.tol, self.eps, self.max_iter = tol, eps, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    @property
    def learning_rate_(self) -> Any:
        """The rate that worked."""
        return one_or_each([trace.rate for trace in self._result.traces])

    @property
    def rank_(self) -> int:
        return self._result.fit.rank

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients, R², and how the descent went."""
        from .statistics import coefficient_summary, iteration_figures

        result = self._result
        figures = [
            {"r_squared": r2, "alpha": result.penalty}
            | iteration_figures(trace, result.decorrelated)
            for r2, trace in zip(result.r_squared, result.traces)
        ]
        return coefficient_summary(type(self).__name__, result, level, figures)

    def _learn(self, frame: Frame) -> DescentResult:
        alpha, settings = number("alpha", self.alpha), self._descent_settings()
        training = Training.of(frame)
        layout = self._layout(training, frame.data)
        # The frame's weights were divided by a unit, and so the penalty must be.
        data, penalty = (
            with_function_columns(layout, frame.data),
            rescaled(alpha, 1 / frame.weight_unit),
        )
        if is_auto(self.scale):
            found = standardised(data, layout.terms, penalty, settings)
        else:
            found = scaled_by(data, layout.terms, penalty, self._factors(layout), settings)
        shares = centred_r_squared(data, predict(found.fit.predictor, data.X, data.n))
        # Refuse a fit in which one huge value of y hides the others.
        check_not_hidden(data, [1 - share for share in shares], BY_DESCENT)
        return DescentResult(
            training=training,
            layout=layout,
            fit=found.fit,
            penalty=alpha,
            path=[],
            traces=[Trace.of(run.history, run.rate) for run in found.runs],
            r_squared=shares,
            decorrelated=found.decorrelated,
        )

    def _descent_settings(self) -> DescentSettings:
        most = MOST_DESCENT_STEPS if self.max_iter is None else self.max_iter
        return DescentSettings(
            rate=number_or_auto("learning_rate", self.learning_rate, positive=True),
            tol=number("tol", self.tol, positive=True),
            eps=None if self.eps is None else number("eps", self.eps, positive=True),
            max_iter=whole("max_iter", most, 1),
        )

    def _factors(self, layout: Layout) -> list[float]:
        """What `scale` multiplies the constant, each term and the target by."""
        count = len(layout.names) + 2
        meaning = 'for the constant, each term and the target; or "auto", or None'
        return numbers("scale", [1.0] * count if self.scale is None else self.scale, count, meaning)
