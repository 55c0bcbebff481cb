"""The twins of the loops in numerics/smoothing/."""

from __future__ import annotations

from .buffers import DOUBLES, CMatrix, new, view
from .checks import (
    agree,
    indices,
    number,
    optional,
    packed,
    packed_rows,
    require,
    twin,
    vector,
    whole,
)
from .library import c, ffi
from .work import check, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Matrix, Vector
    from ..numerics.smoothing.lowess import Points, Rules
    from ..numerics.smoothing.polynomials import Problem, Tolerances
    from .checks import Sizes

    #: A C structure, and then all that it points to, which must live as long.
    Lent = tuple[Any, ...]


def problem(size: Sizes, value: Problem) -> Lent:
    """Of "n" weighted points, "m" features, "t" targets and "p" terms."""
    points = value.points if value.points.w else value.points.replace(w=value.points.weights())
    data = packed_rows(size, points)
    agree(size, "p", len(value.terms))
    agree(size, "factors", size["m"] + 1)
    require(size["n"] and size["m"] and size["p"], "the points or the terms")
    terms = indices("2p", "factors")(size, [factor for j, k in value.terms for factor in (j, k)])
    tau, unit = vector("m")(size, value.tau), vector("m")(size, value.unit)
    return new("pf_local_problem *", (data, terms, size["p"], tau, unit)), points, terms, tau, unit


def tolerances(size: Sizes, value: Tolerances) -> Any:
    require(1 <= value.series_terms <= 60, "the length of the series")  # See MOST_MOMENTS.
    return new("pf_tolerances *", tuple(value))


def points(size: Sizes, value: Points) -> Lent:
    columns = [vector("n")(size, column) for column in value]
    require(len(columns) == 5, "the points")
    return new("pf_points *", (*columns, size["n"])), columns


def rules(size: Sizes, value: Rules) -> Any:
    return new("pf_rules *", tuple(value))


def left_out(size: Sizes, value: Sequence[int]) -> Any:
    """A row for each query, or -1. The only row cannot be left out."""
    agree(size, "dispensable", size["n"] if size["n"] > 1 else 0)
    return indices("k", "dispensable", -1)(size, value)


def integers(numbers: Any, count: int) -> Sequence[int]:
    return memoryview(ffi.buffer(numbers)).cast("q")[:count]


@twin(X=packed("n", "m"))
def is_sorted(size: Sizes, X: CMatrix) -> bool:
    return bool(c.is_sorted(X.c))


@twin(X=packed("n", "m"), order=optional(indices("n", "n")))
def number_rows(size: Sizes, X: CMatrix, order: Any) -> tuple[Sequence[int], Sequence[int]]:
    require(size["m"], "the columns")
    firsts, places = new("int64_t[]", size["n"]), new("int64_t[]", size["n"])
    return integers(firsts, c.number_rows(X.c, order, firsts, places)), integers(places, size["n"])


@twin(data=packed_rows)
def pooled_columns(size: Sizes, data: Any) -> Matrix:
    n, width = size["n"], size["m"] + size["t"] + 2
    out = new(DOUBLES, n * width)
    return CMatrix(out, (out, c.pooled_columns(data, out), width, 8, 8 * n), True)


@twin(
    problem=problem,
    queries=packed("k", "m"),
    left_out=left_out,
    limits=tolerances,
    variances=number,
)
def plain_fits(
    size: Sizes, problem: Lent, queries: CMatrix, left_out: Any, limits: Any, variances: float
) -> Matrix:
    given, width = (problem[0], queries.c, left_out, limits, bool(variances)), size["p"] + size["t"]
    cost = 300 + size["n"] * (0.5 + width * width / 30)
    return fill(c.plain_fits, given, size["k"], size["t"] + 2, cost, 1)


@twin(problem=problem, queries=vector("k"), limits=tolerances, variances=number)
def series_fits(size: Sizes, problem: Lent, queries: Any, limits: Any, variances: float) -> Matrix:
    require(size["m"] == 1 and size["p"] <= 3, "the terms")
    k, given = size["k"], (problem[0], queries, size["k"], limits, bool(variances))
    cost = 200 + size["n"] * min(0.5, 100 / max(k, 1))
    return fill(c.series_fits, given, k, size["t"] + 2, cost, long_pieces(k))


def long_pieces(queries: int) -> int:
    """Each piece begins a group of queries, with a pass over its rows. So four are enough."""
    return min(queries // 4 + 1, 250_000)


@twin(problem=problem, limits=tolerances)
def independent_terms(size: Sizes, problem: Lent, limits: Any) -> list[int]:
    chosen = new(DOUBLES, size["p"])
    check(c.independent_terms(problem[0], limits, chosen))
    return [j for j, flag in enumerate(view(chosen)) if flag]


@twin(problem=problem, queries=packed("k", "m"), left_out=left_out, limits=tolerances)
def rotated_fits(
    size: Sizes, problem: Lent, queries: CMatrix, left_out: Any, limits: Any
) -> Matrix:
    given, cost = (problem[0], queries.c, left_out, limits), size["n"] * (20 + size["p"] ** 2 / 4)
    return fill(c.rotated_fits, given, size["k"], size["t"] + 2, cost, 1)


@twin(y=vector("n"), fitted=vector("n"))
def absolute_residuals(size: Sizes, y: Any, fitted: Any) -> Vector:
    return fill(c.absolute_residuals, (y, fitted), size["n"], 1, 0.2)[0]


@twin(sizes=vector("n"), limit=number, rounding=number)
def robustness_weights(size: Sizes, sizes: Any, limit: float, rounding: float) -> Vector:
    return fill(c.robustness_weights, (sizes, limit, rounding), size["n"], 1, 0.5)[0]


@twin(values=vector("n"), w=vector("n"), share=number)
def quantile(size: Sizes, values: Any, w: Any, share: float) -> float:
    require(size["n"], "the values")
    return float(c.quantile(values, w, size["n"], share, new(DOUBLES, 2 * size["n"])))


@twin(x=vector("n"), k=whole(1, "n"), queries=vector("q"))
def neighbour_distances(size: Sizes, x: Any, k: int, queries: Any) -> Vector:
    out = new(DOUBLES, size["q"])
    c.neighbour_distances(x, size["n"], k, queries, 0, size["q"], out)
    return view(out)


@twin(points=points, queries=vector("k"), radii=vector("k"), rules=rules, variances=number)
def line_fits(
    size: Sizes, points: Lent, queries: Any, radii: Any, rules: Any, variances: float
) -> Matrix:
    k, given = size["k"], (points[0], queries, radii, size["k"], rules, bool(variances))
    cost = 100 + size["n"] * min(0.3, 30 / max(k, 1))
    return fill(c.line_fits, given, k, 3, cost, long_pieces(k))
