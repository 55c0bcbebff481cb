"""Numbers as people write them, with either decimal mark.

>>> readings("1,234.5"), readings("1,234"), readings("many")
({'.': 1234.5}, {'.': 1234.0, ',': 1.234}, {})
"""

from __future__ import annotations

import re

from .cells import narrow

# Spaces of four widths and the Swiss apostrophe part thousands, and can mean nothing else.
SPACERS = " \u00a0\u2009\u202f'\u2019"
_MINUS = "\u2212"
SIGN = f"[-+{_MINUS}]?"


def _grammar(
    decimal: str, other: str, fraction: str
) -> tuple[re.Pattern[str], dict[int, int | None]]:
    """What a number looks like with this decimal mark, and how to rewrite it for `float`."""
    whole = rf"[1-9]\d{{0,2}}(?:[{other}{SPACERS}]\d{{3}})+|\d+"
    pattern = rf"{SIGN}(?:(?:{whole})(?:{fraction})?|[{decimal}]\d+)(?:[eE]{SIGN}\d+)?"
    return re.compile(pattern), str.maketrans(decimal + _MINUS, ".-", other + SPACERS)


# "1." is a number, but "1," is more likely a number and a separator.
_GRAMMARS = {".": _grammar(".", ",", r"\.\d*"), ",": _grammar(",", ".", r",\d+")}


def readings(cell: str) -> dict[str, float]:
    """A cell's value with each decimal mark that fits: both for 12 and 1,234, none for text."""
    cell = narrow(cell)
    return {
        mark: float(cell.translate(rewriting))
        for mark, (grammar, rewriting) in _GRAMMARS.items()
        if grammar.fullmatch(cell)
    }


def is_number(cell: str) -> bool:
    cell = narrow(cell)
    return any(grammar.fullmatch(cell) for grammar, _ in _GRAMMARS.values())
