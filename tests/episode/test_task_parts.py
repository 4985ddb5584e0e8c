"""The parts by which an arm picks something that a task offers: a context, an answer, a reply or a memo."""

import json
from dataclasses import replace

import pytest
from pydantic import ValidationError

from graftbench.core.chat import text_of
from graftbench.episode.arm import Arm
from graftbench.episode.tasks import Note, Step
from graftbench.trees.edits import Insert, SetAttribute, SetName
from graftbench.trees.node import Node
from tests.episode.script import call, patch, play, put, words

BROKEN = put("t9", "content", "Two.").text
EDIT = Step(
    'On node t1, set content to "Two.".',
    (SetAttribute("t1", "content", "Two."),),
    clarification="Use Two.",
    planted={"stale": BROKEN},
)
SOLVE = put("t1", "content", "Two.")
ASKS = {"reply": words("NEED-INFO: Which text?"), "tool": call("ask_user", {"question": "Which text?"})}
FULL = (
    *(Note("rule", f"Rule {n}.") for n in range(2)),
    *(Note("fact", f"Fact {n}.") for n in range(2)),
    *(Note("goal", f"Goal {n}.") for n in range(16)),
)
OFFERS = {
    "contexts": {"guide": "Write {{ plainly }}.", "other": "Write grandly."},
    "memos": {"one": (Note("fact", "Only this."),), "full": FULL},
}


def data(notes):
    return [{"kind": note.kind, "text": note.text} for note in notes]


def update(notes, id="c1"):
    return call("update_session_notes", {"notes": data(notes)}, id)


def test_what_a_task_offers_changes_nothing_until_an_arm_picks_it():
    arm, replies = {"ask": "reply", "carry": {"memo": "model"}}, [ASKS["reply"]]
    offered = play(arm, [EDIT], replies, OFFERS)
    plain = play(arm, [Step(EDIT.instruction, EDIT.edits)], replies)
    assert (offered.requests, offered.outcomes) == (plain.requests, plain.outcomes)


def test_a_context_ends_the_system_prompt_as_it_was_written():
    base, with_it = (play(arm, [EDIT], [SOLVE], OFFERS).requests[0] for arm in ({}, {"context": "guide"}))
    assert with_it.messages[0]["content"] == base.messages[0]["content"] + "\n\nWrite {{ plainly }}."
    assert with_it.messages[1:] == base.messages[1:]


def test_the_prefix_with_the_context_stays_the_same_while_the_memo_changes():
    arm = {"context": "guide", "carry": {"memo": "model", "preload": "one"}}
    played = play(arm, [EDIT, EDIT], [update([Note("fact", "Now this.")]), words("[]"), SOLVE], OFFERS)
    (static, tail), (static_later, tail_later) = (played.requests[n].messages[0]["content"] for n in (0, 2))
    assert static == static_later and static["text"].endswith("Write {{ plainly }}.")
    assert tail["text"].startswith("\n\n## Memo") and tail["text"].endswith("- Only this.")
    assert tail_later["text"].endswith("- Now this.")


@pytest.mark.parametrize("means", ASKS)
def test_an_ask_is_answered_in_the_same_conversation_and_uses_up_no_correction(means):
    arm = {"ask": means, "on_ask": "answer", "corrections": 1}
    played = play(arm, [EDIT], [ASKS[means], words("Hmm."), SOLVE])
    first, second, _ = (request.messages for request in played.requests)
    assert second[: len(first) + 1] == (*first, ASKS[means].message)
    assert played.last_words(1) == "In answer to your question: Use Two.\n\nReply with the anchored patch."
    [outcome] = played.outcomes
    assert (outcome.status, outcome.first_reply, outcome.tree) == ("valid", "asked", outcome.expected)
    assert outcome.facts == {"question": "Which text?", "answered": True}


@pytest.mark.parametrize(
    ("step", "replies", "status", "facts"),
    [
        (EDIT, [SOLVE], "valid", set()),
        (EDIT, [ASKS["reply"], words("NEED-INFO: Sure?")], "asked", {"question", "answered"}),
        (EDIT, [ASKS["reply"], words("Hmm.")], "invalid", {"question", "answered"}),
        (replace(EDIT, clarification=""), [ASKS["reply"]], "asked", {"question"}),
    ],
)
def test_a_step_is_answered_once_at_most_and_graders_can_tell(step, replies, status, facts):
    [outcome] = play({"ask": "reply", "on_ask": "answer", "corrections": 0}, [step], replies).outcomes
    assert (outcome.status, set(outcome.facts)) == (status, facts)
    assert outcome.facts.get("question", "Which text?") == "Which text?"


def test_a_planted_reply_gets_the_feedback_that_the_model_would_have_got():
    lived = play({}, [EDIT], [words(BROKEN), SOLVE])
    planted = play({"plant": "stale"}, [EDIT], [SOLVE])
    assert planted.requests == lived.requests[1:]
    [outcome] = planted.outcomes
    assert (outcome.first_reply, outcome.rounds, len(outcome.facts["planted_issues"])) == ("valid", 1, 1)


