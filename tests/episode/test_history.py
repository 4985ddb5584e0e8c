import pytest

from graftbench.core.chat import Reply
from graftbench.episode import conversation
from graftbench.episode.history import HistoryFault
from graftbench.episode.tasks import Note, Step
from graftbench.trees.edits import SetName
from tests.episode.script import call, patch, play, words

TOOLS = {"reply": "tools", "carry": {"history": "all"}}
RENAME = {"nodeId": "t1", "name": "a"}
DONE = words("DONE")


def steps(count):
    return [Step(f"Step {number}.", (SetName("t1", f"name {number}"),)) for number in range(1, count + 1)]


def roles(request):
    return " ".join(message["role"] for message in request.messages)


def test_the_follow_up_holds_the_models_own_message_as_received():
    first = call("setName", RENAME, reasoning_details=[{"signature": "s"}], unknown={"a": 1})
    first.message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "t"}}
    follow_up = play(TOOLS, steps(2), [first, DONE, DONE]).requests[2]
    assert roles(follow_up) == "system user assistant tool assistant user"
    assert follow_up.messages[2] == first.message


def test_the_ablation_keeps_calls_inside_a_tool_loop_and_drops_them_after():
    arm = TOOLS | {"carry": {"history": "all", "drop_tool_calls": True}}
    _, inside, after = play(arm, steps(2), [call("setName", RENAME), DONE, DONE]).requests
    assert roles(inside) == "system user assistant tool"
    assert roles(after) == "system user assistant user"


@pytest.mark.parametrize(
    ("loses", "complaint"),
    [
        (lambda m: m["role"] == "tool" or "tool_calls" in m, "c1 of step 1 would be missing"),
        (lambda m: m["role"] == "tool", "without its result"),
        (lambda m: "tool_calls" in m, "without its call"),
        (lambda m: m["role"] == "user", "step 1 would be missing"),
    ],
)
def test_history_that_loses_anything_is_never_sent(monkeypatch, loses, complaint):
    def faulty(kept, current, carry):
        return (*(m for exchange in kept for m in exchange.messages if not loses(m)), *current.messages)

    monkeypatch.setattr(conversation, "carried", faulty)
    with pytest.raises(HistoryFault, match=complaint):
        play(TOOLS, steps(2), [call("setName", RENAME), DONE, DONE])


def test_full_history_keeps_corrections_and_no_feedback_follows_the_last_round():
    played = play({"carry": {"history": "all"}}, steps(2), [words("no")] * 4 + [patch()])
    assert roles(played.requests[4]) == "system " + "user assistant " * 4 + "user"
    assert "parse-failed" in played.last_words(1)
    assert (played.outcomes[0].status, played.outcomes[0].rounds) == ("invalid", 4)


def test_a_window_of_exchanges_keeps_each_opening_and_last_reply():
    arm = {"carry": {"history": "exchanges", "last": 2}}
    last = play(arm, steps(4), [patch(), words("no"), patch(), patch(), patch()]).requests[-1]
    assert roles(last) == "system user assistant user assistant user"
    assert "Step 2." in last.messages[1]["content"]
    assert last.messages[2]["content"] == "[]"


@pytest.mark.parametrize(("size", "kept"), [(1, 0), (4, 0), (5, 1), (8, 1), (9, 2)])
def test_a_window_of_messages_never_parts_a_call_from_its_result(size, kept):
    arm = TOOLS | {"carry": {"history": "messages", "last": size}}
    replies = [call("setName", RENAME, "a"), DONE, call("setName", RENAME, "b"), DONE, DONE]
    assert roles(play(arm, steps(3), replies).requests[-1]) == (
        "system " + "user assistant tool assistant " * kept + "user"
    )


def test_a_callback_is_post_truncation_once_its_declaration_leaves_the_window():
    declare = Step("It is kiwi.", notes=(Note("fact", "It is kiwi.", "code"),))
    use = Step("Use it.", needs=("code",))
    played = play({"carry": {"history": "messages", "last": 4}}, [declare, use, use], [patch()] * 3)
    assert [outcome.tags.get("window") for outcome in played.outcomes] == [
        None,
        "in-window",
        "post-truncation",
    ]


def test_a_fresh_step_starts_a_new_conversation():
    arm = TOOLS | {"when": [{"where": {"step": 2}, "fresh": True}]}
    assert roles(play(arm, steps(2), [DONE, DONE]).requests[1]) == "system user"


@pytest.mark.parametrize("content", [None, "", " \n", 7, [], {"a": 1}])
def test_an_empty_turn_is_an_invalid_round_with_a_stand_in(content):
    played = play({}, steps(1), [Reply({"role": "assistant", "content": content}), patch()])
    assert played.requests[1].messages[2] == {"role": "assistant", "content": "(no reply)"}
    [outcome] = played.outcomes
    assert (outcome.first_reply, outcome.status, outcome.facts["repairs"]) == (
        "invalid",
        "valid",
        ["empty-turn"],
    )


def test_reasoning_parts_go_back_even_from_an_empty_turn():
    thinking = {"type": "thinking", "thinking": "hm"}
    played = play({}, steps(1), [Reply({"content": [thinking]}), patch()])
    assert played.requests[1].messages[2]["content"] == [thinking, {"type": "text", "text": "(no reply)"}]


@pytest.mark.parametrize("arguments", ['{"nodeId": "t1", "name": "a', "", "[]", "NaN", "[" * 100_000])
def test_malformed_arguments_are_a_tool_error_and_go_back_valid(arguments):
    played = play(TOOLS, steps(1), [call("setName", arguments), DONE])
    sent, result = played.requests[1].messages[2:]
    assert sent["tool_calls"][0]["function"]["arguments"] == "{}"
    assert '"ok":false' in result["content"]
    [outcome] = played.outcomes
    assert (outcome.tool_errors, outcome.tree) == (1, outcome.before)


def test_missing_and_repeated_call_ids_get_distinct_ones():
    replies = [call("setName", RENAME, id) for id in ("a", "a", "", None)]
    messages = play(TOOLS, steps(1), [*replies, DONE]).requests[-1].messages
    assert [m["tool_call_id"] for m in messages if m["role"] == "tool"] == [
        "a",
        "call00001",
        "call00002",
        "call00003",
    ]


@pytest.mark.parametrize(
    "entry", [None, 3, {}, {"function": []}, {"function": {"name": "a b", "arguments": {}}}]
)
def test_a_shapeless_tool_call_is_the_models_failure(entry):
    [outcome] = play(TOOLS, steps(1), [Reply({"tool_calls": [entry]}), DONE]).outcomes
    assert outcome.tool_errors == 1
    assert "tool-name" in outcome.facts["repairs"]


def test_calls_to_tools_that_were_never_offered_are_not_sent_back():
    played = play({}, steps(1), [call("setName", RENAME), patch()])
    assert "tool_calls" not in played.requests[1].messages[2]
    assert "unusable-tool-calls" in played.outcomes[0].facts["repairs"]
