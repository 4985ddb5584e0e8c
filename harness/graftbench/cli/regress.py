"""The regress command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftbench.cli.naming import brief_names, run_folder
from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.cli.run_options import RunFlags, with_run_flags
from graftbench.core.errors import CheckFailed, InputError, Unfinished

if TYPE_CHECKING:
    from graftbench.analysis.checkup import Checkup
    from graftbench.runner import Proposal, RunResult
    from graftbench.study.cells import Shard

app = typer.Typer()

DEFAULT_SUITE = "BRIEF-regress"
"""Like any brief, a lab's own hides the bundled one."""


@app.command()
@with_run_flags
def regress(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="M",
            help="The model to check: reader, PROVIDER/NAME, an alias from models.yaml, or any name with "
            "--base-url.",
        ),
    ] = None,
    suite: Annotated[
        str,
        typer.Option(
            metavar="BRIEF",
            help="The brief whose gates are checked: a name or a path.",
            autocompletion=brief_names,
        ),
    ] = DEFAULT_SUITE,
    baseline: Annotated[
        Path | None, typer.Option(metavar="RUN", help="An earlier run of the suite, to pair with.")
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where JUnit XML goes; by default under analyses/.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where Markdown goes; by default under analyses/.")
    ] = None,
    *,
    flags: RunFlags,
    as_json: AsJson = False,
) -> None:
    """Check that the editing recipes still hold on a model.

    It shows the estimated cost, runs a registered suite and prints one line a gate. It exits with 1 if
    any gate fails, else with 3 if any is incomplete. The same command resumes an unfinished check. A
    finished one is not reused on a later day.

    \b
    Examples:
      graftbench regress --model reader
      graftbench regress --model anthropic/claude-sonnet-5-5 --budget 10
      graftbench regress --model my-model --baseline runs/last-quarter
    """
    from graftbench.analysis.baseline import read_baseline
    from graftbench.analysis.checkup import check_suite, checkup_of
    from graftbench.cli.progress import watching
    from graftbench.runner import execute
    from graftbench.runner.dated_folder import dated_folder
    from graftbench.runner.upgrading import as_begun

    if not models:
        raise InputError("regress needs a model; give --model NAME, or --model reader for a free rehearsal.")
    if len(set(models)) > 1:
        raise InputError("--model: regress checks one model; pair it with another's run by --baseline.")
    execution, proposal = flags.execution(), flags.proposal(suite, models[:1], check_suite)
    out = flags.out or (None if proposal.manifest.is_free else dated_folder(proposal.default_folder))
    folder = out or proposal.default_folder
    # A check that an earlier release began goes on with the suite of that time.
    begun = as_begun(proposal, out) if out else proposal
    earlier = read_baseline(run_folder(baseline), begun, folder) if baseline else None
    warn(_outlook(begun, execution.shard, folder, flags.batch))
    with watching() as observer:
        result = execute(proposal, out, execution, observer)
    checkup = checkup_of(result, earlier, proposal.loaded.study.brief)
    _report(checkup, result.run.path, junit, markdown, as_json)
    _finish(checkup, result)


def _outlook(proposal: "Proposal", shard: "Shard", folder: Path, batch: bool) -> str:
    from graftbench.planning.estimate import estimate
    from graftbench.runner.dated_folder import finished_cells, run_in, when
    from graftbench.study.cells import plan_cells
    from graftbench.study.files.text import display_path

    study, wanted, scope = proposal.loaded.study, proposal.manifest, proposal.manifest.options
    if wanted.is_free:
        return "Estimated cost: $0.00. This is a rehearsal, and no model is called."
    run, names = run_in(folder), wanted.editors
    done = finished_cells(run) if run else set()
    cells = shard.select(study, plan_cells(study, names, scope.arms, scope.limit, scope.repeats))
    left = [cell for cell in cells if cell not in done]
    if run and not left:
        return (
            f"{display_path(folder)} is already finished ({when(run)}), so no model is called. To check the "
            "model as it is now, give a new --out."
        )
    resuming = ""
    if run and len(left) < len(cells):
        resuming = (
            f"Resuming {display_path(folder)} ({when(run)}), "
            f"with {len(left):,} of {len(cells):,} cells to go. "
        )
    return resuming + estimate(study, left, wanted.models_by_key, batch=batch).sentence


def _report(checkup: "Checkup", run: Path, junit: Path | None, markdown: Path | None, as_json: bool) -> None:
    from graftbench.report import checkup as formats
    from graftbench.study.files.text import display_path, write_text
    from graftbench.study.lab import current_lab

    if as_json:
        say_json(formats.as_json(checkup))
    else:
        say(formats.as_text(checkup))
    folder = current_lab().root / "analyses" / run.resolve().name
    for kind, path, text in (
        ("JUnit XML", junit or folder / "junit.xml", formats.as_junit(checkup)),
        ("Markdown", markdown or folder / "summary.md", formats.as_markdown(checkup)),
    ):
        write_text(path, text)
        warn(f"{kind}: {display_path(path)}")


def _finish(checkup: "Checkup", result: "RunResult") -> None:
    import shlex

    if checkup.state == "fail":
        if result.stopped:
            warn(str(result.stopped))
        raise CheckFailed(f"To read the steps that failed: graftbench analyze {shlex.quote(checkup.run)}")
    if result.stopped:
        raise result.stopped
    for gate in (gate for gate in checkup.gates if gate.state == "incomplete"):
        raise Unfinished(f"Gate {gate.name} is incomplete. {gate.reason}")
