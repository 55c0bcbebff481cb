"""The elastic net's path, for `tuning`.

The cross-products of the folds add up to those of each training set. So one more pass over the
rows gives short tables for all of them, and the path is followed on those alone.

>>> from .lasso import compressed_rows
>>> from .terms import plain_terms
>>> x, y = [float(i) for i in range(10)], [0.0, 3.0, 1.0, 2.0, 6.0, 3.0, 7.0, 5.0, 9.0, 6.0]
>>> data = Data([x], [y], None, 10)
>>> rows = compressed_rows(data, plain_terms(1, True))
>>> strength, path = tuned(data, rows, Penalty([1.0], [], False))
>>> 0 < strength < path[0].strength
True
"""

from __future__ import annotations

import math
from itertools import chain, islice
from operator import add, mul

from ..reference.errors import DataError
from .active_set import LassoProblem, Minima
from .algebra import dots, matrix_sum, product, squared_lengths, weighted_sum
from .basis import exponents
from .columns import select, take
from .design import cross_products
from .double_double import ldexp
from .elimination import RESOLUTION, gauss_jordan
from .kernels import side_by_side
from .lasso import (
    FORBIDDEN,
    CompressedRows,
    Penalty,
    entry_strength,
    minima,
    problem_of,
    rows_of_equation,
)
from .records import Data, Floats, Matrix, Vector
from .tuning import OUT_OF_RANGE, Trial, assign_folds, best, descending, training_rows, trial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: Near its minimum, the held-out error changes by far less than 1% in a tenth of a decade.
PER_DECADE = 10
#: The path ends once no weaker penalty could lower the RSS by this share of the held-out error,
LITTLE_LEFT = 1e-4
#: or by this share of the total sum of squares, where rounding begins to show.
NOTHING_LEFT = 1e-12


class Path:
    """The fits of one target of one table along the path, each from the one before."""

    def __init__(self, table: CompressedRows, t: int, unit: LassoProblem) -> None:
        """`unit` has the penalty for each unit of weight."""
        self.problem = unit.replace(M=table.M, y=table.Y[t], noise=table.noise)
        self.weight, self.is_triangle = table.weight, table.equation is not None
        self.c: Vector = [0.0] * table.terms.size

    def advance(self, strengths: list[float]) -> Minima:
        l1 = [strength * self.weight for strength in strengths]
        l2 = l1 if any(self.problem.l2) else [0.0] * len(l1)
        # Wide tables have many tied columns, and none of the far powers that only seem to tie.
        found = minima(self.problem, l1, l2, self.c, rough=0 if self.is_triangle else len(l1))
        self.c = found.C[-1]
        return found

    def least_rss(self) -> float:
        """Without a penalty. A triangle is fitted exactly, unless the signs are bound."""
        if self.is_triangle and not any(self.problem.positive):
            return 0.0
        return minima(self.problem, [0.0], [0.0], self.c).rss[0]


def fold_tables(
    data: Data, whole: CompressedRows
) -> tuple[list[CompressedRows], list[CompressedRows]]:
    """The training table and the held-out table of each fold."""
    folds, equation, basis = assign_folds(data), whole.equation, whole.basis
    if equation is None:

        def rows(numbers: Sequence[int]) -> CompressedRows:
            weight = len(numbers) if data.w is None else math.fsum(data.w[i] for i in numbers)
            return whole.replace(M=take(whole.M, numbers), Y=take(whole.Y, numbers), weight=weight)

        return [rows(training_rows(folds, k)) for k in range(len(folds))], list(map(rows, folds))

    def table(S: Matrix, squares: Vector, weight: float) -> CompressedRows:
        p = basis.terms.size
        lengths = equation.lengths[:p] + [square**0.5 for square in squares[p:]]
        part = equation.replace(
            elimination=gauss_jordan(S, equation.elimination.same_aliasing(), RESOLUTION),
            lengths=lengths,
        )
        return rows_of_equation(part, weight)

    sums = [(*cross_products(x, basis), x.total()) for x in (select(data, rows) for rows in folds)]
    training_sums = []
    for k in range(len(folds)):
        (S, squares, weight), *rest = sums[:k] + sums[k + 1 :]
        for more, more_squares, more_weight in rest:
            S, squares = matrix_sum(S, 1.0, more), list(map(add, squares, more_squares))
            weight += more_weight
        training_sums.append((S, squares, weight))
    return [table(*each) for each in training_sums], [table(*each) for each in sums]


