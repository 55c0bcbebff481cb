"""Fixed-point arithmetic: the integer a stands for a / ONE.

Sums and products of integers are exact, they cannot overflow, and a / b rounds correctly to a
double. Where a function returns vectors with their own `one`, that is their denominator.

>>> tenth = fixed(0.1)
>>> (3 * tenth - fixed(0.3)) / ONE  # The true difference; doubles make it twice as large.
2.7755575615628914e-17
"""

from __future__ import annotations

import math
from operator import mul

from .records import Floats, Ints, Matrix
from .terms import Basis, exponents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: 77 digits: the 32 of exact cross-products, twice over for the cancellation in a solve.
BITS = 256
ONE = 1 << BITS


def fixed(x: float, one: int = ONE) -> int:
    numerator, denominator = x.as_integer_ratio()
    return numerator * one // denominator


def fixed_matrix(A: Matrix) -> Ints:
    """A in fixed point, unless it is so already."""
    return [[a if isinstance(a, int) else fixed(a) for a in row] for row in A]


def doubled(a: int, times: int) -> int:
    """a·2^times, for either sign of `times`."""
    return a << times if times >= 0 else a >> -times


def doubled_float(x: float, times: int) -> float:
    """The same for a double; infinite if there is none so large."""
    try:
        return math.ldexp(x, times)
    except OverflowError:
        return math.copysign(math.inf, x)


def quotient(a: int, b: int, exponent: int = 0) -> float:
    """a / b · 2^exponent as a double, for b > 0; infinite if there is none so large."""
    try:
        return (a << max(exponent, 0)) / (b << max(-exponent, 0))
    except OverflowError:
        return math.inf if a > 0 else -math.inf


def in_two_doubles(vectors: Ints, one: int, exponent: int = 0) -> tuple[Floats, Floats]:
    """Each a / one · 2^exponent as a double, and what that leaves of it as another."""

    def split(a: int) -> tuple[float, float]:
        top, bottom = a << max(exponent, 0), one << max(-exponent, 0)
        rounded = quotient(top, bottom)
        numerator, denominator = (rounded if math.isfinite(rounded) else 0.0).as_integer_ratio()
        return rounded, quotient(top * denominator - numerator * bottom, bottom * denominator)

    pairs = [list(map(split, vector)) for vector in vectors]
    return [[x for x, _ in row] for row in pairs], [[x for _, x in row] for row in pairs]


def inner(a: Sequence[int], b: Sequence[int]) -> int:
    return sum(map(mul, a, b))


def mix(shares: Sequence[int], vectors: Sequence[Sequence[int]]) -> list[int]:
    """Σₖ sharesₖ·vectorsₖ. Shares of zero cost nothing."""
    used = [k for k, share in enumerate(shares) if share] or [0]
    picked = [shares[k] for k in used]
    return [inner(picked, entries) for entries in zip(*(vectors[k] for k in used))]


def congruence(R: Ints, A: Ints, one: int = ONE) -> Ints:
    """R·A·Rᵀ: the cross-products of the columns Z·r, given those of Z."""
    half, square = list(zip(*(mix(r, A) for r in R))), one * one
    return [[a // square for a in mix(r, half)] for r in R]


def reshift(basis: Basis, shift: Sequence[float]) -> Ints:
    """E, whose row k gives column k of the design in terms of a design with another `shift`."""
    move = [fixed(b * s) - fixed(a * s) for a, b, s in zip(basis.shift, shift, basis.scale)]
    width, p = len(basis.terms.movable), len(basis.terms.products) + 1
    size = p + len(move) - width
    E = [[0] * k + [ONE] + [0] * (size - k - 1) for k in range(size)]
    for part in basis.terms.parts:
        product = part.times * math.prod(move[c] for c in part.gone)
        E[part.whole][part.lower] = product >> (BITS * (len(part.gone) - 1))
    for k, offset in enumerate(move[width:], p):
        E[k][0] = offset
    return E


def unshift(basis: Basis) -> Ints:
    """E for the terms alone and no shift. The user's coefficients are Eᵀb, times the scales."""
    p = len(basis.terms.products) + 1
    return [row[:p] for row in reshift(basis, [0.0] * len(basis.shift))[:p]]


def penalty_matrix(basis: Basis, alpha: float) -> Ints:
    """P with bᵀPb = alpha·‖the user's coefficients‖², the intercept not among them."""
    E, powers = unshift(basis), exponents(basis)
    numerator, denominator = alpha.as_integer_ratio()
    D = [[0] * len(E) for _ in E]
    if not alpha:
        return D
    # The squared scale can be tiny where E is huge, so it keeps all its bits until the end.
    spare = denominator.bit_length() - 2 * min(powers)
    for j in range(1, len(E)):
        D[j][j] = (numerator << (BITS + spare + 2 * powers[j])) // denominator
    return [[a >> spare for a in row] for row in congruence(E, D)]


def plain_columns(basis: Basis) -> Ints:
    """The unshifted terms in terms of the design, less their constant parts; and the targets."""
    B = reshift(basis.replace(shift=[0.0] * len(basis.shift)), basis.shift)
    return [B[0]] + [[0, *row[1:]] for row in B[1:]]
