"""The normal equation (ZᵀWZ + P)·u = ZᵀWy, in a basis in which doubles can solve it.

y is a target, W the diagonal matrix of the weights, and P that of a ridge penalty, if any. Z is the
design matrix in a basis: columns that span the same fits as the user's terms, and have the
coefficients u. At first these are the terms with each x shifted to near 0.

1. Form the cross-products, and invert them by Gauss-Jordan. The pivot of a column is the squared
   length of its residual from the earlier columns.
2. A pivot far below its "uncancelled" size, the sum of the squares that it is the difference of,
   has lost digits: that column is nearly a combination of earlier ones. Replace it by its residual,
   computed from the rows to 32 digits, and go back to step 1. This is Gram-Schmidt, on just the
   columns that need it.
3. A column's tolerance is the squared length that its own rounding could explain. A pivot within
   that marks a dependent column. Gauss-Jordan skips it (it is "aliased"), so that its coefficient
   is 0. `least_norm` then shares the fit out among such columns.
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
from ..core.columns import Ranges, full_ranges, sampled_ranges
from ..core.elimination import LEAST_PIVOT_SHARE, Elimination, check_unknown_count, gauss_jordan
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import TOO_LARGE, Basis, Replacement, scaled_basis, shifted_basis
from ..design.coefficients import penalty_matrix
from ..design.loops import cross_products
from ..design.replacements import unreplaced_columns
from ..design.terms import Terms
from .dependence import NullVector, holds_in_most_rows, null_vectors, rank_tolerances

#: An inverse loses digits by the variance inflation, uncancelled / pivot. Up to this much, it keeps
#: the 9 that standard errors need, and iterative refinement gains as many in each step.
MOST_INFLATION = 1e5
#: Each round removes seven digits of cancellation or more, and doubles span 600 decades.
MOST_ROUNDS = 90
#: Squared lengths in this range leave room for any product of them.
SMALLEST, LARGEST = 1e-80, 1e80
#: A constant below this has a square below LARGEST.
LARGEST_CONSTANT = 1e40
#: A tolerance is a square, so this factor makes it trust eight more digits of the data.
STRICTER = 1e-16
#: A column whose pivot is this many times its tolerance is independent beyond doubt.
SURE_MARGIN = 1e6
#: Stands in for a tolerance of 0, where that would be a divisor.
LEAST_TOLERANCE = 1e-300
HIDDEN = (
    "some rows or weights are so large that they hide the others: remove them, or lower the degree"
)


class NormalEquation(Record):
    """An equation whose matrix has been inverted, and what was found out on the way."""

    parts: list[Data]  # The rows, in one or more parts.
    ranges: Ranges  # The least, middle and greatest of each feature and target, or of a sample.
    ridge: Vector  # The penalty on each term's squared coefficient; empty if there is none.
    basis: Basis
    lengths: list[float]  # √(zᵀWz) of each column before any was replaced, then of each target.
    total_squares: list[float]  # Each target's TSS, about its mean if there is an intercept.
    elimination: Elimination
    null: list[NullVector]  # For each dependent column, a combination of terms that is 0.
    has_far_rows: bool  # Whether some so dwarf the others that the tolerances were lowered.

    def sure_rank(self) -> int:
        """How many columns are independent beyond doubt, so that more rows cannot lower it."""
        margin = 0.0 if self.has_far_rows else SURE_MARGIN
        pivots = zip(self.elimination.pivots, self.elimination.tolerances)
        return sum(pivot > margin * tolerance for pivot, tolerance in pivots)

    def unexplained(self) -> list[float]:
        """Each target's RSS with the penalty, but for rounding: yᵀWy less what is explained."""
        targets = zip(self.lengths[self.basis.terms.column_count :], self.elimination.explained)
        return [max(y * y - explained, 0.0) for y, explained in targets]


