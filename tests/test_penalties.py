"""Penalties and bounds against their optimality conditions, and how "auto" chooses."""

import copy
import math
import pickle
import random

import pytest
from oracles import assert_optimal, coefficients, distance, dot, flat, labelled, table, weights

import purefit
from purefit import (
    ElasticNet,
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegression,
    RankWarning,
    Ridge,
)

pytestmark = pytest.mark.filterwarnings("error")


def target(model, y):
    """The numbers y, as labels or counts if the model needs those."""
    middle = sorted(y)[len(y) // 2]
    if isinstance(model, LogisticRegression):
        return [int(a >= middle) for a in y]
    if isinstance(model, PoissonRegression):
        return [round(3 * math.exp(math.tanh((a - middle) / 4))) for a in y]
    return y


def case(kind, model):
    """A copy of the model, X, its terms written out, y and the weights."""
    n, m = {"wide": (8, 12), "very wide": (8, 70)}.get(kind, (30, 4))
    (X, y), w, model = table(3, n, m, 2.0), weights(3, n), copy.copy(model)
    X = Z = [[(x + 1) * 10.0 ** (j % 3 - 1) for j, x in enumerate(row)] for row in X]
    if kind == "constant":
        X = Z = [[0.1, *row, 0.0] for row in X]
    elif kind == "collinear":
        X = Z = [[a, b, c, d, 2 * a, -b, c + d] for a, b, c, d in X]
    elif kind == "terms":
        model.set_params(degree=2, terms=["x1*x2", "sin(x2)"])
        X = [row[:2] for row in X]
        Z = [[a, a * a, b, b * b, a * b, math.sin(b)] for a, b in X]
    elif kind == "categories":
        Z = [[row[0], row[2], i % 3 == 1, i % 3 == 2] for i, row in enumerate(X)]
        X = [{"a": row[0], "b": row[2], "group": "uvw"[i % 3]} for i, row in enumerate(X)]
    elif kind == "no intercept":
        model.set_params(fit_intercept=False)
    return model, X, Z, target(model, y), None if kind == "plain" else w


KINDS = ["plain", "weights", "constant", "collinear", "terms", "categories", "no intercept"]
KINDS += ["wide", "very wide"]
PENALISED = [
    ElasticNet(0.3),
    ElasticNet(0.3, l1_ratio=0.01),
    Ridge(5.0, standardize=True),
    Lasso(0.3, standardize=True),
    ElasticNet(0.3, l1_ratio=0.7, standardize=True),
    LogisticRegression(gamma=2, standardize=True),
    LogisticRegression("l1", gamma=1, standardize=True),
    PoissonRegression(gamma=2, standardize=True),
    PoissonRegression("l1", gamma=3, standardize=True),
    Ridge(5.0, positive=True),
    Ridge(5.0, positive=True, standardize=True),
    Lasso(0.1, positive=True),
    ElasticNet(0.1, positive=True, standardize=True),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", PENALISED, ids=repr)
def test_penalised_fits_are_optimal(backend, model, kind):
    model, X, Z, y, w = case(kind, model)
    assert_optimal(model.fit(X, y, w), Z, y, w)
    c = flat(model.coef_)
    assert any(c)
    assert kind != "constant" or c[0] == c[-1] == 0


@pytest.mark.filterwarnings("ignore::purefit.RankWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_non_negative_least_squares(backend, kind):
    model, X, Z, y, w = case(kind, LinearRegression(positive=True))
    assert_optimal(model.fit(X, y, w), Z, y, w)
    assert 0 in model.coef_


def test_a_bound_that_does_not_bind_changes_nothing(backend):
    X, noise = table(0, 20, 3)
    y = [dot([20, 30, 10], row) - 50 + e for row, e in zip(X, noise)]
    free, bound = (LinearRegression(positive=p).fit(X, y) for p in (False, True))
    assert distance(coefficients(bound), coefficients(free)) < 1e-12
    assert bound.summary().p_values is None


@pytest.mark.parametrize("model", PENALISED[2:9], ids=repr)
def test_a_standardised_fit_does_not_depend_on_units(backend, model):
    model, X, _, y, w = case("weights", model)
    units = [1e-9, 1e12, -3, 1]
    expected = flat(model.fit(X, y, w).coef_)
    model.fit([[(x + 100) * u for x, u in zip(row, units)] for row in X], y, w)
    assert distance([c * u for c, u in zip(flat(model.coef_), units)], expected) < 1e-9


def test_the_ends_of_the_elastic_net(backend):
    X, y = table(0, 20, 4)
    for ratio, other in [(0, Ridge(0.3 * 20)), (1, Lasso(0.3))]:
        model = ElasticNet(0.3, l1_ratio=ratio).fit(X, y)
        assert distance(coefficients(model), coefficients(other.fit(X, y))) < 1e-12


def test_standardize_without_a_penalty_changes_nothing(backend):
    X = [(1, 2), (2, 4), (4, 8)]
    with pytest.warns(RankWarning):
        model = Ridge(0, standardize=True).fit(X, [5, 10, 20])
    assert distance(model.coef_, [1, 2]) < 1e-12


@pytest.mark.parametrize("ratio", [-0.1, 1.5, math.nan, math.inf, "half", None])
def test_a_bad_l1_ratio_is_named(backend, ratio):
    with pytest.raises((ValueError, TypeError), match="l1_ratio"):
        ElasticNet(l1_ratio=ratio).fit([1, 2, 3], [1, 2, 4])


TUNED = [
    Ridge("auto"),
    Ridge("auto", standardize=True),
    Lasso("auto"),
    ElasticNet("auto", standardize=True, positive=True),
    LogisticRegression(gamma="auto"),
    LogisticRegression("l1", gamma="auto", standardize=True),
    PoissonRegression(gamma="auto", standardize=True),
    PoissonRegression("l1", gamma="auto"),
]


def strength(model):
    return model.gamma_ if hasattr(model, "gamma") else model.alpha_


def with_strength(model, value):
    return copy.copy(model).set_params(**{"gamma" if hasattr(model, "gamma") else "alpha": value})


def deviance(model, X, y, w):
    if isinstance(model, LogisticRegression):
        return -2 * dot(w, [logs[k] for logs, k in zip(model.predict_log_proba(X), y)])
    means = model.predict(X)
    return 2 * dot(w, [mu - a + (a and a * math.log(a / mu)) for a, mu in zip(y, means)])


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (LogisticRegression(gamma="auto"), 2),
        (LogisticRegression("l1", gamma="auto"), 3),
        (PoissonRegression(gamma="auto"), 4),
        (PoissonRegression("l1", gamma="auto"), 4),
    ],
    ids=repr,
)
def test_auto_gamma_has_the_least_held_out_deviance(backend, model, classes):
    (X, y), w = labelled(2, 30, 2, classes), weights(2, 30)
    path = model.fit(X, y, w).path_
    rows, errors = sorted(zip(y, w, X)), flat(path.errors)
    chosen = flat(path.strengths).index(model.gamma_)
    assert errors[chosen] <= min(errors) * (1 + 1e-6)
    for step in {0, chosen, len(errors) - 1}:
        total = 0
        for k in range(5):
            y_k, w_k, X_k = zip(*[row for i, row in enumerate(rows) if i % 5 != k])
            refit = with_strength(model, path.strengths[step] * sum(w_k) / sum(w))
            y_out, w_out, X_out = zip(*rows[k::5])
            total += deviance(refit.fit(X_k, y_k, w_k), X_out, y_out, w_out)
        assert errors[step] == pytest.approx(total / sum(w), rel=1e-5)


@pytest.mark.parametrize("model", [*TUNED, Ridge("auto", positive=True)], ids=repr)
def test_the_path(backend, model, tmp_path):
    model, X, _, y, w = case("weights", model)
    X = [row[:2] for row in X]
    path = model.fit(X, y, w).path_
    strengths = flat(path.strengths)
    assert strengths == sorted(set(strengths), reverse=True)
    assert strength(model) in strengths
    assert len(strengths) == len(path.coefficients) == len(path.errors) == len(path.std_errors)
    assert min(flat(path.errors)) > 0
    assert min(flat(path.std_errors)) > 0
    for k in (len(strengths) // 2, strengths.index(strength(model)), -1):
        alone = with_strength(model, strengths[k]).fit(X, y, w)
        assert len(path.coefficients[k]) == len(alone.coef_)
        # Newton's method takes one step less along a path.
        assert distance(path.coefficients[k], alone.coef_) < (
            1e-5 if hasattr(model, "gamma") else 1e-9
        )
        assert not hasattr(alone, "path_")
    alone = with_strength(model, strength(model)).fit(X, y, w)
    assert distance(coefficients(model), coefficients(alone)) < 1e-9
    purefit.save(model, tmp_path / "model.json")
    for again in (purefit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        for name in ("strengths", "coefficients", "errors", "std_errors"):
            assert flat(getattr(again.path_, name)) == flat(getattr(path, name))


@pytest.mark.parametrize("model", [Ridge("auto"), ElasticNet("auto")], ids=repr)
def test_the_path_of_several_targets(backend, model):
    (X, first), (_, second) = table(0, 20, 3), table(1, 20, 3)
    path = model.fit(X, list(zip(first, second))).path_
    assert {(len(C), len(C[0])) for C in path.coefficients} == {(2, 3)}
    assert distance(path.coefficients[path.strengths.index(model.alpha_)], model.coef_) < 1e-9


@pytest.mark.parametrize("model", [Lasso("auto"), ElasticNet("auto")], ids=repr)
def test_a_wide_path_ends_although_equal_rows_cannot_be_fitted(backend, model):
    rng = random.Random(0)
    X = [[rng.randrange(2) for _ in range(90)] for _ in range(5)] * 2
    assert len(model.fit(X, [rng.gauss(0, 1) for _ in X]).path_.strengths) < 80


def test_without_l1_the_choice_is_that_of_ridge(backend):
    X, y = table(0, 8, 70)
    net, ridge = ElasticNet("auto", l1_ratio=0).fit(X, y), Ridge("auto").fit(X, y)
    assert net.alpha_ * 8 == pytest.approx(ridge.alpha_, rel=1e-12)
    assert net.alpha_ in net.path_.strengths
    assert distance(net.coef_, ridge.coef_) < 1e-12


def test_a_model_without_a_choice_has_no_path(backend):
    assert not hasattr(Lasso("auto"), "path_")
    with pytest.raises(AttributeError, match="auto"):
        _ = LinearRegression().fit([1, 2, 3], [1, 2, 4]).path_


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("model", "noise"),
    [(model, noise) for model in TUNED for noise in (2.0, 0.0)]
    + [(model, noise) for model in TUNED[:4] for noise in (1e-7, 1e-13)]
    + [(Ridge("auto", positive=True), 2.0), (ElasticNet("auto", l1_ratio=0), 2.0)],
    ids=repr,
)
def test_the_choice_is_the_same_on_both_backends_and_in_any_order(model, noise):
    rng = random.Random(1)
    X = [[rng.gauss(0, 1), rng.randrange(3)] for _ in range(20)]
    y = [1 + 2 * a + b + rng.gauss(0, noise) for a, b in X]
    exact_counts = isinstance(model, PoissonRegression) and not noise
    y = [math.exp(a / 3) for a in y] if exact_counts else target(model, y)
    rows, chosen = list(zip(X, y, weights(1, 20))), []
    for backend in ("python", "c", "c", "c"):
        with purefit.use_backend(backend):
            chosen.append(strength(model.fit(*zip(*rows))))
        rng.shuffle(rows)
    assert distance(chosen, chosen[:1] * 4) < 1e-9


@pytest.mark.parametrize("unit", [1, 1e9], ids=["alike", "one term outweighs its penalty"])
@pytest.mark.parametrize(
    "model",
    [
        ElasticNet(0.01, l1_ratio=0.05),
        ElasticNet(0.01, l1_ratio=0.01, fit_intercept=False),
        ElasticNet(0.01, l1_ratio=0.02, positive=True, standardize=True),
        Ridge(positive=True),
    ],
    ids=repr,
)
def test_more_terms_are_kept_than_there_are_rows(backend, monkeypatch, model, unit):
    X, y = table(3, 7, 70)
    X, w = [[unit * row[0], 5.0, row[2], *row[2:]] for row in X], weights(0, 7)
    expected = coefficients(copy.copy(model).fit(X, y, w))  # By the active set alone.
    monkeypatch.setattr("purefit.numerics.penalised.wide_elastic_net.QUICK_ACTIVE_SET", 0)
    model = copy.copy(model).fit(X, y, w)
    assert sum(map(bool, model.coef_)) > 2 * 7
    assert_optimal(model, X, y, w)
    assert distance(coefficients(model), expected) < 1e-10


def test_a_wide_path_is_the_same_by_either_method(backend, monkeypatch):
    X, y = table(4, 10, 66)
    expected = ElasticNet("auto", l1_ratio=0.1).fit(X, y).path_
    monkeypatch.setattr("purefit.numerics.penalised.wide_elastic_net.QUICK_ACTIVE_SET", 0)
    found = ElasticNet("auto", l1_ratio=0.1).fit(X, y).path_
    assert distance(found.coefficients, expected.coefficients) < 1e-9
    assert distance(found.errors, expected.errors) < 1e-9


@pytest.mark.parametrize("unit", [1e-140, 1e130, 1e150])
def test_a_penalty_in_extreme_units_is_the_same_penalty(backend, unit):
    X, y = table(0, 30, 2)
    far, square = [[unit * x for x in row] for row in X], unit * unit
    for near_model, far_model in [
        (LogisticRegression(gamma=10), LogisticRegression(gamma=10 * square)),
        (PoissonRegression(gamma=10), PoissonRegression(gamma=10 * square)),
        (LogisticRegression(gamma="auto"), LogisticRegression(gamma="auto")),
    ]:
        expected = flat(near_model.fit(X, target(near_model, y)).coef_)
        found = flat(far_model.fit(far, target(far_model, y)).coef_)
        assert distance([unit * c for c in found], expected) < 1e-8
    found = Lasso(0.3 * square).fit(far, [unit * a for a in y])
    assert distance(found.coef_, Lasso(0.3).fit(X, y).coef_) < 1e-12


@pytest.mark.parametrize("unit", [1e-200, 1e160])
@pytest.mark.parametrize("kind", [Ridge, ElasticNet, LogisticRegression])
def test_a_spread_that_cannot_be_squared_is_refused(backend, kind, unit):
    X, y = table(0, 30, 2)
    model = kind(standardize=True).set_params(**{"gamma": 1} if kind is LogisticRegression else {})
    with pytest.raises(purefit.DataError, match="too far to standardize"):
        model.fit([[unit * x for x in row] for row in X], target(model, y))


@pytest.mark.kernel
@pytest.mark.parametrize("spread", [1, 3, 4])
def test_a_positive_ridge_on_wide_columns_of_very_unequal_cells(spread):
    rng = random.Random(spread)
    X = [[rng.lognormvariate(0, spread) for _ in range(1500)] for _ in range(20)]
    y = [rng.gauss(0, 1) for _ in X]
    with purefit.use_backend("c"):
        model = purefit.Ridge(positive=True).fit(X, y)
    assert purefit.audit(model, X, y).passed
