"""Categories, dates and rows with names, from lists alone."""

import copy
import json
import math
import pickle
import random
from array import array
from datetime import date, datetime, time, timedelta, timezone
from fractions import Fraction
from pathlib import Path

import pytest
from oracles import coefficients, distance, flat, ridge

import purefit
from purefit import (
    Categorical,
    DataError,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    RankWarning,
    Ridge,
)
from purefit.tables.dates import Dates
from purefit.tables.layout import evaluate_term

pytestmark = pytest.mark.usefixtures("backend")
SAVED = Path(__file__).parent / "saved"
CITIES = ["Oslo", "Bern", "Rome"]
RNG = random.Random(0)
AREA = [RNG.uniform(1, 5) for _ in range(30)]
CITY = [CITIES[i % 3] for i in range(30)]
KIND = [RNG.choice(["flat", "house"]) for _ in range(30)]
Y = [2 * a + CITIES.index(c) + RNG.gauss(0, 1) for a, c in zip(AREA, CITY)]
X = {"area": AREA, "city": CITY}


def marks(column, value):
    return [int(x == value) for x in column]


def times(*columns):
    return list(map(math.prod, zip(*columns)))


BERN, OSLO, ROME = (marks(CITY, city) for city in sorted(CITIES))
HOUSE = marks(KIND, "house")
BY_HAND = {"area": AREA, "city=Oslo": OSLO, "city=Rome": ROME}


def assert_fit_of(model, columns, y=Y):
    """The model has these terms, and their exact least-squares coefficients."""
    assert model.term_names_ == list(columns)
    rows = [list(map(Fraction, row)) for row in zip(*columns.values())]
    exact = ridge(rows, y, intercept=model.fit_intercept)
    assert distance(coefficients(model), exact) < 1e-10


def answers(model, X):
    return flat(getattr(model, "predict_proba", model.predict)(X))


