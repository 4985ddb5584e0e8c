"""Which arm to ship: success against cost, among arms that had the same model and the same corpus."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis, ArmSummary
from graftbench.core.phrasing import money
from graftbench.report.page import charts
from graftbench.report.page.charts import Estimate, Label, Mark, Plot, Scale, Series
from graftbench.report.page.listings import steps
from graftbench.report.page.sheets import Sheet, SheetRow

_WIDTH, _HEIGHT, _TOP, _BOTTOM, _LEFT, _RIGHT = 380, 290, 26, 250, 44, 356
_LETTER, _LINE = 6.8, 13
"""The room that a label takes."""
_MOST_SAID = 3
_STEPS = 1000
"""Priced together, since one step costs a fraction of a cent."""


class Option(NamedTuple):
    arm: ArmSummary
    success: Estimate
    spent: float

    @property
    def name(self) -> str:
        return self.arm.group.label

    def beats(self, other: "Option") -> bool:
        ours, theirs = (self.success.value, -self.spent), (other.success.value, -other.spent)
        return ours != theirs and ours[0] >= theirs[0] and ours[1] >= theirs[1]


class Tradeoff(NamedTuple):
    title: str
    summary: str
    y_title: str
    plot: Plot
    sheet: Sheet


def tradeoffs_of(analysis: Analysis) -> Iterator[Tradeoff]:
    alike: dict[tuple[str | None, str | None], list[ArmSummary]] = defaultdict(list)
    for arm in analysis.arms:
        alike[arm.group.model, arm.group.section].append(arm)
    sections = {section for _, section in alike}
    for (model, section), arms in alike.items():
        graded = [arm for arm in arms if arm.rate.n]
        priced = all(a.total["cost"] is not None for a in graded) and any(a.total["cost"] for a in graded)
        options = [option for arm in graded if (option := _option(analysis, arm, priced))]
        if len(options) > 1:
            title = f"{model}, section {section}" if len(sections) > 1 else str(model)
            yield _tradeoff(title, options, list(_notes(analysis, arms, options, priced)), priced, analysis)


def _option(analysis: Analysis, arm: ArmSummary, priced: bool) -> Option | None:
    total, success = arm.total["cost" if priced else "tokens"], _success(analysis, arm)
    if total is None or success is None:
        return None
    return Option(arm, success, total / arm.rate.n * (_STEPS if priced else 1))


def _success(analysis: Analysis, arm: ArmSummary) -> Estimate | None:
    """Where judges decide, solving a step is only passing a mechanical check, so their verdicts count."""
    if not analysis.judged:
        return Estimate.in_percent(arm.rate.rate or 0, arm.rate)
    judge = analysis.judges[0]
    verdicts = [c for c in analysis.judged if c.judge == judge.role and judge.calibrated]
    own = max((c.found for c in verdicts if c.group == arm.group), key=lambda found: found.n, default=None)
    if own and own.difference is not None:
        return Estimate(*(50 + end / 2 for end in Estimate.in_percent(own.difference, own)))
    return Estimate.exact(50) if any(c.against == arm.group.label for c in verdicts) else None


def _notes(
    analysis: Analysis, arms: Sequence[ArmSummary], options: Sequence[Option], priced: bool
) -> Iterator[str]:
    if analysis.judged:
        yield (
            "The score is the share of pairs that the primary judge gave to the arm, with half for a pair "
            "that had no winner. The control stands at 50%."
        )
    if not priced:
        yield "The cost is unknown or nothing, so tokens stand in for it."
    if len({option.arm.rate.n for option in options}) > 1:
        yield "Blocked, skipped and unfinished steps are left out, and the arms did not have equally many."
    if absent := [arm.group.label for arm in arms if all(option.arm is not arm for option in options)]:
        yield f"Not shown, because its success or what it spent is unknown: {', '.join(absent)}."


def _tradeoff(
    title: str, options: Sequence[Option], notes: Sequence[str], priced: bool, analysis: Analysis
) -> Tradeoff:
    ranked = sorted(options, key=lambda option: (-option.success.value, option.spent))
    beaten_by = {o.name: next((other.name for other in ranked if other.beats(o)), "") for o in ranked}
    ranked.sort(key=lambda option: bool(beaten_by[option.name]))
    x = Scale.over([0, *(option.spent for option in ranked)], _LEFT, _RIGHT)
    y = Scale.of_rates([option.success.low for option in ranked], _BOTTOM, _TOP)
    x_title = f"cost of {_STEPS:,} steps" if priced else "tokens per step"
    y_title = "judge's score" if analysis.judged else "steps solved"
    marks: dict[str, list[tuple[str, Mark]]] = {"unbeaten": [], "beaten": []}
    rows = []
    for option in ranked:
        better, group = beaten_by[option.name], option.arm.group
        style = "beaten" if better else "unbeaten"
        success = f"{descriptions.percent(option.success.value / 100)}%"
        spent = money(option.spent) if priced else descriptions.number(option.spent)
        note = f"{option.name}: {y_title} {success}, {x_title} {spent}"
        address = steps(1, arm=group.label, model=group.model).address
        marks[style].append((option.name, Mark(x(option.spent), y.place(option.success), note, address)))
        rows.append(SheetRow(group, [success, spent, better or "nothing"], style=style))
    series = [
        Series(style, int(style == "unbeaten"), [mark for _, mark in marks[style]], style == "unbeaten")
        for style in ("beaten", "unbeaten")
    ]
    x_ticks = x.ticks(_dollars if priced else charts.short)
    named = f"{title}: {y_title} against {x_title}"
    plot = Plot(named, _WIDTH, _HEIGHT, x_title, x_ticks, y.ticks(charts.percent), series, _labels(marks))
    sheet = Sheet("", [y_title, x_title, "beaten by"], rows, notes=notes, worded=["beaten by"])
    return Tradeoff(title, _summary([o for o in ranked if not beaten_by[o.name]]), y_title, plot, sheet)


def _summary(unbeaten: Sequence[Option]) -> str:
    """The most successful comes first. Being the cheapest leaves an arm unbeaten however badly it does."""
    best = unbeaten[0]
    level = " and ".join(option.name for option in unbeaten if option.spent == best.spent)
    cheaper = [
        f"{option.name} spent {descriptions.percent(1 - option.spent / best.spent)}% less, and was "
        f"{best.success.value - option.success.value:.1f} points behind."
        for option in unbeaten
        if option.spent < best.spent
    ]
    if not cheaper:
        return f"No arm did better than {level}, and none spent less."
    return " ".join([f"No arm did better than {level}.", *cheaper[:_MOST_SAID]])


def _dollars(value: float) -> str:
    return f"${charts.short(value)}" if value == int(value) or value < 0.1 else money(value)


def _labels(marks: dict[str, list[tuple[str, Mark]]]) -> list[Label]:
    """Each name goes in the nearest free place. In a crowd, a beaten arm is named only in the table."""
    taken = [(mark.x - 5, mark.x + 5, mark.y.value) for own in marks.values() for _, mark in own]
    labels = []
    for style, own in marks.items():
        lines = (0, -1, 1) if style == "beaten" else sorted(range(-12, 13), key=abs)
        for name, mark in own:
            for line, side in product(lines, (1, -1)):
                x, y = mark.x + side * 9, mark.y.value + line * _LINE
                left, right = sorted((x, x + side * _LETTER * (len(name) + 1.5)))
                inside = left >= _LEFT and right <= _WIDTH and _LINE / 2 <= y <= _BOTTOM
                if inside and not any(
                    a < right and left < b and abs(at - y) < _LINE - 1 for a, b, at in taken
                ):
                    taken.append((left, right, y))
                    labels.append(
                        Label(round(x, 1), round(y, 1), "start" if side > 0 else "end", name, style, mark)
                    )
                    break
    return labels
