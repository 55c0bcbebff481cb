"""`anova`, `contrast`, `compare`, classes against each other, and Newey-West errors."""

import math
import pickle
import random
from fractions import Fraction

import pytest
from oracles import flat

import purefit
from purefit import (
    DataError,
    GammaRegression,
    Lasso,
    LinearRegression,
    LogisticRegression,
    NegativeBinomialRegression,
    PoissonRegression,
    compare,
)

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]
approx = pytest.approx


def table_of(seed, rows=90):
    rng = random.Random(seed)
    x = [rng.gauss(3, 1) for _ in range(rows)]
    X = {"x": x, "a": rng.choices("pq", [1, 2], k=rows), "b": rng.choices("uvw", k=rows)}
    return X, [1 + int(abs(v + (a == "p") + rng.gauss(0, 1))) % 3 for v, a in zip(x, X["a"])]


def rss(X, y, *terms):
    model = LinearRegression(degree=0, terms=terms).fit(X, y)
    return sum((a - b) ** 2 for a, b in zip(y, model.predict(X))), model.rank_


@pytest.mark.parametrize("has_empty_cell", [False, True])
def test_type_two_tests_are_comparisons_of_models(has_empty_cell):
    X, y = table_of(0)
    if has_empty_cell:
        X["b"] = ["u" if (a, b) == ("p", "w") else b for a, b in zip(X["a"], X["b"])]
    summary = LinearRegression(degree=2, terms=["a*b"]).fit(X, y).summary()
    x, table = ("x", "x^2"), summary.anova()
    assert table["term"] == ["x", "a", "b", "a*b"]
    full, main = (*x, "a", "b", "a*b"), (*x, "a", "b")
    pairs = [(full[2:], full), ((*x, "b"), main), ((*x, "a"), main), (main, full)]
    for df, f, (small, large) in zip(table["df"], table["statistic"], pairs):
        (before, fewer), (after, more) = rss(X, y, *small), rss(X, y, *large)
        assert (df, f) == (more - fewer, approx((before - after) / df / summary.residual_sd**2))


@pytest.mark.parametrize(
    "make", [LinearRegression, PoissonRegression, GammaRegression, LogisticRegression]
)
@pytest.mark.parametrize("errors", ["classical", "HC0", "HAC"])
def test_anova_depends_on_no_baseline(make, errors):
    X, y = table_of(1, 200)
    models = [
        make(errors=errors, terms=["a*b", "x*a"], baseline=b) for b in ({}, {"a": "q", "b": "w"})
    ]
    first, second = (model.fit(X, y).summary() for model in models)
    assert first.anova()["p_value"] == approx(second.anova()["p_value"], rel=1e-6)
    assert first.anova()["p_value"][3] == approx(first.test("a*b")[1])
    assert first.anova()["df"][3] == (4 if make is LogisticRegression else 2)


def test_anova_of_several_targets_and_of_a_copied_column():
    X, y = table_of(2)
    X["copy"] = X["x"]
    alone = LinearRegression().fit(X, y).summary().anova()
    assert alone["df"] == [0, 1, 2, 0]
    both = LinearRegression().fit(X, {"u": y[::-1], "y": y}).summary().anova()
    assert both["statistic"][4:] == approx(alone["statistic"], nan_ok=True)
    with pytest.raises(ValueError, match="no standard errors"):
        Lasso().fit(X, y).summary().anova()


@pytest.mark.parametrize("make", [LinearRegression, PoissonRegression, GammaRegression])
@pytest.mark.parametrize("errors", ["classical", "HC0"])
def test_a_contrast_is_a_coefficient_under_another_baseline(make, errors):
    X, y = table_of(3)
    found = make(errors=errors).fit(X, y).summary(0.9).contrast({"b=w": 1, "b=v": -1})
    other = make(errors=errors, baseline={"b": "v"}).fit(X, y).summary(0.9)
    columns = other.coefficients, other.std_errors, other.statistics, other.p_values, other.conf_int
    assert flat(list(found)) == approx(flat([column[-1] for column in columns]))
    assert other.contrast({"b=w": 2}, value=2 * found.conf_int[0]).p_value == approx(0.1)


def test_a_contrast_keeps_its_digits_on_years_and_refuses_what_is_not_fixed():
    years, y = [2000 + i for i in range(12)], [i * i % 7 for i in range(12)]
    model = LinearRegression(degree=3).fit({"t": years}, y)
    found = model.summary().contrast({"intercept": 1, "t": 2004, "t^2": 2004**2, "t^3": 2004**3})
    assert found.conf_int == approx(
        list(model.predict_interval([2004], kind="confidence")[0]), rel=1e-9
    )
    summary = LinearRegression().fit({"t": years, "u": years}, y).summary()
    slope = LinearRegression().fit(years, y).summary()
    assert summary.contrast({"t": 1, "u": 1}).std_error == approx(slope.std_errors[1])
    for weights, message in (
        ({"t": 1}, "collinear"),
        ({"v": 1}, "no coefficient 'v'"),
        ({}, "other than 0"),
    ):
        with pytest.raises(ValueError, match=message):
            summary.contrast(weights)


