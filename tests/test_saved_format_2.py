"""The files of format 2, which 0.2.0 wrote, answer as they did in that release.

Never regenerate tests/saved/format_2: it stands for what users have saved. For each file,
answers.json has calls in their order: the name, the arguments, the keywords, and what 0.2.0 gave.
"""

import csv
import io
import json
import math
import pickle
from pathlib import Path

import pytest

import purefit
from purefit.cli import main

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]
FOLDER = Path(__file__).parent / "saved" / "format_2"
CALLS = json.loads((FOLDER / "answers.json").read_text())
TABLES = json.loads((FOLDER / "answers_of_predict.json").read_text())


def opened(name):
    path = FOLDER / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else purefit.load(path)


def answer(model, call, arguments, keywords):
    owner, _, name = call.rpartition(".")
    if owner == "diagnostics":
        return getattr(model.diagnostics(*arguments, **keywords), name)
    holder = model.summary() if owner == "summary" else getattr(model, owner, model)
    found = getattr(holder, name)
    return found(*arguments, **keywords) if callable(found) else found


def assert_same(found, was, what, floor=0.0):
    """Numbers to 9 digits, or else to 12 of the greatest in their list. All else exactly."""
    found = found.tolist() if hasattr(found, "tolist") else found
    if isinstance(was, dict):
        for name, value in was.items():
            assert_same(getattr(found, name), value, f"{what}.{name}")
    elif isinstance(was, list):
        assert len(found) == len(was), what
        sizes = [abs(x) for x in was if isinstance(x, float) and math.isfinite(x)]
        for a, b in zip(found, was):
            assert_same(a, b, what, 1e-12 * max(sizes, default=0.0))
    elif isinstance(was, float):
        both_nan = math.isnan(found) and math.isnan(was)
        assert both_nan or math.isclose(found, was, rel_tol=1e-9, abs_tol=floor), what
    else:
        assert found == was, what


def test_every_file_has_answers_and_every_class_a_file():
    files = {path.name for path in FOLDER.glob("*.*") if not path.name.startswith("answers")}
    assert files == set(CALLS)
    for suffix in (".json", ".pickle"):
        assert len({type(opened(name)) for name in files if name.endswith(suffix)}) == 9


@pytest.mark.parametrize("name", CALLS)
def test_a_model_answers_as_it_did(name, tmp_path):
    """Also after it was saved anew, in today's format."""
    old = opened(name)
    purefit.save(old, tmp_path / "again.json")
    for model in (old, purefit.load(tmp_path / "again.json"), pickle.loads(pickle.dumps(old))):
        for call, arguments, keywords, was in CALLS[name]:
            found = answer(model, call, arguments, keywords)
            if call != "partial_fit":
                assert_same(found, was, call)


@pytest.mark.parametrize(
    "name", [name for name in CALLS if name.startswith(("product", "categories", "ordered"))]
)
def test_an_export_answers_as_the_model_did(name):
    known = {call: (arguments, was) for call, arguments, _, was in reversed(CALLS[name])}
    (X,), was = known.get("predict_proba", known["predict"])
    model, namespace = opened(name), {}
    if isinstance(X, dict):
        X = zip(*[X[feature.name] for feature in model.features_])
    if len(getattr(model, "classes_", ())) == 2:
        was = [second for _, second in was]
    exec(purefit.export(model, "python"), namespace)
    assert_same([namespace["predict"](*row) for row in X], was, name)


def cells(text):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [list(map(value, row)) for row in csv.reader(io.StringIO(text))]


@pytest.mark.parametrize("name", TABLES)
def test_the_command_line_reads_a_table_as_it_did(name, tmp_path, capsys):
    case, table = TABLES[name], tmp_path / "new.csv"
    table.write_text(case["table"])
    assert main(["predict", str(FOLDER / name), str(table), *case["flags"]]) == 0
    assert_same(cells(capsys.readouterr().out), cells(case["output"]), name)
    if "refused" in case:
        table.write_text(case["refused"])
        assert main(["predict", str(FOLDER / name), str(table)]) == 1
        assert "missing value" in capsys.readouterr().err
