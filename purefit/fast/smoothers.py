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
    from ..numerics.smoothing.lowess import LowessPoints, LowessThresholds
    from ..numerics.smoothing.polynomials import LocalPolynomial
    from ..numerics.smoothing.thresholds import LocalThresholds
    from .checks import Sizes

    #: A C structure, and then all that it points to, which must live as long.
    Lent = tuple[Any, ...]


def polynomial(size: Sizes, value: LocalPolynomial) -> Lent:
    """A `LocalPolynomial` of "n" weighted points, "m" features, "t" targets and "p" terms."""
    points = value.points if value.points.w else value.points.replace(w=value.points.weights())
    data = packed_rows(size, points)
    agree(size, "p", len(value.terms))
    agree(size, "factors", size["m"] + 1)
    require(size["n"] and size["m"] and size["p"], "the points or the terms")
    terms = indices("2p", "factors")(size, [factor for j, k in value.terms for factor in (j, k)])
    tau, unit = vector("m")(size, value.tau), vector("m")(size, value.unit)
    return (
        new("pf_local_polynomial *", (data, terms, size["p"], tau, unit)),
        points,
        terms,
        tau,
        unit,
    )


def local_thresholds(size: Sizes, value: LocalThresholds) -> Any:
    require(1 <= value.series_terms <= 60, "the length of the series")  # See MOST_MOMENTS.
    return new("pf_local_thresholds *", tuple(value))


def points(size: Sizes, value: LowessPoints) -> Lent:
    columns = [vector("n")(size, column) for column in value]
    require(len(columns) == 5, "the points")
    return new("pf_lowess_points *", (*columns, size["n"])), columns


def lowess_thresholds(size: Sizes, value: LowessThresholds) -> Any:
    return new("pf_lowess_thresholds *", tuple(value))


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
    polynomial=polynomial,
    queries=packed("k", "m"),
    left_out=left_out,
    thresholds=local_thresholds,
    variances=number,
)
def direct_fits(
    size: Sizes,
    polynomial: Lent,
    queries: CMatrix,
    left_out: Any,
    thresholds: Any,
    variances: float,
) -> Matrix:
    given = polynomial[0], queries.c, left_out, thresholds, bool(variances)
    width = size["p"] + size["t"]
    cost = 300 + size["n"] * (0.5 + width * width / 30)
    return fill(c.direct_fits, given, size["k"], size["t"] + 2, cost, 1)


@twin(polynomial=polynomial, queries=vector("k"), thresholds=local_thresholds, variances=number)
def gauss_transform_fits(
    size: Sizes, polynomial: Lent, queries: Any, thresholds: Any, variances: float
) -> Matrix:
    require(size["m"] == 1 and size["p"] <= 3, "the terms")
    k, given = size["k"], (polynomial[0], queries, size["k"], thresholds, bool(variances))
    cost = 200 + size["n"] * min(0.5, 100 / max(k, 1))
    return fill(c.gauss_transform_fits, given, k, size["t"] + 2, cost, long_pieces(k))


def long_pieces(queries: int) -> int:
    """Each piece begins a group of queries, with a pass over its rows. So four are enough."""
    return min(queries // 4 + 1, 250_000)


@twin(polynomial=polynomial, thresholds=local_thresholds)
def independent_terms(size: Sizes, polynomial: Lent, thresholds: Any) -> list[int]:
    pivots = new("int64_t[]", size["p"])
    check(c.independent_terms(polynomial[0], thresholds, pivots))
    return list(pivots)


@twin(
    polynomial=polynomial, queries=packed("k", "m"), left_out=left_out, thresholds=local_thresholds
)
def lu_fits(
    size: Sizes, polynomial: Lent, queries: CMatrix, left_out: Any, thresholds: Any
) -> Matrix:
    given = polynomial[0], queries.c, left_out, thresholds
    cost = size["n"] * (20 + size["p"] ** 2 / 2)
    return fill(c.lu_fits, given, size["k"], size["t"] + 2, cost, 1)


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


@twin(
    points=points,
    queries=vector("k"),
    radii=vector("k"),
    thresholds=lowess_thresholds,
    variances=number,
)
def line_fits(
    size: Sizes, points: Lent, queries: Any, radii: Any, thresholds: Any, variances: float
) -> Matrix:
    k, given = size["k"], (points[0], queries, radii, size["k"], thresholds, bool(variances))
    cost = 100 + size["n"] * min(0.3, 30 / max(k, 1))
    return fill(c.line_fits, given, k, 3, cost, long_pieces(k))
