"""More terms than rows: solve the dual problem, which has a column for each row.

Under an L2 penalty, or with none if the least coefficients are wanted, the coefficients c lie in
the span of the rows: any part across it would add to the norm and change no fitted value. Let D
hold the terms in each row; beside an intercept, less those in the first row, which is the origin.
Let the columns of V be an orthonormal basis of the span of D's rows. Then

    c = V·u,    ‖c‖ = ‖u‖,    D·c = (D·V)·u,

so any such model can be fitted to the few columns D·V, with the same penalty, for the coefficients
u. V comes from Gram-Schmidt on Dᵀ, in which the rows have become the columns.

>>> dual = dual_problem(Data([[1.0], [2.0], [2.0]] * 30, [[9.0]], None, 1), linear_terms(90, False))
>>> round(dual.data.X[0][0] ** 2, 9)
270.0
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ..core.algebra import as_design, product, scaled_columns
from ..core.columns import finite_ranges, take, transpose
from ..core.elimination import Elimination, check_unknown_count
from ..core.records import FEW_ULPS, Data, Matrix, Record, Vector
from ..design.basis import MOST_SCALE_EXPONENT, Basis, identity_basis, unscaled_basis
from ..design.coefficients import Fit, Predictor, predict
from ..design.loops import UNWEIGHTED, cross_products, design, design_times
from ..design.moments import terms_as_columns
from ..design.terms import Terms, linear_terms
from .dependence import DATA_ROUNDING
from .normal_equation import gram_schmidt, needed_replacements, summed

#: Up to this many terms the ordinary way is quick, however few the rows are.
NARROW_ENOUGH = 64
#: The variance inflation that Gram-Schmidt may leave. V is then orthonormal to 13 digits.
MOST_INFLATION = 1e3
#: Summands cⱼ·xⱼ this much larger than the fitted values leave those 10 digits.
MOST_CANCELLATION = 1e6
#: Beyond this many terms the ordinary way is too slow, even if it would keep more digits.
ALWAYS_WIDE = 1000
#: The powers of a column lose digits as they are computed, if it is this many ranges from 0.
FAR_FROM_ZERO = 100
#: Entries between these sizes can be multiplied and summed without scaling.
LEAST_ENTRY, GREATEST_ENTRY = 1e-40, 1e40
#: What each further round of Gram-Schmidt gains.
DIGITS_PER_ROUND = 14


class Dual(Record):
    """The smaller problem, and what it takes to carry its fit back."""

    data: Data  # Its features are the columns of D·V.
    terms: Terms  # Just those columns, and the intercept if there is one.
    original: Terms  # The user's terms.
    origin: list[float]  # The row that was subtracted from all.
    V: Matrix
    units: Vector  # What each term was multiplied by, to standardise it. Empty if it was not.
    spreads: Vector  # How far each term reaches from the origin.

    def slopes(self, U: Matrix) -> Matrix:
        """The coefficients c of the original terms for each u in U, both without an intercept."""
        C = product(self.V, U)
        return [multiply(c, self.units) for c in C] if self.units else C

    def keeps_digits(self, fit: Fit) -> bool:
        """Whether a fit of the smaller problem keeps its digits in the original terms.

        Rows that are all but dependent can call for huge coefficients, whose summands cancel.
        Then the original problem must be solved in the ordinary way.
        """
        f = fit.predictor
        slopes = self.slopes([u[1:] for u in f.coefficients])
        fitted = predict(f, self.data.X, self.data.n)
        return all(
            dot(list(map(abs, c)), self.spreads) <= MOST_CANCELLATION * max(map(abs, values))
            for c, values in zip(slopes, fitted)
        )

    def widened(self, fit: Fit, penalised: bool) -> Fit:
        """A fit of the smaller problem, in the original terms.

        Without a penalty, all its coefficients count as unidentified.
        """
        terms = self.original
        U = fit.predictor.coefficients  # Each has the intercept first, or a 0 in its place.
        slopes = list(map(list, self.slopes([u[1:] for u in U])))
        C = [[u[0] - dot(c, self.origin), *c] for u, c in zip(U, slopes)]
        basis = unscaled_basis(terms)
        if terms.is_linear:  # Predictions cancel less if they are made from x - origin.
            basis = basis.replace(shift=self.origin)
            B = [[u[0], *c] for u, c in zip(U, slopes)]
        else:
            B = C
        B = [list(b) if terms.intercept else b[1:] for b in B]
        f = Predictor(basis=basis, b=B, low=[], coefficients=C)
        p = terms.slope_count
        if penalised:
            return Fit(f, rank=p, unidentified=[])
        return Fit(f, rank=fit.rank, unidentified=list(range(p + 1)))


def is_wide(data: Data, terms: Terms) -> bool:
    """Whether the dual problem is the quicker one to solve, and loses no digits that matter."""
    if terms.slope_count <= max(data.n, NARROW_ENOUGH):
        return False
    if terms.is_linear or terms.slope_count > ALWAYS_WIDE:
        return True
    low, _, high = finite_ranges(data.without_targets())
    return all(abs(a) <= FAR_FROM_ZERO * (b - a) or a == b for a, b in zip(low, high))


def dual_problem(data: Data, terms: Terms, deviations: Vector = ()) -> Dual:
    """The narrow problem for these terms; with `deviations`, for the terms divided by them."""
    units = [1 / sd if sd else 0.0 for sd in deviations]
    check_unknown_count(data.n)
    p = terms.slope_count
    table, _ = terms_as_columns(data, terms)  # With a column for each term.
    table = table.without_targets()
    low, _, high = finite_ranges(table)
    origin = list(transpose(take(table.X, [0]))[0]) if terms.intercept else [0.0] * p
    # Only terms beside an intercept are shifted, so one is made and its column is dropped.
    from_origin = Basis(linear_terms(p, intercept=True), origin, scale=[1.0] * p, replacements=[])
    D = design(table, from_origin, UNWEIGHTED)[1:]
    spreads = [b - x if b - x > x - a else x - a for a, x, b in zip(low, origin, high)]
    # A term that varies only by rounding has no size.
    sizes = [spread if spread > FEW_ULPS * abs(x) else 0.0 for spread, x in zip(spreads, origin)]
    if units:
        D = scaled_columns(D, units)
        sizes = multiply(sizes, units)
    rows = transpose(D)
    V: Matrix = [[0.0] * p]
    if any(sizes):
        spanning = rows[1:] if terms.intercept else rows  # The origin's own row is all zeros.
        largest_sizes = sorted(filter(None, sizes))[-data.n :]
        V = orthonormal_basis(spanning, largest_sizes)
    # The cross-products of the rows with each other come first, and then those with V: D·V.
    products, _ = cross_products(as_design(rows, V), identity_basis(data.n))
    return Dual(
        data=data.replace(X=products[data.n :]),
        terms=linear_terms(len(V), terms.intercept),
        original=terms,
        origin=origin,
        V=V,
        units=units,
        spreads=spreads,
    )


def orthonormal_basis(vectors: Matrix, sizes: list[float]) -> Matrix:
    """Orthonormal vectors that span what these do.

    `sizes` are the sizes of the largest coordinates, about one for each vector, in rising order.
    """
    least, greatest = sizes[0], sizes[-1]
    count = len(vectors)
    if not LEAST_ENTRY < greatest < GREATEST_ENTRY:
        scale = 0.5 ** max(math.frexp(greatest)[1], -MOST_SCALE_EXPONENT)
        vectors = scaled_columns(vectors, [scale] * count)
        least *= scale
        greatest *= scale
    parts: list[Data] = [as_design(vectors)]
    # A regression of one vector on the others fits the largest coordinates exactly, rounding and
    # all. So only the rounding of the smaller ones is left in the residual of a dependent vector.
    tolerances = [(DATA_ROUNDING * least) ** 2 * len(vectors[0])] * count

    def gram_schmidt_from(start: Basis) -> tuple[Basis, Elimination]:
        S = summed(parts, start).products
        return gram_schmidt(parts, start, S, tolerances, most_inflation=MOST_INFLATION)

    basis, elimination = gram_schmidt_from(identity_basis(count))
    # A term in far larger units needs far smaller errors in V. So replace every vector by its
    # residual from the earlier ones, again and again.
    for _ in range(int(math.log10(greatest / least) / DIGITS_PER_ROUND)):
        residuals = needed_replacements(elimination, most_inflation=0.0)
        basis = basis.replace(replacements=basis.replacements + residuals)
        basis, elimination = gram_schmidt_from(basis)
    # The root F has F·Fᵀ = the inverse of the cross-products, so it makes the vectors orthonormal.
    return design_times(parts[0], basis, elimination.root)
