"""Least squares and ridge to 12 digits: the normal equation, and iterative refinement.

The equation is A·u = ZᵀWy, where y is a target, W holds the weights, and A is ZᵀWZ plus any ridge
penalty. Z is the design matrix in a basis: the user's original terms, shifted to near 0, and with
any nearly collinear column replaced by its residual. The length of a column z is √(zᵀWz), and the
"effect" of a coefficient is its size times the length of its column.

Gauss-Jordan's solution u loses digits by the variance inflation. If that could be too many, the
residuals r of the rows are computed in double-double (each number is high + low, with 32 digits),
and u is corrected by A⁻¹·ZᵀWr. Rounding in the inverse then only slows this down: it does not
change where it ends.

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
from ..design.loops import DoubleDouble, precise_design_times, residual_products
from ..design.terms import Terms
from .normal_equation import NormalEquation, normal_equation, orthogonalised, summed

#: The error allowed in any effect, as a share of the largest.
WANTED = 1e-12
#: Standard errors are to have 9 digits, and so the RSS must.
WANTED_OF_RSS = 1e-9
#: Each cross-product is off by a few roundings of the lengths of its two columns. That carries over
#: to the RSS, and times the variance inflation to the effects. These multiples are about twice the
#: greatest that 190 published tables showed.
RSS_ERROR = 45 * ROUNDING
EFFECT_ERROR = 6 * ROUNDING
#: Added to the variance inflation, since even orthogonal columns leave some error.
LEAST_INFLATION = 6
#: Tables this small are always refined, which gives each coefficient digits of its own.
FEW_ROWS, FEW_ROWS_OF_POLYNOMIALS = 100, 1000
#: What is below this share of y is beyond even double-double, and is 0.
NOTHING = 1e-29
#: Each step gains nine digits or more, so this many reach the end of double-double.
MOST_STEPS = 3


class Solution(Record):
    """A normal equation, and its solution."""

    equation: NormalEquation
    u: DoubleDouble  # The coefficients of the basis, for each target.
    minimum: list[float]  # The RSS, with the penalty.


def least_squares(data: Data, terms: Terms, ridge: Vector = ()) -> Solution:
    """Fit the terms to each target. `ridge` is the penalty on each term's squared coefficient."""
    return solve(normal_equation(data, terms, ridge))


def solve_exact_rows(rows: DesignRows) -> Solution:
    """Least squares for a design matrix that is free of rounding, and known to have full rank."""
    basis = identity_basis(len(rows.X))
    equation = orthogonalised(
        parts=[rows],
        extent=([], [], []),
        ridge=(),
        basis=basis,
        sums=summed([rows], basis),
        tolerances=[0.0] * len(rows.X),
    )
    return refined(first_solution(equation))


def residuals_of(rows: DesignRows) -> DoubleDouble:
    """The least-squares residuals of the one target of exact rows of full rank, to 32 digits."""
    equation, u, _ = solve_exact_rows(rows)
    less_fit = DoubleDouble([[-x for x in u.high[0]] + [1.0]], [[-x for x in u.low[0]] + [0.0]])
    return precise_design_times(rows, equation.basis, less_fit)


def solve(equation: NormalEquation, keep_tiny: bool = False) -> Solution:
    """The solution of the equation, refined if it may not be accurate enough.

    With `keep_tiny`, a coefficient whose effect is below `NOTHING` is not set to 0.
    """
    first = first_solution(equation)
    return first if is_accurate(first) else refined(first, keep_tiny)


def first_solution(equation: NormalEquation) -> Solution:
    """The solution as Gauss-Jordan left it."""
    return Solution(
        equation, DoubleDouble.of(equation.elimination.solutions), equation.unexplained()
    )