def held_out_rss(table: CompressedRows, t: int, C: Matrix) -> list[float]:
    # Wide coefficients are mostly zeros, which a sum of columns passes over.
    fitted = (
        [weighted_sum(c, table.M) for c in C] if table.equation is None else product(table.M, C)
    )
    residuals = matrix_sum(fitted, -1.0, [table.Y[t]] * len(C))
    return [rss + table.unexplained[t] for rss in squared_lengths(residuals)]


def first_strength(problem: LassoProblem, intercept: bool) -> float:
    """Where the first coefficient enters; or where an L2 penalty alone leaves 1% of each."""
    if any(problem.l1):  # Just above, so that there every coefficient is exactly 0.
        return entry_strength(problem, intercept) * (1 + 1e-9)
    squares = squared_lengths(problem.M)
    if intercept:  # About the means, which do not depend on the order of the rows.
        along = dots(problem.M, list(problem.M[0]))
        squares = [square - a * a / along[0] for square, a in zip(squares, along)]
    sizes = zip(squares, problem.l2)
    return 100 * max([square / l2 for square, l2 in sizes if l2], default=0.0)


def tuned(data: Data, whole: CompressedRows, unit: Penalty) -> tuple[float, list[Trial]]:
    """The best multiple of the penalty, which is for each unit of weight; and the path."""
    terms, powers, targets = whole.terms, exponents(whole.basis), range(len(data.Y))
    first_term, p, scaled = terms.intercept, terms.size, any(powers)
    units = [problem_of(whole, t, unit) for t in targets]
    used = [x for problem in units for x in filter(None, chain(problem.l1, problem.l2))]
    if not 1 / FORBIDDEN < min(used, default=1) <= max(used, default=1) < FORBIDDEN:
        raise DataError(OUT_OF_RANGE.format("alpha"))
    of_all_rows = [Path(whole, t, units[t]) for t in targets]
    first = max(first_strength(problem, terms.intercept) for problem in units) / whole.weight
    if not first or data.n < 2:  # No term has anything to add.
        return 1.0, [Trial(1.0, [[0.0] * (p - first_term) for _ in targets], 0.0, 0.0)]
    training, held_out = fold_tables(data, whole)
    folds = [[Path(table, t, units[t]) for t in targets] for table in training]
    # The targets' squares are added in one unit, that of the largest.
    shares = [ldexp(1.0, 2 * (min(powers[p:]) - e)) for e in powers[p:]]
    weights, strengths = [x.weight for x in held_out], descending("alpha", first, PER_DECADE)
    path: list[Trial] = []
    least = 0.0  # The folds' RSS without a penalty. It is mostly 0, and sought only if they stall.

    def slopes(c: Vector, t: int) -> list[float]:
        if not scaled:
            return list(c[first_term:])
        return [ldexp(x, e - powers[p + t]) if x else 0.0 for x, e in zip(c, powers)][first_term:]

    def finish() -> tuple[float, list[Trial]]:
        e = -2 * min(powers[p:])
        return best(path).strength, [
            x.replace(error=ldexp(x.error, e), std_error=ldexp(x.std_error, e)) for x in path
        ]

    # A decade at a time, or three where they cost little.
    while batch := list(islice(strengths, PER_DECADE * (3 if p < 50 else 1))):
        cost = len(batch) * len(whole.M[0]) * p * len(targets)
        *found, on_all = side_by_side(
            lambda each: [one.advance(batch) for one in each], [*folds, of_all_rows], cost
        )
        losses: Floats = []
        for table, each in zip(held_out, found):
            by_target = [held_out_rss(table, t, each[t].C) for t in targets]
            losses.append([sum(map(mul, shares, x)) for x in zip(*by_target)])
        by_fold = [weighted_sum(shares, [x.rss for x in each]) for each in found]
        rss = list(map(sum, zip(*by_fold)))
        if not least and rss[-1] > rss[-PER_DECADE // 2] / 2:
            least = sum(share * x.least_rss() for fold in folds for share, x in zip(shares, fold))
        for k, (strength, fold_losses) in enumerate(zip(batch, zip(*losses))):
            coefficients = [slopes(on_all[t].C[k], t) for t in targets]
            path.append(trial(strength, coefficients, fold_losses, weights))
            error, total = (x.error * sum(weights) for x in (path[-1], path[0]))
            if (rss[k] - least) / (len(folds) - 1) <= max(
                LITTLE_LEFT * error, NOTHING_LEFT * total
            ):
                return finish()
    return finish()
