"""A table for a saved model, read as the model's own table was: for `predict` and `score`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ..reading.converter import Converter
from ..reading.layout import FileLayout, find_layout, find_named_layout
from ..reading.logs import is_log, read_as_log
from ..reading.messages import InputError, listed
from ..reading.options import Options
from ..reading.source import Chunk, take_sample
from ..reading.table import TextTable
from ..storage import load_with_table, set_reading
from ..tables.terms import names_in
from ..tables.text import counted
from .inputs import options_of
from .recipe import Recipe
from .roles import target_term


def load_for_reading(arguments: Namespace) -> tuple[Any, Recipe, Options]:
    """The saved model, its recipe, and the flags of its fit together with those given now."""
    model, stored = load_with_table(arguments.model)
    recipe = Recipe(model, stored)
    set_reading(model, (), False)  # The cells are read here, by these options.
    model.set_params(unseen=arguments.unseen or model.unseen)
    for column in recipe.features:
        column.not_missing = {*column.categories, *arguments.not_missing} - {*arguments.missing}
        column.takes_unseen = model.unseen == "average"
        if arguments.date_format:
            column.date_format = None
    return model, recipe, recipe.with_flags(options_of(arguments))


class NewTable:
    """The first lines of the input, and what they show. Typed lines are not waited for."""

    def __init__(
        self, chunks: Iterator[Chunk], recipe: Recipe, options: Options, arguments: Namespace
    ) -> None:
        self.recipe, wait = recipe, arguments.file is not None
        sample, self.chunks = take_sample(chunks, wait=wait)
        if is_log(sample, options) and not recipe.splits_moments(sample, options):
            sample, self.chunks = read_as_log(self.chunks, wait=wait)
        # The separator that `fit` was told comes first, but this file may have another.
        found = options._replace(separator=arguments.separator)
        self.options = options if (options.separator or "") in sample.text else found
        self.sample = sample
        self.named_layout = self._named_layout(self.options, found)

    def _named_layout(self, *tries: Options) -> FileLayout | None:
        """By the first of these options that finds a header with the model's names."""
        names, with_header = self.recipe.names(), (x for x in tries if x.header is not False)
        layouts = (find_named_layout(self.sample, self.chunks, x, names) for x in with_header)
        return next(filter(None, layouts), None)

    def table(self, targets: int = 0) -> TextTable:
        """The table, with the recipe's columns pointed at it. So many `targets` may follow them."""
        usual = self.recipe.flags.get("header")
        layout = self.named_layout or find_layout(self.sample, self.chunks, self.options, usual)
        table = TextTable(layout, self.chunks)
        match_columns(table, self.recipe, targets)
        return table


def match_columns(table: TextTable, recipe: Recipe, targets: int) -> None:
    """Point each feature at its column in this table: by name if both sides have names.

    Otherwise take the features in training order, or else the training table's own layout.
    """
    names, start = recipe.names(), int(table.has_labels)
    shape = bool(table.header), table.width, table.separator
    is_as_in_training = shape == (recipe.has_header, recipe.width, recipe.separator)
    if not (absent := [name for name in names if not table.named(name)]):
        recipe.place(map(table.find, names))
    elif table.header and recipe.has_header:
        known = listed(table.names)
        raise InputError(f"the model needs {listed(absent)}, but the columns are {known}")
    elif table.width - start == len(names) + targets and not (targets and is_as_in_training):
        recipe.place(range(start, table.width))
    elif not is_as_in_training:
        raise InputError(
            f"the model needs {counted(len(names), 'column')}, {listed(names)}, but the table has "
            f"{table.width}, and they cannot be matched by name. If that count is wrong, state "
            "the --separator"
        )


def as_in_training(converter: Converter, recipe: Recipe, arguments: Namespace) -> None:
    """Tell a converter how the numbers of a file of the same make are written."""
    table = converter.table
    if table.width == 1 or table.separator == recipe.separator:  # For when no cell shows the mark.
        converter.usual_decimal = recipe.decimal or ("." if table.width == 1 else "")
    numeric = table.find_all(arguments.numeric)
    for column in converter.columns:
        column.drops_flags |= column.position in numeric


def if_present(table: TextTable, text: str) -> str:
    """The name or the term that the fit was given, if the table has its columns. Else empty."""
    names = names_in(text) if target_term(table, [text]) else [text]
    return text if all(map(table.named, names)) else ""
