"""Ways to run the command, shared by its tests."""

from __future__ import annotations

import contextlib
import contextvars
import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from purefit.cli import main
from purefit.cli.arguments import build_parser
from purefit.cli.fit import read_table
from purefit.cli.messages import as_flag
from purefit.options import spelling
from purefit.tables.text_kinds import TEXT

ROOT = Path(__file__).resolve().parents[2]
ENGEL = ROOT / "examples" / "engel.csv"
STACKLOSS = ROOT / "examples" / "stackloss.csv"
COMMAND = [sys.executable, "-m", "purefit"]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def rows(self):
        return list(csv.reader(io.StringIO(self.out)))

    def answers(self):
        assert self.status == 0, self.err
        return [float(row[-1]) for row in self.rows()[1:]]

    def refusal(self):
        """The one message of a run that failed."""
        assert self.status == 1
        assert self.err.startswith("purefit: error: ")
        assert self.err.count("\n") == 1
        return self.err


def write(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Result(status, out.getvalue(), err.getvalue())


def environment():
    return {**os.environ, "PYTHONPATH": str(ROOT)}


def start(*arguments, **streams):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, env=environment(), encoding="utf-8", **{**pipes, **streams})


def run_process(*arguments, text=None, **streams):
    with start(*arguments, **streams) as process:
        out, err = process.communicate(text, timeout=60)
    return Result(process.returncode, out, err)


def read(path, *flags):
    """The features and targets that `fit` reads: name to values, with categories as their text."""
    with open(path, "rb") as stream:
        command = contextvars.copy_context()
        command.run(spelling.set, as_flag)
        arguments = build_parser().parse_args(["fit", str(path), *flags])
        data = command.run(read_table, stream, arguments)
    return {
        column.name: (
            [list(column.categories)[int(code)] for code in column.values]
            if column.kind == TEXT
            else list(column.values)
        )
        for column in data.columns
    }
