"""The normal equation (ZᵀWZ + P)·b = ZᵀWy in fixed point, with its rank and its least norm.

If Z·q = 0, then b + t·q fits as well as b for any t. Of all those, the one whose coefficients in
the user's units are shortest is taken: c less its projection on the null vectors.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0], [2.0, 4.0, 6.0]], [[5.0, 10.0, 15.0]], None, 3)
>>> fit = exact_equation(data, plain_terms(2, True), 0.0).solve()
>>> fit.function.coefficients, fit.rank, fit.tangled
([[0.0, 1.0, 2.0]], 1, [1, 2])
"""

from __future__ import annotations

import math
from operator import add, sub

from ..reference.errors import DataError
from .columns import dot, select
from .design import design_columns, integer_cross_products
from .exact import BITS, ONE, fixed_matrix, inner, mix, penalty_matrix, quotient, unshift
from .linear import Fit, from_exact
from .moments import Moments, exact_moments
from .records import TIE, Data, Floats, Ints, Vector
from .systems import System
from .terms import Terms, derivatives, exponents, target_units

#: Beyond this inflation 30 digits leave fewer than 13. Up to this much work, a second, take all.
EXTREME, WORK = 1e16, 2e7
#: And beyond this, all the digits of fixed point leave fewer than 13.
HOPELESS = 1e50
UNSTABLE = "collinear features with high powers have no stable least-norm fit: remove one of them"
DWARFED = (
    "some rows or weights are so large that they hide the others: remove them, or lower the degree"
)


def exact_equation(data: Data, terms: Terms, alpha: float) -> Equation:
    """The equation, with as many digits as the data need.

    One far row can so dwarf the others that all their differences pass for its rounding. Then
    columns look dependent which in most rows are not, and the data are taken literally. So they
    are too under a penalty, which leaves one solution however small it is.
    """
    moments = exact_moments(data, terms)
    equation = Equation(moments, alpha)
    hidden = bool(equation.null) and not equation.null_in_most_rows(data)
    literal = hidden or bool(equation.null and alpha)
    # Unshifting powers magnifies the error of a null vector, as it does that of a coefficient.
    extreme = (equation.null and not terms.plain) or equation.inflation() > EXTREME
    if literal or (extreme and data.n * len(moments.S) ** 2 < WORK):
        S = integer_cross_products(data, moments.basis)
        equation = Equation(moments.replace(S=S, literal=literal), alpha)
    if hidden and (equation.inflation() > HOPELESS or not equation.null_in_most_rows(data)):
        raise DataError(DWARFED)
    return equation


