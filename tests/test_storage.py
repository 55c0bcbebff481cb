"""Saving, loading and pickling."""

import copy
import functools
import json
import math
import operator
import os
import pickle
import random
import traceback
from pathlib import Path

import pytest
from oracles import coefficients, digits, distance, flat, labelled, weights

import purefit
from purefit import (
    GradientDescentRegressor,
    Lasso,
    LinearRegression,
    LocallyWeightedRegression,
    LogisticRegression,
    Lowess,
    Ridge,
)

pytestmark = pytest.mark.usefixtures("backend")
SAVED = Path(__file__).parent / "saved"
CASES = {
    "linear": (LinearRegression(degree=2, terms=("sin(x1)*x2",)), 2, 2),
    "cancelling": (LinearRegression(fit_intercept=False), 2, 2),
    "ridge": (Ridge("auto"), 2, 2),
    "wide": (Ridge(), 70, 2),
    "lasso": (Lasso(0.05), 3, 2),
    "elastic net": (purefit.ElasticNet("auto", standardize=True, positive=True), 3, 2),
    "positive": (Ridge(positive=True, standardize=True, fit_intercept=False), 3, 2),
    "poisson": (purefit.PoissonRegression(), 2, 4),
    "robust": (purefit.RobustRegression(terms=["spline(x1, 3)"]), 2, 4),
    "quantile": (purefit.QuantileRegression(0.3), 2, 4),
    "descent": (GradientDescentRegressor(), 2, 2),
    "logistic": (LogisticRegression(), 2, 2),
    "softmax": (LogisticRegression("l1", gamma=1), 2, 3),
    "local": (LocallyWeightedRegression([1.0, 2.0], degree=2), 2, 2),
    "lowess": (Lowess(), 1, 4),
}


def fitted(name):
    model, m, classes = CASES[name]
    X, y = labelled(0, 30, m, classes)
    X = [[x + 1e7 * (name == "cancelling") for x in row] for row in X]
    return copy.copy(model).fit(X, y, weights(0, 30)), X


def answers(model, X):
    return flat(getattr(model, "predict_proba", model.predict)(X))


@pytest.mark.parametrize("name", CASES)
def test_a_model_comes_back_whole(name, tmp_path):
    (model, X), path = fitted(name), tmp_path / "model.json"
    purefit.save(model, path)
    for again in (purefit.load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert answers(again, X) == answers(model, X)
        assert str(again.summary()) == str(model.summary())
        purefit.save(again, tmp_path / "again.json")
        assert (tmp_path / "again.json").read_text() == path.read_text()
    with purefit.use_backend("python"):
        assert distance(answers(purefit.load(path), X), answers(model, X)) < 1e-10


@pytest.mark.parametrize("name", json.loads((SAVED / "answers.json").read_text()))
def test_files_of_format_1_still_open(name):
    """Never regenerate these files: they stand for those that users have saved."""
    expected = json.loads((SAVED / "answers.json").read_text())[name]
    model = purefit.load(SAVED / f"{name}.json")
    assert type(model).__name__ == name
    assert distance(answers(model, expected["X"]), expected["answers"]) < 1e-12
    assert model.summary().n_rows == 12


WHOLE = json.loads((SAVED / "whole_answers.json").read_text())


@pytest.mark.filterwarnings("ignore::purefit.RankWarning")
@pytest.mark.parametrize("name", WHOLE)
def test_models_of_format_1_are_whole(name, tmp_path):
    """The answers are those of 0.1.0: for three new rows, and after it had learnt them too."""
    expected, path = WHOLE[name], SAVED / name
    old = pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else purefit.load(path)
    figures = dict(expected["summary"])
    if "weight" in expected:  # The BIC of a classifier counted the rows, and not their weight.
        figures["bic"] += len(figures["coefficients"]) * math.log(
            expected["weight"] / figures["n_rows"]
        )
    purefit.save(old, tmp_path / "again.json")
    for model in (old, purefit.load(tmp_path / "again.json")):
        assert distance(answers(model, expected["X"]), expected["answers"]) < 1e-12
        summary = model.summary()
        for figure, value in figures.items():
            for found, was in zip(flat(getattr(summary, figure)), flat(value)):
                assert math.isnan(found) if math.isnan(was) else digits(found, was) >= 9, figure
        if hasattr(model, "partial_fit"):
            model.partial_fit(expected["X"], expected["y"], expected["w"])
            assert digits(coefficients(model), expected["coefficients_with_these_rows"]) >= 9
            assert model.summary().n_rows == figures["n_rows"] + 3


def places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 3)):
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from places(node[key])


def damage(document, rng):
    """Half of the numbers that are hit stay numbers, so that many a file still loads."""
    node, key = rng.choice(list(places(document)))
    if type(node[key]) in (int, float) and rng.random() < 0.5:
        node[key] = rng.choice([0, 1, -node[key], -1024, 5e-324, 1e300])
    elif rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice([None, -1, 0, 2, 10**400, "x", [], [[]], {}, True, [1.5] * 99])


def uses(model, X, y):
    yield lambda: str(model.summary())
    yield lambda: model.predict(X)
    if hasattr(model, "predict_interval"):
        yield lambda: model.predict_interval(X, kind="confidence")
    if hasattr(model, "partial_fit"):
        yield lambda: model.partial_fit(X, y).predict(X)


