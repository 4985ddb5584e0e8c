"""Commands that look at briefs: list, show and corpus."""

from pathlib import Path
from typing import Annotated

import typer

from graftbench.cli.naming import BriefName
from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.cli.run_options import Size

app = typer.Typer()


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the briefs, their questions and their state.

    This lab's come first, then the bundled ones. The state is draft, changed, uncommitted, registered,
    amended or unreadable. It goes by a brief's own text, its lock and git; plan and run also check its
    tasks, prompts and graders. A registered brief that has too few tasks to pass is marked.

    \b
    Example:
      graftbench list
    """
    from dataclasses import asdict

    from graftbench.report.listing import listing_lines
    from graftbench.study.briefs.listing import list_briefs
    from graftbench.study.lab import current_lab

    briefs = list_briefs(current_lab())
    if as_json:
        return say_json([asdict(brief) for brief in briefs])
    return say("\n".join(listing_lines(briefs)))


@app.command()
def show(
    brief: BriefName,
    arm: Annotated[list[str] | None, typer.Option(metavar="A", help="Only this arm. Repeatable.")] = None,
    task: Annotated[str | None, typer.Option(metavar="T", help="A task's id or number [default: 1].")] = None,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Print the exact requests of one task, with no model call.

    A later request depends on earlier replies, which the built-in reader writes here. The text prints each
    message once; --json gives every request whole.

    \b
    Example:
      graftbench show X --arm X-lastedit --task 2
    """
    from graftbench.planning.transcript import transcripts
    from graftbench.study.briefs.load import load_study

    found = transcripts(load_study(brief, size=size).study, arm or (), task)
    if as_json:
        return say_json([transcript.to_data() for transcript in found])
    for transcript in found:
        say("\n".join(transcript.lines()))
    return None


@app.command()
def corpus(
    brief: BriefName,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the tasks as JSON Lines.")] = None,
    native: Annotated[
        bool, typer.Option("--native", help="Write each step's documents as your application stores them.")
    ] = False,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Generate a brief's tasks and check their invariants.

    \b
    Examples:
      graftbench corpus X --out x.jsonl
      graftbench corpus interfaces --native --out tasks.jsonl
    """
    from graftbench.cli.layout import say_wrapped
    from graftbench.core.errors import CheckFailed, InputError
    from graftbench.planning.census import census
    from graftbench.study.briefs.load import load_study
    from graftbench.study.corpusfile import write_corpus
    from graftbench.study.corpusfile.logs import write_steps

    if native and not out:
        raise InputError("--native says how to write a file; give --out FILE too.")
    loaded = load_study(brief, size=size)
    if out and out.resolve() in {file.path.resolve() for file in loaded.files}:
        raise InputError(f"--out: {out} is a file that this brief reads; name another.")
    broken = list(loaded.broken_invariants())
    sections = [census(name, tasks) for name, tasks in loaded.study.tasks.items()]
    if as_json:
        say_json({"study": loaded.study.name, "sections": [s._asdict() for s in sections], "broken": broken})
    else:
        for section in sections:
            say_wrapped(section.sentence(), hang=2)
            for key, counts in section.tags.items():
                listed = [f"{value} ({count:,})" for value, count in counts.items()]
                say_wrapped(
                    ", ".join(listed) if len(listed) <= 12 else f"{len(listed)} values", f"  {key}: ", 4
                )
        say("\n".join(broken) or "Every invariant holds.")
    if broken:
        raise CheckFailed(f"{loaded.study.name} has tasks that break their invariants; mend its generator.")
    if out:
        if native:
            write_steps(out, loaded.study.tasks, loaded.study.grammar)
        else:
            write_corpus(out, loaded.study.tasks)
        warn(f"Wrote {out}.")
