"""Put every model through its paces: `python every_model.py PACKAGE`.

It needs only the standard library, so it runs wherever a copy of purefit does. It fails on a wrong
answer, and otherwise prints the backend and the file of the copy that it used.
"""

import importlib
import json
import math
import os
import pickle
import sys
import tempfile

X = [i / 4 for i in range(41)]
LINE = [2 * x + 1 for x in X]
#: Symmetric about x = 5, so that is where the classes meet. They overlap, so the fit is finite.
LABELS = ["high" if (x > 5) != (abs(x - 5) == 0.5) else "low" for x in X if x != 5]
QUERIES = [2.1, 7.3]
SPREAD = sum((x - 5) ** 2 for x in X)


def on_line(slope):
    """Every fit passes through the mean, and a penalty only flattens it."""
    return [11 + slope * (x - 5) for x in QUERIES]


#: The class, its parameters, and the answers at the queries.
REGRESSORS = [
    ("LinearRegression", {"degree": 2, "terms": ["sin(x1)"]}, on_line(2)),
    ("Ridge", {"alpha": SPREAD}, on_line(1)),
    ("Lasso", {"alpha": SPREAD / len(X) / 2}, on_line(1.5)),
    ("ElasticNet", {"alpha": SPREAD / len(X), "l1_ratio": 0.5}, on_line(1)),
    ("GradientDescentRegressor", {"alpha": 3 * SPREAD}, on_line(0.5)),
    ("RobustRegression", {"terms": ["spline(x1, 3)"]}, on_line(2)),
    ("QuantileRegression", {"quantile": 0.9}, on_line(2)),
    ("LocallyWeightedRegression", {}, on_line(2)),
    ("Lowess", {"iterations": 0}, on_line(2)),
]


def fitted(package):
    """Each model, once its answers have been checked."""
    for name, parameters, expected in REGRESSORS:
        model = getattr(package, name)(**parameters).fit(X, LINE)
        for found, wanted in zip(model.predict(QUERIES), expected):
            assert math.isclose(found, wanted, rel_tol=1e-8), (name, found, wanted)
        yield model
    for name in "PoissonRegression", "NegativeBinomialRegression", "GammaRegression":
        model = getattr(package, name)().fit(X, [2**x for x in X])
        assert math.isclose(model.predict([3])[0], 8, rel_tol=1e-8)
        yield model
    model = package.LogisticRegression().fit([x for x in X if x != 5], LABELS)
    assert model.predict(QUERIES) == ["low", "high"]
    assert math.isclose(model.predict_proba([5])[0][0], 0.5, rel_tol=1e-8)
    yield model


def exercise(name, storage=True):
    package, seen = importlib.import_module(name), set()
    for model in fitted(package):
        seen.add(type(model).__name__)
        assert type(model).__name__ in str(model.summary())
        copies = [pickle.loads(pickle.dumps(model))]
        if storage:
            with tempfile.TemporaryDirectory() as folder:
                package.save(model, os.path.join(folder, "model.json"))
                copies.append(package.load(os.path.join(folder, "model.json")))
        for copy in copies:
            assert type(copy) is type(model)
            assert copy.predict(QUERIES) == model.predict(QUERIES)
            assert str(copy.summary()) == str(model.summary())
    if storage:  # Without it, not every public name is there.
        assert seen == {x for x in package.__all__ if hasattr(getattr(package, x), "fit")}
    return {"backend": package.backend(), "file": package.__file__}


if __name__ == "__main__":
    print(json.dumps(exercise(sys.argv[1])))
