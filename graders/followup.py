"""Follow-up dropout: the standard grade, and whether each later request was acted on at all.

Steps are told apart by their `kind` tag: an `insert`, any number of `filler` steps, and the `final` one.
"""

from collections.abc import Sequence
from dataclasses import replace

from graftbench import Grade, Outcome, Step, Task

from . import standard


def grade(step: Step, outcome: Outcome) -> Grade:
    result = standard.grade(step, outcome)
    metrics = {**result.metrics, "changed_tree": outcome.after != outcome.before}
    if step.tags.get("kind") in ("final", "filler"):
        metrics[f"{step.tags['kind']}_applied"] = _applied(outcome)
    return replace(result, metrics=metrics)


def review(task: Task, outcomes: Sequence[Outcome]) -> standard.Metrics:
    fillers = [o for step, o in zip(task.steps, outcomes, strict=True) if step.tags.get("kind") == "filler"]
    return standard.review(task, outcomes) | {"fillers_applied": sum(map(_applied, fillers))}


def _applied(outcome: Outcome) -> bool:
    tree = standard.result_of(outcome)
    return tree is not None and standard.share_applied(outcome.edits, tree) == 1
