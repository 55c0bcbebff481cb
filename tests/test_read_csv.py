"""`read_csv`. The reader's many forms of file are tested through the command line."""

import codecs
import datetime as dt
import io
import pickle
import random
import re

import pytest

from purefit import DataError, LinearRegression, LogisticRegression, read_csv
from purefit.reading import source

pytestmark = pytest.mark.usefixtures("backend")
HOMES = "city,area,sold,price\nOslo,80,2024-01-31,$310\nBern,NA,,$405\n,95,2024-03-01,\n"
HOMES += "Oslo,70,2024-03-02,$290\nBern,60,2024-02-29,$350\n"


def read(text, **keywords):
    return read_csv(io.StringIO(text), **keywords)


def test_cells_and_gaps(tmp_path):
    (tmp_path / "homes.csv").write_text(HOMES, encoding="utf-8-sig")
    days = [dt.date(2024, *day) for day in ((1, 31), (3, 1), (3, 2), (2, 29))]
    with open(tmp_path / "homes.csv", "rb") as file:
        tables = [read(HOMES), read_csv(tmp_path / "homes.csv"), read_csv(file)]
        assert not file.closed
    for table in *tables, pickle.loads(pickle.dumps(tables[0])):
        assert table == {
            "city": ["Oslo", "Bern", None, "Oslo", "Bern"],
            "area": [80, None, 95, 70, 60],
            "sold": [days[0], None, *days[1:]],
            "price": [310, 405, None, 290, 350],
        }
        assert table.notes == ["price is in $"]
    assert table["area"][-2:] == table.take([3, 4])["area"] == [70, 60]
    assert read(HOMES, drop_missing=True) == table.take([0, 3, 4])
    assert str(table).split("\n")[2].split() == ["Bern", "-", "-", "405"]


@pytest.mark.parametrize("chunk", [300, 1 << 19])
@pytest.mark.parametrize("seed", range(3))
def test_random_tables_come_back_whole(monkeypatch, chunk, seed):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk)
    rng, rows = random.Random(seed), 600
    start = dt.datetime(2020, 1, 1)
    makers = {
        "x": lambda: rng.gauss(0, 1),
        "c": lambda: rng.choice(["a", "b c", "é"]),
        "t": lambda: start + dt.timedelta(seconds=rng.randrange(10**8)),
    }
    table = {"id": [i + 0.5 for i in range(rows)], "none": [None] * rows}
    for name, make in makers.items():
        late = rng.choice([0, 400])  # No value shows the kind of the column before this row.
        table[name] = [make() if i >= late and rng.random() < 0.8 else None for i in range(rows)]
    gaps = ["", "NA", " NA ", "?", "#N/A"]
    lines = [
        ",".join(rng.choice(gaps) if x is None else str(x) for x in row)
        for row in [table, *zip(*table.values())]
    ]
    assert read("\n".join(lines), missing="?") == table


def test_a_table_goes_into_a_model_as_its_lists_do():
    rng = random.Random(0)
    lines = [
        f"{rng.choice(['a', 'b', 'NA'])},{rng.random():.3f},2024-01-{rng.randint(10, 30)},"
        f"{rng.choice(['no', 'yes', ''])},{rng.randrange(9)}\n"
        for _ in range(80)
    ]
    table = read("c,x,day,label,y\n" + "".join(lines))
    lists = {name: list(column) for name, column in table.items()}
    for make, y in (LinearRegression, "y"), (LogisticRegression, "label"):
        model, expected = (make(missing="drop").fit(each, y) for each in (table, lists))
        assert str(model.summary()) == str(expected.summary())
    line = LinearRegression().fit(table["x"], table["y"])
    assert line.coef_ == LinearRegression().fit(lists["x"], lists["y"]).coef_


@pytest.mark.parametrize(
    ("text", "keyword", "expected"),
    [
        ("x,y\n1,2\n?,3\n4,5\n", "missing", [1, None, 4]),
        ("x,y\n1,2\n2,1\n-999,3\n4,5\n", "missing", [1, 2, None, 4]),
        ("x;y\n1,200;2\n3,400;4\n", "decimal", [1200, 3400]),
        ("x,y\n1.5*,2\n2.5,4\n3.5,1\n", "numeric", [1.5, 2.5, 3.5]),
        ("x,y\n1,2\n2,3\n4,1\n5,5\n12,11\n", "skip", [1, 2, 4, 5]),
        ("the name,x\nAnn,1\nBob,2\nCy,4\n", "ignore", [1, 2, 4]),
        ("x,y\n01/02/2024,2\n01/03/2024,4\n", "date_format", [dt.date(2024, k, 1) for k in (2, 3)]),
    ],
)
def test_a_refusal_names_the_keyword_that_settles_it(text, keyword, expected):
    with pytest.raises(DataError) as refusal:
        read(text)
    assert "--" not in str(refusal.value)
    value = re.search(rf'{keyword}=(\[.*?\]|".*?")', str(refusal.value))[1]
    assert read(text, **{keyword: eval(value)})["x"] == expected