def is_accurate(solution: Solution) -> bool:
    """Whether the first solution is as accurate as `WANTED`, by an estimate of its error."""
    equation = solution.equation
    elimination = equation.elimination
    terms = equation.basis.terms
    lengths = equation.lengths
    few = FEW_ROWS if terms.is_linear else FEW_ROWS_OF_POLYNOMIALS
    if equation.parts[-1].n < few or equation.basis.replacements or not all(elimination.pivots):
        return False
    inflation = max(map(truediv, elimination.uncancelled, elimination.pivots))
    for u, y_length, rss in zip(
        elimination.solutions, lengths[terms.column_count :], solution.minimum
    ):
        effects = list(map(abs, map(mul, u, lengths)))
        size = math.hypot(y_length, *effects)
        if not RSS_ERROR * size * size <= WANTED_OF_RSS * rss:
            return False
        error = EFFECT_ERROR * (inflation + LEAST_INFLATION) * size
        largest = max(effects[terms.first_slope :], default=y_length)
        if not terms.is_linear:
            error, largest = of_original_terms(equation, u, error)
        if not error <= WANTED * largest:
            return False
    return True


def of_original_terms(equation: NormalEquation, u: Vector, error: float) -> tuple[float, float]:
    """The greatest error of an effect, and the greatest effect, in the original terms.

    `error` is that of each effect of the shifted terms, whose coefficients are u.
    """
    first = equation.basis.terms.first_slope
    # Each (j, k, t) says that shifted term k contains t times original term j.
    expansion = shifted_in_original(equation.basis)
    lengths = equation.lengths[: len(u)]
    # Under a penalty, even a column of zeros gets this far.
    own_errors = [error / length if length else 0.0 for length in lengths]
    errors = uncancelled_coefficients(expansion, own_errors)
    c = list(u)  # It becomes the coefficients of the original terms.
    spreads = lengths.copy()  # They become bounds on the lengths of those terms, centred.
    for j, k, (t, _) in expansion:
        c[j] += t * u[k]
        if j >= first:  # A constant adds no spread.
            spreads[k] += abs(t) * lengths[j]
    effects = map(mul, map(abs, c[first:]), spreads[first:])
    return max(map(mul, errors[first:], spreads[first:])), max(effects)


def refined(solution: Solution, keep_tiny: bool = False) -> Solution:
    """The solution after iterative refinement. Only an all but exact fit takes a second step."""
    equation = solution.equation
    basis = equation.basis
    elimination = equation.elimination
    y_lengths = equation.lengths[basis.terms.column_count :]
    parts = equation.parts
    if equation.ridge:  # The penalty is the RSS of a few more rows.
        parts = [*parts, penalty_rows(basis, equation.ridge, len(y_lengths))]
    u = solution.u
    for _ in range(MOST_STEPS):
        # ZᵀWr and rᵀWr, for each part of the rows and each target.
        sums, squares = zip(*[residual_products(part, basis, u) for part in parts])
        corrected, minimum = [], []
        is_settled = True
        for t, y_length in enumerate(y_lengths):
            summands = [half[t] for each in sums for half in (each.high, each.low)]
            gradient = [math.fsum(column) for column in zip(*summands)]  # ZᵀWr.
            step = weighted_sum(gradient, elimination.inverse)
            pairs = [two_sum(high, low + s) for high, low, s in zip(u.high[t], u.low[t], step)]
            if not (keep_tiny or equation.ridge):  # Under a penalty, a tiny one may be real.
                pairs = cleaned(pairs, elimination.diagonal, y_length)
            corrected.append(pairs)
            rss_before = sum([each[t] for each in squares])
            rss = rss_before - dot(step, gradient)
            minimum.append(rss if rss > (NOTHING * y_length) ** 2 else 0.0)
            if not rss >= rss_before / 2:  # The subtraction has lost digits of the RSS.
                is_settled = False
        u = DoubleDouble.of_pairs(corrected)
        if is_settled:
            break
    return Solution(equation, u, minimum)


def cleaned(u: list[Pair], diagonal: Vector, y_length: float) -> list[Pair]:
    """u, with 0 for each high or low whose effect is below NOTHING of the length of y.

    So a perfect fit has exact coefficients. `diagonal` holds the squared lengths of the columns.
    """
    least = (NOTHING * y_length) ** 2
    return [
        (high if high * high * square > least else 0.0, low if low * low * square > least else 0.0)
        for (high, low), square in zip(u, diagonal)
    ]
