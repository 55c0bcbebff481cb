"""The elastic net's path, for `tuning`.

The cross-products of the folds add up to those of each training set. So one more pass over the
rows gives short tables for all of them, and the path is followed on those alone.

>>> from .lasso import compressed_rows
>>> from ..design.terms import linear_terms
>>> x, y = [float(i) for i in range(10)], [0.0, 3.0, 1.0, 2.0, 6.0, 3.0, 7.0, 5.0, 9.0, 6.0]
>>> data = Data([x], [y], None, 10)
>>> rows = compressed_rows(data, linear_terms(1, True))
>>> strength, path = tuned(data, rows, Penalty([1.0], [], False))
>>> 0 < strength < path[0].strength
True
"""

from __future__ import annotations

import math
from functools import reduce
from itertools import chain, islice

from ...reference.arithmetic import dot
from ...reference.errors import DataError
from ..core.algebra import dots, matrix_sum, product, squared_lengths, weighted_sum
from ..core.columns import select, take
from ..core.double_double import ldexp
from ..core.elimination import RESOLUTION, gauss_jordan
from ..core.kernels import side_by_side
from ..core.records import Data, Matrix, Vector
from ..design.basis import exponents
from ..linear.normal_equation import Sums, summed
from .active_set import LassoProblem, Minima
from .lasso import CompressedRows, entry_strength, minima, problem_of, rows_of_equation, wide_minima
from .penalty import FORBIDDEN, Penalty
from .tuning import OUT_OF_RANGE, Trial, assign_folds, best, descending, training_rows, trial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: Near its minimum, the held-out error changes by far less than 1% in a tenth of a decade.
PER_DECADE = 10
#: On wide rows, each strength of an L2 penalty takes a new factorisation of many columns.
PER_DECADE_IF_COSTLY = 5
#: The path ends once no weaker penalty could lower the RSS by this share of the held-out error,
LITTLE_LEFT = 1e-4
#: or by this share of the total sum of squares, where rounding begins to show.
NOTHING_LEFT = 1e-12
#: The RSS has stalled if half a decade leaves this share of it.
STALLED = 0.5
#: The path is followed a decade at a time, or with few terms, which cost little, several.
FEW_TERMS, DECADES_OF_FEW_TERMS = 50, 3


class Path:
    """The fits of one target of one table along the path, each from the one before."""

    def __init__(self, table: CompressedRows, t: int, unit: LassoProblem) -> None:
        """`unit` has the penalty for each unit of weight."""
        self.problem = unit.replace(M=table.M, y=table.Y[t], tolerances=table.tolerances)
        self.weight, self.is_triangle = table.weight, table.equation is not None
        self.intercept = table.terms.intercept
        self.c: Vector = [0.0] * table.terms.size

    def advance(self, strengths: list[float]) -> Minima:
        l1 = [strength * self.weight for strength in strengths]
        l2 = l1 if any(self.problem.l2) else [0.0] * len(l1)
        if self.is_triangle:
            found = minima(self.problem, l1, l2, self.c)
        else:
            # Columns on the border are left out. Wide tables have many, and only high powers of a
            # large x need the exact test.
            rough_count = len(l1)
            found = wide_minima(self.problem, l1, l2, self.c, rough_count, self.intercept)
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

    def table(sums: Sums, weight: float) -> CompressedRows:
        p = basis.terms.size
        elimination = gauss_jordan(sums.S, equation.elimination.same_aliasing(), RESOLUTION)
        lengths = equation.lengths[:p] + list(map(math.sqrt, sums.squares[p:]))
        return rows_of_equation(equation.replace(elimination=elimination, lengths=lengths), weight)

    parts = (select(data, rows) for rows in folds)
    sums, weights = zip(*[(summed([part], basis), part.total_weight()) for part in parts])
    training = [
        table(reduce(Sums.plus, sums[:k] + sums[k + 1 :]), sum(weights[:k] + weights[k + 1 :]))
        for k in range(len(folds))
    ]
    return training, list(map(table, sums, weights))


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


