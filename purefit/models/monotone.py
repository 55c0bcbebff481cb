"""The range of x over which a curve of one feature keeps rising or falling, as a table.

It holds the range of the training rows, and goes on outside that for as long as the curve does not
turn, and its terms have values.
"""

from __future__ import annotations

import math
from bisect import bisect_left

from ..numerics.core.records import FEW_ULPS, Record
from ..reference.errors import DataError
from ..tables.layout import factors_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..numerics.core.records import Vector
    from ..reference.calibration import Bracket
    from ..results.least_squares import LeastSquaresResult
    from ..tables.products import Factor

    Curve = Callable[[Vector], Vector]

#: The training range of a curve is cut into so many steps.
STEPS = 256
#: Outside it, each step is longer than the last by this factor. A straight line needs fewer steps.
GROWTH, GROWTH_OF_LINE = 1.25, 1e3
#: The table reaches so many times the first of those steps.
FARTHEST = 1e30
#: It stops sooner where a term would grow by more than this, lest it overflow.
GREATEST_POWER = 1e100
#: The two steps in which the curve turns are cut up as the range is, so many times over.
ZOOMS = 3


class MonotoneRange(Record):
    xs: list[float]  # In the order in which the curve rises.
    ys: list[float]
    is_line: bool

    def bracket(self, y: float, row: int) -> Bracket:
        """The step in which the curve, less this reading, crosses 0."""
        if not self.ys[0] <= y <= self.ys[-1]:
            side, end = ("low", self.ys[0]) if y < self.ys[0] else ("high", self.ys[-1])
            raise DataError(
                f"no x gives the reading {y:g}: the curve goes no {side}er than {end:g}", row
            )
        k = max(bisect_left(self.ys, y), 1)
        return self.xs[k - 1], self.ys[k - 1] - y, self.xs[k], self.ys[k] - y


def monotone_range(result: LeastSquaresResult, curve: Curve) -> MonotoneRange:
    terms = factors_of(result.layout, result.training.features())
    is_line = result.layout.is_plain()
    low, _, high = (column[0] for column in result.triangle().ranges)
    xs = evenly(low, high if high > low else low + (abs(low) or 1.0), 1 if is_line else STEPS)
    ys = list(curve(xs))
    if ys[0] > ys[-1]:
        xs, ys = xs[::-1], ys[::-1]
    check_rising(xs, ys)
    step, growth = (xs[-1] - xs[0]) / STEPS, GROWTH_OF_LINE if is_line else GROWTH
    above = while_rising(curve, 1, xs[-1], beyond(xs[-1], step, terms, growth))
    below = while_rising(curve, -1, xs[0], beyond(xs[0], -step, terms, growth))
    xs = [*reversed(below), *xs, *above]
    ys = list(curve(xs))
    return MonotoneRange(xs, ys, is_line)


def evenly(start: float, stop: float, steps: int) -> list[float]:
    return [start + (stop - start) * k / steps for k in range(steps)] + [stop]


def check_rising(xs: Vector, ys: Vector) -> None:
    rounding = FEW_ULPS * max(map(abs, ys))
    for x, y, following in zip(xs, ys, ys[1:]):
        if following < y - rounding:
            raise DataError(
                f"the curve is not monotone: near x = {x:.6g} it goes the other way, so a reading "
                "can come from more than one x. Fit fewer terms, or a narrower range"
            )
    if not ys[-1] - ys[0] > rounding:
        raise DataError("the fit is level, so a reading says nothing about x")


def beyond(last: float, step: float, terms: list[list[Factor]], growth: float) -> list[float]:
    """Ever longer steps on from the `last` x, for as far as the terms have values."""
    factors = [factor for term in terms for factor in term]
    degree = max(sum(abs(factor.power) for factor in term) for term in terms)
    count = int(math.log(min(FARTHEST, GREATEST_POWER ** (1 / degree)), growth))
    if last * step <= 0 and any(f.function in ("log", "sqrt") or f.power < 0 for f in factors):
        return [last / growth**k for k in range(1, count)]  # Towards 0, but never past it.
    further = [last + step * growth**k for k in range(count)]
    if any(factor.function == "exp" for factor in factors):
        return [x for x in further if abs(x) * degree < math.log(GREATEST_POWER)]
    return further


def while_rising(
    curve: Curve, sign: int, start: float, further: list[float], zooms: int = ZOOMS
) -> list[float]:
    """The steps from `start` on, up to the top of the curve times this sign."""
    xs = [start, *further]
    ys = [sign * y for y in curve(xs)]
    top = next((k for k in range(len(further)) if not ys[k] < ys[k + 1] < math.inf), None)
    if top is None or not zooms:
        return further[:top]
    before = max(top - 1, 0)
    finer = evenly(xs[before], xs[top + 1], STEPS)[1:]
    return further[:before] + while_rising(curve, sign, xs[before], finer, zooms - 1)
