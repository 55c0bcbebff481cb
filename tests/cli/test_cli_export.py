"""`purefit export` and `purefit source`."""

import doctest
import io
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys

import pytest
from cli_support import COMMAND, ENGEL, ROOT, environment, run, write

from purefit.cli import main

MANUAL = (ROOT / "docs" / "vendoring.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("section", "tools"),
    [("An exported model", ["sh", "cc", "sqlite3"]), ("One file", ["sh", "micropython"])],
)
def test_the_manual(section, tools, tmp_path):
    if not all(map(shutil.which, tools)):
        pytest.skip(f"it needs {', '.join(tools)}")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    block = re.search(rf"## {section}\n.*?```console\n(.*?)```", MANUAL, re.DOTALL)[1]
    commands, shown = re.findall(r"^\$ (.*)", block, re.M), re.sub(r"(?m)^\$ .*\n", "", block)
    script = "\n".join([f'purefit() {{ {shlex.join(COMMAND)} "$@"; }}', *commands])
    out = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment(), text=True)
    assert doctest.OutputChecker().check_output(shown, out, doctest.ELLIPSIS), out


def test_a_table_of_text_answers_in_sql_as_on_the_command_line(tmp_path):
    rows = [
        (f"2024-{k % 12 + 1:02}-{k + 1:02}", ["Bern", "Zürich"][k % 2], k % 3, k * k % 11 + 1)
        for k in range(20)
    ]
    lines = ["day,city,code,price", *(",".join(map(str, row)) for row in rows)]
    table, model = write(tmp_path, "\n".join(lines)), tmp_path / "model.json"
    assert run("fit", table, "--categorical", "code", "--save", model).status == 0
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (day TEXT, city TEXT, code TEXT, price TEXT)")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    found = database.execute(f"SELECT {run('export', model, '--to', 'sql').out} FROM t").fetchall()
    database.close()
    expected = run("predict", model, table).answers()
    assert [value for (value,) in found] == pytest.approx(expected, abs=1e-11)


def test_a_terminal_is_sent_no_control_characters(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    table, model = write(tmp_path, "a\x1b[2J,y\n1,2\n2,3\n3,5\n"), tmp_path / "model.json"
    assert run("fit", table, "--save", model).status == 0
    assert '"a\x1b[2J"' in run("export", model, "--to", "sql").out
    monkeypatch.setattr(sys, "stdout", Terminal())
    assert main(["export", str(model), "--to", "sql"]) == 0
    assert sys.stdout.getvalue().replace("\n", "").isprintable()


def test_refusals(tmp_path):
    model = tmp_path / "model.json"
    assert run("fit", ENGEL, "--model", "lowess", "--save", model).status == 0
    assert "a smoother has no coefficients" in run("export", model, "--to", "c").refusal()
    assert "cannot load the model" in run("export", ENGEL, "--to", "c").refusal()
    assert run("export", model, "--to", "java").status == run("export", model).status == 2
    assert "the functions are RunningFit, elastic_net" in run("source", "ridge").refusal()
