"""How the command line names briefs and runs: completion, and what a wrong name may have meant."""

from pathlib import Path
from typing import Annotated

import typer

from graftbench.core.errors import InputError


def brief_names(incomplete: str) -> list[str]:
    from graftbench.study.briefs.names import briefs_of
    from graftbench.study.lab import current_lab

    return [name for name in briefs_of(current_lab()) if name.startswith(incomplete)]


BriefName = Annotated[
    str, typer.Argument(metavar="BRIEF", help="A name (X, x, BRIEF-X) or a path.", autocompletion=brief_names)
]
BriefNames = Annotated[
    list[str],
    typer.Argument(
        metavar="BRIEF",
        help="Names (X, x, BRIEF-X) or paths, or all: the lab's own briefs, else the whole bundled series.",
        autocompletion=brief_names,
    ),
]


def run_folder(path: Path) -> Path:
    """The path as given, unless it is missing and the lab has a run of much the same name."""
    import difflib
    import os

    from graftbench.study.lab import current_lab

    if path.exists():
        return path
    runs = {file.parent.name: file.parent for file in sorted(current_lab().root.glob("runs/*/run.json"))}
    near = difflib.get_close_matches(path.name, runs, cutoff=0.8)
    for name in near or (name for name in runs if name.lower().startswith(f"{path.name.lower()}-")):
        raise InputError(f'{path} is not a folder; did you mean "{os.path.relpath(runs[name])}"?')
    return path


def runs_in(path: Path) -> list[Path]:
    """The path itself, or the runs in a folder of them. One that has lost its run.json still counts."""
    from graftbench.records.journal.chain import JOURNAL
    from graftbench.records.store import MANIFEST

    def is_run(folder: Path) -> bool:
        return (folder / MANIFEST).exists() or (folder / JOURNAL).is_dir()

    return [path] if is_run(path) else sorted(filter(is_run, path.glob("*")))
