"""`degree` and `terms`: their order, their parser and their errors."""

import math
import pickle
import random
import re
from pathlib import Path

import pytest
from oracles import coefficients, distance, labelled

import purefit
from purefit import (
    Categorical,
    DataError,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
)
from purefit.numerics.design.terms import arrange, linear_terms
from purefit.tables.terms import read_term

FEATURES = ["x1", "floor area", "größe", "a*(b)", "log"]


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        Ridge(),
        Lasso(0.01),
        GradientDescentRegressor(),
        LogisticRegression(gamma=1),
    ],
    ids=repr,
)
def test_terms_are_columns_made_by_hand(backend, model):
    X, y = labelled(0, 60, 2)
    a, b = [row[0] for row in X], [row[1] + 5 for row in X]
    by_hand = [
        [
            u,
            u * u,
            v,
            v * v,
            u * v,
            math.sin(u),
            math.cos(v),
            math.exp(u),
            math.log(v) ** 2,
            u * v**0.5,
        ]
        for u, v in zip(a, b)
    ]
    plain = type(model)(**model.get_params()).fit(by_hand, y)
    terms = ["a*b", "sin(a)", "cos(b)", "exp(a)", "log(b)^2", "sqrt(b) * a"]
    model = (
        type(model)(**model.get_params()).set_params(degree=2, terms=terms).fit({"a": a, "b": b}, y)
    )
    assert model.term_names_ == ["a", "a^2", "b", "b^2", *terms]
    assert distance(coefficients(model), coefficients(plain)) < 1e-8
    assert distance(model.predict({"b": b, "a": a}), plain.predict(by_hand)) < 1e-8


@pytest.mark.parametrize("seed", range(5))
def test_what_is_written_is_read_back(seed):
    rng = random.Random(seed)
    for _ in range(100):
        factors, texts = [], []
        for _ in range(rng.randint(1, 4)):
            function, name = rng.choice(["", "", "sin", "log", "sqrt"]), rng.choice(FEATURES)
            power, gap = rng.randint(1, 9) * rng.choice([1, -1]), rng.choice(["", " "])
            text = f"`{name}`" if "*" in name or rng.random() < 0.3 else name
            text = f"{function}{gap}({gap}{text}{gap})" if function else text
            sign = rng.choice(["^", "**"])
            texts.append(f"{gap}{text}{gap}" + f"{sign}{gap}{power}{gap}" * (power != 1))
            factors.append((function, name, power))
        assert [factor[:3] for factor in read_term("*".join(texts))] == factors


@pytest.mark.parametrize("seed", range(5))
def test_any_text_is_read_or_refused_by_name(seed):
    rng = random.Random(seed)
    pieces = [
        "x1",
        "log",
        "(",
        ")",
        "*",
        "^",
        "2",
        "0",
        "-",
        ".",
        "`",
        " ",
        "\n",
        "größe",
        "+",
        "²",
    ]
    for _ in range(400):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 7)))
        try:
            outcome = all(factor.power for factor in read_term(text))
        except ValueError as error:
            outcome = repr(text) in str(error)
        assert outcome


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("x3", "names 'x3', but the features are 'x1', 'x2'"),
        ("tan(x1)", "uses 'tan'"),
        ("x1^0.5", "cannot read"),
        ("x1^-0", "must not be 0"),
        ("x1*", "cannot read"),
        ("log(log(x1))", "cannot read"),
        ("__import__('os')", "uses '__import__'"),
        ("x1^999999999", "50 or less"),
        ("x2", "in the model already"),
    ],
)
def test_bad_terms(term, message):
    with pytest.raises(ValueError, match=message):
        LinearRegression(terms=[term]).fit([[1, 2], [3, 4]], [1, 2])


@pytest.mark.parametrize(("function", "x"), [("log", 0), ("log", -1), ("sqrt", -1), ("exp", 800)])
def test_values_outside_a_domain(backend, function, x):
    model, message = Ridge(terms=[f"{function}(x1)"]), rf"row 2: the term '{function}\(x1\)'"
    with pytest.raises(DataError, match=message):
        model.fit([5, 1, x, 2], [1, 2, 3, 4], [0, 1, 1, 1])
    with pytest.raises(DataError, match=message):
        model.fit([1, 2, 3], [1, 2, 3]).predict([1, 1, x])


def test_too_many_terms_are_refused():
    with pytest.raises(ValueError, match="150,000 terms, and the limit is 100,000"):
        Ridge(degree=50).fit([[1.0] * 3000], [1])


@pytest.mark.parametrize("intercept", [True, False])
def test_the_shortcut_for_plain_terms(intercept):
    assert linear_terms(3, intercept) == arrange([(0,), (1,), (2,)], 3, intercept)


def test_a_high_power_of_a_timestamp(backend):
    x, y = [1.7e9 + i for i in range(6)], [1, 3, 2, 5, 4, 6]
    assert Ridge(terms=["x1^4"]).fit(x, y).score(x, y) > 0.7
    with pytest.raises(DataError, match="lower its power"):
        Ridge(terms=["x1^20"]).fit(x, y)


