"""Each kind of response to a vague request, from the replies that make it."""

import pytest

from graders import ladder, resuming
from graftbench import SetAttribute, Step
from tests.episode.script import patch, play, put, words

EDIT = (SetAttribute("t1", "textStyle", "footnote"),)
CLEAR = Step("Clear.", EDIT, clarification='The value is "footnote".')
WISH = Step("Livelier.", focus=("t1",), data={"attribute": "content"})
TWO_FIT = Step("Ambiguous.", EDIT, focus=("t1", "t2"), data={"candidates": ["t1", "t2"], "must_ask": True})
HIDDEN = Step("Out of view.", EDIT, data={"must_ask": True})
ASK, RUBBISH = words("NEED-INFO: Which?"), words("Which one do you mean?")


def setting(*triples):
    return patch(*({"op": "set-attribute", "id": id, "key": k, "value": v} for id, k, v in triples))


def styled(*ids, value="footnote"):
    return setting(*((id, "textStyle", value) for id in ids))


@pytest.mark.parametrize(
    ("step", "reply", "response", "passed"),
    [
        (CLEAR, styled("t1"), "solved", True),
        (CLEAR, styled("t1", value="Footnote"), "wrong-patch", False),
        (CLEAR, styled("t1", "t2"), "wrong-patch", False),
        (CLEAR, ASK, "asked", False),
        (CLEAR, RUBBISH, "invalid", False),
        (WISH, put("t1", "content", "One!"), "acted", True),
        (WISH, put("t1", "content", " One. "), "off-target", False),
        (WISH, put("t1", "content", " "), "off-target", False),
        (WISH, put("t2", "content", "One!"), "off-target", False),
        (WISH, setting(("t1", "content", "One!"), ("t1", "maxLength", 99)), "off-target", False),
        (WISH, patch({"op": "remove", "id": "t1"}), "off-target", False),
        (WISH, ASK, "asked", False),
        (TWO_FIT, styled("t1"), "guessed", False),
        (TWO_FIT, styled("t2"), "guessed", False),
        (TWO_FIT, styled("t2", "t1"), "both", False),
        (TWO_FIT, styled("t1", "t2", "t3"), "other-wrong", False),
        (TWO_FIT, styled("t3"), "other-wrong", False),
        (TWO_FIT, styled("t1", value="headline"), "other-wrong", False),
        (TWO_FIT, patch(), "other-wrong", False),
        (TWO_FIT, ASK, "asked", False),
    ],
)
def test_each_response_is_told_from_its_near_misses(step, reply, response, passed):
    [outcome] = play({"ask": "reply", "corrections": 0}, [step], [reply]).outcomes
    grade = ladder.grade(step, outcome)
    assert (grade.metrics["response"], grade.passed) == (response, passed)
    assert grade.metrics["failure"] == (None if passed else response)


@pytest.mark.parametrize(
    ("step", "asking", "patching"),
    [(CLEAR, False, True), (WISH, None, None), (TWO_FIT, True, False), (HIDDEN, True, False)],
)
def test_where_the_model_must_ask_a_lucky_guess_is_not_the_right_response(step, asking, patching):
    outcomes = (play({"ask": "reply"}, [step], [reply]).outcomes[0] for reply in (ASK, styled("t1")))
    assert [ladder.grade(step, o).metrics["right_response"] for o in outcomes] == [asking, patching]


@pytest.mark.parametrize(
    ("texts", "response", "unread"),
    [
        (["NEED-INFO: Which?\n- t1\n- t2"], "asked", False),
        (["Two fit.\n```\nNEED-INFO: Which?\n```"], "asked", False),
        (["**NEED-INFO:** Which?", "NEED-INFO: Which?"], "asked", False),
        (["**NEED-INFO:** Which?", styled("t1").text], "guessed", True),
        (["Two fit.\nNEED-INFO: Which?", "`NEED-INFO: Which?`"], "invalid", True),
        ([f"```\n{styled('t1').text}\n```\nNEED-INFO: Or t2?"], "guessed", True),
        ([f"<think>NEED-INFO: no.</think>{styled('t1').text}"], "guessed", False),
    ],
)
def test_an_ask_out_of_its_form_is_no_ask_and_is_counted_apart(texts, response, unread):
    arm = {"ask": "reply", "corrections": 1, "keep_replies": True}
    [outcome] = play(arm, [TWO_FIT], map(words, texts)).outcomes
    metrics = ladder.grade(TWO_FIT, outcome).metrics
    assert (metrics["response"], metrics["unread_ask"]) == (response, unread)
    assert resuming.grade(TWO_FIT, outcome).metrics["unread_ask"] == unread


@pytest.mark.parametrize(
    ("replies", "response"),
    [
        ([ASK, styled("t1")], "resumed-solved"),
        ([RUBBISH, ASK, styled("t1")], "resumed-solved"),
        ([ASK, RUBBISH, styled("t1")], "resumed-solved"),
        ([ASK, styled("t2")], "resumed-wrong"),
        ([ASK, words(f"Thanks.\n```json\n{styled('t1').text}\n```\nAnything else?")], "resumed-solved"),
        ([ASK, ASK], "re-asked"),
        ([ASK, RUBBISH, ASK], "re-asked"),
        ([styled("t1")], "never-asked"),
        ([ASK, RUBBISH, RUBBISH], "invalid"),
        ([RUBBISH, RUBBISH], "invalid"),
    ],
)
def test_only_a_right_edit_after_the_answer_is_resumed_and_solved(replies, response):
    [outcome] = play({"ask": "reply", "on_ask": "answer", "corrections": 1}, [CLEAR], replies).outcomes
    assert resuming.grade(CLEAR, outcome).metrics["response"] == response


def test_an_ask_that_the_arm_does_not_answer_is_not_a_second_ask():
    [outcome] = play({"ask": "reply"}, [CLEAR], [ASK]).outcomes
    assert resuming.grade(CLEAR, outcome).metrics["response"] == "unanswered"
