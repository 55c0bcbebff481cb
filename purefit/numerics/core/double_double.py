"""Numbers of about 32 digits, each held as the unevaluated sum of two doubles, high + low.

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
    total, error = two_sum(a[0], b[0])
    return two_sum(total, error + (a[1] + b[1]))


def multiply(a: Pair, b: Pair) -> Pair:
    (a_top, b_top), (a_bottom, b_bottom) = halves((a[0], b[0]))
    product = a[0] * b[0]
    error = ((a_top * b_top - product) + a_top * b_bottom + a_bottom * b_top) + a_bottom * b_bottom
    return two_sum(product, error + (a[0] * b[1] + a[1] * b[0]))


def halves(values: Vector) -> tuple[list[float], list[float]]:
    """Each value as the sum of two of 26 bits. The product of two such halves is exact."""
    tops = [(large := SPLITTER * x) - (large - x) for x in values]
    return tops, list(map(sub, values, tops))


def left_operand(high: Vector, low: Vector) -> list[float]:
    """A vector laid out for `precise_dot`, in which each of its halves meets each of the other."""
    top, bottom = halves(high)
    return interleaved(top, top, bottom, bottom, high, low)


def right_operand(high: Vector, low: Vector) -> list[float]:
    top, bottom = halves(high)
    return interleaved(top, bottom, top, bottom, low, high)


def interleaved(*parts: Vector) -> list[float]:
    merged = [0.0] * (PARTS * len(parts[0]))
    for place, part in enumerate(parts):
        merged[place::PARTS] = part
    return merged


def precise_dot(left: Vector, right: Vector) -> Pair:
    """Σ aᵢ·bᵢ. The products of the halves are exact, and `fsum` adds them without error."""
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
