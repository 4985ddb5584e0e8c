"""Driving cells to their end, several at a time, with every attempt on disk before its reply is used."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from graftbench.core.canonical import Json
from graftbench.core.chat import Reply, Request
from graftbench.core.errors import GraftbenchError, InputError, Unfinished
from graftbench.episode.episode import Episode
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.failures import Halt, Outage
from graftbench.gateway.models import Model
from graftbench.gateway.monitor import ReplyMonitor
from graftbench.gateway.notices import notices
from graftbench.grading.replay import Dialogue, replay
from graftbench.records.journal.files import model_key, read_start
from graftbench.records.journal.history import CellHistory
from graftbench.records.journal.outcomes import first_difference, outcome_to_data
from graftbench.records.journal.writing import CellWriter, Journal
from graftbench.records.ledger import Ledger
from graftbench.records.store import Run
from graftbench.runner.agents.steps import AgentSteps
from graftbench.runner.budget import Budget, OverBudget
from graftbench.runner.delivery import Delivery, PendingCall
from graftbench.runner.folder import ResumeState
from graftbench.runner.observer import Observer
from graftbench.runner.preflight import versions
from graftbench.study.cells import Cell, Shard
from graftbench.study.files.text import display_path
from graftbench.trees.node import Node

HOPELESS = 10
"""So many cells in a row that end in an outage stop the run."""

Schedule: TypeAlias = Callable[[str, list[Cell], Callable[[Cell], Dialogue]], AsyncIterator[list[Cell]]]
"""Gives a stage's cells in groups, each of which is worked through before the next is asked for."""


