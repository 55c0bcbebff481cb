"""Open what an earlier release saved, by rewriting its fields as today's."""

from __future__ import annotations

import math
from decimal import Decimal, localcontext

from ..backends import run
from ..numerics.core.double_double import ldexp
from ..numerics.core.records import DesignRows
from ..numerics.design.basis import Basis
from ..numerics.design.moments import column_moments
from ..numerics.design.terms import linear_terms
from ..numerics.inference.rounding import LEAST_SHARE
from ..numerics.linear.dependence import rank_tolerances
from ..numerics.linear.normal_equation import orthogonalised, summed
from ..numerics.linear.reduced_rows import reduced
from ..numerics.linear.refinement import solve
from ..tables.layout import MOST_TERMS, lay_out
from .fields import Fields
from .least_squares import of_reduced
from .migration_of_smoothers import smoother_from_format_1
from .migration_of_tables import with_raw_features
from .parts import to_basis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.design.terms import Terms
    from .fields import Document

#: Format 1 held cross-products as integers in this unit.
ONE = 2**256


def migrated(fit: Document, version: int, table: object) -> Document:
    """The field `fit` of an earlier format, in today's. `table` is that field of the same file."""
    if version == 1:
        fit = with_raw_features(from_format_1(fit), table)
    return from_format_2(fit)


def from_format_2(fit: Document) -> Document:
    """The field `fit` of format 2, in format 3."""
    fields, new = Fields(fit, "fit"), {**fit, "baseline_products": False}
    if "reduced" in fit:  # Ridge had no such field.
        new.setdefault("robust", None)
    if "likelihood" in fit:
        new["family"] = family_of_format_2(fields)
        new.update(robust_from_format_2(fields) if fields.has("robust") else {"rounding": 0.0})
    return new


def family_of_format_2(fields: Fields) -> str:
    """The name of the family, which was told by the classes and the rows of coefficients."""
    if not fields.has("classes"):
        return "poisson"
    return "softmax" if len(fields.get("coefficients", list)) > 1 else "logistic"


