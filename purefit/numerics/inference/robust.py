"""The sandwich of `reference.robust`, as a root like that of A⁻¹.

M is a matrix of cross-products like any other, so `gram_schmidt` gives a triangle
with RᵀR = M. The columns of A⁻¹·Rᵀ are then a root of A⁻¹·M·A⁻¹.

>>> mean, ones = Covariance(identity_basis(1), [[0.5]], []), Data([[1.0] * 4], [], None, 4)
>>> cluster_root(mean, ones, [-3.0, -1.0, 1.0, 3.0], Clusters([0.0, 0.0, 1.0, 1.0], 2))
[[2.0]]
"""

from __future__ import annotations

import math
from operator import add

from ...reference.arithmetic import multiply
from ...reference.errors import DataError
from ...reference.robust import cluster_correction, cluster_totals, hc1_correction, hc_weight
from ..core.algebra import as_rows, product, scaled_columns
from ..core.columns import ranges, transpose
from ..core.kernels import kernel, watched
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import Basis, identity_basis
from ..design.loops import columns_of, squared_norms
from ..design.replacements import unreplaced_columns
from ..linear.covariance import Covariance
from ..linear.dependence import PRINTED
from ..linear.normal_equation import MOST_INFLATION, gram_schmidt, summed

#: The power of 1 - h that divides a squared score.
POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


class Clusters(Record):
    numbers: Vector  # Of each row's cluster, from 0.
    number: int  # How many there are.


@kernel
def hc_weights(residuals: Vector, norms: Vector | None, w: Vector | None, power: int) -> Vector:
    """The weight of each row in M. `norms` are zᵀA⁻¹z."""
    w = w or [1.0] * len(residuals)
    leverages = multiply(w, norms) if norms else [0.0] * len(w)
    return [hc_weight(w_i, r, h, power) for w_i, r, h in zip(w, residuals, leverages)]


@kernel
def cluster_scores(
    data: Data, basis: Basis, residuals: Vector, numbers: Vector, count: int
) -> Matrix:
    """Σ wᵢ·rᵢ·zᵢ over the rows of each cluster, with a column for each term."""
    totals, wr = [[0.0] * count] * basis.terms.size, multiply(data.weights(), residuals)
    step = max(count, 5000)  # Each piece of the rows has a total for every cluster.
    for start in watched(range(0, data.n, step)):
        rows = slice(start, start + step)
        piece = data.replace(X=[x[rows] for x in data.X], n=len(wr[rows]))
        more = cluster_totals(columns_of(piece, basis), wr[rows], numbers[rows], count)
        totals = [list(map(add, a, b)) for a, b in zip(totals, more)]
    return totals


def hc_root(covariance: Covariance, rows: Data, residuals: Vector, kind: str) -> Matrix:
    basis, root, _ = covariance
    norms = squared_norms(rows, basis, root) if POWERS[kind] else None
    weights = hc_weights(residuals, norms, rows.w, POWERS[kind])
    if norms and math.isnan(ranges(Data([weights], [], None, rows.n), 1)[0][0]):
        raise DataError(
            f"this row has a leverage of 1, like the only row of a category, so {kind} would "
            "divide 0 by 0: use HC1, or leave the row out",
            list(map(math.isnan, weights)).index(True),
        )
    correction = hc1_correction(rows.n, len(root)) if kind == "HC1" else 1.0
    return sandwich_root(root, rows.replace(w=weights), basis, correction)


def cluster_root(
    covariance: Covariance, rows: Data, residuals: Vector, clusters: Clusters
) -> Matrix:
    basis, root, _ = covariance
    scores = as_rows(cluster_scores(rows, basis, residuals, *clusters))
    correction = cluster_correction(rows.n, len(root), clusters.number)
    return sandwich_root(root, scores, identity_basis(basis.terms.size), correction)


def sandwich_root(root: Matrix, scores: Data, basis: Basis, correction: float) -> Matrix:
    """A root of correction·A⁻¹·M·A⁻¹, from one of A⁻¹ and the rows whose cross-products are M."""
    M, squares = summed([scores], basis)
    noise = [PRINTED**2 * square for square in squares]
    better, elimination = gram_schmidt([scores], (), basis, M, noise, MOST_INFLATION)
    added = better.replacements[len(basis.replacements) :]
    triangle = unreplaced_columns(elimination.triangle, basis.replace(replacements=added))
    inverse = product(scaled_columns(root, [math.sqrt(correction)] * len(root)), transpose(root))
    return product(inverse, transpose(triangle))
