"""The C number loop gives the bits of its Python form, or hands the text back."""

import importlib
import math
import random
import struct
from decimal import Decimal

import pytest

from purefit.cli import plain


@pytest.fixture
def parse_numbers(backend):
    module = importlib.import_module("purefit.fast.numbers") if backend == "c" else plain
    return module.parse_numbers


def bits(columns):
    return [column.tobytes() for column in columns]


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,", "\t.", " .", " ,"])
def test_everyday_numbers_are_exact(parse_numbers, separator, decimal):
    rng = random.Random(separator + decimal)
    forms = ["{!r}", "{:.18e}", "{:.3f}", "{:+.6E}", " {:.0f} ", "{:g}"]
    rows = [
        [form.format(rng.gauss(0, 1) * 10.0 ** rng.randint(-12, 12)) for form in forms]
        for _ in range(2_000)
    ]
    rows.append(["-0", ".5", "5.", "0e0", "1e-288", "0000000000000000000000.25"])
    text = "".join(separator.join(c.replace(".", decimal) for c in row) + "\n" for row in rows)
    expected = [struct.pack(f"{len(rows)}d", *map(float, column)) for column in zip(*rows)]
    assert bits(parse_numbers(text, separator, decimal, len(forms))) == expected


def test_numbers_near_halfway_are_exact_or_handed_back(parse_numbers):
    rng = random.Random(0)
    cells = ["9007199254740993", "9007199254740992.5", "1e23", "5e-324", "1.7976931348623157e308"]
    cells += ["0.9999999999999999999", "18446744073709551616", "4503599627370497.5"]
    for _ in range(3_000):
        value = math.ldexp(1 + rng.random(), rng.randint(-860, 1000))
        cells.append(f"{(Decimal(value) + Decimal(math.nextafter(value, 0))) / 2:.18e}")
    answers = {cell: parse_numbers(cell + "\n", ",", ".", 1) for cell in cells}
    assert all(answer[0][0] == float(cell) for cell, answer in answers.items() if answer)
    assert sum(map(bool, answers.values())) > 0.95 * len(cells)


RAGGED = ["", "1", "1,", ",1", "1,2,3", "1 2,3", "1,2\n", "1,2\n3\n4"]
NOT_PLAIN = [".", "-", "1e", "e1", "nan", "inf", "1e999", "1_0", "0x1", '"2"', "2.5.1", "\u0663"]


@pytest.mark.parametrize("line", RAGGED + [f"1,{cell}" for cell in NOT_PLAIN])
def test_anything_else_is_handed_back(parse_numbers, line):
    assert parse_numbers(f"10.5,20.5\n{line}\n", ",", ".", 2) is None


def test_random_text_never_gets_another_answer(parse_numbers):
    rng = random.Random(0)
    answered = 0
    for _ in range(20_000):
        separator = rng.choice(", ")
        text = "".join(rng.choices("01234567 ,,.e-+\n", k=rng.randint(0, 8))) + "\n"
        answer = parse_numbers(text, separator, ".", 2)
        if answer is not None:
            answered += 1
            assert bits(answer) == bits(plain.parse_numbers(text, separator, ".", 2))
    assert answered > 300
