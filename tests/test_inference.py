"""Robust errors, joint tests, intervals and diagnostics: against rationals, and at their limits."""

import math
import pickle
import random
from fractions import Fraction
from pathlib import Path

import oracles
import pytest
from oracles import digits, dot, labelled, powers, table, weights

import purefit
from purefit import DataError, LinearRegression, LogisticRegression, PoissonRegression
from purefit.reference import robust
from purefit.reference.matrices import cross_products, gauss_jordan

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("ignore::purefit.RankWarning"),
]
ERRORS = ["classical", "HC0", "HC1", "HC2", "HC3", "cluster"]


def fit(errors, X, y, w=None, kind=LinearRegression, clusters=9, **parameters):
    groups = {"groups": [i % clusters for i in range(len(y))]} if errors == "cluster" else {}
    return kind(errors=errors, **parameters).fit(X, y, w, **groups)


def exact(errors, rows, y, w):
    """The coefficients and their covariance, in rationals."""
    y, w, n = list(map(Fraction, y)), list(map(Fraction, w)), len(y)
    c, rows = oracles.ridge(rows, y, w), [[Fraction(1), *row] for row in rows]
    Z, r, p = list(zip(*rows)), [y_i - dot(c, z) for y_i, z in zip(y, rows)], len(c)
    A = cross_products(Z, w)
    if errors == "classical":
        M = cross_products(Z, [w_i * dot(w, [x * x for x in r]) / (n - p) for w_i in w])
    elif errors == "cluster":
        totals = robust.cluster_totals(
            Z, [a * b for a, b in zip(w, r)], [i % 9 for i in range(n)], 9
        )
        M = cross_products(totals, [Fraction(9 * (n - 1), 8 * (n - p))] * 9)
    else:
        inverse, power = gauss_jordan(A), max(int(errors[2]) - 1, 0)
        h = [w_i * dot(z, [dot(z, x) for x in inverse]) for w_i, z in zip(w, rows)]
        factor = Fraction(n, n - p) if errors == "HC1" else 1
        each = [factor * (a * b) ** 2 / (1 - h_i) ** power for a, b, h_i in zip(w, r, h)]
        M = cross_products(Z, [Fraction(float(x)) for x in each])  # Short fractions are quicker.
    return c, robust.sandwich(A, M)


def exact_f(c, C, chosen):
    part, values = [[C[j][k] for k in chosen] for j in chosen], [c[j] for j in chosen]
    return dot(values, oracles.solve(part, values)) / len(chosen)


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("case", ["timestamps", "near exact", "extreme units", "near collinear"])
def test_covariances_and_tests_are_exact(errors, case):
    (X, y), w = table(1, 20, 2, 1e-12 if case == "near exact" else 1), weights(1, 20)
    degree = 3 if case == "timestamps" else 1
    if case == "timestamps":
        X = [[1.75e9 + 60 * a] for a, _ in X]
    elif case == "extreme units":
        X, y, w = (
            [[a * 2**200, b / 2**100] for a, b in X],
            [x * 2**190 for x in y],
            [x * 2**80 for x in w],
        )
    elif case == "near collinear":
        X = [[a, a + 1e-10 * b] for a, b in X]
    c, C = exact(errors, powers(X, degree), y, w)
    summary = fit(errors, X, y, w, degree=degree).summary()
    assert digits(summary.covariance, C) >= 8
    assert digits(summary.std_errors, [math.sqrt(C[j][j]) for j in range(len(c))]) >= 9
    assert digits(summary.f_statistic, exact_f(c, C, range(1, len(c)))) >= 9
    for chosen in ([0, 1], [1, 2], [2]):
        found = summary.test(*(summary.names[j] for j in chosen))
        assert digits(found[0], exact_f(c, C, chosen)) >= 9
    assert digits(found[1], summary.p_values[2]) >= 7 or found[1] < 1e-100
    if errors == "classical":
        inverse = gauss_jordan([row[1:] for row in C[1:]])
        assert digits(summary.vif, [x[j] * C[j + 1][j + 1] for j, x in enumerate(inverse)]) >= 9


