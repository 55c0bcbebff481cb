"""Small inputs of kinds that regression tools get wrong, in every model that they apply to."""

import math
import random
from array import array
from decimal import Decimal, localcontext
from fractions import Fraction as F

import oracles
import pytest
from oracles import assert_optimal, coefficients, digits, distance, dot, flat, labelled, table

import purefit
from purefit import (
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    RankWarning,
    Ridge,
    SeparationError,
)

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


def streamed(**options):
    class OneRowAtATime(LinearRegression):
        def fit(self, X, y, sample_weight=None):
            import warnings

            w = sample_weight or [1] * len(y)
            rows = [row for row in zip(X, y, w) if row[2]]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RankWarning)
                for x, target, weight in rows[:-1]:
                    self.partial_fit([x], [target], [weight])
            return self.partial_fit(*([value] for value in rows[-1]))

    return OneRowAtATime(**options)


LEAST_SQUARES = {
    "linear": (LinearRegression, 13),
    "ridge": (lambda **options: Ridge(0, **options), 13),
    "lasso": (lambda **options: Lasso(0, **options), 13),
    "streamed": (streamed, 13),
    "descent": (GradientDescentRegressor, 9),
}


@pytest.fixture(params=LEAST_SQUARES)
def way(request):
    return LEAST_SQUARES[request.param]


def test_timestamps(way):
    make, wanted = way
    model = make().fit([1_750_000_000_000 + 250 * i for i in range(6)], [3, 5, 4, 8, 9, 10])
    assert digits(coefficients(model), [F(-71399999980, 7), F(51, 8750)]) >= wanted


@pytest.mark.parametrize("power", [50, 600, -600])
def test_extreme_units(way, power):
    (make, wanted), u = way, 2.0**power
    model = make().fit([u * x for x in (3, 4, 6, 7, 9)], [20, 19, 14, 13, 8])
    assert digits(coefficients(model), [F(1009, 38), F(-77, 38) / F(u)]) >= wanted


def test_powers_of_large_x(way):
    make, wanted = way
    x = list(range(2015, 2025))
    model = make(degree=3).fit(x, [(a - 2020) ** 3 - 2 * (a - 2020) + 7 for a in x])
    assert digits(coefficients(model), [-8242403953, 12241198, -6060, 1]) >= wanted
    assert digits(model.predict([2026]), [211]) >= wanted


CUBIC = [1.75e9 + 60 * i for i in range(20)], [((i - 10) / 10) ** 3 for i in range(20)]


@pytest.mark.parametrize("options", [{"degree": 3}, {"terms": ["x1^2", "x1^3"]}])
def test_cubic_in_timestamps(way, options):
    make, wanted = way
    assert distance(make(**options).fit(*CUBIC).predict(CUBIC[0]), CUBIC[1]) < 10 ** (1 - wanted)


def test_cubic_in_timestamps_after_loading(tmp_path):
    purefit.save(LinearRegression(degree=3).fit(*CUBIC), tmp_path / "cubic.json")
    assert distance(purefit.load(tmp_path / "cubic.json").predict(CUBIC[0]), CUBIC[1]) < 1e-12


def test_own_column_of_ones(way):
    make, wanted = way
    model = make(fit_intercept=False).fit([(1, 1), (1, 2), (1, 3)], [3, 5, 7])
    assert digits(coefficients(model), [0, 1, 2]) >= wanted


def test_own_column_of_ones_beside_timestamps(way):
    make, wanted = way
    X, y = [(1, 1.75e12 + 250 * i) for i in range(6)], [1 + i / 3 for i in range(6)]
    assert digits(make(fit_intercept=False).fit(X, y).predict(X), y) >= wanted - 1


def test_one_quantity_in_two_units(way):
    make, wanted = way
    X = [(c, c + 273.15) for c in (11.3, 14.9, 18.2, 21.7, 25.1, 30.4)]
    with pytest.warns(RankWarning, match="'x1', 'x2'.*rank 1 of 2"):
        model = make().fit(X, [4, 7, 7, 11, 12, 16])
    assert digits(model.coef_, [F(2775, 9059)] * 2) >= wanted


def test_all_dummies_kept(way):
    make, wanted = way
    X = [[float(group == k) for k in range(3)] for group in (0, 0, 0, 1, 1, 2, 2)]
    with pytest.warns(RankWarning):
        model = make().fit(X, [1, 2, 3, 4, 6, 10, 12])
    assert digits(coefficients(model), [6, -4, -1, 5]) >= wanted


