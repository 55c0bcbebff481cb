"""The knots of a spline, learnt from the training rows as categories are.

>>> knots_of([1.0, 2.0, 4.0, 8.0, 16.0], 2, "spline(x, 2)")
(1.0, 4.0, 16.0)
"""

from __future__ import annotations

from ..numerics.core.columns import check_finite, extremes, ones
from ..numerics.core.order_statistics import quantile
from ..reference.errors import DataError
from ..reference.quantiles import sample_quantile
from .terms import read_term
from .text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..numerics.core.records import Matrix, Vector
    from .products import Knots


def learn_knots(terms: Sequence[str], names: Sequence[str], X: Matrix) -> Knots:
    """Those of each spline in the terms. The layout will refuse a name that is no column."""
    splines = {(f.name, f.df): term for term in terms for f in read_term(term) if f.df}
    return tuple(
        (name, knots_of(X[names.index(name)], df, term))
        for (name, df), term in splines.items()
        if name in names
    )


def knots_of(x: Vector, df: int, term: str) -> tuple[float, ...]:
    """The least value, df - 1 evenly spaced quantiles, and the greatest.

    If ties make some of those equal, they are the quantiles of the distinct values.
    """
    low, high = extremes(x)
    check_finite([low])
    distinct: set[float] = set()
    for value in x:
        distinct.add(value)
        if len(distinct) > df:
            break
    else:
        allowed = f"at most {counted(len(distinct) - 1, 'degree')} of freedom"
        has = counted(len(distinct), "distinct value")
        raise DataError(f"the term {term!r} has too few values: {has} allow {allowed}")
    w = ones(len(x))
    knots = low, *(sample_quantile(x, w, k / df, quantile) for k in range(1, df)), high
    if len(set(knots)) < len(knots) and len(values := sorted(set(x))) < len(x):
        return knots_of(values, df, term)
    if len(set(knots)) < len(knots) or not high - low < float("inf"):
        raise DataError(f"the values in the term {term!r} are too close or too far apart for knots")
    return knots
