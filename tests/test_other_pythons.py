"""What `purefit source` and `purefit export` print runs alone.

Here that is on this Python, and on those in OTHER_PYTHONS, which `.ci/platforms` sets.
"""

import ast
import builtins
import math
import os
import random
import re
import shutil
import struct
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from export_cases import assert_same, fitted
from oracles import flat

import purefit
from purefit import reference
from purefit.exporting.textbook import one_file, without_annotations


def file_names(paths):
    return [Path(path).name for path in paths]


ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs" / "vendoring.md").read_text(encoding="utf-8")
PYTHONS = [sys.executable, *filter(None, os.environ.get("OTHER_PYTHONS", "").split(os.pathsep))]
MICROPYTHONS = [python for python in PYTHONS if Path(python).name == "micropython"]
on_each_python = pytest.mark.parametrize("python", PYTHONS, ids=file_names(PYTHONS))
on_micropython = pytest.mark.parametrize("python", MICROPYTHONS, ids=file_names(MICROPYTHONS))


def run(python, folder, program, *flags):
    """What the program prints, as a value from each line."""
    (folder / "main.py").write_text(program, encoding="utf-8")
    flags = flags if python in MICROPYTHONS else ["-E", "-S"]
    done = subprocess.run([python, *flags, "main.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return list(map(ast.literal_eval, done.stdout.splitlines()))


@cache
def is_single(python):
    return subprocess.check_output([python, "-c", "print(1 + 1e-9 == 1)"]).strip() == b"True"


def arguments(seed):
    """For each function: 50 rows of 3 features, which single precision holds exactly."""
    rng = random.Random(seed)

    def normal(mean=0):
        return struct.unpack("f", struct.pack("f", rng.gauss(mean, 1)))[0]

    X, w = [[normal(), normal(), normal(seed)] for _ in range(50)], [1, 2] * 25
    y = [normal(a - b / 2) for a, b, _ in X]
    return {
        "least_squares": (X, y, seed % 2, w),
        "elastic_net": (X, y, 0.125, 0.5, w),
        "gradient_descent": (X, y, 0.125, 1e-5),
        "logistic_regression": (X, [int(value > 0) for value in y], seed % 2, w),
        "poisson_regression": (X, [int(10**seed * math.exp(value / 2)) for value in y]),
        "gamma_regression": (X, [int(1 + 8 * math.exp(value / 2)) for value in y], seed % 2, w),
        "negative_binomial_regression": (X, [int(3 * math.exp(value / 2)) for value in y], 2),
        "robust_regression": (X, y, ["huber", "bisquare"][seed % 2], w),
        "quantile_regression": (X, y, 0.25, w),
        "least_squares_summary": (X, y, w),
        "predict": ([1, 2, 3, 4], X[0]),
        "optimality_miss": (X, y, [0, 1, 0, 0.5], 1, 2, w),
        "locally_weighted": (X, y, X[0], 1.5),
        "lowess": ([row[0] for row in X], y),
    }


def assert_close(python, found, expected):
    if isinstance(expected, dict):
        found, expected = (flat([each[key] for key in expected]) for each in (found, expected))
    assert found == pytest.approx(expected, rel=0, abs=1e-4 if is_single(python) else 1e-12)


@on_each_python
@pytest.mark.parametrize("name", arguments(0))
def test_each_function_alone(python, name, tmp_path):
    calls = [arguments(seed)[name] for seed in range(3)]
    program = one_file([name]) + "".join(f"print({name}{call!r})\n" for call in calls)
    answers = run(python, tmp_path, program)
    assert len(answers) == len(calls)
    for call, found in zip(calls, answers):
        assert_close(python, found, getattr(reference, name)(*call))


@pytest.mark.parametrize("name", sorted(arguments(0).keys() - {"lowess", "predict"}))
def test_one_feature_may_be_flat(name):
    X, y, *rest = arguments(0)[name]
    rest = {"locally_weighted": [[0], 1], "optimality_miss": [[0, 1]]}.get(name, rest)
    fit = getattr(reference, name)
    assert fit([row[0] for row in X], y, *rest) == fit([row[:1] for row in X], y, *rest)


@on_each_python
def test_a_step_that_would_overflow(python, tmp_path):
    """Newton's first step gives the last row a score of 200, and single precision ends at 88."""
    call = "poisson_regression([[0]] * 199 + [[1]], [1] * 199 + [100000])"
    (found,) = run(python, tmp_path, f"{one_file()}print({call})")
    assert_close(python, found, [0, math.log(100_000)])


@on_each_python
@pytest.mark.parametrize(
    "call",
    [
        "least_squares([[c, c + 273.15] for c in (11.3, 14.9, 18.2, 21.7)], [4, 7, 7, 11])",
        "logistic_regression([[1], [2], [3], [4]], [0, 0, 1, 1])",
        "logistic_regression([[0]] * 4 + [[1]] * 3, [0, 1, 0, 0, 1, 1, 1])",
        "poisson_regression([[0], [0], [1], [1]], [1, 2, 0, 0])",
        "gradient_descent([[800], [2600]], [1, 2], 0.1, 1e-4)",
    ],
)
def test_what_has_no_answer_is_refused(python, call, tmp_path):
    program = f"try:\n    {call}\nexcept ValueError as error:\n    print(repr(str(error)))"
    (message,) = run(python, tmp_path, one_file() + program)
    assert "purefit." in message


@on_each_python
def test_the_folder_runs_alone_without_its_annotations(python, tmp_path):
    paths = list(Path(reference.__file__).parent.glob("*.py"))
    (tmp_path / "reference").mkdir()
    for path in paths:
        text = without_annotations(path.read_text(encoding="utf-8"))
        text = text.replace("from __future__ import annotations", "")
        (tmp_path / "reference" / path.name).write_text(text, encoding="utf-8")
    program = "".join(f"import reference.{p.stem}\n" for p in paths if p.stem != "__init__")
    program += "print(reference.least_squares([[1], [2], [3]], [3, 5, 7]))\n"
    program += "print(reference.distributions.two_sided(1, 1))\n"
    program += "X = [[1, 1], [2, 0], [3, 0], [4, 1]]\n"
    program += "print(reference.active_set.active_set(X, [2, 4, 6, 8], 0.5))"
    line, tail, lasso = run(python, tmp_path, program)
    assert_close(python, [*line, tail, *lasso], [1, 2, 0.5, 1, 1.6, 0])


@on_each_python
@pytest.mark.parametrize("case", ["functions", "softmax", "logistic", "awkward names"])
def test_an_exported_model(python, case, tmp_path):
    model, X, expected = fitted(case)
    calls = "".join(f"print(predict{row!r})\n" for row in zip(*X.values()))
    answers = run(python, tmp_path, purefit.export(model, "python") + calls)
    answers = [answer if isinstance(answer, list) else [answer] for answer in answers]
    if is_single(python):
        assert answers == [pytest.approx(row, abs=1e-4) for row in expected]
    else:
        assert_same(answers, expected)


def program_of(row):
    """What a row of the manual's table of heaps runs, and what that must print."""
    if found := re.search(r"\(\.\./(examples/\w+\.py)\)", row):
        example = (ROOT / found[1]).read_text(encoding="utf-8")
        shown = MANUAL.partition(f"K {found[1]}\n")[2].partition("\n$")[0].partition("\n```")[0]
        quoting = "show = print\nprint = lambda *words: show(repr(' '.join(map(str, words))))\n"
        return quoting + example, shown.splitlines()
    call = f"least_squares{arguments(0)['least_squares']!r}"
    expected = pytest.approx(reference.least_squares(*arguments(0)["least_squares"]), abs=1e-4)
    return f"from textbook import least_squares\nprint({call})", [expected]


@on_each_python
@pytest.mark.parametrize("row", re.findall(r"^\| .* KB \|$", MANUAL, re.M))
def test_each_heap_in_the_manual_is_enough(python, row, tmp_path):
    _, names, work, heap, _ = row.split("|")
    names = "".join(re.findall("`(.*)`", names)).split()
    (tmp_path / "textbook.py").write_text(one_file(names), encoding="utf-8")
    program, expected = program_of(work)
    assert run(python, tmp_path, program, "-X", f"heapsize={heap.split()[0]}K") == expected
    assert expected


@on_each_python
@pytest.mark.parametrize(("forgetting", "rows"), [(1, 100_000), (0.99, 30_000)])
def test_a_running_fit_keeps_its_digits_while_a_timestamp_drifts(
    python, forgetting, rows, tmp_path
):
    program = f"""{one_file(["RunningFit"])}
fit = RunningFit(2, {forgetting})
for i in range({rows}):
    fit.add([1700000000 + i, i % 7], i / 64 + 3 * (i % 7))
print(fit.coefficients()[1:] + [fit.predict([1700000000 + i + 1, 0]) * 64 / {rows}])
"""
    (found,) = run(python, tmp_path, program)
    assert found == pytest.approx([1 / 64, 3, 1], rel=2e-4 if is_single(python) else 1e-11)


@on_each_python
def test_the_conditions_that_an_audit_names_can_be_taken_along(python, tmp_path):
    model = purefit.Lasso(0.1).fit([1, 2, 3], [3, 5, 8])
    names = [each.source for each in purefit.audit(model, [1, 2, 3], [3, 5, 8]).conditions]
    program = one_file([*names, "theta_miss"]) + "print(unbalanced_slope(3, 0.5, 2, 1, False))"
    assert run(python, tmp_path, program) == [0.5]


@on_micropython
def test_the_precision_is_the_boards_and_not_the_cross_compilers(python, tmp_path):
    if not shutil.which("mpy-cross"):
        pytest.skip("there is no mpy-cross")
    (tmp_path / "source.py").write_text(one_file(), encoding="utf-8")
    subprocess.run(["mpy-cross", "source.py", "-o", "compiled.mpy"], cwd=tmp_path, check=True)
    (epsilon,) = run(python, tmp_path, "import compiled\nprint(compiled.EPSILON)")
    assert epsilon == pytest.approx(2.0 ** (-23 if is_single(python) else -52), abs=0, rel=1e-6)


@pytest.mark.parametrize("names", [[], *([name] for name in reference.__all__)], ids=str)
def test_the_file_defines_just_what_it_uses_and_each_once(names):
    """Two files of the reference may not give one name two meanings."""
    symtable = pytest.importorskip("symtable")  # PyPy lacks it.

    def global_names(table):
        for symbol in table.get_symbols():
            if symbol.is_referenced() and (symbol.is_global() or table.get_type() == "module"):
                yield symbol.get_name()
        for child in table.get_children():
            yield from global_names(child)

    text = one_file(names)
    tree = ast.parse(text, feature_version=(3, 6))
    tables = [symtable.symtable(ast.unparse(node), "file", "exec") for node in tree.body]
    symbols = [symbol for table in tables for symbol in table.get_symbols()]
    defined = Counter(s.get_name() for s in symbols if s.is_assigned() or s.is_imported())
    used = {name for table in tables for name in global_names(table)} - set(dir(builtins))
    assert defined == dict.fromkeys(used.union(names or reference.__all__), 1)
    assert "annotation=" not in ast.dump(tree)
    for node in tree.body:
        if getattr(node, "name", "") in reference.__all__:
            original = getattr(reference, node.name).__doc__
            assert ast.get_docstring(node).split() == original.split()


def test_only_annotations_are_dropped():
    source = (
        'def f(\n    é: int, *, b: "μ" = 1\n) -> list[int]:  # Why.\n'
        "    c: dict[str, int] = {}\n\n    def g() -> None:\n        d: int\n"
    )
    expected = "def f(é, *, b=1):  # Why.\n    c = {}\n\n    def g():\n        pass\n"
    assert without_annotations(source) == expected
