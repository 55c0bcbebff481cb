"""NumPy, pandas and polars, in and out."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import purefit
from purefit import (
    DataError,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Ridge,
)

pytestmark = pytest.mark.usefixtures("backend")
X = np.random.default_rng(0).integers(0, 100, (41, 3)).astype(float)
Y = X @ [1, 2, 3] + np.arange(41) % 3
NAMES = ["a", "b", "c"]


class Wrapper:
    def __array__(self, dtype=None, copy=None):
        return X


def unaligned():
    array = np.frombuffer(bytearray(X.nbytes + 1), offset=1).reshape(X.shape)
    array[:] = X
    return array


FORMS = {
    **{str(kind): lambda kind=kind: X.astype(kind) for kind in [*"dfegbQO", ">f8", ">i4"]},
    "by columns": lambda: np.asfortranarray(X),
    "strided": lambda: np.repeat(np.repeat(X, 2, 0), 2, 1)[::2, ::2],
    "part of wider rows": lambda: np.c_[X, X * np.nan][:, :3],
    "backwards": lambda: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": lambda: np.frombuffer(X.tobytes()).reshape(X.shape),
    "unaligned": unaligned,
    "nothing masked": lambda: np.ma.array(X),
    "records": lambda: np.rec.fromarrays(X.T, names=NAMES),
    "__array__": Wrapper,
    "dict": lambda: dict(zip(NAMES, X.T)),
    "pandas": lambda: pd.DataFrame(X, columns=NAMES, index=range(141, 100, -1)),
    "pandas unnamed": lambda: pd.DataFrame(X),
    "pandas nullable": lambda: pd.DataFrame(X, columns=NAMES).astype(
        {"a": "Int64", "b": "Float32"}
    ),
    "polars": lambda: pl.DataFrame(X, NAMES).cast({"a": pl.Int16, "b": pl.Float32}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "model", [Ridge(degree=2), Ridge(), LocallyWeightedRegression(30)], ids=repr
)
def test_every_form_gives_the_answer_for_lists(model, form):
    expected = model.fit(X.tolist(), Y.tolist()).predict(X.tolist())
    found = model.fit(FORMS[form](), pd.Series(Y), pl.Series(np.ones(41))).predict(FORMS[form]())
    assert type(found) is np.ndarray
    assert found.flags.writeable
    assert_allclose(found, expected, 1e-12, strict=True)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("copies", [1, 300])
def test_frames_are_matched_by_name(frame, copies):
    columns = dict(zip(NAMES, np.tile(X, (copies, 1)).T))
    model = LinearRegression().fit(frame(columns), np.tile(Y, copies))
    assert list(model.feature_names_in_) == NAMES
    shuffled = frame({"note": ["text"] * 41 * copies, **dict(reversed(columns.items()))})
    assert_allclose(model.predict(shuffled)[:41], model.predict(X), 1e-13)


def test_records_and_mixed_keys_are_matched_by_name():
    records = FORMS["records"]()
    model = LinearRegression().fit(records, Y)
    assert_allclose(model.predict(records[["c", "a", "b"]]), model.predict(X), 1e-13)
    columns = {"a": X[:, 0].astype(np.dtype("d").newbyteorder("<")), 1: X[:, 1]}
    assert_allclose(model.fit(columns, Y).predict(columns), model.predict(X[:, :2]), 1e-13)


def test_attributes_follow_the_input_of_fit(tmp_path):
    model = LinearRegression().fit(X, Y)
    assert type(model.coef_) is type(pickle.loads(pickle.dumps(model)).coef_) is np.ndarray
    assert type(model.predict(X.tolist())) is list
    assert model.predict_interval(X).shape == (41, 2)
    purefit.save(model.set_params(degree=np.int64(1)), tmp_path / "model.json")
    assert type(purefit.load(tmp_path / "model.json").coef_) is list


MASK = np.arange(123).reshape(41, 3) == 7


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.ma.array(X, mask=MASK), "row 2: column 1 of X is NaN .*masked"),
        (np.ma.array(X.astype(int), mask=MASK), "row 2: column 1 of X is NaN"),
        (pd.DataFrame(X, columns=NAMES).astype("Int64").mask(MASK), "row 2: column 'b' of X"),
        (pl.DataFrame({"b": [1, 2, None] + [4] * 38}), "row 2: column 'b' of X"),
        (pd.DataFrame({"a": X[:, 0], "b": ["1"] * 41}), "row 0: column 'b' of X is the str"),
        (pd.DataFrame(X, columns=["a", "b", "a"]), "two columns named 'a'"),
        (X.astype(str), "row 0: column 0 of X is the str"),
        (X + 0j, "Complex data"),
        (list(X[:, 0] + 0j), "complex128"),
        (X[:, :, None], "one or two dimensions"),
        (sparse.csr_matrix(X), "sparse csr_matrix"),
        (sparse.coo_array(X), "sparse coo_array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(bad, message):
    with pytest.raises((DataError, TypeError), match=message):
        LinearRegression().fit(bad, Y)


@pytest.mark.parametrize("wrap", [np.array, pd.Series, pd.Categorical, pl.Series])
@pytest.mark.parametrize("pair", [["no", "yes"], [3, 8], [False, True]])
def test_labels(wrap, pair, tmp_path):
    model = LogisticRegression(gamma=1).fit(np.arange(4.0), wrap([pair[0]] * 2 + [pair[1]] * 2))
    assert model.predict(np.array([0, 3])).tolist() == model.classes_.tolist() == pair
    purefit.save(model, tmp_path / "model.json")
    assert list(purefit.load(tmp_path / "model.json").predict([0, 3])) == pair


def test_a_series_keeps_its_name():
    model = LinearRegression(terms=["log(a)"]).fit(pd.Series(X[:, 0] + 1, name="a"), Y)
    assert model.term_names_ == ["a", "log(a)"]


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()], ids=repr)
def test_x_is_not_copied(backend, model):
    rng = np.random.default_rng(0)
    n = 50_000 if backend == "c" else 300
    wide, y = rng.normal(size=(n, 10)), rng.integers(0, 2, n)
    tracemalloc.start()
    model.fit(wide, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < wide.nbytes / 3) == (backend == "c")
