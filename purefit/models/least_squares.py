"""What LinearRegression and Ridge share: the fit, more rows, and the saved form."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics import ridge
from ..numerics.coefficients import predict
from ..numerics.columns import sum_of_logs
from ..numerics.double_length import ldexp
from ..numerics.forgetting import faded_rows, fading
from ..numerics.moments import Moments, centred_r_squared
from ..numerics.records import Data, Record
from ..numerics.streaming import Reduced
from ..reference import inference
from ..reference.errors import DataError
from ..tables.parameters import flag, number
from .fields import of_data
from .parametric import Parametric, Result, for_user_weights, for_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

    from ..backends import Progress
    from ..numerics.tuning import Trial
    from ..tables.inputs import Input
    from ..tables.layout import Layout
    from ..tables.weights import Weighted
    from .base import Fitted
    from .fields import Document, Fields

#: Of the weights' common power of two. Below this they are all as good as 0.
FEWEST_DOUBLINGS = -1000


class Squares(Result):
    standardize: bool
    positive: bool
    forgetting: float
    kept: ridge.Kept
    doublings: int  # As in `Weighted`.
    log_weights: float  # Σ log w, of the user's weights.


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
        both, more = a.merged(b), b.result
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

    def _model(self, layout: Layout, alpha: float) -> ridge.Model:
        standardize, positive = (
            flag("standardize", self.standardize),
            flag("positive", self.positive),
        )
        return ridge.Model(layout.terms, alpha, standardize, positive)

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Squares:
        (layout, data), doublings = self._laid_out(X, weighted), weighted.doublings
        logs = 0.0 if data.w is None else sum_of_logs(data.w) + data.n * doublings * math.log(2)
        forgetting = self._forgetting()
        if forgetting < 1:
            ages = [X.rows - 1 - i for i in weighted.kept or range(X.rows)]
            data, more_doublings = faded_rows(data, ages, forgetting)
            doublings = max(doublings + more_doublings, FEWEST_DOUBLINGS)
        if before is not None:
            self._check_alike(before.result, layout)
            check_targets(before.result, len(data.Y))
            piece = Piece(ridge.as_kept(data, self._model(layout, 0.0)), doublings, logs)
            return extended(before.result, X.rows, [piece])
        alpha, path = self._alpha(), list["Trial"]()
        if alpha is None:
            alpha, path = tuned(data, self._model(layout, 0.0), doublings)
        model = self._model(layout, for_weights(alpha, doublings))
        fit, kept = ridge.fit_rows(data, model)
        options = model.standardise, model.positive, forgetting
        return Squares(layout, fit, alpha, path, *options, kept, doublings, logs)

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
        from .saved import of_reduced

        rows, moments, residuals = result.kept
        return {
            **super()._to_document(result),
            "standardize": result.standardize,
            "positive": result.positive,
            "forgetting": result.forgetting,
            "data": of_data(rows) if isinstance(rows, Data) else None,
            "reduced": None if isinstance(rows, Data) else of_reduced(rows),
            "moments": moments and dict(zip(moments.fields, moments)),
            "residuals": residuals,
            "weight_doublings": result.doublings,
            "log_weights": result.log_weights,
        }

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Squares, int]:
        from .saved import to_reduced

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
            rows = fields.data(len(terms.movable), targets, n)
        moments = None
        if standardize or not terms.intercept:
            part, count = fields.part("moments"), standardize * len(terms.products) + targets
            moments = Moments(
                part.number("weight"), part.vector("means", count), part.vector("deviations", count)
            )
        residuals = fields.vector("residuals", targets * (positive and fields.has("reduced")))
        weights = fields.whole("weight_doublings", -1024, 1024), fields.number("log_weights")
        kept, options = ridge.Kept(rows, moments, residuals), (standardize, positive, forgetting)
        return Squares(*common, *options, kept, *weights), targets  # type: ignore[call-arg]


def check_targets(result: Squares, has: int) -> None:
    had = len(result.fit.predictor.b)
    if had != has:
        raise DataError(f"y has {has} targets, but the rows so far had {had}")


def extended(old: Squares, age: int, pieces: list[Piece]) -> Squares:
    """The fit to the rows of `old`, which `age` rows have followed, and to the pieces."""
    fade, more_doublings = fading(old.forgetting, age, old.kept.weight())
    doublings = max(old.doublings + more_doublings, FEWEST_DOUBLINGS)
    common = max([doublings, *(piece.doublings for piece in pieces)])
    parts = [(old.kept.after_fading(old.forgetting**age), ldexp(fade, doublings - common))]
    parts += [(piece.kept, ldexp(1, piece.doublings - common)) for piece in pieces]
    alpha = for_weights(old.penalty, common)
    model = ridge.Model(old.layout.terms, alpha, old.standardize, old.positive)
    fit, kept = ridge.fit_together(parts, model, old.forgetting < 1)
    logs = old.log_weights + sum(piece.log_weights for piece in pieces)
    return old.replace(fit=fit, path=[], kept=kept, doublings=common, log_weights=logs)


def tuned(data: Data, model: ridge.Model, doublings: int) -> tuple[float, list[Trial]]:
    from ..numerics.ridge_path import tuned_ridge

    alpha, path = tuned_ridge(data, model)
    return for_weights(alpha, -doublings), for_user_weights(path, doublings)
