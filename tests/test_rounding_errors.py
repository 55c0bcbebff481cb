"""A standard error or a test that is only rounding is NaN, with its reason. Small ones stay."""

import math
import random

import pytest
from oracles import digits, flat

import purefit
from purefit import DataError, LinearRegression, LogisticRegression, PoissonRegression

pytestmark = pytest.mark.usefixtures("backend")
ARM = {"arm": list("aaabbb")}


def all_nan(*values):
    return all(map(math.isnan, flat(list(values))))


def check_unknown(model, X, term):
    """Nothing is said of this term, nor of the mean in these rows."""
    summary = model.summary()
    j = summary.names.index(term)
    assert all_nan(summary.std_errors[j], summary.p_values[j], summary.conf_int[j])
    assert all_nan(summary.covariance[j], model.predict_interval(X, kind="confidence"))
    assert "only rounding" in " ".join(str(summary).split())
    with pytest.raises(DataError, match="singular"):
        summary.test(term)


@pytest.mark.parametrize("weight", [None, 1e-200, 1e-5, 9e5])
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (LinearRegression(), [1, 5, 9, 2, 5, 9]),
        (LinearRegression(), [1e9 + y / 10 for y in (1, 5, 9, 2, 5, 9)]),
        (PoissonRegression(), [1, 5, 9, 2, 5, 9]),
        (PoissonRegression(tol=1e-2), [1e20 * y for y in (1, 5, 9, 2, 5, 90)]),
        (LogisticRegression(), [0, 0, 1, 0, 1, 1]),
        (LogisticRegression(solver="gradient-descent", tol=1e-3), [0, 0, 1, 0, 1, 1]),
    ],
)
def test_clusters_that_are_the_arms(model, y, weight, tmp_path):
    model.set_params(errors="cluster").fit(ARM, y, weight, groups=ARM["arm"])
    purefit.save(model, tmp_path / "model.json")
    check_unknown(purefit.load(tmp_path / "model.json"), ARM, "arm=b")


@pytest.mark.parametrize(
    "model",
    [*(LinearRegression(errors=f"HC{k}") for k in range(4)), PoissonRegression(errors="HC0")],
    ids=repr,
)
def test_a_group_without_noise_leaves_the_other_errors(model):
    model.fit(ARM, [0.7, 0.7, 0.7, 2, 5, 9])
    check_unknown(model, {"arm": ["a"]}, "intercept")
    summary, ((low, high),) = model.summary(), model.predict_interval(["b"], kind="confidence")
    assert 0.1 < summary.std_errors[1] < 3
    assert digits(summary.covariance[1][1], summary.std_errors[1] ** 2) >= 9
    assert low < 16 / 3 < high


def exact_table(n, offset):
    rng = random.Random(n)
    X = {"x": [offset + rng.random() for _ in range(n)], "z": [rng.random() for _ in range(n)]}
    return X, [0.1 * x - 0.1 * offset + 0.3 for x in X["x"]]


@pytest.mark.parametrize("errors", ["HC0", "HC3", "cluster"])
@pytest.mark.parametrize(("n", "offset"), [(9, 0), (9, 2000), (300, 0)])
def test_an_exact_fit_has_no_robust_errors(errors, n, offset):
    X, y = exact_table(n, offset)
    groups = [i % 5 for i in range(n)] if errors == "cluster" else None
    check_unknown(LinearRegression(errors=errors).fit(X, y, groups=groups), X, "z")
    whole = LinearRegression(errors=errors).fit(range(n), range(n), groups=groups)
    check_unknown(whole, [1], "x1")
    if errors != "HC3":
        counts = PoissonRegression(errors=errors).fit(X, list(map(math.exp, y)), groups=groups)
        check_unknown(counts, X, "z")


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_an_exact_fit_has_classical_errors_of_zero_and_no_tests(method, intercept, unit):
    X, y = exact_table(12, 0)
    y = [unit * (value - 0.3) for value in y]
    model = getattr(LinearRegression(intercept), method)(X, y)
    summary = model.summary()
    assert max(summary.std_errors) < 1e-15 * unit
    assert all_nan(summary.p_values, summary.f_p_value, model.diagnostics(X, y).studentized)
    assert "the fit is exact" in str(summary)
    with pytest.raises(DataError, match="the fit is exact"):
        summary.test("z")


@pytest.mark.parametrize("errors", ["classical", "HC0"])
def test_a_far_row_does_not_make_a_fit_exact(errors):
    x, y = [1, 2, 3, 4, 5, 1e20], [3, 3, 7, 7, 11, 2e20]
    assert 0.1 < LinearRegression(errors=errors).fit(x, y).summary().p_values[0] < 1


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_robust_errors_of_poisson_do_not_depend_on_the_unit_of_y(unit):
    y = [1, 5, 9, 2, 5, 90]
    usual, scaled = (
        PoissonRegression(errors="HC0").fit(ARM, [size * count for count in y]).summary()
        for size in (1, unit)
    )
    assert digits(scaled.std_errors, usual.std_errors) >= 8
    assert digits(scaled.test("arm"), usual.test("arm")) >= 8
