"""Terms that are combinations of others in the whole table, exactly or nearly.

Such a term would spoil the normal equation of every locally weighted fit. It is left out, since a
fit depends only on the span of its terms. A term is a product of two factors, and is written as the
pair of their numbers: 0 is the constant 1, and j is feature j. X is a list of columns.

>>> independent_basis([[0.0, 1.0, 1.0, 0.0]], 2, [1.0])  # A 0/1 feature is its own square.
[(0, 0), (0, 1)]
"""

from __future__ import annotations

from ..core.columns import full_ranges, take
from ..core.elimination import LEAST_PIVOT_SHARE, gauss_jordan
from ..core.records import Data, Matrix, Vector
from ..design.basis import scaled_basis
from ..design.loops import cross_products
from ..design.terms import linear_terms
from .polynomials import LocalPolynomial, Terms, polynomial_terms
from .thresholds import PRECISE
from .weighted_lu import independent_terms

#: Rows are taken in batches of so many for each term. One batch mostly shows all to be independent.
ROWS_PER_TERM = 8
#: A feature is a near copy if regression on others leaves under this share of its sum of squares.
NEAR_COPY = 1e-11


def independent_basis(X: Matrix, degree: int, spans: Vector) -> Terms:
    """As few terms as span the polynomials on these rows. `spans` has the range of each feature."""
    terms, n = polynomial_terms(len(X), degree), len(X[0])
    batches, spanning = 1 + n // (ROWS_PER_TERM * len(terms)), list[int]()
    for first in range(batches):
        # The pivot rows so far span all the rows so far, and stand in for them.
        rows = [*spanning, *range(first, n, batches)]
        batch = Data(X=take(X, rows), Y=[], w=None, n=len(rows))
        # The terms are measured in the spans. No row is weighted, so the bandwidth does not matter.
        polynomial = LocalPolynomial(points=batch, terms=terms, tau=spans, unit=spans)
        pivots = independent_terms(polynomial, PRECISE)  # Each term's row, or -1 if dependent.
        spanning = [rows[k] for k in pivots if k >= 0]
        if len(spanning) == len(terms):
            break
    return [term for term, k in zip(terms, pivots) if k >= 0]


def near_copies(X: Matrix) -> list[int]:
    """The numbers of those independent features that earlier ones predict to over 5 digits."""
    data = Data(X=X, Y=[], w=None, n=len(X[0]))
    basis = scaled_basis(linear_terms(len(X), intercept=True), full_ranges(data))
    gram, _ = cross_products(data, basis)
    no_tolerances = [0.0] * (len(X) + 1)
    elimination = gauss_jordan(gram, no_tolerances, LEAST_PIVOT_SHARE)
    # After the intercept: each residual sum of squares, and the squares that cancelled to leave it.
    pivots, squares = elimination.pivots[1:], elimination.uncancelled[1:]
    return [j for j in range(len(X)) if pivots[j] < NEAR_COPY * squares[j]]
