"""The litellm route, judged by the bytes that reach a loopback server."""

import os
import subprocess
import sys

import pytest

from graftbench import reader
from graftbench.core.chat import Request, tool_result, user
from graftbench.gateway.failures import Halt
from graftbench.gateway.providers import tool_traffic
from graftbench.gateway.serving import serving
from tests.gateway.conftest import HELLO, KEY, TOOLS, call, calls
from tests.gateway.providers import anthropic_says, message, sse, stream_of, text
from tests.loopback import DROP, Raw, completion, dead_url, error, events, loopback, tool_call, whole

THINKING = {"type": "thinking", "thinking": "Look first.", "signature": "c2lnbmVk"}
TOOL_USE = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {"query": "hero"}}
ASK = Request("editor", HELLO.messages, TOOLS)


@pytest.fixture
def claude(model_at):
    def at(server, **entry):
        url = server.url.removesuffix("/v1")
        return model_at(url, model="anthropic/claude-sonnet-4-5", route="litellm", **entry)

    return at


@pytest.fixture
def gpt(model_at):
    return lambda url, model="openai/gpt-4o", **entry: model_at(url, model=model, route="litellm", **entry)


both_ways = pytest.mark.parametrize("stream", [True, False])


@both_ways
def test_anthropic_gets_its_own_thinking_and_tool_call_back(claude, monkeypatch, stream):
    monkeypatch.setenv("CLAUDE_KEY", KEY)
    first_reply = message(THINKING, text("Searching."), TOOL_USE, stop="tool_use")
    with loopback(anthropic_says(first_reply), anthropic_says(message(text("Done.")))) as server:
        model = claude(server, stream=stream, key_env="CLAUDE_KEY")
        first = call(model, ASK)
        history = (*ASK.messages, first.reply.message, tool_result("toolu_1", "n7"))
        second = call(model, Request("editor", history, TOOLS))
    seen = server.requests[1]
    assert (seen.path, seen.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert (seen.body["max_tokens"], seen.body["temperature"]) == (60_000, 0)
    assert seen.body["system"] == [text("Be brief.")]
    assert seen.body["messages"][1:] == [
        {"role": "assistant", "content": [THINKING, text("Searching."), TOOL_USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "n7"}]},
    ]
    assert second.reply.text == "Done."
    assert second.attempts[0].wire == seen.body
    assert first.attempts[0].native == (list(stream_of(first_reply)) if stream else first_reply)
    assert KEY not in first.stored + second.stored


@both_ways
def test_anthropics_three_input_counts_are_summed_and_priced_apart(claude, stream):
    price = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}
    with loopback(anthropic_says(message(text("Hi")))) as server:
        (attempt,) = call(claude(server, stream=stream, price=price, prompt_cache="1h")).attempts
    usage = attempt.usage
    assert (usage.input, usage.cached, usage.cache_write, usage.output, usage.reasoning) == (
        240,
        200,
        30,
        5,
        None,
    )
    assert attempt.cost == pytest.approx((10 * 3 + 200 * 0.3 + 30 * 3.75 + 5 * 15) / 1e6)
    control = {"type": "ephemeral", "ttl": "1h"}
    assert server.bodies[0]["system"][0]["cache_control"] == control
    assert server.bodies[0]["messages"][0]["content"][0]["cache_control"] == control


@both_ways
def test_anthropics_stop_reason_is_kept_and_never_read_as_stop(claude, stream):
    endings = {
        "end_turn": "stop",
        "max_tokens": "truncated",
        "refusal": "refused",
        "model_context_window_exceeded": "overflow",
        "pause_turn": "other",
    }
    with loopback(*(anthropic_says(message(stop=reason)) for reason in endings)) as server:
        results = calls(claude(server, stream=stream), *[HELLO] * len(endings))
    assert {r.attempts[0].body["choices"][0]["finish_reason"]: r.reply.ending for r in results} == endings


def test_a_cut_or_failed_anthropic_stream_is_tried_again_by_us_alone(claude):
    parts = list(stream_of(message(text("Hi"))))
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    script = (
        sse(*parts[:4]),
        sse(*parts[:4], overloaded),
        whole(overloaded, 529),
        DROP,
        Raw(""),
        sse(*parts),
    )
    with loopback(*script) as server:
        called = call(claude(server))
    assert called.faults == ["transient", "rate_limit", "rate_limit", "transient", "transient", None]
    assert called.attempts[2].status == 529
    assert (called.reply.text, len(server.requests)) == ("Hi", 6)


@both_ways
def test_a_key_that_anthropic_echoes_letter_by_letter_is_not_stored(claude, monkeypatch, stream):
    monkeypatch.setenv("CLAUDE_KEY", KEY)
    with loopback(anthropic_says(message(text(f"It is {KEY}.")))) as server:
        called = call(claude(server, key_env="CLAUDE_KEY", stream=stream))
    assert called.reply.text == "It is [key]."
    assert called.attempts[0].native is None


