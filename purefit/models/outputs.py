"""A model's predictions: checked to be finite, and put into the lists or arrays that users get."""

from __future__ import annotations

import math
import sys

from ..numerics.core.columns import full_ranges
from ..numerics.core.records import Data
from ..numerics.design.moments import centred_r_squared
from ..reference.errors import DataError
from ..tables.inputs import refuse_non_finite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..numerics.core.records import Matrix
    from ..results.base import Result
    from ..tables.frame import Frame
    from ..tables.inputs import Input


#: With fewer rows, a column is quicker to add up than to hand to the C kernel.
FEW_ROWS = 100
#: The interval of a row that misses a value.
NO_INTERVAL = (math.nan, math.nan)


def finite_outputs(X: Input, evaluate: Callable[[Matrix, int], Matrix]) -> Matrix:
    """The columns that `evaluate` gives for X, or an error that names a row which is not finite.

    NaN and infinity in X always show in the result, so X is searched only once they have.
    """
    try:
        columns = evaluate(X.columns, X.rows)
    except ValueError:
        refuse_non_finite(X, "X")
        raise
    except OverflowError:
        refuse_non_finite(X, "X")
        raise DataError("X is too far from the data for floating point") from None
    if X.rows < FEW_ROWS:
        columns = list(columns)
        probes = list(map(sum, columns))
    else:
        probes = full_ranges(Data(columns, [], None, X.rows))[0]
    if not all(map(math.isfinite, probes)):  # A probe is not finite if any of its column is not.
        refuse_non_finite(X, "X")
        for i, row in enumerate(zip(*columns)):
            if not all(map(math.isfinite, row)):
                raise DataError("the prediction is too large for floating point", i)
    return columns


def predicted_rows(result: Result, frame: Frame) -> Data:
    """The rows of a frame, with the result's predictions in place of X."""
    refuse_non_finite(frame.targets, "y")
    if len(frame.data.Y) != result.training.targets:
        counts = f"{len(frame.data.Y)} targets, but the model has {result.training.targets}"
        raise DataError(f"y has {counts}")
    return frame.data.replace(X=finite_outputs(frame.features, result.predict))


def mean_r_squared(result: Result, frame: Frame) -> float:
    """The centred R² of a result's predictions for these rows, averaged over the targets."""
    shares = r_squared_of(predicted_rows(result, frame))
    return sum(shares) / len(shares)


def r_squared_of(data: Data) -> list[float]:
    """The centred R² of each target, for the predictions in X."""
    shares = centred_r_squared(data, data.X)
    for t, share in enumerate(shares):
        if math.isnan(share):  # y is constant: 1 for a perfect fit and else 0, as in scikit-learn.
            shares[t] = float(list(data.X[t]) == list(data.Y[t]))
    return shares


def to_numpy() -> Any:
    """NumPy, which is loaded already unless a pickle brought a model that was fitted to arrays."""
    return sys.modules.get("numpy") or __import__("numpy")


def as_rows(columns: Matrix, flat: bool, array: bool) -> Any:
    """The columns as a list or an array of rows. If `flat`, the only column as it is."""
    if not array:
        return list(columns[0]) if flat else list(map(list, zip(*columns)))
    numpy = to_numpy()
    return (
        numpy.asarray(columns[0]) if flat else numpy.column_stack(list(map(numpy.asarray, columns)))
    )


def as_intervals(ends: Sequence[Matrix], flat: bool, array: bool) -> Any:
    """(low, high) for each row, from the lows and the highs of each target.

    Unless the target is `flat`, each row has such a pair for each target.
    """
    if array:
        each = [as_rows(pair, False, True) for pair in ends]
        return each[0] if flat else to_numpy().stack(each, axis=1)
    pairs: Any = [list(zip(*pair)) for pair in ends]
    return as_rows(pairs, flat, False)


def one_or_each(values: list[Any]) -> Any:
    """The value of the only target, or else the list with a value for each."""
    return values[0] if len(values) == 1 else values