def test_a_group_with_far_less_noise_keeps_its_error():
    y = [1 + 1e-6, 1 - 1e-6, 1 + 2e-6, 1 - 3e-6, 5, -3, 8, 1, 2]
    X = [[float(i > 3)] for i in range(9)]
    C = exact("HC0", powers(X), y, [1] * 9)[1]
    assert digits(fit("HC0", X, y).summary().std_errors[0] ** 2, C[0][0]) >= 8


@pytest.mark.parametrize("errors", ["classical", "HC2", "cluster"])
def test_collinear_columns_count_once(errors):
    X, y = table(2, 30, 3)
    alone = fit(errors, X, y).summary()
    summary = fit(errors, [[a, b, 3 * a + 1, c] for a, b, c in X], y).summary()
    assert (
        digits([summary.f_statistic, summary.f_p_value], [alone.f_statistic, alone.f_p_value]) > 9
    )
    assert digits(summary.test("x1", "x3", "x4"), alone.test("x1", "x3")) >= 9
    assert digits(summary.covariance[2][2::2], alone.covariance[2][2:]) >= 9
    assert all(map(math.isnan, [*summary.covariance[1], summary.covariance[2][3]]))
    assert summary.vif[::2] == [math.inf] * 2
    assert digits(summary.vif[1::2], alone.vif[1:]) >= 9
    assert "do not fix" in str(summary)
    with pytest.raises(DataError, match=r"cannot test 'x1'.*collinear"):
        summary.test("x1")


@pytest.mark.parametrize("seed", range(12))
def test_a_joint_test_compares_nested_models(seed):
    rng, (X, y) = random.Random(seed), table(seed, 25, 4)
    mixes = [[rng.choice((0, 0, 1, -3, 0.7)) for _ in range(5)] for _ in range(3)]
    columns = [*zip(*X), *([dot(mix, [*row, 10]) for row in X] for mix in mixes)]
    rng.shuffle(columns)
    columns = dict(zip("abcdefg", columns))
    full = LinearRegression().fit(columns, y).summary()
    for count in range(1, 7):
        names = rng.sample("abcdefg", count)
        small = (
            LinearRegression()
            .fit({k: columns[k] for k in "abcdefg" if k not in names}, y)
            .summary()
        )
        if lost := full.df_model - small.df_model:
            f = (full.r_squared - small.r_squared) / lost / (1 - full.r_squared) * full.df_residual
            assert digits(full.test(*names)[0], f) >= 8
        else:
            with pytest.raises(DataError, match="collinear"):
                full.test(*names)


def homes(n=36):
    (X, y), rng = table(3, n, 1), random.Random(0)
    cities = [("Bern", "Oslo", "Rome")[i % 3] for i in rng.sample(range(n), n)]
    return {"area": [a for (a,) in X], "city": cities}, y


def test_a_category_stands_for_its_columns():
    X, y = homes()
    small, full = (LinearRegression(terms=t).fit(X, y).summary() for t in ((), ["area*city"]))
    rss = [x.residual_sd**2 * x.df_residual for x in (small, full)]
    assert digits(full.test("area*city")[0], (rss[0] - rss[1]) / 2 / full.residual_sd**2) >= 9
    assert full.test("city", "city=Oslo") == full.test("city=Oslo", "city=Rome")
    for names, message in [((), "one or more"), (["town"], "no term 'town'"), ([["a"]], "names")]:
        with pytest.raises((ValueError, TypeError), match=message):
            full.test(*names)
    with pytest.raises(ValueError, match="no standard errors"):
        purefit.Ridge().fit(X, y).summary().test("city")


def test_a_constant_that_a_category_implies():
    X, y = homes()
    usual, implied = (fit("HC1", X, y, fit_intercept=flag).summary() for flag in (True, False))
    assert digits(implied.f_statistic, usual.f_statistic) >= 9
    assert digits(implied.vif[0], usual.vif[0]) >= 9
    counts = [round(abs(x)) for x in y]
    usual, implied = (PoissonRegression(fit_intercept=x).fit(X, counts) for x in (True, False))
    assert digits(implied.summary().lr_p_value, usual.summary().lr_p_value) >= 9
    without = PoissonRegression(fit_intercept=False).fit(X["area"], counts).summary()
    assert math.isnan(without.lr_p_value)
    assert "no likelihood-ratio test" in str(without)


