"""The loops that add one row to a least-squares triangle, and predict one row from it.

They start from a `Baseline`, the last full solution. The triangle R is the Cholesky factor of the
cross-products of all the rows. Its targets are their residuals from the baseline, so solving it
gives a correction to that. A row is given as a list, since a table would cost more than the work.

A function marked `@kernel` has a twin in C.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.rotations import back_substitute, rotate_in
from ..core.kernels import kernel
from ..core.records import Matrix, Record, Vector
from ..design.basis import Basis
from ..design.one_row import design_row
from .ranges import joined


class Baseline(Record):
    """A solution, from which the targets of later rows are measured."""

    basis: Basis  # How the terms and the targets are shifted and scaled.
    u: Matrix  # The coefficients of that basis, for each target.
    limits: Vector  # How large a later row may be in each term, and in each residual.


@kernel
def add_row(
    baseline: Baseline, R: Matrix, ranges: Matrix, row: Vector, weight: float, share: float
) -> tuple[Matrix, Matrix] | None:
    """R and the ranges of the columns with one more row; or None if that is beyond the limits.

    The row has this `share` of the total weight. R holds the rows of the triangle, and then one
    whose targets are what the new rows have added to each residual sum of squares.
    """
    z, p, root = design_row(baseline.basis, row), len(R) - 1, math.sqrt(weight)
    z[p:] = [y - dot(u, z) for y, u in zip(z[p:], baseline.u)]
    z = [root * entry for entry in z]
    if not all(abs(entry) <= limit for entry, limit in zip(z, baseline.limits)):
        return None
    *triangle, squares = map(list, R)
    for k, left in enumerate(rotate_in(triangle, z), p):
        squares[k] += left * left
    return [*triangle, squares], joined(ranges, (row, row, row), share)


@kernel
def corrected_prediction(baseline: Baseline, R: Matrix, row: Vector) -> list[float]:
    """The prediction of each target: the baseline's, plus the triangle's of its residual."""
    z, values = design_row(baseline.basis, row), []
    for t, (shift, scale) in enumerate(baseline.basis.targets()):
        values.append(shift + (dot(baseline.u[t], z) + dot(back_substitute(R[:-1], t), z)) / scale)
    return values
