"""Outcomes as stored: trees are deltas, so grading needs no prompt, generator or parser."""

from collections.abc import Iterable, Sequence

from graftbench.core.canonical import Json
from graftbench.episode.tasks import Outcome
from graftbench.records.journal.chain import encode
from graftbench.trees.delta import from_delta, to_delta
from graftbench.trees.edits import edit_from_data, edit_to_data
from graftbench.trees.node import Node

_PLAIN = ("answer", "detail", "first_reply", "rounds", "tool_calls", "tool_errors", "tags", "facts")


def outcome_to_data(start: Node, outcomes: Sequence[Outcome], index: int) -> dict[str, Json]:
    """One of a cell's outcomes, without its defaults. `start` is the task's tree."""
    outcome = outcomes[index]
    base = outcomes[index - 1].after if index else start
    data: dict[str, Json] = {"step": outcome.step, "status": outcome.status}
    if outcome.before is not base:
        data["before"] = to_delta(outcome.before, base)
    if outcome.edits:
        data["edits"] = [edit_to_data(edit) for edit in outcome.edits]
    if outcome.tree is not None:
        data["tree"] = to_delta(outcome.tree, outcome.before)
    for field in _PLAIN:
        value = getattr(outcome, field)
        if value or (field == "answer" and value is not None):
            data[field] = dict(value) if field in ("tags", "facts") else value
    return data


def outcomes_from_data(start: Node, stored: Iterable[dict[str, Json]]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for data in stored:
        base = outcomes[-1].after if outcomes else start
        before = from_delta(data["before"], base) if "before" in data else base
        edits = tuple(map(edit_from_data, data.get("edits", ())))
        tree = from_delta(data["tree"], before) if "tree" in data else None
        plain = {field: data[field] for field in _PLAIN if field in data}
        outcomes.append(Outcome(data["step"], data["status"], before, edits, tree, **plain))
    return outcomes


def first_difference(start: Node, stored: Sequence[dict[str, Json]], made: Sequence[Outcome]) -> int | None:
    """The index of the first stored outcome that is not among those made again."""
    for index, outcome in enumerate(outcomes_from_data(start, stored)):
        if index >= len(made) or _substance(outcome) != _substance(made[index]):
            return index
    return None


def _substance(outcome: Outcome) -> tuple[object, ...]:
    """All but `detail`, which a later release may word otherwise."""
    plain = [getattr(outcome, field) for field in _PLAIN if field != "detail"]
    edits = [edit_to_data(edit) for edit in outcome.edits]
    return outcome.status, outcome.before, outcome.tree, encode([edits, *plain])
