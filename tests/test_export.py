"""An exported model answers as `predict` does, in Python, C and SQLite. DuckDB is in peers/."""

import ast
import calendar
import datetime as dt
import itertools
import math
import random
import shutil
from fractions import Fraction
from pathlib import Path

import pytest
from export_cases import (
    CASES,
    NO_MOMENTS,
    assert_same,
    fitted,
    fitted_from,
    in_c,
    in_python,
    in_sqlite,
    outputs,
    run_c,
)

import purefit
from purefit import LinearRegression, LogisticRegression, export

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="there is no C compiler")


@pytest.mark.parametrize("case", CASES)
def test_python_and_sqlite(backend, case):
    model, X, expected = fitted(case)
    assert ("terms cancel" in export(model, "c")) >= case.startswith("cancelling")
    assert_same(in_python(model, X), expected)
    assert_same(in_sqlite(model, X), expected)
    tree = ast.parse(export(model, "python"), feature_version=(3, 6))
    imports = [node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom))]
    assert list(map(ast.unparse, imports)) in ([], ["import math"])


@needs_gcc
@pytest.mark.parametrize("case", CASES)
def test_c(case, tmp_path):
    model, X, expected = fitted(case)
    # Where it can, the optimiser fuses products and sums, which would spoil their low parts.
    flags = ["-O2", "-march=native", "-ffp-contract=fast"] * case.startswith("cancelling")
    assert_same(in_c(model, X, tmp_path, flags), expected)


def test_a_cubic_in_timestamps_against_exact_arithmetic():
    t = [1.7e9 + k / 16 for k in range(17)]
    y = [float((Fraction(value) - 1_700_000_000) ** 3) for value in t]
    model = LinearRegression(degree=3).fit({"t": t}, y)
    for run in (in_python, in_sqlite):
        assert_same(run(model, {"t": [1.7e9 + 0.75, 1.7e9 + 2]}), [[27 / 64], [8]])


@pytest.mark.parametrize("seed", range(20))
def test_random_terms(seed):
    rng = random.Random(seed)
    offset, unit = rng.choice([1, 30, 1e6]), 10.0 ** rng.randint(-6, 6)
    X = {name: [(offset + rng.random()) * unit for _ in range(80)] for name in "ab"}
    X["c"] = [rng.choice("pqr") for _ in range(80)]
    terms = rng.sample(["a*b", "a*c", "a^-1", "log(b)", "sqrt(a)*c", "a^2*b^-3"], 2)
    model = purefit.Ridge(1e-9, degree=rng.randint(0, 4), terms=terms, fit_intercept=seed % 3 > 0)
    model.fit(X, [rng.gauss(0, 1) for _ in range(80)])
    for run in (in_python, in_sqlite):
        assert_same(run(model, X), outputs(model, X))


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("saved/[A-Z]*.json")), ids=lambda p: p.stem
)
def test_models_of_format_1(path):
    model = purefit.load(path)
    if hasattr(model, "coef_"):
        X = {feature.name: [1.5, 2.0, 7.25] for feature in model.features_}
        assert_same(in_python(model, X), outputs(model, list(zip(*X.values()))))
    else:
        with pytest.raises(ValueError, match="a smoother has no coefficients"):
            export(model, "c")


@pytest.mark.parametrize("labels", ["aabb", "abbc"])
def test_scores_that_would_overflow(labels):
    model, X = (
        LogisticRegression(gamma=1).fit({"x": [1, 2, 3, 4]}, list(labels)),
        {"x": [-1e9, 1e9]},
    )
    assert_same(in_python(model, X), outputs(model, X))
    assert_same(in_sqlite(model, X), outputs(model, X))


@pytest.mark.parametrize("case", ["linear", "targets", "nothing"])
def test_an_unseen_category(case, tmp_path):
    model, X = fitted(case)[0], {"area": [9] * 2, "city": ["Paris", None], "age": [1] * 2}
    X["lift"] = [0, 1]
    assert set(sum(in_sqlite(model, X), ())) == {None}
    with pytest.raises(ValueError, match="'Paris' is none of the categories"):
        in_python(model, X)
    if shutil.which("gcc"):
        rows = [[9, code, 1, 0] for code in (-1, 3, 0.5, math.nan, 1e300)]
        answers = run_c(export(model, "c"), rows, tmp_path)
        assert [all(map(math.isnan, row)) for row in answers] == [True] * 5


def test_a_category_that_a_stream_has_yet_to_see():
    city = purefit.Categorical([0, 1, 0, 1], ["Bern", "Oslo", "Rome"])
    with pytest.warns(purefit.RankWarning):
        model = LinearRegression().partial_fit({"city": city}, [1, 2, 1, 2])
    assert in_sqlite(model, {"city": ["Oslo", "Rome"]}) == [(pytest.approx(2),), (None,)]


def test_sqlite_gives_null_for_what_is_no_number():
    model = LinearRegression().fit({"x": [1, 2, 3]}, [2, 4, 6])
    X = {"x": ["2.5", 2**60 + 1, "", "NA", "$5", None]}
    assert in_sqlite(model, X) == [(5,), (2.0**61,), *[(None,)] * 4]
    assert in_sqlite(model, {"misspelt": [1]}) == [(None,)]