def is_explained(error):
    """Whether purefit raised it for the user, and not `math`, `max` or the check of a kernel."""
    origin = traceback.extract_tb(error.__traceback__)[-1]
    return origin.line.startswith("raise ") and "kernel" not in str(error)


@pytest.mark.filterwarnings("ignore::purefit.RankWarning")
@pytest.mark.parametrize("name", [name for name in CASES if name != "wide"])
def test_a_damaged_file_is_refused_or_works_or_explains(name, tmp_path):
    (model, X), path, rng = fitted(name), tmp_path / "model.json", random.Random(name)
    purefit.save(model, path)
    text, refused, answered = path.read_text(), 0, 0
    for _ in range(60):
        document = json.loads(text)
        damage(document, rng)
        path.write_text(json.dumps(document))
        try:
            loaded = purefit.load(path)
        except ValueError as error:
            assert "cannot load the model" in str(error)
            refused += 1
            continue
        for use in uses(loaded, X[:3], [0, 1, 0]):
            try:
                answer = use()
            except ValueError as error:
                assert is_explained(error), document
            except TypeError as error:  # As after `set_params` with such a value.
                assert is_explained(error) and loaded.get_params() != model.get_params()
            else:
                answered += 1
                assert isinstance(answer, str) or len(answer) == 3
                assert isinstance(answer, str) or all(x == x for x in flat(answer))
    assert refused > 25 and answered > 10


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("linear", "rows", 1),
        ("linear", "reduced.covariance.root", []),
        ("linear", "reduced.covariance.shift.0", 1e300),
        ("linear", "reduced.triangle.0.0", 1e300),
        ("linear", "reduced.total_squares.0", -1),
        ("linear_weights", "weight_doublings", -1024),
        ("ridge", "penalty", -2),
        ("ridge", "reduced.ridge.0", -2),
        ("ridge_forgetting", "reduced.weight", 5e-324),
        ("stream", "stream.triangle.0.0", 0),
        ("stream", "stream.triangle.0.0", 1e100),
        ("wide_linear", "data.w.0", 1e308),
        ("logistic", "likelihood.3", 0),
        ("logistic", "covariance.root", []),
        ("poisson_exposure", "weight_doublings", -1024),
        ("lowess_weights", "weight_doublings", -1024),
    ],
)
def test_figures_that_no_fit_can_have_are_refused(name, field, value, tmp_path):
    """Each would divide by 0, overflow or take the root of a negative number, after the load."""
    with pytest.raises(ValueError, match=r"cannot load.* the field fit\..* is missing or wrong"):
        purefit.load(edited(name, field, value, tmp_path))


def test_a_sum_of_squares_too_small_to_divide_is_0(tmp_path):
    summary = purefit.load(edited("linear", "reduced.minimum.0", 5e-324, tmp_path)).summary()
    assert (summary.r_squared, summary.residual_sd) == (1, 0)


def edited(name, field, value, folder):
    document = json.loads((SAVED / "format_2" / f"{name}.json").read_text())
    *way, last = [int(key) if key.isdigit() else key for key in field.split(".")]
    functools.reduce(operator.getitem, way, document["fit"])[last] = value
    (folder / "edited.json").write_text(json.dumps(document))
    return folder / "edited.json"


@pytest.mark.filterwarnings("ignore::purefit.RankWarning")
@pytest.mark.parametrize("weight", [1e-300, 1, 1e307])
@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(positive=True, degree=3),
        LinearRegression(forgetting=1e-200),
        Ridge(1e300, fit_intercept=False),
        LocallyWeightedRegression(),
    ],
    ids=repr,
)
def test_what_is_extreme_but_undamaged_is_not_refused(model, weight, tmp_path):
    model = copy.copy(model).fit([[1e39, 0], [3e39, 0]], [1e-150, 2e-150], [weight, 2 * weight])
    purefit.save(model, tmp_path / "model.json")
    assert purefit.load(tmp_path / "model.json").predict([[2e39, 0]]) == model.predict([[2e39, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ('{"format": 1, "model": "Ri', "damaged"),
        ("\xff\x00\x01", "damaged"),
        ("[1, 2]", "not a purefit model"),
        ('{"format": 4, "model": "Ridge"}', "newer purefit"),
        ('{"format": 1, "model": "save"}', "file.model"),
        ('{"format": 1, "model": NaN}', "NaN"),
        ("[" * 30 + "]" * 30, "nested more than 20"),
        ("[" * 200_000, "nested more than 20"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_what_is_no_model(text, message, tmp_path):
    (tmp_path / "bad.json").write_bytes(text.encode("latin-1"))
    with pytest.raises(ValueError, match=f"bad.json.*{message}"):
        purefit.load(tmp_path / "bad.json")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(purefit.NotFittedError):
        purefit.save(Ridge(), path)
    with pytest.raises(TypeError, match="use pickle"):
        purefit.save(LogisticRegression(gamma=1).fit([1, 2], [(1, 2), (3, 4)]), path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        purefit.save(fitted("linear")[0], path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["model.json"])


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "model.json"
    path.touch(0o600)
    purefit.save(fitted("linear")[0], path)
    assert path.stat().st_mode & 0o777 == 0o600
