"""The lasso: minimise Σ wᵢ(yᵢ - f(xᵢ))² / 2n + alpha·‖c‖₁, with n = Σ wᵢ.

Times n this is ½xᵀAx - cᵀx + Σ λⱼ|xⱼ| and a constant, which `active_set` minimises. The L1 norm
belongs to the user's coefficients, so the powers are unshifted here, though still centred.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 0.0, 1.0]], [[2.0, 4.0, 6.0, 8.0]], None, 4)
>>> [round(c, 12) for c in lasso(data, plain_terms(2, True), 0.5).function.coefficients[0]]
[1.0, 1.6, 0.0]
"""

from __future__ import annotations

import math

from .active_set import TRUSTED, ExactQuadratic, Quadratic
from .design import cross_products, design_columns, exact_cross_products, weighted_sum
from .errors import ConvergenceError
from .exact import ONE, congruence, doubled_float, fixed, inner, mix, plain_columns, quotient
from .hooks import watched
from .least_squares import check_size
from .linear import Linear, from_exact, from_floats, with_zeros
from .records import Data, Ints, Matrix, Record, Vector
from .tables import SAMPLE, dot, ranges, select, sort_order, transpose
from .terms import (
    Basis,
    Terms,
    choose_basis,
    exponents,
    plain_terms,
    target_units,
    target_weights,
    unit_basis,
)

FOLDS = 5
#: Above this many terms, and more than rows, the p² cross-products cost more than they save.
WIDE = 500


class LassoFit(Record):
    function: Linear
    histories: list[list[float]]  # For each target, the objective after each round.
    r_squared: list[float]


class Rows(Quadratic):
    """The problem for wide data, straight from the columns Z and the rows of the design."""

    def __init__(self, Z: Matrix, rows: Matrix, w: Vector, t: int, penalties: Vector) -> None:
        self.Z, self.rows, self.w, self.y = Z, rows, w, Z[t]
        super().__init__([], self.pull([0.0] * len(penalties)), penalties)

    def pull(self, x: Vector) -> list[float]:
        fitted = weighted_sum(x, self.Z)
        shares = [w * (y - f) for w, y, f in zip(self.w, self.y, fitted)]
        return weighted_sum(shares, self.rows)[: len(x)]

    def block(self, active: list[int]) -> Matrix:
        columns = Data([self.Z[j] for j in active], [], self.w, len(self.w))
        S = cross_products(columns, unit_basis(plain_terms(len(active), False), 0))
        return [row[1:] for row in S[1:]]

    def approach(self, x: list[float]) -> list[float]:
        return x


