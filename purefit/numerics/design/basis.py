"""A basis: columns that span the same fits as the user's terms, but lose fewer digits.

Each factor of a term becomes (x - shift)·scale, where the shift is a middle value and the scale a
power of two. On most tables that is all. A column that is still nearly a combination of earlier
ones is then replaced by what is left of it after regression on them: see `normal_equation`.

>>> from .terms import arrange
>>> basis = scaled_basis(arrange([(0,), (0, 0)], 1, True), ([2015.0], [2020.0], [2024.0]))
>>> basis.shift, basis.scale, exponents(basis)
([2020.0], [0.125], [0, -3, -6])
"""

from __future__ import annotations

import itertools
import math

from ...reference.errors import DataError
from ..core.columns import Ranges, check_finite
from ..core.records import Record, Vector
from .terms import Expansion, Terms, expansion, linear_terms

#: Column j becomes Z·t, where tⱼ = 1.
Replacement = tuple[int, Vector]
TOO_LARGE = "a term is too large for floating point: lower its power, or add the powers below it"


class Basis(Record):
    terms: Terms
    shift: list[float]  # For each column of X, and then of Y.
    scale: list[float]
    replacements: list[Replacement]  # They are made in turn.

    def unreplaced(self) -> Basis:
        return self.replace(replacements=[]) if self.replacements else self

    def targets(self) -> list[tuple[float, float]]:
        """The shift and the scale of each target."""
        width = self.terms.width
        return list(zip(self.shift[width:], self.scale[width:]))


def unit_basis(terms: Terms, targets: int = 0) -> Basis:
    """The terms as they are."""
    columns = terms.width + targets
    return Basis(terms, [0.0] * columns, [1.0] * columns, [])


identities: dict[int, Basis] = {}  # They are asked for again and again.


def identity_basis(width: int) -> Basis:
    """The columns as they are, and no constant."""
    if len(identities) > 32:
        identities.clear()
    known = identities.get(width)
    return known or identities.setdefault(width, unit_basis(linear_terms(width, False)))


def shifted_basis(terms: Terms, middle: list[float]) -> Basis:
    """Shift each column of X and Y by its middle value, if it may be shifted. Scale nothing."""
    if not (terms.intercept and terms.linear):
        is_shifted = itertools.chain(terms.is_shifted, itertools.repeat(terms.intercept))
        middle = [value if move else 0.0 for value, move in zip(middle, is_shifted)]
    return Basis(terms, middle, [1.0] * len(middle), [])


def scaled_basis(terms: Terms, ranges: Ranges, ridge: Vector = ()) -> Basis:
    """Also scale each column into [-1, 1], so that no sum of products can overflow.

    Scaling a term up scales up its penalty in `ridge`, so that may not overflow either.
    """
    low, middle, high = ranges
    check_finite(low)
    basis, powers = shifted_basis(terms, middle), []
    for a, shift, b in zip(low, basis.shift, high):
        # Halves cannot overflow. A constant column, which has no spread, is scaled by its size.
        half = max(b / 2 - shift / 2, shift / 2 - a / 2) or abs(shift) or 0.25
        powers.append(min(-1 - math.frexp(half)[1], 1000))
    for product, penalty in zip(terms.products, ridge):
        for c in product if penalty else ():
            powers[c] = min(powers[c], (100 - math.frexp(penalty)[1] // 2) // len(product))
    basis = basis.replace(scale=[2.0**power for power in powers])
    for product, count in zip(terms.products, terms.unshifted) if not terms.linear else ():
        if math.prod(1 + abs(basis.shift[c] * basis.scale[c]) for c in product[:count]) > 1e50:
            raise DataError(TOO_LARGE)
    return basis


def exponents(basis: Basis) -> list[int]:
    """log₂ of the scale of each column of the design, the targets' included."""
    terms, powers = basis.terms, [math.frexp(scale)[1] - 1 for scale in basis.scale]
    if terms.linear:
        return [0] * terms.intercept + powers
    products = [sum(powers[c] for c in product) for product in terms.products]
    return [0] * terms.intercept + products + powers[terms.width :]


def shifted_in_original(basis: Basis) -> Expansion:
    """What each shifted term holds of the lower plain ones. Both are scaled."""
    return expansion(basis.terms, [(-a * s, 0.0) for a, s in zip(basis.shift, basis.scale)])


def original_in_shifted(basis: Basis) -> Expansion:
    """What each plain term holds of the lower shifted ones."""
    return expansion(basis.terms, [(a * s, 0.0) for a, s in zip(basis.shift, basis.scale)])
