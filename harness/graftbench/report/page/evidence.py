"""The conversations and trees that the page holds. A large run keeps those that say the most."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench.analysis.model import Analysis
from graftbench.core.canonical import Json
from graftbench.core.chat import Message
from graftbench.episode.tasks import Outcome, Step
from graftbench.records.store import Call, Run
from graftbench.report.page.listings import Listings, Numbering
from graftbench.report.page.treediff import outline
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
    _texts: Numbering[str] = field(default_factory=Numbering)
    _messages: Numbering[tuple[int, ...]] = field(default_factory=Numbering)
    _seen: dict[int, int] = field(default_factory=dict)
    _characters: int = 0

    @property
    def full(self) -> bool:
        return self._characters >= self.budget.characters

    @property
    def failing_kept(self) -> int:
        return len(self.failing & self.cells.keys())

    def add(
        self, number: int, steps: Sequence[Step], outcomes: Sequence[Outcome], calls: Sequence[Call]
    ) -> None:
        self._seen.clear()
        self.cells[number] = {
            "results": {o.step: self._result(steps[o.step - 1], o) for o in outcomes},
            "calls": [self._call(call) for call in calls],
        }

    def to_data(self) -> dict[str, Json]:
        return {"cells": self.cells, "texts": self._texts.values, "messages": self._messages.values}

    def _call(self, call: Call) -> dict[str, Json]:
        request, reply = call.request, call.reply
        answer = reply and (self._message(reply.message) if reply.message else None)
        return {
            "step": request.step,
            "role": request.role,
            "sent": [*map(self._message, request.messages), *(self._said("text", t) for t in request.texts)],
            "tools": self._text(_pretty(request.tools)) if request.tools else None,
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
            self._seen[id(message)] = self._said(
                role if isinstance(role, str) else "assistant",
                content if isinstance(content, str) else "",
                _pretty(rest) if rest else "",
            )
        return self._seen[id(message)]

    def _said(self, role: str, text: str, other_fields: str = "") -> int:
        return self._messages(tuple(map(self._text, (role, text, other_fields))))

    def _result(self, step: Step, outcome: Outcome) -> list[tuple[str, int]]:
        return [(kind, self._text(text)) for kind, text in _comparisons(step, outcome) if text]

    def _text(self, text: str) -> int:
        if (beyond := len(text) - self.budget.one_text) > 0:
            text = f"{text[: self.budget.one_text]}\n[{beyond:,} more characters are in the journal]"
        if text not in self._texts.numbers:
            self._characters += len(text)
        return self._texts(text)


def gather(analysis: Analysis, runs: Sequence[Run], listings: Listings, budget: Budget) -> Evidence:
    rows_of: dict[int, list[int]] = defaultdict(list)
    for index, number in enumerate(listings.cell_of):
        rows_of[number].append(index)
    rows = analysis.rows
    recorded = {
        number: own
        for number, own in rows_of.items()
        if any(rows[i]["calls"] or rows[i]["outcome"] != "unfinished" for i in own)
    }
    failing = {number for number, own in recorded.items() if any(rows[i]["success"] is False for i in own)}
    chosen = _affordable(analysis, _by_interest(analysis, listings, failing, recorded), recorded, budget)

    judges = [judge.role for judge in analysis.judges]
    run_of = {listings.cells[n]: analysis.run_of[recorded[n][-1]] for group in chosen for n in group}
    outcomes: dict[Cell, list[Outcome]] = {}
    calls: dict[Cell, list[Call]] = {}
    for position, run in enumerate(runs):
        if own := [cell for cell, found in run_of.items() if found == position]:
            outcomes |= run.outcomes(own)
            calls |= run.calls([cell._replace(judge=role) for cell in own for role in ("", *judges)])

    evidence = Evidence(budget, len(recorded), failing)
    for group in chosen:
        if evidence.full:
            break
        for number in group:
            cell = listings.cells[number]
            spoken = [call for role in ("", *judges) for call in calls.get(cell._replace(judge=role), ())]
            evidence.add(number, runs[run_of[cell]].index.trimmed(cell).steps, outcomes[cell], spoken)
    return evidence


def _by_interest(
    analysis: Analysis, listings: Listings, failing: set[int], recorded: dict[int, list[int]]
) -> Iterator[Sequence[int]]:
    """Cells to keep together: discordant pairs, then failures, then the rest. Each arm takes its turn."""
    pairs = (
        (number, [listings.cell_of[unit.rows[0]] for unit in pair])
        for number, contrast in enumerate((*analysis.comparisons, *analysis.judged))
        for pair in contrast.pairs
        if pair.first.state == pair.second.state == "done" and pair.first.value != pair.second.value
    )
    yield from _in_turns(pairs)
    for numbers in (sorted(failing), recorded):
        yield from _in_turns((listings.cells[n]._replace(task="", repeat=1), [n]) for n in numbers)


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


def _comparisons(step: Step, outcome: Outcome) -> Iterator[tuple[str, str]]:
    """What the step should have given and what it gave, each under a key that steps.js has a title for."""
    if step.answer is not None:
        yield "expected answer", step.answer
    yield "answer", outcome.answer or ""
    yield "detail", outcome.detail
    yield "stderr", outcome.facts.get("stderr", "")
    if outcome.status == "blocked":
        return
    expected = step.target or (outcome.expected if outcome.edits else None)
    keep = () if step.target else outcome.before.ids()
    if expected and outcome.tree and (differences := outline(expected, outcome.tree, keep)):
        yield "expected against actual", differences
    elif outcome.tree:
        yield "changed", outline(outcome.before, outcome.tree, keep)
    elif expected:
        yield "expected change", outline(outcome.before, expected, keep)


def _pretty(value: Json) -> str:
    try:
        return json.dumps(value, indent=2, ensure_ascii=False)
    except RecursionError:
        return "[nested too deeply to show; it is in the journal]"
