"""The terms of a model, and which of them can be shifted without changing the model.

A term is a product of columns of the table of features X: (0, 0, 1) is x₀²x₁. Far from zero, x, x²
and x³ look alike and their coefficients cancel. So a fit works on shifted terms, in which each
factor x of the user's original term has become z = x + a, with z near zero.

Multiplied out, z² = x² + 2a·x + a². So a term may be shifted only if all the lower terms that this
produces are in the model too. Without an intercept the first factor stays as it is: x·z and x·z²
span what x² and x³ do, beside x.

>>> square = arrange([(0,), (0, 0)], 1, True)
>>> expansion(square, [(-3.0, 0.0)])  # z = x - 3, and z² = x² - 6x + 9.
[(0, 1, (-3.0, 0.0)), (1, 2, (-6.0, 0.0)), (0, 2, (9.0, 0.0))]
"""

from __future__ import annotations

import itertools
import math

from ..core.double_double import Pair, multiply
from ..core.records import Record

#: The numbers of the columns that are multiplied, in order. The empty product is the constant 1.
Product = tuple[int, ...]
#: Each (j, k, t) says that shifted term k contains t times the lower original term j. The number
#: t is a double-double: a double, and what rounding took from it.
Expansion = list[tuple[int, int, Pair]]


class Summand(Record):
    """A lower term that appears when a shifted term is multiplied out, such as 2a·x in z²."""

    lower: int  # The number of the original term: that of x.
    whole: int  # The number of the shifted term: that of z².
    times: int  # The binomial factor: 2.
    shifts: Product  # The columns whose shifts a are factors too.


class Terms(Record):
    """The columns of the design matrix: the constant if there is an intercept, then `products`."""

    products: list[Product]
    unshifted: list[int]  # How many of each product's first factors are not shifted.
    summands: list[Summand]  # All the lower terms of all the shifted terms.
    is_shifted: list[bool]  # Whether each column of X is shifted in any term.
    intercept: bool
    is_linear: bool  # Whether the products are just the columns of X.

    @property
    def feature_count(self) -> int:
        """The number of columns of X."""
        return len(self.is_shifted)

    @property
    def slope_count(self) -> int:
        """The number of terms besides the intercept."""
        return len(self.products)

    @property
    def first_slope(self) -> int:
        """The number of the first column of the design matrix that is not the intercept's."""
        return 1 if self.intercept else 0

    @property
    def column_count(self) -> int:
        """The number of columns of the design matrix."""
        return len(self.products) + 1 if self.intercept else len(self.products)


def arrange(products: list[Product], width: int, intercept: bool) -> Terms:
    """The terms for these sorted `products` of `width` columns, each shifted if it can be."""
    columns: list[Product] = [(), *products] if intercept else products
    number = {product: k for k, product in enumerate(columns)}
    fixed_count = 0 if intercept else 1
    unshifted, summands = [], []
    shifted_columns: set[int] = set()
    for product in products:
        fixed, others = product[:fixed_count], product[fixed_count:]
        parts = multiply_out(others, most=len(number))
        if parts and all(fixed + rest in number for rest, _, _ in parts):
            unshifted.append(fixed_count)
            for rest, times, shifts in parts[1:]:  # The first part is the term itself.
                summands.append(Summand(number[fixed + rest], number[product], times, shifts))
            shifted_columns.update(others)
        else:
            unshifted.append(len(product))
    return Terms(
        products=products,
        unshifted=unshifted,
        summands=summands,
        is_shifted=[c in shifted_columns for c in range(width)],
        intercept=intercept,
        is_linear=products == [(c,) for c in range(width)],
    )


def multiply_out(product: Product, most: int) -> list[tuple[Product, int, Product]]:
    """The summands of Π(x + a) over these columns; or none, if there are more than `most`.

    Each is (the columns that give their x, the binomial factor, the columns that give their a).
    """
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


#: The results of `linear_terms`, which every fit asks for. It is emptied when it has too many.
known: dict[tuple[int, bool], Terms] = {}
MOST_KNOWN = 16


def linear_terms(width: int, intercept: bool) -> Terms:
    """The terms that are just the `width` columns of X. It is quicker than `arrange`."""
    if terms := known.get((width, intercept)):
        return terms
    if len(known) > MOST_KNOWN:
        known.clear()
    products: list[Product] = [(c,) for c in range(width)]
    if intercept:  # Each x + a contains a times the constant term.
        summands = [Summand(0, c + 1, 1, products[c]) for c in range(width)]
        unshifted = [0] * width
    else:
        summands = []
        unshifted = [1] * width
    terms = Terms(
        products=products,
        unshifted=unshifted,
        summands=summands,
        is_shifted=[intercept] * width,
        intercept=intercept,
        is_linear=True,
    )
    return known.setdefault((width, intercept), terms)


def expansion(terms: Terms, a: list[Pair]) -> Expansion:
    """What each shifted term contains of the lower original terms, given the a of each x."""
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
