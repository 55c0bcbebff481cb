"""The columns of a model's terms, from `factors_`, and the same with their features shifted.

The powers of a year all but coincide. A fit can be far from the optimum although none of their
coefficients can gain by moving alone. The powers of (year - 2000) differ, and show it.
"""

from __future__ import annotations

import itertools
import math

from ..numerics.core.records import Record
from ..reference.arithmetic import multiply
from ..reference.errors import DataError
from ..reference.optimality import ROUNDING_ERROR
from ..reference.splines import bend

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..reference.arithmetic import Vector
    from ..tables.features import Feature
    from ..tables.products import Factor
    from .rows import Rows

    #: The column of each feature, by its number and its category, which is None for a number.
    Columns = dict[tuple[int, Any], Vector]


class ShiftedTerm(Record):
    """A term whose features are measured from their middles, in units of their ranges."""

    term: int  # Its number, where the intercept is 0.
    z: Vector
    multiples: dict[int, float]  # Of the terms that add up to it.
    rounding: float  # How far the rounding of the features may have moved z.


def columns_by_meaning(features: list[Feature], rows: Rows) -> Columns:
    columns: Columns = {}
    given = iter(rows.columns)
    for k, feature in enumerate(features):
        own = [next(given) for _ in feature.column_names()]
        categories: list[Any] = feature.with_columns() or [None]
        columns.update(zip(((k, category) for category in categories), own))
        if feature.baseline is not None:
            columns[k, feature.baseline] = [1 - sum(row) for row in zip([0.0] * len(rows.w), *own)]
    return columns


def product_of(factors: Sequence[Factor], columns: Columns, n: int) -> list[float]:
    z = [1.0] * n
    for feature, function, power, category, *knots in factors:
        x = columns[feature, category]
        if knots:
            x = [bend(x_i, *knots[0]) for x_i in x]
        elif function:
            x = list(map(getattr(math, function), x))
        x = [1 / x_i for x_i in x] if power < 0 else x
        for _ in range(abs(power)):
            z = multiply(z, x)
    return z


def term_columns(model: Any, columns: Columns, n: int) -> Iterator[list[float]]:
    for term, factors in zip(model.term_names_, model.factors_):
        z = product_of(factors, columns, n)
        if not all(map(math.isfinite, z)):
            raise DataError(f"the term {term!r} is too large to audit in floating point")
        yield z


def shifted_terms(model: Any, columns: Columns, n: int) -> Iterator[ShiftedTerm]:
    """Those that are combinations of the model's terms, which hold all their lower powers."""
    places = {frozenset(factors): j for j, factors in enumerate(model.factors_, 1)}
    if model.fit_intercept:
        places[frozenset()] = 0
    for factors, j in places.items():
        bare = [f for f in factors if f.category is None and not f.function and f.power > 0]
        others = factors.difference(bare)
        if not bare or len(others) + sum(f.power for f in bare) < 2:
            continue
        lower = {}
        for powers in itertools.product(*(range(f.power + 1) for f in bare)):
            term = others.union(f.replace(power=k) for f, k in zip(bare, powers) if k)
            if term not in places:
                break
            lower[places[term]] = powers
        else:
            yield shifted(j, bare, product_of(list(others), columns, n), lower, columns)


def shifted(
    term: int, bare: list[Factor], z: Vector, lower: dict[int, tuple[int, ...]], columns: Columns
) -> ShiftedTerm:
    """z times each ((x - middle) / unit)^power. The binomial theorem gives the `lower` terms."""
    multiples, rounding = dict.fromkeys(lower, 1.0), 0.0
    for i, (feature, _, power, _) in enumerate(bare):
        x = columns[feature, None]
        middle, unit = sorted(x)[len(x) // 2], max(x) - min(x) or 1.0
        z = multiply(z, [((x_i - middle) / unit) ** power for x_i in x])
        rounding += ROUNDING_ERROR * power * abs(middle) / unit
        for j, powers in lower.items():
            k = powers[i]
            multiples[j] *= math.prod([-middle / unit] * (power - k) + [1 / unit] * k)
            multiples[j] *= math.comb(power, k)
    return ShiftedTerm(term, z, multiples, rounding)