def test_too_few_clusters_for_a_test():
    summary = fit("cluster", *table(0, 30, 3), clusters=3).summary()
    assert math.isnan(summary.f_statistic)
    assert "clustered, in 3 groups" in str(summary)
    assert "too few clusters" in " ".join(str(summary).split())
    assert 0 < summary.test("x1", "x2")[1] < 1
    with pytest.raises(DataError, match="too few clusters"):
        summary.test("x1", "x2", "x3")


def test_a_leverage_of_one():
    (X, y), w = table(0, 12, 1), [0] + [1] * 11
    X = [[a, float(i == 4)] for i, (a,) in enumerate(X)]
    for errors in ("HC2", "HC3"):
        with pytest.raises(DataError, match=r"row 4: .*leverage of 1.*HC1"):
            fit(errors, X, y, w)
    found = fit("HC1", X, y, w).diagnostics(X, y, w)
    assert digits([found.leverage[4], found.leverage[0], found.cooks_distance[0]], [1, 0, 0]) > 12
    assert all(map(math.isnan, (found.studentized[4], found.cooks_distance[4])))


@pytest.mark.parametrize(
    ("model", "groups", "message"),
    [
        (LinearRegression(errors="cluster"), None, "needs the cluster of each row"),
        (LinearRegression(errors="cluster"), [7] * 12, "only one cluster"),
        (LinearRegression(errors="cluster"), [1, 2] * 5, "10 labels.*12 rows"),
        (LinearRegression(errors="cluster"), [(1, 2)] * 12, "one label for each row"),
        (LinearRegression(errors="cluster"), ["a", None] * 6, "row 1: groups is missing"),
        (PoissonRegression(errors="cluster"), [1, math.nan] * 6, "row 1: groups is missing"),
        (LinearRegression(), [1, 2] * 6, 'only for errors="cluster"'),
        (LinearRegression(errors="robust"), None, "errors must be"),
        (LinearRegression(errors="HC1", positive=True), None, "positive=True"),
        (LinearRegression(errors="HC1", degree=11), None, "more rows than coefficients"),
        (LogisticRegression(errors="HC3"), None, "errors must be"),
        (LogisticRegression(errors="quasi"), None, "counts or trials"),
        (PoissonRegression(errors="HC0", gamma=1), None, "without a penalty"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_refusals(model, groups, message):
    with pytest.raises(ValueError, match=message):
        model.fit(range(12), [0, 1, 2] * 4, groups=groups)


def test_rows_of_weight_zero_take_their_clusters_along():
    (X, y), groups = table(0, 20, 1), ["gone"] * 2 + ["a", "b", "c"] * 6
    model = LinearRegression(errors="cluster")
    summary = model.fit(X, y, [0] * 2 + [1] * 18, groups=groups).summary()
    assert summary.n_clusters == 3
    assert (
        digits(summary.p_values, model.fit(X[2:], y[2:], groups=groups[2:]).summary().p_values) > 9
    )


ARMS, OUTCOMES = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1]


@pytest.mark.parametrize("kind", [LinearRegression, LogisticRegression, PoissonRegression])
@pytest.mark.parametrize("errors", ["HC0", "cluster"])
@pytest.mark.parametrize("weight", [1e-200, 1e-5, 100, 1e12])
def test_robust_errors_count_a_row_once(kind, errors, weight):
    usual, weighted = (fit(errors, ARMS, OUTCOMES, w, kind, 3).summary() for w in (None, weight))
    assert digits(weighted.std_errors, usual.std_errors) >= 8
    assert digits(weighted.test("x1"), usual.test("x1")) >= 8
    if (kind, errors) == (LogisticRegression, "HC0"):
        assert digits(weighted.std_errors[1], math.sqrt(8 / 3)) >= 8


@pytest.mark.parametrize(
    ("kind", "errors", "expected"),
    [
        (LogisticRegression, "HC0", [1.17851130198, 1.65128960804]),
        (LogisticRegression, "cluster", [1.35912553586, 1.28868703948]),
        (PoissonRegression, "HC0", [0.707106781187, 0.741267417767]),
        (PoissonRegression, "cluster", [0.815475321515, 0.751302366301]),
    ],
)
def test_uneven_sampling_weights(kind, errors, expected):
    """From R's sandwich: vcovHC(type="HC0") and vcovCL(type="HC1")."""
    summary = fit(errors, ARMS, OUTCOMES, range(1, 9), kind, 3).summary()
    assert digits(summary.std_errors, expected) >= 9


def test_streams_keep_only_classical_errors():
    (X, y), model = table(0, 30, 3), LinearRegression()
    for start in (0, 10, 20):
        model.partial_fit(X[start : start + 10], y[start : start + 10])
    whole = LinearRegression().fit(X, y)
    assert digits(everything(model, X, y), everything(whole, X, y)) >= 9
    for robust_model in (
        LinearRegression(errors="HC1"),
        fit("HC1", X, y).set_params(errors="classical"),
    ):
        with pytest.raises(ValueError, match="partial_fit keeps no rows"):
            robust_model.partial_fit(X, y)
        with pytest.raises(ValueError, match="merge keeps no rows"):
            whole.merge(robust_model)


def everything(model, X, y=None):
    summary = model.summary()
    found = [summary.std_errors, summary.covariance, summary.vif, summary.test(*summary.names[1:])]
    return [*found, model.predict_interval(X), model.diagnostics(X, y).studentized if y else []]


@pytest.mark.parametrize("kind", [LinearRegression, LogisticRegression, PoissonRegression])
@pytest.mark.parametrize("errors", ["classical", "HC0", "cluster"])
def test_inference_is_saved_without_the_rows(kind, errors, tmp_path):
    (X, y), path = labelled(0, 200, 2), tmp_path / "model.json"
    model = fit(errors, X, y, None, kind)
    purefit.save(model, path)
    assert path.stat().st_size < 3000
    assert everything(purefit.load(path), X, y) == everything(model, X, y)
    summary, expected = model.summary(), model.summary().as_dict()
    model.set_params(errors="classical").fit(X[:50], y[:50])  # The summary stays as it was.
    assert pickle.loads(pickle.dumps(summary)).as_dict() == expected
    assert expected["errors"] == errors


@pytest.mark.parametrize("name", ["raw_columns_linear", "raw_columns_logistic", "LinearRegression"])
def test_files_of_format_1_have_tests(name):
    summary = purefit.load(Path(__file__).parent / "saved" / f"{name}.json").summary()
    if summary.std_errors is None:  # It has a penalty.
        assert summary.covariance is summary.vif is None
        return
    variances = [row[j] for j, row in enumerate(summary.covariance)]
    assert digits(variances, [x * x for x in summary.std_errors]) >= 9
    assert digits(summary.test(*summary.names[1:])[0], summary.f_statistic) >= 9
    assert min(summary.vif) > 1 - 1e-9


def test_several_targets_are_each_as_alone():
    (X, y), other = table(0, 20, 2), [1e3 * x for x in table(1, 20, 2)[1]]
    Y = list(zip(y, other))
    both, alone = fit("HC3", X, Y), fit("HC3", X, other)
    assert digits(both.summary().covariance[1], alone.summary().covariance) >= 9
    assert digits(both.summary().test("x1")[1], alone.summary().test("x1")) >= 9
    distances = [row[1] for row in both.diagnostics(X, Y).cooks_distance]
    assert digits(distances, alone.diagnostics(X, other).cooks_distance) >= 9


def test_diagnostics_are_those_of_leaving_each_row_out():
    (X, y), w = table(4, 12, 1), weights(4, 12)
    X = [[1.75e9 + a] for (a,) in X]
    model = LinearRegression(degree=2).fit(X, y, w)
    found, summary = model.diagnostics(X, y, w), model.summary()
    for i in (0, 5):
        without = LinearRegression(degree=2).fit(X, y, [x * (k != i) for k, x in enumerate(w)])
        ((low, high),) = without.predict_interval(X[i : i + 1], 0.5, sample_weight=w[i])
        error = (high - low) / 2 / purefit.reference.distributions.critical_value(0.5, 8)
        assert digits(found.studentized[i], (y[i] - (low + high) / 2) / error) >= 9
        moves = [(a - b) ** 2 for a, b in zip(found.fitted, without.predict(X))]
        assert digits(found.cooks_distance[i], dot(w, moves) / 3 / summary.residual_sd**2) >= 9


def test_diagnostics_refuse_other_rows():
    (X, y), exposure = labelled(0, 30, 1), weights(0, 30)
    model = PoissonRegression().fit(X, y, exposure=exposure)
    with pytest.raises(DataError, match=r"the 30 rows.*has 29"):
        model.diagnostics(X[1:], y[1:], exposure=exposure[1:])
    with pytest.raises(DataError, match="exposure"):
        model.diagnostics(X, y)
    with pytest.raises(DataError, match="the same sample_weight"):
        LinearRegression().fit(X, y, exposure).diagnostics(X, y)
    with pytest.raises(DataError, match="the class 2"):
        LogisticRegression().fit(X, y).diagnostics(X, [2 * label for label in y])
    with pytest.raises(ValueError, match="without a penalty"):
        LogisticRegression(gamma=1).fit(X, y).diagnostics(X, y)


def test_a_calibration_covers_its_new_rows():
    rng, covered = random.Random(0), 0
    for _ in range(40):
        x = [10 ** rng.uniform(0, 3) for _ in range(40)]
        y, w = [2 * a + rng.gauss(0, a / 10) for a in x], [1 / a**2 for a in x]
        model = LinearRegression().fit(x[:20], y[:20], w[:20])
        pairs = model.predict_interval(x[20:], sample_weight=w[20:])
        covered += sum(low < value < high for value, (low, high) in zip(y[20:], pairs))
    assert 0.92 < covered / 800 < 0.98
    with pytest.raises(DataError, match="by the rule that gave the weights of the fit"):
        model.predict_interval(x)
    # The advice, followed, gives the same interval whatever the unit of the weights.
    heavy = LinearRegression().fit(x[:20], y[:20], [1e9 / a**2 for a in x[:20]])
    assert (
        digits(heavy.predict_interval(x[20:], sample_weight=[1e9 / a**2 for a in x[20:]]), pairs)
        > 9
    )
    with pytest.raises(DataError, match=r"row 1: .*above 0"):
        model.predict_interval(x[:2], sample_weight=[1, 0])
    with pytest.raises(DataError, match="by the rule that gave the weights of the fit"):
        LinearRegression().fit(x[:4], y[:4], [2, 0.5, 1, 1]).predict_interval(x)


def test_the_interval_of_a_probability_goes_through_the_link():
    x, y = [0] * 7 + [1] * 9, [1] * 2 + [0] * 5 + [1] * 6 + [0] * 3
    model, half = LogisticRegression().fit(x, y), 1.959963984540054 * math.sqrt(1 / 2 + 1 / 5)
    odds = [2 / 5 * math.exp(side * half) for side in (-1, 1)]
    assert digits(model.predict_interval([0]), [x / (1 + x) for x in odds]) >= 9
    assert digits(model.summary().odds_ratios, [2 / 5, 5]) >= 9
    assert "odds ratio" in str(model.summary())
    assert model.predict_interval([1e6]) == [(0.0, 1.0)]
    with pytest.raises(ValueError, match="confidence"):
        model.predict_interval([0], kind="prediction")


def test_separation_names_only_its_cause():
    X, y = labelled(0, 60, 3)
    columns = dict(zip("abc", zip(*X)))
    with pytest.raises(
        purefit.SeparationError, match="of 1 row follows without error from 'rare',"
    ):
        LogisticRegression().fit({**columns, "rare": [i == 7 for i in range(60)]}, y)
    with pytest.raises(purefit.SeparationError, match="of 60 rows follows without error from 'b',"):
        LogisticRegression().fit(columns, [b > 0.3 for b in columns["b"]])


def test_a_collinear_classifier_without_null_vectors_guesses_nothing():
    """As format 1 saved it."""
    X, y = labelled(0, 40, 2)
    model = LogisticRegression().fit([[a, b, 2 * a] for a, b in X], y)
    expected, state = model.summary().test("x2"), model.__getstate__()
    state["_fitted"][0]["covariance"]["null"] = []
    model.__setstate__(state)
    assert digits(model.summary().test("x2"), expected) >= 12
    assert all(map(math.isnan, model.summary().vif))
    for refused in (
        lambda: model.summary().test("x1"),
        lambda: model.predict_interval([[1, 2, 3]]),
    ):
        with pytest.raises(DataError, match="fit it again"):
            refused()


@pytest.mark.parametrize("kind", [LinearRegression, LogisticRegression, PoissonRegression])
@pytest.mark.parametrize("w", [None, [1e9, 2e9] * 4])
def test_diagnostics_refuse_another_y(kind, w):
    x, y = list(range(8)), [0, 0, 1, 0, 1, 0, 1, 1]
    model = kind().fit(x, y, w)
    assert sum(model.diagnostics(x, y, w).leverage) == pytest.approx(2)
    with pytest.raises(DataError, match="these are others"):
        model.diagnostics(x, y[::-1], w)


@pytest.mark.parametrize("unit", [1e-200, 0.1, 1e9, 1e200])
@pytest.mark.parametrize("slope", [0, 0.3])
def test_diagnostics_of_an_exact_fit_are_not_refused(unit, slope):
    x, y = list(range(9)), [unit * (1.1 + slope * i) for i in range(9)]
    fitted = LinearRegression().fit(x, y).diagnostics(x, y).fitted
    assert fitted == pytest.approx(y, rel=1e-14, abs=0)


def test_a_tested_term_may_be_written_in_any_order():
    X, y = {"x": list(range(9)), "g": list("abc" * 3)}, [3, 1, 4, 1, 5, 9, 2, 6, 5]
    summary = LinearRegression(terms=["x*g"]).fit(X, y).summary()
    assert summary.test("g * `x`") == summary.test("x*g=b", "x*g=c")
    with pytest.raises(ValueError, match="has no term"):
        summary.test("g*x^2")
    with pytest.raises(ValueError, match=r"Write a product as a\*b"):
        LinearRegression(terms=["x:g"]).fit(X, y)


def test_one_class_apart_from_the_others_is_not_said_to_decide_every_row():
    with pytest.raises(purefit.SeparationError, match="some class is ruled out without error by"):
        LogisticRegression().fit([0, 1, 5, 6, 7, 8], list("aabcbc"))


def test_two_codes_for_one_cluster():
    x, y = [1, 2, 3, 4, 5, 7], [1, 5, 9, 2, 5, 9]
    model = LinearRegression(errors="cluster")
    expected = model.fit(x, y, groups=list("abcabc")).summary()
    summary = model.fit(x, y, groups=purefit.Categorical(range(6), "abcabc")).summary()
    assert summary.n_clusters == 3
    assert digits(summary.p_values, expected.p_values) >= 12


def test_a_model_of_format_2_keeps_its_robust_errors(tmp_path):
    """It was fitted to ARMS and OUTCOMES, with weights of 1e8 that counted as so many rows."""
    old = purefit.load(Path(__file__).parent / "saved/format_2/small" / "weighted_hc0.json")
    purefit.save(old, tmp_path / "again.json")
    for model in (old, purefit.load(tmp_path / "again.json")):
        assert digits(model.summary().std_errors[1], math.sqrt(8 / 3e8)) >= 9
        assert digits(model.summary().test("x1")[0], math.log(9) ** 2 * 3e8 / 8) >= 9


def test_a_model_of_format_2_keeps_its_order_of_classes():
    model = purefit.load(Path(__file__).parent / "saved/format_2/small" / "declared_classes.json")
    assert list(model.classes_) == ["low", "high"]
    assert digits(list(model.predict_proba([1])[0]), [1 / 4, 3 / 4]) >= 9
    y = [("low", "high")[k] for k in OUTCOMES]
    assert digits(list(model.diagnostics(ARMS, y).fitted), [1 / 4] * 4 + [3 / 4] * 4) >= 9
    assert model.score(ARMS, y) == 3 / 4
    declared = purefit.Categorical(OUTCOMES, ["low", "high"])
    assert list(model.fit(ARMS, declared).classes_) == ["high", "low"]
