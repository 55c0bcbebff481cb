"""Text files into tables: `read_csv`, and the reader of the command line.

A table passes through these modules in turn:

    source    bytes to lines, and lines to rows    body, layout   the separator, and the header
    logs      a date and its time, as one cell     headings       where a second table starts
    table     batches of rows, columns by name     converter      cells to the values of `columns`
    dataset   all the rows, in memory              doubts         checks that need all the rows

`options` are what the user can state, and `loops` the quick way through plain text.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import IO, Any

from ..tables.cells import describe
from ..tables.data_table import DataTable
from ..tables.features import default_names
from ..tables.parameters import flag
from ..tables.stored import StoredColumn
from . import doubts
from . import options as check
from .dataset import Dataset, StatedKinds, check_names
from .messages import InputError
from .options import Options
from .source import read_chunks
from .table import TextTable, open_text_table


def read_csv(
    source: str | os.PathLike[str] | IO[Any],
    *,
    columns: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    missing: str | float | Sequence[str | float] = (),
    not_missing: str | Sequence[str] = (),
    drop_missing: bool = False,
    skip: int | str | Sequence[int] = (),
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | Sequence[str] = (),
    header: bool | None = None,
    comments: bool | None = None,
    keep_totals: bool = False,
) -> DataTable:
    """A path or an open file, as a dict of columns. A missing cell is None.

    What the keywords do not state, the file shows. Where it leaves doubt, a `DataError` names the
    line and the keyword that settles it. `skip` takes the numbers of lines, which count from 1.

    >>> import io
    >>> table = read_csv(io.StringIO("city;price\\nOslo;3,5\\nOslo;NA\\nBern;4\\nBern;2,25\\n"))
    >>> table["price"]
    [3.5, None, 4.0, 2.25]
    """
    options = Options(
        encoding=_checked("encoding", encoding, check.encoding),
        separator=_checked("separator", separator, check.separator),
        decimal=_checked("decimal", decimal, check.decimal),
        header=None if header is None else flag("header", header),
        comments=None if comments is None else flag("comments", comments),
        missing=list(map(check.word, check.several(missing))),
        not_missing=list(map(check.word, check.several(not_missing))),
        date_format=[
            _checked("date_format", x, check.date_format) for x in check.several(date_format)
        ],
        skip=_checked("skip", skip, check.lines) or [],
        drop_missing=flag("drop_missing", drop_missing),
    )
    with _opened(source) as stream:
        table = open_text_table(read_chunks(stream, options), options)
        data, notes = _chosen_columns(table, columns, ignore, categorical, numeric)
        data.read()
    doubts.check(data, flag("keep_totals", keep_totals))
    found = DataTable({c.name: StoredColumn(c.for_model(c.values)) for c in data.columns})
    units = [f"{column.name} is in {column.symbol}" for column in data.columns if column.symbol]
    found.notes = notes + table.notes() + units
    return found


def _checked(name: str, value: Any, check: Callable[[Any], Any]) -> Any:
    try:
        return None if value is None else check(value)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name} cannot be {value!r}: {error}") from None


def _opened(source: Any) -> contextlib.AbstractContextManager[IO[Any]]:
    """A file that the user has opened stays open."""
    if hasattr(source, "read"):
        return contextlib.nullcontext(source)
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f"read_csv takes a path or an open file, not {describe(source)}")
    return open(source, "rb")


def _chosen_columns(table: TextTable, *keywords: Any) -> tuple[Dataset, list[str]]:
    """The columns to read, and notes on those that are left out unasked."""
    if not table.header:
        table.names = table.given = default_names(table.width)
    wanted, ignored, categorical, numeric = (
        table.find_all(list(map(str, check.several(names)))) for names in keywords
    )
    unused = {} if wanted else table.unused_by_default()
    positions = [p for p in wanted or range(table.width) if p not in ignored and p not in unused]
    if not positions:
        raise InputError("no column is left to read")
    kinds = StatedKinds(table, categorical, numeric)
    columns = [kinds.column(position, "") for position in positions]
    check_names(table, columns)
    return Dataset(table, columns, keeps_gaps=True), list(unused.values())
