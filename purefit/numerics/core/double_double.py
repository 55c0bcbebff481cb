"""Double-double arithmetic: a number of about 32 digits is a pair of doubles, high + low.

`high` is the number rounded to a double, and `low` is what that rounding left out.

For a dot product, each high is cut into a top and a bottom half, whose products are exact:

    a·b ≈ a_top·b_top + a_top·b_bottom + a_bottom·b_top + a_bottom·b_bottom
          + a_high·b_low + a_low·b_high.

`left_operand` lists the six left factors of each entry, and `right_operand` the six right ones.

>>> two_sum(1.0, 1e-20)
(1.0, 1e-20)
>>> precise_dot(left_operand([1e20, 1.0], [0.5, 0.0]), right_operand([1.0, -1e20], [0.0, 0.0]))
(0.5, 0.0)
"""

from __future__ import annotations

import math
from operator import mul, sub

from .records import Vector

Pair = tuple[float, float]
#: Multiplying by 2²⁷ + 1, and subtracting twice, keeps the upper 26 bits of a double (Dekker).
SPLITTER = 2.0**27 + 1
#: Each product of two such numbers is the sum of this many products of doubles.
PARTS = 6


def two_sum(a: float, b: float) -> Pair:
    """a + b, and what rounding took from it (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def add(a: Pair, b: Pair) -> Pair:
    """The sum of two double-double numbers."""
    total, error = two_sum(a[0], b[0])
    return two_sum(total, error + (a[1] + b[1]))


def multiply(a: Pair, b: Pair) -> Pair:
    """The product of two double-double numbers (Dekker)."""
    (a_top, b_top), (a_bottom, b_bottom) = halves((a[0], b[0]))
    product = a[0] * b[0]
    error = ((a_top * b_top - product) + a_top * b_bottom + a_bottom * b_top) + a_bottom * b_bottom
    return two_sum(product, error + (a[0] * b[1] + a[1] * b[0]))


def halves(values: Vector) -> tuple[list[float], list[float]]:
    """The top and the bottom 26 bits of each value. The product of two such halves is exact."""
    tops = [SPLITTER * x - (SPLITTER * x - x) for x in values]
    return tops, list(map(sub, values, tops))


def left_operand(high: Vector, low: Vector) -> list[float]:
    """The vector high + low, laid out as the first argument of `precise_dot`."""
    top, bottom = halves(high)
    return interleaved(top, top, bottom, bottom, high, low)


def right_operand(high: Vector, low: Vector) -> list[float]:
    """The vector high + low, laid out as the second argument of `precise_dot`."""
    top, bottom = halves(high)
    return interleaved(top, bottom, top, bottom, low, high)


def interleaved(*parts: Vector) -> list[float]:
    """The first entry of each of the PARTS vectors, then the second of each, and so on."""
    merged = [0.0] * (PARTS * len(parts[0]))
    for place, part in enumerate(parts):
        merged[place::PARTS] = part
    return merged


def precise_dot(left: Vector, right: Vector) -> Pair:
    """The dot product of a `left_operand` and a `right_operand`, in double-double.

    `fsum` adds the products without error. Where the left is longer, the rest of it is ignored.
    """
    products = list(map(mul, left, right))
    try:
        high = math.fsum(products)
        return high, math.fsum([*products, -high])
    except (ValueError, OverflowError):  # How `fsum` reports an overflow.
        return math.nan, math.nan


def ldexp(x: float, exponent: int) -> float:
    """x·2^exponent, which is exact; or infinity, where `math.ldexp` raises an error."""
    try:
        return math.ldexp(x, exponent)
    except OverflowError:
        return math.copysign(math.inf, x)
