"""The same table in every container gives the same fit, or an error that names the cause."""

import collections
import datetime
import io
import sys

import dask.array as da
import dask.dataframe as dd
import duckdb
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
import xarray as xr
from numpy.testing import assert_allclose

from purefit import DataError, LinearRegression, LogisticRegression, Lowess, Ridge, read_csv

pytestmark = pytest.mark.usefixtures("backend")


def in_hdf5(array):
    return h5py.File(io.BytesIO(), "w").create_dataset("e", data=array)


def records(frame):
    fields = [
        np.array(column.tolist()) if column.dtype.kind == "O" else column
        for _, column in frame.items()
    ]
    return np.rec.fromarrays(fields, names=list(frame))


def in_chunks(frame):
    return pa.concat_tables(
        pa.table(part.reset_index(drop=True)) for part in (frame[:7], frame[7:])
    )


def dictionaries(frame):
    """Each chunk has a dictionary of its own."""
    table = in_chunks(frame)
    if "city" not in frame:
        return table
    chunks = [chunk.dictionary_encode() for chunk in table["city"].chunks]
    return table.set_column(list(frame).index("city"), "city", pa.chunked_array(chunks))


def retyped(frame, kind):
    return frame.astype({name: kind for name in frame if name == "city"})


ARRAYS = {
    "lists": np.ndarray.tolist,
    "buffer": lambda a: memoryview(a.copy()),
    "masked": np.ma.array,
    "dask": lambda a: da.from_array(a, chunks=7),
    "h5py": in_hdf5,
    "xarray": lambda a: xr.DataArray(a, name="e"),
    "pandas series": lambda a: pd.Series(a.tolist(), name="e"),
    "pandas series of arrays": lambda a: pd.Series(list(a), name="e"),
    "polars series": lambda a: pl.Series("e", a),
    "polars series of lists": lambda a: pl.Series("e", a.tolist()),
    "arrow": lambda a: pa.array(a.tolist()),
    "arrow chunks": lambda a: pa.chunked_array([a[:5].tolist(), a[5:].tolist()]),
}
FRAMES = {
    "dict of lists": lambda f: f.to_dict("list"),
    "dict of series": lambda f: f.to_dict("series"),
    "dict of arrays": lambda f: {name: f[name].to_numpy() for name in f},
    "dicts": lambda f: f.to_dict("records"),
    "rows of a frame": lambda f: [row for _, row in f.iterrows()],
    "records": records,
    "masked records": lambda f: np.ma.array(np.asarray(records(f))),
    "pandas": lambda f: f,
    "pandas objects": lambda f: f.astype(object),
    "pandas categories": lambda f: retyped(f, "category"),
    "pandas nullable": lambda f: f.convert_dtypes(),
    "pandas on arrow": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "polars categories": lambda f: pl.from_pandas(f).cast({pl.String: pl.Categorical}),
    "arrow": in_chunks,
    "arrow batch": pa.record_batch,
    "arrow dictionaries": dictionaries,
    "dask": lambda f: dd.from_pandas(f, npartitions=2),
    "xarray": lambda f: f.to_xarray(),
}


def homes(seed, n=40):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "columns": rng.normal(size=n),
            "city": rng.permutation(np.resize(["Rome", "Oslo", "Bern"], n)),
            "filled": rng.integers(0, 9, n),
            "mask": rng.random(n) < 0.5,
            "sold": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 9000, n), "h"),
        }
    )
    return frame, frame["columns"] + (frame.city == "Oslo") + rng.normal(size=n)


