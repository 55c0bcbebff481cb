"""`alpha="auto"` for the lasso and the elastic net: five-fold cross-validation along a path.

The path starts at the strength that keeps every coefficient at 0, and goes down until a weaker
penalty could change nothing. Each fit starts from the one before.

The fits are made on compressed rows: a few rows, shifted and scaled, whose residual sum of squares
(RSS) differs from that of the data by a constant. Those come from the cross-products, and the
folds' cross-products add up to each training set's. So the whole path takes one pass over the data.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.

>>> from ..core.records import Data
>>> from ..design.terms import linear_terms
>>> from .compressed_rows import compressed_rows
>>> from .penalty import Penalty
>>> x, y = [float(i) for i in range(10)], [0.0, 3.0, 1.0, 2.0, 6.0, 3.0, 7.0, 5.0, 9.0, 6.0]
>>> data = Data(X=[x], Y=[y], w=None, n=10)
>>> rows = compressed_rows(data, linear_terms(1, intercept=True))
>>> strength, path = tuned(data, rows, Penalty(l1=[1.0]), standardised=False)
>>> 0 < strength < path[0].strength
True
"""

from __future__ import annotations

from itertools import chain, islice

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ..core.algebra import dots, squared_lengths, weighted_sum
from ..core.double_double import ldexp
from ..core.kernels import side_by_side
from ..design.basis import exponents
from .active_set import minima
from .compressed_folds import compressed_folds, held_out_rss
from .compressed_rows import problem_of
from .conditions import entry_strength
from .penalty import FORBIDDEN
from .tuning import (
    OUT_OF_RANGE,
    Trial,
    assign_folds,
    best,
    descending,
    spread_ratios,
    trial,
    without_slopes,
)
from .wide_elastic_net import wide_minima

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data, Vector
    from .active_set import LassoMinima
    from .compressed_rows import CompressedRows
    from .penalty import Penalty
    from .problem import LassoProblem

#: Strengths in a decade. Near its minimum, a step changes the held-out error by far less than 1%.
PER_DECADE = 10
#: With more terms than rows, or than this many, each strength of an L2 penalty takes a new and
#: large factorisation.
MANY_TERMS, PER_DECADE_IF_COSTLY = 500, 5
#: The path starts this factor above where the first term enters, so that there all are exactly 0.
JUST_ABOVE = 1 + 1e-9
#: An L2 penalty of this many times a column's sum of squares leaves 1% of its coefficient.
FLATTENING = 100
#: The path ends once the mean RSS can fall by no more than this share of the held-out error.
LITTLE_LEFT = 1e-4
#: It also ends at this share of the error of the model without terms, where rounding shows.
NOTHING_LEFT = 1e-12
#: The RSS has stalled if half a decade leaves this share of it.
STALLED = 0.5
#: The path is followed a decade at a time, or with few terms, which cost little, several.
FEW_TERMS, DECADES_OF_FEW_TERMS = 50, 3


def tuned(
    data: Data, all_rows: CompressedRows, penalty: Penalty, standardised: bool
) -> tuple[float, list[Trial]]:
    """The best strength, and the path. A fit's penalty is `penalty` · strength · its total weight.

    `all_rows` are the compressed rows of the data. A `standardised` penalty is in proportion to the
    terms' standard deviations, and each fold then takes those of its own rows.
    """
    terms = all_rows.terms
    problems = [problem_of(all_rows, target, penalty) for target in range(len(data.Y))]
    check_penalties(problems)
    first = max(first_strength(problem, terms.intercept) for problem in problems) / all_rows.weight
    if not first or data.n < 2:
        return without_slopes(terms.slope_count, len(problems))
    search = CrossValidation(data, all_rows, problems, standardised)
    is_costly = bool(penalty.l2) and (all_rows.is_wide() or terms.slope_count > MANY_TERMS)
    path = search.path(first, PER_DECADE_IF_COSTLY if is_costly else PER_DECADE)
    return best(path).strength, search.in_user_units(path)


