"""Which formats of `strptime` a cell could be written in. `date_text` does the reading."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from .cells import narrow
from .date_text import WEEKDAY, read_date

_ZEROS = str.maketrans("123456789", "0" * 9)
_FIELD = r"(0{1,4}|[a-z]{3,9})"
_BESIDE_A_NAME = r"(?<=0)(?=[a-z])|(?<=[a-z])(?=0)"  # As in 01JAN24, no gap is needed there.
_DAY = (
    rf"{_FIELD}([-/._, 年]+|{_BESIDE_A_NAME}){_FIELD}"
    rf"(?:([-/._, 月]+|{_BESIDE_A_NAME})(0{{1,4}}))?([.月日]?)"
)
_CLOCK = r"00?:00(:00(?:[.,]0+)?)?( ?[ap]m)?( ?(?:Z|UTC|GMT|[-+]00:?00))?"
_LINK = r"[T_]|,? |(?<=0000):|(?<=[a-z]00):"  # from the day to the clock
_SHAPE = re.compile(rf"({WEEKDAY})?(?:{_DAY}(?:({_LINK})(?=0)|\Z))?({_CLOCK})?", re.IGNORECASE)
_COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


def is_date(cell: str, stated: Sequence[str] = ()) -> bool:
    return any(read_date(cell, form) for form in ("", *stated, *_formats(_shape(cell))))


def is_compact(cell: str) -> bool:
    """Whether a number could as well be a date, like 20240131."""
    return bool(_COMPACT.fullmatch(narrow(cell)))


def best_formats(cells: Sequence[str], stated: Sequence[str] = ()) -> list[str]:
    """The formats that read the most cells: `stated` ones if they read any. ISO is ""."""
    forms = [form for form in stated if any(read_date(c, form) != read_date(c) for c in cells)]
    if not forms and all(map(read_date, cells)):
        return [""]
    if not forms:
        guesses = (form for cell in cells[:100] for form in _formats(_shape(cell)))
        forms = ["", *guesses, *["%Y%m%d"] * is_compact(cells[0])]
    fits = {f: sum(read_date(cell, f) is not None for cell in cells) for f in dict.fromkeys(forms)}
    best = [form for form in fits if fits[form] == max(fits.values())]
    return [""] if "" in best else best


def _shape(cell: str) -> str:
    return narrow(cell).translate(_ZEROS)


@functools.lru_cache(maxsize=256)
def _formats(shape: str) -> list[str]:
    """The formats that give a shape, such as %d/%m/%Y and %m/%d/%Y for 00/00/0000."""
    found = _SHAPE.fullmatch(shape)
    if not (shape and found):
        return []
    weekday, first, gap, second, other_gap, third, end, link = found.groups("")[:8]
    clock, seconds, half, zone = found.groups("")[8:]
    weekday = re.sub(r"\w+", lambda name: "%a" if len(name[0]) == 3 else "%A", weekday)
    if clock:
        clock = ("%I:%M" if half else "%H:%M") + re.sub("0+", "%f", seconds.replace(":00", ":%S"))
        clock += re.sub(r"\S+", "%p", half) + re.sub(r"Z|[-+].*", "%z", zone)
    if not first:
        return [clock]
    fields = [first, second, third] if third else [first, second]
    formats = []
    for order in ("dmy", "mdy", "ymd") if third else ("my", "ym"):
        codes = list(map(_code, order, fields))
        # Two small numbers, as in 18-24, are no date, and in "Jan 14 09:30" the 14 is no year.
        is_doubtful = not third and "%y" in codes and ("%m" in codes or clock)
        if all(codes) and not is_doubtful:
            day = codes[0] + gap + other_gap.join(codes[1:]) + end
            formats.append(weekday + day + link + clock)
    return formats


def _code(part: str, field: str) -> str:
    """The code that reads a field as the "d"ay, the "m"onth or the "y"ear, or "" if none does."""
    if field.isalpha():
        return ("%b" if len(field) == 3 else "%B") if part == "m" else ""
    if part == "y":
        return {2: "%y", 4: "%Y"}.get(len(field), "")
    return f"%{part}" if len(field) <= 2 else ""