@pytest.mark.parametrize("form", ARRAYS)
@pytest.mark.parametrize("seed", range(2))
def test_arrays(form, seed):
    rng, wrap = np.random.default_rng(seed), ARRAYS[form]
    n = rng.integers(20, 300)
    X, y, w = rng.normal(size=(n, 6) if seed else n), rng.normal(size=n), rng.uniform(1, 2, n)
    expected, model = Ridge().fit(X, y, w), Ridge().fit(wrap(X), wrap(y), wrap(w))
    assert_allclose(model.coef_, expected.coef_, 1e-11, strict=True)
    assert_allclose(model.predict(wrap(X)), expected.predict(X), 1e-10)
    assert_allclose(model.score(wrap(X), wrap(y), wrap(w)), expected.score(X, y, w), 1e-10)
    labels = (y > 0).astype(int)
    classifiers = [LogisticRegression(gamma=1).fit(X, given) for given in (labels, wrap(labels))]
    assert_allclose(classifiers[0].coef_, classifiers[1].coef_, 1e-12)


@pytest.mark.parametrize("form", FRAMES)
@pytest.mark.parametrize(
    "names", [["sold", "city", "mask", "columns"], ["columns", "filled"]], ids=len
)
def test_frames(form, names):
    frame, y = homes(len(names))
    frame = frame[names]
    by_hand = pd.get_dummies(frame, drop_first=True, prefix_sep="=")
    if "sold" in frame:
        by_hand["sold"] = (frame.sold - pd.Timestamp(0)) / pd.Timedelta(days=1)
    model = LinearRegression().fit(FRAMES[form](frame), y)
    assert list(model.feature_names_in_) == names
    design = np.c_[np.ones(40), by_hand[model.term_names_].to_numpy(float)]
    expected = np.linalg.lstsq(design, y, rcond=None)[0]
    assert_allclose(model.coef_, expected[1:], 1e-7)
    assert sorted(model.term_names_) == sorted(by_hand)
    assert_allclose(model.predict(FRAMES[form](frame[names[::-1]])), design @ expected, 1e-7)


@pytest.mark.parametrize("form", sorted(FRAMES.keys() - {"records", "masked records"}))
@pytest.mark.parametrize("name", ["columns", "city", "sold"])
def test_a_null_is_named(form, name):
    frame, y = homes(0)
    model = LinearRegression().fit(frame, y)
    frame.loc[11, name] = None
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(DataError, match=f"row 11: column '{name}' of X is (missing|NaN)"):
            call(FRAMES[form](frame))


@pytest.mark.filterwarnings("ignore:A column-vector")
@pytest.mark.parametrize("null_encoding", ["mask", "encode"])
def test_nulls_behind_a_dictionary(null_encoding):
    column = pa.array([1.0, None, 3, 4]).dictionary_encode(null_encoding)
    good = [1, 0, 0, 1]
    for given in (column, pa.chunked_array([column]), pa.table({"a": column})):
        for model in (Ridge(), LogisticRegression(gamma=1)):
            for arguments in ((given, good), (good, given)):
                with pytest.raises(DataError, match=r"row 1: .* is missing"):
                    model.fit(*arguments)
    with pytest.raises(DataError, match="row 1: sample_weight is missing"):
        Ridge().fit(good, good, column)


def test_a_masked_field():
    table = np.ma.array([(1.0, "x"), (2.0, "y"), (4.0, "x")], dtype=[("a", "d"), ("b", "U1")])
    table["b"][1] = np.ma.masked
    with pytest.raises(DataError, match="row 1: column 'b' of X is missing"):
        Ridge().fit(table, [1, 2, 3])


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_polars_without_arrow(kind, monkeypatch):
    frame, y = homes(0)
    table = pl.from_pandas(frame).cast({"city": kind})
    expected = Ridge().fit(frame, y).coef_
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert_allclose(Ridge().fit(table, y).coef_, expected, 1e-12)


DECLARED = {
    "pandas": lambda cells, order: pd.Series(pd.Categorical(cells, order)),
    "polars": lambda cells, order: pl.Series(cells, dtype=pl.Enum(order)),
    "arrow": lambda cells, order: pa.array(pd.Categorical(cells, order, ordered=True)),
}


