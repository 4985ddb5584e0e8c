"""Ctrl-C, and a scheduler's SIGTERM: the first lets the calls in flight land, the second gives them up."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_interrupt(first: Callable[[], None], second: Callable[[], object]) -> Iterator[None]:
    """Each is called from the running loop, and so never in the middle of a write."""
    loop, responses = asyncio.get_running_loop(), iter([first])

    def handle(*_: object) -> None:
        loop.call_soon_threadsafe(next(responses, second))

    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