@pytest.mark.parametrize("x", [[0.1, 0.1, 0.1], [0.3, 0.1 + 0.2, 0.3], [0, 0, 0]])
def test_constant_column(way, x):
    make, wanted = way
    with pytest.warns(RankWarning, match="'x1'"):
        model = make().fit(x, [1, 2, 4])
    assert model.coef_ == [0]
    assert digits(model.intercept_, F(7, 3)) >= wanted


ZERO_WEIGHT = [1, 2, 3, 4, 1e200], [2, 3, 5, 6, -1e200], [1, 1, 1, 1, 0]


def test_zero_weight(way):
    make, wanted = way
    assert digits(coefficients(make().fit(*ZERO_WEIGHT)), [F(1, 2), F(7, 5)]) >= wanted


def test_zero_weight_is_no_degree_of_freedom():
    assert LinearRegression().fit(*ZERO_WEIGHT).summary().df_residual == 2


EVERY_MODEL = [
    LinearRegression(degree=2),
    Ridge("auto"),
    Lasso("auto"),
    GradientDescentRegressor(),
    LogisticRegression(),
    LogisticRegression(solver="gradient-descent"),
    LocallyWeightedRegression(),
    Lowess(),
]


def answers(model, X):
    return flat(getattr(model, "predict_proba", model.predict)(X))


def sample():
    rng = random.Random(5)
    x = [float(rng.randrange(1000)) for _ in range(40)]
    return x, [float(rng.random() < a / 1000) for a in x]


@pytest.mark.parametrize("model", EVERY_MODEL, ids=repr)
def test_every_model_ignores_offsets_units_order_and_weightless_rows(model):
    x, y = sample()
    expected = answers(model.fit(x, y), x)
    moved = [a + 1.75e12 for a in x]
    assert distance(answers(model.fit(moved, y), moved), expected) < 1e-8
    for u in (2.0**-300, 2.0**300):
        scaled = [a * u for a in x]
        assert distance(answers(model.fit(scaled, y), scaled), expected) < 1e-8
    assert distance(answers(model.fit(x[::-1], y[::-1]), x), expected) < 1e-8
    assert distance(answers(model.fit([*x, 1e200], [*y, 7], [1] * 40 + [0]), x), expected) < 1e-8
    for w in (1e-200, 1e200):
        assert distance(answers(model.fit(x, y, [w] * 40), x), expected) < 1e-8


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        Ridge(3.0),
        Lasso(0.1),
        GradientDescentRegressor(3.0),
        GradientDescentRegressor(scale=[1, 1e-3, 1], learning_rate=0.5, eps=1e-6),
        LogisticRegression(gamma=1),
        LogisticRegression("l1", gamma=1),
        LocallyWeightedRegression(100),
        Lowess(1.0),
    ],
    ids=repr,
)
def test_weight_two_is_the_row_twice(model):
    x, y = sample()
    twice = answers(model.fit(x + x[:9], y + y[:9]), x)
    assert distance(answers(model.fit(x, y, [2] * 9 + [1] * 31), x), twice) < 1e-8


def test_strided_buffer():
    x = memoryview(array("d", [1, 90, 2, 80, 3, 70, 4, 60]))[::2]
    assert digits(coefficients(LinearRegression().fit(x, [3, 5, 7, 9])), [1, 2]) >= 13


@pytest.mark.parametrize(
    "model",
    [LinearRegression(), GradientDescentRegressor(), LocallyWeightedRegression(1e9)],
    ids=repr,
)
def test_columns_reordered(model):
    model.fit({"area": [1, 2, 3, 4], "age": [2, 1, 5, 3]}, [8, 19, 25, 37])
    assert digits(model.predict({"age": [1], "area": [5]}), [49]) >= 9
    model.fit({"area": [1, 2, 3, 4], "age": [2, 1, 5, 3]}, [9, 20, 26, 38])
    assert digits(model.predict({"age": [1], "area": [5]}), [50]) >= 9


@pytest.mark.parametrize("solver", ["newton", "gradient-descent"])
@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([1, 2, 3, 4], [0, 0, 1, 1], [-2.3957148746234651, 0.95828594984938606]),
        (
            [0, 0, 0, 0, 1, 1, 1],
            [0, 1, 0, 0, 1, 1, 1],
            [-0.086830265067341856, 0.91322424852781211],
        ),
    ],
)
def test_separation(x, y, expected, solver):
    with pytest.raises(SeparationError, match="gamma=1"):
        LogisticRegression(solver=solver).fit(x, y)
    model = LogisticRegression(gamma=1, solver=solver).fit(x, y)
    assert digits(coefficients(model), expected) >= (13 if solver == "newton" else 9)


