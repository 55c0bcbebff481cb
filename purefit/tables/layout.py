"""From `degree`, `terms` and the features to the terms of the model: products of columns.

>>> evaluate_term("sqrt(area) * rooms^-1", {"area": [16, 81], "rooms": [2, 3]})
[2.0, 3.0]
"""

from __future__ import annotations

import itertools
import math
import sys

from ..backends import run
from ..numerics.columns import apply_function, finite_ranges
from ..numerics.records import Data, Record
from ..numerics.terms import Terms, arrange, plain_terms
from ..reference.errors import DataError
from .cells import listed
from .features import BOOLEAN, CATEGORY, Feature, Schema, default_names, features_of
from .inputs import locate, read
from .parameters import flag, whole
from .terms import DOMAINS, HIGHEST_POWER, Written, names_in, read_term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.records import Matrix, Vector
    from .categories import Category

    Product = tuple[int, ...]

MOST_TERMS = 100_000
#: The column that holds 1/x, for negative powers, has this for its function.
RECIPROCAL = "reciprocal"


class Layout(Record):
    degree: int
    extra: tuple[str, ...]  # The `terms` parameter.
    names: list[str]  # Of each term.
    functions: list[tuple[str, int, str]]  # Added columns: a function, its argument, its term.
    terms: Terms


class Factor(Record):
    """function(feature) to a power; or, for a category, 1 in the rows that have it and else 0."""

    feature: int  # Its place in `features_`.
    function: str  # One of `terms.DOMAINS`, or "".
    power: int  # Not 0.
    category: Category | None


known: dict[tuple[Any, ...], Layout] = {}


def check_terms(extra: Any) -> tuple[str, ...]:
    if isinstance(extra, str) or not hasattr(extra, "__len__"):
        raise TypeError(f'terms must be a list of strings, such as ["x1*x2"], not {extra!r}')
    for text in extra:
        if not isinstance(text, str):
            raise TypeError(f'each of terms must be a string, such as "x1*x2", not {text!r}')
    return tuple(map(str, extra))


def check_count(count: int) -> None:
    if count > MOST_TERMS:
        raise ValueError(f"the model would have {count:,} terms, and the limit is {MOST_TERMS:,}")


def lay_out(
    names: list[str] | None,
    width: int,
    degree: Any,
    extra: Any,
    intercept: Any,
    schema: Schema | None = None,
) -> Layout:
    """`names` and `width` are those of the columns of numbers, which `schema` may explain."""
    degree, intercept = whole("degree", degree, 0, HIGHEST_POWER), flag("fit_intercept", intercept)
    key = (schema or (tuple(names) if names else width), degree, check_terms(extra), intercept)
    layout = known.get(key)
    if layout is None:
        if len(known) > 16:
            known.clear()
        if degree == 1 and not key[2]:
            check_count(width)
            layout = Layout(
                1, (), list(names or default_names(width)), [], plain_terms(width, intercept)
            )
        else:
            layout = build(features_of(schema, names, width), *key[1:])
        known[key] = layout
    return layout


