"""Rates, paired differences and summaries of observations. The task is always the cluster."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Pair, Unit
from graftbench.core.stats.clusters import floor_with_repeats, inflation, weighted_size
from graftbench.core.stats.paired import Comparison, Counts, Fill, compare_pairs, tally
from graftbench.core.stats.rates import Rate, estimate_rate
from graftbench.study.briefs.claims import Measure
from graftbench.study.briefs.metrics import UNGRADED


class Shape(NamedTuple):
    """How observations are spread over tasks."""

    tasks: int
    size: float
    """Observations in a task, weighted by size, not counting repeats."""
    repeats: float
    icc_floor: float
    """The registered floor, raised so that repeats of a step count as perfectly correlated."""

    def effect_at(self, icc_floor: float) -> float:
        """The least design effect, had this floor been registered."""
        return self.repeats * inflation(self.size, icc_floor)


def shape_of(grid: Grid, units: Sequence[Unit], measure: Measure) -> Shape:
    sizes = Counter(unit.task for unit in units)
    size, repeats = weighted_size(sizes.values()), grid.repeats(unit.rows[0] for unit in units)
    floor = floor_with_repeats(grid.scoring.floor(measure.icc_floor, len(sizes)), size, repeats)
    return Shape(len(sizes), size / repeats, repeats, floor)


def rate_of(grid: Grid, units: Sequence[Unit], measure: Measure, fill: Fill | None = None) -> Rate:
    """Blocked units are left out, and so are missing ones unless they are filled in."""
    counted = [unit for unit in units if unit.state == "done" or (fill and unit.state == "missing")]
    sizes = Counter(unit.task for unit in counted)
    hits = Counter(unit.task for unit in counted if (unit.value if unit.state == "done" else fill == "for"))
    floor = shape_of(grid, counted, measure).icc_floor
    return estimate_rate(
        ((hits[task], n) for task, n in sizes.items()), alpha=grid.brief.alpha, icc_floor=floor
    )


def scored(pairs: Sequence[Pair], fill: Fill | None = None) -> list[Pair]:
    """The pairs that an estimate rests on: none blocked, and none missing unless they are filled in."""
    states = ("done", "missing") if fill else ("done",)
    return [pair for pair in pairs if pair.first.state in states and pair.second.state in states]


def counts_of(pairs: Sequence[Pair], fill: Fill | None = None) -> list[Counts]:
    return tally(
        ((first.task, _solved(first), _solved(second)) for first, second in scored(pairs, fill)), fill
    )


def difference_of(
    grid: Grid, pairs: Sequence[Pair], measure: Measure, fill: Fill | None = None
) -> Comparison:
    floor = shape_of(grid, [pair.first for pair in scored(pairs, fill)], measure).icc_floor
    return compare_pairs(counts_of(pairs, fill), alpha=grid.brief.alpha, icc_floor=floor)


def unblocked(unit: Unit) -> Unit:
    """A blocked unit as not solved."""
    return unit._replace(state="done", value=False) if unit.state == "blocked" else unit


def summary_of(grid: Grid, units: Sequence[Unit], measure: Measure) -> float | None:
    """The measure's `stat` over the units that are done. A sum is that of one pass."""
    done = [unit for unit in units if unit.state == "done"]
    values = [float(unit.value or 0) for unit in done]
    if measure.stat == "median":
        return statistics.median(values) if values else None
    divisor: float = len(values)
    if measure.stat == "sum" and values:
        divisor = grid.repeats(unit.rows[0] for unit in done)
    elif measure.stat == "per-solved":
        divisor = sum(all(grid.rows[row]["success"] for row in unit.rows) for unit in done)
    return math.fsum(values) / divisor if divisor else None


def is_unknown(grid: Grid, unit: Unit) -> bool:
    """Finished, but re-rolled, or the server did not say what it spent, as after a context overflow."""
    return unit.state == "missing" and not any(grid.rows[row]["outcome"] in UNGRADED for row in unit.rows)


def task_noun(grid: Grid, rows: Iterable[int]) -> str:
    return "editing session" if any(grid.rows[row]["step"] > 1 for row in rows) else "task"


def how_many(units: Sequence[Unit], state: str) -> int:
    return sum(unit.state == state for unit in units)


def _solved(unit: Unit) -> bool | None:
    return None if unit.state == "missing" else bool(unit.value)