def test_an_answer_and_a_planted_reply_use_the_id_that_the_model_chose():
    add = Step("Add a block.", (Insert("p", 2, Node("block"), "new-1"),))
    rename = Step(
        "Rename it.",
        (SetName("new-1", "x"),),
        clarification='I mean "new-1".',
        planted={"nameless": '[{"op": "set-name", "id": "new-1"}]'},
    )
    added = patch({"op": "insert", "node": {"type": "block", "id": "mine"}, "parentId": "p"})
    arm = {"ask": "reply", "on_ask": "answer", "plant": "nameless"}
    played = play(arm, [add, rename], [added, ASKS["reply"], ASKS["reply"]])
    *_, planted, _, _, answer = map(text_of, played.requests[-1].messages)
    assert '"id": "mine"' in planted and 'I mean "mine".' in answer


def test_with_no_corrections_one_reply_follows_the_planted_one():
    [outcome] = play({"plant": "stale", "corrections": 0}, [EDIT], [words(BROKEN)]).outcomes
    assert outcome.status == "invalid"


def test_the_three_details_of_feedback_close_alike():
    templates = ({}, {"feedback": "feedback/codes"}, {"feedback": "feedback/bare"})
    played = [play({"plant": "stale", "templates": each}, [EDIT], [SOLVE]) for each in templates]
    [code] = played[0].outcomes[0].facts["planted_issues"]
    texts = [each.last_words(0) for each in played]
    assert [(code in text, "t9" in text) for text in texts] == [(True, True), (True, False), (False, False)]
    assert len({text.splitlines()[-1] for text in texts}) == 1


@pytest.mark.parametrize(("memo", "tools"), [("harness", 0), ("notes", 0), ("model", 1)])
def test_an_arm_picks_which_memo_is_there_at_the_start(memo, tools):
    offers = {**OFFERS, "notes": (Note("fact", "Said before."),)}
    [request] = play({"carry": {"memo": memo, "preload": "one"}}, [EDIT], [SOLVE], offers).requests
    sent = "\n".join(map(text_of, request.messages))
    assert "- Only this." in sent and "Fact 0." not in sent and "Said before." not in sent
    assert len(request.tools) == tools


def test_the_clamp_drops_the_last_notes_and_says_nothing():
    sent = [*FULL, Note("fact", "New.")]
    played = play({"carry": {"memo": "model", "preload": "full"}}, [EDIT], [update(sent), SOLVE], OFFERS)
    assert json.loads(played.last_words(1)) == {"applied": True, "notes": data(FULL)}
    assert played.outcomes[0].facts["memo_updates"] == [
        {"sent": data(sent), "stored": data(FULL), "evicted": []}
    ]


@pytest.mark.parametrize("over", [0, 1, 3, 5])
def test_eviction_takes_the_oldest_facts_then_rules_then_goals_and_says_so(over):
    sent = [*FULL, *(Note("goal", f"New {n}.") for n in range(over))]
    gone = [*FULL[2:4], *FULL[:2], FULL[4]][:over]
    kept = [note for note in sent if note not in gone]
    played = play({"carry": {"memo": "model", "overflow": "evict"}}, [EDIT], [update(sent), SOLVE])
    result = json.loads(played.last_words(1))
    assert (result["notes"], result.get("evicted", []), "notice" in result) == (
        data(kept),
        data(gone),
        over > 0,
    )
    assert played.outcomes[0].facts["memo_updates"] == [
        {"sent": data(sent), "stored": data(kept), "evicted": data(gone)}
    ]


def test_graders_see_each_call_of_its_own_step_even_a_malformed_one():
    bad = [call("update_session_notes", "{", "c1"), call("update_session_notes", {"notes": "All."}, "c2")]
    arm = {"carry": {"memo": "model", "preload": "one"}}
    first, second = play(arm, [EDIT, EDIT], [*bad, words("[]"), SOLVE], OFFERS).outcomes
    one = data(OFFERS["memos"]["one"])
    assert [(u["sent"], u["stored"]) for u in first.facts["memo_updates"]] == [(None, one), ("All.", one)]
    assert first.facts["memo_before"] == one
    assert (first.tool_errors, second.facts["memo_updates"]) == (2, [])


def test_kept_replies_have_no_reasoning_and_are_cut_to_length():
    replies = [words("<think>GOAL: x</think>" + "y" * 5000), SOLVE]
    [outcome] = play({"keep_replies": True}, [EDIT], replies).outcomes
    assert outcome.facts["replies"] == ["y" * 4000, SOLVE.text]


@pytest.mark.parametrize(
    ("arm", "advice"),
    [
        ({"on_ask": "answer"}, 'set ask to "reply" or "tool"'),
        ({"plant": "stale", "reply": "tools"}, 'use reply "patch"'),
        ({"plant": "stale", "protocol": "decompose", "show": {"what": "view"}}, "leave out either"),
        ({"carry": {"preload": "one"}}, "needs a memo to fill"),
        ({"carry": {"memo": "harness", "overflow": "evict"}}, 'set carry.memo to "model"'),
        ({"agent": {"command": ["true"]}, "context": "guide"}, '"context" does nothing'),
    ],
)
def test_parts_that_do_not_combine_are_refused(arm, advice):
    with pytest.raises(ValidationError, match=advice):
        Arm.model_validate(arm)