def test_compare():
    X, y = table_of(4)
    fewer = {"x": X["x"], "a": X["a"]}
    large = LinearRegression().fit(X, y)
    assert compare(LinearRegression().fit(fewer, y), large) == approx(large.summary().test("b"))
    for make in PoissonRegression, LogisticRegression, NegativeBinomialRegression:
        small, large = make().fit(fewer, y), make().fit(X, y)
        deviances = [flat([model.summary().deviance])[0] for model in (small, large)]
        assert compare(small, large)[0] == approx(deviances[0] - deviances[1])
        with pytest.raises(ValueError, match="must be the larger"):
            compare(large, small)
    with pytest.raises(ValueError, match="one family"):
        compare(PoissonRegression().fit(fewer, y), GammaRegression().fit(X, y))
    with pytest.raises(ValueError, match=r"robust errors.*test"):
        compare(LinearRegression().fit(fewer, y), LinearRegression(errors="HC1").fit(X, y))
    with pytest.raises(ValueError, match="lacks 'a'"):
        compare(LinearRegression().fit({"a": X["a"]}, y), LinearRegression().fit({"b": X["b"]}, y))


@pytest.mark.parametrize("make", [LinearRegression, PoissonRegression, LogisticRegression])
def test_compare_refuses_other_rows_and_takes_another_order(make):
    X, y = table_of(5)

    def fitted(names, rows):
        return make().fit(
            {name: [X[name][i] for i in rows] for name in names}, [y[i] for i in rows]
        )

    small = fitted("x", range(89))
    assert compare(small, fitted("xb", range(88, -1, -1))) == approx(
        compare(small, fitted("xb", range(89)))
    )
    # Of a model with a likelihood, even rows whose y are the same are told apart.
    swapped = next(i for i in range(89) if (y[i] == y[89]) != (make is LinearRegression))
    for rows in range(90), [i for i in range(90) if i != swapped]:
        with pytest.raises(DataError, match="different rows"):
            compare(small, fitted("xb", rows))


@pytest.mark.parametrize("solver", ["newton", "gradient-descent"])
def test_classes_against_one_in_a_table_of_counts(solver, tmp_path):
    """Each log-odds ratio of such a table has the variance Σ 1/count."""
    counts = {
        ("u", "a"): 10,
        ("u", "b"): 4,
        ("u", "c"): 7,
        ("v", "a"): 3,
        ("v", "b"): 9,
        ("v", "c"): 8,
    }
    groups, labels = zip(*counts)
    model = LogisticRegression(solver=solver).fit({"g": groups}, labels, list(counts.values()))
    purefit.save(model, tmp_path / "model.json")
    for against in "abc":
        summary = pickle.loads(
            pickle.dumps(purefit.load(tmp_path / "model.json").summary(against=against))
        )
        for k, label in enumerate(sorted({*"abc"} - {against})):
            a, b, c, d = (counts[g, y] for g in "uv" for y in (against, label))
            assert summary.odds_ratios[k][1] == approx(a * d / (b * c))
            assert summary.covariance[k][1][1] == approx(1 / a + 1 / b + 1 / c + 1 / d)
        assert summary.test("g") == approx(model.summary().test("g"))
    with pytest.raises(ValueError, match="the classes are 'a', 'b', 'c'"):
        model.summary(against="d")


def test_two_classes_against_either():
    X, y = table_of(6)
    model = LogisticRegression().fit(X, ["no" if k == 1 else "yes" for k in y])
    usual, other = model.summary(), model.summary(against="yes")
    assert model.summary(against="no").as_dict() == usual.as_dict()
    assert other.coefficients == [-c for c in usual.coefficients]
    assert other.p_values == usual.p_values


@pytest.mark.parametrize("lags", [0, 1, 4, 19])
def test_newey_west_errors_of_a_mean_in_exact_arithmetic(lags):
    rng = random.Random(lags)
    y, w = [rng.randrange(100) for _ in range(20)], [rng.randint(1, 3) for _ in range(20)]
    mean = Fraction(sum(a * b for a, b in zip(w, y)), sum(w))
    g = [w_i * (y_i - mean) for w_i, y_i in zip(w, y)]
    pairs = [(i, j) for i in range(20) for j in range(20) if abs(i - j) <= lags]
    meat = sum(g[i] * g[j] * (1 - Fraction(abs(i - j), lags + 1)) for i, j in pairs)
    model = LinearRegression(False, errors="HAC", lags=lags).fit([1] * 20, y, w)
    assert model.summary().std_errors == approx([math.sqrt(meat) / sum(w)], rel=1e-12)
    r = [math.sqrt(w_i) * (y_i - mean) for w_i, y_i in zip(w, y)]
    expected = sum((a - b) ** 2 for a, b in zip(r, r[1:])) / sum(x * x for x in r)
    assert model.diagnostics([1] * 20, y, w).durbin_watson == approx(expected)
