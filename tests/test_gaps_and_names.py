"""`missing=`, `unseen=`, and columns by name. The oracle is the fit to a table cleaned by hand."""

import contextlib
import math
import pickle
import random
import sqlite3

import pytest
from oracles import digits, flat

import purefit
import purefit.storage
from purefit import (
    Categorical,
    DataError,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    PoissonRegression,
    Ridge,
    audit,
    export,
)

pytestmark = pytest.mark.usefixtures("backend")
MODELS = [getattr(purefit, name) for name in purefit.storage.MODELS]
CITIES = ["Bern", "Oslo", "Rome"]
NAN = math.nan


def homes(rows=60, seed=0):
    rng = random.Random(seed)
    return {
        "area": [rng.uniform(1, 9) for _ in range(rows)],
        "city": rng.choices(CITIES, [1, 2, 4], k=rows),
        "y": [rng.randrange(1, 3) for _ in range(rows)],
        "w": [rng.uniform(0.5, 2) for _ in range(rows)],
    }


def some(table, rows):
    return {name: [column[i] for i in rows] for name, column in table.items()}


def with_gaps(table):
    """The table with a gap in each column in turn, and the rows that are left."""
    table, spoilt = {name: list(column) for name, column in table.items()}, set()
    for k, (name, gap) in enumerate((n, gap) for n in table for gap in (None, NAN, " ")):
        table[name][3 * k] = gap
        spoilt.add(3 * k)
    return table, [i for i in range(len(table["y"])) if i not in spoilt]


def for_model(make, table):
    return {k: x for k, x in table.items() if k != "city" or make is not purefit.Lowess}


@pytest.mark.parametrize("make", MODELS)
def test_every_model_drops_gaps_and_says_how_many(make, tmp_path):
    whole = for_model(make, homes())
    table, left = with_gaps(whole)
    with pytest.raises(DataError, match='missing="drop"'):
        make().fit(some(table, [0, *left]), "y", "w")
    clean = some(whole, left)
    y, w = clean.pop("y"), clean.pop("w")
    model, expected = make(missing="drop").fit(table, "y", "w"), make().fit(clean, y, w)
    purefit.save(model, tmp_path / "model.json")
    for each in model, purefit.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert (each.summary().n_rows, each.summary().n_dropped) == (len(left), 60 - len(left))
        assert flat(each.predict(clean)) == flat(expected.predict(clean))
        assert each.score(table, "y", "w") == expected.score(clean, y, w)
        assert audit(each, table, "y", "w").passed
    assert expected.summary().n_dropped == 0
    assert "rows dropped" in str(model.summary())
    assert "rows dropped" not in str(expected.summary())
    answers = list(model.predict(table))
    blank = [i for i, x in enumerate(answers) if x is None or x != x]
    assert blank == list(range(0, 9 * len(clean), 3))
    assert [answers[i] for i in left] == list(expected.predict(clean))


def test_every_answer_has_a_blank_of_its_shape():
    table, new = homes(), {"area": [None, 2.0], "city": ["Bern", "Oslo"]}
    X = {"area": table["area"], "city": table["city"]}
    two = LinearRegression(missing="drop").fit(X, {"a": table["y"], "b": table["w"]})
    classes = LogisticRegression(missing="drop").fit(X, table["y"])
    counts = PoissonRegression(missing="drop").fit(X, table["y"])
    smoother = LocallyWeightedRegression(missing="drop").fit(X, table["y"])
    methods = [two.predict, two.predict_interval, smoother.predict_interval, counts.predict]
    methods += [classes.predict_proba, classes.decision_function, classes.predict_interval]
    for method in methods:
        blank, answer = (flat([row]) for row in list(method(new)))
        assert len(blank) == len(answer)
        assert all(map(math.isnan, blank))
        assert answer == flat(method(some(new, [1])))
        assert len(flat(method({"area": NAN, "city": "Bern"}))) == len(answer)
    assert list(classes.predict(some(new, [0, 0]))) == [None, None]
    assert math.isnan(counts.predict({**some(new, [1, 1]), "t": [1, None]}, "t")[1])


