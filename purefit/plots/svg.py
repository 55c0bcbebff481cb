"""Panels of points, lines and bands, drawn as SVG."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from ..tables.text import printable, width_of
from .axes import Axis, Tick

PANEL_WIDTH, PANEL_HEIGHT = 480, 360
_TOP, _RIGHT, _BOTTOM = 34, 24, 54  # pixels around the frame
_CHARACTER = 7  # pixels, a little over the width of a digit
_BLUE, _ORANGE, _GREY, _GRID, _INK = "#1f6fb2", "#d1590b", "#777", "#e6e6e6", "#222"
COLOURS = (_BLUE, _ORANGE, "#1a8a5a", "#9348b0", "#8a6d00", "#c22f6d")

# More points than this are drawn as one dot per occupied square of a grid. That keeps every
# outlier, and bounds the size of the file.
_MAX_DOTS = 2_000
_SQUARE = 4  # pixels


class Panel:
    def __init__(self, title: str, x: Axis, y: Axis) -> None:
        self.title, self.x, self.y = title, x, y
        self._y_ticks = y.ticks(7)
        self._left = 38 + _CHARACTER * max((len(tick.label) for tick in self._y_ticks), default=0)
        self._width = PANEL_WIDTH - self._left - _RIGHT
        self._height = PANEL_HEIGHT - _TOP - _BOTTOM
        self._marks: list[str] = []
        self._labels: list[str] = []  # They lie above all the marks.
        self._labelled: list[tuple[float, float]] = []  # Where those of points are.

    def dots(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        if len(xs) <= _MAX_DOTS:
            self._dots(self._points(xs, ys), 5, 0.55)
            return
        columns = (int(self._across(x) / _SQUARE) for x in xs)
        squares = Counter(zip(columns, (int(self._down(y) / _SQUARE) for y in ys)))
        fullest = max(squares.values())
        shades: dict[int, list[str]] = {}
        for (column, row), count in squares.items():
            centre = f"{(column + 0.5) * _SQUARE:.0f} {(row + 0.5) * _SQUARE:.0f}"
            shades.setdefault(round(4 * (count / fullest) ** 0.5), []).append(centre)
        for shade, centres in sorted(shades.items()):
            self._dots(centres, _SQUARE + 0.5, 0.3 + 0.17 * shade)

    def line(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        self._line(xs, ys, f'stroke="{_ORANGE}" stroke-width="2" stroke-linejoin="round"')

    def faint_line(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        self._line(xs, ys, 'stroke="#bbb" stroke-width="1.5"')

    def named_line(
        self, xs: Sequence[float], ys: Sequence[float], name: str, owner: str, rank: int
    ) -> None:
        """A line in the colour of its rank, with its name in a list at the right, away from 0."""
        colour = COLOURS[rank]
        self._line(xs, ys, f'stroke="{colour}" stroke-width="2"')
        top = _TOP if self.y.share(0) < 0.5 else _TOP + self._height - 15 * len(COLOURS) - 8
        x, y = self._left + self._width - 6, top + 15 * (rank + 1)
        text = _text(x, y, _fitted(name, 180), f'text-anchor="end" fill="{colour}"')
        after = f'<tspan font-style="italic">{escape(_fitted(owner, 90))}</tspan>' if owner else ""
        self._labels.append(text.removesuffix("</text>") + after + "</text>")

    def label(self, x: float, y: float, text: str) -> None:
        """Name a point, on the side that has more room, and clear of the labels so far."""
        side = -1 if self.x.share(x) > 0.5 else 1
        across, down = self._across(x) + 6 * side, self._down(y) + 4
        step = 12 if self.y.share(y) > 0.5 else -12
        while any(abs(down - b) < 12 and abs(across - a) < 60 for a, b in self._labelled):
            down += step
        self._labelled.append((across, down))
        anchor = "end" if side < 0 else "start"
        self._labels.append(_text(across, down, _fitted(text, 120), f'text-anchor="{anchor}"'))

    def guide(self, xs: Sequence[float], ys: Sequence[float]) -> None:
        self._line(xs, ys, f'stroke="{_INK}" stroke-dasharray="5 4"')

    def zero_line(self) -> None:
        self.guide([self.x.low, self.x.high], [0, 0])

    def diagonal(self) -> None:
        """The line y = x, as far as both axes reach."""
        ends = [max(self.x.low, self.y.low), min(self.x.high, self.y.high)]
        self.guide(ends, ends)

    def band(self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float]) -> None:
        outline = " ".join(self._points(xs, lows) + self._points(xs, highs)[::-1])
        self._marks.append(f'<polygon points="{outline}" fill="{_ORANGE}" fill-opacity="0.2"/>')

    def render(self) -> str:
        middle_x, middle_y = self._left + self._width / 2, _TOP + self._height / 2
        frame = f'x="{self._left}" y="{_TOP}" width="{self._width}" height="{self._height}"'
        turned = f'transform="rotate(-90 20 {middle_y:g})"'
        parts = [
            *self._grid(),
            f'<rect {frame} fill="none" stroke="{_GREY}"/>',
            *self._marks,
            *self._labels,
            _text(middle_x, _TOP - 12, _fitted(self.title, self._width), 'font-weight="bold"'),
            _text(middle_x, PANEL_HEIGHT - 14, _fitted(self.x.label, self._width)),
            _text(20, middle_y, _fitted(self.y.label, self._height), turned),
        ]
        return "\n".join(parts)

    def _grid(self) -> Iterable[str]:
        for value, label in self._x_ticks():
            x = self._across(value)
            yield f'<path d="M{x:.1f} {_TOP}v{self._height}" stroke="{_GRID}"/>'
            yield _text(x, _TOP + self._height + 17, label)
        for value, label in self._y_ticks:
            y = self._down(value)
            yield f'<path d="M{self._left} {y:.1f}h{self._width}" stroke="{_GRID}"/>'
            yield _text(self._left - 6, y + 4, label, 'text-anchor="end"')

    def _x_ticks(self) -> list[Tick]:
        """As many ticks as leave room for their labels: a wider step, or else only some steps."""
        wider = [self.x.ticks(most) for most in range(8, 2, -1)]
        thinned = [wider[0][::stride] for stride in (2, 3, 4)]
        for ticks in wider + thinned:
            shown = [tick for tick in ticks if self._label_ends(tick)[1] < PANEL_WIDTH]
            ends = list(map(self._label_ends, shown))
            if len(ends) > 1 and all(a[1] + _CHARACTER < b[0] for a, b in zip(ends, ends[1:])):
                return shown
        return wider[0][:1]

    def _label_ends(self, tick: Tick) -> tuple[float, float]:
        middle, half = self._across(tick.value), _CHARACTER * (len(tick.label) + 1) / 2
        return middle - half, middle + half

    def _dots(self, points: Iterable[str], size: float, opacity: float) -> None:
        path = "".join(f"M{point}h0" for point in points)  # a round cap makes each one a dot
        style = f'stroke-width="{size:g}" stroke-opacity="{opacity:.2f}" stroke-linecap="round"'
        self._marks.append(f'<path d="{path}" stroke="{_BLUE}" {style}/>')

    def _line(self, xs: Sequence[float], ys: Sequence[float], style: str) -> None:
        points = " ".join(self._points(xs, ys))
        self._marks.append(f'<polyline points="{points}" fill="none" {style}/>')

    def _points(self, xs: Sequence[float], ys: Sequence[float]) -> list[str]:
        return [f"{self._across(x):.1f} {self._down(y):.1f}" for x, y in zip(xs, ys)]

    def _across(self, x: float) -> float:
        return self._left + self._width * self.x.share(x)

    def _down(self, y: float) -> float:
        return _TOP + self._height * (1 - self.y.share(y))


def figure(title: str, panels: Sequence[Panel]) -> str:
    """An SVG document with the panels in rows of two."""
    width, height = min(len(panels), 2) * PANEL_WIDTH, (len(panels) + 1) // 2 * PANEL_HEIGHT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" '
        f'text-anchor="middle" fill="{_INK}">',
        f"<title>{escape(printable(title))}</title>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for index, panel in enumerate(panels):
        corner = f"{index % 2 * PANEL_WIDTH} {index // 2 * PANEL_HEIGHT}"
        lines += [f'<g transform="translate({corner})">', panel.render(), "</g>"]
    return "\n".join([*lines, "</svg>", ""])


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{" " * bool(style)}{style}>{escape(text)}</text>'


def _fitted(text: str, pixels: int) -> str:
    """A label made printable, and cut to the room that it has."""
    text, used = printable(text), 0
    for index, character in enumerate(text):
        used += _CHARACTER * width_of(character)
        if used > pixels:
            return text[: index - 1] + "\u2026"
    return text


def scatter(title: str, x: Axis, y: Axis, xs: Sequence[float], ys: Sequence[float]) -> Panel:
    panel = Panel(title, x, y)
    panel.dots(xs, ys)
    return panel
