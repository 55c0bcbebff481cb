"""From `degree`, `terms` and the features to the terms of the model: products of columns.

>>> evaluate_term("sqrt(area) * rooms^-1", {"area": [16, 81], "rooms": [2, 3]})
[2.0, 3.0]
"""

from __future__ import annotations

import math
import sys

from ..backends import run
from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import apply_function, bends, check_all_finite, finite_ranges
from ..numerics.core.records import Data, Record
from ..numerics.design.terms import Terms, arrange, linear_terms
from ..reference.errors import DataError
from .encoding import MOST_DUMMY_CELLS
from .features import BOOLEAN, CATEGORY, Feature, Schema, default_names, features_of
from .inputs import read, refuse_non_finite
from .parameters import flag, whole
from .products import (
    BASELINE,
    RECIPROCAL,
    Added,
    Bend,
    Columns,
    Effect,
    check_count,
    needed_parts,
    plain_meanings,
)
from .products import MOST_TERMS as MOST_TERMS
from .products import Factor as Factor
from .terms import DOMAINS, HIGHEST_POWER, names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Matrix, Vector
    from .products import Knots, Product


class Layout(Record):
    degree: int
    extra: tuple[str, ...]  # The `terms` parameter.
    names: list[str]  # Of each term.
    functions: list[Added]
    terms: Terms
    baseline_products: bool  # Whether a product may take in a baseline. Before format 3, none did.
    knots: Knots = ()

    def is_plain(self) -> bool:
        """Whether the terms are just the features."""
        return self.terms.is_linear and not self.functions


known: dict[tuple[Any, ...], Layout] = {}


def check_terms(extra: Any) -> tuple[str, ...]:
    if isinstance(extra, str) or not hasattr(extra, "__len__"):
        raise TypeError(f'terms must be a list of strings, such as ["x1*x2"], not {extra!r}')
    for text in extra:
        if not isinstance(text, str):
            raise TypeError(f'each of terms must be a string, such as "x1*x2", not {text!r}')
    return tuple(map(str, extra))


def check_cells(rows: int, terms: int) -> None:
    """Refuse terms that would take too much memory, if each is written out as a column."""
    if rows * terms > MOST_DUMMY_CELLS:
        raise DataError(
            f"{rows:,} rows of {terms:,} terms would pass the limit of {MOST_DUMMY_CELLS:,} cells: "
            "use fewer terms or categories, or fewer rows"
        )


def lay_out(
    names: list[str] | None,
    width: int,
    degree: Any,
    extra: Any,
    intercept: Any,
    schema: Schema | None = None,
    baseline_products: bool = True,
    knots: Knots = (),
) -> Layout:
    """`names` and `width` are those of the columns of numbers, which `schema` may explain."""
    degree, intercept = whole("degree", degree, 0, HIGHEST_POWER), flag("fit_intercept", intercept)
    extra = check_terms(extra)
    features = schema or (tuple(names) if names else width)
    key = features, degree, extra, intercept, baseline_products, knots
    layout = known.get(key)
    if layout is None:
        if len(known) > 16:
            known.clear()
        if degree == 1 and not extra:
            check_count(width)
            names, terms = list(names or default_names(width)), linear_terms(width, intercept)
            layout = Layout(1, (), names, [], terms, baseline_products)
        else:
            layout = build(features_of(schema, names, width), *key[1:])
        known[key] = layout
    return layout


def build(
    features: Sequence[Feature],
    degree: int,
    extra: tuple[str, ...],
    intercept: bool,
    baseline_products: bool,
    knots: Knots,
) -> Layout:
    columns = Columns(features, baseline_products, knots)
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
    if baseline_products:
        each = needed_parts(columns, extra, effects_of(named, columns, degree, intercept))
    else:
        each = list(map(columns.parts, extra))
    written = set(named)  # The straight line of a spline may be one of these too.
    for term, parts in zip(extra, each):
        for part in parts:
            product = columns.product(part, term)
            if product in written and not part.is_line_of_spline:
                raise ValueError(
                    f"the term {term!r} is in the model already, as {named[product]!r}"
                )
            named.setdefault(product, part.name)
            if not part.is_line_of_spline:
                written.add(product)
        check_count(len(named))
    for feature in columns.categories.values():
        if feature.baseline is None and not baseline_products:
            drop_redundant(named, [columns.numbers[name] for name in feature.column_names()])
    if not named:
        raise ValueError("degree=0 leaves only the terms, and there are none")
    if len(set(named.values())) < len(named):
        raise ValueError("a feature has the name of one of the terms: rename the feature")
    terms = arrange(list(named), len(columns.names) + len(columns.functions), intercept)
    names = list(named.values())
    return Layout(degree, extra, names, columns.functions, terms, baseline_products, knots)


def effects_of(
    named: dict[Product, str], columns: Columns, degree: int, intercept: bool
) -> set[Effect]:
    """What the model has before any of `terms`: the powers, the categories, and a constant."""
    effects = {Effect(product, frozenset()) for product in named}
    if degree:
        effects |= {Effect((), frozenset([name])) for name in columns.categories}
    # Without an intercept, the constant falls to a feature that has no baseline, if there is one.
    if intercept or degree or all(f.baseline is not None for f in columns.categories.values()):
        effects.add(Effect((), frozenset()))
    return effects


def drop_redundant(named: dict[Product, str], dummies: list[int]) -> None:
    """Leave out the product that format 2 did, of a feature that has no baseline.

    Its columns add up to 1, so their products with a term add up to that term. Where the model has
    that too, the first product goes.
    """
    for product in [product for product in named if dummies[0] in product]:
        rest = tuple(j for j in product if j != dummies[0])
        if rest in named and all(tuple(sorted((*rest, j))) in named for j in dummies):
            del named[product]


def with_functions(layout: Layout, X: Matrix, n: int) -> Matrix:
    """X and, after it, the columns that the terms need, such as log(x1)."""
    if not layout.functions:
        return X
    columns = list(X)
    check_all_finite(Data(columns, [], None, n))
    for function, arguments, term, meaning in layout.functions:
        given = [columns[j] for j in arguments]
        if function == BASELINE:
            columns.append(weighted_sum([1.0] + [-1.0] * len(given), [[1.0] * n, *given]))
        elif isinstance(meaning, Bend):
            columns.append(bends(given[0], *meaning.knots))
        else:
            check_domain(function, given[0], term)
            columns.append(apply_function(function, given[0]))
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
    return plain_meanings(features) + [added.meaning for added in layout.functions]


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
        refuse_non_finite(given, "X")
        layout = lay_out(names, len(names), 0, [term], False)
        columns = with_functions(layout, given.columns, given.rows)
        values = [math.prod(row) for row in zip(*(columns[j] for j in layout.terms.products[0]))]
        if not all(map(math.isfinite, values)):
            row = next(i for i, x in enumerate(values) if not math.isfinite(x))
            raise DataError(f"the term {term!r} is too large for floating point", row)
        return values

    return run(evaluate, None)
