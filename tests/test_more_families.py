"""Trials, the negative binomial and gamma regression, beside their definitions and `audit`."""

import math
import pickle
import random

import pytest
from oracles import digits, flat

import purefit
from purefit import (
    DataError,
    GammaRegression,
    LogisticRegression,
    NegativeBinomialRegression,
    PoissonRegression,
    audit,
    export,
    plot,
)

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]


def table_of(seed, rows=60):
    """A collinear table with a category, and a target of each kind."""
    rng = random.Random(seed)
    a, b = ([rng.gauss(0, 1) for _ in range(rows)] for _ in "ab")
    X = {"a": a, "b": b, "sum": [u + v for u, v in zip(a, b)], "g": rng.choices("pqr", k=rows)}
    n = [rng.randint(1, 12) for _ in a]
    targets = {
        "count": [int(math.exp(1.5 + u / 2) * rng.gammavariate(1.5, 1)) for u in a],
        "amount": [1e6 * math.exp(u) * rng.gammavariate(0.7, 1) for u in a],
        "k": [sum(rng.random() < 1 / (1 + math.exp(-u)) for _ in range(m)) for u, m in zip(a, n)],
    }
    return X, targets, n, [rng.uniform(0.5, 2) for _ in a]


CASES = [
    (NegativeBinomialRegression, "count", "exposure"),
    (lambda **k: NegativeBinomialRegression(3, **k), "count", "exposure"),
    (GammaRegression, "amount", "exposure"),
    (LogisticRegression, "k", "trials"),
]
SETTINGS = [
    {},
    {"errors": "quasi", "degree": 2},
    {"errors": "HAC", "fit_intercept": False},
    {"gamma": 2, "standardize": True},
    {"gamma": 3, "penalty": "l1", "terms": ["a*g"]},
    {"gamma": "auto"},
]


@pytest.mark.parametrize(("make", "target", "keyword"), CASES)
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_each_is_audited_saved_exported_and_drawn(make, target, keyword, settings, tmp_path):
    X, targets, n, w = table_of(len(str(settings)))
    y, beside = targets[target], {keyword: n}
    model = make(**settings).fit(X, y, w, **beside)
    purefit.save(model, tmp_path / "model.json")
    for each in purefit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert audit(each, X, y, w, **beside).passed
        assert each.summary().as_dict() == model.summary().as_dict()
        assert each.evaluate(X, y, w, **beside) == model.evaluate(X, y, w, **beside)
    assert not audit(
        model, X, [*y[1:], y[0]] if keyword == "exposure" else [0] * 60, w, **beside
    ).passed
    exec(export(model, "python"), module := {})
    means = [p for _, p in model.predict_proba(X)] if keyword == "trials" else model.predict(X)
    assert digits(list(map(module["predict"], *X.values())), list(means)) >= 12
    picture = plot(model, X, y, ["fit", "diagnostics"], sample_weight=w, **beside)
    assert "Pearson residual" in picture.svg


@pytest.mark.parametrize(("make", "target", "keyword"), CASES)
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_more_terms_than_rows(make, target, keyword, penalty):
    _, targets, n, _ = table_of(0, 12)
    rng = random.Random(0)
    X = [[rng.gauss(0, 1) for _ in range(30)] for _ in n]
    model = make(penalty=penalty, gamma=2).fit(X, targets[target], **{keyword: n})
    assert audit(model, X, targets[target], **{keyword: n}).passed


@pytest.mark.parametrize("solver", ["newton", "gradient-descent"])
def test_trials_are_their_rows_written_out(solver):
    X, targets, n, _ = table_of(1)
    del X["sum"]
    k = targets["k"]
    rows = [(i, int(j < k[i])) for i in range(60) for j in range(n[i])]
    long = {name: [column[i] for i, _ in rows] for name, column in X.items()}, [y for _, y in rows]
    model, expected = (
        LogisticRegression(solver=solver).fit(X, k, trials=n),
        LogisticRegression().fit(*long),
    )
    ours, theirs = model.summary(), expected.summary()
    assert digits(ours.coefficients + ours.std_errors, theirs.coefficients + theirs.std_errors) >= 7
    assert (ours.df_residual, ours.lr_statistic) == (55, pytest.approx(theirs.lr_statistic))
    p = [p for _, p in model.predict_proba(X)]
    chances = [math.comb(m, y) * q**y * (1 - q) ** (m - y) for m, y, q in zip(n, k, p)]
    assert ours.log_likelihood == pytest.approx(sum(map(math.log, chances)))
    found, by_row = model.evaluate(X, k, trials=n), expected.evaluate(*long)
    assert flat([found.auc, found.log_loss, found.confusion]) == pytest.approx(
        flat([by_row.auc, by_row.log_loss, by_row.confusion])
    )
    assert found.deviance == pytest.approx(ours.deviance)
    assert model.score(X, k, trials=n) == pytest.approx(expected.score(*long))


DOSE, DEAD = [1, 2, 3, 4, 5, 6], [1, 4, 9, 13, 18, 20]


def test_a_row_without_trials_is_left_out():
    model = LogisticRegression().fit(
        [9, *DOSE, None], [0, *DEAD, 7], [1] * 7 + [0], trials=[0] + [20] * 7
    )
    assert flat(model.coef_) == flat(LogisticRegression().fit(DOSE, DEAD, trials=20).coef_)


