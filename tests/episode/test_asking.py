import pytest
from pydantic import ValidationError

from graftbench.core.chat import Reply
from graftbench.episode.arm import Arm
from graftbench.episode.tasks import Step
from graftbench.trees.edits import SetAttribute
from tests.episode.script import TREE, call, play, put, words

EDIT = Step('On node t1, set content to "Two.".', (SetAttribute("t1", "content", "Two."),))
SOLVE = put("t1", "content", "Two.")
ASKS = {"reply": words(" \nNEED-INFO: Which text?"), "tool": call("ask_user", {"question": "Which text?"})}


@pytest.mark.parametrize("means", ASKS)
@pytest.mark.parametrize(("slips", "first"), [(0, "asked"), (1, "invalid"), (3, "invalid")])
def test_an_ask_ends_the_step_in_whichever_round_it_comes(means, slips, first):
    [outcome] = play({"ask": means}, [EDIT], [*[words("Hmm.")] * slips, ASKS[means]]).outcomes
    assert (outcome.status, outcome.first_reply, outcome.rounds) == ("asked", first, slips + 1)
    assert outcome.after == TREE and outcome.tree is None
    assert outcome.facts == {"question": "Which text?"}


@pytest.mark.parametrize(
    ("means", "reply"),
    [
        ("none", ASKS["reply"]),
        ("none", ASKS["tool"]),
        ("reply", ASKS["tool"]),
        ("tool", ASKS["reply"]),
        ("reply", words("Sorry. NEED-INFO: Which text?")),
    ],
)
def test_only_the_means_on_offer_counts_as_an_ask(means, reply):
    [outcome] = play({"ask": means}, [EDIT], [reply, SOLVE]).outcomes
    assert (outcome.status, outcome.first_reply) == ("valid", "invalid")


def test_each_means_adds_one_thing_to_the_request():
    base, rule, tool = (play({"ask": means}, [EDIT], [SOLVE]).requests[0] for means in ("none", *ASKS))
    added = rule.messages[0]["content"].removeprefix(base.messages[0]["content"])
    assert added.startswith("\n\n## Asking") and "NEED-INFO:" in added
    assert (rule.messages[1:], rule.tools) == (base.messages[1:], ())
    assert tool.messages == base.messages
    assert [offered["function"]["name"] for offered in tool.tools] == ["ask_user"]


def test_a_patch_after_the_marker_is_not_applied():
    reply = words(f"NEED-INFO: Is this right?\n```json\n{SOLVE.text}\n```")
    [outcome] = play({"ask": "reply"}, [EDIT], [reply]).outcomes
    assert (outcome.status, outcome.after) == ("asked", TREE)


def test_edits_beside_an_ask_are_dropped_and_every_call_keeps_its_result():
    edit = call("setAttribute", {"nodeId": "t1", "key": "content", "value": "A guess."}, id="c2")
    calls = [*ASKS["tool"].message["tool_calls"], *edit.message["tool_calls"]]
    arm = {"ask": "tool", "reply": "tools", "carry": {"history": "all"}}
    played = play(arm, [EDIT, EDIT], [Reply({**edit.message, "tool_calls": calls}), words("DONE")])
    assert [(o.status, o.after) for o in played.outcomes] == [("asked", TREE), ("valid", TREE)]
    history = played.requests[1].messages[2:]
    assert [m["role"] for m in history] == ["assistant", "tool", "tool", "assistant", "user"]
    assert [m["tool_call_id"] for m in history[1:3]] == ["c1", "c2"]


@pytest.mark.parametrize("arguments", ["{", {}, {"question": ["Which?"]}])
def test_a_call_with_no_usable_question_is_still_an_ask(arguments):
    [outcome] = play({"ask": "tool"}, [EDIT], [call("ask_user", arguments)]).outcomes
    assert (outcome.status, outcome.facts["question"]) == ("asked", "")


def test_an_ask_at_the_call_limit_is_no_repair():
    [outcome] = play({"ask": "tool", "calls_per_round": 1}, [EDIT], [ASKS["tool"]]).outcomes
    assert outcome.status == "asked" and "repairs" not in outcome.facts


def test_a_refusal_is_no_ask_and_a_long_question_is_cut():
    replies = [words("NEED-INFO: no", "refused"), words("NEED-INFO: " + "x" * 5000, "truncated")]
    refused, asked = play({"ask": "reply"}, [EDIT, EDIT], replies).outcomes
    assert refused.status == "refused"
    assert (asked.status, asked.detail) == ("asked", "x" * 1000)


def test_asking_is_refused_where_a_step_has_several_conversations():
    with pytest.raises(ValidationError, match="an ask ends its step"):
        Arm.model_validate({"ask": "reply", "protocol": "decompose", "show": {"what": "view"}})
