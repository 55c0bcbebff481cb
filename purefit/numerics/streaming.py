"""Least squares on more rows than memory holds: cross-products add.

Each piece of the data has its own basis, in which its cross-products are accurate. To add two
pieces, both are carried to a common basis, S → E·S·Eᵀ. That is done in fixed point, so it loses
nothing however far apart the pieces lie, and their order does not matter.

>>> from .equation import Equation
>>> from .moments import exact_moments
>>> from .terms import plain_terms
>>> rows = [Data([[x]], [[2 * x + 1]], None, 1) for x in (1e12, 1e12 + 1)]
>>> first, second = (exact_moments(row, plain_terms(1, True)) for row in rows)
>>> Equation(merge(first, second, 0, 0), 0.0).solve().function.coefficients
[[1.0, 2.0]]
"""

from __future__ import annotations

from operator import add

from .exact import congruence, doubled, fixed_matrix, reshift
from .moments import Moments
from .records import Data, Ints
from .terms import Basis, choose_basis, exponents


def merge(a: Moments, b: Moments, a_times: int, b_times: int) -> Moments:
    """The moments of the rows of both, with their weights doubled so many times."""
    (a_low, a_middle, a_high), (b_low, b_middle, b_high) = a.ranges, b.ranges
    share = b.n / (a.n + b.n)
    middle = [x if x == y else x * (1 - share) + y * share for x, y in zip(a_middle, b_middle)]
    ranges = list(map(min, a_low, b_low)), middle, list(map(max, a_high, b_high))
    basis = choose_basis(a.basis.terms, ranges)
    both = zip(carried(a, basis, a_times), carried(b, basis, b_times))
    return Moments(basis, ranges, [list(map(add, x, y)) for x, y in both], a.n + b.n, False)


def join(a: Data, b: Data, a_times: int, b_times: int) -> Data:
    """The same for rows that are still held as rows."""
    X, Y = ([[*u, *v] for u, v in zip(*pair)] for pair in ((a.X, b.X), (a.Y, b.Y)))
    w = [x * 2.0**times for part, times in ((a, a_times), (b, b_times)) for x in part.weights()]
    return Data(X, Y, w, a.n + b.n)


def carried(moments: Moments, basis: Basis, times: int) -> Ints:
    """The cross-products in another basis: rescaled first, and then shifted."""
    change = [new - old for new, old in zip(exponents(basis), exponents(moments.basis))]
    S = [
        [doubled(s, times + e + f) for s, f in zip(row, change)]
        for row, e in zip(fixed_matrix(moments.S), change)
    ]
    return congruence(reshift(basis, moments.basis.shift), S)
