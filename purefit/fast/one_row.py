"""The twins of the loops in one_row.py, of numerics/design/ and numerics/streaming/."""

from __future__ import annotations

from . import buffers
from .buffers import DOUBLES, CMatrix, new, remembered, wrapped
from .checks import lend_basis, number, require, twin, vector
from .library import c
from .work import check

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix
    from ..numerics.design.coefficients import Predictor
    from ..numerics.streaming.one_row import Baseline
    from .checks import Sizes

#: What `add_row` returns in C for None.
REFUSED = -1


def predictor(size: Sizes, f: Predictor) -> tuple[Any, CMatrix]:
    """For "m" features."""
    basis, B, size["m"] = lend_predictor(f)
    return basis, B


@remembered
def lend_predictor(f: Predictor) -> tuple[Any, ...]:
    (basis, p, width, columns), B = lend_basis(f.basis), buffers.packed(f.b)
    require(B.rows == p and width <= columns, "the predictor")
    return ((basis, B, width),)


def baseline(size: Sizes, value: Baseline) -> tuple[Any, ...]:
    """Of "p" terms, for "m" features and "t" targets."""
    lent, size["p"], size["m"], size["t"] = lend_baseline(value)
    return lent  # type: ignore[no-any-return]


@remembered
def lend_baseline(value: Baseline) -> tuple[Any, ...]:
    (basis, p, width, columns), u = lend_basis(value.basis), buffers.packed(value.u)
    limits, t = new(DOUBLES, list(value.limits)), u.width
    require(u.rows == p and width + t <= columns and len(limits) == p + t, "the baseline")
    return ((basis, u.c, limits), p, width, t), u


def triangle(size: Sizes, R: Matrix) -> CMatrix:
    lent = buffers.packed(R)
    require(lent.width == size["p"] + 1 and lent.rows == size["p"] + size["t"], "the triangle")
    return lent


def extent(size: Sizes, ranges: Matrix) -> CMatrix:
    """Of as many "columns" as there are features and targets."""
    lent, size["columns"] = buffers.packed(ranges), size["m"] + size["t"]
    require(lent.width == 3 and lent.rows == size["columns"], "the ranges")
    return lent


@twin(f=predictor, row=vector("m"))
def predict_row(size: Sizes, f: tuple[Any, CMatrix], row: Any) -> list[float]:
    basis, B = f
    out = new(DOUBLES, B.width)
    check(c.predict_row(basis, B.c, row, size["m"], out))
    return list(out)


@twin(
    baseline=baseline, R=triangle, ranges=extent, row=vector("columns"), weight=number, share=number
)
def add_row(
    size: Sizes, baseline: Any, R: CMatrix, ranges: CMatrix, row: Any, weight: float, share: float
) -> tuple[Matrix, Matrix] | None:
    new_R, new_ranges = new(DOUBLES, R.rows * R.width), new(DOUBLES, 3 * ranges.rows)
    status = c.add_row(*baseline, R.c, ranges.c, row, weight, share, new_R, new_ranges)
    if status == REFUSED:
        return None
    check(status)
    return wrapped(new_R, R.rows, R.width), wrapped(new_ranges, ranges.rows, 3)


@twin(baseline=baseline, R=triangle, row=vector("m"))
def corrected_prediction(size: Sizes, baseline: Any, R: CMatrix, row: Any) -> list[float]:
    (basis, u, _), out = baseline, new(DOUBLES, size["t"])
    check(c.corrected_prediction(basis, u, R.c, row, size["m"], out))
    return list(out)
