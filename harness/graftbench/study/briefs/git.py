"""Whether a lab's files are committed as they stand. Only commands that read objects are run."""

import io
import subprocess
from collections.abc import Sequence
from pathlib import Path


def last_commit(root: Path, name: str) -> str | None:
    """The commit that last changed this file. None without git, a repository or such a commit."""
    output = _git(root, "rev-list", "-1", "HEAD", "--", f":(literal){name}")
    return output.decode().strip() or None if output else None


def committed(root: Path, names: Sequence[str]) -> dict[str, bytes | None] | None:
    """Each file as HEAD has it, or None for the whole where there is no git or no repository."""
    names = [name for name in names if "\n" not in name]
    asked = "".join(f"HEAD:./{name}\n" for name in names).encode("utf-8", "surrogateescape")
    output = _git(root, "cat-file", "--batch", given=asked)
    if output is None:
        return None
    answers, contents = io.BytesIO(output), dict[str, bytes | None]()
    for name in names:
        size = answers.readline().split()[-1]
        contents[name] = answers.read(int(size) + 1)[:-1] if size.isdigit() else None
    return contents


def _git(root: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, input=given, capture_output=True, check=False)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None
