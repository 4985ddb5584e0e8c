"""Each arm's rehearsal, held against what the arm declares."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from graftbench import reader
from graftbench.episode.arm import Expectation
from graftbench.grading.steps import Row
from graftbench.planning.leaks import leaked_value
from graftbench.planning.rehearsal import Rehearsal, RehearsedCall
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.schema import Condition, variant_tags

Fault: TypeAlias = Literal["solved", "leaked", "missing", "wrong", "blocked", "unparsed"]

_TO_BE_SOLVED = ("solvable", "preference")
"""Where a step measures a preference, its grader passes any defensible choice."""

_SENTENCES: dict[Fault, str] = {
    "solved": "is declared blind, but the reader solves {count}; hide the answer, or change its expect",
    "leaked": "is declared blind, but the hidden value is in the request for {count}; take it out",
    "missing": "is declared {declared}, but a fact is missing from the request for {count}; show or carry "
    "more, or declare those steps blind or partial with expect",
    "wrong": "is declared {declared}, but the reader's result is graded wrong for {count}; check the task's "
    "key and the grader",
    "blocked": "is declared {declared}, but even a flawless editor is blocked on {count}; check that skip "
    "keeps the steps that they build on",
    "unparsed": "is unchecked on {count}, where the reader cannot parse the wording; read them with show",
}


@dataclass
class Tally:
    """The steps of one arm for which it declares one thing."""

    section: str
    arm: str
    variant: str
    expect: Expectation
    ablation: bool
    agent: bool = False
    """Its agent was not started, so its steps are only counted."""
    steps: int = 0
    solved: int = 0
    blocked: int = 0
    faults: Counter[Fault] = field(default_factory=Counter)
    examples: dict[Fault, str] = field(default_factory=dict)
    """The first of each fault."""

    @property
    def fails(self) -> bool:
        return bool(self.faults.keys() - {"unparsed"})

    def sentences(self, label: str) -> Iterator[tuple[Fault, str]]:
        for fault, count in self.faults.items():
            declared = "a preference" if self.expect == "preference" else self.expect
            what = _SENTENCES[fault].format(count=f"{count:,} of {self.steps:,} steps", declared=declared)
            yield fault, f"{label} {what}. First at {self.examples[fault].removesuffix('.')}."


class Findings:
    def __init__(self, loaded: LoadedBrief) -> None:
        self.tallies: dict[tuple[str, str, str, Expectation], Tally] = {}
        study, bundled = loaded.study, {file.name for file in loaded.files if file.lab.origin == "bundled"}
        self._boilerplate = "\n".join(
            text
            for path, text in study.prompts.items()
            if path.startswith("examples/") or f"briefs/prompts/{path}" in bundled
        )

    def add(self, condition: Condition, rehearsal: Rehearsal, rows: Sequence[Row]) -> None:
        lost = slipped = False
        for row in rows:
            tags = {**variant_tags(condition.variant), **row["tags"], "step": str(row["step"])}
            key = (condition.section, condition.label, condition.variant, condition.arm.expectation(tags))
            tally = self.tallies.setdefault(key, Tally(*key, condition.arm.carry.drop_tool_calls))
            tally.steps += 1
            if condition.arm.agent:
                tally.agent = True
                continue
            tally.blocked += row["success"] is None
            tally.solved += row["success"] is True
            slipped = slipped or row["success"] is False
            # After a slip, a blocked step is only its consequence.
            if not (slipped and row["success"] is None) and (
                found := self._fault(tally.expect, rehearsal, row)
            ):
                fault, detail = found
                # What a step needs may have been in an earlier one that the reader could not read.
                lost = lost or fault == "unparsed"
                fault = "unparsed" if lost and fault in ("missing", "wrong") else fault
                tally.faults[fault] += 1
                tally.examples.setdefault(fault, f"task {rehearsal.task.id}, step {row['step']}{detail}")

    def _fault(self, expect: Expectation, rehearsal: Rehearsal, row: Row) -> tuple[Fault, str] | None:
        step = row["step"]
        if row["success"] is None:
            return ("blocked", f": {row['reason']}") if expect in _TO_BE_SOLVED else None
        if row["success"] and expect == "blind":
            idle = rehearsal.outcomes[step - 1].tree == rehearsal.outcomes[step - 1].before
            return "solved", ", where doing nothing passes" if idle else ""
        if row["success"]:
            return None
        exchanges = [exchange for exchange in rehearsal.exchanges if exchange.request.step == step]
        if expect == "blind":
            requests, outcome = [exchange.request for exchange in exchanges], rehearsal.outcomes[step - 1]
            if value := leaked_value(rehearsal.task, outcome, requests, self._boilerplate):
                return "leaked", f": {value}"
        unsolved_reason, words = _unsolved_reason(exchanges)
        if unsolved_reason == "unparsed" or expect in _TO_BE_SOLVED:
            return unsolved_reason or "wrong", f": {words or row['reason'] or 'no reason given'}"
        return None


def _unsolved_reason(exchanges: Sequence[RehearsedCall]) -> tuple[Fault | None, str]:
    """Wording that was not understood comes first: the answer to an ask may have held the missing fact."""
    texts = (exchange.reply.text for exchange in exchanges)
    for text in sorted(texts, key=lambda text: reader.unsolved_reason(text) != "unparsed"):
        if unsolved_reason := reader.unsolved_reason(text):
            return unsolved_reason, text.partition("\n")[0].partition(": ")[2][:160]
    return None, ""
