"""The C loops give the bits of their Python forms, or hand the text back."""

import math
import random
import struct
from array import array
from decimal import Decimal

import pytest

from purefit.reading import loops as quick_loops
from purefit.reading.loops import joined
from purefit.reading.source import Chunk, split_rows


@pytest.fixture
def loops(backend, monkeypatch):
    monkeypatch.setattr(quick_loops, "_WORTH_THE_KERNEL", 0)
    return quick_loops


@pytest.mark.parametrize("decimal", ".,")
def test_everyday_numbers_are_exact(loops, decimal):
    rng = random.Random(decimal)
    forms = ["{!r}", "{:.18e}", "{:.3f}", "{:+.6E}", " {:.0f} ", "{:g}"] * 2_000
    cells = [form.format(rng.gauss(0, 1) * 10.0 ** rng.randint(-12, 12)) for form in forms]
    cells += ["-0", ".5", "5.", "0e0", "1e-288", "0000000000000000000000.25"]
    values = loops.parse_numbers(joined(cells).replace(".", decimal), len(cells), decimal, [])
    assert values.tobytes() == struct.pack(f"{len(cells)}d", *map(float, cells))


def test_numbers_near_halfway_are_exact_or_handed_back(loops):
    rng = random.Random(0)
    cells = ["9007199254740993", "9007199254740992.5", "1e23", "5e-324", "1.7976931348623157e308"]
    cells += ["0.9999999999999999999", "18446744073709551616", "4503599627370497.5"]
    for _ in range(3_000):
        value = math.ldexp(1 + rng.random(), rng.randint(-860, 1000))
        cells.append(f"{(Decimal(value) + Decimal(math.nextafter(value, 0))) / 2:.18e}")
    answers = {cell: loops.parse_numbers(joined([cell]), 1, ".", []) for cell in cells}
    assert all(answer[0] == float(cell) for cell, answer in answers.items() if answer)
    assert sum(map(bool, answers.values())) > 0.95 * len(cells)


def test_anything_else_is_handed_back(loops):
    for cell in [
        "",
        ".",
        "-",
        "1e",
        "e1",
        "nan",
        "inf",
        "1e999",
        "1_0",
        "0x1",
        "1 2",
        "1,2",
        "\u0663",
    ]:
        assert loops.parse_numbers(joined(["10.5", cell]), 2, ".", []) is None


def test_random_lines_split_as_they_do_row_by_row(loops):
    rng = random.Random(0)
    answered = 0
    for _ in range(10_000):
        separator = rng.choice(",\t ")
        text = "".join(rng.choices('aé1 ,,\t""\n', k=rng.randint(0, 9))) + "\n"
        if columns := loops.split_columns(text, separator, 2):
            answered += 1
            rows = list(split_rows(Chunk(1, text), separator))
            assert not any(row.is_broken or any(row.cells[2:]) for row in rows)
            assert columns == [joined(row.cells[j] for row in rows) for j in (0, 1)], text
    assert answered > 300


def test_look_up(loops):
    rng = random.Random(0)
    keys = [f"é{i}" for i in range(999)] + [""]
    places = [rng.randrange(len(keys)) for _ in range(3_000)]
    cells = [keys[place] for place in places]
    assert list(loops.look_up(joined(cells), len(cells), keys, [])) == places
    assert loops.look_up(joined([*cells, "é"]), len(cells) + 1, keys, []) is None
    assert loops.look_up(joined(cells), len(cells) - 1, keys, []) is None
    assert loops.look_up(joined(cells), len(cells), [], []) is None


def test_missing_words_become_gaps(loops):
    words = ["", "NA", "#N/A"]
    found = loops.parse_numbers(joined(["NA", "1.5", "", "#N/A", "-2"]), 5, ".", words)
    assert list(found) == pytest.approx([math.nan, 1.5, math.nan, math.nan, -2], nan_ok=True)
    assert loops.parse_numbers(joined(["NA", "1N"]), 2, ".", words) is None
    assert list(loops.look_up(joined(["b", "", "a", "NA"]), 4, ["a", "b"], words)) == [1, -1, 0, -1]


def test_join_rows(loops):
    assert loops.join_rows(joined(["é", ""]), joined(["", "b"]), joined("12")) == "é,,1\n,b,2\n"


def test_survey(loops):
    assert loops.survey(array("d", [math.nan, 2, -1.5, 8, 0])) == (-1.5, 8, 8.5)


@pytest.mark.kernel
def test_the_c_loops_refuse_buffers_that_are_too_small():
    from purefit.fast.library import ffi, lib
    from purefit.fast.numbers import _POWERS

    cells, out = ffi.new("text_span[]", 4), ffi.new("char[]", 8)
    assert not lib.find_cells(b"a,b\nc,d\n", 8, b",", 2, cells, 3)
    assert not lib.find_cells(b"a,b\nc,d", 7, b",", 2, cells, 4)
    assert lib.find_cells(b"a,b\nc,d\n", 8, b",", 2, cells, 4)
    assert not lib.join_cells(b"a,b\nc,d\n", 8, cells, 4, out, 7)
    assert not lib.join_cells(b"a,b\n", 4, cells, 4, out, 8)
    for starts, room in ([0, 2], 3), ([0, 9], 4), ([0, 2], 8):
        assert not lib.join_rows(b"a\0b\0", 4, ffi.new("size_t[]", starts), 2, out, room)
    slots, places = ffi.new("hash_slot[]", 2), ffi.new("double[]", 1)
    assert not lib.look_up(b"a\0", 2, b"a\0b\0", 4, 2, slots, 2, places, 1)
    values = ffi.new("double[]", 2)
    assert not lib.parse_numbers(b"1\x002\x00", 4, b".", b"", 0, _POWERS, len(_POWERS), values, 1)
    assert list(values) == [1, 0]
    assert not lib.parse_numbers(b"a\0", 2, b".", b"a", 1, _POWERS, len(_POWERS), values, 1)
