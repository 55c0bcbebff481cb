"""What X, y, the weights and the parameters may be, and the errors for what they may not."""

import copy
import ctypes
import math
import sys
from array import array
from collections import deque, namedtuple
from decimal import Decimal
from fractions import Fraction

import pytest
from oracles import coefficients, digits, flat, labelled

from purefit import (
    DataError,
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    NotFittedError,
    Ridge,
)

pytestmark = pytest.mark.usefixtures("backend")
ROWS, Y = [[1, 2], [2, 1], [3, 5], [4, 3]], [9, 20, 26, 38]
NUMBERS = [x for row in ROWS for x in row]
MODELS = [
    LinearRegression,
    Ridge,
    Lasso,
    GradientDescentRegressor,
    LogisticRegression,
    LocallyWeightedRegression,
    Lowess,
]
FORMS = {
    "tuples": lambda: tuple(map(tuple, ROWS)),
    "generators": lambda: ((x for x in row) for row in ROWS),
    "zip": lambda: zip(*zip(*ROWS)),
    "deque": lambda: deque(map(namedtuple("Row", "a b")._make, ROWS)),
    "exact numbers": lambda: [[Fraction(a), Decimal(b)] for a, b in ROWS],
    "rows of buffers": lambda: [array("i", row) for row in ROWS],
    "dict": lambda: {"a": range(1, 5), "b": array("f", [2, 1, 5, 3])},
    "doubles": lambda: memoryview(array("d", NUMBERS)).cast("B").cast("d", (4, 2)),
    "unaligned": lambda: memoryview(b"." + array("d", NUMBERS).tobytes())[1:].cast("d", (4, 2)),
    "shorts": lambda: memoryview(array("h", NUMBERS)).cast("B").cast("h", (4, 2)),
    "rows of ctypes": lambda: [(ctypes.c_int * 2)(*row) for row in ROWS],
    "long doubles": lambda: (ctypes.c_longdouble * 2 * 4)(*map(tuple, ROWS)),
    "big-endian": lambda: (ctypes.c_double.__ctype_be__ * 2 * 4)(*map(tuple, ROWS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_x(form):
    if form == "long doubles" and sys.implementation.name == "pypy":
        pytest.skip("PyPy's ctypes cannot index such an array")
    model = LinearRegression().fit(FORMS[form](), iter(Y))
    assert digits(coefficients(model), [1, 10, -1]) >= 13
    assert type(model.coef_) is type(model.predict(FORMS[form]())) is list


@pytest.mark.parametrize("make", MODELS)
@pytest.mark.parametrize(
    ("X", "y", "w", "message"),
    [
        ([1, math.nan, 3], [0, 1, 0], None, "row 1: X is NaN"),
        ([1, math.nan, 3, 4], [0, 1, 0, 1], [0, 1, 1, 1], "row 1: X is NaN"),
        ([1, 2, math.nan, 4], [0, 1, 0, 1], [1, 0, 1, 1], "row 2: X is NaN"),
        ([1, 2, 3], [0, 1, 0], [1, 0], "sample_weight has 2 values"),
        ([1, 2, 3], [0, 1, 0], [0, 0], "sample_weight has 2 values"),
        ([1, 2, 3], [0, 1], [1, 0, 1], "X has 3 rows, but y has 2"),
        ([1, 2, 3], [0, 1, 0], [[1, -1], [0, 1], [1, 1]], "sample_weight has two dimensions"),
        ({"age": [1, 2, -math.inf]}, [0, 1, 0], None, "row 2: column 'age' of X is infinite"),
        ([[1], [None], [3]], [0, 1, 0], None, "row 1: column 0 of X is missing"),
        ([[1], ["2"], [3]], [0, 1, 0], None, "row 1: column 0 of X is the str '2'"),
        ([1, 2j, 3], [0, 1, 0], None, "row 1: X is the complex"),
        ([1, 10**400, 3], [0, 1, 0], None, "row 1: X is too large"),
        ([[1], [2, 2], [3]], [0, 1, 0], None, "row 1: X has 2 values in this row, but 1"),
        ([[1], 2, [3]], [0, 1, 0], None, "row 1: X has the int 2 where a row"),
        ([[1], {2: 0}, [3]], [0, 1, 0], None, "row 1: X has the dict"),
        ([1, [2], 3], [0, 1, 0], None, "row 1: X is the list"),
        ([[[1]], [[2]]], [0, 1], None, "row 0: column 0 of X is the list"),
        ({"a": [1, 2], "b": [1]}, [0, 1], None, "column 'b' of X has 1 rows, but column 'a' has 2"),
        ([], [], None, "X has no rows"),
        ([[], []], [0, 1], None, r"0 feature\(s\)"),
        ([1, 2, 3], [0, 1], None, "X has 3 rows, but y has 2"),
        ([1, 2, 3], [0, math.nan, 1], None, "row 1: y is .*NaN"),
        ([1, 2, 3], None, None, "requires y"),
        ([1, 2, 3], [0, 1, 0], [1, 1], "sample_weight has 2 values"),
        ([1, 2, 3], [0, 1, 0], [1, -1, 1], "row 1: sample_weight is negative"),
        ([1, 2, 3], [0, 1, 0], [1, 1, math.inf], "row 2: sample_weight is infinite"),
        ([1, 2, 3], [0, 1, 0], [0, 0, 0], "every weight is zero"),
    ],
)
def test_bad_data_are_named_and_change_nothing(make, X, y, w, message):
    model = make().fit([1, 2, 3, 4], [0, 1, 0, 1])
    before = flat(model.predict([1, 4]))
    with pytest.raises(DataError, match=message):
        model.fit(X, y, w)
    assert flat(model.predict([1, 4])) == before


@pytest.mark.parametrize("make", MODELS)
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_one_bad_cell_among_many(make, bad):
    X, y = labelled(0, 301, 1)
    model = make(1.0) if make is LocallyWeightedRegression else make()
    model.fit(X[:40], y[:40])
    X[299] = [bad]
    for call in (lambda: model.predict(X), lambda: model.fit(X, y), lambda: model.score(X, y)):
        with pytest.raises(DataError, match="row 299: column 0 of X"):
            call()


@pytest.mark.parametrize("X", ["123", 5, None, {1, 2, 3}, object()])
def test_what_is_no_table(X):
    with pytest.raises(TypeError, match="X must be"):
        LinearRegression().fit(X, [1, 2, 3])


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        *((Ridge, "alpha", x) for x in (-1, math.nan, math.inf, "big", None, True, [1])),
        *((LinearRegression, "degree", x) for x in (-1, 0, 1.5, "2", True, 51)),
        *((LinearRegression, "terms", x) for x in ("x1^2", [2], None)),
        (LinearRegression, "fit_intercept", "no"),
        (Lasso, "alpha", -1),
        (GradientDescentRegressor, "alpha", "auto"),
        (GradientDescentRegressor, "learning_rate", 0),
        (GradientDescentRegressor, "tol", 0),
        (GradientDescentRegressor, "eps", -1),
        (GradientDescentRegressor, "max_iter", 0),
        *((GradientDescentRegressor, "scale", x) for x in ([1, 1], [1, 0, 1], "none", 1)),
        (LogisticRegression, "penalty", "l3"),
        (LogisticRegression, "solver", "lbfgs"),
        (LogisticRegression, "gamma", -1),
        *((LocallyWeightedRegression, "tau", x) for x in (0, [1, 2], "wide", None)),
        (LocallyWeightedRegression, "degree", 3),
        *((Lowess, "frac", x) for x in (0, 1.5)),
        (Lowess, "iterations", -1),
    ],
)
def test_bad_parameters_are_named(make, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        make(**{name: value}).fit([1, 2, 3, 4], [0, 1, 0, 1])


def test_columns_are_matched_by_name():
    model = LinearRegression().fit({"a": [1, 2, 3, 4], "b": [2, 1, 5, 3]}, Y)
    assert model.feature_names_in_ == ["a", "b"]
    assert digits(model.predict({"note": ["x"], "b": [1], "a": [5]}), [50]) >= 13
    assert digits(model.predict([[5, 1]]), [50]) >= 13
    with pytest.raises(DataError, match="no column 'b'"):
        model.predict({"a": [5], "c": [1]})
    with pytest.raises(DataError, match=r"X has 1 features, .* expecting 2 .* Reshape"):
        model.predict([5, 1])
    assert not hasattr(model.fit(ROWS, Y), "feature_names_in_")


@pytest.mark.parametrize("make", MODELS)
def test_the_model_and_its_input_are_independent(make):
    x, y, w = (array("d", part) for part in ([3, 1, 2, 4, 5], [0, 1, 0, 1, 1], [1, 2, 1, 1, 1]))
    given = copy.deepcopy((x, y, w))
    model = make().fit(x, y, w)
    before = flat(model.predict([1.5, 4.5])), str(model.summary())
    assert (x, y, w) == given
    for part in (x, y, w):
        part[:] = array("d", [9] * 7)  # Resizing fails while a buffer is still borrowed.
    assert (flat(model.predict([1.5, 4.5])), str(model.summary())) == before


@pytest.mark.parametrize("make", MODELS)
def test_parameters_and_an_unfitted_model(make):
    model = make()
    assert repr(model) == f"{make.__name__}()"
    assert make(**model.get_params()).get_params() == model.get_params()
    assert not hasattr(model, "n_features_in_")
    with pytest.raises(NotFittedError, match="not fitted"):
        model.predict([1])
    with pytest.raises(ValueError, match="no parameter 'colour'"):
        model.set_params(colour=1)


def test_set_params_leaves_the_fit():
    model = Ridge(2.0).fit(ROWS, Y)
    before = model.predict(ROWS)
    assert repr(model.set_params(degree=2)) == "Ridge(alpha=2.0, degree=2)"
    assert model.predict(ROWS) == before


def test_score_is_the_centred_r_squared():
    model = LinearRegression(fit_intercept=False).fit([1, 2], [2, 4])
    assert model.score([1, 2, 3], [2, 4, 9], [1, 1, 2]) == pytest.approx(1 - 18 / 38)
    assert (model.score([1, 1], [2, 2]), model.score([1, 2], [2, 2])) == (1, 0)


def test_a_prediction_beyond_the_doubles_is_an_error():
    with pytest.raises(DataError, match="row 1: the prediction is too large"):
        LinearRegression(degree=2).fit([1, 2, 3, 5], [1, 4, 9, 24]).predict([1, 1e200])


def test_columns_with_numbers_for_names():
    a, b = zip(*ROWS)
    for first, second in ((2019, 2020), (0, 1), (1, 0)):
        model = LinearRegression().fit({first: a, second: b}, Y)
        assert digits(model.predict({second: [1], first: [5]}), [50]) >= 13


def test_an_error_in_progress_is_the_users_own():
    def cancel(fraction):
        raise ValueError("cancelled")

    with pytest.raises(ValueError, match="cancelled"):
        LocallyWeightedRegression(1).fit(ROWS, Y).predict(ROWS, progress=cancel)


def test_labels_in_a_ctypes_array():
    x, y = [1, 2, 3, 4], [0, 1, 0, 1]
    expected, labels = flat(LogisticRegression().fit(x, y).coef_), (ctypes.c_int * 4)(*y)
    for given in (labels, memoryview(labels)):
        model = LogisticRegression().fit(x, given)
        assert (flat(model.coef_), list(model.classes_)) == (expected, [0, 1])


def named_tuples(names, rows):
    return list(map(namedtuple("Row", names)._make, rows))


def database_rows(names, rows):
    sqlite3 = pytest.importorskip("sqlite3")
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    query = "select " + ", ".join(f"? as {name}" for name in names.split())
    found = [database.execute(query, row).fetchone() for row in rows]
    database.close()
    return found


@pytest.mark.parametrize("make", [named_tuples, database_rows])
@pytest.mark.parametrize("fitted_to_rows", [False, True])
def test_rows_that_carry_names_are_read_by_them(make, fitted_to_rows):
    X = make("area age", ROWS) if fitted_to_rows else dict(zip(["area", "age"], zip(*ROWS)))
    model = LinearRegression().fit(X, Y)
    swapped, in_order = make("age area", [[1, 5]]), make("area age", [[5, 1]])
    more, unrelated = make("id age area", [["x", 1, 5]]), make("u v", [[5, 1]])
    for rows in (swapped, iter(swapped), swapped[0], in_order, in_order[0], more, unrelated):
        assert model.predict(rows) == pytest.approx([50])
    assert model.predict([*in_order, *swapped, *more]) == pytest.approx([50] * 3)
    assert model.partial_fit(swapped, [50]).coef_ == pytest.approx([10, -1])
    with pytest.raises(DataError, match="no column 'area'"):
        model.predict(make("age size", [[1, 5]]))
    with pytest.raises(DataError, match=r"row 0: .* a row with names was expected"):
        model.predict([[5, 1], *swapped])
    assert LinearRegression().fit(ROWS, Y).predict(make("b a", [[5, 1]])) == pytest.approx([50])