def groups(n=48):
    rng = random.Random(0)
    X = {"x": [rng.uniform(1, 2) for _ in range(n)], "g": list("abc" * (n // 3))}
    return {**X, "h": list("uv" * (n // 2))}, [rng.gauss(0, 1) for _ in range(n)]


def test_a_product_without_its_factor_has_a_slope_for_each_group(backend, tmp_path):
    X, y = {"x": [1, 2, 3, 1, 2, 4], "g": list("aaabbb")}, [2, 4, 6, 3, 6, 12]
    purefit.save(LinearRegression(degree=0, terms=["x*g"]).fit(X, y), tmp_path / "model.json")
    model = purefit.load(tmp_path / "model.json").partial_fit({"x": 5, "g": "a"}, [10])
    assert model.term_names_ == ["x*g=a", "x*g=b"]
    assert coefficients(model) == pytest.approx([0, 2, 3], abs=1e-12)
    assert {factor.category for factor in model.factors_[0]} == {None, "a"}
    assert model.predict({"x": [10, 10], "g=b": [0, 1]}) == pytest.approx([20, 30])
    exported = {}
    exec(purefit.export(model, "python"), exported)
    assert [exported["predict"](10, g) for g in "ab"] == pytest.approx([20, 30])


@pytest.mark.parametrize(
    ("terms", "intercept", "names"),
    [
        ("x*g x", True, "x*g=b x*g=c x"),
        ("g x*g", True, "g=b g=c x*g=a x*g=b x*g=c"),
        ("x*h x*g", True, "x*h=u x*h=v x*g=b x*g=c"),
        ("x log(x)*h", True, "x log(x)*h=u log(x)*h=v"),
        ("h h*g", True, "h=v h=u*g=b h=u*g=c h=v*g=b h=v*g=c"),
        ("h*g", True, "h=u*g=b h=u*g=c h=v*g=a h=v*g=b h=v*g=c"),
        ("h*g", False, "h=u*g=a h=u*g=b h=u*g=c h=v*g=a h=v*g=b h=v*g=c"),
        ("h x*g", False, "h=u h=v x*g=a x*g=b x*g=c"),
        ("h g", False, "h=v g=a g=b g=c"),
        ("x*g*h x*g", True, "x*g=a*h=v x*g=b*h=v x*g=c*h=v x*g=a x*g=b x*g=c"),
    ],
)
def test_a_baseline_has_a_product_where_the_margin_is_absent(backend, terms, intercept, names):
    model = LinearRegression(intercept, degree=0, terms=terms.split()).fit(*groups())
    assert model.term_names_ == names.split()
    assert model.rank_ == len(model.term_names_)
    first = [name for name in names.split() if re.sub("=.", "", name) == terms.split()[0]]
    assert model.summary().test(terms.split()[0]) == model.summary().test(*first)


def test_the_baseline_does_not_change_such_a_fit(backend):
    X, y = groups()
    one, other = (
        LinearRegression(terms=["x^2*g*h"], baseline=baseline).fit(X, y).predict(X)
        for baseline in (None, {"g": "c", "h": "v"})
    )
    assert distance(one, other) < 1e-10


def test_a_model_of_format_2_keeps_its_products(backend, tmp_path):
    """It was fitted to x = 1 2 3 1 2 4, g = a a a b b b and y = 2 4 6 3 6 12."""
    old = purefit.load(
        Path(__file__).parent / "saved/format_2/small" / "product_without_factor.json"
    )
    purefit.save(old, tmp_path / "again.json")
    for model in (old, purefit.load(tmp_path / "again.json"), pickle.loads(pickle.dumps(old))):
        before = model.predict({"x": [1, 9], "g": ["a", "a"]})
        assert before == pytest.approx([36 / 11, 36 / 11])
        model.partial_fit({"x": [7, 8], "g": ["a", "a"]}, before)
        assert model.term_names_ == model.merge(model).term_names_ == ["x*g=b"]
        assert model.predict({"x": 5, "g": "a"}) == pytest.approx([36 / 11])
    assert old.fit(*groups()).term_names_ == ["x*g=a", "x*g=b", "x*g=c"]


@pytest.mark.parametrize(
    "model",
    [Lasso(), Ridge(standardize=True), LogisticRegression(solver="gradient-descent")],
    ids=repr,
)
def test_terms_that_are_written_out_count_against_the_limit_on_cells(backend, model, monkeypatch):
    monkeypatch.setattr("purefit.tables.layout.MOST_DUMMY_CELLS", 5000)
    n = 60 if isinstance(model, Lasso) else 120
    X = {"c": Categorical([i % 10 for i in range(n)], range(10))}
    X["d"] = Categorical([i // 6 % 10 for i in range(n)], range(10))
    with pytest.raises(DataError, match=f"{n} rows of 99 terms would pass the limit"):
        model.set_params(terms=["c*d"]).fit(X, [i % 2 for i in range(n)])
