"""Dates and times that are written as text.

>>> read_date("1970-01-02T12:00+06:00"), read_date("2/1/1970", "%d/%m/%Y")
((1.25, 'zoned'), (1.0, 'date'))
"""

from __future__ import annotations

import contextlib
import re
from datetime import date, datetime, timedelta, timezone

from .cells import narrow

EPOCH = datetime(1970, 1, 1)
DAY = timedelta(days=1)

# datetime.fromisoformat reads more forms with each version of Python. These are read by all.
_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?"
_ZONE = r"(?P<zone>Z|UTC|(?P<sign>[-+])(?P<hours>[01]\d)(?::?(?P<minutes>[0-5]\d))?)"
_ISO_TIME = re.compile(_TIME)
_ISO_DATE = re.compile(
    rf"(?P<year>\d{{4}})-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:(?:T| +){_TIME} ?{_ZONE}?)?)?"
)
_YEAR = r"(?:1[89]|2[01])\d\d"  # Beside a letter, other years are more likely codes of products.
_COMPACT = re.compile(rf"({_YEAR})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d(?:[.,]\d+)?)?(Z|[-+]\d+)?")
_PERIOD = re.compile(rf"({_YEAR})[-/:._ ]?([HQMW])(\d\d?)(?:-?([1-7]))?", re.IGNORECASE)
_QUARTER_FIRST = re.compile(rf"(Q[1-4])[-/ ]?({_YEAR})", re.IGNORECASE)
_MONTHS_IN = {"H": 6, "Q": 3, "M": 1}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SAS = re.compile(rf"(\d\d?)({'|'.join(_MONTHS)})(\d{{4}})(?:[: ](\d\d:.*))?", re.IGNORECASE)

WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? +"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?(?![a-z])"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PART_OF_YEAR = r"(?:[HSQTMW]|wk|kw|week|qtr|quarter) ?\d\d?"
#: How dates open that may not be readable without a format.
_OPENINGS = (
    r"\d\d?[-/._]\d\d?[-/._]\d{4}",
    r"\d{4}[-/._年]\d\d?[-/._月]\d\d?",
    r"\d\d?/\d\d?/\d\d",
    rf"{_YEAR}[01]\d[0-3]\d[-_T ]\d\d[:\d]*",
    rf"{_YEAR}(?:[/_年](?:0?[1-9]|1[0-2])月?|-[0-3]\d\d)\Z",
    rf"(?:0?[1-9]|1[0-2])[-/]{_YEAR}\Z",
    rf"(?:{_DAY}|{_YEAR})[-/._ ]*(?:of )?{MONTH}[-/._, ]*(?:\d+|\Z)",
    rf"{MONTH}[-/._,' ]*(?:{_YEAR}|{_DAY}(?![a-z]))",
    rf"\d\d?\.?[- ](?:de )?[^\W\d]{{3,10}}\.?[- ](?:de )?{_YEAR}",  # A month in any language.
    rf"(?:FY ?)?{_YEAR}[-/:._ ]?{_PART_OF_YEAR}(?![a-z])",
    rf"(?:{_PART_OF_YEAR}|[1-4]Q)[-/, ]*(?:FY ?)?{_YEAR}",
    r"(?:(?:Q[1-4][-/' ]+|[1-4]Q)\d\d|(?:FY ?)?\d\d[- ]?Q[1-4])\Z",
    r"\d\d?:\d\d(?::\d\d)? ?[ap]m\Z",
)
_LIKE_A_DATE = rf"(?i)\[?(?:{WEEKDAY})?(?:{'|'.join(_OPENINGS)})(?!\d)"


def spells_date(cell: str) -> bool:
    """Whether the text looks like a date or a time, even if it takes a format to read it.

    >>> [spells_date(text) for text in ("2024Q1", "Fri, 1st March 2024", "Q1", "1990-1999")]
    [True, True, False, False]
    """
    return bool(read_date(cell) or re.match(_LIKE_A_DATE, narrow(cell)))


def read_date(cell: str, text_format: str | None = None) -> tuple[float, str] | None:
    """The days in a cell and their kind. None unless it fits the format, or needs none."""
    cell = narrow(cell)
    found = _formatted(cell, narrow(text_format)) if text_format else None
    return found or _iso(cell) or _iso(_as_iso(cell))


def _as_iso(cell: str) -> str:
    """A date in another form that has only one reading, rewritten as ISO. Else empty.

    A half-year, a quarter, a month or a week of ISO 8601 stands for its first day.

    >>> [_as_iso(text) for text in ("20141013T093000", "2024Q2", "2024-W02", "01FEB2024")]
    ['2014-10-13T09:30:00', '2024-04', '2024-01-08', '2024-02-01']
    """
    if found := _COMPACT.fullmatch(cell):
        year, month, day, hour, minute, second, zone = found.groups("")
        return f"{year}-{month}-{day}T{hour}:{minute}:{second or '00'}{zone}"
    if found := _SAS.fullmatch(cell):
        day, month, year, clock = found.groups("")
        return f"{year}-{_MONTHS.index(month.casefold()) + 1:02}-{day:0>2} {clock}".rstrip()
    found = _QUARTER_FIRST.fullmatch(cell)
    if found := _PERIOD.fullmatch(found[2] + found[1] if found else cell):
        year, unit, number, weekday = found.groups("")
        if unit.upper() == "W":
            with contextlib.suppress(ValueError):  # The year has no such week.
                return str(date.fromisocalendar(int(year), int(number), int(weekday or 1)))
        elif not weekday:
            return f"{year}-{(int(number) - 1) * _MONTHS_IN[unit.upper()] + 1:02}"
    return ""


def _formatted(cell: str, text_format: str) -> tuple[float, str] | None:
    if re.search("%[de]", text_format) and not re.search("%[YyGcxF]", text_format):
        cell, text_format = f"1900 {cell}", f"%Y {text_format}"  # From 3.15, a day needs a year.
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
