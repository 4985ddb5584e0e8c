"""A run's batches that are not yet in its journal: money in flight.

Each has a file from before it is sent until its last result is journalled. A batch may carry the requests of
several runs; each run's file lists its own, so any of them can be resumed alone.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from graftbench.core.errors import InputError
from graftbench.core.phrasing import counted
from graftbench.core.schema import Strict
from graftbench.gateway.batches.ticket import Ticket
from graftbench.records.journal.appending import sync_folder
from graftbench.records.journal.history import CellHistory
from graftbench.study.cells import Cell, Shard
from graftbench.study.files.text import display_path, read_text, write_text

BATCHES = "batches"
MAX_NAMED = 3


class Submitted(NamedTuple):
    """One request of a batch."""

    cell: Cell
    call: int
    model_key: str
    custom_id: str
    reserved: float
    """The dollars that it was expected to cost."""


class _File(Strict):
    format: Literal[1]
    ticket: Ticket
    shard: Shard
    requests: tuple[Submitted, ...]


class OpenBatches:
    def __init__(self, run: Path, shard: Shard) -> None:
        self._folder, self._shard = run / BATCHES, shard
        self._files: dict[str, _File] = {}
        self._due: dict[str, dict[Cell, Submitted]] = {}
        """By token, the requests whose results are not journalled."""
        for file in map(_read, sorted(self._folder.glob("[!.]*.json"))):
            if file.shard.overlaps(shard):  # Any other is another process's.
                self._note(file)

    def __bool__(self) -> bool:
        return bool(self._due)

    def __contains__(self, cell: Cell) -> bool:
        return any(cell in due for due in self._due.values())

    @property
    def model_keys(self) -> set[str]:
        return {request.model_key for due in self._due.values() for request in due.values()}

    def path(self, ticket: Ticket) -> Path:
        return self._folder / f"{ticket.token}.json"

    def find(self, cell: Cell, call: int) -> tuple[Ticket, Submitted] | None:
        for token, due in self._due.items():
            if (request := due.get(cell)) and request.call == call:
                return self._files[token].ticket, request
        return None

    def add(self, ticket: Ticket, requests: list[Submitted]) -> None:
        self._note(file := _File(format=1, ticket=ticket, shard=self._shard, requests=tuple(requests)))
        self._write(file)

    def update(self, ticket: Ticket) -> None:
        file = self._files[ticket.token] = self._files[ticket.token].model_copy(update={"ticket": ticket})
        self._write(file)

    def recall(self, history: CellHistory) -> None:
        """Settle what a process had journalled when it was killed."""
        for token, due in list(self._due.items()):
            if request := due.get(history.cell):
                ticket = self._files[token].ticket
                batches = (entry.attempt.batch for entry in history.entries)
                if history.done or history.bought > request.call or (ticket.id and ticket.id in batches):
                    self.settle(ticket, history.cell)

    def settle(self, ticket: Ticket, cell: Cell) -> None:
        """This cell's result is in the journal."""
        del self._due[ticket.token][cell]
        if not self._due[ticket.token]:
            self.remove(ticket)

    def remove(self, ticket: Ticket) -> None:
        self._due.pop(ticket.token, None)
        self._files.pop(ticket.token, None)
        with suppress(OSError):  # A file that stays is settled again by the next resume.
            self.path(ticket).unlink()
            if self._shard.of == 1:  # Another shard might be about to write there.
                self._folder.rmdir()

    def notice(self) -> str | None:
        """For a user whose command ends now."""
        if not self._due:
            return None
        ids = [file.ticket.id or "one with no id yet" for file in self._files.values()]
        named = ", ".join(ids[:MAX_NAMED] + ["..."] * (len(ids) > MAX_NAMED))
        return (
            f"Left at the provider: {counted(sum(map(len, self._due.values())), 'request')} in "
            f"{counted(len(ids), 'batch', 'batches')} ({named}), which will be billed. Run the same command "
            "within 29 days to collect the replies; without --batch, it then finishes with live calls."
        )

    def _note(self, file: _File) -> None:
        self._files[file.ticket.token] = file
        self._due[file.ticket.token] = {request.cell: request for request in file.requests}

    def _write(self, file: _File) -> None:
        write_text(self.path(file.ticket), file.model_dump_json() + "\n")
        for folder in (self._folder, self._folder.parent):
            sync_folder(folder)


def _read(path: Path) -> _File:
    with suppress(ValidationError):
        file = _File.model_validate_json(read_text(path))
        if file.ticket.token == path.stem and file.requests:
            return file
    raise InputError(
        f"{display_path(path)} is not a batch as graftbench wrote it down; restore it, or remove it to buy "
        "its requests again."
    )
