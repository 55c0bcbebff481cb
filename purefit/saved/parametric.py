"""The saved form of what all models with coefficients have; and of the lasso and of descent."""

from __future__ import annotations

from ..numerics.design.coefficients import Fit, Predictor
from ..numerics.penalised.tuning import Trial
from ..results.parametric import DescentResult, ElasticNetResult, ParametricResult, Trace
from ..tables.layout import lay_out
from .fields import nullable
from .parts import of_basis, to_basis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.design.terms import Terms
    from ..results.base import Training
    from .fields import Document, Fields


def of_parametric(result: ParametricResult) -> Document:
    layout = result.layout
    return {
        "degree": layout.degree,
        "terms": list(layout.extra),
        "fit_intercept": layout.terms.intercept,
        "baseline_products": layout.baseline_products,
        "splines": [{"column": name, "knots": list(knots)} for name, knots in layout.knots],
        **of_fit(result.fit),
        "penalty": result.penalty,
        "path": of_path(result.path),
    }


def to_parametric(fields: Fields, training: Training) -> ParametricResult:
    layout = lay_out(
        training.names,
        training.width,
        degree=fields.get("degree", int),
        extra=fields.items("terms", None, str),
        intercept=fields.get("fit_intercept", bool),
        schema=training.schema,
        baseline_products=fields.get("baseline_products", bool),
        knots=tuple(map(to_spline, fields.parts("splines", None))),
    )
    fit = to_fit(fields, layout.terms)
    path = to_path(fields, fit.output_count, len(layout.names))
    return ParametricResult(training, layout, fit, fields.number("penalty"), path)


def to_spline(fields: Fields) -> tuple[str, tuple[float, ...]]:
    knots = fields.vector("knots", None)
    fields.require("knots", knots[1:] and knots == sorted(set(knots)))
    return fields.get("column", str), tuple(knots)


def of_fit(fit: Fit) -> Document:
    f = fit.predictor
    return {
        "coefficients": f.coefficients,
        "predictor": {**of_basis(f.basis), "b": f.b, "low": f.low},
        "rank": fit.rank,
        "unidentified": fit.unidentified,
    }


def to_fit(fields: Fields, terms: Terms) -> Fit:
    count, part = terms.slope_count, fields.part("predictor")
    C = fields.matrix("coefficients", None, count + 1)
    fields.require("coefficients", C)
    low = part.matrix("low", len(C) if part.get("low", list) else 0, terms.column_count)
    f = Predictor(to_basis(part, terms, 0), part.matrix("b", len(C), terms.column_count), low, C)
    fit = Fit(f, fields.whole("rank", 0, count), fields.indices("unidentified", count + 1))
    check_beside_fit(fields, fit.parameter_count)
    return fit


def check_beside_fit(fields: Fields, independent: int) -> None:
    """Refuse figures that no fit of so many independent coefficients can have come with."""
    fields.require("penalty", fields.number("penalty") >= 0)
    if "weight_doublings" in fields.document:
        fields.weight_unit()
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


def of_traces(traces: list[Trace]) -> list[Document]:
    return [{**trace.as_dict(), "losses": nullable(trace.losses)} for trace in traces]


def to_traces(fields: Fields, count: int) -> list[Trace]:
    traces = []
    for part in fields.parts("traces", count):
        steps = part.items("loss_steps", None, int)
        rate = part.number("rate") if part.has("rate") else None
        losses = part.with_gaps("losses", len(steps))
        traces.append(Trace(part.whole("steps", 0), rate, steps, losses))
    return traces


def of_elastic_net(result: ElasticNetResult | DescentResult) -> Document:
    own = {"traces": of_traces(result.traces), "r_squared": nullable(result.r_squared)}
    return {**of_parametric(result), **own}


def to_elastic_net(fields: Fields, training: Training) -> tuple[ElasticNetResult, int]:
    common = to_parametric(fields, training)
    count = common.fit.output_count
    traces, r_squared = to_traces(fields, count), fields.with_gaps("r_squared", count)
    return ElasticNetResult(**common.as_dict(), traces=traces, r_squared=r_squared), count


def of_descent(result: DescentResult) -> Document:
    return {**of_elastic_net(result), "decorrelated": result.decorrelated}


def to_descent(fields: Fields, training: Training) -> tuple[DescentResult, int]:
    common, count = to_elastic_net(fields, training)
    return DescentResult(**common.as_dict(), decorrelated=fields.get("decorrelated", bool)), count