def normal_equation(data: Data, terms: Terms, ridge: Vector = ()) -> NormalEquation:
    """Form the normal equation of these data and terms, and invert its matrix.

    `ridge` is the penalty on each term's squared coefficient. A sample of the rows gives the
    shifts. Only extreme units need another pass, to scale the columns.
    """
    check_unknown_count(terms.column_count + len(data.Y) - 1)
    extent = sampled_ranges(data)  # The least, a middle and the greatest value of each column.
    _, middle, _ = extent
    basis = shifted_basis(terms, middle)
    sums = summed([data], basis)
    if not are_safe_unscaled(sums.squares, data if terms.is_linear else None):
        extent = full_ranges(data)
        basis = scaled_basis(terms, extent, ridge)
        sums = summed([data], basis)
    return equation_in(basis, data, extent, ridge, MOST_INFLATION, sums)


def are_safe_unscaled(squares: Vector, data: Data | None) -> bool:
    """Whether columns of these squared lengths are safe from overflow and underflow, unscaled.

    A square of 0 is no underflow if the column is constant. To have that checked, give the `data`
    whose features and targets are the last of these columns.
    """
    if min(squares) > SMALLEST and sum(squares) < LARGEST:
        return True
    if data is None:
        return False
    low, _, high = full_ranges(data)
    for square, least, greatest in zip(squares[-len(low) :], low, high):
        is_constant = square == 0 and least == greatest and abs(least) < LARGEST_CONSTANT
        if not (is_constant or SMALLEST < square < LARGEST):
            return False
    return True


def equation_in(
    basis: Basis,
    data: Data,
    extent: Ranges,
    ridge: Vector,
    most_inflation: float,
    sums: Sums | None = None,
) -> NormalEquation:
    """The normal equation, starting from a given basis, and from its `sums` if they are known.

    `extent` holds the ranges of the columns, and is only passed on to the result.
    """
    if sums is None:
        sums = summed([data], basis)
    lengths = list(map(math.sqrt, sums.squares[: basis.terms.column_count]))
    # A penalty leaves one solution, however alike the columns are, unless it is lost in rounding.
    tolerances = rank_tolerances(basis, lengths, with_shifts=not ridge)
    return orthogonalised([data], extent, ridge, basis, sums, tolerances, most_inflation)


class Sums(Record):
    """The cross-products of some rows."""

    products: Matrix  # ZᵀWZ, and ZᵀWy for each target.
    squares: list[float]  # The diagonal of ZᵀWZ, and then each yᵀWy.

    def plus(self, other: Sums) -> Sums:
        """The cross-products of these rows and the other's together."""
        squares = list(map(add, self.squares, other.squares))
        return Sums(matrix_sum(self.products, 1.0, other.products), squares)


def summed(parts: list[Data], basis: Basis) -> Sums:
    """The cross-products, in this basis, of the rows of all the parts."""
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
    tolerances: Vector,
    most_inflation: float = MOST_INFLATION,
    least_rank: int = 0,
) -> NormalEquation:
    """The normal equation after steps 1 to 4, starting from the cross-products `sums` of a basis.

    One far row can so dwarf the others that all their differences pass for its rounding. Columns
    then look dependent which in most rows are not, or which earlier rows of a stream had shown to
    have the `least_rank`. They are tried again with lower tolerances.
    """
    p = basis.terms.column_count
    lengths = list(map(math.sqrt, sums.squares))
    total_squares = sums.squares[p:]
    if basis.terms.intercept:
        weight = sums.squares[0]
        for target, square in enumerate(total_squares):
            total = sums.products[p + target][0]  # Σ w·y.
            total_squares[target] = max(square - total * total / weight, 0.0)
    # The attempts trust 14, 22 and 30 digits, and residuals are computed to 32. Where there are
    # several parts, one sums up the earlier rows of a stream, and has lost some of those digits.
    attempts = 3 if len(parts) == 1 else 2
    for attempt in range(attempts):
        final, elimination = gram_schmidt(
            parts, basis, sums.products, tolerances, ridge, most_inflation
        )
        null = null_vectors(final, elimination, lengths)
        if not null or (p - len(null) >= least_rank and holds_in_most_rows(null, parts, basis)):
            return NormalEquation(
                parts=parts,
                ranges=extent,
                ridge=ridge,
                basis=final,
                lengths=lengths,
                total_squares=total_squares,
                elimination=elimination,
                null=null,
                has_far_rows=attempt > 0,
            )
        tolerances = [STRICTER * tolerance for tolerance in tolerances]
    raise DataError(HIDDEN)


