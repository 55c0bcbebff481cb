"""Tails of the normal, t, F and χ² distributions, accurate relative to their own size.

Both t and F are the regularised incomplete beta function I: P(F > f) = I_x(d₂/2, d₁/2) at
x = d₂ / (d₂ + d₁f), and t² is F with d₁ = 1. I comes from its continued fraction (DLMF 8.17.22).

>>> round(two_sided(2.0, 10), 12), round(critical_value(0.95, math.inf), 9)
(0.073388034771, 1.959963985)
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, INFINITY, NAN, log1p


def two_sided(t: float, df: float) -> float:
    """P(|T| > |t|). With infinite `df`, T is normal."""
    return math.erfc(abs(t) / math.sqrt(2)) if df == INFINITY else f_tail(t * t, 1, df)


def critical_value(level: float, df: float) -> float:
    """The t with P(|T| ≤ t) = `level`, by Newton's method.

    The tail is convex, so from below the steps rise to the answer and never pass it. The value for
    the normal distribution is below, and near.
    """
    t, step = 0.0 if df == INFINITY else critical_value(level, INFINITY), 1.0
    while step > math.sqrt(EPSILON) * t:  # The last step doubles the correct digits.
        step = (two_sided(t, df) - (1 - level)) / (2 * density(t, df))
        t += step
    return t


def density(t: float, df: float) -> float:
    if df == INFINITY:
        return math.exp(-t * t / 2) / math.sqrt(2 * math.pi)
    return math.exp(-(df + 1) / 2 * log1p(t * t / df) - log_beta(df / 2, 0.5)) / math.sqrt(df)


def f_tail(f: float, d1: float, d2: float) -> float:
    """P(F > f)."""
    odds = d1 * f / d2
    if not 0 < odds < INFINITY:
        return NAN if math.isnan(odds) else float(odds <= 0)
    a, b, x, y = d2 / 2, d1 / 2, 1 / (1 + odds), odds / (1 + odds)  # y is 1 - x, not cancelled.
    front = math.exp(-a * log1p(odds) - b * log1p(1 / odds) - log_beta(a, b))
    if y * (a + b + 2) > b + 1:  # The fraction converges quickly on this side of the mean.
        return front * beta_fraction(a, b, x) / a
    return 1 - front * beta_fraction(b, a, y) / b


def chi_squared_tail(x: float, df: int) -> float:
    """P(χ² > x): for a whole `df`, a finite sum of positive terms."""
    half = x / 2
    if not 0 < half < INFINITY:
        return NAN if math.isnan(x) else float(half <= 0)
    powers = [k / 2 for k in range(df % 2, df, 2)]
    terms = [math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in powers]
    return min(sum(terms) + (math.erfc(math.sqrt(half)) if df % 2 else 0.0), 1.0)


def log_beta(a: float, b: float) -> float:
    """log B(a, b). For a large argument two log-gammas cancel, and Stirling's series does not."""
    small, large = sorted((a, b))
    if large < 1000:  # From here on, the series' next term is below 1e-18.
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    both = large + small
    series = (1 / large - 1 / both) / 12 - (large**-3 - both**-3) / 360
    growth = (large - 0.5) * log1p(small / large) + small * math.log(both) - small
    return math.lgamma(small) - growth + series


def beta_fraction(a: float, b: float, x: float) -> float:
    """1 / (1 + d₁ / (1 + d₂ / (1 + …))), evaluated from the front by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for k in range(1, 100_000):  # It takes about √min(a, b) terms.
        m = k // 2
        top = -(a + m) * (a + b + m) if k % 2 else m * (b - m)
        d = top * x / ((a + k - 1) * (a + k))
        upper, lower = (1 + d / upper) or EPSILON**2, 1 / ((1 + d * lower) or EPSILON**2)
        value *= upper * lower
        if k % 2 and abs(upper * lower - 1) < 4 * EPSILON:
            break
    return 1 / value
