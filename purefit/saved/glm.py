"""The saved form of a generalised linear model."""

from __future__ import annotations

from ..numerics.glm.deviance import Likelihood
from ..reference.gamma import Gamma
from ..reference.logistic import Binomial, Logistic
from ..reference.negative_binomial import NegativeBinomial
from ..reference.poisson import Poisson
from ..reference.softmax import Softmax
from ..results.glm import GLMResult
from .fields import Fields, doublings_of, nullable
from .parametric import of_parametric, of_traces, to_parametric, to_traces
from .parts import of_covariance, of_robust, to_covariance, to_robust

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..reference.families import Family
    from ..results.base import Training
    from .fields import Document


#: The families that have one score and no parameter, by the name under which they are saved.
FAMILIES = {family.name: family for family in (Logistic(), Poisson(), Gamma())}
#: What these fields are in an older file, which lacks them.
SINCE_FORMAT_3: Document = {
    **dict.fromkeys(["trials", "fitted_theta", "quasi"], False),
    **{"dispersion": None, "column_sizes": []},
}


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
        "theta": nullable([result.family.theta])[0],
        "fitted_theta": result.has_fitted_theta,
        "trials": result.has_trials,
        "dispersion": None if result.dispersion is None else nullable([result.dispersion]),
        "quasi": result.is_quasi,
        "column_sizes": nullable(result.column_sizes),
    }


def to_glm(fields: Fields, training: Training) -> tuple[GLMResult, int]:
    fields = Fields({**SINCE_FORMAT_3, **fields.document}, fields.name)
    common = to_parametric(fields, training)
    terms, outputs = common.layout.terms, common.fit.output_count
    likelihood = covariance = None
    if fields.has("likelihood"):
        likelihood = Likelihood(*fields.with_gaps("likelihood", 4))
    family = to_family(fields, outputs)
    if fields.has("covariance"):
        covariance = to_covariance(fields.part("covariance"), terms, 0, family.score_count)
    dispersion = fields.with_gaps("dispersion", 1)[0] if fields.has("dispersion") else None
    fields.require("dispersion", not (dispersion or 0) < 0)
    result = GLMResult(
        **common.as_dict(),
        weight_unit=fields.weight_unit(),
        robust=to_robust(fields, terms.column_count * family.score_count, 1),
        family=family,
        classes=to_classes(fields, family),
        has_exposure=fields.get("exposure", bool),
        has_constant=fields.get("constant", bool),
        traces=to_traces(fields, 1),
        decorrelated=fields.get("decorrelated", bool),
        likelihood=likelihood,
        covariance=covariance,
        rounding=fields.number("rounding"),
        has_trials=fields.get("trials", bool),
        has_fitted_theta=fields.get("fitted_theta", bool),
        dispersion=dispersion,
        is_quasi=fields.get("quasi", bool),
        column_sizes=fields.with_gaps("column_sizes", None),
    )
    return result, 1


def to_family(fields: Fields, outputs: int) -> Family:
    """The family of a fit that has so many rows of coefficients."""
    name = fields.get("family", str)
    if name == Softmax.name:
        fields.require("coefficients", outputs > 2)
        return Softmax(outputs)
    fields.require("coefficients", outputs == 1)
    if name == NegativeBinomial.name:
        fields.require("theta", fields.number("theta") > 0)
        return NegativeBinomial(fields.number("theta"))
    fields.require("family", name in FAMILIES)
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
