"""Coordinates in which an iteration is well conditioned: b = Σₖ θₖ·rₖ for directions rₖ.

Standardising makes each column Z·r a term with mean 0 and variance 1. Decorrelating makes the
columns orthonormal as well, with the penalty counted in; it leaves out dependent columns, and
chooses each direction for the least norm, so that every θ gives the shortest coefficients.

>>> from .moments import exact_moments
>>> from .records import Data
>>> from .terms import plain_terms
>>> moments = exact_moments(Data([[0.0, 4.0]], [], None, 2), plain_terms(1, True))
>>> standardised(Equation(moments, 0.0), False).of(Equation(moments, 0.0).A)
[[2.0, 0.0], [0.0, 2.0]]
"""

from __future__ import annotations

import math

from .descent import eigenvalue_bound
from .equation import Equation
from .exact import BITS, ONE, congruence, fixed, inner, mix, plain_columns, quotient
from .gauss_jordan import gauss_jordan
from .linear import Linear, from_exact
from .records import Floats, Ints, Matrix, Record
from .terms import Basis


class Coordinates(Record):
    basis: Basis
    directions: Ints  # The first is the constant, or zero if there is no intercept.
    one: int

    def of(self, A: Ints) -> Floats:
        """Cross-products, or a penalty, in these coordinates."""
        return [[quotient(a, ONE) for a in row] for row in congruence(self.directions, A, self.one)]

    def in_design(self, thetas: Matrix) -> Ints:
        """The coefficients b, over the denominator `one`."""
        fine = self.one << BITS  # Spare bits, for a θ that a huge penalty has made tiny.
        return [
            [b // fine for b in mix([fixed(k, fine) for k in theta], self.directions)]
            for theta in thetas
        ]

    def function(self, thetas: Matrix, units: list[tuple[float, float]]) -> Linear:
        return from_exact(self.basis, self.in_design(thetas), self.one, units)


def standardised(equation: Equation, unshifted: bool) -> Coordinates:
    """One direction for each term, shifted or not. That of a constant term is zero."""
    A, basis, one, total = equation.A, equation.basis, equation.system.one, equation.S[0][0]
    R = [[ONE * (j == k) for k in range(len(A))] for j in range(len(A))]
    if unshifted:
        R = [row[: len(A)] for row in plain_columns(basis)[: len(A)]]
    if basis.terms.intercept:
        for r in R[1:]:
            r[0] -= inner(r, A[0]) // total
    directions = []
    for j, (r, row, noise) in enumerate(zip(R, congruence(R, A), equation.noise)):
        varies = row[j] > (fixed(noise) ** 2) >> BITS  # By more than its own rounding.
        per_deviation = math.isqrt(total * one * one // row[j]) if varies else 0
        directions.append([(a * per_deviation) >> BITS for a in r])
    return Coordinates(basis, directions, one)


def decorrelated(equation: Equation) -> Coordinates:
    intercept, one = equation.basis.terms.intercept, equation.system.one
    constant = [one if intercept else 0] + [0] * (len(equation.A) - 1)
    root = equation.shortest(equation.system.root())[1 if intercept else 0 :]
    length = math.isqrt(equation.S[0][0] << BITS)  # √n, for a variance of 1.
    directions = [[(a * length) >> BITS for a in r] for r in root]
    return Coordinates(equation.basis, [constant, *directions], one)


def for_descent(equation: Equation, most: float) -> Coordinates:
    """Standardised, unless the condition number would then be above `most`."""
    if not equation.null:
        simple = standardised(equation, False)
        A = simple.of(equation.A)
        done = gauss_jordan(A, [0.0 if row[j] else math.inf for j, row in enumerate(A)], 0.0)
        if not done.dependent and eigenvalue_bound(A) * eigenvalue_bound(done.inverse) <= most:
            return simple
    return decorrelated(equation)
