"""The default grader: a question by its answer, a construction by its target, an edit by its tree."""

from collections.abc import Sequence

from graftbench import Grade, Outcome, Step, Task, equal_modulo

from . import construction, edit, reading
from .reasons import differences_of, is_on_stored_document


def grade(step: Step, outcome: Outcome) -> Grade:
    if step.answer is not None:
        return reading.grade(step, outcome)
    builds = step.target and not is_on_stored_document(step)
    return construction.grade(step, outcome) if builds else edit.grade(step, outcome)


def review(task: Task, outcomes: Sequence[Outcome]) -> dict[str, bool | float | str | None]:
    """Whether an editing session ends in the tree that a flawless editor would have made."""
    if len(task.steps) < 2:
        return {}
    *_, intended = task.states()
    if is_on_stored_document(task.steps[0]):
        return {"end_state": not differences_of(task.steps[0], intended, outcomes[-1].after, task.tree)}
    keep = set() if any(step.target for step in task.steps) else task.tree.ids()
    return {"end_state": equal_modulo(intended, outcomes[-1].after, keep)}
