"""`partial_fit` and `merge` against one fit to all the rows."""

import functools
import math
import pickle
import random

import pytest
from oracles import coefficients, digits, distance, dot, powers, ridge, table, weights

import purefit
import purefit.results.streams
from purefit import DataError, LinearRegression, Ridge
from purefit.results import streams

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


# One row at a time.


def follow(model, X, y, w=None):
    for i, (row, target) in enumerate(zip(X, y)):
        model.partial_fit([row], [target], w and [w[i]])
    return model


@pytest.fixture
def solves(monkeypatch):
    """A list that grows by one each time `partial_fit` needs the solver."""
    calls, solver = [], streams.fit_together

    def counted(*arguments, **named):
        calls.append(1)
        return solver(*arguments, **named)

    monkeypatch.setattr(streams, "fit_together", counted)
    return calls


KINDS = [
    LinearRegression(),
    LinearRegression(False, degree=2),
    LinearRegression(positive=True),
    LinearRegression(terms=["exp(x1)", "x1*x2"], forgetting=0.97),
    Ridge(5.0, degree=3),
    Ridge(5.0, standardize=True, fit_intercept=False),
    Ridge(5.0, forgetting=0.95),
]


def fresh(model):
    return type(model)(**model.get_params())


@pytest.mark.parametrize("kind", KINDS, ids=repr)
@pytest.mark.parametrize("unit", [None, 1e40])
def test_single_rows_give_one_fit(kind, unit):
    X, y = table(2, 100, 2)
    Y, w = [[a, a * a] for a in y], unit and [unit * weight for weight in weights(2, 100)]
    model = follow(fresh(kind).fit(X[:30], Y[:30], w and w[:30]), X[30:], Y[30:], w and w[30:])
    whole = fresh(kind).fit(X, Y, w)
    assert distance([model.predict([row]) for row in X[:3]], whole.predict(X[:3])) < 1e-12
    assert distance(coefficients(model), coefficients(whole)) < 1e-11
    found, expected = model.summary().as_dict(), whole.summary().as_dict()
    for key in expected.keys() & {"std_errors", "r_squared", "aic", "n_rows"}:
        assert digits(found[key], expected[key]) >= 9


@pytest.mark.parametrize("dependent", [False, True])
def test_a_row_and_a_prediction_need_no_solver(solves, dependent):
    X, y = table(0, 150, 3)
    X = [[a, b, c, a + 273.15, 0.0] for a, b, c in X] if dependent else X
    model = LinearRegression().fit(X[:40], y[:40])
    for i in range(40, 149):
        found = model.partial_fit([X[i]], [y[i]]).predict([X[i + 1]])
    assert not solves
    assert digits(found, LinearRegression().fit(X[:149], y[:149]).predict(X[149:])) >= 12


def test_a_dependence_holds_until_a_row_breaks_it():
    X, y = table(0, 61, 1)
    X = [[a, 2 * a] for (a,) in X[:60]] + [[1.0, 5.0]]
    model = follow(LinearRegression(), X[:59], y[:59])
    with pytest.warns(purefit.RankWarning):
        model.partial_fit([X[59]], [y[59]])
    least_norm = LinearRegression().fit(X[:60], y[:60]).predict([X[60]])
    assert digits(model.predict([X[60]]), least_norm) >= 12
    assert digits(coefficients(model.partial_fit([X[60]], [y[60]])), ridge(powers(X), y)) >= 12


@pytest.mark.parametrize("degree", [1, 3])
def test_a_timestamp_that_drifts(degree):
    """Far from the first rows, the fit is the exact one of the last."""
    rng = random.Random(0)
    x = [1.75e9 + i for i in range(1500)]
    y = [math.sin(i / 9) + rng.gauss(0, 0.1) for i in range(1500)]
    model = follow(LinearRegression(degree=degree, forgetting=0.75), x, y)
    exact = ridge(powers(x[-300:], degree), y[-300:], faded(0.75, [1] * 300))
    assert digits(coefficients(model), exact) >= 10
    (query,) = powers([x[-1] + 1], degree)
    assert digits(model.predict([x[-1] + 1]), dot(exact, [1, *query])) >= 10


@pytest.mark.parametrize("resting", [0.0, 0.1])
def test_a_column_that_stops_varying_is_forgotten_and_comes_back(resting):
    X, y = table(0, 900, 2)
    X = [[a if not 30 < i < 880 else resting, b] for i, (a, b) in enumerate(X)]
    model = LinearRegression(forgetting=0.2)
    for start in range(0, 880, 10):
        model.partial_fit(X[start : start + 10], y[start : start + 10])
    assert (model.rank_, model.coef_[0]) == (1, 0)
    follow(model, X[880:], y[880:])
    assert digits(coefficients(model), ridge(powers(X[-80:]), y[-80:], faded(0.2, [1] * 80))) >= 10


