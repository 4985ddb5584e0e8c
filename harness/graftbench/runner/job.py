"""One run of a command, from the opening of its folder to its grades."""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from graftbench.core.errors import GraftbenchError, InputError, Unfinished
from graftbench.grading import Grades, grade_run
from graftbench.grading.replay import Dialogue
from graftbench.grading.saved import save_grades
from graftbench.records.ledger import Ledger
from graftbench.records.store import Run
from graftbench.runner.agents.steps import AgentSteps
from graftbench.runner.budget import Budget
from graftbench.runner.cell_runner import CellRunner, Schedule
from graftbench.runner.delivery import Delivery
from graftbench.runner.delivery.reuse import ReusingDelivery
from graftbench.runner.folder import open_run_folder
from graftbench.runner.observer import Observer
from graftbench.runner.preflight import Proposal
from graftbench.runner.sharing import Sharing
from graftbench.runner.stages import run_stages
from graftbench.runner.upgrading import NOTICE, as_begun
from graftbench.study.cells import Cell, Shard
from graftbench.study.files.text import display_path


@dataclass(frozen=True)
class RunResult:
    run: Run
    grades: Grades
    """Of the whole run, whatever the shard."""
    replies: int
    """Bought this time."""
    spent: float | None
    """In dollars over all resumes, without what reused replies had cost; None if unknown."""
    stopped: GraftbenchError | None
    """Why the run is not finished. `Interrupted` if the user asked."""
    ledger_entry: Path | None
    """The file that was added to the lab's ledger, if a model replied."""


class Job:
    def __init__(
        self, asked: Proposal, out: Path | None, shard: Shard, observer: Observer, locks: ExitStack
    ) -> None:
        """Raises what is refused before any call. The folder is this process's until `locks` is closed."""
        path = out or asked.default_folder
        # A rehearsal in a folder of our choosing is simply made anew.
        proposal = as_begun(asked, path) if out or not asked.manifest.is_free else asked
        self._loaded, self._shard, self._observer = proposal.loaded, shard, observer
        study = self._loaded.study
        with _writing(path):
            self.run, self.past = locks.enter_context(
                open_run_folder(path, proposal.manifest, study, proposal.tasks, shard, ours=out is None)
            )
        if proposal is not asked:
            observer.warn(NOTICE)
        self.cells = shard.select(study, self.run.cells)
        self.sharing: Sharing | None = None
        """Set for --reuse."""
        self._failure: GraftbenchError | None = None

    def prepare(self, delivery: Delivery, budget: Budget) -> None:
        loaded, self._delivery = self._loaded, delivery
        self._schedule: Schedule = _at_once
        if self.sharing:
            delivery = ReusingDelivery(delivery)
            self._schedule = partial(self.sharing.schedule, delivery)
        ledger = Ledger.of(loaded.lab, loaded.study.name)
        self._agents = AgentSteps(self.run, loaded.lab.root, self._observer)
        self._runner = CellRunner(
            self.run, self.past, self._shard, delivery, budget, ledger, self._observer, self._agents
        )

    async def work(self) -> None:
        """A fault of this run's is kept for `result`, so that the others go on."""
        try:
            with _writing(self.run.path):
                await self._work()
        except GraftbenchError as error:
            self._failure = error

    def stop(self, reason: GraftbenchError) -> None:
        self._runner.stop(reason)

    def result(self) -> RunResult | GraftbenchError:
        """A run that stopped early is graded too, and says why it stopped."""
        run, runner = self.run, self._runner
        if self._failure:
            return self._failure
        try:
            with _writing(run.path):
                grades = grade_run(run, self._loaded.graders)
        except GraftbenchError as error:
            return error
        stopped = runner.stopped or runner.outage
        try:
            save_grades(run, grades)
        except InputError as error:
            stopped = stopped or Unfinished(f"{error} Make room, and run the same command to resume.")
        return RunResult(run, grades, runner.replies, self.past.spending.known, stopped, runner.ledger_entry)

    async def _work(self) -> None:
        try:
            async with aclosing(self._delivery), aclosing(self._agents):
                await run_stages(self._finish, self._runner, self.run, self.cells, self._loaded.graders)
        except asyncio.CancelledError:
            if not self._runner.stopped:
                raise
        finally:
            if self.sharing:
                self.sharing.has_ended()
            if notice := self.past.batches.notice():
                self._observer.warn(notice)
            self._runner.close()

    async def _finish(self, stage: str, cells: Sequence[Cell], start: Callable[[Cell], Dialogue]) -> bool:
        done = await self._runner.finish(stage, cells, start, self._schedule)
        if self.sharing:
            self.sharing.has_passed(stage)
        return done


async def _at_once(stage: str, cells: list[Cell], start: object) -> AsyncIterator[list[Cell]]:
    yield cells


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"{display_path(path)} cannot be written ({error.strerror})"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Unfinished(f"{problem}; make room, and run the same command to resume.") from None
        raise InputError(f"{problem}; choose another folder with --out.") from None
