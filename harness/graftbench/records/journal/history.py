"""What the journals hold of one cell."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from graftbench.core.canonical import Json
from graftbench.core.chat import Reply, Request
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.records.journal.chain import WIRE
from graftbench.records.journal.packing import REQUEST_LISTS, RESPONSE_FORMAT, Names
from graftbench.study.cells import Cell
from graftbench.study.files.text import display_path

_NOT_ASKED_AGAIN = "the agent asked differently after a resume"


class Place(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{display_path(self.path)}, line {self.line}"


class Entry(NamedTuple):
    """One recorded attempt."""

    place: Place
    call: int
    step: int
    role: str
    request: str
    """The request's hash."""
    attempt: Attempt
    names: Names
    """Empty unless requests were asked for."""
    time: str = ""
    """When it was recorded, in ISO 8601."""


class AgentRecord(NamedTuple):
    """What an agent did with one step."""

    place: Place
    step: int
    input: str
    """The hash of what it was given."""
    output: str
    failure: str
    stderr: str
    calls: list[int]
    """The numbers of the calls whose replies it was given, in order."""


@dataclass(slots=True)
class CellHistory:
    cell: Cell
    entries: list[Entry] = field(default_factory=list)
    outcomes: list[dict[str, Json]] = field(default_factory=list)
    outcome_places: list[Place] = field(default_factory=list)
    after: str = ""
    """The hash of the record with the latest reply, a model's or an agent's."""
    done: bool = False
    bought: int = 0
    """Calls that were answered, even if an agent later had no use for the reply."""
    agent_records: list[AgentRecord] = field(default_factory=list)
    values: "Values" = field(default_factory=lambda: Values())
    """Where the requests of an agent's cell are found."""

    @property
    def answered(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.attempt.answered]

    def add_agent_record(self, record: AgentRecord) -> None:
        """A reply from before an interruption, which the agent did not ask for again, is one given up."""
        unused = {entry.call for entry in self.answered if entry.step == record.step}
        for call in record.calls:
            unused.remove(call)
        for index, entry in enumerate(self.entries):
            if entry.call in unused and entry.attempt.answered:
                given_up = replace(entry.attempt, answered=False, fault=None, error=_NOT_ASKED_AGAIN)
                self.entries[index] = entry._replace(attempt=given_up)
        self.agent_records.append(record)


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    reply: Reply | None
    """None if no attempt was answered."""
    attempts: tuple[Attempt, ...]


class Values:
    """The stored messages and tools, read from the journals only when they are asked for."""

    def __init__(self) -> None:
        self.places: dict[str, tuple[Path, int, int]] = {}
        self._get = lru_cache(maxsize=None)(self._read)

    def calls(self, entries: Iterable[Entry]) -> list[Call]:
        calls = []
        for _, group in groupby(entries, key=lambda entry: entry.call):
            tries = list(group)
            last = tries[-1]
            messages, tools, texts = (tuple(map(self._get, last.names.get(f, ()))) for f in REQUEST_LISTS)
            response_format = next(map(self._get, last.names.get(RESPONSE_FORMAT, ())), None)
            request = Request(last.role, messages, tools, texts, last.step, response_format)
            reply = reply_of(last.attempt) if last.attempt.answered else None
            calls.append(Call(request, reply, tuple(map(self._whole, tries))))
        return calls

    def _whole(self, entry: Entry) -> Attempt:
        if not entry.attempt.wire:
            return entry.attempt
        lists = {
            field.removeprefix(WIRE): list(map(self._get, names))
            for field, names in entry.names.items()
            if field.startswith(WIRE)
        }
        return replace(entry.attempt, wire=entry.attempt.wire | lists)

    def _read(self, name: str) -> Json:
        path, offset, length = self.places[name]
        with path.open("rb") as file:
            file.seek(offset)
            return json.loads(file.read(length))
