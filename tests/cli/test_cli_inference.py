"""Robust errors, tests, residuals and intervals on the command line, beside the library's."""

import csv
import random

import pytest
from cli_support import ENGEL, STACKLOSS, run, run_process, write

import purefit

FEATURES = ("--features", "x,city")


@pytest.fixture
def panel(tmp_path):
    """A file, and its columns. Line 4 is empty."""
    rng = random.Random(0)
    rows = [
        (f"f{i % 12}", rng.gauss(0, 1), "abc"[i % 5 % 3], 1 + i % 3, rng.randrange(2), rng.random())
        for i in range(60)
    ]
    names = ["firm", "x", "city", "w", "won", "y"]
    lines = [",".join(map(str, row)) for row in (names, *rows)]
    path = write(tmp_path, "\n".join([*lines[:3], "", *lines[3:], ""]))
    columns = dict(zip(names, map(list, zip(*rows))))
    return path, {"x": columns["x"], "city": columns["city"]}, columns


def columns_of(rows):
    return {name: list(cells) for name, *cells in zip(*rows)}


def close(cells, expected):
    return list(map(float, cells)) == pytest.approx(list(expected), rel=1e-9)


def residuals(path):
    return columns_of(csv.reader(path.read_text(encoding="utf-8").splitlines()))


def test_clustered_errors_and_joint_tests(panel):
    path, X, columns = panel
    model = purefit.LinearRegression(errors="cluster").fit(X, columns["y"], groups=columns["firm"])
    flags = ("--ignore", "w,won", "--groups", "firm", "--test", "CITY", "--test", "2,city=b")
    found, summary = run("fit", path, *flags, "--json").json(), model.summary()
    assert close(found["summary"]["std_errors"], summary.std_errors)
    assert [test["terms"] for test in found["tests"]] == [["city"], ["x", "city=b"]]
    for test in found["tests"]:
        assert close([test["statistic"], test["p_value"]], summary.test(*test["terms"]))
    text = run("fit", path, *flags).out
    assert "clustered, in 12 groups" in text
    assert "Test that x = city=b = 0: F = " in text


def test_any_number_of_clusters_and_one_that_is_a_feature_too(panel, tmp_path):
    rows = "".join(f"{i // 2}.000,{i % 7},{i % 11}\n" for i in range(2400))
    path = write(tmp_path, "id,x,y\n" + rows, "many.csv")
    assert run("fit", path, "--groups", "id", "--json").json()["summary"]["n_clusters"] == 1200
    both = run("fit", panel[0], "--features", "x,firm", "--groups", "firm")
    assert "firm=f1" in both.out
    assert "There is no F" in both.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--errors cluster", "--groups COL"),
        ("--errors hc1 --groups firm", "not --errors HC1"),
        ("--errors white", "errors must be"),
        ("--groups firm --model ridge", "--groups applies only"),
        ("--groups y --target y", "both --target and --groups"),
        ("--test town", "no term 'town'"),
        ("--test x --model lasso", "no standard errors"),
    ],
)
def test_refusals(panel, flags, message):
    assert message in run("fit", panel[0], *FEATURES, *flags.split()).refusal()


def test_a_leverage_of_one_is_named_by_its_line(tmp_path):
    path, out = write(tmp_path, "d,y\n0,1\n0,3\n1,9\n0,4\n0,2\n"), tmp_path / "rows.csv"
    assert "line 4: this row has a leverage of 1" in run("fit", path, "--errors", "HC3").refusal()
    assert run("fit", path, "--residuals", out).status == 0
    assert residuals(out)["studentized"][2] == ""


@pytest.mark.parametrize(("name", "ratios"), [("logistic", "odds"), ("poisson", "rate")])
def test_ratios(panel, name, ratios):
    flags = (panel[0], *FEATURES, "--target", "won", "--model", name, "--test", "x")
    found = run("fit", *flags, "--json").json()
    assert found[f"{ratios}_ratios"]["x"] == pytest.approx(
        2.718281828 ** found["coefficients"]["x"]
    )
    assert found["tests"][0]["p_value"] == pytest.approx(found["summary"]["p_values"][1])
    assert all(x in run("fit", *flags).out for x in (f"{ratios} ratio", "p(LR)", "chi-squared ="))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("linear", purefit.LinearRegression), ("logistic", purefit.LogisticRegression)],
)
def test_residuals_stand_beside_their_lines(panel, tmp_path, name, kind):
    (path, X, columns), out = panel, tmp_path / "rows.csv"
    flags = (*FEATURES, "--target", "won", "--weights", "w", "--groups", "firm", "--model", name)
    for _ in range(2):  # The second replaces the first.
        assert run("fit", path, *flags, "--residuals", out).status == 0
    found, given = residuals(out), (X, columns["won"], columns["w"])
    assert close(found.pop("line"), [2, 3, *range(5, 63)])
    expected = vars(kind().fit(*given).diagnostics(*given))
    assert found.keys() == expected.keys()
    assert all(close(found[key], expected[key]) for key in found)


def test_residuals_without_inference_and_of_several_targets(tmp_path):
    out = tmp_path / "rows.csv"
    assert run("fit", ENGEL, "--model", "lowess", "--residuals", out).status == 0
    found, y = residuals(out), residuals(ENGEL)["foodexp"]
    assert list(found) == ["line", "fitted", "residuals"]
    assert close(y, [float(f) + float(r) for f, r in zip(found["fitted"], found["residuals"])])
    path = write(tmp_path, 'x,"=a,\x1b;=b",c\n1,2,1\n2,3,5\n3,5,2\n4,4,4\n')
    for _ in range(2):
        assert run("fit", path, "--target", "2,3", "--residuals", out).status == 0
    assert list(residuals(out))[1:6:4] == ["fitted_=a,\\x1b;'=b", "leverage"]


