"""Least squares on rows that come in pieces, in memory that does not grow with them.

Let Z be the design matrix, W the weights and u the solution. The Cholesky factor R of ZᵀWZ is a
triangle with a row for each column of Z, and RᵀR = ZᵀWZ. So the rows of R, with the targets R·u,
have the same cross-products and the same solution as all the data. Only the residual sum of squares
(RSS) is missing, and is noted beside them. To add rows is then to solve an ordinary least-squares
problem: the triangle, stacked on the new rows.

The columns of Z are those of a `Basis`: the user's terms, shifted and scaled, with each nearly
collinear one replaced by its residual from the others. New rows may call for another basis, so the
triangle is carried over to that one, in double-double (each number the sum of two doubles).

>>> from ..linear.refinement import least_squares
>>> from ..design.terms import linear_terms
>>> first = least_squares(Data([[1.0, 2.0]], [[2.0, 3.0]], None, 2), linear_terms(1, True))
>>> more = Data([[3.0, 4.0]], [[5.0, 6.0]], None, 2)
>>> equation, u, _ = solve_together([(reduced(first, (), 2.0), 1.0)], more, (), False)
>>> from ..linear.least_norm import fit_of
>>> [round(c, 12) for c in fit_of(equation, u).predictor.coefficients[0]]
[0.5, 1.4]
"""

from __future__ import annotations

import math

from ..core.algebra import as_rows, matrix_of_entries
from ..core.columns import Ranges, copy_of, finite_ranges
from ..core.double_double import ldexp, two_sum
from ..core.elimination import RESOLUTION
from ..core.records import Data, DesignRows, Matrix, Record, Vector
from ..design.basis import Basis, exponents, identity_basis, scaled_basis
from ..design.loops import Precise, precise_combine, precise_design
from ..design.replacements import inverse_basis
from ..design.terms import expansion
from ..linear.covariance import Covariance, covariance_of
from ..linear.dependence import null_vectors, rank_tolerances
from ..linear.normal_equation import (
    LESS_NOISE,
    MOST_INFLATION,
    SURE,
    NormalEquation,
    in_order,
    orthogonalised,
    summed,
)
from ..linear.refinement import Solution, solve
from .forgetting import FORGOTTEN

#: A value is an outlier if it lies this many times the range of the other rows away from them.
#: No ordinary tail reaches so far, and a shift by less costs a cubic under 9 of its 32 digits.
OUTLIER = 1e3
#: Rows that have less than this share of the weight are outweighed. `sure_rank` counts the pivots
#: that are SURE times their rounding error, so a smaller share can bring them down to that error.
OUTWEIGHED = 1 / SURE


class Reduced(Record):
    """Rows reduced to the triangle R. All but `ridge`, `ranges` and `weight` are in its basis."""

    covariance: Covariance  # It holds that basis, and the null vectors of any dependent columns.
    triangle: Matrix  # The columns of R.
    u: Precise  # The solution, for each target.
    minimum: list[float]  # The RSS of each target, plus its penalty.
    total_squares: list[float]  # The total sum of squares of each target.
    ridge: Vector  # The penalty on each term, which RᵀR includes. Empty if there is none.
    ranges: Ranges  # The least, a middle and the greatest value of each feature and target.
    weight: float  # The sum of the weights.
    sure_rank: int  # How many columns are so clearly independent that more rows cannot undo it.
    finer: Reduced | Data | None  # What later rows are added to, if R has lost what they may need.


#: Earlier rows, and a factor by which their weights are to be multiplied.
Earlier = tuple[Reduced, float]


# What is kept of the rows.


def reduced(solution: Solution, ridge: Vector, weight: float, data: Data | None = None) -> Reduced:
    """The triangle of a solution, whose rows have this total `weight` and the penalty `ridge`.

    `data` are those rows, if all are at hand. While they are no more than the rows of a triangle
    they are kept too: so few cannot show which columns are dependent, or which row is an outlier.
    """
    equation = solution.equation
    kept = Reduced(
        covariance_of(equation),
        equation.elimination.triangle,
        solution.u,
        solution.minimum,
        equation.total_squares,
        ridge,
        equation.ranges,
        weight,
        equation.sure_rank(),
        None,
    )
    if data is not None and data.n <= equation.basis.terms.size:
        return kept.replace(finer=copy_of(data))
    if not drops_needed_residuals(equation):
        return kept
    finer, u, minimum = solve(with_stricter_rank(equation))
    covariance, triangle = covariance_of(finer), finer.elimination.triangle
    return kept.replace(
        finer=kept.replace(covariance=covariance, triangle=triangle, u=u, minimum=minimum)
    )


