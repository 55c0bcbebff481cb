"""The terms of a model, and how they are shifted and scaled without changing the model.

A term is a product of columns: (0, 0, 1) is x₀²x₁. Far from zero, x, x² and x³ look alike and
their coefficients cancel, so each factor is replaced by

    z = (x - shift) · scale,    where the scale, a power of two, makes |z| about 1.

Multiplying out, z² = (x·scale)² - 2·offset·(x·scale) + offset², where offset = shift·scale. So a
term may be shifted only if all the lower terms that this produces are in the model too. Without
an intercept the first factor stays as it is: x·z and x·z² span what x² and x³ do, beside x.

>>> square = arrange([(0,), (0, 0)], 1, True)
>>> basis = choose_basis(square, ([2015.0], [2020.0], [2024.0]))
>>> basis.shift, basis.scale
([2020.0], [0.125])
>>> expansion(basis)  # (j, k, t): the shifted term k holds t times the plain term j
[(0, 1, -252.5), (1, 2, -505.0), (0, 2, 63756.25)]
"""

from __future__ import annotations

import itertools
import math

from ..reference.errors import DataError
from .columns import Ranges, check_finite
from .records import Record

Product = tuple[int, ...]
TOO_LARGE = "a term is too large for floating point: lower its power, or add the powers below it"


class Part(Record):
    """Multiplied out, term `whole` holds term `lower` times `times` · Π(-offset of the `gone`)."""

    lower: int
    whole: int
    times: int
    gone: Product


class Terms(Record):
    """The columns of the design Z: number 0 is the constant, and k is `products[k - 1]`."""

    products: list[Product]
    unshifted: list[int]  # How many of each product's first factors are not shifted.
    parts: list[Part]
    movable: list[bool]  # Whether each column of X is shifted in any term.
    intercept: bool
    plain: bool  # Whether the terms are just the columns of X.


class Basis(Record):
    """The terms, with a shift and a scale for each column of X and then of Y."""

    terms: Terms
    shift: list[float]
    scale: list[float]


def arrange(products: list[Product], width: int, intercept: bool) -> Terms:
    """Work out which of the sorted `products` of `width` columns can be shifted."""
    number = {product: k for k, product in enumerate(products, 1)}
    number[()] = 0
    kept = 0 if intercept else 1
    unshifted, parts, moved = [], [], set[int]()
    for k, product in enumerate(products, 1):
        fixed, summands = product[:kept], multiply_out(product[kept:], len(number))
        if summands and all(fixed + rest in number for rest, _, _ in summands):
            unshifted.append(kept)
            parts += [Part(number[fixed + rest], k, n, gone) for rest, n, gone in summands[1:]]
            moved.update(product[kept:])
        else:
            unshifted.append(len(product))
    plain = products == [(c,) for c in range(width)]
    return Terms(products, unshifted, parts, [c in moved for c in range(width)], intercept, plain)


def multiply_out(product: Product, most: int) -> list[tuple[Product, int, Product]]:
    """Π(x + a) as summands (the x's, how often, the a's); none if they are more than `most`."""
    parts: list[tuple[Product, int, Product]] = [((), 1, ())]
    for c, run in itertools.groupby(product):
        power = len(list(run))
        parts = [
            (rest + (c,) * (power - i), count * math.comb(power, i), gone + (c,) * i)
            for rest, count, gone in parts
            for i in range(power + 1)
        ]
        if len(parts) > most:
            return []
    return parts


def plain_terms(width: int, intercept: bool) -> Terms:
    """What `arrange` gives for the columns themselves, but quickly enough for wide data."""
    products: list[Product] = [(c,) for c in range(width)]
    parts = [Part(0, k, 1, product) for k, product in enumerate(products, 1)] if intercept else []
    unshifted = [0 if intercept else 1] * width
    return Terms(products, unshifted, parts, [intercept] * width, intercept, True)


def unit_basis(terms: Terms, targets: int) -> Basis:
    """The basis that neither shifts nor scales."""
    columns = len(terms.movable) + targets
    return Basis(terms, [0.0] * columns, [1.0] * columns)


def shifts(terms: Terms, middle: list[float]) -> list[float]:
    """The middle of each column of X and Y that may be shifted, and 0 for the others."""
    if terms.intercept and terms.plain:
        return middle
    movable = itertools.chain(terms.movable, itertools.repeat(terms.intercept))
    return [s if move else 0.0 for s, move in zip(middle, movable)]


def choose_basis(terms: Terms, ranges: Ranges) -> Basis:
    """Shift each column by its middle value, and scale it into [-1, 1]."""
    low, middle, high = ranges
    check_finite(low)
    shift = shifts(terms, middle)
    # Halves cannot overflow. A constant column, which has no spread, is scaled by its size.
    halves = [
        max(b / 2 - s / 2, s / 2 - a / 2) or abs(s) or 0.25 for a, s, b in zip(low, shift, high)
    ]
    # The floor keeps the scale of subnormal numbers finite.
    basis = Basis(terms, shift, [0.5 ** (max(math.frexp(h)[1], -1000) + 1) for h in halves])
    if not terms.plain and max(reaches(basis)) > 1e40:  # Its coefficient would lose its digits.
        raise DataError(TOO_LARGE)
    return basis


def reaches(basis: Basis) -> list[float]:
    """How large each term can be: 1, but for its unshifted factors."""
    sizes = [1 + abs(shift * scale) for shift, scale in zip(basis.shift, basis.scale)]
    factors = [
        product[:count] for product, count in zip(basis.terms.products, basis.terms.unshifted)
    ]
    return [math.prod(sizes[c] for c in part) for part in [(), *factors]]


def expansion(basis: Basis) -> list[tuple[int, int, float]]:
    """Each part as (lower, whole, the number of times that the whole holds the lower)."""
    terms, shift, scale = basis.terms, basis.shift, basis.scale
    if terms.plain:  # The same, in a third of the time: it is a tenth of a small fit.
        return [(0, c + 1, -shift[c] * scale[c]) for c in range(len(terms.parts))]
    minus = [-a * s for a, s in zip(shift, scale)]
    return [(x.lower, x.whole, x.times * math.prod(minus[c] for c in x.gone)) for x in terms.parts]


def derivatives(basis: Basis) -> list[tuple[int, int, float]]:
    """The parts that lack one factor. Rounding x moves term k by that much of them: x·z′(x)."""
    entries = expansion(basis)
    if basis.terms.plain:
        return entries
    return [entry for entry, part in zip(entries, basis.terms.parts) if len(part.gone) == 1]


def exponents(basis: Basis) -> list[int]:
    """log₂ of the scale of each column of the design, the targets' included."""
    powers = [math.frexp(scale)[1] - 1 for scale in basis.scale]
    terms = [sum(powers[c] for c in product) for product in basis.terms.products]
    return [0, *terms, *powers[len(basis.terms.movable) :]]


def target_units(basis: Basis) -> list[tuple[float, float]]:
    """The shift and the scale of each target."""
    width = len(basis.terms.movable)
    return list(zip(basis.shift[width:], basis.scale[width:]))
