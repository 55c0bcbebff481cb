"""Which formats of `strptime` a cell could be written in. The library does the reading."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Sequence

from ..tables.date_text import read_date

_ZEROS = str.maketrans("123456789", "0" * 9)
_FIELD = r"(0{1,4}|[a-z]{3,9})"
_DAY = rf"{_FIELD}([-/., 年]+){_FIELD}(?:([-/., 月]+)(0{{1,4}}))?([.月日]?)"
_CLOCK = r"00?:00(:00(?:[.,]0+)?)?( ?[ap]m)?( ?(?:Z|[-+]00:?00))?"
_SHAPE = re.compile(rf"(?:{_DAY}(?:(T|,? )(?=0)|\Z))?({_CLOCK})?", re.IGNORECASE)
_COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


def readings(cell: str, stated: Sequence[str] = ()) -> dict[str, tuple[float, str]]:
    """The days and their kind in each `stated` format that fits; else in each that could be meant.

    ISO has the format "". A year of two digits is read only if stated, since it has no century.
    """
    found = {form: date for form in stated or [""] if (date := read_date(cell, form))}
    if found:
        return found
    guesses = (form for form in _formats(cell.translate(_ZEROS)) if "%y" not in form)
    return {form: date for form in guesses if (date := read_date(cell, form))}


def formats_for(cell: str) -> list[str]:
    """The values of --date-format that would read a cell which is not ISO."""
    guesses = ["%Y%m%d"] if is_compact(cell) else _formats(cell.translate(_ZEROS))
    return [form for form in guesses if read_date(cell, form)]


def is_compact(cell: str) -> bool:
    """Whether a number could as well be a date, like 20240131."""
    return bool(_COMPACT.fullmatch(cell))


def order_of(form: str) -> str:
    """Whether a format in figures has the "day first" or the "month first". Else, ""."""
    orders = {"%d": "day first", "%m": "month first"}
    return orders.get(form[:2], "") if "%d" in form and "%m" in form else ""


def find_order(cells: Iterable[str], stated: Sequence[str]) -> str:
    """The order of a column, if some cell tells it, as 15/01/2024 does."""
    for cell in cells:
        orders = set(map(order_of, readings(cell, stated) or formats_for(cell)))
        if len(orders) == 1 or len(orders - {""}) == 1:
            return max(orders)
    return ""


def in_order(formats: Iterable[str], order: str) -> list[str]:
    return [form for form in formats if not order or order_of(form) in ("", order)]


@functools.lru_cache(maxsize=256)
def _formats(shape: str) -> list[str]:
    """The formats that give a shape, such as %d/%m/%Y and %m/%d/%Y for 00/00/0000."""
    found = _SHAPE.fullmatch(shape)
    if not (shape and found):
        return []
    first, gap, second, other_gap, third, end, link, clock, seconds, half, zone = found.groups("")
    if clock:
        clock = ("%I:%M" if half else "%H:%M") + re.sub("0+", "%f", seconds.replace(":00", ":%S"))
        clock += re.sub(r"\S+", "%p", half) + re.sub(r"\S+", "%z", zone)
    if not first:
        return [clock]
    fields = [first, second, third] if third else [first, second]
    formats = []
    for order in ("dmy", "mdy", "ymd") if third else ("my", "ym"):
        codes = list(map(_code, order, fields))
        # Two small numbers, as in 18-24, are no date.
        if all(codes) and (third or {"%y", "%m"} != set(codes)):
            day = codes[0] + gap + other_gap.join(codes[1:]) + end
            formats.append(day + link + clock)
    return formats


def _code(part: str, field: str) -> str:
    """The code that reads a field as the "d"ay, the "m"onth or the "y"ear, or "" if none does."""
    if field.isalpha():
        return ("%b" if len(field) == 3 else "%B") if part == "m" else ""
    if part == "y":
        return {2: "%y", 4: "%Y"}.get(len(field), "")
    return f"%{part}" if len(field) <= 2 else ""
