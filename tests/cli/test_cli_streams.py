"""An output may go to standard output, or into a pipe."""

import json
import os
import sys

import pytest
from cli_support import run, run_process, write

TABLE = "größe,y\n1,2\n2,5\n3,5\n4,9\n"
OUTPUTS = ["--save", "--plot", "--residuals"]
needs_dev = pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev")


@pytest.mark.parametrize("flag", OUTPUTS)
def test_a_dash_is_standard_output(tmp_path, monkeypatch, flag):
    monkeypatch.chdir(tmp_path)
    table = write(tmp_path, TABLE)
    to_file, to_dash = run("fit", table, flag, "out"), run("fit", table, flag, "-")
    assert to_dash == (0, (tmp_path / "out").read_text(encoding="utf-8"), to_file.out)
    assert sorted(os.listdir()) == ["out", "table.csv"]


def test_standard_output_takes_one_thing(tmp_path):
    table = write(tmp_path, TABLE)
    for other in (["--json"], ["--plot", "-"]):
        assert "both go to standard output" in run("fit", table, "--save", "-", *other).refusal()


@needs_dev
def test_standard_output_by_its_path(tmp_path):
    flags = ("fit", write(tmp_path, TABLE), "--save", "/dev/stdout")
    piped = run_process(*flags)
    assert json.loads(piped.out)["model"] == "LinearRegression"
    with open(tmp_path / "model.json", "w") as file:
        assert run_process(*flags, stdout=file).status == 0
    assert (tmp_path / "model.json").read_text() == piped.out


@needs_dev
@pytest.mark.parametrize("flag", OUTPUTS)
def test_a_pipe(tmp_path, flag):
    table, (reading, writing) = write(tmp_path, TABLE), os.pipe()
    piped = run("fit", table, flag, f"/dev/fd/{writing}")
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert piped == run("fit", table, flag, tmp_path / "out")
        assert pipe.read() == (tmp_path / "out").read_bytes()
    assert run("fit", table, flag, os.devnull) == piped
