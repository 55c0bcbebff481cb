"""Models to export, and ways to run what comes out."""

import datetime as dt
import math
import random
import sqlite3
import subprocess

import pytest

import purefit
from purefit import Lasso, LinearRegression, LogisticRegression, PoissonRegression, Ridge
from purefit.tables.categories import category
from purefit.tables.dates import days_in

ROWS = 60
GCC = [
    "gcc",
    "-std=c99",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-pedantic",
    "-Werror",
    "-Wmissing-prototypes",
]
AWKWARD = [
    *("it's", 'a "b"', '"""', "*/ x", "/* y", "-- z", "two\nlines", "cr\r", "back\\", "??/", "%s"),
    *("class", "double", "math", "max", "a b", "a_b", "a-b", "Größe", "面积", "2024", "z_1", "{0}"),
    *("\x1b[2J", "\u202eevil", "a\u00a0b", "coding: x", "'); DROP TABLE t; --", "_days", "x" * 300),
]


def houses(rng):
    X = {
        "area": [rng.randint(30, 200) for _ in range(ROWS)],
        "city": [rng.choice(["Bern", "Oslo", "Rome"]) for _ in range(ROWS)],
        "age": [rng.uniform(1, 9) for _ in range(ROWS)],
        "lift": [rng.random() < 0.5 for _ in range(ROWS)],
    }
    y = [a / 50 + len(set(c)) - b / 3 + rng.gauss(0, 1) for a, c, b, _ in zip(*X.values())]
    return X, y


#: For a model of each kind: text that is no moment of that kind.
NO_MOMENTS = {
    dt.datetime(2024, 1, 1): [
        *("0000-00-00", "0000-01-01", "2024-13-45", "2024-00-10", "2024-01-00", "2024-01-32"),
        *("2024-04-31", "2024-02-30", "2023-02-29", "1900-02-29", "2024-13", "abcd-ef-gh"),
        *("2024-01-31 24:00", "2024-01-31 09:60", "2024-01-31 09:30:60", "2024-01-31x09:30"),
        *("2024-01-31 09:30:1", "2024-01-31 09:30:10.1.2", "2024-01-31 09", "2024-01-3", "09:30"),
        *("2024-01-31 09:30Z", "2024-01-31 09:3015", "20240131", "2024", ""),
    ],
    dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc): [
        *("2024-01-31", "2024-01-31 09:30", "2024-01-31T09:30:00.5", "2024-01-31 09:30 CET"),
        *("2024-01-31 09:30+25:00", "2024-01-31 09:30+01:75", "2024-02-30 09:30Z", "soon"),
    ],
    dt.time(0): ["24:00", "09:60", "09:30:60", "ab:cd", "09:30 pm", "2024-01-31", "930"],
}


def fitted_from(start):
    """A model of one column, "d", of the same kind as `start`."""
    return LinearRegression().fit({"d": [start, start.replace(hour=12)]}, [0, 1])


def cases():
    """By name: a model, X and y."""
    rng = random.Random(0)
    X, y = houses(rng)

    def column(value):
        return [value() for _ in range(ROWS)]

    def moment(seconds):
        return dt.datetime(2024, 2, 29, 23, 59) + dt.timedelta(seconds=rng.uniform(0, seconds))

    def zone():
        return dt.timezone(dt.timedelta(minutes=rng.choice([0, 120, -210, 345])))

    functions = ["log(area)^-2*city", "sqrt(age)*sin(area)", "exp(age)*cos(age)", "area^-1"]
    labels, noise = [rng.choice("abc") for _ in y], column(lambda: rng.gauss(0, 1))
    twins = {"z_1": X["age"], "column_1": [a + 1e-11 * e for a, e in zip(X["age"], noise)]}
    twins["city"] = X["city"]
    stamps = {"t": column(lambda: 1.7e9 + rng.random())}
    dates = {
        "day": column(lambda: dt.date(1890, 1, 1) + dt.timedelta(rng.randrange(80_000))),
        "moment": column(lambda: moment(100)),
        "zoned": column(lambda: moment(100).replace(tzinfo=dt.timezone.utc).astimezone(zone())),
        "time": column(lambda: moment(86_400).time()),
        "wait": column(lambda: dt.timedelta(seconds=rng.uniform(0, 1e6))),
    }
    codes = {"code": column(lambda: rng.choice([-3, 7, 10])), "lift": X["lift"], "age": X["age"]}
    codes["dose"] = column(lambda: rng.choice([0.1, 2.5]))
    moments = [dt.datetime(2024, 1, 31, *clock) for clock in [(), (9, 30), (9, 30, 5, 250_000)]]
    visits = {"at": moments * 20, "on": [dt.date(2024, 1, day) for day in (1, 3, 10, 30)] * 15}
    awkward = {name: column(rng.random) for name in AWKWARD}
    wide = {f"g{j}": [rng.random() for _ in range(8)] for j in range(1700)}
    return {
        "linear": (LinearRegression(degree=3), X, y),
        "functions": (LinearRegression(terms=functions), X, y),
        "only terms": (LinearRegression(degree=0, terms=["area*age^-1", "area^2"]), X, y),
        "no intercept": (Ridge(fit_intercept=False, degree=2), X, y),
        "targets": (LinearRegression(), X, {"price": y, 'the "rent"': noise}),
        "lasso": (Lasso(0.3, degree=2), X, y),
        "only an intercept": (Lasso(1e6), {"age": X["age"]}, y),
        "nothing": (Lasso(1e6, fit_intercept=False), X, y),
        "elastic net": (purefit.ElasticNet(0.01, standardize=True), X, y),
        "descent": (purefit.GradientDescentRegressor(), X, y),
        "logistic": (LogisticRegression(), X, [value > 4 for value in y]),
        "softmax": (LogisticRegression(gamma=0.1, degree=2), X, labels),
        "poisson": (PoissonRegression(), X, [round(abs(value)) for value in y]),
        "splines": (purefit.RobustRegression(terms=["spline(age, 3)*city"]), X, y),
        "spline of dates": (purefit.QuantileRegression(terms=["spline(moment, 3)"]), dates, y),
        "timestamps": (LinearRegression(degree=3), stamps, y),
        "huge": (LinearRegression(degree=2), {"x": [a * 1e140 for a in X["age"]]}, y),
        "tiny": (LinearRegression(), {"x": [a * 1e-290 for a in X["age"]]}, y),
        "dates": (LinearRegression(degree=2), dates, y),
        "codes": (LinearRegression(categorical=["code", "lift", "dose"]), codes, y),
        "dates as categories": (LinearRegression(categorical=["at", "on"]), visits, y),
        "numbers as text": (Ridge(categorical=["c"]), {"c": ["1", "01", "1.50", "x"] * 15}, y),
        "awkward names": (Ridge(), awkward, {AWKWARD[3]: y, AWKWARD[6]: noise}),
        "awkward categories": (Ridge(), {"*/": AWKWARD * 2}, y),
        "awkward classes": (LogisticRegression(gamma=1), {"x": y}, AWKWARD[:10] * 6),
        "wide": (Ridge(), wide, y[:8]),
        "cancelling powers": (LinearRegression(degree=20), {"age": X["age"]}, y),
        "cancelling twins": (LinearRegression(), twins, {"a": y, "b": noise}),
        "cancelling softmax": (LogisticRegression(), twins, labels),
    }


