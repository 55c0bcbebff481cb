"""The saved form of least squares and ridge, with all that a summary and more rows need."""

from __future__ import annotations

import math

from ..numerics.core.records import Data
from ..numerics.design.loops import DoubleDouble
from ..numerics.design.moments import Moments
from ..numerics.least_squares import SufficientStatistics
from ..numerics.linear.reduced_rows import ReducedRows
from ..numerics.streaming.single_rows import stream_from
from ..results.least_squares import LeastSquaresResult
from ..results.streams import StreamResult, last_solved
from .fields import doublings_of, lists, of_data
from .parametric import of_parametric, to_parametric
from .parts import of_covariance, of_robust, to_covariance, to_robust

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Matrix
    from ..numerics.design.terms import Terms
    from ..numerics.streaming.single_rows import Stream
    from ..results.base import Training
    from .fields import Document, Fields


#: A smaller sum of squares, over its degrees of freedom, could underflow.
LEAST_RSS = 1e-300


def of_least_squares(result: LeastSquaresResult | StreamResult) -> Document:
    """A stream is saved as its last solution and the rows since, with the coefficients of all."""
    start = last_solved(result)
    rows = start.statistics.rows
    return {
        **of_parametric(result.solved()),
        "standardize": start.standardize,
        "positive": start.positive,
        "forgetting": start.forgetting,
        "data": of_data(rows) if isinstance(rows, Data) else None,
        "reduced": None if isinstance(rows, Data) else of_reduced(rows),
        "moments": of_moments(start.statistics.moments),
        "residuals": list(start.statistics.rms_residuals),
        "weight_doublings": doublings_of(start.weight_unit),
        "log_weights": result.log_weights,
        "stream": of_stream(result.stream) if isinstance(result, StreamResult) else None,
        "robust": of_robust(start.robust),
    }


def to_least_squares(
    fields: Fields, training: Training
) -> tuple[LeastSquaresResult | StreamResult, int]:
    common = to_parametric(fields, training)
    terms, targets = common.layout.terms, common.fit.output_count
    fields.require("forgetting", 0 < fields.number("forgetting") <= 1)
    statistics = to_statistics(fields, terms, targets, training.rows)
    result = LeastSquaresResult(
        **common.as_dict(),
        weight_unit=fields.weight_unit(),
        robust=to_robust(fields, terms.column_count, targets),
        standardize=fields.get("standardize", bool),
        positive=fields.get("positive", bool),
        forgetting=fields.number("forgetting"),
        statistics=statistics,
        log_weights=fields.number("log_weights"),
    )
    if not (isinstance(statistics.rows, ReducedRows) and fields.has("stream")):
        return result, targets
    stream = to_stream(fields.part("stream"), statistics.rows, statistics.moments)
    return StreamResult(training, result, stream, result.log_weights, []), targets


def to_statistics(fields: Fields, terms: Terms, targets: int, n: int) -> SufficientStatistics:
    """What a fit of so many targets kept of its n rows."""
    rows: Data | ReducedRows
    if fields.has("reduced"):  # Without an intercept, the constant is one more target.
        with_constant = targets if terms.intercept else targets + 1
        rows = to_reduced(fields.part("reduced"), terms, with_constant)
    else:
        if fields.number("forgetting") < 1:  # Some rows may have been forgotten.
            n = len(fields.part("data").get("w", list))
        rows = fields.data(terms.feature_count, targets, n)
    moments = None
    if fields.get("standardize", bool):
        moments = to_moments(fields.part("moments"), terms.slope_count + targets)
    elif not terms.intercept:
        moments = to_moments(fields.part("moments"), targets)
    has_residuals = fields.get("positive", bool) and fields.has("reduced")
    residuals = fields.vector("residuals", targets if has_residuals else 0)
    return SufficientStatistics(rows, moments, residuals)


