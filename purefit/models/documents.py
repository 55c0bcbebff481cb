"""The saved form of the models with coefficients."""

from __future__ import annotations

from ..numerics.exact import fixed_matrix
from ..numerics.linear import Linear
from ..numerics.moments import Moments
from ..numerics.records import Data
from ..numerics.terms import Terms
from .base import Model
from .fields import Fields, lists, nullable, of_basis, of_data
from .linear import LeastSquares, Seen
from .parametric import Details, Result, Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..tables.layout import Layout
    from .fields import Document


def of_result(result: Result) -> Document:
    layout, f, details = result.layout, result.function, result.details
    return {
        "coefficients": f.coefficients,
        "predictor": {**of_basis(f.basis, len(layout.terms.movable)), "b": f.b, "rest": f.rest},
        "penalty": result.penalty,
        "rank": result.rank,
        "unidentified": result.tangled,
        "r_squared": nullable(details.r_squared),
        "traces": [
            {
                "steps": t.steps,
                "rate": t.rate,
                "loss_steps": t.loss_steps,
                "losses": nullable(t.losses),
            }
            for t in details.traces
        ],
        "seen": details.seen and of_seen(details.seen),
        "classes": details.classes,
        "covariance_root": lists(details.root),
        "log_likelihood": details.log_likelihood,
    }


def of_seen(seen: Seen) -> Document:
    rows, common = seen.rows, {"weight_doublings": seen.doublings, "log_weights": seen.log_weights}
    if isinstance(rows, Data):
        return {**common, "data": of_data(rows)}
    sums = {
        "ranges": lists(rows.ranges),
        "cross_products": fixed_matrix(rows.S),
        "literal": rows.literal,
    }
    return {**common, **of_basis(rows.basis, len(rows.basis.shift)), **sums}


def to_result(fields: Fields, model: Model, layout: Layout, rows: int) -> Result:
    p, predictor = len(layout.names) + 1, fields.part("predictor")
    coefficients = fields.matrix("coefficients", None, p)
    count = len(coefficients)
    fields.require("coefficients", count)
    rest = predictor.matrix("rest", count if predictor.get("rest", list) else 0, p)
    basis = predictor.basis(layout.terms, len(layout.terms.movable))
    f = Linear(basis, predictor.matrix("b", count, p), rest, coefficients)

    direct, classifier = isinstance(model, LeastSquares), hasattr(model, "predict_proba")
    seen = to_seen(fields.part("seen"), layout.terms, count, rows) if direct else None
    traces = fields.items("traces", 0 if direct else 1 if classifier else count, dict)
    classes = fields.document.get("classes") if classifier else None
    if classifier:
        sized = hasattr(classes, "__len__") and not isinstance(classes, (str, dict))
        fields.require("classes", sized and count != 2 and len(classes) == max(count, 2))  # type: ignore[arg-type]
    details = Details(
        [to_trace(Fields(trace, "fit.traces")) for trace in traces],
        fields.with_gaps("r_squared", 0 if classifier or direct else count),
        seen,
        classes,
        fields.matrix("covariance_root", None, p),
        fields.number("log_likelihood") if fields.has("log_likelihood") else None,
    )
    tangled = fields.indices("unidentified", p)
    return Result(
        layout, f, fields.number("penalty"), fields.whole("rank", 0, p - 1), tangled, details
    )


def to_trace(fields: Fields) -> Trace:
    steps = fields.items("loss_steps", None, int)
    rate = fields.number("rate") if fields.has("rate") else None
    return Trace(fields.whole("steps", 0), rate, steps, fields.with_gaps("losses", len(steps)))


def to_seen(fields: Fields, terms: Terms, targets: int, n: int) -> Seen:
    width, q = len(terms.movable), len(terms.products) + 1 + targets
    rows: Data | Moments
    if "data" in fields.document:
        rows = fields.data(width, targets, n)
    else:
        key = "cross_products"
        S = [fields.each(key, row, q, int) for row in fields.items(key, q, list)]
        sound = all(0 <= row[j] < 1 << 1280 for j, row in enumerate(S)) and S[0][0] > 0
        # By Cauchy-Schwarz, with room for rounding, no entry exceeds its two on the diagonal.
        bounded = all(
            abs(s) <= row[j] + S[k][k] + 2 for j, row in enumerate(S) for k, s in enumerate(row)
        )
        fields.require(key, sound and bounded and list(map(list, zip(*S))) == S)
        low, middle, high = fields.matrix("ranges", 3, width + targets)
        rows = Moments(
            fields.basis(terms, width + targets),
            (low, middle, high),
            S,
            n,
            fields.get("literal", bool),
        )
    return Seen(rows, fields.whole("weight_doublings", -1024, 1024), fields.number("log_weights"))
