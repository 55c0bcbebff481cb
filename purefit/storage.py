"""Save and load models as strict JSON. Loading runs no code from the file."""

from __future__ import annotations

import json
import os

from .files import write_atomically
from .saved.fields import FORMAT, Fields
from .saved.reading import reading_in, with_reading
from .saved.results import of_result, to_result
from .tables.categories import category

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Union

    from .models.base import Model

    FilePath = Union[str, os.PathLike[str]]

MODELS = (
    "LinearRegression",
    "Ridge",
    "Lasso",
    "ElasticNet",
    "GradientDescentRegressor",
    "LogisticRegression",
    "PoissonRegression",
    "NegativeBinomialRegression",
    "GammaRegression",
    "RobustRegression",
    "QuantileRegression",
    "LocallyWeightedRegression",
    "Lowess",
)
#: purefit's own files nest 6 deep.
DEEPEST = 20


def model_class(name: str) -> Any:
    return getattr(__import__("", globals(), None, [name], 1), name)


def save(model: Model, path: FilePath) -> None:
    """Write a fitted model."""
    write_atomically(path, as_text(model, None))


def as_text(model: Model, table: dict[str, Any] | None) -> str:
    """A fitted model as JSON. The command line adds `table`: how it read the columns."""
    name = type(model).__name__
    if name not in MODELS or type(model) is not model_class(name):
        raise TypeError(f"only purefit's own models can be saved, not a {name}")
    fit = of_result(model._latest)
    if fit.get("classes") is not None:
        fit["classes"] = [for_json(label) for label in fit["classes"]]
        if not are_labels(fit["classes"]):
            raise TypeError("only labels that are text or numbers can be saved: use pickle")
    parameters = {key: for_json(value) for key, value in model.get_params().items()}
    document = {
        "format": FORMAT,
        "model": name,
        "parameters": parameters,
        "fit": fit,
        "table": table,
    }
    return json.dumps(document, allow_nan=False) + "\n"


def for_json(value: Any) -> Any:
    """NumPy's numbers and arrays, and tuples, as Python's numbers and lists."""
    if isinstance(value, dict):  # The baselines.
        return {str(name): category(x) for name, x in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if hasattr(value, "as_integer_ratio") and not isinstance(value, int):  # Fractions, decimals.
        return float(value)
    return [for_json(x) for x in value] if isinstance(value, (list, tuple, range, set)) else value


def are_labels(classes: list[Any]) -> bool:
    kinds = set(map(type, classes))
    return (kinds == {str} or kinds <= {int, float, bool}) and len(set(classes)) == len(classes)


def load(path: FilePath) -> Any:
    """Read a model that `save` or `purefit fit --save` wrote."""
    return load_with_table(path)[0]


def load_with_table(path: FilePath) -> tuple[Any, Any]:
    with open(path, "rb") as file:
        content = file.read()
    try:
        return rebuilt(parsed(content))
    except (ValueError, TypeError) as error:
        raise ValueError(f"cannot load the model {os.fspath(path)!r}: {error}") from None


def set_reading(model: Model, missing: Sequence[str], decimal_comma: bool) -> None:
    """Tell a model which words stand for a missing value, and which mark its numbers have."""
    model._fitted = with_reading(model._latest, missing, decimal_comma)


def parsed(content: bytes) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(f"it holds {word}")

    too_deep = ValueError(f"it is nested more than {DEEPEST} deep")
    try:
        document = json.loads(content, parse_constant=refuse)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ValueError(f"it is damaged, or not JSON ({error})") from None
    level = [document]
    for _ in range(DEEPEST):
        inside = (
            x.values() if isinstance(x, dict) else x for x in level if isinstance(x, (dict, list))
        )
        level = [x for values in inside for x in values if isinstance(x, (dict, list))]
    if level:
        raise too_deep
    return document


def rebuilt(document: Any) -> tuple[Any, Any]:
    if not isinstance(document, dict) or not {"format", "model"} <= document.keys():
        raise ValueError("it is not a purefit model")
    fields = Fields(document, "file")
    if fields.whole("format", 1) > FORMAT:
        raise ValueError(
            f"it has format {document['format']}, from a newer purefit: upgrade to read it"
        )
    fields.require("model", fields.get("model", str) in MODELS)
    model, parameters = model_class(document["model"])(), fields.get("parameters", dict)
    defaults = model.get_params()  # JSON has no empty tuple.
    model.set_params(**{k: x for k, x in parameters.items() if (x, defaults.get(k)) != ([], ())})
    fit, table = fields.get("fit", dict), document.get("table")
    model._fitted = to_result(model._kind, fit, document["format"], table)
    classes = document["fit"].get("classes")
    fields.require("fit.classes", classes is None or are_labels(classes))
    fields.require("fit.classes", (classes is not None) == (model._estimator_type == "classifier"))
    if table is not None:
        set_reading(model, *reading_in(table))
    return model, table
