"""The plan command."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from graftbench.cli.naming import BriefNames
from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.cli.run_options import Reuse, Size, roles_of

if TYPE_CHECKING:
    from graftbench.report.plan import PlanReport
    from graftbench.report.plans import SeriesReport

app = typer.Typer()

_T = TypeVar("_T")


@app.command()
def plan(
    brief: BriefNames,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M", help="Plan for this editor, not the brief's. Repeatable.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The endpoint that the run will use. It is not called.")
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=M", help="The model for a judge, grounder or embedder. Repeatable."),
    ] = None,
    arm: Annotated[
        list[str] | None, typer.Option(metavar="A", help="Plan only this arm. Repeatable.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Plan only the first N tasks of each section.")
    ] = None,
    size: Size = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Price at the batch or flex rate, and count the waves of batches.")
    ] = False,
    reuse: Reuse = False,
    as_json: AsJson = False,
) -> None:
    """Rehearse briefs for free, and show their cost and power.

    No model is called. It exits with 1 if an arm is not as solvable or as blind as it declares. Low power,
    and wording that the reader cannot parse, are warnings. Several briefs get one table and a total.

    \b
    Examples:
      graftbench plan X --size powered --model anthropic/claude-sonnet-5-5
      graftbench plan all --model anthropic/claude-sonnet-5-5 --batch --reuse
    """
    from graftbench.cli.planner import Planner
    from graftbench.cli.selection import Selected, are_several, select
    from graftbench.core.errors import CheckFailed
    from graftbench.core.phrasing import counted
    from graftbench.report.plans import SeriesReport

    planner, arms, roles = (
        Planner(tuple(model or ()), limit, base_url, batch, reuse),
        arm or [],
        roles_of(role),
    )
    if not are_several(brief):
        report = planner.plan(Selected(brief[0], brief[0], size, tuple(arms), roles), _with_progress)
        _print(report, as_json)
        if failures := report.plan.failures:
            raise CheckFailed(f"The plan of {report.name} fails {counted(len(failures), 'check')}.")
        return
    selected = select(brief, size, arms, roles)
    reports = _with_progress(planner.plan_each(selected), len(selected))
    series = SeriesReport.of(
        zip((each.name for each in selected), reports, strict=True), batch=batch, reuse=reuse
    )
    _print(series, as_json)
    if failed := series.failures:
        error = CheckFailed(f"{len(failed)} of {counted(len(selected), 'plan')} failed: {', '.join(failed)}.")
        error.exit_status = max(getattr(series.studies[name], "exit_status", 1) for name in failed)
        raise error


def _print(report: "PlanReport | SeriesReport", as_json: bool) -> None:
    if as_json:
        say_json(report.to_data())
    else:
        say("\n".join(report.lines()))
    for warning in report.warnings:
        warn(f"Warning: {warning}")


def _with_progress(items: Iterable[_T], total: int | None = None) -> Iterable[_T]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, "Rehearsing", total, console=Console(stderr=True), transient=True)
