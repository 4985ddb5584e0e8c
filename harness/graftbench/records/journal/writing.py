"""The records that one process adds to a run."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from graftbench.core.canonical import Json
from graftbench.core.chat import Request
from graftbench.core.errors import InputError
from graftbench.episode.agent_editor import AgentResult, Assignment
from graftbench.gateway.attempts import Attempt
from graftbench.records.journal.appending import Appender
from graftbench.records.journal.chain import (
    FORMAT,
    JOURNAL,
    SEALS,
    VALUE,
    VALUE_JOINT,
    WIRE,
    encode,
    journal_paths,
)
from graftbench.records.journal.locks import LOCKS
from graftbench.records.journal.packing import Names, RequestHasher, lists_of, pack, request_hash
from graftbench.study.cells import Cell, Shard
from graftbench.study.files.text import write_text


class Journal:
    def __init__(self, run: Path, shard: Shard, start: Mapping[str, Json], *, paid: bool) -> None:
        # Numbered so that a file sorts after all that it resumes, whatever the machines' clocks say.
        numbers = (path.name.partition("-")[0] for path in journal_paths(run))
        number = max((int(text) for text in numbers if text.isdecimal()), default=0) + 1
        name = f"{number:05}-shard-{shard.number}-of-{shard.of}-{secrets.token_hex(4)}"
        (run / JOURNAL).mkdir(exist_ok=True)
        reserve = run / LOCKS / f"reserve-{shard.number}-{shard.of}" if paid else None
        self.file = Appender(run / JOURNAL / f"{name}.jsonl", reserve)
        self._seal_path = run / SEALS / f"{name}.json"
        self._stored: set[str] = set()
        self.add("start", format=FORMAT, name=name, time=now(), shard=list(shard), **start)
        self.file.fsync()
        if self.file.failure is None:
            self._seal()

    def add(self, kind: str, **fields: Json) -> str:
        return self.file.append(encode({"kind": kind, **fields}))

    def store(self, name: str, value: Json) -> None:
        if name not in self._stored:
            self._stored.add(name)
            self.file.append(b"{" + VALUE + name.encode() + VALUE_JOINT + encode(value) + b"}")

    def close(self) -> Path | None:
        """Gives the temporary file that holds the last records, if the disk would not take them."""
        self.add("end", time=now())
        rescue = self.file.close()
        if rescue is None:
            self._seal()
        return rescue

    def _seal(self) -> None:
        """Note outside the file how far it goes: a chain alone cannot show that its end is missing."""
        seal = {"format": FORMAT, "records": self.file.records, "hash": self.file.hash}
        with suppress(InputError):  # On a full disk, the replies matter and the seal does not.
            write_text(self._seal_path, encode(seal).decode() + "\n")


class CellWriter:
    """Writes one cell's records. Each names the reply that it follows, so two histories never interleave."""

    def __init__(self, journal: Journal, cell: Cell, calls: int, after: str) -> None:
        self._journal, self._cell, self._after = journal, cell, after
        self.calls = calls
        """How many have been answered, which is the number of the next."""
        self._hasher = RequestHasher()
        self._previous: Names = {}

    def attempt(self, request: Request, attempt: Attempt) -> None:
        data, lists = attempt.to_data(), lists_of(request)
        if wire := attempt.wire:
            lists |= {WIRE + field: items for field, items in wire.items() if isinstance(items, list)}
            data["wire"] = {field: None if WIRE + field in lists else value for field, value in wire.items()}
        names = self._hasher.names(lists)
        self._store(names, lists)
        own = self._add(
            "attempt",
            call=self.calls,
            step=request.step,
            role=request.role,
            time=now(),
            request=request_hash(request.role, names),
            lists=pack(names, self._previous),
            attempt=data,
        )
        self._previous = names
        if attempt.answered:
            self.calls, self._after = self.calls + 1, own

    def agent(self, assignment: Assignment, result: AgentResult, calls: Sequence[int]) -> None:
        self._after = self._add(
            "agent",
            step=assignment.step,
            time=now(),
            input=assignment.digest,
            output=result.output,
            failure=result.failure,
            stderr=result.stderr,
            calls=list(calls),
        )

    def outcome(self, data: dict[str, Json]) -> None:
        self._add("outcome", outcome=data)

    def done(self) -> None:
        self._add("done")

    def _store(self, names: Names, lists: Mapping[str, Sequence[Json]]) -> None:
        for field, items in lists.items():
            for name, item in zip(names[field], items, strict=True):
                self._journal.store(name, item)

    def _add(self, kind: str, **fields: Json) -> str:
        return self._journal.add(kind, cell=list(self._cell), after=self._after, **fields)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
