"""`purefit fit`: read a table, fit a model, and show or store the result."""

from __future__ import annotations

import importlib
import io
import sys
import warnings
from argparse import Namespace
from typing import Any

from .. import DataError
from ..tables.categories import Categorical
from . import doubts, report
from .arguments import MODELS, PARAMETERS, SWITCHES, Options, flag_for
from .cells import TEXT
from .dataset import Dataset
from .layout import find_layout, take_sample
from .messages import InputError, progress_bar, quoted, tell
from .outputs import check_outputs, check_stdout
from .results import is_classifier
from .source import open_bytes, read_chunks
from .table import Table


def run(arguments: Namespace) -> int:
    model = _build_model(arguments)
    with open_bytes(arguments.file) as stream:
        check_outputs({"--save": arguments.save, "--plot": arguments.plot}, stream.fileno())
        check_stdout(stream.fileno())
        data = read_table(stream, arguments)
    _fit(model, data)
    as_json = arguments.json
    result = (
        report.as_json(arguments.model, model, data) if as_json else report.as_text(model, data)
    )
    if arguments.plot is not None:
        from ..storage import write_atomically
        from .plot import draw

        write_atomically(arguments.plot, draw(model, data))
    if arguments.save is not None:
        from ..storage import save
        from .recipe import to_json

        save(model, arguments.save, table=to_json(data))
    for note in data.notes():
        tell(note)
    sys.stdout.write(result + "\n")
    return 0


def read_table(stream: io.BufferedReader, arguments: Namespace) -> Dataset:
    options = Options.from_flags(arguments)
    with progress_bar("reading") as progress:
        sample, chunks = take_sample(read_chunks(stream, options, progress))
        table = Table(find_layout(sample, options))
        data = Dataset(table, arguments)
        data.read(table.batches(chunks))
    doubts.check(data, arguments.keep_totals)
    return data


def _build_model(arguments: Namespace) -> Any:
    model = getattr(importlib.import_module("..", __package__), MODELS[arguments.model])()
    known = (*PARAMETERS, *SWITCHES, "terms")
    given = {name: value for name, value in vars(arguments).items() if name in known}
    for name in given:
        if name not in model.get_params():
            flags = ", ".join(map(flag_for, model.get_params()))
            raise InputError(
                f"{flag_for(name)} does not apply to --model {arguments.model}, which takes {flags}"
            )
    return model.set_params(**given)


def _fit(model: Any, data: Dataset) -> None:
    X = {column.name: column.for_model(data.values[column]) for column in data.features}
    weights = data.values[data.weights[0]] if data.weights else None
    if data.baselines:
        names = {column.position: column.name for column in data.features}
        for position in data.baselines.keys() - names.keys():
            raise InputError(
                f"--baseline names {data.table.describe(position)}, which is no feature"
            )
        model.set_params(baseline={names[p]: category for p, category in data.baselines.items()})
    with warnings.catch_warnings(record=True) as caught, progress_bar("fitting") as progress:
        warnings.simplefilter("always")
        try:
            data.apply_target_term()
            model.fit(X, _target(model, data), weights, progress=progress)
        except DataError as error:
            if error.row is None:
                raise
            raise InputError(f"line {data.line_of(error.row)}: {error.reason}") from None
        except TypeError as error:  # a word for a parameter that takes only numbers
            raise InputError(str(error)) from None
    for warning in caught:
        tell(f"warning: {warning.message}")


def _target(model: Any, data: Dataset) -> Any:
    first, *others = data.targets
    if is_classifier(model):
        if others:
            raise InputError("--model logistic takes one --target")
        values = data.values[first]
        return Categorical(values, first.categories, False) if first.kind == TEXT else values
    for column in data.targets:
        if column.kind == TEXT:
            raise InputError(
                f"{data.place(column, 0)}: the target holds text, such as "
                f"{quoted(next(iter(column.categories)))}. Classify it with --model logistic, "
                "or choose another column with --target"
            )
    return {c.name: data.values[c] for c in data.targets} if others else data.values[first]
