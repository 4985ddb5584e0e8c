"""Outcomes, classes and facts that the page has never heard of."""

from dataclasses import replace

import pytest

from graftbench.episode.tasks import NO_TREE, Outcome
from graftbench.report.page import render_page
from graftbench.report.page.evidence import Budget
from graftbench.report.page.kinds import kind_of
from graftbench.report.page.results import facts_of


@pytest.mark.parametrize(
    ("outcome", "reason", "metrics", "kind"),
    [
        ("wrong", 'lost "a; b" from 20 notes; and more', {}, "Wrong: lost … from … notes"),
        ("wrong", 'lost "c\\"" from 5 notes', {"failure": True}, "Wrong: lost … from … notes"),
        ("wrong", "anything", {"failure": "evicted"}, "Wrong: evicted"),
        ("wrong", "", {}, "Wrong: the grader gives no reason"),
        ("invalid", "invalid: bad-id, bad-type", {}, "The reply could not be applied: bad-id"),
        ("asked", "asked: Which one?", {}, "Asked a question and made no edit"),
        ("stalled", "stalled: twice", {}, "stalled"),
    ],
)
def test_failures_that_differ_only_in_their_values_are_one_kind(outcome, reason, metrics, kind):
    assert kind_of({"success": False, "outcome": outcome, "reason": reason, "metrics": metrics}) == kind


def test_facts_read_as_lists_and_not_as_json():
    facts = {"notes": [{"kind": "rule", "text": 'Say "hi"'}], "dropped": [], "told": {"once": True}}
    assert dict(facts_of(Outcome(1, "valid", NO_TREE, facts=facts))) == {
        "notes": '• kind: rule\n  text: Say "hi"',
        "dropped": "none",
        "told": "once: true",
    }


def test_a_graders_own_class_is_shown_and_filters_the_steps(browse, study, tmp_path):
    moods = ("bold", "shy", "shy")
    rows = [{**row, "metrics": {"mood": moods[n % 3]}} for n, row in enumerate(study.analysis.rows)]
    path = tmp_path / "moods.html"
    path.write_text(render_page(replace(study.analysis, rows=rows), [study.run], Budget(steps=0)), "utf-8")
    page = browse(f"{path.as_uri()}#list=all&metric.mood=bold")
    assert page.inner_text("#matches b") == f"{len(rows) // 3} of {len(rows)} steps"
    page.click("#filtering summary")
    page.locator("#filters select").first.wait_for()
    assert page.locator("[name='metric.mood'] option").all_text_contents() == ["any", "bold", "shy"]
    assert page.inner_text(".side .facts").split() == ["mood", "bold"]
    page.close()
