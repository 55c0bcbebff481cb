"""Between a basis and the user's own terms, for penalties that cannot be moved to a basis.

The plain columns are the constant, and each of the user's terms scaled, less its value at the
shift. Their coefficients c have the zeros and the signs of the user's.
"""

from __future__ import annotations

import math
from operator import mul

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ..core.algebra import product, squared_lengths, weighted_sum
from ..core.columns import transpose
from ..core.elimination import Elimination
from ..core.records import DesignRows, Matrix, Vector
from ..design.basis import Basis, identity_basis, original_in_shifted, unit_basis
from ..design.coefficients import (
    CANCELLATION,
    Predictor,
    coefficient_rows,
    expansion_matrix,
    predictor,
    uncancelled_coefficients,
    unshifted,
)
from ..design.loops import Precise, precise_combine
from ..design.replacements import after_replacements, unreplaced_columns
from ..design.terms import Expansion, Terms
from ..linear.normal_equation import NormalEquation
from ..linear.refinement import residuals_of

#: With a shifted term this share of its plain one, a fit still has nine digits.
LEAST_SHARE, LEAST_SHARE_ALONE = 1e-11, 1e-25


def without_constant(basis: Basis) -> Expansion:
    """What each plain term holds of the shifted ones. The intercept takes up the constant."""
    if basis.terms.linear:
        return []
    return [entry for entry in original_in_shifted(basis) if entry[0] >= basis.terms.intercept]


def original_columns(columns: Matrix, basis: Basis) -> Matrix:
    """From rows in a basis to the same rows in the plain terms."""
    shifted = unreplaced_columns(columns, basis)
    if basis.terms.linear:
        return shifted
    return product(shifted, expansion_matrix(basis.terms.size, without_constant(basis)).high)


def check_resolved(equation: NormalEquation, M: Matrix, scores: int) -> None:
    """Refuse terms whose plain columns M round away what sets each apart from its lower powers.

    The powers of a lone feature keep far more, as each has its own row of the triangle.
    """
    terms, lengths = equation.basis.terms, equation.lengths
    alone = terms.width == 1 and scores == 1 and not equation.null
    least = LEAST_SHARE_ALONE if alone else LEAST_SHARE
    for shifted, square in zip(lengths, squared_lengths(M)):
        if 0 < shifted < least * math.sqrt(square):
            raise DataError(
                "a feature is so far from 0 that floating point cannot tell its powers apart, as "
                "an L1 penalty or positive=True must: subtract a start value, or lower the degree"
            )


def shifted_coefficients(c: Vector, expansion: Expansion) -> list[float]:
    b = list(c)
    for j, k, (t, _) in expansion:
        b[j] += t * c[k]
    return b


def coefficients_that_fit(elimination: Elimination, guess: Vector, fitted: Vector) -> Vector:
    """The u with R·u = `fitted`. Where that leaves it open, it is as in the `guess`."""
    if all(elimination.pivots):
        return weighted_sum(fitted, elimination.root)
    u = [0.0 if pivot else value for value, pivot in zip(guess, elimination.pivots)]
    taken = weighted_sum(u, elimination.triangle[: len(u)])
    rest = [a - b for a, b, pivot in zip(fitted, taken, elimination.pivots) if pivot]
    return [a + b for a, b in zip(u, weighted_sum(rest, elimination.root))]


def sparse_predictor(basis: Basis, C: Matrix, exact: Precise | None) -> Predictor:
    """The function with these coefficients of the plain columns, zeros and all.

    If they cancel too far to predict with, `exact` gives the same function in the basis.
    """
    if exact:
        b = unshifted(basis, exact)[0]
    else:
        b = Precise.of([shifted_coefficients(c, without_constant(basis)) for c in C])
    if basis.terms.intercept:  # c₀ is the fit at the shift, and the intercept that at 0.
        at_shift = values_at_shift(basis)
        C = [[c[0] - dot(at_shift, c[1:]), *c[1:]] for c in C]
    return predictor(basis, b, Precise.of(C), exact is not None)


def values_at_shift(basis: Basis) -> list[float]:
    """The constant that each plain column lacks."""
    if basis.terms.linear:
        return multiply(basis.shift, basis.scale)[: len(basis.terms.products)]
    constants = {k: t for j, k, (t, _) in original_in_shifted(basis) if j == 0}
    return [constants.get(k, 0.0) for k in range(1, basis.terms.size)]


def cancels(basis: Basis, lengths: Vector, c: Vector, size: float) -> bool:
    uncancelled = uncancelled_coefficients(without_constant(basis), c)
    return sum(map(mul, uncancelled, lengths)) > CANCELLATION * size


def in_basis(basis: Basis, c: Vector) -> list[float]:
    """The coefficients u for those of the plain columns. They may suffer cancellation."""
    return after_replacements(shifted_coefficients(c, without_constant(basis)), basis.replacements)


def in_terms(f: Predictor, terms: Terms) -> Predictor:
    """A function of terms that were written out as columns, as a function of the features."""
    if f.basis.terms.linear == terms.linear:
        return f
    b = [c[not terms.intercept :] for c in f.coefficients]
    return Predictor(unit_basis(terms), b, [], f.coefficients)


def polished(
    equation: NormalEquation, y: Vector, l1: Vector, c: Vector, fitted: Vector
) -> tuple[list[float], Vector]:
    """A lasso's c and u, where the terms cancel so far that the plain columns' rounding shows.

    In the orthonormal coordinates v = R·u, each cⱼ is a product gⱼ·v. With the signs s known, the
    minimum is what is left of y - Σ l1ⱼ·sⱼ·gⱼ after regression on the gⱼ of the zero coefficients.
    """
    basis, elimination, first = equation.basis, equation.elimination, equation.basis.terms.intercept
    u = coefficients_that_fit(elimination, in_basis(basis, c), fitted)
    if not all(elimination.pivots):
        return list(c), u
    G = Precise(
        *map(
            transpose,
            precise_combine(coefficient_rows(basis), basis, Precise(elimination.root, [])),
        )
    )
    shares = [-math.copysign(l1_j, c_j) if c_j else 0.0 for l1_j, c_j in zip(l1, c)]
    rows = DesignRows([*G.high, y], [], None, len(c), low=G.low)
    v = precise_combine(rows, identity_basis(len(c) + 1), Precise([[*shares, 1.0]], []))
    if zeros := [j for j in range(first, len(c)) if not c[j]]:
        X, low = [G.high[j] for j in zeros], [G.low[j] for j in zeros]
        v = residuals_of(DesignRows(X, v.high, None, len(c), low=[*low, *v.low]))
    better = weighted_sum(v.high[0], elimination.root)
    (b,), (values,) = (each.high for each in unshifted(basis, Precise.of([better])))
    new = [b[0]] * first + [value if c_j else 0.0 for value, c_j in zip(values, c)][first:]
    # That is a correction of the last digits, unless even double-double has too few.
    if all(abs(a - old) <= abs(old) / 10 for a, old in zip(new[first:], c[first:])):
        return new, better
    return list(c), u
