"""The twin of gradient descent on least squares, whose loop is in descent.c."""

from __future__ import annotations

import math

from ..reference.descent import Position
from .buffers import DOUBLES, new
from .checks import agree, choice, number, packed, twin, vector, whole
from .library import c, ffi
from .solvers import spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .buffers import CMatrix
    from .checks import Sizes

POSITION, FLAG = ffi.typeof("pf_position *"), ffi.typeof("int *")


def copied_position(size: Sizes, position: Position) -> tuple[Any, Any, float]:
    """The fields of a position of "m" coefficients, as copies that C may change."""
    theta, landed = list(position.theta), list(position.landed)
    agree(size, "m", len(theta))
    agree(size, "m", len(landed))
    return new(DOUBLES, theta), new(DOUBLES, landed), float(position.t)


@twin(
    X=packed("rows", "m"),
    y=vector("rows"),
    w=vector("rows"),
    n=number,
    ridge=vector("m"),
    position=copied_position,
    rate=number,
    momentum=choice(False, True),
    eps=number,
    limit=whole(0),
)
def descend(
    size: Sizes,
    X: CMatrix,
    y: Any,
    w: Any,
    n: float,
    ridge: Any,
    position: tuple[Any, Any, float],
    rate: float,
    momentum: int,
    eps: float,
    limit: int,
) -> tuple[Position, list[float], bool]:
    m = X.width
    at = new(POSITION, position)
    room = new(DOUBLES, X.rows + 2 * m)
    out = new(DOUBLES, limit)
    arrived = new(FLAG)
    losses: list[float] = []
    for start, stop in spans(limit, X.rows * m / 4):
        count = c.descend(
            X.c, y, w, n, ridge, at, rate, momentum, eps, stop - start, room, out, arrived
        )
        losses += ffi.unpack(out, count)
        if arrived[0] or (losses and not losses[-1] < math.inf):
            break
    reached = Position(ffi.unpack(at.theta, m), ffi.unpack(at.landed, m), at.t)
    return reached, losses, bool(arrived[0])
