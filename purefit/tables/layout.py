"""From `degree`, `terms` and the names of the features to the terms of the model."""

from __future__ import annotations

import math

from ..numerics.columns import apply_function, finite_ranges
from ..numerics.records import Data, Record
from ..numerics.terms import Terms, arrange, plain_terms
from ..reference.errors import DataError
from .parameters import flag, whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.records import Matrix

MOST_TERMS = 100_000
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


class Layout(Record):
    degree: int
    extra: tuple[str, ...]  # The `terms` parameter.
    names: list[str]  # Of each term.
    functions: list[tuple[str, int, str]]  # Added columns: a function, its feature, its term.
    terms: Terms


known: dict[tuple[Any, ...], Layout] = {}


def lay_out(names: list[str] | None, width: int, degree: Any, extra: Any, intercept: Any) -> Layout:
    degree, intercept = whole("degree", degree, 1, HIGHEST_POWER), flag("fit_intercept", intercept)
    if isinstance(extra, str) or not hasattr(extra, "__len__"):
        raise TypeError(f'terms must be a list of strings, such as ["x1*x2"], not {extra!r}')
    count = width * degree + len(extra)
    if count > MOST_TERMS:
        raise ValueError(f"the model would have {count:,} terms, and the limit is {MOST_TERMS:,}")
    for text in extra:
        if not isinstance(text, str):
            raise TypeError(f'each of terms must be a string, such as "x1*x2", not {text!r}')
    key = (tuple(names) if names else width, degree, tuple(extra), intercept)
    layout = known.get(key)
    if layout is None:
        if len(known) > 16:
            known.clear()
        features = names or [f"x{j + 1}" for j in range(width)]
        layout = known[key] = build(features, degree, tuple(map(str, extra)), intercept)
    return layout


def build(features: list[str], degree: int, extra: tuple[str, ...], intercept: bool) -> Layout:
    width, powers = len(features), range(1, degree + 1)
    if degree == 1 and not extra:
        return Layout(degree, extra, list(features), [], plain_terms(width, intercept))
    named = {
        (j,) * k: f"{name}^{k}" if k > 1 else name
        for j, name in enumerate(features)
        for k in powers
    }
    numbers = {name: j for j, name in enumerate(features)}
    columns: dict[tuple[str, int], int] = {}
    functions: list[tuple[str, int, str]] = []
    for text in extra:
        factors = []
        for function, j, power in parse(text, numbers):
            if function and (function, j) not in columns:
                columns[function, j] = width + len(functions)
                functions.append((function, j, text))
            factors += [columns.get((function, j), j)] * power
        product = tuple(sorted(factors))
        if product in named:
            raise ValueError(f"the term {text!r} is in the model already, as {named[product]!r}")
        named[product] = text.strip()
    if len(set(named.values())) < len(named):
        raise ValueError("a feature has the name of one of the terms: rename the feature")
    terms = arrange(list(named), width + len(functions), intercept)
    return Layout(degree, extra, list(named.values()), functions, terms)


def parse(text: str, features: dict[str, int]) -> list[tuple[str, int, int]]:
    """The factors of a term, each as (function or "", feature, power).

    term   = factor {"*" factor}
    factor = (name | function "(" name ")") [("^" | "**") digits]
    name   = anything without *^()` | "`" anything without ` "`"
    """
    import re

    name = r"(?:\s*`[^`]*`\s*|[^*^()`]+)"
    factor = re.compile(rf"({name})(?:\(({name})\)\s*)?(?:(?:\^|\*\*)\s*([0-9]{{1,9}})\s*)?(\*|\Z)")
    factors, position, more = [], 0, True
    while more:
        found = factor.match(text, position)
        if not found:
            raise ValueError(
                f"cannot read the term {text!r}: write a product of whole powers, such as "
                '"x1^2*log(x2)", with `backticks` around a name that holds *, ^ or brackets'
            )
        first, argument = found[1].strip(), found[2]
        power, more = int(found[3] or 1), bool(found[4])
        function, feature = (first, argument.strip()) if argument else ("", first)
        feature = feature[1:-1] if feature.startswith("`") else feature
        if argument and function not in DOMAINS:
            raise ValueError(
                f"the term {text!r} uses {function!r}: the functions are {', '.join(DOMAINS)}"
            )
        if feature not in features:
            listed = ", ".join(map(repr, list(features)[:10])) + ", ..." * (len(features) > 10)
            raise ValueError(f"the term {text!r} names {feature!r}, but the features are {listed}")
        factors.append((function, features[feature], power))
        if not power or sum(k for _, _, k in factors) > HIGHEST_POWER:
            raise ValueError(
                f"the powers in the term {text!r} must be above 0, "
                f"and sum to {HIGHEST_POWER} or less"
            )
        position = found.end()
    return factors


def with_functions(layout: Layout, X: Matrix, n: int) -> Matrix:
    """X and, after it, the columns that the terms need, such as log(x1)."""
    if not layout.functions:
        return X
    columns = list(X)
    low, _, high = finite_ranges(Data(columns, [], None, n))
    for function, j, text in layout.functions:
        least, greatest, needs = DOMAINS[function]
        if low[j] < least or high[j] > greatest:
            row, x = next((i, x) for i, x in enumerate(columns[j]) if not least <= x <= greatest)
            raise DataError(
                f"the term {text!r} takes the {function} of {x:g}, but needs a value {needs}", row
            )
        columns.append(apply_function(function, columns[j]))
    return columns
