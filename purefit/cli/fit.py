"""`purefit fit`: read a table, fit a model, and show or store the result."""

from __future__ import annotations

import importlib
import io
import sys
import warnings
from argparse import Namespace
from typing import Any

from .. import DataError
from ..tables.terms import HIGHEST_POWER
from . import report
from .arguments import MODELS, PARAMETERS, flag_for
from .columns import TEXT
from .dataset import Dataset
from .doubts import check_categories, check_totals
from .files import check_outputs, check_stdout
from .layout import find_layout
from .messages import InputError, tell
from .problem import Problem, pose
from .progress import progress_bar
from .recipe import Recipe, to_json
from .roles import Roles, assign_roles
from .source import fraction_read, open_bytes, read_chunks
from .table import Options, Table, take_sample


def run(arguments: Namespace) -> int:
    model = _build_model(arguments)
    with open_bytes(arguments.file) as stream:
        check_outputs({"--save": arguments.save, "--plot": arguments.plot}, stream.fileno())
        check_stdout(stream.fileno())
        data, roles = read_table(stream, arguments)
    problem = pose(data, roles, model)
    _fit(model, problem)
    if arguments.json:
        result = report.as_json(arguments.model, model, problem)
    else:
        result = report.as_text(model, problem)
    if arguments.plot is not None:
        from ..storage import write_atomically
        from .plot import draw

        write_atomically(arguments.plot, draw(model, problem))
    if arguments.save is not None:
        _save(model, problem, arguments)
    for note in roles.notes + data.converter.notes():
        tell(note)
    sys.stdout.write(result + "\n")
    return 0


def read_table(stream: io.BufferedReader, arguments: Namespace) -> tuple[Dataset, Roles]:
    options = Options.from_flags(arguments)
    sample, rest = take_sample(read_chunks(stream, options.encoding, options.skip))
    table = Table(find_layout(sample, options.separator, options.header), sample, rest)
    roles = assign_roles(table, arguments)
    data = Dataset(table, roles.columns(), options)
    with progress_bar("reading") as progress:
        data.read(lambda: progress(fraction_read(stream)))
    if not arguments.keep_totals:
        check_totals(data)
    for column in roles.columns():
        check_categories(data, column)
    return data, roles


def _build_model(arguments: Namespace) -> Any:
    model = getattr(importlib.import_module("..", __package__), MODELS[arguments.model])()
    known = (*PARAMETERS, "terms", "fit_intercept")
    given = {name: value for name, value in vars(arguments).items() if name in known}
    for name in given:
        if name not in model.get_params():
            flags = ", ".join(map(flag_for, model.get_params()))
            raise InputError(
                f"{flag_for(name)} does not apply to --model {arguments.model}, which takes {flags}"
            )
    return model.set_params(**given)


def _fit(model: Any, problem: Problem) -> None:
    _spare_dummies(model, problem.roles)
    with warnings.catch_warnings(record=True) as caught, progress_bar("fitting") as progress:
        warnings.simplefilter("always")
        try:
            model.fit(problem.features, problem.y, problem.weights, progress=progress)
        except DataError as error:
            if error.row is None:
                raise
            raise InputError(f"line {problem.data.line_of(error.row)}: {error.reason}") from None
        except TypeError as error:  # a word for a parameter that takes only numbers
            raise InputError(str(error)) from None
    for warning in caught:
        tell(f"warning: {warning.message}")


def _spare_dummies(model: Any, roles: Roles) -> None:
    """Take powers of the numbers only: a power of a 0/1 column is that column again."""
    parameters = model.get_params()
    numbers = [column.name for column in roles.features if column.kind != TEXT]
    has_powers = "terms" in parameters and 1 < parameters["degree"] <= HIGHEST_POWER
    if has_powers and len(numbers) < len(roles.features):
        exponents = range(2, parameters["degree"] + 1)
        powers = [f"`{name}`^{exponent}" for name in numbers for exponent in exponents]
        model.set_params(degree=1, terms=[*powers, *parameters["terms"]])


def _save(model: Any, problem: Problem, arguments: Namespace) -> None:
    from ..storage import save

    table = problem.data.table
    recipe = Recipe(
        problem.roles.features,
        [column.name for column in problem.roles.targets],
        table.layout.has_header,
        table.width,
        table.layout.separator,
        arguments.date_format,
    )
    save(model, arguments.save, table=to_json(recipe))
