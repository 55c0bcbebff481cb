"""What the five models with coefficients share."""

from __future__ import annotations

import math

from ..numerics.exact import doubled_float
from ..numerics.linear import Linear, predict
from ..numerics.records import Data, Record
from ..reference.errors import DataError
from ..tables.layout import Layout, with_functions
from .base import r_squared
from .terms import WithTerms, layout_to_document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.descent import Run
    from ..numerics.records import Matrix
    from .base import Fitted
    from .fields import Document, Fields
    from .linear import Seen
    from .summary import Summary


class Trace(Record):
    """How an iteration went, for one target."""

    steps: int
    rate: float | None
    loss_steps: list[int]
    losses: list[float]


class Result(Record):
    layout: Layout
    function: Linear
    penalty: float  # The alpha or gamma that was used.
    rank: int
    tangled: list[int]  # The coefficients that the data do not fix; 0 is the intercept.
    details: Details


class Details(Record):
    """What only some of the models have. The others leave it empty."""

    traces: list[Trace]
    r_squared: list[float]
    seen: Seen | None  # What least squares keeps of the rows.
    classes: Any
    root: Matrix  # Of the covariance of an unpenalised classifier.
    log_likelihood: float | None


NO_DETAILS = Details([], [], None, None, [], None)


class Parametric(WithTerms):
    @property
    def coef_(self) -> Any:
        """The coefficient of each term, in the units of the data; a row for each target."""
        rows = [c[1:] for c in self._result.function.coefficients]
        return self._attribute(rows[0] if self._state.flat else rows)

    @property
    def intercept_(self) -> Any:
        values = [c[0] for c in self._result.function.coefficients]
        return values[0] if self._state.flat else self._attribute(values)

    @property
    def term_names_(self) -> list[str]:
        return list(self._result.layout.names)

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients and the quality of the fit. It prints as a table."""
        from .reports import describe_coefficients

        return describe_coefficients(self, level, self._result.details.r_squared)

    @property
    def _result(self) -> Result:
        return self._state.result  # type: ignore[no-any-return]

    def _evaluate(self, result: Result, X: Matrix, n: int) -> Matrix:
        return predict(result.function, with_functions(result.layout, X, n), n)

    def _to_document(self, result: Result) -> Document:
        from .documents import of_result

        return {**layout_to_document(result.layout), **of_result(result)}

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Result, int]:
        from .documents import to_result

        result = to_result(fields, self, self._layout_from_document(fields, fitted), fitted.rows)
        return result, len(result.function.b)

    def _warning(self, result: Result) -> str:
        names = [repr(result.layout.names[j - 1]) for j in result.tangled if j]
        if not names:
            return ""
        listed = ", ".join(names[:20]) + f" and {len(names) - 20:,} more" * (len(names) > 20)
        return (
            f"the data do not fix the coefficients of {listed}: they are constant or collinear "
            f"(rank {result.rank} of {len(result.layout.names)}). The least-norm solution is given"
        )


class Iterative(Parametric):
    """For several targets, each of these attributes is a list with one entry for each."""

    @property
    def n_iter_(self) -> Any:
        return self._traced(trace.steps for trace in self._result.details.traces)

    @property
    def loss_history_(self) -> Any:
        """The objective, per unit of weight, after the steps `loss_steps_`."""
        return self._traced(list(trace.losses) for trace in self._result.details.traces)

    @property
    def loss_steps_(self) -> Any:
        return self._traced(list(trace.loss_steps) for trace in self._result.details.traces)

    def _traced(self, each: Any) -> Any:
        values = list(each)
        return values if len(values) > 1 else values[0]


def traced(run: Run) -> Trace:
    return Trace(run.steps, run.rate or None, *map(list, zip(*run.history)))


def explained_on(data: Data, f: Linear) -> list[float]:
    return [r_squared(*pair, data) for pair in zip(predict(f, data.X, data.n), data.Y)]


def representable(f: Linear) -> Linear:
    for row in f.coefficients + f.b:
        if not (math.isfinite(sum(row)) or all(map(math.isfinite, row))):
            raise DataError("a coefficient is too large for floating point: change the units")
    return f


def for_weights(penalty: float, doublings: int) -> float:
    """The penalty that goes with weights that were halved so many times."""
    return min(doubled_float(penalty, -doublings), 1e300) if doublings else penalty
