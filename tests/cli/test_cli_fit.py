"""`purefit fit` gives the library's answer, and guards what it writes."""

import csv
import math
import os
import subprocess

import pytest
from cli_support import ENGEL, STACKLOSS, run, run_process, write

import purefit
from purefit.cli.arguments import MODELS, PARAMETERS, SWITCHES

# price = 10 + 2 area + 5 if the city is Oslo, + 0.5 for each day after 1970-01-01
HOUSES = """\
sold,area,city,price
1970-01-03,1,Bern,13
1970-01-05,4,Oslo,25
1970-01-11,2,Bern,19
1970-01-13,7,Oslo,35
1970-01-21,3,Oslo,31
1970-01-07,9,Bern,31
"""


def engel():
    with open(ENGEL) as file:
        _, *rows = csv.reader(file)
    return {"income": [float(row[0]) for row in rows]}, [float(row[1]) for row in rows]


def test_stack_loss_has_its_published_coefficients(backend):
    result = run("fit", STACKLOSS, "--json").json()
    assert result["intercept"] == pytest.approx(-39.9197, abs=5e-5)
    assert result["coefficients"] == pytest.approx(
        {"airflow": 0.7156, "watertemp": 1.2953, "acidconc": -0.1521}, abs=5e-5
    )
    assert (result["rows"], result["targets"]) == (21, ["stackloss"])


@pytest.mark.parametrize("model", [name for name in MODELS if name != "logistic"])
def test_the_audit_follows_the_report(model):
    plain, audited = (run("fit", ENGEL, "--model", model, *flag) for flag in ([], ["--audit"]))
    assert audited[0] == 0 and audited[1].startswith(plain[1])
    assert f"Audit of {MODELS[model]} on 235 rows: passed" in audited[1]


@pytest.mark.parametrize(
    "flags",
    [
        "--target city --model logistic --gamma 1",
        "--target price --weights area --model ridge --standardize",
        "--target price --exposure area --features city --model poisson",
        "--target price,area --features sold --groups city",
    ],
)
def test_the_audit_reads_the_table_as_the_fit_did(flags, tmp_path):
    found = run("fit", write(tmp_path, HOUSES), *flags.split(), "--audit", "--json").json()["audit"]
    assert found["passed"] and found["worst"] == max(c["miss"] for c in found["conditions"]) < 1e-10


def test_a_failed_audit_has_its_own_status():
    status, report, _ = run("fit", STACKLOSS, "--model", "gd", "--tol", "0.1", "--audit")
    assert status == 3 and "FAIL no coefficient can gain by moving" in report


def test_the_report_is_the_equation_and_the_summary():
    summary = purefit.LinearRegression().fit(*engel()).summary()
    assert run("fit", ENGEL) == (0, f"foodexp = 147.475 + 0.485178 * income\n\n{summary}\n", "")


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("--degree 2 --no-intercept", purefit.LinearRegression(degree=2, fit_intercept=False)),
        ("--term log(income)", purefit.LinearRegression(terms=["log(income)"])),
        ("--model ridge --alpha auto", purefit.Ridge(alpha="auto")),
        ("--model lasso --alpha 500", purefit.Lasso(alpha=500)),
        ("--model ridge --standardize --positive", purefit.Ridge(standardize=True, positive=True)),
        ("--model elastic-net --l1-ratio 0.2", purefit.ElasticNet(l1_ratio=0.2)),
        ("--model poisson --gamma auto", purefit.PoissonRegression(gamma="auto")),
        ("--model gd --tol 1e-6", purefit.GradientDescentRegressor(tol=1e-6)),
    ],
    ids=str,
)
def test_json_holds_the_bits_of_the_library(flags, model):
    result = run("fit", ENGEL, "--json", *flags.split()).json()
    model.fit(*engel())
    assert result["intercept"] == model.intercept_
    assert result.get("gamma") == getattr(model, "gamma_", None)
    assert result["coefficients"] == dict(zip(model.term_names_, model.coef_))


def test_every_parameter_of_every_model_has_a_flag():
    parameters = {p for name in MODELS.values() for p in getattr(purefit, name)().get_params()}
    by_the_reader = "categorical", "baseline", "missing"  # The last is --drop-missing.
    assert parameters == {*PARAMETERS, *SWITCHES, "terms", *by_the_reader}


def test_the_original_program_on_standard_input():
    text = "".join(f"{x} {x / 2 + 2}\n" for x in range(1, 11))
    flags = "--model gd --learning-rate 1 --eps 1e-4 --scale none --json"
    result = run_process("fit", "-", *flags.split(), text=text).json()
    assert result["learning_rate"] == pytest.approx(0.01)
    assert round(result["intercept"], 3) == 1.952
    assert round(result["coefficients"]["x1"], 3) == 0.507


