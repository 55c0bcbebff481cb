"""What least squares keeps of the rows, and how more rows are added to that.

If RᵀR = A, the p rows of the triangle R have the same cross-products as all the data. With the
targets R·u they also have the same solution u, and the RSS is noted beside them. So to add rows is
to solve, as ever, for a table in two parts: the triangle and the new rows.

>>> from .least_squares import least_squares
>>> from .terms import plain_terms
>>> first = least_squares(Data([[1.0, 2.0]], [[2.0, 3.0]], None, 2), plain_terms(1, True))
>>> more = Data([[3.0, 4.0]], [[5.0, 6.0]], None, 2)
>>> equation, u, _ = solve_together([(reduced(first, 2.0), 1.0)], more, (), False)
>>> from .least_norm import fit_of
>>> [round(c, 12) for c in fit_of(equation, u).predictor.coefficients[0]]
[0.5, 1.4]
"""

from __future__ import annotations

import math

from .algebra import as_rows, matrix_of_entries
from .basis import Basis, exponents, identity_basis, scaled_basis
from .columns import Ranges, finite_ranges
from .dependence import rounding_noise
from .design import Precise, precise_combine, precise_design
from .double_double import ldexp, two_sum
from .forgetting import FORGOTTEN
from .inference import Covariance, covariance_of
from .least_squares import Solution, solve
from .normal_equation import orthogonalised, summed
from .records import Data, DesignRows, Matrix, Record, Vector
from .replacements import inverse_basis
from .terms import expansion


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


def reduced(solution: Solution, weight: float) -> Reduced:
    equation = solution.equation
    return Reduced(
        covariance_of(equation),
        equation.elimination.triangle,
        solution.u,
        solution.minimum,
        equation.total_squares,
        equation.ridge,
        equation.ranges,
        weight,
    )


def narrowed(kept: Reduced, fade: float) -> Reduced:
    """The ranges give the columns their scale, so they must forget too: each end moves towards the
    middle. It moves slowly enough that no power of a faded row can outgrow the range."""
    degree = max(map(len, kept.covariance.basis.terms.products))
    share, (low, middle, high) = fade ** (1 / (4 * degree)), kept.ranges
    low, high = (
        [x if x == m else x * share + m * (1 - share) for x, m in zip(end, middle)]
        for end in (low, high)
    )
    return kept.replace(ranges=(low, middle, high))


def rows_of(kept: Reduced, basis: Basis, weight: float) -> DesignRows:
    """The triangle and its targets as rows of another basis, in double-double."""
    old, p = kept.covariance.basis, basis.terms.size
    R = as_rows(kept.triangle[:p])
    Z = precise_design(R, inverse_basis(old))
    Y = precise_combine(R, identity_basis(p), kept.u)
    rows = DesignRows(Z.high, Y.high, None, p, [*Z.low, *Y.low])
    high, low = precise_combine(rows, old.unreplaced(), change_of_basis(old, basis))
    return DesignRows(high[:p], high[p:], [weight] * p, p, low)


def unexplained(earlier: list[tuple[Reduced, float]], basis: Basis) -> DesignRows:
    """A row that no fit can reach, and whose squared targets are the minima of the triangles."""
    squares = [0.0] * len(basis.targets())
    for kept, factor in earlier:
        for t, (old, new) in enumerate(zip(kept.covariance.basis.targets(), basis.targets())):
            squares[t] += factor * kept.minimum[t] * (new[1] / old[1]) * (new[1] / old[1])
    return as_rows([[0.0]] * basis.terms.size, [[math.sqrt(square)] for square in squares])


def change_of_basis(old: Basis, new: Basis) -> Precise:
    """Each column of the new design, the targets' too, as a combination of the old columns."""
    terms, width = new.terms, len(new.terms.movable)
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
    terms = earlier[0][0].covariance.basis.terms
    extents = [(kept.ranges, kept.weight * factor) for kept, factor in earlier]
    extents += [(finite_ranges(data), data.total())] if data else []
    extent, weight = extents[0]
    for more, more_weight in extents[1:]:
        weight += more_weight
        extent = joined(extent, more, more_weight / weight)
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
    noise = rounding_noise(basis, lengths, not ridge)
    if forgets:
        # A column that has stopped varying fades without end. It is dropped before it underflows.
        noise = [x + FORGOTTEN * weight for x in noise]
        # Only the last part is asked whether a far row hides the others, and a triangle cannot
        # tell. Here that must be no error, or the rows that make it fade could never be added.
        parts.reverse()
    equation = orthogonalised(parts, extent, missing, basis, sums, noise)
    _, u, minimum = solve(equation)
    return Solution(equation.replace(ridge=ridge), u, minimum)


def joined(a: Matrix, b: Matrix, share: float) -> Ranges:
    """The ranges of two tables together, of which b has this share of the weight."""
    middle = [x if x == y else x * (1 - share) + y * share for x, y in zip(a[1], b[1])]
    return list(map(min, a[0], b[0])), middle, list(map(max, a[2], b[2]))
