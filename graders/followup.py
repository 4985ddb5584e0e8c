"""The standard grade, and whether a follow-up was acted on at all."""

from collections.abc import Sequence
from dataclasses import replace

from graftbench import Grade, Outcome, SetAttribute, Step, Task, same

from . import standard
from .reasons import result_of


def grade(step: Step, outcome: Outcome) -> Grade:
    graded = standard.grade(step, outcome)
    if step.tags.get("kind") != "final":
        return graded
    metrics = {"final_applied": _applied(outcome), "changed": outcome.after != outcome.before}
    return replace(graded, metrics={**graded.metrics, **metrics})


def review(task: Task, outcomes: Sequence[Outcome]) -> dict[str, bool | float | str | None]:
    fillers = [o for o in outcomes if task.steps[o.step - 1].tags.get("kind") == "filler"]
    return standard.review(task, outcomes) | {"fillers_applied": sum(map(_applied, fillers))}


def _applied(outcome: Outcome) -> bool:
    """Whether the node holds the value. Nothing else is looked at."""
    tree = result_of(outcome)
    match outcome.edits:
        case [SetAttribute(id, key, value)] if tree and (node := tree.find(id)):
            return key in node.attributes and same(node.attributes[key], value)
    return False
