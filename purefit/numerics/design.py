"""The design Z = [1, terms, targets], and the two things done with it: ZᵀWZ and Z·b.

Each comes in two precisions. The plain form rounds like any sum of doubles. The exact form works
on integers, which Python multiplies and adds without error, and is good to 30 digits or more.

>>> data = Data([[1.0, 2.0]], [[3.0, 5.0]], None, 2)
>>> basis = as_it_is(data)
>>> cross_products(data, basis)
[[2.0, 3.0, 8.0], [3.0, 5.0, 13.0], [8.0, 13.0, 34.0]]
>>> combine(data, basis, [[1.0, 2.0]])
[[3.0, 5.0]]
"""

from __future__ import annotations

import math
from operator import mul

from .columns import dot
from .exact import BITS, fixed, inner
from .kernels import kernel, watched
from .records import Data, Ints, Matrix, Vector
from .terms import Basis, plain_terms, unit_basis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Number = TypeVar("Number", int, float)

HALF = BITS // 2  # The bits after the point in a column, so that a product of two has BITS.


def assemble(
    data: Data,
    basis: Basis,
    one: Number,
    factor: Callable[[int, float], list[Number]],
    times: Callable[[Number, Number], Number],
) -> list[list[Number]]:
    """The design in either precision, given `factor(c, shift)` for column c of X and Y."""
    Z = [[one] * data.n]
    for product, unshifted in zip(basis.terms.products, basis.terms.unshifted):
        shifts = [0.0 if i < unshifted else basis.shift[c] for i, c in enumerate(product)]
        z, *others = map(factor, product, shifts)
        for other in others:
            z = list(map(times, z, other))
        Z.append(z)
    width = len(data.X)
    return Z + [factor(c, basis.shift[c]) for c in range(width, width + len(data.Y))]


@kernel
def design_columns(data: Data, basis: Basis) -> Matrix:
    columns = [*data.X, *data.Y]

    def factor(c: int, shift: float) -> list[float]:
        scale, offset = basis.scale[c], shift * basis.scale[c]
        return [x * scale - offset for x in columns[c]]

    return assemble(data, basis, 1.0, factor, mul)


def exact_columns(data: Data, basis: Basis) -> Ints:
    columns, one = [*data.X, *data.Y], 2.0**HALF

    def factor(c: int, shift: float) -> list[int]:
        scale, offset = basis.scale[c], int(shift * basis.scale[c] * one)
        return [int(x * scale * one) - offset for x in columns[c]]

    return assemble(data, basis, 1 << HALF, factor, lambda a, b: (a * b) >> HALF)


def as_it_is(data: Data) -> Basis:
    """The basis whose design is the constant and then the columns of the data, unchanged."""
    return unit_basis(plain_terms(len(data.X), False), len(data.Y))


def mirrored(triangle: list[list[Number]]) -> list[list[Number]]:
    """The symmetric matrix with this lower triangle."""
    return [row + [later[j] for later in triangle[j + 1 :]] for j, row in enumerate(triangle)]


@kernel
def cross_products(data: Data, basis: Basis) -> Matrix:
    """S = ZᵀWZ: Sⱼₖ = Σᵢ wᵢ·zᵢⱼ·zᵢₖ."""
    Z, S = design_columns(data, basis), []
    for j in watched(range(len(Z))):
        wz = Z[j] if data.w is None else list(map(mul, data.w, Z[j]))
        S.append([dot(wz, Z[k]) for k in range(j + 1)])
    return mirrored(S)


@kernel
def exact_cross_products(data: Data, basis: Basis) -> Ints:
    """S = ZᵀWZ in fixed point, to 30 digits at least."""
    return integer_cross_products(data, basis)


def integer_cross_products(data: Data, basis: Basis) -> Ints:
    Z, S = exact_columns(data, basis), []
    w = None if data.w is None else [fixed(weight) for weight in data.w]
    for j in watched(range(len(Z))):
        wz, extra = (Z[j], 0) if w is None else (list(map(mul, w, Z[j])), BITS)
        S.append([inner(wz, Z[k]) >> extra for k in range(j + 1)])
    return mirrored(S)


@kernel
def combine(data: Data, basis: Basis, B: Matrix) -> Matrix:
    """The column Z·b for each b in B."""
    Z = design_columns(data, basis)
    return [weighted_sum(b, Z) for b in watched(B)]


@kernel
def exact_combine(data: Data, basis: Basis, B: Matrix, rest: Matrix) -> Matrix:
    """The same for coefficients b + rest, rounded only at the end."""
    rows, one = list(zip(*exact_columns(data, basis))), 1 << (BITS + HALF)
    columns = []
    for b, low in zip(watched(B), rest):
        exponent = math.frexp(max(map(abs, b)))[1]  # Fixed point needs numbers near 1.
        whole = [sum(fixed(math.ldexp(x, -exponent)) for x in pair) for pair in zip(b, low)]
        columns.append([math.ldexp(inner(whole, row) / one, exponent) for row in rows])
    return columns


@kernel
def weighted_sum(shares: Vector, vectors: Matrix) -> Vector:
    """Σₖ sharesₖ·vectorsₖ, which for a symmetric matrix is its product with a vector."""
    total = [0.0] * len(vectors[0])
    for share, vector in zip(shares, vectors):
        total = [t + share * v for t, v in zip(total, vector)]
    return total
