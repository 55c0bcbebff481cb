"""A model reads a column one way wherever it runs, or gives no number."""

import datetime as dt
import json
import math
import pickle
import shutil
from array import array

import pytest
from cli_support import run, write
from export_cases import in_c, in_python, in_sqlite

import purefit
from purefit import DataError


def copies(folder, table, *flags):
    """The model that `fit` saves: loaded, pickled, saved again, and as format 2 had it."""
    path, again = folder / "model.json", folder / "again.json"
    assert run("fit", write(folder, table), "--save", path, *flags).status == 0
    model, document = purefit.load(path), json.loads(path.read_text())
    purefit.save(model, again)
    for kind in document["fit"]["kinds"] or ():
        del kind["missing"], kind["decimal_comma"]
    older = write(folder, json.dumps({**document, "format": 2}), "older.json")
    return [model, pickle.loads(pickle.dumps(model)), purefit.load(again), purefit.load(older)]


def assert_no_number(models, cells, folder):
    for model in models:
        assert in_sqlite(model, {"x": cells}) == [(None,)] * len(cells)
        for cell in cells:
            with pytest.raises(DataError):
                model.predict({"x": [cell]})
            with pytest.raises(DataError):
                model.predict([[cell]])
            with pytest.raises((ValueError, TypeError)):
                in_python(model, {"x": [cell]})
    numbers = [cell for cell in cells if not isinstance(cell, str)]
    if numbers and shutil.which("gcc"):
        found = in_c(models[0], {"x": numbers}, folder)
        assert [math.isnan(x) for (x,) in found] == [True] * len(numbers)


def assert_answers(models, cells, expected):
    for model in models:
        assert model.predict({"x": cells}) == pytest.approx(expected)
        for exported in (in_python, in_sqlite):
            assert [x for (x,) in exported(model, {"x": cells})] == pytest.approx(expected)


def test_a_code_for_a_missing_value(tmp_path, backend):
    models = copies(tmp_path, "x,y\n0,0\n1,2\n", "--missing=-999", "--missing", "99.9")
    assert_no_number(models, [-999, -999.0, "-999", 99.9, array("f", [99.9])[0]], tmp_path)
    assert_answers(models, [-1000, 99.5], [-2000, 199])
    with pytest.raises(DataError, match="row 2: column 'x' of X is missing"):
        models[0].predict({"x": [1, -2000, -999]})
    new = write(tmp_path, "x\n-999\n3\n")
    assert "is a missing value" in run("predict", tmp_path / "again.json", new).refusal()
    assert run("predict", tmp_path / "again.json", new, "--drop-missing").answers() == [6]


@pytest.mark.parametrize("flags", [["--decimal", "comma"], []])
def test_a_decimal_comma(tmp_path, flags):
    models = copies(tmp_path, "x;y\n0;0\n1,5;3\n", *flags)
    assert_no_number(models, ["1.200", "1,5"], tmp_path)
    assert_answers(models, [1.2, 1200], [2.4, 2400])
    new = write(tmp_path, "x\n1.200\n")
    assert run("predict", tmp_path / "again.json", new).answers() == pytest.approx([2400])


def test_a_date_for_a_missing_value(tmp_path):
    table = "x,y\n1970-01-01,1\n1970-01-02,3\n"
    models = copies(tmp_path, table, "--missing", "9999-12-31", "--missing", 0)
    assert_no_number(models, ["9999-12-31", dt.date(9999, 12, 31)], tmp_path)
    assert in_sqlite(models[0], {"x": [0]}) == [(None,)]
    assert_answers(models, [dt.date(1970, 1, 1), dt.date(1970, 1, 5)], [1, 9])


def test_dates_that_were_written_as_numbers(tmp_path):
    days = [dt.date(year, 1, 1) for year in (2023, 2024, 2025)]
    rows = "".join(f"{day:%Y%m%d},{(day - days[0]).days}\n" for day in days)
    models = copies(tmp_path, "x,y\n" + rows, "--date-format", "%Y%m%d")
    assert_no_number(models, [20240101], tmp_path)
    assert_answers(models, days[1:], [365, 731])
    assert_answers(models, [19_723], [365])


def test_a_model_with_flags_still_learns_and_merges(tmp_path):
    model = copies(tmp_path, "x,y\n0,0\n1,2\n", "--missing=-999")[0]
    other = purefit.LinearRegression().fit({"x": [2, 3]}, [4, 6])
    for grown in (other.merge(model), model.merge(other), model.partial_fit({"x": [5]}, [10])):
        assert grown.predict([7]) == pytest.approx([14])
        with pytest.raises(DataError, match="is missing"):
            grown.partial_fit([-999], [0])
    assert model.fit([0, 1], [0, 2]).predict([-999]) == pytest.approx([-1998])
