"""What the journals show beside the grades: attempts given up, the settings sent, the models that replied.

None of it needs a grader, so it can be added to grades that were saved without it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from graftbench.core.canonical import Json, compact
from graftbench.core.schema import Strict
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.gateway.decoding import dig
from graftbench.grading.steps import Row, by_step
from graftbench.records.journal.history import CellHistory, Entry
from graftbench.study.cells import Cell

FACT_KEYS = ("given_up", "rerolled", "bought_twice", "unknown_endings", "unchecked", "flipped", "reused")
"""What is added to a row, each only where it has something to say. Edition 1 saved none of them."""

_NO_SETTING = ("model", "stream", "stream_options", "encoding_format", "response_format", "extra_headers")
_TIMEOUTS = (408, 504, 524)
_LONGEST = 120


class Served(Strict):
    """The replies to one role of an arm that were asked for alike, and named the same model."""

    section: str
    arm: str
    variant: str
    model: str
    """The cell's editor."""
    role: str
    asked: str
    """The model that the requests named."""
    settings: dict[str, Json]
    named: str | None
    """The model that the replies named, if they named one."""
    replies: int
    batched: int = 0
    """How many of them came through a batch API."""


class FactCollector:
    def __init__(self) -> None:
        self._facts: defaultdict[tuple[Cell, int], Row] = defaultdict(dict)
        self._unparsed: set[tuple[Cell, int]] = set()
        self._two_texts: set[tuple[Cell, int]] = set()
        self._settings: dict[str, dict[str, Json]] = {}
        self._served: Counter[tuple[str, ...]] = Counter()
        self._batched: Counter[tuple[str, ...]] = Counter()

    def see(self, history: CellHistory) -> None:
        cell = history.cell
        for step, entries in by_step(history.entries).items():
            if facts := _facts_of(entries):
                self._facts[cell, step] = facts
            answered = [entry for entry in entries if entry.attempt.answered]
            if any(_is_unparsed(entry.attempt) for entry in answered):
                self._unparsed.add((cell, step))
            # Swapping two texts changes a judge's request unless they are the same text.
            if cell.judge and len({entry.request for entry in answered}) > 1:
                self._two_texts.add((cell, step))
            for entry in answered:
                self._count(cell, entry)

    def see_overlap(self, aside: Iterable[tuple[Cell, Entry]]) -> None:
        """Attempts at cells that an earlier journal had bought. Every shard calibrates, by design."""
        for cell, entry in aside:
            if entry.attempt.answered and not cell.calibrates:
                facts = self._facts[cell, entry.step]
                facts["bought_twice"] = facts.get("bought_twice", 0) + 1

    def add_to(self, rows: Sequence[Row], judgements: Sequence[Row]) -> None:
        for cell, steps in groupby(rows, Cell.of) if self._facts or self._unparsed else ():
            lost = False
            for row in steps:
                row |= self._facts.get((cell, row["step"]), {})
                if not row["success"] and row["outcome"] not in ("unfinished", "diverged"):
                    # What a step needs may have been in an earlier one that the reader could not parse.
                    lost = lost or (cell, row["step"]) in self._unparsed
                    row |= {"unchecked": True} if lost else {}
        for row in judgements:
            step = Cell.of(row), row["step"]
            row |= self._facts.get(step, {})
            if row["stage"] == "pair" and row["verdict"] == "tie" and step in self._two_texts:
                row["flipped"] = True

    @property
    def served(self) -> list[Served]:
        """In an order that does not depend on which reply came first."""
        keys = ("section", "arm", "variant", "model", "role", "asked")
        return [
            Served(
                **dict(zip(keys, whose, strict=True)),
                settings=self._settings[settings],
                named=named or None,
                replies=replies,
                batched=self._batched[*whose, settings, named],
            )
            for (*whose, settings, named), replies in sorted(self._served.items())
        ]

    def _count(self, cell: Cell, entry: Entry) -> None:
        sent, named = entry.attempt.sent, dig(entry.attempt.body, "model")
        settings = {name: sent[name] for name in sorted(sent) if name not in _NO_SETTING}
        self._settings[text := compact(settings)] = settings
        whose = cell.section, cell.arm, cell.variant, cell.model, entry.role, str(sent.get("model", ""))
        alike = *whose, text, _printable(named) if isinstance(named, str) else ""
        self._served[alike] += 1
        self._batched[alike] += bool(entry.attempt.batch)


def outcome_of(row: Row) -> str:
    """As it is reported: a step that the reader could not parse is not its failure."""
    return "unchecked" if row.get("unchecked") else str(row["outcome"])


def reused_cells(rows: Iterable[Mapping[str, Json]]) -> dict[str, int]:
    """How many cells, of edits or of judgements, were copied from each run; the most first."""
    cells = {Cell.of(row): row["reused"] for row in rows if row.get("reused")}
    return dict(Counter(sorted(cells.values())).most_common())


def _facts_of(entries: Sequence[Entry]) -> Row:
    given_up = [entry for entry in entries if not entry.attempt.answered]
    answered = {entry.call: entry.attempt for entry in entries if entry.attempt.answered}
    rerolls = sum(entry.call in answered and _may_have_replied(entry.attempt) for entry in given_up)
    facts = {
        "given_up": dict(Counter(_why(entry.attempt) for entry in given_up)),
        "rerolled": rerolls > 0,
        "bought_twice": rerolls,
        "unknown_endings": sum(reply_of(attempt).ending == "other" for attempt in answered.values()),
        "reused": next((_printable(a.reused.run) for a in answered.values() if a.reused), ""),
    }
    return {key: value for key, value in facts.items() if value}


def _may_have_replied(attempt: Attempt) -> bool:
    """Whether the model was at work, so that giving up may have depended on what it was writing."""
    status = attempt.status or 0
    return bool(attempt.usage.output) or (
        attempt.fault == "transient" and (status < 300 or status in _TIMEOUTS)
    )


def _why(attempt: Attempt) -> str:
    refused = (attempt.status or 0) >= 300
    return f"HTTP {attempt.status}" if refused else _printable(attempt.error or str(attempt.fault))


def _is_unparsed(attempt: Attempt) -> bool:
    if not attempt.rehearsal:
        return False
    from graftbench.reader import unsolved_reason  # A model's run never loads the reader.

    return unsolved_reason(reply_of(attempt).text) == "unparsed"


def _printable(text: str) -> str:
    """A server's words, cut short and safe to store and show."""
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text[:_LONGEST])
