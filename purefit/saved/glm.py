"""The saved form of a generalised linear model."""

from __future__ import annotations

from ..numerics.glm.deviance import Likelihood
from ..reference.logistic import Binomial, Logistic
from ..reference.poisson import Poisson
from ..reference.softmax import Softmax
from ..results.glm import GLMResult
from .fields import doublings_of, nullable
from .parametric import of_parametric, of_traces, to_parametric, to_traces
from .parts import of_covariance, of_robust, to_covariance, to_robust

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..reference.families import Family
    from ..results.base import Training
    from .fields import Document, Fields


#: The families that have one score, by the name under which they are saved.
FAMILIES = {family.name: family for family in (Logistic(), Poisson())}


def of_glm(result: GLMResult) -> Document:
    return {
        **of_parametric(result),
        "family": result.family.name,
        "traces": of_traces(result.traces),
        "decorrelated": result.decorrelated,
        "likelihood": nullable(result.likelihood) if result.likelihood else None,
        "covariance": of_covariance(result.covariance) if result.covariance else None,
        "weight_doublings": doublings_of(result.weight_unit),
        "classes": result.classes,
        "constant": result.has_constant,
        "robust": of_robust(result.robust),
        "exposure": result.has_exposure,
        "rounding": result.rounding,
    }


def to_glm(fields: Fields, training: Training) -> tuple[GLMResult, int]:
    common = to_parametric(fields, training)
    terms, outputs = common.layout.terms, common.fit.output_count
    likelihood = covariance = None
    if fields.has("likelihood"):
        likelihood = Likelihood(*fields.with_gaps("likelihood", 4))
    if fields.has("covariance"):
        covariance = to_covariance(fields.part("covariance"), terms, 0)
    family = to_family(fields, outputs)
    result = GLMResult(
        **common.as_dict(),
        weight_unit=fields.weight_unit(),
        robust=to_robust(fields, terms.column_count, 1),
        family=family,
        classes=to_classes(fields, family),
        has_exposure=fields.get("exposure", bool),
        has_constant=fields.get("constant", bool),
        traces=to_traces(fields, 1),
        decorrelated=fields.get("decorrelated", bool),
        likelihood=likelihood,
        covariance=covariance,
        rounding=fields.number("rounding"),
    )
    return result, 1


def to_family(fields: Fields, outputs: int) -> Family:
    """The family of a fit that has so many rows of coefficients."""
    name = fields.get("family", str)
    if name == Softmax.name:
        fields.require("coefficients", outputs > 2)
        return Softmax(outputs)
    fields.require("family", name in FAMILIES)
    fields.require("coefficients", outputs == 1)
    return FAMILIES[name]


def to_classes(fields: Fields, family: Family) -> Sequence[object] | None:
    """The labels, if the family is one of classes. In a pickle they may be a NumPy array."""
    if not isinstance(family, (Binomial, Softmax)):
        fields.require("classes", not fields.has("classes"))
        return None
    classes: Sequence[object] = fields.document.get("classes")
    is_sequence = hasattr(classes, "__len__") and not isinstance(classes, (str, dict))
    fields.require("classes", is_sequence and len(classes) == family.score_count + 1)
    return classes
