"""What the user can state about how to read a table, and the checks of it.

Each check takes a keyword's value or a flag's text, and gives it in one form.

>>> lines("1-3,25"), lines([4, range(7, 9)]), separator("tab")
([range(1, 4), range(25, 26)], [range(4, 5), range(7, 9)], '\\t')
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple


class Options(NamedTuple):
    """Each field is the keyword of `read_csv`, and the flag, of that name."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    comments: bool | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    date_format: Sequence[str] = ()
    skip: Sequence[range] = ()
    drop_missing: bool = False


def several(value: Any) -> list[Any]:
    """The values of a keyword that takes one or more."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding") from None
    return name


def separator(text: str) -> str:
    names = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
    return _mark(text, names, "\t ,;:|^~!/#")


def decimal(text: str) -> str:
    return _mark(text, {"point": ".", "comma": ","}, ".,")


def _mark(text: str, names: dict[str, str], marks: str) -> str:
    """One of some characters, which may be given by its name."""
    if names.get(text, text) not in set(marks):
        raise ValueError(f"give {', '.join(names)}, or one of {marks.strip()}")
    return names.get(text, text)


def word(cell: object) -> str:
    """A cell that is missing, or is not."""
    return str(cell).strip()


def date_format(text: str) -> str:
    codes = re.findall("%(.?)", text)
    if not codes or len(set(codes)) < len(codes) or not set(codes) <= set("aAbBdfHIjmMpSyYz"):
        raise ValueError("give a format in the codes of strptime, as in %d/%m/%Y")
    return text


def lines(value: Any) -> list[range]:
    """Line numbers: one, a range, text like "1-3,25", or a list of these."""
    spans = []
    parts = [value] if isinstance(value, range) and value.step == 1 else several(value)
    for part in value.split(",") if isinstance(value, str) else parts:
        if isinstance(part, range) and part.step == 1:
            part = f"{part.start}-{part.stop - 1}"
        found = re.fullmatch(r"(\d+)(?:-(\d+))?", str(part).strip())
        if not (found and 0 < int(found[1]) <= int(found[2] or found[1])):
            raise ValueError("give line numbers, counted from 1, as in 1-3,25")
        spans.append(range(int(found[1]), int(found[2] or found[1]) + 1))
    return spans
