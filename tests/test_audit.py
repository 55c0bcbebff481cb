"""`audit` passes every right fit, and fails one that is spoiled."""

import datetime
import math
import random

import pytest
from oracles import labelled, table, weights

import purefit
from purefit import (
    DataError,
    ElasticNet,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    PoissonRegression,
    Ridge,
    audit,
)
from purefit.tables.categories import as_list

pytestmark = pytest.mark.filterwarnings("ignore::purefit.RankWarning")
both_backends = pytest.mark.usefixtures("backend")

TERMS = {"terms": ["log(area)", "area*city", "age*area^-1"]}
#: Each with the kind of its target.
WITH_COEFFICIENTS = [
    (LinearRegression(), "price"),
    (LinearRegression(False, degree=2), "price"),
    (LinearRegression(degree=0, terms=["area*city", "sqrt(age)"]), "price"),
    (LinearRegression(positive=True, **TERMS), "two prices"),
    (Ridge(3, forgetting=0.9, baseline={"city": "Rome"}), "price"),
    (Ridge("auto", standardize=True, **TERMS), "two prices"),
    (Ridge(30, positive=True, fit_intercept=False), "price"),
    (Lasso(0.3, **TERMS), "two prices"),
    (Lasso("auto", standardize=True, positive=True), "price"),
    (ElasticNet(0.1, l1_ratio=0.3, standardize=True, fit_intercept=False), "price"),
    (GradientDescentRegressor(2), "price"),
    (LogisticRegression(), "sold"),
    (LogisticRegression("l1", gamma=1, standardize=True, **TERMS), "sold"),
    (LogisticRegression(gamma=2, solver="gradient-descent"), "sold"),
    (LogisticRegression(gamma="auto"), "grade"),
    (LogisticRegression("l1", gamma=0.5), "grade"),
    (PoissonRegression(**TERMS), "visits"),
    (PoissonRegression("l1", gamma=2, standardize=True), "visits"),
]
with_coefficients = pytest.mark.parametrize(("model", "target"), WITH_COEFFICIENTS, ids=repr)
SMOOTHERS = [
    LocallyWeightedRegression(),
    LocallyWeightedRegression(0.5, degree=0),
    LocallyWeightedRegression(0.05, degree=2),
    Lowess(),
    Lowess(0.2, iterations=0),
    Lowess(0.1, iterations=7),
]


def fresh(model):
    return type(model)(**model.get_params())


def houses(target, n=60):
    """X, y and what else `fit` takes. Row 7 has no weight, and nothing that could be read."""
    rng = random.Random(0)
    X = {
        "area": [rng.uniform(1, 9) for _ in range(n)],
        "age": [rng.randrange(1, 6) for _ in range(n)],
        "city": [rng.choice(["Bern", "Oslo", "Rome"]) for _ in range(n)],
        "day": [datetime.date(2024, 1, rng.randint(1, 9)) for _ in range(n)],
    }
    price = [a - b + 2 * (c == "Oslo") + rng.gauss(0, 3) for a, b, c, _ in zip(*X.values())]
    y = {
        "price": price,
        "two prices": [[a, rng.gauss(-a, 5)] for a in price],
        "sold": ["yes" if a > 2 else "no" for a in price],
        "grade": [(a > 1) + (a > 4) for a in price],
        "visits": [round(abs(a)) for a in price],
    }[target]
    per_row = {"sample_weight": weights(0, n)}
    if target == "visits":
        per_row["exposure"] = weights(1, n)
    per_row["sample_weight"][7], X["area"][7], X["city"][7] = 0, math.nan, "Paris"
    return X, y, per_row


def curve(n=50):
    rng = random.Random(1)
    x = [round(rng.uniform(0, 6), 1) for _ in range(n)]
    return x, [9.0] + [math.sin(a) + rng.gauss(0, 0.2) for a in x[1:]]


