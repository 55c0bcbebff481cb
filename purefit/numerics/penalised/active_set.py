"""The exact minimum of ‖y - M·(c - origin)‖²/2 + Σ (l1ⱼ·|cⱼ| + l2ⱼ·cⱼ²/2).

Some cⱼ may be bound not to be negative. The origin is 0, except in a step of Newton's method,
where it is the current c, so that only the change in c suffers rounding. Below, take it as 0.

Coordinate descent soon shows which coefficients are not zero, the active set, but on correlated
columns it only creeps towards their values. With that set and its signs s known, the values solve

    (MᵀM + diag(l2))·c = Mᵀy - l1·s,    for the active columns alone.

So solve that. If a coefficient would change its sign, stop where it reaches 0 and drop it. Then add
a column that coordinate descent would move from 0, and go on until there is none (the active-set
method of Lawson and Hanson, and of Osborne, Presnell and Turlach).

The active columns are kept as Q·R, with Q orthonormal and R triangular. Unlike MᵀM, that holds its
digits even on the powers of a timestamp.

>>> M, zeros = [[1.0, 0.0], [1.0, 1.0]], [0.0, 0.0]
>>> problem = LassoProblem(M, [3.0, 1.0], zeros, [1.0, 1.0], zeros, zeros, zeros)
>>> [round(c, 12) for c in active_set(problem, [1.0], [0.0], zeros, 0, *TOLERANCES)[0][0]]
[1.0, 1.0]
"""

from __future__ import annotations

import math
from itertools import compress

from ...reference.arithmetic import dot, multiply
from ...reference.lasso import soft_threshold, sweep
from ...reference.matrices import add_multiple, norm
from ...reference.optimality import absolute, share_of, unbalanced_slope
from ..core.elimination import MOST_UNKNOWNS
from ..core.kernels import kernel, watched
from ..core.records import Matrix, Record, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

#: A gradient is uncertain by this share of the lengths that it is made from.
GRADIENT_NOISE = 1e-13
#: A column that the active ones span ties with them, unless it lowers the penalty by this share.
TIED = 1e-9
#: A column is a candidate for the active set if its slope was this share of its L1 penalty.
CANDIDATE_SHARE = 0.65
#: After so many rounds that do not show in the objective, only rounding is swapping the columns.
PATIENCE = 30


class Tolerances(Record):
    gradient_noise: float
    tied: float
    candidate_share: float
    most: int
    patience: int


TOLERANCES = Tolerances(GRADIENT_NOISE, TIED, CANDIDATE_SHARE, MOST_UNKNOWNS + 1, PATIENCE)


class LassoProblem(Record):
    M: Matrix
    y: Vector
    origin: Vector  # Unless it is 0, it is also the start, and there is no L2 penalty.
    l1: Vector
    l2: Vector
    positive: Vector  # 1 for each coefficient that may not be negative.
    tolerances: (
        Vector  # What is left of a column after regression on others is 0 below this length.
    )


class Minima(Record):
    """One entry for each strength of the penalty. NaN shows that the active set grew too large."""

    C: Matrix
    fitted: Matrix  # M·(c - origin), without its cancellation.
    rss: list[float]


@kernel
def coordinate_descent(
    problem: LassoProblem, l1_strength: float, l2_strength: float, negligible: float, limit: int
) -> tuple[list[float], list[float]]:
    """From zero, until no move is more than `negligible`: c, and the objective after each sweep."""
    l1, l2 = [l1_strength * x for x in problem.l1], [l2_strength * x for x in problem.l2]
    c, residuals, objectives = [0.0] * len(l1), list(problem.y), []
    for _ in range(limit):
        move = sweep(problem.M, residuals, c, l1, l2, problem.positive)
        objectives.append(dot(residuals, residuals) / 2 + penalty(c, l1, l2))
        if move <= negligible:
            break
    return c, objectives


def penalty(c: Vector, l1: Vector, l2: Vector) -> float:
    return sum((l1[j] + l2[j] * abs(c[j]) / 2) * abs(c[j]) for j in compress(range(len(c)), c))


@kernel
def steepest_slope(M: Matrix, y: Vector, divisors: Vector, noise: float) -> float:
    """The greatest |Mⱼ·y| / divisorⱼ, of those that are above `noise` times the length of Mⱼ."""
    slopes = ((abs(dot(z, y)), z, divisor) for z, divisor in zip(M, divisors) if divisor)
    return max((g / divisor for g, z, divisor in slopes if g > noise * norm(z)), default=0.0)


@kernel
def worst_miss(
    problem: LassoProblem, c: Vector, residuals: Vector, scales: Vector, move: float
) -> float:
    """The greatest unbalanced slope of any column, as a share of Σ |Mᵢⱼ|·scalesᵢ + l2ⱼ·move.

    These are the conditions of `reference.optimality`. They rest on nothing that a solver decided.
    """
    misses = []
    for z, c_j, l1, l2, bound in zip(problem.M, c, problem.l1, problem.l2, problem.positive):
        left = unbalanced_slope(dot(z, residuals), c_j, l1, l2, bool(bound))
        misses.append(share_of(abs(left), dot(absolute(z), scales) + l2 * move))
    return max(misses)


