"""Commands that call models."""

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from graftbench.cli.analyze import report_runs
from graftbench.cli.layout import say_notes, say_wrapped
from graftbench.cli.naming import BriefName
from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.cli.run_options import Models, RunFlags, with_run_flags
from graftbench.core.errors import InputError

if TYPE_CHECKING:
    from graftbench.runner import RunResult
    from graftbench.runner.preflight import Proposal

app = typer.Typer()


@app.command()
@with_run_flags
def reproduce(brief: BriefName, models: Models = None, *, flags: RunFlags, as_json: AsJson = False) -> None:
    """Run a study, then show its results beside the published ones.

    This is run followed by analyze. With no --model the built-in reader rehearses the study, which needs
    no key.

    \b
    Examples:
      graftbench reproduce X
      graftbench reproduce X --model anthropic/claude-sonnet-5-5 --budget 20
    """
    from graftbench.study.files.text import display_path

    result = _execute(brief, models or ["reader"], flags)
    _raise_if_stopped(result, as_json)
    _ask_to_commit(result)
    warn(f"Run: {display_path(result.run.path)}")
    report_runs([result.run.path], as_json)


@app.command()
@with_run_flags
def run(brief: BriefName, models: Models = None, *, flags: RunFlags, as_json: AsJson = False) -> None:
    """Call models, record every reply, and grade the steps.

    The same command resumes a run that stopped, and buys no reply twice. A model runs a brief only if it is
    registered and committed unchanged, unless you give --exploratory.

    \b
    Examples:
      graftbench run X --model anthropic/claude-sonnet-5-5 --limit 2
      graftbench run X --model my-model --base-url http://localhost:8000/v1
    """
    result = _execute(brief, models or [], flags)
    _raise_if_stopped(result, as_json)
    _summarise(result, as_json)


def _execute(brief: str, models: list[str], flags: RunFlags) -> "RunResult":
    from graftbench.cli.progress import watching
    from graftbench.runner import execute

    execution, proposal = flags.execution(), flags.proposal(brief, models)
    for warning in _size_warnings(proposal):
        warn(f"Warning: {warning}")
    with watching() as observer:
        return execute(proposal, flags.out, execution, observer)


def _size_warnings(proposal: "Proposal") -> list[str]:
    """The lock already has them for a whole study, and working them out takes a second."""
    from graftbench.study.briefs.shortfall import DEFAULT_SIZE, size_advice
    from graftbench.study.cells import plan_cells

    manifest, study, scope = proposal.manifest, proposal.loaded.study, proposal.manifest.options
    known, size = manifest.lock.shortfalls if manifest.lock else {}, study.size or DEFAULT_SIZE
    pools = any("model" in leaf.pool for gate in study.brief.gates.values() for leaf in gate.leaves())
    if size in known and not (manifest.differences or scope.arms or scope.limit or pools):
        return [shortfall.sentence(size_advice(known)) for shortfall in [known[size]] if shortfall]

    from graftbench.analysis.shortfalls import size_warnings

    names = [model.name for model in manifest.models]
    return size_warnings(proposal.loaded, plan_cells(study, names, scope.arms, scope.limit))


def _raise_if_stopped(result: "RunResult", as_json: bool) -> None:
    if result.stopped:
        with suppress(InputError):  # If the terminal has gone, the status must still say why the run stopped.
            _summarise(result, as_json)
        raise result.stopped


def _ask_to_commit(result: "RunResult") -> None:
    from graftbench.study.files.text import display_path

    if result.ledger_entry:
        warn(f"Entered in the lab's ledger; commit {display_path(result.ledger_entry.parent)}/ with the run.")


def _summarise(result: "RunResult", as_json: bool) -> None:
    import shlex

    from graftbench.analysis.agents import agent_warnings, history_alerts
    from graftbench.core.phrasing import counted, money
    from graftbench.grading.facts import outcome_of
    from graftbench.grading.other_runs import other_runs
    from graftbench.study.files.text import display_path

    grades, path = result.grades, display_path(result.run.path)
    others = other_runs(result.run)
    outcomes = Counter(map(outcome_of, grades.rows))
    alerts, warnings = list(history_alerts(grades.rows)), [*grades.warnings, *agent_warnings(grades.rows)]
    if as_json:
        return say_json(
            {
                "format": 1,
                "alerts": alerts,
                "run": path,
                "study": result.run.manifest.study,
                "standing": grades.standing,
                "steps": len(grades.rows),
                "outcomes": dict(outcomes.most_common()),
                "new_replies": result.replies,
                "cost": result.spent,
                "stopped": result.stopped and str(result.stopped),
                "deviations": grades.deviations,
                "warnings": warnings,
                "ledger": others.as_json(),
            }
        )
    if result.stopped and outcomes.keys() == {"unfinished"} and not result.replies:
        return None  # The reason that follows says all there is to say.
    cost = "an unknown cost" if result.spent is None else money(result.spent)
    for alert in alerts:
        say_wrapped(alert)
    say(f"{path}: {grades.standing}")
    tally = ", ".join(f"{n:,} {outcome}" for outcome, n in outcomes.most_common())
    say_wrapped(f"{counted(len(grades.rows), 'step')}: {tally}", hang=2)
    say(f"{counted(result.replies, 'new reply', 'new replies')}; {cost} for the whole run")
    say_notes(grades.deviations, [*warnings, *others.warnings()])
    if not result.stopped:
        _ask_to_commit(result)
        rest = "once the other shards are in, " if outcomes["unfinished"] else ""
        warn(f"Next: {rest}graftbench analyze {shlex.quote(path)}")
    return None
