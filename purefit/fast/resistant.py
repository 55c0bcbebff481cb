"""The twins of the loops in numerics/resistant/, which are in m_estimation.c and simplex.c."""

from __future__ import annotations

from ..numerics.design.basis import identity_basis
from ..reference import m_estimation, quantiles
from ..reference.cleveland import SUM_ERROR
from .buffers import DOUBLES, new, view
from .checks import choice, lend_basis, number, packed, require, twin, vector
from .library import c, ffi
from .solvers import spans
from .work import check

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Vector
    from .buffers import CMatrix
    from .checks import Sizes

LOSS = choice("huber", "bisquare")
THRESHOLDS = new(
    "pf_robust_thresholds *",
    {
        "sum_error": SUM_ERROR,
        "normal_median": m_estimation.NORMAL_MEDIAN,
        "settled_share": m_estimation.SETTLED_SHARE,
        "rounding_share": m_estimation.ROUNDING_SHARE,
        "most_extrapolation": m_estimation.MOST_EXTRAPOLATION,
        "many_steps": m_estimation.MANY_STEPS,
        "plain_steps": m_estimation.PLAIN_STEPS,
        "aitken_interval": m_estimation.AITKEN_INTERVAL,
    },
)


@twin(
    Z=packed("n", "p"),
    y=vector("n"),
    w=vector("n"),
    c=vector("p"),
    loss=LOSS,
    k=number,
    size=number,
)
def settled(
    sizes: Sizes, Z: CMatrix, y: Any, w: Any, start: Any, loss: int, k: float, size: float
) -> tuple[Vector, float, int]:
    n, p = sizes["n"], sizes["p"]
    require(n and p, "the columns")
    coefficients, room, basis = (
        new(DOUBLES, ffi.unpack(start, p)),
        new(DOUBLES, 6 * n),
        identity_basis(p),
    )
    at = new("pf_robust_fit *", {"c": coefficients})
    given = Z.c, lend_basis(basis)[0], y, w, loss, k, size, THRESHOLDS
    for span in spans(m_estimation.MOST_REWEIGHTINGS, n * (10 + p + p * p / 40)):
        check(c.reweight(*given, *span, room, at))
        if at.steps:
            return ffi.unpack(coefficients, p), at.scale, at.steps
    raise m_estimation.unsettled()


@twin(residuals=vector("n"), w=vector("n"), loss=LOSS, limit=number)
def psi_sums(size: Sizes, residuals: Any, w: Any, loss: int, limit: float) -> list[float]:
    out = new(DOUBLES, 3)
    c.psi_sums(residuals, w, size["n"], loss, limit, out)
    return ffi.unpack(out, 3)  # type: ignore[no-any-return]


@twin(Q=packed("n", "p"), y=vector("n"), w=vector("n"), tau=number, size=number)
def lowest_vertex(
    sizes: Sizes, Q: CMatrix, y: Any, w: Any, tau: float, size: float
) -> tuple[Sequence[int], Vector]:
    n, p = sizes["n"], sizes["p"]
    rows, (residuals, sides) = new("int64_t[]", p), (new(DOUBLES, n) for _ in range(2))
    parts = rows, residuals, sides, new(DOUBLES, p * p), new(DOUBLES, p), new(DOUBLES, 4 * n + p)
    at = new("pf_vertex *", parts)
    c.first_vertex(Q.c, y, w, tau, size, quantiles.JITTER, at)
    for start, stop in spans(quantiles.MOST_STEPS_FOR_EACH_TERM * p, n * (1 + p / 4) + p * p):
        if ending := c.simplex_steps(Q.c, w, tau, quantiles.LEVEL, stop - start, at):
            break
    if not p or ending != 1:
        raise quantiles.going_in_circles()
    return ffi.unpack(rows, p), view(sides)
