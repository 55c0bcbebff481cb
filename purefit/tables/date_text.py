"""Dates and times that are written as text.

>>> read_date("1970-01-02T12:00+06:00"), read_date("2/1/1970", "%d/%m/%Y")
((1.25, 'zoned'), (1.0, 'date'))
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

EPOCH = datetime(1970, 1, 1)
DAY = timedelta(days=1)

# datetime.fromisoformat reads more forms with each version of Python. These are read by all.
_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?"
_ZONE = r"(?P<zone>Z|UTC|(?P<sign>[-+])(?P<hours>[01]\d)(?::?(?P<minutes>[0-5]\d))?)"
_ISO_TIME = re.compile(_TIME)
_ISO_DATE = re.compile(
    rf"(?P<year>\d{{4}})-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:[T ]{_TIME} ?{_ZONE}?)?)?"
)
_IN_FIGURES = re.compile(
    r"(?:\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?/\d\d)\b"
)


def spells_date(cell: str) -> bool:
    """Whether the text is ISO, or opens with a day, a month and a year in figures."""
    return bool(_IN_FIGURES.match(cell) or _iso(cell))


def read_date(cell: str, text_format: str | None = None) -> tuple[float, str] | None:
    """The days in a cell and their kind. None unless it fits the format or is ISO."""
    return (_formatted(cell, text_format) if text_format else None) or _iso(cell)


def _formatted(cell: str, text_format: str) -> tuple[float, str] | None:
    try:
        moment = datetime.strptime(cell, text_format)
    except ValueError:
        return None
    if moment.tzinfo:
        return (moment - EPOCH.replace(tzinfo=timezone.utc)) / DAY, "zoned"
    if not re.search("%[YyGcxmbBdj]", text_format):
        return (moment - datetime(1900, 1, 1)) / DAY, "time"  # strptime's date when none is given
    return (moment - EPOCH) / DAY, "date"


def _iso(cell: str) -> tuple[float, str] | None:
    found = _ISO_DATE.fullmatch(cell) or _ISO_TIME.fullmatch(cell)
    if not found:
        return None
    part = {name: text for name, text in found.groupdict().items() if text}
    year, month, day = part.get("year", 1970), part.get("month", 1), part.get("day", 1)
    hour, minute, second = (int(part.get(name, 0)) for name in ("hour", "minute", "second"))
    try:
        elapsed = datetime(int(year), int(month), int(day), hour, minute, second) - EPOCH
    except ValueError:
        return None
    if "fraction" in part:
        elapsed += timedelta(seconds=float("0." + part["fraction"][1:]))
    if "sign" in part:
        offset = timedelta(hours=int(part["hours"]), minutes=int(part.get("minutes", 0)))
        elapsed -= offset if part["sign"] == "+" else -offset
    return elapsed / DAY, "zoned" if "zone" in part else "date" if "year" in part else "time"
