"""Each kernel's twin: lend the arguments to C, cut the work into pieces, and shape the result.

The costs are rough nanoseconds for each row or query; see `threads`.
"""

from __future__ import annotations

from ..numerics.exact import BITS
from ..numerics.gauss_jordan import Elimination
from ..numerics.kernels import watched
from ..numerics.log_loss import Pass
from .buffers import (
    DATA,
    DOUBLES,
    NULL,
    Table,
    basis_of,
    data_of,
    doubles,
    labelled_data_of,
    loss_of,
    new,
    packed,
    slope_of,
    table,
    view,
    wrapped,
)
from .checks import TWINS
from .library import c, ffi
from .threads import LONGEST
from .work import add_up, check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..numerics.descent import Slope
    from ..numerics.log_loss import Loss
    from ..numerics.records import Data, Ints, Matrix, Vector
    from ..numerics.terms import Basis

unpack = ffi.unpack


def twin(function: Callable[..., Any]) -> Callable[..., Any]:
    return TWINS.setdefault(function.__name__, function)


def columns_of(data: Data, basis: Basis) -> int:
    return 1 + len(basis.terms.products) + len(data.Y)


@twin
def design_columns(data: Data, basis: Basis) -> Matrix:
    q = columns_of(data, basis)
    return fill(c.design_columns, (data_of(data), basis_of(basis)), data.n, q, q)


@twin
def cross_products(data: Data, basis: Basis) -> Matrix:
    q, given = columns_of(data, basis), (data_of(data), basis_of(basis))
    out, cost = new(DOUBLES, q * q), q * (0.2 + q / 100)
    return wrapped(add_up(c.cross_products, given, data.n, c.blocks_size(q), out, cost), q, q)


@twin
def exact_cross_products(data: Data, basis: Basis) -> Ints:
    q, given = columns_of(data, basis), (data_of(data), basis_of(basis))
    out, cost, one, S = new(DOUBLES, 2 * q * q), q * (0.6 + q / 20), 2.0**BITS, []
    add_up(c.exact_cross_products, given, data.n, c.blocks_size(q), out, cost)
    for start in range(0, q * q, q):
        pairs = zip(unpack(out + start, q), unpack(out + q * q + start, q))
        S.append([int(high * one) + int(low * one) for high, low in pairs])
    return S


@twin
def combine(data: Data, basis: Basis, B: Matrix) -> Matrix:
    known = basis.__dict__.get("B")  # A model predicts with the same B every time.
    if not known or known[0] is not B:
        known = basis.__dict__["B"] = B, packed(B), len(basis.terms.products) * (0.3 + len(B) / 40)
    _, held, cost = known
    if data.n == 1:  # One row is all overhead: lend it, and read the result, in the fewest steps.
        X, Y, out = table(data.X), table(data.Y), new(DOUBLES, len(B))
        check(c.combine(new(DATA, (X.c, Y.c, NULL, 1)), basis_of(basis), held.c, 0, 1, out))
        return [[x] for x in out]
    return fill(c.combine, (data_of(data), basis_of(basis), held.c), data.n, len(B), cost)


@twin
def exact_combine(data: Data, basis: Basis, B: Matrix, rest: Matrix) -> Matrix:
    high, low, cost = packed(B), packed(rest), columns_of(data, basis) * (0.6 + len(B) / 4)
    return fill(
        c.exact_combine, (data_of(data), basis_of(basis), high.c, low.c), data.n, len(B), cost
    )


@twin
def weighted_sum(shares: Vector, vectors: Matrix) -> Vector:
    held = packed(vectors)
    out = new(DOUBLES, held.rows)
    c.weighted_sum(doubles(shares), len(shares), held.c, out)
    return unpack(out, held.rows) if held.rows < 10_000 else view(out)  # Lists index faster.