def test_dates_and_categories(tmp_path):
    path = write(tmp_path, HOUSES)
    result = run("fit", path, "--json").json()
    assert result["intercept"] == pytest.approx(10)
    assert result["coefficients"] == pytest.approx({"sold": 0.5, "area": 2, "city=Oslo": 5})
    result = run("fit", path, "--json", "--no-intercept").json()
    assert result["coefficients"] == pytest.approx(
        {"sold": 0.5, "area": 2, "city=Bern": 10, "city=Oslo": 15}
    )


def test_degree_leaves_dummies_alone(tmp_path):
    rows = "".join(f"{x},{'ab'[x % 2]},{x * x + 3 * (x % 2)}\n" for x in range(8))
    result = run("fit", write(tmp_path, "floor area,c,y\n" + rows), "--degree", 2, "--json")
    expected = {"floor area": 0, "floor area^2": 1, "c=b": 3}
    assert result.json()["coefficients"] == pytest.approx(expected, abs=1e-9)
    assert result.err == ""


def test_a_baseline_and_number_codes(tmp_path):
    path = write(tmp_path, "race,y\n10,7\n2,3\n10,7\n2,3\n1,4\n1,4\n")
    result = run("fit", path, "--categorical", "race", "--json").json()
    assert list(result["coefficients"]) == ["race=2", "race=10"]
    result = run("fit", path, "--baseline", "RACE=2", "--json").json()
    assert result["coefficients"] == pytest.approx({"race=1": 1, "race=10": 4})
    assert "'5'" in run("fit", path, "--baseline", "race=5").refusal()
    assert "no feature" in run("fit", path, "--baseline", "y=3").refusal()
    assert "categories are" in run("fit", path, "--baseline", "race").refusal()


def test_terms_alone_leave_the_other_columns_unread(tmp_path):
    rows = "".join(f"n{x},{x},{'ab'[x % 2]},{1 + 6 / x + 2 * x * (x % 2)}\n" for x in range(1, 7))
    flags = ["--degree", 0, "--term", "x^-1", "--term", "x*c", "--json"]
    result = run("fit", write(tmp_path, "name,x,c,y\n" + rows), *flags).json()
    assert result["coefficients"] == pytest.approx({"x^-1": 6, "x*c=a": 0, "x*c=b": 2})


def test_a_term_as_the_target(tmp_path):
    path, model = write(tmp_path, "price,x\n1,0\n2,1\n8,3\n"), tmp_path / "model.json"
    result = run("fit", path, "--target", "log(price)", "--json", "--save", model).json()
    assert result["targets"] == ["log(price)"]
    assert result["coefficients"] == pytest.approx({"x": math.log(2)})
    assert run("predict", model, path).rows()[0] == ["price", "x", "predicted_log(price)"]
    path = write(tmp_path, "price,x\n1,0\n0,1\n8,3\n")
    assert "line 3" in run("fit", path, "--target", "log(price)").refusal()


def test_a_symbol_is_noted(tmp_path):
    result = run("fit", write(tmp_path, 'x,y\n1 kg,"$110,000"\n2 kg,"$120,000"\n4 kg,"$140,000"\n'))
    assert result.out.startswith("y = 100000 + 10000 * x\n\nx is in kg\ny is in $\n")


def test_an_equation_that_rounding_ruins_says_so(tmp_path):
    rows = "".join(f"{1_750_000_000 + 60 * i},{(i - 4) ** 3}\n" for i in range(9))
    assert "nearly cancel" in run("fit", write(tmp_path, "t,y\n" + rows), "--degree", 3).out


def test_a_weight_of_two_lists_a_row_twice(tmp_path):
    weighted = write(tmp_path, "x,y,w\n1,2,1\n2,5,2\n4,6,1\n9,90,0\n")
    repeated = write(tmp_path, "x,y\n1,2\n2,5\n2,5\n4,6\n", "repeated.csv")
    assert run("fit", weighted, "--weights", "w", "--json").json()["coefficients"] == pytest.approx(
        run("fit", repeated, "--json").json()["coefficients"]
    )
    negative = write(tmp_path, "x,y,w\n\n1,2,1\n2,5,-2\n4,6,1\n")
    assert "line 4" in run("fit", negative, "--weights", "w").refusal()


def test_several_targets(tmp_path):
    path = write(tmp_path, "x,a,b\n0,1,5\n1,3,4\n3,7,2\n")
    result = run("fit", path, "--target", "a", "--target", "b", "--json").json()
    assert result["intercept"] == pytest.approx([1, 5])
    assert result["coefficients"]["x"] == pytest.approx([2, -1])
    assert run("fit", path, "--target", "a,b").out.startswith("a = 1 + 2 * x\nb = 5 - 1 * x\n")


