"""Robust and quantile regression, against their definitions, R and statsmodels."""

import itertools
import math
import pickle
import random
from fractions import Fraction
from pathlib import Path

import pytest
from oracles import dot, table

import purefit
from purefit import DataError, QuantileRegression, RobustRegression, audit, reference

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]
EXAMPLES = Path(__file__).parents[1] / "examples"
MODELS = [RobustRegression(), RobustRegression("bisquare"), QuantileRegression(0.3)]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def fit_of(model):
    return [model.intercept_, *model.coef_]


def tied_table(rng, n, m):
    """Small whole numbers, so that many rows lie on any good fit."""
    X = [[rng.randint(0, 2) for _ in range(m)] for _ in range(n)]
    return X, [rng.randint(0, 3) for _ in X], [rng.randint(1, 3) for _ in X]


def lowest_minimum(X, y, w, tau):
    """The fitted values, in exact arithmetic, from trying every vertex."""
    Z, fits = [[1, *row] for row in X], []
    for rows in itertools.combinations(range(len(y)), len(Z[0])):
        A = [[Fraction(x) for x in Z[i]] for i in rows]
        try:
            c = reference.least_squares([row[1:] for row in A], [Fraction(y[i]) for i in rows])
        except ValueError:
            continue
        fitted = [dot(z, c) for z in Z]
        loss = sum(w_i * (tau - (a < f)) * (a - f) for w_i, a, f in zip(w, y, fitted))
        fits.append((loss, dot(w, fitted), fitted))
    return min(fits)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "tau", [Fraction(1, 100), Fraction(1, 4), Fraction(1, 2), Fraction(99, 100)]
)
def test_the_quantile_is_the_lowest_exact_minimum_in_any_order_of_tied_rows(seed, tau):
    rng = random.Random(seed)
    X, y, w = tied_table(rng, 9, 1 + seed % 2)
    least, lowest, _ = lowest_minimum(X, y, w, tau)
    model = QuantileRegression(tau).fit(X, y, w)
    fitted = model.predict(X)
    loss = model.evaluate(X, y, w).pinball_loss * sum(w)
    assert (loss, dot(w, fitted)) == pytest.approx((least, lowest), abs=1e-12)
    for _ in range(3):
        rows = list(zip(X, y, w))
        rng.shuffle(rows)
        again = QuantileRegression(tau).fit(*map(list, zip(*rows)))
        assert again.predict(X) == pytest.approx(fitted, abs=1e-13)
    textbook = reference.quantile_regression(X, y, float(tau), w)
    assert textbook == pytest.approx(fit_of(model), abs=1e-9)


@each_model
@pytest.mark.parametrize("seed", range(10))
def test_tables_of_ties_pass_their_audit(model, seed):
    X, y, w = tied_table(random.Random(seed), 150, 4)
    assert audit(model.fit(X, y, w), X, y, w).passed


@pytest.mark.parametrize(
    ("tau", "expected", "errors"),
    [
        (0.1, [110.141574204948, 0.401765759303481], [29.2965433965, 0.0398968801973]),
        (0.5, [81.4822474169362, 0.56018055120942], [30.2153158528, 0.0373170354527]),
        (0.9, [67.3508720801297, 0.686299480371905], [22.5691951036, 0.0279602328287]),
    ],
)
def test_engel_has_the_figures_of_quantreg(tau, expected, errors):
    summary = (
        QuantileRegression(tau).fit(purefit.read_csv(EXAMPLES / "engel.csv"), "foodexp").summary()
    )
    assert summary.coefficients == pytest.approx(expected, rel=1e-12)
    assert summary.std_errors == pytest.approx(errors, rel=1e-9)
    assert (summary.errors, summary.df_residual) == ("Powell", 233)


def test_stackloss_has_the_figures_of_statsmodels():
    days = purefit.read_csv(EXAMPLES / "stackloss.csv")
    model = RobustRegression().fit(days, "stackloss")
    assert fit_of(model) == pytest.approx([-41.026498, 0.829384, 0.926066, -0.127847], abs=1e-6)
    assert model.summary().std_errors == pytest.approx(
        [9.7919, 0.11101, 0.30293, 0.12865], rel=1e-4
    )
    assert model.scale_ == pytest.approx(2.440536, abs=1e-6)
    weights = model.diagnostics(days, "stackloss").table()["weights"]
    assert [i for i, weight in enumerate(weights) if weight < 1] == [2, 3, 20]


@each_model
@pytest.mark.parametrize("far", [50, 1e15, -1e200])
@pytest.mark.parametrize("start", [0, 1.7e9])
def test_most_rows_exactly_on_a_line(model, far, start):
    x, y = [start + i for i in range(20)], [1 + 2.0 * i for i in range(20)]
    y[4], y[11], y[12] = far, 90, -30
    model.fit(x, y)
    assert model.predict([start, start + 100]) == pytest.approx([1, 201], abs=1e-12)
    assert audit(model, x, y).passed
    if isinstance(model, RobustRegression):
        assert model.scale_ == 0
        assert model.diagnostics(x, y).weights == [i not in (4, 11, 12) for i in range(20)]


