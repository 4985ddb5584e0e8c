"""Whether a lab's files are committed as they stand. Only commands that read objects are run."""

import io
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path


def last_commit(root: Path, name: str) -> str | None:
    """The commit that last changed this file. None without git, a repository or such a commit."""
    output = _git(root, "rev-list", "-1", "HEAD", "--", f":(literal){name}")
    return output.decode().strip() or None if output else None


def committed(root: Path, names: Sequence[str]) -> dict[str, bytes | None] | None:
    """Each file as HEAD has it, or None for the whole where there is no git or no repository."""
    names = [name for name in names if "\n" not in name]
    contents = _contents(root, [f"HEAD:./{name}" for name in names])
    return None if contents is None else dict(zip(names, contents, strict=True))


def ever_committed(root: Path, folder: str, wanted: Callable[[str], bool]) -> list[tuple[str, bytes]]:
    """The name and content of every version of the folder's wanted files, on any branch, oldest first."""
    listing = _git(root, "rev-list", "--all", "--full-history", "--reverse", "--objects", "--", folder) or b""
    objects = (line.partition(" ") for line in listing.decode("utf-8", "replace").split("\n"))
    names = {id: name for id, _, path in objects if wanted(name := path.rpartition("/")[2])}
    contents = _contents(root, list(names)) if names else None
    return [(name, content or b"") for name, content in zip(names.values(), contents or (), strict=False)]


def _contents(root: Path, objects: Sequence[str]) -> list[bytes | None] | None:
    asked = "".join(f"{name}\n" for name in objects).encode("utf-8", "surrogateescape")
    output = _git(root, "cat-file", "--batch", given=asked)
    if output is None:
        return None
    answers, contents = io.BytesIO(output), list[bytes | None]()
    for _ in objects:
        size = answers.readline().split()[-1]
        contents.append(answers.read(int(size) + 1)[:-1] if size.isdigit() else None)
    return contents


def _git(root: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, input=given, capture_output=True, check=False)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None
