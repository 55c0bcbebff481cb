"""Categories that a model was not fitted with: the error that names them, or their average."""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.core.records import Record
from ..options import option
from ..reference.errors import DataError
from .categories import as_list
from .cells import listed, number_in
from .shares import dummy_places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..backends import Backend
    from ..numerics.core.records import Matrix
    from .categories import Categorical
    from .features import Feature, Schema
    from .shares import Shares

#: Of the unseen categories of one column. More than these are the names of rows, or the like.
MOST_NAMED = 50


class Unseen(Record):
    """The unseen categories in one column of a new table."""

    where: str  # The column, as a message calls it.
    feature: Feature
    column: Categorical
    codes: list[int]

    def are_numbers(self) -> bool:
        """Whether they are numbers where the categories are words, as when columns are swapped."""
        are_words = all(number_in(str(known)) is None for known in self.feature.categories)
        return are_words and any(
            type(self.column.categories[k]) in (int, float) for k in self.codes
        )

    def in_rows(self) -> list[float]:
        """1 for each row that has one of them, and else 0."""
        codes = set(self.codes)
        return [float(code in codes) for code in as_list(self.column.codes)]


def refusal_of(unseen: list[Unseen], growing: bool) -> DataError:
    """One error that names them all, at the first row that has one."""
    problems = []
    for where, feature, column, codes in unseen:
        first, *others = (repr(column.categories[code]) for code in codes[:MOST_NAMED])
        more = f" and {len(codes) - MOST_NAMED:,} more" if len(codes) > MOST_NAMED else ""
        nor = f", nor with {', '.join(others)}{more}" if others else ""
        known = listed([c for c in feature.categories if growing or c not in feature.unseen])
        problems.append(
            f"{where} has the category {first}, which the model was not fitted with{nor}: "
            f"it knows {known}"
        )
    advice = f"For the mean effect of the known ones, say {option('unseen', 'average')}"
    if any(map(Unseen.are_numbers, unseen)):
        advice = "Is that the right column?"
    if growing:
        advice = "Declare all the categories in the first piece"
    row = min(each.in_rows().index(1.0) for each in unseen)
    return DataError(f"{'; '.join(problems)}. {advice}", row)


def with_shares(
    backend: Backend, X: Matrix, schema: Schema, shares: Shares, unseen: dict[int, Unseen]
) -> Matrix:
    """The columns X, with the shares in the rows that have an unseen category of feature k."""
    columns, places, means = list(X), dummy_places(schema), shares.by_feature(schema)
    for k, each in unseen.items():
        rows, feature = each.in_rows(), each.feature
        for j, mean, category in zip(places[k], means[k], feature.with_columns()):
            kept = 0.0 if category in feature.unseen else 1.0  # A stream may only have declared it.
            columns[j] = weighted_sum([kept, mean], [columns[j], rows])
    return backend.of_columns(columns)


def averaged(
    function: Callable[[Matrix], Matrix], X: Matrix, schema: Schema, shares: Shares
) -> Matrix:
    """A function of the columns X that is not linear in them, such as a smoother.

    A row that holds the shares of a feature is tried with each category, and gets their mean.
    """
    n, places, means = len(X[0]), dummy_places(schema), shares.by_feature(schema)
    mixed = [k for k, span in places.items() if means[k] in rows_of(X, span)]
    if not mixed:
        return function(X)
    queries = [Query(i, 1.0, row) for i, row in enumerate(rows_of(X, range(len(X))))]
    for k in mixed:
        queries = [new for old in queries for new in old.with_each_category(places[k], means[k])]
    values = function(rows_of([query.cells for query in queries], range(len(queries))))
    averages = [[0.0] * n for _ in values]
    for average, column in zip(averages, values):
        for query, value in zip(queries, column):
            average[query.row] += query.share * value
    return averages


def rows_of(columns: Matrix, places: range) -> list[list[float]]:
    return list(map(list, zip(*(columns[j] for j in places))))


class Query(Record):
    """Cells at which a function is tried, and the share of its value in the mean for a row."""

    row: int
    share: float
    cells: list[float]

    def with_each_category(self, span: range, means: list[float]) -> list[Query]:
        """A query for each category, if the cells in the span are these means; or else itself."""
        row, share, cells = self
        if cells[span.start : span.stop] != means:
            return [self]
        queries = []
        for chosen, part in [
            *zip(span, means),
            (None, 1 - math.fsum(means)),
        ]:  # Last, the baseline.
            dummies = [float(j == chosen) for j in span]
            queries.append(
                Query(row, share * part, cells[: span.start] + dummies + cells[span.stop :])
            )
        return [query for query in queries if query.share > 0]