def test_a_text_target_serves_logistic_regression(tmp_path):
    path = write(tmp_path, "x,passed\n1,no\n2,no\n3,yes\n4,yes\n")
    assert "--model logistic" in run("fit", path).refusal()
    assert "--gamma 1" in run("fit", path, "--model", "logistic").refusal()
    result = run("fit", path, "--model", "logistic", "--gamma", 1, "--json").json()
    assert result["classes"] == ["no", "yes"]
    assert result["intercept"] == pytest.approx(-2.3957148746234651)
    assert result["coefficients"] == pytest.approx({"x": 0.95828594984938606})


def test_what_is_left_out_is_reported(tmp_path):
    path = write(tmp_path, "Survey\n,x,y\n0,1,2\n1,NA,3\n2,3,\n3,4,9\n4,5,9\n")
    result = run("fit", path, "--drop-missing", "--json")
    assert (result.json()["rows"], result.json()["dropped_rows"]) == (3, 2)
    for note in ("dropped 2 rows", "left out column 1", "left out 1 line"):
        assert note in result.err


def test_a_warning_is_one_plain_line(tmp_path):
    result = run("fit", write(tmp_path, "a,b,y\n1,2,3\n2,4,4\n4,8,9\n"))
    assert result.status == 0
    assert result.err.startswith("purefit: warning: ")
    assert result.err.count("\n") == 1


def test_control_characters_never_reach_the_terminal(tmp_path):
    path = write(tmp_path, "x\x1b[2J,c,y\x07\n1,\x1b]0;a,2\n2,b\x9b,3\n4,b\x9b,4\n5,\x1b]0;a,9\n")
    for result in (run("fit", path), run("fit", path, "--target", "z")):
        assert "\\x1b[2J" in result.out + result.err
        assert (result.out + result.err).replace("\n", "").isprintable()


def test_bad_flags():
    assert "--tau does not apply" in run("fit", ENGEL, "--tau", 1).refusal()
    assert "alpha" in run("fit", ENGEL, "--model", "ridge", "--alpha", -1).refusal()
    assert "alpha" in run("fit", ENGEL, "--model", "gd", "--alpha", "auto").refusal()
    assert "--model poisson" in run("fit", STACKLOSS, "--exposure", 1).refusal()
    assert "No such file" in run("fit", "absent.csv").refusal()
    for flags in (
        ["--encoding", "hex"],
        ["--skip", "3-1"],
        ["--date-format", "%Q"],
        ["--tol", "x"],
    ):
        result = run("fit", ENGEL, *flags)
        assert result.status == 2
        assert flags[0] in result.err


@pytest.mark.parametrize("flag", ["--save", "--plot"])
def test_no_output_overwrites_the_input(tmp_path, flag):
    path = write(tmp_path, HOUSES)
    os.link(path, tmp_path / "link.csv")
    for output in (path, tmp_path / "link.csv"):
        assert "would overwrite the input" in run("fit", path, flag, output).refusal()
    with open(path) as file:
        assert "would overwrite" in run_process("fit", "-", flag, path, stdin=file).refusal()
    assert path.read_text() == HOUSES


@pytest.mark.parametrize(("flag", "other"), [("--save", "--plot"), ("--plot", "--save")])
def test_an_output_replaces_only_a_writable_file_of_its_own_kind(tmp_path, flag, other):
    table, out = write(tmp_path, HOUSES), write(tmp_path, "", "out")
    assert run("fit", ENGEL, flag, out).status == run("fit", table, flag, out).status == 0
    written = out.read_text()
    assert "is not a" in run("fit", ENGEL, other, out).refusal()
    assert "is not a" in run("fit", ENGEL, flag, table).refusal()
    assert "is not a" in run_process("fit", "-", flag, table, text=HOUSES).refusal()
    out.chmod(0o444)
    assert "read-only" in run("fit", ENGEL, flag, out).refusal()
    assert (table.read_text(), out.read_text()) == (HOUSES, written)


def test_outputs_are_checked_before_the_work(tmp_path):
    path, out = write(tmp_path, "not a table"), tmp_path / "out"
    assert "the same file" in run("fit", path, "--save", out, "--plot", out).refusal()
    assert "no folder" in run("fit", path, "--save", out / "model.json").refusal()
    assert "name of a file" in run("fit", path, "--plot", tmp_path).refusal()
    with open(path, "a") as file:
        assert "redirected" in run_process("fit", path, stdout=file).refusal()


def test_info_and_help(backend):
    assert f"backend: {backend}\n" in run("info").out
    for command in ([], ["fit"], ["predict"]):
        assert "examples:" in run(*command, "--help").out
    assert run_process("--version", stdin=subprocess.DEVNULL).out.split()[1] == purefit.__version__