class Equation:
    """The normal equation A·b = side in fixed point, one side for each target."""

    def __init__(self, moments: Moments, alpha: float) -> None:
        self.moments, self.basis, terms = moments, moments.basis, moments.basis.terms
        self.S, p = fixed_matrix(moments.S), len(terms.products) + 1
        self.P = penalty_matrix(self.basis, alpha)
        self.A = [list(map(add, s, penalty)) for s, penalty in zip(self.S, self.P)]
        self.sides = [row[:p] for row in self.S[p:]]
        if not terms.intercept:
            self.A[0] = [0] * p
            for row in self.A + self.sides:
                row[0] = 0
        self.lengths = [math.sqrt(quotient(row[j], ONE)) for j, row in enumerate(self.S)]
        # 1e-35 covers the last bits of a fixed-point column.
        rounding = [0.0] * p if moments.literal else self.rounding(self.lengths)
        self.noise = [x + 1e-35 * self.lengths[0] for x in rounding]
        self.system = System(self.A, self.noise)
        self.null = [q for q in self.system.null if any(q[1:])]
        self.rank = p - 1 - len(self.null)

    def solve(self) -> Fit:
        solutions = self.shortest([self.system.solve(side) for side in self.sides])
        one, p = self.system.one, len(self.A)
        # What is below the error of S, such as the intercept of y = 2x, is zero. But a penalty
        # can make a coefficient that small in earnest.
        error = 0.0 if any(map(any, self.P)) or self.moments.literal else 1e-29
        for b, y in zip(solutions, self.lengths[p:]):
            effects = [quotient(abs(a), one) * z for a, z in zip(b, self.lengths)]
            b[:] = [a if effect >= error * y else 0 for a, effect in zip(b, effects)]
        f = from_exact(self.basis, solutions, one, target_units(self.basis), error)
        return Fit(f, self.rank, self.tangled())

    def inflation(self) -> float:
        """By how much a relative error in S can grow. The penalty has none."""
        scaled = enumerate(zip(self.system.variances, self.system.e))
        return max(variance * quotient(self.S[j][j], 1, -2 * e) for j, (variance, e) in scaled)

    def rounded(self) -> tuple[Floats, Floats]:
        """A root of A⁻¹, and a solution for each target, in doubles."""
        one, zero = self.system.one, [0] * len(self.A)
        root = [[a / one for a in r] for r in self.system.root() or [zero]]
        return root, [[a / one for a in self.system.solve(side)] for side in self.sides]

    def rounding(self, lengths: Vector) -> list[float]:
        """How far rounding the data may have moved columns of the design that are this long."""
        noise = [1e-14 * length for length in lengths]  # Numbers printed to 15 digits.
        for j, k, t in derivatives(self.basis):  # Rounding is relative to x, not to x - shift.
            noise[k] += TIE * abs(t) * lengths[j]
        return noise

    def null_in_most_rows(self, data: Data) -> bool:
        """Whether each Z·q is within 100 times a row's own rounding, in two thirds of a sample."""
        sample = select(data.replace(Y=[]), range(0, data.n, 1 + data.n // 30))
        rows = list(zip(*design_columns(sample, self.basis)))
        noises = [self.rounding(list(map(abs, z))) for z in rows]
        for whole in self.null:
            top = max(map(abs, whole))
            q, sizes = [a / top for a in whole], [abs(a) / top for a in whole]
            beyond = [abs(dot(q, z)) > 100 * dot(sizes, noise) for z, noise in zip(rows, noises)]
            if sum(beyond) > len(rows) / 3:
                return False
        return True

    def shortest(self, vectors: Ints) -> Ints:
        """Move each vector along the null vectors to the least ‖c‖."""
        if not self.null:
            return vectors
        E, powers = unshift(self.basis), exponents(self.basis)
        least = min(powers)

        def in_user_units(b: list[int]) -> list[int]:
            return [(a << (e - least)) >> BITS for a, e in zip(mix(b, E), powers)][1:]

        N = [in_user_units(q) for q in self.null]
        projection = System([[inner(u, v) for v in N] for u in N], [0.0] * len(N))
        moved = []
        for b in vectors:
            c = in_user_units(b)
            along = mix(projection.solve([inner(u, c) for u in N]), self.null)
            move = [step // projection.one for step in along]
            if self.spoils(b, move):
                raise DataError(UNSTABLE)
            moved.append(list(map(sub, b, move)))
        return moved

    def spoils(self, b: list[int], move: list[int]) -> bool:
        """Z·q is zero only to rounding. Whether the move is so long that this changes the fit."""
        one = self.system.one
        size, length = (dot([quotient(abs(a), one) for a in x], self.lengths) for x in (b, move))
        if length <= 1e3 * size:  # Then the change is of the order of the data's own rounding.
            return False
        change = math.sqrt(quotient(abs(inner(move, mix(move, self.A))), one * one * ONE))
        return change + 1e-15 * length > 1e-9 * size  # S has 30 digits, so lengths have 15.

    def tangled(self) -> list[int]:
        """The user's coefficients that a null vector changes by more than noise, 1e-14."""
        E, found = unshift(self.basis) if self.null else [], set[int]()
        sizes = [list(map(abs, row)) for row in E]
        for q in self.null:
            parts = zip(mix(q, E), mix(list(map(abs, q)), sizes))
            found.update(j for j, (net, gross) in enumerate(parts) if abs(net) * 10**14 > gross)
        return sorted(found)
