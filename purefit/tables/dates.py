"""Dates and times, as days since 1970-01-01.

>>> from datetime import datetime
>>> days_in(datetime(1970, 1, 3, 12))
(2.5, 'date')
"""

from __future__ import annotations

import sys

from ..reference.errors import DataError
from .cells import describe, is_absent, missing_value, numpy_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

#: Days of one kind cannot be compared with those of another.
KINDS = {
    "date": "a date without a time zone",
    "zoned": "a time with a zone",  # Counted in UTC.
    "time": "a bare time",  # A fraction of a day.
    "duration": "a duration",
}


class Dates:
    """A column of days, of one of KINDS.

    A model remembers `text_format`, a format of `strptime`, and reads text by it when predicting.
    """

    def __init__(self, days: Any, kind: str = "date", text_format: str | None = None) -> None:
        if kind not in KINDS:
            raise ValueError(f"the kind of dates must be one of {', '.join(KINDS)}, not {kind!r}")
        self.days, self.kind, self.text_format = days, kind, text_format

    def __len__(self) -> int:
        return len(self.days)


def of_array(array: Any, zoned: bool = False) -> Dates:
    """From NumPy's dates or durations. NaT becomes NaN."""
    numpy = sys.modules["numpy"]
    day = numpy.timedelta64(1, "D")
    if array.dtype.kind == "m":
        return Dates(array / day, "duration")
    return Dates((array - numpy.datetime64(0, "D")) / day, "zoned" if zoned else "date")


def days_in(cell: Any) -> tuple[float, str] | None:
    """The days in one of Python's or NumPy's dates, times or durations, and their kind."""
    import datetime as dt

    day, epoch = dt.timedelta(days=1), dt.datetime(1970, 1, 1)
    if hasattr(cell, "to_timestamp"):  # A period counts from its start.
        cell = cell.to_timestamp()
    if isinstance(cell, dt.datetime):
        if cell.utcoffset() is None:
            return (cell - epoch) / day, "date"
        return (cell - epoch.replace(tzinfo=dt.timezone.utc)) / day, "zoned"
    if isinstance(cell, dt.date):
        return float((cell - epoch.date()).days), "date"
    if isinstance(cell, dt.time):
        local = dt.datetime.combine(epoch, cell, None) - epoch
        return (local - (cell.utcoffset() or dt.timedelta())) / day, "time"
    if isinstance(cell, dt.timedelta):
        return cell / day, "duration"
    if numpy_kind(cell) in "mM":
        dates = of_array(cell)
        return float(dates.days), dates.kind
    return None


def moment_of(days: float, kind: str) -> Any:
    """The `datetime`, or for a bare time the `time`, that some days stand for."""
    import datetime as dt

    # A double holds the days of our times to a third of a microsecond, which this rounds away.
    moment = dt.datetime(1970, 1, 1) + dt.timedelta(days=days)
    if kind == "time":
        return moment.time()
    return moment.replace(tzinfo=dt.timezone.utc) if kind == "zoned" else moment


def of_cells(cells: Sequence[Any], where: str, text_format: str | None = None) -> Dates:
    """From dates, or text that spells them. All must be of the kind of the first."""
    from .date_text import read_date

    days, kind = [], ""
    texts: dict[str, tuple[float, str] | None] = {}  # Reading is slow, and dates repeat.
    for row, cell in enumerate(cells):
        if isinstance(cell, str):
            found = texts.get(cell) or texts.setdefault(cell, read_date(cell.strip(), text_format))
        elif is_absent(cell):
            raise missing_value(f"{where} is missing", row)
        else:
            found = days_in(cell)
        if found is None:
            form = text_format or "2024-01-31"
            raise DataError(f"{where} is {describe(cell)}, not a date like {form}", row)
        kind = kind or found[1]
        if found[1] != kind:
            raise DataError(f"{where} is {KINDS[found[1]]}, but row 0 is {KINDS[kind]}", row)
        days.append(found[0])
    return Dates(days, kind, text_format)