@pytest.mark.parametrize(
    ("model", "y", "beside", "message"),
    [
        (LogisticRegression(), DEAD, {}, "name the number of trials"),
        (LogisticRegression(gamma=1), DEAD, {}, "name the number of trials"),
        (LogisticRegression(), [0, 0, 1, 1, 2, 2], {}, "name the number of trials"),
        (LogisticRegression(), [k / 20 for k in DEAD], {}, "their trials"),
        (LogisticRegression(), [k / 20 for k in DEAD], {"trials": 20}, "holds proportions"),
        (LogisticRegression(), DEAD, {"trials": 19}, "row 5: y has more successes than trials"),
        (LogisticRegression(), DEAD, {"trials": [0] + [20] * 5}, "row 0: y has more successes"),
        (LogisticRegression(), [-1, *DEAD[1:]], {"trials": 20}, "cannot be negative"),
        (LogisticRegression(), [0] * 6, {"trials": 20}, "only failures"),
        (LogisticRegression(), [0, 0, 0, 5, 5, 5], {"trials": 5}, "separated"),
        (LogisticRegression(errors="quasi"), [0, 1] * 3, {}, "for counts or trials"),
        (GammaRegression(), [1, 2, 0, 1, 2, 3], {}, "row 2: y is 0, but an amount must be above 0"),
        (NegativeBinomialRegression(0), DEAD, {}, "theta must be"),
        (NegativeBinomialRegression(), [0] * 6, {}, "every count is 0"),
        (
            PoissonRegression(errors="HAC", lags=7),
            DEAD,
            {},
            "lags is 7, but must be less than the 6",
        ),
        (PoissonRegression(lags=1), DEAD, {}, "lags is only for"),
    ],
)
def test_refusals(model, y, beside, message):
    with pytest.raises(ValueError, match=message):
        model.fit(DOSE, y, **beside)


def test_a_fit_with_trials_is_scored_with_them():
    with pytest.raises(DataError, match="needs its trials"):
        LogisticRegression().fit(DOSE, DEAD, trials=20).score(DOSE, DEAD)


def log_likelihood(model, X, y, theta):
    return sum(
        math.lgamma(k + theta) - math.lgamma(theta) - math.lgamma(k + 1)
        + k * math.log(m / (m + theta)) + theta * math.log(theta / (m + theta))
        for k, m in zip(y, model.predict(X))
    )  # fmt: skip


def test_theta_is_the_highest_peak_also_beside_one_at_poissons_law():
    X, targets, _, _ = table_of(2)
    # This count has a coefficient of its own, and outweighs the excess variance of all the others.
    X, y = {"a": [0, *X["a"]], "own": [1] + [0] * 60}, [100_000, *targets["count"]]
    model = NegativeBinomialRegression().fit(X, y)
    best = log_likelihood(model, X, y, model.theta_)
    assert model.summary().log_likelihood == pytest.approx(best)
    for theta in 0.99 * model.theta_, 1.01 * model.theta_, 1e3, 1e7:
        assert log_likelihood(NegativeBinomialRegression(theta).fit(X, y), X, y, theta) < best


@pytest.mark.parametrize("y", [[3, 4, 4, 5, 5, 6], [2] * 6, [0, 1, 0, 1, 1, 1]])
def test_counts_that_vary_no_more_than_poissons(y):
    model, poisson = NegativeBinomialRegression().fit(DOSE, y), PoissonRegression().fit(DOSE, y)
    assert model.theta_ == model.summary().theta == math.inf
    assert model.summary().std_errors == pytest.approx(poisson.summary().std_errors)
    assert model.summary().aic == pytest.approx(poisson.summary().aic + 2)
    assert audit(model, DOSE, y).passed


@pytest.mark.parametrize("size", [1e3, 1e9, 1e15])
def test_large_counts_are_fitted_as_amounts_are(size):
    X, targets, _, _ = table_of(3)
    y = [round(size * amount) for amount in targets["amount"]]
    model = NegativeBinomialRegression().fit(X, y)
    assert digits(model.coef_, GammaRegression().fit(X, y).coef_) >= 6
    assert audit(model, X, y).passed


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_gamma_regression_has_no_unit_of_y_or_of_weight(unit):
    X, targets, _, w = table_of(4)
    expected = GammaRegression().fit(X["a"], targets["amount"], w).summary()
    y, w = ([unit * x for x in column] for column in (targets["amount"], w))
    found = GammaRegression().fit(X["a"], y, w).summary()
    assert found.std_errors == pytest.approx(expected.std_errors)
    assert found.p_values[1] == pytest.approx(expected.p_values[1])


def test_a_summary_says_when_counts_are_overdispersed():
    X, targets, n, _ = table_of(5)
    said = str(PoissonRegression().fit(X, targets["count"]).summary())
    assert 'errors="quasi"' in said.replace("\n", " ")
    for model in PoissonRegression(errors="quasi"), NegativeBinomialRegression():
        assert "overdispersed" not in str(model.fit(X, targets["count"]).summary())
    summary = LogisticRegression().fit(X, targets["k"], trials=n).summary()
    assert "dispersion" in str(summary)
    assert "overdispersed" not in str(summary)


def test_an_exact_gamma_fit_has_no_tests():
    assert math.isnan(GammaRegression().fit(DOSE, [3**x for x in DOSE]).summary().p_values[1])
