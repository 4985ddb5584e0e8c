"""Knowing when every cell of every run is waiting."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

QUIET_TURNS = 50
"""Of the event loop. A run that passes to its next stage has no cell at work for a few, but awaits no IO."""

PATIENCE = 60
"""Seconds. Cells that make live calls may work for hours, and hold a wave back only while they add to it."""


class Activity:
    def __init__(self) -> None:
        self._at_work = self._changes = 0
        self._idle = asyncio.Event()

    def working(self) -> AbstractContextManager[None]:
        return self._counted(1)

    def waiting(self) -> AbstractContextManager[None]:
        """Within `working`."""
        return self._counted(-1)

    async def lull(self, joined: Callable[[], int] = int) -> None:
        """Returns once no cell is at work. `joined` counts the calls that the wave has so far."""
        quiet = 0
        while quiet < QUIET_TURNS:
            changes, before = self._changes, joined()
            if self._at_work > 0:
                self._idle.clear()
                try:
                    await asyncio.wait_for(self._idle.wait(), PATIENCE)
                except TimeoutError:
                    if joined() == before:
                        return
            await asyncio.sleep(0)
            quiet = quiet + 1 if changes == self._changes else 0

    @contextmanager
    def _counted(self, step: int) -> Iterator[None]:
        self._add(step)
        try:
            yield
        finally:
            self._add(-step)

    def _add(self, step: int) -> None:
        self._at_work += step
        self._changes += 1
        if self._at_work <= 0:
            self._idle.set()
