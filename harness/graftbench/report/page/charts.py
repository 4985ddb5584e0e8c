"""Plotly figures as plain data. A colour is a variable of page.css, which charts.js looks up per theme.

A point's `customdata` is the listing that a click on it opens, and the tab.
"""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from graftbench.core.canonical import Json

Figure: TypeAlias = dict[str, Json]

AXIS_HEIGHT = 34
"""Of the table row that holds the axis of a chart beside its table; page.css agrees."""

_FEW_TICKS = 8
"""Beyond this, a curve's intervals would be a thicket, and show on hovering instead."""

_COLOURS = 10
_SYMBOLS = (
    ("circle", "●"),
    ("square", "■"),
    ("diamond", "◆"),
    ("triangle-down", "▼"),
    ("star", "★"),
    ("x", "✖"),
    ("triangle-right", "►"),
)
_SHARE = re.compile(r"([0-9]+)/([1-9][0-9]*)")
_PERCENT_AXIS = {"range": [-4, 104], "dtick": 25, "ticksuffix": "%"}


class Point(NamedTuple):
    place: float
    """Its row beside a table, or its place along the x axis."""
    value: float
    low: float | None
    high: float | None
    note: str
    listing: int


class Style(NamedTuple):
    """How an arm is drawn everywhere on the page. Its shape tells it apart where colour does not."""

    colour: str
    symbol: str
    glyph: str

    @classmethod
    def numbered(cls, number: int) -> "Style":
        return cls(f"var(--arm{number % _COLOURS})", *_SYMBOLS[number % len(_SYMBOLS)])


class Series(NamedTuple):
    style: Style
    points: Sequence[Point]


def rates(series: Sequence[Series], published: Sequence[Sequence[tuple[str, str]]]) -> Figure:
    """A line for each row of a table, with the (model, figure) pairs that were published for it."""
    marks = [
        (100 * int(share[1]) / int(share[2]), row + 0.28, _text(f"published, {model}: {figure}"))
        for row, figures in enumerate(published)
        for model, figure in figures
        if (share := _SHARE.fullmatch(figure))
    ]
    earlier = {
        "mode": "markers",
        **{key: [mark[i] for mark in marks] for i, key in enumerate(("x", "y", "hovertext"))},
        "hoverinfo": "text",
        "marker": {"symbol": "triangle-up-open", "size": 7, "color": "var(--muted)"},
    }
    return _beside([earlier, *(_trace(s, across=True) for s in series)], len(published), _PERCENT_AXIS)


def values(series: Sequence[Series], rows: int) -> Figure:
    return _beside([_trace(s, across=True) for s in series], rows, {"rangemode": "tozero", "nticks": 5})


def forest(series: Sequence[Series], margins: Sequence[float | None]) -> Figure:
    """Differences in points. A row's margin is the band around 0."""
    ends = [end or 0 for s in series for point in s.points for end in (point.low, point.high)]
    ends += [sign * (margin or 2) for margin in margins for sign in (-1, 1)]
    room = (max(ends) - min(ends)) * 0.06
    figure = _beside(
        [_trace(s, across=True) for s in series],
        len(margins),
        {"range": [min(ends) - room, max(ends) + room], "zeroline": True, "nticks": 7},
    )
    band = {"type": "rect", "layer": "below", "fillcolor": "var(--band)", "line": {"width": 0}}
    figure["layout"]["shapes"] = [
        {**band, "x0": -margin, "x1": margin, "y0": row - 0.5, "y1": row + 0.5}
        for row, margin in enumerate(margins)
        if margin
    ]
    return figure


def outcomes(counts: Sequence[Mapping[str, int]], listings: Sequence[int], names: Iterable[str]) -> Figure:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": [100 * row.get(name, 0) / sum(row.values()) for row in counts],
            "y": list(range(len(counts))),
            "width": 0.5,
            "hovertext": [_text(f"{name}: {row.get(name, 0):,}") for row in counts],
            "hoverinfo": "text",
            "customdata": [[listing, name] for listing in listings],
            "marker": {"color": f"var(--{name})"},
        }
        for name in names
    ]
    figure = _beside(traces, len(counts), {**_PERCENT_AXIS, "dtick": 50})
    figure["layout"]["barmode"] = "stack"
    return figure


def curves(series: Sequence[Series], ticks: Sequence[str], *, x: str, y: str | None) -> Figure:
    """A line for each arm over the ticks. Without a `y`, the values are rates."""
    traces = []
    for number, each in enumerate(series):
        # Arms at the ceiling would hide each other.
        shift = (number - (len(series) - 1) / 2) * min(0.08, 0.5 / len(series))
        points = [point._replace(place=point.place + shift) for point in each.points]
        if len(ticks) > _FEW_TICKS:
            points = [point._replace(low=None, high=None) for point in points]
        traces.append(_trace(each._replace(points=points)) | {"mode": "lines+markers"})
    every = len(ticks) // 19 + 1
    labels = {"tickvals": list(range(len(ticks)))[::every], "ticktext": [*map(_text, ticks[::every])]}
    x_axis = {**labels, "title": {"text": _text(x)}, "showgrid": False, "range": [-0.5, len(ticks) - 0.5]}
    y_axis = {"title": {"text": y}, "rangemode": "tozero"} if y else _PERCENT_AXIS
    return _alone(traces, x_axis, y_axis)


def scatter(series: Sequence[Series], x: str) -> Figure:
    """Success against what it cost."""
    return _alone([*map(_trace, series)], {"title": {"text": x}, "rangemode": "tozero"}, _PERCENT_AXIS)


def _trace(series: Series, *, across: bool = False) -> Figure:
    place, value = ("y", "x") if across else ("x", "y")
    colour, points = series.style.colour, series.points
    return {
        "mode": "markers",
        place: [point.place for point in points],
        value: [point.value for point in points],
        f"error_{value}": {
            "array": [None if p.high is None else p.high - p.value for p in points],
            "arrayminus": [None if p.low is None else p.value - p.low for p in points],
            "color": colour,
            "thickness": 2.5 if across else 1,
            "width": 0,
        },
        "marker": {"color": colour, "size": 10 if across else 8, "symbol": series.style.symbol},
        "line": {"color": colour, "width": 2},
        "cliponaxis": False,
        "hovertext": [_text(point.note) for point in points],
        "hoverinfo": "text",
        "customdata": [[point.listing, ""] for point in points],
    }


def _beside(traces: list[Figure], rows: int, x_axis: Mapping[str, Json]) -> Figure:
    """Fills a table cell that spans the rows, so that each mark sits on the line of its figures."""
    layout = {
        "xaxis": x_axis,
        "yaxis": {"range": [rows - 0.5, -0.5], "visible": False},
        "margin": {"t": 0, "b": AXIS_HEIGHT, "l": 16, "r": 16, "autoexpand": False},
        "showlegend": False,
    }
    return {"data": traces, "layout": layout}


def _alone(traces: list[Figure], x_axis: Mapping[str, Json], y_axis: Mapping[str, Json]) -> Figure:
    margin = {"t": 12, "b": 44, "l": 48, "r": 12}
    return {
        "data": traces,
        "layout": {"xaxis": x_axis, "yaxis": y_axis, "margin": margin, "showlegend": False},
    }


def _text(text: str) -> str:
    """Plotly reads a few tags, links among them, in any label."""
    return html.escape(text, quote=False)
