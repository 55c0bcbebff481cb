"""Where spaces part the columns, a date and its time are one moment."""

import json

import pytest
from cli_support import read, run, run_process, write

MOMENTS = [(14, 6, 40), (14, 12, 41), (15, 6, 44), (16, 12, 49)]
DAYS = [13.25, 13.5, 14.25, 15.5]


def log(folder, form, header=""):
    return write(folder, header + "".join(form.format(*row) + "\n" for row in MOMENTS))


@pytest.mark.parametrize(
    "form",
    [
        "1970-01-{} {:02}:00:00 {}",
        "  1970-01-{}   {:2}:00 \t {}",
        "1970-01-{} {:02}:00:00.000 {}",
        "1970-01-{} {:02}:00:00,000 {}",
        "1970-01-{} {:02}:00:00 +0000 {}",
        "1970-01-{} {:02}:00:00 UTC {}",
        "[1970-01-{} {:02}:00:00] {}",
        "{}.01.1970 {:02}:00 {}",
        "{} Jan 1970 {:02}:00 {}",
        "Jan {}, 1970 {:02}:00 {}",
    ],
)
@pytest.mark.parametrize("header", ["", "x1 y\n", "# x1 y\n"])
def test_one_moment(tmp_path, form, header):
    assert read(log(tmp_path, form, header)) == {"x1": DAYS, "y": [40, 41, 44, 49]}


@pytest.mark.parametrize(
    ("form", "header"),
    [
        ("1970-01-{} {:02}:00 {}", "date time y\n"),
        ("1970-01-{} {:02}:00 {}", "# date time y\n"),
        ("1970-01-{}\t{:02}:00\t{}", ""),
        ("1970-01-{},{:02}:00,{}", ""),
    ],
)
def test_columns_of_their_own_stay_apart(tmp_path, form, header):
    found = list(read(log(tmp_path, form, header)).values())
    assert found == [[13, 13, 14, 15], [0.25, 0.5, 0.25, 0.5], [40, 41, 44, 49]]


def test_what_follows_a_time_is_not_taken_into_it(tmp_path):
    assert read(log(tmp_path, "1970-01-{} {:02}:00:00,1{}"))["y"] == [140, 141, 144, 149]
    assert read(log(tmp_path, "1970-01-{} {:02}:00:00 -10{}"))["y"] == [-1040, -1041, -1044, -1049]


def test_a_log_without_years_is_a_question(tmp_path):
    path = log(tmp_path, "Jan {} {:02}:00:00 {}")
    assert "looks like a date" in run("fit", path).refusal()
    days = read(path, "--date-format", "%b %d %H:%M:%S")["x1"]
    assert [day - days[0] for day in days] == [day - DAYS[0] for day in DAYS]


def test_predicting_from_a_log(tmp_path):
    model, table = tmp_path / "model.json", log(tmp_path, "1970-01-{} {:02}:00:00 {}")
    assert run("fit", table, "--save", model).status == 0
    assert run("predict", model, table).answers() == pytest.approx([40, 41, 44, 49])
    alone = log(tmp_path, "1970-01-{} {:02}:00:00")
    assert run("predict", model, alone).answers() == pytest.approx([40, 41, 44, 49])
    assert run_process("predict", model, text="1970-01-15 12:00\n").answers() == pytest.approx([45])


@pytest.mark.parametrize("flags", [[], ["--ignore", 2]])
def test_an_older_model_still_takes_a_date_and_a_time_apart(tmp_path, flags):
    model, table = tmp_path / "model.json", log(tmp_path, "1970-01-{},{:02}:00:00,{}")
    assert run("fit", table, "--save", model, *flags).status == 0
    expected, document = run("predict", model, table).answers(), json.loads(model.read_text())
    del document["table"]["log"]
    document["format"], document["table"]["separator"] = 2, " "
    model.write_text(json.dumps(document))
    assert run("predict", model, log(tmp_path, "1970-01-{} {:02}:00:00 {}")).answers() == expected
