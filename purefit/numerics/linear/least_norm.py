"""Finish a fit. Where collinear columns allow many, choose the one with the least coefficients.

One fit has three sets of coefficients: c of the user's original terms; b of the shifted terms, in
which each x is moved near 0 and scaled; and u of the basis that the solver worked in, which may
also have nearly collinear columns replaced by their residuals. They come as `DoubleDouble` vectors,
one for each target, in which each number is the sum of two doubles, high + low.

Z is the design matrix of the shifted terms. For a null vector v, Z·v = 0, so b + a·v fits as well
as b does, for any a. The a that makes c shortest is itself a least-squares fit: of c, on the null
vectors.

But Z·v is zero only to the rounding of the data, and with high powers a may be huge. If the move
would spoil the fit, it is not made: the dependent terms keep the coefficient 0, as they do in R.

>>> from ..core.records import Data
>>> data = Data([[1.0, 2.0, 3.0], [2.0, 4.0, 6.0]], [[5.0, 10.0, 15.0]], None, 3)
>>> from .refinement import least_squares
>>> from ..design.terms import linear_terms
>>> solution = least_squares(data, linear_terms(2, True))
>>> fit = fit_of(solution.equation, solution.u)
>>> [round(c, 14) + 0 for c in fit.predictor.coefficients[0]], fit.rank, fit.unidentified
([0.0, 1.0, 2.0], 1, [1, 2])
"""

from __future__ import annotations

import math
from itertools import compress
from operator import mul

from ...reference.arithmetic import dot, multiply
from ..core.algebra import as_design
from ..core.double_double import add
from ..core.records import DesignRows, Floats, Matrix, Vector
from ..design.basis import Basis, exponents, identity_basis, shifted_in_original
from ..design.coefficients import (
    CANCELLATION,
    Fit,
    predictor,
    shifted_and_original,
    uncancelled_coefficients,
)
from ..design.loops import DoubleDouble, precise_design_times
from .dependence import DATA_ROUNDING, NullVector, involved, significant
from .normal_equation import NormalEquation
from .refinement import solve_exact_rows

#: Scales more than 2²⁵⁰ apart are taken as that far apart, so that no square underflows.
LEAST_EXPONENT = -250
#: A move that removes nearly all of c leaves its rounding, some 1e-30 of it, for the next to
#: remove. So moves go on while each shortens c by this factor; 20 of them span all doubles.
STILL_SHRINKING, MOST_MOVES = 1e10, 20
#: The least norm is not worth a change of more than this share of y in the fitted values.
MOST_CHANGE = 1e-8


def fit_of(equation: NormalEquation, u: DoubleDouble, most_change: float = MOST_CHANGE) -> Fit:
    """The fit in the user's terms, and its rank, for the coefficients u of the equation."""
    basis = equation.basis
    terms = basis.terms
    b, c = shifted_and_original(basis, u)
    sizes = equation.lengths[terms.column_count :]  # The length of each target, as a vector.
    if not sizes:  # The fit is a linear predictor, of about 1, so as long as the first column.
        sizes = [equation.lengths[0]] * len(b.high)
    unidentified: list[int] = []
    if equation.null:
        null = null_coefficients(basis, equation.null)
        moved_b, moved_c = of_least_norm(equation, null, b, c)
        if fits_alike(equation, b, moved_b, [most_change * size for size in sizes]):
            b, c = moved_b, moved_c
        unidentified = unidentified_terms(equation, null)
    # How long Z·b would be if its terms did not cancel.
    uncancelled = [sum(map(abs, map(mul, each, equation.lengths))) for each in b.high]
    cancels = any(x > CANCELLATION * size for x, size in zip(uncancelled, sizes))
    f = predictor(basis, b, c, cancels)
    if equation.ridge:  # A penalty fixes every coefficient.
        return Fit(f, terms.slope_count, [])
    return Fit(f, terms.slope_count - len(equation.null), unidentified)


def unidentified_terms(equation: NormalEquation, null: Floats) -> list[int]:
    """The terms that take part in a collinearity, given the null vectors as coefficients c.

    The intercept has the number 0, and the others count from 1 even if there is none.
    """
    basis = equation.basis
    without_rounding = significant(equation.null, basis, equation.elimination)
    if without_rounding != equation.null:  # Rounding gave a part to terms that have none.
        null = null_coefficients(basis, without_rounding)
    columns = involved(null)
    return columns if basis.terms.intercept else [j + 1 for j in columns]


