"""A run's progress on standard error: a bar on a terminal, and only warnings and batches elsewhere."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from graftbench.cli.output import printable, warn
from graftbench.core.phrasing import money
from graftbench.runner import Observer

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from rich.progress import Progress


class Plain(Observer):
    def waiting(self, text: str) -> None:
        self.warn(text)

    def warn(self, text: str) -> None:
        warn(text)


class Bar(Observer):
    def __init__(self, progress: "Progress") -> None:
        self._progress = progress
        self._task = progress.add_task("", visible=False, spent="", unit="")

    def stage(self, name: str, done: int, total: int, unit: str = "cells") -> None:
        self._progress.reset(
            self._task, description=name, completed=done, total=total, visible=True, spent="", unit=unit
        )

    def progress(self, done: int, spent: float | None) -> None:
        self._progress.update(self._task, completed=done, spent=money(spent) if spent else "")

    def waiting(self, text: str) -> None:
        self.warn(text)

    def warn(self, text: str) -> None:
        self._progress.console.print(printable(text), markup=False, highlight=False, emoji=False)


class _Terminal(io.FileIO):
    """Drops what it cannot write, so that a terminal which has gone away does not stop a run."""

    def write(self, data: "ReadableBuffer", /) -> int:
        with suppress(OSError):
            return os.write(self.fileno(), data)
        return memoryview(data).nbytes


@contextmanager
def watching() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield Plain()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=30),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[unit]} {task.fields[spent]}"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    terminal = io.BufferedWriter(_Terminal(sys.stderr.fileno(), "w", closefd=False))
    console = Console(file=io.TextIOWrapper(terminal, sys.stderr.encoding, "backslashreplace"))
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        yield Bar(bar)
