"""A row of weight 0 is not there, whatever it holds."""

import math

import pytest
from oracles import digits, flat

import purefit.storage
from purefit import Categorical, DataError, LinearRegression, LogisticRegression, PoissonRegression

pytestmark = pytest.mark.usefixtures("backend")
MODELS = [getattr(purefit, name) for name in purefit.storage.MODELS]
X, Y, W = [1, 1, 3, 3, 5, 5, 7, 9], [1, 2, 1, 2, 2, 1, 2, 1], [1, 2, 1, 3, 1, 1, 2, 1]
CITY = list("aabbbaab")
JUNK = [math.nan, None, "n/a", -1e300, [1, 2]]


def padded(values, junk):
    """With two more rows, the first and the fifth."""
    return [junk, *values[:3], junk, *values[3:]]


@pytest.mark.parametrize("make", MODELS)
@pytest.mark.parametrize("junk", JUNK, ids=repr)
def test_fit_and_score(make, junk):
    given = padded(X, junk), padded(Y, junk), padded(W, 0)
    model, clean = make().fit(*given), make().fit(X, Y, W)
    assert flat(model.predict(X)) == flat(clean.predict(X))
    assert model.score(*given) == clean.score(X, Y, W)


@pytest.mark.parametrize("make", [LinearRegression, LogisticRegression, PoissonRegression])
@pytest.mark.parametrize("junk", [*JUNK, 0, 1e6], ids=repr)
def test_categories_groups_exposure_and_diagnostics(make, junk):
    table, groups = {"x": X, "city": CITY}, list("uvwuvwuv")
    beside = {"exposure": W[::-1]} if make is PoissonRegression else {}
    given = {name: padded(x, junk) for name, x in table.items()}, padded(Y, junk), padded(W, 0)
    more = {name: padded(values, junk) for name, values in beside.items()}
    clean = make(errors="cluster", terms=["log(x)"]).fit(table, Y, W, groups=groups, **beside)
    model = make(**clean.get_params()).fit(*given, groups=padded(groups, junk), **more)
    assert str(model.summary()) == str(clean.summary())
    assert model.score(*given, **more) == clean.score(table, Y, W, **beside)
    found = vars(model.diagnostics(*given, **more))
    for name, values in vars(clean.diagnostics(table, Y, W, **beside)).items():
        absent = 0 if name in ("leverage", "cooks_distance") else math.nan
        assert found[name] == pytest.approx(padded(values, absent), nan_ok=True)


@pytest.mark.parametrize("forgetting", [1, 0.9])
def test_a_stream_only_ages(forgetting):
    model = LinearRegression(forgetting=forgetting).partial_fit([None], [None], 0)
    model.partial_fit({"x": X, "city": CITY}, Y, W)
    model.partial_fit({"x": math.nan, "city": "new"}, [None], 0)
    model.partial_fit({"x": [None, 1], "city": [None, "a"]}, [0, math.inf], [0, 0])
    model.partial_fit({"x": [None, 8], "city": ["new", "a"]}, [None, 3], iter([0, 1]))
    w = [weight * forgetting ** (12 - i) for i, weight in enumerate(W)]
    clean = LinearRegression().fit({"x": [*X, 8], "city": [*CITY, "a"]}, [*Y, 3], [*w, 1])
    assert digits(model.coef_, clean.coef_) >= 11
    assert model.partial_fit([], [], []).summary().n_rows == 9


@pytest.mark.parametrize(
    "rows",
    [
        lambda: padded([[x, x * x] for x in X], None),
        lambda: padded([[x, x * x] for x in X], [1, 2, 3]),
        lambda: padded([{"a": x, "b": x * x} for x in X], {"other": 1}),
        lambda: (iter([x, x * x]) for x in padded(X, math.nan)),
    ],
)
def test_a_whole_row_may_be_anything(rows):
    model = LinearRegression().fit(rows(), iter(padded(Y, None)), padded(W, 0))
    assert model.coef_ == LinearRegression(degree=2).fit(X, Y, W).coef_


def test_declared_categories_and_classes():
    city = Categorical(padded([1 + (c == "b") for c in CITY], -1), ["none", "a", "b"])
    labels = Categorical(padded(Y, 0), ["maybe", "no", "yes"])
    model = LogisticRegression().fit({"city": city}, labels, padded(W, 0))
    assert (model.term_names_, list(model.classes_)) == (["city=b"], ["no", "yes"])


def test_a_fault_is_named_by_its_own_row():
    for row in (1, 5):
        exposure = [float(i != row) for i in range(10)]
        with pytest.raises(DataError, match=f"row {row}: exposure is 0"):
            PoissonRegression().fit(padded(X, 1), padded(Y, 1), padded(W, 0), exposure=exposure)
