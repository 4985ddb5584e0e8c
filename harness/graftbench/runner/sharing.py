"""Cells that a run has in common with the lab's other runs, and with earlier ones of the same command."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from functools import cached_property, partial

from graftbench.core.phrasing import counted
from graftbench.grading.judged import calibration_questions, judges_of
from graftbench.grading.replay import Dialogue, episode_of
from graftbench.grading.reuse import Sample, Stock
from graftbench.records.samples import SampleKeys
from graftbench.records.store import Run
from graftbench.runner.delivery.reuse import ReusingDelivery
from graftbench.runner.folder import ResumeState
from graftbench.study.cells import Cell, plan_pairs

MAX_NAMED = 3


class Sharing:
    """Of two runs in one command that have the same cell, the earlier buys it and the later copies it."""

    def __init__(
        self, run: Run, past: ResumeState, edits: Sequence[Cell], stock: Stock, earlier: Sequence["Sharing"]
    ) -> None:
        self._run, self._past, self._edits, self._stock, self._earlier = run, past, edits, stock, earlier
        self._passed: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._ended = False

    async def schedule(
        self, delivery: ReusingDelivery, stage: str, cells: list[Cell], start: Callable[[Cell], Dialogue]
    ) -> AsyncIterator[list[Cell]]:
        """A cell that an earlier run is yet to buy waits for it. If that run fails to, it is bought here."""
        unpaid = [cell for cell in cells if cell not in self._past.batches]
        delivery.offer(held := self._held(unpaid, start))
        keys = self._keys_of([cell for cell in unpaid if cell not in held and cell not in self._past.begun])
        buyers = [o for o in self._earlier if not o._ended and not o._planned.isdisjoint(keys.values())]
        later = {cell: None for cell, key in keys.items() if any(key in o._planned for o in buyers)}
        yield [cell for cell in cells if cell not in later]
        for buyer in buyers:
            if not buyer._ended:
                await buyer._passed[stage].wait()
        delivery.offer(self._held(list(later), start))
        yield list(later)

    def has_passed(self, stage: str) -> None:
        self._passed[stage].set()

    def has_ended(self) -> None:
        self._ended = True
        for event in self._passed.values():
            event.set()

    def bought_twice(self) -> Counter[str]:
        """The edits that are about to be bought although another run has them or will, by that run."""
        past = self._past
        due = [c for c in self._edits if not (c in past.done or c in past.begun or c in past.batches)]
        if not due or self._run.manifest.is_free or not (self._earlier or self._stock.has_others(self._run)):
            return Counter()
        held = self._held(due, partial(episode_of, self._run))
        found = Counter(sample.origins[0].run for sample in held.values())
        for key in self._keys_of([cell for cell in due if cell not in held]).values():
            found.update([f"study {o._run.manifest.study}" for o in self._earlier if key in o._planned][:1])
        return found

    def _held(self, cells: Sequence[Cell], start: Callable[[Cell], Dialogue]) -> dict[Cell, Sample]:
        run, begun = self._run, self._past.begun
        found = self._stock.find(self._keys, cells, run.manifest.models_by_key, but=run.path, start=start)
        return {cell: s for cell, s in found.items() if cell not in begun or s.continues(begun[cell])}

    def _keys_of(self, cells: Sequence[Cell]) -> dict[Cell, str]:
        return self._keys.of_cells(cells, self._run.manifest.models_by_key)

    @cached_property
    def _keys(self) -> SampleKeys:
        return SampleKeys.of_run(self._run)

    @cached_property
    def _planned(self) -> set[str]:
        run, cells = self._run, list(self._edits)
        for judge in judges_of(run):
            cells += (question.cell for question in calibration_questions(run, judge))
            cells += (cell._replace(judge=judge) for cell, _ in plan_pairs(run.study, self._edits))
        return set(self._keys_of(cells).values())


def warning_of(runs: Sequence[Sharing]) -> str | None:
    """For a command without --reuse."""
    sources = sum((run.bought_twice() for run in runs), Counter[str]())
    if not sources:
        return None
    named = [f"{cells:,} in {source}" for source, cells in sources.most_common(MAX_NAMED)]
    if rest := len(sources) - len(named):
        named.append(f"more in {counted(rest, 'other')}")
    return (
        f"Warning: {counted(sources.total(), 'cell')} will be bought a second time ({', '.join(named)}). "
        "For a fresh sample, that is right; to copy them for nothing, stop with Ctrl-C and add --reuse."
    )
