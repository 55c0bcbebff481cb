"""What least squares keeps of the rows, and how more rows are added to that.

If RᵀR = A, the p rows of the triangle R have the same cross-products as all the data. With the
targets R·u they also have the same solution u, and the RSS is noted beside them. So to add rows is
to solve, as ever, for a table in two parts: the triangle and the new rows.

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
from ..core.columns import Ranges, finite_ranges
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
    MOST_INFLATION,
    STRICTER,
    NormalEquation,
    in_order,
    orthogonalised,
    summed,
)
from ..linear.refinement import Solution, solve
from .forgetting import FORGOTTEN

#: A value is far from some rows if its distance from them is this many times their range.
FAR = 1e3
#: Rows with less than this share of the weight may have faded away.
FAIR = 1e-6


class Reduced(Record):
    """The rows, reduced to a triangle. Sums of squares are in the scale of the basis."""

    covariance: Covariance  # Its basis is that of the triangle.
    triangle: Matrix
    u: Precise
    minimum: list[float]  # The RSS of each target, with the penalty.
    total_squares: list[float]
    ridge: Vector  # The triangle stands for the rows of this penalty too.
    ranges: Ranges
    weight: float  # Of all the rows.
    sure_rank: int  # See `NormalEquation`.
    finer: Reduced | None  # See `with_rounding`. More rows are added to this one.


def reduced(solution: Solution, ridge: Vector, weight: float) -> Reduced:
    """What to keep of a solution. `ridge` is the whole penalty on its rows."""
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
    if not may_need_rounding(equation):
        return kept
    finer, u, minimum = solve(with_rounding(equation))
    covariance, triangle = covariance_of(finer), finer.elimination.triangle
    return kept.replace(
        finer=kept.replace(covariance=covariance, triangle=triangle, u=u, minimum=minimum)
    )


def may_need_rounding(equation: NormalEquation) -> bool:
    """Whether the dependent columns have a residual, and some others have little more.

    Later rows may then lift such a column just above its noise. Its coefficient is huge, and
    multiplies what the triangle has left out of it.
    """
    pivots = equation.elimination.pivots
    if not equation.null or not any(pivots[j] for j, _ in equation.basis.replacements):
        return False
    left, uncancelled = equation.elimination.left, equation.elimination.uncancelled
    return any(left[j] > RESOLUTION * uncancelled[j] for j in equation.elimination.aliased())


def with_rounding(equation: NormalEquation) -> NormalEquation:
    """The same equation, in which a column is dependent only if it is so to eight digits more."""
    parts, basis = equation.parts, equation.basis
    noise = [STRICTER * square for square in equation.elimination.tolerances]
    S = summed(parts, basis).S
    basis, elimination = in_order(parts, equation.ridge, basis, S, noise, MOST_INFLATION)
    null = null_vectors(basis, elimination, equation.lengths)
    return equation.replace(basis=basis, elimination=elimination, null=null)


def narrowed(kept: Reduced, fade: float) -> Reduced:
    """The ranges give the columns their scale, so they must forget too: each end moves towards the
    middle. It moves slowly enough that no power of a faded row can outgrow the range."""
    degree = max(map(len, kept.covariance.basis.terms.products))
    share, (low, middle, high) = fade ** (1 / (4 * degree)), kept.ranges
    low, high = (
        [x if x == m else x * share + m * (1 - share) for x, m in zip(end, middle)]
        for end in (low, high)
    )
    return kept.replace(ranges=(low, middle, high), finer=kept.finer and narrowed(kept.finer, fade))


def rows_of(kept: Reduced, basis: Basis, weight: float) -> DesignRows:
    """The triangle and its targets as rows of another basis, in double-double."""
    old, p = kept.covariance.basis, basis.terms.size
    R = as_rows(kept.triangle[:p])
    Z = precise_design(R, inverse_basis(old))
    Y = precise_combine(R, identity_basis(p), kept.u)
    rows = DesignRows(Z.high, Y.high, None, p, low=[*Z.low, *Y.low])
    high, low = precise_combine(rows, old.unreplaced(), change_of_basis(old, basis))
    return DesignRows(high[:p], high[p:], [weight] * p, p, low=low)


def unexplained(earlier: list[tuple[Reduced, float]], basis: Basis) -> DesignRows:
    """A row that no fit can reach, and whose squared targets are the minima of the triangles."""
    squares = [0.0] * len(basis.targets())
    for kept, factor in earlier:
        for t, (old, new) in enumerate(zip(kept.covariance.basis.targets(), basis.targets())):
            squares[t] += factor * kept.minimum[t] * (new[1] / old[1]) * (new[1] / old[1])
    return as_rows([[0.0]] * basis.terms.size, [[math.sqrt(square)] for square in squares])


def change_of_basis(old: Basis, new: Basis) -> Precise:
    """Each column of the new design, the targets' too, as a combination of the old columns."""
    terms, width = new.terms, new.terms.width
    moves = [two_sum(a * s, -b * s) for a, b, s in zip(old.shift, new.shift, new.scale)]
    powers = [after - before for before, after in zip(exponents(old), exponents(new))]
    entries = [(j, j, (1.0, 0.0)) for j in range(len(powers))] + expansion(terms, moves)
    if terms.intercept:
        entries += [(0, j, move) for j, move in enumerate(moves[width:], terms.size)]
    size = len(powers)
    high = matrix_of_entries(size, size, [(j, k, ldexp(t[0], powers[j])) for j, k, t in entries])
    low = matrix_of_entries(size, size, [(j, k, ldexp(t[1], powers[j])) for j, k, t in entries])
    return Precise(high, low)