@kernel
def active_set(
    problem: LassoProblem,
    l1_strengths: Vector,
    l2_strengths: Vector,
    start: Vector,
    rough_count: int,
    gradient_noise: float,
    tied: float,
    candidate_share: float,
    most: int,
    patience: int,
) -> tuple[Matrix, Matrix, list[float]]:
    """The `Minima` for each pair of strengths in turn. Each starts from the one before.

    A column whose slope is within rounding of its penalty takes a regression to decide. At the
    first `rough_count` strengths it is just left out. `most` limits the active columns.
    """
    c, C, fitted, rss = list(start), [], [], list[float]()
    noise, candidates = gradient_noise * norm(problem.y), list[int]()
    for k, (l1_strength, l2_strength) in enumerate(zip(watched(l1_strengths), l2_strengths)):
        if not k or (l2_strength != l2_strengths[k - 1] and not math.isnan(rss[-1])):
            active = ActiveSet(problem, [l2_strength * x for x in problem.l2], c, most)
        active.l1 = [l1_strength * x for x in problem.l1]
        active.minimise()
        failures, best = 0, active.gain()  # Only rounding can make a change fail to gain.
        while failures < patience and not active.too_large:
            # Few columns ever enter, so the likely ones are tried first.
            if not active.improve(active.slopes(candidates), False, noise, tied):
                slopes = active.slopes(range(len(c)))
                candidates = [j for j, g in slopes.items() if g > candidate_share * active.l1[j]]
                if not active.improve(slopes, k >= rough_count, noise, tied):
                    break
            if active.gain() <= best:
                failures += 1
            best = max(best, active.gain())
        C.append(c.copy())
        moved = add_multiple(active.y, -1, problem.y)  # By `set_to_zero`.
        fitted.append(add_multiple(active.fitted(), -1, moved))
        residuals = add_multiple(problem.y, -1, fitted[-1])
        rss.append(math.nan if active.too_large else dot(residuals, residuals))
    return C, fitted, rss


