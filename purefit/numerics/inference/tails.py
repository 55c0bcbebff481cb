"""p-values and critical values of the t, normal and F distributions, quickly enough for a summary.

`reference.distributions` has the formulas, which in Python take longer than a small fit does. So
one is a `@kernel`, a loop with a twin in C, and one is cached. df is the degrees of freedom of t:
infinity stands for the normal distribution, and 0 gives NaN.

>>> [round(p, 9) for p in p_values([2.0, 0.0], 10)], round(interval_multiplier(0.95, 10), 9)
([0.073388035, 1.0], 2.228138852)
"""

from __future__ import annotations

import math
from functools import lru_cache

from ...reference.distributions import critical_value, f_tail, two_sided
from ..core.kernels import kernel
from ..core.records import Vector


@kernel
def f_tails(values: Vector, d1: float, d2: float) -> list[float]:
    """P(F > f) for each value f, where F has d1 and d2 degrees of freedom."""
    return [f_tail(f, d1, d2) for f in values]


def p_values(statistics: Vector, df: float) -> list[float]:
    """The two-sided p-value P(|T| > |t|) of each statistic t."""
    if df == math.inf:
        return [two_sided(z, df) for z in statistics]
    if not df:
        return [math.nan] * len(statistics)
    return f_tails([t * t for t in statistics], 1, df)  # T² is F with 1 and df degrees of freedom.


@lru_cache(maxsize=16)  # Many small fits in a row mostly have the same number of rows.
def interval_multiplier(level: float, df: float) -> float:
    """How many standard errors an interval at this level has on either side."""
    return critical_value(level, df) if df else math.nan
