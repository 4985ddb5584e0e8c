"""The analyze command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from graftbench.cli.naming import run_folder
from graftbench.cli.output import AsJson, say, say_json, warn

app = typer.Typer()


@app.command()
def analyze(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN", help="Run folders of one registration.")],
    as_json: AsJson = False,
) -> None:
    """Show a run's tables and verdicts, and write its report.

    Markdown, HTML, JSON and CSV go under analyses/ in the current lab. Several runs of one registration
    (other models, arms or shards) are joined. No model is called.

    \b
    Example:
      graftbench analyze runs/X-reader
    """
    report_runs([run_folder(run) for run in runs], as_json)


def report_runs(paths: Sequence[Path], as_json: bool) -> None:
    import gc

    from graftbench.analysis.build import analysis_of
    from graftbench.analysis.joining import evidence_of
    from graftbench.records.store import open_run
    from graftbench.report import data
    from graftbench.report.terminal import render_terminal
    from graftbench.report.writing import write_report
    from graftbench.study.files.text import display_path
    from graftbench.study.lab import current_lab

    # By name, so that the order of the arguments changes no byte.
    runs = sorted(map(open_run, paths), key=lambda run: run.path.resolve().name)
    # Rows hold no cycles, and looking through them for some takes as long as the analysis.
    gc.disable()
    try:
        analysis = analysis_of(evidence_of(runs))
    finally:
        gc.enable()
    if as_json:
        say_json(data.as_json(analysis))
    else:
        say(render_terminal(analysis))
    folder = current_lab().root / "analyses" / analysis.name
    write_report(analysis, runs, folder)
    warn(f"Report: {display_path(folder / 'report.html')}, with .md, .json and .csv beside it.")