def of_reduced(kept: ReducedRows) -> Document:
    return {
        "covariance": of_covariance(kept.covariance),
        "triangle": lists(kept.triangle[: kept.covariance.basis.terms.column_count]),
        "u": lists(kept.u.high),
        "u_low": lists(kept.u.low),
        "minimum": kept.minimum,
        "total_squares": kept.total_squares,
        "ridge": list(kept.ridge),
        "ranges": lists(kept.ranges),
        "weight": kept.weight,
        "sure_rank": kept.sure_rank,
        "finer": of_reduced(kept.finer) if isinstance(kept.finer, ReducedRows) else None,
        "data": of_data(kept.finer) if isinstance(kept.finer, Data) else None,
        "data_rows": kept.finer.n if isinstance(kept.finer, Data) else None,
    }


def to_reduced(fields: Fields, terms: Terms, targets: int) -> ReducedRows:
    p, ridge = terms.column_count, fields.not_negative("ridge", None)
    fields.require("ridge", len(ridge) in (0, terms.slope_count))
    minimum = [rss if rss > LEAST_RSS else 0.0 for rss in fields.not_negative("minimum", targets)]
    low, middle, high = fields.matrix("ranges", 3, terms.feature_count + targets)
    covariance = to_covariance(fields.part("covariance"), terms, targets)
    shifts = zip(covariance.basis.shift, low, high)
    fields.require("covariance.shift", all(abs(x) / 2 <= max(-a, b) for x, a, b in shifts if x))
    finer: ReducedRows | Data | None = None
    if fields.document.get("data"):  # The constant is no target there.
        given_targets = targets if terms.intercept else targets - 1
        finer = fields.data(terms.feature_count, given_targets, fields.whole("data_rows", 1, p))
    elif fields.document.get("finer"):
        finer = to_reduced(fields.part("finer"), terms, targets)
    return ReducedRows(
        covariance=covariance,
        triangle=fields.squarable("triangle", p, p),
        u=DoubleDouble(fields.squarable("u", targets, p), fields.squarable("u_low", targets, p)),
        minimum=minimum,
        total_squares=fields.not_negative("total_squares", targets),
        ridge=ridge,
        ranges=(low, middle, high),
        weight=fields.total_weight(),
        sure_rank=fields.whole("sure_rank", 0, p) if "sure_rank" in fields.document else 0,
        finer=finer,
    )


def of_moments(moments: Moments | None) -> Document | None:
    return moments.as_dict() if moments else None


def to_moments(fields: Fields, count: int) -> Moments:
    means, deviations = fields.vector("means", count), fields.not_negative("deviations", count)
    return Moments(fields.total_weight(), means, deviations)


def of_stream(stream: Stream) -> Document:
    return {
        "rows": stream.rows,
        "triangle": lists(stream.R),
        "ranges": lists(stream.ranges),
        "weight": stream.weight,
        "moments": of_moments(stream.moments),
    }


def to_stream(fields: Fields, start: ReducedRows, moments: Moments | None) -> Stream:
    """A stream of single rows. `start` and `moments` are of the rows that came before them."""
    p, targets = start.covariance.basis.terms.column_count, len(start.minimum)
    R, weight = fields.squarable("triangle", p + 1, p + targets), fields.total_weight()
    fields.require("triangle", min(R[-1]) >= 0 and has_grown_from(R, start.triangle[:p]))
    fields.require("weight", weight >= start.weight)
    return stream_from(start, moments).replace(
        rows=fields.whole("rows", 1),
        R=R,
        ranges=fields.matrix("ranges", 3, len(start.ranges[0])),
        weight=weight,
        moments=to_moments(fields.part("moments"), len(moments.means)) if moments else None,
    )


def has_grown_from(rows: Matrix, columns: Matrix) -> bool:
    """Whether rotations can have made the rows of one triangle from the columns of another.

    They only lengthen its diagonal, and a stream takes no row that is far longer than a column.
    """
    for j, column in enumerate(columns):
        longest = 1e10 * math.hypot(*column)
        if column[j] and not abs(column[j]) / 2 <= abs(rows[j][j]) <= longest:
            return False
    return True
