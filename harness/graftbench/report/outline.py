"""What a report says, and in what order. The terminal gets a shorter one than the Markdown file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis, Contrast, Group, Judge, Line, Table
from graftbench.core.phrasing import counted, money
from graftbench.gateway.names import same_model
from graftbench.report import calls
from graftbench.report.answers import spending
from graftbench.report.blocks import Block, Heading, Sheet, Text
from graftbench.report.verdicts import in_full, in_short
from graftbench.study.briefs.metrics import OUTCOMES

GLANCE = 12
"""The lines of tables, and of comparisons, that a short report shows beyond the first of each."""


class Outline:
    def __init__(self, analysis: Analysis, *, short: bool) -> None:
        self.analysis, self.short = analysis, short
        self.left_out = 0
        """Tables and comparisons that were too many for a short report."""

    def opening(self) -> Iterator[Block]:
        analysis = self.analysis
        size = f", size {analysis.size}" if analysis.size else ""
        yield Heading("This run")
        yield Text(f"Standing: {analysis.standing}{size}. {analysis.notice}")
        yield Text(f"Model{'' if len(analysis.models) == 1 else 's'}: {', '.join(analysis.models)}")
        yield from map(Text, calls.setups(analysis.arms))
        if analysis.spending.reused or analysis.standing != "rehearsal":
            yield Text(spending(analysis))

    def figures(self) -> Iterator[Block]:
        analysis = self.analysis
        yield from self._within_a_glance(
            [list(self._table(table)) for table in analysis.tables if table.lines]
        )
        yield from self._within_a_glance([list(self._contrasts(c)) for c in by_title(analysis.comparisons)])
        for contrasts in by_title(analysis.judged):
            yield from self._contrasts(contrasts)
        if analysis.judges:
            yield Heading("Judges")
            yield from (Text(about_judge(judge), 1) for judge in analysis.judges)
        if analysis.arms:
            yield from (*self._spending(), *self._outcomes(), *self._calls())

    def verdicts(self) -> Iterator[Block]:
        for title, decides in (("Hypotheses", False), ("Gates", True)):
            if gates := [gate for gate in self.analysis.gates if gate.decides == decides]:
                yield Heading(title)
                yield from [Text(self.analysis.sentence)] if decides else ()
                for gate in gates:
                    yield from (
                        in_short(gate, said=self.analysis.sentence)
                        if self.short
                        else in_full(gate, self.whose)
                    )

    def caveats(self) -> Iterator[Block]:
        analysis = self.analysis
        amendments = [
            f"{a.date}, {'after' if a.had_data else 'before'} the lab had data: {a.reason}"
            for a in analysis.amendments
        ]
        lists = {"Deviations": analysis.deviations, "Amendments": amendments, "Warnings": analysis.warnings}
        for title, items in lists.items():
            if items:
                yield Heading(title)
                yield from (Text(item, 1) for item in items)

    def _within_a_glance(self, parts: Sequence[Sequence[Block]]) -> Iterator[Block]:
        room = GLANCE
        for number, blocks in enumerate(parts):
            lines = sum(len(block.rows) + 3 for block in blocks if isinstance(block, Sheet))
            if self.short and number and lines > room:
                self.left_out += 1
            else:
                room -= lines if number else 0
                yield from blocks

    def _table(self, table: Table) -> Iterator[Block]:
        yield Heading(_labelled(table.title, table.registered))
        rates = table.lines[0].rate is not None
        figures = ["count", "%", self.level] if rates else ["n", table.measure.stat]
        published = Beside(table.lines)
        rows = [
            (self.whose(line.group), [line.group.name, *_figures(line), published.cell(line)])
            for line in table.lines
        ]
        yield Sheet(["arm", *figures, "published"], rows).trimmed()
        yield from published.legend()
        blocked, missing = sum(n.blocked for n in table.lines), sum(n.missing for n in table.lines)
        why = self.analysis.missing + ("" if rates else " or unknown")
        if left_out := _left_out(blocked, "blocked", missing, why):
            yield Text(f"Left out: {left_out}.", 1)

    def _contrasts(self, contrasts: Sequence[Contrast]) -> Iterator[Block]:
        first, published = contrasts[0], Beside(contrasts)
        one_control = len({contrast.against for contrast in contrasts}) == 1
        title = f"Verdicts of {first.judge}" if first.judge else "Paired differences"
        title += f" against {first.against}" if one_control else ""
        yield Heading(_labelled(f"{title} ({first.title})", first.registered))
        rows, notes, flipped = [], [], any(contrast.flips for contrast in contrasts)
        for contrast in contrasts:
            found, whose = contrast.found, self.whose(contrast.group)
            name = contrast.group.name + ("" if one_control else f" vs {contrast.against}")
            b, c = found.first_only, found.second_only
            judged = f"{b}/{c}/{found.n - b - c - contrast.flips}" + f"/{contrast.flips}" * flipped
            counts = judged if first.judge else f"{b}-{c} of {found.n}"
            figures = [
                descriptions.points(found.difference),
                descriptions.interval(found),
                descriptions.p_value(found.p),
            ]
            rows.append((whose, [name, counts, *figures, published.cell(contrast)]))
            if remarks := "; ".join(self.remarks(contrast)):
                notes.append(Text(f"{name}{f' on {whose}' if whose else ''}: {remarks}.", 1))
        tally = "won/lost/tied" + "/flipped" * flipped if first.judge else "won-lost"
        yield Sheet(["arm", tally, "points", self.level, "p", "published"], rows).trimmed()
        if not first.judge and contrasts[0] is self.analysis.comparisons[0]:
            yield Text("Won: the pair counts for this arm alone. Lost: for the other alone.", 1)
        yield from (*published.legend(), *notes)

    def remarks(self, contrast: Contrast) -> Iterator[str]:
        found, zeroed = contrast.found, contrast.with_blocked
        if contrast.blocked:
            yield (f"{counted(contrast.blocked, 'pair')} {'excluded' if contrast.judge else 'blocked'}")
        if zeroed:
            yield (
                f"with those scored 0, {descriptions.points(zeroed.difference)} "
                f"points ({descriptions.interval(zeroed)})"
            )
        if any(contrast.missing):
            own, other = contrast.missing
            yield f"{own} {self.analysis.missing} on its side and {other} on the other"
        if contrast.flips and not self.short:
            yield f"{counted(contrast.flips, 'verdict')} flipped with the order of the texts"
        if contrast.unpaired:
            yield f"{contrast.unpaired:,} with no partner"
        if found.clustered and found.worst_case and (contrast.margin or not self.short):
            low, high = map(descriptions.points, found.worst_case)
            yield (
                f"clustered in {counted(found.clusters, 'task')}, with a design effect of "
                f"{found.design_effect:.2f}; if each task stood or fell whole, {low} to {high}"
            )

    def _spending(self) -> Iterator[Block]:
        free = all(arm.total["cost"] == 0 for arm in self.analysis.arms)
        rows = [
            (
                self.whose(arm.group),
                [
                    arm.group.label,
                    *(amount(arm.total[key]) for key in ("input_tokens", "output_tokens")),
                    money(arm.total["cost"]),
                    f"{arm.solved_tasks}/{arm.tasks}",
                    amount(arm.per_solved_task["tokens"]) if arm.solved_tasks else "-",
                    ""
                    if self.short and free
                    else money(arm.per_solved_task["cost"])
                    if arm.solved_tasks
                    else "-",
                    "" if self.short else descriptions.number(arm.per_solved_task["seconds"]),
                ],
            )
            for arm in self.analysis.arms
        ]
        yield Heading("Tokens and cost: in all, and for each solved task")
        columns = ["arm", "input", "output", "cost", "solved", "tokens each", "cost each", "seconds each"]
        yield Sheet(columns, rows).trimmed()

    def _outcomes(self) -> Iterator[Block]:
        arms = self.analysis.arms
        occurred = dict.fromkeys(outcome for arm in arms for outcome in arm.outcomes)
        names = [
            *(name for name in OUTCOMES if name in occurred),
            *(n for n in occurred if n not in OUTCOMES),
        ]
        rows = [
            (self.whose(arm.group), [arm.group.label, *(f"{len(arm.outcomes.get(n, ())):,}" for n in names)])
            for arm in arms
        ]
        if self.short and set(names) <= {"correct", "wrong"}:
            yield Text("Every step was correct or wrong: none was invalid, blocked or unfinished.", 1)
            return
        yield Heading("Outcomes of all steps")
        yield Sheet(["arm", *names], rows)

    def _calls(self) -> Iterator[Block]:
        arms = self.analysis.arms
        sheet, notes = calls.call_counts(arms, self.whose), list(calls.call_notes(arms, self.whose))
        if sheet or not (self.short and self.analysis.standing == "rehearsal"):  # The reader has no settings.
            notes += calls.what_was_sent(arms, self.whose)
        if sheet or notes:
            yield Heading(calls.TITLE)
            yield from [sheet] if sheet else ()
            yield from (Text(note, 1) for note in notes)

    def whose(self, group: Group) -> str:
        return "" if len(self.analysis.models) == 1 else group.model or "all models"

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.analysis.alpha):g}% interval"


class Beside:
    """The published figures of some lines, as one column."""

    def __init__(self, lines: Sequence[Line | Contrast]) -> None:
        others = (figure.model for line in lines if not _is_own(line) for figure in line.published)
        self._models = list(dict.fromkeys(others))
        self._width = max((len(figure) for line in lines for _, figure in line.published), default=0)

    def cell(self, line: Line | Contrast) -> str:
        if _is_own(line):
            return line.published[0].figure
        figures = dict(line.published)
        return (
            " ".join(figures.get(model, "-").rjust(self._width) for model in self._models) if figures else ""
        )

    def legend(self) -> Iterator[Block]:
        if self._models:
            names = (
                "all its models" if model == "pooled" else model.split("/")[-1] for model in self._models
            )
            yield Text(f"Published for {', '.join(names)}.", 1)


def _is_own(line: Line | Contrast) -> bool:
    return len(line.published) == 1 and same_model(line.group.model or "", line.published[0].model)


def by_title(contrasts: Iterable[Contrast]) -> list[list[Contrast]]:
    found: dict[object, list[Contrast]] = defaultdict(list)
    for contrast in contrasts:
        found[contrast.title, contrast.registered, contrast.judge].append(contrast)
    return list(found.values())


def _figures(line: Line) -> list[str]:
    if line.rate is None:
        return [f"{line.n:,}", descriptions.number(line.value)]
    return [
        f"{line.rate.successes}/{line.n}",
        descriptions.percent(line.rate.rate),
        descriptions.rate_interval(line.rate),
    ]


def about_judge(judge: Judge) -> str:
    kinds = ", ".join(f"{part.kind} {part.correct}/{part.n} (bar {part.bar})" for part in judge.calibration)
    standing = (
        "passed calibration" if judge.calibrated else "has not passed calibration, so it decides nothing"
    )
    who = f"{judge.model or 'not run'}{', primary' if judge.primary else ''}"
    text = f"{judge.role} ({who}) {standing}: {kinds}."
    if judge.agreement and (raw := judge.agreement.raw).n:
        kappa = "undefined" if judge.agreement.kappa is None else f"{judge.agreement.kappa:.2f}"
        text += (
            f" It agrees with the primary on {raw.successes}/{raw.n} pairs, "
            f"{descriptions.percent(raw.rate)}% "
            f"({descriptions.rate_interval(raw)}); kappa {kappa}."
        )
    if odd := _left_out(judge.unreadable, "unreadable and scored as ties", judge.forfeits, "forfeited"):
        text += f" Pairs: {odd}."
    if judge.given_up:
        text += f" Attempts given up: {judge.given_up:,}; pairs re-rolled: {judge.rerolled:,}."
    if judge.flips:
        text += f" Its verdict flipped with the order of the texts on {counted(judge.flips, 'pair')}."
    return f"{text} Tokens {amount(judge.tokens)}, cost {money(judge.cost)}."


def _left_out(first: int, first_kind: str, second: int, second_kind: str) -> str:
    return ", ".join(f"{n:,} {kind}" for n, kind in ((first, first_kind), (second, second_kind)) if n)


def _labelled(title: str, registered: bool) -> str:
    return title if registered else f"{title}, exploratory"


def amount(tokens: float | None) -> str:
    if tokens is None:
        return "unknown"
    scale, unit = (1e6, "M") if tokens >= 999_950 else (1e3, "k")
    return f"{tokens / scale:.1f}{unit}" if tokens >= 1000 else f"{tokens:.0f}"
