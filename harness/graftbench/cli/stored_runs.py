"""Commands on stored runs."""

from pathlib import Path
from typing import Annotated

import typer

from graftbench.cli.layout import say_wrapped
from graftbench.cli.naming import run_folder
from graftbench.cli.output import AsJson, say_json

app = typer.Typer()

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, such as runs/X-reader.")]


@app.command()
def regrade(
    run: RunFolder,
    grader: Annotated[
        str | None,
        typer.Option("--grader", metavar="G", help="Use graders/G.py, of this lab or the bundled one."),
    ] = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="First put the raw replies through today's parsers.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Grade a run again, offline, and show what changed.

    The raw records are not touched, and grades that are replaced are kept in the run's earlier-grades/.

    \b
    Example:
      graftbench regrade runs/X-reader --grader strict
    """
    from graftbench.cli.regrading import regrade_run
    from graftbench.records.store import open_run

    result = regrade_run(open_run(run_folder(run)), grader, replay)
    if as_json:
        say_json(result.as_json())
    else:
        for line in result.lines():
            say_wrapped(line, hang=4 if line.startswith(" ") else 2)


@app.command()
def verify(
    run: Annotated[
        list[Path],
        typer.Argument(metavar="RUN", help="Run folders, such as runs/X-reader, or a folder of runs."),
    ],
    trust: Annotated[
        Path | None,
        typer.Option(
            metavar="PEM",
            help="A timestamp authority's root certificate, under which the lock must be witnessed.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a run's records, registration and grades.

    Shows that the journals are intact, that the study was registered before its first call, that every
    planned cell is there, and that the grades follow from the raw replies. Exits 1 at a run's first bad
    record. Of several runs, each is checked whatever became of the others.

    \b
    Examples:
      graftbench verify runs/X-reader
      graftbench verify runs/*
      graftbench verify runs/views --trust authority.pem
    """
    from graftbench.cli.verifying import verify_runs

    verify_runs(run, trust, as_json)
