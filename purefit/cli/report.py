"""A fitted model, as text for a person or as JSON for a program."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

from ..models.summary import finite
from ..reading.columns import Column
from ..reading.messages import quoted
from ..tables.text import WIDTH, label_text, printable
from .roles import Roles

#: With more terms than this, the table of coefficients is easier to read than their equation.
LONGEST_EQUATION = 30
#: With more baselines than this, they share their lines.
FEW_BASELINES = 5
_FITTED = ("alpha_", "gamma_", "tau_", "learning_rate_", "n_iter_", "rank_", "theta_", "scale_")
_UNITS = {
    "date": "days since 1970-01-01",
    "zoned": "days since 1970-01-01 UTC",
    "time": "days since midnight",
}


def is_classifier(model: Any) -> bool:
    return hasattr(model, "predict_proba")


def is_generalised(model: Any) -> bool:
    return hasattr(model, "gamma")


def has_prediction_interval(model: Any) -> bool:
    """The others have an interval for their fit, but none for a new row."""
    return not any(hasattr(model, name) for name in ("gamma", "loss", "quantile"))


def plain(value: Any) -> Any:
    """A list in place of the array that a classifier gives once scikit-learn is loaded."""
    return value.tolist() if hasattr(value, "tolist") else value


def predicted_columns(predictions: Any) -> list[Sequence[float]]:
    """What a model has predicted, as one column for each value in a row."""
    rows = plain(predictions)
    return list(zip(*rows)) if isinstance(rows[0], (list, tuple)) else [rows]


def interval_columns(intervals: Any) -> list[list[Sequence[float]]]:
    """The lows and the highs of what `predict_interval` gave, for each target."""
    rows = plain(intervals)
    targets = zip(*rows) if isinstance(rows[0][0], (list, tuple)) else [rows]
    return [list(zip(*pairs)) for pairs in targets]


def observed(model: Any, targets: list[Column]) -> list[Column]:
    """The targets, or the classes as columns of 0 and 1. Of two, the first mirrors the second."""
    if not is_classifier(model):
        return targets
    (target,), outputs, classes = targets, [], plain(model.classes_)
    for label in classes[len(classes) == 2 :]:
        outputs.append(Column(f"P({target.name}={label_text(label)})", target.position))
        code = target.categories.get(label, label)
        outputs[-1].values.extend(float(y == code) for y in target.values)
    return outputs


class Finding(NamedTuple):
    """Something that a flag has asked for besides the summary."""

    key: str  # In the JSON object.
    value: Any
    lines: list[str]  # For the report.


def as_text(model: Any, data: Roles, summary: Any, findings: list[Finding]) -> str:
    equations = _equations(model, data)
    parts = [
        equations and equations + _caution(model, data),
        _legend(model, data),
        [str(summary)],
        *(finding.lines for finding in findings),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def as_json(name: str, model: Any, data: Roles, summary: Any, findings: list[Finding]) -> str:
    """With several targets or over two classes, each coefficient is a list in their order."""
    import json

    result: dict[str, Any] = {
        "model": name,
        "targets": [column.name for column in data.targets],
        "features": [name for feature in model.features_ for name in feature.column_names()],
        "rows": data.rows,
        "dropped_rows": data.table.dropped,
    }
    if is_classifier(model):
        result["classes"] = [int(c) if isinstance(c, float) else c for c in plain(model.classes_)]
    if hasattr(model, "coef_"):
        intercepts, rows = _coefficients(model)
        is_single = len(rows) == 1
        result["intercept"] = intercepts[0] if is_single else intercepts
        result["coefficients"] = dict(zip(model.term_names_, rows[0] if is_single else zip(*rows)))
    result.update(
        {key[:-1]: finite(plain(getattr(model, key))) for key in _FITTED if hasattr(model, key)}
    )
    result["parameters"] = model.get_params()
    result["summary"] = figures = summary.as_dict()
    for key in figures.keys() & {"odds_ratios", "rate_ratios"}:
        ratios = list(zip(*figures[key])) if isinstance(figures[key][0], list) else figures[key]
        result[key] = dict(zip(model.term_names_, ratios[model.fit_intercept :]))
    result.update({finding.key: finding.value for finding in findings})
    return json.dumps(result, indent=2, allow_nan=False)


def _coefficients(model: Any) -> tuple[list[float], list[list[float]]]:
    """An intercept and a row of coefficients for each equation."""
    intercept, coef = plain(model.intercept_), plain(model.coef_)
    rows = coef if isinstance(coef[0], list) else [coef]
    return intercept if isinstance(intercept, list) else [intercept] * len(rows), rows


def _equations(model: Any, data: Roles) -> list[str]:
    if not hasattr(model, "coef_"):
        return []
    lines = []
    for left, intercept, row in zip(_left_sides(model, data), *_coefficients(model)):
        terms = [(intercept, "")] + [(c, f" * {name}") for c, name in zip(row, model.term_names_)]
        parts = [f"{'-' if c < 0 else '+'} {abs(c):.6g}{factor}" for c, factor in terms if c]
        if len(parts) > LONGEST_EQUATION:
            return []
        first, *rest = parts or ["+ 0"]
        lines += wrap([f"{left} = {first[0].strip('+')}{first[2:]}", *rest])
    return lines


def _caution(model: Any, data: Roles) -> list[str]:
    """Of six digits, an intercept a thousand times the target leaves three at most."""
    if is_classifier(model) or not hasattr(model, "coef_"):
        return []
    for column, intercept in zip(data.targets, _coefficients(model)[0]):
        if intercept and all(1000 * abs(y) < abs(intercept) for y in column.values):
            return ["The terms nearly cancel: compute with purefit predict, not from these digits."]
    return []


def _left_sides(model: Any, data: Roles) -> list[str]:
    names = [column.name for column in data.targets]
    if not is_generalised(model):
        return names
    score = model.family_.link.score_name
    if not is_classifier(model):
        per = f" / {data.per_row['exposure'].name}" if "exposure" in data.per_row else ""
        return [f"{score}(mean({names[0]}){per})"]
    if "trials" in data.per_row:
        return [f"{score}({names[0]} / {data.per_row['trials'].name})"]
    classes = [f"{names[0]}={label_text(label)}" for label in plain(model.classes_)]
    if len(classes) == 2:
        return [f"{score}({classes[1]})"]
    return [f"score({label})" for label in classes]


def wrap(parts: list[str]) -> list[str]:
    """Fill lines without breaking a term."""
    lines = [printable(parts[0])]
    for part in map(printable, parts[1:]):
        if len(lines[-1]) + 1 + len(part) > WIDTH:
            lines.append("   ")
        lines[-1] += " " + part
    return lines


def _legend(model: Any, data: Roles) -> list[str]:
    """How the columns that were not bare numbers have been turned into them."""
    units = {column.name: _UNITS.get(column.date_kind, column.symbol) for column in data.columns}
    lines = [f"{name} is in {unit}" for name, unit in units.items() if unit]
    features = model.features_
    if hasattr(model, "coef_"):  # A penalty may have left some out.
        used = map(any, zip(*_coefficients(model)[1]))
        kept = {factor.feature for term in compress(model.factors_, used) for factor in term}
        features = [features[j] for j in sorted(kept)]
    baselines = {f.name: quoted(str(f.baseline)) for f in features if f.baseline is not None}
    if len(baselines) > FEW_BASELINES:
        pairs = [f"{name}={baseline}" for name, baseline in baselines.items()]
        return [*map(printable, lines), *wrap(["Baselines:", *pairs])]
    lines += [f"{name} is compared with its baseline, {x}" for name, x in baselines.items()]
    return list(map(printable, lines))
