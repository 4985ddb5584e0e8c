"""Where a name leads: into the lab itself, else into the bundled one, and never out of either."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple

from graftbench import bundled
from graftbench.core.errors import InputError, suggest


class BadName(InputError):
    """A name leads nowhere, or out of the lab. Whoever knows where it was typed adds that."""


class LabFile(NamedTuple):
    lab: "Lab"
    name: str
    """Its path from the lab's root, with forward slashes."""

    @property
    def path(self) -> Path:
        return self.lab.root / self.name


@dataclass(frozen=True)
class Lab:
    root: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "root", self.root.resolve())

    @property
    def origin(self) -> Literal["lab", "bundled"]:
        return "bundled" if self == BUNDLED else "lab"

    @property
    def with_bundled(self) -> tuple["Lab", ...]:
        """The labs in which a name is looked up, in order."""
        return tuple(dict.fromkeys((self, BUNDLED)))

    def inside(self, name: str) -> Path:
        """The path of a file of this lab, whether or not it exists."""
        parts = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
        path = self.root.joinpath(*parts.parts)
        try:
            if not parts.anchor and ".." not in parts.parts and path.resolve().is_relative_to(self.root):
                path.exists()
                return path
        except (OSError, RuntimeError, ValueError):  # Too long, a loop of links, or a NUL.
            raise BadName(f'"{name[:80]}" is not a usable path; use a plain file name.') from None
        raise BadName(f'"{name}" leads out of the lab; copy the file into the lab and name it from there.')

    def find(self, kind: str, folder: str, name: str, suffix: str) -> LabFile:
        """`folder/name` with its suffix, of this lab or else the bundled one. `kind` is for the message."""
        self.inside(name)
        name = name.removeprefix(f"{folder}/").removesuffix(suffix)
        for lab in self.with_bundled:
            if lab.inside(f"{folder}/{name}{suffix}").is_file():
                return LabFile(lab, f"{folder}/{name}{suffix}")
        known = {
            path.relative_to(lab.root / folder).as_posix().removesuffix(suffix)
            for lab in self.with_bundled
            for path in (lab.root / folder).glob(f"**/[!_.]*{suffix}")
        }
        raise BadName(f'there is no {kind} "{name}" in {folder}/; {suggest(name, sorted(known))}')

    def find_path(self, name: str) -> LabFile:
        """A file or folder of data, named from the root of this lab or else of the bundled one."""
        for lab in self.with_bundled:
            if (path := lab.inside(name)).exists() and path != lab.root:
                return LabFile(lab, path.relative_to(lab.root).as_posix())
        folder = max(self.inside(name).parent, self.root)
        beside = [p.relative_to(self.root).as_posix() for p in folder.glob("[!.]*")]
        advice = suggest(name, sorted(beside)) if beside else "give its path from the lab's folder."
        raise BadName(f'the lab has no "{name}"; {advice}')


BUNDLED = Lab(bundled.ROOT)


def lab_around(folder: Path) -> Lab:
    """The nearest folder upward that has briefs/, else this one. No part of a run's folder is a lab."""
    folder = folder.resolve()
    for run in filter(_is_run, (folder, *folder.parents)):
        folder = run.parent
    return Lab(next((root for root in (folder, *folder.parents) if (root / "briefs").is_dir()), folder))


def _is_run(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("run.json", "tasks.jsonl"))


def current_lab() -> Lab:
    return lab_around(Path.cwd())
