"""The labels of K classes, of any sortable kind, read as the numbers 0 … K - 1, and back."""

from __future__ import annotations

import math

from ..options import option
from ..reference.errors import DataError
from ..tables.categories import Categorical, as_list, occurring
from ..tables.cells import describe, is_missing, is_row, missing_value
from ..tables.containers import Labelled, open_table
from ..tables.inputs import Input, read
from ..tables.libraries import as_array, plain_column, recognise
from ..tables.rows import is_c_array
from . import scikit_learn
from .outputs import to_numpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..backends import Backend
    from ..numerics.core.records import Vector

#: Each class adds a set of coefficients, and the Hessian grows with the square of their number.
MOST_CLASSES = 1000
#: Fewer different numbers than this may well be classes, however few rows each has.
FEWEST_COUNTS = 5


def only_column(y: Any) -> Any:
    """The column of a frame or a dict, which must have no other. Anything else as it is."""
    library = recognise(y)  # Such as "pandas frame", or "" for Python's own containers.
    if library == "dask frame":
        return only_column(y.compute())
    is_dict = not library and hasattr(type(y), "keys")
    # A query has not been run, and is refused as X would be.
    if not (is_dict or library.endswith(("frame", "query"))):
        return y
    table = open_table(y, "y")
    if not isinstance(table, Labelled) or table.width != 1:
        raise DataError(f"y must hold one label for each row, but has {table.width} columns")
    if library:
        scikit_learn.warn_of_column_target()
    return table.fetch(0)


def as_labels(y: Any) -> Any:
    """A flat list, a flat array of numbers, or a `Categorical`."""
    column = plain_column(y)
    if isinstance(column, Categorical):
        return column
    if hasattr(y, "__array__"):
        y = as_array(y)
        if y.ndim == 2 and y.shape[1] == 1:
            scikit_learn.warn_of_column_target()
            y = y[:, 0]
        if y.ndim != 1:
            raise DataError(f"y must hold one label for each row, but has the shape {y.shape}")
        if y.dtype.kind in "biuf" and len(y):
            return y
        return list(y) if y.dtype.kind in "mM" else y.tolist()
    if isinstance(y, memoryview) or is_c_array(y):
        table = open_table(y, "y")
        if table.width != 1:
            raise DataError(f"y must hold one label for each row, but has {table.width} columns")
        y = table.columns([0])[0]
    if not is_row(y):
        raise TypeError(f"y must be a sequence of labels, not {describe(y)}")
    return [label[0] if isinstance(label, list) and len(label) == 1 else label for label in y]


def is_whole(number: Any) -> bool:
    return bool(abs(number) != math.inf and number % 1 == 0)


def fault_of(label: Any) -> str:
    """What is wrong with a label, if anything."""
    if is_missing(label) or label != label:
        return missing_value(f"y is missing or NaN ({label})", 0).reason
    kind = "f" if hasattr(label, "__float__") else ""  # As NumPy names the kinds of its types.
    if hasattr(label, "dtype"):
        kind = label.dtype.kind
    if isinstance(label, complex) or kind == "c" or (kind == "f" and not is_whole(label)):
        advice = f". For proportions, give the successes as y, and their {option('trials')}"
        is_share = bool(kind == "f" and 0 < label < 1)
        return f"y is {label}, but a class cannot be continuous or infinite" + advice * is_share
    return ""


def read_labels(backend: Backend, y: Any) -> Input:
    """A column with the class number of each row, and the classes in sorted order."""
    y = only_column(y)
    labels = as_labels(y)
    classes, codes = of_categories(labels) if isinstance(labels, Categorical) else of_cells(labels)
    given = read(backend, codes, "y")
    index = y.index if recognise(y) == "pandas series" else None
    # `labels` are those of the rows. A classifier's coefficients have a row even for two classes.
    return given.replace(names=None, flat=False, labels=index, classes=classes)


def check_not_counts(classes: list[Any], rows: int) -> None:
    """Refuse scattered numbers that most rows have to themselves, as in a dose-response table."""
    if len(classes) < FEWEST_COUNTS or 2 * len(classes) <= rows:
        return
    if all(isinstance(x, (int, float)) for x in classes) and classes[-1] - classes[0] >= len(
        classes
    ):
        raise DataError(
            f"y has {len(classes):,} different numbers in {rows:,} rows, like counts and not "
            f"classes. If they are successes, name the number of {option('trials')} too. If they "
            "are classes, give them as text"
        )


def check_count(count: int) -> None:
    if count > MOST_CLASSES:
        raise DataError(f"y has {count:,} classes, and the limit is {MOST_CLASSES:,}")


def of_categories(column: Categorical) -> tuple[Any, Any]:
    """The classes that occur, sorted, and each row's number."""
    codes = occurring(column, "y")
    values = [column.categories[code] for code in codes]
    check_count(len(values))
    for code, value in zip(codes, values):
        if fault_of(value):
            raise DataError(fault_of(value), column.first_row(code))
    classes = of_cells(values)[0]
    numbers = dict(zip(codes, map(classes.index, values)))
    if hasattr(column.codes, "dtype"):
        every = [numbers.get(code, -1) for code in range(len(column.categories))]
        return classes, to_numpy().array(every, float)[column.codes.astype("intp")]
    return classes, list(map(numbers.__getitem__, column.codes))


def of_cells(labels: Any) -> tuple[Any, Any]:
    """The classes that occur in a list or an array of numbers, sorted, and each row's number."""
    if isinstance(labels, list):
        try:
            distinct = list(set(labels))
        except TypeError:
            raise DataError(
                "y must hold one label for each row, such as a string or a whole number"
            ) from None
    else:
        low, high = labels.min(), labels.max()
        two = low < high and ((labels == low) | (labels == high)).all()  # Far quicker than sorting.
        classes = to_numpy().array([low, high]) if two else to_numpy().unique(labels)
        distinct = classes.tolist()
    if any(map(fault_of, distinct)):
        values = labels if isinstance(labels, list) else labels.tolist()
        raise next(DataError(fault_of(x), i) for i, x in enumerate(values) if fault_of(x))
    check_count(len(distinct))
    if not isinstance(labels, list):
        return classes, (labels == high) if two else classes.searchsorted(labels)
    try:
        distinct.sort()
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise TypeError(
            f"the labels in y cannot be sorted: they are of the types {kinds}"
        ) from None
    numbers = {label: float(k) for k, label in enumerate(distinct)}
    return distinct, list(map(numbers.__getitem__, labels))


def labels_of(numbers: Vector, classes: Sequence[object], in_array: bool) -> Any:
    """The label for each class number, in an array or a list."""
    if in_array:
        return as_label_array(classes)[to_numpy().asarray(numbers).astype(int)]
    return list(map(as_list(classes).__getitem__, map(int, numbers)))


def as_label_array(classes: Any) -> Any:
    """A new NumPy array of the classes, which are a list or an array."""
    numpy = to_numpy()
    if not isinstance(classes, list):
        return classes.copy()
    if isinstance(classes[0], (str, int, float, numpy.generic)):
        return numpy.array(classes)
    return numpy.fromiter(classes, object, len(classes))
