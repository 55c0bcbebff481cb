"""The cross-products S = ZᵀWZ, which are all that least squares needs to know of the rows.

>>> from .terms import plain_terms
>>> moments = quick_moments(Data([[1.0, 2.0, 4.0]], [], None, 3), plain_terms(1, True))
>>> moments.basis.shift, moments.S
([2.0], [[3.0, 1.0], [1.0, 5.0]])
"""

from __future__ import annotations

from ..reference.errors import DataError
from .columns import Ranges, ranges, sampled_ranges
from .design import cross_products, exact_cross_products
from .records import Data, Matrix, Record
from .terms import Basis, Terms, choose_basis, shifts

#: A square matrix of this size takes 200 MB, and its inversion 10¹¹ operations.
MOST_UNKNOWNS = 5000


class Moments(Record):
    basis: Basis
    ranges: Ranges
    S: Matrix  # With the targets; in doubles, or in fixed point.
    n: int
    literal: bool  # Whether to take the data as free of rounding: see `equation.exact_equation`.


def check_size(unknowns: int) -> None:
    if unknowns > MOST_UNKNOWNS + 1:
        raise DataError(
            f"this fit would solve for {unknowns:,} coefficients at once, and the limit is "
            f"{MOST_UNKNOWNS:,}: use fewer features or terms"
        )


def quick_moments(data: Data, terms: Terms) -> Moments:
    """One pass over the data. A sample of the rows gives the shifts, and nothing is scaled."""
    check_size(len(terms.products) + len(data.Y))
    sampled = sampled_ranges(data)
    basis = Basis(terms, shifts(terms, sampled[1]), [1.0] * len(sampled[1]))
    return Moments(basis, sampled, cross_products(data, basis), data.n, False)


def exact_moments(data: Data, terms: Terms) -> Moments:
    check_size(len(terms.products) + len(data.Y))
    whole = ranges(data, 1)
    basis = choose_basis(terms, whole)
    return Moments(basis, whole, exact_cross_products(data, basis), data.n, False)
