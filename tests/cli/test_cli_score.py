"""`purefit score`, and the flags for gaps and unseen categories."""

import pytest
from cli_support import run, write

import purefit

HOMES = "city,area,w,price\n" + "".join(
    f"{'abc'[i % 3]},{i + 1},{1 + i % 2},{i * i % 11 + i % 3 + 1}\n" for i in range(18)
)
NEW = "price,w,area,city\n4,1,2,a\n7,2,9,b\n3,1,5,z\n5,1,NA,a\n2,3,4,y\n6,1,1,b\n"


@pytest.mark.parametrize(
    ("flags", "y", "beside"),
    [
        ([], "price", {}),
        (["--target", "log(price)", "--weights", "w"], "log(price)", {"sample_weight": "w"}),
        (["--model", "poisson", "--exposure", "w"], "price", {"exposure": "w"}),
        (["--model", "logistic", "--target", "w", "--gamma", "1"], "w", {}),
    ],
)
def test_score_is_evaluate(tmp_path, flags, y, beside):
    path, model = write(tmp_path, HOMES), tmp_path / "model.json"
    assert run("fit", path, *flags, "--save", model).status == 0
    expected = purefit.load(model).evaluate(purefit.read_csv(path), y, **beside)
    assert run("score", model, path, "--json").json() == expected
    assert run("score", model, path).out == f"{expected}\n"


def test_gaps_and_unseen_categories(tmp_path):
    model, new = tmp_path / "model.json", write(tmp_path, NEW, "new.csv")
    assert run("fit", write(tmp_path, HOMES), "--save", model).status == 0
    assert "--drop-missing" in run("score", model, new).refusal()
    for command in "score", "predict":
        message = run(command, model, new, "--drop-missing").refusal()
        assert all(part in message for part in ("'z'", "'y'", "--unseen average"))
    loaded = purefit.load(model).set_params(missing="drop", unseen="average")
    table, flags = purefit.read_csv(new), ["--drop-missing", "--unseen", "average"]
    assert run("score", model, new, *flags, "--json").json() == loaded.evaluate(table, "price")
    expected = [x for x in loaded.predict(table) if x == x]
    assert run("predict", model, new, *flags).answers() == pytest.approx(expected)


def test_a_model_from_python_keeps_its_choices_and_its_target(tmp_path):
    model = purefit.LinearRegression(missing="drop", unseen="average")
    model.fit(purefit.read_csv(write(tmp_path, HOMES)), "price")
    purefit.save(model, tmp_path / "model.json")
    new = write(tmp_path, NEW, "new.csv")
    header, *rows = run("predict", tmp_path / "model.json", new, "--interval").rows()
    assert header[4] == "predicted_price"
    assert [all(row[4:]) for row in rows] == [True, True, True, False, True, True]
    assert run("score", tmp_path / "model.json", new, "--json").json()["n_dropped"] == 1


def test_finding_the_target(tmp_path):
    model, path = tmp_path / "model.json", write(tmp_path, "1 2\n2 4.5\n4 8\n")
    r_squared = run("fit", path, "--save", model, "--json").json()["summary"]["r_squared"]
    assert run("score", model, path, "--json").json()["r_squared"] == pytest.approx(r_squared)
    assert run("fit", write(tmp_path, "x,y\n1,2\n2,4\n"), "--save", model).status == 0
    path = write(tmp_path, "truth,x\n7,3\n9,4\n")
    assert "lacks the target 'y'" in run("score", model, path).refusal()
    assert run("score", model, path, "--target", "truth", "--json").json()["mae"] == pytest.approx(
        1
    )


def test_fit_counts_dropped_rows_and_names_lines_in_its_plot(tmp_path):
    path = write(tmp_path, HOMES + "a,,1,3\nb,4,1,90\n")
    found = run("fit", path, "--drop-missing", "--json").json()
    assert found["summary"]["n_dropped"] == 1
    assert (
        ">line 21<" in run("fit", path, "--drop-missing", "--plot=-", "--plot-kind=diagnostics").out
    )
    assert "only for --plot" in run("fit", path, "--no-residual-panel").refusal()


@pytest.mark.parametrize(
    ("model", "beside"),
    [
        (purefit.LinearRegression(), {"sample_weight": "area^-2"}),
        (purefit.PoissonRegression(), {"exposure": "w"}),
    ],
)
def test_a_model_from_python_remembers_its_weights_and_its_exposure(tmp_path, model, beside):
    path, saved = write(tmp_path, HOMES), tmp_path / "model.json"
    table = purefit.read_csv(path)
    purefit.save(model.fit(table, "price", **beside), saved)
    assert run("score", saved, path, "--json").json() == model.evaluate(table, "price", **beside)
    exposure = {key: name for key, name in beside.items() if key == "exposure"}
    assert run("predict", saved, path).answers() == pytest.approx(model.predict(table, **exposure))
    assert "fitted to 'price'" in run("score", saved, path, "--target", "log(price)").refusal()


def test_weights_as_a_term(tmp_path):
    path, saved = write(tmp_path, HOMES), tmp_path / "model.json"
    found = run("fit", path, "--weights", "area^-2", "--json", "--save", saved).json()
    table = purefit.read_csv(path)
    model = purefit.LinearRegression().fit(table, "price", "area^-2")
    assert list(found["coefficients"].values()) == pytest.approx(model.coef_)
    highs = [high for _, high in model.predict_interval(table, sample_weight="area^-2")]
    assert run("predict", saved, path, "--interval").answers() == pytest.approx(highs)
