"""More terms than rows: solve the smaller problem.

Under an L2 penalty, or none and the least norm, the coefficients lie in the span of the rows:
any part across it would add to the norm and change no fitted value. Let D hold the rows (less the
first, beside an intercept) and let the vectors Dᵀr be an orthonormal basis of that span. Then

    c = Σₖ uₖ·Dᵀrₖ,    ‖c‖ = ‖u‖,    D·c = Σₖ uₖ·(DDᵀ)rₖ,

so any such model can be fitted to the few columns (DDᵀ)rₖ, with the same penalty.

>>> narrow = Narrow(Data([[1.0], [2.0], [2.0]], [[9.0]], None, 1), plain_terms(3, False))
>>> [round(c, 12) for c in narrow.function([[0.0, 9.0 / narrow.data.X[0][0]]]).coefficients[0]]
[0.0, 1.0, 2.0, 2.0]
"""

from __future__ import annotations

import math

from .design import (
    combine,
    cross_products,
    design_columns,
    exact_combine,
    exact_cross_products,
    weighted_sum,
)
from .exact import ONE, fixed, mix
from .gauss_jordan import gauss_jordan, inflation
from .least_squares import Fit, check_size
from .linear import Linear, remainder
from .records import TIE, Data, Ints, Matrix
from .systems import System
from .tables import dot, ranges, take, transpose
from .terms import Basis, Terms, check_finite, plain_terms, unit_basis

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
        self.original, self.data = terms, data.replace(X=[])
        p, n = len(terms.products), data.n
        low, _, high = ranges(data, 1)
        check_finite(low)
        table = data.replace(Y=[])
        if not terms.plain:
            table = table.replace(X=design_columns(table, unit_basis(terms, 0))[1:])
            low, _, high = ranges(table, 1)
        sizes = [max(b, -a) for a, b in zip(low[:p], high)]
        spreads = [b - a for a, b in zip(low[:p], high)] if terms.intercept else sizes
        largest = max(spreads if terms.plain else sizes)  # Products were rounded at their size.
        varying = [spread for spread, size in zip(spreads, sizes) if spread > TIE * size]
        if not (
            varying and math.isfinite(sum(low)) and 1e-300 < largest <= UNIT_RATIO * min(varying)
        ):
            return
        self.first = list(transpose(take(table.X, [0]))[0]) if terms.intercept else [0.0] * p
        self.scale = 0.5 ** math.frexp(largest)[1]
        self.shifted = Basis(
            terms if terms.plain else plain_terms(p, True), self.first, [self.scale] * p
        )
        self.rows = Data(transpose(design_columns(table, self.shifted)[1:]), [], None, p)
        self.each_row = unit_basis(plain_terms(n, False), 0)
        # How far rounding may have moved a row: see `Equation.noise`.
        self.noise = self.scale * (TIE * math.hypot(*sizes) + 1e-14 * math.hypot(*spreads))
        self.R: Ints = []
        columns = self.orthonormal_columns()
        units = Basis(plain_terms(len(columns), True), [0.0] * n, [1 / self.scale] * n)
        self.data = data.replace(X=design_columns(Data(columns, [], None, n), units)[1:])
        self.terms = plain_terms(len(columns), terms.intercept)

    def orthonormal_columns(self) -> Matrix:
        """The columns (DDᵀ)rₖ. Row i of the data is column i + 1 of the design `each_row`."""
        n, unused = self.data.n, 2 if self.original.intercept else 1
        K = cross_products(self.rows, self.each_row)
        done = gauss_jordan(K, [math.inf] * unused + [0.0] * (n + 1 - unused), 0.0)
        # The vectors Dᵀr are then orthonormal to 12 digits, and no row is another's rounding.
        if inflation(done) <= 1e4 and self.noise * n * math.sqrt(max(done.variances)) < 1:
            self.root = done.root[unused:]
            images = combine(Data(K[1:], [], None, n + 1), self.each_row, self.root)
            return take(images, range(1, n + 1))
        exact = [row[1:] for row in exact_cross_products(self.rows, self.each_row)[1:]]
        system = System(exact, [self.noise] * n)
        system.orthogonalise()
        self.R, self.one = system.root(), system.one
        return [[a / (ONE * self.one) for a in mix(r, exact)] for r in self.R]

    def widen(self, fit: Fit, penalty: float) -> Fit:
        """The fit in the original terms. Without a penalty the data fix none of them."""
        p, f = len(self.original.products), self.function(fit.function.coefficients)
        return Fit(f, p, []) if penalty else Fit(f, fit.rank, list(range(p + 1)))

    def function(self, coefficients: Matrix) -> Linear:
        """The function of the original terms, given the coefficients of the smaller problem."""
        C = []
        for constant, *u in coefficients:
            if self.R:
                exponent = math.frexp(max(map(abs, u)))[1]
                a = [0, *mix([fixed(math.ldexp(x, -exponent)) for x in u], self.R)]
                one = ONE * self.one
                high = [math.ldexp(x / one, exponent) for x in a]
                low = [remainder(x, one, exponent, h) for x, h in zip(a, high)]
                c = exact_combine(self.rows, self.each_row, [high], [low])[0]
            else:
                c = combine(self.rows, self.each_row, [weighted_sum(u, self.root)])[0]
            C.append([constant, *c])
        plain = [[c[0] - dot(c[1:], self.first), *c[1:]] for c in C]
        if not self.original.plain:
            return Linear(unit_basis(self.original, 0), plain, [], plain)
        B = [[c[0], *(x / self.scale for x in c[1:])] for c in C]
        return Linear(self.shifted, B, [], plain)
