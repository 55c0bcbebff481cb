"""The language of `terms`. A term is parsed, never evaluated.

    term   = factor {"*" factor}
    factor = (name | function "(" name ")") [("^" | "**") ["-"] digits]
           | "spline(" name "," digits ")"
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
#: More degrees of freedom than any smooth curve needs.
MOST_SPLINE_DF = 200
SPLINE = "spline"
SPLINE_FACTOR = (
    r"\s*spline\s*\((\s*`[^`]*`\s*|[^*^()`]+),\s*(?:df\s*=\s*)?([0-9]{1,9})\s*\)\s*(\*(?!\*)|\Z)"
)
NAME = r"(?:\s*`[^`]*`\s*|[^*^()`]+)"
FACTOR = rf"({NAME})(?:\(({NAME})\)\s*)?(?:(?:\^|\*\*)\s*(-?[0-9]{{1,9}})\s*)?(\*|\Z)"


class Written(Record):
    """One factor of a term."""

    function: str  # Or "".
    name: str
    power: int
    text: str  # All of it, with the spaces around it.
    df: int = 0  # Of a spline.


def read_term(term: str) -> list[Written]:
    import re

    factors: list[Written] = []
    position, more = 0, True
    while more:
        if found := re.compile(SPLINE_FACTOR).match(term, position):
            function, name, power, df = SPLINE, found[1].strip(), 1, int(found[2])
            if not 0 < df <= MOST_SPLINE_DF:
                raise ValueError(
                    f"the spline in {term!r} needs 1 to {MOST_SPLINE_DF} degrees of freedom"
                )
        elif re.compile(r"\s*spline\s*\(").match(term, position):
            raise ValueError(
                f"cannot read the term {term!r}: write a spline with a column and its degrees of "
                'freedom, as in "spline(age, 4)", with no power or function in it, and `backticks` '
                "around a name that holds brackets"
            )
        elif found := re.compile(FACTOR).match(term, position):
            first, argument, power, df = found[1].strip(), found[2], int(found[3] or 1), 0
            function, name = (first, argument.strip()) if argument else ("", first)
            if argument and function not in DOMAINS:
                known = ", ".join([*DOMAINS, SPLINE])
                raise ValueError(f"the term {term!r} uses {function!r}: the functions are {known}")
        else:
            raise ValueError(
                f"cannot read the term {term!r}: write a product of whole powers, such as "
                '"x1^-2*log(x2)", with `backticks` around a name that holds *, ^ or brackets'
            )
        name, more = name[1:-1] if name.startswith("`") else name, bool(found.groups()[-1])
        factors.append(Written(function, name, power, term[position : found.end() - more], df))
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
            sorted((f.function, f.name, f.power, f.df) for f in read_term(term))
            for term in (one, other)
        )
    except ValueError:
        return False
    return first == second
