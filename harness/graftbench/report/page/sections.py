"""The tables and charts of the page. Each count becomes a link to the steps behind it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis, ArmSummary, Check, Contrast, Group, Line, Table
from graftbench.core.phrasing import counted, money
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.report.blocks import Block, Text
from graftbench.report.calls import call_counts, call_notes, what_was_sent
from graftbench.report.outline import Beside, Outline, about_judge, amount, by_title
from graftbench.report.page import charts
from graftbench.report.page.charts import Figure, Point, Series, Style
from graftbench.report.page.listings import Link, Listings, Numbering, pair_tabs
from graftbench.study.briefs.metrics import OUTCOMES

_SPENT = {"tokens": "tokens per step", "cost": "dollars per step", "seconds": "seconds per step"}


@dataclass
class Sheet:
    """A table. Each row is a group's, and a chart may run down beside the rows."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[Group, Sequence[Link | str]]]
    registered: bool | None = None
    chart: int | None = None
    chart_title: str = ""
    notes: Sequence[str] = ()


@dataclass
class Plots:
    """Charts side by side that share a legend, and their figures as a table."""

    title: str
    sheet: Sheet
    legend: Sequence[str]
    charts: list[tuple[str, int]] = field(default_factory=list)


class Sections:
    def __init__(self, analysis: Analysis, listings: Listings) -> None:
        self._analysis, self._listings = analysis, listings
        self._outline = Outline(analysis, short=False)
        self.whose, self.caveats = self._outline.whose, self._outline.caveats
        self.charts: list[Figure] = []
        self._labels = Numbering[str]()
        self._arms = [
            listings.of_rows(
                self._title("Outcomes", arm.group), (i for r in arm.outcomes.values() for i in r)
            )
            for arm in analysis.arms
        ]
        for arm in analysis.arms:
            self._labels(arm.group.label)

    def style_of(self, label: str) -> Style:
        return Style.numbered(self._labels(label))

    def tables(self) -> list[Sheet]:
        return [self._table(table) for table in self._analysis.tables if table.lines]

    def comparisons(self) -> list[Sheet]:
        return [self._contrasts(contrasts) for contrasts in by_title(self._analysis.comparisons)]

    def judged(self) -> list[Sheet]:
        return [self._contrasts(contrasts) for contrasts in by_title(self._analysis.judged)]

    def judges(self) -> list[str]:
        return [about_judge(judge) for judge in self._analysis.judges]

    def curves(self) -> list[Plots]:
        return [self._curve(table) for table in self._analysis.curves if table.lines]

    def steps_of(self, check: Check, name: str) -> Link:
        if not check.rows:
            return Link("")
        listing = self._listings.of_rows(self._title(name, check.group), check.rows)
        return Link(counted(len(check.rows), "step"), listing)

    def spending(self) -> Plots:
        arms, rows = self._analysis.arms, []
        for arm, listing in zip(arms, self._arms, strict=True):
            each = arm.per_solved_task
            totals = [amount(arm.total["input_tokens"]), amount(arm.total["output_tokens"])]
            per_solved = [
                amount(each["tokens"]),
                money(each["cost"]),
                descriptions.number(each["seconds"]),
            ]
            solved = Link(f"{arm.solved_tasks}/{arm.tasks}", listing)
            cells: list[Link | str] = [*totals, money(arm.total["cost"]), solved]
            rows.append((arm.group, [*cells, *(per_solved if arm.solved_tasks else ["-"] * 3)]))
        columns = ["input", "output", "cost", "tasks solved", "tokens each", "cost each", "seconds each"]
        notes = ["The last three columns are per solved task. A task is solved if all its steps are."]
        plots = Plots("", Sheet("", columns, rows, notes=notes), _legend(arm.group for arm in arms))
        for key, axis in _SPENT.items():
            series = [s for arm, n in zip(arms, self._arms, strict=True) for s in self._spent(arm, n, key)]
            if any(point.place for each in series for point in each.points):
                plots.charts.append(("", self._chart(charts.scatter(series, axis))))
            else:
                notes.append(f"There is no chart of {axis}: they are {'all 0' if series else 'unknown'}.")
        return plots

    def outcomes(self) -> Sheet:
        arms = self._analysis.arms
        counts = [{name: len(rows) for name, rows in arm.outcomes.items()} for arm in arms]
        names = list(dict.fromkeys([*OUTCOMES, *(name for row in counts for name in row)]))
        rows = [
            (arm.group, [_count(row.get(name, 0), listing, name) for name in names])
            for arm, row, listing in zip(arms, counts, self._arms, strict=True)
        ]
        chart = self._chart(charts.outcomes(counts, self._arms, names))
        return Sheet("", names, rows, chart=chart, chart_title="share of steps")

    def calls(self) -> Sheet:
        arms = self._analysis.arms
        notes = [*call_notes(arms, self.whose), *what_was_sent(arms, self.whose)]
        if (counts := call_counts(arms, self.whose)) is None:
            return Sheet("", [], [], notes=notes)
        rows = [(arm.group, cells[1:]) for arm, (_, cells) in zip(arms, counts.rows, strict=True)]
        return Sheet("", counts.columns[1:], rows, notes=notes)

    def _table(self, table: Table) -> Sheet:
        lines, published = table.lines, Beside(table.lines)
        rates = lines[0].rate is not None
        left_out = any(line.blocked or line.missing for line in lines)
        rows, series = [], []
        for place, line in enumerate(lines):
            listing = self._line_listing(table, line)
            cells: list[Link | str] = [Link(_size(line), listing), _estimate(line)]
            cells += [descriptions.rate_interval(line.rate)] if line.rate else []
            cells += [
                _count(line.blocked, listing, "blocked"),
                _count(line.missing, listing, self._analysis.missing),
            ] * left_out
            rows.append((line.group, [*cells, published.cell(line)]))
            series.append(self._series(line.group, self._points(line, place, listing)))
        columns = ["count", "rate", self._outline.level] if rates else ["n", table.measure.stat]
        columns += ["blocked", self._analysis.missing] * left_out
        figure = (
            charts.rates(series, [line.published for line in lines])
            if rates
            else charts.values(series, len(lines))
        )
        title = "△ published" if rates and any(line.published for line in lines) else ""
        sheet = Sheet(
            table.title, [*columns, "published"], rows, table.registered, self._chart(figure), title
        )
        sheet.notes = _texts(published.legend())
        return _without_empty_end(sheet)

    def _contrasts(self, contrasts: Sequence[Contrast]) -> Sheet:
        first, published = contrasts[0], Beside(contrasts)
        rows, series, notes = [], [], _texts(published.legend())
        for place, contrast in enumerate(contrasts):
            found, tabs = contrast.found, pair_tabs(contrast)
            title = self._title(contrast.title, contrast.group, f" against {contrast.against}")
            listing = self._listings.of_contrast(title, contrast)
            cells: list[Link | str] = [
                contrast.against,
                _count(found.first_only, listing, tabs[True, False]),
                _count(found.second_only, listing, tabs[False, True]),
                Link(f"{found.n:,}", listing),
                *(
                    descriptions.points(found.difference),
                    descriptions.interval(found),
                    descriptions.p_value(found.p),
                ),
            ]
            rows.append((contrast.group, [*cells, published.cell(contrast)]))
            if found.difference is not None:
                note = f"{descriptions.points(found.difference)} points ({descriptions.interval(found)})"
                point = _share(place, found.difference, found, note, listing)
                series.append(self._series(contrast.group, [point]))
            if remarks := "; ".join(self._outline.remarks(contrast)):
                notes.append(f"{self._name(contrast.group)} against {contrast.against}: {remarks}.")
        margins = [_percent(contrast.margin) for contrast in contrasts]
        bands = " or ".join(dict.fromkeys(f"±{margin:g}" for margin in margins if margin))
        return _without_empty_end(
            Sheet(
                f"Verdicts of {first.judge} ({first.title})" if first.judge else first.title,
                ["against", "won", "lost", "pairs", "points", self._outline.level, "p", "published"],
                rows,
                first.registered,
                self._chart(charts.forest(series, margins)),
                f"shaded: margin of {bands} points" if bands else "points",
                notes,
            )
        )

    def _curve(self, table: Table) -> Plots:
        (tag,) = table.measure.by
        ticks = list(dict.fromkeys(line.group.by[tag] for line in table.lines))
        ticks = sorted(ticks, key=int) if all(map(str.isdecimal, ticks)) else ticks
        by_model: dict[str, dict[str, list[Line]]] = defaultdict(lambda: defaultdict(list))
        for line in table.lines:
            by_model[self.whose(line.group)][line.group.label].append(line)
        rates = table.lines[0].rate is not None
        rows: list[tuple[Group, Sequence[Link | str]]] = []
        plots = Plots(table.title, Sheet("", ticks, rows), _legend(line.group for line in table.lines))
        for model, arms in by_model.items():
            series = []
            for lines in arms.values():
                cells: list[Link | str] = [""] * len(ticks)
                points = []
                for line in lines:
                    place, listing = ticks.index(line.group.by[tag]), self._line_listing(table, line)
                    cells[place] = Link(_size(line) if rates else _estimate(line), listing)
                    points += self._points(line, place, listing)
                rows.append((replace(lines[0].group, by={}), cells))
                series.append(self._series(lines[0].group, sorted(points)))
            figure = charts.curves(
                series, ticks, x=tag, y=None if rates else table.measure.metric.replace("_", " ")
            )
            plots.charts.append((model, self._chart(figure)))
        return plots

    def _spent(self, arm: ArmSummary, listing: int, key: str) -> Iterator[Series]:
        total, rate = arm.total[key], arm.rate
        if total is not None and rate.rate is not None:
            each = total / rate.n
            note = (
                f"{self._name(arm.group)}: {descriptions.percent(rate.rate)}%, "
                f"{descriptions.number(each)} {_SPENT[key]}"
            )
            point = _share(each, rate.rate, rate, note, listing)
            yield self._series(arm.group, [point])

    def _points(self, line: Line, place: int, listing: int) -> list[Point]:
        note, rate = f"{self._name(line.group)}: {_estimate(line)}", line.rate
        if rate and rate.rate is not None:
            note += f" ({descriptions.rate_interval(rate)}), {_size(line)}"
            return [_share(place, rate.rate, rate, note, listing)]
        return [] if line.value is None else [Point(place, line.value, None, None, note, listing)]

    def _line_listing(self, table: Table, line: Line) -> int:
        title = self._title(table.title, line.group)
        return self._listings.of_line(title, line, success=table.measure.metric == "success")

    def _series(self, group: Group, points: Sequence[Point]) -> Series:
        return Series(self.style_of(group.label), points)

    def _chart(self, figure: Figure) -> int:
        self.charts.append(figure)
        return len(self.charts) - 1

    def _name(self, group: Group) -> str:
        return " on ".join(filter(None, (group.name, self.whose(group))))

    def _title(self, subject: str, group: Group, against: str = "") -> str:
        return f"{self._name(group)}{against}: {subject}"


def _legend(groups: Iterable[Group]) -> list[str]:
    return list(dict.fromkeys(group.label for group in groups))


def _count(n: int, listing: int, tab: str) -> Link:
    return Link(f"{n:,}", listing if n else None, tab)


def _size(line: Line) -> str:
    return f"{line.rate.successes:,}/{line.n:,}" if line.rate else f"{line.n:,}"


def _estimate(line: Line) -> str:
    if line.rate is None:
        return descriptions.number(line.value)
    return f"{descriptions.percent(line.rate.rate)}%" if line.n else "-"


def _share(place: float, share: float, found: Rate | Comparison, note: str, listing: int) -> Point:
    return Point(place, 100 * share, _percent(found.low), _percent(found.high), note, listing)


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _texts(blocks: Iterable[Block]) -> list[str]:
    return [block.text for block in blocks if isinstance(block, Text)]


def _without_empty_end(sheet: Sheet) -> Sheet:
    """Drops the column of published figures where there are none."""
    if any(cells[-1] for _, cells in sheet.rows):
        return sheet
    return replace(
        sheet, columns=sheet.columns[:-1], rows=[(group, cells[:-1]) for group, cells in sheet.rows]
    )
