"""One writer for any task at a time. The system frees a lock when its process dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from graftbench.core.errors import InputError
from graftbench.study.cells import Shard
from graftbench.study.files.text import display_path

LOCKS = ".locks"


def folder_lock(run: Path) -> FileLock:
    """Held briefly, while the files that all shards share are written."""
    (run / LOCKS).mkdir(parents=True, exist_ok=True)
    return FileLock(run / LOCKS / "folder")


@contextmanager
def shard_lock(run: Path, shard: Shard) -> Iterator[None]:
    own = FileLock(run / LOCKS / f"shard-{shard.number}-{shard.of}", timeout=0)
    with folder_lock(run):
        for other in busy_shards(run):
            if other.overlaps(shard):
                part = f"shard {other} of this run" if other.of > 1 else "this run"
                raise InputError(
                    f"{display_path(run)}: another process is working on {part}; "
                    "wait for it, or stop it first."
                )
        own.acquire()
    try:
        yield
    finally:
        own.release()


def busy_shards(run: Path) -> list[Shard]:
    """Those at which a process is at work, this one included. Ask only while holding the folder's lock."""
    paths = (run / LOCKS).glob("shard-*-*")
    return [Shard(*map(int, path.name.split("-")[1:])) for path in paths if _held(path)]


def _held(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
