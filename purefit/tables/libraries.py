"""What purefit knows of NumPy, pandas, polars and Arrow. It imports none of them.

A container is recognised by its class, never by its attributes: those of a frame are its labels.
"""

from __future__ import annotations

import sys

from ..reference.errors import DataError
from . import dates
from .categories import Categorical, Text
from .stored import StoredColumn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The library and the name of a class, and what it is to purefit.
CLASSES = {
    ("pandas", "DataFrame"): "pandas frame",
    ("pandas", "Series"): "pandas series",
    ("pandas", "Index"): "pandas array",
    ("pandas", "ExtensionArray"): "pandas array",
    ("polars", "DataFrame"): "polars frame",
    ("polars", "Series"): "polars series",
    ("pyarrow", "Table"): "arrow frame",
    ("pyarrow", "RecordBatch"): "arrow frame",
    ("pyarrow", "Array"): "arrow array",
    ("pyarrow", "ChunkedArray"): "arrow array",
    ("numpy", "MaskedArray"): "masked array",
    ("xarray", "DataArray"): "xarray",
    ("dask", "FrameBase"): "dask frame",
    ("polars", "LazyFrame"): "query",
    ("duckdb", "DuckDBPyRelation"): "query",
    ("pyarrow", "RecordBatchReader"): "query",
}
recognised: dict[type, str] = {}


def recognise(value: object) -> str:
    """One of the values of CLASSES, or ""."""
    kind = type(value)
    found = recognised.get(kind)
    if found is None:
        if len(recognised) > 100:  # Programs can make classes without end.
            recognised.clear()
        keys = [(c.__module__.partition(".")[0].lstrip("_"), c.__name__) for c in kind.__mro__]
        found = recognised[kind] = next((CLASSES[key] for key in keys if key in CLASSES), "")
    return found


def as_array(value: Any) -> Any:
    """A plain NumPy array, with NaN or None for what is masked or null."""
    kind = recognise(value)
    if kind == "arrow array" and (value.null_count or is_dictionary(value)):
        return __import__("numpy").fromiter(value.to_pylist(), object, len(value))
    if kind == "polars series" and has_int128(value):
        return __import__("numpy").array(value.to_list(), object)
    array = value.__array__()
    numpy = sys.modules["numpy"]
    if kind == "masked array" and numpy.ma.is_masked(value):
        blank = numpy.nan if array.dtype.kind in "biuf" else None
        return numpy.where(value.mask, blank, value.data)
    return numpy.asarray(array)


def plain_column(value: Any) -> Any:
    """A library's column as a `Categorical`, `Dates` or a NumPy array. Anything else as it is."""
    if isinstance(value, StoredColumn):
        return value.content
    kind = recognise(value)
    if kind == "pandas series":
        return of_pandas(value)
    if kind == "pandas array":
        return of_pandas(sys.modules["pandas"].Series(value))
    if kind == "polars series":
        return of_polars(value)
    if kind == "arrow array":
        return of_arrow(value)
    return as_array(value) if hasattr(type(value), "__array__") else value


def of_pandas(series: Any) -> Any:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, sys.modules["numpy"].dtype):
        cells = series.values
        return of_objects(cells) if dtype.kind == "O" else cells
    if isinstance(dtype, pandas.CategoricalDtype):
        return Categorical(series.array.codes, dtype.categories.tolist())
    if isinstance(dtype, pandas.StringDtype):
        codes, texts = series.array.factorize()
        return Text(codes, texts.tolist())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return dates.of_array(series.dt.tz_convert(None).to_numpy(), zoned=True)
    if isinstance(dtype, pandas.PeriodDtype):
        return series.dt.to_timestamp().to_numpy()
    if hasattr(dtype, "pyarrow_dtype"):
        return of_arrow(sys.modules["pyarrow"].array(series))
    return series.to_numpy()


def of_objects(cells: Any) -> Any:
    """pandas finds the distinct values of text three times as fast as a dict does."""
    if not (len(cells) and type(cells[0]) is str):
        return cells
    try:
        codes, texts = sys.modules["pandas"].factorize(cells)
    except TypeError:  # A cell that has no hash. Whoever reads the column will name it.
        return cells
    return Text(codes, texts.tolist())


