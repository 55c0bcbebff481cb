"""GradientDescentRegressor."""

from __future__ import annotations

from ..numerics.descent_fit import Settings, scaled_by, scaled_inside
from ..numerics.wide import narrowed
from ..tables.parameters import is_auto, number, number_or_auto, numbers, whole
from .linear import Seen, solved
from .parametric import (
    NO_DETAILS,
    Iterative,
    Result,
    explained_on,
    for_weights,
    representable,
    traced,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted


class GradientDescentRegressor(Iterative):
    """Minimises what `Ridge` does, by batch gradient descent.

    By default it scales inside, picks a safe rate, and ends within `tol` of the optimum. Given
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
        return self._traced(trace.rate for trace in self._result.details.traces)

    @property
    def rank_(self) -> int:
        return self._result.rank

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Result:
        alpha = number("alpha", self.alpha)
        settings = Settings(
            number_or_auto("learning_rate", self.learning_rate, True),
            number("tol", self.tol, True),
            None if self.eps is None else number("eps", self.eps, True),
            100_000 if self.max_iter is None else whole("max_iter", self.max_iter, 1),
        )
        layout, data = self._laid_out(X, weighted)
        terms, count = layout.terms, len(layout.names) + 2
        penalty = for_weights(alpha, weighted.doublings)
        narrow = narrowed(data, terms) if is_auto(self.scale) else None
        if narrow:
            done = scaled_inside(narrow.data, narrow.terms, penalty, settings)
            done = done.replace(fit=narrow.widen(done.fit, penalty))
        elif is_auto(self.scale):
            done = scaled_inside(data, terms, penalty, settings)
        else:
            meaning = 'for the constant, each term and the target; or "auto", or None'
            factors = (
                [1.0] * count
                if self.scale is None
                else numbers("scale", self.scale, count, meaning)
            )
            done = scaled_by(data, terms, penalty, factors, settings)
            if done.fit.rank < 0:
                direct = solved(layout, Seen(data, 0, 0.0), 0.0)
                done = done.replace(fit=done.fit.replace(rank=direct.rank, tangled=direct.tangled))
        f = representable(done.fit.function)
        details = NO_DETAILS.replace(
            traces=list(map(traced, done.runs)), r_squared=explained_on(data, f)
        )
        return Result(layout, f, alpha, done.fit.rank, done.fit.tangled, details)
