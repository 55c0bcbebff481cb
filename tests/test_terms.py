"""`degree` and `terms`: their order, their parser and their errors."""

import math
import random

import pytest
from oracles import coefficients, distance, labelled

from purefit import (
    DataError,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
)
from purefit.numerics.terms import arrange, plain_terms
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
    assert plain_terms(3, intercept) == arrange([(0,), (1,), (2,)], 3, intercept)


def test_a_high_power_of_a_timestamp(backend):
    x, y = [1.7e9 + i for i in range(6)], [1, 3, 2, 5, 4, 6]
    assert Ridge(terms=["x1^4"]).fit(x, y).score(x, y) > 0.7
    with pytest.raises(DataError, match="lower its power"):
        Ridge(terms=["x1^20"]).fit(x, y)
