"""Every fit is the optimum, or an error, on tables that are hard by nature."""

import decimal
import functools
import math
import random
import warnings

import pytest
from hard_tables import FAMILIES, classes_for, counts_for, grid, hard_table, peaks
from oracles import classifier_optimum, coefficients, distance, dot, labelled, powers, solve, table

from purefit import (
    ConvergenceError,
    DataError,
    ElasticNet,
    GammaRegression,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    NegativeBinomialRegression,
    PoissonRegression,
    QuantileRegression,
    RankWarning,
    Ridge,
    RobustRegression,
    SeparationError,
    audit,
)

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]


def audited(model, X, y):
    result = audit(model.fit(X, y), X, y)
    assert result.passed, (model, result)
    return model


def rss(model, X, y):
    return math.fsum((a - b) ** 2 for a, b in zip(y, model.predict(X)))


def mixture(columns, *chosen):
    """The rows, and a y that is the chosen columns times 1, 2 and 3."""
    X = [list(row) for row in zip(*columns)]
    return X, [dot([1, 2, 3], [row[j] for j in chosen]) for row in X]


def spectrum(k, *chosen):
    return mixture(peaks(grid(100), k), *chosen)


@functools.cache
def exact_peaks():
    X, y = spectrum(30, 7, 15, 27)
    with decimal.localcontext() as context:
        context.prec = 60
        Z = [[decimal.Decimal(z) for z in column] for column in [[1] * len(y), *zip(*X)]]
        sides = [dot(z, map(decimal.Decimal, y)) for z in Z]
        return list(map(float, solve([[dot(a, b) for b in Z] for a in Z], sides)))


def test_thirty_overlapping_peaks_are_told_apart():
    X, y = spectrum(30, 7, 15, 27)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = audited(LinearRegression(), X, y)
    assert rss(model, X, y) < 1e-27
    assert distance(coefficients(model), exact_peaks()) < 1e-12
    assert [round(c, 2) for c in model.coef_] == [{7: 1, 15: 2, 27: 3}.get(j, 0) for j in range(30)]


@pytest.mark.parametrize(
    "columns",
    [
        peaks(grid(100), 40),
        [[math.exp(-t * x) for x in grid(100)] for t in grid(40, 0.1, 10)],
        [[x**k for x in grid(100)] for k in range(30, 0, -1)],
    ],
    ids=["peaks", "decays", "powers"],
)
def test_a_column_is_left_out_only_if_the_others_span_it(columns):
    X, y = mixture(columns, 7, 15, 27)
    with pytest.warns(RankWarning):
        model = audited(LinearRegression(), X, y)
    assert rss(model, X, y) < 1e-24 and max(map(abs, model.coef_)) < 4


def test_overlapping_peaks_at_a_bound_and_under_l1():
    X, y = spectrum(40, 10, 20, 37)
    assert rss(audited(LinearRegression(positive=True), X, y), X, y) < 1e-24
    lasso = audited(Lasso(1e-4), X, y)
    assert rss(lasso, X, y) / 200 + 1e-4 * sum(map(abs, lasso.coef_)) <= 6e-4


def test_overlapping_peaks_in_l1_logistic_and_poisson_regression(backend):
    X, y = (
        spectrum(40, 10, 20, 37) if backend == "c" else mixture(peaks(grid(40), 20, 0.2), 5, 9, 18)
    )
    audited(LogisticRegression("l1", gamma=0.01), X, classes_for([2 * a - 3 for a in y]))
    audited(PoissonRegression("l1", gamma=0.01), X, counts_for(y))


def test_two_constant_terms():
    rng = random.Random(1)
    X = [[rng.gauss(0, 1), 1.0] for _ in range(200)]
    y = [3 + 2 * x + rng.gauss(0, 1) for x, _ in X]
    model = audited(Lasso("auto", standardize=True, fit_intercept=False, degree=2), X, y)
    assert abs(model.coef_[0] - 2) < 0.2 and max(map(abs, model.coef_)) < 4


@pytest.mark.parametrize("seed", range(3))
def test_a_fill_value_on_the_right_side_is_as_any_far_value(seed):
    X, y = labelled(seed, 200, 2)
    model = LogisticRegression("l1", gamma=1)
    side, found = model.fit(X, y).coef_[0][0] > 0, []
    for fill in (1e20, 9.97e36):
        X[y.index(side)][0] = fill
        found.append(coefficients(audited(model, X, y)))
    assert distance(*found) < 1e-9 and abs(found[1][1]) > 0.01