@pytest.mark.parametrize("solver", ["newton", "gradient-descent"])
def test_unscaled_logistic(solver):
    x, y = [20000] * 4 + [80000] * 5, [1, 0, 0, 0, 1, 1, 1, 1, 0]
    model = LogisticRegression(solver=solver).fit(x, y)
    assert digits(model.coef_, math.log(12) / 60000) >= 9
    assert digits(model.predict_log_proba([-1e8])[0][1], -4143.43799748526) >= 9


@pytest.mark.parametrize("solver", ["newton", "gradient-descent"])
def test_l1_leaves_the_intercept(solver):
    model = LogisticRegression("l1", gamma=10, solver=solver)
    model.fit(range(1, 9), [1, 1, 0, 1, 1, 1, 0, 1])
    assert flat(model.coef_) == [0]
    assert digits(model.intercept_, math.log(3)) >= 9


def test_descent_on_raw_units():
    model = GradientDescentRegressor().fit([800, 1200, 1500, 2100, 2600], [150, 210, 240, 330, 400])
    assert digits(coefficients(model), [F(6700, 171), F(473, 3420)]) >= 9


@pytest.mark.parametrize("seed", range(3))
def test_lowess_with_ties(seed):
    rows = list(zip([1] * 4 + [2] * 4 + [3] * 4, [1, 2, 3, 6, 4, 4, 5, 7, 9, 7, 8, 12]))
    random.Random(seed).shuffle(rows)
    assert Lowess(0.25, iterations=0).fit(*zip(*rows)).predict([1, 2, 3]) == [3, 5, 9]


def test_lowess_with_median_residual_zero():
    fitted = (
        Lowess(0.25).fit(range(20), [11 if x == 9 else 2 for x in range(20)]).predict(range(19))
    )
    assert distance(fitted, fitted[::-1]) < 1e-13


@pytest.mark.parametrize("tau", [0.05, 1e-9])
def test_ties_but_for_rounding(tau):
    model = LocallyWeightedRegression(tau).fit([0, 0.1, 0.2, 0.3, 0.1 + 0.2], [0, 1, 2, 3, 3.2])
    assert digits(model.predict([2]), [21.8]) >= 12


def test_query_on_a_tie_but_for_rounding():
    model = LocallyWeightedRegression(0.005).fit([0.2, 0.3, 0.1 + 0.2], [2, 3, 3.2])
    assert digits(model.predict([0.3]), [3.1]) >= 12


def test_query_far_from_the_data():
    model = LocallyWeightedRegression(0.5).fit([0, 1, 2, 3], [0, 1, 4, 9])
    found = model.predict([1.5, 30, 300, -1e20])
    assert digits(found, [2.5359724199241831, 144, 1494, -1e20]) >= 13


def test_l1_with_all_dummies():
    y = [i % 2 for i in range(12)]
    for seed in range(40):
        rng = random.Random(seed)
        X = [[*(float(i % 4 == k) for k in range(4)), rng.gauss(0, 1)] for i in range(12)]
        assert_optimal(LogisticRegression("l1", gamma=1).fit(X, y), X, y)


@pytest.mark.parametrize("seed", range(12))
def test_penalised_softmax_with_one_class_far_away(seed):
    X, y = labelled(seed, 24, 2, 3)
    X = [[1e8 * (1 + x / 10) if k == 2 else x for x in row] for row, k in zip(X, y)]
    model = LogisticRegression(gamma=1).fit(X, y)
    exact, _ = oracles.classifier_optimum(model, oracles.powers(X), y)
    assert distance(coefficients(model), exact) < 1e-9


@pytest.mark.parametrize("tie", ["a repeated column", "two rare dummies"])
def test_auto_lasso_with_columns_that_tie(tie, backend):
    X, y = table(0, *((500, 100) if backend == "c" else (50, 10)))
    if tie == "a repeated column":
        alone = Lasso("auto").fit(X, y)
        model = Lasso("auto").fit(X := [[*row, row[0]] for row in X], y)
        assert distance(coefficients(model), [*coefficients(alone), 0]) < 1e-9
    else:  # They are equal wherever row 2 is held out.
        X = [[*row, float(i < 2), float(i < 3)] for i, row in enumerate(X)]
        model = Lasso("auto").fit(X, y := [a + 30 * (i < 3) for i, a in enumerate(y)])
    assert_optimal(model, X, y)


def test_descent_on_rare_outcomes(backend):
    x, y, counts = [0, 0, 1, 1], [0, 1, 0, 1], [2999, 1, 1, 19]
    if backend == "c":
        x, y = ([a for a, n in zip(column, counts) for _ in range(n)] for column in (x, y))
    model = LogisticRegression(solver="gradient-descent").fit(x, y, counts if len(x) == 4 else None)
    assert digits(coefficients(model), [-math.log(2999), math.log(19 * 2999)]) >= 9
    assert model.n_iter_[0] < 1500