def spoiled(model, **changes):
    """A copy of the model in which each named attribute, or method's answer, has been changed."""
    parent, members = type(model), {}
    for name, change in changes.items():
        if callable(getattr(model, name)):
            members[name] = lambda _, X, name=name, change=change: change(getattr(model, name)(X))
        else:
            members[name] = change(getattr(model, name))
    copy = object.__new__(type(parent.__name__, (parent,), members))
    copy.__dict__.update(model.__dict__)
    return copy


def failures(result):
    assert result.passed == bool(result) == ("FAIL" not in str(result))
    return [each.statement for each in result.conditions if not each.holds()]


@both_backends
@with_coefficients
def test_a_right_fit_passes_also_after_load(model, target, tmp_path):
    X, y, per_row = houses(target)
    purefit.save(fresh(model).fit(X, y, **per_row), tmp_path / "model.json")
    result = audit(purefit.load(tmp_path / "model.json"), X, y, **per_row)
    assert result.passed and result.worst < 1e-10
    assert "on 59 rows: passed" in str(result)


@with_coefficients
def test_a_coefficient_that_is_wrong_in_its_sixth_digit_fails(model, target):
    X, y, per_row = houses(target)
    model = fresh(model).fit(X, y, **per_row)

    def change(coef):
        coef = as_list(coef)
        if isinstance(coef[0], list):
            return [*coef[:-1], change(coef[-1])]
        j = max(range(len(coef)), key=lambda j: abs(coef[j]))
        return [*coef[:j], coef[j] * (1 + 1e-5), *coef[j + 1 :]]

    result = audit(spoiled(model, coef_=change), X, y, **per_row)
    assert "predictions follow the coefficients" in failures(result)


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("model", [LinearRegression(), Ridge(5), Lasso(0.01)], ids=repr)
def test_it_fails_even_if_the_predictions_follow_it(model, offset):
    """y is moved along one term, so that the fit to it differs in just that coefficient."""
    X, y = table(0, 40, 3)
    X = [[a + offset, b, c] for a, b, c in X]
    other = fresh(model).fit(X, [y_i + 1e-5 * row[0] for y_i, row in zip(y, X)])
    assert failures(audit(other, X, y)) == ["no coefficient can gain by moving"]


@with_coefficients
def test_the_fit_to_slightly_other_weights_fails(model, target):
    X, y, per_row = houses(target)
    model = fresh(model).fit(X, y, **per_row)
    per_row["sample_weight"][-1] *= 1.001
    assert failures(audit(model, X, y, **per_row)) == ["no coefficient can gain by moving"]


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        (Ridge(5), {"alpha_": lambda alpha: alpha * 1.0001}),
        (Lasso(0.1), {"alpha_": lambda alpha: alpha * 1.0001}),
        (Lasso(0.1), {"intercept_": lambda intercept: math.nan}),
        (LogisticRegression("l1", gamma=1), {"gamma_": lambda gamma: gamma * 1.0001}),
        (LogisticRegression(), {"predict_proba": lambda rows: [row[::-1] for row in rows]}),
        (LogisticRegression(), {"predict": lambda labels: [1 - k for k in labels]}),
        (PoissonRegression(), {"predict": lambda means: [*means[:-1], means[-1] * 1.00001]}),
    ],
)
def test_any_answer_that_is_spoiled_fails(model, changes):
    X, y = labelled(0, 40, 3)
    assert audit(model.fit(X, y), X, y).passed
    assert failures(audit(spoiled(model, **changes), X, y))


@pytest.mark.parametrize("model", [LinearRegression(), Lasso(0.1), LocallyWeightedRegression(1)])
def test_two_targets_that_are_swapped_fail(model):
    (X, a), (_, b) = table(0, 30, 2), table(1, 30, 2)
    model.fit(X, list(zip(a, b)))
    assert audit(model, X, list(zip(a, b))).passed
    assert failures(audit(model, X, list(zip(b, a))))


@pytest.mark.parametrize("model", [LinearRegression(), Lasso(1e-3), LogisticRegression()], ids=repr)
@pytest.mark.parametrize("far", [1, 9.97e36])
def test_a_term_that_is_dropped_fails_and_is_named(model, far):
    """One huge cell, in this term or in another, does not hide it."""
    X, y = labelled(0, 40, 3)
    X[0][0] *= far
    for j in range(3):
        model.fit([[x * (k != j) for k, x in enumerate(row)] for row in X], y)
        result = audit(model, X, y)
        assert failures(result) == ["no coefficient can gain by moving"]
        assert f"at 'x{j + 1}'" in str(result) and result.worst > 1e-3


