"""The lasso's optimality conditions: how far coefficients miss them, and when 0 meets them.

The objective is ‖y - M·c‖²/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2). With r = y - M·c for the residuals, its
first part falls along cⱼ with the slope gⱼ = Mⱼ·r, where Mⱼ is column j. At the minimum the penalty
balances every slope:

    gⱼ = l2ⱼ·cⱼ + l1ⱼ·sign(cⱼ)    where cⱼ is not 0,
    |gⱼ| ≤ l1ⱼ                     where cⱼ is 0; if it may not be negative, only gⱼ ≤ l1ⱼ.

These rest on nothing that a solver decided, so they can check its answer.

A function marked `@kernel` has a twin in C.

>>> steepest_slope([[1.0, 0.0], [1.0, 1.0]], [3.0, 1.0], [1.0, 2.0], [0.0, 0.0], 0.0)
3.0
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.matrices import norm
from ...reference.optimality import absolute, share_of, unbalanced_slope
from ..core.kernels import kernel
from .problem import DEPENDENT, centred_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Matrix, Vector
    from .problem import LassoProblem

#: A fit is accepted if its `worst_miss` is within this: a tenth of what `purefit.audit` allows.
MOST_MISS = 1e-10
#: A solver whose answer misses by more starts afresh from it, so many times before it gives up.
MOST_RESTARTS = 3


@kernel
def worst_miss(
    problem: LassoProblem, c: Vector, residuals: Vector, scales: Vector, move: float
) -> float:
    """The most by which any column misses its condition, as a share of the size of its slope.

    That size is Σᵢ |Mᵢⱼ|·scalesᵢ + l2ⱼ·move: what the slope would be if nothing cancelled, with
    residuals as large as the `scales` and a coefficient as large as `move`.
    """
    misses = []
    for j, column in enumerate(problem.M):
        l1, l2, positive = problem.l1[j], problem.l2[j], bool(problem.positive[j])
        unbalanced = unbalanced_slope(dot(column, residuals), c[j], l1, l2, positive)
        size = dot(absolute(column), scales) + l2 * move
        misses.append(share_of(abs(unbalanced), size))
    return max(misses)


def entry_strength(problem: LassoProblem, intercept: bool) -> float:
    """The multiple of the L1 penalty above which every coefficient but the intercept is 0."""
    tolerance = DEPENDENT * math.hypot(*problem.y)
    y = centred_target(problem, intercept)
    return steepest_slope(problem.M, y, problem.l1, problem.positive, tolerance)


@kernel
def steepest_slope(
    M: Matrix, y: Vector, divisors: Vector, positive: Vector, tolerance: float
) -> float:
    """The greatest |Mⱼ·y| / divisorⱼ, over the columns whose divisor is not 0.

    A slope |Mⱼ·y| counts as 0 unless it is above `tolerance` times the length of the column. Nor
    does a negative one count for a coefficient that must be `positive`.
    """
    steepest = 0.0
    for column, divisor, is_bound in zip(M, divisors, positive):
        slope = dot(column, y) if is_bound else abs(dot(column, y))
        if divisor and slope > tolerance * norm(column):
            steepest = max(steepest, slope / divisor)
    return steepest
