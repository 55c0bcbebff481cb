"""The normal equation (ZᵀWZ + P)·u = ZᵀWy, in a basis in which doubles can solve it.

1. Form the cross-products, and invert them by Gauss-Jordan.
2. A pivot far below its uncancelled size has lost digits to cancellation: that column is nearly a
   combination of earlier ones. Replace it by its residual, computed from the rows in
   double-double, and go back to step 1. This is Gram-Schmidt, on just the columns that need it.
3. A residual that the column's own rounding could explain marks a dependent column. Gauss-Jordan
   skips it, so that its coefficient is 0. `least_norm` then shares the fit out among such columns.
4. If only the rounding of the earlier columns, times large multipliers, could explain a residual,
   one of those may be the one to go. `pivoting` decides, and the steps are taken once more.

Most tables end with step 1. Exactly collinear ones take a second round, and a polynomial of
degree 10 may take three.

>>> from ..design.terms import linear_terms
>>> data = Data([[1.0, 2.0, 4.0], [3.0, 6.0, 12.0]], [], None, 3)
>>> equation = normal_equation(data, linear_terms(2, True))
>>> equation.elimination.aliased(), [v.vector for v in equation.null]
([2], [[0.0, -3.0, 1.0]])
"""

from __future__ import annotations

import math
from operator import add, mul, truediv

from ...reference.arithmetic import multiply
from ...reference.errors import DataError
from ..core.algebra import matrix_sum
from ..core.columns import Ranges, ranges, sampled_ranges
from ..core.elimination import RESOLUTION, Elimination, check_size, gauss_jordan
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import TOO_LARGE, Basis, Replacement, scaled_basis, shifted_basis
from ..design.coefficients import penalty_matrix
from ..design.loops import cross_products
from ..design.replacements import unreplaced_columns
from ..design.terms import Terms
from .dependence import NullVector, holds_in_most_rows, null_vectors, rank_tolerances

#: An inverse loses digits by the variance inflation. Up to this much, it keeps the 9 that standard
#: errors need, and refinement gains as many in each step.
MOST_INFLATION = 1e5
#: Each round removes seven digits of cancellation or more, and doubles span 600 decades.
MOST_ROUNDS = 90
#: Squared lengths in this range leave room for any product of them.
SMALLEST, LARGEST = 1e-80, 1e80
#: A share of the squared noise that allows eight digits more.
LESS_NOISE = 1e-16
#: A column whose pivot is this many times its noise is independent beyond doubt.
SURE = 1e6
#: Stands in for a noise of 0, where that would be a divisor.
LEAST_NOISE = 1e-300
HIDDEN = (
    "some rows or weights are so large that they hide the others: remove them, or lower the degree"
)


class NormalEquation(Record):
    parts: list[Data]  # The rows, in one or more parts.
    ranges: Ranges  # Of each column of X and Y, or of a sample of it.
    ridge: Vector  # The penalty on each term's squared coefficient; empty if there is none.
    basis: Basis
    lengths: list[float]  # Of the columns before any was replaced, the targets' last.
    total_squares: list[float]  # Of each target, about its mean if there is an intercept.
    elimination: Elimination
    null: list[NullVector]  # One for each dependent column.
    has_far_rows: bool  # Whether some so dwarf the others that less noise had to be allowed.

    def sure_rank(self) -> int:
        """How many columns are independent beyond doubt, so that more rows cannot lower it."""
        margin = 0.0 if self.has_far_rows else SURE
        pivots = zip(self.elimination.pivots, self.elimination.tolerances)
        return sum(pivot > margin * noise for pivot, noise in pivots)

    def unexplained(self) -> list[float]:
        """yᵀWy less what the terms explain: each RSS, with the penalty, but for rounding."""
        targets = zip(self.lengths[self.basis.terms.size :], self.elimination.explained)
        return [max(y * y - explained, 0.0) for y, explained in targets]


def normal_equation(data: Data, terms: Terms, ridge: Vector = ()) -> NormalEquation:
    """A sample gives the shifts. Only extreme units need another pass, to scale the columns."""
    check_size(terms.size + len(data.Y) - 1)
    extent = sampled_ranges(data)
    basis = shifted_basis(terms, extent[1])
    sums = summed([data], basis)
    if not fit_doubles(sums.squares, data if terms.linear else None):
        extent = ranges(data, 1)
        basis = scaled_basis(terms, extent, ridge)
        sums = summed([data], basis)
    return equation_in(basis, data, extent, ridge, MOST_INFLATION, sums)


def fit_doubles(squares: Vector, plain: Data | None) -> bool:
    """Whether columns of these squared lengths need no scaling.

    Of `plain` columns, a square of 0 is no underflow if the column is constant.
    """
    if min(squares) > SMALLEST and sum(squares) < LARGEST:
        return True
    if plain is None:
        return False
    low, _, high = ranges(plain, 1)
    columns = zip(squares[-len(low) :], low, high)
    return all(
        SMALLEST < x < LARGEST or (x == 0 and a == b and abs(a) < 1e40) for x, a, b in columns
    )


def equation_in(
    basis: Basis,
    data: Data,
    extent: Ranges,
    ridge: Vector,
    most_inflation: float,
    sums: Sums | None = None,
) -> NormalEquation:
    sums = sums or summed([data], basis)
    # A penalty leaves one solution, however alike the columns are, unless it is itself noise.
    noise = rank_tolerances(
        basis, list(map(math.sqrt, sums.squares[: basis.terms.size])), not ridge
    )
    return orthogonalised([data], extent, ridge, basis, sums, noise, most_inflation)