def has_int128(series: Any) -> bool:
    """Whether a polars column holds integers that NumPy has no type for."""
    dtype = series.dtype
    while hasattr(dtype, "inner"):  # Each row is a list.
        dtype = dtype.inner
    return type(dtype).__name__ in ("Int128", "UInt128")


def of_polars(series: Any) -> Any:
    polars, dtype = sys.modules["polars"], series.dtype
    if has_int128(series):
        return as_array(series)
    if dtype.is_numeric() or series.null_count():
        return series.to_numpy()
    if isinstance(dtype, polars.Enum):
        return Categorical(series.to_physical().to_numpy(), dtype.categories.to_list())
    if isinstance(dtype, (polars.String, polars.Categorical)):
        if sys.modules.get("pyarrow"):  # It takes a third of the time.
            return of_arrow(series.to_arrow())
        # The codes of a Categorical are shared with other columns, and their order means nothing.
        texts = series.unique().cast(polars.String)
        codes = series.cast(polars.Enum(texts)).to_physical().to_numpy()
        if isinstance(dtype, polars.String):
            return Text(codes, texts.to_list())
        return Categorical(codes, texts.to_list(), ordered=False)
    if isinstance(dtype, polars.Datetime) and dtype.time_zone:
        return dates.of_array(series.to_numpy(), zoned=True)
    return series.to_numpy()


def is_dictionary(array: Any) -> bool:
    return bool(sys.modules["pyarrow"].types.is_dictionary(array.type))


def in_one_chunk(coded: Any) -> Any:
    """A column of Arrow's dictionaries, with one dictionary for all its rows."""
    arrow, kind = sys.modules["pyarrow"], coded.type
    if not isinstance(coded, arrow.ChunkedArray):
        return coded
    if coded.num_chunks > 1:
        if any(chunk.dictionary.null_count for chunk in coded.chunks):  # Arrow cannot join these.
            return coded.cast(kind.value_type).combine_chunks().dictionary_encode()
        if kind.index_type.bit_width < 32:  # Together they may have more values than it can number.
            coded = coded.cast(arrow.dictionary(arrow.int32(), kind.value_type, kind.ordered))
    return coded.combine_chunks()


def arrow_rows(value: Any, rows: list[int]) -> Any:
    """These rows of an Arrow table or column."""
    arrow = sys.modules["pyarrow"]
    if recognise(value) == "arrow frame":
        columns = [arrow_rows(column, rows) for column in value.columns]
        return arrow.table(columns, names=value.column_names)
    if str(value.type) == "string_view":  # It has no `take`.
        value = value.cast(arrow.large_string())
    return (in_one_chunk(value) if is_dictionary(value) else value).take(rows)


def of_arrow(array: Any) -> Any:
    arrow, kind = sys.modules["pyarrow"], array.type
    is_text = str(kind) in ("string", "large_string", "string_view")
    if is_text or is_dictionary(array):
        coded = in_one_chunk(array.dictionary_encode() if is_text else array)
        codes = coded.indices.cast("int64").fill_null(-1) if coded.null_count else coded.indices
        codes, values = codes.to_numpy(), coded.dictionary.to_pylist()
        # Unless it is marked as ordered, a dictionary is in whatever order the rows came.
        return Text(codes, values) if is_text else Categorical(codes, values, kind.ordered)
    if arrow.types.is_timestamp(kind) and kind.tz and not array.null_count:
        return dates.of_array(as_array(array), zoned=True)
    return as_array(array)


def check_same_order(index: Any, what: str, first: Any, owner: str) -> None:
    """Refuse two pandas indexes that hold the same labels in different orders."""
    if index is None or first is None or index.equals(first) or index.nlevels != first.nlevels:
        return
    if len(index) == len(first) and index.isin(first).all() and first.isin(index).all():
        raise DataError(
            f"{what} has the same index as {owner}, in another order. Pair the rows by label with "
            ".loc[other.index] or .sort_index(), or by position with .to_numpy()"
        )
