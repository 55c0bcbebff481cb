"""What the result of every fit has: the table that it was fitted to, and its predictions."""

from __future__ import annotations

from ..numerics.core.records import Record
from ..tables.features import Schema, default_target_names, features_of, joined
from ..tables.matching import used_places
from ..tables.one_row import row_of_numbers
from ..tables.shares import shares_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from typing_extensions import Self

    from ..numerics.core.records import Matrix
    from ..tables.containers import Table
    from ..tables.features import Feature
    from ..tables.frame import Frame
    from ..tables.shares import Shares


class Training(Record):
    """The shape of the table that a model was fitted to. Later tables are read to match it."""

    names: list[str] | None  # Of the columns of numbers, in which a category is its 0/1 columns.
    width: int  # The number of those columns.
    schema: Schema | None  # The kind of each raw column, if they were more than numbers.
    target_names: list[str] | None
    flat: bool  # Whether y had one dimension.
    arrays: bool  # Whether X came from NumPy or a frame. If so, the attributes are arrays.
    rows: int  # How many had a weight above 0.
    targets: int  # How many columns y had.
    dropped: int  # How many rows were left out for a missing value.
    shares: Shares | None  # Of the categories, if there are any. Format 2 did not save them.
    named: dict[str, str]  # The arguments that were given as the name of a column, or as a term.

    @staticmethod
    def of(frame: Frame) -> Training:
        X, y, named = frame.features, frame.targets, frame.given.names
        return Training(
            names=X.names,
            width=len(X.columns),
            schema=X.schema,
            target_names=[named["y"]] if "y" in named else y.names,
            flat=y.flat,
            arrays=X.array,
            rows=frame.data.n,
            targets=len(y.columns),
            dropped=frame.given.dropped(),
            shares=shares_of(X.schema, frame.data, frame.weight_unit),
            named=dict(named),
        )

    def features(self) -> tuple[Feature, ...]:
        """The raw columns, in which a category counts once."""
        return features_of(self.schema, self.names, self.width)

    def feature_count(self) -> int:
        return len(self.schema.features) if self.schema else self.width

    def feature_names(self) -> list[str] | None:
        if self.schema:
            return self.schema.names() if self.schema.named else None
        return self.names

    def names_of_targets(self) -> list[str]:
        return self.target_names or default_target_names(self.targets)

    def used_places(self, table: Table) -> Sequence[int]:
        """The columns of a later table that hold the features."""
        return used_places(table, self.schema or Schema(self.features(), bool(self.names)))

    def single_row(self, X: object) -> list[float]:
        """The numbers of X, if it is one row that needs no reading. Else the list is empty."""
        schema = self.schema
        if schema and (schema.features[0].missing or not schema.holds_only_numbers()):
            return []
        if self.names and self.names[0].isdigit():  # Such names can reorder a row: `Table.find`.
            return []
        return row_of_numbers(X, self.width)

    def merged(self, other: Training) -> Training:
        """The shape of both tables together, which must have the same columns."""
        schema = joined(self.schema, other.schema)
        if (self.names, self.width) != (other.names, other.width):
            raise ValueError(
                "cannot merge models with other features, or features in another order"
            )
        if self.target_names and other.target_names not in (None, self.target_names):
            raise ValueError("cannot merge models with other targets, or targets in another order")
        return self.with_rows_of(other).replace(schema=schema)

    def with_rows_of(self, other: Training) -> Training:
        """The same shape, with the rows of another table counted too."""
        return self.replace(
            rows=self.rows + other.rows,
            dropped=self.dropped + other.dropped,
            shares=self.shares and other.shares and self.shares.joined(other.shares),
        )

    def faded(self, forgetting: float, age: int) -> Training:
        """The same, after so many further rows have each multiplied its weights by `forgetting`."""
        return self.replace(shares=self.shares and self.shares.faded(forgetting, age))


class Result(Record):
    """All that a fit leaves behind. A model replaces it whole, so a failed fit changes nothing."""

    kind = ""  # Of a subclass: the name of its saved form. It is no field.

    training: Training

    def predict(self, X: Matrix, n: int) -> Matrix:
        """For n rows of the columns X: a column for each target, or for each score."""
        raise NotImplementedError

    def predict_row(self, row: list[float]) -> list[float]:
        """The prediction of each target for one row, by a short cut. Empty if there is none."""
        return []

    def solved(self) -> Result:
        """The result with any work done that a stream has put off until it is needed."""
        return self

    def with_training(self, training: Training) -> Self:
        return self.replace(training=training)

    def rank_warning(self) -> str:
        """What to tell the user about coefficients that the data do not fix, if there are any."""
        return ""
