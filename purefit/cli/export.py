"""`purefit export` and `purefit source`, which print source text."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..exporting import written
from ..exporting.prediction import prediction_of
from ..exporting.textbook import one_file
from ..storage import load_with_table
from ..tables.text import printable
from .outputs import check_stdout
from .recipe import Recipe


def run(arguments: Namespace) -> int:
    if arguments.command == "export":
        check_stdout(arguments.model)
        model, stored = load_with_table(arguments.model)
        prediction = prediction_of(model, Recipe(model, stored).targets)
        text = written(prediction, arguments.to, arguments.name)
    else:
        text = one_file(arguments.functions)
    if sys.stdout.isatty():  # SQL has no escapes, so it holds the user's names just as they are.
        text = "\n".join(map(printable, text.split("\n")))
    sys.stdout.write(text)
    return 0
