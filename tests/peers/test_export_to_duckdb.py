"""The exported SQL in DuckDB, whose columns have types, and the exported Python on NumPy's."""

import datetime as dt

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from export_cases import (
    CASES,
    NO_MOMENTS,
    assert_same,
    days_of_durations,
    fitted,
    fitted_from,
    in_python,
    outputs,
)

import purefit
from purefit.cli import main


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as opened:
        yield opened


def answers(database, model, X, columns="*"):
    table = pa.table({name: list(map(days_of_durations, cells)) for name, cells in X.items()})
    database.register("t", table.append_column("row", pa.array(range(len(table)))))
    query = f"SELECT {purefit.export(model, 'sql')} FROM (SELECT {columns} FROM t) ORDER BY row"
    return database.execute(query).fetchall()


@pytest.mark.parametrize("case", CASES)
def test_every_case(database, case):
    model, X, expected = fitted(case)
    assert_same(answers(database, model, X), expected)


@pytest.mark.parametrize("kind", ["UTINYINT", "FLOAT", "DECIMAL(5, 1)", "VARCHAR"])
def test_types_of_columns(database, kind):
    model, X, expected = fitted("functions")
    columns = f"* REPLACE (area::{kind} AS area, city::ENUM('Rome', 'Oslo', 'Bern') AS city)"
    assert_same(answers(database, model, X, columns), expected)


@pytest.mark.parametrize("start", NO_MOMENTS, ids=str)
def test_what_is_no_moment(database, start):
    other_kinds = [[other] for other in NO_MOMENTS if other is not start]
    for cells in (NO_MOMENTS[start], [20240131, 1_700_000_000], *other_kinds):
        assert answers(database, fitted_from(start), {"d": cells}) == [(None,)] * len(cells)


def test_days_as_numbers(database):
    model = fitted_from(dt.datetime(1970, 1, 1))
    assert_same(answers(database, model, {"d": [-5, 19_800]}), [[-10], [39_600]])


@pytest.mark.parametrize("collation", ["NOCASE", "NOCASE.NOACCENT"])
def test_a_category_has_its_own_effect_in_any_collation(database, collation):
    X = {"c": ["a", "E", "e", "é"]}
    model = purefit.LinearRegression().fit(X, [1, 20, 300, 4000])
    found = answers(database, model, X, f"* REPLACE (c COLLATE {collation} AS c)")
    assert_same(found, [[1], [20], [300], [4000]])


def test_a_model_of_a_table_with_flags(database, tmp_path):
    table, path = tmp_path / "table.csv", tmp_path / "model.json"
    table.write_text("x;y\n0;0\n1,5;3\n")
    assert main(["fit", str(table), "--missing=-999", "--save", str(path)]) == 0
    model = purefit.load(path)
    assert answers(database, model, {"x": ["1.200", "-999", "4"]}) == [(None,), (None,), (8,)]
    assert answers(database, model, {"x": [1.5, -999]}) == [(3,), (None,)]


@pytest.mark.parametrize("case", ["linear", "functions", "softmax", "cancelling powers"])
@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_exported_python_computes_in_double_precision(case, kind):
    model, X, _ = fitted(case)
    X = {name: cells if name == "city" else np.array(cells, kind) for name, cells in X.items()}
    assert_same(in_python(model, X), outputs(model, X))


def test_exported_python_takes_arrays_and_numpy_s_dates_as_categories():
    line = purefit.LinearRegression().fit([0, 3], [1000.1, 1001.1])
    (found,) = in_python(line, {"x1": [np.array([0, 1.5], np.float32)]})[0]
    assert found.tolist() == pytest.approx([1000.1, 1000.6], rel=1e-14)
    model, X, expected = fitted("dates as categories")
    assert_same(in_python(model, {k: np.array(x, "M8[ns]") for k, x in X.items()}), expected)


def test_an_unseen_category_and_a_missing_value(database):
    X = {"area": [50, None], "city": ["Paris", "Oslo"], "age": [1, 1], "lift": [True, True]}
    assert answers(database, fitted("softmax")[0], X) == [(None, None, None)] * 2


@pytest.mark.parametrize("labels", ["aabb", "abbc"])
def test_scores_that_would_overflow(database, labels):
    model = purefit.LogisticRegression(gamma=1).fit({"x": [1, 2, 3, 4]}, list(labels))
    X = {"x": [-1e9, 1e9]}
    assert_same(answers(database, model, X), outputs(model, X))
