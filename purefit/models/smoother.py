"""What both smoothers do alike: predictions, bands and summaries, from a table of fits."""

from __future__ import annotations

from ..backends import run
from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import apply_function, finite_ranges
from ..numerics.core.records import Data, Record
from ..reference.bands import band_half_widths
from ..reference.errors import DataError
from ..tables.parameters import choice
from ..tables.weights import new_weights
from .base import Model, as_intervals
from .summary import Section, Summary, checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal

    from ..backends import Backend
    from ..numerics.core.kernels import Item
    from ..numerics.core.records import Matrix, Vector
    from ..numerics.smoothing.noise import Noise
    from .base import Fitted, Query
    from .fields import Fields

#: With fewer residual degrees of freedom than this, t is beyond 10¹² and a band says nothing.
FEWEST_DF = 0.1


class Smoothed(Record):
    """A fitted smoother. numerics/smoothing/ describes the table of fits."""

    doublings: int | None  # As in `Weighted`. None if a file of format 1 did not keep it.

    def data(self) -> Data:
        raise NotImplementedError

    def fits(self, X: Matrix, variances: bool) -> Matrix:
        raise NotImplementedError

    def noise(self) -> Noise:
        raise NotImplementedError

    def trace(self) -> float:
        raise NotImplementedError

    def once(self, method: Callable[[], Item]) -> Item:
        """The result of one of those methods, which take a fit at every row, kept for next time."""
        known: dict[str, Item] = self.__dict__.setdefault("known", {})
        if method.__name__ not in known:
            known[method.__name__] = method()
        return known[method.__name__]


class SmoothingModel(Model):
    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["prediction", "confidence"] = "prediction",
        sample_weight: Any = None,
    ) -> Any:
        """(low, high) for each row: for a new observation, or for the curve.

        After a weighted fit, a prediction interval needs the `sample_weight` of the new rows.
        Neither kind allows for the bias of smoothing.
        """
        new = choice("kind", kind, "prediction", "confidence") == "prediction"
        return run(self._intervals, None, X, checked(level), new, sample_weight)

    def _intervals(self, backend: Backend, X: Any, level: float, new: bool, w: Any) -> Any:
        given = self._features(backend, X, self._state)
        result: Smoothed = given.fitted.result
        own = noise_variances(backend, given, w) if new else [0.0] * given.rows
        *values, _, variances = self._outputs(given, lambda _, X, n: fits_of(result, X, n, True))
        noise = result.once(result.noise)
        if not noise.df >= FEWEST_DF:
            raise DataError(
                "the smoother goes through its rows, and leaves no residuals to estimate the noise "
                "from: an interval needs more rows, or a larger tau or frac"
            )
        variances, ends = [a + b for a, b in zip(variances, own)], []
        for centres, rss, unit in zip(values, noise.rss, noise.units):
            halves = band_half_widths(level, rss, noise.df, variances)
            ends.append([weighted_sum([1.0, side * unit], [centres, halves]) for side in (-1, 1)])
        return as_intervals(ends, given.fitted.flat, given.array)

    def _evaluate(self, result: Smoothed, X: Matrix, n: int) -> Matrix:
        return fits_of(result, X, n, False)[:-2]

    def _describe(
        self, fitted: Fitted, level: float, facts: dict[str, int], tau: dict[str, float]
    ) -> Summary:
        level, result = checked(level), fitted.result
        trace = run(lambda _: result.once(result.trace), None)
        figures = {"n_rows": fitted.rows, **facts, "effective_df": trace}
        section = Section("", {"tau": list(tau.values())} if tau else {}, figures)
        return Summary(type(self).__name__, list(tau), [section], level, "")


def fits_of(result: Smoothed, X: Matrix, n: int, variances: bool) -> Matrix:
    finite_ranges(Data(X, [], None, n))
    return result.fits(X, variances)


def noise_variances(backend: Backend, X: Query, sample_weight: Any) -> Vector:
    """1/w of each new row, in the scale of the weights that the fit kept."""
    result: Smoothed = X.fitted.result
    if sample_weight is None and result.data().w is None:
        return [1.0] * X.rows
    if result.doublings is None:
        raise DataError(
            "this model was saved without the scale of its weights: fit it again for a prediction "
            'interval, or ask for kind="confidence"'
        )
    return apply_function("reciprocal", new_weights(backend, X, sample_weight, result.doublings))


def doublings_of(fields: Fields) -> int | None:
    return fields.doublings() if fields.has("weight_doublings") else None