def test_choosing_columns():
    assert read("1 2\n3 5\n") == {"x1": [1, 3], "x2": [2, 5]}
    assert list(read(HOMES, columns=["price", 2])) == ["price", "area"]
    assert read("zip,y\n007,1\n010,2\n", categorical="zip")["zip"] == ["007", "010"]
    assert read(",y\n0,5\n1,7\n").notes == ["left out column 1 as the labels of the rows"]
    with pytest.raises(DataError, match="no column 'age'"):
        read(HOMES, ignore="age")
    with pytest.raises(DataError, match=r"no rows are left.*column 'b' misses 2, column 'a'"):
        read("a,b,c\n1,,3\n,,4\n", drop_missing=True)


@pytest.mark.parametrize(
    "keywords", [{"skip": 0}, {"separator": "ab"}, {"encoding": "nope"}, {"date_format": "d/m"}]
)
def test_a_wrong_keyword_is_named(keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))} cannot be"):
        read(HOMES, **keywords)


@pytest.mark.parametrize(
    ("cells", "are_categories"),
    [
        (["1", "2", "3+"], True),
        (["0", "1-2", "many"], True),
        (["a1", "b2", "c3"], True),
        (["1", "2", "x3"], False),
        (["1,5", "2,5", "3,25"], False),
        (["3.1*", "18.9*", "7.25 (p)"], False),
        ([f"${k}00" for k in range(1, 12)], False),
    ],
)
def test_text_has_one_kind_in_a_file_and_in_python(cells, are_categories):
    def in_file():
        text = "c;y\n" + "".join(f"{cell};{i}\n" for i, cell in enumerate(cells * 2))
        return read(text)["c"] == cells * 2

    def in_python():
        return (
            LinearRegression().fit({"c": cells * 2}, range(2 * len(cells))).features_[0].categories
        )

    for reading in in_file, in_python:
        try:
            found = bool(reading())
        except DataError:
            found = False
        assert found == are_categories


def test_a_printed_table_is_short_and_safe():
    rows = "".join(",".join([f"{i}.25"] * 30) + "\n" for i in range(100))
    table = read(",".join(f"<b>\x1b{j}" for j in range(30)) + "\n" + rows)
    assert max(map(len, str(table).split("\n"))) <= 80
    assert str(table).endswith("100 rows, 30 columns")
    assert "\x1b" not in str(table) + table._repr_html_()
    assert "<b>" not in table._repr_html_()


def test_other_open_files_and_a_pipe_as_separator():
    data = "é,y\n1,2\n".encode("cp1252")
    assert read_csv(codecs.getreader("cp1252")(io.BytesIO(data))) == {"é": [1], "y": [2]}
    with pytest.raises(DataError, match="open it in another encoding"):
        read_csv(io.TextIOWrapper(io.BytesIO(data), "utf-8"))
    with pytest.raises(DataError, match=r'separator="\|"'):
        read("a|b\n" + "0|1\n1|2\n" * 5)


def test_booleans_from_a_file_serve_a_model_from_python():
    table = {
        "x": [1, 2, 3, 4, 5],
        "flag": [True, False] * 2 + [True],
        "y": [False, True, True, False, True],
    }
    model = LogisticRegression(gamma=1).fit(table, "y")
    text = "".join(",".join(map(str, row)) + "\n" for row in [table, *zip(*table.values())])
    assert model.evaluate(read(text), "y") == model.evaluate(table, "y")


def test_a_table_that_is_changed_or_misused():
    table = read(HOMES)
    assert (table | {"k": range(5)}).take([4])["k"] == [4]
    with pytest.raises(IndexError, match="no row 9"):
        table.copy().take([9])
    with pytest.raises(ValueError, match="'k' has 1 row, and not 5"):
        str(table | {"k": 1})
