"""`run` and `reproduce` for several briefs."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from graftbench.cli.forewarning import size_warnings
from graftbench.cli.layout import say_wrapped
from graftbench.cli.output import say, say_json, warn
from graftbench.cli.progress import watching
from graftbench.cli.run_options import RunFlags
from graftbench.cli.run_summary import RunSummary, ask_to_commit, cost_in_words
from graftbench.core.canonical import Json
from graftbench.core.errors import GraftbenchError, InputError
from graftbench.core.phrasing import counted, money
from graftbench.report.columns import columns
from graftbench.runner import Interrupted, Proposal, RunResult, execute_all
from graftbench.study.files.text import display_path


@dataclass(frozen=True)
class _Series:
    summaries: dict[str, RunSummary]
    """Of the studies that were graded, finished or not."""
    stops: dict[str, GraftbenchError | None]
    """For every study, why it did not finish."""

    @property
    def replies(self) -> int:
        return sum(summary.result.replies for summary in self.summaries.values())

    @property
    def cost(self) -> float | None:
        costs = [summary.result.spent for summary in self.summaries.values()]
        return None if None in costs else sum(filter(None, costs), 0.0)

    def as_json(self) -> dict[str, Json]:
        studies = [
            self.summaries[study].as_json()
            if study in self.summaries
            else {"study": study, "run": None, "stopped": str(stop)}
            for study, stop in self.stops.items()
        ]
        return {"format": 1, "studies": studies, "calls": self.replies, "cost": self.cost}

    def total(self) -> str:
        reused = sum(sum(summary.reused.values()) for summary in self.summaries.values())
        return (
            f"{counted(self.replies, 'new reply', 'new replies')}; "
            + (f"{counted(reused, 'cell')} reused; " if reused else "")
            + f"{cost_in_words(self.cost)} for {counted(len(self.summaries), 'run')}"
        )

    def raise_if_stopped(self) -> None:
        """The status is 3 only if the same command can finish them all."""
        stops = {study: stop for study, stop in self.stops.items() if stop}
        by_reason = defaultdict(list)
        for study, stop in stops.items():
            by_reason[str(stop)].append(study)
        for reason, studies in by_reason.items():
            warn(f"{', '.join(studies)}: {reason}")
        if stops:
            error = GraftbenchError(
                f"{len(stops)} of {counted(len(self.stops), 'study', 'studies')} did not finish. The same "
                "command goes on with them, and buys nothing again."
            )
            error.exit_status = min(stop.exit_status for stop in stops.values())
            raise error


def run_several(
    briefs: Sequence[str], models: list[str], flags: RunFlags, reuse: bool, as_json: bool
) -> None:
    series = _execute(briefs, models, flags, reuse)
    # If the terminal has gone, the status must still say why a run stopped.
    with suppress(*[InputError] * any(series.stops.values())):
        say_json(series.as_json()) if as_json else _tabulate(series)
    ask_to_commit(summary.result for summary in series.summaries.values())
    series.raise_if_stopped()
    warn(f"Next: graftbench overview{f' {shlex.quote(display_path(flags.out))}' if flags.out else ''}")


def reproduce_several(
    briefs: Sequence[str], models: list[str], flags: RunFlags, reuse: bool, as_json: bool
) -> None:
    series = _execute(briefs, models, flags, reuse)
    ask_to_commit(summary.result for summary in series.summaries.values())
    paths = [summary.result.run.path for summary in series.summaries.values()]
    overview = None
    if paths and not any(isinstance(stop, Interrupted) for stop in series.stops.values()):
        from graftbench.cli.overview import report_overview

        warn(f"{series.total()}. Writing the reports.")
        overview = report_overview(paths, as_json)
    if as_json:
        say_json(series.as_json() | {"overview": overview})
    series.raise_if_stopped()


def _execute(briefs: Sequence[str], models: list[str], flags: RunFlags, reuse: bool) -> _Series:
    execution, selected = flags.execution("copy" if reuse else "warn"), flags.for_each(briefs)
    results: dict[str, RunResult | GraftbenchError] = {}
    orders: dict[str, tuple[Proposal, Path | None]] = {}
    with watching() as observer:
        for number, (brief, own) in enumerate(selected):
            observer.stage(f"Reading {brief.name}", number, len(selected), "briefs")
            try:
                orders[brief.name] = own.proposal(brief.path, models), own.out
            except GraftbenchError as error:
                if str(error) not in map(str, results.values()):
                    observer.warn(f"{brief.name} is left out: {error}")
                results[brief.name] = error
        if not (flags.limit or flags.arm) and (
            small := [name for name, (p, _) in orders.items() if not p.manifest.is_free and size_warnings(p)]
        ):
            observer.warn(
                f"Warning: at this size a gate is likely to stay unsettled in {', '.join(small)}; "
                '"graftbench plan BRIEF" says which, and how many tasks would settle it.'
            )
        results |= zip(orders, execute_all(list(orders.values()), execution, observer), strict=True)
    ordered = {brief.name: results[brief.name] for brief, _ in selected}
    return _Series(
        {study: RunSummary(result) for study, result in ordered.items() if isinstance(result, RunResult)},
        {study: r.stopped if isinstance(r, RunResult) else r for study, r in ordered.items()},
    )


def _tabulate(series: _Series) -> None:
    if not series.summaries:
        return
    rows = [["Study", "Standing", "Steps", "To go", "New replies", "Reused cells", "Cost"]]
    for study, summary in series.summaries.items():
        result = summary.result
        counts = len(result.grades.rows), summary.outcomes["unfinished"], result.replies
        numbers = (f"{count:,}" for count in (*counts, sum(summary.reused.values())))
        rows.append([study, result.grades.standing, *numbers, money(result.spent)])
        for alert in summary.alerts:
            say_wrapped(alert, f"{study}: ")
    say("\n".join(columns(rows, words=2)))
    say(series.total())
    notes = defaultdict(list)
    for study, summary in series.summaries.items():
        for deviation in summary.result.grades.deviations:
            notes["Deviation", deviation].append(study)
        for warning in (*summary.warnings, *summary.others.warnings()):
            notes["Warning", warning].append(study)
    for (label, note), studies in notes.items():
        say_wrapped(f"{label} in {', '.join(studies)}: {note}", hang=2)
