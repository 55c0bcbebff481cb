"""`purefit predict`: answer a table, or typed lines, from a saved model."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ..storage import load_with_table, set_reading
from ..tables.number_text import is_number
from ..tables.parameters import confidence_level
from .answers import Answers, Intervals
from .arguments import Options
from .body import Body
from .cells import NUMBER
from .columns import Column
from .layout import FileLayout, find_layout, find_named_layout
from .logs import is_log, read_as_log, with_moments
from .messages import InputError, counted, listed, progress_bar, tell
from .outputs import check_stdout
from .recipe import Recipe
from .report import is_generalised
from .source import (
    WHITE_SPACE,
    Chunk,
    Chunks,
    TextRow,
    open_bytes,
    read_chunks,
    split_rows,
    take_sample,
)
from .table import Batch, TextTable

# A person who mistypes tries again. So many bad lines in a row are the wrong file in a pipe.
_MAX_FAULTS_IN_A_ROW = 10


def run(arguments: Namespace) -> int:
    model, stored = load_with_table(arguments.model)
    recipe = Recipe(model, stored)
    options = recipe.with_flags(Options.from_flags(arguments))
    set_reading(model, (), False)  # The cells are read here, by these options.
    for column in recipe.features:
        column.not_missing = {*column.categories, *arguments.not_missing} - {*arguments.missing}
        if arguments.date_format:
            column.date_format = None
    is_typed = arguments.file is None
    # Rows that scroll past on a terminal show the progress by themselves.
    bar = progress_bar("predicting", wanted=not (is_typed or sys.stdout.isatty()))
    with open_bytes("-" if is_typed else arguments.file) as stream, bar as progress:
        check_stdout(stream.fileno(), arguments.model)
        if is_typed and stream.isatty():
            tell(f"type {listed(recipe.names())} on each line. Ctrl-D ends")
            options = options._replace(encoding=arguments.encoding)
        sample, chunks = take_sample(read_chunks(stream, options, progress), wait=not is_typed)
        if is_log(sample, options) and not recipe.splits_moments(sample, options):
            sample, chunks = read_as_log(chunks, wait=not is_typed)
        # The separator that `fit` was told comes first, but this file may have another.
        found = options._replace(separator=arguments.separator)
        options = options if (options.separator or "") in sample.text else found
        layout = _named_layout(sample, chunks, recipe, options, found)
        if is_typed and not (layout or options.header):
            return _answer_typed(model, recipe, options, chunks, arguments)
        layout = layout or find_layout(sample, chunks, options, recipe.flags.get("header"))
        table = TextTable(layout, chunks)
        _match_columns(table, recipe)
        answers = _answers(model, recipe, table, arguments)
        # Where no cell shows the decimal mark, a file of the same make has that of training.
        if table.width == 1 or table.separator == recipe.separator:
            answers.converter.usual_decimal = recipe.decimal or ("." if table.width == 1 else "")
        for batch in table.batches(keep_empty=True):
            answers.write(batch)
    for note in table.notes():
        tell(note)
    if not answers.count:
        raise InputError("the table has no rows to answer")
    return 0


def _answers(model: Any, recipe: Recipe, table: TextTable, arguments: Namespace) -> Answers:
    answers = Answers(model, recipe, table, _intervals(model, recipe, table, arguments))
    numeric = table.find_all(arguments.numeric)
    for column in answers.converter.columns:
        column.drops_flags |= column.position in numeric
    return answers


def _intervals(
    model: Any, recipe: Recipe, table: TextTable, arguments: Namespace
) -> Intervals | None:
    """The weights are by default in the column that has the name of those of the fit."""
    if not arguments.interval:
        if arguments.level is not None or arguments.weights is not None:
            raise InputError("--level and --weights are only for --interval")
        return None
    if not hasattr(model, "predict_interval"):
        raise InputError(f"--interval does not apply to a model of the kind {type(model).__name__}")
    name = arguments.weights
    if (
        name is None
        and recipe.weights
        and not is_generalised(model)
        and table.named(recipe.weights)
    ):
        name = recipe.weights
    weights = [] if name is None else [Column(name, table.find(name), NUMBER)]
    return Intervals(
        confidence_level(0.95 if arguments.level is None else arguments.level), weights
    )


def _named_layout(
    sample: Chunk, chunks: Chunks, recipe: Recipe, *tries: Options
) -> FileLayout | None:
    """By the first of these options that finds a header with the model's names."""
    with_header = (options for options in tries if options.header is not False)
    layouts = (find_named_layout(sample, chunks, each, recipe.names()) for each in with_header)
    return next(filter(None, layouts), None)