@pytest.mark.parametrize(
    ("start", "step", "degree"), [(2000, 1, 4), (1950, 3.5, 5), (19700, 3, 4), (1.75e9, 4000, 3)]
)
def test_a_wrong_fit_to_powers_that_all_but_coincide_fails(start, step, degree):
    """y is what the lower powers leave of the highest, so no plain power has a slope to show."""
    x, u = [start + step * i for i in range(21)], [i / 10 - 1 for i in range(21)]
    highest = [a**degree for a in u]
    lower = LinearRegression(degree=degree - 1).fit(u, highest).predict(u)
    y, model = [a - b for a, b in zip(highest, lower)], LinearRegression(degree=degree)
    assert audit(model.fit(x, y), x, y).passed
    result = audit(model.fit(x, [1.0001 * a for a in y]), x, y)
    assert f"at 'x1^{degree}' with its lower terms" in str(result)


@pytest.mark.parametrize("model", [Ridge(1e-9), Lasso(1e-9), LogisticRegression(gamma=1e-6)])
def test_penalised_powers_and_products_of_years_pass(model):
    X, y = labelled(0, 60, 2)
    X = [[2000 + 9 * a, 50 + b] for a, b in X]
    model.set_params(degree=3, terms=["x1*x2", "x1^2*x2", "log(x2)", "x1*log(x2)"])
    assert audit(model.fit(X, y), X, y).passed


def test_one_far_row_does_not_hide_that_the_others_are_not_fitted():
    (X, y), (_, other) = table(0, 200, 2), table(1, 200, 2)
    X[0][0] = y[0] = other[0] = 1e12
    model = LinearRegression().fit(X, y)
    assert audit(model, X, y).passed and not audit(model, X, other).passed


def test_rows_that_are_forgotten_do_not_count():
    X, y = table(0, 500, 2)
    X[20:] = [[a, 0.0] for a, _ in X[20:]]
    assert audit(LinearRegression(forgetting=0.5).fit(X, y), X, y).passed


def test_a_term_that_only_its_penalty_holds_passes():
    """Its rows have probabilities within 1e-12 of 0, so its coefficient is about that small."""
    X = [[i - 20.5, float(i < 2)] for i in range(42)]
    y = [x > 0 for x, _ in X]
    assert audit(LogisticRegression(gamma=0.1).fit(X, y), X, y).passed


@both_backends
@pytest.mark.parametrize("seed", range(5))
def test_a_fit_whose_scores_are_all_but_0_passes(seed):
    """In a balanced table x explains nothing, so the coefficients are only the rounding of y."""
    rng = random.Random(seed)
    levels, values = [rng.gauss(0, 1) for _ in range(7)], [rng.uniform(1, 2) for _ in range(9)]
    X = [[x] for x in levels for _ in values]
    amounts = [y * len(values) / sum(values) for y in values] * len(levels)
    centred = [y - 1 for y in amounts]
    for model, y in [
        (Lasso(1e-19), centred),
        (Ridge(), centred),
        (GradientDescentRegressor(), centred),
        (PoissonRegression(), amounts),
    ]:
        assert audit(model.fit(X, y), X, y).passed


def test_a_coefficient_beyond_its_bound_fails():
    X, y = table(0, 30, 4)
    result = audit(LinearRegression().fit(X, y).set_params(positive=True), X, y)
    assert result.worst == math.inf and result.as_dict()["worst"] is None


def test_classic_descent_is_told_how_far_it_is():
    (X, y), misses = table(0, 40, 2), []
    for eps in (1e-2, 1e-5, 1e-13):
        model = GradientDescentRegressor(2, learning_rate=0.1, eps=eps, scale=None).fit(X, y)
        result = audit(model, X, y)
        assert (f"early, with slopes of {result.worst:.1e} left" in str(result)) == (eps > 1e-9)
        misses.append(result.worst / eps)
    assert all(0.1 < miss < 10 for miss in misses[:2]) and result.passed


