"""Commands that write a lab's files: init, new and register."""

from pathlib import Path
from typing import Annotated

import typer

from graftbench.cli.naming import BriefName, brief_names
from graftbench.cli.output import say, warn

app = typer.Typer()


@app.command()
def init(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="By default, here.", show_default=False)
    ] = Path(),
    example: Annotated[bool, typer.Option("--example", help="Add a study of a form builder.")] = False,
    documents: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="A file or folder of your editor's JSON, to compare interfaces on."
        ),
    ] = None,
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The documents' JSON Schema, to decide what is valid.")
    ] = None,
    no_presets: Annotated[
        bool, typer.Option("--no-presets", help="Infer the documents' format even if it is a known one.")
    ] = False,
) -> None:
    """Start a lab: a folder for your own briefs and their runs.

    Files that exist are kept.

    \b
    Examples:
      graftbench init my-lab --example
      graftbench init my-lab --documents exports/
    """
    import shlex

    from graftbench.core.errors import InputError
    from graftbench.study.briefs.editor_schema import editor_schema
    from graftbench.study.lab.scaffold import start_lab

    if directory.is_file():
        raise InputError(f"{directory} is a file; name a folder.")
    if documents is None and (schema or no_presets):
        raise InputError(
            f"{'--schema' if schema else '--no-presets'} describes documents; give --documents too."
        )
    files = _document_files(directory, documents, schema, presets=not no_presets) if documents else {}
    added = start_lab(directory, editor_schema(), example=example, more=files)
    folder = "corpora/documents/"
    added = list({folder if name.startswith(folder) else name for name in added})
    root = directory.resolve()
    say(f"Added to the lab in {root.name}/:" if added else f"The lab in {root.name}/ lacks nothing.")
    for name in sorted(added):
        say(f"  {name}")
    say("Next:")
    if root != Path.cwd().resolve():
        say(f"  cd {shlex.quote(str(directory))}")
    if not any((above / ".git").exists() for above in (root, *root.parents)):
        say("  git init")
    if documents:
        say("  graftbench plan interfaces")
        say('  graftbench register interfaces && git add -A && git commit -m "Register interfaces"')
        say("  graftbench run interfaces --model MODEL")
    else:
        say("  graftbench plan forms" if example else "  graftbench new NAME")


def _document_files(lab: Path, documents: Path, schema: Path | None, *, presets: bool) -> dict[str, str]:
    from graftbench.study.files.text import read_text
    from graftbench.study.lab.document_lab import document_lab

    made = document_lab(documents, schema, presets=presets)
    say(made.found)
    kept = (
        name for name, text in made.files.items() if (lab / name).is_file() and read_text(lab / name) != text
    )
    for sentence in (
        *made.warnings,
        *(f"{name} is kept as it is; delete it to have it written anew." for name in kept),
    ):
        warn(sentence)
    return made.files


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The study's name.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="BRIEF", help="Copy this brief.", autocompletion=brief_names),
    ] = None,
) -> None:
    """Write briefs/BRIEF-NAME.md, which runs as it is.

    \b
    Examples:
      graftbench new views
      graftbench new undo --from X
    """
    from graftbench.core.errors import InputError
    from graftbench.study.briefs.names import briefs_of, find_brief, name_of
    from graftbench.study.files.text import display_path, read_text
    from graftbench.study.lab import current_lab
    from graftbench.study.lab.scaffold import check_name, start_brief

    lab = current_lab()
    name = name_of(name) if Path(name).name == name else name
    check_name(name)
    for taken in briefs_of(lab):
        if taken.lower() == name.lower():
            raise InputError(f'there is already a brief "{taken}"; choose another name.')
    original = find_brief(source) if source else None
    path = start_brief(lab.root, name, original and read_text(original.path))
    say(f"Wrote {display_path(path)}.")
    if original:
        say(f"Its prose and any published figures are still those of {name_of(original.name)}.")
    if original and original.lab not in lab.with_bundled:
        say("Copy the files that it names from its own lab too.")
    say(f"Edit it, then: graftbench plan {name}")


@app.command()
def register(
    brief: BriefName,
    amend: Annotated[str | None, typer.Option(metavar="REASON", help="Change a registered brief.")] = None,
    witness: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="An RFC 3161 timestamp authority, to sign the lock's hash and date."
        ),
    ] = None,
) -> None:
    """Lock what a brief sends and how it is scored.

    Commit the lab afterwards: a brief runs on a model only when it is registered and committed unchanged.
    An amendment keeps the earlier registration, and reports list it.

    \b
    Examples:
      graftbench register views
      graftbench register views --amend "The margin had a typo"
      graftbench register views --witness "$TIMESTAMP_URL"
    """
    from graftbench.analysis.shortfalls import shortfall_of
    from graftbench.cli.layout import say_wrapped
    from graftbench.core.errors import InputError
    from graftbench.planning.prior_data import has_model_data
    from graftbench.study.briefs import lock as locks
    from graftbench.study.briefs.load import load_study
    from graftbench.study.briefs.lockfile import lock_path
    from graftbench.study.files.text import display_path
    from graftbench.study.lab import current_lab

    loaded = load_study(brief)
    name, path = loaded.study.name, display_path(lock_path(loaded.path))
    if loaded.lab.origin == "bundled" and loaded.lab != current_lab():
        raise InputError(
            f'{name} is bundled; to change it, copy it with "graftbench new NAME --from {name}".'
        )
    lock, written = locks.register(
        loaded,
        had_data=has_model_data(loaded.lab, name),
        shortfall_of=shortfall_of,
        reason=amend,
        witness_url=witness,
    )
    if not written:
        say(f"{name} is unchanged since {lock.registered:%Y-%m-%d %H:%M} UTC; {path} stays as it is.")
    elif lock.amendments and amend:
        say_wrapped(f"Amended {name} in {path}: {', '.join(lock.amendments[-1].changes)}.")
    else:
        say(f"Registered {name} in {path}.")
    if written and (stamp := lock.witness):
        drawn = f" The seed drawn from its token is {stamp.seed}." if stamp.drawn else ""
        say_wrapped(f"Witnessed by {stamp.authority} at {stamp.time:%Y-%m-%d %H:%M} UTC.{drawn}")
    if written and lock.had_data:
        say_wrapped("This lab already has a model's replies to it, and the lock says so.")
    if written or locks.registration(loaded).differences:
        say(f'Commit the lab before you run it: git add -A && git commit -m "Register {name}"')
