"""Logistic regression against its optimality conditions."""

import math

import pytest
from oracles import coefficients, digits, distance, dot, flat, labelled, weights

from purefit import ConvergenceError, DataError, LogisticRegression, RankWarning, SeparationError

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]


def assert_optimal(model, Z, y, w, tolerance):
    """The gradient, computed here from the coefficients, against the penalty's."""
    rows = [[b, *c] for b, c in zip(flat(model.intercept_), model.coef_)]
    first = int(len(rows) == 1)
    scores = [[0.0] * first + [dot(c, [1, *z]) for c in rows] for z in Z]
    P = [[math.exp(s - max(row)) for s in row] for row in scores]
    for k, (_, *c) in enumerate(rows, first):
        r = [w_i * ((y_i == k) - p[k] / sum(p)) for w_i, y_i, p in zip(w, y, P)]
        assert abs(sum(r)) < tolerance * len(y) or not model.fit_intercept
        for c_j, column in zip(c, zip(*Z)):
            pull, slack = dot(r, column), tolerance * sum(map(abs, column))
            if model.penalty == "l2":
                assert abs(pull - model.gamma * c_j) < slack
            elif c_j:
                assert abs(pull - math.copysign(model.gamma, c_j)) < slack
            else:
                assert abs(pull) <= model.gamma + slack


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(("penalty", "gamma"), [("l2", 0), ("l2", 2), ("l1", 0.1), ("l1", 4)])
@pytest.mark.parametrize(("degree", "intercept"), [(1, True), (1, False), (2, True)])
def test_newton_reaches_the_optimum(classes, penalty, gamma, degree, intercept):
    (X, y), w = labelled(classes, 90, 3, classes), weights(0, 90)
    X = [[a * 100, b + 5, (a + c) / 10] for a, b, c in X]
    model = LogisticRegression(penalty, gamma=gamma, degree=degree, fit_intercept=intercept)
    Z = [[x**k for x in row for k in range(1, degree + 1)] for row in X]
    assert_optimal(model.fit(X, y, w), Z, y, w, 1e-10)
    assert gamma != 4 or 0 in flat(model.coef_)
    assert classes == 2 or abs(sum(model.intercept_)) < 1e-10


@pytest.mark.parametrize(("classes", "rate"), [(2, "auto"), (2, 1.0), (3, "auto"), (4, 1.0)])
@pytest.mark.parametrize(("penalty", "gamma"), [("l2", 0), ("l2", 2), ("l1", 1)])
def test_descent_agrees_with_newton(classes, penalty, gamma, rate):
    (X, y), w = labelled(1, 40, 2, classes), weights(1, 40)
    X = [[a * 1000 + 5000, b] for a, b in X]
    newton = LogisticRegression(penalty, gamma=gamma).fit(X, y, w)
    model = LogisticRegression(penalty, gamma=gamma, solver="gradient-descent", learning_rate=rate)
    assert distance(coefficients(model.fit(X, y, w)), coefficients(newton)) < 2e-9
    assert digits(model.loss_history_[-1], newton.loss_history_[-1]) >= 10
    assert model.n_iter_[0] > newton.n_iter_[0]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["complete", "a rare dummy", "ties on the boundary", "one class"])
def test_separation_is_found(kind, seed):
    X, y = labelled(seed, 60, 2, 3 if kind == "one class" else 2)
    if kind == "complete":
        y = [a + 2 * b > 0.3 for a, b in X]
    elif kind == "a rare dummy":
        X = [[*row, float(i < 9 and label)] for i, (row, label) in enumerate(zip(X, [1, *y[1:]]))]
        y[0] = 1
    elif kind == "ties on the boundary":
        X = [[round(2 * a), round(2 * b)] for a, b in X] + [[0, 0], [1, -1]] * 2
        y = [label if a + b == 0 else int(a + b > 0) for (a, b), label in zip(X, y)] + [0, 0, 1, 1]
    else:
        y = [2 if a > 0.5 else label % 2 for (a, _), label in zip(X, y)]
    with pytest.raises(SeparationError):
        LogisticRegression().fit(X, y)
    assert max(map(abs, flat(LogisticRegression(gamma=1).fit(X, y).coef_))) < 10


@pytest.mark.parametrize("overlap", [1e-1, 1e-4, 1e-8])
def test_steep_classes_that_overlap_have_an_optimum(overlap):
    x = [*range(-20, 0), overlap, -overlap, *range(1, 21)]
    y = [0] * 21 + [1] * 21
    model = LogisticRegression().fit(x, y)
    assert_optimal(model, [[a] for a in x], y, [1] * 42, 1e-14)
    assert model.coef_[0][0] > 2


def test_a_far_row_on_its_own_side_changes_nothing():
    X, y = labelled(0, 50, 1)
    plain = LogisticRegression().fit(X, y)
    far = LogisticRegression().fit([*X, [1e9]], [*y, int(plain.coef_[0][0] > 0)])
    assert digits(coefficients(far), coefficients(plain)) >= 9


