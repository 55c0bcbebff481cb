"""The saved form of robust and of quantile regression."""

from __future__ import annotations

from ..reference.m_estimation import USUAL_K
from ..results.resistant import QuantileResult, ResistantResult, RobustResult
from .fields import doublings_of, lists, nullable
from .parametric import of_parametric, to_parametric
from .parts import of_covariance, to_covariance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..results.base import Training
    from .fields import Document, Fields


def of_resistant(result: ResistantResult) -> Document:
    return {
        **of_parametric(result),
        "weight_doublings": doublings_of(result.weight_unit),
        "weighted": result.weighted,
        "covariance": of_covariance(result.covariance),
    }


def to_resistant(fields: Fields, training: Training) -> ResistantResult:
    common = to_parametric(fields, training)
    fields.require("coefficients", common.fit.output_count == 1)
    return ResistantResult(
        **common.as_dict(),
        weight_unit=fields.weight_unit(),
        robust=None,
        covariance=to_covariance(fields.part("covariance"), common.layout.terms, 1),
        weighted=fields.get("weighted", bool),
    )


def of_robust_fit(result: RobustResult) -> Document:
    own = {name: getattr(result, name) for name in ("loss", "k", "scale", "rounding", "steps")}
    return {**of_resistant(result), **own, "effective_sd": nullable([result.effective_sd])}


def to_robust_fit(fields: Fields, training: Training) -> tuple[RobustResult, int]:
    fields.require("loss", fields.get("loss", str) in USUAL_K)
    fields.require("k", fields.number("k") > 0)
    for name in "scale", "rounding":
        fields.require(name, fields.number(name) >= 0)
    (effective_sd,) = fields.with_gaps("effective_sd", 1)
    fields.require("effective_sd", not effective_sd < 0)
    result = RobustResult(
        **to_resistant(fields, training).as_dict(),
        loss=fields.get("loss", str),
        k=fields.number("k"),
        scale=fields.number("scale"),
        rounding=fields.number("rounding"),
        effective_sd=effective_sd,
        steps=fields.whole("steps", 0),
    )
    return result, 1


def of_quantile_fit(result: QuantileResult) -> Document:
    powell = None if result.powell is None else lists(result.powell)
    return {**of_resistant(result), "quantile": result.quantile, "powell": powell}


def to_quantile_fit(fields: Fields, training: Training) -> tuple[QuantileResult, int]:
    common, quantile, powell = to_resistant(fields, training), fields.number("quantile"), None
    fields.require("quantile", 0 < quantile < 1)
    if fields.has("powell"):
        powell = fields.matrix("powell", None, common.layout.terms.column_count)
        fields.require("powell", powell and training.rows > common.fit.parameter_count)
    return QuantileResult(**common.as_dict(), quantile=quantile, powell=powell), 1
