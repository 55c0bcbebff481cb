"""Minimise ½xᵀAx - sideᵀx + Σ λⱼ|xⱼ|: the lasso, and the Newton step under an L1 penalty.

Call side - A·x the pull. At the optimum

    pullⱼ = λⱼ·sign(xⱼ) where xⱼ ≠ 0,    |pullⱼ| ≤ λⱼ elsewhere.

Coordinate descent meets the condition for one xⱼ at a time. It finds nearly the right signs at
once, but crawls on correlated columns. With the signs fixed, though, the condition is a linear
system. So the finish solves that, drops a coefficient that changes sign on the way, or admits
one whose pull is too strong, and repeats. The objective falls each time, and the end is exact.

>>> problem = Quadratic([[2.0, 1.0], [1.0, 2.0]], [5.0, 2.0])
>>> [round(x, 12) for x in problem.minimise([1.0, 1.0], [0.0, 0.0])]
[2.0, 0.0]
"""

from __future__ import annotations

import math
from operator import sub

from .columns import dot, submatrix
from .design import weighted_sum
from .exact import ONE, fixed, mix, quotient
from .gauss_jordan import Elimination, gauss_jordan, inflation
from .kernels import kernel, watched
from .records import Ints, Matrix, Vector
from .systems import System

Signs = dict[int, float]

#: A solve in doubles keeps 10 digits up to this variance inflation, with the ridge below.
TRUSTED = 1e4
#: A ridge of the size of rounding makes dependent columns solvable, so that one can leave.
RIDGE = 1e-14


@kernel
def coordinate_sweeps(
    A: Matrix, pull: Vector, penalties: Vector, start: Vector, sweeps: int
) -> list[float]:
    """Minimise over each xⱼ in turn, by soft thresholding."""
    x = list(start)
    for _ in range(sweeps):
        for j, penalty in enumerate(penalties):
            free = pull[j] + A[j][j] * x[j]  # The pull that there would be with xⱼ = 0.
            moves = abs(free) > penalty and A[j][j] > 0
            new = (free - math.copysign(penalty, free)) / A[j][j] if moves else 0.0
            if new != x[j]:
                pull = [g - (new - x[j]) * a for g, a in zip(pull, A[j])]
                x[j] = new
    return x


def l1_norm(x: Vector, penalties: Vector) -> float:
    return sum(penalty * abs(a) for penalty, a in zip(penalties, x) if a)


def crossings(penalties: Vector, signs: Signs, x: Vector) -> list[int]:
    """The penalised coefficients that do not have the sign which was assumed."""
    return [j for j, sign in signs.items() if x[j] * sign <= 0 and penalties[j] > 0]


