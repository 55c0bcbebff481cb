"""Bands and degrees of freedom of the smoothers, against the matrix L written out."""

import math
import pickle
import random
from pathlib import Path

import oracles
import pytest
from oracles import distance, dot, flat, weights

import purefit
from purefit import DataError, LinearRegression, LocallyWeightedRegression, Lowess
from purefit.cli import main
from purefit.numerics.smoothing import noise
from purefit.reference.distributions import critical_value

pytestmark = pytest.mark.filterwarnings("error")
both_backends = pytest.mark.usefixtures("backend")
SMOOTHERS = [LocallyWeightedRegression(1.0), Lowess()]


def noisy_sine(n, decimals=9):
    rng = random.Random(n)
    x = [round(rng.uniform(0, 6), decimals) for _ in range(n)]
    return x, [math.sin(a) + rng.gauss(0, 0.3) for a in x]


def by_definition(L, at_queries, y, w, own):
    """tr L, and the 90% intervals, from the equivalent kernels at the rows and at the queries."""

    def variance(kernel):
        return sum(a * a / b for a, b in zip(kernel, w))

    trace = sum(row[i] for i, row in enumerate(L))
    df = len(y) - 2 * trace + dot(w, map(variance, L))
    rss = dot(w, [(a - dot(row, y)) ** 2 for a, row in zip(y, L)])
    scale = critical_value(0.9, df) * math.sqrt(rss / df)
    halves = [scale * math.sqrt(variance(kernel) + own) for kernel in at_queries]
    return trace, [(dot(k, y) - h, dot(k, y) + h) for k, h in zip(at_queries, halves)]


def check(model, queries, kernels, y, w):
    L, at_queries = kernels[: len(y)], kernels[len(y) :]
    for kind, own in (("confidence", 0), ("prediction", 1 / 4)):
        trace, intervals = by_definition(L, at_queries, y, w, own)
        assert distance(model.predict_interval(queries, 0.9, kind, 4), intervals) < 1e-10
    assert model.summary().effective_df == pytest.approx(trace, rel=1e-10)


@both_backends
@pytest.mark.parametrize(
    ("m", "degree", "tau", "decimals"),
    [(1, 1, 2.0, 9), (1, 2, 1.5, 1), (1, 0, 0.5, 0), (1, 1, 0.03, 1), (2, 1, 1.0, 0), (2, 2, 2, 9)],
)
def test_local_bands_follow_the_definition(m, degree, tau, decimals):
    """A fit to column j of the identity gives entry j of every equivalent kernel."""
    (x, y), w = noisy_sine(40, decimals), weights(0, 40)
    X = [[a, round(math.cos(9 * a), decimals)][:m] for a in x]
    queries = [[q, 0.2][:m] for q in (-1.0, 2.5, 2.55, 2.6, 2.65)]
    identity = [[float(i == j) for j in range(40)] for i in range(40)]
    model = LocallyWeightedRegression(tau, degree=degree)
    kernels = model.fit(X, identity, w).predict(X + queries)
    check(model.fit(X, y, w), queries, kernels, y, w)


@both_backends
@pytest.mark.parametrize(("n", "frac", "decimals"), [(30, 0.5, 9), (60, 0.4, 1), (160, 0.8, 9)])
@pytest.mark.parametrize("iterations", [0, 1])
def test_lowess_bands_follow_the_definition(n, frac, decimals, iterations):
    (x, y), w = noisy_sine(n, decimals), weights(0, n)
    x, y = map(list, zip(*sorted(zip(x, y))))
    y[7] += 30 * iterations
    model, queries = (
        Lowess(frac, iterations=iterations).fit(x, y, w),
        [2 + k / 50 for k in range(9)],
    )
    r = model.__getstate__()["_fitted"][0]["robustness"]
    kept = [i for i in range(n) if r[i]]
    assert (7 in kept) != iterations

    def kernel(q):
        h = sorted(abs(a - q) for a in x)[int(frac * n) - 1]
        u = [x[i] - q for i in kept]
        k = [w[i] * r[i] * max(1 - abs(a / h) ** 3, 0) ** 3 for i, a in zip(kept, u)]
        s0, s1, s2 = (sum(k_i * a**j for k_i, a in zip(k, u)) for j in range(3))
        return [k_i * (s2 - s1 * a) / (s0 * s2 - s1 * s1) for k_i, a in zip(k, u)]

    kernels = list(map(kernel, [x[i] for i in kept] + queries))
    check(model, queries, kernels, [y[i] for i in kept], [w[i] for i in kept])


