"""The language of `terms`. A term is parsed, never evaluated.

    term   = factor {"*" factor}
    factor = (name | function "(" name ")") [("^" | "**") ["-"] digits]
    name   = anything without *^()` | "`" anything without ` "`"

>>> [(f.function, f.name, f.power) for f in read_term("log(area)^2 * `km/h`^-1")]
[('log', 'area', 2), ('', 'km/h', -1)]
"""

from __future__ import annotations

import math

from ..numerics.core.records import Record

#: Long before this power, doubles cannot tell one power of a column from the others.
HIGHEST_POWER = 50
#: For each function: its least and greatest argument, and what it needs.
DOMAINS = {
    "sin": (-math.inf, math.inf, ""),
    "cos": (-math.inf, math.inf, ""),
    "exp": (-math.inf, 709.78, "at most 709.78"),
    "log": (5e-324, math.inf, "above 0"),
    "sqrt": (0.0, math.inf, "of at least 0"),
}
NAME = r"(?:\s*`[^`]*`\s*|[^*^()`]+)"
FACTOR = rf"({NAME})(?:\(({NAME})\)\s*)?(?:(?:\^|\*\*)\s*(-?[0-9]{{1,9}})\s*)?(\*|\Z)"


class Written(Record):
    """One factor of a term."""

    function: str  # Or "".
    name: str
    power: int
    text: str  # All of it, with the spaces around it.


def read_term(term: str) -> list[Written]:
    import re

    factors: list[Written] = []
    position, more = 0, True
    while more:
        found = re.compile(FACTOR).match(term, position)
        if not found:
            raise ValueError(
                f"cannot read the term {term!r}: write a product of whole powers, such as "
                '"x1^-2*log(x2)", with `backticks` around a name that holds *, ^ or brackets'
            )
        first, argument = found[1].strip(), found[2]
        power, more = int(found[3] or 1), bool(found[4])
        function, name = (first, argument.strip()) if argument else ("", first)
        if argument and function not in DOMAINS:
            raise ValueError(
                f"the term {term!r} uses {function!r}: the functions are {', '.join(DOMAINS)}"
            )
        name = name[1:-1] if name.startswith("`") else name
        factors.append(Written(function, name, power, term[position : found.start(4)]))
        if not power or sum(abs(factor.power) for factor in factors) > HIGHEST_POWER:
            raise ValueError(
                f"the powers in the term {term!r} must not be 0, "
                f"and their sizes must sum to {HIGHEST_POWER} or less"
            )
        position = found.end()
    return factors


def names_in(term: str) -> list[str]:
    """The columns that a term needs."""
    return list(dict.fromkeys(factor.name for factor in read_term(term)))


def is_same_term(one: str, other: str) -> bool:
    """Whether two texts are the same factors, in any order and however they are spaced."""
    try:
        first, second = (
            sorted((f.function, f.name, f.power) for f in read_term(term)) for term in (one, other)
        )
    except ValueError:
        return False
    return first == second
