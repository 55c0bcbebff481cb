"""The exported SQL on PostgreSQL and MySQL. `.ci/platforms databases` starts them, and runs this.

SOCKETS names the folder that has the sockets of both.
"""

import datetime as dt
import math
import os
import sqlite3
import struct
import sys
from pathlib import Path

import duckdb
import psycopg
import pymysql
import pytest

from purefit import LinearRegression, LogisticRegression, PoissonRegression, export

sys.path.append(str(Path(__file__).parents[1]))
from export_cases import CASES, NO_MOMENTS, assert_same, fitted, fitted_from, outputs

UTC = dt.timezone.utc


class Server:
    """Its settings are the unusual ones, under which a careless export would misread."""

    def load(self, X, types=()):
        kinds = {name: self.type_of(cells[0]) for name, cells in X.items()} | dict(types)
        names = [self.mark + name.replace(self.mark, 2 * self.mark) + self.mark for name in X]
        columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, kinds.values()))
        self.run("DROP TABLE IF EXISTS t")
        self.run(f"CREATE TABLE t (place int, {columns})")
        rows = [[i, *map(self.stored, row)] for i, row in enumerate(zip(*X.values()))]
        self.connection.cursor().executemany(f"INSERT INTO t VALUES (%s{', %s' * len(X)})", rows)

    def run(self, query):
        cursor = self.connection.cursor()
        cursor.execute(query)
        return list(cursor.fetchall()) if cursor.description else None

    def answers(self, model, X, **types):
        self.load(X, types)
        return self.run(f"SELECT {export(model, self.language)} FROM t ORDER BY place")

    def type_of(self, cell):
        return self.types["zoned" if getattr(cell, "tzinfo", None) else type(cell).__name__]

    def stored(self, cell):
        return cell


class PostgreSQL(Server):
    language, mark, error = "postgresql", '"', psycopg.Error

    def __init__(self):
        self.connection = psycopg.connect(
            host=os.environ["SOCKETS"], user="tester", dbname="postgres", autocommit=True
        )
        self.run("SET timezone = 'Asia/Kathmandu'; SET datestyle = 'German'")
        options = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        self.run(f"CREATE COLLATION IF NOT EXISTS blind ({options})")
        self.types = {
            "int": "bigint",
            "float": "float8",
            "bool": "boolean",
            "str": "text COLLATE blind",
        }
        self.types |= {"date": "date", "datetime": "timestamp", "zoned": "timestamptz"}
        self.types |= {"time": "time", "timedelta": "interval"}


class MySQL(Server):
    language, mark, error = "mysql", "`", pymysql.Error

    def __init__(self, mode):
        socket = os.path.join(os.environ["SOCKETS"], "mysql.sock")
        self.connection = pymysql.connect(unix_socket=socket, user="root", autocommit=True)
        for query in "CREATE DATABASE IF NOT EXISTS test", "USE test", "SET time_zone = '+05:45'":
            self.run(query)
        self.run(f"SET sql_mode = '{mode}'")
        self.types = {"int": "BIGINT", "float": "DOUBLE", "bool": "BOOLEAN", "str": "TEXT"}
        self.types |= {"date": "DATE", "datetime": "DATETIME(6)", "zoned": "TIMESTAMP(6)"}
        self.types |= {"time": "TIME(6)", "timedelta": "DOUBLE"}

    def stored(self, cell):
        if getattr(cell, "tzinfo", None):
            return cell.astimezone(dt.timezone(dt.timedelta(minutes=345))).replace(tzinfo=None)
        return cell / dt.timedelta(days=1) if isinstance(cell, dt.timedelta) else cell


@pytest.fixture(scope="module", params=["postgresql", "TRADITIONAL", "ANSI,NO_BACKSLASH_ESCAPES"])
def server(request):
    opened = PostgreSQL() if request.param == "postgresql" else MySQL(request.param)
    yield opened
    opened.connection.close()


@pytest.mark.parametrize("case", CASES.keys() - {"wide", "awkward names"})  # No table holds those.
def test_every_case(server, case):
    model, X, expected = fitted(case)
    assert_same(server.answers(model, X), expected)


def test_awkward_names(server):
    model, X, y = CASES["awkward names"]
    X = {name: cells for name, cells in X.items() if len(name) < 60 and name[-1] not in "s\r"}
    X["@ `a`"] = X.pop("max")
    assert_same(server.answers(model.fit(X, y), X), outputs(model, X))