@both_backends
def test_a_wide_tau_gives_the_intervals_of_least_squares():
    X, y = oracles.table(0, 25, 2)
    Y = [[a, a * a] for a in y]
    local, line = LocallyWeightedRegression(1e9).fit(X, Y), LinearRegression().fit(X, Y)
    assert distance(local.predict_interval(X), line.predict_interval(X)) < 1e-12


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("model", "outliers"),
    [(LocallyWeightedRegression(1.0), 0), (Lowess(iterations=0), 0), (Lowess(), 0), (Lowess(), 8)],
    ids=repr,
)
def test_95_percent_bands_cover_a_line(model, outliers, monkeypatch):
    monkeypatch.setenv("PUREFIT_BACKEND", "c")
    rng, queries, covered = random.Random(0), [0.5, 2.5, 5.0, 7.5, 9.5], []
    for _ in range(250):
        x = [rng.uniform(0, 10) for _ in range(80)]
        y = [2 * a + rng.gauss(0, 1) + 25 * (i < outliers) for i, a in enumerate(x)]
        band = model.fit(x, y).predict_interval(queries, kind="confidence")
        covered += [low < 2 * q < high for q, (low, high) in zip(queries, band)]
    assert 0.9 < sum(covered) / len(covered) < 0.98


@both_backends
@pytest.mark.parametrize("model", SMOOTHERS, ids=repr)
def test_weights_of_new_rows(model, tmp_path):
    (x, y), w = noisy_sine(30), weights(0, 30)
    expected = model.fit(x, y, w).predict_interval([1, 2], sample_weight=[2, 3])
    with pytest.raises(DataError, match="needs the weight of each new row"):
        model.predict_interval([1, 2])
    for bad, message in (
        ([1, 0], "row 1: .* above 0"),
        ([1], "has 1 values"),
        ([1, math.nan], "NaN"),
    ):
        with pytest.raises(DataError, match=message):
            model.predict_interval([1, 2], sample_weight=bad)
    for unit in (1e-200, 1e200):
        purefit.save(model.fit(x, y, [unit * a for a in w]), tmp_path / "model.json")
        for again in (
            model,
            purefit.load(tmp_path / "model.json"),
            pickle.loads(pickle.dumps(model)),
        ):
            found = again.predict_interval([1, 2], sample_weight=[2 * unit, 3 * unit])
            assert distance(found, expected) < 1e-12


@both_backends
@pytest.mark.parametrize("model", SMOOTHERS, ids=repr)
def test_bands_follow_the_unit_of_y(model):
    x, y = noisy_sine(30)
    expected = flat(model.fit(x, y).predict_interval(x))
    for unit in (2.0**-600, 2.0**600):
        found = flat(model.fit(x, [unit * a for a in y]).predict_interval(x))
        assert distance([a / unit for a in found], expected) < 1e-12


@both_backends
@pytest.mark.parametrize("model", [LocallyWeightedRegression(1e-3), Lowess(0.1)], ids=repr)
def test_a_smoother_that_interpolates_has_no_band(model):
    model.fit([1, 2, 3, 4], [3, 1, 4, 1])
    assert model.summary().effective_df == pytest.approx(4)
    with pytest.raises(DataError, match="no residuals"):
        model.predict_interval([2])


def mostly(usual, kind, share, n=120):
    """y is `usual(x)` in this share of the rows, and more in the others."""
    rng = random.Random(kind)
    x = [rng.randrange(19, 72) / 100 for _ in range(n)]
    draw = {"one": lambda: 1, "counts": lambda: rng.randint(1, 4), "amounts": rng.random}[kind]
    return x, [usual(a) + (draw() if rng.random() > share else 0) for a in x]