@pytest.mark.parametrize(
    ("start", "known", "others"),
    [
        (
            dt.datetime(2024, 1, 1),
            ["2024-03", "2000-02-29", "1900-03-01 09:30", "2100-12-31T23:59:59.25"],
            ["31/01/2024", "", "2024", "2024-01-31T09:30+02:00", "2024-01-31 9:30"],
        ),
        (
            dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc),
            [f"2024-01-31T09:30{end}" for end in ("Z", ":05 UTC", "+02", ":05.5-0330", " -01:15")],
            ["soon"],
        ),
    ],
)
def test_dates_as_text_in_sqlite(start, known, others):
    model = LinearRegression().fit({"d": [start, start + dt.timedelta(1)]}, [0, 1])
    for X in ({"d": known}, {"d": [19_800, 19_800.5]}):
        assert_same(in_sqlite(model, X), outputs(model, X))
    assert in_sqlite(model, {"d": others}) == [(None,)] * len(others)


@pytest.mark.parametrize("start", NO_MOMENTS, ids=str)
def test_text_that_is_no_moment_in_sqlite(start):
    model, texts = fitted_from(start), NO_MOMENTS[start]
    assert dict(zip(texts, in_sqlite(model, {"d": texts}))) == dict.fromkeys(texts, (None,))


def test_sqlite_knows_the_calendar():
    model = fitted_from(dt.datetime(1970, 1, 1))
    days = [(year, 2, 29) for year in range(1895, 2105)]
    days += [(2023, month, day) for month in range(1, 13) for day in range(28, 33)]
    found = in_sqlite(model, {"d": [f"{year}-{month:02}-{day}" for year, month, day in days]})
    for (year, month, day), (value,) in zip(days, found):
        if day > calendar.monthrange(year, month)[1]:
            assert value is None
        else:
            assert value == pytest.approx(
                2 * (dt.date(year, month, day) - dt.date(1970, 1, 1)).days
            )


@pytest.mark.parametrize("start", NO_MOMENTS, ids=str)
def test_numbers_that_are_no_days(start, tmp_path):
    model, numbers = fitted_from(start), [20240131, 1.7e9, 1.7e12, -719_163, 2_932_897]
    assert in_sqlite(model, {"d": numbers}) == [(None,)] * 5
    for number in numbers:
        with pytest.raises(ValueError, match="cannot be taken as days"):
            in_python(model, {"d": [number]})
    if shutil.which("gcc"):
        assert [math.isnan(x) for (x,) in in_c(model, {"d": numbers}, tmp_path)] == [True] * 5


def test_python_refuses_a_moment_of_another_kind_and_text_for_a_number():
    for start, other in itertools.permutations([*NO_MOMENTS], 2):
        with pytest.raises(ValueError, match="is of the kind"):
            in_python(fitted_from(start), {"d": [other]})
    with pytest.raises(TypeError, match="is not a number"):
        in_python(LinearRegression().fit([1, 2], [1, 2]), {"x1": ["1.200"]})


@pytest.mark.parametrize("kind", ["TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"])
def test_a_category_has_its_own_effect_in_any_collation(kind):
    model = LinearRegression().fit({"c": ["a", "B", "b", "b "]}, [1, 20, 300, 4000])
    found = in_sqlite(model, {"c": ["a", "B", "b", "b ", "A"]}, kind)
    assert [value for (value,) in found] == pytest.approx([1, 20, 300, 4000, None])


@pytest.mark.parametrize("kind", ["INTEGER", "REAL"])
def test_categories_of_text_in_a_column_of_numbers(kind):
    model = LinearRegression(categorical=["c"]).fit({"c": ["1.50", "2", "007"]}, [1, 20, 300])
    found = in_sqlite(model, {"c": [1.5, 2, 7, 3]}, kind)
    assert [value for (value,) in found] == pytest.approx([1, 20, 300, None])


def test_names():
    model = fitted("targets")[0]
    assert "def rent(area, city, age, lift):" in export(model, "python", "rent")
    assert "void rent(const double x[], double out[])" in export(model, "c", name="rent")
    assert 'END AS "new_price",' in export(model, "sql", "new")
    assert "#define PREDICT_CITY_OSLO 1 /* Oslo */" in export(model, "c")


@pytest.mark.parametrize(
    ("language", "name", "message"),
    [
        ("java", "predict", "one of python, c, sql"),
        ("c", "f(); g", "a letter and then"),
        ("sql", "f\n", "a letter and then"),
        ("c", "double", "has a meaning"),
        ("c", "expf", "has a meaning"),
        ("python", "lambda", "has a meaning"),
    ],
)
def test_bad_arguments(language, name, message):
    with pytest.raises(ValueError, match=message):
        export(fitted("linear")[0], language, name)


def test_what_is_no_fitted_model():
    with pytest.raises(purefit.NotFittedError):
        export(LinearRegression(), "c")
    with pytest.raises(TypeError, match="not a str"):
        export("model.json", "c")


@pytest.mark.parametrize(
    ("names", "message"), [("aA", "for one column"), ("a\0", "NUL"), ("a\ud800", "surrogate")]
)
def test_names_that_sql_cannot_hold(names, message):
    X = dict(zip(names, [[1, 2, 4], [3, 1, 1]]))
    model = LinearRegression().fit(X, [1, 2, 3])
    assert_same(in_python(model, X), outputs(model, X))
    assert export(model, "c").replace("\n", "").isprintable()
    with pytest.raises(ValueError, match=message):
        export(model, "sql")


def test_too_much_for_sql():
    rng = random.Random(0)
    X = [[rng.random() for _ in range(10)] for _ in range(3)]
    model = purefit.Ridge().fit(X, [[rng.random() for _ in range(2001)] for _ in X])
    with pytest.raises(ValueError, match="22,011 coefficients, and the limit is 20,000"):
        export(model, "sql")
    model.fit([1, 2, 3], [[rng.random() for _ in range(2001)] for _ in X])
    with pytest.raises(ValueError, match="2,001 columns for its outputs"):
        export(model, "sql")