def gram_schmidt(
    parts: list[Data],
    basis: Basis,
    S: Matrix,
    tolerances: Vector,
    ridge: Vector = (),
    most_inflation: float = MOST_INFLATION,
) -> tuple[Basis, Elimination]:
    """A basis in which each column is either dependent or far from it, and its elimination.

    S holds the cross-products in the given basis. The columns are taken in order. One may be kept
    although the rounding of the earlier ones, times their multipliers, could explain its residual.
    Then pivoting finds which is to go.
    """
    final, elimination = invert_in_order(parts, basis, S, tolerances, ridge, most_inflation)
    pivots = elimination.pivots
    made = final.replacements[len(basis.replacements) :]
    kept = [(j, t) for j, t in made if pivots[j]]
    carried = tolerances_after(tolerances, kept) if kept else tolerances
    if all(pivots[j] > carried[j] for j, _ in kept):
        return final, elimination
    from .pivoting import EQUAL_SHARE, pivoted_dependence  # Few fits need it loaded.

    # The Cholesky factor R has the cross-products of Z, and far fewer rows.
    R = unreplaced_columns(
        elimination.triangle[: len(tolerances)], basis.replace(replacements=made)
    )
    limits = [x or LEAST_TOLERANCE for x in tolerances]
    if basis.terms.intercept:  # It is taken first: the solvers count on a column of ones.
        limits[0] = LEAST_TOLERANCE
    dependent = pivoted_dependence(R, limits, EQUAL_SHARE)
    if not dependent:
        return final, elimination
    basis = basis.replace(replacements=basis.replacements + dependent)
    S = summed(parts, basis).products
    tolerances = tolerances_after(tolerances, dependent)
    return invert_in_order(parts, basis, S, tolerances, ridge, most_inflation)


def invert_in_order(
    parts: list[Data],
    basis: Basis,
    S: Matrix,
    tolerances: Vector,
    ridge: Vector = (),
    most_inflation: float = MOST_INFLATION,
) -> tuple[Basis, Elimination]:
    """Invert the cross-products S, and replace columns by their residuals until none needs it."""
    for _ in range(MOST_ROUNDS):
        penalised = matrix_sum(S, 1.0, penalty_matrix(basis, ridge)) if ridge else S
        elimination = gauss_jordan(penalised, tolerances, LEAST_PIVOT_SHARE)
        if not math.isfinite(sum(elimination.diagonal)):
            raise DataError(TOO_LARGE)
        replacements = needed_replacements(elimination, most_inflation)
        if not replacements:
            return basis, elimination
        basis = basis.replace(replacements=basis.replacements + replacements)
        S = summed(parts, basis).products
    raise DataError(HIDDEN)


def needed_replacements(elimination: Elimination, most_inflation: float) -> list[Replacement]:
    """(j, t) for each column j that has lost too many digits, where Z·t is its residual.

    The last column comes first, so that each residual is made from the columns as they were.
    """
    pivots = elimination.pivots
    sizes = elimination.uncancelled
    if all(pivots) and max(map(truediv, sizes, pivots)) <= most_inflation:
        return []
    poor = []
    for j, (pivot, uncancelled) in enumerate(zip(pivots, sizes)):
        if pivot:
            is_poor = uncancelled > most_inflation * pivot
        else:  # It may have been skipped for the rounding of ZᵀWZ, and not for that of the data.
            is_poor = LEAST_PIVOT_SHARE * uncancelled > elimination.tolerances[j]
        if is_poor:
            poor.append(j)
    if not poor:
        return []
    regressions = list(elimination.regressions)
    return [(j, regressions[j]) for j in reversed(poor)]


def tolerances_after(tolerances: Vector, replacements: list[Replacement]) -> list[float]:
    """The tolerances after these replacements. A residual has the rounding of all its columns."""
    lengths = list(map(math.sqrt, tolerances))
    for j, t in replacements:
        lengths[j] = math.hypot(*map(mul, t, lengths))
    return multiply(lengths, lengths)
