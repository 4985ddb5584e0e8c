"""Commands on stored runs."""

from pathlib import Path
from typing import Annotated

import typer

from graftbench.cli.layout import say_notes, say_wrapped
from graftbench.cli.naming import run_folder
from graftbench.cli.output import AsJson, say, say_json
from graftbench.core.errors import CheckFailed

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
    run: RunFolder,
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
    planned cell is there, and that the grades follow from the raw replies. Exits 1 at the first bad record.

    \b
    Examples:
      graftbench verify runs/X-reader
      graftbench verify runs/views --trust authority.pem
    """
    from dataclasses import asdict

    from graftbench.grading import verification
    from graftbench.grading.other_runs import other_runs
    from graftbench.records.store import open_run
    from graftbench.study.files.text import display_path

    stored = open_run(run_folder(run))
    trusted = None
    if trust:
        from graftbench.study.briefs.timestamps import read_certificates

        trusted = read_certificates(trust)
    result = verification.verify(stored, trusted)
    grades, failure = result.grades, result.failure
    others = other_runs(stored) if result.checks[0].status == "ok" else None  # It reads the journals.
    if as_json:
        say_json(
            {
                "format": 1,
                "run": display_path(stored.path),
                "verified": failure is None,
                "standing": grades and grades.standing,
                "checks": [asdict(check) for check in result.checks],
                "deviations": grades.deviations if grades else [],
                "warnings": grades.warnings if grades else [],
                "witness": result.witnessing and result.witnessing.as_json(),
                "ledger": others and others.as_json(),
            }
        )
    else:
        for check in result.checks:
            say_wrapped("" if check is failure else check.detail, f"{check.status:<8}{check.name:<14}", 22)
        if grades and others and not failure:
            say()
            if result.witnessing:
                say_wrapped(result.witnessing.sentence())
            if grades.standing != "rehearsal":
                say_wrapped(others.summary())
            say_notes(grades.deviations, [*grades.warnings, *others.warnings()])
            say(f"Verified: {display_path(stored.path)} ({grades.standing})")
        elif others:
            say_notes((), others.warnings())
    if failure:
        raise CheckFailed(failure.detail)