def drops_needed_residuals(equation: NormalEquation) -> bool:
    """Whether the triangle drops residuals of dependent columns that later rows may need.

    A column counts as dependent if its residual from the others is within its rounding error, and
    the triangle omits that residual. If other columns are nearly collinear too, later rows may
    just tip it into independence. Its coefficient is then huge, and multiplies what was omitted.
    """
    elimination = equation.elimination
    nearly_collinear = [j for j, _ in equation.basis.replacements if elimination.pivots[j]]
    if not (equation.null and nearly_collinear):
        return False
    squared_residuals, before_cancelling = elimination.left, elimination.uncancelled
    return any(
        squared_residuals[j] > RESOLUTION * before_cancelling[j] for j in elimination.aliased()
    )


def with_stricter_rank(equation: NormalEquation) -> NormalEquation:
    """The equation with a column counted as dependent only if it is so to eight digits more."""
    parts, basis = equation.parts, equation.basis
    tolerances = [LESS_NOISE * square for square in equation.elimination.tolerances]
    S = summed(parts, basis).S
    basis, elimination = in_order(parts, equation.ridge, basis, S, tolerances, MOST_INFLATION)
    null = null_vectors(basis, elimination, equation.lengths)
    return equation.replace(basis=basis, elimination=elimination, null=null)


def with_faded_ranges(kept: Reduced, fade: float) -> Reduced:
    """The triangle with its ranges narrowed, for rows whose weights are multiplied by `fade`.

    The ranges set the scale of each column, so an old extreme must not stay in them for ever. Each
    end moves towards the middle, so slowly that a faded row still shrinks in the highest power.
    """
    degree = max(map(len, kept.covariance.basis.terms.products))
    share, (low, middle, high) = fade ** (1 / (4 * degree)), kept.ranges
    low, high = (
        [x if x == m else x * share + m * (1 - share) for x, m in zip(end, middle)]
        for end in (low, high)
    )
    finer = with_faded_ranges(kept.finer, fade) if isinstance(kept.finer, Reduced) else kept.finer
    return kept.replace(ranges=(low, middle, high), finer=finer)


# Adding more rows.


def solve_together(
    earlier: list[Earlier], data: Data | None, ridge: Vector, forgets: bool
) -> Solution:
    """The least-squares solution for earlier triangles and new `data`, with the penalty `ridge`.

    `forgets` says that the weights of old rows fade, so that a column may fade away with them.
    """
    terms = earlier[0][0].covariance.basis.terms
    ranges, weight = combined_ranges(earlier, data, forgets)
    basis = scaled_basis(terms, ranges, ridge)
    parts: list[Data] = [residual_row(earlier, basis)]
    parts += [triangle_rows(kept, basis, factor) for kept, factor in earlier]
    if data is not None:
        parts.append(data)

    # Only the penalty that the triangles lack is added. After a merge, that is negative.
    missing = list(ridge)
    for kept, factor in earlier:
        missing = [wanted - factor * held for wanted, held in zip(missing, kept.ridge)]

    # A column is dependent if its squared residual is within its tolerance: what rounding of the
    # data could leave. Data are scaled to 1 at most, so any square beyond `weight` is the penalty.
    sums = summed(parts, basis)
    squares = sums.squares[: terms.size]
    lengths = [math.sqrt(min(square, weight) if ridge else square) for square in squares]
    tolerances = rank_tolerances(basis, lengths, not ridge)
    if forgets:
        # A column that has stopped varying fades without end. It is dropped before it underflows.
        tolerances = [tolerance + FORGOTTEN * weight for tolerance in tolerances]
        if min(squares) <= FORGOTTEN * weight / OUTWEIGHED:
            # The solver checks a dependence against the last part, if that holds real rows. A faded
            # column would fail that check, so the real rows are put first.
            parts.reverse()

    # If the rank falls below one that earlier rows had shown, an outlier is hiding those rows.
    least_rank = max(
        (kept.sure_rank for kept, factor in earlier if kept.weight * factor >= OUTWEIGHED * weight),
        default=0,
    )
    equation = orthogonalised(
        parts, ranges, missing, basis, sums, tolerances, MOST_INFLATION, least_rank
    )
    # The coefficient of a faded column is real, however little it adds to the fit.
    return solve(equation, keep_tiny=forgets)


