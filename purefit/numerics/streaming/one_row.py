"""The loops for a single row, which is given as a list. A table would cost more than the work.

>>> from ..design.terms import linear_terms
>>> design_row(Basis(linear_terms(1, True), [10.0, 0.0], [0.5, 1.0], []), [12.0, 7.0])
[1.0, 1.0, 7.0]
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.rotations import back_substitute, rotate_in
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import Basis
from ..design.coefficients import Predictor
from ..design.loops import columns_of
from .pieces import joined


class Baseline(Record):
    """A solution, from which the targets of later rows are measured."""

    basis: Basis
    u: Matrix  # For each target.
    limits: Vector  # How large a later row may be in each term, and in each residual.


def design_row(basis: Basis, row: Vector) -> list[float]:
    """A row of the design, from the features and any targets."""
    if basis.terms.linear and basis.terms.intercept and not basis.replacements:  # A short cut.
        return [1.0] + [x * s - shift * s for x, shift, s in zip(row, basis.shift, basis.scale)]
    width, columns = basis.terms.width, [[x] for x in row]
    return [z for (z,) in columns_of(Data(columns[:width], columns[width:], None, 1), basis)]


@kernel
def predict_row(f: Predictor, row: Vector) -> list[float]:
    """The prediction of each target, for an f that has no low parts."""
    z = design_row(f.basis, row)
    return [dot(b, z) for b in f.b]


@kernel
def add_row(
    baseline: Baseline, R: Matrix, ranges: Matrix, row: Vector, weight: float, share: float
) -> tuple[Matrix, Matrix] | None:
    """New R and ranges with a row that has this share of all the weight. None if it is too large.

    R holds the rows of the triangle, and then one whose targets are the RSS that new rows added.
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
    """The baseline's prediction of each target, and that of its residual from the triangle."""
    z, values = design_row(baseline.basis, row), []
    for t, (shift, scale) in enumerate(baseline.basis.targets()):
        values.append(shift + (dot(baseline.u[t], z) + dot(back_substitute(R[:-1], t), z)) / scale)
    return values