@both_ways
def test_a_lone_surrogate_is_kept_in_the_record_and_can_be_sent_on(claude, stream):
    with loopback(anthropic_says(message(text("a\ud800\u2028b")))) as server:
        model = claude(server, stream=stream)
        first = call(model)
        second = call(model, Request("editor", (*HELLO.messages, first.reply.message, user("Again."))))
    assert first.reply.text == second.reply.text == "a\ud800\u2028b"
    assert server.bodies[1]["messages"][1]["content"] == [text("a\ufffd\u2028b")]


def test_a_providers_key_is_not_sent_to_another_address(claude, gpt, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with loopback(anthropic_says(message(text("Hi"))), "Hi") as server:
        assert call(claude(server)).reply.text == call(gpt(server.url)).reply.text == "Hi"
    assert not any(KEY in str(seen.headers) for seen in server.requests)


def test_litellm_follows_no_redirect(claude):
    with (
        loopback("Hi") as elsewhere,
        loopback(Raw(status=307, headers={"location": elsewhere.url})) as server,
    ):
        assert call(claude(server)).faults == ["redirect"]
    assert not elsewhere.requests


def test_a_conversation_that_loses_a_tool_call_in_translation_is_not_sent(claude, monkeypatch):
    turn = {"role": "assistant", "content": "Searching.", "tool_calls": [tool_call("find")]}
    request = Request("editor", (*HELLO.messages, turn, tool_result("call_1", "n7")), TOOLS)
    with loopback(anthropic_says(message(text("Hi")))) as server:
        assert call(claude(server), request).reply.text == "Hi"
        litellm = sys.modules["litellm"]
        complete = litellm.acompletion
        monkeypatch.setattr(
            litellm, "acompletion", lambda messages, **rest: complete(messages=messages[:2], **rest)
        )
        called = call(claude(server), request)
    assert isinstance(called.failure, Halt)
    assert "1 tool calls and 1 results became 0 and 0" in str(called.failure)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        {
            "contents": [
                {"parts": [{"functionCall": {"name": "f"}}]},
                {"parts": [{"functionResponse": {"name": "f"}}]},
            ]
        },
        {
            "messages": [
                {"content": [{"toolUse": {"name": "f"}}]},
                {"content": [{"toolResult": {"content": []}}]},
            ]
        },
        {"input": [{"type": "function_call"}, {"type": "function_call_output"}]},
    ],
)
def test_tool_calls_are_counted_in_other_providers_formats(body):
    assert tool_traffic(body) == (1, 1)


@both_ways
def test_gemini_is_not_asked_again_with_a_dummy_signature(model_at, stream):
    part = {"functionCall": {"name": "find", "args": {}}, "thoughtSignature": "c2lnbmVk"}
    reply = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 2, "totalTokenCount": 11},
    }
    script = (
        events(reply, done=False) if stream else whole(reply),
        error(400, "Corrupted thought signature."),
    )
    with loopback(*script) as server:
        model = model_at(server.url, model="gemini/gemini-3-pro-preview", route="litellm", stream=stream)
        first = call(model, ASK)
        turn = first.reply.message
        second = call(
            model,
            Request("editor", (*ASK.messages, turn, tool_result(turn["tool_calls"][0]["id"], "n7")), TOOLS),
        )
    assert (first.attempts[0].usage.input, first.attempts[0].usage.output) == (9, 2)
    assert server.bodies[1]["contents"][1]["parts"][0]["thoughtSignature"] == "c2lnbmVk"
    assert (second.faults, len(server.requests)) == (["rejected"], 2)


def test_an_empty_account_is_asked_once(gpt):
    with loopback(error(429, type="insufficient_quota")) as server:
        assert call(gpt(server.url)).faults == ["money"]
    assert len(server.requests) == 1


@both_ways
def test_a_compatible_reply_is_read_as_it_came_and_not_as_litellm_would(gpt, stream):
    nameless = completion(None, usage=None, message={"tool_calls": [tool_call("find", id="")]})
    with loopback(completion("half", finish="error"), nameless) as server:
        called = call(gpt(server.url, stream=stream), ASK)
    assert called.faults == ["transient", None]
    assert called.reply.message["tool_calls"][0]["id"] == ""
    assert called.attempts[1].usage.input is None
    assert called.attempts[1].wire == server.bodies[1]


def test_an_unknown_provider_and_a_dead_endpoint_are_one_sentence_each(gpt):
    unknown = call(gpt(dead_url(), "antropic/claude"))
    assert (unknown.faults, type(unknown.failure)) == (["model"], Halt)
    assert "\n" not in str(unknown.failure)
    assert "cannot reach 127.0.0.1:" in str(call(gpt(dead_url())).failure)


