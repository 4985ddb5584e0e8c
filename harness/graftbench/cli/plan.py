"""The plan command."""

import sys
from collections.abc import Iterable
from typing import Annotated, TypeVar

import typer

from graftbench.cli.naming import BriefName
from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.cli.run_options import Size

app = typer.Typer()

_T = TypeVar("_T")


@app.command()
def plan(
    brief: BriefName,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M", help="Plan for this editor, not the brief's. Repeatable.")
    ] = None,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Rehearse a brief for free, and show its cost and power.

    No model is called. It exits with 1 if an arm is not as solvable or as blind as it declares. Low power,
    and wording that the reader cannot parse, are warnings.

    \b
    Example:
      graftbench plan X --size powered --model anthropic/claude-sonnet-5-5
    """
    from graftbench.core.errors import CheckFailed
    from graftbench.core.phrasing import counted
    from graftbench.planning import plan_study
    from graftbench.report.plan import PlanReport
    from graftbench.study.briefs.load import load_study

    loaded = load_study(brief, size=size)
    report = PlanReport.of(loaded, size, plan_study(loaded, model or [], track=_with_progress))
    if as_json:
        say_json(report.to_data())
    else:
        say("\n".join(report.lines()))
    for warning in report.warnings:
        warn(f"Warning: {warning}")
    if failures := report.plan.failures:
        raise CheckFailed(f"The plan of {loaded.study.name} fails {counted(len(failures), 'check')}.")


def _with_progress(cells: list[_T]) -> Iterable[_T]:
    if not sys.stderr.isatty():
        return cells
    from rich.console import Console
    from rich.progress import track

    return track(cells, "Rehearsing", console=Console(stderr=True), transient=True)
