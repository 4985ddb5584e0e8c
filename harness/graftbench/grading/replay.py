"""Recorded replies fed to today's code, for as long as it asks what was asked then."""

from collections.abc import Iterable, Sequence
from typing import Protocol
from weakref import WeakKeyDictionary

from graftbench.core.chat import Reply, Request
from graftbench.core.editions import EDITIONS
from graftbench.episode.agent_editor import AgentResult
from graftbench.episode.episode import Episode
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.tasks import Outcome
from graftbench.gateway.attempts import reply_of
from graftbench.records.journal.history import AgentRecord, CellHistory, Entry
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


def replay(dialogue: Dialogue, history: CellHistory) -> Entry | AgentRecord | None:
    """Advance the dialogue. Gives the first record of a call or a step that it does not make, if any."""
    if isinstance(dialogue, Episode) and dialogue.assignment:
        return _replay_agent(dialogue, history)
    return _replay_calls(dialogue, history.answered) or next(iter(history.agent_records), None)


def reread(episode: Episode, history: CellHistory) -> Entry | AgentRecord | None:
    """Like `replay`, but passing over corrections that a step no longer needs under another reading rule."""
    if episode.assignment:
        return _replay_agent(episode, history)
    return _replay_calls(episode, (entry for entry in history.answered if entry.step > len(episode.outcomes)))


def _replay_calls(dialogue: Dialogue, answered: Iterable[Entry]) -> Entry | None:
    hasher = RequestHasher()
    for entry in answered:
        if dialogue.request is None or hasher.hash(dialogue.request) != entry.request:
            return entry
        dialogue.answer(reply_of(entry.attempt))
    return None


def _replay_agent(episode: Episode, history: CellHistory) -> Entry | AgentRecord | None:
    """No agent is started: its recorded answers and calls stand for it."""
    left = {entry.call: entry for entry in history.answered}
    for record in history.agent_records:
        given = episode.assignment
        if given is None or (given.step, given.digest) != (record.step, record.input):
            return record
        calls = history.values.calls(map(left.pop, record.calls))
        seen = tuple((call.request, call.reply) for call in calls if call.reply)
        episode.answer(AgentResult(record.output, record.failure, record.stderr, seen))
    in_progress = episode.assignment.step if episode.assignment else None
    return next((entry for entry in left.values() if entry.step != in_progress), None)
