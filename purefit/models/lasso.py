"""Lasso."""

from __future__ import annotations

from ..numerics.lasso import lasso
from ..numerics.lasso_path import lasso_alpha
from ..tables.parameters import number_or_auto
from .linear import Seen, explained, solved
from .parametric import NO_DETAILS, Iterative, Result, Trace, explained_on, representable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Literal

    from ..tables.inputs import Input
    from ..tables.weights import Weighted
    from .base import Fitted


class Lasso(Iterative):
    """Minimises Σ wᵢ(yᵢ - f(xᵢ))² / 2Σwᵢ + alpha·‖coef‖₁. "auto" cross-validates alpha.

    >>> Lasso(alpha=0.5).fit([[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8]).coef_[1]
    0.0
    """

    _poor_score = True  # The default alpha is large for standardised data.

    def __init__(
        self,
        alpha: float | Literal["auto"] = 1.0,
        *,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline

    @property
    def alpha_(self) -> float:
        return self._result.penalty

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Result:
        alpha = number_or_auto("alpha", self.alpha)
        layout, data = self._laid_out(X, weighted)
        if alpha == 0:  # Least squares, which also knows what to do with dependent columns.
            result = solved(layout, Seen(data, 0, 0.0), 0.0)
            traces = [Trace(1, None, [], [])] * len(data.Y)
            return result.replace(
                details=NO_DETAILS.replace(traces=traces, r_squared=explained(result))
            )
        alpha = alpha or lasso_alpha(data, layout.terms)
        fit = lasso(data, layout.terms, alpha)
        traces = [Trace(len(h), None, list(range(1, len(h) + 1)), h) for h in fit.histories]
        f = representable(fit.function)
        details = NO_DETAILS.replace(traces=traces, r_squared=explained_on(data, f))
        return Result(layout, f, alpha, len(layout.names), [], details)
