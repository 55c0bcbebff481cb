"""`purefit fit`: read a table, fit a model, and show or store the result."""

from __future__ import annotations

import importlib
import io
import sys
import warnings
from argparse import Namespace
from typing import Any

from ..models.summary import finite
from ..reading import doubts
from ..reading.columns import Column
from ..reading.messages import InputError, quoted
from ..reading.table import open_text_table
from ..tables.frame import Arguments
from ..tables.text import figure
from . import report
from .arguments import MODELS, PARAMETERS, SWITCHES, flag_for
from .hypotheses import findings_of, summary_of
from .inputs import chunks_of, open_bytes, options_of
from .messages import by_line, progress_bar, tell
from .outputs import check_outputs, check_stdout, is_stdout, write
from .roles import Roles, target_of, values_of

AUDIT_FAILED = 3


def run(arguments: Namespace) -> int:
    model = _build_model(arguments)
    with open_bytes(arguments.file) as stream:
        paths = {f"--{name}": getattr(arguments, name) for name in ("save", "plot", "residuals")}
        check_outputs(paths, stream.fileno(), prints_json=arguments.json)
        check_stdout(stream.fileno())
        data = read_table(stream, arguments)
    given = _fit(model, data)
    summary = summary_of(model, arguments.against)
    findings = list(findings_of(summary, data, arguments))
    with by_line(data.line_of):
        if arguments.durbin_watson:
            findings.append(_durbin_watson(model, *given))
        if arguments.audit:
            findings.append(_audit(model, *given))
    if arguments.json:
        result = report.as_json(arguments.model, model, data, summary, findings)
    else:
        result = report.as_text(model, data, summary, findings)
    files = {}  # None is written until all are made.
    if arguments.plot is not None:
        with by_line(data.line_of):
            files[arguments.plot] = _picture(model, data, arguments, *given)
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
    return AUDIT_FAILED if arguments.audit and not findings[-1].value["passed"] else 0


def read_table(stream: io.BufferedReader, arguments: Namespace) -> Roles:
    options = options_of(arguments)
    with progress_bar("reading") as progress:
        data = Roles(open_text_table(chunks_of(stream, options, progress), options), arguments)
        data.read()
    doubts.check(data, arguments.keep_totals)
    return data


def _build_model(arguments: Namespace) -> Any:
    model = getattr(importlib.import_module("..", __package__), MODELS[arguments.model])()
    known = (*PARAMETERS, *SWITCHES, "terms")
    given = {name: value for name, value in vars(arguments).items() if name in known}
    for name in given:
        if name not in model.get_params():
            flags = ", ".join(flag_for(x) for x in model.get_params() if x != "missing")
            raise InputError(
                f"{flag_for(name)} does not apply to --model {arguments.model}, which takes {flags}"
            )
    if (arguments.plot_kind or arguments.no_residual_panel) and arguments.plot is None:
        raise InputError("--plot-kind and --no-residual-panel are only for --plot")
    for name in "exposure", "trials":
        if getattr(arguments, name) and name not in model.fit.__kwdefaults__:
            models = "logistic" if name == "trials" else "poisson, negative-binomial and gamma"
            raise InputError(f"--{name} applies only to --model {models}")
    if arguments.groups:
        if "errors" not in model.get_params():
            raise InputError("--groups applies only to the models that have --errors")
        if given.setdefault("errors", "cluster") != "cluster":
            raise InputError(f"--groups gives clustered errors, and not --errors {given['errors']}")
    elif given.get("errors") == "cluster":
        raise InputError("--errors cluster needs the column of each row's cluster: --groups COL")
    return model.set_params(**given)


def _fit(model: Any, data: Roles) -> tuple[Any, Any, dict[str, Any]]:
    """Returns what the model was given: X, y and the keywords."""
    X = {column.name: column.for_model(column.values) for column in data.features}
    if data.weight_term:
        weights = data.per_row["sample_weight"] = Column(
            data.weight_term, data.in_weights[0].position
        )
        with by_line(data.line_of):
            parts = [column.values for column in data.in_weights]
            weights.values.extend(values_of(data.weight_term, data.in_weights, parts))
    per_row = {keyword: column.values for keyword, column in data.per_row.items()}
    names = {column.position: column.name for column in data.features}
    for position in data.baselines.keys() - names.keys():
        raise InputError(f"--baseline names {data.table.describe(position)}, which is no feature")
    if data.baselines:
        model.set_params(baseline={names[p]: category for p, category in data.baselines.items()})
    with warnings.catch_warnings(record=True) as caught, progress_bar("fitting") as progress:
        warnings.simplefilter("always")
        with by_line(data.line_of):
            has_labels = report.is_classifier(model) and "trials" not in per_row
            y = target_of(data, data.targets, data.term, has_labels)
            model.fit(X, y, **per_row, progress=progress)
    model._count_dropped(data.table.dropped)
    if data.weight_term:
        model._name_weights(data.weight_term)
    if data.term:  # Its value takes the place of the columns that it names.
        data.targets = [Column(data.term, data.targets[0].position)]
        data.targets[0].values.extend(y)
    for feature in model.features_:
        if not feature.column_names():
            data.notes.append(f"left out {quoted(feature.name)}, which holds only one category")
    for warning in caught:
        tell(f"warning: {warning.message}")
    return X, y, per_row


def _durbin_watson(model: Any, X: Any, y: Any, per_row: dict[str, Any]) -> report.Finding:
    if not hasattr(model, "diagnostics"):
        raise InputError("--durbin-watson needs a model with standard errors")
    found = model.diagnostics(X, y, **per_row).durbin_watson
    shown = ", ".join(figure(d, 6) for d in (found if isinstance(found, list) else [found]))
    return report.Finding("durbin_watson", finite(found), [f"Durbin-Watson: {shown}"])


def _audit(model: Any, X: Any, y: Any, per_row: dict[str, Any]) -> report.Finding:
    from ..auditing import audit

    checked = audit(model, X, y, **per_row)
    return report.Finding("audit", checked.as_dict(), [str(checked)])


def _picture(
    model: Any, data: Roles, arguments: Namespace, X: Any, y: Any, per_row: dict[str, Any]
) -> str:
    """Unless its kinds are named, it shows the fit, and any path or descent that led to it."""
    from ..plots import draw
    from ..plots.rows import Captions

    kinds = ["fit"] + ["path"] * hasattr(model, "path_")
    kinds += ["loss"] * (getattr(model, "learning_rate_", None) is not None)
    captions = Captions(
        target_names=[column.name for column in data.targets],
        date_kinds=[] if report.is_classifier(model) else [c.date_kind for c in data.targets],
        row_name=lambda row: f"line {data.line_of(row)}",
    )
    given = Arguments(X, y, **per_row)
    residual_panel = not arguments.no_residual_panel
    return draw(model, given, arguments.plot_kind or kinds, residual_panel, captions).svg
