"""`purefit score`: how well a saved model predicts a table that has the targets too."""

from __future__ import annotations

import itertools
import json
from argparse import Namespace
from typing import Any

from ..models.summary import finite
from ..reading import doubts
from ..reading.columns import Column
from ..reading.dataset import Dataset, StatedKinds
from ..reading.messages import InputError, listed
from ..reading.table import TextTable
from ..tables.frame import check_taken
from ..tables.named import check_same_target
from ..tables.terms import names_in
from ..tables.text_kinds import NUMBER, TEXT
from .inputs import chunks_of, open_bytes
from .messages import by_line, progress_bar, tell
from .new_table import NewTable, as_in_training, if_present, load_for_reading
from .outputs import check_stdout
from .recipe import Recipe
from .report import is_classifier, plain
from .roles import columns_in, target_of, target_term, values_of


def run(arguments: Namespace) -> int:
    model, recipe, options = load_for_reading(arguments)
    options = options._replace(drop_missing=options.drop_missing or model.missing == "drop")
    if arguments.exposure:
        recipe.exposure = []
    with open_bytes(arguments.file) as stream, progress_bar("reading") as progress:
        check_stdout(stream.fileno(), arguments.model)
        new = NewTable(chunks_of(stream, options, progress), recipe, options, arguments)
        table = new.table(model._latest.training.targets)
        term = target_term(table, arguments.target or recipe.targets)
        targets = _targets(model, recipe, table, names_in(term) if term else arguments.target)
        exposure = "".join(column.name for column in recipe.exposure)
        texts = {
            "sample_weight": arguments.weights or if_present(table, recipe.weights),
            "exposure": arguments.exposure or if_present(table, exposure),
            "trials": arguments.trials or recipe.trials,
        }
        per_row = {key: columns_in(table, text) for key, text in texts.items() if text}
        if recipe.exposure and "exposure" not in per_row:  # It has been found by its position.
            texts["exposure"], per_row["exposure"] = exposure, recipe.exposure
        data = Dataset(table, [*recipe.features, *targets, *itertools.chain(*per_row.values())])
        as_in_training(data.converter, recipe, arguments)
        data.read()
    doubts.check(data, arguments.keep_totals)
    with by_line(data.line_of):
        X = recipe.features_for(model, [column.values for column in recipe.features])
        y = target_of(data, targets, term, is_classifier(model) and "trials" not in per_row)
        if isinstance(y, dict):  # They come in the model's order, whatever they are called here.
            y = list(zip(*y.values()))
        beside = {k: values_of(texts[k], cs, [c.values for c in cs]) for k, cs in per_row.items()}
        check_taken(model, exposure=beside.get("exposure"), trials=beside.get("trials"))
        check_same_target(term or targets[0].name, recipe.targets)
        found = model.evaluate(X, y, **beside)
    found["n_dropped"] = table.dropped
    for note in table.notes() + data.converter.notes():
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
        kind = TEXT if isinstance(plain(model.classes_)[0], (str, bool)) else NUMBER
    return [StatedKinds(table, [], []).column(position, "y", kind) for position in positions]
