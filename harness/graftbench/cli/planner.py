"""Planning briefs one by one, or in a few processes, each of which holds one study at a time."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass

from graftbench.cli.output import warn
from graftbench.cli.selection import Selected
from graftbench.core.errors import GraftbenchError
from graftbench.grading.reuse import Stock
from graftbench.planning import PlanOptions, plan_study
from graftbench.report.plan import PlanReport
from graftbench.study.briefs.load import load_study
from graftbench.study.cells import Cell

MAX_PROCESSES = 3
"""Each takes about 250 MB for the bundled studies."""

BRIEFS_A_PROCESS = 2
"""With fewer, starting a process costs about what it saves."""


@dataclass(frozen=True)
class Planner:
    """The options that are the same for every brief."""

    models: tuple[str, ...]
    limit: int | None
    base_url: str | None
    batch: bool
    reuse: bool

    def plan(self, brief: Selected, track: Callable[[list[Cell]], Iterable[Cell]] = iter) -> PlanReport:
        loaded = load_study(brief.path, size=brief.size, limit=self.limit)
        options = PlanOptions(brief.arms, self.limit, brief.roles, self.base_url, self.batch)
        plan = plan_study(loaded, self.models, options, stock=Stock(warn=self._warn), track=track)
        return PlanReport.of(loaded, plan, options, reuse=self.reuse)

    def plan_each(self, briefs: Sequence[Selected]) -> Iterator[PlanReport | GraftbenchError]:
        processes = min(os.cpu_count() or 1, MAX_PROCESSES, len(briefs) // BRIEFS_A_PROCESS)
        if processes < 2:
            yield from map(self._attempt, briefs)
            return
        # Not forked, since a progress bar has a thread of its own.
        pool = ProcessPoolExecutor(
            processes, multiprocessing.get_context("spawn"), _begin, gc.get_threshold()
        )
        try:
            yield from pool.map(self._attempt, briefs)
        except BrokenExecutor:
            raise GraftbenchError(
                "A rehearsal's process ended early, as when memory runs out; plan one brief at a time."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)

    def _attempt(self, brief: Selected) -> PlanReport | GraftbenchError:
        try:
            return self.plan(brief)
        except GraftbenchError as error:
            return error.with_traceback(None)

    def _warn(self, text: str) -> None:
        """A damaged run is of no concern unless it was to be reused."""
        if self.reuse:
            warn(text)


def _begin(*gc_threshold: int) -> None:
    """A worker ends in silence at Ctrl-C, and does not outlive a command that is killed."""
    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
