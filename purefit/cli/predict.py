"""`purefit predict`: answer a table, or typed lines, from a saved model."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ..models.inverse import is_term_of, only_feature
from ..reading.body import Body
from ..reading.layout import FileLayout
from ..reading.logs import with_moments
from ..reading.messages import InputError, listed
from ..reading.options import Options
from ..reading.source import WHITE_SPACE, Chunk, Chunks, TextRow, split_rows
from ..reading.table import Batch, TextTable
from ..tables.number_text import is_number
from ..tables.parameters import confidence_level
from ..tables.text import counted
from .answers import Answers, Intervals, Readings
from .inputs import chunks_of, open_bytes
from .messages import progress_bar, tell
from .new_table import NewTable, as_in_training, if_present, load_for_reading
from .outputs import check_stdout
from .recipe import Recipe
from .report import has_prediction_interval
from .roles import columns_in

# A person who mistypes tries again. So many bad lines in a row are the wrong file in a pipe.
_MAX_FAULTS_IN_A_ROW = 10


def run(arguments: Namespace) -> int:
    model, recipe, options = load_for_reading(arguments)
    if arguments.inverse:
        if not hasattr(model, "predict_inverse"):
            raise InputError("--inverse applies only to a model that --model linear has fitted")
        only_feature(model._result)
        recipe.take_readings()
    is_typed = arguments.file is None
    # Rows that scroll past on a terminal show the progress by themselves.
    bar = progress_bar("predicting", wanted=not (is_typed or sys.stdout.isatty()))
    with open_bytes("-" if is_typed else arguments.file) as stream, bar as progress:
        check_stdout(stream.fileno(), arguments.model)
        if is_typed and stream.isatty():
            tell(f"type {listed(recipe.names())} on each line. Ctrl-D ends")
            options = options._replace(encoding=arguments.encoding)
        new = NewTable(chunks_of(stream, options, progress), recipe, options, arguments)
        if is_typed and not (new.named_layout or options.header):
            return _answer_typed(model, recipe, new.options, new.chunks, arguments)
        table = new.table()
        answers = _answers(model, recipe, table, arguments)
        for batch in table.batches(keep_empty=True):
            answers.write(batch)
    for note in table.notes() + answers.converter.notes():
        tell(note)
    if not answers.count:
        raise InputError("the table has no rows to answer")
    return 0


def _answers(model: Any, recipe: Recipe, table: TextTable, arguments: Namespace) -> Answers:
    kind = Readings if arguments.inverse else Answers
    answers = kind(model, recipe, table, _intervals(model, recipe, table, arguments))
    as_in_training(answers.converter, recipe, arguments)
    return answers


def _intervals(
    model: Any, recipe: Recipe, table: TextTable, arguments: Namespace
) -> Intervals | None:
    """The weights are by default in the column that has the name of those of the fit."""
    if not (arguments.interval or arguments.inverse):
        if arguments.level is not None or arguments.weights is not None:
            raise InputError("--level and --weights are only for --interval and --inverse")
        return None
    if not hasattr(model, "predict_interval"):
        raise InputError(f"--interval does not apply to a model of the kind {type(model).__name__}")
    level = confidence_level(0.95 if arguments.level is None else arguments.level)
    text = arguments.weights or recipe.weights
    if arguments.inverse and is_term_of(text, only_feature(model._result)):
        return Intervals(level, text, [])  # The model works it out for each x that it tries.
    text = arguments.weights or (if_present(table, text) if has_prediction_interval(model) else "")
    return Intervals(level, text, columns_in(table, text) if text else [])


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
