"""`purefit predict`: answer a table, or typed lines, from a saved model."""

from __future__ import annotations

import io
import itertools
import sys
from argparse import Namespace
from collections.abc import Iterator

from ..storage import load_with_table
from .answers import Answers
from .convert import Converter
from .files import check_stdout
from .layout import Layout, find_layout, find_named_layout
from .messages import InputError, counted, listed, tell
from .progress import progress_bar
from .recipe import Recipe, recipe_for
from .source import Chunk, fraction_read, open_bytes, read_chunks
from .table import Options, Table, take_sample
from .typed import answer_typed


def run(arguments: Namespace) -> int:
    model, stored = load_with_table(arguments.model)
    recipe = recipe_for(model, stored)
    options = Options.from_flags(arguments)
    options = options._replace(date_format=options.date_format or recipe.date_format)
    is_typed = arguments.file is None
    with open_bytes("-" if is_typed else arguments.file) as stream:
        check_stdout(stream.fileno(), arguments.model)
        if is_typed and stream.isatty():
            tell(f"type {listed(recipe.names())} on each line. Ctrl-D ends")
        chunks = read_chunks(stream, options.encoding, options.skip)
        sample, rest = _sample_without_waiting(chunks) if is_typed else take_sample(chunks)
        layout = _named_layout(sample, recipe, options)
        if is_typed and not (layout or options.header):
            return answer_typed(model, recipe, options, itertools.chain([sample], rest))
        layout = layout or find_layout(sample, options.separator, options.header)
        table = _match_columns(Table(layout, sample, rest), recipe)
        _answer_table(Answers(model, recipe, Converter(table, recipe.features, options)), stream)
    return 0


def _sample_without_waiting(chunks: Iterator[Chunk]) -> tuple[Chunk, Iterator[Chunk]]:
    first = itertools.islice((chunk for chunk in chunks if chunk.text.strip()), 1)
    sample, rest = take_sample(first)
    return sample, itertools.chain(rest, chunks)


def _named_layout(sample: Chunk, recipe: Recipe, options: Options) -> Layout | None:
    if options.header is False:
        return None
    return find_named_layout(sample, options.separator, recipe.names())


def _match_columns(table: Table, recipe: Recipe) -> Table:
    """Point each feature at its column in this table: by name if both sides have names."""
    absent = [name for name in recipe.names() if not table.named(name)]
    if not absent:
        for column in recipe.features:
            column.position = table.find(column.name)
    elif table.layout.has_header and recipe.has_header:
        raise InputError(
            f"the model needs {listed(absent)}, but the columns are {listed(table.names)}"
        )
    else:
        _match_by_position(table, recipe)
    return table


def _match_by_position(table: Table, recipe: Recipe) -> None:
    """Take the features alone in training order, or else the training table's own layout."""
    start = int(table.layout.has_labels)
    shape = table.layout.has_header, table.width, table.layout.separator
    if table.width - start == len(recipe.features):
        for position, column in enumerate(recipe.features, start):
            column.position = position
    elif shape != (recipe.has_header, recipe.width, recipe.separator):
        raise InputError(
            f"the model needs {counted(len(recipe.features), 'column')}, {listed(recipe.names())}, "
            f"but the table has {table.width}, and they cannot be matched by name. "
            "If that count is wrong, state the --separator"
        )


def _answer_table(answers: Answers, stream: io.BufferedReader) -> None:
    table = answers.converter.table
    # Rows that scroll past on a terminal show the progress by themselves.
    with progress_bar("predicting", wanted=not sys.stdout.isatty()) as progress:
        for chunk in table.chunks:
            answers.write(table.rows(chunk))
            progress(fraction_read(stream))
    for note in answers.converter.notes():
        tell(note)
    if not answers.count:
        raise InputError("the table has no rows to answer")
