"""The conversations and trees that the page holds. A large run keeps those that say the most."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench.analysis.model import Analysis
from graftbench.core.canonical import Json
from graftbench.core.chat import Message
from graftbench.episode.tasks import Outcome, Step
from graftbench.records.store import Call, Run
from graftbench.report.page.index import Numbering, StepIndex
from graftbench.report.page.judging import Judging
from graftbench.report.page.results import facts_of, pretty, results_of
from graftbench.study.cells import Cell


class Budget(NamedTuple):
    steps: int = 10_000
    """Whose records are read. It bounds the time."""
    tokens: int = 40_000_000
    """In those steps. It bounds the memory, before anything is read."""
    characters: int = 24_000_000
    """Of distinct text in the page."""
    one_text: int = 500_000
    """A longer message is cut, and says so."""


BUDGET = Budget()

_TOKENS_IF_UNKNOWN = 4000


@dataclass
class Evidence:
    budget: Budget
    recorded: int
    """The cells that have anything to show."""
    failing: set[int]
    """Those with a step that the model did not solve."""
    cells: dict[int, dict[str, Json]] = field(default_factory=dict)
    probes: list[dict[str, Json]] = field(default_factory=list)
    """The judges' calibration pairs."""
    _texts: Numbering[str] = field(default_factory=Numbering)
    _messages: Numbering[tuple[int, ...]] = field(default_factory=Numbering)
    _seen: dict[int, tuple[int, Message]] = field(default_factory=dict)
    _characters: int = 0

    @property
    def full(self) -> bool:
        return self._characters >= self.budget.characters

    @property
    def failing_kept(self) -> int:
        return len(self.failing & self.cells.keys())

    def add(
        self,
        number: int,
        steps: Sequence[Step],
        outcomes: Sequence[Outcome],
        calls: Sequence[Call],
        solved: Container[int] = (),
    ) -> None:
        """`solved` holds numbers of steps."""
        self._seen.clear()
        self.cells[number] = {
            "results": {
                o.step: self._held(results_of(steps[o.step - 1], o, o.step in solved)) for o in outcomes
            },
            "facts": {o.step: self._held(facts_of(o)) for o in outcomes if o.facts},
            "calls": [self.call(call) for call in calls],
        }

    def to_data(self) -> dict[str, Json]:
        held = {"texts": self._texts.values, "messages": self._messages.values}
        return {"cells": self.cells, "probes": self.probes, **held}

    def call(self, call: Call) -> dict[str, Json]:
        request, reply = call.request, call.reply
        answer = reply and (self._message(reply.message) if reply.message else None)
        return {
            "step": request.step,
            "role": request.role,
            "sent": [*map(self._message, request.messages), *(self._said("text", t) for t in request.texts)],
            "tools": self._text(pretty(request.tools)) if request.tools else None,
            "reply": self._said("embeddings", f"{len(reply.vectors)} vectors")
            if reply and reply.vectors
            else answer,
            "ending": reply and reply.ending,
            "attempts": len(call.attempts),
        }

    def _message(self, message: Message) -> int:
        # A long history holds the same objects in request after request.
        if id(message) not in self._seen:
            role, content = message.get("role"), message.get("content")
            plain = {"role": role, "content": content}
            rest = {k: v for k, v in message.items() if v is not None and not isinstance(plain.get(k), str)}
            number = self._said(
                role if isinstance(role, str) else "assistant",
                content if isinstance(content, str) else "",
                pretty(rest) if rest else "",
            )
            self._seen[id(message)] = number, message  # Held, so that no other object takes its id.
        return self._seen[id(message)][0]

    def _said(self, role: str, text: str, other_fields: str = "") -> int:
        return self._messages(tuple(map(self._text, (role, text, other_fields))))

    def _held(self, named: Iterator[tuple[str, str]]) -> list[tuple[str, int]]:
        return [(name, self._text(text)) for name, text in named if text]

    def _text(self, text: str) -> int:
        if (beyond := len(text) - self.budget.one_text) > 0:
            text = f"{text[: self.budget.one_text]}\n[{beyond:,} more characters are in the journal]"
        if text not in self._texts.numbers:
            self._characters += len(text)
        return self._texts(text)


