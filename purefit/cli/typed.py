"""Lines of features with no header, each answered as soon as it arrives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .answers import Answers
from .convert import Converter
from .layout import Layout
from .messages import InputError, counted, listed, tell
from .numbers import is_number
from .recipe import Recipe
from .rows import WHITE_SPACE, Row, split_rows
from .source import Chunk
from .table import Options, Table

# A person who mistypes tries again. So many bad lines in a row are the wrong file in a pipe.
_MAX_FAULTS_IN_A_ROW = 10


def answer_typed(model: Any, recipe: Recipe, options: Options, chunks: Iterator[Chunk]) -> int:
    """A bad line gets a message and the next is still answered. The status is then 1."""
    for position, column in enumerate(recipe.features):
        column.position = position
    table = Table(Layout(WHITE_SPACE, recipe.names(), False, 1), Chunk(1, ""), chunks)
    answers = Answers(model, recipe, Converter(table, recipe.features, options))
    # One typed line is too little to learn a notation from.
    answers.converter.notation = answers.converter.notation._replace(decimal=options.decimal or ".")
    status = faults = 0
    for chunk in table.chunks:
        for fault in _answer(answers, chunk):
            faults = faults + 1 if fault else 0
            if fault:
                status = 1
                tell(f"error: {fault}")
            if faults == _MAX_FAULTS_IN_A_ROW:
                raise InputError(f"stopped after {faults} bad lines in a row")
    for note in answers.converter.notes():
        tell(note)
    return status


def _answer(answers: Answers, chunk: Chunk) -> Iterator[InputError | None]:
    """Answer all lines at once if that works, and else each half, to find the bad ones."""
    lines = chunk.lines()
    converter = answers.converter
    dropped = converter.dropped
    try:
        typed = [Chunk(n, text + "\n") for n, text in enumerate(lines, chunk.line) if text.strip()]
        answers.write([_split(line, answers.recipe, converter.options) for line in typed])
    except InputError as fault:
        converter.dropped = dropped
        if len(lines) == 1:
            yield fault
            return
        half = len(lines) // 2
        yield from _answer(answers, Chunk(chunk.line, "\n".join(lines[:half]) + "\n"))
        yield from _answer(answers, Chunk(chunk.line + half, "\n".join(lines[half:]) + "\n"))
    else:
        yield None


def _split(line: Chunk, recipe: Recipe, options: Options) -> Row:
    """Split a line in the first way that gives one cell per feature."""
    commas = "" if options.decimal == "," else ","
    separators = options.separator or "\t;" + commas + WHITE_SPACE
    ways = [(line, separator) for separator in separators if separator in line.text]
    if not options.separator:
        mixed = line.text.replace(",", " ") if commas else line.text
        ways.append((line._replace(text=mixed), WHITE_SPACE))
    for text, separator in [*ways, (line, "\t")]:
        for row in split_rows(text, separator, strict=False):
            # Here a space parts values, so "1 234" is two of them.
            is_joined = any(" " in cell and is_number(cell) for cell in row.cells)
            if len(row.cells) == len(recipe.features) and not is_joined:
                return row
    raise InputError(
        f"line {line.line}: give {counted(len(recipe.features), 'value')}, "
        f"apart by spaces or commas: {listed(recipe.names())}"
    )