@pytest.mark.parametrize(
    ("model", "held"),
    [
        (LinearRegression(), 1e25),
        (Ridge(1e-9), 1e25),
        (LinearRegression(positive=True), 999999999),
        (Lasso(1e-9), 999999999),
        (GradientDescentRegressor(), 9999999),
    ],
    ids=repr,
)
def test_a_fill_value_in_both_x_and_y_is_fitted_or_refused(model, held):
    """The row fixes one slope at 1, and the others must give the rest."""
    X, noise = table(0, 100, 2)
    y = [a + 2 * b + e / 10 for (a, b), e in zip(X, noise)]
    rest = LinearRegression().fit([b for _, b in X[1:]], [c - a for (a, _), c in zip(X, y)][1:])
    X[0][0] = y[0] = held
    assert distance(coefficients(model.fit(X, y)), [rest.intercept_, 1, *rest.coef_]) < 1e-6
    X[0][0] = y[0] = 9.97e36
    with pytest.raises(DataError, match="hide the others"):
        model.fit(X, y)


@pytest.mark.parametrize(
    ("x", "cuts"),
    [(range(0, 380, 20), [270]), (range(1790, 2001, 10), [1900]), (range(58, 73), [62, 67])],
)
def test_an_l2_penalty_on_a_cubic_that_separates_the_classes(x, cuts):
    X, y = [[a] for a in x], [sum(a > cut for cut in cuts) for a in x]
    model = audited(LogisticRegression(gamma=1, degree=3), X, y)
    assert distance(coefficients(model), classifier_optimum(model, powers(X, 3), y)[0]) < 1e-9


@pytest.mark.parametrize("place", [0, 5, 30])
def test_a_far_value_in_a_stream(place):
    rng = random.Random(place)
    x = [rng.gauss(40, 3) for _ in range(40)]
    y = [a * a / 9 + rng.gauss(0, 0.3) for a in x]
    x[place], model = 999999999, Ridge(degree=3)
    for a, b in zip(x, y):
        model.partial_fit([[a]], [b])
    assert distance(model.predict(x), Ridge(degree=3).fit(x, y).predict(x)) < 1e-8


def streamed(model, X, y, step=1):
    for start in range(0, len(y), step):
        model.partial_fit(X[start : start + step], y[start : start + step])
    return model


@pytest.mark.parametrize("forgetting", [1, 0.97])
@pytest.mark.parametrize("place", range(4))
def test_a_far_value_among_the_first_timestamps_of_a_stream(place, forgetting):
    rng = random.Random(place)
    t = [rng.gauss(0, 1) for _ in range(30)]
    X, y = [[1.75e9 + 3 * a] for a in t], [a + a * a + rng.gauss(0, 0.3) for a in t]
    X[place], model = [9999], LinearRegression(degree=3, forgetting=forgetting)
    found = streamed(model, X, y).predict(X)
    assert distance(found, model.fit(X, y).predict(X)) < 1e-8


@pytest.mark.kernel
@pytest.mark.parametrize("backend", ["c"], indirect=True)  # In Python, a row takes a second.
@pytest.mark.parametrize("drawn", [("bumps", 30, 3, 150), ("decays", 120, 5)], ids=repr)
def test_dozens_of_nearly_dependent_columns_a_row_at_a_time(drawn):
    X, y = (part[:60] for part in hard_table(*drawn))
    assert audit(streamed(LinearRegression(), X, y), X, y).passed


@pytest.mark.parametrize(("positive", "held"), [(False, 1e25), (True, 999999999)])
@pytest.mark.parametrize(("step", "place"), [(1, 0), (1, 2), (1, 10), (1, 35), (7, 30)])
def test_a_fill_value_in_both_x_and_y_of_a_stream(positive, held, step, place):
    X, noise = table(0, 42, 2)
    y = [a + 2 * b + e / 10 for (a, b), e in zip(X, noise)]
    others = [(b, c - a) for i, ((a, b), c) in enumerate(zip(X, y)) if i != place]
    rest = LinearRegression().fit(*zip(*others))
    X[place][0] = y[place] = held
    model = streamed(LinearRegression(positive=positive), X, y, step)
    assert distance(coefficients(model), [rest.intercept_, 1, *rest.coef_]) < 1e-6
    for fill in (1e30, 9.97e36):
        X[place][0] = y[place] = fill
        for forgetting in (1, 0.9):
            with pytest.raises(DataError, match="hide the others"):
                streamed(LinearRegression(positive=positive, forgetting=forgetting), X, y, step)
        with pytest.raises(DataError, match="hide the others"):
            model.fit(X, y)


def test_a_fill_value_in_both_x_and_y_of_a_merge():
    X, y = table(0, 20, 2)
    with pytest.raises(DataError, match="hide the others"):
        LinearRegression().fit(X, y).merge(LinearRegression().fit([[1e30, 1.0]], [1e30]))


