"""What the command line found out about a table's cells, kept in the features of its model.

So it holds wherever the model goes: after `load`, in a pickle, saved again, and in an export.
"""

from __future__ import annotations

from ..tables.features import NUMBER, Schema
from .fields import Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..results.base import Result


def reading_in(table: object) -> tuple[list[str], bool]:
    """The words for a missing value in a file's field `table`, and whether its mark is a comma."""
    try:
        # Format 1 stored neither.
        given = {"flags": {}, "decimal": "", **Fields(table, "table").document}
        fields = Fields(given, "table")
        flags = Fields({"missing": [], **fields.get("flags", dict)}, "table.flags")
        return flags.items("missing", None, str), fields.get("decimal", str) == ","
    except ValueError as error:
        raise ValueError(f"it is damaged: {error}") from None


def with_reading(result: Result, missing: Sequence[str], decimal_comma: bool) -> Result:
    """The result with every feature told the words for a missing value, and the decimal mark."""
    training = result.training
    features = tuple(
        feature.replace(missing=tuple(missing), decimal_comma=decimal_comma)
        for feature in training.features()
    )
    schema = None
    if missing or decimal_comma or any(feature.kind != NUMBER for feature in features):
        schema = Schema(features, training.feature_names() is not None)
    return result.with_training(training.replace(schema=schema))