def check_penalties(problems: list[LassoProblem]) -> None:
    """Refuse penalties that scaling the columns has brought near to overflow or underflow."""
    nonzero = [x for problem in problems for x in filter(None, chain(problem.l1, problem.l2))]
    if nonzero and not 1 / FORBIDDEN < min(nonzero) <= max(nonzero) < FORBIDDEN:
        raise DataError(OUT_OF_RANGE.format("alpha"))


def first_strength(problem: LassoProblem, intercept: bool) -> float:
    """The multiple of the penalty that keeps every term out; or without an L1 part, nearly so."""
    if any(problem.l1):
        return entry_strength(problem, intercept) * JUST_ABOVE
    squares = squared_lengths(problem.M)
    if intercept:
        # About the means, which unlike the shifts do not depend on the order of the rows.
        sums = dots(problem.M, list(problem.M[0]))
        weight = sums[0]
        squares = [square - total * total / weight for square, total in zip(squares, sums)]
    ratios = [square / l2 for square, l2 in zip(squares, problem.l2) if l2]
    return FLATTENING * max(ratios, default=0.0)


def with_spreads(problem: LassoProblem, ratios: Vector) -> LassoProblem:
    """The standardised problem for rows in which the terms' spreads are so many times as large."""
    ratios = [1.0] * (len(problem.l1) - len(ratios)) + list(ratios)  # Any intercept comes first.
    l2 = multiply(problem.l2, multiply(ratios, ratios))
    return problem.replace(l1=multiply(problem.l1, ratios), l2=l2)


class LassoPath:
    """The fits of one target on one set of rows, under ever weaker penalties."""

    def __init__(self, rows: CompressedRows, target: int, problem: LassoProblem) -> None:
        """`problem` gives the penalty for a strength of 1 and a total weight of 1."""
        self.rows = rows
        self.problem = problem.replace(M=rows.M, y=rows.Y[target], tolerances=rows.tolerances)
        self.c: Vector = [0.0] * rows.terms.column_count  # The coefficients of the latest fit.

    def advance(self, strengths: list[float]) -> LassoMinima:
        """The fits for the next strengths."""
        problem, rows = self.problem, self.rows
        weight = rows.weight
        l1_strengths = [strength * weight for strength in strengths]
        l2_strengths = l1_strengths if any(problem.l2) else [0.0] * len(strengths)
        if rows.is_wide():
            # A column that is within rounding of entering is left out of all these fits. Wide data
            # have many such, and only high powers of a large x need the exact test.
            first_exact = len(strengths)
            found = wide_minima(
                problem, l1_strengths, l2_strengths, self.c, first_exact, rows.terms.intercept
            )
        else:
            found = minima(problem, l1_strengths, l2_strengths, self.c)
        self.c = found.coefficients[-1]
        return found

    def least_rss(self) -> float:
        """The RSS of these compressed rows without any penalty."""
        if not self.rows.is_wide() and not any(self.problem.positive):
            return 0.0  # There is a coefficient for each row, so the fit is exact.
        return minima(self.problem, l1_strengths=[0.0], l2_strengths=[0.0], start=self.c).rss[0]