@pytest.mark.parametrize("form", DECLARED)
def test_a_declared_order(form):
    frame, y = homes(0)
    city = DECLARED[form](frame.city.tolist(), ["Paris", "Rome", "Bern", "Oslo"])
    assert LinearRegression().fit({"c": city}, y).term_names_ == ["c=Bern", "c=Oslo"]
    model = LogisticRegression(gamma=1).fit(y.to_numpy(), city)
    as_sorted = LogisticRegression(gamma=1).fit(y, frame.city)
    assert list(model.classes_) == ["Bern", "Oslo", "Rome"]
    assert_allclose(model.predict_proba(y), as_sorted.predict_proba(y), 1e-8)


def test_a_categorical_of_numbers_is_no_slope():
    frame, y = homes(0)
    frame = frame[["columns", "filled"]].astype({"filled": "category"})
    peer = smf.ols("y ~ filled + x", frame.assign(y=y, x=frame["columns"])).fit()
    model = LinearRegression().fit(frame[["filled", "columns"]], y)
    assert_allclose(model.coef_, peer.params.iloc[1:], 1e-10)
    assert_allclose(model.predict(frame.astype(float)), peer.fittedvalues, 1e-10)


@pytest.mark.parametrize(
    ("ours", "formula"),
    [
        (LinearRegression(terms=["x*city"]), "x * city"),
        (LinearRegression(False, terms=["x*city"]), "0 + city + x + x:city"),
        (LinearRegression(baseline={"city": "Rome"}), "x + C(city, Treatment('Rome'))"),
        (LinearRegression(degree=0, terms=["city", "x^-1"]), "city + I(1 / x)"),
    ],
    ids=str,
)
def test_formulas(ours, formula):
    frame, y = homes(1)
    frame = frame.assign(x=frame["columns"] + 5)[["x", "city"]]
    peer, summary = smf.ols(f"y ~ {formula}", frame.assign(y=y)).fit(), ours.fit(frame, y).summary()
    assert_allclose(sorted(summary.coefficients), sorted(peer.params), 1e-9)
    assert_allclose(sorted(summary.std_errors), sorted(peer.bse), 1e-9)


ZONED = pd.Series(pd.date_range("1970-01-02 12:00", periods=3, tz="Etc/GMT-6"))
MONTHS = pd.Series(pd.period_range("1970-01", periods=3, freq="M"))