class Columns:
    """The columns that the terms multiply: those of the features, and then functions of them."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.names = [name for feature in features for name in feature.column_names()]
        self.features = [feature.name for feature in features]
        self.functions: list[tuple[str, int, str]] = []
        self.numbers = {name: j for j, name in enumerate(self.names)}
        self.categories = {f.name: f for f in features if f.kind == CATEGORY}
        self.added: dict[tuple[str, int], int] = {}

    def applying(self, function: str, j: int, text: str) -> int:
        """The number of the column that holds this function of column j."""
        if (function, j) not in self.added:
            self.added[function, j] = len(self.names) + len(self.functions)
            self.functions.append((function, j, text))
        return self.added[function, j]

    def choices(self, factor: Written, term: str) -> list[tuple[Product, str]]:
        """What a factor stands for, and how that is written: one for each column of a category."""
        name, power = factor.name, factor.power
        if name in self.categories:
            if factor.function or power != 1:
                raise ValueError(f"the term {term!r} takes a power or function of a category")
            written = factor.text.strip()
            return [
                ((self.numbers[column],), factor.text.replace(written, column))
                for column in self.categories[name].column_names()
            ]
        if name not in self.numbers:
            known = listed(self.features)
            hint = ". Write a product as a*b, and a quotient as a*b^-1" * bool({*name} & {*":/"})
            raise ValueError(
                f"the term {term!r} names {name!r}, but the features are {known}{hint}"
            )
        j = self.numbers[name]
        j = self.applying(factor.function, j, term) if factor.function else j
        j = self.applying(RECIPROCAL, j, term) if power < 0 else j
        return [((j,) * abs(power), factor.text)]

    def expand(self, term: str) -> list[tuple[Product, str]]:
        """The products that a term stands for, and their names."""
        factors = read_term(term)
        categories = [factor.name for factor in factors if factor.name in self.categories]
        if len(set(categories)) < len(categories):
            raise ValueError(f"the term {term!r} names a category twice")
        choices = [self.choices(factor, term) for factor in factors]
        check_count(math.prod(map(len, choices)))
        return [
            (
                tuple(sorted(j for part, _ in parts for j in part)),
                "*".join(t for _, t in parts).strip(),
            )
            for parts in itertools.product(*choices)
        ]


def build(
    features: Sequence[Feature], degree: int, extra: tuple[str, ...], intercept: bool
) -> Layout:
    columns = Columns(features)
    highest = {
        name: min(degree, 1) if feature.kind in (CATEGORY, BOOLEAN) else degree
        for feature in features
        for name in feature.column_names()
    }
    check_count(sum(highest.values()))
    named = {
        (j,) * k: f"{name}^{k}" if k > 1 else name
        for j, name in enumerate(columns.names)
        for k in range(1, highest[name] + 1)
    }
    for term in extra:
        for product, name in columns.expand(term):
            if product in named:
                raise ValueError(
                    f"the term {term!r} is in the model already, as {named[product]!r}"
                )
            named[product] = name
        check_count(len(named))
    for feature in columns.categories.values():
        if feature.baseline is None:
            drop_redundant(named, [columns.numbers[name] for name in feature.column_names()])
    if not named:
        raise ValueError("degree=0 leaves only the terms, and there are none")
    if len(set(named.values())) < len(named):
        raise ValueError("a feature has the name of one of the terms: rename the feature")
    terms = arrange(list(named), len(columns.names) + len(columns.functions), intercept)
    return Layout(degree, extra, list(named.values()), columns.functions, terms)


def drop_redundant(named: dict[Product, str], dummies: list[int]) -> None:
    """A category without a baseline has columns that add up to 1, so their products with a term
    add up to that term. Where the model has it too, the first product is left out."""
    for product in [product for product in named if dummies[0] in product]:
        rest = tuple(j for j in product if j != dummies[0])
        if rest in named and all(tuple(sorted((*rest, j))) in named for j in dummies):
            del named[product]


def with_functions(layout: Layout, X: Matrix, n: int) -> Matrix:
    """X and, after it, the columns that the terms need, such as log(x1)."""
    if not layout.functions:
        return X
    columns = list(X)
    finite_ranges(Data(columns, [], None, n))
    for function, j, term in layout.functions:
        check_domain(function, columns[j], term)
        columns.append(apply_function(function, columns[j]))
    return columns


def check_domain(function: str, column: Vector, term: str) -> None:
    (low,), _, (high,) = finite_ranges(Data([column], [], None, len(column)))
    if function == RECIPROCAL:
        tiny = sys.float_info.min
        if low < tiny and high > -tiny and min(map(abs, column)) < tiny:
            row, x = next((i, x) for i, x in enumerate(column) if abs(x) < tiny)
            raise DataError(f"the term {term!r} divides by {x:g}", row)
        return
    least, greatest, needs = DOMAINS[function]
    if low < least or high > greatest:
        row, x = next((i, x) for i, x in enumerate(column) if not least <= x <= greatest)
        raise DataError(
            f"the term {term!r} takes the {function} of {x:g}, but needs a value {needs}", row
        )


def meanings_of(layout: Layout, features: Sequence[Feature]) -> list[Factor]:
    """What each of the columns that the terms multiply holds."""
    meanings: list[Factor] = []
    for k, feature in enumerate(features):
        if feature.kind == CATEGORY:
            meanings += [Factor(k, "", 1, category) for category in feature.with_columns()]
        else:
            meanings += [Factor(k, "", 1, None) for _ in feature.column_names()]
    for function, j, _ in layout.functions:
        of = meanings[j]
        meanings.append(
            of.replace(power=-1) if function == RECIPROCAL else of.replace(function=function)
        )
    return meanings


def factors_of(layout: Layout, features: Sequence[Feature]) -> list[list[Factor]]:
    """Each term as a product of factors."""
    meanings = meanings_of(layout, features)
    return [
        [
            meanings[j].replace(power=meanings[j].power * product.count(j))
            for j in sorted(set(product))
        ]
        for product in layout.terms.products
    ]


def evaluate_term(term: str, X: Any) -> list[float]:
    """The value of one term in each row of a table that has named columns of numbers."""

    def evaluate(backend: Backend) -> list[float]:
        names = names_in(term)
        given = read(backend, X, "X", names)
        if given.names is None:
            raise DataError(f"the term {term!r} needs columns that have names")
        locate(given, "X")
        layout = lay_out(names, len(names), 0, [term], False)
        columns = with_functions(layout, given.columns, given.rows)
        values = [math.prod(row) for row in zip(*(columns[j] for j in layout.terms.products[0]))]
        if not all(map(math.isfinite, values)):
            row = next(i for i, x in enumerate(values) if not math.isfinite(x))
            raise DataError(f"the term {term!r} is too large for floating point", row)
        return values

    return run(evaluate, None)