def test_residuals_replace_no_other_file(tmp_path):
    for text in ("x,y\n1,2\n", "line,fitted,y\n1,2,3\n"):
        other = write(tmp_path, text)
        assert "not a table of residuals" in run("fit", ENGEL, "--residuals", other).refusal()
        assert other.read_text() == text


def saved(tmp_path, *arguments):
    path = tmp_path / "model.json"
    assert run("fit", *arguments, "--save", path).status == 0
    return path, purefit.load(path)


@pytest.mark.parametrize("name", ["linear", "lowess"])
def test_intervals_take_the_weights_of_the_new_rows(panel, tmp_path, name):
    table = panel[0]
    path, model = saved(tmp_path, table, "--features", "x", "--weights", "w", "--model", name)
    new = write(tmp_path, "x,w,v\n0.5,2,4\n-1,1,3\n", "new.csv")
    for flags, w in (((), [2, 1]), (("--weights", "v"), [4, 3])):
        found = columns_of(run("predict", path, new, "--interval", "--level", 0.8, *flags).rows())
        for kind in ("confidence", "prediction"):
            low, high = zip(*model.predict_interval([0.5, -1], 0.8, kind, w))
            assert close(found[f"{kind}_low_y"] + found[f"{kind}_high_y"], low + high)
    typed = run_process("predict", path, "--interval", text="0.5\n")
    assert typed.rows()[0] == ["x", "predicted_y", "confidence_low_y", "confidence_high_y"]
    assert "only with --weights" in typed.err


def test_intervals_of_a_probability_and_of_a_count(panel, tmp_path):
    table, X, columns = panel
    path, model = saved(tmp_path, table, *FEATURES, "--target", "won", "--model", "logistic")
    found = columns_of(run("predict", path, table, "--interval").rows())
    assert close(found["confidence_high_probability_1"], [b for _, b in model.predict_interval(X)])
    flags = ("--target", "won", "--model", "poisson", "--exposure", "w")
    path, model = saved(tmp_path, table, *FEATURES, *flags)
    found = columns_of(run("predict", path, table, "--interval").rows())
    lows = [low for low, _ in model.predict_interval(X, exposure=columns["w"])]
    assert close(found["confidence_low_won"], lows)


def test_a_model_without_intervals_says_so(tmp_path):
    path, _ = saved(tmp_path, ENGEL, "--model", "ridge")
    assert "does not apply" in run("predict", path, ENGEL, "--interval").refusal()
    assert "only for --interval" in run("predict", path, ENGEL, "--level", 0.9).refusal()


def test_each_target_has_its_band_and_its_intervals(tmp_path):
    picture = tmp_path / "fit.svg"
    path, _ = saved(tmp_path, STACKLOSS, "--features", "1", "--target", "3,4", "--plot", picture)
    assert picture.read_text().count("<polygon") == 2
    assert len(run("predict", path, STACKLOSS, "--interval").rows()[0]) == 4 + 2 * 5


@pytest.mark.parametrize("name", ["logistic", "poisson", "lwr"])
def test_a_band_is_drawn(panel, tmp_path, name):
    picture = tmp_path / "fit.svg"
    run("fit", panel[0], "--features", "x", "--target", "won", "--model", name, "--plot", picture)
    assert picture.read_text().count("<polygon") == 1


@pytest.mark.parametrize(
    ("flags", "kind", "keyword"),
    [
        (["--weights"], purefit.LinearRegression, "sample_weight"),
        (["--model", "poisson", "--exposure"], purefit.PoissonRegression, "exposure"),
    ],
)
def test_weights_and_exposure_may_be_a_feature_too(panel, tmp_path, flags, kind, keyword):
    (path, _, columns), saved = panel, tmp_path / "model.json"
    X, w = {"x": columns["x"], "w": columns["w"]}, columns["w"]
    model = kind().fit(X, columns["y"], **{keyword: w})
    run("fit", path, "--features", "x,w", *flags, "w", "--save", saved)
    found = columns_of(csv.reader(run("predict", saved, path, "--interval").out.splitlines()))
    assert close(found["predicted_y"], model.predict(X, *[w] * (keyword == "exposure")))
    bare = write(tmp_path, f"{X['x'][0]},{w[0]}\n", "bare.csv")
    answer = run("predict", saved, bare).out.split(",")[-1]
    assert close([answer], [float(found["predicted_y"][0])])


def test_a_row_of_weight_0_has_no_prediction_interval(tmp_path):
    path, saved = write(tmp_path, "x,w,y\n1,1,2\n2,0,9\n3,2,5\n4,1,8\n"), tmp_path / "model.json"
    run("fit", path, "--weights", "w", "--save", saved)
    found = columns_of(csv.reader(run("predict", saved, path, "--interval").out.splitlines()))
    assert all(found["confidence_low_y"])
    lows = found["prediction_low_y"]
    assert lows.pop(1) == ""
    ends = purefit.load(saved).predict_interval([1, 3, 4], sample_weight=[1, 2, 1])
    assert close(lows, [low for low, _ in ends])


@pytest.mark.parametrize(("first", "second"), [("1", "1.0"), ("Acme", "ACME")])
def test_a_cluster_that_is_typed_in_two_ways(tmp_path, first, second):
    firms = [first, second, "2", "3"] * 3
    rows = [f"{firm},{i},{i * i % 7}\n" for i, firm in enumerate(firms)]
    path = write(tmp_path, "firm,x,y\n" + "".join(rows), "firms.csv")
    assert f"'{second}' differs from '{first}'" in run("fit", path, "--groups", "firm").refusal()
    taken = run("fit", path, "--groups", "firm", "--categorical", "firm", "--json")
    assert taken.json()["summary"]["n_clusters"] == 4
