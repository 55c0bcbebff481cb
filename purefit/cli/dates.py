"""Dates and times, as days since 1970-01-01."""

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
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH_NAME = rf"{_MONTH}(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DATE_LIKE = re.compile(
    r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}(?:[T ,].*)?"  # 31/01/2024, with any time
    r"|\d{4}[-/]\d\d?|\d\d?/\d{4}|\d{4}\u5e74.*"  # 2024/01, 1/2024, the Chinese and Japanese form
    r"|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|Z|[-+][\d:]+)?"  # 9:30 pm
    rf"|(?:[a-z]+,? )?(?:\d\d?[-. ]*{_MONTH_NAME}|{_MONTH_NAME}[- ]\d+)(?:[-, ]*\d.*)?",  # 31 Jan
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")

KINDS = {"date": "a date without a time zone", "zoned": "a time with a zone", "time": "a bare time"}


def looks_like_date(cell: str) -> bool:
    """Whether a person would take the cell for a date or time, ISO or not."""
    return bool(_DATE_LIKE.fullmatch(cell))


def is_compact_date(cell: str) -> bool:
    """Whether a number could as well be a date, like 20240131."""
    return bool(_COMPACT.fullmatch(cell))


def read_date(cell: str, date_format: str | None) -> tuple[float, str] | None:
    """The days in a cell and which of KINDS it is. None unless it fits the format or is ISO."""
    return (_formatted(cell, date_format) if date_format else None) or _iso(cell)


def _formatted(cell: str, date_format: str) -> tuple[float, str] | None:
    try:
        moment = datetime.strptime(cell, date_format)
    except ValueError:
        return None
    if moment.tzinfo:
        return (moment - EPOCH.replace(tzinfo=timezone.utc)) / DAY, "zoned"
    if not re.search("%[YyGcxmbBdj]", date_format):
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


def suggest_formats(cell: str) -> list[str]:
    """The common formats that fit a cell, for a message. Nothing is ever read by them unasked."""
    orders = (["%d", "%m", "%Y"], ["%m", "%d", "%Y"], ["%d", "%m", "%y"], ["%m", "%d", "%y"])
    days = [mark.join(order) for order in (*orders, ["%Y", "%m", "%d"]) for mark in "/.-"]
    days += ["%Y%m%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"]
    formats = [day + time for day in days for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p")]
    return [date_format for date_format in formats if _formatted(cell, date_format)]
