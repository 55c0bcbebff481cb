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
from purefit.numerics.core import algebra
from purefit.numerics.core.algebra import scaled_rows
from purefit.numerics.core.columns import (
    FUNCTIONS,
    apply_function,
    complete_rows,
    ranges,
    sort_order,
    sum_of_logs,
    take,
    transpose,
)
from purefit.numerics.core.dummies import dummy_columns, nan_where
from purefit.numerics.core.elimination import gauss_jordan
from purefit.numerics.core.records import Data, DesignRows, Record
from purefit.numerics.core.singular_values import jacobi
from purefit.numerics.descent.squared_loss import descend
from purefit.numerics.design import loops as design
from purefit.numerics.design.basis import identity_basis, scaled_basis
from purefit.numerics.design.coefficients import Predictor
from purefit.numerics.design.loops import DoubleDouble
from purefit.numerics.design.one_row import predict_row
from purefit.numerics.design.replacements import before_replacements
from purefit.numerics.design.terms import arrange
from purefit.numerics.glm.likelihood import family_totals, likelihood, responses, weighted_responses
from purefit.numerics.glm.probabilities import most_likely, softmax
from purefit.numerics.glm.separation import margins
from purefit.numerics.glm.theta import theta_slopes
from purefit.numerics.inference.influence import influence
from purefit.numerics.inference.robust import cluster_gradients, hc_weights, run_sums
from purefit.numerics.inference.tails import f_tails
from purefit.numerics.inference.uncertainty import interval_ends
from purefit.numerics.linear.pivoting import EQUAL_SHARE, pivoted_dependence
from purefit.numerics.penalised.active_set import LIMITS, active_set
from purefit.numerics.penalised.conditions import steepest_slope, worst_miss
from purefit.numerics.penalised.leave_one_out import complement_of_leverage, leave_one_out
from purefit.numerics.penalised.minimum import coordinate_descent
from purefit.numerics.penalised.problem import LassoProblem
from purefit.numerics.penalised.wide_elastic_net import coefficients_for
from purefit.numerics.streaming.one_row import Baseline, add_row, corrected_prediction
from purefit.reference.descent import Position, at_rest
from purefit.reference.gamma import Gamma
from purefit.reference.logistic import Logistic
from purefit.reference.negative_binomial import NegativeBinomial
from purefit.reference.poisson import Poisson
from purefit.reference.softmax import Softmax

pytestmark = pytest.mark.kernel
SHAPES = [(1, 1), (2, 3), (7, 2), (33, 5), (70, 9), (257, 4), (530, 17)]
FAMILIES = [Logistic(), Poisson(), Gamma(), NegativeBinomial(2.5), Softmax(4)]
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


def agree(function, *arguments, tolerance=1e-14):
    found, expected = in_c(function, *arguments), function(*arguments)
    if not isinstance(expected, tuple):
        found, expected = [found], [expected]
    for a, b in zip(found, expected):
        if isinstance(b, DoubleDouble):
            a, b = a.high, b.high
        assert flat(a) == flat(b) or distance(a, b) <= tolerance


def columns(rng, n, m):
    return [[rng.gauss(j, 1) for _ in range(n)] for j in range(m)]


