"""Class labels of any sortable kind, as the numbers 0 … K - 1."""

from __future__ import annotations

from ..reference.errors import DataError
from ..tables.inputs import Input, as_array, describe, is_missing, is_row, read
from . import scikit_learn
from .base import to_numpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..backends import Backend

#: Each class adds a set of coefficients, and the curvature grows with the square of their number.
MOST_CLASSES = 1000


class Labels(Input):
    """Its column holds the class number of each row."""

    classes: Any  # In order: a list, or an array if the labels were an array of numbers.


def as_labels(y: Any) -> Any:
    """A flat list, or a flat array of numbers."""
    if hasattr(y, "keys") and not hasattr(y, "shape"):
        y = list(zip(*y.values())) if len(y) != 1 else next(iter(y.values()))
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
    if not is_row(y):
        raise TypeError(f"y must be a sequence of labels, not {describe(y)}")
    return [label[0] if isinstance(label, list) and len(label) == 1 else label for label in y]


def check_label(label: Any) -> str:
    """What is wrong with a label, if anything."""
    if is_missing(label) or label != label:
        return f"y is missing or NaN ({label})"
    kind = label.dtype.kind if hasattr(label, "dtype") else "f" * hasattr(label, "__float__")
    if isinstance(label, complex) or kind == "c" or (kind == "f" and label % 1 != 0):
        return f"y is {label}, but a class cannot be continuous or infinite"
    return ""


def encode(backend: Backend, y: Any) -> Labels:
    labels = as_labels(y)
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
    if any(map(check_label, distinct)):
        values = labels if isinstance(labels, list) else labels.tolist()
        raise next(DataError(check_label(x), i) for i, x in enumerate(values) if check_label(x))
    if len(distinct) > MOST_CLASSES:
        raise DataError(f"y has {len(distinct):,} classes, and the limit is {MOST_CLASSES:,}")
    if not isinstance(labels, list):
        codes = read(backend, labels == high if two else classes.searchsorted(labels), "y")
        return Labels(codes.columns, codes.rows, None, False, True, classes)
    try:
        distinct.sort()
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise TypeError(
            f"the labels in y cannot be sorted: they are of the types {kinds}"
        ) from None
    numbers = {label: float(k) for k, label in enumerate(distinct)}
    codes = read(backend, list(map(numbers.__getitem__, labels)), "y")
    return Labels(codes.columns, codes.rows, None, False, False, distinct)


def as_label_array(classes: Any) -> Any:
    numpy = to_numpy()
    if not isinstance(classes, list):
        return classes.copy()
    if isinstance(classes[0], (str, int, float, numpy.generic)):
        return numpy.array(classes)
    return numpy.fromiter(classes, object, len(classes))
