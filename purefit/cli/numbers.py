"""Numbers as people write them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

MARK_NAMES = {".": "point", ",": "comma"}
_OTHER_MARK = {".": ",", ",": "."}
# Spaces of four widths and the Swiss apostrophe part thousands, and can mean nothing else.
_SPACERS = " \u00a0\u2009\u202f'\u2019"
_MINUS = "\u2212"
_SIGN = f"[-+{_MINUS}]?"


def _grammar(decimal: str, fraction: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[decimal]}{_SPACERS}]\d{{3}})+|\d+"
    return re.compile(rf"{_SIGN}(?:(?:{whole})(?:{fraction})?|[{decimal}]\d+)(?:[eE]{_SIGN}\d+)?")


# "1." is a number, but "1," is more likely a number and a separator.
_GRAMMARS = {".": _grammar(".", r"\.\d*"), ",": _grammar(",", r",\d+")}
_TO_PLAIN = {
    mark: str.maketrans(mark + _MINUS, ".-", other + _SPACERS)
    for mark, other in _OTHER_MARK.items()
}


def possible_marks(cell: str) -> list[str]:
    """The decimal marks with which a cell is a number: both for 12 and 1,234, none for text."""
    return [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(cell)]


def is_number(cell: str) -> bool:
    return any(grammar.fullmatch(cell) for grammar in _GRAMMARS.values())


class Notation(NamedTuple):
    """How a table writes its numbers."""

    decimal: str  # "." or ","; empty while no cell has shown which
    grouped: bool = False  # whether the other mark is known to part thousands

    def read(self, cell: str) -> float:
        """The value of a cell that `is_number`. A ValueError says why there is none."""
        marks = possible_marks(cell)
        values = {mark: float(cell.translate(_TO_PLAIN[mark])) for mark in marks}
        if len(set(values.values())) > 1 and not (self.grouped or self._is_decimal_in(cell)):
            raise ValueError(
                f"is ambiguous. It is {values['.']:.15g} with --decimal point, "
                f"and {values[',']:.15g} with --decimal comma"
            )
        if self.decimal and self.decimal not in marks:
            raise ValueError(
                f"is a number only with --decimal {MARK_NAMES[marks[0]]}, but the table is "
                f"being read with --decimal {MARK_NAMES[self.decimal]}"
            )
        value = values[self.decimal or marks[0]]
        if not math.isfinite(value):
            raise ValueError("is too large: the limit is 1.8e308")
        return value

    def _is_decimal_in(self, cell: str) -> bool:
        return bool(self.decimal) and self.decimal in cell


def find_notation(cells: Iterable[str], separator: str) -> Notation:
    """Learn the notation from cells that can be read in only one way, such as 0,5 or 1,234.5."""
    witnesses: dict[str, list[str]] = {".": [], ",": []}
    for cell in cells:
        marks = possible_marks(cell)
        if len(marks) == 1:
            witnesses[marks[0]].append(cell)
    decimal = max(witnesses, key=lambda mark: len(witnesses[mark]))
    if not witnesses[decimal]:
        # Semicolons come from countries where 1.234 may well be a whole number.
        return Notation("" if separator == ";" else ".")
    return Notation(decimal, any(_OTHER_MARK[decimal] in cell for cell in witnesses[decimal]))
