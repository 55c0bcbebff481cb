"""The result of least squares with more rows added to it: `partial_fit` and `merge`.

A piece of rows is fitted together with what the earlier result kept. A single row is only rotated
into that result's triangle, and the equation is not solved again until its coefficients are needed.
"""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.records import LEAST_WEIGHT_UNIT, Record
from ..numerics.least_squares import LeastSquaresProblem
from ..numerics.linear.reduced_rows import ReducedRows
from ..numerics.streaming.forgetting import fading
from ..numerics.streaming.pieces import after_fading, fit_together
from ..numerics.streaming.single_rows import (
    predict_from_stream,
    statistics_of_stream,
    stream_from,
    with_row,
)
from ..tables.layout import with_functions
from ..tables.one_row import row_of_numbers
from .base import Result
from .parametric import rescaled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Self

    from ..numerics.core.records import Matrix
    from ..numerics.least_squares import SufficientStatistics
    from ..numerics.streaming.single_rows import Stream
    from .base import Training
    from .least_squares import LeastSquaresResult


#: Up to so many rows, each goes to the solver, which gives every coefficient digits of its own.
FIRST_ROWS = 25


class Piece(Record):
    """Rows that are to be added to a result."""

    statistics: SufficientStatistics
    weight_unit: float  # The user's weights are those of the statistics times this.
    log_weights: float  # Σ log w, of the user's weights.


class StreamResult(Result):
    """A solved result, and the single rows that have come since."""

    kind = "least squares"

    start: LeastSquaresResult
    stream: Stream  # The triangle of `start`, with those rows rotated in.
    log_weights: float  # Σ log w of all the rows.
    solution: list[LeastSquaresResult]  # Empty, until `solved` keeps its answer here.

    def solved(self) -> LeastSquaresResult:
        """The fit to all the rows. The stream stays as it is, so asking changes no later answer."""
        if not self.solution:
            self.solution.append(run(lambda _: extended(self, self.training, 0, []), None))
        return self.solution[0]

    def with_training(self, training: Training) -> Self:
        return self.replace(training=training, solution=[])

    def predict(self, X: Matrix, n: int) -> Matrix:
        if n == 1 and self.triangle_predicts():
            row = [x for (x,) in with_functions(self.start.layout, X, n)]
            if values := predict_from_stream(self.stream, row):
                return [[value] for value in values]
        return self.solved().predict(X, n)

    def predict_row(self, row: list[float]) -> list[float]:
        if self.start.layout.functions or not self.triangle_predicts():
            return []
        return predict_from_stream(self.stream, row)

    def triangle_predicts(self) -> bool:
        """Whether the triangle alone gives the fit, without the solver.

        It does not under a bound, nor under a penalty that changes beside the rows: with their
        spread, or as they fade.
        """
        start = self.start
        penalty_changes = start.penalty and (start.standardize or start.forgetting < 1)
        return not (start.positive or penalty_changes)

    def rank_warning(self) -> str:
        return self.start.rank_warning()


def last_solved(result: LeastSquaresResult | StreamResult) -> LeastSquaresResult:
    """The result as it was when its equation was last solved. It has the terms and the settings."""
    return result.start if isinstance(result, StreamResult) else result


def with_single_row(
    old: LeastSquaresResult | StreamResult, training: Training, row: list[float], weight: float
) -> StreamResult | None:
    """The result with one more row of features and targets; or None, if that needs the solver.

    `training` counts that row already, and `weight` is the user's.
    """
    start = last_solved(old)
    if isinstance(old, StreamResult):
        stream = old.stream
    else:
        rows = old.statistics.rows
        if old.training.rows < FIRST_ROWS or not isinstance(rows, ReducedRows) or rows.finer:
            return None
        stream = stream_from(rows, old.statistics.moments)
    longer = with_row(stream, row, weight / start.weight_unit, start.forgetting)
    if longer is None:
        return None
    return StreamResult(training, start, longer, old.log_weights + math.log(weight), [])


def with_bare_row(
    old: LeastSquaresResult | StreamResult, X: object, y: object
) -> StreamResult | None:
    """A short cut for X and y that are one row of numbers, and need no reading. Else None."""
    start, training = last_solved(old), old.training
    if start.layout.functions or len(training.target_names or ()) > 1:
        return None
    row, targets = training.single_row(X), row_of_numbers(y, start.fit.output_count)
    if not (row and targets and math.isfinite(sum(row + targets))):
        return None
    return with_single_row(old, training.replace(rows=training.rows + 1), row + targets, 1.0)


def extended(
    old: LeastSquaresResult | StreamResult, training: Training, age: int, pieces: list[Piece]
) -> LeastSquaresResult:
    """The fit to the rows of `old` and to the pieces, whose table together is `training`.

    Under forgetting, the old rows fade by the `age`, the number of rows that have followed them.
    """
    start = last_solved(old)
    statistics, forgetting = start.statistics, start.forgetting
    if isinstance(old, StreamResult):
        statistics, age = statistics_of_stream(old.stream), age + old.stream.rows
    fade, unit_of_fade = fading(forgetting, age, statistics.weight())
    old_unit = max(start.weight_unit * unit_of_fade, LEAST_WEIGHT_UNIT)
    unit = max([old_unit, *(piece.weight_unit for piece in pieces)])
    parts = [(after_fading(statistics, forgetting**age), fade * (old_unit / unit))]
    parts += [(piece.statistics, piece.weight_unit / unit) for piece in pieces]
    alpha = rescaled(start.penalty, 1 / unit)
    problem = LeastSquaresProblem(start.layout.terms, alpha, start.standardize, start.positive)
    found = fit_together(parts, problem, forgets=forgetting < 1)
    return start.replace(
        training=training,
        fit=found.fit,
        path=[],
        statistics=found.statistics,
        weight_unit=unit,
        log_weights=old.log_weights + sum(piece.log_weights for piece in pieces),
    )
