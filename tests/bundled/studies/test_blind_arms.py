"""An arm that is blind by construction sends the same bytes whatever the hidden fact is."""

import json
from dataclasses import replace

import pytest

from corpora.wording import by_id, instruction
from graftbench import SetAttribute, Step
from graftbench.planning.rehearsal import rehearse
from graftbench.study.taskfile import task_from_data, task_to_data
from tests.bundled.studies.bundled import bundled

OTHER = "Something else entirely"


def sent(study, task, arm, step):
    exchanges = rehearse(study, task, study.brief.arms[arm]).exchanges
    requests = [exchange.request for exchange in exchanges if exchange.request.step == step]
    assert requests
    return json.dumps([[request.messages, request.tools] for request in requests])


def swapped(task, old):
    """The task with a text changed wherever it stands: trees, instructions, notes and answer keys."""
    text = json.dumps(task_to_data(task))
    assert old in text
    return task_from_data(json.loads(text.replace(old, OTHER)))


def hidden(name, task):
    """Each blind step of a task, with the text that it needs."""
    for number, step in enumerate(task.steps, 1):
        if name == "V":
            yield number, step.data["goal"]
        elif name == "U" or step.tags.get("callback") == "fact":
            yield number, getattr(step.edits[0], "name", None) or step.edits[0].value
        elif step.tags.get("callback") == "rule":
            yield number, step.edits[0].node.attributes["textStyle"]


@pytest.mark.parametrize(
    ("name", "blind", "sighted"),
    [
        ("T", "T-system", "T-notes"),
        ("U", "U-view1", "U-view2"),
        ("V", "V-doc-view1", "V-doc-view2"),
        ("V", "V-conv-nomemo", "V-conv-memo"),
    ],
)
def test_changing_the_hidden_fact_changes_no_byte(name, blind, sighted):
    study, tried = bundled(name).study, 0
    for task in study.tasks["main"][:3]:
        for step, fact in hidden(name, task):
            other = swapped(task, fact)
            assert sent(study, task, blind, step) == sent(study, other, blind, step)
            assert sent(study, task, sighted, step) != sent(study, other, sighted, step)
            tried += 1
    assert tried >= 3


def test_another_edit_before_a_follow_up_changes_no_byte():
    study = bundled("X").study
    for task in study.tasks["main"][:2]:
        states = list(task.states())
        follow_ups = [number for number, step in enumerate(task.steps, 1) if step.follows]
        assert len(follow_ups) == 4
        for number in follow_ups:
            before, follow_up = task.steps[number - 2 : number]
            taken = {*before.named, *follow_up.named} | (states[number].ids() - task.tree.ids())
            node = next(n for n in states[number].walk() if n.type == "text-atom" and n.id not in taken)
            edit = SetAttribute(node.id, "content", OTHER)
            if follow_up.tags["anaphora"] == "undo":
                follow_up = replace(
                    follow_up, edits=(replace(follow_up.edits[0], id=node.id, key="content"),)
                )
            steps = (
                *task.steps[: number - 2],
                Step(instruction(edit, {node.id: by_id(node)}), (edit,)),
                follow_up,
            )
            other = replace(task, steps=steps)
            assert sent(study, task, "X-stateless", number) == sent(study, other, "X-stateless", number)
            assert sent(study, task, "X-lastedit", number) != sent(study, other, "X-lastedit", number)