class CrossValidation:
    """The paths of each fold's training rows, and of all the rows, followed side by side.

    Each term and each target was scaled by 2 to the power of its exponent. The targets' squared
    errors are added in one unit: that of the target with the least exponent, which is the largest.
    """

    def __init__(
        self, data: Data, all_rows: CompressedRows, problems: list[LassoProblem], standardised: bool
    ) -> None:
        def paths_of(rows: CompressedRows, ratios: Vector = ()) -> list[LassoPath]:
            own = [with_spreads(problem, ratios) for problem in problems] if ratios else problems
            return [LassoPath(rows, target, problem) for target, problem in enumerate(own)]

        folds = assign_folds(data)
        training, self.held_out = compressed_folds(data, all_rows, folds)
        ratios = spread_ratios(data, all_rows.terms, folds) if standardised else [[]] * len(folds)
        self.held_out_weights = [rows.weight for rows in self.held_out]
        self.fold_paths = list(map(paths_of, training, ratios))
        self.paths_of_all_rows = paths_of(all_rows)
        self.terms = all_rows.terms
        size = self.terms.column_count
        self.nanoseconds = len(all_rows.M[0]) * size * len(problems)  # For one strength, roughly.
        column_exponents = exponents(all_rows.basis)
        self.term_exponents = column_exponents[:size]
        self.y_exponents = column_exponents[size:]
        self.common_exponent = min(self.y_exponents)
        #: The factor that brings each target's squares to the common unit.
        self.y_factors = [ldexp(1.0, 2 * (self.common_exponent - e)) for e in self.y_exponents]

    def path(self, first: float, per_decade: int) -> list[Trial]:
        """The trials from the strength `first` down, until no weaker penalty could matter."""
        path: list[Trial] = []
        least_rss = None  # Without a penalty. It is mostly 0, and is sought only if the RSS stalls.
        decades = DECADES_OF_FEW_TERMS if self.terms.column_count < FEW_TERMS else 1
        # Each row is in all the training sets but one.
        training_weight = (len(self.fold_paths) - 1) * sum(self.held_out_weights)
        strengths = descending("alpha", first, per_decade)
        while batch := list(islice(strengths, per_decade * decades)):
            trials, training_rss = self.trials(batch)
            half_a_decade_ago = training_rss[-1 - per_decade // 2]
            if least_rss is None and training_rss[-1] > STALLED * half_a_decade_ago:
                least_rss = self.least_rss()
            for latest, rss in zip(trials, training_rss):
                path.append(latest)
                left_to_gain = (rss - (least_rss or 0.0)) / training_weight
                if left_to_gain <= max(LITTLE_LEFT * latest.error, NOTHING_LEFT * path[0].error):
                    return path
        return path

    def trials(self, strengths: list[float]) -> tuple[list[Trial], list[float]]:
        """The trial of each of the next strengths, and its RSS summed over the training sets."""
        *of_folds, of_all_rows = side_by_side(
            lambda paths: [path.advance(strengths) for path in paths],
            [*self.fold_paths, self.paths_of_all_rows],
            len(strengths) * self.nanoseconds,
        )
        losses, training_rss = [], []  # For each fold, a value for each strength.
        for rows, of_targets in zip(self.held_out, of_folds):
            held_out = [
                held_out_rss(rows, target, found.coefficients)
                for target, found in enumerate(of_targets)
            ]
            losses.append(weighted_sum(self.y_factors, held_out))
            training_rss.append(weighted_sum(self.y_factors, [found.rss for found in of_targets]))
        slopes = [  # For each target, a vector for each strength.
            [self.user_slopes(c, target) for c in found.coefficients]
            for target, found in enumerate(of_all_rows)
        ]
        trials = [
            trial(strength, coefficients, fold_losses, self.held_out_weights)
            for strength, coefficients, fold_losses in zip(strengths, zip(*slopes), zip(*losses))
        ]
        return trials, list(map(sum, zip(*training_rss)))

    def least_rss(self) -> float:
        """The RSS without any penalty, summed over the training sets."""
        return sum(
            dot(self.y_factors, [path.least_rss() for path in paths]) for paths in self.fold_paths
        )

    def user_slopes(self, c: Vector, target: int) -> Vector:
        """The coefficients c of a scaled target in the user's units, and without the intercept."""
        y_exponent = self.y_exponents[target]
        if y_exponent or any(self.term_exponents):
            c = [ldexp(x, e - y_exponent) if x else 0.0 for x, e in zip(c, self.term_exponents)]
        return c[self.terms.first_slope :]

    def in_user_units(self, path: list[Trial]) -> list[Trial]:
        """The trials, with their errors brought from the common unit to the user's."""
        exponent = -2 * self.common_exponent
        return [
            Trial(
                each.strength,
                each.coefficients,
                ldexp(each.error, exponent),
                ldexp(each.std_error, exponent),
            )
            for each in path
        ]
