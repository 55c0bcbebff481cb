"""The elastic net's path, for `tuning`.

The cross-products of the folds add up to those of each training set. So one more pass over the
rows gives short tables for all of them, and the path is followed on those alone.

>>> from .lasso import short_table
>>> from .terms import plain_terms
>>> x, y = [float(i) for i in range(10)], [0.0, 3.0, 1.0, 2.0, 6.0, 3.0, 7.0, 5.0, 9.0, 6.0]
>>> data = Data([x], [y], None, 10)
>>> strength, path = tuned(data, short_table(data, plain_terms(1, True)), Penalty([1.0], [], False))
>>> 0 < strength < path[0].strength
True
"""

from __future__ import annotations

from itertools import islice
from operator import add, mul

from ..reference.errors import DataError
from .active_set import Minima
from .algebra import as_rows, matrix_sum, squared_lengths
from .basis import exponents, identity_basis
from .columns import select
from .design import combine, cross_products
from .double_length import ldexp
from .elimination import RESOLUTION, gauss_jordan
from .kernels import side_by_side
from .lasso import (
    Penalty,
    ShortTable,
    entry_strength,
    minima,
    problem_of,
    rows_table,
    triangle_table,
)
from .moments import as_plain
from .records import Data, Floats, Matrix, Vector
from .tuning import OUT_OF_RANGE, Trial, best, deal, descending, others, trial

#: Near its minimum, the held-out error changes by far less than 1% in a tenth of a decade.
PER_DECADE = 10
#: The path ends once no weaker penalty could lower the RSS by this share of the held-out error,
LITTLE_LEFT = 1e-4
#: or by this share of the total sum of squares, where rounding begins to show.
NOTHING_LEFT = 1e-12


class Walk:
    """The fits of one target of one table, along the path."""

    def __init__(self, table: ShortTable, t: int, unit: Penalty) -> None:
        self.problem = problem_of(table, t, unit.times(table.weight))
        if not all(1e-250 < x < 1e250 for x in (*self.problem.l1, *self.problem.l2) if x):
            raise DataError(OUT_OF_RANGE.format("alpha"))
        self.c: Vector = [0.0] * table.terms.size

    def advance(self, strengths: list[float]) -> Minima:
        l2 = strengths if any(self.problem.l2) else [0.0] * len(strengths)
        found = minima(self.problem, strengths, l2, self.c)
        self.c = found.C[-1]
        return found

    def least_rss(self) -> float:
        """Without a penalty. A short table is fitted exactly, unless the signs are bound."""
        if not any(self.problem.positive):
            return 0.0
        return minima(self.problem, [0.0], [0.0], self.c).rss[0]


def fold_tables(data: Data, whole: ShortTable) -> tuple[list[ShortTable], list[ShortTable]]:
    """The training table and the held-out table of each fold."""
    folds, equation, basis = deal(data), whole.equation, whole.basis
    if equation is None:
        plain = as_plain(data, whole.terms)[0]
        training = [select(plain, others(folds, k)) for k in range(len(folds))]
        tables = [rows_table(rows, basis, whole.terms) for rows in training]
        return tables, [rows_table(select(plain, rows), basis, whole.terms) for rows in folds]

    def table(S: Matrix, squares: Vector, weight: float) -> ShortTable:
        p = basis.terms.size
        noise = [x if not pivot else 0.0 for x, pivot in zip(*dependent)]
        lengths = equation.lengths[:p] + [square**0.5 for square in squares[p:]]
        part = equation.replace(elimination=gauss_jordan(S, noise, RESOLUTION), lengths=lengths)
        return triangle_table(part, weight)

    dependent = [float("inf")] * basis.terms.size, equation.elimination.pivots
    sums = [(*cross_products(x, basis), x.total()) for x in (select(data, rows) for rows in folds)]
    training_sums = []
    for k in range(len(folds)):
        (S, squares, weight), *rest = sums[:k] + sums[k + 1 :]
        for more, more_squares, more_weight in rest:
            S, squares = matrix_sum(S, 1.0, more), list(map(add, squares, more_squares))
            weight += more_weight
        training_sums.append((S, squares, weight))
    return [table(*each) for each in training_sums], [table(*each) for each in sums]


def held_out_rss(table: ShortTable, t: int, C: Matrix) -> list[float]:
    fitted = combine(as_rows(table.M), identity_basis(table.terms.size), C)
    residuals = matrix_sum(fitted, -1.0, [table.Y[t]] * len(C))
    return [rss + table.left_over[t] for rss in squared_lengths(residuals)]


def first_strength(walk: Walk, intercept: bool) -> float:
    """Where the first coefficient enters; or where an L2 penalty alone leaves 1% of each."""
    problem = walk.problem
    if any(problem.l1):  # Just above, so that there every coefficient is exactly 0.
        return entry_strength(problem, intercept, problem.l1) * (1 + 1e-9)
    sizes = zip(squared_lengths(problem.M), problem.l2)
    return 100 * max([square / l2 for square, l2 in sizes if l2], default=0.0)


def tuned(data: Data, whole: ShortTable, unit: Penalty) -> tuple[float, list[Trial]]:
    """The best multiple of the penalty, which is for each unit of weight; and the path."""
    terms, powers, targets = whole.terms, exponents(whole.basis), range(len(data.Y))
    first_term, p = terms.intercept, terms.size
    walks = [Walk(whole, t, unit) for t in targets]
    first = max(first_strength(walk, terms.intercept) for walk in walks)
    if not first or data.n < 2:  # No term has anything to add.
        return 1.0, [Trial(1.0, [[0.0] * (p - first_term) for _ in targets], 0.0, 0.0)]
    training, held_out = fold_tables(data, whole)
    folds = [[Walk(table, t, unit) for t in targets] for table in training]
    # The targets' squares are added in one unit, that of the largest.
    shares = [ldexp(1.0, 2 * (min(powers[p:]) - e)) for e in powers[p:]]
    least = sum(share * walk.least_rss() for fold in folds for share, walk in zip(shares, fold))
    weights, strengths, path = (
        [table.weight for table in held_out],
        descending("alpha", first, PER_DECADE),
        list[Trial](),
    )

    def slopes(c: Vector, t: int) -> list[float]:
        if not any(powers):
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
            lambda each: [walk.advance(batch) for walk in each], [*folds, walks], cost
        )
        losses: Floats = []
        for table, each in zip(held_out, found):
            by_target = [held_out_rss(table, t, each[t].C) for t in targets]
            losses.append([sum(map(mul, shares, rss)) for rss in zip(*by_target)])
        for k, (strength, fold_losses) in enumerate(zip(batch, zip(*losses))):
            coefficients = [slopes(on_all[t].C[k], t) for t in targets]
            path.append(trial(strength, coefficients, fold_losses, weights))
            left = sum(shares[t] * each[t].rss[k] for each in found for t in targets) - least
            error, total = (x.error * sum(weights) for x in (path[-1], path[0]))
            if left / (len(folds) - 1) <= max(LITTLE_LEFT * error, NOTHING_LEFT * total):
                return finish()
    return finish()