def problem(n, m, kind="plain"):
    rng = random.Random(n + m)
    data = Data(columns(rng, n, m), columns(rng, n, 1 + n % 2), weights(0, n) if m % 2 else None, n)
    extra = [(0, 0), (0, 0, 0), (0, 0, 0, 0, m - 1)] * (kind == "products")
    basis = scaled_basis(arrange([(j,) for j in range(m)] + extra, m, n != 33), ranges(data, 1))
    p = basis.terms.column_count
    if kind in ("replaced", "design rows"):
        steps = [
            (j, [1.0 if k == j else rng.random() * (j > 0) for k in range(p)])
            for j in (p - 1, p // 2, 0)
        ]
        basis = basis.replace(replacements=steps)
    if kind == "design rows":
        X = columns(rng, n, p)
        data = DesignRows(X, data.Y, data.w, n, low=[[x * 1e-17 for x in column] for column in X])
    return rng, data, basis, p


KINDS = ["plain", "products", "replaced", "design rows"]


def test_every_kernel_has_a_twin_with_its_arguments():
    modules = pkgutil.walk_packages(numerics.__path__, "purefit.numerics.")
    members = [x for info in modules for x in vars(importlib.import_module(info.name)).values()]
    members = [x for x in members if not hasattr(x, "cache_info")]  # On PyPy these are functions.
    kernels = {
        x.__name__: x for x in members if inspect.isfunction(x) and hasattr(x, "__wrapped__")
    }
    twins = fast("checks").TWINS
    assert kernels.keys() == twins.keys()
    for name, function in kernels.items():
        assert list(inspect.signature(function).parameters) == twins[name].arguments


def test_the_twins_are_what_runs():
    assert type(in_c(transpose, [[1.0]])).__name__ == "CMatrix"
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
    table = fast("buffers").CMatrix(base, fields, False)
    lent, listed = data.replace(X=table), data.replace(X=X)
    assert flat(in_c(design.design, lent, basis, False)) == flat(
        design.design(listed, basis, False)
    )
    assert in_c(ranges, lent, 1) == ranges(listed, 1)
    assert flat(in_c(transpose, table)) == flat(transpose(X))
    assert flat(table) == flat(X)


@shapes
@pytest.mark.parametrize("kind", KINDS[:3])
def test_one_row(n, m, kind):
    rng, data, basis, p = problem(n, m, kind)
    t, extent = len(data.Y), ranges(data, 1)
    row, u = [column[0] for column in (*data.X, *data.Y)], columns(rng, p, t)
    R = [[0.0] * j + [p * (j != 1), *columns(rng, p + t - j - 1, 1)[0]] for j in range(p)]
    R.append([0.0] * p + [0.5] * t)
    baseline = Baseline(basis, u, [1e7] * (p + t))
    agree(predict_row, Predictor(basis, u, [], []), row[:m])
    agree(corrected_prediction, baseline, R, row[:m], tolerance=1e-13)
    agree(add_row, baseline, R, extent, row, 2.0, 0.25)
    for value in (1e12, math.nan):
        arguments = baseline, R, extent, [*row[:-1], value * (abs(row[-1]) + 1)], 2.0, 0.25
        assert in_c(add_row, *arguments) is add_row(*arguments) is None
    for wrong in [(R[1:], extent, row), (R, extent[1:], row), (R, extent, row[1:])]:
        with pytest.raises(ValueError, match="a C kernel"):
            in_c(add_row, baseline, *wrong, 1.0, 0.5)


@shapes
def test_tables(n, m):
    rng, data, _, _ = problem(n, m)
    for step in (1, 3, n):
        agree(ranges, data, step, tolerance=0)
    agree(sort_order, [[float(round(x)) for x in column] for column in data.X], tolerance=0)
    agree(take, data.X, [rng.randrange(n) for _ in range(n + 3)], tolerance=0)
    agree(transpose, data.X, tolerance=0)
    X, Y = ([[x if rng.random() > 0.1 else math.nan for x in c] for c in part] for part in data[:2])
    agree(complete_rows, data.replace(X=X, Y=Y), tolerance=0)
    for name in ("sin", "cos", "exp", "log", "sqrt", "reciprocal"):
        agree(apply_function, name, weights(1, n))
    for w in (weights(1, n), [10 ** rng.uniform(-200, 200) for _ in range(n)]):
        agree(sum_of_logs, w)
    for bad in (math.nan, math.inf, -math.inf):
        X = [[*column[:-1], bad] for column in data.X]
        assert all(map(math.isnan, in_c(ranges, data.replace(X=X), 1)[0][:m]))


def design_calls(n, m, kind):
    rng, data, basis, p = problem(n, m, kind)
    B = columns(rng, p, 6)
    triangle = [[x * (j <= k) for j, x in enumerate(b)] for k, b in enumerate(B)]
    solutions = B[: len(data.Y)]
    precise = DoubleDouble(solutions, [[x * 1e-17 for x in b] for b in solutions])
    return [
        (design.design, data, basis, True),
        (design.precise_design, data, basis),
        (design.cross_products, data, basis),
        (design.moments, data, basis),
        (design.design_times, data, basis, B),
        (design.design_times, data, basis, columns(rng, p + len(data.Y), 1)),
        (design.precise_design_times, data, basis, precise),
        (design.squared_norms, data, basis, triangle),
        (design.residual_products, data, basis, precise),
        (before_replacements, basis, precise),
    ]


def exactly(result):
    return [Fraction(a) + Fraction(b) for a, b in zip(flat(result.high), flat(result.low))]


@pytest.mark.parametrize(("n", "m"), SHAPES[:-1])
@pytest.mark.parametrize("kind", KINDS)
def test_design(n, m, kind):
    for function, *arguments in design_calls(n, m, kind):
        found, expected = in_c(function, *arguments), function(*arguments)
        if function is design.residual_products:
            assert distance(found[1], expected[1]) < 1e-14
            found, expected = found[0], expected[0]
        if isinstance(expected, DoubleDouble):
            assert distance(exactly(found), exactly(expected)) < 1e-29
        else:
            agree(function, *arguments)


@pytest.mark.parametrize(("m", "targets"), [(135, 1), (3, 130), (7, 9)])
def test_cross_products_of_many_columns(m, targets):
    rng, data, _, _ = problem(9, m)
    data = data.replace(Y=columns(rng, 9, targets))
    basis = scaled_basis(arrange([(j,) for j in range(m)], m, True), ranges(data, 1))
    agree(design.cross_products, data, basis)


@pytest.mark.parametrize("kind", KINDS[::2])
def test_zeros_are_passed_over_and_nothing_else(kind):
    rng, data, basis, p = problem(300, 21, kind)
    shares = [0, 0.003, 0.02, 0.1, 0.5, 1, 0.01] * 3
    X = [[x * (rng.random() < share) for x in column] for column, share in zip(data.X, shares)]
    X[0][-1] = X[7][0] = X[14][255] = 2.0
    data, basis = data.replace(X=X), basis.replace(shift=[0.0] * len(basis.shift))
    agree(design.cross_products, data, basis)
    arguments = data, basis, DoubleDouble.of(columns(rng, p, 1))
    found = in_c(design.residual_products, *arguments)[0]
    assert distance(exactly(found), exactly(design.residual_products(*arguments)[0])) < 1e-29
    X[1][100] = math.nan
    assert math.isnan(in_c(design.cross_products, data.replace(X=X), basis)[1][2])


def test_sums_of_more_pieces_than_slots(monkeypatch):
    monkeypatch.setattr(fast("threads"), "LONGEST", 1)
    _, data, basis, _ = problem(17_000, 1)
    assert len(fast("threads").pieces(data.n, 1)) > 64
    agree(design.cross_products, data, basis)


def test_the_error_of_cross_products_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(fast("threads"), "SHORTEST", 10**9)

    def square(n):
        data = Data([memoryview(array("d", [0.7853981633974483]) * n)], [], None, n)
        return in_c(design.cross_products, data, identity_basis(1))[1][0]

    assert square(256 * 2000) == pytest.approx(2000 * square(256), rel=3e-16, abs=0)


def matrix_calls(n, m):
    rng, data, _, _ = problem(n, m)
    A, y = data.X, data.Y[0]
    shares = [[rng.random() for _ in range(m)] for _ in range(5)]
    small = data.replace(X=[[x / 40 for x in column] for column in A])
    return [
        (algebra.weighted_sum, weights(1, m), A),
        (algebra.dots, A, y),
        (algebra.squared_lengths, A),
        (algebra.product, A, shares),
        (algebra.matrix_sum, A, -0.3, A[: m // 2 + 1]),
        (algebra.scaled_columns, A, weights(2, m)),
        (algebra.matrix_of_entries, n, m, [(n - 1, 0, 2.0), (0, m - 1, 3.0)]),
        (complement_of_leverage, small, 0.01),
        (leave_one_out, small, weights(3, n), shares, shares[: len(data.Y)]),
    ]


@shapes
def test_matrices(n, m):
    for function, *arguments in matrix_calls(n, m):
        agree(function, *arguments)


def descent_problem(n, m):
    """The arguments of `descend` before the position, and a rate that is safe for them."""
    rng, data, _, _ = problem(n, m)
    X = [[rng.gauss(0.3, 1) for _ in range(n)] for _ in range(m)]
    w, ridge = data.weights(), [0.0, *weights(1, m - 1)]
    trace = sum(w_i * x * x for column in X for w_i, x in zip(w, column)) + sum(ridge)
    return (X, data.Y[0], w, sum(w), ridge), sum(w) / trace


def assert_same_descent(found, expected):
    (position, losses, arrived), (expected_position, expected_losses, has_arrived) = found, expected
    assert (len(losses), arrived) == (len(expected_losses), has_arrived)
    assert losses == pytest.approx(expected_losses, rel=1e-12, abs=1e-15)
    assert distance(position.theta, expected_position.theta) < 1e-12
    assert distance(position.landed, expected_position.landed) < 1e-12
    assert position.t == pytest.approx(expected_position.t, rel=1e-14)


@shapes
@pytest.mark.parametrize("momentum", [False, True])
@pytest.mark.parametrize("limit", [0, 1, 7, 60])
def test_descent_takes_the_same_steps(n, m, momentum, limit):
    fixed, rate = descent_problem(n, m)
    moving = Position([1.0] * m, [0.9] * m, 3.0) if momentum else at_rest([1.0] * m)
    for eps in (1e-7, 1e-2, 10.0):
        arguments = *fixed, moving, rate, momentum, eps, limit
        assert_same_descent(in_c(descend, *arguments), descend(*arguments))
    assert moving.theta == [1.0] * m


def test_momentum_restarts_alike_and_survives_a_pause(monkeypatch):
    fixed, rate = descent_problem(33, 5)
    arguments = *fixed, at_rest([0.0] * 5), rate, True, 1e-8, 500
    position, losses, arrived = expected = descend(*arguments)
    assert arrived
    assert position.t < len(losses) / 2  # It would be more, had it never restarted.
    assert_same_descent(in_c(descend, *arguments), expected)
    monkeypatch.setattr(fast("solvers"), "LONGEST", 100)  # C returns after every few steps.
    assert_same_descent(in_c(descend, *arguments), expected)


@pytest.mark.parametrize("momentum", [False, True])
def test_descent_ends_at_a_loss_that_overflows(momentum):
    fixed, _ = descent_problem(33, 5)
    arguments = *fixed, at_rest([0.0] * 5), 1e60, momentum, 1e-8, 500
    for _, losses, arrived in (in_c(descend, *arguments), descend(*arguments)):
        assert (len(losses), losses[-1], arrived) == (4, math.inf, False)


@pytest.mark.parametrize(("theta", "landed"), [(4, 5), (5, 4), (6, 6)])
def test_a_position_of_another_size_is_refused(theta, landed):
    fixed, rate = descent_problem(33, 5)
    with pytest.raises(fast("checks").Mismatch, match="its size m"):
        in_c(descend, *fixed, Position([0.0] * theta, [0.0] * landed, 1.0), rate, True, 0.0, 3)


def solver_calls(m):
    _, data, basis, p = problem(41, m)
    data = data.replace(X=[*data.X[:-1], data.X[0]]) if m % 2 else data
    basis = scaled_basis(basis.terms, ranges(data, 1))
    Z, zeros, l1 = design.design(data, basis, True), [0.0] * p, [0.0, *weights(1, m)]
    lasso = LassoProblem(Z[:p], Z[p], zeros, l1, l1, [0.0] + [float(m % 3 == 0)] * m, [1e-11] * p)
    strengths, weak = [0.3, 0.1, 0.01], [0.1 * x for x in l1]
    return [
        (gauss_jordan, design.cross_products(data, basis)[0], [1e-28] * p, 1e-13),
        (coordinate_descent, lasso.replace(l1=weak, l2=weak), 1e-2, 7),
        (active_set, lasso, strengths, [0.0] * 3, zeros, 2, LIMITS),
        (active_set, lasso, strengths, strengths, weights(2, p), 0, LIMITS),
        (active_set, lasso.replace(origin=l1), [0.5], [0.0], l1, 0, LIMITS),
        (steepest_slope, lasso.M, lasso.y, l1, [float(j % 2) for j in range(len(l1))], 1e-3),
        (worst_miss, lasso, [0.0, *l1[1:]], lasso.y, [abs(y) + 1 for y in lasso.y], 0.5),
        (worst_miss, lasso, zeros, lasso.y, [abs(y) + 1 for y in lasso.y], 0.0),
        (coefficients_for, lasso, 0.1, 0.3, lasso.y),
        (jacobi, data.X[: m // 2 + 1], 1e-12, 2),
    ]


@pytest.mark.parametrize("m", [1, 2, 7, 8, 9, 21])
def test_solvers(m):
    for function, *arguments in solver_calls(m):
        agree(function, *arguments, tolerance=1e-12)


@shapes
def test_pivoting(n, m):
    M = columns(random.Random(n), n, m)
    M = [[a + b / 4 for a, b in zip(M[0], M[-1])], *M, M[0], [0.0] * n]
    noise = [1e-24 * sum(x * x for x in column) + 1e-300 for column in M]
    found = in_c(pivoted_dependence, M, noise, EQUAL_SHARE)
    expected = pivoted_dependence(M, noise, EQUAL_SHARE)
    assert [j for j, _ in found] == [j for j, _ in expected]
    assert len(found) == len(M) - min(n, m)
    assert distance([t for _, t in found], [t for _, t in expected]) < 1e-12


def likelihood_calls(n, m, family):
    rng, data, basis, p = problem(n, min(m, 5), KINDS[m % 3])
    values = 600 if family.link.name == "log" else family.score_count + 1
    y = [float(rng.randrange(values)) * (i > 0) for i in range(n)]
    if family.name in ("gamma", "logistic"):
        y = [y_i + 0.5 if family.name == "gamma" else rng.choice([y_i, 0.3]) for y_i in y]
    data = data.replace(Y=[y], offset=weights(1, n) if family.score_count == 1 and n % 2 else None)
    size = p * family.score_count
    P = [[0.5 ** abs(j - k) for k in range(size)] for j in range(size)]
    scores = columns(rng, n, family.score_count)
    return [
        *(
            (likelihood, data, basis, family, [rng.gauss(0, spread) for _ in P], penalty, hessian)
            for spread, penalty, hessian in ((0, P, True), (1, P, False), (3, [], True))
        ),
        (family_totals, data, family),
        (margins, scores, y, *family.bounds),
        (softmax, scores, True),
        (softmax, scores, False),
        (most_likely, [[float(round(s)) for s in column] for column in scores]),
    ]


@shapes
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_likelihood(n, m, family):
    for function, *arguments in likelihood_calls(n, m, family):
        agree(function, *arguments, tolerance=1e-13)


def inference_calls(n, m, kind):
    rng, data, basis, _ = problem(n, m, kind)
    (r, scores), norms = columns(rng, n, 2), [rng.random() / 4 for _ in range(n)]
    numbers, y = [float(i % 5) for i in range(n)], [float(i % 2) for i in range(n)]
    rows = data.without_targets()
    return [
        (cluster_gradients, rows, basis, r, numbers, min(n, 5)),
        *((hc_weights, r, norms, data.w, power) for power in (1, 2)),
        (hc_weights, r, None, data.w, 0),
        *((responses, f, y, [9 * s for s in scores]) for f in FAMILIES if f.score_count == 1),
        *((weighted_responses, f, y, scores, data.w) for f in FAMILIES if f.score_count == 1),
        *((theta_slopes, [7.5 * i for i in range(n)], scores, data.w, t) for t in (0.3, 40.0)),
        *((run_sums, [r, scores], length) for length in {1, min(3, n), n}),
        (scaled_rows, [r, scores], norms),
        (influence, r, None, norms, data.w, 3.0, 40.0, m),
        (influence, r, [0.25] * n, norms, data.w, 1.0, math.inf, m),
        (interval_ends, r, norms, data.w, 0.7, 2.0),
        (f_tails, [0.0, math.inf, *(x * x for x in r)], m, n),
    ]


@pytest.mark.parametrize(("n", "m"), SHAPES[:-1])
def test_inference(n, m):
    for function, *arguments in inference_calls(n, m, KINDS[m % 3]):
        agree(function, *arguments)


def test_a_mean_beyond_the_doubles_has_no_finite_loss():
    arguments = Data([[1.0, 800.0]], [[1.0, 1.0]], None, 2), identity_basis(1), Poisson()
    for loss in (likelihood, lambda *x: in_c(likelihood, *x)):
        assert not loss(*arguments, [1.0], [], False)[0] < math.inf


def spoiled(value, rng):
    """The value with one size, index or count changed, somewhere inside it."""
    if isinstance(value, Record):
        field = rng.choice(value.fields)
        return value.replace(**{field: spoiled(getattr(value, field), rng)})
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice([-1, 0, value - 1, value + 1, value + 300])
    if not isinstance(value, (list, tuple)) or not value:
        return rng.choice([math.nan, math.inf, None, [], [[1.0]]])
    place, kind = rng.randrange(len(value)), type(value)
    deeper = [*value[:place], spoiled(value[place], rng), *value[place + 1 :]]
    ways = [[], value[:-1], value[:1], [*value, value[0]], [*value] * 40, deeper, deeper]
    if isinstance(value[0], list):
        ways += [[part[:-1] for part in value], [part * 9 for part in value]]
    return kind(rng.choice(ways))


def test_no_mistake_in_the_arguments_reaches_c():
    """A twin refuses, or stays within its buffers. The gate runs this under the sanitizers."""
    rng, data, _, _ = problem(9, 3)
    calls = [call for kind in KINDS for call in design_calls(9, 3, kind)]
    calls += likelihood_calls(9, 3, Poisson()) + likelihood_calls(9, 4, Softmax(3))
    calls += matrix_calls(9, 3) + solver_calls(4) + inference_calls(9, 3, "plain")
    calls += [(ranges, data, 2), (sort_order, data.X), (take, data.X, [8, 0]), (transpose, data.X)]
    calls += [
        (apply_function, FUNCTIONS[0], data.Y[0]),
        (sum_of_logs, data.w),
        (complete_rows, data),
    ]
    calls += [(dummy_columns, [0.0, 1.0, 2.0], [1.0, 2.0]), (nan_where, [0.0, 1.0], [1.0])]
    fixed, rate = descent_problem(9, 3)
    calls += [(descend, *fixed, at_rest([1.0] * 3), rate, True, 0.0, 6)]
    refused = 0
    for function, *arguments in calls:
        for _ in range(60):
            place, changed = rng.randrange(len(arguments)), list(arguments)
            changed[place] = spoiled(changed[place], rng)
            try:
                in_c(function, *changed)
            except (ValueError, TypeError, IndexError, KeyError, AttributeError, OverflowError):
                refused += 1
    assert refused > 20 * len(calls)


def test_sizes_that_differ_are_named():
    with pytest.raises(fast("checks").Mismatch, match="both 2 and 1 as its size k"):
        in_c(algebra.weighted_sum, [1.0, 2.0], [[1.0]])


def test_exp_and_log_keep_their_stated_error():
    rng = random.Random(0)
    scores = [[-(10 ** rng.uniform(-8, 2.85)) for _ in range(3000)]]
    for logarithm in (False, True):
        pairs = zip(flat(in_c(softmax, scores, logarithm)), flat(softmax(scores, logarithm)))
        assert max(abs(a / b - 1) for a, b in pairs) < (2e-15 if logarithm else 1e-13)
    tiny = in_c(softmax, [[-700.0, -800.0]], False)[1]
    assert tiny[0] == pytest.approx(math.exp(-700), rel=1e-15)
    assert tiny[1] == 0


@pytest.mark.parametrize(
    ("model", "m", "classes"),
    [
        (purefit.LinearRegression(degree=2), 3, 5),
        (purefit.Ridge("auto"), 5, 5),
        (purefit.Ridge(), 90, 5),
        (purefit.Lasso("auto"), 3, 5),
        (purefit.ElasticNet(0.05), 90, 5),
        (purefit.PoissonRegression("l1", gamma=1), 3, 5),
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
