"""`purefit predict`, on tables and on typed lines."""

import datetime
import json
import signal
import sys

import pytest
from cli_support import ENGEL, run, run_process, start, write

import purefit
from purefit.cli.arguments import MODELS

# price = 10 + 2 area + 5 if the city is New York
HOUSES = "id,area,city,price\n1,1,Bern,12\n2,4,New York,23\n3,2,Bern,14\n4,7,New York,29\n"


def saved(folder, table, *flags):
    path = folder / "model.json"
    result = run("fit", write(folder, table, "training.csv"), "--save", path, *flags)
    assert result.status == 0, result.err
    return path


@pytest.fixture
def houses(tmp_path):
    return saved(tmp_path, HOUSES, "--ignore", "id")


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"logistic"}))
def test_every_regressor_predicts_the_bits_of_the_library(tmp_path, name, backend):
    path = saved(tmp_path, "\n".join(ENGEL.read_text().split()[:40]), "--model", name)
    result = run("predict", path, write(tmp_path, "income\n500\n1234.5\n"))
    assert result.rows()[0] == ["income", "predicted_foodexp"]
    assert result.answers() == purefit.load(path).predict({"income": [500, 1234.5]})


@pytest.mark.parametrize(
    "text",
    [
        "area,city\n3.5,Bern\n1,New York\n",
        "New flats\n\nCITY;note;Area;price\nBern;a, b;3,5;\nNew York;;1;\n",
        "3.5,Bern\n1,New York\n",
    ],
    ids=["by name", "reordered", "features alone"],
)
def test_columns_are_matched(tmp_path, houses, text):
    assert run("predict", houses, write(tmp_path, text)).answers() == pytest.approx([17, 17])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size,city\n1,Bern\n", "needs 'area'"),
        ("1,Bern,5\n", "needs 2 columns"),
        ("area,city\n1,Bern\n2,Oslo\n", "line 3, column 'city': 'Oslo' is a category unseen"),
        ("area,city\n,Bern\n", "--drop-missing"),
        ("area,area,city\n1,2,Bern\n", "columns 1 and 2"),
        ("area,city\n", "no rows"),
        ("city,area\nBern,1,5\n", "line 1 names 2 columns, but the rows have 3"),
        ("area,city\n1,Bern\n,\n2,Bern\n", "line 3, column 'area': the empty cell is a missing"),
        ("1,Bern\n2,Bern\narea,city\n3,Bern\n", "line 3 is text"),
    ],
)
def test_refusals(tmp_path, houses, text, cause):
    assert cause in run("predict", houses, write(tmp_path, text)).refusal()


def test_the_flags_for_an_unseen_category(tmp_path, houses):
    path = write(tmp_path, "area,city\n1,Bern\n2,Oslo\n")
    result = run("predict", houses, path, "--missing", "Oslo", "--drop-missing")
    assert result.answers() == pytest.approx([12])
    assert "dropped 1 row " in result.err


def test_a_lone_column_is_not_split(tmp_path):
    model = saved(tmp_path, "floor area,y\n0,0\n2,4\n")
    assert run("predict", model, write(tmp_path, "floor area\n1,5\n2,5\n")).answers() == [3, 5]


def test_a_table_without_names_may_keep_its_training_layout(tmp_path):
    model = saved(tmp_path, "1 0\n5 2\n", "--target", 1)
    assert run("predict", model, write(tmp_path, "0 4\n0 5\n")).answers() == [9, 11]
    assert "--separator" in run("predict", model, write(tmp_path, "1,5\n2,5\n")).refusal()


def test_row_labels_as_a_feature_are_found_again(tmp_path):
    model = saved(tmp_path, ",y\n1970-01-01,1\n1970-01-03,5\n", "--features", 1)
    assert run("predict", model, write(tmp_path, ",y\n1970-01-11,0\n")).answers() == [21]


def test_the_date_format_is_remembered(tmp_path):
    model = saved(tmp_path, "d,y\n01/01/1970,0\n11/01/1970,20\n", "--date-format", "%d/%m/%Y")
    result = run("predict", model, write(tmp_path, "d\n01/02/1970\n1970-01-02\n"))
    assert result.answers() == pytest.approx([62, 2])


