"""`plot`: what the pictures show, read back from their SVG."""

import math
import random
import re
import statistics
from xml.etree import ElementTree

import pytest

import purefit
import purefit.storage
from purefit import Lasso, LinearRegression, LogisticRegression, Lowess, PoissonRegression, plot

SVG = "{http://www.w3.org/2000/svg}"


def panels(picture):
    return list(ElementTree.fromstring(picture._repr_svg_()).iter(SVG + "g"))


def title(panel):
    return next(text.text for text in panel.iter(SVG + "text") if text.get("font-weight"))


def dots(panel):
    paths = "".join(p.get("d") for p in panel.iter(SVG + "path") if p.get("stroke-linecap"))
    return [(float(x), float(y)) for x, y in re.findall(r"M(\S+) (\S+?)h0", paths)]


def in_units(panel, points):
    """Points in the units of the axes, by the first and the last tick of each."""
    lines = [p.get("d") for p in panel.iter(SVG + "path") if not p.get("stroke-linecap")]
    ticks = {"v": [], "h": []}
    for line, text in zip(lines, panel.iter(SVG + "text")):
        x, y, way = re.match(r"M(\S+) ([\d.]+)([vh])", line).groups()
        ticks[way].append((float(x if way == "v" else y), float(text.text.replace(",", ""))))

    def value(pixel, way):
        (a, low), *_, (b, high) = ticks[way]
        return low + (pixel - a) * (high - low) / (b - a)

    return [(value(x, "v"), value(y, "h")) for x, y in points]


def spread_ratio(panel):
    """Of the dots in the right third, over those in the left."""
    ys = [y for _, y in sorted(dots(panel))]
    return statistics.pstdev(ys[-len(ys) // 3 :]) / statistics.pstdev(ys[: len(ys) // 3])


def test_right_weights_and_the_right_family_remove_the_funnel():
    rng = random.Random(0)
    x = [rng.uniform(1, 20) for _ in range(900)]
    table = {"x": x, "y": [3 * v + rng.gauss(0, v) for v in x]}
    model = LinearRegression().fit(table, "y", "x^-2")
    assert spread_ratio(panels(plot(model, table, "y"))[1]) > 3
    for kind, k in ("fit", 1), ("diagnostics", 0):
        picture = plot(model, table, "y", kind, sample_weight="x^-2")
        assert spread_ratio(panels(picture)[k]) == pytest.approx(1, abs=0.2)
    counts = [round(rng.gauss(m, m**0.5)) for m in (30 * math.exp(v / 4) for v in x)]
    picture = plot(PoissonRegression().fit(x, counts), x, counts)
    assert spread_ratio(panels(picture)[1]) == pytest.approx(1, abs=0.2)


def test_the_four_panels_hold_the_textbook_figures_and_name_the_worst_row():
    rng = random.Random(1)
    x = [None, *(rng.gauss(0, 1) for _ in range(39))]
    y = [(v or 0) + rng.gauss(0, 1) + 9 * (i == 17) for i, v in enumerate(x)]
    model = LinearRegression(missing="drop").fit(x, y)
    found, s = model.diagnostics(x, y), model.summary().residual_sd
    h, e = found.leverage[1:], found.residuals[1:]
    r = [e_i / (s * math.sqrt(1 - h_i)) for e_i, h_i in zip(e, h)]
    normal = [statistics.NormalDist().inv_cdf((sorted(r).index(v) + 0.5) / 39) for v in r]
    roots = [abs(v) ** 0.5 for v in r]
    expected = [(found.fitted[1:], e), (normal, r), (found.fitted[1:], roots), (h, r)]
    four = panels(plot(model, x, y, "diagnostics"))
    assert len(four) == 4
    for panel, columns in zip(four, expected):
        for shown, exact in zip(zip(*in_units(panel, dots(panel))), columns):
            assert shown == pytest.approx(tuple(exact), abs=(max(exact) - min(exact)) / 500)
        assert "17" in panel.itertext()


def test_a_classifier_has_its_roc_and_calibration():
    rng = random.Random(2)
    X = [[rng.gauss(0, 1), rng.gauss(0, 1)] for _ in range(4000)]
    y = [rng.random() < 1 / (1 + math.exp(-a - b)) for a, b in X]
    model = LogisticRegression().fit(X, y)
    roc, calibration = panels(plot(model, X, y))
    numbers = list(map(float, roc.findall(SVG + "polyline")[-1].get("points").split()))
    points = in_units(roc, zip(numbers[::2], numbers[1::2]))
    area = sum((c - a) * (b + d) / 2 for (a, b), (c, d) in zip(points, points[1:]))
    assert area == pytest.approx(model.evaluate(X, y).auc, abs=0.002)
    assert f"{model.evaluate(X, y).auc:.3f}" in title(roc)
    bins = in_units(calibration, dots(calibration))
    assert len(bins) == 10
    assert all(abs(predicted - observed) < 0.06 for predicted, observed in bins)


def test_a_standardised_path_names_the_terms_that_matter():
    rng = random.Random(3)
    table = {f"tiny{j}": [rng.gauss(0, 1e-6) for _ in range(80)] for j in range(8)}
    table["area"] = [rng.gauss(0, 1000) for _ in range(80)]
    table["y"] = [0.005 * area + rng.gauss(0, 1) for area in table["area"]]
    model = Lasso("auto", standardize=True).fit(table, "y")
    paths, _ = panels(plot(model, table, "y", "path"))
    named = [text for text in paths.itertext() if text in table]
    assert named[-1] == "area"
    assert all(model.coef_[model.term_names_.index(name)] for name in named)
    numbers = list(map(float, paths.findall(SVG + "polyline")[-2].get("points").split()))
    effect = model.path_.coefficients[-1][-1] * statistics.pstdev(table["area"])
    assert in_units(paths, [numbers[-2:]])[0][1] == pytest.approx(effect, abs=0.02)


@pytest.mark.parametrize("name", purefit.storage.MODELS)
@pytest.mark.parametrize("y", [[1, 2, 1, 2, 2, 1] * 2, [2, 1, 2]], ids=len)
def test_every_model_can_be_drawn(name, y, tmp_path):
    table = {"<x>&\x1b": [i // 2 + i for i in range(len(y))], "</svg>": y}
    model = getattr(purefit, name)().fit(table, "</svg>")
    plot(model, table, "</svg>", ["fit", "diagnostics"]).save(tmp_path / "fit.svg")
    root = ElementTree.parse(tmp_path / "fit.svg").getroot()
    assert "<x>&\\x1b" in root.itertext()
    assert not re.search("nan|inf", ElementTree.tostring(root, "unicode"))


def test_a_smoother_alone_and_wrong_requests(tmp_path):
    x, y = list(range(20)), [v % 7 for v in range(20)]
    model = Lowess().fit(x, y)
    picture = plot(model, x, y, residual_panel=False)
    assert list(map(title, panels(picture))) == ["Data and fit, with 95% confidence band"]
    for kind, message in ("path", "has no path"), ("loss", "has no loss"), ("qq", "kind must be"):
        with pytest.raises(ValueError, match=message):
            plot(model, x, y, kind)
    with pytest.raises(TypeError, match="needs the rows"):
        plot(model)
    with pytest.raises(ValueError, match="a plot is SVG"):
        picture.save(tmp_path / "fit.png")
    assert len(panels(plot(LogisticRegression().fit(x, [v % 2 for v in y]), kind="loss"))) == 1
