"""The lasso: minimise Σ wᵢ(yᵢ - f(xᵢ))² / 2n + alpha·‖c‖₁, with n = Σ wᵢ.

Times n this is ½xᵀAx - sideᵀx + Σ λⱼ|xⱼ| and a constant, which `active_set` minimises. The L1 norm
belongs to the user's coefficients, so the powers are unshifted here, though still centred.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 0.0, 1.0]], [[2.0, 4.0, 6.0, 8.0]], None, 4)
>>> [round(c, 12) for c in lasso(data, plain_terms(2, True), 0.5).function.coefficients[0]]
[1.0, 1.6, 0.0]
"""

from __future__ import annotations

import math

from ..reference.errors import ConvergenceError
from .active_set import TRUSTED, ExactQuadratic, Quadratic, l1_norm
from .columns import dot, ranges, sampled_ranges, take, transpose
from .design import (
    as_it_is,
    cross_products,
    design_columns,
    exact_cross_products,
    integer_cross_products,
    weighted_sum,
)
from .exact import ONE, congruence, doubled_float, fixed, inner, mix, plain_columns, quotient
from .kernels import watched
from .linear import Linear, from_exact, from_floats, with_zeros
from .moments import check_size
from .records import Data, Ints, Matrix, Record, Vector
from .terms import Basis, Terms, choose_basis, exponents, target_units

#: Above this many terms, and more than rows, the p² cross-products cost more than they save.
WIDE = 500
#: Up to this inflation a solve has 7 digits, so that a second one from there has enough.
TRUSTED_WIDE = 1e7


class LassoFit(Record):
    function: Linear
    histories: list[list[float]]  # For each target, the objective after each round.


class Rows(Quadratic):
    """The problem for wide data, straight from the columns Z and the rows of the design."""

    def __init__(self, Z: Matrix, rows: Matrix, w: Vector, p: int, t: int) -> None:
        self.Z, self.rows, self.w, self.y = Z, rows, w, Z[p + t]
        super().__init__([], self.pull([0.0] * p))

    def pull(self, x: Vector) -> list[float]:
        shares = [w * (y - f) for w, y, f in zip(self.w, self.y, weighted_sum(x, self.Z))]
        return list(weighted_sum(shares, self.rows)[: len(x)])

    def block(self, active: list[int]) -> Matrix:
        columns = Data([self.Z[j] for j in active], [], self.w, len(self.w))
        S = cross_products(columns, as_it_is(columns))
        return take(S[1:], range(1, len(S)))

    def approach(self, penalties: Vector, x: list[float]) -> list[float]:
        return x


