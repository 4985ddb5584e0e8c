"""The rows of grades.jsonl: one for each planned step, whatever became of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from graftbench.core.canonical import Json
from graftbench.episode.tasks import Grade, Outcome, Step, Task
from graftbench.records.journal.history import Entry
from graftbench.study.cells import Cell
from graftbench.study.lab import Grader

Row: TypeAlias = dict[str, Json]

STEP_KEY = ("section", "task", "step", "arm", "variant", "model", "repeat")

_READING = ("leniencies", "text_tool_calls")
"""The facts of an outcome, about how its replies were read, that its row repeats."""
_AUDIT = ("dropped_tool_calls",)
"""Those that only an agent's steps have. A row repeats them even if they are 0."""


def grade_step(grader: Grader, step: Step, outcome: Outcome) -> Grade | None:
    """None for a blocked step. Whatever a grader says, only a valid outcome passes."""
    if outcome.status == "blocked":
        return None
    grade = grader.grade(step, outcome)
    if grade.passed and outcome.status != "valid":
        return Grade(False, outcome.detail, grade.metrics)
    return grade


def step_rows(
    cell: Cell,
    task: Task,
    outcomes: Sequence[Outcome],
    entries: Iterable[Entry],
    grader: Grader,
    missing: str = "unfinished",
) -> list[Row]:
    """`task` is as the arm runs it, and `missing` names the steps that have no outcome."""
    paid = by_step(entries)
    rows = []
    for number, step in enumerate(task.steps, 1):
        outcome = outcomes[number - 1] if number <= len(outcomes) else None
        grade = grade_step(grader, step, outcome) if outcome else None
        rows.append(
            {
                "section": cell.section,
                "task": cell.task,
                "step": number,
                "arm": cell.arm,
                "variant": cell.variant,
                "model": cell.model,
                "repeat": cell.repeat,
                "success": grade and grade.passed,
                "outcome": _name(outcome, grade) if outcome else missing,
                "reason": str(grade.reason) if grade else outcome.detail if outcome else _why(paid[number]),
                "tags": {**task.tags, **step.tags, **(outcome.tags if outcome else {})},
                "metrics": _finite(grade.metrics) if grade else {},
                "rounds": outcome and outcome.rounds,
                "first_reply": outcome and outcome.first_reply,
                "tool_calls": outcome and outcome.tool_calls,
                "tool_errors": outcome and outcome.tool_errors,
                **usage(paid[number]),
                **{key: fact for key in _READING if outcome and (fact := outcome.facts.get(key))},
                **{key: outcome.facts[key] for key in _AUDIT if outcome and key in outcome.facts},
            }
        )
    if grader.review and len(outcomes) == len(task.steps):
        rows[-1]["metrics"] |= _finite(grader.review(task, outcomes))
    return rows


def name_of(row: Row) -> str:
    """A step or a judgement, for people."""
    cell = Cell.of(row)
    return str(cell) if cell.calibrates else f"step {row['step']} of {cell}"


def by_step(entries: Iterable[Entry]) -> defaultdict[int, list[Entry]]:
    found = defaultdict(list)
    for entry in entries:
        found[entry.step].append(entry)
    return found


def usage(entries: Sequence[Entry]) -> Row:
    """Tokens and seconds are those of the replies; cost includes the failed attempts that were billed."""
    answered = [entry for entry in entries if entry.attempt.answered]
    counts = [entry.attempt.usage for entry in answered]
    read = _total(count.input for count in counts)
    # An embedding writes no tokens, so servers report none.
    written = _total(entry.attempt.usage.output for entry in answered if entry.role != "embedder")
    cost = _total(entry.attempt.cost for entry in answered)
    seconds = _total(None if entry.attempt.batch else entry.attempt.seconds for entry in answered)
    wasted = sum(entry.attempt.cost or 0 for entry in entries if not entry.attempt.answered)
    return {
        "calls": len(answered),
        "tokens": _total((read, written)),
        "input_tokens": read,
        "output_tokens": written,
        "cached_tokens": _total(count.cached for count in counts),
        "reasoning_tokens": _total(count.reasoning for count in counts),
        "editor_input_tokens": _total(e.attempt.usage.input for e in answered if e.role == "editor"),
        "cost": None if cost is None else round(cost + wasted, 12),
        "seconds": None if seconds is None else round(seconds, 6),
    }


def _total(amounts: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    total: float = 0
    for amount in amounts:
        if amount is None:
            return None
        total += amount
    return total


def _name(outcome: Outcome, grade: Grade | None) -> str:
    if grade and outcome.status == "valid":
        return "correct" if grade.passed else "wrong"
    return outcome.status


def _why(entries: Sequence[Entry]) -> str:
    return (entries[-1].attempt.error or "") if entries else ""


def _finite(metrics: Mapping[str, Json]) -> Row:
    """JSON has no NaN, and a mean is better without one."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in metrics.items()
    }
