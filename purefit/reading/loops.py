"""The quick way through plain text: a few loops, each with a twin in C.

A column travels as one string, with a NUL after each cell, so that a cell costs no Python object.
Text that is not plain is answered with None, to be studied cell by cell. The twins answer None
more often: for a quotation mark within a quoted cell, or a number whose rounding they cannot prove.
"""

from __future__ import annotations

import csv
import math
from array import array
from collections.abc import Callable, Iterable
from itertools import filterfalse
from typing import Any, TypeVar, cast

from ..backends import backend
from .source import WHITE_SPACE

Loop = TypeVar("Loop", bound=Callable[..., Any])
# Loading the twins takes as long as reading this many characters without them.
_WORTH_THE_KERNEL = 1_000


def joined(cells: Iterable[str]) -> str:
    return "\0".join([*cells, ""])


def cells_of(column: str) -> list[str]:
    return column.split("\0")[:-1]


def _twinned(loop: Loop) -> Loop:
    def run(data: Any, *arguments: Any) -> Any:
        if len(data) >= _WORTH_THE_KERNEL and backend() == "c":
            from ..fast import numbers

            return getattr(numbers, loop.__name__)(data, *arguments)
        return loop(data, *arguments)

    return cast(Loop, run)


@_twinned
def split_columns(text: str, separator: str, width: int) -> list[str] | None:
    """The columns of lines that each hold a row of `width` cells, not all of them empty."""
    lines = text.split("\n")[:-1]
    if separator == WHITE_SPACE:
        if "\t" in text and '"' in text:
            return None
        lines = [line.replace("\t", " ").strip(" ") for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    if len(rows) < len(lines) or set(map(len, rows)) != {width} or not all(map(any, rows)):
        return None
    return list(map(joined, zip(*rows)))


@_twinned
def parse_numbers(text: str, count: int, decimal: str, missing: list[str]) -> array[float] | None:
    """A column of `count` finite numbers that have no mark but `decimal`, or `missing` words.

    Those become NaN, and none of them may be a number.
    """
    values = _finite_numbers(text, decimal)
    if values is None and missing:
        cells, gaps = cells_of(text), set(missing)
        present = _finite_numbers(joined(cell for cell in cells if cell not in gaps), decimal)
        if present is not None:
            numbers = iter(present)
            values = array("d", [math.nan if cell in gaps else next(numbers) for cell in cells])
    return values if values is not None and len(values) == count else None


def _finite_numbers(text: str, decimal: str) -> array[float] | None:
    if not text.isascii() or text.encode().translate(None, b"0123456789+-eE \0" + decimal.encode()):
        return None
    try:
        values = array("d", map(float, cells_of(text.replace(decimal, "."))))
    except ValueError:
        return None
    return values if all(map(math.isfinite, values)) else None


@_twinned
def look_up(text: str, count: int, keys: list[str], missing: list[str]) -> array[float] | None:
    """The place of each of `count` cells among the keys, or -1 if it is among the `missing`."""
    places = {key: float(place) for place, key in enumerate(keys)} | dict.fromkeys(missing, -1.0)
    try:
        values = array("d", map(places.__getitem__, cells_of(text)))
    except KeyError:
        return None
    return values if len(values) == count else None


@_twinned
def join_rows(first: str, *others: str) -> str:
    """Lines with a cell of each column, apart by commas."""
    return "".join(",".join(row) + "\n" for row in zip(*map(cells_of, (first, *others))))


@_twinned
def survey(values: array[float]) -> tuple[float, float, float]:
    """The least value, the greatest and the sum, of those that are not NaN."""
    present = list(filterfalse(math.isnan, values))
    return min(present, default=math.inf), max(present, default=-math.inf), sum(present)