@pytest.mark.parametrize("parameters", [{"degree": 3}, {"positive": True}], ids=repr)
@pytest.mark.parametrize("step", [1, 7])
def test_a_collinear_stream(parameters, step):
    X, y = table(0, 42, 2)
    X, model = [[a + 20, b, 1.8 * a + 68] for a, b in X], LinearRegression(**parameters)
    assert audit(streamed(model, X, y, step), X, y).passed


@pytest.mark.parametrize("far", [1e2, 1e4, 1e8, 1e12])
def test_l1_softmax_with_a_far_class(far):
    X, y = labelled(0, 24, 2, 3)
    X = [[far * (1 + x / 10) if k == 2 else x for x in row] for row, k in zip(X, y)]
    model = LogisticRegression("l1", gamma=1)
    try:
        audited(model, X, y)
    except ConvergenceError:
        assert far > 100
    else:
        assert distance(model.predict_proba(X), classifier_optimum(model, powers(X), y)[1]) < 1e-9


def test_l1_softmax_beside_fill_values_predicts_with_its_coefficients():
    X, y = hard_table("fill_values", 30, 1005)
    audited(LogisticRegression("l1", gamma=1), X, classes_for(y, 3))


@pytest.mark.parametrize("classes", [2, 3])
def test_l1_on_powers_of_timestamps(classes):
    rng = random.Random(3)
    X = [[1.75e9 + 86400 * i] for i in range(40)]
    y = [int(8 < i < 30) if rng.random() < 0.7 else rng.randrange(classes) for i in range(40)]
    model = audited(LogisticRegression("l1", gamma=1, degree=3), X, y)
    assert distance(model.predict_proba(X), classifier_optimum(model, powers(X, 3), y)[1]) < 1e-9


