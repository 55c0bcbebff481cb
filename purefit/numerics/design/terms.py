"""The terms of a model, and which of them can be shifted without changing the model.

A term is a product of columns: (0, 0, 1) is x₀²x₁. Far from zero, x, x² and x³ look alike and
their coefficients cancel, so each factor is better replaced by z = x + a, with z near zero.

Multiplied out, z² = x² + 2a·x + a². So a term may be shifted only if all the lower terms that this
produces are in the model too. Without an intercept the first factor stays as it is: x·z and x·z²
span what x² and x³ do, beside x.

>>> square = arrange([(0,), (0, 0)], 1, True)
>>> expansion(square, [(-3.0, 0.0)])  # (j, k, t): the shifted term k holds t times the plain term j
[(0, 1, (-3.0, 0.0)), (1, 2, (-6.0, 0.0)), (0, 2, (9.0, 0.0))]
"""

from __future__ import annotations

import itertools
import math

from ..core.double_double import Pair, multiply
from ..core.records import Record

Product = tuple[int, ...]
Expansion = list[tuple[int, int, Pair]]


class Summand(Record):
    """Shifted term `whole` contains plain term `lower`, multiplied by `times`·Π aᶜ."""

    lower: int
    whole: int
    times: int
    shifts: Product  # The columns c.


class Terms(Record):
    """The columns of the design matrix: the constant if there is an intercept, then `products`."""

    products: list[Product]
    unshifted: list[int]  # How many of each product's first factors are not shifted.
    summands: list[Summand]
    is_shifted: list[bool]  # Whether each column of X is shifted in any term.
    intercept: bool
    linear: bool  # Whether the products are just the columns of X.

    @property
    def width(self) -> int:
        """The number of columns of X."""
        return len(self.is_shifted)

    @property
    def first(self) -> int:
        """The number of the first column of the design matrix that is not the intercept's."""
        return 1 if self.intercept else 0

    @property
    def size(self) -> int:
        """The number of columns of the design matrix."""
        return self.intercept + len(self.products)


def arrange(products: list[Product], width: int, intercept: bool) -> Terms:
    """Work out which of the sorted `products` of `width` columns can be shifted."""
    number = {product: k for k, product in enumerate([()] * intercept + products)}
    kept = 0 if intercept else 1
    unshifted, summands, moved = [], [], set[int]()
    for product in products:
        fixed, parts = product[:kept], multiply_out(product[kept:], len(number))
        if parts and all(fixed + rest in number for rest, _, _ in parts):
            unshifted.append(kept)
            for rest, times, shifts in parts[1:]:
                summands.append(Summand(number[fixed + rest], number[product], times, shifts))
            moved.update(product[kept:])
        else:
            unshifted.append(len(product))
    is_shifted, plain = [c in moved for c in range(width)], products == [(c,) for c in range(width)]
    return Terms(products, unshifted, summands, is_shifted, intercept, plain)


def multiply_out(product: Product, most: int) -> list[tuple[Product, int, Product]]:
    """Π(x + a) as summands (the x's, how often, the a's); none if they are more than `most`."""
    parts: list[tuple[Product, int, Product]] = [((), 1, ())]
    for c, run in itertools.groupby(product):
        power = len(list(run))
        parts = [
            (rest + (c,) * (power - i), times * math.comb(power, i), shifts + (c,) * i)
            for rest, times, shifts in parts
            for i in range(power + 1)
        ]
        if len(parts) > most:
            return []
    return parts


known: dict[tuple[int, bool], Terms] = {}  # They are asked for again and again.


def linear_terms(width: int, intercept: bool) -> Terms:
    """What `arrange` gives for the columns themselves, but quickly enough for wide data."""
    if terms := known.get((width, intercept)):
        return terms
    if len(known) > 16:
        known.clear()
    products: list[Product] = [(c,) for c in range(width)]
    summands = [Summand(0, c + 1, 1, products[c]) for c in range(width * intercept)]
    unshifted = [0 if intercept else 1] * width
    terms = Terms(products, unshifted, summands, [intercept] * width, intercept, True)
    return known.setdefault((width, intercept), terms)


def expansion(terms: Terms, a: list[Pair]) -> Expansion:
    """The summands for these a, in double-double."""
    powers: dict[Product, Pair] = {}

    def power(shifts: Product) -> Pair:
        if len(shifts) == 1:
            return a[shifts[0]]
        if shifts not in powers:
            powers[shifts] = multiply(power(shifts[:-1]), a[shifts[-1]])
        return powers[shifts]

    return [
        (lower, whole, power(shifts) if times == 1 else multiply(power(shifts), (times, 0.0)))
        for lower, whole, times, shifts in terms.summands
    ]