@both_backends
@pytest.mark.parametrize("kind", ["one", "counts", "amounts"])
@pytest.mark.parametrize(
    ("usual", "share", "weighted"),
    [
        (lambda x: 0, 0.8, False),
        (lambda x: 0, 0.97, True),
        (lambda x: 1e6 + 0.1, 0.8, True),
        (lambda x: 3 * x - 1, 0.95, False),
    ],
)
def test_lowess_that_rejects_all_its_noise_has_no_band(usual, share, weighted, kind):
    (x, y), w = mostly(usual, kind, share), weights(0, 120) if weighted else None
    model = Lowess().fit(x, y, w)
    for which in ("confidence", "prediction"):
        with pytest.raises(DataError, match="iterations=0"):
            model.predict_interval([0.4], kind=which, sample_weight=1)
    model.set_params(iterations=0).fit(x, y, w)
    intervals = model.predict_interval(x, sample_weight=w)
    assert 0.85 < sum(low < a < high for a, (low, high) in zip(y, intervals)) / 120 < 1


@both_backends
def test_lowess_keeps_its_band_where_noise_is_left_or_there_was_none():
    x, y = mostly(lambda x: 0, "one", 0.6)
    ((low, high),) = Lowess().fit(x, [9, *y[1:]]).predict_interval([0.4])
    assert low < 0 and high > 1
    assert Lowess().fit(x, [2] * 120).predict_interval([0.4]) == [(2, 2)]


@both_backends
def test_the_command_line_draws_no_such_band_and_names_the_flag(tmp_path, capsys):
    table, model, plot = (str(tmp_path / name) for name in ("table.csv", "fit.json", "fit.svg"))
    rows = zip(*mostly(lambda x: 0, "counts", 0.8))
    Path(table).write_text("age,visits\n" + "".join(f"{a},{b}\n" for a, b in rows))
    for flags, has_band in (([], False), (["--iterations", "0"], True)):
        assert main(["fit", table, "--model=lowess", "--save", model, "--plot", plot, *flags]) == 0
        assert ("confidence band" in Path(plot).read_text(encoding="utf-8")) == has_band
        assert main(["predict", model, table, "--interval"]) == (0 if has_band else 1)
        assert ("--iterations 0" in capsys.readouterr().err) != has_band


@both_backends
def test_a_sample_estimates_the_trace(monkeypatch):
    X, y = oracles.table(0, 150, 2)
    exact = LocallyWeightedRegression(0.7).fit(X, y).summary().effective_df
    monkeypatch.setattr(noise, "TRACE_ROWS", 75)
    estimate = LocallyWeightedRegression(0.7).fit(X, y).summary().effective_df
    assert 0 < abs(estimate / exact - 1) < 0.05


@both_backends
@pytest.mark.parametrize("name", ["LocallyWeightedRegression", "Lowess"])
def test_files_of_format_1_have_bands(name):
    model = purefit.load(Path(__file__).with_name("saved") / f"{name}.json")
    data = model.__getstate__()["_fitted"][0]["data"]
    X = list(zip(*data["X"]))
    again = type(model)(**model.get_params()).fit(X, data["Y"][0], data["w"])
    found, expected = (m.predict_interval(X, sample_weight=1) for m in (model, again))
    assert distance(found, expected) < 1e-11


@both_backends
def test_format_1_without_weights_and_without_their_scale():
    def opened(w):
        fit = {"features": 1, "feature_names": None, "target_names": None, "flat_target": True}
        fit.update(rows=4, data={"X": [[1, 2, 3, 4]], "Y": [[3, 1, 4, 1]], "w": w})
        model = Lowess.__new__(Lowess)
        model.__setstate__({"_fitted": ({**fit, "robust_weights": w, "neighbours": 4}, False)})
        return model

    expected = Lowess(1.0, iterations=0).fit([1, 2, 3, 4], [3, 1, 4, 1]).predict_interval([2])
    assert distance(opened([1.0] * 4).predict_interval([2]), expected) < 1e-14
    with pytest.raises(DataError, match="fit it again"):
        opened([0.7] * 4).predict_interval([2], sample_weight=1)
    assert len(opened([0.7] * 4).predict_interval([2], kind="confidence")) == 1