def combined_ranges(
    earlier: list[Earlier], data: Data | None, forgets: bool
) -> tuple[Ranges, float]:
    """The ranges of the earlier and the new rows together, and their total weight."""
    pieces = [(kept.ranges, kept.weight * factor) for kept, factor in earlier]
    if data is not None:
        pieces.append((finite_ranges(data), data.total_weight()))
    (first, first_weight), (last, _) = pieces[0], pieces[-1]
    ranges, weight = first, first_weight
    for more, more_weight in pieces[1:]:
        weight += more_weight
        ranges = joined(ranges, more, more_weight / weight)
    if forgets and first_weight < OUTWEIGHED * weight:
        return ranges, weight  # The new rows are no outliers: they are all that counts now.
    low, means, high = ranges
    middle = [robust_middle(*column) for column in zip(*first, last[1], means)]
    return (low, middle, high), weight


def joined(a: Matrix, b: Matrix, share: float) -> Ranges:
    """The ranges of tables a and b together, where b has this share of the weight."""
    middle = [x if x == y else x * (1 - share) + y * share for x, y in zip(a[1], b[1])]
    return list(map(min, a[0], b[0])), middle, list(map(max, a[2], b[2]))


def robust_middle(low: float, middle: float, high: float, latest: float, mean: float) -> float:
    """The value to shift a column by: one among most of its rows, so that they keep their digits.

    `low`, `middle` and `high` describe the earlier rows, and `latest` is the middle of the new
    ones. The weighted `mean` of the two middles will do, unless an outlier pulls it away.
    """
    reach = OUTLIER * (high - low)
    if not low - reach <= latest <= high + reach:
        # If the earlier rows are all alike they may be the outliers, and fill values are large.
        return middle if low < high else min(middle, latest, key=abs)
    if any(0 < OUTLIER * abs(latest - end) < abs(middle - end) for end in (low, high)):
        return latest  # The rows cluster at one end, so earlier outliers have pulled the middle.
    return mean


def sample_of_target(earlier: list[Earlier], data: Data | None, t: int) -> list[float]:
    """Distinct values of target t, in which to look for outliers now that most rows are gone.

    They are those of the new `data`, and the least, middle and greatest of each triangle. But if a
    target has stopped varying, its range fades far more slowly than its standard deviation. Such a
    range no longer describes any row, and is left out.
    """
    sample = set() if data is None else set(data.Y[t])
    for kept, _ in earlier:
        basis = kept.covariance.basis
        low, middle, high = (values[basis.terms.width + t] for values in kept.ranges)
        _, scale = basis.targets()[t]
        deviation = math.sqrt(kept.total_squares[t] / kept.weight) / scale
        if high - low <= OUTLIER * deviation:
            sample |= {low, middle, high}
    return list(sample)


def triangle_rows(kept: Reduced, basis: Basis, weight: float) -> DesignRows:
    """The rows of R and their targets R·u in another basis, each with this `weight`."""
    old, p = kept.covariance.basis, basis.terms.size
    R = as_rows(kept.triangle[:p])
    Z = precise_design(R, inverse_basis(old))  # With the replaced columns restored.
    Y = precise_combine(R, identity_basis(p), kept.u)
    rows = DesignRows(Z.high, Y.high, None, p, low=[*Z.low, *Y.low])
    high, low = precise_combine(rows, old.unreplaced(), change_of_basis(old, basis))
    return DesignRows(high[:p], high[p:], [weight] * p, p, low=low)


def residual_row(earlier: list[Earlier], basis: Basis) -> DesignRows:
    """A row that adds the RSS of the earlier rows to any fit: its terms are 0, and its y √RSS."""
    squares = [0.0] * len(basis.targets())
    for kept, factor in earlier:
        scales = zip(kept.covariance.basis.targets(), basis.targets())
        for t, ((_, old_scale), (_, new_scale)) in enumerate(scales):
            ratio = new_scale / old_scale
            squares[t] += factor * kept.minimum[t] * ratio * ratio
    return as_rows([[0.0]] * basis.terms.size, [[math.sqrt(square)] for square in squares])


def change_of_basis(old: Basis, new: Basis) -> Precise:
    """The matrix that turns the old shifted and scaled columns, targets included, into the new.

    x - new shift = (x - old shift) + move, and a product of such factors is multiplied out.
    """
    terms, features = new.terms, new.terms.width
    moves = [two_sum(a * s, -b * s) for a, b, s in zip(old.shift, new.shift, new.scale)]
    powers = [after - before for before, after in zip(exponents(old), exponents(new))]
    entries = [(j, j, (1.0, 0.0)) for j in range(len(powers))] + expansion(terms, moves)
    if terms.intercept:  # A target moves by a multiple of the constant column.
        entries += [(0, j, move) for j, move in enumerate(moves[features:], terms.size)]
    size = len(powers)
    high = matrix_of_entries(size, size, [(j, k, ldexp(t[0], powers[j])) for j, k, t in entries])
    low = matrix_of_entries(size, size, [(j, k, ldexp(t[1], powers[j])) for j, k, t in entries])
    return Precise(high, low)
