"""The pace of one model: when it is rate-limited, all of its calls wait, and fewer run at once."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress


class Throttle:
    """The width halves at a rate limit and grows by one for each width's worth of answers, as TCP's does."""

    def __init__(self, concurrency: int, stopped: asyncio.Event) -> None:
        self.answered = False
        self.outages = 0
        """Calls given up since the last answer."""
        self._widest = concurrency
        self._width = float(concurrency)
        self._running = self._single_files = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._paused_until = self._narrowed_at = 0.0
        self._stopped = stopped

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        try:
            await self._wait()
        except asyncio.CancelledError:
            self.wake()  # The place that this call was woken for goes to the next.
            raise
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self.wake()

    @contextmanager
    def single_file(self) -> Iterator[None]:
        """Meanwhile, one call runs at a time."""
        self._single_files += 1
        try:
            yield
        finally:
            self._single_files -= 1
            self.wake()

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def narrow(self, started: float) -> None:
        """Calls that were already under way at the last narrowing tell of the same limit."""
        if started > self._narrowed_at:
            self._width = max(min(self._width, self._running) / 2, 1)
            self._narrowed_at = time.monotonic()

    def succeed(self) -> None:
        self.answered, self.outages = True, 0
        self._width = min(self._width + 1 / self._width, self._widest)

    def wake(self) -> None:
        free = len(self._queue) if self._stopped.is_set() else self._places - self._running
        while self._queue and free > 0:
            if not (waiter := self._queue.popleft()).done():
                waiter.set_result(None)
                free -= 1

    @property
    def _places(self) -> int:
        return 1 if self._single_files else int(self._width)

    async def _wait(self) -> None:
        while not self._stopped.is_set():
            if (left := self._paused_until - time.monotonic()) > 0:
                await self.sleep(left)
            elif self._running >= self._places:
                self._queue.append(asyncio.get_running_loop().create_future())
                await self._queue[-1]
            else:
                return
