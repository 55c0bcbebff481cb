"""More terms than rows: solve the smaller problem.

Under an L2 penalty, or none and the least norm, the coefficients lie in the span of the rows:
any part across it would add to the norm and change no fitted value. Let D hold the rows (less the
first, beside an intercept) and let the vectors Dᵀr be an orthonormal basis of that span. Then

    c = Σₖ uₖ·Dᵀrₖ,    ‖c‖ = ‖u‖,    D·c = Σₖ uₖ·(DDᵀ)rₖ,

so any such model can be fitted to the few columns (DDᵀ)rₖ, with the same penalty.

>>> from .least_squares import least_squares
>>> narrow = Narrow(Data([[1.0], [2.0], [2.0]], [[9.0]], None, 1), plain_terms(3, False))
>>> small, _ = least_squares(narrow.data, narrow.terms, 0.0)
>>> [round(c, 12) for c in narrow.widen(small, 0.0).function.coefficients[0]]
[0.0, 1.0, 2.0, 2.0]
"""

from __future__ import annotations

import math
from operator import neg, sub

from .columns import dot, finite_ranges, ranges, take, transpose
from .design import (
    as_it_is,
    combine,
    cross_products,
    design_columns,
    exact_combine,
    exact_cross_products,
    weighted_sum,
)
from .exact import in_two_doubles
from .gauss_jordan import gauss_jordan, inflation
from .linear import Fit, Linear
from .moments import check_size
from .records import TIE, Data, Matrix
from .systems import System
from .terms import Basis, Terms, plain_terms, unit_basis

#: Up to this many terms the ordinary way is quick, and it is exact in every coefficient.
NARROW_ENOUGH = 64
#: DDᵀ adds the squares of all terms. Exact to 32 digits, it keeps 12 of one 1e10 times smaller.
UNIT_RATIO = 1e10


def narrowed(data: Data, terms: Terms) -> Narrow | None:
    """The smaller problem, if there is one and it loses nothing."""
    if len(terms.products) <= max(data.n, NARROW_ENOUGH):
        return None
    check_size(data.n)
    narrow = Narrow(data, terms)
    return narrow if narrow.data.X else None


class Narrow:
    """`data` and `terms` are the smaller problem; it has no columns if it would lose digits."""

    def __init__(self, data: Data, terms: Terms) -> None:
        self.original, self.data, p = terms, data.replace(X=[]), len(terms.products)
        low, _, high = finite_ranges(data)
        table = data.replace(Y=[])
        if not terms.plain:
            table = table.replace(X=design_columns(table, unit_basis(terms, 0))[1:])
            low, _, high = ranges(table, 1)
        sizes = list(map(max, high[:p], map(neg, low)))
        spreads = list(map(sub, high[:p], low)) if terms.intercept else sizes
        largest = max(spreads if terms.plain else sizes)  # Products were rounded at their size.
        least = min([a for a, size in zip(spreads, sizes) if a > TIE * size], default=0.0)
        if not (math.isfinite(sum(low)) and 1e-300 < largest <= UNIT_RATIO * least):
            return
        self.first = list(transpose(take(table.X, [0]))[0]) if terms.intercept else [0.0] * p
        self.scale = 0.5 ** math.frexp(largest)[1]
        columns = terms if terms.plain else plain_terms(p, True)
        self.shifted = Basis(columns, self.first, [self.scale] * p)
        # How far rounding may have moved a row: see `Equation.rounding`.
        noise = self.scale * (TIE * math.hypot(*sizes) + 1e-14 * math.hypot(*spreads))
        self.V = Data(transpose(design_columns(table, self.shifted)[1:]), [], None, p)
        images = self.orthonormalise(table, noise)
        in_units = as_it_is(images).replace(scale=[1 / self.scale] * len(images.X))
        self.data = data.replace(X=combine(images, in_units, self.root))
        self.terms = plain_terms(len(self.root), terms.intercept)

    def orthonormalise(self, table: Data, noise: float) -> Data:
        """Choose V and the root so that the vectors V·r are orthonormal. Return the columns D·V.

        V starts as Dᵀ. If the rows are alike that makes V·r only roughly orthonormal, and those
        vectors become V for a second round.
        """
        n, unused = table.n, 2 if self.original.intercept else 1  # The constant, and a zero row.
        K = cross_products(self.V, as_it_is(self.V))
        done = gauss_jordan(K, [math.inf] * unused + [0.0] * (n + 1 - unused), 0.0)
        self.root, distinct = done.root[unused:], noise * n * math.sqrt(max(done.variances)) < 1
        if distinct and inflation(done) <= 1e4:  # Orthonormal to 12 digits.
            return Data(take(K[1:], range(1, n + 1)), [], None, n)
        rest: Matrix = [[0.0] * (n + 1)] * len(self.root)
        if not (distinct and inflation(done) <= 1e12):  # Not even to 4 digits.
            S = exact_cross_products(self.V, as_it_is(self.V))
            system = System([row[1:] for row in S[1:]], [noise] * n)
            self.root, rest = in_two_doubles([[0, *r] for r in system.root()], system.one)
        self.V = self.V.replace(X=exact_combine(self.V, as_it_is(self.V), self.root, rest))
        ridge = [math.inf] + [0.0] * len(self.V.X)
        self.root = gauss_jordan(cross_products(self.V, as_it_is(self.V)), ridge, 0.0).root[1:]
        return Data(combine(table, self.shifted, [[0.0, *v] for v in self.V.X]), [], None, n)

    def widen(self, fit: Fit, penalty: float) -> Fit:
        """The fit in the original terms. Without a penalty the data fix none of them."""
        small, p = fit.function.coefficients, len(self.original.products)
        C = combine(self.V, as_it_is(self.V), [weighted_sum(u[1:], self.root) for u in small])
        plain = [[u[0] - dot(c, self.first), *c] for u, c in zip(small, C)]
        f = Linear(unit_basis(self.original, 0), plain, [], plain)
        if self.original.plain:
            B = [[u[0], *[x / self.scale for x in c]] for u, c in zip(small, C)]
            f = Linear(self.shifted, B, [], plain)
        return Fit(f, p, []) if penalty else Fit(f, fit.rank, list(range(p + 1)))
