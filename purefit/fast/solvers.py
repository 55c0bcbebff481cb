"""The twins of the loops that work on a matrix: elimination, the lasso, ridge's path."""

from __future__ import annotations

from ..numerics.core.elimination import Elimination
from ..numerics.core.kernels import with_progress
from ..numerics.core.singular_values import longest_first
from . import buffers
from .buffers import ADDRESS, DOUBLES, NULL, CMatrix, doubles, new, remembered, view, wrapped
from .checks import number, packed, packed_rows, require, twin, vector, whole
from .library import c, ffi
from .threads import LONGEST, haltable
from .work import add_up, check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..numerics.core.records import Matrix, Vector
    from ..numerics.design.basis import Replacement
    from ..numerics.penalised.active_set import ActiveSetLimits
    from ..numerics.penalised.problem import LassoProblem
    from .checks import Sizes

unpack = ffi.unpack
TAKEN = 1  # As in pivoting.c.


def spans(count: int, cost: float, multiple: int = 1) -> Iterable[tuple[int, int]]:
    """Work that must be done in order, in pieces between which Ctrl-C can act."""
    step = multiple * (1 + int(LONGEST / (multiple * cost + 1)))
    if step >= count:
        return [(0, count)]
    return (
        (start, min(start + step, count)) for start in with_progress(range(0, count, step), 0.3)
    )


def copy(numbers: Any, count: int) -> Any:
    out = new(DOUBLES, count)
    ffi.memmove(out, numbers, 8 * count)
    return out


@twin(S=packed("p", "q"), tolerances=vector("p"), resolution=number)
def gauss_jordan(size: Sizes, S: CMatrix, tolerances: Any, resolution: float) -> Elimination:
    p, q = size["p"], size["q"]
    require(q >= p > 0, "the columns")
    matrices, length = 2 * (q + p) * p, 3 * p + q  # As `lay_out` has them.
    out = new(DOUBLES, matrices + length)
    for start, stop in spans(p, q * p / 16, 8):
        check(c.gauss_jordan(S.c, tolerances, resolution, start, stop, out))
    v = unpack(out + matrices, length)
    pivots = v[p : 2 * p]
    return Elimination(
        wrapped(out, p, p),
        [unpack(out + k * p, p) for k in range(p, q)],
        wrapped(out, p, p, 2 * q * p),
        wrapped(out, p, p - pivots.count(0.0), (2 * q + p) * p),
        wrapped(out, p, q, q * p),
        v[4 * p :],
        v[:p],
        pivots,
        v[2 * p : 3 * p],
        v[3 * p : 4 * p],
        unpack(tolerances, p),
    )


@twin(M=packed("m", "p"), tolerances=vector("p"), equal_share=number)
def pivoted_dependence(
    size: Sizes, M: CMatrix, tolerances: Any, equal_share: float
) -> list[Replacement]:
    m, p = size["m"], size["p"]
    columns, states, room = new(DOUBLES, p * (m + p)), new(DOUBLES, p), new(DOUBLES, p)
    for j, column in enumerate(M):
        ffi.memmove(columns + j * (m + p), column, 8 * m)
        columns[j * (m + p) + m + j] = 1.0
    for start, stop in spans(p, p * (m + p) / 2):
        c.pivoted_dependence(columns, m, p, tolerances, equal_share, stop - start, states, room)
    return [(j, unpack(columns + j * (m + p) + m, p)) for j in range(p) if states[j] != TAKEN]


def lasso_problem(size: Sizes, problem: LassoProblem) -> Any:
    """The C form of a problem. Its rows are the size "m", and its columns the size "p"."""
    lent, size["m"], size["p"] = lend_problem(problem)
    return lent


def kept_problem(size: Sizes, problem: LassoProblem) -> tuple[Any, LassoProblem]:
    """The C form, with the record that keeps its buffers alive."""
    return lasso_problem(size, problem), problem


@remembered
def lend_problem(problem: LassoProblem) -> tuple[Any, ...]:
    """A `pf_problem` with its two sizes; and then the buffers that must live as long as it does."""
    M = buffers.packed(problem.M)
    of_columns = problem.origin, problem.l1, problem.l2, problem.positive, problem.tolerances
    lengths = [len(problem.y), *map(len, of_columns)]
    require(M.width and M.rows and lengths == [M.rows] + [M.width] * len(of_columns), "the problem")
    fields = M.c, doubles(problem.y), *map(doubles, of_columns)
    return (new("pf_problem *", fields), M.rows, M.width), M, fields


def active_set_limits(size: Sizes, limits: ActiveSetLimits) -> tuple[float, ...]:
    """The limits, checked, in the order in which C takes them."""
    shares = limits.slope_rounding, limits.tie_share, limits.candidate_share
    counts = whole(1)(size, limits.most_columns), whole(0)(size, limits.most_idle_rounds)
    return *shares, *counts


