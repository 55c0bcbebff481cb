"""The flags for trials, the newer families, and the tests of terms."""

import pytest
from cli_support import STACKLOSS, run, write

import purefit

TABLE = "x,g,n,y\n" + "".join(
    f"{i % 7},{'abc'[i % 3]},{20 + i % 2},{1 + i * i % 17}\n" for i in range(30)
)


@pytest.mark.parametrize(
    ("flags", "model", "beside"),
    [
        (
            "logistic --trials n --errors quasi",
            purefit.LogisticRegression(errors="quasi"),
            "trials",
        ),
        ("negative-binomial --exposure n", purefit.NegativeBinomialRegression(), "exposure"),
        (
            "gamma --exposure n --errors hac --lags 2",
            purefit.GammaRegression(errors="HAC", lags=2),
            "exposure",
        ),
    ],
)
def test_the_command_line_gives_what_python_does(tmp_path, flags, model, beside):
    path, saved, beside = write(tmp_path, TABLE), tmp_path / "model.json", {beside: "n"}
    table, flags = purefit.read_csv(path), ["--model", *flags.split()]
    summary = model.fit(table, "y", **beside).summary()
    tests = ["--anova", "--contrast", "g=b=1,g=c=-1:0.5", "--durbin-watson", "--audit"]
    files = ["--save", saved, "--plot", tmp_path / "fit.svg", "--residuals", tmp_path / "rows.csv"]
    found = run("fit", path, *flags, *tests, *files, "--json").json()
    assert found["summary"]["std_errors"] == pytest.approx(summary.std_errors)
    assert found["anova"]["p_value"] == pytest.approx(summary.anova()["p_value"])
    contrast = summary.contrast({"g=b": 1, "g=c": -1}, 0.5)
    assert found["contrasts"][0]["p_value"] == pytest.approx(contrast.p_value)
    assert found["durbin_watson"] == pytest.approx(
        model.diagnostics(table, "y", **beside).durbin_watson
    )
    assert "Type II tests" in run("fit", path, *flags, *tests).out
    assert run("score", saved, path, "--json").json()["deviance"] == pytest.approx(summary.deviance)
    assert len(run("predict", saved, path, "--interval").rows()) == 31


def test_classes_against_one_and_the_advice_on_counts(tmp_path):
    path, flags = write(tmp_path, TABLE), ["--model", "logistic", "--target", "g"]
    assert "--against a" in run("fit", path, *flags, "--residuals", tmp_path / "rows.csv").out
    found = run("fit", path, *flags, "--against", "b", "--json").json()
    model = purefit.LogisticRegression().fit(purefit.read_csv(path), "g")
    assert found["summary"]["p_values"][1] == pytest.approx(model.summary(against="b").p_values[1])
    assert "--errors quasi" in run("fit", path, "--model", "poisson").out.replace("\n", " ")
    doses = write(tmp_path, "dose,dead\n1,1\n2,4\n3,9\n4,13\n5,18\n")
    assert "--trials" in run("fit", doses, "--model", "logistic").refusal()


def test_compare(tmp_path):
    small, large = tmp_path / "small.json", tmp_path / "large.json"
    assert run("fit", STACKLOSS, "--features", "1", "--save", small).status == 0
    (test,) = run("fit", STACKLOSS, "--save", large, "--test", "2,3", "--json").json()["tests"]
    assert run("compare", small, large, "--json").json()["p_value"] == pytest.approx(
        test["p_value"]
    )
    assert run("compare", small, large).out.startswith("F = ")
