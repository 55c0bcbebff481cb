"""Plots and the progress bar."""

import io
import random
import re
import sys
from xml.etree import ElementTree

import pytest
from cli_support import ENGEL, STACKLOSS, run, write

from purefit.cli import messages
from purefit.plots.axes import axis_for
from purefit.plots.svg import Panel

SVG = "{http://www.w3.org/2000/svg}"


def plot(folder, table, *flags):
    path = folder / "fit.svg"
    result = run("fit", table, "--plot", path, *flags)
    assert result.status == 0, result.err
    return ElementTree.parse(path).getroot()


def titles(root):
    return [text.text for text in root.iter(SVG + "text") if text.get("font-weight")]


def dots(panel):
    paths = "".join(p.get("d") for p in panel.iter(SVG + "path") if p.get("stroke-linecap"))
    return [(float(x), float(y)) for x, y in re.findall(r"M(\S+) (\S+?)h0", paths)]


@pytest.mark.parametrize(
    ("table", "flags", "expected"),
    [
        (ENGEL, [], ["Data and fit, with 95% confidence band", "Residuals"]),
        (ENGEL, ["--model", "lowess"], ["Data and fit, with 95% confidence band", "Residuals"]),
        (ENGEL, ["--model", "gd"], ["Data and fit", "Residuals", "Loss during descent"]),
        (STACKLOSS, [], ["Predicted against actual", "Residuals"]),
        (STACKLOSS, ["--target", "3,4"], ["Predicted against actual", "Residuals"] * 2),
    ],
)
def test_panels(tmp_path, table, flags, expected):
    assert titles(plot(tmp_path, table, *flags)) == expected


@pytest.mark.parametrize(("classes", "panels"), [("ab", 2), ("abc", 6)])
def test_a_classifier_shows_probabilities(tmp_path, classes, panels):
    text = "x,kind\n" + "".join(f"{x},{classes[x % len(classes)]}\n" for x in range(12))
    root = plot(tmp_path, write(tmp_path, text), "--model", "logistic")
    assert len(titles(root)) == panels
    assert "P(kind=b)" in root.itertext()


@pytest.mark.parametrize(
    ("flags", "paths"),
    [
        ("--model lasso --alpha auto", 3),
        ("--model ridge --alpha auto --target 3,4", 4),
        ("--model poisson --gamma auto --exposure acidconc", 2),
    ],
)
def test_a_tuned_penalty_shows_its_path_and_marks_the_least_error(tmp_path, flags, paths):
    root = plot(tmp_path, STACKLOSS, *flags.split())
    *_, left, right = root.iter(SVG + "g")
    assert titles(left) == ["Coefficient paths"]
    assert len(left.findall(SVG + "polyline")) == paths + 1
    assert "airflow" in left.itertext()
    errors, guide = (
        list(map(float, p.get("points").split())) for p in right.iter(SVG + "polyline")
    )
    height = dict(zip(errors[::2], errors[1::2]))  # from the top
    assert height[guide[0]] == max(height.values())


def test_points_and_curve_lie_where_the_ticks_say(tmp_path):
    table = write(tmp_path, "x,y,w\n0,100,1\n2,104,1\n6,112,1\n50,0,0\n")
    panel = plot(tmp_path, table, "--weights", "w").find(SVG + "g")
    ticks = {text.text: text for text in panel.iter(SVG + "text")}
    places = [("0", "100"), ("2", "104"), ("6", "112")]
    expected = [(float(ticks[x].get("x")), float(ticks[y].get("y")) - 4) for x, y in places]
    assert dots(panel) == [pytest.approx(point) for point in expected]
    curve = list(map(float, panel.find(SVG + "polyline").get("points").split()))
    assert curve[:2] + curve[-2:] == pytest.approx([*expected[0], *expected[-1]])


def test_names_stay_text(tmp_path):
    root = plot(tmp_path, write(tmp_path, "<script>a</script>,b&\x1b\n1,2\n2,5\n"))
    assert {"<script>a</script>", "b&\\x1b"} <= set(root.itertext())


def test_many_points_make_a_small_file_that_keeps_outliers():
    rng = random.Random(0)
    xs, ys = ([rng.random() for _ in range(100_000)] + [1.2] for _ in "xy")
    panel = Panel("", axis_for("x", [xs]), axis_for("y", [ys]))
    panel.dots(xs, ys)
    text = panel.render()
    assert len(text) < 80_000
    across = sorted(float(x) for x in re.findall(r"M(\S+) \S+?h0", text))
    assert across[-1] - across[-2] > 50


def test_long_labels_still_give_a_scale():
    stamps = axis_for("t", [[1.75e12 - 45_000, 1.75e12 + 45_000]])
    assert Panel("", stamps, axis_for("y", [[0, 1]])).render().count(",000<") >= 2


@pytest.mark.parametrize("seed", range(3))
def test_ticks_differ_and_tell_their_value_at_any_scale(seed):
    rng = random.Random(seed)
    for _ in range(300):
        low = rng.choice([0, 1, -1]) * 10 ** rng.uniform(-250, 250)
        high = low + rng.choice([0, abs(low) or 1]) * 10 ** rng.uniform(-17, 3)
        axis = axis_for("x", [[low, high]])
        ticks = axis.ticks(7)
        assert 2 <= len({tick.label for tick in ticks}) == len(ticks) <= 8
        for value, label in ticks:
            error = float(label.replace(",", "")) - value
            assert abs(error) < 0.02 * (axis.high - axis.low)


@pytest.mark.parametrize(
    ("kind", "ends", "labels"),
    [
        ("date", [0, 1096], ["1970", "1971", "1972", "1973"]),
        ("date", [0, 90], ["1970-01", "1970-02", "1970-03", "1970-04"]),
        ("date", [0, 2.9], ["1970-01-01", "1970-01-02", "1970-01-03", "1970-01-04"]),
        ("time", [0.25, 0.5], ["06:00", "08:00", "10:00", "12:00"]),
    ],
)
def test_dates_get_calendar_ticks(kind, ends, labels):
    assert [tick.label for tick in axis_for("", [ends], kind).ticks(4)] == labels


@pytest.mark.parametrize(
    ("is_terminal", "patience", "is_shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_the_bar_is_for_long_work_on_a_terminal(monkeypatch, is_terminal, patience, is_shown):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda self: is_terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(messages, "PATIENCE", patience)
    with messages.progress_bar("fitting") as update:
        update(0.5)
    bar = "fitting [##########..........]  50%"
    assert screen.getvalue() == (f"\r{bar}\r{' ' * (len(bar) + 2)}\r" if is_shown else "")