@each_model
def test_a_constant_y_and_as_many_rows_as_coefficients(model):
    assert fit_of(model.fit([1, 2, 3, 4], [5, 5, 5, 5])) == [5, 0]
    assert fit_of(model.fit([1, 2], [3, 5])) == pytest.approx([1, 2])
    assert all(map(math.isnan, model.summary().std_errors))
    with pytest.raises(DataError, match="more rows"):
        model.predict_interval([1])


@each_model
def test_a_weight_of_two_is_the_row_twice_and_units_do_not_matter(model):
    X, y = table(1, 40, 3)
    expected = fit_of(model.fit(X + X[:15], y + y[:15]))
    assert fit_of(model.fit(X, y, [2] * 15 + [1] * 25)) == pytest.approx(expected, rel=1e-8)
    errors = model.summary().std_errors[1:]
    model.fit(
        [[1e120 * x for x in row] for row in X], [1e-90 * v for v in y], [2e9] * 15 + [1e9] * 25
    )
    assert model.coef_ == pytest.approx([1e-210 * c for c in expected[1:]], rel=1e-8, abs=0)
    assert [1e210 * x for x in model.summary().std_errors[1:]] == pytest.approx(errors, rel=1e-8)


@each_model
def test_collinear_columns_share_the_fit(model):
    X, y = table(2, 50, 2)
    first, a, b = fit_of(model.fit(X, y))
    with pytest.warns(purefit.RankWarning):
        model.fit([[*row, row[0]] for row in X], y)
    assert fit_of(model) == pytest.approx([first, a / 2, b, a / 2], rel=1e-8)
    assert [math.isnan(x) for x in model.summary().std_errors] == [False, True, False, True]


@pytest.mark.parametrize("loss", ["huber", "bisquare"])
def test_the_class_agrees_with_the_textbook(loss):
    X, y = table(3, 60, 3)
    y[5] += 40
    expected = reference.robust_regression(X, y, loss)
    assert fit_of(RobustRegression(loss).fit(X, y)) == pytest.approx(expected, rel=1e-9)


def test_a_category_whose_rows_all_lose_their_weight_keeps_hubers_fit():
    X = {"x": list(range(12)), "g": ["a"] * 10 + ["b"] * 2}
    y = [x + 0.1 * math.sin(x) for x in range(10)] + [-90, 110]
    model = RobustRegression("bisquare").fit(X, y)
    assert model.diagnostics(X, y).weights[10:] == [0, 0]
    assert model.coef_[0] == pytest.approx(1, abs=0.02) and abs(model.coef_[1]) < 100
    assert audit(model, X, y).passed


@each_model
def test_the_audit_fails_a_fit_to_other_rows_or_with_other_parameters(model):
    X, y = table(4, 60, 2)
    model = type(model)(**model.get_params()).fit(X, y)
    assert not audit(model, X, [v + 1e-5 * row[0] for v, row in zip(y, X)]).passed
    model.set_params(**{"k": 2.5} if isinstance(model, RobustRegression) else {"quantile": 0.35})
    assert not audit(model, X, y).passed


@each_model
def test_categories_gaps_tests_plots_and_files(model, tmp_path):
    homes = purefit.read_csv(EXAMPLES / "homes.csv")
    model = type(model)(**model.get_params() | {"missing": "drop"}).fit(homes, "price", "area^-1")
    purefit.save(model, tmp_path / "model.json")
    for copy in purefit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert str(copy.summary()) == str(model.summary())
        assert str(copy.predict_interval(homes)) == str(model.predict_interval(homes))
        assert audit(copy, homes, "price", "area^-1").passed
    tests = model.summary().anova()
    p_values = dict(zip(tests["term"], tests["p_value"]))
    assert p_values["district"] < 1e-4 and p_values["heating"] > 0.01
    picture = purefit.plot(model, homes, "price", ["fit", "diagnostics"], sample_weight="area^-1")
    assert "Normal quantiles" in picture.svg
    with pytest.raises(ValueError, match="compare"):
        purefit.compare(model, model)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        *(
            (QuantileRegression(q), "quantile must be between 0 and 1")
            for q in (0, 1, 90, math.nan)
        ),
        (RobustRegression("tukey"), "loss must be 'huber' or 'bisquare'"),
        (RobustRegression("bisquare", 0.5), "leaves most rows no weight"),
        (RobustRegression(k=0), "k must be a finite number above 0"),
        (QuantileRegression(fit_intercept=False), "every term is 0"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit([0, 0, 0], [1, 2, 3])