def _match_columns(table: TextTable, recipe: Recipe) -> None:
    """Point each feature at its column in this table: by name if both sides have names.

    Otherwise take the features alone in training order, or else the training table's own layout.
    """
    names, start = recipe.names(), int(table.has_labels)
    shape = bool(table.header), table.width, table.separator
    if not (absent := [name for name in names if not table.named(name)]):
        positions = list(map(table.find, names))
    elif table.header and recipe.has_header:
        known = listed(table.names)
        raise InputError(f"the model needs {listed(absent)}, but the columns are {known}")
    elif table.width - start == len(names):
        positions = list(range(start, table.width))
    elif shape == (recipe.has_header, recipe.width, recipe.separator):
        return
    else:
        raise InputError(
            f"the model needs {counted(len(names), 'column')}, {listed(names)}, but the table has "
            f"{table.width}, and they cannot be matched by name. If that count is wrong, state "
            "the --separator"
        )
    recipe.place(positions)


def _answer_typed(
    model: Any, recipe: Recipe, options: Options, chunks: Chunks, arguments: Namespace
) -> int:
    """A bad line gets a message and the next is still answered. The status is then 1."""
    # One typed line is too little to learn the decimal mark from.
    options = options._replace(decimal=options.decimal or recipe.decimal or ".")
    recipe.place(range(len(recipe.names())))
    body = Body(Chunk(1, ""), WHITE_SPACE, options)
    table = TextTable(FileLayout(body, TextRow(0, "", recipe.names()), 1), chunks)
    answers = _answers(model, recipe, table, arguments)
    status = faults = 0
    for chunk in chunks:
        lines = enumerate(chunk.text.split("\n"), chunk.line)
        for fault in _answer(answers, [Chunk(n, text + "\n") for n, text in lines if text.strip()]):
            faults = faults + 1 if fault else 0
            if fault:
                status = 1
                tell(f"error: {fault}")
            if faults == _MAX_FAULTS_IN_A_ROW:
                raise InputError(f"stopped after {faults} bad lines in a row")
    for note in answers.table.notes():
        tell(note)
    return status


def _answer(answers: Answers, lines: list[Chunk]) -> Iterator[InputError | None]:
    """Answer all lines at once if that works, and else each half, to find the bad ones."""
    try:
        if lines:
            answers.write(Batch.of([_split_typed(line, answers.table) for line in lines]))
            yield None
    except InputError as fault:
        if len(lines) == 1:
            yield fault
        else:
            yield from _answer(answers, lines[: len(lines) // 2])
            yield from _answer(answers, lines[len(lines) // 2 :])


def _split_typed(line: Chunk, table: TextTable) -> TextRow:
    """Split a line in the first way that gives one cell per feature."""
    stated, commas = table.options.separator, "" if table.options.decimal == "," else ","
    ways = [(line, mark) for mark in stated or "\t;" + commas + WHITE_SPACE if mark in line.text]
    if commas and not stated:
        ways.append((line._replace(text=line.text.replace(",", " ")), WHITE_SPACE))
    if ":" in line.text:
        ways.append((with_moments(line), WHITE_SPACE))
    for text, separator in [*ways, (line, "\t")]:
        row = next(split_rows(text, separator)).stripped()
        # Here a space or a comma parts values, so "1 234" is two of them.
        is_joined = any(set(cell) & set(" " + commas) and is_number(cell) for cell in row.cells)
        if len(row.cells) == table.width and not (
            row.is_broken or (is_joined and '"' not in line.text)
        ):
            return row
    raise InputError(
        f"line {line.line}: give {counted(table.width, 'value')}, "
        f"apart by spaces or commas: {listed(table.names)}"
    )
