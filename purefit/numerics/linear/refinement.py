"""Least squares and ridge to 12 digits: the normal equation, and iterative refinement.

Gauss-Jordan's solution u loses digits by the variance inflation. If that could be too many, the
residuals r of the rows are computed in double-double, and u is corrected by A⁻¹·ZᵀWr. Rounding
in the inverse then only slows this down: it does not change where it ends.

>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[2.0, 3.0, 5.0, 6.0]], None, 4)
>>> solution = least_squares(data, linear_terms(1, True))
>>> solution.u.high[0][1], round(solution.minimum[0], 15)  # The slope, and the RSS.
(1.4, 0.2)
"""

from __future__ import annotations

import math
from operator import mul, truediv

from ...reference.arithmetic import dot
from ..core.algebra import weighted_sum
from ..core.double_double import Pair, two_sum
from ..core.records import ROUNDING, Data, DesignRows, Record, Vector
from ..design.basis import identity_basis, shifted_in_original
from ..design.coefficients import penalty_rows, uncancelled_coefficients
from ..design.loops import Precise, precise_combine, residual_products
from ..design.terms import Terms
from .normal_equation import NormalEquation, normal_equation, orthogonalised, summed

#: The error allowed in any effect, as a share of the largest.
WANTED = 1e-12
#: Standard errors are to have 9 digits, and so the RSS must.
WANTED_OF_RSS = 1e-9
#: Each cross-product is off by a few roundings of the lengths of its two columns. That carries over
#: to the RSS, and times the variance inflation to the effects. These multiples are about twice the
#: greatest that 190 published tables showed.
RSS_ERROR, EFFECT_ERROR, LEAST_INFLATION = 45 * ROUNDING, 6 * ROUNDING, 6
#: Tables this small are always refined, which gives each coefficient digits of its own.
FEW_ROWS, FEW_ROWS_OF_POLYNOMIALS = 100, 1000
#: What is below this share of y is beyond even double-double, and is 0.
NOTHING = 1e-29


class Solution(Record):
    equation: NormalEquation
    u: Precise  # The coefficients of the basis, for each target.
    minimum: list[float]  # The RSS, with the penalty.


def least_squares(data: Data, terms: Terms, ridge: Vector = ()) -> Solution:
    return solve(normal_equation(data, terms, ridge))


def solve_exact_rows(rows: DesignRows) -> Solution:
    """For rows that have no noise, and whose columns are known to be independent."""
    basis = identity_basis(len(rows.X))
    sums, no_noise = summed([rows], basis), [0.0] * len(rows.X)
    return refined(first_solution(orthogonalised([rows], ([], [], []), (), basis, sums, no_noise)))


def residuals_of(rows: DesignRows) -> Precise:
    """What is left of the only target of such rows."""
    equation, u, _ = solve_exact_rows(rows)
    less_fit = Precise([[-x for x in u.high[0]] + [1.0]], [[-x for x in u.low[0]] + [0.0]])
    return precise_combine(rows, equation.basis, less_fit)


def solve(equation: NormalEquation, keep_tiny: bool = False) -> Solution:
    """With `keep_tiny`, a coefficient whose effect is below `NOTHING` is not set to 0."""
    first = first_solution(equation)
    return first if is_accurate(first) else refined(first, keep_tiny)


def first_solution(equation: NormalEquation) -> Solution:
    return Solution(equation, Precise.of(equation.elimination.solutions), equation.unexplained())


def is_accurate(solution: Solution) -> bool:
    """Whether the first solution is as accurate as `WANTED`, by an estimate of its error."""
    equation, elimination = solution.equation, solution.equation.elimination
    terms, lengths = equation.basis.terms, equation.lengths
    few = FEW_ROWS if terms.linear else FEW_ROWS_OF_POLYNOMIALS
    if equation.parts[-1].n < few or equation.basis.replacements or not all(elimination.pivots):
        return False
    inflation = max(map(truediv, elimination.uncancelled, elimination.pivots))
    for u, y, rss in zip(elimination.solutions, lengths[terms.size :], solution.minimum):
        effects = list(map(abs, map(mul, u, lengths)))
        size = math.hypot(y, *effects)
        if not RSS_ERROR * size * size <= WANTED_OF_RSS * rss:
            return False
        error = EFFECT_ERROR * (inflation + LEAST_INFLATION) * size
        largest = max(effects[terms.intercept :], default=y)
        if not terms.linear:
            error, largest = of_original_terms(equation, u, error)
        if not error <= WANTED * largest:
            return False
    return True


def of_original_terms(equation: NormalEquation, u: Vector, error: float) -> tuple[float, float]:
    """The greatest error of an effect, and the greatest effect, in the user's own terms."""
    expansion, first = shifted_in_original(equation.basis), equation.basis.terms.intercept
    lengths = equation.lengths[: len(u)]
    # Under a penalty, a column of zeros has a pivot too.
    own_errors = [error / length if length else 0.0 for length in lengths]
    errors = uncancelled_coefficients(expansion, own_errors)
    c, spreads = list(u), lengths.copy()
    for j, k, (t, _) in expansion:
        c[j] += t * u[k]
        if j >= first:  # A constant adds no spread.
            spreads[k] += abs(t) * lengths[j]
    effects = map(mul, map(abs, c[first:]), spreads[first:])
    return max(map(mul, errors[first:], spreads[first:])), max(effects)


def refined(solution: Solution, keep_tiny: bool = False) -> Solution:
    """Each step gains nine digits or more. A second is needed only if the fit is all but exact."""
    equation, u = solution.equation, solution.u
    basis, elimination = equation.basis, equation.elimination
    targets = equation.lengths[basis.terms.size :]
    parts = equation.parts
    if equation.ridge:
        keep_tiny = True  # With a penalty, so tiny a coefficient may be real.
        parts = [*parts, penalty_rows(basis, equation.ridge, len(targets))]
    for _ in range(3):
        sums, squares = zip(*[residual_products(part, basis, u) for part in parts])
        corrected, minimum, settled = [], [], True
        for t, y in enumerate(targets):
            summands = [half[t] for high, low in sums for half in (high, low)]  # Of all the parts.
            gradient = [math.fsum(column) for column in zip(*summands)]  # ZᵀWr.
            step = weighted_sum(gradient, elimination.inverse)
            pairs = [two_sum(high, low + s) for high, low, s in zip(u.high[t], u.low[t], step)]
            corrected.append(pairs if keep_tiny else cleaned(pairs, elimination.diagonal, y))
            before = sum(each[t] for each in squares)
            after = before - dot(step, gradient)
            minimum.append(after if after > (NOTHING * y) ** 2 else 0.0)
            settled &= after >= before / 2
        u = Precise.of_pairs(corrected)
        if settled:
            break
    return Solution(equation, u, minimum)


def cleaned(u: list[Pair], diagonal: Vector, y: float) -> list[Pair]:
    """Without what is beyond double-double, so that a perfect fit has exact coefficients."""
    least = (NOTHING * y) ** 2
    return [
        (high if high * high * square > least else 0.0, low if low * low * square > least else 0.0)
        for (high, low), square in zip(u, diagonal)
    ]
