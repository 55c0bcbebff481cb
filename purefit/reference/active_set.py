"""Minimise ½xᵀAx - cᵀx + Σ λⱼ|xⱼ|: the lasso, and the Newton step under an L1 penalty.

Call c - A·x the pull. At the optimum pullⱼ = λⱼ·sign(xⱼ) where xⱼ ≠ 0, and |pullⱼ| ≤ λⱼ elsewhere.

Coordinate descent meets the condition for one xⱼ at a time. It finds nearly the right signs at
once, but crawls on correlated columns. With the signs fixed, though, the condition is a linear
system. So the finish solves that, drops a coefficient that changes sign on the way, or admits
one whose pull is too strong, and repeats. The objective falls each time, and the end is exact.

>>> problem = Quadratic([[2.0, 1.0], [1.0, 2.0]], [5.0, 2.0], [1.0, 1.0])
>>> [round(x, 12) for x in problem.minimise([0.0, 0.0])]
[2.0, 0.0]
"""

from __future__ import annotations

import math

from .design import weighted_sum
from .exact import ONE, fixed, mix, quotient
from .gauss_jordan import gauss_jordan, inflation
from .hooks import kernel, watched
from .records import Ints, Matrix, Vector
from .systems import System
from .tables import dot

#: A solve in doubles keeps 10 digits up to this variance inflation, with the ridge below.
TRUSTED = 1e4
#: A ridge of the size of rounding makes dependent columns solvable, so that one can leave.
RIDGE, EXACT_RIDGE = 1e-14, 1e-28


@kernel
def coordinate_sweeps(
    A: Matrix, pull: Vector, penalties: Vector, start: Vector, sweeps: int
) -> list[float]:
    """Minimise over each xⱼ in turn, by soft thresholding."""
    x = list(start)
    for _ in range(sweeps):
        for j, penalty in enumerate(penalties):
            free = pull[j] + A[j][j] * x[j]  # The pull that there would be with xⱼ = 0.
            new = (free - math.copysign(penalty, free)) / A[j][j] if abs(free) > penalty else 0.0
            if new != x[j]:
                pull = [g - (new - x[j]) * a for g, a in zip(pull, A[j])]
                x[j] = new
    return x


class Quadratic:
    """The problem in doubles. An infinite penalty holds a coefficient at zero."""

    def __init__(self, A: Matrix, c: Vector, penalties: Vector) -> None:
        self.A, self.c, self.penalties = A, c, penalties
        self.history: list[float] = []  # The objective after each round.
        self.inflation = math.inf  # Of the last solve. Infinite if it may have been wrong.
        self.tied = False  # Whether rounding decided that a coefficient is zero.

    def pull(self, x: Vector) -> list[float]:
        return [c - a for c, a in zip(self.c, weighted_sum(x, self.A))]

    def block(self, active: list[int]) -> Matrix:
        return [[row[k] for k in active] for row in (self.A[j] for j in active)]

    def record(self, x: Vector, pull: Vector) -> None:
        cost = sum(penalty * abs(a) for penalty, a in zip(self.penalties, x) if a)
        self.history.append(cost - (dot(x, self.c) + dot(x, pull)) / 2)

    def approach(self, x: list[float]) -> list[float]:
        """Sweep, ten at a time, until the signs stand still."""
        pull = self.pull(x)
        for _ in watched(range(100), 0.3):
            before, x = x, coordinate_sweeps(self.A, pull, self.penalties, x, 10)
            pull = self.pull(x)
            self.record(x, pull)
            if all(a * b > 0 or a == b for a, b in zip(before, x)):
                break
        return x

    def solve(self, signs: dict[int, float]) -> tuple[list[float], list[float]]:
        """The optimum for these signs, and by how much each pull there exceeds its penalty."""
        active, x = sorted(signs), [0.0] * len(self.c)
        side = [self.c[j] - self.penalties[j] * signs[j] for j in active]
        block = self.block(active)
        system = [[*row, s] for row, s in zip(block, side)] + [[*side, 0.0]]
        done = gauss_jordan(system, [RIDGE * row[j] for j, row in enumerate(block)], 0.0)
        self.inflation = inflation(done) if active else 1.0
        for j, value in zip(active, done.solutions[0]):
            x[j] = value
        pull = self.pull(x)
        self.record(x, pull)
        excess = [abs(g) - penalty for g, penalty in zip(pull, self.penalties)]
        # A pull is known to about 12 digits of the numbers that cancelled in it.
        doubts = [1e-12 * (abs(c) + abs(g)) for c, g in zip(self.c, pull)]
        self.tied = any(
            abs(e) < d for j, (e, d) in enumerate(zip(excess, doubts)) if j not in signs
        )
        return x, [math.copysign(e, g) if e > d else 0.0 for e, d, g in zip(excess, doubts, pull)]

    def minimise(self, start: list[float]) -> list[float]:
        x = self.approach(start)
        signs = {j: math.copysign(1, a) for j, a in enumerate(x) if a or not self.penalties[j]}
        for _ in range(100 + 10 * len(x)):  # Only rounding could make it go on for longer.
            goal, excess = self.solve(signs)
            crossings = [
                (x[j] / (x[j] - goal[j]) if x[j] else 0.0, j)
                for j, sign in signs.items()
                if self.penalties[j] and goal[j] * sign <= 0
            ]
            if crossings:
                way, j = min(crossings)
                x = [a + way * (b - a) for a, b in zip(x, goal)]
                x[j] = 0.0
                del signs[j]
                continue
            x, outside = goal, [j for j, e in enumerate(excess) if e and j not in signs]
            if not outside:
                return x
            j = max(outside, key=lambda j: abs(excess[j]))
            signs[j] = math.copysign(1, excess[j])
        self.inflation = math.inf
        return x


class ExactQuadratic(Quadratic):
    """The same in fixed point. The optimum is `whole` / `one`; doubles only steer the search."""

    def __init__(self, A: Ints, c: list[int], penalties: Vector, sizes: list[int]) -> None:
        super().__init__([], [a / ONE for a in c], penalties)
        self.exact, self.side, self.ridge = A, c, [fixed(EXACT_RIDGE, size) + 1 for size in sizes]

    def approach(self, x: list[float]) -> list[float]:
        return x if math.isfinite(sum(x)) else [0.0] * len(x)

    def solve(self, signs: dict[int, float]) -> tuple[list[float], list[float]]:
        active, self.whole, self.one = sorted(signs), [0] * len(self.c), ONE
        if active:
            A = [[self.exact[j][k] + self.ridge[j] * (j == k) for k in active] for j in active]
            system = System(A, [0.0] * len(A))
            side = [self.side[j] - fixed(self.penalties[j] * signs[j]) for j in active]
            for j, value in zip(active, system.solve(side)):
                self.whole[j], self.one = value, system.one
        pull = [c - a // self.one for c, a in zip(self.side, mix(self.whole, self.exact))]
        x, self.inflation = [quotient(a, self.one) for a in self.whole], 1.0
        excess = [
            math.copysign(max(abs(g) - fixed(min(penalty, 1e300)), 0) / ONE, g / ONE)
            for g, penalty in zip(pull, self.penalties)
        ]
        return x, excess