class Problem:
    """The lasso on some rows. `x` holds a row of coefficients for each target."""

    def __init__(self, data: Data, basis: Basis) -> None:
        self.data, self.basis, self.powers = data, basis, exponents(basis)
        self.p = p = len(basis.terms.products) + 1
        self.x, targets = [[0.0] * p for _ in data.Y], range(len(data.Y))
        self.whole: list[tuple[list[int], int] | None] = [None] * len(data.Y)  # x, if it is exact.
        self.exact: Ints = []
        self.quick: list[Quadratic]
        self.wide = basis.terms.plain and p > max(data.n, WIDE)
        if self.wide:
            Z, w = design_columns(data, basis), list(data.weights())
            rows, self.total = transpose(Z), math.fsum(w)
            self.quick = [Rows(Z, rows, w, p, t) for t in targets]
            self.sizes = [dot(w, [a * a for a in y]) for y in Z[p:]]
        else:
            check_size(p)
            S = cross_products(data, basis) if basis.terms.plain else self.make_exact()
            self.quick = [Quadratic(S, S[p + t][:p]) for t in targets]
            self.total, self.sizes = S[0][0], [row[j] for j, row in enumerate(S)]
        self.squares = self.sizes[-len(data.Y) :]

    def make_exact(self, literal: bool = False) -> Matrix:
        """Take the sums to 30 digits, or to all; the ridge is a hundred times their error."""
        check_size(self.p)
        S = (integer_cross_products if literal else exact_cross_products)(self.data, self.basis)
        self.literal = literal
        self.ridge = [fixed(1e-66 if literal else 1e-28, row[j]) + 1 for j, row in enumerate(S)]
        self.exact = S if self.basis.terms.plain else congruence(plain_columns(self.basis), S)
        return [[quotient(s, ONE) for s in row] for row in self.exact]

    def penalties(self, t: int, alpha: float) -> list[float]:
        """λ = n·alpha for each term, in the units of the design."""
        target = self.powers[self.p + t]
        costs = [doubled_float(self.total * alpha, e + target) for e in self.powers[1 : self.p]]
        return [0.0 if self.basis.terms.intercept else math.inf, *costs]

    def solve(self, t: int, penalties: Vector) -> None:
        """Move `x[t]` to the optimum."""
        quick, start = self.quick[t], self.x[t]
        self.x[t], self.whole[t] = quick.minimise(penalties, start), None
        if self.wide:  # They tie all the time, and any of the tied optima is right.
            if quick.settled and quick.inflation <= TRUSTED_WIDE:
                if quick.inflation > TRUSTED:
                    self.x[t] = quick.minimise(penalties, self.x[t])
                return
        elif quick.settled and quick.inflation <= TRUSTED and not quick.tied:
            return
        if not self.exact:
            self.make_exact()
        exact = ExactQuadratic(self.exact, self.exact[self.p + t][: self.p], self.ridge)
        x = exact.minimise(penalties, self.x[t] if quick.settled else start)
        if exact.settled and not exact.is_biased(penalties, x):
            self.x[t], self.whole[t] = x, (exact.whole, exact.one)
        elif self.literal:
            raise ConvergenceError("the lasso did not settle: raise alpha, or remove extreme rows")
        else:
            self.x[t] = start
            self.make_exact(True)
            self.solve(t, penalties)

    def rss(self, t: int, fitted: Problem) -> float:
        """The RSS on these rows of what was fitted to others, or to these."""
        x, whole = fitted.x[t], fitted.whole[t]
        if whole is None or self.wide:
            return self.squares[t] + 2 * self.quick[t].value(x, self.quick[t].pull(x))
        if not self.exact:
            self.make_exact()
        residual = whole[0] + [-whole[1] * (k == t) for k in range(len(self.x))]
        return quotient(inner(residual, mix(residual, self.exact)), whole[1] ** 2 * ONE)

    def function(self) -> Linear:
        units = target_units(self.basis)
        if self.basis.terms.plain and not any(self.whole):
            return from_floats(self.basis, self.x, units)
        parts = [whole or ([fixed(a) for a in x], ONE) for whole, x in zip(self.whole, self.x)]
        one, B = max(own for _, own in parts), plain_columns(self.basis)
        shifted = [[a * (one // own) for a in mix(x, B)[: self.p]] for x, own in parts]
        return with_zeros(from_exact(self.basis, shifted, one * ONE, units), self.x)


def lasso(data: Data, terms: Terms, alpha: float) -> LassoFit:
    extent = sampled_ranges(data) if terms.plain else ranges(data, 1)
    problem = Problem(data, choose_basis(terms, extent))
    # The sample may have missed a NaN, or a column's scale: then sizes are far from 1 … n.
    if problem.wide or not all(1e-30 < size < 1e30 for size in problem.sizes):
        problem = Problem(data, choose_basis(terms, ranges(data, 1)))
    histories = []
    for t in watched(range(len(data.Y))):
        quick, penalties = problem.quick[t], problem.penalties(t, alpha)
        problem.x[t] = quick.approach(penalties, problem.x[t])
        problem.solve(t, penalties)
        last = max(problem.rss(t, problem), 0.0) / 2 + l1_norm(problem.x[t], penalties)
        losses = [max(h + problem.squares[t] / 2, last) for h in quick.history[:-1]] + [last]
        exponent = -2 * problem.powers[problem.p + t]
        histories.append([doubled_float(loss / problem.total, exponent) for loss in losses])
    return LassoFit(problem.function(), histories)
