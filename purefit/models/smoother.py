"""What both smoothers do alike: their bands and their summaries.

A smoother's value at a query is l·y, a weighted sum of the targets. So its variance is σ²·‖l‖², and
a new observation of weight w adds σ²/w to that. reference/bands.py has the equations.
"""

from __future__ import annotations

from ..backends import run
from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import apply_function
from ..reference.bands import band_half_widths
from ..reference.errors import DataError
from ..tables.frame import Arguments
from ..tables.parameters import choice, confidence_level
from ..tables.weights import new_weights
from .base import Model
from .outputs import NO_INTERVAL, as_intervals, finite_outputs
from .summary import Section, Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from ..backends import Backend
    from ..numerics.core.records import Matrix, Vector
    from ..results.smoothers import SmootherResult
    from ..tables.inputs import Input
    from .summary import Figures


#: With fewer residual degrees of freedom than this, t is beyond 10¹² and a band says nothing.
FEWEST_DF = 0.1


class SmoothingModel(Model):
    """A model that keeps its rows, and fits them anew at each query."""

    _result: SmootherResult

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
        for_new_rows = choice("kind", kind, "prediction", "confidence") == "prediction"
        level, result = confidence_level(level), self._result

        def intervals(backend: Backend, new: Arguments) -> Any:
            given = self._read_features(backend, new.X, result.training)
            own = [0.0] * given.rows
            if for_new_rows:
                own = list(inverse_weights(backend, result, given, new.sample_weight))
            return as_intervals(bands(result, given, level, own), result.training.flat, given.array)

        new = Arguments(X, sample_weight=sample_weight if for_new_rows else None)
        return self._answers(intervals, None, new, self._blank(NO_INTERVAL))


def bands(result: SmootherResult, X: Input, level: float, own_variances: Vector) -> list[Matrix]:
    """The lows and the highs of each target. `own_variances` are added to each ‖l‖²."""
    *values, variances = finite_outputs(X, result.predict_with_variances)
    noise = result.noise()
    if not noise.df >= FEWEST_DF:
        raise DataError(
            "the smoother goes through its rows, and leaves no residuals to estimate the noise "
            "from: an interval needs more rows, or a larger tau or frac"
        )
    variances = [a + b for a, b in zip(variances, own_variances)]
    ends: list[Matrix] = []
    for centres, rss, unit in zip(values, noise.rss, noise.units):
        halves = band_half_widths(level, rss, noise.df, variances)  # In this `unit` of y.
        ends.append([weighted_sum([1.0, side * unit], [centres, halves]) for side in (-1, 1)])
    return ends


def inverse_weights(
    backend: Backend, result: SmootherResult, X: Input, sample_weight: object
) -> Vector:
    """1/w of each new row, in the unit of the weights that the fit kept."""
    if sample_weight is None and result.data().w is None:
        return [1.0] * X.rows
    if result.weight_unit is None:
        raise DataError(
            "this model was saved without the scale of its weights: fit it again for a prediction "
            'interval, or ask for kind="confidence"'
        )
    return apply_function("reciprocal", new_weights(backend, X, sample_weight, result.weight_unit))


def smoother_summary(
    model: str, result: SmootherResult, level: float, figures: Figures, tau: dict[str, float]
) -> Summary:
    """The summary with these figures of the model's own, and any bandwidths by feature."""
    level, effective_df = confidence_level(level), run(lambda _: result.effective_df(), None)
    rows = {"n_rows": result.training.rows, "n_dropped": result.training.dropped}
    figures = {**rows, **figures, "effective_df": effective_df}
    section = Section("", {"tau": list(tau.values())} if tau else {}, figures)
    return Summary(model, list(tau), [section], level, "")
