"""Study AJ: what each arm is told, and what becomes of the one reply that follows."""

import json
from dataclasses import replace

import pytest

from graftbench import Remove, apply_edits
from graftbench.core.chat import Reply, assistant
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.grading.steps import step_rows
from graftbench.planning.rehearsal import rehearse
from graftbench.study.cells import Cell
from tests.bundled.studies.bundled import bundled


def first_request(task, arm):
    study = bundled("AJ").study
    return Episode(task, study.brief.arms[arm], study.grammar, Prompts(study.prompts)).request


def test_which_node_is_gone_changes_no_byte_unless_the_feedback_is_full():
    task = bundled("AJ").study.tasks["feedback-only"][0]
    step = task.steps[0]
    [gone] = {node["id"] for node in step.data["listed"]} - task.tree.ids()
    # The same tree, but for the id of one node: now it is that one which is missing.
    renamed = json.dumps(task.tree.to_data()).replace(f'"{step.edits[0].id}"', f'"{gone}"')
    edits = (Remove(gone), *step.edits[1:])
    other = replace(task, tree=task.tree.from_data(json.loads(renamed)), steps=(replace(step, edits=edits),))
    assert apply_edits(other.tree, edits) == apply_edits(task.tree, step.edits)
    alike = {
        arm: first_request(task, arm) == first_request(other, arm) for arm in bundled("AJ").study.brief.arms
    }
    assert alike == {"AJ-structured": False, "AJ-codes": True, "AJ-bare": True}


def test_the_reader_needs_no_feedback_once_it_is_shown_the_tree():
    study = bundled("AJ").study
    bare = study.brief.arms["AJ-bare"]
    for task in study.tasks["feedback-only"][:2]:
        blind, sighted = (
            rehearse(study, task, arm) for arm in (bare, bare.merged({"show": {"what": "tree"}}))
        )
        assert blind.outcomes[0].tree == task.tree
        assert sighted.outcomes[0].tree == sighted.outcomes[0].expected


@pytest.mark.parametrize("number", [0, 1])
def test_one_reply_is_recovered_valid_but_wrong_or_still_invalid(number):
    loaded = bundled("AJ")
    study, task = loaded.study, loaded.study.tasks["feedback-only"][number]
    planted = json.loads(task.steps[0].planted["first-try"].splitlines()[1])
    right = [op for op in planted if op["id"] in {edit.id for edit in task.steps[0].edits}]
    found = []
    for ops in (right, right[1:], planted):
        episode = Episode(task, study.brief.arms["AJ-structured"], study.grammar, Prompts(study.prompts))
        episode.answer(Reply(assistant(json.dumps(ops))))
        assert episode.request is None
        cell = Cell("feedback-only", task.id, "AJ-structured", "", "m")
        found += (
            row["outcome"]
            for row in step_rows(cell, task, episode.outcomes, (), loaded.graders["feedback-only"])
        )
    assert found == ["correct", "wrong", "invalid"]
