"""The tests that the flags of `fit` ask for, and `purefit compare`."""

from __future__ import annotations

import csv
import json
import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ..models.outputs import one_or_each
from ..models.summary import finite
from ..reading.messages import InputError, listed, quoted
from ..tables.cells import number_in
from ..tables.text import label_text, printable
from ..tables.text_kinds import normal
from .report import Finding, is_classifier, plain, wrap
from .roles import Roles


def summary_of(model: Any, against: str | None) -> Any:
    if against is None:
        return model.summary()
    if not is_classifier(model):
        raise InputError("--against applies only to --model logistic")
    labels = {label_text(label): label for label in plain(model.classes_)}
    if against not in labels:
        raise InputError(
            f"--against names {quoted(against)}, but the classes are {listed([*labels])}"
        )
    return model.summary(against=labels[against])


def findings_of(summary: Any, data: Roles, arguments: Namespace) -> Iterator[Finding]:
    if arguments.anova:
        table = summary.anova()
        values = {name: finite(column) for name, column in table.items()}
        yield Finding("anova", values, [f"Type II tests, by {_statistic(summary)}:", str(table)])
    if arguments.test:
        values, lines = zip(*(_joint_test(summary, data, text) for text in arguments.test))
        yield Finding("tests", values, [line for each in lines for line in each])
    if arguments.contrast:
        values, lines = zip(*(_contrast(summary, text) for text in arguments.contrast))
        yield Finding("contrasts", values, [line for each in lines for line in each])


def _statistic(summary: Any) -> str:
    return "F" if summary._statistic == "t" else "chi-squared"


def _split(text: str) -> list[str]:
    """At the commas, but for those in quotes and the one in a spline."""
    hidden = re.sub(r"(spline\s*\([^()]*),", "\\1\x1f", text)
    return [part.replace("\x1f", ",") for part in next(csv.reader([hidden]))]


def _joint_test(summary: Any, data: Roles, text: str) -> tuple[dict[str, Any], list[str]]:
    """Of one term, or several apart by commas. A column may be named as for any other flag."""
    features = {column.position: column.name for column in data.features}

    def term(name: str) -> str:
        is_column = name not in summary.names and (data.table.named(name) or name.isdecimal())
        return features.get(data.table.find(name), name) if is_column else name

    is_one = text in summary.names or data.table.named(text)
    terms = [term(x.strip()) for x in ([text] if is_one else _split(normal(text)))]
    found, lines = summary.test(*terms), []
    results = found if isinstance(found, list) else [found]
    for target, (statistic, p_value) in zip(data.targets, results):
        opening = f"For {target.name}, test that" if len(data.targets) > 1 else "Test that"
        figures = f"{_statistic(summary)} = {statistic:.6g}, p = {p_value:.2g}"
        lines += wrap([opening, *(f"{term} =" for term in terms), "0:", figures])
    statistic, p_value = (one_or_each(finite(each)) for each in zip(*results))
    return {"terms": terms, "statistic": statistic, "p_value": p_value}, lines


def _contrast(summary: Any, text: str) -> tuple[dict[str, Any], list[str]]:
    """Of text like "race=black=1,race=hisp=-1", which may end in a value, as in ":0.5"."""
    parts, colon, end = text.rpartition(":")
    value = number_in(end) if colon else None
    pairs = (part.rpartition("=") for part in _split(text if value is None else parts))
    weights = {name.strip(): number_in(weight) for name, _, weight in pairs}
    if not weights or "" in weights or None in weights.values():
        raise InputError(f"--contrast takes terms with weights, as in a=1,b=-1, not {quoted(text)}")
    found = summary.contrast(weights, value or 0.0)
    results = found if isinstance(found, list) else [found]
    figures = {
        name: one_or_each(finite(each)) for name, each in zip(results[0].fields, zip(*results))
    }
    lines = [printable(f"Contrast {text}"), *(f"    {result}" for result in results)]
    return {"weights": weights, "value": value or 0.0, **figures}, lines


def run(arguments: Namespace) -> int:
    from ..models.comparison import compare
    from ..storage import load

    small, large = map(load, arguments.models)
    found = compare(small, large)
    results = found if isinstance(found, list) else [found]
    statistic, p_value = (one_or_each(finite(each)) for each in zip(*results))
    name = _statistic(large.summary())
    lines = (f"{name} = {statistic:.6g}, p = {p_value:.2g}" for statistic, p_value in results)
    as_json = json.dumps({"statistic": statistic, "p_value": p_value}, indent=2)
    print(as_json if arguments.json else "\n".join(lines))
    return 0
