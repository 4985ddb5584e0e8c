"""The overview command."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from graftbench.cli.naming import run_folder, runs_in
from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.core.errors import CheckFailed, InputError
from graftbench.core.phrasing import WIDTH, counted

app = typer.Typer()

_WIDEST = 120


@app.command()
def overview(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="RUN", help="Runs, or folders of runs. By default the lab's runs/."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show every study's verdict, key figure and cost in one table.

    The table also goes to analyses/overview.html, which links to each run's report. A report that is
    missing or out of date is written first. No model is called.

    \b
    Examples:
      graftbench overview
      graftbench overview runs/X-reader runs/W-reader
    """
    found = report_overview(_runs(runs or []), as_json)
    if as_json:
        say_json(found)
    if unreadable := found["unreadable"]:
        names = ", ".join(own["run"] for own in unreadable)
        raise CheckFailed(f"The overview leaves out {counted(len(unreadable), 'run')}: {names}.")


def report_overview(paths: Sequence[Path], as_json: bool) -> dict[str, Any]:
    """Write the page and the reports that it needs, print the table unless `as_json`, and give the JSON."""
    from graftbench.cli.progress import watching
    from graftbench.report.overview import data
    from graftbench.report.overview.gathering import gather
    from graftbench.report.overview.page import render_page
    from graftbench.report.overview.terminal import render_terminal
    from graftbench.study.files.text import display_path, write_text
    from graftbench.study.lab import current_lab

    with watching() as observer:
        found = gather(
            paths,
            current_lab().root / "analyses",
            lambda run, done, total: observer.stage(f"Reading {run.name}", done, total, "runs"),
        )
    if not as_json:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH
        say(render_terminal(found, max(WIDTH, min(width, _WIDEST))))
    write_text(found.page, render_page(found))
    warn(f"Overview: {display_path(found.page)}, with a link to each report.")
    return data.as_json(found)


def _runs(given: Sequence[Path]) -> list[Path]:
    from graftbench.study.files.text import display_path
    from graftbench.study.lab import current_lab

    found = []
    for path in given or [current_lab().root / "runs"]:
        path = run_folder(path) if given else path
        if not (inside := runs_in(path.parent if path.name == "run.json" else path)):
            fault = "holds no run" if path.is_dir() or not given else "is not a folder"
            cure = "name a run, or a folder of runs" if given else 'make one with "graftbench reproduce X"'
            raise InputError(f"{display_path(path)} {fault}; {cure}.")
        found += inside
    return found