@pytest.mark.parametrize(
    "model", [Lasso(1e-4), LinearRegression(positive=True), LogisticRegression("l1", gamma=1)]
)
def test_powers_that_doubles_cannot_part_are_refused_and_the_advice_serves(model):
    x, y = [1.75e9 + i / 4 for i in range(21)], [i % 3 // 2 for i in range(21)]
    with pytest.raises(DataError, match="subtract a start value, or lower the degree"):
        model.set_params(degree=4).fit(x, y)
    audited(model, [a - 1.75e9 for a in x], y)
    audited(model.set_params(degree=2), x, y)


@pytest.mark.parametrize("n", [90, 1200])
def test_an_empty_cell_of_two_categories(n):
    rng = random.Random(0)
    cells = [rng.choice(["ax", "ay", "bx", "by", "cx"]) for _ in range(n)]
    X = {"first": [a for a, _ in cells], "second": [b for _, b in cells]}
    model = audited(Ridge(terms=["first*second"]), X, [rng.gauss(0, 1) for _ in cells])
    assert model.coef_[-1] == 0


def test_softmax_finds_a_class_that_only_a_small_difference_separates():
    """As in a table of populations and their growth rates, year by year."""
    rng, X = random.Random(0), []
    for i in range(60):
        size, growth = 10 ** rng.uniform(4, 9), rng.gauss(0.01, 0.01)
        years = [size * (1 + growth) ** year for year in range(4)]
        X.append(years if i % 3 else [100 * growth + rng.gauss(0, 0.2) for _ in years])
    with pytest.raises(SeparationError):
        LogisticRegression(max_iter=15).fit(X, [i % 3 for i in range(60)])


def test_one_large_cell_in_poisson_regression():
    X, y = table(0, 300, 3)
    X[17][1] = 9999
    audited(PoissonRegression("l1", gamma="auto"), X, counts_for([a - 3 for a in y]))


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("count", [1, 7, 20, 33.3])
def test_an_auto_penalty_on_counts_that_are_all_the_same(count, penalty):
    X, _ = table(0, 12, 3)
    model = audited(PoissonRegression(penalty, gamma="auto"), X, [count] * 12)
    assert model.predict(X) == pytest.approx([count] * 12, rel=1e-12)


def test_a_group_whose_counts_only_the_penalty_keeps_from_0():
    rng = random.Random(0)
    X = [[rng.gauss(0, 1), float(i < 30), float(i < 9)] for i in range(60)]
    X = [[a, b, c, 100 * b * (3 + a)] for a, b, c in X]
    audited(PoissonRegression(gamma=1e-9), X, [(i >= 30) * rng.randrange(5) for i in range(60)])


def test_the_tails_of_narrow_peaks_do_not_overflow_a_local_fit():
    X, y = mixture(peaks(grid(30), 40, 0.03)[:2], 0, 0, 1)
    audited(LocallyWeightedRegression(0.8, degree=2), X, [a + i % 3 for i, a in enumerate(y)])


@pytest.mark.parametrize(
    ("family", "seed", "width", "degree", "tau"),
    [
        ("bumps", 4, 12, 1, 6.0),
        ("decays", 1001, 18, 1, 2.0),
        ("powers", 1004, 16, 1, 1.0),
        ("sigmoids", 186, 5, 2, 0.5),
        ("fill_values", 173, 6, 1, [0.33, 0.35, 0.28, 6e35, 6e35, 6e35]),
    ],
)
def test_a_local_fit_among_nearly_dependent_features(family, seed, width, degree, tau):
    X, y = hard_table(family, 30, seed)
    audited(LocallyWeightedRegression(tau, degree=degree), [row[:width] for row in X], y)


def test_least_squares_decides_on_a_direction_that_is_near_its_rounding():
    """What elimination leaves of that power would decide the other way."""
    X, y = hard_table("powers", 30, 468)
    audited(LocallyWeightedRegression(1.0), [row[:8] for row in X], y)


def test_a_pivot_that_is_the_rounding_of_large_multiples_is_not_trusted():
    """Two sigmoids obey a quadratic relation, so their products are all but dependent."""
    X, y = hard_table("sigmoids", 200, 1866)
    audited(
        LocallyWeightedRegression([0.003527366099915096, 0.0036387750038331342], degree=2),
        [row[:2] for row in X],
        y,
    )


@pytest.mark.parametrize(("rows", "seed"), [(120, 0), (120, 1), (120, 35), (1100, 44)])
def test_lowess_on_the_tail_of_a_peak(rows, seed):
    """Neighbours differ by powers of ten, so they crowd at the query or at the window's edge."""
    X, y = hard_table("bumps", rows, seed)
    audited(Lowess(0.1, iterations=1), [row[0] for row in X], y)


def plain(y):
    return y


MODELS = [
    (LinearRegression, {}, plain),
    (LinearRegression, {"positive": True}, plain),
    (Ridge, {"alpha": 1e-6, "fit_intercept": False}, plain),
    (Lasso, {"alpha": 1e-4}, plain),
    (ElasticNet, {"alpha": 1e-3, "standardize": True}, plain),
    (GradientDescentRegressor, {}, plain),
    (LogisticRegression, {"gamma": 1}, classes_for),
    (LogisticRegression, {"penalty": "l1", "gamma": 0.1, "standardize": True}, classes_for),
    (
        LogisticRegression,
        {"gamma": 1, "standardize": True},
        functools.partial(classes_for, count=3),
    ),
    (RobustRegression, {}, plain),
    (QuantileRegression, {"quantile": 0.25}, plain),
    (PoissonRegression, {}, counts_for),
    (
        NegativeBinomialRegression,
        {},
        lambda y: [c * (1 + i % 3) for i, c in enumerate(counts_for(y))],
    ),
    (GammaRegression, {}, lambda y: [c + 0.5 for c in counts_for(y)]),
    (PoissonRegression, {"penalty": "l1", "gamma": 0.1, "standardize": True}, counts_for),
]
#: On both sides of 100, 1,000 and 4,000 rows, where the fits change their route.
SIZES = [90, 110, 990, 1010, 3990, 4010]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("n", SIZES)
def test_every_model_passes_its_audit_on_hard_tables(family, n, backend):
    """All models meet the small tables, and take turns at the large ones."""
    in_c = backend == "c"
    X, y = hard_table(family, n, 0, 40 if in_c and n < 2000 else 20 if in_c or n < 500 else 6)
    step = 1 if in_c and n < 500 else 4 if n < 500 or (in_c and n < 2000) else len(MODELS)
    turn = (SIZES.index(n) + 3 * list(FAMILIES).index(family)) % step
    for model, parameters, target in MODELS[turn::step]:
        audited(model(**parameters), X, target(y))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_smoothers_pass_their_audits_on_hard_tables(family):
    X, y = hard_table(family, 40, 0)
    audited(Lowess(), [row[0] for row in X], y)
    audited(LocallyWeightedRegression(), [row[0] for row in X], y)


@pytest.mark.parametrize("backend", [pytest.param("c", marks=pytest.mark.kernel)], indirect=True)
def test_steps_that_are_only_rounding_end_an_l1_fit():
    """Among powers up to 1e38, each such step lowers the objective by 1e-13 of itself."""
    X, y = hard_table("powers", 3900, 1044)
    model = LogisticRegression("l1", gamma=1, max_iter=200)
    audited(model, X[::3], classes_for(y)[::3])


def test_pivoting_never_takes_the_intercept_out():
    X, y = hard_table("bumps", 30, 2000)  # They add up to a constant, but for rounding.
    audited(PoissonRegression("l1", gamma=1), X, counts_for(y))
