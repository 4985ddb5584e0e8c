"""The tables of rates, differences, spending, outcomes and calls. Each count opens what it counted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from graftbench.analysis import descriptions
from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Analysis, ArmSummary, Contrast, Line, Table
from graftbench.analysis.units import Sampler
from graftbench.core.phrasing import money
from graftbench.report.blocks import Block, Text
from graftbench.report.calls import call_counts, call_notes, what_was_sent
from graftbench.report.outline import Beside, Outline, amount, by_title
from graftbench.report.page import charts
from graftbench.report.page.charts import PERCENT, Estimate, Scale, Strip
from graftbench.report.page.listings import Listing, Listings, steps
from graftbench.report.page.names import Names
from graftbench.report.page.sheets import Content, Figure, Sheet, SheetRow
from graftbench.study.briefs.claims import JUDGED, Measure
from graftbench.study.briefs.metrics import OUTCOMES

_SHARE = re.compile(r"([0-9]+)/([1-9][0-9]*)")


class Tables:
    def __init__(self, analysis: Analysis, grid: Grid, names: Names, listings: Listings) -> None:
        self._analysis, self._grid, self._names, self._listings = analysis, grid, names, listings
        self._outline = Outline(analysis, short=False)

    def rates(self) -> list[Sheet]:
        return [self.table(table) for table in self._analysis.tables if table.lines]

    def differences(self, contrasts: Iterable[Contrast]) -> list[Sheet]:
        return [self._contrasts(alike) for alike in by_title(contrasts)]

    def table(self, table: Table) -> Sheet:
        lines, published = table.lines, Beside(table.lines)
        rates = lines[0].rate is not None
        scale = PERCENT if rates else Scale.over([0, *(line.value or 0 for line in lines)])
        left_out = ["blocked"] * any(line.blocked for line in lines)
        left_out += [self._analysis.missing] * any(line.missing for line in lines)
        rows = []
        for line in lines:
            listing, found = self.listing(table, line), estimate_of(line)
            cells = [*_figures(line, listing), *map(listing.part, left_out), published.cell(line)]
            strip = Strip(found and scale.place(found), listing.address(), others=list(_published(line)))
            rows.append(SheetRow(line.group, cells, strip))
        unit = f"{table.measure.per}s"
        columns = [unit, "rate", self._outline.level] if rates else [unit, table.measure.stat]
        notes = _texts(published.legend())
        if any(row.strip and row.strip.others for row in rows):
            notes.append("A small triangle marks a figure that the original study published.")
        axis = scale.ticks(charts.percent if rates else charts.short)
        return Sheet(
            table.title, [*columns, *left_out, "published"], rows, not table.registered, axis, notes
        ).trimmed()

    def listing(self, table: Table, line: Line) -> Listing:
        return self._listings.of_units(
            f"{self._names.full(line.group)}: {table.title}", line.units, table.measure
        )

    def spending(self) -> Sheet:
        columns = ["input tokens", "output tokens", "cost", "tasks solved"]
        columns += [f"{what} per solved task" for what in ("tokens", "cost", "seconds")]
        rows = [SheetRow(arm.group, list(self._spent(arm))) for arm in self._analysis.arms]
        return Sheet("", columns, rows, notes=["A task is solved if all its steps are."])

    def outcomes(self) -> Sheet:
        arms = self._analysis.arms
        occurred = dict.fromkeys(name for arm in arms for name in arm.outcomes)
        names = [name for name in dict.fromkeys((*OUTCOMES, *occurred)) if name in occurred]
        rows = []
        for arm in arms:
            counts = [len(arm.outcomes.get(name, ())) for name in names]
            whose = {"arm": arm.group.label, "model": arm.group.model}
            cells = [steps(n, **whose, outcome=name) for name, n in zip(names, counts, strict=True)]
            ends = pairwise(PERCENT(100 * n / sum(counts)) for n in accumulate([0, *counts]))
            bars = [(a, b, name) for name, (a, b) in zip(names, ends, strict=True) if b > a]
            rows.append(SheetRow(arm.group, cells, Strip(bars=bars)))
        return Sheet("", names, rows, axis=PERCENT.ticks(charts.percent)[::2])

    def calls(self) -> Sheet:
        arms, whose = self._analysis.arms, self._names.whose
        notes = [*call_notes(arms, whose), *what_was_sent(arms, whose)]
        if (counts := call_counts(arms, whose)) is None:
            return Sheet("", [], [], notes=notes)
        rows = [SheetRow(arm.group, cells[1:]) for arm, (_, cells) in zip(arms, counts.rows, strict=True)]
        return Sheet("", counts.columns[1:], rows, notes=notes)

    def _spent(self, arm: ArmSummary) -> Iterator[Content]:
        per_task = Measure(per="task")
        tasks = Sampler(self._grid, per_task).units(sorted(i for rows in arm.outcomes.values() for i in rows))
        listing = self._listings.of_units(f"{self._names.full(arm.group)}: tasks solved", tasks, per_task)
        yield from (
            Figure([amount(arm.total[key])], arm.total[key]) for key in ("input_tokens", "output_tokens")
        )
        yield money(arm.total["cost"])
        yield Figure.share(listing.good, listing.whole, arm.solved_tasks / arm.tasks if arm.tasks else None)
        for key, word in (("tokens", amount), ("cost", money), ("seconds", descriptions.number)):
            each = arm.per_solved_task[key]
            yield Figure([word(each) if arm.solved_tasks else "-"], each)

    def _contrasts(self, contrasts: Sequence[Contrast]) -> Sheet:
        first, published = contrasts[0], Beside(contrasts)
        margins = [100 * (contrast.margin or 0) for contrast in contrasts]
        ends = [100 * (end or 0) for c in contrasts for end in (c.found.low, c.found.high)]
        scale = Scale.over([*ends, *margins, *(-margin for margin in margins)])
        title = f"Difference in {first.title}"
        if first.judge:
            title = f"Verdicts of {first.judge}{first.title.removeprefix(JUDGED)}"
        rows, notes = [], _texts(published.legend())
        fine_print: list[str] = []
        if any(contrast.published for contrast in contrasts):
            notes.append(f"Published figures are pairs {'won/lost/tied' if first.judge else 'won-lost'}.")
        if bands := " or ".join(dict.fromkeys(f"±{margin:g}" for margin in margins if margin)):
            notes.append(f"The shaded band is the margin, {bands} points.")
        for contrast, margin in zip(contrasts, margins, strict=True):
            found, name = contrast.found, f"{self._names.full(contrast.group)} against {contrast.against}"
            listing = self._listings.of_pairs(f"{name}: {title}", contrast.pairs, judged=bool(first.judge))
            cells: list[Content] = [contrast.against, listing.good, listing.bad, listing.whole]
            cells += [descriptions.points(found.difference), descriptions.interval(found)]
            cells += [descriptions.p_value(found.p), published.cell(contrast)]
            mark = None if found.difference is None else Estimate.in_percent(found.difference, found)
            bars = [(scale(-margin), scale(margin), "band")] if margin else []
            rows.append(
                SheetRow(contrast.group, cells, Strip(mark and scale.place(mark), listing.address(), bars))
            )
            if remarks := "; ".join(self._outline.remarks(contrast)):
                left_out = contrast.blocked or any(contrast.missing) or contrast.unpaired or contrast.flips
                (notes if left_out else fine_print).append(f"{name}: {remarks}.")
        columns = ["against", "won", "lost", "pairs", "points", self._outline.level, "p", "published"]
        axis = scale.ticks(lambda value: f"{value:+g}" if value else "0")
        return Sheet(
            title, columns, rows, not first.registered, axis, notes, ["against"], fine_print
        ).trimmed()


def estimate_of(line: Line) -> Estimate | None:
    if line.rate and line.rate.rate is not None:
        return Estimate.in_percent(line.rate.rate, line.rate)
    return None if line.value is None else Estimate.exact(line.value)


def value_of(line: Line) -> str:
    if line.rate is None:
        return descriptions.number(line.value)
    return f"{descriptions.percent(line.rate.rate)}%" if line.n else "-"


def _figures(line: Line, listing: Listing) -> list[Content]:
    if line.rate is None:
        return [listing.whole, value_of(line)]
    share = Figure.share(listing.good, listing.whole, line.rate.rate)
    return [share, value_of(line), descriptions.rate_interval(line.rate)]


def _published(line: Line) -> Iterator[tuple[float, str]]:
    for model, figure in line.published if line.rate else ():
        if share := _SHARE.fullmatch(figure):
            yield PERCENT(100 * int(share[1]) / int(share[2])), f"Published for {model}: {figure}"


def _texts(blocks: Iterable[Block]) -> list[str]:
    return [block.text for block in blocks if isinstance(block, Text)]