@pytest.mark.parametrize("size", [1, 10])
def test_a_term_that_rests_on_faded_rows_keeps_its_coefficient(size):
    X, y = table(0, 300, 2)
    X = [[a if i < 30 else 0.0, b] for i, (a, b) in enumerate(X)]  # Those rows fade to 1e-81.
    model = LinearRegression(forgetting=0.5)
    for start in range(0, 300, size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    assert digits(coefficients(model), ridge(powers(X), y, faded(0.5, [1] * 300))) >= 9


def test_a_category_that_is_absent_from_the_latest_pieces():
    """Its column is shifted to the value of the new rows, and not to that of the faded ones."""
    X, y = table(0, 28, 1)
    X = [[a, float(i < 11 and i % 4 > 0)] for i, (a,) in enumerate(X)]
    model = LinearRegression(forgetting=0.01)
    for start in range(0, 28, 7):
        model.partial_fit(X[start : start + 7], y[start : start + 7])
    assert model.rank_ == 2
    assert digits(coefficients(model), ridge(powers(X), y, faded(0.01, [1] * 28))) >= 9


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("resting", [0.0, 0.1])
def test_a_target_that_moves_after_a_long_rest_is_no_fill_value(resting, positive):
    X, y = table(0, 20, 1)
    model = LinearRegression(positive=positive, forgetting=0.1).fit(X, y)
    follow(model, [[resting]] * 130 + [[resting + 1]], [resting] * 130 + [resting + 2])
    assert digits(model.coef_, [2]) >= 9


@pytest.mark.parametrize("kind", KINDS, ids=repr)
def test_saving_among_the_first_rows_changes_no_bit(kind, tmp_path):
    X, y = table(3, 15, 2)
    model = follow(fresh(kind), X[:2], y[:2])
    purefit.save(model, tmp_path / "first.json")
    models = [model, purefit.load(tmp_path / "first.json"), pickle.loads(pickle.dumps(model))]
    assert len({tuple(follow(each, X[2:], y[2:]).coef_) for each in models}) == 1
    purefit.save(model, tmp_path / "later.json")
    assert '"data_rows":null' in "".join((tmp_path / "later.json").read_text().split())


@pytest.mark.parametrize("jump", [False, True])
def test_a_wild_row_is_refused_and_a_jump_is_outlived(jump):
    X, y = table(0, 1200, 1)
    X[19:] = [[1e10 + x] for (x,) in X[19:]] if jump else [[1e38], *X[20:]]
    model = LinearRegression(degree=3, forgetting=0.5)
    for start in range(0, 1200, 10):
        piece = X[start : start + 10], y[start : start + 10]
        if start == 10 and not jump:
            with pytest.raises(purefit.DataError, match="hide the others"):
                model.partial_fit(*piece)
        else:
            model.partial_fit(*piece)
    exact = ridge(powers(X[-150:], 3), y[-150:], faded(0.5, [1] * 150))
    assert digits(coefficients(model), exact) >= 10


@pytest.mark.parametrize("kind", KINDS, ids=repr)
def test_saving_or_looking_in_mid_stream_changes_no_bit(kind, tmp_path):
    X, y = table(3, 110, 2)
    left_alone, saved = (follow(fresh(kind).fit(X[:30], y[:30]), X[30:50], y[30:50]) for _ in "ab")
    purefit.save(saved, tmp_path / "half.json")
    assert repr(X[49][0]) not in (tmp_path / "half.json").read_text()
    models = [saved, purefit.load(tmp_path / "half.json"), pickle.loads(pickle.dumps(saved))]
    assert len({(*model.predict(X[:1]), *model.coef_) for model in models}) == 1
    models = [follow(model, X[50:], y[50:]) for model in (left_alone, *models)]
    assert len({(*model.predict(X[:1]), *model.coef_) for model in models}) == 1


@pytest.mark.parametrize("bad", [float("nan"), float("inf"), 10**400, "a", None])
def test_a_bad_row_gets_the_error_of_a_table_and_changes_nothing(bad):
    X, y = table(0, 40, 2)
    fitted = LinearRegression().fit(X, y)
    streamed = follow(LinearRegression().fit(X[:30], y[:30]), X[30:], y[30:])
    before = pickle.dumps(streamed)
    calls = [
        lambda model, kind: model.predict(kind([[1, bad]])),
        lambda model, kind: model.predict(kind([[1, 2, 3]])),
        lambda model, kind: model.partial_fit(kind([[1, bad]]), [1]),
        lambda model, kind: model.partial_fit(kind([[1, 2]]), [bad]),
        lambda model, kind: model.partial_fit(kind([[1, 2]]), [[1, 2]]),
    ]
    for call in calls:
        messages = set()
        for model, kind in [(fitted, tuple), (fitted, list), (streamed, list)]:
            with pytest.raises((DataError, TypeError)) as error:
                call(model, kind)
            messages.add(str(error.value))
        assert len(messages) == 1
    assert pickle.dumps(streamed) == before


@pytest.mark.parametrize("model", [Ridge(degree=2), purefit.Lasso(0.1)], ids=repr)
def test_one_row_is_predicted_as_in_a_table(model):
    X, y = table(0, 20, 5)
    for target in (y, [[a, -a * a] for a in y]):
        model.fit(X, target)
        assert [model.predict([row])[0] for row in X] == model.predict(X)


def test_rows_of_dicts_and_a_category_that_comes_late(solves):
    X, y = table(0, 80, 1)
    cities = ["Bern", "Oslo"] * 30 + ["Rome", "Oslo"] * 10
    rows = [{"area": a, "city": city} for (a,), city in zip(X, cities)]
    model = LinearRegression().partial_fit([rows[60], *rows[:30]], [y[60], *y[:30]])
    follow(model, rows[30:60] + rows[61:], y[30:60] + y[61:])
    whole = LinearRegression().fit(rows, y)
    assert digits(model.predict(rows[0]), whole.predict(rows[0])) >= 12
    assert not solves
    assert digits(coefficients(model), coefficients(whole)) >= 12


def test_merging_streams_and_their_r_squared():
    """The penalty that both hold is more than either's RSS, and is taken away once."""
    X, y = table(0, 80, 2, noise=0.1)
    a, b = (follow(Ridge(100), X[k::2], y[k::2]) for k in range(2))
    merged, whole = a.merge(b), Ridge(100).fit(X, y)
    assert digits(coefficients(merged), coefficients(whole)) >= 12
    assert digits(merged.summary().r_squared, whole.score(X, y)) >= 12