CASES = cases()


def fitted(case):
    """The model, X, and the outputs of each row."""
    model, X, y = CASES[case]
    return model.fit(X, y), X, outputs(model, X)


def outputs(model, X):
    if hasattr(model, "predict_proba"):
        return [list(row[len(row) == 2 :]) for row in model.predict_proba(X)]
    return [row if isinstance(row, list) else [row] for row in model.predict(X)]


def assert_same(found, expected):
    assert len(found) == len(expected)
    for ours, theirs in zip(zip(*found), zip(*expected)):
        assert ours == pytest.approx(theirs, rel=0, abs=1e-12 * max(map(abs, theirs)))
    assert len(found[0]) == len(expected[0])


def in_python(model, X):
    exec(purefit.export(model, "python"), module := {})
    answers = [module["predict"](*row) for row in zip(*X.values())]
    return [answer if isinstance(answer, list) else [answer] for answer in answers]


def in_c(model, X, folder, flags=()):
    def number(feature, cell):
        if feature.kind == "category":
            return feature.categories.index(category(cell))
        return 0 if feature.kind == "unused" else (days_in(cell) or [float(cell)])[0]

    rows = [list(map(number, model.features_, row)) for row in zip(*X.values())]
    return run_c(purefit.export(model, "c"), rows, folder, flags)


def run_c(source, rows, folder, flags=()):
    count = source.count("\n * out[") or 1
    call = "predict(x, out)" if count > 1 else "out[0] = predict(x)"
    main = f"""
        #include <stdio.h>
        int main(void) {{
            static double x[{len(rows[0])}], out[{count}];
            for (;;) {{
                for (int j = 0; j < {len(rows[0])}; j++) if (scanf("%lf", x + j) != 1) return 0;
                {call};
                for (int k = 0; k < {count}; k++) printf("%.17g ", out[k]);
                puts("");
            }}
        }}
    """
    (folder / "main.c").write_text(source + main, encoding="utf-8")
    subprocess.run([*GCC, *flags, "main.c", "-lm", "-o", "main"], cwd=folder, check=True)
    text = "\n".join(" ".join(map(repr, row)) for row in rows)
    done = subprocess.run([folder / "main"], input=text, capture_output=True, text=True, check=True)
    return [list(map(float, line.split())) for line in done.stdout.splitlines()]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def days_of_durations(cell):
    return cell / dt.timedelta(days=1) if isinstance(cell, dt.timedelta) else cell


def in_sqlite(model, X, kind=""):
    def stored(cell):
        return cell.isoformat() if hasattr(cell, "isoformat") else days_of_durations(cell)

    database = sqlite3.connect(":memory:")
    if not database.execute("SELECT sqlite_compileoption_used('ENABLE_MATH_FUNCTIONS')").fetchone()[
        0
    ]:
        for name in ("exp", "sqrt", "sin", "cos", "floor", "ceil"):
            database.create_function(name, 1, getattr(math, name))
        database.create_function("ln", 1, math.log)
        database.create_function("power", 2, math.pow)
    database.execute(f"CREATE TABLE t ({', '.join(f'{quoted(name)} {kind}' for name in X)})")
    rows = [list(map(stored, row)) for row in zip(*X.values())]
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(X))})", rows)
    found = database.execute(f"SELECT {purefit.export(model, 'sql')} FROM t").fetchall()
    database.close()
    return found
