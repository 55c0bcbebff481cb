"""The quick way through plain numbers. Anything else is answered with None, to be studied."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

from ..backends import backend
from .rows import WHITE_SPACE

# Loading the C loop takes as long as reading this many characters without it.
_WORTH_THE_KERNEL = 10_000


def plain_table(text: str, separator: str, decimal: str, width: int) -> list[array[float]] | None:
    """`parse_numbers`, in C where that is at hand and pays."""
    if decimal and len(text) >= _WORTH_THE_KERNEL and backend() == "c":
        from ..fast import numbers

        return numbers.parse_numbers(text, separator, decimal, width)
    return parse_numbers(text, separator, decimal, width)


def plain_column(cells: Sequence[str], decimal: str) -> array[float] | None:
    columns = plain_table("\n".join(cells) + "\n", ";", decimal, 1)
    # A quoted cell may hold a line end, and would count as two.
    return columns[0] if columns and len(columns[0]) == len(cells) else None


def parse_numbers(text: str, separator: str, decimal: str, width: int) -> list[array[float]] | None:
    """The columns of lines that each hold `width` finite numbers, with no mark but `decimal`.

    This defines the C loop of the same name, which also answers None for the rare number whose
    rounding it cannot prove.
    """
    allowed = "0123456789+-eE \n" + decimal + separator
    if not text.isascii() or text.encode().translate(None, allowed.encode()):
        return None
    lines = text.replace(decimal or ".", ".").split("\n")[:-1]
    rows = [line.split(None if separator == WHITE_SPACE else separator) for line in lines]
    if set(map(len, rows)) != {width}:
        return None
    try:
        columns = [array("d", map(float, cells)) for cells in zip(*rows)]
    except ValueError:
        return None
    return columns if all(all(map(math.isfinite, column)) for column in columns) else None
