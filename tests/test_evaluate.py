"""`evaluate` against the definitions of its figures, and what reports show."""

import math
import random

import pytest

from purefit import (
    DataError,
    Lasso,
    LinearRegression,
    LogisticRegression,
    Lowess,
    PoissonRegression,
)
from purefit.numerics.core.records import Data
from purefit.numerics.penalised.tuning import assign_folds

pytestmark = pytest.mark.usefixtures("backend")


def problem(seed, classes=2, rows=60):
    """Features with ties, so that scores tie too."""
    rng = random.Random(seed)
    X = [[rng.randrange(4), rng.randrange(3)] for _ in range(rows)]
    y = [(a > 1) + rng.randrange(classes - 1 + (rng.random() < 0.5)) for a, _ in X]
    return X, [k % classes for k in y], [rng.choice([0, 1e9, 2e9, 5e9]) for _ in X]


def mean(values, w):
    return sum(a * b for a, b in zip(values, w)) / sum(w)


@pytest.mark.parametrize("make", [LinearRegression, PoissonRegression])
def test_a_regression(make):
    X, y, w = problem(0, 4)
    beside = {"exposure": [1 + i % 3 for i in range(60)]} if make is PoissonRegression else {}
    model = make().fit(X, y, w, **beside)
    errors = [a - b for a, b in zip(y, model.predict(X, **beside))]
    found, squares = model.evaluate(X, y, w, **beside), mean([e * e for e in errors], w)
    assert found.rmse == found["rmse"] == pytest.approx(math.sqrt(squares))
    assert found.mae == pytest.approx(mean(map(abs, errors), w))
    spread = mean([(x - mean(y, w)) ** 2 for x in y], w)
    assert found.r_squared == pytest.approx(1 - squares / spread)
    assert found.deviance == pytest.approx(model.summary().deviance)
    assert found.auc is None
    assert "RMSE" in str(found)


def test_several_targets_and_a_smoother():
    x, y = [1, 2, 3, 4], [1, 3, 2, 6]
    alone = LinearRegression().fit(x, y).evaluate(x, y).rmse
    both = {"a": y, "b": [1e300 * v for v in y]}
    assert LinearRegression().fit(x, both).evaluate(x, both).rmse == pytest.approx(
        [alone, 1e300 * alone]
    )
    smoother = Lowess(1.0).fit(x, y)
    assert smoother.evaluate(x, y).r_squared == smoother.score(x, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_classifier(classes, seed):
    model = LogisticRegression(gamma=1).fit(*problem(seed, classes)[:2])
    X, y, w = problem(seed + 10, classes)
    found, P, chosen = model.evaluate(X, y, w), model.predict_proba(X), list(model.predict(X))

    def area(k):
        pairs = [(i, j) for i in range(60) for j in range(60) if y[i] == k != y[j]]
        wins = [(P[i][k] > P[j][k]) + (P[i][k] == P[j][k]) / 2 for i, j in pairs]
        return mean(wins, [w[i] * w[j] for i, j in pairs])

    every = range(classes)
    assert found.auc == pytest.approx(sum(map(area, every)) / classes)
    assert found.log_loss == pytest.approx(-mean([math.log(p[k]) for p, k in zip(P, y)], w))
    assert found.deviance == pytest.approx(2 * found.log_loss * sum(w))
    assert found.accuracy == pytest.approx(model.score(X, y, w))
    cells = list(zip(y, chosen))
    assert model.evaluate(X, y).confusion == [[cells.count((a, b)) for b in every] for a in every]
    assert sum(map(sum, found.confusion)) == pytest.approx(sum(w))


def test_held_out_rows_that_lack_a_class_or_bring_one():
    model = LogisticRegression(gamma=1).fit([1, 2, 3, 4], ["<no>", "<no>", "yes", "yes"])
    found = model.evaluate([0, 9], ["yes", "yes"])
    assert found.confusion == [[0, 0], [1, 1]]
    assert math.isnan(found.auc)
    assert "&lt;no&gt;" in found._repr_html_()
    with pytest.raises(DataError, match="row 1: y has the class 'maybe'"):
        model.evaluate([0, 9], ["yes", "maybe"])


def test_the_table_of_a_summary():
    X, y, w = problem(1, 4)
    summary = LinearRegression().fit(X, y).summary()
    assert summary.table() == {
        "term": summary.names,
        "coef": summary.coefficients,
        "std_err": summary.std_errors,
        "statistic": summary.statistics,
        "p_value": summary.p_values,
        "low": [low for low, _ in summary.conf_int],
        "high": [high for _, high in summary.conf_int],
        "vif": [None, *summary.vif],
    }
    assert Lasso().fit(X, y).summary().table()["p_value"] == [None] * 3
    both = LinearRegression().fit(X, {"y": y, "w": w}).summary().table()
    assert both["of"] == ["target y"] * 3 + ["target w"] * 3
    assert both["vif"] == pytest.approx([None, *summary.vif] * 2)


def sparse_problem(seed):
    rng = random.Random(seed)
    X = [[rng.lognormvariate(0, 1 + j % 2) for j in range(12)] for _ in range(40)]
    return X, [row[0] - 4 * row[2] + rng.gauss(0, 1) for row in X]


def test_a_penalised_report_counts_its_zeros_and_shows_its_error():
    model = Lasso("auto", standardize=True).fit(*sparse_problem(0))
    text, path, zeros = str(model.summary()), model.path_, model.coef_.count(0)
    assert f"{zeros} of 13" in text
    assert text.count("\nx") == 12 - zeros < 12
    assert model.summary().held_out_error == min(path.errors)
    limit = min(path.errors) + model.summary().held_out_std_error
    first = next(s for s, error in zip(path.strengths, path.errors) if error <= limit)
    assert path.within_one_error == first >= model.alpha_


@pytest.mark.parametrize("classifies", [False, True])
def test_folds_standardise_on_their_own_rows(classifies):
    X, y = sparse_problem(1)
    y = [float(v > -3) for v in y] if classifies else y
    make = (lambda x: LogisticRegression(gamma=x, tol=1e-9)) if classifies else Lasso
    path = make("auto").set_params(standardize=True).fit(X, y).path_
    k, total = len(path.strengths) // 3, 0.0
    for held_out in assign_folds(Data(list(map(list, zip(*X))), [y], None, 40)):
        rest = [i for i in range(40) if i not in list(held_out)]
        model = make(path.strengths[k] * (len(rest) / 40 if classifies else 1))
        model.set_params(standardize=True).fit([X[i] for i in rest], [y[i] for i in rest])
        found = model.evaluate([X[i] for i in held_out], [y[i] for i in held_out])
        total += found.deviance if classifies else len(held_out) * found.rmse**2
    assert path.errors[k] == pytest.approx(total / 40, rel=1e-5)


def test_a_positive_path_starts_where_its_first_term_enters():
    path = Lasso("auto", positive=True, standardize=True).fit(*sparse_problem(2)).path_
    assert [any(c) for c in path.coefficients[:2]] == [False, True]


def test_an_odds_ratio_near_one_shows_its_digits():
    X, y, _ = problem(3)
    summary = LogisticRegression().fit([1e5 * a for a, _ in X], y).summary()
    shown = [line for line in str(summary).split("\n") if line.startswith("x1")][1].split()[1:]
    exact = [summary.odds_ratios[1], *summary.ratio_conf_int[1]]
    assert [float(x) - 1 for x in shown] == pytest.approx([x - 1 for x in exact], rel=0.01)
