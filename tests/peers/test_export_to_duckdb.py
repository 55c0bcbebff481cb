"""The exported SQL in DuckDB, whose columns have types."""

import duckdb
import pyarrow as pa
import pytest
from export_cases import CASES, assert_same, days_of_durations, fitted, outputs

import purefit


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


def test_an_unseen_category_and_a_missing_value(database):
    X = {"area": [50, None], "city": ["Paris", "Oslo"], "age": [1, 1], "lift": [True, True]}
    assert answers(database, fitted("softmax")[0], X) == [(None, None, None)] * 2


@pytest.mark.parametrize("labels", ["aabb", "abbc"])
def test_scores_that_would_overflow(database, labels):
    model = purefit.LogisticRegression(gamma=1).fit({"x": [1, 2, 3, 4]}, list(labels))
    X = {"x": [-1e9, 1e9]}
    assert_same(answers(database, model, X), outputs(model, X))