@pytest.mark.parametrize(("far", "label"), [(999, 0), (999, 1), (99999, 1)])
@pytest.mark.parametrize(
    ("penalty", "gamma", "degree"), [("l2", 0, 2), ("l2", 1, 2), ("l2", 1, 3), ("l1", 0.1, 3)]
)
def test_a_far_row_among_powers(far, penalty, gamma, degree, label):
    x, y = [1, 2, 3, 4, 5, 6, 7, 8, far], [0, 0, 1, 0, 1, 0, 1, 1, label]
    model = LogisticRegression(penalty, gamma=gamma, degree=degree).fit(x, y)
    residuals = [k - p[1] if not k else p[0] for k, p in zip(y, model.predict_proba(x))]
    for power, c in enumerate(coefficients(model)):
        terms = [r * a**power for r, a in zip(residuals, x)]
        cost = (gamma * c if penalty == "l2" else math.copysign(gamma, c)) * (power > 0)
        slack = 1e-6 * sum(map(abs, terms)) + (2 * gamma if c == 0 else 0)
        assert abs(sum(terms) - cost) <= slack


def test_dependent_columns_get_the_least_norm():
    X, y = labelled(0, 50, 2)
    b, c, d = coefficients(LogisticRegression().fit(X, y))
    with pytest.warns(RankWarning, match="'x1', 'x3', 'x4':"):
        model = LogisticRegression().fit([[u, v, 2 * u, 7] for u, v in X], y)
    assert digits(coefficients(model), [b, c / 5, d, 2 * c / 5, 0]) >= 9
    assert [math.isnan(p) for p in model.summary().p_values] == [True, True, False, True, True]


def test_nearly_dependent_columns():
    X, y = labelled(0, 50, 2)
    X = [[round(u * 64) / 64, round(v * 64) / 64] for u, v in X]
    plain = LogisticRegression().fit(X, y)
    close = [[u, u + v * 2**-30] for u, v in X]
    model = LogisticRegression().fit(close, y)
    assert distance(model.predict_proba(close), plain.predict_proba(X)) < 1e-12
    assert digits(model.summary().std_errors[2], plain.summary().std_errors[2] * 2**30) >= 8


@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_wide_data(penalty):
    X, y = labelled(0, 10, 70)
    assert_optimal(LogisticRegression(penalty, gamma=0.5).fit(X, y), X, y, [1] * 10, 1e-10)
    with pytest.raises(SeparationError):
        LogisticRegression().fit(X, y)


def test_too_few_steps_are_an_error():
    for solver in ("newton", "gradient-descent"):
        with pytest.raises(ConvergenceError, match="max_iter"):
            LogisticRegression(max_iter=2, solver=solver).fit(*labelled(0, 50, 2))


@pytest.mark.parametrize("gamma", [1e-8, 1e-3, 1e6])
def test_l1_on_separated_classes(gamma):
    X, y = labelled(0, 45, 3)[0], [i % 3 for i in range(45)]
    X = [[a + 9 * (k == 0), b + k, c] for (a, b, c), k in zip(X, y)]
    assert_optimal(LogisticRegression("l1", gamma=gamma).fit(X, y), X, y, [1] * 45, 1e-11)


def test_a_column_that_its_penalty_swamps():
    u = 2.0**-600
    model = LogisticRegression(gamma=2).fit([u, 2 * u, 3 * u, 5 * u], [0, 1, 0, 1])
    assert digits(model.coef_, 1.5 * u / 2) >= 9


def test_where_full_newton_steps_overshoot():
    X, y = [[0, 6], [-4, -2], [7, -11], [-1, -4], [5, 154], [-3, -147]], [0, 1] * 3
    model = LogisticRegression(gamma=0.01).fit(X, y)
    assert_optimal(model, X, y, [1] * 6, 1e-10)
    assert all(b <= a * (1 + 1e-12) for a, b in zip(model.loss_history_, model.loss_history_[1:]))


def test_no_signal_at_all():
    assert coefficients(LogisticRegression().fit([1, 1, 2, 2], [0, 1, 0, 1])) == [0, 0]


@pytest.mark.parametrize("pair", [("a", "b"), (False, True), (-1, 7), (1.0, 2.0), (b"x", b"y")])
def test_labels_of_any_kind(pair):
    model = LogisticRegression(gamma=1).fit([4, 3, 2, 1], [pair[1], pair[1], pair[0], pair[0]])
    assert list(model.classes_) == list(model.predict([0, 5])) == list(pair)
    assert model.score([0, 5, 6], [pair[0], pair[1], pair[0]], [1, 2, 1]) == 0.75


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1, 0.5], "row 2: y is .*, but a class cannot be"),
        ([0, 1, math.inf], "row 2: y is .*, but a class cannot be"),
        ([0, math.nan, 1], "row 1: y is missing"),
        (["a", None, "b"], "row 1: y is missing"),
        ([1, 1, 1], "only one class"),
        ([[0, 1], [1, 0], [1, 1]], "one label for each row"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(DataError, match=message):
        LogisticRegression(gamma=1).fit([1, 2, 3], y)


def test_labels_that_cannot_be_sorted():
    with pytest.raises(TypeError, match="int and str"):
        LogisticRegression(gamma=1).fit([1, 2], [1, "a"])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_outputs_agree(classes):
    X, y = labelled(0, 60, 2, classes)
    model = LogisticRegression().fit(X, y)
    outputs = model.predict_proba(X), model.predict_log_proba(X), model.decision_function(X)
    for row, p, logs, score, label in zip(X, *outputs, model.predict(X)):
        scores = [b + dot(c, row) for b, c in zip(model.intercept_, model.coef_)]
        assert flat(score) == pytest.approx(scores)
        e = [math.exp(s) for s in [0] * (classes == 2) + scores]
        assert list(p) == pytest.approx([x / sum(e) for x in e], rel=1e-12)
        assert list(logs) == pytest.approx(list(map(math.log, p)), rel=1e-12)
        assert label == e.index(max(e))
