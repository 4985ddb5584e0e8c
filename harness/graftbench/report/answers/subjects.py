"""What a figure is about, in plain words: whose it is, on which steps, and what it counts."""

from collections.abc import Sequence
from typing import NamedTuple

from graftbench.analysis.model import Analysis, Group, Line, Table
from graftbench.core.slices import Slice
from graftbench.study.briefs import claims
from graftbench.study.briefs.claims import Measure
from graftbench.study.briefs.schema import variant_tags

_VERBS = {
    "success": "solved",
    "first_pass_valid": "gave a valid first reply in",
    "pass_at_1": "solved, with no correction,",
    "outcome=asked": "asked a question in",
    "outcome=wrong": "made a valid but wrong edit in",
    "outcome=invalid": "gave no valid reply in",
}
_ARTICLES = ("A", "An", "The")
_STATS = {"mean": "the mean of {} per {}", "median": "the median of {} per {}", "sum": "the total of {}"}


class Tabled(NamedTuple):
    table: Table
    line: Line


class Subjects:
    """For one model's answer. An arm gets its description the first time that it is named."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._described: set[str] = set()
        variants = {key for c in analysis.brief.conditions() for key in variant_tags(c.variant)}
        self._in_names = {"arm", "section", "model", *variants}

    def name(self, group: Group) -> str:
        description = self.analysis.brief.arms[group.arm].description
        if not description or group.arm in self._described:
            return group.label
        self._described.add(group.arm)
        first, *rest = description.rstrip(".").split() or [""]
        return f"{group.label} ({' '.join([first.lower() if first in _ARTICLES else first, *rest])})"

    def scope(self, measure: Measure, group: Group) -> str:
        """The steps, by the title of a table of them if there is one. Empty if they are all of them."""
        steps, terms = self._steps(measure, group), []
        tabled = self.tabled(measure, group)
        table = tabled.table.measure if tabled else None
        needs_title = steps or measure.metric not in _VERBS  # A grader's name for a metric explains little.
        if isinstance(table, claims.Table) and table.title and not table.by and needs_title:
            terms.append(table.title)
        else:
            terms += [f"where {conditions(steps)}"] if steps else []
        terms += [f'among steps with "{measure.among}"'] if measure.among else []
        pooled = [f"{key}s" for key in measure.pool if key != "model" or len(self.analysis.models) > 1]
        return ", ".join(terms + ([f"counting all {listed(pooled)}"] if pooled else []))

    def tabled(self, measure: Measure, group: Group) -> Tabled | None:
        """The line of a table that has this very figure; one with a published figure, if there is any."""
        wanted = self._figure(measure, group)
        found = (
            Tabled(table, line)
            for table in self.analysis.tables
            for line in table.lines
            if line.group.arm == group.arm and self._figure(table.measure, line.group) == wanted
        )
        return min(found, key=lambda each: not each.line.published, default=None)

    def bare(self, measure: Measure) -> Measure:
        """Without what the name of a group already says."""
        where = {key: values for key, values in measure.where.items() if key not in self._in_names}
        return measure.model_copy(update={"where": where, "by": (), "pool": (), "for_models": ()})

    def noun(self, measure: Measure, rows: Sequence[int]) -> str:
        has_steps = any(self.analysis.rows[row]["step"] > 1 for row in rows)
        return "step" if has_steps and measure.per == "step" else "task"

    def _figure(self, measure: Measure, group: Group) -> tuple[object, ...]:
        steps = {key: set(values) for key, values in self._steps(measure, group).items()}
        metric = measure.metric
        if isinstance(measure, claims.Table) and measure.values:
            metric = f"{metric}={steps.pop(metric).pop()}"
        counting = metric, measure.among, measure.per, measure.at, measure.stat
        model = group.model if len(self.analysis.models) > 1 else None
        return *counting, steps, group.section, group.variant, model

    def _steps(self, measure: Measure, group: Group) -> Slice:
        steps = measure.where | slice_of(group)
        return {key: values for key, values in steps.items() if key not in self._in_names}


def slice_of(group: Group) -> Slice:
    return {key: tuple(value.split("|")) for key, value in group.by.items()}


def conditions(steps: Slice) -> str:
    return listed([f"{key} is {listed(values, 'or')}" for key, values in steps.items()])


def verb(measure: Measure) -> str:
    """Between an arm and a count."""
    if measure.at == "any-step":
        return f'had "{measure.metric}" at some step in'
    return _VERBS.get(measure.metric, f'had "{measure.metric}" in')


def quantity(measure: Measure, noun: str) -> str:
    metric = measure.metric.replace("_", " ") if measure.metric.endswith("tokens") else f'"{measure.metric}"'
    return _STATS.get(measure.stat, "{} per solved {}").format(metric, noun)


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)
