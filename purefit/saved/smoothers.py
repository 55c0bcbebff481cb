"""The saved form of the smoothers: their training rows, and the little that the fit chose."""

from __future__ import annotations

from ..backends import run
from ..numerics.smoothing.local import prepare
from ..numerics.smoothing.lowess import curve_of
from ..results.smoothers import CostlyFigures, LocalResult, LowessResult, check_local_size
from .fields import compact, doublings_of, of_data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..results.base import Training
    from ..results.smoothers import SmootherResult
    from .fields import Document, Fields


def of_smoother(result: SmootherResult) -> Document:
    doublings = None if result.weight_unit is None else doublings_of(result.weight_unit)
    return {"data": of_data(result.data()), "weight_doublings": doublings}


def to_weight_unit(fields: Fields) -> float | None:
    return fields.weight_unit() if fields.has("weight_doublings") else None


def of_local(result: LocalResult) -> Document:
    return {
        **of_smoother(result),
        "varying": result.smoother.features,
        "degree": result.smoother.degree,
        "tau": result.tau,
    }


def to_local(fields: Fields, training: Training) -> tuple[LocalResult, int]:
    degree, varying = fields.whole("degree", 0, 2), fields.indices("varying", training.width)
    check_local_size(training.width, degree)
    fields.require("varying", varying)
    data = fields.data(len(varying), None, training.rows)
    smoother = run(lambda _: prepare(data, degree), None)
    fields.require("varying", len(smoother.features) == len(varying))
    smoother, tau = smoother.replace(features=varying), fields.positive("tau", training.width)
    return LocalResult(training, to_weight_unit(fields), CostlyFigures(), smoother, tau), len(
        data.Y
    )


def of_lowess(result: LowessResult) -> Document:
    return {**of_smoother(result), "robustness": list(result.curve.r), "neighbours": result.curve.k}


def to_lowess(fields: Fields, training: Training) -> tuple[LowessResult, int]:
    data, r = fields.data(1, 1, training.rows), fields.vector("robustness", training.rows)
    fields.require("data", training.width == 1 and list(data.X[0]) == sorted(data.X[0]))
    fields.require("robustness", min(r) >= 0 and max(r) <= 1)
    k = fields.whole("neighbours", 1, training.rows)
    curve = run(lambda _: curve_of(data, compact(r), k), None)
    return LowessResult(training, to_weight_unit(fields), CostlyFigures(), curve), 1
