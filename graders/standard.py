"""The default grader. It goes by a step's key: an answer, a whole tree to build, or edits.

Edits are judged on the model's own tree, so an earlier mistake fails only its own step. Ids that the tree
had before the step must match; a new node may have any other id, or none.
"""

from collections.abc import Sequence
from typing import TypeAlias

from graftbench import (
    Edit,
    Grade,
    Insert,
    Move,
    Node,
    Outcome,
    Remove,
    SetAttribute,
    Step,
    Task,
    changed_ids,
    diff,
    drift,
    same,
)

from .answers import is_answer, last_line

Metrics: TypeAlias = dict[str, bool | float | str | None]


def grade(step: Step, outcome: Outcome) -> Grade:
    if step.answer is not None:
        return _question(step.answer, outcome)
    tree, metrics = result_of(outcome), _observed(step, outcome)
    if step.target is not None:
        return _verdict(outcome, diff(step.target, tree, ()) if tree else None, metrics)
    expected = outcome.expected
    # Collecting the ids walks the whole tree, and most replies are exactly right.
    changes = tree and ([] if tree == expected else diff(expected, tree, outcome.before.ids()))
    metrics["drift"] = tree and (drift(outcome.before, expected, tree) if changes else 0)
    if "targets" in step.tags:
        metrics["coverage"] = tree and share_applied(outcome.edits, tree)
    metrics["failure"] = None if changes == [] else _failure(step, outcome, expected)
    return _verdict(outcome, changes, metrics)


def review(task: Task, outcomes: Sequence[Outcome]) -> Metrics:
    if len(task.steps) < 2:
        return {}
    *_, expected = task.states()
    keep = () if any(step.target for step in task.steps) else task.tree.ids()
    metrics: Metrics = {"end_state": not diff(expected, outcomes[-1].after, keep)}
    if any(isinstance(edit, Insert) and edit.creates for step in task.steps for edit in step.edits):
        metrics["id_ref_failure"] = any(map(_lost_an_id, task.steps, outcomes))
    return metrics


def result_of(outcome: Outcome) -> Node | None:
    """The tree to grade. A reply that was cut short or refused has none, whatever it left behind."""
    return outcome.tree if outcome.status == "valid" else None


def no_result(outcome: Outcome) -> str:
    return f"no valid result: {outcome.detail or outcome.status}"


def summary(changes: Sequence[str]) -> str:
    return "; ".join([*changes[:3], *(["and more"] if changes[3:] else [])])


def share_applied(edits: Sequence[Edit], tree: Node) -> float:
    """The share of the removals and attribute changes that the tree shows. Nothing else is looked at."""

    def applied(edit: Remove | SetAttribute) -> bool:
        node = tree.find(edit.id)
        if isinstance(edit, Remove):
            return node is None
        return (
            node is not None and edit.key in node.attributes and same(node.attributes[edit.key], edit.value)
        )

    done = [applied(edit) for edit in edits if isinstance(edit, Remove | SetAttribute)]
    return sum(done) / len(done) if done else 1.0


def _question(expected: str, outcome: Outcome) -> Grade:
    if outcome.status != "valid":
        return Grade(False, no_result(outcome))
    reply = outcome.answer or ""
    if is_answer(reply, expected):
        return Grade(True)
    line = last_line(reply)
    said = f'answered "{line[:80]}{"..." if line[80:] else ""}"' if line else "gave no answer"
    return Grade(False, f'{said}, should be "{expected}"')


def _verdict(outcome: Outcome, changes: list[str] | None, metrics: Metrics) -> Grade:
    return Grade(changes == [], no_result(outcome) if changes is None else summary(changes), metrics)


def _observed(step: Step, outcome: Outcome) -> Metrics:
    facts = outcome.facts
    metrics: Metrics = {k: facts[k] for k in ("grounding_valid", "subtasks", "subtasks_failed") if k in facts}
    if "retrieved" in facts or "grounding_valid" in facts:
        metrics["retrieval_hit"] = set(step.named) <= set(facts.get("retrieved", ()))
    return metrics


def _failure(step: Step, outcome: Outcome, expected: Node) -> str:
    tree = result_of(outcome)
    if tree is None:
        return "invalid"
    changed, sanctioned = changed_ids(outcome.before, tree), changed_ids(outcome.before, expected)
    if "targets" in step.tags:
        if changed - sanctioned:
            return "collateral"
        return "partial" if share_applied(outcome.edits, tree) < 1 else "mechanics"
    named = {id for edit in outcome.edits for id in _ids(edit)}
    return "misgrounded" if not changed or changed - sanctioned - named else "mechanics"


def _ids(edit: Edit) -> tuple[str, ...]:
    if isinstance(edit, Insert):
        return (edit.parent,)
    return (edit.id, edit.parent) if isinstance(edit, Move) else (edit.id,)


def _lost_an_id(step: Step, outcome: Outcome) -> bool:
    """Whether a new node could not be referred to, or lost its id in a step that referred to it."""
    if outcome.facts.get("id_ref_failure"):
        return True
    pairs = (
        pair
        for a, b in zip(step.edits, outcome.edits, strict=False)
        for pair in zip(_ids(a), _ids(b), strict=True)
    )
    return any(
        real != stand_in and not outcome.after.find(real) and outcome.expected.find(real)
        for stand_in, real in pairs
    )
