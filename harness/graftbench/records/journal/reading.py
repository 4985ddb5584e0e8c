"""One pass over a run's journals, in memory that grows with the cells in progress and not with the records.

Journals from machines that did not see each other may hold the same cell twice. The first reply in reading
order stands, with whatever follows from it; the rest is kept aside and counted.
"""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

from graftbench.core.canonical import Json
from graftbench.gateway.attempts import Attempt
from graftbench.records.journal.chain import HASH_LENGTH, VALUE, VALUE_JOINT, Damaged, Line, short_hash
from graftbench.records.journal.files import JournalFile, model_key
from graftbench.records.journal.history import AgentRecord, CellHistory, Entry, Place, Values
from graftbench.records.journal.packing import Names, request_hash, unpack
from graftbench.study.cells import Cell

_VALUE_STARTS = len(VALUE) + HASH_LENGTH + len(VALUE_JOINT)


class JournalReader:
    def __init__(
        self,
        files: Sequence[JournalFile],
        models: Mapping[str, str],
        cells: Container[Cell] | None = None,
        requests: bool = False,
    ) -> None:
        """With `requests`, each is checked against its hash, and `values` can spell it out."""
        self.files = files
        self.values = Values()
        self.warnings: list[str] = []
        self.aside: list[tuple[Cell, Entry]] = []
        """The attempts of cells that an earlier journal had already bought."""
        self.replies: Counter[str] = Counter()
        """By `model_key`."""
        self._models, self._cells, self._requests = models, cells, requests
        self._open: dict[Cell, CellHistory] = {}
        self._done: set[Cell] = set()

    def __iter__(self) -> Iterator[CellHistory]:
        """Each cell as it is finished, then those that never were."""
        for file in self.files:
            previous: dict[Cell, Names] = {}
            for line in file.lines():
                try:
                    finished = self._read(file, line, previous)
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    place = Place(file.path, line.number)
                    raise Damaged(f"{place}: this is not a record that graftbench wrote.") from None
                if finished:
                    yield finished
        yield from self._open.values()

    def _read(self, file: JournalFile, line: Line, previous: dict[Cell, Names]) -> CellHistory | None:
        if line.body.startswith(VALUE):
            if self._requests:
                self._index(file, line)
            return None
        record = line.parse()
        if "cell" not in record:
            self._note(record)
            return None
        cell = Cell(*record["cell"])
        if self._cells is not None and cell not in self._cells:
            return None
        history, place = self._history(cell, record["after"]), Place(file.path, line.number)
        if record["kind"] == "attempt":
            entry = self._entry(file, place, cell, record, previous)
            if history is None:
                self.aside.append((cell, entry))
            else:
                history.entries.append(entry)
                history.after = line.hash if entry.attempt.answered else history.after
                history.bought += entry.attempt.answered
        elif record["kind"] == "agent" and history:
            history.add_agent_record(_agent_record(place, record))
            history.after = line.hash
        elif record["kind"] == "outcome" and history:
            if record["outcome"]["step"] == len(history.outcomes) + 1:
                history.outcomes.append(record["outcome"])
                history.outcome_places.append(place)
        elif record["kind"] == "done":
            previous.pop(cell, None)
            if history:
                history.done = True
                self._done.add(cell)
                return self._open.pop(cell)
        return None

    def _note(self, record: Json) -> None:
        if record["kind"] == "warning" and record["text"] not in self.warnings:
            self.warnings.append(record["text"])

    def _history(self, cell: Cell, after: str) -> CellHistory | None:
        """The history that a record continues, if it is the one that stands."""
        if cell not in self._open and cell not in self._done and not after:
            self._open[cell] = CellHistory(cell, values=self.values)
        history = self._open.get(cell)
        return history if history and history.after == after else None

    def _entry(
        self, file: JournalFile, place: Place, cell: Cell, record: Json, previous: dict[Cell, Names]
    ) -> Entry:
        attempt, role = Attempt.from_data(record["attempt"]), record["role"]
        if attempt.answered:
            key = model_key(role, cell, file.start.models)
            self.replies[key] += 1
            if file.start.models[key] != self._models.get(key):
                raise Damaged(
                    f"{place}: this reply came from another model, endpoint or setting than run.json gives "
                    f"for the {role}; keep such journals in a run folder of their own."
                )
        names: Names = {}
        if self._requests:
            names = previous[cell] = unpack(record["lists"], previous.get(cell, {}))
            stored = all(name in self.values.places for items in names.values() for name in items)
            if not stored or request_hash(role, names) != record["request"]:
                raise Damaged(f"{place}: the stored request does not match its hash.")
        call, step, time = record["call"], record["step"], record.get("time", "")
        return Entry(place, call, step, role, record["request"], attempt, names, time)

    def _index(self, file: JournalFile, line: Line) -> None:
        name = line.body[len(VALUE) : len(VALUE) + HASH_LENGTH].decode()
        value = line.body[_VALUE_STARTS : -len("}\n")]
        if short_hash(value) != name:
            raise Damaged(f"{Place(file.path, line.number)}: the stored message does not match its hash.")
        self.values.places[name] = file.path, line.offset + _VALUE_STARTS, len(value)


def _agent_record(place: Place, record: Json) -> AgentRecord:
    given, output, failure, stderr = (str(record[key]) for key in ("input", "output", "failure", "stderr"))
    return AgentRecord(place, int(record["step"]), given, output, failure, stderr, list(record["calls"]))
