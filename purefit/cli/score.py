"""`purefit score`: how well a saved model predicts a table that has the targets too."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

from ..models.summary import finite
from ..reading import doubts
from ..reading.columns import Column
from ..reading.dataset import Dataset, StatedKinds
from ..reading.messages import InputError, listed
from ..reading.table import TextTable
from ..tables.terms import names_in
from ..tables.text_kinds import NUMBER, TEXT
from .inputs import chunks_of, open_bytes
from .messages import by_line, progress_bar, tell
from .new_table import NewTable, as_in_training, load_for_reading
from .outputs import check_stdout
from .recipe import Recipe
from .report import is_classifier
from .roles import target_of, target_term


def run(arguments: Namespace) -> int:
    model, recipe, options = load_for_reading(arguments)
    options = options._replace(drop_missing=options.drop_missing or model.missing == "drop")
    with open_bytes(arguments.file) as stream, progress_bar("reading") as progress:
        check_stdout(stream.fileno(), arguments.model)
        new = NewTable(chunks_of(stream, options, progress), recipe, options, arguments)
        table = new.table(model._latest.training.targets)
        term = target_term(table, arguments.target or recipe.targets)
        targets = _targets(model, recipe, table, names_in(term) if term else arguments.target)
        per_row = dict(zip(["exposure"], recipe.exposure))
        if name := arguments.weights or (recipe.weights if table.named(recipe.weights) else ""):
            per_row["sample_weight"] = Column(name, table.find(name), NUMBER)
        data = Dataset(table, [*recipe.features, *targets, *per_row.values()])
        as_in_training(data.converter, recipe, arguments)
        data.read()
    doubts.check(data, arguments.keep_totals)
    with by_line(data.line_of):
        X = recipe.features_for(model, [column.values for column in recipe.features])
        y = target_of(data, targets, term, is_classifier(model))
        if isinstance(y, dict):  # They come in the model's order, whatever they are called here.
            y = list(zip(*y.values()))
        found = model.evaluate(X, y, **{key: column.values for key, column in per_row.items()})
    found["n_dropped"] = table.dropped
    for note in table.notes():
        tell(note)
    figures = {name: finite(value) for name, value in found.items()}
    print(json.dumps(figures, indent=2, allow_nan=False) if arguments.json else found)
    return 0


def _targets(model: Any, recipe: Recipe, table: TextTable, named: list[str]) -> list[Column]:
    """The columns that are named; else those of the fit; else, without names, the last ones."""
    count, features = model._latest.training.targets, {c.position for c in recipe.columns()}
    others = [p for p in range(table.has_labels, table.width) if p not in features]
    if named:
        positions = table.find_all(named)
    elif recipe.targets and table.header and recipe.has_header:
        if absent := [name for name in recipe.targets if not table.named(name)]:
            raise InputError(f"the table lacks the target {listed(absent)}. Name it with --target")
        positions = list(map(table.find, recipe.targets))
    elif len(others) == count:
        positions = others
    else:
        raise InputError("it is not clear which column was to be predicted. Name it with --target")
    kind = ""
    if is_classifier(model):
        kind = TEXT if isinstance(model.classes_[0], str) else NUMBER
    return [StatedKinds(table, [], []).column(position, "y", kind) for position in positions]
