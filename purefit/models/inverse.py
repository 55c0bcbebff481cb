"""`predict_inverse`: x from a reading, and its interval. `reference.calibration` defines both."""

from __future__ import annotations

import math
import sys

from ..numerics.core.records import Data
from ..numerics.inference.tails import interval_multiplier
from ..numerics.inference.uncertainty import intervals
from ..reference.calibration import roots
from ..reference.errors import DataError
from ..tables.features import CATEGORY, UNUSED
from ..tables.frame import Arguments
from ..tables.inputs import is_single, read, refuse_non_finite
from ..tables.layout import evaluate_term, with_functions
from ..tables.named import check_same_target, is_term_text
from ..tables.selection import Reading, all_columns
from ..tables.terms import names_in
from ..tables.text import counted
from ..tables.weights import NoNewWeights, new_weights
from .monotone import monotone_range
from .new_rows import for_complete_rows
from .outputs import as_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector
    from ..reference.calibration import Equations
    from ..results.least_squares import LeastSquaresResult
    from ..tables.inputs import Input

    #: From the numbers of some readings, and an x for each, it gives their weights.
    Weighing = Callable[[Sequence[int], Vector], Vector | None]

#: A weight such as 1/x² has no value at 0, and is taken this near to it.
NEAR_ZERO = 1e-30


def inverse_predictions(
    backend: Backend, result: LeastSquaresResult, given: Arguments, level: float, drops_gaps: bool
) -> Any:
    """(x, low, high) for each reading in `given.X`, or for the only one if that is a number."""
    name = only_feature(result)

    def answers(backend: Backend, rows: Arguments) -> Any:
        readings = read(backend, rows.X, "y")
        if len(readings.columns) != 1:
            raise DataError(f"y must hold one reading in each row, not {len(readings.columns)}")
        if readings.names:
            check_same_target(readings.names[0], result.training.target_names)
        refuse_non_finite(readings, "y")
        weigh = weighing(backend, result, name, readings, term or rows.sample_weight)
        columns = estimates_and_ends(result, list(readings.columns[0]), level, weigh)
        return as_rows(columns, False, True) if readings.array else list(zip(*columns))

    term = given.sample_weight if isinstance(given.sample_weight, str) else None
    y = [given.X] if is_single(given.X) else given.X
    rows = Arguments(y, sample_weight=None if term else given.sample_weight)
    if drops_gaps:
        found = for_complete_rows(
            backend, answers, rows, Reading(True, all_columns), (math.nan,) * 3
        )
    else:
        found = answers(backend, rows)
    return found[0] if is_single(given.X) else found


def only_feature(result: LeastSquaresResult) -> str:
    """Its name. Any other fit is refused."""
    used = [feature for feature in result.training.features() if feature.kind != UNUSED]
    if len(used) > 1 or result.training.width > 1 or used[0].kind == CATEGORY:
        has = counted(len(used), "feature") if used[1:] else "a category"
        raise ValueError(f"x can be read back only from a fit to one number, and this has {has}")
    if result.training.targets > 1:
        raise ValueError("x can be read back only from a fit to one target")
    return used[0].name


def is_term_of(text: str, feature: str) -> bool:
    return text == feature or (is_term_text(text) and names_in(text) == [feature])


def weighing(
    backend: Backend, result: LeastSquaresResult, name: str, readings: Input, given: Any
) -> Weighing:
    """The weights are numbers, or a term of the feature: by default, that of the fit."""
    fitted_with = result.training.named.get("sample_weight", "")
    if given is None and is_term_of(fitted_with, name):
        given = fitted_with
    if isinstance(given, str):
        if not is_term_of(given, name):
            raise DataError(f"sample_weight is {given!r}, but a term may name only {name!r}")
        term = f"`{name}`" if given == name else given
        (least, *_), _, _ = result.triangle().ranges

        def by_term(_: Sequence[int], xs: Vector) -> Vector:
            # Beside standards above 0, a blank below 0 has the weight of the same distance above.
            xs = [max(abs(x), NEAR_ZERO) if least >= 0 else x or NEAR_ZERO for x in xs]
            w = evaluate_term(term, {name: xs})
            return [max(w_i / result.weight_unit, sys.float_info.min) for w_i in w]

        return by_term
    if given is None and not result.was_weighted():
        return lambda rows, xs: None
    if given is None:
        raise NoNewWeights(
            "after a weighted fit, the interval of x needs the weight of each reading: pass "
            f"sample_weight as numbers, or as a term such as '{name}^-2'"
        )
    w = new_weights(backend, readings, given, result.weight_unit)
    return lambda rows, xs: [w[i] for i in rows]