class Quadratic:
    """The problem in doubles. An infinite penalty holds a coefficient at zero."""

    def __init__(self, A: Matrix, side: Vector, origin: Vector = ()) -> None:
        """With an `origin`, `side` is the pull there, and small steps from it keep their digits."""
        self.A, self.side, self.origin = A, list(side), origin
        self.history: list[float] = []  # The objective after each round, if there is no origin.
        self.settled = False  # Whether the last search came to an end.
        self.inflation = 1.0  # Of its last solve.
        self.tied = False  # Whether rounding decided there that a coefficient is zero.
        self.inverted: tuple[list[int], Elimination] | None = None

    def pull(self, x: Vector) -> list[float]:
        x = list(map(sub, x, self.origin)) or x
        return list(map(sub, self.side, weighted_sum(x, self.A)))

    def block(self, active: list[int]) -> Matrix:
        return submatrix(self.A, active)

    def value(self, x: Vector, pull: Vector) -> float:
        """½xᵀAx - sideᵀx."""
        return -(dot(x, self.side) + dot(x, pull)) / 2

    def approach(self, penalties: Vector, x: list[float]) -> list[float]:
        """Sweep, ten at a time, until the signs stand still."""
        pull = self.pull(x)
        for _ in watched(range(100), 0.3):
            before, x = x, coordinate_sweeps(self.A, pull, penalties, x, 10)
            pull = self.pull(x)
            self.history.append(self.value(x, pull) + l1_norm(x, penalties))
            if all(a * b > 0 or a == b for a, b in zip(before, x)):
                break
        return x

    def inverse(self, active: list[int]) -> Elimination:
        """Of the active block. Along a path of penalties it is mostly the same as last time."""
        if not self.inverted or self.inverted[0] != active:
            A = self.block(active)
            self.inverted = active, gauss_jordan(A, [RIDGE * A[j][j] for j in range(len(A))], 0.0)
        return self.inverted[1]

    def solve(self, penalties: Vector, signs: Signs, start: Vector) -> tuple[list[float], Signs]:
        """The optimum for these signs, and the excess of each pull that is too strong there."""
        active, x, self.inflation = sorted(signs), list(start), 1.0
        if active:
            pull, done = self.pull(x), self.inverse(active)
            unmet = [pull[j] - penalties[j] * signs[j] for j in active]
            for j, change in zip(active, weighted_sum(unmet, done.inverse)):
                x[j] += change
            self.inflation = inflation(done)
        pull, excess, self.tied = self.pull(x), {}, False
        if not crossings(penalties, signs, x):
            self.history.append(self.value(x, pull) + l1_norm(x, penalties))
        for j in set(range(len(x))).difference(signs):
            # A pull is known to about 12 digits of the numbers that cancelled in it.
            over, doubt = abs(pull[j]) - penalties[j], 1e-12 * (abs(self.side[j]) + abs(pull[j]))
            if over > doubt:
                excess[j] = math.copysign(over, pull[j])
            self.tied |= abs(over) < doubt
        return x, excess

    def minimise(self, penalties: Vector, x: list[float]) -> list[float]:
        signs = {j: math.copysign(1, a) for j, a in enumerate(x) if a or not penalties[j]}
        self.settled = False
        for _ in range(100 + 10 * len(x)):  # Only rounding could make it go on for longer.
            goal, excess = self.solve(penalties, signs, x)
            if crossing := crossings(penalties, signs, goal):
                way, j = min((x[j] / (x[j] - goal[j]) if x[j] else 0.0, j) for j in crossing)
                x = [a + way * (b - a) for a, b in zip(x, goal)]
                x[j] = 0.0
                del signs[j]
            elif excess:
                x, j = goal, max(excess, key=lambda j: abs(excess[j]))
                signs[j] = math.copysign(1, excess[j])
            else:
                self.settled = self.inflation < math.inf
                return goal
        return x


class ExactQuadratic(Quadratic):
    """The same in fixed point. The optimum is `whole` / `one`; doubles only steer the search."""

    def __init__(self, A: Ints, side: list[int], ridge: list[int]) -> None:
        super().__init__([], [])
        self.exact, self.exact_side, self.ridge = A, side, ridge

    def is_biased(self, penalties: Vector, x: Vector) -> bool:
        """Whether the ridge pulls at x with more than 1e-10 of a penalty."""
        pulls = (r / ONE * abs(a) for r, a in zip(self.ridge, x))
        return any(pull > 1e-10 * cost > 0 for pull, cost in zip(pulls, penalties))

    def solve(self, penalties: Vector, signs: Signs, start: Vector) -> tuple[list[float], Signs]:
        active, self.whole, self.one = sorted(signs), [0] * len(start), ONE
        if active:
            A = [[self.exact[j][k] + self.ridge[j] * (j == k) for k in active] for j in active]
            system = System(A, [0.0] * len(A))
            side = [self.exact_side[j] - fixed(penalties[j] * signs[j]) for j in active]
            for j, value in zip(active, system.solve(side)):
                self.whole[j], self.one = value, system.one
        excess = {}
        for j, (c, a) in enumerate(zip(self.exact_side, mix(self.whole, self.exact))):
            pull = c - a // self.one
            cost = fixed(min(penalties[j], 1e300))
            over = abs(pull) - cost
            if over > cost // 10**30 and j not in signs:  # Less is beyond the digits of a solve.
                excess[j] = math.copysign(over / ONE, pull / ONE)
        return [quotient(a, self.one) for a in self.whole], excess
