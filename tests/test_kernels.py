"""Each C kernel against the Python function that defines it, on each instruction set."""

import importlib
import inspect
import math
import pkgutil
import random
from array import array
from fractions import Fraction

import pytest
from oracles import distance, flat, labelled, weights

import purefit
from purefit import numerics
from purefit.backends import compiled, run
from purefit.numerics.active_set import coordinate_sweeps
from purefit.numerics.columns import (
    apply_function,
    ranges,
    sort_order,
    sum_of_logs,
    take,
    transpose,
)
from purefit.numerics.descent import Slope, descend
from purefit.numerics.design import (
    as_it_is,
    combine,
    cross_products,
    design_columns,
    exact_combine,
    exact_cross_products,
    weighted_sum,
)
from purefit.numerics.gauss_jordan import gauss_jordan
from purefit.numerics.log_loss import Loss, logistic_pass, most_likely, softmax
from purefit.numerics.records import Data, Record
from purefit.numerics.terms import arrange, choose_basis
from purefit.numerics.tuning import leave_one_out

pytestmark = pytest.mark.kernel
SHAPES = [(1, 1), (2, 3), (7, 2), (33, 5), (70, 9), (257, 4), (530, 17)]
shapes = pytest.mark.parametrize(("n", "m"), SHAPES)


def variants():
    return ["plain"] if isinstance(compiled(), str) else list(fast("library").VARIANTS)


def fast(name):
    return importlib.import_module(f"purefit.fast.{name}")


@pytest.fixture(autouse=True, params=variants())
def variant(request, monkeypatch):
    monkeypatch.setenv("PUREFIT_BACKEND", "c")
    library = fast("library")
    usual = library.variant()
    library.c.use(request.param)
    monkeypatch.setattr(fast("threads"), "SHORTEST", 500)  # So that small work is cut up too.
    yield request.param
    library.c.use(usual)


def in_c(function, *arguments):
    return run(lambda _: function(*arguments), None)


def agree(function, *arguments, tolerance=1e-12):
    found, expected = in_c(function, *arguments), function(*arguments)
    if isinstance(expected, Record):
        found, expected = ([getattr(x, name) for name in x.fields] for x in (found, expected))
    elif not isinstance(expected, tuple):
        found, expected = [found], [expected]
    for a, b in zip(found, expected):
        assert flat(a) == flat(b) or distance(a, b) <= tolerance


def columns(rng, n, m):
    return [[rng.gauss(j, 1) for _ in range(n)] for j in range(m)]


def problem(n, m, products=False):
    rng = random.Random(n + m)
    data = Data(columns(rng, n, m), columns(rng, n, 1 + n % 2), weights(0, n) if m % 2 else None, n)
    extra = [(0, 0), (0, 0, 0), (0, 0, 0, 0, m - 1)] * products
    terms = arrange([(j,) for j in range(m)] + extra, m, n != 33)
    return rng, data, choose_basis(terms, ranges(data, 1)), len(terms.products) + 1


def test_every_kernel_has_a_twin_with_its_arguments():
    modules = pkgutil.iter_modules(numerics.__path__, "purefit.numerics.")
    members = [x for info in modules for x in vars(importlib.import_module(info.name)).values()]
    kernels = {
        x.__name__: x for x in members if inspect.isfunction(x) and hasattr(x, "__wrapped__")
    }
    twins = fast("twins").TWINS
    assert kernels.keys() == twins.keys()
    for name, function in kernels.items():
        arguments = getattr(twins[name], "arguments", None)
        assert list(inspect.signature(function).parameters) == (
            arguments or list(inspect.signature(twins[name]).parameters)
        )


def test_the_twins_are_what_runs():
    assert type(in_c(transpose, [[1.0]])).__name__ == "Table"
    assert transpose([[1.0]]) == [[1.0]]


