"""Least squares on earlier rows that have been reduced to triangles, and on new rows.

The rows of a triangle R have the same cross-products as the rows that it came from, and with the
targets R·u, the same solution u. So to add rows is to solve an ordinary least-squares problem: the
triangles, stacked on the new rows. One more row carries their residual sums of squares (RSS).

The columns of R are those of a `Basis`: the user's terms, shifted and scaled, with each nearly
collinear one replaced by its residual from the others. New rows may call for another basis, so the
triangle is carried over to that one, in double-double (each number the sum of two doubles).

>>> from ..core.records import Data
>>> from ..linear.least_norm import fit_of
>>> from ..design.terms import linear_terms
>>> from ..linear.reduced_rows import reduced
>>> from ..linear.refinement import least_squares
>>> first = least_squares(Data([[1.0, 2.0]], [[2.0, 3.0]], None, 2), linear_terms(1, True))
>>> more = Data([[3.0, 4.0]], [[5.0, 6.0]], None, 2)
>>> equation, u, _ = solve_together([(reduced(first, (), 2.0), 1.0)], more, (), False)
>>> [round(c, 12) for c in fit_of(equation, u).predictor.coefficients[0]]
[0.5, 1.4]
"""

from __future__ import annotations

import math

from ..core.algebra import as_design, matrix_of_entries
from ..core.double_double import ldexp, two_sum
from ..core.records import DesignRows
from ..design.basis import exponents, identity_basis, scaled_basis
from ..design.loops import DoubleDouble, precise_design, precise_design_times
from ..design.replacements import inverse_basis
from ..design.terms import expansion
from ..linear.dependence import rank_tolerances
from ..linear.normal_equation import orthogonalised, summed
from ..linear.refinement import solve
from .forgetting import FORGOTTEN
from .ranges import OUTWEIGHED, combined_ranges

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data, Vector
    from ..design.basis import Basis
    from ..linear.reduced_rows import ReducedRows
    from ..linear.refinement import Solution
    from .ranges import Earlier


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
    squares = sums.squares[: terms.column_count]
    lengths = [math.sqrt(min(square, weight) if ridge else square) for square in squares]
    tolerances = rank_tolerances(basis, lengths, with_shifts=not ridge)
    if forgets:
        # A column that has stopped varying fades without end. It is dropped before it underflows.
        tolerances = [tolerance + FORGOTTEN * weight for tolerance in tolerances]
        is_nearly_forgotten = min(squares) <= FORGOTTEN * weight / OUTWEIGHED  # Within 1e6 of it.
        if is_nearly_forgotten:
            # The solver checks a dependence against the last part, if that holds real rows. A faded
            # column would fail that check, so the real rows are put first.
            parts.reverse()

    # If the rank falls below one that earlier rows had shown by a wide margin, an outlier is hiding
    # those rows. That is no fault if they have under the share OUTWEIGHED of the weight.
    least_rank = max(
        (kept.sure_rank for kept, factor in earlier if kept.weight * factor >= OUTWEIGHED * weight),
        default=0,
    )
    equation = orthogonalised(
        parts, ranges, missing, basis, sums, tolerances, least_rank=least_rank
    )
    # The coefficient of a faded column is real, however little it adds to the fit.
    return solve(equation, keep_tiny=forgets)


def triangle_rows(kept: ReducedRows, basis: Basis, weight: float) -> DesignRows:
    """The rows of R and their targets R·u in another basis, each with this `weight`."""
    old, p = kept.covariance.basis, basis.terms.column_count
    R = as_design(kept.triangle[:p])
    Z = precise_design(R, inverse_basis(old))  # With the replaced columns restored.
    Y = precise_design_times(R, identity_basis(p), kept.u)
    rows = DesignRows(Z.high, Y.high, None, p, low=[*Z.low, *Y.low])
    high, low = precise_design_times(rows, old.without_replacements(), change_of_basis(old, basis))
    return DesignRows(high[:p], high[p:], [weight] * p, p, low=low)


def residual_row(earlier: list[Earlier], basis: Basis) -> DesignRows:
    """A row that adds the RSS of the earlier rows to any fit: its terms are 0, and its y √RSS."""
    squares = [0.0] * len(basis.targets())
    for kept, factor in earlier:
        scales = zip(kept.covariance.basis.targets(), basis.targets())
        for t, ((_, old_scale), (_, new_scale)) in enumerate(scales):
            ratio = new_scale / old_scale
            squares[t] += factor * kept.minimum[t] * ratio * ratio
    return as_design(
        [[0.0]] * basis.terms.column_count, [[math.sqrt(square)] for square in squares]
    )


def change_of_basis(old: Basis, new: Basis) -> DoubleDouble:
    """The matrix that turns the old shifted and scaled columns, targets included, into the new.

    x - new shift = (x - old shift) + move, and a product of such factors is multiplied out.
    """
    terms, features = new.terms, new.terms.feature_count
    moves = [two_sum(a * s, -b * s) for a, b, s in zip(old.shift, new.shift, new.scale)]
    powers = [after - before for before, after in zip(exponents(old), exponents(new))]
    entries = [(j, j, (1.0, 0.0)) for j in range(len(powers))] + expansion(terms, moves)
    if terms.intercept:  # A target moves by a multiple of the constant column.
        entries += [(0, j, move) for j, move in enumerate(moves[features:], terms.column_count)]
    size = len(powers)
    high = matrix_of_entries(size, size, [(j, k, ldexp(t[0], powers[j])) for j, k, t in entries])
    low = matrix_of_entries(size, size, [(j, k, ldexp(t[1], powers[j])) for j, k, t in entries])
    return DoubleDouble(high, low)