@both_backends
@pytest.mark.parametrize("model", SMOOTHERS, ids=repr)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_smoother_passes_and_fails_in_the_sixth_digit(model, weighted, tmp_path):
    (x, y), w = curve(), [*weights(0, 49), 0] if weighted else None
    purefit.save(fresh(model).fit(x, y, w), tmp_path / "model.json")
    model = purefit.load(tmp_path / "model.json")
    assert audit(model, x, y, w).worst < 1e-12
    off = spoiled(model, predict=lambda values: [value * (1 + 1e-5) for value in values])
    assert failures(audit(off, x, y, w)) == ["sampled fits follow the definition"]


@pytest.mark.parametrize(
    "parameters", [{"frac": 0.7}, {"iterations": 2}, {"iterations": 0}, {"degree": 2}]
)
def test_a_smoother_of_other_parameters_fails(parameters):
    model = LocallyWeightedRegression() if "degree" in parameters else Lowess()
    assert failures(audit(model.fit(*curve()).set_params(**parameters), *curve()))


@pytest.mark.parametrize("n", [60, pytest.param(1100, marks=pytest.mark.kernel)])
def test_a_local_fit_with_categories_and_dates(n):
    X, y, per_row = houses("two prices", n)
    model = LocallyWeightedRegression().fit(X, y, **per_row)
    assert audit(model, X, y, **per_row).passed
    assert not audit(model, X, y[::-1], **per_row).passed


@both_backends
@pytest.mark.parametrize("forgetting", [1, 0.9])
def test_a_stream_passes_on_all_its_rows(forgetting):
    (X, y), model = table(0, 30, 3), Ridge(forgetting=forgetting)
    for start in range(0, 30, 4):
        model.partial_fit(X[start : start + 4], y[start : start + 4])
    assert audit(model, X, y).passed
    assert not audit(model, X[1:], y[1:]).passed


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_no_unit_overflows(unit):
    X, y = table(0, 20, 2)
    X, y, w = [[unit * x for x in row] for row in X], [unit * a for a in y], [unit] * 20
    for model in (LinearRegression(), LocallyWeightedRegression(unit)):
        assert audit(model.fit(X, y, w), X, y, w).passed
        assert not audit(model, X, y[::-1], w).passed


def test_iterators_and_groups_are_taken_as_fit_takes_them():
    (X, y), groups = labelled(0, 30, 2), [i % 5 for i in range(30)]
    model = LogisticRegression(errors="cluster").fit(X, y, groups=groups)
    assert audit(model, map(iter, X), iter(y), iter([1] * 30), groups=groups).passed


def test_what_cannot_be_audited_is_refused():
    X, y = labelled(0, 30, 2)
    line, classifier = LinearRegression().fit(X, y), LogisticRegression().fit(X, y)
    for model, rows, target, message in [
        (line, X, y[1:], "X has 30 rows, but y has 29"),
        (line, [row[:1] for row in X], y, "X has 1 features"),
        (line, X, list(zip(y, y)), "y has 2 targets, but the model has 1"),
        (line, X, [math.nan, *y[1:]], "is NaN"),
        (classifier, X, [*y[1:], 2], "the class 2, but the model's are 0, 1"),
    ]:
        with pytest.raises(DataError, match=message):
            audit(model, rows, target)
    with pytest.raises(DataError, match="takes the log of -1"):
        audit(Ridge(terms=["log(x1)"]).fit([1, 2], [1, 2]), [1, -1], [1, 2])
    with pytest.raises(DataError, match="exposure must be above 0"):
        audit(PoissonRegression().fit(X, y), X, y, exposure=0)
    with pytest.raises(TypeError, match="LinearRegression has no exposure"):
        audit(line, X, y, exposure=1)
    with pytest.raises(TypeError, match="a fitted model of purefit"):
        audit("model.json", X, y)
    with pytest.raises(purefit.NotFittedError):
        audit(Ridge(), X, y)
