"""How far a row lies from the fit, and how much the fit depends on it.

The leverage of row i is hᵢ = wᵢ·vᵢ·zᵢᵀA⁻¹zᵢ, the share that yᵢ has in its own fitted value. v is
the family's variance of y, which for least squares is 1. The leverages add up to the number of
parameters. s and `df` are as in inference.py; for logistic and Poisson regression, 1 and infinity.

>>> z = standardized_residual(1.0, 3.0, 1.0, 2.0, 0.75)
>>> z, studentized_residual(z, 18), cooks_distance(z, 0.75, 2)
(3.0, 4.123105625617661, 13.5)
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, INFINITY, NAN

#: A leverage is known to about this much, so one that is nearer to 1 is 1.
LEVERAGE_ERROR = EPSILON**0.625


def one_minus(leverage: float) -> float:
    """1 - h. At h = 1 the fit goes through the row whatever its y, so its residual says nothing."""
    return 1 - leverage if 1 - leverage > LEVERAGE_ERROR else NAN


def standardized_residual(
    w: float, residual: float, variance: float, s: float, leverage: float
) -> float:
    """z = √w·r / (s·√(v·(1 - h))), the residual over its own standard deviation."""
    if not s:
        return NAN
    if not variance:  # The probability of one class has underflowed.
        return residual and residual * INFINITY
    return math.sqrt(w) * residual / s / math.sqrt(variance) / math.sqrt(one_minus(leverage))


def studentized_residual(z: float, df: float) -> float:
    """z·√((df - 1) / (df - z²)), which is z with the s of a fit that leaves the row out."""
    if df == INFINITY:
        return z
    if df <= 1:
        return NAN
    return z * math.sqrt((df - 1) / (df - z * z)) if z * z < df else z * INFINITY


def cooks_distance(z: float, leverage: float, parameters: int) -> float:
    """z²·h / (p·(1 - h)): how far the coefficients move if the row is left out."""
    return z * z * leverage / (parameters * one_minus(leverage)) if parameters else NAN
