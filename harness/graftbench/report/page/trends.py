"""A figure by tree size or by step, as small multiples: a panel for each arm, all on the same axes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graftbench.analysis import descriptions
from graftbench.analysis.model import Group, Line, Table
from graftbench.report.page import charts
from graftbench.report.page.charts import Estimate, Mark, Plot, Scale, Series, Tick
from graftbench.report.page.names import Names
from graftbench.report.page.sheets import Sheet
from graftbench.report.page.tables import Tables, estimate_of, value_of

_HEIGHT, _TOP, _BOTTOM, _LEFT = 170, 10, 122, 42
_LEAST_WIDTH, _BUCKET_WIDTH = 260, 54
_FEW_TICKS = 8
"""Beyond this, not every tick is labelled, and intervals would be a thicket."""


class Trend(NamedTuple):
    title: str
    models: Sequence[str]
    """In the order of their marks."""
    panels: Sequence[tuple[Group, Plot]]
    sheet: Sheet


def trend_of(table: Table, names: Names, tables: Tables) -> Trend:
    (tag,) = table.measure.by
    sized = tag == "bucket"
    values = sorted(
        {line.group.by[tag]: None for line in table.lines},
        key=lambda value: names.sizes[value] if sized else (int(value), 0),
    )
    width = max(_LEAST_WIDTH, _LEFT + _BUCKET_WIDTH * len(values) * sized)
    gap = (width - _LEFT) / len(values)
    x = {value: round(_LEFT + gap * (n + 0.5), 1) for n, value in enumerate(values)}
    labelled = values if sized else values[:: math.ceil(len(values) / _FEW_TICKS)]
    x_ticks = [Tick(x[value], value, names.nodes(value) if sized else "") for value in labelled]

    models = list(dict.fromkeys(line.group.model or "" for line in table.lines))
    drawn = [(line, found) for line in table.lines if (found := estimate_of(line))]
    if len(values) > _FEW_TICKS:
        drawn = [(line, Estimate.exact(found.value)) for line, found in drawn]
    ends = [end for _, found in drawn for end in found]
    rates = table.lines[0].rate is not None
    y = Scale.of_rates(ends, _BOTTOM, _TOP) if rates else Scale.over([0, *ends], _BOTTOM, _TOP)

    marks: dict[str, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    for line, found in drawn:
        number = models.index(line.group.model or "")
        # Models at the ceiling would hide each other.
        shift = (number - (len(models) - 1) / 2) * min(7, gap / (len(models) + 2))
        place = round(x[line.group.by[tag]] + shift, 1)
        mark = Mark(place, y.place(found), _note(line, names), tables.listing(table, line).address())
        marks[line.group.label][number].append(mark)

    y_ticks = y.ticks(charts.percent if rates else charts.short)
    panels = []
    for label, group in {line.group.label: line.group for line, _ in drawn}.items():
        series = [Series(f"series{n % 7}", n, sorted(own)) for n, own in marks[label].items()]
        x_title = "tree size, in nodes" if sized else tag
        panels.append(
            (group, Plot(f"{table.title}: {label}", width, _HEIGHT, x_title, x_ticks, y_ticks, series))
        )
    return Trend(table.title, models, panels, tables.table(table))


def _note(line: Line, names: Names) -> str:
    interval = f" ({descriptions.rate_interval(line.rate)})" if line.rate else ""
    return f"{names.full(line.group)}: {value_of(line)}{interval}"