class CellRunner:
    def __init__(
        self,
        run: Run,
        past: ResumeState,
        shard: Shard,
        delivery: Delivery,
        budget: Budget,
        ledger: Ledger,
        observer: Observer,
        agents: AgentSteps,
    ) -> None:
        self.stopped: GraftbenchError | None = None
        """Why no further call will be sent."""
        self.outage: Outage | None = None
        self.replies = 0
        self.ledger_entry: Path | None = None
        self._ledger, self._entered = ledger, False
        self._run, self._past, self._shard = run, past, shard
        self._delivery, self._budget, self._observer = delivery, budget, observer
        self._models, self._paid = run.manifest.models_by_key, not run.manifest.is_free
        self._agents, self._monitor = agents, ReplyMonitor()
        self._journal: Journal | None = None
        self._done = self._outages = 0

    def stop(self, reason: GraftbenchError) -> None:
        self.stopped = self.stopped or reason
        self._delivery.stop(reason)

    async def finish(
        self, stage: str, cells: Sequence[Cell], start: Callable[[Cell], Dialogue], schedule: Schedule
    ) -> bool:
        """Whether all the cells are now done."""
        past = self._past
        due = [cell for cell in cells if cell not in past.done]
        if not due or self.stopped:
            return not due
        # All are replayed first, so that a run which today's code cannot continue is refused before any call.
        resumed = {cell: self._resume(past.begun[cell], start(cell)) for cell in due if cell in past.begun}
        # A request that a server always refuses must not use up every resume before the others have a turn.
        due.sort(key=lambda cell: cell in past.begun and _was_refused(past.begun[cell]))
        self._done = len(cells) - len(due)
        self._observer.stage(stage, self._done, len(cells))
        async for group in schedule(stage, due, start):
            queue = ((cell, resumed.pop(cell) if cell in resumed else start(cell)) for cell in group)
            workers = [
                self._work(queue, number * self._delivery.stagger)
                for number in range(min(self._delivery.cells_at_once, len(group)))
            ]
            for result in await asyncio.gather(*workers, return_exceptions=True):
                if isinstance(result, BaseException):
                    raise result
        if isinstance(self.stopped, OverBudget):  # The calls that were in flight have added to the sum.
            self.stopped = self._budget.refusal() or self.stopped
        return self._done == len(cells)

    def close(self) -> None:
        if (journal := self._journal) is None:
            return
        try:
            rescue = journal.close()
        except OSError as error:
            raise Unfinished(
                f"{display_path(self._run.path)} and the temporary folder "
                f"cannot be written ({error.strerror}), so "
                "the replies in flight are lost; make room, and run the same command to resume."
            ) from None
        if rescue:
            raise Unfinished(
                f"{self._disk_trouble(journal)}, so the last replies are in {rescue}; make room, and "
                "run the same command on this machine to take them back and resume."
            )

    def _resume(self, history: CellHistory, dialogue: Dialogue) -> Dialogue:
        differs = replay(dialogue, history)
        place = differs.place if differs else None
        if history.outcomes and not place:
            index = first_difference(self._tree(history.cell), history.outcomes, dialogue.outcomes)
            place = None if index is None else history.outcome_places[index]
        if place:
            raise InputError(
                f"{place}: today's code does not continue {history.cell} as it was begun; install graftbench "
                f"{self._run.manifest.versions.get('graftbench')} as it was then, or use another --out."
            )
        return dialogue

    async def _work(self, queue: Iterator[tuple[Cell, Dialogue]], delay: float) -> None:
        await asyncio.sleep(delay)
        try:
            while not self.stopped and (job := next(queue, None)):
                with self._delivery.working():
                    await self._drive(*job)
        except GraftbenchError as error:
            self.stop(error)
        except Exception:
            # Even after a bug of ours, the calls in flight are paid for and must land.
            self.stop(Halt("graftbench failed."))
            raise

    async def _drive(self, cell: Cell, dialogue: Dialogue) -> None:
        if self._journal is None:
            if not self._past.batches:  # What is paid for is collected, whatever the budget.
                self._admit()
            self._journal = self._open_journal()
            for text in dict.fromkeys(text for model in self._models.values() for text in notices(model)):
                self._observer.warn(f"Warning: {text}")
            self._delivery.open()
        history = self._past.begun.pop(cell, None) or CellHistory(cell)
        writer = CellWriter(self._journal, cell, history.bought, history.after)
        written, buy = len(history.outcomes), partial(self._buy, self._journal, writer, cell)
        while True:
            for index in range(written, len(dialogue.outcomes)):
                writer.outcome(outcome_to_data(self._tree(cell), dialogue.outcomes, index))
            written = len(dialogue.outcomes)
            try:
                if request := dialogue.request:
                    model = self._models[model_key(request.role, cell, self._models)]
                    dialogue.answer(await buy(model, request, []))
                elif isinstance(dialogue, Episode) and dialogue.assignment:
                    self._admit()
                    await self._agents.take(dialogue, history, writer, buy, lambda: self.stopped)
                    await self._sync(self._journal)
                else:
                    break
            except Outage as outage:
                self._note(outage)
                return
        writer.done()
        self._past.done.add(cell)
        self._done, self._outages = self._done + 1, 0
        self._observer.progress(self._done, self._past.spending.known)

    async def _buy(
        self,
        journal: Journal,
        writer: CellWriter,
        cell: Cell,
        model: Model,
        request: Request,
        attempts: list[Attempt],
    ) -> Reply:
        """Each attempt is added to `attempts` once it is on disk."""

        async def record(attempt: Attempt) -> None:
            await self._record(journal, writer, model, request, attempt)
            attempts.append(attempt)

        of_run = self._budget, self._past.batches, self._observer
        return await self._delivery.deliver(
            PendingCall(cell, writer.calls, model, request, self._admit, record, *of_run)
        )

    def _tree(self, cell: Cell) -> Node:
        return self._run.index.task(cell).tree

    def _note(self, outage: Outage) -> None:
        if self.outage is None:
            self._observer.warn(f"A cell is left unfinished. {outage}")
        self.outage, self._outages = outage, self._outages + 1
        if self._outages >= HOPELESS:
            self.stop(outage)

    def _admit(self) -> None:
        if self.stopped:
            raise (OverBudget if isinstance(self.stopped, OverBudget) else Halt)(str(self.stopped))
        if self._journal and self._journal.file.failure:
            raise Halt(f"{self._disk_trouble(self._journal)}; make room, and run the same command to resume.")
        if refusal := self._budget.refusal():
            raise refusal

    async def _record(
        self, journal: Journal, writer: CellWriter, model: Model, request: Request, attempt: Attempt
    ) -> None:
        if attempt.answered and not attempt.rehearsal and not self._entered:
            self._enter_in_ledger(journal)  # First, so that no reply is ever on disk without its entry.
        writer.attempt(request, attempt)
        self.replies += attempt.answered and not attempt.reused
        self._past.spending.add(model, attempt)
        for text in self._monitor.see(model.name, request, attempt):
            journal.add("warning", text=text)
            self._observer.warn(f"Warning: {text}")
        await self._sync(journal)

    async def _sync(self, journal: Journal) -> None:
        # The reader's replies are free to lose. It never waits, so signals need a turn of the loop.
        await (journal.file.sync() if self._paid else asyncio.sleep(0))

    def _enter_in_ledger(self, journal: Journal) -> None:
        self._entered = True
        try:
            if start := read_start(journal.file.path):
                self.ledger_entry = self._ledger.add(self._run, start)
        except InputError as error:
            self._observer.warn(f"Warning: {error} The run goes on, but the lab's ledger will not list it.")

    def _open_journal(self) -> Journal:
        run, shard = self._run, self._shard
        start: dict[str, Json] = {
            "run": run.identity,
            "models": run.manifest.model_hashes(),
            "options": run.manifest.options.declared(),
            # Not those of other shards, which may be growing still, or stay on another machine.
            "follows": {
                file.path.stem: (file.records, file.hash)
                for file in self._past.files
                if file.start.shard.overlaps(shard)
            },
            "versions": versions(list(self._models.values())),
        }
        own = {file.path.stem for file in self._past.files}
        entries, _ = self._ledger.read() if self._paid else ([], [])
        if others := [entry.model_dump(mode="json") for entry in entries if entry.journal not in own]:
            start["ledger"] = others
        try:
            return Journal(run.path, shard, start, paid=self._paid)
        except OSError as error:
            raise Halt(
                f"{display_path(run.path)} cannot be written ({error.strerror}); make room first."
            ) from None

    def _disk_trouble(self, journal: Journal) -> str:
        reason = journal.file.failure.strerror if journal.file.failure else ""
        return f"{display_path(self._run.path)} cannot be written ({reason})"


def _was_refused(history: CellHistory) -> bool:
    return bool(history.entries) and not history.entries[-1].attempt.answered
