"""Commands that call models."""

from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from graftbench.cli.analyze import report_runs
from graftbench.cli.naming import BriefNames
from graftbench.cli.output import AsJson, warn
from graftbench.cli.run_options import Models, Reuse, RunFlags, with_run_flags
from graftbench.core.errors import InputError

if TYPE_CHECKING:
    from graftbench.runner import RunResult

app = typer.Typer()


@app.command()
@with_run_flags
def reproduce(
    brief: BriefNames,
    models: Models = None,
    *,
    flags: RunFlags,
    reuse: Reuse = False,
    as_json: AsJson = False,
) -> None:
    """Run a study, then show its results beside the published ones.

    This is run followed by analyze, or for several briefs by overview. With no --model the built-in reader
    rehearses the study, which needs no key.

    \b
    Examples:
      graftbench reproduce X
      graftbench reproduce X --model anthropic/claude-sonnet-5-5 --budget 20
      graftbench reproduce all --model MODEL --batch --reuse --budget 300
    """
    from graftbench.cli.run_summary import ask_to_commit
    from graftbench.cli.selection import are_several
    from graftbench.study.files.text import display_path

    if are_several(brief):
        from graftbench.cli.series import reproduce_several

        return reproduce_several(brief, models or ["reader"], flags, reuse, as_json)
    result = _execute(brief[0], models or ["reader"], flags, reuse, as_json)
    ask_to_commit([result])
    warn(f"Run: {display_path(result.run.path)}")
    return report_runs([result.run.path], as_json)


@app.command()
@with_run_flags
def run(
    brief: BriefNames,
    models: Models = None,
    *,
    flags: RunFlags,
    reuse: Reuse = False,
    as_json: AsJson = False,
) -> None:
    """Call models, record every reply, and grade the steps.

    The same command resumes a run that stopped, and buys no reply twice. A model runs a brief only if it is
    registered and committed unchanged, unless you give --exploratory. Several briefs share one budget, and
    one that stops holds up no other.

    \b
    Examples:
      graftbench run X --model anthropic/claude-sonnet-5-5 --limit 2
      graftbench run X --model my-model --base-url http://localhost:8000/v1
      graftbench run T W X --model openai/gpt-5.6 --batch --reuse
    """
    from graftbench.cli.run_summary import summarise
    from graftbench.cli.selection import are_several

    if are_several(brief):
        from graftbench.cli.series import run_several

        return run_several(brief, models or [], flags, reuse, as_json)
    return summarise(_execute(brief[0], models or [], flags, reuse, as_json), as_json)


def _execute(brief: str, models: list[str], flags: RunFlags, reuse: bool, as_json: bool) -> "RunResult":
    """Returns only if the run went to its end."""
    from graftbench.cli.forewarning import size_warnings
    from graftbench.cli.progress import watching
    from graftbench.cli.run_summary import summarise
    from graftbench.runner import execute

    execution, proposal = flags.execution("copy" if reuse else "warn"), flags.proposal(brief, models)
    for warning in size_warnings(proposal):
        warn(f"Warning: {warning}")
    with watching() as observer:
        result = execute(proposal, flags.out, execution, observer)
    if result.stopped:
        with suppress(InputError):  # If the terminal has gone, the status must still say why the run stopped.
            summarise(result, as_json)
        raise result.stopped
    return result
