"""A basis: columns that span the same fits as the user's original terms, but lose fewer digits.

A term is a product of features, such as x or x². In a shifted term each factor has become
(x - shift)·scale, where the shift is a middle value and the scale a power of two. The targets are
shifted and scaled too. On most tables the shifted terms are the basis.

A column that is still nearly a combination of others is replaced by its residual from a regression
on them. A basis lists these replacements, which `linear.normal_equation` chooses.

X holds the features and Y the targets. Z is the design matrix, with a column for each term.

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

#: (j, t): column j becomes the residual Z·t, where tⱼ = 1.
Replacement = tuple[int, Vector]
TOO_LARGE = "a term is too large for floating point: lower its power, or add the powers below it"
#: No scale is above 2 to this power, which is near the greatest double.
MOST_SCALE_EXPONENT = 1000
#: The square root of a scaled penalty stays below about 2 to this power, far from overflow.
MOST_PENALTY_EXPONENT = 100
#: The factors of a term that cannot be shifted may multiply to this, and leave room for squares.
LARGEST_UNSHIFTED = 1e50


class Basis(Record):
    """How to make the columns that a fit works on from those of X and Y."""

    terms: Terms
    shift: list[float]  # For each column of X, and then of Y.
    scale: list[float]
    replacements: list[Replacement]  # They are made in turn.

    def without_replacements(self) -> Basis:
        """The basis of the shifted terms: this one without its replacements."""
        return self.replace(replacements=[]) if self.replacements else self

    def targets(self) -> list[tuple[float, float]]:
        """The shift and the scale of each target."""
        width = self.terms.feature_count
        return list(zip(self.shift[width:], self.scale[width:]))


def unscaled_basis(terms: Terms, targets: int = 0) -> Basis:
    """The basis of the original terms and of so many targets: nothing is shifted or scaled."""
    columns = terms.feature_count + targets
    return Basis(terms, shift=[0.0] * columns, scale=[1.0] * columns, replacements=[])


#: The results of `identity_basis`, which is asked often. It is emptied when it has too many.
identities: dict[int, Basis] = {}
MOST_IDENTITIES = 32


def identity_basis(width: int) -> Basis:
    """The basis of `width` columns just as they are, with no intercept."""
    if basis := identities.get(width):
        return basis
    if len(identities) > MOST_IDENTITIES:
        identities.clear()
    return identities.setdefault(width, unscaled_basis(linear_terms(width, intercept=False)))


def shifted_basis(terms: Terms, middle: list[float]) -> Basis:
    """Shift each column of X and Y by its middle value, if it may be shifted. Scale nothing."""
    if terms.intercept and terms.is_linear:
        shift = middle
    else:  # A target may be shifted if there is an intercept to take up the shift.
        may_shift = itertools.chain(terms.is_shifted, itertools.repeat(terms.intercept))
        shift = [value if may else 0.0 for value, may in zip(middle, may_shift)]
    return Basis(terms, shift, [1.0] * len(shift), [])


def scaled_basis(terms: Terms, ranges: Ranges, ridge: Vector = ()) -> Basis:
    """Shift each column, and scale it into [-1, 1], so that no sum of products can overflow.

    `ridge` is the penalty on each term's squared coefficient, if any. Scaling a term up scales up
    its penalty, so a column is scaled less where that would overflow.
    """
    low, middle, high = ranges
    check_finite(low)
    basis = shifted_basis(terms, middle)
    powers = list(map(scale_exponent, low, basis.shift, high))
    for product, penalty in zip(terms.products, ridge):
        if penalty:
            room = MOST_PENALTY_EXPONENT - math.frexp(penalty)[1] // 2
            for c in product:
                powers[c] = min(powers[c], room // len(product))
    basis = basis.replace(scale=[2.0**power for power in powers])
    if not terms.is_linear:
        for product, count in zip(terms.products, terms.unshifted):
            bounds = [1 + abs(basis.shift[c] * basis.scale[c]) for c in product[:count]]
            if math.prod(bounds) > LARGEST_UNSHIFTED:
                raise DataError(TOO_LARGE)
    return basis


def scale_exponent(low: float, shift: float, high: float) -> int:
    """log₂ of the scale that brings x - shift into [-1, 1], for x from `low` to `high`."""
    half = max(high / 2 - shift / 2, shift / 2 - low / 2)  # Halves cannot overflow.
    if not half:  # A constant column is scaled by its size, and one of zeros by 1.
        half = abs(shift) or 0.25
    return min(-1 - math.frexp(half)[1], MOST_SCALE_EXPONENT)


def exponents(basis: Basis) -> list[int]:
    """log₂ of the scale of each term, the intercept included, and then of each target."""
    terms = basis.terms
    powers = [math.frexp(scale)[1] - 1 for scale in basis.scale]
    if not terms.is_linear:
        of_products = [sum(powers[c] for c in product) for product in terms.products]
        powers = of_products + powers[terms.feature_count :]
    return [0, *powers] if terms.intercept else powers


def shifted_in_original(basis: Basis) -> Expansion:
    """Each (j, k, t) such that shifted term k contains t times original term j, both scaled."""
    return expansion(basis.terms, [(-a * s, 0.0) for a, s in zip(basis.shift, basis.scale)])


def original_in_shifted(basis: Basis) -> Expansion:
    """Each (j, k, t) such that original term k contains t times shifted term j, both scaled."""
    return expansion(basis.terms, [(a * s, 0.0) for a, s in zip(basis.shift, basis.scale)])
