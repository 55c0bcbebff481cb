"""The minimum of ‖y - M·c‖²/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2): find a start, solve, and check.

Some cⱼ may be bound not to be negative. The active-set method gives the exact coefficients c, and
is quick if it starts with nearly the right ones at 0. There are two ways to such a start:

- If M has at least as many rows as columns, a few sweeps of coordinate descent from c = 0.
- If M is wide, with more columns than rows, such sweeps would make far too many coefficients
  nonzero. So the L1 penalty starts where all are 0, and comes down in steps.

A function marked `@kernel` has a twin in C.

>>> from .problem import penalised_problem
>>> M, zeros = [[1.0, 0.0], [1.0, 1.0]], [0.0, 0.0]
>>> problem = penalised_problem(M, y=[3.0, 1.0], l1=[1.0, 1.0], l2=zeros)
>>> found = minimum(problem, is_wide=False, intercept=False)
>>> [round(c_j, 12) for c_j in found.c], round(found.objectives[-1], 12)
([1.0, 1.0], 2.5)
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.errors import ConvergenceError
from ...reference.lasso import sweep
from ...reference.matrices import add_multiple
from ..core.kernels import kernel
from ..core.records import Record, Vector
from .active_set import minima
from .conditions import MOST_MISS, MOST_RESTARTS, entry_strength, worst_miss
from .problem import penalty_at
from .wide_elastic_net import wide_minima

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .active_set import LassoMinima
    from .problem import LassoProblem

#: Coordinate descent has mostly found the zeros once no move changes the fit by this share of y.
NEAR_ENOUGH = 1e-2
#: On correlated columns it only creeps, so it ends after so many sweeps in any case.
MOST_SWEEPS = 10
#: On a wide M each L1 penalty is this share of the last, so that few columns enter at a time.
STRENGTH_RATIO = 0.7
#: So many such steps span eight decades. A still weaker penalty starts that far above its goal.
MOST_STRENGTHS = 50
#: The one strength that leaves a problem's penalty as it is.
AS_GIVEN = [1.0]


class LassoMinimum(Record):
    """The checked minimum of one problem."""

    c: Vector
    fitted: Vector  # M·c, accurate even if that sum cancels.
    rss: float  # ‖y - M·c‖².
    objectives: list[float]  # After each sweep of coordinate descent, and then at c.


def minimum(problem: LassoProblem, is_wide: bool, intercept: bool) -> LassoMinimum:
    """The minimum of the problem. `intercept` says whether the first column is the constant."""
    objectives: list[float] = []
    if is_wide:
        found = from_stronger_penalties(problem, intercept)
    else:
        negligible = NEAR_ENOUGH * math.hypot(*problem.y)
        start, objectives = coordinate_descent(problem, negligible, MOST_SWEEPS)
        found = minima(problem, AS_GIVEN, AS_GIVEN, start)
    found = checked(problem, found)
    c, rss = found.coefficients[-1], found.rss[-1]
    objectives.append(rss / 2 + penalty_at(c, problem.l1, problem.l2))
    return LassoMinimum(c, found.fitted[-1], rss, objectives)


@kernel
def coordinate_descent(
    problem: LassoProblem, negligible: float, most_sweeps: int
) -> tuple[list[float], list[float]]:
    """Sweep from c = 0 until no move is more than `negligible`: c, and each sweep's objective."""
    c = [0.0] * len(problem.l1)
    residuals = list(problem.y)
    objectives = []
    for _ in range(most_sweeps):
        move = sweep(problem.M, residuals, c, problem.l1, problem.l2, problem.positive)
        objectives.append(dot(residuals, residuals) / 2 + penalty_at(c, problem.l1, problem.l2))
        if move <= negligible:
            break
    return c, objectives


def from_stronger_penalties(problem: LassoProblem, intercept: bool) -> LassoMinima:
    """The minima under ever smaller multiples of the L1 penalty, of which the last is 1."""
    entry = entry_strength(problem, intercept)
    l1_strengths = [1.0]
    while l1_strengths[0] / STRENGTH_RATIO < entry and len(l1_strengths) < MOST_STRENGTHS:
        l1_strengths.insert(0, l1_strengths[0] / STRENGTH_RATIO)
    count = len(l1_strengths)
    zeros = [0.0] * len(problem.M)
    # Only the last minimum must be exact. The others are steps on the way.
    return wide_minima(
        problem, l1_strengths, [1.0] * count, zeros, first_exact=count - 1, intercept=intercept
    )


def checked(problem: LassoProblem, found: LassoMinima) -> LassoMinima:
    """`found`, if its last minimum meets the optimality conditions; else a new one that does."""
    row_count = len(problem.y)
    # A condition's miss is judged against residuals of y's root mean square, and nothing else.
    scales, move = [math.hypot(*problem.y) / math.sqrt(row_count)] * row_count, 0.0
    for restarts in range(MOST_RESTARTS + 1):
        if restarts:
            found = minima(problem, AS_GIVEN, AS_GIVEN, start=found.coefficients[-1])
        residuals = add_multiple(problem.y, -1, found.fitted[-1])
        if worst_miss(problem, found.coefficients[-1], residuals, scales, move) <= MOST_MISS:
            return found
    raise ConvergenceError(
        "the terms are so alike that floating point cannot find the optimum: use a stronger "
        "penalty, or fewer terms"
    )