def rows_of(columns):
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def test_text_becomes_columns_of_0_and_1():
    model = LinearRegression().fit(X, Y)
    assert_fit_of(model, BY_HAND)
    assert (model.n_features_in_, model.feature_names_in_) == (2, ["area", "city"])
    assert [f[:4] for f in model.features_] == [
        ("area", "number", (), None),
        ("city", "category", ("Bern", "Oslo", "Rome"), "Bern"),
    ]


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        Ridge("auto"),
        Lasso(0.01),
        GradientDescentRegressor(),
        LogisticRegression(gamma=1),
        LocallyWeightedRegression(2.0),
        Lowess(),
    ],
    ids=repr,
)
def test_every_model_takes_categories_and_keeps_them(model, tmp_path):
    y = [round(v) % 2 for v in Y]
    raw = {"area": AREA, "code": [7 - 4 * h for h in HOUSE]}
    by_hand = {"area": AREA, "code=3": HOUSE}
    if isinstance(model, Lowess):
        del raw["area"], by_hand["area"]
    expected = answers(copy.copy(model).fit(by_hand, y), by_hand)
    model = copy.copy(model).set_params(categorical=["code"], baseline={"code": 7}).fit(raw, y)
    purefit.save(model, tmp_path / "model.json")
    for again in (model, purefit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (again.features_, repr(again)) == (model.features_, repr(model))
        for form in (raw, rows_of(raw), list(zip(*raw.values())), by_hand):
            assert distance(answers(again, form), expected) < 1e-12


@pytest.mark.parametrize("codes", [list, lambda c: array("d", c), lambda c: array("b", c)])
def test_the_baseline_is_the_first_declared_category_that_occurs(codes):
    declared = ["Paris", "Rome", "Oslo", "Bern"]
    codes = codes(list(map(declared.index, CITY)))
    model = LinearRegression().fit({"city": Categorical(codes, declared)}, Y)
    assert_fit_of(model, {"city=Oslo": OSLO, "city=Bern": BERN})
    model.fit({"city": Categorical(codes, declared, ordered=False)}, Y)
    assert_fit_of(model, {"city=Oslo": OSLO, "city=Rome": ROME})


def test_number_codes_are_sorted_as_numbers():
    codes = [{"Bern": 9.0, "Oslo": 10.0, "Rome": 10.5}[city] for city in CITY]
    model = LinearRegression(categorical=["x1"]).fit(codes, Y)
    assert_fit_of(model, {"x1=10": OSLO, "x1=10.5": ROME})
    assert not hasattr(model, "feature_names_in_")
    assert model.predict([10, "10", "10.0"]) == model.predict([10.0] * 3)


def test_without_an_intercept_the_first_category_keeps_all_its_columns():
    model = LinearRegression(False, terms=["area*city"]).fit({**X, "kind": KIND}, Y)
    cities = {"city=Bern": BERN, "city=Oslo": OSLO, "city=Rome": ROME}
    slopes = {"area*city=Oslo": times(AREA, OSLO), "area*city=Rome": times(AREA, ROME)}
    assert_fit_of(model, {"area": AREA, **cities, "kind=house": HOUSE, **slopes})


def test_a_category_whose_rows_have_no_weight_is_left_out():
    model = LinearRegression().fit(X, Y, [1 - b for b in BERN])
    kept = [i for i in range(30) if not BERN[i]]
    columns = {name: [BY_HAND[name][i] for i in kept] for name in ("area", "city=Rome")}
    assert_fit_of(model, columns, [Y[i] for i in kept])
    with pytest.raises(DataError, match="'Bern'"):
        model.predict(X)


def test_terms_on_categories_and_negative_powers():
    terms = ["log(area)^-2 * city", "city*kind", "area^-1"]
    model = LinearRegression(terms=terms).fit({**X, "kind": KIND}, Y)
    curve = [math.log(a) ** -2 for a in AREA]
    expected = {
        **BY_HAND,
        "kind=house": HOUSE,
        "log(area)^-2 * city=Bern": times(curve, BERN),
        "log(area)^-2 * city=Oslo": times(curve, OSLO),
        "log(area)^-2 * city=Rome": times(curve, ROME),
        "city=Oslo*kind=house": times(OSLO, HOUSE),
        "city=Rome*kind=house": times(ROME, HOUSE),
        "area^-1": [1 / a for a in AREA],
    }
    assert_fit_of(model, expected)
    raw = [AREA, CITY, KIND]

    def values(factor):
        if factor.category is not None:
            return marks(raw[factor.feature], factor.category)
        function = getattr(math, factor.function, float)
        return [function(x) ** factor.power for x in raw[factor.feature]]

    rebuilt = [times(*map(values, factors)) for factors in model.factors_]
    assert distance(rebuilt, list(expected.values())) < 1e-15


def test_degree_takes_no_powers_of_categories_or_booleans():
    flags = [kind == "house" for kind in KIND]
    model = LinearRegression(degree=2).fit({**X, "big": flags}, Y)
    assert_fit_of(model, {"area": AREA, "area^2": times(AREA, AREA), **BY_HAND, "big": HOUSE})
    assert model.fit(list(zip(AREA, flags)), Y).term_names_ == ["x1", "x1^2", "x2"]


def test_degree_0_reads_only_what_the_terms_name():
    table = {"note": [None] * 30, **X}
    model = LinearRegression(degree=0, terms=["city", "sqrt(area)"]).fit(table, Y)
    roots = list(map(math.sqrt, AREA))
    assert_fit_of(model, {"city=Oslo": OSLO, "city=Rome": ROME, "sqrt(area)": roots})
    assert model.predict(X) == model.predict(list(zip(*table.values())))
    assert model.n_features_in_ == 3


def test_one_term_alone():
    assert evaluate_term("log(a)^2 * b^-1", {"b": [2], "c": ["x"], "a": [math.e]}) == [0.5]
    with pytest.raises(DataError, match=r"row 1: the term 'log\(a\)' takes the log of 0"):
        evaluate_term("log(a)", {"a": [1, 0]})
    with pytest.raises(DataError, match=r"row 0: .* too large"):
        evaluate_term("a^3", {"a": [1e200]})


def test_rows_as_dicts_and_one_row_alone():
    rows = rows_of(X)
    rows[1] = dict(reversed(rows[1].items()))
    model = LinearRegression().fit(iter(rows), Y)
    assert_fit_of(model, BY_HAND)
    assert model.predict({**rows[1], "note": None}) == model.predict([rows[1]])
    assert distance(model.predict(rows[1]), model.predict(X)[1:2]) < 1e-15
    assert distance(model.fit({"a": [1, 2]}, [3, 5]).predict({"a": 4}), [9]) < 1e-15


DAYS = [19723 + 3 * i for i in range(30)]
START = datetime(2024, 1, 1)
MOMENTS = [START + timedelta(3 * i) for i in range(30)]
EAST = timezone(timedelta(hours=6))


@pytest.mark.parametrize(
    ("column", "kind", "days"),
    [
        ([m.date() for m in MOMENTS], "date", DAYS),
        ([m + timedelta(hours=12) for m in MOMENTS], "date", [d + 0.5 for d in DAYS]),
        ([m.replace(tzinfo=EAST) for m in MOMENTS], "zoned", [d - 0.25 for d in DAYS]),
        ([str(m.date()) for m in MOMENTS], "date", DAYS),
        ([f"{m.isoformat()}+06:00" for m in MOMENTS], "zoned", [d - 0.25 for d in DAYS]),
        ([time(i % 24, 30) for i in range(30)], "time", [(i % 24 + 0.5) / 24 for i in range(30)]),
        ([m - START for m in MOMENTS], "duration", range(0, 90, 3)),
        ([f"{m:%Y%m%dT%H%M%S}" for m in MOMENTS], "date", DAYS),
        ([f"{m:%d%b%Y}".upper() for m in MOMENTS], "date", DAYS),
        ([f"{m:%G-W%V-%u}" for m in MOMENTS], "date", DAYS),
        (["2024Q1", "2024Q2", "Q3 2024"] * 10, "date", [19723, 19814, 19905] * 10),
        (["2024M01", "2024M02", "2024M12"] * 10, "date", [19723, 19754, 20058] * 10),
        (Dates(array("d", DAYS)), "date", DAYS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dates_become_days(column, kind, days):
    model = LinearRegression().fit({"when": column}, Y)
    assert_fit_of(model, {"when": days})
    assert model.features_[0].kind == kind
    assert distance(model.predict({"when": column}), model.predict({"when": days})) < 1e-13


@pytest.mark.parametrize(
    ("table", "parameters", "message"),
    [
        ({"a": ["x", 2, "y"]}, {}, "row 1: column 'a' of X is the int 2, among text"),
        ({"a": [1, "x", 3]}, {}, "row 1: column 'a' of X is the str 'x', not a real"),
        ({"a": ["1", "2.5", "-3"]}, {}, r"row 0: .* the str '1'.* categorical=\['a'\]"),
        ({"a": ["８８４．０", "１．５", "２．５"]}, {}, "row 0: .* not a real number"),
        ({"a": ["130", "?", "95"]}, {}, r"row 1: .* the str '\?'"),
        ({"a": ["x", None, "y"]}, {}, "row 1: column 'a' of X is missing"),
        ({"a": ["x", "y", math.nan]}, {}, "row 2: column 'a' of X is missing"),
        ({"a": ["x", " ", "y"]}, {}, "row 1: column 'a' of X is missing"),
        ({"a": ["x", ["y"], "y"]}, {}, "row 1: .* not a category"),
        ({"a": [1, math.nan, 2]}, {"categorical": ["a"]}, "row 1: column 'a' of X is missing"),
        ({"a": Categorical([0, -1, 1], "xy")}, {}, "row 1: column 'a' of X is missing"),
        ({"a": Categorical([0, 2, 1], "xy")}, {}, "the code 2, but 2 categories"),
        ({"a": ["x", "x", "x"]}, {}, "each feature holds a single category"),
        ({"a": ["x", "y", "x"], "a=y": [1, 2, 3]}, {}, "two columns would be named 'a=y'"),
        ([["x"], ["y"], ["x"]], {}, r"categorical=\['x1'\]"),
        ([{"a": 1}, {"a": 2, "b": 1}, {"a": 3}], {}, "row 0: column 'b' of X is missing"),
        ([{"a": 1}, [2], {"a": 3}], {}, "row 1: X has the list"),
        ({"a": ["15/01/2024", "16/01/2024", "17/01/2024"]}, {}, "row 0: .* not a date like"),
        ({"a": ["2024-01-15", "never", "2024-01-17"]}, {}, "row 1: .* not a date like"),
        ({"a": [START, None, START]}, {}, "row 1: column 'a' of X is missing"),
        ({"a": [START, START, START.replace(tzinfo=EAST)]}, {}, "row 2: .* a time with a zone"),
        ({"a": [1, START, 3]}, {}, "row 1: column 'a' of X is a date"),
        ({"a": [1, 2, 3]}, {"categorical": ["b"]}, "categorical names 'b', but X has 'a'"),
        ({"a": [1, 2, 3]}, {"categorical": "a"}, "categorical must be a list"),
        ({"a": [1, 2, 3]}, {"baseline": "a"}, "baseline must be a dict"),
        ({"a": [1, 2, 3]}, {"baseline": {"a": 1}}, "add it to categorical"),
        ({"a": list("xyx")}, {"baseline": {"a": "z"}}, "its categories are 'x', 'y'"),
        ({"a": list("xyx")}, {"terms": ["a^2"]}, "a power or function of a category"),
        ({"a": list("xyx")}, {"terms": ["a*a"]}, "names a category twice"),
        ({"a": [1, 0, 3]}, {"terms": ["a^-1"]}, r"row 1: the term 'a\^-1' divides by 0"),
        ({"a": [2, 3, 1]}, {"terms": ["log(a)^-1"]}, "row 2: .* divides by 0"),
        ({"a": [1, 2, 3]}, {"degree": 0, "terms": ["b"]}, "names 'b', but the features are 'a'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_fit_refuses(table, parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LinearRegression(**parameters).fit(table, [1, 2, 4])


@pytest.mark.parametrize(
    "form",
    ["%b %d, %Y", "%d %B %Y", "%a %b %d %H:%M:%S %Y", "%b-%y", "%Y/%m", "%Y%m%d %H%M", "%d%b%y"],
)
def test_text_that_looks_like_dates_is_a_question(form):
    X = {"when": [f"{moment:{form}}" for moment in MOMENTS]}
    with pytest.raises(DataError, match=r"Convert it to dates.*categorical=\['when'\]"):
        Ridge().fit(X, Y)
    assert set(Ridge(categorical=["when"]).fit(X, Y).features_[0].categories) == set(X["when"])


def test_numbers_that_are_no_days_in_any_form_of_table():
    model = LinearRegression().fit({"city": CITY, "when": MOMENTS}, Y)
    for table in ([["Oslo", 1.7e9]], [[1, 0, 1.7e9]], {"city": "Oslo", "when": 1.7e9}):
        with pytest.raises(DataError, match="cannot be taken as days"):
            model.predict(table)
    with pytest.raises(DataError, match="cannot be taken as days"):
        model.partial_fit({"city": ["Oslo"], "when": [20240131]}, [1])
    smoother = Lowess().fit({"at": [time(i % 24, i) for i in range(30)]}, Y)
    with pytest.raises(DataError, match="cannot be taken as a fraction of a day"):
        smoother.predict([930])


def test_the_limits():
    with pytest.raises(DataError, match="1,001 categories, and the limit is 1,000"):
        Ridge().fit({"a": [f"c{i}" for i in range(1001)]}, range(1001))
    column = Categorical(array("h", range(1000)) * 51, range(1000))
    with pytest.raises(DataError, match="limit of 500,000,000 cells"):
        Ridge().fit(dict.fromkeys("abcdefghij", column), [0] * len(column))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"city": ["Oslo", "Paris"]}, "row 1: column 'city' of X has the category 'Paris'"),
        ({"city": ["Oslo", None]}, "row 1: column 'city' of X is missing"),
        ({"city": [0, 1]}, "row 0: column 'city' of X has the category 0"),
        ({"area": ["1", "2"]}, "row 0: column 'area' of X is the str"),
        ({"area": [1, math.nan]}, "row 1: column 'area' of X is NaN"),
        ({"area": [START, START]}, "row 0: column 'area' of X is a date"),
        ({"when": [19_800, 20240131]}, "row 1: column 'when' of X is the number 20240131"),
        ({"when": [1.7e9, 1.7e9]}, "row 0: .* cannot be taken as days"),
        ({"when": [19_800, -1e6]}, "row 1: .* cannot be taken as days"),
        ({"when": [19_800, math.nan]}, "row 1: column 'when' of X is NaN"),
        ({"when": [time(1), time(2)]}, "is a bare time, but the model was fitted with a date"),
    ],
)
def test_what_a_prediction_refuses(change, message):
    model = LinearRegression().fit({**X, "when": MOMENTS}, Y)
    good = {"area": [1, 2], "city": ["Oslo", "Bern"], "when": [START, "2024-02-01"]}
    assert len(model.predict(good)) == 2
    with pytest.raises(DataError, match=message):
        model.predict({**good, **change})
    with pytest.raises(DataError, match=r"X has 2 features, .* expecting 3"):
        model.predict([[1, "Oslo"]])


def test_rows_of_0_and_1_in_place_of_a_category():
    model = LinearRegression().fit({"area": AREA, "kind": KIND}, Y)
    assert model.predict([[3, 1], [3, 0]]) == model.predict([[3, "house"], [3, "flat"]])
    with pytest.raises(DataError, match="the category 2"):
        model.predict([[3, 2]])
    model.set_params(categorical=["kind"]).fit({"kind": [str(1 + h) for h in HOUSE]}, Y)
    assert model.predict([0, 1]) == model.predict(["1", "2"]) == model.predict([1, 2])
    with pytest.raises(DataError, match="give the columns their names"):
        model.predict([1])


def test_classes_are_sorted_whatever_order_is_declared():
    y = Categorical([3 - 2 * h for h in HOUSE], ["none", "house", "villa", "flat"])
    model, as_sorted = LogisticRegression().fit(AREA, y), LogisticRegression().fit(AREA, KIND)
    assert list(model.classes_) == ["flat", "house"]
    assert distance(coefficients(model), coefficients(as_sorted)) < 1e-9
    assert model.score(AREA, KIND) == model.score(AREA, y) == as_sorted.score(AREA, y)


def piece(rows, declared):
    cities = [CITY[i] for i in rows]
    city = Categorical(list(map(declared.index, cities)), declared) if declared else cities
    return {"area": [AREA[i] for i in rows], "city": city}, [Y[i] for i in rows]


def test_pieces_have_the_categories_that_the_first_declares(tmp_path):
    by_city = [range(k, 30, 3) for k in range(3)]
    with pytest.warns(RankWarning):
        parts = [LinearRegression().partial_fit(*piece(r, sorted(CITIES))) for r in by_city]
        two = parts[0].merge(parts[1])
    with pytest.raises(DataError, match="row 2: column 'city' of X has the category 'Rome'"):
        two.predict(X)
    purefit.save(two, tmp_path / "two.json")
    grown = purefit.load(tmp_path / "two.json").partial_fit(*piece(by_city[2], None))
    for model in (two.merge(parts[2]), grown):
        assert_fit_of(model, BY_HAND)
        assert len(model.predict(X)) == 30


def test_pieces_have_the_categories_that_the_first_holds():
    model = LinearRegression().partial_fit(*piece(range(9), None))
    with pytest.raises(DataError, match=r"'Paris'.* Declare all the categories in the first"):
        model.partial_fit({"area": [1], "city": ["Paris"]}, [1])
    model.partial_fit({"area": [], "city": []}, [])
    for i in range(9, 30):
        model.partial_fit(*piece([i], None))
    assert_fit_of(model, BY_HAND)


def test_the_same_column_with_another_baseline_does_not_merge():
    a, b = (Ridge().fit({"city": [first, "Rome"]}, [1, 2]) for first in ("Bern", "Oslo"))
    assert a.term_names_ == b.term_names_
    with pytest.raises(ValueError, match="'city' has other categories"):
        a.merge(b)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linear", [398.7551950926483, 419.03060563318235]),
        ("ridge", [405.31437211523155, 417.3254814579023]),
        ("local", [419.73009494634925, 420.44734073966646]),
        (
            "logistic",
            [0.5220147807186353, 0.4779852192813647, 0.4650596730292528, 0.534940326970747],
        ),
    ],
)
def test_what_the_command_line_saved_in_format_1(name, expected, tmp_path):
    """Never regenerate these files. The expected values are that release's own predictions."""
    path = SAVED / f"raw_columns_{name}.json"
    raw = {"zone": [2, 1], "area": [90, 105], "city": ["Bern", "Oslo"]}
    numbers = {"area": [90, 105], "sold": [19874, 19905], "zone=2": [1, 0]}
    numbers.update({"city=Bern": [1, 0], "city=Oslo": [0, 1], "city=Rome": [0, 0]})
    numbers = {key: numbers[key] for key in json.loads(path.read_text())["fit"]["feature_names"]}
    purefit.save(purefit.load(path), tmp_path / "again.json")
    for model in map(purefit.load, (path, tmp_path / "again.json")):
        for form in (
            {**raw, "sold": ["31/05/2024", "01/07/2024"]},
            {**raw, "sold": [date(2024, 5, 31), date(2024, 7, 1)]},
            numbers,
            list(zip(*numbers.values())),
        ):
            assert distance(answers(model, form), expected) < 1e-9


@pytest.mark.parametrize("part", ["kinds", "table"])
def test_damaged_features_are_refused_or_harmless(part, tmp_path):
    path, old, rng = tmp_path / "model.json", SAVED / "raw_columns_linear.json", random.Random(0)
    purefit.save(purefit.load(old), path)
    text, refused = (path if part == "kinds" else old).read_text(), 0
    for _ in range(60):
        document = json.loads(text)
        feature = rng.choice(document["fit"].get("kinds") or document["table"]["features"])
        feature[rng.choice(list(feature))] = rng.choice([None, 1, "x", "unused", [], [[]], ["1"]])
        path.write_text(json.dumps(document))
        try:
            model = purefit.load(path)
        except ValueError as error:
            assert "cannot load the model" in str(error)
            refused += 1
            continue
        try:
            assert math.isfinite(*model.predict([[90, "Bern", "2024-05-31", 2]]))
        except DataError as error:  # The model is whole, but of other features than this row.
            assert "X" in str(error)
    assert refused > 30
