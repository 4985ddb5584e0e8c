"""The two corpora whose first try is planted."""

from collections import Counter
from dataclasses import replace

import pytest

from corpora import corrupted, skipping
from graftbench import Rejected, Source, apply_patch
from graftbench.study.taskfile import check_task
from tests.bundled.corpora.helper import FORMS, PAGES, signup_form, with_step


@pytest.mark.parametrize("grammar", [PAGES, FORMS])
def test_every_fault_is_planted_and_is_rejected_for_what_it_is(grammar):
    tasks = corrupted.generate(Source(grammar, 1), count=15, buckets=["m"])
    assert [p for task in tasks for p in (*check_task(task, grammar), *corrupted.check(task, grammar))] == []
    said = {
        "unknown-id": '"id" must be the id',
        "unknown-parent": '"parentId" must be the id',
        "unknown-attribute": "has no attribute",
        "malformed": "There is no op",
        "no-value": '"value"',
        "no-name": '"name"',
        "no-id": '"id"',
        "no-place": "Give exactly one of",
        "not-a-sibling": "cannot contain",
    }
    for task in tasks:
        step = task.steps[0]
        result = apply_patch(task.tree, step.planted["first-try"].splitlines()[1], grammar)
        assert isinstance(result, Rejected) and said[step.tags["fault"]] in result.issues[0].message
    assert len({(task.steps[0].tags["edit"], task.steps[0].tags["fault"]) for task in tasks}) == 15


@pytest.mark.parametrize("grammar", [PAGES, FORMS])
def test_a_list_has_the_nodes_to_skip_that_the_brief_gives(grammar):
    tasks = skipping.generate(Source(grammar, 1), count=6)
    assert [p for task in tasks for p in (*check_task(task, grammar), *skipping.check(task, grammar))] == []
    shapes = Counter((s.tags["fault"], len(s.data["listed"]), len(s.edits)) for t in tasks for s in t.steps)
    assert shapes == {("gone", 20, 19): 3, ("misfit", 12, 9): 3}


def test_a_listed_node_in_view_or_feedback_that_names_another_breaks_an_invariant():
    for task in skipping.generate(Source(PAGES, 1), count=2):
        step = task.steps[0]
        shown = with_step(task, 1, focus=(step.edits[0].id,))
        assert list(skipping.check(shown, PAGES)) == ["the view shows a node of the list"]
        other = replace(task, steps=(replace(step, edits=step.edits[1:]),))
        assert list(skipping.check(other, PAGES)) == ["the feedback does not name exactly the nodes to skip"]


def test_a_document_with_too_few_nodes_for_a_list_is_named():
    with pytest.raises(ValueError, match=r"needs 20 named nodes .*, and document 1 has none"):
        skipping.generate(Source(FORMS, 1, (signup_form(),)))
