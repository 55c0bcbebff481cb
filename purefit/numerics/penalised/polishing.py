"""The last digits of a lasso's coefficients, where its terms cancel as the powers of a year do.

The lasso is solved on the user's own terms, for their coefficients c. If those terms are far larger
than their sum, the rounding of their columns shows in c. A weak elastic net on four powers of a
year can be left with 8 digits, where this file gives it 13. The fitted values need no such help.

The normal equation has a basis: well-conditioned columns that span the same fits, with coefficients
u. Let R be the Cholesky factor of their cross-products, and v = R·u. Then the objective is

    ‖y - v‖²/2 + Σ l1ⱼ·|cⱼ|,

where y is the target in those coordinates, and any L2 penalty is part of R. Each cⱼ is a linear
function gⱼ·v. The lasso has found the signs sⱼ, and which cⱼ are 0. So the best v is the residual
of y - Σ l1ⱼ·sⱼ·gⱼ, after regression on the gⱼ of the coefficients that are 0. That is computed in
double-double, where a number is the sum of a high and a low double, and has 32 digits.
"""

from __future__ import annotations

import math

from ..core.algebra import weighted_sum
from ..core.columns import transpose
from ..core.records import DesignRows
from ..design.basis import identity_basis
from ..design.coefficients import coefficient_rows, shifted_and_original
from ..design.loops import DoubleDouble, precise_design_times
from ..linear.refinement import residuals_of
from .original_terms import coefficients_that_fit, in_basis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Vector
    from ..linear.normal_equation import NormalEquation
    from .minimum import LassoMinimum
    from .problem import LassoProblem

#: A coefficient that would change by more than this share shows that even 32 digits are too few.
MOST_CHANGE = 0.1


def polished(
    equation: NormalEquation, problem: LassoProblem, found: LassoMinimum
) -> tuple[list[float], Vector]:
    """The lasso's c and its u: corrected if that can be done, and otherwise as they were found."""
    basis, elimination = equation.basis, equation.elimination
    c, first = list(found.c), basis.terms.first_slope
    if all(elimination.pivots):  # No column depends on others, so R has an inverse.
        u = weighted_sum(best_v(equation, problem, c), elimination.root)  # `root` is R⁻¹.
        of_shifted_terms, of_user_terms = shifted_and_original(basis, DoubleDouble.of([u]))
        new_c = [new if old else 0.0 for new, old in zip(of_user_terms.high[0], c)]
        if basis.terms.intercept:  # The lasso's c₀ is the fit at the middle of the data, not at 0.
            new_c[0] = of_shifted_terms.high[0][0]
        pairs = zip(new_c[first:], c[first:])
        if all(abs(new - old) <= MOST_CHANGE * abs(old) for new, old in pairs):
            return new_c, u
    return c, coefficients_that_fit(elimination, in_basis(basis, c), found.fitted)


def best_v(equation: NormalEquation, problem: LassoProblem, c: Vector) -> Vector:
    """The v that minimises the objective, of those whose coefficients have the zeros of c."""
    size = len(c)
    G = coefficient_gradients(equation)
    multiples = [-math.copysign(l1, c_j) if c_j else 0.0 for l1, c_j in zip(problem.l1, c)]
    summands = DesignRows(X=[*G.high, problem.y], Y=[], w=None, n=size, low=G.low)
    v = precise_design_times(
        summands, identity_basis(size + 1), DoubleDouble([[*multiples, 1.0]], low=[])
    )
    zeros = [j for j in range(equation.basis.terms.first_slope, size) if not c[j]]
    if zeros:
        high = [G.high[j] for j in zeros]
        low = [G.low[j] for j in zeros]
        v = residuals_of(DesignRows(X=high, Y=v.high, w=None, n=size, low=[*low, *v.low]))
    return v.high[0]


def coefficient_gradients(equation: NormalEquation) -> DoubleDouble:
    """The vectors gⱼ for which cⱼ = gⱼ·v."""
    basis = equation.basis
    inverse_of_R = DoubleDouble(equation.elimination.root, low=[])
    c_of_each_column = precise_design_times(coefficient_rows(basis), basis, inverse_of_R)
    return DoubleDouble(transpose(c_of_each_column.high), transpose(c_of_each_column.low))
