"""The saved form of the parts that several results hold: a basis, a covariance, robust errors."""

from __future__ import annotations

import math

from ..numerics.design.basis import Basis, Replacement
from ..numerics.linear.covariance import Covariance
from ..numerics.linear.dependence import NullVector
from ..results.with_errors import ROBUST_KINDS, RobustErrors
from .fields import lists

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Matrix
    from ..numerics.design.terms import Terms
    from .fields import Document, Fields


def of_basis(basis: Basis) -> Document:
    replacements = [{"column": j, "by": list(t)} for j, t in basis.replacements]
    return {"shift": list(basis.shift), "scale": list(basis.scale), "replacements": replacements}


def to_basis(fields: Fields, terms: Terms, targets: int) -> Basis:
    count, p = terms.feature_count + targets, terms.column_count
    scale = fields.positive("scale", count)
    fields.require("scale", all(math.frexp(s)[0] == 0.5 for s in scale))
    parts = fields.parts("replacements", None)
    replacements: list[Replacement] = [
        (part.whole("column", 0, p - 1), part.vector("by", p)) for part in parts
    ]
    return Basis(terms, fields.vector("shift", count), scale, replacements)


def of_covariance(covariance: Covariance) -> Document:
    null = [{"vector": vector, "noise": tolerance} for vector, tolerance in covariance.null]
    return {**of_basis(covariance.basis), "root": lists(covariance.root), "null": null}


def to_covariance(fields: Fields, terms: Terms, targets: int, scores: int = 1) -> Covariance:
    p, parts = terms.column_count, fields.parts("null", None)
    null = [NullVector(part.vector("vector", p), part.number("noise")) for part in parts]
    root = fields.matrix("root", None, p * scores)
    fields.require("root", len(root) <= p * scores and (root or not terms.intercept))
    return Covariance(to_basis(fields, terms, targets), root, null)


def of_robust(robust: RobustErrors | None) -> Document | None:
    if robust is None:
        return None
    kind, roots, clusters, lags = robust
    return {"errors": kind, "roots": list(map(lists, roots)), "clusters": clusters, "lags": lags}


def to_robust(fields: Fields, size: int, targets: int) -> RobustErrors | None:
    if not fields.has("robust"):
        return None
    part = fields.part("robust")
    kind = part.get("errors", str)
    part.require("errors", kind in ROBUST_KINDS)
    roots: list[Matrix] = [
        [part.numbers("roots", vector, size) for vector in part.each("roots", root, size, list)]
        for root in part.items("roots", targets, list)
    ]
    clusters = part.whole("clusters", 2) if kind == "cluster" else None
    return RobustErrors(kind, roots, clusters, part.whole("lags", 0) if kind == "HAC" else None)
