"""Whether tasks hold what an arm picks from them by name. A lack is refused before any call."""

from collections.abc import Collection, Iterator, Sequence

from graftbench.core.errors import InputError, suggest
from graftbench.episode.arm import Arm
from graftbench.episode.memo import MAX_NOTE_LENGTH, MAX_NOTES
from graftbench.episode.planting import planted_issues
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Task
from graftbench.trees.grammar import Grammar
from graftbench.trees.replies import Target


def check_wordings(arm: Arm, tasks: Sequence[Task]) -> None:
    for task in tasks:
        for step in task.steps:
            if arm.wording and arm.wording not in step.wordings:
                choices = suggest(arm.wording, step.wordings)
                raise InputError(f'task {task.id} has no wording "{arm.wording}"; {choices}')


def task_problems(
    arm: Arm, tasks: Sequence[Task], grammar: Grammar, prompts: Prompts
) -> Iterator[tuple[str, str]]:
    """The arm's key at fault, and a sentence."""
    if not (arm.context or arm.carry.preload or arm.plant or arm.on_ask == "answer"):
        return
    taken = [task for number, task in enumerate(tasks, 1) if arm.takes(task, number)]
    for task in taken:
        planted = {name: None for step in task.steps for name in step.planted}
        yield from _lacks(task, "context", arm.context, "contexts", task.contexts)
        yield from _lacks(task, "carry", arm.carry.preload, "memos", task.memos)
        yield from _lacks(task, "plant", arm.plant, "planted", planted)
        if arm.carry.preload and arm.carry.memo == "model":
            yield from _overfull(task, arm.carry.preload)
        if arm.plant:
            yield from _unplantable(task, arm.plant, arm, grammar, prompts)
    if arm.on_ask == "answer" and taken and not any(s.clarification for task in taken for s in task.steps):
        yield "on_ask", 'no step says how to answer an ask; give steps a "clarification".'


def _lacks(
    task: Task, key: str, name: str | None, field: str, names: Collection[str]
) -> Iterator[tuple[str, str]]:
    if name and name not in names:
        advice = suggest(name, names) if names else 'add it, or leave the task out with "only".'
        yield key, f'task "{task.id}" has no "{name}" in its "{field}"; {advice}'


def _overfull(task: Task, name: str) -> Iterator[tuple[str, str]]:
    """The model's first update would lose what does not fit, through no fault of its own."""
    notes, which = task.memos.get(name, ()), f'the memo "{name}" of task "{task.id}"'
    advice = 'shorten it, or set carry.memo to "harness".'
    if len(notes) > MAX_NOTES:
        yield "carry", f"{which} has {len(notes)} notes, and a model keeps {MAX_NOTES} at most; {advice}"
    if any(len(note.text) > MAX_NOTE_LENGTH for note in notes):
        yield (
            "carry",
            f"{which} has a note past the {MAX_NOTE_LENGTH} characters that a model keeps; {advice}",
        )


def _unplantable(
    task: Task, name: str, arm: Arm, grammar: Grammar, prompts: Prompts
) -> Iterator[tuple[str, str]]:
    format = prompts.reply_format(arm.reply)
    for number, (step, before) in enumerate(zip(task.steps, task.states(), strict=False), 1):
        if (text := step.planted.get(name)) is None:
            continue
        which = f'the planted reply "{name}" of task "{task.id}", step {number},'
        if step.answer is not None:
            yield "plant", f"{which} is to a question, which gets no feedback; take it out."
        elif not planted_issues(text, format, Target(before, grammar, arm.show.format)):
            yield "plant", f"{which} is valid, so it would get no feedback; plant one that is invalid."
