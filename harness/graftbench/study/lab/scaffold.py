"""The files that start a lab and a brief. Nothing that exists is ever overwritten."""

import re
from collections.abc import Mapping
from pathlib import Path

from graftbench.core.errors import InputError
from graftbench.study.files.text import display_path, read_text, write_text

TEMPLATES = Path(__file__).parent / "templates"
EXAMPLE = Path(__file__).parent / "example"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_FOLDERS = ("briefs", "corpora", "graders", "runs", "analyses")
_GIT_RULES: dict[str, dict[str, tuple[str, ...]]] = {
    ".gitignore": {
        "Keys stay out of the repository.": (".env",),
        "Rehearsals are free to repeat, so they are not kept.": ("runs/*-reader*/", "analyses/*-reader*/"),
    },
    ".gitattributes": {"Journals are hash-chained, so git must not change their bytes.": ("runs/** -text",)},
}


def start_lab(root: Path, schema: str, *, example: bool, more: Mapping[str, str] | None = None) -> list[str]:
    """Add what the folder lacks of a lab, and return the names of what was added."""
    filled = {name.partition("/")[0] for name in more or ()}
    files = {f"{name}/.gitkeep": "" for name in _FOLDERS if not (name in filled or (root / name).is_dir())}
    files |= {"models.yaml": read_text(TEMPLATES / "models.yaml"), "briefs/brief.schema.json": schema}
    files |= more or {}
    if example:
        sources = sorted(path for path in EXAMPLE.rglob("*") if path.is_file())
        files |= {path.relative_to(EXAMPLE).as_posix(): read_text(path) for path in sources}
    files = {name: text for name, text in files.items() if not (root / name).exists()}
    for name, text in files.items():
        write_text(root / name, text)
    added = [name.removesuffix(".gitkeep") for name in files]
    return added + [name for name, rules in _GIT_RULES.items() if _add_rules(root / name, rules)]


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f'"{name[:70]}" cannot name a brief; use up to 64 ASCII letters, digits, "-" and "_".'
        )


def start_brief(root: Path, name: str, text: str | None) -> Path:
    """Write a brief with this text, or else the commented one."""
    path = root / "briefs" / f"BRIEF-{name}.md"
    for taken in (path, path.with_suffix(".lock")):
        if taken.exists() or taken.is_symlink():
            raise InputError(f"{display_path(taken)} already exists; choose another name.")
    write_text(path, text or read_text(TEMPLATES / "brief.md").replace("NAME", name))
    return path


def _add_rules(path: Path, rules: dict[str, tuple[str, ...]]) -> bool:
    text = before = read_text(path) if path.exists() else ""
    for reason, lines in rules.items():
        if missing := [line for line in lines if line not in text.split("\n")]:
            text = "\n".join([*text.splitlines(), f"# {reason}", *missing, ""])
    if text != before:
        write_text(path, text)
    return text != before
