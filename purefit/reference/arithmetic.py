"""What differs from one Python to another: the precision, and the quickest way to a sum.

>>> dot([1, 2, 3], [4, 5, 6])
32
"""

from __future__ import annotations

import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Vector = Sequence[float]
    Matrix = Sequence[Vector]

#: The gap between 1 and the next float: 2e-16 in double precision, and 1e-7 in single.
#: The call keeps a cross-compiler from working it out in its own precision.
EPSILON = abs(3 * (float(4) / 3 - 1) - 1)
#: Beyond this, exp overflows.
GREATEST_EXPONENT = 709 if EPSILON < 1e-10 else 88
INFINITY = float("inf")
NAN = float("nan")

try:
    from operator import mul
except ImportError:  # MicroPython lacks it.

    def mul(a: float, b: float) -> float:  # type: ignore[misc]
        return a * b


def fallback_log1p(x: float) -> float:
    """log(1 + x), where `math` lacks it. The quotient makes up for the rounding of 1 + x."""
    return x if 1 + x == 1 else math.log(1 + x) * x / ((1 + x) - 1)


log1p = getattr(math, "log1p", fallback_log1p)


def dot(a: Vector, b: Vector) -> float:
    """Σ aᵢ·bᵢ."""
    return sum(map(mul, a, b))  # type: ignore[no-any-return]


def multiply(a: Vector, b: Vector) -> list[float]:
    """Each aᵢ·bᵢ."""
    return list(map(mul, a, b))


#: The same as `dot`, for vectors of one length. From Python 3.12 on it is several times as quick.
sumprod = getattr(math, "sumprod", dot)