@twin(problem=lasso_problem, negligible=number, most_sweeps=whole(0))
def coordinate_descent(
    size: Sizes, problem: Any, negligible: float, most_sweeps: int
) -> tuple[list[float], list[float]]:
    coefficients, residuals = new(DOUBLES, size["p"]), new(DOUBLES, size["m"])
    objectives = new(DOUBLES, most_sweeps)
    count = c.coordinate_descent(
        problem, negligible, most_sweeps, coefficients, residuals, objectives
    )
    return unpack(coefficients, size["p"]), unpack(objectives, count)


@twin(
    problem=kept_problem,
    l1_strengths=vector("count"),
    l2_strengths=vector("count"),
    start=vector("p"),
    first_exact=whole(0),
    limits=active_set_limits,
)
def active_set(
    size: Sizes, problem: Any, l1: Any, l2: Any, start: Any, first_exact: int, limits: Vector
) -> tuple[Matrix, Matrix, list[float]]:
    m, p, count = size["m"], size["p"], size["count"]
    C, fitted, rss = new(DOUBLES, count * p), new(DOUBLES, count * m), new(DOUBLES, count)
    latest = copy(start, p)

    def solve(flag: bytearray) -> None:
        given = problem[0], l1, l2, latest, first_exact, *limits, ffi.from_buffer(flag)
        check(c.active_set(*given, *span, C, fitted, rss))

    for span in spans(count, m * p / 4):  # noqa: B007  `solve` reads it.
        haltable(solve, m * p * min(p, limits[3]) / 100)
    return wrapped(C, p, count), wrapped(fitted, m, count), unpack(rss, count)


@twin(problem=lasso_problem, l1_strength=number, l2_strength=number, r=vector("m"))
def coefficients_for(
    size: Sizes, problem: Any, l1: float, l2: float, r: Any
) -> tuple[Vector, float]:
    out = new(DOUBLES, size["p"])
    return view(out), c.coefficients_for(problem, l1, l2, r, out)


@twin(
    M=packed("m", "p"), y=vector("m"), divisors=vector("p"), positive=vector("p"), tolerance=number
)
def steepest_slope(
    size: Sizes, M: CMatrix, y: Any, divisors: Any, positive: Any, tolerance: float
) -> float:
    return float(c.steepest_slope(M.c, y, divisors, positive, tolerance))


@twin(problem=lasso_problem, c=vector("p"), residuals=vector("m"), scales=vector("m"), move=number)
def worst_miss(
    size: Sizes, problem: Any, x: Any, residuals: Any, scales: Any, move: float
) -> float:
    return float(c.worst_miss(problem, x, residuals, scales, move))


@twin(
    data=packed_rows,
    one_minus_leverage=vector("n"),
    shares=packed("m", "count"),
    projections=packed("m", "t"),
)
def leave_one_out(
    size: Sizes, data: Any, complements: Any, shares: CMatrix, projections: CMatrix
) -> tuple[list[float], list[float]]:
    count = shares.width
    out = new(DOUBLES, 2 * count)
    cost = count * (1 + size["t"]) * (0.5 + size["m"] / 30)  # Nanoseconds for a row.
    arguments = data, complements, shares.c, projections.c
    add_up(c.leave_one_out, arguments, size["n"], 2 * count, out, cost)
    return unpack(out, count), unpack(out + count, count)


@twin(rows=packed_rows, constant=number)
def complement_of_leverage(size: Sizes, rows: Any, constant: float) -> Vector:
    return fill(c.complement_of_leverage, (rows, constant), size["n"], 1, size["m"] / 3)[0]


@twin(A=packed("m", "count"), orthogonal=number, sweeps=whole(0))
def jacobi(size: Sizes, A: CMatrix, orthogonal: float, sweeps: int) -> tuple[Matrix, Matrix]:
    m, count = A.rows, A.width
    pitch = -(-(m + count) // 8) * 8  # Each vector begins a cache line.
    room, squares = new(DOUBLES, count * pitch + 8), new(DOUBLES, count)
    first = -int(ffi.cast(ADDRESS, room)) // 8 % 8
    B, rotated = room + first, wrapped(room, m, count, first, pitch)
    for j, column in enumerate(A):
        ffi.memmove(B + j * pitch, column, 8 * m)
        B[j * pitch + m + j] = 1.0
    for _ in with_progress(range(sweeps), 0.9, 5):
        c.dots(rotated.c, NULL, squares)
        order = new("int64_t[]", longest_first(unpack(squares, count)))
        parts = spans(count, count * pitch / 4, 4)
        if not sum(c.jacobi(B, m, pitch, order, count, orthogonal, *x, squares) for x in parts):
            break
    return rotated, wrapped(room, count, count, first + m, pitch)