@pytest.mark.parametrize("n", [30, 300])
def test_standard_errors_of_a_near_exact_fit(n):
    rng = random.Random(0)
    x = [rng.gauss(0, 1) for _ in range(n)]
    y = [2 * a + 1 + 1e-13 * rng.gauss(0, 1) for a in x]
    b, c = oracles.ridge(oracles.powers(x), y)
    variance = sum((F(v) - b - c * F(a)) ** 2 for a, v in zip(x, y)) / (n - 2)
    mean = sum(map(F, x)) / n
    spread = sum((F(a) - mean) ** 2 for a in x)
    expected = [math.sqrt(variance * k) for k in (F(1, n) + mean**2 / spread, 1 / spread)]
    assert digits(LinearRegression().fit(x, y).summary().std_errors, expected) >= 9


def test_wide_ridge_of_high_degree():
    X, y = table(0, 10, 60)
    with localcontext() as context:  # The dual problem: c = Zᵀ(ZZᵀ + I)⁻¹y, with Z centred.
        context.prec = 80
        Z = [[Decimal(x) ** k for x in row for k in range(1, 21)] for row in X]
        means = [sum(column) / 10 for column in zip(*Z)]
        Z = [[z - mean for z, mean in zip(row, means)] for row in Z]
        K = [[dot(a, b) + (a is b) for b in Z] for a in Z]
        u = oracles.solve(K, list(map(Decimal, y)))
        exact = [float(dot(u, column)) for column in zip(*Z)]
    assert distance(Ridge(degree=20).fit(X, y).coef_, exact) < 1e-11


@pytest.mark.parametrize("degree", [3, 4])
def test_l1_logistic_on_powers_of_a_timestamp(degree):
    x = [1.75e9 + 86400 * i for i in range(30)]
    y = [int(8 < i < 21) ^ (i % 7 == 3) for i in range(30)]
    model = LogisticRegression("l1", gamma=1, degree=degree).fit(x, y)
    exact, probabilities = oracles.classifier_optimum(model, oracles.powers(x, degree), y)
    assert digits(coefficients(model), exact) >= 9
    assert distance(model.predict_proba(x), probabilities) < 1e-9


@pytest.mark.parametrize(("penalty", "gamma"), [("l2", 0), ("l2", 1), ("l1", 1)])
def test_a_far_row_on_the_wrong_side(penalty, gamma):
    """It turns the slope, until its own pull is that of all the other rows."""
    x, y = [1, 2, 3, 4, 5, 6, 7, 8, 1e12], [0, 0, 1, 0, 1, 0, 1, 1, 0]
    model = LogisticRegression(penalty, gamma=gamma).fit(x, y)
    pull = 5 + (penalty == "l1")  # Σ (y - 1/2)·x of the others, and the penalty's.
    assert abs(model.intercept_[0]) < 1e-9
    assert digits(model.coef_, math.log(pull / 1e12) / 1e12) >= 9


@pytest.mark.parametrize("apart", [0.1, 0.01])
def test_descent_under_l1_on_correlated_features(apart):
    X, y = labelled(0, 30, 3)
    X = [[a, a + apart * b, a + apart * c] for a, b, c in X]
    model = LogisticRegression("l1", gamma=0.01, solver="gradient-descent").fit(X, y)
    assert_optimal(model, X, y, tolerance=1e-8)
    newton = LogisticRegression("l1", gamma=0.01).fit(X, y)
    assert distance(coefficients(model), coefficients(newton)) < 2e-9


@pytest.mark.parametrize("model", [LogisticRegression(), purefit.PoissonRegression()], ids=repr)
def test_counts_as_weights(model):
    x, y, counts = [0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 0, 1], [9, 3, 6, 5, 2, 11]
    grouped = model.fit(x, y, counts).summary()
    terms_as_columns = ([a for a, n in zip(column, counts) for _ in range(n)] for column in (x, y))
    each = model.fit(*terms_as_columns).summary()
    assert digits(grouped.bic, 2 * math.log(36) - 2 * each.log_likelihood) >= 12
    for name in ("bic", "aic", "deviance", "std_errors"):
        assert digits(getattr(grouped, name), getattr(each, name)) >= 9


@pytest.mark.parametrize(
    "model", [GradientDescentRegressor(), LogisticRegression(solver="gradient-descent")], ids=repr
)
def test_descent_says_whether_it_decorrelated(model):
    X, y = labelled(0, 40, 2)
    assert "decorrelated" not in str(model.fit(X, y).summary()).lower()
    model.fit([[a, a + 1e-5 * b] for a, b in X], y)
    assert "decorrelated" in str(model.summary()).lower()
