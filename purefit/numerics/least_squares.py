"""Least squares and ridge: minimise Σ wᵢ(yᵢ - f(xᵢ))² + alpha·‖c‖², c the user's coefficients.

With f = Z·b the gradient vanishes where (ZᵀWZ + P)·b = ZᵀWy, the normal equation; bᵀPb is the
penalty. It is solved in doubles first, with an estimate of each coefficient's error. If that is
too large, `equation` solves it again, in fixed point.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[2.0, 3.0, 5.0, 6.0]], None, 4)
>>> fit, moments = least_squares(data, plain_terms(1, True), 0.0)
>>> [round(c, 14) for c in fit.function.coefficients[0]], fit.rank
([0.5, 1.4], 1)
"""

from __future__ import annotations

import math
from operator import mul, truediv

from .columns import dot
from .design import weighted_sum
from .equation import exact_equation
from .gauss_jordan import Elimination, gauss_jordan, inflation
from .linear import Fit, Linear, unshifted
from .moments import Moments, quick_moments
from .records import ROUNDING, TIE, Data, Floats
from .terms import Terms, derivatives, expansion

#: Doubles give the coefficients, as a whole, 13 digits up to this variance inflation.
ORDINARY = 100.0
#: And 11 digits up to this.
ORDINARY_AS_A_WHOLE = 1e4
#: Each coefficient must have 13 digits of its own. But one that is truly 0 comes out near 1/√n of
#: the others, and would send ordinary large tables the slow way: there, 10 digits of it will do.
FEW_ROWS, WANTED_OF_FEW, WANTED_OF_MANY = 5000, 1e-13, 1e-10
#: The standard errors are to have 9 digits.
WANTED_OF_RSS = 1e-9


def least_squares(data: Data, terms: Terms, alpha: float, each: bool = True) -> tuple[Fit, Moments]:
    """Without `each`, the coefficients need only be accurate as a whole."""
    moments = quick_moments(data, terms)
    f = solve_quickly(moments, alpha, each)
    if f is not None:
        return Fit(f, len(terms.products), []), moments
    equation = exact_equation(data, terms, alpha)
    return equation.solve(), equation.moments


def eliminate(moments: Moments, alpha: float, most: float) -> Elimination | None:
    """Gauss-Jordan on quick moments; None unless they are sound, and inflate this at `most`."""
    terms = moments.basis.terms
    if alpha and not terms.plain:
        return None
    ridge = [0.0 if terms.intercept else math.inf] + [alpha] * len(terms.products)
    done = gauss_jordan(moments.S, ridge, 0.0)
    sizes, variances = done.sizes, done.variances
    # Unscaled sums must lie well within the range of fixed point, to which they may be turned.
    if not (inflation(done) <= most and min(sizes) > 1e-40 and sum(sizes) < 1e60):
        return None
    # A column that varies by less than 1e-10 of its size may be no more than rounding.
    offsets = sum([t * t * sizes[j] * variances[k] for j, k, t in derivatives(moments.basis)])
    return done if offsets < 1e20 else None


def solve_quickly(moments: Moments, alpha: float, each: bool) -> Linear | None:
    """The solution in doubles, if its estimated error is small enough."""
    done = eliminate(moments, alpha, ORDINARY if each else ORDINARY_AS_A_WHOLE)
    if done is None:
        return None
    basis, parts = moments.basis, expansion(moments.basis)
    shifts = basis.shift[-len(done.solutions) :]
    B = [[b[0] + shift, *b[1:]] for b, shift in zip(done.solutions, shifts)]
    C = [unshifted(b, parts) for b in B]
    if each and not each_is_accurate(moments, done, parts, C):
        return None
    return Linear(basis, B, [], C)


def each_is_accurate(
    moments: Moments, done: Elimination, parts: list[tuple[int, int, float]], C: Floats
) -> bool:
    """Whether the coefficients C, and the statistics that go with them, have their digits."""
    sizes, p, first = done.sizes, len(done.variances), 0
    if not moments.basis.terms.intercept:
        # R² depends on whether the terms imply a constant, which only exact sums can tell.
        sums, first = moments.S[0][:p], 1
        if dot(sums, weighted_sum(sums, done.inverse)) > (1 - 1e-10) * sizes[0]:
            return False
    # How far a unit error in the equation moves each b, and each of the user's coefficients.
    shifted = list(map(math.sqrt, done.variances))
    spread = shifted.copy()
    for j, k, t in parts:
        spread[j] += abs(t) * shifted[k]
    wanted = WANTED_OF_FEW if moments.n <= FEW_ROWS else WANTED_OF_MANY
    for b, c, y_square, rss in zip(done.solutions, C, sizes[p:], done.remainders):
        # Each entry of S is off by a rounding or two, and the equation by that times ‖b‖ and ‖y‖.
        square = sum(map(mul, map(mul, b, b), sizes)) + y_square
        error = 2 * ROUNDING * math.sqrt(square * inflation(done))
        smallest = min(map(truediv, map(abs, c[first:]), spread[first:]))
        if not (error <= wanted * smallest and TIE * square <= WANTED_OF_RSS * rss):
            return False
    return True
