"""The fit for the coefficients u of a basis; where columns are dependent, the one of least norm.

u, b and c are the coefficients of the basis, of the shifted terms and of the plain terms.
If Z·v = 0, then b + a·v fits as well as b does, for any a. The a that makes c shortest is
itself a least-squares fit: of c, on the null vectors.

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
from ..core.algebra import as_rows
from ..core.double_double import add
from ..core.records import DesignRows, Floats, Matrix, Vector
from ..design.basis import Basis, exponents, identity_basis, shifted_in_original
from ..design.coefficients import CANCELLATION, Fit, predictor, uncancelled_coefficients, unshifted
from ..design.loops import Precise, precise_combine
from .dependence import PRINTED, NullVector, involved, significant
from .normal_equation import NormalEquation
from .refinement import solve_exact_rows

#: Units more than 2²⁵⁰ apart are taken as that far apart, so that no square underflows.
LEAST_EXPONENT = -250
#: A move that removes nearly all of c leaves its rounding, some 1e-30 of it, for the next to
#: remove. So moves go on while each shortens c by this factor; 20 of them span all doubles.
STILL_SHRINKING, MOST_MOVES = 1e10, 20
#: The least norm is not worth a change of more than this share of y in the fitted values.
MOST_CHANGE = 1e-8


def fit_of(equation: NormalEquation, u: Precise) -> Fit:
    basis, terms = equation.basis, equation.basis.terms
    b, c = unshifted(basis, u)
    # Without targets, the fit is a score, whose size is about 1.
    sizes = equation.lengths[terms.size :] or [equation.lengths[0]] * len(b.high)
    unidentified: list[int] = []
    if equation.null:
        null = null_coefficients(basis, equation.null)
        moved_b, moved_c = of_least_norm(equation, null, b, c)
        if fits_alike(equation, b, moved_b, sizes):
            b, c = moved_b, moved_c
        # Rounding gives a part to terms that have none. Those are not to be named.
        if (fewer := significant(equation.null, basis, equation.elimination)) != equation.null:
            null = null_coefficients(basis, fewer)
        first = 0 if terms.intercept else 1  # A fit numbers its terms from 1, after the intercept.
        unidentified = [first + j for j in involved(null)]
    uncancelled = [sum(map(abs, map(mul, each, equation.lengths))) for each in b.high]
    f = predictor(basis, b, c, any(x > CANCELLATION * size for x, size in zip(uncancelled, sizes)))
    if equation.ridge:
        return Fit(f, len(terms.products), [])
    return Fit(f, len(terms.products) - len(equation.null), unidentified)


def null_coefficients(basis: Basis, vectors: list[NullVector]) -> Floats:
    """Each null vector as coefficients c. One that cancels to the noise is 0."""
    used, null = set(involved(v.vector for v in vectors)), []
    summands = [each for each in basis.terms.summands if each.whole in used]
    expansion = shifted_in_original(basis.replace(terms=basis.terms.replace(summands=summands)))
    for v, _ in vectors:
        c = v.copy()
        parts = [entry for entry in expansion if v[entry[1]]]
        for j, k, (t, _) in parts:
            c[j] += t * v[k]
        uncancelled = uncancelled_coefficients(parts, v)
        for j, _, _ in parts:
            if abs(c[j]) <= PRINTED * uncancelled[j]:
                c[j] = 0.0
        null.append(c)
    return null


def of_least_norm(
    equation: NormalEquation, null: Floats, b: Precise, c: Precise
) -> tuple[Precise, Precise]:
    """b and c, moved along the null vectors to the least ‖c‖. The intercept does not count."""
    terms, powers = equation.basis.terms, exponents(equation.basis)
    places = [j for j in involved(null) if j >= terms.intercept]
    top, p = max(powers[j] for j in places), terms.size
    units = [2.0 ** max(powers[j] - top, LEAST_EXPONENT) for j in places]

    def in_user_units(vectors: Matrix) -> Floats:
        return [multiply([v[j] for j in places], units) for v in vectors]

    X, y = in_user_units(null), in_user_units(c.high)
    # c and b move together, as one vector.
    directions = as_rows(end_to_end(null, [v.vector for v in equation.null]))
    both = Precise(end_to_end(c.high, b.high), end_to_end(c.low, b.low))
    for _ in range(MOST_MOVES):
        low = [[0.0] * len(places)] * len(X) + in_user_units(both.low)
        solution = solve_exact_rows(DesignRows(X, y, None, len(places), low=low))
        moves = unshifted(solution.equation.basis, solution.u)[0]
        both = difference(both, precise_combine(directions, identity_basis(len(null)), moves))
        before, y = y, in_user_units(both.high)
        lengths = [(math.hypot(*new), math.hypot(*old)) for new, old in zip(y, before)]
        if not any(0 < STILL_SHRINKING * new < old for new, old in lengths):
            break
    return entries(both, slice(p, None)), entries(both, slice(p))


def end_to_end(first: Matrix, second: Matrix) -> Floats:
    return [[*x, *y] for x, y in zip(first, second)]


def entries(vectors: Precise, which: slice) -> Precise:
    return Precise([x[which] for x in vectors.high], [x[which] for x in vectors.low])


def difference(vectors: Precise, change: Precise) -> Precise:
    result = Precise([list(x) for x in vectors.high], [list(x) for x in vectors.low])
    for high, low, less, less_low in zip(*result, *change):
        for j in compress(range(len(high)), less):  # Null vectors are mostly zeros.
            high[j], low[j] = add((high[j], low[j]), (-less[j], -less_low[j]))
    return result


def fits_alike(equation: NormalEquation, start: Precise, end: Precise, sizes: Vector) -> bool:
    """Whether Z·start and Z·end are alike. The rows are read only if the noise leaves a doubt."""
    aliased = equation.elimination.aliased()
    noise = [v.tolerance / abs(v.vector[j]) for j, v in zip(aliased, equation.null)]
    bounds = [dot([abs(b[j] - a[j]) for j in aliased], noise) for a, b in zip(start.high, end.high)]
    if all(bound <= MOST_CHANGE * size for bound, size in zip(bounds, sizes)):
        return True
    change, squares = difference(end, start), [0.0] * len(sizes)
    for part in equation.parts:
        fitted = precise_combine(part, equation.basis.unreplaced(), change).high
        squares = [total + dot(multiply(part.weights(), z), z) for total, z in zip(squares, fitted)]
    return all(math.sqrt(square) <= MOST_CHANGE * size for square, size in zip(squares, sizes))
