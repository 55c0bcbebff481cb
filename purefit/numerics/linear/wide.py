"""More terms than rows: solve the dual problem, which has a column for each row.

Under an L2 penalty, or none and the least norm, the coefficients lie in the span of the rows:
any part across it would add to the norm and change no fitted value. Let D hold the rows (less the
first, beside an intercept), and let the columns of V be an orthonormal basis of their span. Then

    c = V·u,    ‖c‖ = ‖u‖,    D·c = (D·V)·u,

so any such model can be fitted to the few columns D·V, with the same penalty. V comes from the
normal equation of Dᵀ, in which the rows have become the columns.

>>> dual = dual_problem(Data([[1.0], [2.0], [2.0]] * 30, [[9.0]], None, 1), linear_terms(90, False))
>>> round(dual.data.X[0][0] ** 2, 9)
270.0
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ..core.algebra import as_rows, product, scaled_columns
from ..core.columns import finite_ranges, take, transpose
from ..core.elimination import check_size
from ..core.records import TIE, Data, Matrix, Record, Vector
from ..design.basis import Basis, identity_basis, unit_basis
from ..design.coefficients import Fit, Predictor, predict
from ..design.loops import combine, cross_products, design
from ..design.moments import written_out
from ..design.terms import Terms, linear_terms
from .dependence import PRINTED
from .normal_equation import gram_schmidt, needed_replacements, summed

#: Up to this many terms the ordinary way is quick, however few the rows are.
NARROW_ENOUGH = 64
#: V is then orthonormal to 13 digits.
MOST_INFLATION = 1e3
#: Effects this much larger than the fitted values leave those 10 digits.
MOST_CANCELLATION = 1e6


class Dual(Record):
    data: Data  # The smaller problem.
    terms: Terms
    original: Terms
    origin: list[float]  # The row that was subtracted from all.
    V: Matrix
    units: Vector  # What each term was multiplied by, to standardise it. Empty if it was not.
    spreads: Vector  # How far each term reaches from the origin.

    def slopes(self, small: Matrix) -> Matrix:
        """The coefficients of the original terms, for each vector of the dual's."""
        C = product(self.V, small)
        return [multiply(c, self.units) for c in C] if self.units else C

    def holds(self, fit: Fit) -> bool:
        """Whether doubles can carry the fit back. If not, the ordinary way must be taken.

        Rows that are all but dependent can call for huge coefficients, whose effects cancel.
        """
        f = fit.predictor
        slopes = self.slopes([u[1:] for u in f.coefficients])
        fitted = predict(f, self.data.X, self.data.n)
        return all(
            dot(list(map(abs, c)), self.spreads) <= MOST_CANCELLATION * max(map(abs, values))
            for c, values in zip(slopes, fitted)
        )

    def widened(self, fit: Fit, penalised: bool) -> Fit:
        """The fit in the original terms. Without a penalty all count as unidentified."""
        terms, small = self.original, fit.predictor.coefficients
        slopes = list(map(list, self.slopes([u[1:] for u in small])))
        C = [[u[0] - dot(c, self.origin), *c] for u, c in zip(small, slopes)]
        basis, B = unit_basis(terms), C
        if terms.linear:
            basis, B = basis.replace(shift=self.origin), [[u[0], *c] for u, c in zip(small, slopes)]
        f = Predictor(basis, [b[not terms.intercept :] for b in B], [], C)
        p = len(terms.products)
        return Fit(f, p, []) if penalised else Fit(f, fit.rank, list(range(p + 1)))


def is_wide(data: Data, terms: Terms) -> bool:
    """Whether it pays, and loses nothing, to write out the terms and work on the rows."""
    if len(terms.products) <= max(data.n, NARROW_ENOUGH):
        return False
    if terms.linear or len(terms.products) > 1000:
        return True
    # Powers of a column that is far from 0 lose digits as they are written out.
    low, _, high = finite_ranges(data.without_targets())
    return all(abs(a) <= 100 * (b - a) or a == b for a, b in zip(low, high))


def dual_problem(data: Data, terms: Terms, deviations: Vector = ()) -> Dual:
    """The narrow problem for these terms; with `deviations`, for the terms divided by them."""
    units = [1 / sd if sd else 0.0 for sd in deviations]
    check_size(data.n)
    table, p = written_out(data, terms)[0].without_targets(), len(terms.products)
    low, _, high = finite_ranges(table)
    origin = list(transpose(take(table.X, [0]))[0]) if terms.intercept else [0.0] * p
    D = design(table, Basis(linear_terms(p, True), origin, [1.0] * p, []), False)[1:]
    spreads = [b - x if b - x > x - a else x - a for a, x, b in zip(low, origin, high)]
    sizes = [s if s > TIE * abs(x) else 0.0 for s, x in zip(spreads, origin)]
    if units:
        D, sizes = scaled_columns(D, units), multiply(sizes, units)
    rows = transpose(D)
    V: Matrix = [[0.0] * p]
    if any(sizes):
        V = orthonormal_basis(rows[terms.intercept :], sorted(filter(None, sizes))[-data.n :])
    # D·V, as the cross-products of the rows with V.
    images = cross_products(as_rows(rows, V), identity_basis(data.n))[0][data.n :]
    small = data.replace(X=images)
    return Dual(small, linear_terms(len(V), terms.intercept), terms, origin, V, units, spreads)


def orthonormal_basis(vectors: Matrix, sizes: list[float]) -> Matrix:
    """Of the span of the vectors. `sizes` are those of their largest entries, in order."""
    least, greatest = sizes[0], sizes[-1]
    scale, count = 0.5 ** max(math.frexp(greatest)[1], -1000), len(vectors)
    basis = identity_basis(count)
    if not 1e-40 < greatest < 1e40:
        vectors = scaled_columns(vectors, [scale] * count)
        least, greatest = least * scale, greatest * scale
    # The largest entries are fitted exactly, and so is their noise. That of the others is left.
    parts: list[Data] = [as_rows(vectors)]
    noise = [(PRINTED * least) ** 2 * len(vectors[0])] * count
    basis, elimination = gram_schmidt(
        parts, (), basis, summed(parts, basis).S, noise, MOST_INFLATION
    )
    # A term in far larger units needs far smaller errors in V. Each round gains 14 digits.
    for _ in range(int(math.log10(greatest / least) / 14)):
        basis = basis.replace(
            replacements=basis.replacements + needed_replacements(elimination, 0.0)
        )
        basis, elimination = gram_schmidt(
            parts, (), basis, summed(parts, basis).S, noise, MOST_INFLATION
        )
    return combine(parts[0], basis, elimination.root)
