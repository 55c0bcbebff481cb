"""The advice of a refusal, followed to the letter, gives the right table or the right fit."""

import random
import re
import shlex

import pytest
from cli_support import read, run, write

from purefit.reading import source


def advised(message, name):
    """The first use of a flag in a message, as arguments."""
    return shlex.split(re.search(rf"{name}[ =]('[^']*'|\S*[^\s.,])", message)[0])


FIRST = ",a,b\n202301,1,2\n202302,2,3.1\n202303,3,3.9\n"


@pytest.mark.parametrize(
    "second",
    [
        "\n Annual\n,a,b\n2023,60,9\n",
        "Annual\n,a,b\n2023,60,9\n",
        ",,\nAnnual,,\n,a,b\n2023,60,9\n",
        "Annual,,\n,a,b\n2023,60,9\n",
        "\n,a,b\n2023,60,9\n",
        ",a,b\n2023,60,9\n",
        "year,mean,sd\n2023,60,9\n",
        "\nAnnual\n2023,60,9\n",
        "\nAnnual, from 2023\n\nyear,mean,sd,n\n2023,60,9,3\n\nCopyright us",
        "\n Annual\n,a,b\n2023,60,9\n\n Weekly\n,a,b\n20230101,7,1\n",
    ],
    ids=repr,
)
@pytest.mark.parametrize(("chunk", "flags"), [(20, []), (1 << 19, ["--drop-missing"])])
def test_a_second_table_is_left_out_whole(tmp_path, monkeypatch, second, chunk, flags):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk)
    path = write(tmp_path, FIRST + second)
    message = run("fit", path, *flags).refusal()
    assert "second table" in message
    found = read(path, *flags, *advised(message, "--skip"))
    assert found == {"a": [1, 2, 3], "b": [2, 3.1, 3.9]}


def test_a_second_table_far_down_or_longer_than_the_first(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 100)
    for first, second in ((300, 300), (4, 40), *((rows, 2) for rows in range(230, 242))):
        rows = [f"{i} {i % 7}.5\n" for i in range(first + second)]
        rows.insert(first, "\nTable 2\nx y\n")
        path = write(tmp_path, "x y\n" + "".join(rows))
        flags = advised(run("fit", path).refusal(), "--skip")
        assert read(path, *flags)["x"] == list(range(first))


def test_either_of_two_tables_can_be_chosen(tmp_path):
    path = write(tmp_path, "x,y\n1,2\n2,5\n\nMore\nu,v\n" + "7,1\n8,3\n" * 4)
    last, first, _ = re.findall(r"--skip (\S*\d)", run("fit", path).refusal())
    assert read(path, "--skip", first) == {"x": [1, 2], "y": [2, 5]}
    assert read(path, "--skip", last) == {"u": [7, 8] * 4, "v": [1, 3] * 4}


def test_a_faulty_row_after_an_empty_line_starts_no_table(tmp_path):
    for row in ("Oslo,unknown", "Oslo", "Oslo,NA", "Rome,7,8"):
        path = write(tmp_path, f"c,y\nOslo,1\nBern,2\n\n{row}\nOslo,3\nBern,4\nBern,6\n")
        assert "second table" not in run("fit", path).refusal()


def test_a_named_feature_is_never_left_out(tmp_path):
    rows = "".join(f"{x},{x * x},{x % 3},{1 + 6 / x + 2 * x * x + x % 3}\n" for x in range(1, 8))
    path = write(tmp_path, "hp,year,age (y),y\n" + rows)
    flags = ["--features", "hp,year,age (y)", "--degree", 0, "--term", "hp^-1", "--json"]
    message = run("fit", path, *flags).refusal()
    assert "Add --term year --term '`age (y)`', or" in message
    found = run("fit", path, *flags, "--term", "year", "--term", "`age (y)`").json()
    assert list(found["coefficients"].values()) == pytest.approx([6, 2, 1])
    result = run("fit", path, "--features", "hp", "--categorical", "year")
    assert "left out column 'year'" in result.err
    result = run("fit", write(tmp_path, "x,c,y\n1,a,2\n2,a,3\n4,a,7\n"), "--features", "x,c")
    assert "left out 'c', which holds only one category" in result.err


@pytest.mark.parametrize(
    "form",
    [
        "{}*",
        "{}**",
        "{} †",
        "{}+-13",
        "{} ± 0.2",
        "{}+/-2%",
        "{}(4)",
        "{} (p)",
        "{}[1]",
        "{}e",
        "<{}",
    ],
)
@pytest.mark.parametrize("every", [1, 2, 7])
def test_numbers_with_a_flag_or_an_error_bar(tmp_path, form, every):
    xs = [3.1, 18.9, 7.25, 44.5, 2.5, 6.5, 9.5, 1.5]
    cells = [x if i % every else form.format(x) for i, x in enumerate(xs)]
    path = write(tmp_path, "x,y\n" + "".join(f"{c},{2 * x}\n" for c, x in zip(cells, xs)))
    result, model = run("fit", path, "--save", tmp_path / "m.json"), tmp_path / "m.json"
    if result.status:  # Else all have the same mark, which is dropped as a symbol is.
        flags = advised(result.refusal(), "--numeric")
        assert read(path, *flags)["x"] == xs
        assert run("fit", path, *flags, "--save", model).status == 0
    assert run("predict", model, path).answers() == pytest.approx([2 * x for x in xs])


