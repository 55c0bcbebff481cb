"""`purefit fit`: read a table, fit a model, and show or store the result."""

from __future__ import annotations

import importlib
import io
import sys
import warnings
from argparse import Namespace
from typing import Any

from ..tables.categories import Categorical
from ..tables.layout import evaluate_term
from ..tables.terms import names_in
from . import doubts, report
from .arguments import MODELS, PARAMETERS, SWITCHES, Options, flag_for
from .columns import Column
from .dataset import Dataset
from .layout import find_layout
from .logs import is_log, read_as_log
from .messages import InputError, by_line, progress_bar, quoted, tell
from .outputs import check_outputs, check_stdout, is_stdout, write
from .source import open_bytes, read_chunks, take_sample
from .table import TextTable

AUDIT_FAILED = 3


def run(arguments: Namespace) -> int:
    model = _build_model(arguments)
    with open_bytes(arguments.file) as stream:
        paths = {f"--{name}": getattr(arguments, name) for name in ("save", "plot", "residuals")}
        check_outputs(paths, stream.fileno(), prints_json=arguments.json)
        check_stdout(stream.fileno())
        data = read_table(stream, arguments)
    given = _fit(model, data)
    summary = model.summary()
    tests = [report.joint_test(summary, data, text) for text in arguments.test]
    checked = _audit(model, data, *given) if arguments.audit else None
    if arguments.json:
        result = report.as_json(arguments.model, model, data, summary, tests, checked)
    else:
        result = report.as_text(model, data, summary, tests, checked)
    files = {}  # None is written until all are made.
    if arguments.plot is not None:
        from .plot import draw

        files[arguments.plot] = draw(model, data)
    if arguments.residuals is not None:
        from .residuals import as_table

        with by_line(data.line_of):
            files[arguments.residuals] = as_table(model, data, summary, *given)
    if arguments.save is not None:
        from ..storage import as_text
        from .recipe import to_json

        files[arguments.save] = as_text(model, to_json(data))
    # An output that takes standard output has it to itself.
    report_stream = sys.stderr if any(map(is_stdout, files)) else sys.stdout
    for path, text in files.items():
        write(path, text)
    for note in data.notes + data.table.notes():
        tell(note)
    report_stream.write(result + "\n")
    return 0 if checked is None or checked.passed else AUDIT_FAILED


def read_table(stream: io.BufferedReader, arguments: Namespace) -> Dataset:
    options = Options.from_flags(arguments)
    with progress_bar("reading") as progress:
        sample, chunks = take_sample(read_chunks(stream, options, progress))
        if joins := is_log(sample, options):
            sample, chunks = read_as_log(chunks)
        table = TextTable(find_layout(sample, chunks, options), chunks, is_log=joins)
        data = Dataset(table, arguments)
        data.read(table.batches())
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
    if arguments.exposure and arguments.model != "poisson":
        raise InputError("--exposure applies only to --model poisson")
    if arguments.groups:
        if "errors" not in model.get_params():
            raise InputError("--groups applies only to --model linear, logistic and poisson")
        if given.setdefault("errors", "cluster") != "cluster":
            raise InputError(f"--groups gives clustered errors, and not --errors {given['errors']}")
    elif given.get("errors") == "cluster":
        raise InputError("--errors cluster needs the column of each row's cluster: --groups COL")
    return model.set_params(**given)


def _fit(model: Any, data: Dataset) -> tuple[Any, Any, dict[str, Any]]:
    """Returns what the model was given: X, y and the keywords."""
    X = {column.name: column.for_model(column.values) for column in data.features}
    per_row = {keyword: column.values for keyword, column in data.per_row.items()}
    names = {column.position: column.name for column in data.features}
    for position in data.baselines.keys() - names.keys():
        raise InputError(f"--baseline names {data.table.describe(position)}, which is no feature")
    if data.baselines:
        model.set_params(baseline={names[p]: category for p, category in data.baselines.items()})
    with warnings.catch_warnings(record=True) as caught, progress_bar("fitting") as progress:
        warnings.simplefilter("always")
        with by_line(data.line_of):
            y = _target(model, data)
            model.fit(X, y, **per_row, progress=progress)
    for feature in model.features_:
        if not feature.column_names():
            data.notes.append(f"left out {quoted(feature.name)}, which holds only one category")
    for warning in caught:
        tell(f"warning: {warning.message}")
    return X, y, per_row


def _audit(model: Any, data: Dataset, X: Any, y: Any, per_row: dict[str, Any]) -> Any:
    from ..auditing import audit

    with by_line(data.line_of):
        return audit(model, X, y, **per_row)


def _target(model: Any, data: Dataset) -> Any:
    if data.term:  # Its value takes the place of the columns that it names.
        X = {name: c.for_model(c.values) for name, c in zip(names_in(data.term), data.targets)}
        data.targets = [Column(data.term, data.targets[0].position)]
        data.targets[0].values.extend(evaluate_term(data.term, X))
    first, *others = data.targets
    if report.is_classifier(model):
        if others:
            raise InputError("--model logistic takes one --target")
        labels = Categorical(first.values, first.categories, ordered=False)
        return labels if first.categories else first.values
    for column in data.targets:
        for category in column.categories:
            raise InputError(
                f"{data.place(column, 0)}: the target holds text, such as {quoted(category)}. "
                "Classify it with --model logistic, or choose another column with --target"
            )
    return {column.name: column.values for column in data.targets} if others else first.values