def estimates_and_ends(
    result: LeastSquaresResult, y: Vector, level: float, weigh: Weighing
) -> list[list[float]]:
    """Three columns: each reading's x, and the low and the high end of its interval."""
    (uncertainty,) = result.uncertainties()
    t = interval_multiplier(level, uncertainty.df)

    def curve(xs: Vector) -> Vector:
        return result.predict([xs], len(xs))[0]

    def excess(rows: Sequence[int], xs: Vector) -> Vector:
        """How far each reading lies outside the prediction interval at its x."""
        at = Data(with_functions(result.layout, [xs], len(xs)), [], weigh(rows, xs), len(xs))
        lows, highs = intervals(uncertainty, at, curve(xs), t, new=True)
        return [max(low - y[i], y[i] - high) for i, low, high in zip(rows, lows, highs)]

    monotone = monotone_range(result, curve)
    brackets = [monotone.bracket(reading, row) for row, reading in enumerate(y)]
    x = roots(lambda rows, xs: [f - y[i] for i, f in zip(rows, curve(xs))], brackets)
    if not uncertainty.df:  # As many rows as coefficients say nothing of the noise.
        return [x, [-math.inf] * len(x), [math.inf] * len(x)]
    dx_per_dy = [abs((b - a) / (g_b - g_a)) if g_b > g_a else 0.0 for a, g_a, b, g_b in brackets]
    at_x = excess(range(len(x)), x)
    lows, highs = (
        ends(excess, x, at_x, dx_per_dy, edge) for edge in sorted((monotone.xs[0], monotone.xs[-1]))
    )
    if monotone.is_line:  # One that may be level also holds the reading far out on the other side.
        for i in (i for i in range(len(x)) if math.isinf(highs[i] - lows[i])):
            lows[i], highs[i] = -math.inf, math.inf
    return [x, lows, highs]


def ends(excess: Equations, x: Vector, at_x: Vector, dx_per_dy: Vector, edge: float) -> list[float]:
    """For each estimate x, where towards the `edge` its reading leaves the prediction interval.

    That is infinite if it never does. `at_x` is the excess at x, and `dx_per_dy` says how far
    to look first.
    """
    inner = list(zip(x, at_x))  # The last place that holds the reading.
    found = [x_i if not g < 0 else math.copysign(math.inf, edge - x_i) for x_i, g in inner]
    reach = [max(-g * per_dy, math.ulp(x_i)) for (x_i, g), per_dy in zip(inner, dx_per_dy)]
    searching, brackets = [i for i, (_, g) in enumerate(inner) if -math.inf < g < 0], {}
    while searching:
        for i in searching:
            reach[i] *= 2
        tries = [
            edge if reach[i] >= abs(edge - x[i]) else x[i] + math.copysign(reach[i], edge - x[i])
            for i in searching
        ]
        for i, place, g in zip(searching, tries, excess(searching, tries)):
            if g >= 0:
                brackets[i] = (*inner[i], place, g)
            inner[i] = place, g
        searching = [i for i in searching if i not in brackets and inner[i][0] != edge]
    rows = list(brackets)
    solved = roots(lambda some, xs: excess([rows[k] for k in some], xs), brackets.values())
    for i, end in zip(rows, solved):
        found[i] = end
    return found
