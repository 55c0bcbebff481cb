"""LinearRegression and Ridge."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.columns import copy_of, sum_of_logs
from ..numerics.equation import Equation
from ..numerics.least_squares import least_squares
from ..numerics.moments import Moments, exact_moments
from ..numerics.records import Data, Record
from ..reference.errors import DataError
from ..tables.layout import with_functions
from ..tables.parameters import number_or_auto
from .base import as_rows
from .parametric import Details, Parametric, Result, explained_on, for_weights, representable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.terms import Terms
    from ..tables.inputs import Input
    from ..tables.layout import Layout
    from ..tables.weights import Weighted
    from .base import Fitted
    from .summary import Summary


class Seen(Record):
    """What is kept of the rows, for `summary` and `partial_fit`."""

    rows: Moments | Data  # The rows themselves only while they are fewer than the terms.
    doublings: int  # As in `Weighted`.
    log_weights: float  # Σ log w, of the user's weights.


class LeastSquares(Parametric):
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Add these rows to all that the model has seen, and fit them together."""
        self._fixed_alpha()
        return self._add_rows(X, y, sample_weight, progress)

    def merge(self, other: Self) -> Self:
        """A new model, fitted to the rows of both. Neither is changed."""
        if type(other) is not type(self):
            raise TypeError(f"cannot merge a {type(self).__name__} with a {type(other).__name__}")
        alpha, merged = self._fixed_alpha(), type(self)(**self.get_params())
        a, b = self._fitted, other._fitted
        if a is None or b is None:
            merged._fitted = only = a or b
            if only:
                check_alike(only.result, self._layout_of(only), alpha)
            return merged
        both = a.merged(b)
        layout, seen = b.result.layout, b.result.details.seen
        check_alike(b.result, layout, alpha)
        result = run(lambda _: extended(a.result, layout, seen, alpha), None)
        return merged._keep(both.replace(result=result))

    @property
    def rank_(self) -> int:
        """How many terms are independent, the intercept not counted. A penalty makes all so."""
        return self._result.rank

    def _alpha(self) -> float | None:
        """None stands for "auto"."""
        return 0.0

    def _fixed_alpha(self) -> float:
        alpha = self._alpha()
        if alpha is None:
            raise ValueError('alpha="auto" needs all the rows at once: give alpha a number')
        return alpha

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Result:
        layout, data = self._laid_out(X, weighted)
        logs = 0.0 if data.w is None else sum_of_logs(data.w)
        seen = Seen(data, weighted.doublings, logs + data.n * weighted.doublings * math.log(2))
        if before is None:
            return solved(layout, seen, self._alpha())
        return extended(before.result, layout, seen, self._fixed_alpha())


def solved(layout: Layout, seen: Seen, alpha: float | None) -> Result:
    """The fit to what has been seen."""
    rows, terms = seen.rows, layout.terms
    penalty = None if alpha is None else for_weights(alpha, seen.doublings)
    narrow = None
    if isinstance(rows, Data) and len(terms.products) > rows.n:
        from ..numerics.wide import narrowed

        narrow = narrowed(rows, terms)
    if penalty is None:
        from ..numerics.tuning import ridge_alpha

        assert isinstance(rows, Data)
        penalty = ridge_alpha(narrow.data, narrow.terms) if narrow else ridge_alpha(rows, terms)
    if isinstance(rows, Moments):
        fit = Equation(rows, penalty).solve()
    elif narrow:
        fit = narrow.widen(least_squares(narrow.data, narrow.terms, penalty, False)[0], penalty)
        rows = copy_of(rows)
    else:
        fit, rows = least_squares(rows, terms, penalty)
    alpha = for_weights(penalty, -seen.doublings) if alpha is None else alpha
    details = Details([], [], Seen(rows, seen.doublings, seen.log_weights), None, [], None)
    return Result(layout, representable(fit.function), alpha, fit.rank, fit.tangled, details)


def explained(result: Result) -> list[float]:
    """The centred R² of each target."""
    from ..numerics.inference import r_squared

    assert result.details.seen is not None
    rows = result.details.seen.rows
    if isinstance(rows, Moments):
        return r_squared(rows, result.function)
    return run(lambda _: explained_on(rows, result.function), None)


def check_alike(result: Result, layout: Layout, alpha: float) -> None:
    had, has = result.layout, layout
    if (had.names, had.terms.intercept, result.penalty) != (has.names, has.terms.intercept, alpha):
        raise ValueError("the rows so far were fitted with other parameters: fit afresh")


def extended(result: Result, layout: Layout, more: Seen, alpha: float) -> Result:
    """The fit to the rows of `result` and `more`."""
    from ..numerics.streaming import join, merge

    seen, terms = result.details.seen, result.layout.terms
    assert seen is not None
    check_alike(result, layout, alpha)
    had, has = len(result.function.b), targets_in(more.rows, terms)
    if had != has:
        raise DataError(f"y has {has} targets, but the rows so far had {had}")
    a, b, doublings = seen.rows, more.rows, max(seen.doublings, more.doublings)
    times = seen.doublings - doublings, more.doublings - doublings
    both: Moments | Data
    if isinstance(a, Data) and isinstance(b, Data) and a.n + b.n < len(terms.products):
        both = join(a, b, *times)
    else:
        first, second = (exact_moments(x, terms) if isinstance(x, Data) else x for x in (a, b))
        both = merge(first, second, *times)
    return solved(result.layout, Seen(both, doublings, seen.log_weights + more.log_weights), alpha)


def targets_in(rows: Moments | Data, terms: Terms) -> int:
    return len(rows.Y) if isinstance(rows, Data) else len(rows.S) - len(terms.products) - 1


class LinearRegression(LeastSquares):
    """Least squares: minimises Σ wᵢ(yᵢ - f(xᵢ))².

    `degree` adds each feature's powers, and `terms` adds others, such as "x1*x2" or "log(area)".

    >>> LinearRegression(degree=2).fit([1, 2, 3, 4], [2, 5, 10, 17]).predict([5])
    [26.0]
    """

    def __init__(
        self,
        fit_intercept: bool = True,
        *,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline

    def summary(self, level: float = 0.95) -> Summary:
        """Standard errors, p-values and intervals at this level, and the quality of the fit."""
        from .reports import describe_least_squares

        return describe_least_squares(self, level)

    def predict_interval(
        self, X: Any, level: float = 0.95, kind: Literal["prediction", "confidence"] = "prediction"
    ) -> Any:
        """(low, high) for each row: for a new observation of weight 1, or for the mean."""
        from .reports import half_widths

        def intervals(backend: Backend) -> Any:
            given, result = self._features(backend, X, self._state), self._result
            centres = self._outputs(given, self._evaluate)
            columns = with_functions(result.layout, given.columns, given.rows)
            widths = half_widths(result, columns, given.rows, level, kind)
            pairs = [[(f - h, f + h) for f, h in zip(*both)] for both in zip(centres, widths)]
            rows = as_rows(pairs, self._state.flat, False)  # type: ignore[arg-type]
            return as_rows([rows], True, given.array)

        return run(intervals, None)


class Ridge(LeastSquares):
    """Minimises Σ wᵢ(yᵢ - f(xᵢ))² + alpha·‖coef‖². "auto" picks alpha by leave-one-out.

    >>> round(Ridge(alpha=2).fit([1, 2, 3], [2, 4, 6]).coef_[0], 12)
    1.0
    """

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

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and R². A penalty leaves no valid p-values."""
        from .reports import describe_coefficients

        return describe_coefficients(self, level, explained(self._result))

    def _alpha(self) -> float | None:
        return number_or_auto("alpha", self.alpha)
