"""Claims that bound what was observed, and make no inference: counts, values, differences and ratios."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from graftbench.analysis import descriptions
from graftbench.analysis.estimates import how_many, is_unknown, summary_of, unblocked
from graftbench.analysis.findings import Finding, settled, undecided
from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Basis, Side, Unit
from graftbench.core.phrasing import counted
from graftbench.core.stats.verdicts import Verdict
from graftbench.study.briefs.claims import Measure, Rule, proportion, share_of
from graftbench.study.briefs.metrics import NUMBERS

_DIGITS = 12
"""A figure exactly on its bar must meet it, whichever way the division rounds."""


class _Count(NamedTuple):
    """Per pass over the tasks, so that repeats add nothing."""

    hits: float
    done: float
    total: float
    """What the bar is about: all the steps planned, or the bar's own total if that is more."""
    repeats: float

    @property
    def least(self) -> float:
        return self.hits / self.total

    @property
    def most(self) -> float:
        return (self.hits + self.total - self.done) / self.total

    def __str__(self) -> str:
        return f"{round(self.hits, 2):g}/{round(self.done, 2):g}"


def count_bound(grid: Grid, units: Sequence[Unit], rule: Rule) -> Finding:
    count = _count(grid, units, rule)
    if not count.done:
        return undecided("missing", "no step in the slice was finished")
    verdict = _within(count.least, count.most, rule)
    return settled(f"{count}{_over_repeats(count)}", verdict, _basis(count), _incomplete(count))


def difference_bound(grid: Grid, first: Sequence[Unit], second: Sequence[Unit], rule: Rule) -> Finding:
    """Of two counts or rates."""
    one, other = _count(grid, first, rule), _count(grid, second, rule)
    if not (one.done and other.done):
        return undecided("missing", "one side has no finished step in the slice")
    gap = descriptions.points(one.hits / one.done - other.hits / other.done)
    found = f"{one} against {other}{_over_repeats(one)}, {gap} points"
    reason = _incomplete(max(one, other, key=lambda count: count.total - count.done))
    verdict = _within(one.least - other.most, one.most - other.least, rule)
    return settled(found, verdict, _basis(one, other), reason)


def value_bound(grid: Grid, sides: Sequence[Sequence[Unit]], measure: Measure, rule: Rule) -> Finding:
    """Of one side's `stat`, or of the ratio or difference of two."""
    missing = [unit for units in sides for unit in units if unit.state == "missing"]
    steps = counted(len(missing), measure.per)
    lacking = f"{measure.metric} is unfinished or unknown for {steps}" if missing else ""
    if not all(is_unknown(grid, unit) for unit in missing):
        return undecided("missing", lacking)
    yes_or_no = all(isinstance(unit.value, bool) for units in sides for unit in units if unit.state == "done")
    fills = None, 0.0, 1.0 if yes_or_no and measure.metric not in NUMBERS else math.inf
    values, least, most = (_summaries(grid, sides, measure, fill) for fill in fills)
    if len(values) < len(sides):
        none = "is solved" if measure.stat == "per-solved" else f"has {measure.metric}"
        why = f"no {measure.per} {none}{' on one side' if len(sides) > 1 else ''}"
        return undecided("missing", lacking) if lacking else undecided("other", why)
    found, low, high = " against ".join(map(descriptions.number, values)), least[0], most[0]
    if rule.claim == "ratio":
        if not values[1]:
            return undecided("other", f"the other side's {measure.metric} is 0, so there is no ratio")
        found += f", a ratio of {descriptions.number(values[0] / values[1])}"
        low, high = low / most[1], high / least[1] if least[1] else math.inf
    elif rule.claim == "difference":
        low, high = low - most[1], high - least[1]
    floor, ceiling = (None if bound is None else float(bound) for bound in (rule.at_least, rule.at_most))
    verdict = _verdict(low, high, floor, ceiling)
    found += f" (unknown for {steps})" if missing else ""
    figures = tuple(map(Side, values))
    if rule.claim == "value" and measure.stat == "mean" and yes_or_no:
        figures = (Side(sum(bool(unit.value) for unit in sides[0]), how_many(sides[0], "done")),)
    return settled(found, verdict, Basis(figures, missing=len(missing)), lacking)


def _summaries(
    grid: Grid, sides: Sequence[Sequence[Unit]], measure: Measure, fill: float | None
) -> list[float]:
    """Of each side that has one, with `fill` for what is unknown. No amount spent is below 0."""
    if fill is not None:
        sides = [
            [unit._replace(state="done", value=fill) if unit.state == "missing" else unit for unit in units]
            for units in sides
        ]
    return [value for units in sides if (value := summary_of(grid, units, measure)) is not None]


def _count(grid: Grid, units: Sequence[Unit], rule: Rule) -> _Count:
    totals = [share.whole for share in map(share_of, (rule.at_least, rule.at_most)) if share]
    kept = [unblocked(unit) for unit in units] if totals else [u for u in units if u.state != "blocked"]
    repeats = grid.repeats(unit.rows[0] for unit in kept)
    hits = sum(bool(unit.value) for unit in kept)
    total = max([len(kept) / repeats, *totals])
    return _Count(hits / repeats, how_many(kept, "done") / repeats, total, repeats)


def _basis(*counts: _Count) -> Basis:
    return Basis(tuple(Side(count.hits, count.done) for count in counts))


def _within(least: float, most: float, rule: Rule) -> Verdict:
    floor, ceiling = (None if bound is None else proportion(bound) for bound in (rule.at_least, rule.at_most))
    return _verdict(least, most, floor, ceiling)


def _verdict(least: float, most: float, floor: float | None, ceiling: float | None) -> Verdict:
    """For a figure that is known to lie between `least` and `most`."""

    def below(a: float | None, b: float | None) -> bool:
        return a is not None and b is not None and round(a - b, _DIGITS) < 0

    if below(most, floor) or below(ceiling, least):
        return "fail"
    return "inconclusive" if below(least, floor) or below(ceiling, most) else "pass"


def _over_repeats(count: _Count) -> str:
    return f" (mean of {count.repeats:.3g} repeats)" if count.repeats > 1 else ""


def _incomplete(count: _Count) -> str:
    return f"only {count.done:.4g} of the {count.total:.4g} are in, and the rest could change the verdict"