@shapes
@pytest.mark.parametrize("code", "df")
@pytest.mark.parametrize("layout", ["rows", "padded rows", "columns", "backwards"])
def test_every_layout_is_read_alike(n, m, code, layout):
    _, data, basis, _ = problem(n, m)
    X = [list(array(code, column)) for column in data.X]
    steps = {"rows": (m, 1), "padded rows": (m + 3, 1), "columns": (1, n), "backwards": (-m, -1)}
    down, across = steps[layout]
    first = n * m - 1 if down < 0 else 0
    memory = array(code, [math.nan] * (abs(down) * (n - 1) + abs(across) * (m - 1) + 1))
    for j, column in enumerate(X):
        for i, x in enumerate(column):
            memory[first + i * down + j * across] = x
    size, base = memory.itemsize, fast("library").ffi.from_buffer(memory)
    fields = (base + first * size, n, m, down * size, across * size, code == "f")
    table = fast("buffers").Table(base, fields, False)
    lent, listed = data.replace(X=table), data.replace(X=X)
    assert flat(in_c(design_columns, lent, basis)) == flat(design_columns(listed, basis))
    assert in_c(ranges, lent, 1) == ranges(listed, 1)
    assert flat(in_c(transpose, table)) == flat(transpose(X))
    assert flat(table) == flat(X)


@shapes
def test_tables(n, m):
    rng, data, _, _ = problem(n, m)
    for step in (1, 3, n):
        agree(ranges, data, step, tolerance=0)
    agree(sort_order, [[float(round(x)) for x in column] for column in data.X], tolerance=0)
    agree(take, data.X, [rng.randrange(n) for _ in range(n + 3)], tolerance=0)
    agree(transpose, data.X, tolerance=0)
    for name in ("sin", "cos", "exp", "log", "sqrt", "reciprocal"):
        agree(apply_function, name, weights(1, n))
    for w in (weights(1, n), [10 ** rng.uniform(-200, 200) for _ in range(n)]):
        agree(sum_of_logs, w)
    for bad in (math.nan, math.inf, -math.inf):
        X = [[*column[:-1], bad] for column in data.X]
        assert all(map(math.isnan, in_c(ranges, data.replace(X=X), 1)[0][:m]))


@shapes
@pytest.mark.parametrize("products", [False, True])
def test_design(n, m, products):
    rng, data, basis, p = problem(n, m, products)
    agree(design_columns, data, basis)
    agree(cross_products, data, basis, tolerance=1e-14)
    found, exact = in_c(exact_cross_products, data, basis), exact_cross_products(data, basis)
    for j, row in enumerate(exact):
        for k, s in enumerate(row):
            assert (found[j][k] - s) ** 2 <= Fraction(2, 10**30) ** 2 * row[j] * exact[k][k]
    B = columns(rng, p, 3)
    agree(combine, data.replace(Y=[]), basis, B)
    agree(
        exact_combine,
        data.replace(Y=[]),
        basis,
        B,
        [[x * 1e-17 for x in b] for b in B],
        tolerance=2e-16,
    )
    agree(weighted_sum, B[0], data.X)
    root = [[x / 500 * (j <= k) for j, x in enumerate(r)] for k, r in enumerate(columns(rng, p, p))]
    agree(leave_one_out, data, basis, root, B[: len(data.Y)], 0.99999, tolerance=1e-10)


def test_cross_products_of_more_columns_than_a_panel():
    _, data, basis, _ = problem(9, 135)
    agree(cross_products, data, basis, tolerance=1e-14)


def test_sums_of_more_pieces_than_slots(monkeypatch):
    monkeypatch.setattr(fast("threads"), "LONGEST", 1)
    rng, data, basis, p = problem(17_000, 1)
    assert len(fast("threads").pieces(data.n, 1)) > 64
    agree(cross_products, data, basis, tolerance=1e-14)
    agree(leave_one_out, data, basis, [[1e-3] * p], [[0.5] * p], 1e-5)
    labels = data.replace(Y=[[float(rng.randrange(2)) for _ in range(data.n)]])
    agree(logistic_pass, labels, basis, Loss(2, [[1.0, 0.0], [0.0, 1.0]], []), [0.5] * p)


def test_the_error_of_cross_products_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(fast("threads"), "SHORTEST", 10**9)
    n, x = 256 * 2000, 0.7853981633974483
    data = Data([memoryview(array("d", [x]) * n)], [], None, n)
    tile = in_c(cross_products, Data([[x] * 256], [], None, 256), as_it_is(data))[1][1]
    assert in_c(cross_products, data, as_it_is(data))[1][1] == pytest.approx(
        2000 * tile, rel=3e-16, abs=0
    )