def robust_from_format_2(fields: Fields) -> Document:
    """HC0 of a likelihood took a weight for a number of rows, so the weights' size was in it."""
    robust, doublings = fields.part("robust"), fields.whole("weight_doublings", -1024, 1024)
    unit = ldexp(1.0, -doublings // 2) if robust.get("errors", str) == "HC0" else 1.0
    (root,) = robust.items("roots", 1, list)
    vectors = [robust.numbers("roots", x, None) for x in robust.each("roots", root, None, list)]
    scaled = [[unit * x for x in vector] for vector in vectors]
    return {"robust": {**robust.document, "roots": [scaled]}, "rounding": unit * LEAST_SHARE}


def from_format_1(fit: Document) -> Document:
    """The field `fit` of format 1, in format 2."""
    fields = Fields(fit, "fit")
    if "predictor" not in fit:
        return smoother_from_format_1(fit)
    width, intercept = fields.whole("features", 1, MOST_TERMS), fields.get("fit_intercept", bool)
    parameters = fields.get("degree", int), fields.items("terms", None, str), intercept
    terms = lay_out(fields.names("feature_names", width), width, *parameters, None, False).terms
    old, p = fields.part("predictor"), terms.slope_count + 1

    def vectors(part: Fields, key: str) -> list[list[float]]:
        """They had an entry for the constant even without an intercept."""
        return [vector if intercept else vector[1:] for vector in part.matrix(key, None, p)]

    basis = {"shift": old.get("shift", list), "scale": old.get("scale", list), "replacements": []}
    predictor = {**basis, "b": vectors(old, "b"), "low": vectors(old, "rest")}
    new = {**fit, "predictor": predictor, "path": [], "decorrelated": False}
    new.update(robust=None, constant=intercept, exposure=False)
    if fields.has("seen"):
        targets, alpha = len(fields.get("coefficients", list)), fields.number("penalty")
        return {
            **new,
            **of_seen(fields.part("seen"), terms, targets, alpha, fields.whole("rows", 1)),
        }
    root, likelihood = vectors(fields, "covariance_root"), None
    if fields.has("log_likelihood"):
        # The history of the loss is for each unit of weight. The null deviance was not kept.
        loss, (trace,) = -fields.number("log_likelihood"), fields.parts("traces", 1)
        last = trace.with_gaps("losses", None)[-1:]
        weight = loss / last[0] if last and last[0] > 0 else fields.whole("rows", 1)
        likelihood = [-loss, 2 * loss, None, weight]
    covariance = {**basis, "root": root, "null": []} if root else None
    return {**new, "covariance": covariance, "likelihood": likelihood, "weight_doublings": 0}


def of_seen(seen: Fields, terms: Terms, targets: int, alpha: float, n: int) -> Document:
    """What least squares kept of the rows."""
    doublings, width = seen.whole("weight_doublings", -1024, 1024), terms.feature_count
    new: Document = {"standardize": False, "positive": False, "residuals": [], "reduced": None}
    new.update(weight_doublings=doublings, log_weights=seen.number("log_weights"), moments=None)
    new.update(forgetting=1.0, stream=None)
    if "data" in seen.document:
        data = seen.data(width, targets, n).replace(X=[])
        moments = run(lambda _: column_moments(data, linear_terms(0, True)), None)
        return {**new, "data": seen.document["data"], "moments": moments.as_dict()}
    key, q = "cross_products", terms.slope_count + 1 + targets
    S = [seen.each(key, row, q, int) for row in seen.items(key, q, list)]
    seen.require(key, S[0][0] > 0 and all(abs(s) < ONE**5 for row in S for s in row))
    basis = to_basis(Fields({**seen.document, "replacements": []}, seen.name), terms, targets)
    extent, weight = seen.matrix("ranges", 3, width + targets), S[0][0] / ONE
    if not terms.intercept:  # The constant is now the last target, and its sums give the moments.
        sums = [
            (S[0][k], S[k][k], scale) for k, (_, scale) in enumerate(basis.targets(), q - targets)
        ]
        means = [total / S[0][0] / scale for total, _, scale in sums]
        squares = [(max(b * S[0][0] - a * a, 0) / S[0][0] ** 2, scale) for a, b, scale in sums]
        deviations = [math.sqrt(variance) / scale for variance, scale in squares]
        new["moments"] = {"weight": weight, "means": means, "deviations": deviations}
        S = [row[1:] + row[:1] for row in S[1:] + S[:1]]
        basis = Basis(terms, [*basis.shift, 0.0], [*basis.scale, 1.0], [])
        extent = [[*part, 1.0] for part in extent]
    ridge = [min(ldexp(alpha, -doublings), 1e300)] * terms.slope_count if alpha else []
    margin = 1e-32 if seen.get("literal", bool) else 1.0  # Rounding had hidden some rows.

    def solved(_: object) -> Document:
        rows = rows_with(S, terms.column_count)
        sums = summed([rows], basis)
        lengths = [math.sqrt(square) for square in sums.squares[: terms.column_count]]
        tolerances = [margin * x for x in rank_tolerances(basis, lengths, not ridge)]
        equation = orthogonalised(
            [rows], (extent[0], extent[1], extent[2]), ridge, basis, sums, tolerances
        )
        return of_reduced(reduced(solve(equation), ridge, weight))

    return {**new, "reduced": run(solved, None)}


def rows_with(S: list[list[int]], p: int) -> DesignRows:
    """Rows with these cross-products, by Cholesky's method on the greatest pivot left."""
    with localcontext() as context:
        context.prec, q, rows = 90, len(S), []
        M = [[Decimal(entry) / ONE for entry in row] for row in S]
        diagonal = [M[j][j] for j in range(q)]
        left = [j for j in range(q) if diagonal[j] > 0]
        while left:
            j = max(left, key=lambda k: M[k][k] / diagonal[k])
            if M[j][j] <= diagonal[j] / 10**60:
                break
            root = M[j][j].sqrt()
            row = [M[j][k] / root if k in left else Decimal(0) for k in range(q)]
            rows.append(row)
            left.remove(j)
            for k in left:
                M[k] = [entry - row[k] * other for entry, other in zip(M[k], row)]
        columns = list(zip(*rows))
        high = [list(map(float, column)) for column in columns]
        low = [[float(x - Decimal(float(x))) for x in column] for column in columns]
    return DesignRows(high[:p], high[p:], None, len(rows), low=low)
