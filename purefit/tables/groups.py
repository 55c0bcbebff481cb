"""The cluster of each row, from labels of any kind.

>>> from ..backends import PYTHON
>>> read_groups(PYTHON, ["b", "b", "c"], 3, None)
Clusters(numbers=[0.0, 0.0, 1.0], cluster_count=2)
"""

from __future__ import annotations

import sys

from ..numerics.inference.robust import Clusters
from ..reference.errors import DataError
from .categories import Categorical, as_list, coded, occurring
from .cells import missing_value, numpy_kind
from .containers import open_table
from .dates import Dates
from .inputs import read
from .libraries import check_same_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..backends import Backend


def read_groups(backend: Backend, groups: Any, rows: int, labels: Any) -> Clusters:
    """`labels` are those of the rows of X."""
    table = open_table(groups, "groups")
    if table.width != 1:
        raise DataError(f"groups has {table.width} columns, but needs one label for each row")
    (cells,) = table.columns([0])
    if len(cells) != rows:
        raise DataError(f"groups has {len(cells)} labels, but needs one for each of {rows} rows")
    check_same_order(table.index, "groups", labels, "the other arguments")
    numbers, count = numbered(cells.days if isinstance(cells, Dates) else cells)
    if count < 2:
        raise DataError("groups has only one cluster, and clustered errors need two or more")
    return Clusters(read(backend, numbers, "groups").columns[0], count)


def numbered(cells: Any) -> tuple[Any, int]:
    """A number from 0 for each cell, and how many differ. A missing one is an error."""
    if isinstance(cells, Categorical):
        codes = occurring(cells, "groups")
        values = coded([cells.categories[code] for code in codes], "groups")
        if len(values.categories) == len(codes):
            return numbered(cells.codes)
        numbers = dict(zip(codes, values.codes))  # Two codes stand for the same value.
        return list(map(numbers.__getitem__, as_list(cells.codes))), len(values.categories)
    kind, numpy = numpy_kind(cells), sys.modules.get("numpy")
    if not (numpy and kind in "biufmM"):
        column = coded(as_list(cells), "groups")
        return column.codes, len(occurring(column, "groups"))
    if kind in "iu" and cells.min() >= 0 and cells.max() <= 10 * len(cells):
        cells = cells.astype("intp", copy=False)  # Counting is far quicker than sorting.
        counts = (numpy.bincount(cells) > 0).cumsum()
        return (counts - 1.0)[cells], int(counts[-1])
    if (missing := cells != cells).any():
        raise missing_value("groups is missing", int(missing.argmax()))
    labels, places = numpy.unique(cells, return_inverse=True)
    return places, len(labels)
