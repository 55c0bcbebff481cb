"""A local fit by the normal equation A·b = c, with A = ZᵀWZ and c = ZᵀWy, where that is accurate.

With z for the terms at the query and g = A⁻¹z, the value is z·b, and the equivalent kernel is
lᵢ = wᵢ·zᵢ·g. In a gap, outside the data, or among many features, one row can outweigh the next by
10¹⁰⁰, and the sums lose the light rows that fix the slopes. Such a fit is given as NaN.

>>> from .polynomials import PRECISE
>>> solve_at([[2.0, 1.0], [1.0, 1.0]], [[4.0, 3.0]], [1.0, 2.0], PRECISE)
([5.0], [-1.0, 3.0])
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.bands import kernel_variance
from ...reference.local import gaussian_weights, scaled_offsets
from ...reference.matrices import cross_products, eliminate, norm, times, transposed_times
from ..core.kernels import kernel, watched
from ..core.records import Matrix, Vector
from .polynomials import Problem, Tolerances, design, rows_in_reach, squared_distances, terms_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


@kernel
def plain_fits(
    problem: Problem, queries: Matrix, left_out: Sequence[int], limits: Tolerances, variances: bool
) -> Matrix:
    """The table of fits. Query i does without the row `left_out[i]`, which is -1 for none."""
    cases = watched(list(zip(zip(*queries), left_out)))
    fits = [plain_fit(problem, q, out, limits, variances) for q, out in cases]
    return [list(column) for column in zip(*fits)]


def plain_fit(
    problem: Problem, q: Vector, left_out: int, limits: Tolerances, variances: bool
) -> list[float]:
    points, failed = problem.points, [math.nan] * (len(problem.points.Y) + 2)
    span = rows_in_reach(problem, q, left_out, limits.reach)
    squares = squared_distances([x[span.start : span.stop] for x in points.X], q, problem.tau)
    if left_out in span:
        squares[left_out - span.start] = math.inf
    least = min(squares)
    if not least <= limits.farthest:  # Differences of such squares would be mostly rounding.
        return failed
    nearest = span[squares.index(least)]
    rows = [i for i, square in zip(span, squares) if square < least + limits.reach]

    own_weights = list(map(points.weights().__getitem__, rows))
    w = multiply(own_weights, gaussian_weights([squares[i - span.start] for i in rows]))
    X, origin = [[x[i] for i in rows] for x in points.X], [x[nearest] for x in points.X]
    Z = design(scaled_offsets(X, origin, problem.unit), problem.terms)
    levels = [y[nearest] for y in points.Y]
    Y = [[y[i] - level for i in rows] for y, level in zip(points.Y, levels)]
    sides = [transposed_times(Z, multiply(w, y)) for y in Y]
    z = terms_at(q, origin, problem)
    solved = solve_at(cross_products(Z, w), sides, z, limits.about(origin, problem.unit))
    if solved is None:
        return failed
    values, g = solved
    leverage = points.weights()[nearest] * g[0] if origin == list(q) else 0.0
    variance = kernel_variance(multiply(w, times(Z, g)), own_weights) if variances else 0.0
    return [level + value for level, value in zip(levels, values)] + [leverage, variance]


def solve_at(
    A: Matrix, sides: Matrix, z: Vector, limits: Tolerances
) -> tuple[list[float], list[float]] | None:
    """z·A⁻¹c for each side c, and g = A⁻¹z; or None if they may lack their digits.

    Gauss-Jordan on [[A, z, c], [zᵀ, 0, 0]] leaves g in place of the column z, b in place of c, and
    -z·b below that.
    """
    p, total = len(z), A[0][0]
    M = [[*row, *border] for row, border in zip(A, zip(z, *sides))]
    M.append([*z, 0.0] + [0.0] * len(sides))
    kept = []
    for j in range(p):
        if M[j][j] > A[j][j] / limits.inflation:
            eliminate(M, j)
            kept.append(j)
    g, *solutions = ([M[j][k] if j in kept else 0.0 for j in range(p)] for k in range(p, len(M[0])))
    mean_square = (
        dot(z, g) * total
    )  # That of zᵢ·g·Σw. It is near 1 inside the data, and never less.
    if not 0 < mean_square < math.inf:
        return None
    sizes = [math.sqrt(abs(A[j][j])) for j in range(p)]

    # A term without a pivot is a combination of the others, in the rows that carry the weight. It
    # cannot matter if it is the same combination at the query.
    for j in set(range(p)).difference(kept):
        if not abs(M[j][p]) * sizes[0] <= limits.leftover * sizes[j]:
            return None
    # If l is steep in x, the rows that were skipped could matter, and so could rounding in x.
    if not norm([total * g_j for g_j in g]) <= limits.steepness * math.sqrt(mean_square):
        return None
    # Rounding changes Aⱼₖ by about ε·√(Aⱼⱼ·Aₖₖ), which moves the value by g·δA·b. That is to be
    # small beside the value, or the weighted spread of y, which each cⱼ / √(Aⱼⱼ·Σw) is below.
    values = [-value for value in M[p][p + 1 :]]
    g_size = dot(list(map(abs, g)), sizes)
    for value, b, c in zip(values, solutions, sides):
        scale = max(
            abs(value), *(abs(c_j) / size / sizes[0] for c_j, size in zip(c, sizes) if size)
        )
        if not g_size * dot(list(map(abs, b)), sizes) <= limits.amplification * scale:
            return None
    return values, g
