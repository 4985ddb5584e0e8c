"""The default grader: a question by its answer, a construction by its target, an edit by its tree."""

from collections.abc import Sequence

from graftbench import Grade, Outcome, Step, Task, equal_modulo

from . import construction, edit, reading


def grade(step: Step, outcome: Outcome) -> Grade:
    if step.answer is not None:
        return reading.grade(step, outcome)
    return construction.grade(step, outcome) if step.target else edit.grade(step, outcome)


def review(task: Task, outcomes: Sequence[Outcome]) -> dict[str, bool | float | str | None]:
    """Whether an editing session ends in the tree that a flawless editor would have made."""
    if len(task.steps) < 2:
        return {}
    *_, intended = task.states()
    keep = set() if any(step.target for step in task.steps) else task.tree.ids()
    return {"end_state": equal_modulo(intended, outcomes[-1].after, keep)}
