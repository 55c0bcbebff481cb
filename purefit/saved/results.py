"""A whole result in its saved form: the field `fit` of a model file, or the state of a pickle."""

from __future__ import annotations

from ..numerics.core.records import Record
from ..results.base import Training
from ..tables.layout import MOST_TERMS
from .features import of_feature, to_schema, to_shares
from .fields import FORMAT, Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..results.base import Result
    from .fields import Document

#: What these fields are in an older file, which lacks them.
SINCE_FORMAT_3: Document = {"dropped": 0, "shares": None, "named": {}, "splines": []}


class Form(Record):
    """How the fields that belong to one kind of result are written, and read back."""

    write: Callable[[Any], Document]
    #: It gives the result and its number of targets.
    read: Callable[[Fields, Training], tuple[Result, int]]


def form_of(kind: str) -> Form:
    """The form for this `Result.kind`. Only its own code is loaded."""
    if kind == "least squares":
        from .least_squares import of_least_squares, to_least_squares

        return Form(of_least_squares, to_least_squares)
    if kind == "glm":
        from .glm import of_glm, to_glm

        return Form(of_glm, to_glm)
    if kind in ("robust", "quantile"):
        from .resistant import of_quantile_fit, of_robust_fit, to_quantile_fit, to_robust_fit

        if kind == "robust":
            return Form(of_robust_fit, to_robust_fit)
        return Form(of_quantile_fit, to_quantile_fit)
    if kind in ("local", "lowess"):
        from .smoothers import of_local, of_lowess, to_local, to_lowess

        return Form(of_local, to_local) if kind == "local" else Form(of_lowess, to_lowess)
    from .parametric import of_descent, of_elastic_net, to_descent, to_elastic_net

    if kind == "descent":
        return Form(of_descent, to_descent)
    return Form(of_elastic_net, to_elastic_net)


def of_result(result: Result) -> Document:
    training = result.training
    return {
        "features": training.feature_count(),
        "feature_names": training.feature_names(),
        "kinds": list(map(of_feature, training.schema.features)) if training.schema else None,
        "target_names": training.target_names,
        "flat_target": training.flat,
        "rows": training.rows,
        "dropped": training.dropped,
        "named": training.named,
        "shares": training.shares and training.shares.as_dict(),
        **form_of(result.kind).write(result),
    }


def to_result(kind: str, document: Document, version: int, table: object = None) -> Result:
    """The result in a document of this format version. `table` is that field of a model file."""
    if version < FORMAT:
        from .migration import migrated

        document = migrated(document, version, table)
    fields = Fields({**SINCE_FORMAT_3, **document}, "fit")
    training = to_training(fields)
    result, targets = form_of(kind).read(fields, training)
    fields.require("flat_target", targets == 1 or not training.flat)
    names = fields.names("target_names", targets)
    return result.with_training(training.replace(targets=targets, target_names=names))


def to_training(fields: Fields) -> Training:
    """The shape of the training table, but for its targets."""
    width, rows = fields.whole("features", 1, MOST_TERMS), fields.whole("rows", 1)
    names, flat = fields.names("feature_names", width), fields.get("flat_target", bool)
    fields.require("feature_names", names is None or len(set(names)) == width)
    schema = to_schema(fields, names, width) if fields.has("kinds") else None
    if schema:
        names = schema.column_names()
        width = len(names)
    return Training(
        names=names,
        width=width,
        schema=schema,
        target_names=None,
        flat=flat,
        arrays=False,
        rows=rows,
        targets=0,
        dropped=fields.whole("dropped", 0),
        named={key: fields.part("named").get(key, str) for key in fields.get("named", dict)},
        shares=to_shares(fields.part("shares"), schema) if fields.has("shares") else None,
    )


def pickled(result: Result) -> tuple[Document, bool, int]:
    """What a pickle holds in place of a result, whose columns may be in the C kernel's memory."""
    return of_result(result), result.training.arrays, FORMAT


def unpickled(kind: str, state: Sequence[Any]) -> Result:
    """The result again, from what `pickled` gave in this release or an earlier one."""
    document, arrays = state[:2]
    version = state[2] if len(state) > 2 else 1  # Format 1 gave no number.
    result = to_result(kind, document, version)
    return result.with_training(result.training.replace(arrays=arrays))
