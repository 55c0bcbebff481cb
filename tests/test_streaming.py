"""`partial_fit` and `merge` against one fit to all the rows."""

import functools
import pickle
import random

import pytest
from oracles import coefficients, digits, distance, powers, ridge, table, weights

import purefit
from purefit import DataError, LinearRegression, Ridge

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]


@pytest.mark.parametrize("seed", range(16))
def test_pieces_in_any_order(seed):
    rng = random.Random(seed)
    (X, y), w = table(seed, 60, 2), weights(seed, 60)
    X = [[1.75e9 + 3600 * i + a, b * 10.0 ** (i // 20)] for i, (a, b) in enumerate(X)]
    w = [weight * (1e8 if seed % 2 and i > 40 else 1) for i, weight in enumerate(w)]
    options = {"degree": rng.randint(1, 3), "fit_intercept": seed % 4 > 0}
    make = functools.partial(rng.choice([LinearRegression, Ridge]), **options)
    cuts = [0, *sorted(rng.sample(range(1, 60), 5)), 60]
    pieces = [(X[a:b], y[a:b], w[a:b]) for a, b in zip(cuts, cuts[1:])]
    rng.shuffle(pieces)
    whole, streamed = make().fit(X, y, w), make().fit(*pieces[0])
    for piece in pieces[1:]:
        streamed.partial_fit(*piece)
    merged = functools.reduce(lambda a, b: b.merge(a), [make().partial_fit(*p) for p in pieces])
    expected = whole.summary().as_dict()
    for model in (streamed, merged):
        assert digits(coefficients(model), coefficients(whole)) >= 9
        assert distance(model.predict(X), whole.predict(X)) < 1e-9
        found = model.summary().as_dict()
        for key in expected.keys() & {"std_errors", "r_squared", "residual_sd", "aic", "n_rows"}:
            assert digits(found[key], expected[key]) >= 9


def test_an_easy_piece_and_then_a_hard_one():
    X, y = table(0, 200, 2)
    hard = [[1e7 * a, 1e7 * a + b] for a, b in X[100:]]
    model = LinearRegression().fit(X[:100], y[:100]).partial_fit(hard, y[100:])
    assert digits(coefficients(model), coefficients(LinearRegression().fit(X[:100] + hard, y))) >= 9


def test_from_wide_to_tall():
    X, y = table(0, 90, 70)
    model = Ridge()
    for stop in (30, 60, 90):
        model.partial_fit(X[stop - 30 : stop], y[stop - 30 : stop])
        assert distance(coefficients(model), coefficients(Ridge().fit(X[:stop], y[:stop]))) < 1e-10


def test_after_loading(tmp_path):
    X, y = table(0, 40, 3)
    purefit.save(Ridge().fit(X[:20], y[:20]), tmp_path / "half.json")
    model = purefit.load(tmp_path / "half.json").partial_fit(X[20:], y[20:])
    assert digits(coefficients(model), coefficients(Ridge().fit(X, y))) >= 9


def test_the_size_does_not_grow_with_the_rows():
    model, sizes = LinearRegression(), []
    for seed in range(30):
        sizes.append(len(pickle.dumps(model.partial_fit(*table(seed, 50, 3)))))
    assert sizes[-1] < 1.2 * sizes[1]


def test_merge_changes_neither():
    a, b = (LinearRegression().fit(*table(seed, 10, 2)) for seed in range(2))
    before = coefficients(a), coefficients(b)
    assert coefficients(a.merge(b)) not in before
    assert coefficients(LinearRegression().merge(a).partial_fit([[1, 1]], [9])) not in before
    assert (coefficients(a), coefficients(b)) == before


def test_what_cannot_be_joined():
    X, y = table(0, 10, 2)
    model = Ridge().fit(X, y)
    before = coefficients(model)
    with pytest.raises(ValueError, match='alpha="auto"'):
        Ridge("auto").partial_fit(X, y)
    for other in (Ridge(2.0), Ridge(degree=2), Ridge(fit_intercept=False)):
        with pytest.raises(ValueError, match="other parameters"):
            model.merge(other.fit(X, y))
        with pytest.raises(ValueError, match="other parameters"):
            other.set_params(**model.get_params()).partial_fit(X, y)
    with pytest.raises(ValueError, match="other features"):
        model.merge(Ridge().fit(y, y))
    with pytest.raises(TypeError, match="LinearRegression"):
        model.merge(LinearRegression())
    with pytest.raises(DataError, match="2 targets"):
        model.partial_fit(X, X)
    with pytest.raises(DataError, match="row 0: column 1 of X is NaN"):
        model.partial_fit([[1, float("nan")]], [1])
    assert coefficients(model) == before


def test_an_unfitted_side_must_match_too():
    with pytest.raises(ValueError, match="other parameters"):
        Ridge(1).merge(Ridge(50).fit(*table(0, 10, 2)))


def test_pieces_with_nothing_in_them():
    X, y = table(0, 10, 2)
    model = Ridge().partial_fit([], []).partial_fit(X, y).partial_fit(X, y, [0] * 10)
    assert coefficients(model.partial_fit([], [])) == coefficients(Ridge().fit(X, y))


def faded(forgetting, w):
    return [weight * forgetting ** (len(w) - 1 - i) for i, weight in enumerate(w)]


@pytest.mark.parametrize("alpha", [0, 3])
@pytest.mark.parametrize("size", [1, 7, 90])
def test_forgetting_is_a_weight_on_each_row(alpha, size):
    (X, y), w = table(1, 90, 2), weights(1, 90)
    w[40:56], w[-2:] = [0] * 16, [0, 0]  # Rows without weight age the others too.
    exact = ridge(powers(X), y, faded(0.9, w), alpha)
    model = Ridge(alpha, forgetting=0.9)
    for i in range(0, 90, size):
        model.partial_fit(X[i : i + size], y[i : i + size], w[i : i + size])
    assert digits(coefficients(model), exact) >= 11
    assert digits(coefficients(model.fit(X, y, w)), exact) >= 12
    assert model.summary().n_rows == 72


def test_auto_alpha_with_forgetting():
    X, y = table(0, 60, 4, noise=3)
    weighted = Ridge("auto").fit(X, y, faded(0.95, [1] * 60))
    assert Ridge("auto", forgetting=0.95).fit(X, y).alpha_ == pytest.approx(weighted.alpha_)


def test_what_forgetting_rules_out():
    X, y = table(0, 30, 2)
    model = LinearRegression(forgetting=0.9).fit(X, y)
    assert "p_values" not in model.summary().as_dict()
    assert model.summary().r_squared == pytest.approx(model.score(X, y, faded(0.9, [1] * 30)))
    with pytest.raises(ValueError, match="forgetting below 1 has no intervals"):
        model.predict_interval(X)
    for a, b in [(model, model), (LinearRegression(), model), (model, LinearRegression())]:
        with pytest.raises(ValueError, match="cannot merge with forgetting"):
            a.merge(b)
    with pytest.raises(ValueError, match="other parameters"):
        model.set_params(forgetting=0.8).partial_fit(X[:1], y[:1])
    for bad in (0, -1, 1.5, float("nan"), "0.9", True):
        with pytest.raises((ValueError, TypeError), match="forgetting must be"):
            LinearRegression(forgetting=bad).fit(X, y)
    with pytest.raises(DataError, match="row 0: X is NaN"):
        LinearRegression(forgetting=1e-9).fit([float("nan"), *range(29)], y)
