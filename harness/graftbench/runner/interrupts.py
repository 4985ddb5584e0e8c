"""Ctrl-C, SIGTERM and SIGHUP: the first lets the calls in flight land, and a second gives them up."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_HANG_UP: int | None = getattr(signal, "SIGHUP", None)  # Windows has none.


@contextmanager
def on_interrupt(first: Callable[[], None], second: Callable[[], object]) -> Iterator[None]:
    """Each is called from the running loop, and so never in the middle of a write."""
    loop, responses = asyncio.get_running_loop(), iter([first])

    def handle(number: int, _: object) -> None:
        response = next(responses, second)
        # One closed terminal sends SIGHUP twice, from the shell and from the kernel.
        if response is first or number != _HANG_UP:
            loop.call_soon_threadsafe(response)

    numbers: list[int] = [signal.SIGINT, signal.SIGTERM]
    if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN:  # Under nohup the run goes on.
        numbers.append(_HANG_UP)
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in numbers if main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