def test_a_backslash_is_text_under_either_setting_of_postgresql():
    server = PostgreSQL()
    model, X, expected = fitted("awkward categories")
    server.load(X)
    if int(server.run("SHOW server_version_num")[0][0]) < 190000:  # The setting ends there.
        server.run("SET standard_conforming_strings = off")
    assert_same(server.run(f"SELECT {export(model, 'postgresql')} FROM t ORDER BY place"), expected)


@pytest.mark.parametrize("kind", ["SMALLINT", "FLOAT(10)", "DECIMAL(5, 1)", "VARCHAR(9)"])
def test_types_of_columns(server, kind):
    model, X, expected = fitted("functions")
    assert_same(server.answers(model, X, area=kind, city="CHAR(9)"), expected)


def test_single_precision_is_read_exactly(server):
    X = {"x": [0.0, 0.0, 0.0, *struct.unpack("2f", struct.pack("2f", 0.1, 0.7))]}
    model = LinearRegression().fit(X, [0, 1, 0, 2, 5])
    assert_same(server.answers(model, X, x="FLOAT(10)"), outputs(model, X))


def test_a_category_is_matched_exactly_whatever_the_collation(server):
    X = {"c": ["a", "E", "e", "é", "e ", "ß", "ss", "😀", "😁"]}
    model = LinearRegression().fit(X, [3**k for k in range(9)])
    found = server.answers(model, {"c": [*X["c"], "A", None]})
    assert_same(found[:-2], outputs(model, X))
    assert found[-2:] == [(None,)] * 2


def test_gaps_and_unseen_categories(server):
    model, X, y = CASES["logistic"]
    model = LogisticRegression(unseen="average", missing="drop").fit(X, y)
    new = {"area": [90, 90, None, 90], "city": ["Paris", " Oslo", "Oslo", None]}
    new |= {"age": [3.0] * 4, "lift": [True] * 4}
    found = server.answers(model, new)
    assert_same(found[:2], outputs(model, new)[:2])
    assert found[2:] == [(None,)] * 2


def test_far_scores_raise_no_error_of_range(server):
    x, far = {"x": [1, 2, 3, 4, 5, 6]}, {"x": [-100_000, 100_000]}
    for model in (LogisticRegression(gamma=1).fit(x, list(y)) for y in ("aaabbb", "aabbcc")):
        rows = {"x": [*far["x"], 3]}
        assert_same(server.answers(model, rows), outputs(model, rows))
    assert server.answers(PoissonRegression().fit(x, x["x"]), {"x": far["x"][:1]})[0][0] < 1e-300


def is_refused(server, model, cell):
    try:
        return server.answers(model, {"d": [cell]}) == [(None,)]
    except server.error:
        return True


@pytest.mark.parametrize("start", NO_MOMENTS, ids=str)
def test_what_is_no_moment_gives_null_or_an_error(server, start):
    others = [other for other in NO_MOMENTS if other is not start]
    if server.language == "mysql":  # It cannot tell a TIMESTAMP from a DATETIME.
        others = [other for other in others if type(other) is not type(start)]
    cells = [*NO_MOMENTS[start], 20240131, 10101, *others]
    assert [cell for cell in cells if not is_refused(server, fitted_from(start), cell)] == []


def test_what_is_no_number_gives_null_or_an_error(server):
    for model in LinearRegression(), LinearRegression(categorical=["d"]):
        model.fit({"d": [0, 5, 7, 5]}, [1, 2, 4, 3])
        cells = ["", "$5", "5 kg", dt.date(2024, 1, 1), *[math.nan] * (server.language != "mysql")]
        assert [cell for cell in cells if not is_refused(server, model, cell)] == []


@pytest.mark.parametrize("categorical", [[], ["c"]])
def test_on_another_engine_an_export_fails(server, categorical):
    X = {"c": [1, 2, 3, 1]}
    model = LinearRegression(categorical=categorical).fit(X, [1, 2, 4, 2])
    server.load(X)
    for language in {"sql", "postgresql", "mysql"} - {server.language}:
        with pytest.raises(server.error):
            server.run(f"SELECT {export(model, language)} FROM t")
    for module in sqlite3, duckdb:
        with pytest.raises(module.Error):
            module.connect(":memory:").execute(
                f"SELECT {export(model, server.language)} FROM (SELECT 1 AS c)"
            )