def test_only_a_column_that_is_used_drops_a_row():
    table = {**homes(), "note": [None] * 60}
    model = LinearRegression(degree=0, terms=["log(area)"], missing="drop").fit(table, "y")
    assert model.summary().n_dropped == 0
    assert not any(map(math.isnan, model.predict(table)))
    with pytest.raises(DataError, match=r"no rows are left.*'note' of X misses 60"):
        LinearRegression(missing="drop").fit(table, "y")


def test_a_dropped_row_leaves_no_category_and_errors_keep_their_rows():
    table = {"x": [None, 1, 2, 3, 4, 5], "c": list("zababa"), "y": [1, 2, 4, 5, 9, 9]}
    assert LinearRegression(missing="drop").fit(table, "y").term_names_ == ["x", "c=b"]
    table["x"][4] = math.inf
    with pytest.raises(DataError, match=r"row 4: .* is infinite"):
        LinearRegression(missing="drop").fit(table, "y", [1, 0, 1, 1, 1, 1])
    with pytest.raises(DataError, match="X has 3 rows, but y has 2"):
        LinearRegression(missing="drop").fit([1, None, 3], [1, 2])


def test_diagnostics_and_groups():
    table, left = with_gaps({**homes(), "firm": list("uvwxyz") * 10})
    model = LinearRegression(errors="cluster", missing="drop").fit(table, "y", "w", groups="firm")
    expected = LinearRegression(errors="cluster").fit(some(table, left), "y", "w", groups="firm")
    assert model.summary().std_errors == expected.summary().std_errors
    assert audit(model, table, "y", "w", groups="firm").passed
    found = model.diagnostics(table, "y", "w", groups="firm").table()
    assert found.take(left) == expected.diagnostics(some(table, left), "y", "w").table()
    assert all(math.isnan(column[0]) for column in found.values())


@pytest.mark.parametrize("forgetting", [1, 0.9])
@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_is_the_fit_to_its_complete_rows(forgetting, size):
    table, left = with_gaps(homes())
    model = Ridge(missing="drop", unseen="average", forgetting=forgetting)
    for start in range(0, 60, size):
        piece = some(table, range(start, min(start + size, 60)))
        codes = [CITIES.index(c) if c in CITIES else -1 for c in piece["city"]]
        model.partial_fit({**piece, "city": Categorical(codes, CITIES)}, "y", "w")
    expected = Ridge(**model.get_params()).fit(some(table, left), "y", "w")
    new = {"area": [3, 3], "city": ["Oslo", "Lima"]}
    assert digits(model.predict(new), expected.predict(new)) >= 11
    assert model.summary().n_dropped == 60 - len(left)


def test_names_and_terms():
    table = homes()
    X, y = {"area": table["area"], "city": table["city"], "y": table["y"]}, table["w"]
    weights = [x**-2 for x in table["area"]]
    expected = LinearRegression().fit(X, list(map(math.log, y)), weights)
    rows = [dict(zip(table, row)) for row in zip(*table.values())]
    for given in table, rows, iter(rows):
        model = LinearRegression().fit(given, "log(w)", "area^-2")
        assert model.term_names_ == expected.term_names_
        assert digits(model.coef_, expected.coef_) >= 13
    with pytest.raises(DataError, match="y names 'price', but X has 'area', 'city'"):
        LinearRegression().fit(table, "price")
    with pytest.raises(DataError, match="the columns of X have no names"):
        LinearRegression().fit([[1, 2], [3, 5]], "price")
    with pytest.raises(DataError, match="no feature"):
        LinearRegression().fit({"y": y}, "y")


@pytest.mark.parametrize("name", ["missing", "unseen"])
def test_a_wrong_choice(name):
    with pytest.raises(ValueError, match=f"{name} must be 'error' or"):
        LinearRegression(**{name: "skip"}).fit([1, 2], [1, 2])


