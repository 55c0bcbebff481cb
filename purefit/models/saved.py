"""The saved form of the records that several models hold. docs/file-format.md has the fields."""

from __future__ import annotations

import math

from ..numerics.core.records import Data
from ..numerics.design.basis import Basis, Replacement
from ..numerics.design.coefficients import Fit, Predictor
from ..numerics.design.loops import Precise
from ..numerics.design.moments import Moments
from ..numerics.linear.covariance import Covariance
from ..numerics.linear.dependence import NullVector
from ..numerics.penalised.tuning import Trial
from ..numerics.streaming.pieces import Reduced
from ..numerics.streaming.single_rows import Stream, started
from .fields import lists, nullable, of_data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Matrix
    from ..numerics.design.terms import Terms
    from .fields import Document, Fields

#: A smaller sum of squares, over its degrees of freedom, could underflow.
LEAST_RSS = 1e-300


def of_basis(basis: Basis) -> Document:
    replacements = [{"column": j, "by": list(t)} for j, t in basis.replacements]
    return {"shift": list(basis.shift), "scale": list(basis.scale), "replacements": replacements}


def to_basis(fields: Fields, terms: Terms, targets: int) -> Basis:
    count, p = terms.width + targets, terms.size
    scale = fields.positive("scale", count)
    fields.require("scale", all(math.frexp(s)[0] == 0.5 for s in scale))
    parts = fields.parts("replacements", None)
    replacements: list[Replacement] = [
        (part.whole("column", 0, p - 1), part.vector("by", p)) for part in parts
    ]
    return Basis(terms, fields.vector("shift", count), scale, replacements)


def of_fit(fit: Fit) -> Document:
    f = fit.predictor
    return {
        "coefficients": f.coefficients,
        "predictor": {**of_basis(f.basis), "b": f.b, "low": f.low},
        "rank": fit.rank,
        "unidentified": fit.unidentified,
    }


def to_fit(fields: Fields, terms: Terms) -> Fit:
    count, part = len(terms.products), fields.part("predictor")
    C = fields.matrix("coefficients", None, count + 1)
    fields.require("coefficients", C)
    low = part.matrix("low", len(C) if part.get("low", list) else 0, terms.size)
    f = Predictor(to_basis(part, terms, 0), part.matrix("b", len(C), terms.size), low, C)
    fit = Fit(f, fields.whole("rank", 0, count), fields.indices("unidentified", count + 1))
    check_beside_fit(fields, fit.rank + terms.intercept)
    return fit


def check_beside_fit(fields: Fields, independent: int) -> None:
    """Refuse figures that no fit of so many independent coefficients can have come with."""
    fields.require("penalty", fields.number("penalty") >= 0)
    if "weight_doublings" in fields.document:
        fields.doublings()
    bounded = fields.document.get("positive")  # Its rank counts the terms at the bound too.
    if fields.document.get("reduced") and not (fields.number("penalty") or bounded):
        fields.whole("rows", independent)
    if fields.document.get("likelihood"):  # Its last entry is the total weight.
        fields.require("likelihood", not fields.with_gaps("likelihood", 4)[-1] <= 0)


def of_path(path: list[Trial]) -> list[Document]:
    return [
        {"strength": strength, "coefficients": list(map(nullable, C)), "error": nullable(errors)}
        for strength, C, *errors in path
    ]


def to_path(fields: Fields, outputs: int, count: int) -> list[Trial]:
    path = []
    for part in fields.parts("path", None):
        rows = part.items("coefficients", outputs, list)
        C = [part.gapped("coefficients", row, count) for row in rows]
        path.append(Trial(part.number("strength"), C, *part.with_gaps("error", 2)))
    return path


def of_covariance(covariance: Covariance) -> Document:
    null = [{"vector": vector, "noise": noise} for vector, noise in covariance.null]
    return {**of_basis(covariance.basis), "root": lists(covariance.root), "null": null}


def to_covariance(fields: Fields, terms: Terms, targets: int) -> Covariance:
    p, parts = terms.size, fields.parts("null", None)
    null = [NullVector(part.vector("vector", p), part.number("noise")) for part in parts]
    root = fields.matrix("root", None, p)
    fields.require("root", len(root) <= p and (root or not terms.intercept))
    return Covariance(to_basis(fields, terms, targets), root, null)


def of_reduced(kept: Reduced) -> Document:
    return {
        "covariance": of_covariance(kept.covariance),
        "triangle": lists(kept.triangle[: kept.covariance.basis.terms.size]),
        "u": lists(kept.u.high),
        "u_low": lists(kept.u.low),
        "minimum": kept.minimum,
        "total_squares": kept.total_squares,
        "ridge": list(kept.ridge),
        "ranges": lists(kept.ranges),
        "weight": kept.weight,
        "sure_rank": kept.sure_rank,
        "finer": of_reduced(kept.finer) if isinstance(kept.finer, Reduced) else None,
        "data": of_data(kept.finer) if isinstance(kept.finer, Data) else None,
        "data_rows": kept.finer.n if isinstance(kept.finer, Data) else None,
    }


def to_reduced(fields: Fields, terms: Terms, targets: int) -> Reduced:
    p, ridge = terms.size, fields.not_negative("ridge", None)
    fields.require("ridge", len(ridge) in (0, len(terms.products)))
    minimum = [rss if rss > LEAST_RSS else 0.0 for rss in fields.not_negative("minimum", targets)]
    low, middle, high = fields.matrix("ranges", 3, terms.width + targets)
    covariance = to_covariance(fields.part("covariance"), terms, targets)
    shifts = zip(covariance.basis.shift, low, high)
    fields.require("covariance.shift", all(abs(x) / 2 <= max(-a, b) for x, a, b in shifts if x))
    finer: Reduced | Data | None = None
    if fields.document.get("data"):  # The constant is no target there.
        given_targets = targets if terms.intercept else targets - 1
        finer = fields.data(terms.width, given_targets, fields.whole("data_rows", 1, p))
    elif fields.document.get("finer"):
        finer = to_reduced(fields.part("finer"), terms, targets)
    return Reduced(
        covariance,
        fields.squarable("triangle", p, p),
        Precise(fields.squarable("u", targets, p), fields.squarable("u_low", targets, p)),
        minimum,
        fields.not_negative("total_squares", targets),
        ridge,
        (low, middle, high),
        fields.total_weight(),
        fields.whole("sure_rank", 0, p) if "sure_rank" in fields.document else 0,
        finer,
    )


def of_moments(moments: Moments | None) -> Document | None:
    return dict(zip(moments.fields, moments)) if moments else None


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


def to_stream(fields: Fields, start: Reduced, moments: Moments | None) -> Stream:
    """`start` and `moments` are of the rows before those of the stream."""
    p, targets = start.covariance.basis.terms.size, len(start.minimum)
    R, weight = fields.squarable("triangle", p + 1, p + targets), fields.total_weight()
    fields.require("triangle", min(R[-1]) >= 0 and has_grown_from(R, start.triangle[:p]))
    fields.require("weight", weight >= start.weight)
    return started(start, moments).replace(
        rows=fields.whole("rows", 1),
        R=R,
        ranges=fields.matrix("ranges", 3, len(start.ranges[0])),
        weight=weight,
        moments=moments and to_moments(fields.part("moments"), len(moments.means)),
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
