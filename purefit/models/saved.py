"""The saved form of the records that several models hold. docs/file-format.md has the fields."""

from __future__ import annotations

import math

from ..numerics.basis import Basis, Replacement
from ..numerics.coefficients import Fit, Predictor
from ..numerics.dependence import NullVector
from ..numerics.design import Precise
from ..numerics.inference import Covariance
from ..numerics.moments import Moments
from ..numerics.streaming import Reduced
from ..numerics.tuning import Trial
from ..numerics.updating import Stream, started
from .fields import lists, nullable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.terms import Terms
    from .fields import Document, Fields


def of_basis(basis: Basis) -> Document:
    replacements = [{"column": j, "by": list(t)} for j, t in basis.replacements]
    return {"shift": list(basis.shift), "scale": list(basis.scale), "replacements": replacements}


def to_basis(fields: Fields, terms: Terms, targets: int) -> Basis:
    count, p = len(terms.movable) + targets, terms.size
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
    return Fit(f, fields.whole("rank", 0, count), fields.indices("unidentified", count + 1))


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
    return Covariance(to_basis(fields, terms, targets), fields.matrix("root", None, p), null)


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
        "finer": kept.finer and of_reduced(kept.finer),
    }


def to_reduced(fields: Fields, terms: Terms, targets: int) -> Reduced:
    p, ridge = terms.size, fields.vector("ridge", None)
    sums = fields.vector("minimum", targets), fields.vector("total_squares", targets)
    fields.require("ridge", len(ridge) in (0, len(terms.products)))
    fields.require("minimum", min(sums[0]) >= 0 and fields.number("weight") > 0)
    low, middle, high = fields.matrix("ranges", 3, len(terms.movable) + targets)
    return Reduced(
        to_covariance(fields.part("covariance"), terms, targets),
        fields.matrix("triangle", p, p),
        Precise(fields.matrix("u", targets, p), fields.matrix("u_low", targets, p)),
        *sums,
        ridge,
        (low, middle, high),
        fields.number("weight"),
        fields.whole("sure_rank", 0, p) if "sure_rank" in fields.document else 0,
        to_reduced(fields.part("finer"), terms, targets) if fields.document.get("finer") else None,
    )


def of_moments(moments: Moments | None) -> Document | None:
    return dict(zip(moments.fields, moments)) if moments else None


def to_moments(fields: Fields, count: int) -> Moments:
    fields.require("weight", fields.number("weight") > 0)
    means, deviations = fields.vector("means", count), fields.vector("deviations", count)
    return Moments(fields.number("weight"), means, deviations)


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
    R, weight = fields.matrix("triangle", p + 1, p + targets), fields.number("weight")
    fields.require("triangle", min(R[-1]) >= 0)
    fields.require("weight", weight >= start.weight)
    return started(start, moments).replace(
        rows=fields.whole("rows", 1),
        R=R,
        ranges=fields.matrix("ranges", 3, len(start.ranges[0])),
        weight=weight,
        moments=moments and to_moments(fields.part("moments"), len(moments.means)),
    )
