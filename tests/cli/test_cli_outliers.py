"""The flags for robust and quantile fits, splines and `--inverse`."""

import math

import pytest
from cli_support import STACKLOSS, run, write

import purefit

STANDARDS = "conc,area\n1,10.3\n2,19.8\n5,51.2\n10,98.1\n20,204\n50,497\n100,1011\n"


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("robust --loss bisquare --k 4", purefit.RobustRegression("bisquare", 4)),
        ("quantile --quantile 0.25", purefit.QuantileRegression(0.25)),
    ],
)
def test_the_command_line_gives_what_python_does(tmp_path, flags, model):
    saved, rows, term = tmp_path / "model.json", tmp_path / "rows.csv", "spline(watertemp, 2)"
    summary = model.set_params(terms=[term]).fit(purefit.read_csv(STACKLOSS), "stackloss").summary()
    files = ["--save", saved, "--plot", tmp_path / "fit.svg", "--residuals", rows]
    tests = ["--audit", "--test", f"{term},airflow", "--json"]
    found = run("fit", STACKLOSS, "--model", *flags.split(), "--term", term, *files, *tests).json()
    assert found["summary"]["std_errors"] == pytest.approx(summary.std_errors)
    assert found["tests"][0]["p_value"] == pytest.approx(summary.test(term, "airflow")[1])
    assert found["audit"]["passed"]
    assert rows.read_text().split()[0].endswith("weights" if "robust" in flags else "residuals")
    assert (
        run("predict", saved, STACKLOSS, "--interval").rows()[0][-1].startswith("confidence_high")
    )
    assert "--model linear" in run("predict", saved, STACKLOSS, "--inverse").refusal()


def test_x_is_read_back_with_the_weights_of_the_fit(tmp_path):
    path, saved = write(tmp_path, STANDARDS), tmp_path / "line.json"
    run("fit", path, "--weights", "conc^-2", "--save", saved)
    model = purefit.LinearRegression().fit(purefit.read_csv(path), "area", "conc^-2")
    samples = write(tmp_path, "sample,w,area\nA,0.01,300\n")
    for flags, weight in (
        ([], None),
        (["--weights", "w"], 0.01),
        (["--weights", "conc^-1"], "conc^-1"),
    ):
        header, row = run("predict", saved, samples, "--inverse", "--level", "0.9", *flags).rows()
        assert header[3:] == ["estimated_conc", "low_conc", "high_conc"]
        assert list(map(float, row[3:])) == pytest.approx(model.predict_inverse(300, 0.9, weight))


def test_a_reading_that_no_x_gives_is_named_by_its_line(tmp_path):
    saved = tmp_path / "curve.json"
    run("fit", write(tmp_path, STANDARDS), "--degree", "0", "--term", "conc^-1", "--save", saved)
    refusal = run("predict", saved, write(tmp_path, "area\n100\n5000\n"), "--inverse").refusal()
    assert "line 3" in refusal and "no x gives" in refusal


def test_a_raw_reading_serves_a_fit_to_its_logarithm_and_python_keeps_the_weights(tmp_path):
    saved, terms = tmp_path / "model.json", ["--degree", "0", "--term", "log(conc)"]
    path = write(tmp_path, STANDARDS)
    run("fit", path, "--target", "log(area)", *terms, "--weights", "conc^-1", "--save", saved)
    _, row = run("predict", saved, write(tmp_path, "id,area\nA,30\n"), "--inverse").rows()
    assert list(map(float, row[2:])) == pytest.approx(
        purefit.load(saved).predict_inverse(math.log(30))
    )
    assert float(row[2]) == pytest.approx(3, abs=0.1)
    assert (
        "--missing"
        in run(
            "predict",
            saved,
            write(tmp_path, "id,area\nA,3\nB,4\nC,5\nD,ND\nE,6\nF,7\n"),
            "--inverse",
        ).refusal()
    )
    assert "a*b^-1" in run("fit", write(tmp_path, STANDARDS), "--weights", "1/conc^2").refusal()