@pytest.mark.parametrize(
    ("column", "kind", "days"),
    [
        *(
            (wrap(ZONED), "zoned", [1.25, 2.25, 3.25])
            for wrap in (pd.Index, list, pl.Series, pa.array)
        ),
        (MONTHS, "date", [0, 31, 59]),
        (np.arange(3).astype("M8[M]"), "date", [0, 31, 59]),
        (list(np.arange(3).astype("M8[D]")), "date", [0, 1, 2]),
        (pl.Series([0, 1, 5]).cast(pl.Date), "date", [0, 1, 5]),
        (pa.array([0, 1, 5], pa.date32()), "date", [0, 1, 5]),
        (pl.Series([datetime.time(h) for h in (0, 6, 18)]), "time", [0, 0.25, 0.75]),
        (pd.to_timedelta([12, 24, 48], "h"), "duration", [0.5, 1, 2]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_dates(column, kind, days):
    for X in (column, {"t": column}):
        model = LinearRegression().fit(X, days)
        assert model.features_[0].kind == kind
        assert_allclose([model.intercept_, *model.coef_], [0, 1], 0, 1e-12)


@pytest.mark.parametrize("model", [Ridge(), Lowess(), LogisticRegression(gamma=1)], ids=repr)
def test_the_same_index_in_another_order(model):
    frame = pd.DataFrame({"x": [3, 1, 4, 2, 6, 5], "y": [1, 0, 0, 1, 1, 0]})
    other, X, y = frame.sort_values("x"), frame[["x"]], frame.y
    model.fit(X, y)
    for arguments in (
        (other[["x"]], y),
        (other.x, frame[["y"]]),
        (X, {"y": other.y}),
        (X, y, other.x),
        (X.to_numpy(), y, other.x),
        ({"x": other.x}, y),
    ):
        for call in (model.fit, model.score):
            with pytest.raises(DataError, match=r"another order.*by label.*by position"):
                call(*arguments)
    with pytest.raises(DataError, match="column 'z' of X has the same index"):
        model.fit({"x": frame.x, "z": other.x}, y)
    assert model.score(X, y.set_axis(range(10, 16))) == model.score(X, y)


def test_a_series_is_a_column_by_its_name_or_a_row_by_its_labels():
    frame = pd.DataFrame({"b": [7.0, 1, 5], "a": [1.0, 2, 4], "c": list("xyx")})
    model = LinearRegression().fit(frame.a, 2 * frame.a)
    for other in (frame.b, pl.Series("b", [1.0]), frame[["b", "c"]].iloc[0]):
        with pytest.raises(DataError, match="no column 'a'"):
            model.predict(other)
    assert_allclose(model.predict(frame.iloc[2]), [8.0], strict=True)
    assert_allclose(model.predict(pd.Series([3, 4])), [6, 8])
    model.fit(frame[["a", "c"]], [1, 5, 4])
    assert_allclose(model.predict(frame.iloc[1]), [5.0], strict=True)


def test_repeated_columns_that_the_model_does_not_use():
    model = LinearRegression().fit({"a": [1, 2]}, [2, 4])
    wide = pd.DataFrame([[0, 5, 0]], columns=["b", "a", "b"])
    for table in (wide, pa.table([[0], [5], [0]], names=["b", "a", "b"])):
        assert_allclose(model.predict(table), [10])
    with pytest.raises(DataError, match="two columns named 'a'"):
        model.predict(wide.set_axis(["a", "a", "b"], axis=1))


@pytest.mark.parametrize("model", [Ridge(), LogisticRegression(gamma=1)], ids=repr)
def test_a_query_must_be_run_first(model):
    for query in (pl.LazyFrame({"a": [1, 2]}), duckdb.sql("from range(2)")):
        for arguments in ((query, [0, 1]), ([0, 1], query)):
            with pytest.raises(TypeError, match="has not been run yet"):
                model.fit(*arguments)


@pytest.mark.parametrize("weight", [2, np.float32(2), np.array(2.0)], ids=repr)
def test_one_weight_for_all_rows(weight):
    assert_allclose(Ridge(4).fit([1, 2, 3], [2, 4, 6], weight).coef_, [1])


def test_dates_as_categories_match_in_every_container_and_precision():
    days = pd.to_datetime(["2024-01-31 00:00", "2024-02-29 09:30"] * 2)
    model = LinearRegression(categorical=["day"], baseline={"day": days[1]})
    model.fit(pd.DataFrame({"day": days}), [1, 5, 3, 7])
    assert model.term_names_ == ["day=2024-01-31"]
    kinds = days.as_unit("ns"), days.as_unit("s"), pd.Categorical(days), list(days.to_pydatetime())
    for column in (*kinds, list(map(str, days))):
        assert list(model.predict({"day": column})) == pytest.approx([2, 6, 2, 6])


@pytest.mark.parametrize("form", sorted(FRAMES.keys() - {"records", "masked records"}))
def test_nulls_in_rows_of_weight_zero(form):
    (frame, y), w = homes(0), np.arange(40) % 11
    expected = LinearRegression().fit(frame[w > 0], y[w > 0], w[w > 0])
    frame.loc[w == 0, ["columns", "city", "sold"]] = None
    given = FRAMES[form](frame), y.where(w > 0), w
    model = LinearRegression().fit(*given)
    assert model.features_ == expected.features_
    assert_allclose(model.coef_, expected.coef_, 1e-9)
    assert_allclose(model.score(*given), expected.summary().r_squared, 1e-9)


@pytest.mark.parametrize("form", ARRAYS)
def test_nan_in_arrays_of_weight_zero(form):
    rng, wrap, w = np.random.default_rng(0), ARRAYS[form], np.arange(20.0) % 7
    X, y = rng.normal(size=(20, 2)), np.arange(20.0) % 2
    expected = LogisticRegression().fit(X, y, w).coef_
    X[w == 0], y[w == 0] = np.nan, np.nan
    assert_allclose(LogisticRegression().fit(wrap(X), wrap(y), wrap(w)).coef_, expected, 1e-12)


def test_rows_of_weight_zero_leave_the_index_and_the_types():
    x, y = pd.Series([1.0, 2, 4, 8]), pd.Series([1.0, 3, 2, 5])
    with pytest.raises(DataError, match="another order"):
        Ridge().fit(x, y[::-1], [0, 1, 1, 1])
    times = pl.Series([None, *ZONED])
    order = pl.Series([None, "b", "a", "b"], dtype=pl.Enum(["b", "a"]))
    view = pa.array([None, "u", "v", "v"], pa.string_view())
    t, c, v = Ridge().fit({"t": times, "c": order, "v": view}, y, [0, 1, 1, 1]).features_
    assert (t.kind, c.categories, v.categories) == ("zoned", ("b", "a"), ("u", "v"))


def test_records_and_structs_are_read_by_name():
    frame = pd.DataFrame({"area": [1.0, 2, 3, 4], "age": [2.0, 1, 5, 3]})
    y, other = [9, 20, 26, 38], frame[["age", "area"]]
    model = LinearRegression().fit(frame, y)
    tuples = list(other.itertuples())
    struct = pl.from_pandas(other).to_struct()
    records = list(other.to_records(index=False))
    for rows in (tuples, pd.Series(tuples), struct, struct.to_arrow(), records):
        assert_allclose(model.predict(rows), y)
    assert_allclose(model.predict(pl.DataFrame({"u": [5], "v": [1]}).to_struct()), [50])
    assert_allclose(LinearRegression().fit(struct, y).predict(frame), y)
    spaced = frame.rename(columns={"area": "floor area"})
    assert_allclose(model.fit(spaced, y).predict(spaced.itertuples(index=False)), y)
    Target = collections.namedtuple("Target", "b a")
    both = LinearRegression().fit(frame, {"a": y, "b": frame.age})
    assert both.score(frame, list(map(Target, frame.age, y))) == pytest.approx(1)


def test_arrow_dictionaries_that_outgrow_their_index():
    names = [f"{part}{i}" for part in "ab" for i in range(100)]
    codes = pa.array([0, 99, 0, 50], pa.int8())
    chunks = [pa.DictionaryArray.from_arrays(codes, names[k : k + 100]) for k in (0, 100)]
    table = pa.concat_tables(pa.table({"c": chunk}) for chunk in chunks)
    y, cells = [1, 5, 2, 7, 3, 8, 4, 6], table.to_pydict()
    for w in (None, [0] + [1] * 7):
        assert_allclose(
            Ridge().fit(table, y, w).predict(table), Ridge().fit(cells, y, w).predict(cells)
        )
    clustered = LinearRegression(errors="cluster").fit(range(8), y, groups=table["c"])
    assert clustered.summary().n_clusters == 6
    gapped = [pa.array(part).dictionary_encode("encode") for part in (["a", None], ["b", "a"])]
    with pytest.raises(DataError, match="row 1: column 'c' of X is missing"):
        Ridge().fit({"c": pa.chunked_array(gapped)}, y[:4])


def test_clusters_behind_a_dictionary_that_holds_a_value_twice():
    groups = pa.DictionaryArray.from_arrays(pa.array(range(6)), list("abcabc"))
    model = LinearRegression(errors="cluster").fit(range(6), [1, 5, 9, 2, 5, 9], groups=groups)
    assert model.summary().n_clusters == 3


def test_durations_as_categories_match_in_every_container_and_unit():
    hours = np.array([36, -2, 36, -2], "m8[h]")
    series = pd.Series(hours)
    kinds = hours, hours.astype("m8[ns]"), series.astype("category"), hours.tolist()
    for fitted in kinds:
        model = LinearRegression(categorical=["d"]).fit({"d": fitted}, [1, 5, 3, 7])
        assert model.term_names_ == ["d=1 day, 12:00:00"]
        for column in (*kinds, pl.Series(series), pa.array(series)):
            assert_allclose(model.predict({"d": column}), [2, 6, 2, 6])
    as_before = LinearRegression().fit({"d": list(map(str, hours))}, [1, 5, 3, 7])
    assert_allclose(as_before.predict({"d": series}), [2, 6, 2, 6])


@pytest.mark.parametrize("months", [MONTHS, MONTHS.astype("category")], ids=["periods", "declared"])
def test_a_lone_period_as_a_category(months):
    frame = pd.DataFrame({"month": months})
    model = LinearRegression(categorical=["month"]).fit(frame, [3, 1, 4])
    assert_allclose(model.predict({"month": pd.Period("1970-02")}), [1])


def test_integers_of_128_bits():
    ids = pl.Series([2**100 + k for k in (0, 1, 2, 0, 1, 2)], dtype=pl.Int128)
    x, y = (
        pl.Series([1, 2, 3, 4, 5, 7], dtype=pl.Int128),
        pl.Series([0, 1, 0, 0, 1, 1], dtype=pl.Int128),
    )
    model = LogisticRegression(errors="cluster").fit(pl.DataFrame({"x": x}), y, x, groups=ids)
    plain = LogisticRegression().fit(x.to_list(), y.to_list(), x.to_list())
    assert_allclose(model.predict_proba(x), plain.predict_proba(x.to_list()))
    assert model.summary().n_clusters == 3


def test_a_period_in_one_row():
    frame = pd.DataFrame({"month": MONTHS, "x": [1, 0, 0]})
    for fitted in (frame, frame.to_dict("records")):
        model = LinearRegression().fit(fitted, [5, 31, 59])
        for row in (frame.iloc[1], {"month": MONTHS[1], "x": 0}, [[MONTHS[1], 0]]):
            assert_allclose(model.predict(row), [31])


@pytest.mark.parametrize("form", sorted(FRAMES.keys() - {"records", "masked records"}))
def test_gaps_are_dropped_from_any_frame(form):
    frame, y = homes(0)
    frame, rows = frame.assign(price=y), np.arange(40)
    expected = LinearRegression().fit(frame[rows > 3], "price")
    for k, name in enumerate(["columns", "city", "sold", "price"]):
        frame[name] = frame[name].where(rows != k)
    model = LinearRegression(missing="drop").fit(FRAMES[form](frame), "price")
    assert model.features_ == expected.features_
    assert_allclose(model.coef_, expected.coef_, 1e-9)
    assert list(np.isnan(model.predict(FRAMES[form](frame)))) == list(rows < 3)


@pytest.mark.parametrize("form", ARRAYS)
def test_gaps_are_dropped_from_any_array(form):
    X, y = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200.0) % 2
    expected = LogisticRegression().fit(X[2:], y[2:]).coef_
    X[0, 1] = y[1] = np.nan
    model = LogisticRegression(missing="drop").fit(ARRAYS[form](X), ARRAYS[form](y))
    assert_allclose(model.coef_, expected, 1e-5)
    assert model.predict(X)[0] is None


def test_dropping_hides_no_index_in_another_order():
    x, y = pd.Series([1.0, np.nan, 4, 8]), pd.Series([1.0, 3, 2, 5])
    with pytest.raises(DataError, match="another order"):
        Ridge(missing="drop").fit(x, y[::-1])


def test_the_tables_of_purefit_go_into_frames():
    table = read_csv(io.StringIO("c,x,day\na,1.5,2024-01-31\n,NA,2024-01-05\na,2,2024-02-01\n"))
    assert pl.DataFrame(table).to_dict(as_series=False) == table
    assert pd.DataFrame(table).x.sum() == 3.5
    summary = LinearRegression().fit([1, 2, 3], [2, 4, 7]).summary()
    assert list(pd.DataFrame(summary.table()).coef) == summary.coefficients
