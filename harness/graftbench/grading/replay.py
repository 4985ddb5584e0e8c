"""Recorded replies fed to today's code, for as long as it asks what was asked then."""

from collections.abc import Iterable, Sequence
from typing import Protocol
from weakref import WeakKeyDictionary

from graftbench.core.chat import Reply, Request
from graftbench.core.editions import EDITIONS
from graftbench.episode.episode import Episode
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.tasks import Outcome
from graftbench.gateway.attempts import reply_of
from graftbench.records.journal.history import Entry
from graftbench.records.journal.packing import RequestHasher
from graftbench.records.store import Run
from graftbench.study.cells import Cell

_WRITERS: WeakKeyDictionary[Run, dict[tuple[str, str, str], PromptWriter]] = WeakKeyDictionary()


class Dialogue(Protocol):
    """The calls of one cell: an episode, or a judge's questions."""

    @property
    def request(self) -> Request | None: ...

    @property
    def outcomes(self) -> Sequence[Outcome]: ...

    def answer(self, reply: Reply) -> None: ...


class Questions:
    """Requests that do not depend on each other's replies."""

    outcomes: Sequence[Outcome] = ()

    def __init__(self, requests: Iterable[Request]) -> None:
        self._requests = iter(requests)
        self.request = next(self._requests, None)

    def answer(self, reply: Reply) -> None:
        self.request = next(self._requests, None)


def episode_of(run: Run, cell: Cell, reading: int | None = None) -> Episode:
    """It reads replies by the run's own rule, unless `reading` names another edition."""
    arm, grammar = run.index.arm(cell), run.study.grammar
    writers, condition = _WRITERS.setdefault(run, {}), (cell.section, cell.arm, cell.variant)
    if condition not in writers:
        writers[condition] = PromptWriter(arm, grammar, run.prompts)
    return Episode(
        run.index.task(cell),
        arm,
        grammar,
        run.prompts,
        writers[condition],
        edition=EDITIONS[run.study.edition],
        reading=EDITIONS[reading or run.manifest.reading],
    )


def replay(dialogue: Dialogue, answered: Iterable[Entry]) -> Entry | None:
    """Advance the dialogue. Gives the first recorded call that it does not make, if there is one."""
    hasher = RequestHasher()
    for entry in answered:
        if dialogue.request is None or hasher.hash(dialogue.request) != entry.request:
            return entry
        dialogue.answer(reply_of(entry.attempt))
    return None


def reread(episode: Episode, answered: Iterable[Entry]) -> Entry | None:
    """Like `replay`, but passing over corrections that a step no longer needs under another reading rule."""
    return replay(episode, (entry for entry in answered if entry.step > len(episode.outcomes)))
