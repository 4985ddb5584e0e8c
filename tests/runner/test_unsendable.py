"""Nothing that a model writes may make a later request one that a provider refuses."""

import json

import pytest

from tests.loopback import completion, error, loopback, tool_call
from tests.runner.labs import EDITS, RUN, grades, make_lab, on, write

TOOLS = EDITS.replace("{show: {what: view}}", "{reply: tools}")


def strict(reply):
    """As providers do, it parses the request and each call's arguments, and takes only sound JSON."""

    def respond(body):
        calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        try:
            arguments = [json.loads(call["function"]["arguments"]) for call in calls]
            text = json.dumps([body, arguments], ensure_ascii=False, allow_nan=False).encode()
        except ValueError:
            return error(400, "The request body is not valid JSON")
        if b"[" * 100 in text:
            return error(400, "recursion limit exceeded")
        return "Done." if calls else reply

    return respond


def calling(arguments, **fields):
    return completion(None, message={"tool_calls": [tool_call("removeNode", arguments)], **fields})


AWKWARD = {
    "half a character in the arguments": calling('{"query": "\ud800"}'),
    "the same, escaped": calling('{"query": "\\uDC00"}'),
    "the same, in reasoning": calling('{"query": "a"}', reasoning_content="\ud800"),
    "the same, in a part": calling('{"query": "a"}', extra=[{"\ud800": "\udfff"}]),
    "an infinite argument": calling('{"query": 1e999}'),
    "an endless number": calling('{"query": ' + "9" * 5000 + "}"),
    "deep arguments": calling('{"query": ' + "[" * 150 + "]" * 150 + "}"),
}


@pytest.mark.parametrize("reply", AWKWARD.values(), ids=AWKWARD)
def test_what_a_model_wrote_can_be_sent_back_to_a_strict_server(cli, reply):
    make_lab(TOOLS)
    with loopback(strict(reply)) as server:
        result = cli(*on(server, "--limit", 1, "--arm", "view"))
    assert (result.status, len(server.requests)) == (0, 2), result.err
    assert grades()[0]["success"] is False and cli("verify", RUN).status == 0


def test_whole_characters_and_sound_arguments_go_back_byte_for_byte(cli):
    make_lab(TOOLS)
    reply = calling(
        '{ "query":"\\ud83d\\ude00 😀 \\\\ud800 1e999", "n": 1.50 }', reasoning_content="😀 \\ud800"
    )
    with loopback(strict(reply)) as server:
        cli(*on(server, "--limit", 1, "--arm", "view"))
    assert server.bodies[1]["messages"][2] == reply["choices"][0]["message"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(413, "Request Entity Too Large"),
        error(400, "Invalid 'messages[2].content': string too long.", code="string_above_max_length"),
        error(400, "Invalid 'messages[2].tool_calls': array too long.", code="array_above_max_length"),
    ],
)
def test_a_history_that_the_model_made_too_large_is_its_overflow(cli, refusal):
    make_lab(EDITS)
    with loopback("x" * 10_000, refusal) as server:
        assert cli(*on(server, "--limit", 1, "--arm", "view")).status == 0
    assert grades()[0]["outcome"] == "overflow"
    with loopback(refusal) as server:  # No word of an opening request is the model's.
        assert cli(*on(server, "--limit", 1, "--arm", "view", out="other")).status == 3
    assert grades("other")[0]["outcome"] == "unfinished"


def test_vectors_over_the_size_limit_are_nobodys_wrong_answer(cli):
    make_lab(EDITS.replace("what: view", "what: view, focus: embeddings"))
    write("models.yaml", "defaults: {max_reply_bytes: 50}")
    with loopback({"data": [{"embedding": [0.5] * 100}]}) as server:
        result = cli(*on(server, "--role", "embedder=e", "--arm", "view", "--concurrency", 1))
    assert (result.status, len(server.requests)) == (3, 1) and "max_reply_bytes" in result.err
    assert {row["outcome"] for row in grades()} == {"unfinished"}
