"""The design of the sessions with two wordings, and each of their invariants broken in one way."""

from functools import cache

import pytest

from corpora import casual, wording
from graftbench import Source
from graftbench.reader.language import read
from graftbench.study.taskfile import check_task
from tests.bundled.corpora.helper import FORMS, PAGES, with_step
from tests.bundled.corpora.test_generators import fingerprint


@cache
def tasks(count=3):
    return casual.generate(Source(PAGES, 7), count=count)


def reworded(number, text, both=False):
    task = tasks()[0]
    return with_step(task, number, wordings={"casual": text}, **({"instruction": text} if both else {}))


def test_the_bytes_are_pinned_and_a_larger_corpus_starts_with_them():
    assert fingerprint(tasks()) == "9fbf0c3f8bb0dbcb"
    assert tasks(1) == tasks()[:1]


def test_each_session_follows_the_plot_and_its_twins_differ_only_in_their_riders():
    for task in tasks():
        assert [*check_task(task, PAGES), *casual.check(task, PAGES)] == []
        steps = dict(enumerate(task.steps, 1))
        assert [n for n, step in steps.items() if step.wordings["casual"] != step.instruction] == [1, 3, 5, 6]
        assert {n: step.needs[0] for n, step in steps.items() if step.needs} == {
            4: "rule",
            7: "campaign",
            9: "rule",
            12: "sponsor",
        }
        talk = {s: n for n, step in steps.items() for s in casual.SMALL_TALK if step.instruction.endswith(s)}
        assert sorted(talk.values()) == [2, 8, 10, 11]
        assert steps[7].edits[0].name in steps[5].wordings["casual"]
        for step in task.steps:
            assert read(step.wordings["casual"]) == read(step.instruction)


@pytest.mark.parametrize("formula", casual.CASUAL)
def test_every_casual_wording_declares_what_its_formula_does(formula):
    slots = {"role": "sponsor", "old": "a-1", "value": "b-2", "type": "text-atom", "key": "textStyle"}
    meant = read(wording.say(formula, **slots))
    assert len(meant.declarations) == 1
    assert [read(wording.say(way, **slots)) for way in casual.CASUAL[formula]] == [meant] * 3


def test_small_talk_asks_for_nothing_and_declares_nothing():
    assert [read(sentence) for sentence in casual.SMALL_TALK] == [read("")] * 6


def test_twins_may_differ_only_where_something_is_declared():
    first, second = tasks()[0].steps[:2]
    for task in (reworded(1, first.instruction), reworded(2, f"{second.instruction} Thanks.")):
        [problem] = casual.check(task, PAGES)
        assert "must have two wordings" in problem


def test_a_rider_holds_its_value_exactly_and_no_other_step_holds_one():
    steps = tasks()[0].steps
    sponsor = steps[-1].edits[0].name
    garbled = reworded(6, steps[5].wordings["casual"].replace(sponsor, sponsor.upper()))
    chatty = reworded(2, f"{steps[1].instruction} My cat, {sponsor}, says hello.", both=True)
    for task in (garbled, chatty):
        [problem] = casual.check(task, PAGES)
        assert f"must say {sponsor} in passing" in problem


def test_a_callback_may_not_give_its_codename():
    last = tasks()[0].steps[-1]
    leaky = reworded(12, f'{last.instruction} It is "{last.edits[0].name}".', both=True)
    assert "step 12 gives away the codename, in its instruction or its tree" in casual.check(leaky, PAGES)


def test_it_says_that_it_needs_the_pages_grammar():
    with pytest.raises(ValueError, match='"pages" grammar'):
        casual.generate(Source(FORMS, 1))
