"""An axis of a plot: its range, and ticks at round values."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..reference.errors import DataError
from ..tables.date_text import DAY, EPOCH

_MARGIN = 0.04  # of the range, so that no point sits on the frame
_LARGEST, _SMALLEST = 1e307, 1e-300  # past these, the arithmetic of ticks overflows
_SECOND_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200)
_DAY_STEPS = (1, 2, 4, 7, 14)
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12000, 24000, 60000)
_DAYS_PER_MONTH = 30.44


class Tick(NamedTuple):
    value: float
    label: str


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    kind: str = ""  # of dates, if the column holds them

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[Tick]:
        ticks = _date_ticks(self, most) if self.kind else []
        return ticks or _number_ticks(self.low, self.high, most)


def axis_for(label: str, series: Iterable[Sequence[float]], kind: str = "") -> Axis:
    """An axis that holds every value of every series."""
    ends = [end(values) for values in series for end in (min, max)]
    low, high = min(ends), max(ends)
    size = max(-low, high)
    if not size < _LARGEST:
        raise DataError(f"{label} is too large to plot: the limit is {_LARGEST:g}")
    margin = max(_MARGIN * (high - low), 1e-14 * size, _SMALLEST)  # some 50 doubles, at least
    if low == high:
        margin = max(_MARGIN * size, _SMALLEST) if size else 1.0
    return Axis(label, low - margin, high + margin, kind)


def _number_ticks(low: float, high: float, most: int) -> list[Tick]:
    """Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart."""
    least = (high - low) / most
    exponent = math.floor(math.log10(least))
    factor = next(factor for factor in (1, 2, 5, 10) if factor * 10.0**exponent >= least)
    factor, exponent = (1, exponent + 1) if factor == 10 else (factor, exponent)
    step = factor * 10.0**exponent
    values = [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
    size = max(-low, high)
    if -5 <= exponent <= 6:
        thousands = "," if size >= 10_000 else ""  # smaller numbers may be years
        form = f"{thousands}.{max(-exponent, 0)}f"
    else:
        form = f".{math.floor(math.log10(size)) - exponent + 1}g"
    return [Tick(value, format(value, form)) for value in values]


def _date_ticks(axis: Axis, most: int) -> list[Tick]:
    """Ticks on the calendar or the clock. None where neither has a step that fits."""
    least = (axis.high - axis.low) / most
    try:
        start = EPOCH + axis.low * DAY
        if least > _DAY_STEPS[-1]:
            return _month_ticks(start, EPOCH + axis.high * DAY, least / _DAYS_PER_MONTH)
        steps = [timedelta(seconds=s) for s in _SECOND_STEPS] + [d * DAY for d in _DAY_STEPS]
        step = next(step for step in steps if step / DAY >= least)
        counts = range(math.ceil(axis.low * (DAY / step)), math.floor(axis.high * (DAY / step)) + 1)
        moments = [EPOCH + count * step for count in counts]
    except OverflowError:  # the margin reaches outside the years 1 to 9999
        return []
    day = "%Y-%m-%d" if axis.kind != "time" else ""
    clock = "" if step >= DAY else "%H:%M:%S" if step.seconds % 60 else "%H:%M"
    form = f"{day} {clock}".strip()
    return [Tick((m - EPOCH) / DAY, m.strftime(form)) for m in moments] if len(moments) > 1 else []


def _month_ticks(start: datetime, end: datetime, least: float) -> list[Tick]:
    step = next((step for step in _MONTH_STEPS if step >= least), _MONTH_STEPS[-1])
    months = range(12 * start.year + start.month, 12 * end.year + end.month)
    firsts = [datetime(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
    form = "%Y-%m" if step < 12 else "%Y"
    return [Tick((first - EPOCH) / DAY, first.strftime(form)) for first in firsts]
