"""What the data say about the coefficients, if the errors are independent and normal.

The covariance of b is s²·A⁻¹ = s²·Σ r·rᵀ, with s² = RSS / (n - rank) and the root r of A⁻¹. So
any linear function g·b, a user's coefficient or a fitted value, has the standard error
s·√Σ(g·r)². For logistic regression A is the curvature at the optimum, and s = 1.

>>> from .moments import exact_moments
>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[2.0, 3.0, 5.0, 6.0]], None, 4)
>>> done = analyse(exact_moments(data, plain_terms(1, True)))
>>> done.df_residual, round(done.targets[0].r_squared, 12), round(done.targets[0].std_errors[1], 6)
(2, 0.98, 0.141421)
"""

from __future__ import annotations

import math

from .columns import dot
from .design import combine
from .equation import Equation
from .exact import ONE, doubled_float, fixed, fixed_matrix, inner, mix, quotient, unshift
from .linear import Linear
from .moments import Moments
from .records import Data, Floats, Matrix, Record
from .terms import Basis, exponents, target_units


class Target(Record):
    residual_sd: float
    std_errors: list[float]  # The intercept first.
    r_squared: float  # Centred if the model has a constant, given or implied.
    f_statistic: float
    log_likelihood: float  # Without the ½Σ log wᵢ.


class Analysis(Record):
    df_model: int
    df_residual: int
    parameters: int
    targets: list[Target]
    root: Floats
    null: Floats  # Scaled so that |z·q| > 1 is a thousand times beyond rounding.


def unit_errors(basis: Basis, root: Matrix, s: float = 1.0, exponent: int = 0) -> list[float]:
    """The standard errors of the user's coefficients, for the deviation s·2^exponent."""
    E = unshift(basis)
    columns = zip(*(mix(r, E) for r in fixed_matrix(root)))
    lengths = [quotient(math.isqrt(inner(g, g)), ONE * ONE) for g in columns]
    return [doubled_float(s * length, e + exponent) for length, e in zip(lengths, exponents(basis))]


def analyse(moments: Moments) -> Analysis:
    equation, basis, n = Equation(moments, 0.0), moments.basis, moments.n
    S, system, p = equation.S, equation.system, len(equation.A)

    def left_of(square: int, side: list[int]) -> float:
        """The squared length of what the terms leave of a column; 0 if that is below S's error."""
        left = square - inner(side, system.solve(side)) // system.one
        return left / ONE if left * 10**30 > square else 0.0

    parameters = equation.rank + basis.terms.intercept
    # The terms imply a constant if they leave 1e-13 of it, which is noise.
    constant = basis.terms.intercept or left_of(S[0][0], [0, *S[0][1:p]]) < 1e-26 * S[0][0] / ONE
    df_model, df_residual = parameters - constant, n - parameters
    root = equation.rounded()[0]
    targets = []
    for t, e in enumerate(exponents(basis)[p:], p):
        rss = left_of(S[t][t], equation.sides[t - p])
        tss = (S[t][t] - constant * S[t][0] ** 2 // S[0][0]) / ONE
        s = math.sqrt(rss / df_residual) if df_residual else math.nan
        explained = max(tss - rss, 0.0) / df_model if df_model and tss > 0 else math.nan
        f = explained / s**2 if s else explained * math.inf
        log_variance = math.log(rss / n) - 2 * e * math.log(2) if rss else -math.inf
        likelihood = -n / 2 * (math.log(2 * math.pi) + log_variance + 1)
        r_squared = 1 - rss / tss if tss > 0 else math.nan
        targets.append(
            Target(doubled_float(s, -e), unit_errors(basis, root, s, -e), r_squared, f, likelihood)
        )
    null = [[a / system.one for a in q] for q in equation.null]
    noises = [1e3 * dot(list(map(abs, q)), equation.noise) / equation.lengths[0] for q in null]
    null = [[a / noise for a in q] for q, noise in zip(null, noises)]
    return Analysis(df_model, df_residual, parameters, targets, root, null)


def spreads(basis: Basis, analysis: Analysis, data: Data) -> list[float]:
    """√(zᵀA⁻¹z): a fitted value's standard error for s = 1. Infinite if the data leave it open."""
    known = list(map(math.hypot, *combine(data, basis, analysis.root)))
    for column in combine(data, basis, analysis.null) if analysis.null else []:
        known = [math.inf if abs(off) > 1 else x for x, off in zip(known, column)]
    return known


def r_squared(moments: Moments, f: Linear) -> list[float]:
    """The centred R² of any function in the basis of the moments."""
    S, p, results = fixed_matrix(moments.S), len(f.b[0]), []
    digits = 30 if isinstance(moments.S[0][0], int) else 13  # A smaller spread is S's error.
    for t, (shift, scale) in enumerate(target_units(moments.basis)):
        b = [fixed(x * scale) for x in f.b[t]] + [-ONE * (k == t) for k in range(len(f.b))]
        b[:p] = [a + fixed(x * scale) for a, x in zip(b, f.rest[t] if f.rest else [0.0] * p)]
        b[0] -= fixed(shift * scale)
        rss, y = max(inner(b, mix(b, S)), 0) // ONE**2, S[p + t]
        tss = y[p + t] - y[0] ** 2 // S[0][0]
        results.append(1 - quotient(rss, tss) if tss * 10**digits > y[p + t] else math.nan)
    return results
