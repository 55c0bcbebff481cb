"""What LinearRegression and Ridge share: the fit, and the adding of more rows to it.

The code for more rows is imported where it is used, so that an ordinary fit does not load it.
"""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.columns import full_ranges, sum_of_logs
from ..numerics.core.records import LEAST_WEIGHT_UNIT, Record
from ..numerics.least_squares import LeastSquaresProblem, fit_rows, fit_tuned
from ..numerics.linear.reduced_rows import ReducedRows
from ..reference.errors import DataError
from ..results.base import Training
from ..results.least_squares import LeastSquaresResult
from ..results.parametric import rescaled, rescaled_path
from ..results.with_errors import ROBUST_KINDS
from ..tables.containers import NoRows
from ..tables.frame import Arguments, checked_errors
from ..tables.layout import check_terms
from ..tables.parameters import number
from ..tables.selection import NoneLeft, on_selected_rows
from ..tables.shares import shares_of
from ..tables.terms import SPLINE
from ..tables.weights import NoWeight
from .parametric import Parametric, with_function_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Data
    from ..results.base import Result
    from ..results.streams import StreamResult
    from ..tables.frame import Frame, Selected


class Settings(Record):
    """The parameters of least squares or ridge, checked."""

    alpha: float | None  # None stands for "auto".
    standardize: bool
    positive: bool
    forgetting: float
    errors: str = "classical"
    lags: int | None = None

    def check_for_streams(self, method: str, *results: Result | None) -> None:
        """Refuse what needs all the rows at once, in these settings or in these earlier fits."""
        were_robust = any(isinstance(x, LeastSquaresResult) and x.robust for x in results)
        if self.errors != "classical" or were_robust:
            raise ValueError(
                f"{method} keeps no rows, and robust errors need the residual of each: fit all the "
                'rows at once, or use errors="classical" throughout'
            )
        if self.alpha is None:
            raise ValueError('alpha="auto" needs all the rows at once: give alpha a number')