@twin
def leave_one_out(
    data: Data, basis: Basis, root: Matrix, solutions: Matrix, floor: float
) -> list[float]:
    q, size = columns_of(data, basis), 2 * len(solutions) + 1
    held = packed(root), packed(solutions)
    given = (data_of(data), basis_of(basis), held[0].c, held[1].c, floor)
    out, cost = new(DOUBLES, size), q * (0.4 + q / 80)
    return list(add_up(c.leave_one_out, given, data.n, size, out, cost))


@twin
def gauss_jordan(S: Matrix, ridge: Vector, floor: float) -> Elimination:
    held, p = packed(S), len(ridge)
    q = held.width
    vectors, length = q * q + p * p + p, 2 * q + (q - p) * p + 1  # As `lay_out` has them.
    out, step = new(DOUBLES, vectors + length), 8 * (1 + LONGEST // (q * q))
    for start in watched(range(0, p, step), 0.3) if p > step else (0,):
        check(c.gauss_jordan(held.c, ridge, p, floor, start, min(start + step, p), out))
    v = unpack(out + vectors, length)
    return Elimination(
        Table(out, (out, p, p, 8, 8 * q), True),
        Table(out, (out + q * q, p, p, 8, 8 * p), True),
        [v[2 * q + t * p : 2 * q + t * p + p] for t in range(q - p)],
        v[:p],
        v[p : p + q],
        v[p + q : 2 * q],
        int(v[-1]),
    )


@twin
def coordinate_sweeps(
    A: Matrix, pull: Vector, penalties: Vector, start: Vector, sweeps: int
) -> list[float]:
    held, p = packed(A), len(penalties)
    moving, x, costs = new(DOUBLES, list(pull)), new(DOUBLES, list(start)), doubles(penalties)
    step = 1 + 10 * LONGEST // (p * p)
    for done in range(0, sweeps, step):
        c.coordinate_sweeps(held.c, moving, costs, p, x, min(step, sweeps - done))
    return list(x)


@twin
def logistic_pass(data: Data, basis: Basis, loss: Loss, theta: Vector) -> Pass:
    m, margins = len(theta), []
    given = (labelled_data_of(data), basis_of(basis), loss_of(loss), doubles(theta), m)

    def piece(start: int, stop: int, sums: Any, out: Any) -> int:
        extremes = new(DOUBLES, 2)
        margins.append(extremes)
        return c.logistic_pass(*given, start, stop, sums, out, extremes)  # type: ignore[no-any-return]

    p = len(basis.terms.products) + 1
    size = m // p * (m // p + 1) // 2 * c.blocks_size(p) + m + 1
    system, cost = new(DOUBLES, (m + 1) ** 2), loss.classes + m * (0.3 + m / 100)
    add_up(piece, (), data.n, size, system, cost, 0.2)
    total, system[m * (m + 2)] = system[m * (m + 2)], 0.0
    least, greatest = min([pair[0] for pair in margins]), max([pair[1] for pair in margins])
    return Pass(total, wrapped(system, m + 1, m + 1), least, greatest)


@twin
def softmax(scores: Matrix, logarithm: bool) -> Matrix:
    held = packed(scores)
    return fill(c.softmax, (held.c, logarithm), held.rows, max(held.width, 2), 2 * held.width)


@twin
def most_likely(scores: Matrix) -> Vector:
    held = packed(scores)
    return fill(c.most_likely, (held.c,), held.rows, 1, held.width / 2)[0]


@twin
def descend(
    slope: Slope, start: Vector, rate: float, eps: float, limit: int, ceiling: float
) -> tuple[list[float], list[float], bool]:
    m = len(start)
    step = 1 + int(LONGEST / (m * (1 + m / 8 + len(slope.y) / 2)))
    theta, out = new(DOUBLES, list(start)), new(DOUBLES, min(step, limit))
    outcome = new("ptrdiff_t[2]")
    losses: list[float] = []
    while len(losses) < limit and not outcome[1] and (not losses or losses[-1] <= ceiling):
        steps = min(step, limit - len(losses))
        check(c.descend(slope_of(slope), theta, rate, eps, steps, ceiling, out, outcome))
        losses += unpack(out, outcome[0])
    return unpack(theta, m), losses, bool(outcome[1])