def test_the_reading_flags_are_remembered(tmp_path):
    table = "x|c|y\n1.000|é|1\n2.000|é|2\n4.000|a|5\n1.000|a|2\n".encode("cp1252")
    flags = "--decimal comma --missing=-999 --separator | --encoding cp1252"
    model = saved(tmp_path, table, *flags.split())
    new = write(tmp_path, "x|c\n1.200|é\n-999|a\n".encode("cp1252"))
    assert "line 3, column 'x': '-999' is a missing value" in run("predict", model, new).refusal()
    assert run("predict", model, new, "--drop-missing").answers() == pytest.approx([1.2])
    new = write(tmp_path, "x,c\n1200.5,a\n")
    assert run("predict", model, new, "--decimal", "point").answers() == pytest.approx([2.2005])


def test_what_the_training_table_settled_is_remembered(tmp_path):
    model = saved(tmp_path, "d;x;y\n13/01/1970;0,5 kg;12,5\n1/1/1970;2 kg;2\n3/1/1970;0 kg;2\n")
    result = run("predict", model, write(tmp_path, "d;x\n01/02/1970;1.200 kg\n1970-01-02;3\n"))
    assert result.answers() == pytest.approx([1231, 4])
    for text, cause in [
        ("d\tx\n1970-01-02\t1.200\n", "is ambiguous"),
        ("d,x\n1970-01-02,5 g\n", "not a number in kg"),
        ("d,x\n1/13/1970,5\n", "--date-format %m/%d/%Y"),
    ]:
        assert cause in run("predict", model, write(tmp_path, text)).refusal()
    result = run("predict", model, tmp_path / "table.csv", "--date-format", "%m/%d/%Y")
    assert result.answers() == pytest.approx([17])


def test_the_exposure_is_remembered(tmp_path):
    table = "car,claims,years\nvan,3,2\nvan,3,1\ncab,12,2\ncab,6,1\n"
    model = saved(tmp_path, table, "--model", "poisson", "--exposure", "years")
    result = run("predict", model, write(tmp_path, "years,car\n10,van\n0.5,cab\n"))
    assert result.answers() == pytest.approx([20, 3])
    assert run_process("predict", model, text="van 10\n").answers() == pytest.approx([20])
    assert "needs 'years'" in run("predict", model, write(tmp_path, "car\nvan\n")).refusal()
    assert "line 3" in run("predict", model, write(tmp_path, "car,years\nvan,1\nvan,0\n")).refusal()


def test_an_empty_cell_in_a_lone_column_is_missing(tmp_path):
    model = saved(tmp_path, "x,y\n0,0\n1,2\n")
    for text in ('x\n1.0\n""\n3.0\n', 'x\n1.0\n""\n'):
        assert "line 3, column 'x'" in run("predict", model, write(tmp_path, text)).refusal()


@pytest.mark.parametrize("repeats", [1, 100])
def test_cells_are_copied_unchanged(tmp_path, houses, backend, repeats):
    for cell in ('"pipe 5"" , steel"', '" a, b "', "é  x"):
        path = write(tmp_path, "area,city,note\n" + f"1,Bern,{cell}\n" * repeats)
        copied = [line.rpartition(",")[0] for line in run("predict", houses, path).out.splitlines()]
        assert copied == path.read_text(encoding="utf-8").splitlines()


def test_raw_columns_pass_between_python_and_the_command(tmp_path):
    days = [datetime.date(1970, 1, day) for day in (1, 2, 4, 8, 9, 11)]
    X = {"d": days, "race": [1, 2, 1, 2, 1, 2], "old": [True, True, False, False, True, False]}
    model = purefit.LinearRegression(categorical=["race"]).fit(X, [3, 1, 4, 1, 5, 9])
    purefit.save(model, tmp_path / "python.json")
    rows = "".join(f"{d},{race},{old},{y}\n" for d, race, old, y in zip(*X.values(), "314159"))
    expected = pytest.approx(model.predict(X))
    table = write(tmp_path, "d,race,old,y\n" + rows)
    assert run("predict", tmp_path / "python.json", table).answers() == expected
    path = saved(tmp_path, table.read_text(), "--categorical", "race")
    assert purefit.load(path).predict(X) == expected


def test_a_row_that_the_model_refuses_is_named_by_its_line(tmp_path):
    model = saved(tmp_path, "x,y\n1,0\n2,4\n3,5\n5,6\n", "--term", "log(x)")
    assert "line 4" in run("predict", model, write(tmp_path, "x\n1\n\n-1\n")).refusal()