def test_flags_beside_symbols_and_in_new_rows(tmp_path):
    path, model = write(tmp_path, "x;y\n1,5* kg;3\n2±0,1 kg;4\n4 kg;8\n"), tmp_path / "m.json"
    assert read(path, *advised(run("fit", path).refusal(), "--numeric"))["x"] == [1.5, 2, 4]
    units = write(tmp_path, "x,y\n1 kg,3\n2 g,4\n4 kg,8\n")
    assert "not a number" in run("fit", units, "--numeric", "x").refusal()
    assert run("fit", write(tmp_path, "x,y\n1,2\n2,4\n"), "--save", model).status == 0
    new = write(tmp_path, "x\n3.5*\n5\n")
    flags = advised(run("predict", model, new).refusal(), "--numeric")
    assert run("predict", model, new, *flags).answers() == pytest.approx([7, 10])


@pytest.mark.parametrize(
    ("form", "stated"),
    [
        ("Thu Jan {} 00:00:00 1970", "%a %b %d %H:%M:%S %Y"),
        ("{}th Jan 1970", "%dth %b %Y"),
        ("197001{} 0000", "%Y%m%d %H%M"),
        ("1970-0{}", "%Y-%j"),
        ("{}JAN70:00:00", "%d%b%y:%H:%M"),
        ("{}JAN70", "%d%b%y"),
        ("1970-01-{} 00:00 CET", "%Y-%m-%d %H:%M CET"),
    ],
)
def test_dates_of_another_form_are_a_question(tmp_path, form, stated):
    cells = [form.format(day) for day in (14, 15, 19)] * 2
    path = write(tmp_path, "d,y\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(cells)))
    message = run("fit", path).refusal()
    assert "--date-format" in message
    assert read(path, "--date-format", stated)["d"] == [13, 14, 18] * 2
    assert read(path, *advised(message, "--categorical"))["d"] == cells


def test_quarters_stay_categories_on_request(tmp_path):
    path = write(tmp_path, "q,y\n2024Q1,1\n2024Q2,2\n")
    assert read(path, "--categorical", "q")["q"] == ["2024Q1", "2024Q2"]


@pytest.mark.parametrize("stated", [[], ["--categorical", "pool"]])
def test_na_as_a_category(tmp_path, stated):
    table = "pool,area,y\nNA,1,3\nGd,2,15\nNA,3,7\nGd,5,21\nNA,NA,0\n"
    path, model = write(tmp_path, table), tmp_path / "model.json"
    flags = advised(run("fit", path, *stated).refusal(), "--not-missing")
    assert "line 6, column 'area'" in run("fit", path, *stated, *flags).refusal()
    found = run("fit", path, *stated, *flags, "--drop-missing", "--json", "--save", model).json()
    assert found["coefficients"] == pytest.approx({"pool=NA": -10, "area": 2})
    assert run("predict", model, path, "--drop-missing").answers() == pytest.approx([3, 15, 7, 21])
    result = run("predict", model, path, "--drop-missing", "--missing", "NA")
    assert result.answers() == pytest.approx([15, 21])


def test_na_as_a_class_and_beside_number_codes(tmp_path):
    path = write(tmp_path, "x,y\n1,NA\n2,EU\n3,NA\n4,EU\n")
    assert read(path, "--not-missing", "NA")["y"] == ["NA", "EU"] * 2
    path = write(tmp_path, "c,y\n1,1\nNA,2\n2,4\n")
    flags = advised(run("fit", path, "--not-missing", "NA").refusal(), "--categorical")
    assert read(path, "--not-missing", "NA", *flags)["c"] == ["1", "NA", "2"]


def test_a_category_called_total_is_no_row_of_totals(tmp_path):
    rows = [f"{['Partial', 'Total'][i % 2]},{10 + i},{i * i + 30}\n" for i in range(10)]
    for order in (rows, rows[::-1]):
        assert len(read(write(tmp_path, "c,x,y\n" + "".join(order)))["y"]) == 10
    subtotals = "c,x,y\na,1,2\nb,2,4\nTotal,3,6\na,4,5\nb,6,9\nTotal,10,14\n"
    assert "line 7 looks like a row of totals" in run("fit", write(tmp_path, subtotals)).refusal()


def test_the_advice_on_weights_gives_intervals_that_cover(tmp_path):
    rng, model = random.Random(0), tmp_path / "model.json"
    xs = [rng.uniform(2, 9) for _ in range(400)]
    rows = [f"{x},{x**-2},{x + rng.gauss(0, x)}\n" for x in xs]
    path = write(tmp_path, "x,precision,y\n" + "".join(rows))
    assert run("fit", path, "--weights", "precision", "--save", model).status == 0
    note = run("predict", model, write(tmp_path, "x\n8\n"), "--interval").err
    assert "each new row's weight, worked out as the column 'precision'" in note
    new = write(tmp_path, f"x,w\n8,{8**-2}\n")
    low, high = map(
        float, run("predict", model, new, "--interval", "--weights", "w").rows()[1][-2:]
    )
    assert (high - low) / 2 == pytest.approx(1.96 * 8, rel=0.1)