class Problem:
    """The lasso on some rows. `x` holds a row of coefficients for each target."""

    def __init__(self, data: Data, basis: Basis) -> None:
        self.data, self.basis, self.p = data, basis, len(basis.terms.products) + 1
        self.exact: Ints = []
        self.wide = basis.terms.plain and self.p > max(data.n, WIDE)
        if self.wide:
            self.Z, self.w = design_columns(data, basis), list(data.w or [1.0] * data.n)
            self.rows, targets = transpose(self.Z), self.Z[self.p :]
            self.total, self.sums = math.fsum(self.w), [dot(self.w, y) for y in targets]
            self.squares = [dot(self.w, [a * a for a in y]) for y in targets]
        else:
            check_size(self.p)
            self.S = cross_products(data, basis) if basis.terms.plain else self.make_exact()
            self.total, self.sums = self.S[0][0], list(self.S[0][self.p :])
            self.squares = [self.S[t][t] for t in range(self.p, len(self.S))]
        self.x = [[0.0] * self.p for _ in data.Y]
        self.whole: list[tuple[list[int], int] | None] = [None] * len(data.Y)

    def make_exact(self) -> Matrix:
        check_size(self.p)
        S = exact_cross_products(self.data, self.basis)
        self.shifted_sizes = [row[j] for j, row in enumerate(S)]
        self.exact = S if self.basis.terms.plain else congruence(plain_columns(self.basis), S)
        return [[quotient(s, ONE) for s in row] for row in self.exact]

    def quadratic(self, t: int, penalties: Vector) -> Quadratic:
        if self.wide:
            return Rows(self.Z, self.rows, self.w, self.p + t, penalties)
        return Quadratic(self.S, self.S[self.p + t][: self.p], penalties)

    def solve(self, t: int, alpha: float) -> list[float]:
        """Move `x[t]` to the optimum. Return the objective along the way, in the user's units."""
        powers = exponents(self.basis)
        penalties = [doubled_float(self.total * alpha, e + powers[self.p + t]) for e in powers]
        penalties = [0.0 if self.basis.terms.intercept else math.inf, *penalties[1 : self.p]]
        quick = self.quadratic(t, penalties)
        self.x[t], self.whole[t] = quick.minimise(self.x[t]), None
        # Wide data tie all the time, and any of the tied optima is right.
        if not (
            quick.inflation <= TRUSTED * 1e3
            if self.wide
            else quick.inflation <= TRUSTED and not quick.tied
        ):
            if not self.exact:
                self.make_exact()
            side = self.exact[self.p + t][: self.p]
            exact = ExactQuadratic(self.exact, side, penalties, self.shifted_sizes)
            self.x[t] = exact.minimise(self.x[t])
            if exact.inflation > 1:
                raise ConvergenceError("the lasso did not settle: raise alpha, or use Ridge")
            self.whole[t] = exact.whole, exact.one
        losses = (max(h + self.squares[t] / 2, 0.0) / self.total for h in quick.history)
        return [doubled_float(loss, -2 * powers[self.p + t]) for loss in losses]

    def rss(self, t: int, fitted: Problem) -> float:
        """The RSS on these rows of what was fitted to others, or to these."""
        x, whole = fitted.x[t], fitted.whole[t]
        if whole is None or self.wide:
            quadratic = self.quadratic(t, x)
            return self.squares[t] - dot(x, quadratic.c) - dot(x, quadratic.pull(x))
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
    problem = Problem(data, choose_basis(terms, ranges(data, -(-data.n // SAMPLE))))
    sizes = problem.squares if problem.wide else [row[j] for j, row in enumerate(problem.S)]
    # The sample may have missed a NaN, or the scale of a column.
    if problem.wide or not all(1e-30 < size < 1e30 for size in sizes):
        problem = Problem(data, choose_basis(terms, ranges(data, 1)))
    histories, r_squared = [], []
    for t in watched(range(len(data.Y))):
        histories.append(problem.solve(t, alpha))
        spread = problem.squares[t] - problem.sums[t] ** 2 / problem.total
        r_squared.append(1 - max(problem.rss(t, problem), 0.0) / spread if spread > 0 else math.nan)
    return LassoFit(problem.function(), histories, r_squared)


def best_alpha(data: Data, terms: Terms) -> float:
    """Cross-validate down the path from the alpha at which the first coefficient enters.

    The rows are sorted by y and dealt out in turn. So each fold covers the whole range of y, and
    the order in which the rows came does not matter.
    """
    basis = choose_basis(terms, ranges(data, 1))
    order = sort_order([*data.Y, *data.X, *([] if data.w is None else [data.w])])
    count, folds = min(FOLDS, data.n), []
    for k in range(count if count > 1 else 0):
        others = [i for part in range(count) if part != k for i in order[part::count]]
        folds.append([Problem(select(data, rows), basis) for rows in (others, order[k::count])])
    entries = entry_points(Problem(data, basis))
    scores: dict[float, float] = {}
    alpha = max(entries, default=1.0)
    # Each step is a factor 10^-0.1. The path ends 1e-6 below where the weakest column could enter.
    steps = 60 + int(10 * (math.log10(alpha) - math.log10(min(entries, default=alpha))))
    for _ in watched(range(steps)):
        score = fitted = 0.0
        for train, test in folds:
            for t, weight in enumerate(target_weights(basis)):
                train.solve(t, alpha)
                score += test.rss(t, train) * weight
                fitted += train.rss(t, train) * weight
        scores[alpha] = score
        if fitted < 1e-3 * score:  # The fits interpolate: a lower alpha changes nothing.
            break
        alpha *= 10**-0.1
    # Among scores equal to rounding the greatest alpha wins, whatever the rounding was.
    best = min(scores.values())
    return max(alpha for alpha, score in scores.items() if score <= best + 1e-8 * abs(best))


def entry_points(problem: Problem) -> list[float]:
    """For each term and target, the alpha at which it would enter if it were the only term."""
    powers, entries = exponents(problem.basis), []
    for t, total in enumerate(problem.sums):
        x = [total / problem.total * problem.basis.terms.intercept] + [0.0] * (problem.p - 1)
        pull = zip(problem.quadratic(t, x).pull(x)[1:], powers[1:])
        noise = 1e-12 * math.sqrt(problem.squares[t] * problem.total)  # Below it, pull is rounding.
        entries += [
            doubled_float(abs(g) / problem.total, -e - powers[problem.p + t])
            for g, e in pull
            if abs(g) > noise
        ]
    return [min(max(alpha, 1e-290), 1e300) for alpha in entries]
