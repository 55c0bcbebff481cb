"""The twins of the loops in numerics/inference/."""

from __future__ import annotations

from ..numerics.core.kernels import with_progress
from ..reference.arithmetic import EPSILON
from ..reference.distributions import log_beta
from ..reference.influence import LEVERAGE_ERROR
from . import checks
from .buffers import DOUBLES, CMatrix, doubles, new, wrapped
from .checks import number, optional, packed, require, rows, twin, vector, whole
from .library import c
from .threads import pieces
from .work import check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix, Vector
    from .checks import Sizes

column = vector("n")


@twin(values=column, d1=number, d2=number)
def f_tails(size: Sizes, values: Any, d1: float, d2: float) -> list[float]:
    out = new(DOUBLES, size["n"])
    c.f_tails(values, size["n"], d1, d2, log_beta(d2 / 2, d1 / 2), EPSILON, out)
    return list(out)


@twin(centres=column, variances=column, w=optional(column), noise=number, multiplier=number)
def interval_ends(size: Sizes, *arguments: Any) -> Matrix:
    return fill(c.interval_ends, (*arguments, size["n"]), size["n"], 2, 3)


@twin(
    residuals=column,
    variances=optional(column),
    norms=column,
    w=optional(column),
    s=number,
    df=number,
    parameters=number,
)
def influence(size: Sizes, *arguments: Any) -> Matrix:
    return fill(c.influence, (*arguments, LEVERAGE_ERROR, size["n"]), size["n"], 3, 15)


@twin(residuals=column, norms=optional(column), w=optional(column), power=whole(0))
def hc_weights(size: Sizes, residuals: Any, norms: Any, w: Any, power: int) -> Vector:
    require(power <= 2, "the power")
    arguments = residuals, norms, w, power, LEVERAGE_ERROR
    return fill(c.hc_weights, arguments, size["n"], 1, 2)[0]


@twin(data=rows, basis=checks.basis, residuals=column, numbers=column, count=whole(1, "n"))
def cluster_gradients(
    size: Sizes, data: Any, basis: Any, residuals: Any, numbers: Any, count: int
) -> Matrix:
    p = size["p"]
    out = new(DOUBLES, count * p)
    for span in with_progress(
        pieces(size["n"], p)
    ):  # In turn, as any two may add to the same total.
        status = c.cluster_gradients(data, basis, residuals, numbers, count, *span, out)
        require(status != 2, "the number of a cluster")
        check(status)
    return CMatrix(out, (out, count, p, 8 * p, 8), p == 1)


@twin(columns=packed("n", "k"), length=whole(1, "n"))
def run_sums(size: Sizes, columns: CMatrix, length: int) -> Matrix:
    runs = columns.rows + length - 1
    out = new(DOUBLES, runs * columns.width)
    for k in with_progress(range(columns.width), 0.1):
        c.run_sums(doubles(columns[k]), columns.rows, length, out + k * runs)
    return wrapped(out, runs, columns.width)
