"""Spline terms, against a truncated power basis in exact arithmetic."""

import math
import random
from fractions import Fraction

import pytest

import purefit
from purefit import DataError, LinearRegression, audit, reference

pytestmark = pytest.mark.usefixtures("backend")
RNG = random.Random(0)
AGE = [RNG.randint(18, 80) for _ in range(61)]
TABLE = {"age": AGE, "g": [RNG.choice("ab") for _ in AGE]}
Y = [round(20 + 9 * math.sin(age / 12) + RNG.gauss(0, 1)) for age in AGE]
QUERIES = [-100, 10, 25, 50, 79, 95, 1000]


def natural_basis(x, knots):
    """That of Hastie, Tibshirani and Friedman, equation 5.4."""

    def d(knot):
        return Fraction(max(x - knot, 0) ** 3 - max(x - knots[-1], 0) ** 3, knots[-1] - knot)

    return [Fraction(x), *(d(knot) - d(knots[-2]) for knot in knots[:-2])]


def exact_predictions(x, y, knots, queries):
    first, *c = reference.least_squares(
        [natural_basis(a, knots) for a in x], list(map(Fraction, y))
    )
    return [float(first + sum(a * b for a, b in zip(c, natural_basis(q, knots)))) for q in queries]


@pytest.mark.parametrize("df", [1, 2, 4, 6])
@pytest.mark.parametrize("others", [{}, {"degree": 0}, {"degree": 0, "terms": ["x1"]}])
@pytest.mark.parametrize("start", [0, 1_700_000_000_000])
def test_the_fit_is_that_of_a_natural_spline_with_knots_at_the_quantiles(df, others, start):
    expected = exact_predictions(AGE, Y, sorted(AGE)[:: 60 // df], QUERIES)
    model = LinearRegression(**others | {"terms": [f"spline(x1, {df})", *others.get("terms", [])]})
    model.fit([start + age for age in AGE], Y)
    assert model.predict([start + q for q in QUERIES]) == pytest.approx(expected, rel=1e-11)
    assert len(model.coef_) == df


def test_tied_quantiles_give_way_to_those_of_the_distinct_values():
    x, y = [0] * 30 + [1, 2, 4, 8], [1, 2] * 15 + [3, 1, 4, 9]
    model = LinearRegression(terms=["spline(x1, 2)"]).fit(x, y)
    assert model.predict([3]) == pytest.approx(exact_predictions(x, y, [0, 2, 8], [3]))
    with pytest.raises(DataError, match="5 distinct values allow at most 4 degrees of freedom"):
        LinearRegression(terms=["spline(x1, 5)"]).fit(x, y)


def test_a_spline_times_a_category_is_a_curve_for_each_and_one_row_of_anova():
    both = ["spline(age, 3)", "spline(age, 3)*g"]
    model = LinearRegression(terms=both).fit(TABLE, Y)
    for group in "ab":
        x, y = zip(*((a, v) for a, g, v in zip(*TABLE.values(), Y) if g == group))
        expected = exact_predictions(x, y, sorted(AGE)[::20], QUERIES)
        new = {"age": QUERIES, "g": [group] * len(QUERIES)}
        assert model.predict(new) == pytest.approx(expected)
        alone = LinearRegression(terms=both[1:]).fit(TABLE, Y)
        assert alone.predict(new) == pytest.approx(expected)
    tests = model.summary().anova()
    assert dict(zip(tests["term"], tests["df"])) == {"g": 1, both[0]: 3, both[1]: 3}
    assert model.summary().test("g * spline(age,3)")[1] == pytest.approx(tests["p_value"][-1])


@pytest.mark.parametrize(
    "name",
    [
        *("Ridge", "Lasso", "GradientDescentRegressor", "LogisticRegression", "PoissonRegression"),
        *("GammaRegression", "RobustRegression", "QuantileRegression"),
    ],
)
def test_every_model_takes_a_spline_and_keeps_its_knots(name, tmp_path):
    y = [v % 2 for v in Y] if name == "LogisticRegression" else Y
    model = getattr(purefit, name)(terms=["spline(age, 3)"]).fit(TABLE, y)
    purefit.save(model, tmp_path / "model.json")
    loaded = purefit.load(tmp_path / "model.json")
    assert audit(loaded, TABLE, y).passed
    assert list(loaded.predict(TABLE)) == list(model.predict(TABLE))
    assert loaded.factors_[-1][0].knots == tuple(sorted(AGE)[20::20])


def test_a_stream_keeps_the_knots_of_its_first_piece():
    model = LinearRegression(terms=["spline(x1, 2)"]).partial_fit(AGE[:21], Y[:21])
    for age, y in zip(AGE[21:30], Y[21:30]):
        model.partial_fit([age], [y])
    model.partial_fit(AGE[30:], Y[30:])
    expected = exact_predictions(AGE, Y, sorted(AGE[:21])[::10], QUERIES)
    assert model.predict(QUERIES) == pytest.approx(expected)
    with pytest.raises(ValueError, match="other knots"):
        model.merge(LinearRegression(terms=["spline(x1, 2)"]).fit(AGE[30:], Y[30:]))
    with pytest.raises(ValueError, match="other parameters"):
        model.set_params(terms=["spline(x1, 3)"]).partial_fit(AGE, Y)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        (["spline(age)"], "degrees of freedom, as in"),
        (["spline(age, 3)^2"], "no power or function"),
        (["spline(log(age), 3)"], "no power or function"),
        (["spline(age, 0)"], "needs 1 to 200"),
        (["spline(g, 3)"], "function of a category"),
        (["spline(height, 3)"], "names 'height'"),
        (["spline(age, 3)", "spline(age,3)"], "in the model already"),
    ],
)
def test_what_is_no_spline_is_refused(terms, cause):
    with pytest.raises(ValueError, match=cause):
        LinearRegression(terms=terms).fit(TABLE, Y)