def solve_together(
    earlier: list[tuple[Reduced, float]], data: Data | None, ridge: Vector, forgets: bool
) -> Solution:
    """The fit to the earlier rows, with their weights times a factor, and to the new `data`."""
    earlier = [(kept.finer or kept, factor) for kept, factor in earlier]
    terms = earlier[0][0].covariance.basis.terms
    extents = [(kept.ranges, kept.weight * factor) for kept, factor in earlier]
    extents += [(finite_ranges(data), data.total_weight())] if data else []
    extent, weight = extents[0]
    for more, more_weight in extents[1:]:
        weight += more_weight
        extent = joined(extent, more, more_weight / weight)
    columns = zip(*extents[0][0], extents[-1][0][1], extent[1])
    extent = extent[0], [middle_of_most(*column) for column in columns], extent[2]
    basis = scaled_basis(terms, extent, ridge)
    parts: list[Data] = [unexplained(earlier, basis)]
    parts += [rows_of(kept, basis, factor) for kept, factor in earlier]
    parts += [data] if data else []

    # Only the penalty that the triangles lack is added. After a merge, that is negative.
    missing = list(ridge)
    for kept, factor in earlier:
        missing = [wanted - factor * held for wanted, held in zip(missing, kept.ridge)]
    sums = summed(parts, basis)
    # The rows of a penalty have no noise, and those of the data are scaled to 1 at most.
    lengths = [math.sqrt(min(x, weight) if ridge else x) for x in sums.squares[: terms.size]]
    noise = rank_tolerances(basis, lengths, not ridge)
    if forgets:
        # A column that has stopped varying fades without end. It is dropped before it underflows.
        noise = [x + FORGOTTEN * weight for x in noise]
        if min(sums.squares[: terms.size]) <= FORGOTTEN * weight / FAIR:
            parts.reverse()  # That is no dependence, which the last part's rows would bear out.
    # Only a part that has a fair share of the weight can vouch for the rank.
    ranks = [kept.sure_rank for kept, factor in earlier if kept.weight * factor >= FAIR * weight]
    least_rank = max(ranks, default=0)
    return solve(
        orthogonalised(parts, extent, missing, basis, sums, noise, MOST_INFLATION, least_rank)
    )


def middle_of_most(low: float, middle: float, high: float, latest: float, mean: float) -> float:
    """Where to shift a column, from its range so far, the latest rows' middle, and the mean one.

    That is the mean, unless a far value would pull it away from the other rows, or has.
    """
    if not low - FAR * (high - low) <= latest <= high + FAR * (high - low):
        return middle if low < high else min(middle, latest, key=abs)
    if any(0 < FAR * abs(latest - end) < abs(middle - end) for end in (low, high)):
        return latest
    return mean


def joined(a: Matrix, b: Matrix, share: float) -> Ranges:
    """The ranges of two tables together, of which b has this share of the weight."""
    middle = [x if x == y else x * (1 - share) + y * share for x, y in zip(a[1], b[1])]
    return list(map(min, a[0], b[0])), middle, list(map(max, a[2], b[2]))
