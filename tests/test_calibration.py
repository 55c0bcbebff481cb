"""`predict_inverse`, against Fieller's formula and against `predict_interval`."""

import math

import pytest

import purefit
from purefit import DataError, LinearRegression
from purefit.reference.distributions import critical_value

pytestmark = pytest.mark.usefixtures("backend")
CONC, AREA = [1, 2, 5, 10, 20, 50, 100], [10.3, 19.8, 51.2, 98.1, 204, 497, 1011]
TABLE = {"conc": CONC, "area": AREA}
CURVES = [{}, {"degree": 2}, {"terms": ["spline(conc, 3)"]}, {"terms": ["sqrt(conc)"]}]


@pytest.mark.parametrize("start", [0, 1.7e9])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("reading", [-50, 300, 1e6])
def test_a_line_has_fiellers_interval(start, sign, reading):
    model = LinearRegression().fit([start + x for x in CONC], [sign * y for y in AREA])
    n, b = len(CONC), sign * model.coef_[0]
    x_mean, d = sum(CONC) / n, reading - sum(AREA) / n
    spread, ts = (
        sum((x - x_mean) ** 2 for x in CONC),
        critical_value(0.9, n - 2) * model.summary().residual_sd,
    )
    a = b * b - ts * ts / spread
    half = ts * math.sqrt(a * (1 + 1 / n) + d * d / spread)
    expected = [x_mean + x for x in (d / b, (b * d - half) / a, (b * d + half) / a)]
    found = model.predict_inverse(sign * reading, 0.9)
    assert [x - start for x in found] == pytest.approx(expected, rel=1e-12, abs=1e-15 * start)


@pytest.mark.parametrize("curve", CURVES, ids=str)
@pytest.mark.parametrize("weights", [None, "conc^-2", [4.0, 0.5, 0.01]], ids=str)
def test_the_prediction_intervals_at_the_ends_just_hold_the_reading(curve, weights, tmp_path):
    purefit.save(
        LinearRegression(**curve).fit(TABLE, "area", weights and "conc^-2"), tmp_path / "m"
    )
    model, readings = purefit.load(tmp_path / "m"), [40, 300, 1200]
    found = model.predict_inverse(
        readings, sample_weight=weights if isinstance(weights, list) else None
    )
    x, lows, highs = ({"conc": list(column)} for column in zip(*found))
    assert model.predict(x) == pytest.approx(readings, rel=1e-13)
    for ends, side in (lows, 1), (highs, 0):
        intervals = model.predict_interval(ends, sample_weight=weights)
        assert [each[side] for each in intervals] == pytest.approx(readings, rel=1e-11)


def test_an_interval_without_an_end_is_infinite():
    weak = LinearRegression().fit([1, 2, 3, 4], [1, 3, 1, 3])
    assert [row[1:] for row in weak.predict_inverse([2, 1000])] == [(-math.inf, math.inf)] * 2
    two_points = LinearRegression().fit([0, 10], [4, 20])
    assert two_points.predict_inverse(12) == (5, -math.inf, math.inf)
    levels_off = LinearRegression(degree=0, terms=["x1^-1"]).fit([1, 2, 4, 8], [0, 5.2, 7.3, 8.8])
    _, low, high = levels_off.predict_inverse(9.8)
    assert 8 < low < math.inf == high


def test_an_exact_fit_has_no_doubt():
    model = LinearRegression(degree=3).fit([-2, -1, 0, 1, 2], [-8, -1, 0, 1, 8])
    assert model.predict_inverse([27, -1e6]) == [pytest.approx((x,) * 3) for x in (3, -100)]


def test_beyond_the_data_a_curve_is_followed_to_its_top():
    x = [0, 1, 2, 3]
    model = LinearRegression(degree=2).fit(x, [25 - (a - 5) ** 2 for a in x])
    assert model.predict_inverse(25 - 1e-6)[0] == pytest.approx(4.999)
    with pytest.raises(DataError, match=r"row 1: no x gives the reading 26: .* no higher than 25"):
        model.predict_inverse([3, 26])


def test_a_turn_among_the_training_rows_is_found_also_in_a_later_piece():
    x = [*range(99, 0, -1), 130]
    y = [-((a - 110) ** 2) for a in x]
    streamed = LinearRegression(degree=2).fit(x[:-1], y[:-1])
    assert streamed.predict_inverse(-400)[0] == pytest.approx(90)
    for model in LinearRegression(degree=2).fit(x, y), streamed.partial_fit(x[-1:], y[-1:]):
        with pytest.raises(DataError, match=r"not monotone: near x = 1(09|10)"):
            model.predict_inverse(-400)


@pytest.mark.parametrize(
    ("X", "y", "weights", "reading", "cause"),
    [
        ([[1, 0], [2, 1], [3, 0], [4, 0]], [1, 2, 3, 5], None, 2, "has 2 features"),
        ({"g": list("abab")}, [1, 2, 3, 5], None, 2, "has a category"),
        ([1, 2, 3], [[1, 1], [2, 2], [4, 3]], None, 2, "one target"),
        ([1, 2, 3], [5, 5, 5], None, 5, "level"),
        ([1, 2, 3], [1, 2, 4], [1, 2, 3], 2, "weight of each reading"),
        ([1, 2, 3], [1, 2, 4], None, [1, math.nan], "row 1"),
    ],
)
def test_what_cannot_be_read_back_is_refused(X, y, weights, reading, cause):
    model = LinearRegression().fit(X, y, weights)
    with pytest.raises(ValueError, match=cause):
        model.predict_inverse(reading)


def test_missing_readings_and_those_on_another_scale():
    model = LinearRegression(missing="drop").fit(TABLE, "log(area)", "conc^-1")
    first, second = model.predict_inverse([None, 4.0])
    assert all(map(math.isnan, first)) and second == model.predict_inverse(4)
    with pytest.raises(DataError, match=r"was fitted to 'log\(area\)'"):
        model.predict_inverse({"area": [300]})


def test_a_weight_that_is_a_term_of_negative_x():
    table = {"x": [-4, -2, -1, 0, 1, 3], "y": [-7.6, -4.2, -1.9, 0.05, 1.98, 6.0]}
    model = LinearRegression().fit(table, "y", "exp(x)")
    _, low, _ = model.predict_inverse(-6)
    assert model.predict_interval({"x": [low]}, sample_weight="exp(x)")[0][1] == pytest.approx(-6)