class ActiveSet:
    """The L2 penalty is one more row for each active column, which holds √l2ⱼ in that column."""

    def __init__(self, problem: LassoProblem, l2: Vector, c: list[float], most: int) -> None:
        self.problem, self.l2, self.c, self.most, self.too_large = problem, l2, c, most, False
        self.l1: Vector = []
        self.y, self.origin = list(problem.y), list(problem.origin)
        self.lengths, self.ridged = list(map(norm, problem.M)), any(l2)
        self.columns: list[int] = []
        self.signs: list[float] = []
        self.Q: list[list[float]] = []
        self.R: list[list[float]] = []  # By columns.
        self.projections: list[float] = []  # Qᵀy.
        self.shrinkage: list[float] = []  # R⁻ᵀ·(l1·s), so that R·c = Qᵀy - shrinkage.
        for j in range(len(c)):
            along, residual, length = self.regress(j) if c[j] else ([], [], 0.0)
            if not (length and self.append(j, math.copysign(1, c[j]), along, residual, length)):
                self.set_to_zero(j)

    def set_to_zero(self, j: int) -> None:
        """An inactive coefficient has the origin 0, so y takes over what its own origin gave."""
        if self.origin[j]:
            self.y = add_multiple(self.y, self.origin[j], self.problem.M[j])
            self.projections[:] = [dot(q, self.y) for q in self.Q]
        self.c[j] = self.origin[j] = 0.0

    def regress(self, j: int) -> tuple[list[float], list[float], float]:
        """Column j along each column of Q, what is left of it, and the length of that (or 0).

        Gram-Schmidt is repeated for as long as it cancels most of the column.
        """
        k, residual = len(self.Q), list(self.problem.M[j])
        if self.ridged:
            residual += [0.0] * k + [math.sqrt(self.l2[j])]
        along, length, before = [0.0] * k, norm(residual), math.inf
        while self.problem.tolerances[j] < length < before / 2:
            for i, q in enumerate(self.Q):
                share = dot(q, residual)
                along[i] += share
                residual[: len(q)] = add_multiple(residual, -share, q)
            before, length = length, norm(residual)
        independent = length > self.problem.tolerances[j] and k < len(residual)
        return along, residual, length if independent else 0.0

    def append(
        self, j: int, sign: float, along: list[float], residual: Vector, length: float
    ) -> bool:
        """A dependent column gets a minute pivot. The next solution then lies far along the null
        vector, and the first coefficient that reaches 0 on the way there is dropped."""
        if len(self.Q) == self.most:
            self.too_large = True
            return False
        for q in self.Q if self.ridged else ():
            q.append(0.0)
        self.columns.append(j)
        self.signs.append(sign)
        self.Q.append([x / length if length else 0.0 for x in residual])
        self.R.append([*along, length or 2.0**-100 * self.lengths[j]])
        self.projections.append(dot(self.Q[-1], self.y))
        return True

    def drop(self, place: int) -> None:
        """Without that column R has entries below its diagonal, which Givens rotations clear."""
        Q, R, z = self.Q, self.R, self.projections
        self.set_to_zero(self.columns.pop(place))
        del self.signs[place], R[place]
        for i in range(place, len(R)):
            length = math.hypot(R[i][i], R[i][i + 1])
            cos, sin = R[i][i] / length, R[i][i + 1] / length
            for v in [*R[i:], z]:
                v[i], v[i + 1] = cos * v[i] + sin * v[i + 1], cos * v[i + 1] - sin * v[i]
            first, second = Q[i], Q[i + 1]
            Q[i] = [cos * a + sin * b for a, b in zip(first, second)]
            Q[i + 1] = [cos * b - sin * a for a, b in zip(first, second)]
            R[i].pop()
        del Q[-1], z[-1]
        for q in Q if self.ridged else ():
            del q[len(self.problem.y) + place]

    def solve(self) -> list[float]:
        """The minimum for these columns and signs: by substitution forwards, and then back."""
        self.shrinkage = []
        for j, sign, r in zip(self.columns, self.signs, self.R):
            self.shrinkage.append((self.l1[j] * sign - dot(r, self.shrinkage)) / r[-1])
        side, solution = add_multiple(self.projections, -1, self.shrinkage), []
        for r in reversed(self.R):
            solution.append(side.pop() / r[-1])
            side = add_multiple(side, -solution[-1], r)
        return [self.origin[j] + change for j, change in zip(self.columns, solution[::-1])]

    def minimise(self) -> None:
        """Move c towards that minimum, and drop each coefficient that reaches 0 on the way."""
        c = self.c
        while True:
            goal, first, share = self.solve(), None, math.inf
            for place, (j, sign, end) in enumerate(zip(self.columns, self.signs, goal)):
                if sign * end <= 0 and (self.l1[j] or self.problem.positive[j]):
                    reached = c[j] / (c[j] - end) if sign * c[j] > 0 else 0.0
                    first, share = (place, reached) if reached < share else (first, share)
            for j, end in zip(self.columns, goal):
                c[j] = end if first is None else c[j] + share * (end - c[j])
            if first is None:
                return
            self.drop(first)

    def gain(self) -> float:
        """Twice what the objective is below that of c = 0."""
        side = add_multiple(self.projections, -1, self.shrinkage)
        return dot(side, side)

    def fitted(self) -> list[float]:
        total = [0.0] * len(self.problem.y)
        for q, projection, shrinkage in zip(self.Q, self.projections, self.shrinkage):
            total = add_multiple(total, projection - shrinkage, q)
        return total

    def slopes(self, columns: Iterable[int]) -> dict[int, float]:
        """How steeply the RSS/2 falls along each, in the direction that is open to it."""
        M, positive = self.problem.M, self.problem.positive
        residuals = add_multiple(self.y, -1, self.fitted())
        signed = ((j, dot(M[j], residuals)) for j in columns)
        return {j: slope if positive[j] else abs(slope) for j, slope in signed}

    def improve(self, slopes: dict[int, float], doubtful: bool, noise: float, tied: float) -> bool:
        """Take in the columns that promise over half as much as the best; failing that, any one.

        A column's promise is (slope - l1) / length. One that is within `noise` of 0 is tried only
        if the `doubtful` are wanted. Returns whether a column was taken.
        """
        slack = noise if doubtful else -noise
        inactive = [j for j in sorted(slopes.keys() - self.columns) if self.lengths[j]]
        promise = {j: (slopes[j] - self.l1[j]) / self.lengths[j] + slack for j in inactive}
        half = max([0.0, *promise.values()]) / 2
        taken = [self.take_in(j, noise, tied) for j, x in promise.items() if x > half]
        rest = (j for j, x in promise.items() if 0 < x <= half)
        return any(taken) or any(self.take_in(j, noise, tied) for j in rest)

    def take_in(self, j: int, noise: float, tied: float) -> bool:
        """Add column j if it lowers the objective. Its slope is found without cancellation."""
        along, residual, length = self.regress(j)
        parts = multiply(along, self.shrinkage)
        slope = sum(parts) + (dot(residual, self.y) if length else 0.0)
        uncertain = noise * length
        if not length:
            uncertain = tied * sum(map(abs, parts)) + self.problem.tolerances[j] * norm(
                self.shrinkage
            )
        move = soft_threshold(slope, self.l1[j] + uncertain, bool(self.problem.positive[j]))
        before = len(self.columns)
        if not (move and self.append(j, math.copysign(1, move), along, residual, length)):
            return False
        self.minimise()
        return self.c[j] != 0 or len(self.columns) < before
