"""The exact minimum of ‖y - M·c‖²/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2), by the active-set method.

Some cⱼ may be bound not to be negative. The active columns of M are those whose coefficient is not
0. With those and their signs s known, the coefficients solve

    (MᵀM + diag(l2))·c = Mᵀy - l1·s,    for the active columns alone.

So solve that. If a coefficient would change its sign, stop where it reaches 0 and drop its column.
Then add a column whose slope Mⱼ·(y - M·c) exceeds l1ⱼ in size, and go on until there is none.

`reference/active_set.py` is the textbook form. This file does not call it, and differs from it:

- The active columns are kept as Q·R, with Q orthonormal and R triangular, and these are updated as
  columns come and go. The textbook inverts MᵀM, which loses all its digits on powers of a year.
- A column that depends on the active ones can enter, and pushes one of them out. The textbook
  raises an error.
- It starts from any c, follows a sequence of penalties, and adds several columns in a round.
- A step of Newton's method has an `origin`, the c that it starts from, and no L2 penalty. The
  residuals are then y - M·(c - origin), so that only the change in c is rounded.
- A column depends on others if its residual on them is no longer than its entry in `tolerances`.

The caller checks the answer against the optimality conditions. Vectors here may differ in length:
`dot` and `add_multiple` stop at the end of the shorter.

A function marked `@kernel` has a twin in C.

>>> from .problem import penalised_problem
>>> M, zeros = [[1.0, 0.0], [1.0, 1.0]], [0.0, 0.0]
>>> problem = penalised_problem(M, y=[3.0, 1.0], l1=[1.0, 1.0], l2=zeros)
>>> found = minima(problem, l1_strengths=[4.0, 1.0], l2_strengths=[0.0, 0.0], start=zeros)
>>> [[round(c_j, 12) for c_j in c] for c in found.coefficients]
[[0.0, 0.0], [1.0, 1.0]]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ...reference.lasso import soft_threshold
from ...reference.matrices import add_multiple, norm
from ..core.elimination import MOST_UNKNOWNS
from ..core.kernels import kernel, with_progress
from ..core.records import Matrix, Record, Vector
from .problem import LassoProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

#: Stands in for the 0 on the diagonal of R of a dependent column, as a share of its length. It is
#: far below any rounding, and dividing by it twice still cannot overflow.
MINUTE = 2.0**-100


class ActiveSetLimits(Record):
    """The thresholds of the method. They are an argument, so that its twin in C has the same."""

    #: Rounding may move a slope by this share of the length of y times that of the column.
    slope_rounding: float = 1e-13
    #: A column that the active ones span can only lower the penalty. By less than this share of it,
    #: that is a tie, and the column stays out.
    tie_share: float = 1e-9
    #: An inactive column is likely to enter soon if its slope is this share of its L1 penalty.
    candidate_share: float = 0.65
    #: The most columns that may be active, the intercept's included.
    most_columns: int = MOST_UNKNOWNS + 1
    #: After so many rounds that do not lower the objective, only rounding is swapping the columns.
    most_idle_rounds: int = 30


LIMITS = ActiveSetLimits()


class LassoMinima(Record):
    """The minima of one problem under several strengths of its penalty: an entry for each."""

    coefficients: Matrix
    fitted: Matrix  # M·(c - origin). It comes from Q, so it is accurate even if that sum cancels.
    rss: list[float]  # The residual sum of squares. NaN if too many columns would be active.

    def is_complete(self) -> bool:
        """Whether every minimum was found, within the limit on the active columns."""
        return not math.isnan(sum(self.rss))


def minima(
    problem: LassoProblem,
    l1_strengths: Vector,
    l2_strengths: Vector,
    start: Vector,
    first_exact: int = 0,
) -> LassoMinima:
    """The minimum for each pair of strengths, or an error. See `active_set` for the arguments."""
    found = LassoMinima(
        *active_set(problem, l1_strengths, l2_strengths, start, first_exact, LIMITS)
    )
    if not found.is_complete():
        raise DataError(
            f"more than {MOST_UNKNOWNS:,} coefficients would not be zero, which is the limit: "
            "use a stronger L1 penalty, or fewer features"
        )
    return found


@kernel
def active_set(
    problem: LassoProblem,
    l1_strengths: Vector,
    l2_strengths: Vector,
    start: Vector,
    first_exact: int,
    limits: ActiveSetLimits,
) -> tuple[Matrix, Matrix, list[float]]:
    """The fields of `LassoMinima`, with the problem's l1 and l2 times each pair of strengths.

    The first minimum is sought from the coefficients `start`, and each later one from the last.

    A column is borderline if its slope is within rounding of its L1 penalty. It takes a regression
    to tell whether it should enter. That is done from the pair number `first_exact` on. Before it,
    borderline columns are left out.
    """
    active = ActiveSet(problem, start, limits)
    coefficients, fitted, rss = [], [], []
    for k, l1_strength in enumerate(with_progress(l1_strengths)):
        active.l1 = [l1_strength * x for x in problem.l1]
        if k == 0 or (l2_strengths[k] != l2_strengths[k - 1] and not active.too_large):
            active.factorise([l2_strengths[k] * x for x in problem.l2])
        active.minimise(try_borderline=k >= first_exact)
        coefficients.append(active.c.copy())
        added_to_y = add_multiple(active.y, -1, problem.y)  # By `set_to_zero`.
        fitted.append(add_multiple(active.fitted(), -1, added_to_y))
        residuals = add_multiple(problem.y, -1, fitted[-1])
        rss.append(math.nan if active.too_large else dot(residuals, residuals))
    return coefficients, fitted, rss


class ActiveSet:
    """The coefficients c, and the factors Q·R of their active columns.

    An L2 penalty is one more row for each active column, which holds √l2ⱼ in that column and 0 in
    the others and in y. The active coefficients then solve R·c = Qᵀy - R⁻ᵀ·(l1·s).
    """

    def __init__(self, problem: LassoProblem, start: Vector, limits: ActiveSetLimits) -> None:
        self.problem = problem
        self.limits = limits
        self.c = list(start)
        self.y = list(problem.y)
        self.origin = list(problem.origin)
        self.l1: Vector = []  # At the current strength.
        self.lengths = list(map(norm, problem.M))
        #: How far rounding may move the slope of a column of length 1.
        self.rounding = limits.slope_rounding * norm(problem.y)
        self.candidates: list[int] = []  # The columns that are likely to enter soon.
        self.too_large = False  # Whether a column was refused because of `most_columns`.

    def factorise(self, l2: Vector) -> None:
        """Make Q and R afresh for this L2 penalty. A column that depends on others is dropped."""
        self.l2 = l2
        self.has_l2 = any(l2)
        # These have an entry for each active column, in the order in which they entered.
        self.columns: list[int] = []  # Their numbers in M.
        self.signs: list[float] = []
        self.Q: list[list[float]] = []
        self.R: list[list[float]] = []  # By columns, each of which ends at the diagonal.
        self.projections: list[float] = []  # Qᵀy.
        self.shrinkage: list[float] = []  # R⁻ᵀ·(l1·s), as of the last `solve`.
        for j, c_j in enumerate(self.c):
            if c_j:
                along, residual, length = self.regress(j)
                if length and self.append(j, math.copysign(1, c_j), along, residual, length):
                    continue
            self.set_to_zero(j)

    def minimise(self, try_borderline: bool) -> None:
        """Add and drop columns until c is the minimum of the whole problem."""
        self.move_within_signs()
        best_gain = self.gain()
        idle_rounds = 0
        while idle_rounds < self.limits.most_idle_rounds and not self.too_large:
            # Few columns ever enter, so the likely ones are tried first.
            if not self.enter_best(self.slopes(self.candidates), try_borderline=False):
                slopes = self.slopes(range(len(self.c)))
                share = self.limits.candidate_share
                self.candidates = [j for j, slope in slopes.items() if slope > share * self.l1[j]]
                if not self.enter_best(slopes, try_borderline):
                    return
            gain = self.gain()
            if gain <= best_gain:
                idle_rounds += 1
            best_gain = max(best_gain, gain)

    # Which columns enter.

    def slopes(self, columns: Iterable[int]) -> dict[int, float]:
        """How steeply ‖y - M·c‖²/2 falls along each column, in the direction that is open to it."""
        M, positive = self.problem.M, self.problem.positive
        residuals = add_multiple(self.y, -1, self.fitted())
        signed = ((j, dot(M[j], residuals)) for j in columns)
        return {j: slope if positive[j] else abs(slope) for j, slope in signed}

    def enter_best(self, slopes: dict[int, float], try_borderline: bool) -> bool:
        """Add the columns whose violation is over half the worst; failing that, any one other.

        A column's violation is (slope - l1) / length. Returns whether any entered.
        """
        slack = self.rounding if try_borderline else -self.rounding
        inactive = [j for j in sorted(slopes.keys() - self.columns) if self.lengths[j]]
        violations = {j: (slopes[j] - self.l1[j]) / self.lengths[j] + slack for j in inactive}
        half = max([0.0, *violations.values()]) / 2
        entered = [self.enter(j) for j, violation in violations.items() if violation > half]
        if any(entered):
            return True
        return any(self.enter(j) for j, violation in violations.items() if 0 < violation <= half)

    def enter(self, j: int) -> bool:
        """Add column j if it lowers the objective, and move c. Returns whether that changed c.

        The slope is found anew, from the column's parts along Q and across it. So the rounding of
        the slope is that of the part across, which may be far shorter than the column.
        """
        along, residual, length = self.regress(j)
        parts = multiply(along, self.shrinkage)
        slope = sum(parts)
        if length:
            slope += dot(residual, self.y)
            margin = self.rounding * length
        else:
            # The rounding of that sum, and what a residual within the tolerance could add to it.
            margin = self.limits.tie_share * sum(map(abs, parts))
            margin += self.problem.tolerances[j] * norm(self.shrinkage)
        excess = soft_threshold(slope, self.l1[j] + margin, bool(self.problem.positive[j]))
        count_before = len(self.columns)
        if not excess or not self.append(j, math.copysign(1, excess), along, residual, length):
            return False
        self.move_within_signs()
        return self.c[j] != 0 or len(self.columns) < count_before

    # The minimum for the active columns.

    def move_within_signs(self) -> None:
        """Move c to the minimum for its signs, and drop each coefficient that reaches 0 first."""
        c = self.c
        while True:
            goal = self.solve()
            place, share = self.first_zero(goal)
            if place is None:
                break
            for j, end in zip(self.columns, goal):
                c[j] += share * (end - c[j])
            self.drop(place)
        for j, end in zip(self.columns, goal):
            c[j] = end

    def first_zero(self, goal: Vector) -> tuple[int | None, float]:
        """Which active coefficient first reaches 0 on the way to `goal`, and at what share of it.

        One that has neither an L1 penalty nor a bound is free to change its sign.
        """
        first, least_share = None, math.inf
        for place, (j, sign, end) in enumerate(zip(self.columns, self.signs, goal)):
            if sign * end <= 0 and (self.l1[j] or self.problem.positive[j]):
                start = self.c[j]
                share = start / (start - end) if sign * start > 0 else 0.0
                if share < least_share:
                    first, least_share = place, share
        return first, least_share

    def solve(self) -> list[float]:
        """The active coefficients of the minimum for these signs, by two substitutions in R."""
        self.shrinkage = []
        for j, sign, r in zip(self.columns, self.signs, self.R):
            self.shrinkage.append((self.l1[j] * sign - dot(r, self.shrinkage)) / r[-1])
        right_side = add_multiple(self.projections, -1, self.shrinkage)
        backwards = []
        for r in reversed(self.R):
            backwards.append(right_side.pop() / r[-1])
            right_side = add_multiple(right_side, -backwards[-1], r)
        return [self.origin[j] + change for j, change in zip(self.columns, reversed(backwards))]

    def gain(self) -> float:
        """Twice the amount by which the objective is below that of c = origin."""
        right_side = add_multiple(self.projections, -1, self.shrinkage)
        return dot(right_side, right_side)

    def fitted(self) -> list[float]:
        """M·(c - origin), computed as Q times the right side of the equation for c."""
        total = [0.0] * len(self.problem.y)
        for q, projection, shrinkage in zip(self.Q, self.projections, self.shrinkage):
            total = add_multiple(total, projection - shrinkage, q)
        return total

    # The updates of Q and R.

    def regress(self, j: int) -> tuple[list[float], list[float], float]:
        """Column j's part along each column of Q, its residual, and the length of that.

        The length is 0 if the column depends on the active ones. Gram-Schmidt is repeated for as
        long as it cancels most of the column.
        """
        count, tolerance = len(self.Q), self.problem.tolerances[j]
        residual = list(self.problem.M[j])
        if self.has_l2:
            residual += [0.0] * count + [math.sqrt(self.l2[j])]
        along = [0.0] * count
        length, length_before = norm(residual), math.inf
        while tolerance < length < length_before / 2:
            for i, q in enumerate(self.Q):
                part = dot(q, residual)
                along[i] += part
                residual[: len(q)] = add_multiple(residual, -part, q)
            length_before, length = length, norm(residual)
        is_independent = length > tolerance and count < len(residual)
        return along, residual, length if is_independent else 0.0

    def append(
        self, j: int, sign: float, along: list[float], residual: Vector, length: float
    ) -> bool:
        """Make column j active, from what `regress` gave. Returns whether there was room for it.

        A dependent column gets a minute diagonal entry in R. The next solution then lies far off,
        in the direction that changes no fitted value, and the first coefficient that reaches 0 on
        the way there is dropped.
        """
        if len(self.Q) == self.limits.most_columns:
            self.too_large = True
            return False
        if self.has_l2:
            for q in self.Q:
                q.append(0.0)
        self.columns.append(j)
        self.signs.append(sign)
        if length:
            self.Q.append([x / length for x in residual])
            self.R.append([*along, length])
        else:
            self.Q.append([0.0] * len(residual))
            self.R.append([*along, MINUTE * self.lengths[j]])
        self.projections.append(dot(self.Q[-1], self.y))
        return True

    def drop(self, place: int) -> None:
        """Remove the active column in this place, and make R triangular again by rotations."""
        Q, R, projections = self.Q, self.R, self.projections
        self.set_to_zero(self.columns.pop(place))
        del self.signs[place], R[place]
        for i in range(place, len(R)):  # Column i now has an entry below the diagonal.
            length = math.hypot(R[i][i], R[i][i + 1])
            cos, sin = R[i][i] / length, R[i][i + 1] / length
            for v in [*R[i:], projections]:
                v[i], v[i + 1] = cos * v[i] + sin * v[i + 1], cos * v[i + 1] - sin * v[i]
            first, second = Q[i], Q[i + 1]
            Q[i] = [cos * a + sin * b for a, b in zip(first, second)]
            Q[i + 1] = [cos * b - sin * a for a, b in zip(first, second)]
            R[i].pop()
        del Q[-1], projections[-1]
        if self.has_l2:
            for q in Q:
                del q[len(self.problem.y) + place]

    def set_to_zero(self, j: int) -> None:
        """Make cⱼ and its origin 0. Adding originⱼ·Mⱼ to y keeps the problem as it was."""
        if self.origin[j]:
            self.y = add_multiple(self.y, self.origin[j], self.problem.M[j])
            self.projections[:] = [dot(q, self.y) for q in self.Q]
        self.c[j] = self.origin[j] = 0.0