def test_the_reader_answers_the_same_through_litellm(gpt):
    with serving() as url:
        chat, embedding = calls(gpt(url, "openai/reader"), HELLO, Request("embedder", texts=("a b", "c")))
    assert chat.reply.message == reader.respond({"messages": list(HELLO.messages)})["choices"][0]["message"]
    assert chat.attempts[0].rehearsal
    assert len(embedding.reply.vectors) == 2
    assert embedding.attempts[0].wire["encoding_format"] == "base64"


FRESH_PROCESS = """
import os, sys

def only_ours(event, arguments):
    place = {"socket.connect": arguments[-1:] and arguments[-1], "socket.getaddrinfo": arguments}.get(event)
    if place and place[0] not in ("127.0.0.1", b"127.0.0.1"):
        print("STRAY", place, flush=True)
        os._exit(1)

sys.addaudithook(only_ours)
from graftbench.gateway.models import Model
from tests.gateway.conftest import call

def ask(id, url):
    return call(Model(name="m", id=id, route="litellm", base_url=url, temperature=0, max_tokens=9)).faults

print(ask("openai/o3", sys.argv[1] + "/v1"), ask("anthropic/claude-sonnet-4-5", sys.argv[1]))
print(sys.modules["litellm"].modify_params, os.environ.get("FROM_DOTENV"))
"""


def test_neither_import_nor_environment_loosens_litellm(tmp_path, pytestconfig):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    loose = {"LITELLM_DROP_PARAMS": "True", "LITELLM_MODIFY_PARAMS": "True", "LITELLM_MODE": "DEV"}
    loose |= {"LITELLM_ENABLE_ANTHROPIC_PROMPT_CACHING": "true", "LITELLM_LOG": "DEBUG"}
    with loopback(anthropic_says(message(text("Hi")))) as server:
        done = subprocess.run(
            [sys.executable, "-c", FRESH_PROCESS, server.url.removesuffix("/v1")],
            env=os.environ | loose | {"PYTHONPATH": str(pytestconfig.rootpath)},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert (done.stdout, done.stderr) == ("['parameter'] [None]\nFalse None\n", "")
    assert len(server.requests) == 1
    assert b"cache_control" not in server.requests[0].raw


@both_ways
@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "malformed"),
        ({"candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]}, "truncated"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "refused"),
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "refused"),
    ],
)
def test_geminis_failures_are_the_models_even_with_no_text_or_counts(model_at, stream, reply, ending):
    with loopback(events(reply, done=False) if stream else whole(reply)) as server:
        called = call(model_at(server.url, model="gemini/gemini-2.5-pro", route="litellm", stream=stream))
    assert [attempt.usage.input for attempt in called.attempts] == [None]
    assert called.reply.ending == ending


def test_a_provider_with_its_own_format_embeds(model_at):
    with loopback(whole({"embeddings": [{"values": [1, 0]}, {"values": [0, 1]}]})) as server:
        model = model_at(server.url, model="gemini/gemini-embedding-001", route="litellm")
        called = call(model, Request("embedder", texts=("a", "b")))
    assert called.reply.vectors == ((1, 0), (0, 1))
    assert (called.attempts[0].wire, called.attempts[0].usage.input) == (server.bodies[0], None)


def test_tool_arguments_that_anthropic_cut_short_are_not_completed(claude):
    parts = list(stream_of(message(TOOL_USE, stop="max_tokens")))
    parts[3]["delta"]["partial_json"] = '{"query": "he'
    with loopback(sse(*parts)) as server:
        reply = call(claude(server), ASK).reply
    assert (reply.ending, reply.message["tool_calls"][0]["function"]["arguments"]) == (
        "truncated",
        '{"query": "he',
    )


def test_extra_fields_reach_the_provider(claude, gpt):
    thinking = {"type": "enabled", "budget_tokens": 2000}
    with loopback(anthropic_says(message(text("Hi"))), "Hi") as server:
        call(claude(server, temperature=None, extra_body={"thinking": thinking}))
        call(gpt(server.url, extra_body={"seed": 7, "top_k": 3}))
    assert server.bodies[0]["thinking"] == thinking and "temperature" not in server.bodies[0]
    assert (server.bodies[1]["seed"], server.bodies[1]["top_k"]) == (7, 3)


def test_a_whole_reply_that_litellm_cannot_translate_is_kept_and_not_bought_again(claude):
    odd = message() | {"content": 7}
    with loopback(whole(odd)) as server:
        called = call(claude(server, stream=False))
    assert (called.faults, called.attempts[0].native) == (["rejected"], odd)