def null_coefficients(basis: Basis, vectors: list[NullVector]) -> Floats:
    """Each null vector as coefficients c. An entry that cancels to within rounding is 0."""
    used = set(involved(v.vector for v in vectors))
    summands = [each for each in basis.terms.summands if each.whole in used]
    # Each (j, k, t) says that shifted term k contains t times original term j.
    expansion = shifted_in_original(basis.replace(terms=basis.terms.replace(summands=summands)))
    null = []
    for v in (each.vector for each in vectors):
        c = v.copy()
        parts = [(j, k, t) for j, k, t in expansion if v[k]]
        for j, k, (t_high, _) in parts:
            c[j] += t_high * v[k]
        uncancelled = uncancelled_coefficients(parts, v)
        for j, _, _ in parts:
            if abs(c[j]) <= DATA_ROUNDING * uncancelled[j]:
                c[j] = 0.0
        null.append(c)
    return null


def of_least_norm(
    equation: NormalEquation, null: Floats, b: DoubleDouble, c: DoubleDouble
) -> tuple[DoubleDouble, DoubleDouble]:
    """b and c, moved along the null vectors to the least ‖c‖. The intercept does not count."""
    terms = equation.basis.terms
    places = [j for j in involved(null) if j >= terms.first_slope]
    # c still has the scales of the basis, which are powers of two. The norm is without them.
    powers = exponents(equation.basis)
    top = max(powers[j] for j in places)
    units = [2.0 ** max(powers[j] - top, LEAST_EXPONENT) for j in places]

    def in_user_units(vectors: Matrix) -> Floats:
        return [multiply([v[j] for j in places], units) for v in vectors]

    X = in_user_units(null)
    y = in_user_units(c.high)
    # c and b move together, as one vector.
    directions = as_design(end_to_end(null, [v.vector for v in equation.null]))
    both = DoubleDouble(end_to_end(c.high, b.high), end_to_end(c.low, b.low))
    for _ in range(MOST_MOVES):
        low = [[0.0] * len(places)] * len(X) + in_user_units(both.low)
        solution = solve_exact_rows(DesignRows(X=X, Y=y, w=None, n=len(places), low=low))
        moves, _ = shifted_and_original(
            solution.equation.basis, solution.u
        )  # The a of each null vector.
        both = difference(both, precise_design_times(directions, identity_basis(len(null)), moves))
        before = y
        y = in_user_units(both.high)
        lengths = [(math.hypot(*new), math.hypot(*old)) for new, old in zip(y, before)]
        if not any(0 < STILL_SHRINKING * new < old for new, old in lengths):
            break
    moved_c = entries(both, slice(terms.column_count))
    moved_b = entries(both, slice(terms.column_count, None))
    return moved_b, moved_c


def end_to_end(first: Matrix, second: Matrix) -> Floats:
    """Each vector of `first`, followed by the matching one of `second`."""
    return [[*x, *y] for x, y in zip(first, second)]


def entries(vectors: DoubleDouble, which: slice) -> DoubleDouble:
    """The same slice of each vector."""
    return DoubleDouble([x[which] for x in vectors.high], [x[which] for x in vectors.low])


def difference(vectors: DoubleDouble, change: DoubleDouble) -> DoubleDouble:
    """Each vector less its change, to 32 digits."""
    highs = [list(x) for x in vectors.high]
    lows = [list(x) for x in vectors.low]
    for high, low, less, less_low in zip(highs, lows, change.high, change.low):
        for j in compress(range(len(high)), less):  # Null vectors are mostly zeros.
            high[j], low[j] = add((high[j], low[j]), (-less[j], -less_low[j]))
    return DoubleDouble(highs, lows)


def fits_alike(
    equation: NormalEquation, start: DoubleDouble, end: DoubleDouble, limits: Vector
) -> bool:
    """Whether each Z·start and Z·end differ by a vector that is no longer than its limit.

    The tolerances of the null vectors give a bound. The rows are read only if that is too large.
    """
    dependent = equation.elimination.aliased()
    # How far the fit may move for each unit of change in a dependent term's coefficient.
    rates = [v.tolerance / abs(v.vector[j]) for j, v in zip(dependent, equation.null)]
    bounds = [
        dot([abs(new[j] - old[j]) for j in dependent], rates)
        for old, new in zip(start.high, end.high)
    ]
    if all(bound <= limit for bound, limit in zip(bounds, limits)):
        return True
    change = difference(end, start)
    squares = [0.0] * len(limits)
    for part in equation.parts:
        fitted = precise_design_times(part, equation.basis.without_replacements(), change).high
        squares = [total + dot(multiply(part.weights(), z), z) for total, z in zip(squares, fitted)]
    return all(math.sqrt(square) <= limit for square, limit in zip(squares, limits))