@pytest.mark.parametrize(
    ("make", "method"),
    [
        (lambda **k: LinearRegression(terms=["area*city"], **k), "predict"),
        (lambda **k: LinearRegression(fit_intercept=False, **k), "predict"),
        (LogisticRegression, "decision_function"),
        (lambda **k: LocallyWeightedRegression(0.7, **k), "predict"),
    ],
)
@pytest.mark.parametrize("baseline", CITIES)
def test_an_unseen_category_has_the_mean_effect_by_weight(make, method, baseline, tmp_path):
    table = homes()
    purefit.save(make(baseline={"city": baseline}).fit(table, "y", "w"), tmp_path / "model.json")
    answer = getattr(purefit.load(tmp_path / "model.json").set_params(unseen="average"), method)
    each = answer({"area": [4] * 60, "city": table["city"]})
    mean = sum(w * x for w, x in zip(table["w"], each)) / sum(table["w"])
    found = answer({"area": [4, 4], "city": ["Lima", table["city"][0]]})
    assert list(found) == pytest.approx([mean, each[0]], rel=1e-11)


def test_all_unseen_categories_are_named_at_once():
    model = Ridge().fit({"a": list("pq"), "b": list("uv")}, [1, 2])
    with pytest.raises(DataError, match=r"""row 1: .*'r'.*'s'.*'w'.*unseen="average"""):
        model.predict({"a": list("prs"), "b": list("uvw")})
    for gap in None, "":
        with pytest.raises(DataError, match="missing"):
            model.set_params(unseen="average").predict({"a": [gap], "b": ["u"]})


def test_the_exports_answer_alike():
    model = LogisticRegression(terms=["area*city"], missing="drop", unseen="average")
    model.fit(homes(), "y", "w")
    rows = [(2.0, "Oslo"), (3.0, "Lima"), (None, "Bern"), (1.0, None), (1.0, "")]
    expected = [p for _, p in model.predict_proba(dict(zip(["area", "city"], zip(*rows))))]
    exec(export(model, "python"), module := {})
    assert [module["predict"](*row) for row in rows] == pytest.approx(expected, nan_ok=True)
    database = sqlite3.connect(":memory:")
    database.create_function("exp", 1, lambda x: None if x is None else math.exp(x))
    database.execute("CREATE TABLE t (area, city)")
    database.executemany("INSERT INTO t VALUES (?, ?)", rows)
    found = [x for (x,) in database.execute(f"SELECT {export(model, 'sql')} FROM t")]
    database.close()
    assert found == pytest.approx([*expected[:2], None, None, None])


def test_several_targets_by_name_and_a_target_on_another_scale():
    table = homes()
    model = LinearRegression().fit(table, ["y", "w"])
    assert model.coef_[1] == pytest.approx(
        LinearRegression().fit(some(table, range(60)), ["w", "y"]).coef_[0]
    )
    assert model.evaluate(table, ["y", "w"]).targets == ["y", "w"]
    model = LinearRegression().fit(table, "log(w)")
    for method in model.evaluate, model.partial_fit:
        with pytest.raises(DataError, match=r"y is 'w', but the model was fitted to 'log\(w\)'"):
            method(table, "w")


def test_neither_a_padded_cell_nor_a_swapped_column_is_averaged():
    model = LinearRegression(unseen="average").fit({"c": list("aabb"), "y": [1, 2, 5, 6]}, "y")
    exec(export(model, "python"), module := {})
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        (in_sql,) = database.execute(
            f"SELECT {export(model, 'sql')} FROM (SELECT 'a ' AS c)"
        ).fetchone()
    assert [*model.predict({"c": ["a "]}), module["predict"]("a "), in_sql] == pytest.approx(
        [1.5] * 3
    )
    with pytest.raises(DataError, match="the right column"):
        model.predict({"c": [2.5]})


def test_merge_counts_the_dropped_rows_of_a_model_that_has_no_others():
    empty = LinearRegression(missing="drop").partial_fit([None, None], [1, 2])
    full = LinearRegression(missing="drop").fit([1, 2, 3, None], [1, 2, 4, 5])
    assert [m.summary().n_dropped for m in (empty.merge(full), full.merge(empty), full)] == [
        3,
        3,
        1,
    ]
