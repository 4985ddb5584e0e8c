"""Commands that call models."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from graftbench.cli import run_options as option
from graftbench.cli.analyze import report_runs
from graftbench.cli.output import AsJson, BriefName, say, say_json, warn
from graftbench.errors import InputError

if TYPE_CHECKING:
    from graftbench.runner import RunResult

app = typer.Typer()

_REPRODUCE = """Run a study, then show its results beside the published ones.

This is run followed by analyze. With no --model the built-in reader rehearses the study, which needs no key.

\b
Examples:
  graftbench reproduce X
  graftbench reproduce X --model openrouter/openai/gpt-5.4 --budget 20
"""

_RUN = """Call models, record every reply, and grade the steps.

The same command resumes a run that stopped, and buys no reply twice. A model runs a brief only if it is
registered and committed unchanged, unless you give --exploratory.

\b
Examples:
  graftbench run X --model anthropic/claude-sonnet-4-5 --limit 2
  graftbench run X --model my-model --base-url http://localhost:8000/v1
"""


def _command(report: Callable[["RunResult", bool], None], default_model: str | None) -> Callable[..., None]:
    """run and reproduce take the same options, and differ in what they print."""

    def command(
        brief: BriefName,
        models: option.Models = None,
        out: option.Out = None,
        base_url: option.BaseUrl = None,
        roles: option.Roles = None,
        arms: option.Arms = None,
        limit: option.Limit = None,
        repeats: option.Repeats = 1,
        concurrency: option.Concurrency = option.CONCURRENCY,
        budget: option.Budget = None,
        shard: option.ShardText = None,
        size: option.Size = None,
        corpus: option.Corpus = None,
        exploratory: option.Exploratory = False,
        as_json: AsJson = False,
    ) -> None:
        from graftbench.briefs.load import load_study
        from graftbench.cli.progress import watching
        from graftbench.runner import RunOptions, execute

        editors = tuple(models or filter(None, [default_model]))
        if not editors:
            raise InputError("run needs a model; give --model NAME, or --model reader for a free rehearsal.")
        options = RunOptions(
            models=editors,
            out=out,
            base_url=base_url,
            roles=option.roles_of(roles),
            arms=tuple(arms or ()),
            limit=limit,
            repeats=repeats,
            concurrency=concurrency,
            budget=option.budget_of(budget),
            shard=option.shard_of(shard),
            corpus=option.corpus_of(corpus),
            exploratory=exploratory,
        )
        loaded = load_study(brief, size=size, corpus=options.corpus)
        with watching() as observer:
            result = execute(loaded, options, observer)
        report(result, as_json)
        if result.stopped:
            raise result.stopped

    return command


def _analyse(result: "RunResult", as_json: bool) -> None:
    if result.stopped:
        _summarise(result, as_json)
    else:
        from graftbench.files.text import shown

        warn(f"Run: {shown(result.run.path)}")
        report_runs([result.run.path], as_json)


def _summarise(result: "RunResult", as_json: bool) -> None:
    import shlex

    from graftbench.files.text import shown
    from graftbench.phrasing import counted, money

    grades, path = result.grades, shown(result.run.path)
    outcomes = Counter(row["outcome"] for row in grades.rows)
    if as_json:
        return say_json(
            {
                "format": 1,
                "run": path,
                "study": result.run.manifest.study,
                "standing": grades.standing,
                "steps": len(grades.rows),
                "outcomes": dict(outcomes.most_common()),
                "new_replies": result.replies,
                "cost": result.spent,
                "stopped": result.stopped and str(result.stopped),
                "deviations": grades.deviations,
                "warnings": grades.warnings,
            }
        )
    if result.stopped and outcomes.keys() == {"unfinished"} and not result.replies:
        return None  # The reason that follows says all there is to say.
    cost = "an unknown cost" if result.spent is None else money(result.spent)
    say(f"{path}: {grades.standing}")
    say(f"{counted(len(grades.rows), 'step')}: " + ", ".join(f"{n:,} {k}" for k, n in outcomes.most_common()))
    say(f"{counted(result.replies, 'new reply', 'new replies')}; {cost} for the whole run")
    for deviation in grades.deviations:
        say(f"Deviation: {deviation}")
    for warning in grades.warnings:
        say(f"Warning: {warning}")
    if not result.stopped:
        rest = "once the other shards are in, " if outcomes["unfinished"] else ""
        warn(f"Next: {rest}graftbench analyze {shlex.quote(path)}")
    return None


app.command("reproduce", help=_REPRODUCE)(_command(_analyse, "reader"))
app.command("run", help=_RUN)(_command(_summarise, None))
