"""A fit as plain lists, numbers and text, and back. docs/file-format.md describes the fields.

Whatever comes back is checked for its type and its size, because the C kernels trust both.
"""

from __future__ import annotations

import math
from array import array

from ..backends import run
from ..reference.exact import fixed_matrix
from ..reference.linear import Linear
from ..reference.local import prepare
from ..reference.lowess import Curve
from ..reference.moments import Moments
from ..reference.records import Data
from ..reference.terms import Basis, Terms
from .base import Fitted, Model
from .layout import MOST_TERMS, lay_out
from .linear import LeastSquares, Seen
from .local import Local, LocallyWeightedRegression, Lowess, check_local_size
from .parametric import Details, Result, Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..reference.records import Matrix, Vector

    Document = dict[str, Any]


def lists(columns: Matrix) -> list[list[float]]:
    return [list(column) for column in columns]


def nullable(values: Vector) -> list[float | None]:
    return [x if math.isfinite(x) else None for x in values]


def to_document(fitted: Fitted) -> Document:
    result = fitted.result
    rest: Document
    if isinstance(result, Curve):
        data = of_data(Data([result.x], [result.y], result.w, fitted.rows))
        rest = {"data": data, "robust_weights": list(result.robust), "neighbours": result.k}
    elif isinstance(result, Local):
        data, varying = of_data(result.smoother.data), result.smoother.features
        rest = {"data": data, "varying": varying, "degree": result.degree, "tau": result.tau}
    else:
        rest = of_result(result)
    return {
        "features": fitted.width,
        "feature_names": fitted.names,
        "target_names": fitted.target_names,
        "flat_target": fitted.flat,
        "rows": fitted.rows,
        **rest,
    }


def of_data(data: Data) -> Document:
    return {"X": lists(data.X), "Y": lists(data.Y), "w": None if data.w is None else list(data.w)}


def of_basis(basis: Basis, count: int) -> Document:
    return {"shift": list(basis.shift[:count]), "scale": list(basis.scale[:count])}


def of_result(result: Result) -> Document:
    layout, f, details = result.layout, result.function, result.details
    return {
        "degree": layout.degree,
        "terms": list(layout.extra),
        "fit_intercept": layout.terms.intercept,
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


class Fields:
    """Reads the fields of one object, raising ValueError for any that is missing or wrong."""

    def __init__(self, document: Any, name: str) -> None:
        self.document, self.name = document, name
        self.require("", isinstance(document, dict))

    def require(self, key: str, holds: object) -> None:
        if not holds:
            raise ValueError(f"the field {self.name}{key and '.'}{key} is missing or wrong")

    def get(self, key: str, *kinds: type) -> Any:
        self.require(key, key in self.document and type(self.document[key]) in kinds)
        return self.document[key]

    def has(self, key: str) -> bool:
        self.require(key, key in self.document)
        return self.document[key] is not None

    def part(self, key: str) -> Fields:
        return Fields(self.get(key, dict), f"{self.name}.{key}")

    def whole(self, key: str, least: int, most: int = 2**62) -> int:
        self.require(key, least <= self.get(key, int) <= most)
        return int(self.document[key])

    def number(self, key: str) -> float:
        return self.numbers(key, [self.get(key, int, float)], 1)[0]

    def each(self, key: str, values: Any, length: int | None, *kinds: type) -> list[Any]:
        self.require(key, type(values) is list and length in (None, len(values)))
        self.require(key, set(map(type, values)) <= set(kinds))
        return list(values)

    def items(self, key: str, length: int | None, *kinds: type) -> list[Any]:
        return self.each(key, self.get(key, list), length, *kinds)

    def numbers(self, key: str, values: Any, length: int | None) -> list[float]:
        values = self.each(key, values, length, int, float)
        self.require(key, all(abs(x) <= 1.7976931348623157e308 for x in values))
        return list(map(float, values))

    def vector(self, key: str, length: int | None) -> list[float]:
        return self.numbers(key, self.get(key, list), length)

    def positive(self, key: str, length: int) -> list[float]:
        values = self.vector(key, length)
        self.require(key, min(values) > 0)
        return values

    def with_gaps(self, key: str, length: int | None) -> list[float]:
        values = self.items(key, length, float, int, type(None))
        return [math.nan if x is None else self.numbers(key, [x], 1)[0] for x in values]

    def matrix(self, key: str, count: int | None, length: int) -> list[list[float]]:
        return [self.numbers(key, row, length) for row in self.items(key, count, list)]

    def indices(self, key: str, stop: int) -> list[int]:
        values = self.items(key, None, int)
        self.require(key, values == sorted(set(values)) and all(0 <= j < stop for j in values))
        return values

    def names(self, key: str, length: int | None) -> list[str] | None:
        return self.each(key, self.document[key], length, str) if self.has(key) else None

    def data(self, width: int, targets: int | None, n: int) -> Data:
        part = self.part("data")
        X, Y = part.matrix("X", width, n), part.matrix("Y", targets, n)
        part.require("Y", Y)
        w = compact(part.positive("w", n)) if part.has("w") else None
        return Data(list(map(compact, X)), list(map(compact, Y)), w, n)

    def basis(self, terms: Terms, count: int) -> Basis:
        scale = self.positive("scale", count)
        self.require("scale", all(math.frexp(s)[0] == 0.5 for s in scale))
        return Basis(terms, self.vector("shift", count), scale)


def compact(column: list[float]) -> Vector:
    return memoryview(array("d", column))


def from_document(model: Model, document: Any) -> Fitted:
    fields = Fields(document, "fit")
    width, rows = fields.whole("features", 1, MOST_TERMS), fields.whole("rows", 1)
    names, flat = fields.names("feature_names", width), fields.get("flat_target", bool)
    fields.require("feature_names", names is None or len(set(names)) == width)
    result: Curve | Local | Result
    if isinstance(model, Lowess):
        result, targets = to_curve(fields, width, rows), 1
    elif isinstance(model, LocallyWeightedRegression):
        result = to_local(fields, width, rows)
        targets = len(result.smoother.data.Y)
    else:
        result = to_result(fields, model, names, width, rows)
        targets = len(result.function.b)
    fields.require("flat_target", targets == 1 or not flat)
    return Fitted(names, width, fields.names("target_names", targets), flat, False, rows, result)


def to_curve(fields: Fields, width: int, rows: int) -> Curve:
    data, robust = fields.data(1, 1, rows), fields.vector("robust_weights", rows)
    fields.require("data", width == 1 and data.w and list(data.X[0]) == sorted(data.X[0]))
    fields.require("robust_weights", min(robust) >= 0)
    return Curve(
        data.X[0], data.Y[0], data.w or [], compact(robust), fields.whole("neighbours", 1, rows)
    )


def to_local(fields: Fields, width: int, rows: int) -> Local:
    degree, varying = fields.whole("degree", 0, 2), fields.indices("varying", width)
    check_local_size(width, degree)
    fields.require("varying", varying)
    data = fields.data(len(varying), None, rows)
    smoother = run(lambda _: prepare(data, degree), None)
    fields.require("varying", len(smoother.features) == len(varying))
    return Local(smoother.replace(features=varying), degree, fields.positive("tau", width))


def to_result(
    fields: Fields, model: Model, names: list[str] | None, width: int, rows: int
) -> Result:
    extra = fields.items("terms", None, str)
    layout = lay_out(
        names, width, fields.get("degree", int), extra, fields.get("fit_intercept", bool)
    )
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