class CrossValidation:
    """The paths of each fold's training rows, and of all the rows, side by side.

    The targets' squares are added in one unit, that of the largest.
    """

    def __init__(self, data: Data, whole: CompressedRows, units: list[LassoProblem]) -> None:
        training, self.held_out = fold_tables(data, whole)
        *self.folds, self.whole = (
            [Path(table, t, unit) for t, unit in enumerate(units)] for table in [*training, whole]
        )
        self.terms, self.cost = whole.terms, len(whole.M[0]) * whole.terms.size * len(units)
        powers = exponents(whole.basis)
        self.powers, self.y_powers = powers[: self.terms.size], powers[self.terms.size :]
        self.shares = [ldexp(1.0, 2 * (min(self.y_powers) - e)) for e in self.y_powers]
        self.weights = [table.weight for table in self.held_out]

    def trials(self, strengths: list[float]) -> tuple[list[Trial], list[float]]:
        """For the next strengths: how each fares, and the RSS of all the training sets."""
        *found, on_all = side_by_side(
            lambda paths: [path.advance(strengths) for path in paths],
            [*self.folds, self.whole],
            len(strengths) * self.cost,
        )
        losses = [
            weighted_sum(self.shares, [held_out_rss(table, t, x.C) for t, x in enumerate(each)])
            for table, each in zip(self.held_out, found)
        ]
        C = zip(*([self.coefficients(c, t) for c in each.C] for t, each in enumerate(on_all)))
        trials = [trial(*each, self.weights) for each in zip(strengths, C, zip(*losses))]
        rss = [weighted_sum(self.shares, [x.rss for x in each]) for each in found]
        return trials, list(map(sum, zip(*rss)))

    def coefficients(self, c: Vector, t: int) -> Vector:
        """Without the intercept, and in the user's units."""
        if self.y_powers[t] or any(self.powers):
            c = [ldexp(x, e - self.y_powers[t]) if x else 0.0 for x, e in zip(c, self.powers)]
        return c[self.terms.intercept :]

    def least_rss(self) -> float:
        return sum(dot(self.shares, [path.least_rss() for path in fold]) for fold in self.folds)

    def path(self, first: float, per_decade: int) -> list[Trial]:
        """The trials, until no weaker penalty could matter."""
        path: list[Trial] = []
        least = None  # Without a penalty. It is mostly 0, and is sought only if the RSS stalls.
        decades = DECADES_OF_FEW_TERMS if self.terms.size < FEW_TERMS else 1
        strengths = descending("alpha", first, per_decade)
        while batch := list(islice(strengths, per_decade * decades)):
            trials, rss = self.trials(batch)
            if least is None and rss[-1] > STALLED * rss[-1 - per_decade // 2]:
                least = self.least_rss()
            for each, training_rss in zip(trials, rss):
                path.append(each)
                # Each row is in all the training sets but one.
                left = (training_rss - (least or 0.0)) / (len(self.folds) - 1) / sum(self.weights)
                if left <= max(LITTLE_LEFT * each.error, NOTHING_LEFT * path[0].error):
                    return path
        return path


def tuned(data: Data, whole: CompressedRows, unit: Penalty) -> tuple[float, list[Trial]]:
    """The best multiple of the penalty, which is for each unit of weight; and the path."""
    terms, units = whole.terms, [problem_of(whole, t, unit) for t in range(len(data.Y))]
    used = [x for problem in units for x in filter(None, chain(problem.l1, problem.l2))]
    if not 1 / FORBIDDEN < min(used, default=1) <= max(used, default=1) < FORBIDDEN:
        raise DataError(OUT_OF_RANGE.format("alpha"))
    first = max(first_strength(problem, terms.intercept) for problem in units) / whole.weight
    if not first or data.n < 2:  # No term has anything to add.
        return 1.0, [Trial(1.0, [[0.0] * len(terms.products) for _ in units], 0.0, 0.0)]
    search = CrossValidation(data, whole, units)
    costly = whole.equation is None and unit.l2
    path = search.path(first, PER_DECADE_IF_COSTLY if costly else PER_DECADE)
    e = -2 * min(search.y_powers)
    in_user_units = [Trial(a, C, ldexp(error, e), ldexp(sd, e)) for a, C, error, sd in path]
    return best(path).strength, in_user_units