def gather(
    analysis: Analysis, runs: Sequence[Run], index: StepIndex, judging: Judging, budget: Budget
) -> Evidence:
    rows_of: dict[int, list[int]] = defaultdict(list)
    for row, number in enumerate(index.cell_of):
        rows_of[number].append(row)
    rows = analysis.rows
    recorded = {
        number: own
        for number, own in rows_of.items()
        if any(rows[i]["calls"] or rows[i]["outcome"] != "unfinished" for i in own)
    }
    failing = {number for number, own in recorded.items() if any(rows[i]["success"] is False for i in own)}
    chosen = _affordable(analysis, _by_interest(analysis, index, failing, recorded), recorded, budget)

    run_of = {index.cells[n]: analysis.run_of[recorded[n][-1]] for group in chosen for n in group}
    outcomes: dict[Cell, list[Outcome]] = {}
    calls: dict[Cell, list[Call]] = {}
    for position, run in enumerate(runs):
        if own := [cell for cell, found in run_of.items() if found == position]:
            outcomes |= run.outcomes([*own, *map(judging.control_of, own)])
            calls |= run.calls([cell._replace(judge=role) for cell in own for role in ("", *judging.roles)])

    evidence = Evidence(budget, len(recorded), failing)
    evidence.probes = list(judging.probes(evidence.call))
    for group in chosen:
        if evidence.full:
            break
        for number in group:
            cell = index.cells[number]
            run, solved = (
                runs[run_of[cell]],
                {rows[i]["step"] for i in recorded[number] if rows[i]["success"]},
            )
            evidence.add(number, run.index.trimmed(cell).steps, outcomes[cell], calls[cell], solved)
            if judging.roles:
                evidence.cells[number]["contests"] = dict(
                    judging.contests(run, cell, outcomes, calls, evidence.call)
                )
    return evidence


def _by_interest(
    analysis: Analysis, index: StepIndex, failing: set[int], recorded: dict[int, list[int]]
) -> Iterator[Sequence[int]]:
    """Cells to keep together: discordant pairs, then failures, then the rest. Each arm takes its turn."""
    pairs = (
        (number, [index.cell_of[unit.rows[0]] for unit in pair])
        for number, contrast in enumerate((*analysis.comparisons, *analysis.judged))
        for pair in contrast.pairs
        if pair.first.state == pair.second.state == "done" and pair.first.value != pair.second.value
    )
    yield from _in_turns(pairs)
    for numbers in (sorted(failing), recorded):
        yield from _in_turns((index.cells[n]._replace(task="", repeat=1), [n]) for n in numbers)


def _in_turns(groups: Iterator[tuple[object, list[int]]]) -> Iterator[list[int]]:
    turns: Counter[object] = Counter()
    numbered = []
    for owner, group in groups:
        turns[owner] += 1
        numbered.append((turns[owner], group))
    return (group for _, group in sorted(numbered))


def _affordable(
    analysis: Analysis, wanted: Iterator[Sequence[int]], recorded: dict[int, list[int]], budget: Budget
) -> list[list[int]]:
    chosen: list[list[int]] = []
    considered: set[int] = set()
    steps, tokens = budget.steps, budget.tokens
    for group in wanted:
        new = [n for n in dict.fromkeys(group) if n in recorded and n not in considered]
        rows = [analysis.rows[index] for number in new for index in recorded[number]]
        size = sum(row["tokens"] or _TOKENS_IF_UNKNOWN for row in rows)
        if new and len(rows) <= steps and size <= tokens:
            chosen.append(new)
            considered.update(new)
            steps, tokens = steps - len(rows), tokens - size
        if not steps:
            break
    return chosen