def test_classes_come_after_their_probabilities(tmp_path):
    model = saved(tmp_path, "x,y\n1,0\n2,0\n3,1\n4,1\n", "--model", "logistic", "--gamma", 1)
    header, low, high = run("predict", model, write(tmp_path, "x\n0\n5\n")).rows()
    assert header == ["x", "probability_0", "probability_1", "predicted_y"]
    assert (low[-1], high[-1]) == ("0", "1")
    assert list(map(float, low[1:3])) == list(purefit.load(model).predict_proba([0])[0])


def test_a_model_saved_by_the_library(tmp_path):
    path = tmp_path / "model.json"
    rows, targets = [[0, 0], [1, 0], [0, 1]], [[1, 0], [3, 1], [4, -1]]
    purefit.save(purefit.LinearRegression().fit(rows, targets), path)
    header, row = run("predict", path, write(tmp_path, "a,b\n2,1\n")).rows()
    assert header == ["a", "b", "predicted_y1", "predicted_y2"]
    assert list(map(float, row)) == pytest.approx([2, 1, 8, 1])
    purefit.save(purefit.LinearRegression().fit({"a": [0, 1, 0], "b": [0, 0, 1]}, [1, 3, 4]), path)
    assert run("predict", path, write(tmp_path, "b,a\n1,2\n")).answers() == pytest.approx([8])


def test_copied_text_is_no_formula_and_no_escape(tmp_path, houses):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "a;=1", "\x1b[2J", "-2.5", "plain"]
    text = "area,city,=note\n" + "".join(f"1,Bern,{note}\n" for note in notes)
    copied = [row[2] for row in run("predict", houses, write(tmp_path, text)).rows()]
    assert copied[:6] == ["'=note", "'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", "a;'=1"]
    assert copied[6:] == ["\\x1b[2J", "-2.5", "plain"]


def places(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def test_any_damage_to_the_column_record_is_refused(tmp_path, houses):
    table, text = write(tmp_path, "area,city\n1,Bern\n"), houses.read_text()
    for *parents, last in places(json.loads(text)["table"], ("table",)):
        document = holder = json.loads(text)
        for key in parents:
            holder = holder[key]
        holder[last] = -1.5
        houses.write_text(json.dumps(document))
        assert "damaged" in run("predict", houses, table).refusal()


def test_typed_lines_are_answered_one_at_a_time(houses):
    with start("predict", houses) as process:

        def ask(line, stream):
            process.stdin.write(line + "\n")
            process.stdin.flush()
            return stream.readline().rstrip()

        assert ask("1 Bern", process.stdout) == "area,city,predicted_price"
        assert float(process.stdout.readline().split(",")[-1]) == pytest.approx(12)
        assert "line 2: give 2 values" in ask("7", process.stderr)
        assert float(ask("2, New York", process.stdout).split(",")[-1]) == pytest.approx(19)
        process.stdin.close()
        assert process.wait() == 1


def test_piped_lines_with_and_without_a_header(houses):
    result = run_process("predict", houses, text="city;area\nBern;1,5\n")
    assert result.answers() == pytest.approx([13])
    result = run_process("predict", houses, text='1,Bern\n\nx Bern\n2 "New York"\n')
    assert [row[0] for row in result.rows()] == ["area", "1", "2"]
    assert "line 3, column 'area'" in result.refusal()
    assert run_process("predict", houses, text="?\n" * 500).err.count("\n") == 11


def test_two_typed_values_never_pass_for_one(tmp_path):
    result = run_process("predict", saved(tmp_path, "x,y\n0,0\n1,2\n"), text="1 234\n1,234\n1,5\n")
    assert (result.out, result.err.count("error: line")) == ("", 3)


def test_a_table_is_answered_before_it_ends(houses):
    with start("predict", houses, "-") as process:
        process.stdin.write("area,city\n" + "1,Bern\n" * 300)
        process.stdin.flush()
        assert process.stdout.readline() == "area,city,predicted_price\n"
        process.stdin.close()
        assert len(process.stdout.readlines()) == 300


def test_a_closed_pipe_ends_quietly(tmp_path, houses):
    rows = "1,Bern\n" * 200_000  # Several batches, so that some write finds the pipe closed.
    with start("predict", houses, write(tmp_path, "area,city\n" + rows)) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_ctrl_c_ends_quietly(houses):
    # A test run in the background inherits an ignored SIGINT.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with start("predict", houses, **restore) as process:
        process.stdin.write("1 Bern\n")
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)