class Sums(Record):
    S: Matrix  # ZᵀWZ, and ZᵀWy for each target.
    squares: list[float]  # The diagonal of the first, and then each yᵀWy.

    def plus(self, other: Sums) -> Sums:
        squares = list(map(add, self.squares, other.squares))
        return Sums(matrix_sum(self.S, 1.0, other.S), squares)


def summed(parts: list[Data], basis: Basis) -> Sums:
    total = Sums(*cross_products(parts[0], basis))
    for part in parts[1:]:
        total = total.plus(Sums(*cross_products(part, basis)))
    return total


def orthogonalised(
    parts: list[Data],
    extent: Ranges,
    ridge: Vector,
    basis: Basis,
    sums: Sums,
    noise: Vector,
    most_inflation: float = MOST_INFLATION,
    least_rank: int = 0,
) -> NormalEquation:
    """The equation of these `sums`, after as many rounds as it needs.

    One far row can so dwarf the others that all their differences pass for its rounding. Columns
    then look dependent which in most rows are not, or which earlier rows of a stream had shown to
    have the `least_rank`. They are tried again with less noise allowed.
    """
    p, lengths = basis.terms.size, list(map(math.sqrt, sums.squares))
    total_squares = sums.squares[p:]
    if basis.terms.intercept:
        total_squares = [
            max(square - sums.S[p + t][0] * sums.S[p + t][0] / sums.squares[0], 0.0)
            for t, square in enumerate(total_squares)
        ]
    # With 14, 22 and then 30 digits allowed, which is all of double-double. A triangle has lost
    # some of those on its way to this basis.
    for attempt in range(3 if len(parts) == 1 else 2):
        final, elimination = gram_schmidt(parts, ridge, basis, sums.S, noise, most_inflation)
        null = null_vectors(final, elimination, lengths)
        if not null or (p - len(null) >= least_rank and holds_in_most_rows(null, parts, basis)):
            return NormalEquation(
                parts, extent, ridge, final, lengths, total_squares, elimination, null, attempt > 0
            )
        noise = [LESS_NOISE * square for square in noise]
    raise DataError(HIDDEN)


def gram_schmidt(
    parts: list[Data], ridge: Vector, basis: Basis, S: Matrix, noise: Vector, most_inflation: float
) -> tuple[Basis, Elimination]:
    """A basis whose columns are either sound or dependent, and its elimination.

    The columns are taken in order. One may be kept although the rounding of the earlier ones,
    times their multipliers, could explain its residual. Then pivoting finds which is to go.
    """
    final, elimination = in_order(parts, ridge, basis, S, noise, most_inflation)
    pivots, made = elimination.pivots, final.replacements[len(basis.replacements) :]
    kept = [(j, t) for j, t in made if pivots[j]]
    carried = tolerances_after(noise, kept) if kept else noise
    if all(pivots[j] > carried[j] for j, _ in kept):
        return final, elimination
    from .pivoting import EQUAL_SHARE, pivoted_dependence

    R = unreplaced_columns(elimination.triangle[: len(noise)], basis.replace(replacements=made))
    dependent = pivoted_dependence(R, [x or LEAST_NOISE for x in noise], EQUAL_SHARE)
    if not dependent:
        return final, elimination
    basis = basis.replace(replacements=basis.replacements + dependent)
    S, noise = summed(parts, basis).S, tolerances_after(noise, dependent)
    return in_order(parts, ridge, basis, S, noise, most_inflation)


def in_order(
    parts: list[Data], ridge: Vector, basis: Basis, S: Matrix, noise: Vector, most_inflation: float
) -> tuple[Basis, Elimination]:
    """Steps 1 and 2, until no column needs to be replaced."""
    for _ in range(MOST_ROUNDS):
        penalised = matrix_sum(S, 1.0, penalty_matrix(basis, ridge)) if ridge else S
        elimination = gauss_jordan(penalised, noise, RESOLUTION)
        if not math.isfinite(sum(elimination.diagonal)):
            raise DataError(TOO_LARGE)
        replacements = needed_replacements(elimination, most_inflation)
        if not replacements:
            return basis, elimination
        basis = basis.replace(replacements=basis.replacements + replacements)
        S = summed(parts, basis).S
    raise DataError(HIDDEN)


def needed_replacements(elimination: Elimination, most_inflation: float) -> list[Replacement]:
    """The residual of each column that has lost too many digits. The last column comes first,
    so that each residual is made from the columns as they were."""
    pivots, sizes = elimination.pivots, elimination.uncancelled
    if all(pivots) and max(map(truediv, sizes, pivots)) <= most_inflation:
        return []
    poor = []
    for j, (pivot, uncancelled, noise) in enumerate(zip(pivots, sizes, elimination.tolerances)):
        lost_digits = pivot and uncancelled > most_inflation * pivot
        # An aliased column is undecided while the rounding of A exceeds the noise of the data.
        undecided = not pivot and RESOLUTION * uncancelled > noise
        if lost_digits or undecided:
            poor.append(j)
    regressions = list(elimination.regressions) if poor else []
    return [(j, regressions[j]) for j in reversed(poor)]


def tolerances_after(noise: Vector, replacements: list[Replacement]) -> list[float]:
    """A residual has the noise of all the columns that it is made from."""
    lengths = list(map(math.sqrt, noise))
    for j, t in replacements:
        lengths[j] = math.hypot(*map(mul, t, lengths))
    return multiply(lengths, lengths)
