"""Natural cubic splines: cubic pieces that join smoothly at knots, and go on straight outside them.

A spline with d degrees of freedom has d + 1 knots. It is a multiple of x, plus one bend for each
three neighbouring knots a < b < c. A bend is 0 up to a, and has the slope 1 from c on. Its second
derivative is a triangle with its peak at b. So its coefficient is the change of slope around b.

The fits are those of R's `ns`, which has other columns, and so other coefficients.

>>> [bend(x, 0, 3, 6) for x in (-1, 3, 6, 10)]
[0.0, 0.5, 3.0, 7.0]
"""

from __future__ import annotations


def bend(x: float, a: float, b: float, c: float) -> float:
    """The basis function at x. It takes only differences, so it keeps its digits on timestamps."""
    if x < b:
        past = max(x - a, 0.0)
        return past * (past / (b - a)) * (past / (c - a)) / 3
    ahead = max(c - x, 0.0)
    return ahead * (ahead / (c - b)) * (ahead / (c - a)) / 3 + ((x - b) + ((b - a) - (c - b)) / 3)