class LeastSquares(Parametric):
    """A subclass supplies `_settings`."""

    _kind = LeastSquaresResult.kind
    _fitted: LeastSquaresResult | StreamResult | None
    _result: LeastSquaresResult
    _dropped_before_fit = 0  # The rows of a stream's first pieces, if none was complete.

    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Add these rows to all that the model has seen, and fit them together."""
        with self._lock():  # Threads take turns, so that none overwrites the rows of another.
            is_bare = sample_weight is None and progress is None
            if is_bare and (result := run(self._add_bare_row, None, X, y)):
                return self._keep(result)
            given = Arguments(X, y, sample_weight)
            how = self._reading(self._fitted.training if self._fitted else None)
            try:
                return self._keep(run(on_selected_rows, progress, self._add_rows, given, how))
            except NoWeight as error:
                self._age(error.rows)
            except NoneLeft as error:
                if self._fitted:
                    self._count_dropped(error.rows)
                else:
                    self._dropped_before_fit += error.rows
            except NoRows:  # A piece of a table may well be empty.
                pass
            return self

    def merge(self, other: Self) -> Self:
        """A new model, fitted to the rows of both. Neither is changed."""
        from ..results import streams

        if type(other) is not type(self):
            raise TypeError(f"cannot merge a {type(self).__name__} with a {type(other).__name__}")
        merged, first, second = type(self)(**self.get_params()), self._fitted, other._fitted
        merged._dropped_before_fit = sum(
            m._dropped_before_fit for m in (self, other) if not m._fitted
        )
        settings, other_settings = self._settings(), other._settings()
        settings.check_for_streams("merge", first)
        other_settings.check_for_streams("merge", second)
        if min(settings.forgetting, other_settings.forgetting) < 1:
            raise ValueError("cannot merge with forgetting below 1: the order of the rows matters")
        if first is None or second is None:
            merged._fitted = only = first or second
            if only:
                self._check_unchanged(streams.last_solved(only), only.training, settings)
                merged._count_dropped(merged._dropped_before_fit)
            return merged
        training, more = first.training.merged(second.training), second.solved()
        for result in streams.last_solved(first), more:
            self._check_unchanged(result, training, settings)
        if streams.last_solved(first).layout.knots != more.layout.knots:
            raise ValueError("cannot merge splines with other knots: add the rows with partial_fit")
        check_target_count(streams.last_solved(first), more.fit.output_count)
        piece = streams.Piece(more.statistics, more.weight_unit, more.log_weights)
        return merged._keep(run(lambda _: streams.extended(first, training, 0, [piece]), None))

    @property
    def rank_(self) -> int:
        """How many terms are independent, the intercept not counted. A penalty makes all so."""
        return self._result.fit.rank

    def _settings(self) -> Settings:
        raise NotImplementedError

    def _learn(self, frame: Frame) -> LeastSquaresResult:
        settings = self._settings()
        data, unit, training = faded(frame, settings.forgetting)
        errors = checked_errors(settings.errors, settings.lags, frame, ROBUST_KINDS)
        layout = self._layout(training, frame.data)
        data = with_function_columns(layout, data, stores_terms=settings.standardize)
        problem = LeastSquaresProblem(layout.terms, 0.0, settings.standardize, settings.positive)
        if settings.alpha is None:
            found, best, trials = fit_tuned(data, problem)
            alpha, path = rescaled(best, unit), rescaled_path(trials, unit)
        else:
            alpha, path = settings.alpha, []
            found = fit_rows(data, problem.replace(alpha=rescaled(alpha, 1 / unit)))
        statistics = found.statistics
        if (
            training.width == 1
            and not layout.is_plain()
            and isinstance(statistics.rows, ReducedRows)
        ):
            # The fit took the range of a sample, and `predict_inverse` needs the whole curve's.
            statistics = statistics.replace(rows=statistics.rows.replace(ranges=full_ranges(data)))
        result = LeastSquaresResult(
            training=training,
            layout=layout,
            fit=found.fit,
            penalty=alpha,
            path=path,
            weight_unit=unit,
            robust=None,
            standardize=settings.standardize,
            positive=settings.positive,
            forgetting=settings.forgetting,
            statistics=statistics,
            log_weights=sum_of_log_weights(frame),
        )
        return result if errors.kind == "classical" else result.with_robust_errors(errors, data)

    def _add_bare_row(self, backend: Backend, X: Any, y: Any) -> Result | None:
        """A short cut for `partial_fit`, if X and y are one row of plain numbers."""
        from ..results import streams

        before, settings = self._fitted, self._settings()
        settings.check_for_streams("partial_fit", before)
        if before is None or not (result := streams.with_bare_row(before, X, y)):
            return None
        self._check_unchanged(result.start, before.training, settings)
        return result

    def _add_rows(self, backend: Backend, given: Selected) -> Result:
        """The result of `partial_fit`."""

        before, settings = self._fitted, self._settings()
        settings.check_for_streams("partial_fit", before)
        if before is None:
            first = self._read_and_learn(backend, given, stream=True)
            dropped = first.training.dropped + self._dropped_before_fit
            return first.with_training(first.training.replace(dropped=dropped))
        frame = self._read_like(backend, given, before.training, growing=True)
        try:
            return self._add_frame(before, frame, settings)
        except DataError:
            frame.refuse_non_finite()
            raise

    def _add_frame(
        self, before: LeastSquaresResult | StreamResult, frame: Frame, settings: Settings
    ) -> Result:
        """The result with the rows of a frame added to it."""
        from ..numerics.streaming.pieces import statistics_of
        from ..results import streams

        start = streams.last_solved(before)
        self._check_unchanged(start, before.training, settings)
        check_target_count(start, len(frame.data.Y))
        data, unit, added = faded(frame, settings.forgetting)
        data = with_function_columns(start.layout, data, stores_terms=settings.standardize)
        age = frame.places().total
        training = before.training.faded(settings.forgetting, age).with_rows_of(added)
        training = training.replace(schema=added.schema)
        if age == 1:
            row = [x for (x,) in (*data.X, *data.Y)]
            if result := streams.with_single_row(before, training, row, data.total_weight() * unit):
                return result
        problem = LeastSquaresProblem(start.layout.terms, standardize=settings.standardize)
        piece = streams.Piece(statistics_of(data, problem), unit, sum_of_log_weights(frame))
        return streams.extended(before, training, age, [piece])

    def _age(self, rows: int) -> None:
        """Let the rows so far fade, since so many rows without weight have followed them."""
        from ..results import streams

        before = self._fitted
        if before is not None and (forgetting := streams.last_solved(before).forgetting) < 1:
            training = before.training.faded(forgetting, rows)
            self._fitted = run(lambda _: streams.extended(before, training, rows, []), None)

    def _check_unchanged(
        self, result: LeastSquaresResult, training: Training, settings: Settings
    ) -> None:
        """Refuse to add to a result that other parameters gave, or that has other terms."""
        old, terms = result.layout, check_terms(self.terms)
        had = Settings(result.penalty, result.standardize, result.positive, result.forgetting)
        is_same = had == settings
        if old.extra != terms and any(SPLINE in term for term in terms):
            is_same = False  # Another spline would need other knots.
        else:
            new = self._laid_out(training, old.baseline_products, old.knots)
            is_same &= old.names == new.names and old.terms.intercept == new.terms.intercept
        if not is_same:
            raise ValueError("the rows so far were fitted with other parameters: fit afresh")


def checked_forgetting(value: object) -> float:
    forgetting = number("forgetting", value, True)
    if forgetting > 1:
        raise ValueError(f"forgetting must be above 0 and at most 1, not {value!r}")
    return forgetting


def check_target_count(result: LeastSquaresResult, count: int) -> None:
    if count != result.fit.output_count:
        raise DataError(f"y has {count} targets, but the rows so far had {result.fit.output_count}")


def faded(frame: Frame, forgetting: float) -> tuple[Data, float, Training]:
    """A frame's rows, each faded by the rows after it; the unit of their weights; their shape."""
    training = Training.of(frame)
    if forgetting == 1:
        return frame.data, frame.weight_unit, training
    from ..numerics.streaming.forgetting import faded_rows

    places, total = frame.places()  # Rows of weight 0 count too.
    data, unit = faded_rows(frame.data, [total - 1 - i for i in places], forgetting)
    unit = max(frame.weight_unit * unit, LEAST_WEIGHT_UNIT)
    return data, unit, training.replace(shares=shares_of(training.schema, data, unit))


def sum_of_log_weights(frame: Frame) -> float:
    """Σ log w, of the user's weights."""
    w = frame.data.w
    return 0.0 if w is None else sum_of_logs(w) + len(w) * math.log(frame.weight_unit)
