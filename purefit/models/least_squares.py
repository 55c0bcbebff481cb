"""What LinearRegression and Ridge share: the fit, more rows, and the saved form."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics import ridge
from ..numerics.core.columns import sum_of_logs
from ..numerics.core.double_double import ldexp
from ..numerics.core.records import Data, Record
from ..numerics.design.coefficients import predict
from ..numerics.design.moments import centred_r_squared
from ..numerics.streaming import single_rows as updating
from ..numerics.streaming.forgetting import faded_rows, fading
from ..numerics.streaming.pieces import Reduced
from ..reference import inference
from ..reference.errors import DataError
from ..tables.layout import with_functions
from ..tables.one_row import plain_row
from ..tables.parameters import flag, number
from .fields import of_data
from .parametric import Parametric, Result, for_user_weights, for_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

    from ..backends import Progress
    from ..numerics.core.records import Matrix
    from ..numerics.penalised.tuning import Trial
    from ..tables.inputs import Input
    from ..tables.layout import Layout
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields

#: Of the weights' common power of two. Below this they are all as good as 0.
FEWEST_DOUBLINGS = -1000
#: Up to so many rows, each goes to the solver, which gives every coefficient digits of its own.
FIRST_ROWS = 25


class Squares(Result):
    standardize: bool
    positive: bool
    forgetting: float
    kept: ridge.Kept
    doublings: int  # As in `Weighted`.
    log_weights: float  # Σ log w, of the user's weights.
    stream: updating.Stream | None  # Single rows that `fit` and `kept` lack as yet: see `solved`.


class Piece(Record):
    """Rows to be added to a fit. The fields are as in `Squares`."""

    kept: ridge.Kept
    doublings: int
    log_weights: float


class LeastSquares(Parametric):
    positive: bool
    forgetting: float
    standardize = False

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
        merged, a, b = type(self)(**self.get_params()), self._fitted, other._fitted
        self._fixed_alpha()
        if min(self._forgetting(), other._forgetting()) < 1:
            raise ValueError("cannot merge with forgetting below 1: the order of the rows matters")
        if a is None or b is None:
            merged._fitted = only = a or b
            if only:
                self._check_alike(only.result, self._layout_of(only))
            return merged
        both, more = a.merged(b), solved(b.result)
        self._check_alike(more, more.layout)
        self._check_alike(a.result, more.layout)
        check_targets(a.result, len(more.fit.predictor.b))
        piece = Piece(more.kept, more.doublings, more.log_weights)
        result = run(lambda _: extended(a.result, 0, [piece]), None)
        return merged._keep(both.replace(result=result))

    @property
    def rank_(self) -> int:
        """How many terms are independent, the intercept not counted. A penalty makes all so."""
        return self._result.fit.rank  # type: ignore[no-any-return]

    def _alpha(self) -> float | None:
        """None stands for "auto"."""
        return 0.0

    def _fixed_alpha(self) -> float:
        alpha = self._alpha()
        if alpha is None:
            raise ValueError('alpha="auto" needs all the rows at once: give alpha a number')
        return alpha

    def _forgetting(self) -> float:
        forgetting = number("forgetting", self.forgetting, True)
        if forgetting > 1:
            raise ValueError(f"forgetting must be above 0 and at most 1, not {self.forgetting!r}")
        return forgetting

    def _model(self, layout: Layout, alpha: float) -> ridge.RidgeModel:
        standardize, positive = (
            flag("standardize", self.standardize),
            flag("positive", self.positive),
        )
        return ridge.RidgeModel(layout.terms, alpha, standardize, positive)

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Squares:
        (layout, data), doublings = self._laid_out(X, weighted, before), weighted.doublings
        logs = 0.0 if data.w is None else sum_of_logs(data.w) + data.n * doublings * math.log(2)
        if before is not None:
            self._check_alike(before.result, layout)
            check_targets(before.result, len(data.Y))
            if X.rows == 1:
                row = [x for (x,) in (*data.X, *data.Y)]
                weight = ldexp(data.total_weight(), doublings - before.result.doublings)
                if result := with_row(before, row, weight):
                    return result.replace(log_weights=result.log_weights + logs)
        forgetting = self._forgetting()
        if forgetting < 1:
            ages = range(X.rows)[::-1]
            of_kept = [ages[i] for i in weighted.kept or ()]
            data, more_doublings = faded_rows(data, of_kept or ages, forgetting)
            doublings = max(doublings + more_doublings, FEWEST_DOUBLINGS)
        if before is not None:
            piece = Piece(ridge.as_kept(data, self._model(layout, 0.0)), doublings, logs)
            return extended(before.result, X.rows, [piece])
        alpha, path = self._alpha(), list["Trial"]()
        if alpha is None:
            alpha, path = tuned(data, self._model(layout, 0.0), doublings)
        model = self._model(layout, for_weights(alpha, doublings))
        fit, kept = ridge.fit_rows(data, model)
        options = model.standardise, model.positive, forgetting
        return Squares(layout, fit, alpha, path, *options, kept, doublings, logs, None)

    def _learn_row(self, before: Fitted, X: Any, y: Any) -> Squares | None:
        old = before.result
        row, targets = before.plain_row(X), plain_row(y, len(old.fit.predictor.b))
        if not (row and targets) or old.layout.functions or len(before.target_names or ()) > 1:
            return None
        self._check_alike(old, self._layout_of(before))
        return with_row(before, row + targets, ldexp(1, -old.doublings))

    def _solved(self, fitted: Fitted) -> Fitted:
        return fitted.replace(result=solved(fitted.result)) if fitted.result.stream else fitted

    def _evaluate(self, result: Any, X: Matrix, n: int) -> Matrix:
        if n == 1 and follows(result):
            row = [x for (x,) in with_functions(result.layout, X, n)]
            if values := updating.prediction(result.stream, row):
                return [[value] for value in values]
        return super()._evaluate(solved(result), X, n)

    def _evaluate_row(self, result: Any, row: list[float]) -> list[float]:
        if not result.stream:
            return super()._evaluate_row(result, row)
        quick = follows(result) and not result.layout.functions
        return updating.prediction(result.stream, row) if quick else []

    def _aged(self, result: Squares, rows: int) -> Squares:
        return run(lambda _: extended(result, rows, []), None) if result.forgetting < 1 else result

    def _check_alike(self, result: Squares, layout: Layout) -> None:
        had = result.layout.names, result.layout.terms.intercept, result.penalty
        has = layout.names, layout.terms.intercept, self._fixed_alpha()
        options = result.standardize, result.positive, result.forgetting
        if (*had, *options) != (*has, self.standardize, self.positive, self._forgetting()):
            raise ValueError("the rows so far were fitted with other parameters: fit afresh")

    def _r_squared(self) -> list[float]:
        """The centred R² of each target."""
        result = self._result
        rows = result.kept.rows
        if isinstance(rows, Reduced):
            return [
                inference.r_squared(*sums)
                for sums in ridge.sums_of_squares(result.kept, result.fit)
            ]
        f = result.fit.predictor
        return run(lambda _: centred_r_squared(rows, predict(f, rows.X, rows.n)), None)

    def _to_document(self, result: Any) -> Document:
        from .saved import of_moments, of_reduced, of_stream

        rows, moments, residuals = result.kept
        return {
            **super()._to_document(result.replace(fit=solved(result).fit)),
            "standardize": result.standardize,
            "positive": result.positive,
            "forgetting": result.forgetting,
            "data": of_data(rows) if isinstance(rows, Data) else None,
            "reduced": None if isinstance(rows, Data) else of_reduced(rows),
            "moments": of_moments(moments),
            "residuals": residuals,
            "weight_doublings": result.doublings,
            "log_weights": result.log_weights,
            "stream": result.stream and of_stream(result.stream),
        }

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Squares, int]:
        from .saved import to_moments, to_reduced, to_stream

        common = self._result_from_document(fields, fitted)
        terms, targets = common.layout.terms, len(common.fit.predictor.b)
        standardize, positive = fields.get("standardize", bool), fields.get("positive", bool)
        forgetting = fields.number("forgetting")
        fields.require("forgetting", 0 < forgetting <= 1)
        rows: Data | Reduced
        if fields.has("reduced"):
            rows = to_reduced(fields.part("reduced"), terms, targets + (not terms.intercept))
        else:
            n = fitted.rows if forgetting == 1 else len(fields.part("data").get("w", list))
            rows = fields.data(terms.width, targets, n)
        moments = None
        if standardize or not terms.intercept:
            count = standardize * len(terms.products) + targets
            moments = to_moments(fields.part("moments"), count)
        stream = None
        if isinstance(rows, Reduced) and fields.has("stream"):
            stream = to_stream(fields.part("stream"), rows, moments)
        residuals = fields.vector("residuals", targets * (positive and fields.has("reduced")))
        weights = fields.whole("weight_doublings", -1024, 1024), fields.number("log_weights")
        kept, options = ridge.Kept(rows, moments, residuals), (standardize, positive, forgetting)
        return Squares(*common, *options, kept, *weights, stream), targets  # type: ignore[call-arg]


def check_targets(result: Squares, has: int) -> None:
    had = len(result.fit.predictor.b)
    if had != has:
        raise DataError(f"y has {has} targets, but the rows so far had {had}")


def with_row(before: Fitted, row: list[float], weight: float) -> Squares | None:
    """The result with one more row of features and targets. None if that needs the solver."""
    old: Squares = before.result
    if before.rows < FIRST_ROWS or not isinstance(old.kept.rows, Reduced) or old.kept.rows.finer:
        return None
    stream = old.stream or updating.started(old.kept.rows, old.kept.moments)
    longer = updating.with_row(stream, row, weight, old.forgetting)
    return old.replace(stream=longer, path=[]) if longer else None


def follows(result: Squares) -> bool:
    """Whether there is a stream whose triangle alone gives the fit. A bound needs the solver, and
    so does a penalty that changes beside the rows: with their spread, or as they fade."""
    changes = result.penalty and (result.standardize or result.forgetting < 1)
    return bool(result.stream) and not (result.positive or changes)


def solved(result: Squares) -> Squares:
    """The fit to all the rows. The stream is left as it is, so asking changes no later answer."""
    if not result.stream:
        return result
    known: dict[str, Squares] = result.__dict__
    if "solved" not in known:
        known["solved"] = run(lambda _: extended(result, 0, []), None)
    return known["solved"]


def extended(old: Squares, age: int, pieces: list[Piece]) -> Squares:
    """The fit to the rows of `old`, which `age` rows have followed, and to the pieces."""
    if old.stream:
        kept = updating.as_kept(old.stream)
        age, old = age + old.stream.rows, old.replace(kept=kept, stream=None)
    fade, more_doublings = fading(old.forgetting, age, old.kept.weight())
    doublings = max(old.doublings + more_doublings, FEWEST_DOUBLINGS)
    common = max([doublings, *(piece.doublings for piece in pieces)])
    parts = [(old.kept.after_fading(old.forgetting**age), ldexp(fade, doublings - common))]
    parts += [(piece.kept, ldexp(1, piece.doublings - common)) for piece in pieces]
    alpha = for_weights(old.penalty, common)
    model = ridge.RidgeModel(old.layout.terms, alpha, old.standardize, old.positive)
    fit, kept = ridge.fit_together(parts, model, old.forgetting < 1)
    logs = old.log_weights + sum(piece.log_weights for piece in pieces)
    return old.replace(fit=fit, path=[], kept=kept, doublings=common, log_weights=logs)


def tuned(data: Data, model: ridge.RidgeModel, doublings: int) -> tuple[float, list[Trial]]:
    from ..numerics.penalised.ridge_path import tuned_ridge

    alpha, path = tuned_ridge(data, model)
    return for_weights(alpha, -doublings), for_user_weights(path, doublings)