@pytest.mark.parametrize("m", [1, 2, 7, 8, 9, 21])
def test_solvers(m):
    rng, data, basis, p = problem(101, m)
    data = data.replace(X=[*data.X[:-1], data.X[0]]) if m % 2 else data
    S = cross_products(data, basis)
    for ridge in ([0.0] * p, [math.inf, *weights(0, m)]):
        agree(gauss_jordan, S, ridge, 1e-10, tolerance=1e-10)
    agree(coordinate_sweeps, S, S[p][:p], [rng.random() for _ in range(p)], [0.1] * p, 7)


@shapes
@pytest.mark.parametrize(("classes", "vectors"), [(2, 1), (3, 2), (4, 4)])
def test_log_loss(n, m, classes, vectors):
    rng, data, basis, p = problem(n, min(m, 5), m == 2)
    data = data.replace(Y=[[float(rng.randrange(classes)) for _ in range(n)]])
    P = [[0.5 ** abs(j - k) for k in range(p * vectors)] for j in range(p * vectors)]
    for size, penalty in ((0, P), (1, P), (30, [])):
        theta = [rng.gauss(0, size) for _ in P]
        agree(logistic_pass, data, basis, Loss(classes, penalty, []), theta)
    scores = columns(rng, n, 1 if classes == 2 else classes)
    agree(softmax, scores, True)
    agree(softmax, scores, False)
    agree(most_likely, [[float(round(s)) for s in column] for column in scores], tolerance=0)


def test_exp_and_log_keep_their_stated_error():
    rng = random.Random(0)
    scores = [[-(10 ** rng.uniform(-8, 2.85)) for _ in range(3000)]]
    for logarithm in (False, True):
        pairs = zip(flat(in_c(softmax, scores, logarithm)), flat(softmax(scores, logarithm)))
        assert max(abs(a / b - 1) for a, b in pairs) < (2e-15 if logarithm else 1e-13)
    tiny = in_c(softmax, [[-700.0, -800.0]], False)[1]
    assert tiny[0] == pytest.approx(math.exp(-700), rel=1e-15)
    assert tiny[1] == 0


@shapes
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("form", ["rows", "hoisted", "both"])
def test_descend(n, m, classes, form):
    rng, data, _, _ = problem(min(n, 300), min(m, 9))
    size, w = len(data.X) * max(classes - 1, 1), data.w or [1.0] * data.n
    y = [float(rng.randrange(classes or 9)) for _ in w]
    A = [] if form == "rows" else [[0.5 ** abs(j - k) for k in range(size)] for j in range(size)]
    vectors = [weights(seed, size) for seed in range(3)]
    lasso = vectors[2] if m % 2 else [0.0] * size
    X = [] if form == "hoisted" else data.X
    slope = Slope(X, y, w, classes, A, vectors[0], 50.0, vectors[1], lasso, sum(w))
    for rate, eps, ceiling in ((0.003, 0.0, 1e9), (0.003, 0.01, 1e9), (50.0, 0.0, 1e3)):
        agree(descend, slope, [0.0] * size, rate, eps, 6, ceiling)


@pytest.mark.parametrize(
    ("model", "m", "classes"),
    [
        (purefit.LinearRegression(degree=2), 3, 5),
        (purefit.Ridge("auto"), 5, 5),
        (purefit.Ridge(), 90, 5),
        (purefit.Lasso("auto"), 3, 5),
        (purefit.GradientDescentRegressor(), 5, 5),
        (purefit.GradientDescentRegressor(learning_rate=1.0, eps=1e-4, scale=None), 5, 5),
        (purefit.LogisticRegression(), 5, 2),
        (purefit.LogisticRegression("l1", gamma=1), 3, 3),
        (purefit.LogisticRegression(solver="gradient-descent"), 2, 2),
        (purefit.LocallyWeightedRegression(), 2, 5),
        (purefit.Lowess(), 1, 5),
    ],
    ids=repr,
)
def test_whole_models(model, m, classes):
    (X, y), w, answers = labelled(m, 61, m, classes), weights(m, 61), []
    for name in ("c", "python"):
        with purefit.use_backend(name):
            answers.append(getattr(model.fit(X, y, w), "predict_proba", model.predict)(X))
    assert distance(*answers) < 1e-10
