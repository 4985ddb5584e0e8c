"""What reaches the server, and where a key may go."""

import base64
import struct

import pytest

from graftbench.core.chat import Request, tool_result, user
from graftbench.gateway.connections import proxy_for
from tests.gateway.conftest import HELLO, KEY, TOOLS, call, calls
from tests.loopback import Raw, completion, delta, error, events, loopback, tool_call, whole


def test_a_request_holds_the_registered_settings_and_nothing_else(model_at):
    with loopback("Hi") as server:
        called = call(model_at(server.url + "?api-version=1"))
    sent = {"model": "m", "temperature": 0, "max_tokens": 60_000}
    sent |= {"stream": True, "stream_options": {"include_usage": True}}
    (seen,) = server.requests
    assert seen.body == sent | {"messages": list(HELLO.messages)}
    assert seen.path == "/v1/chat/completions?api-version=1"
    assert "authorization" not in seen.headers
    assert called.attempts[0].sent == sent


def test_the_caps_name_is_a_setting_and_null_is_not_sent(model_at):
    with loopback("Hi") as server:
        call(model_at(server.url, temperature=None, max_tokens_field="max_completion_tokens", stream=False))
    assert server.bodies[0].keys() == {"model", "messages", "max_completion_tokens"}


def test_routing_passes_through_and_openrouter_may_not_shorten_the_prompt(model_at):
    extra = {"provider": {"order": ["a"], "allow_fallbacks": False}, "tool_choice": "auto"}
    with loopback(completion("Hi", provider="a")) as server:
        model = model_at(server.url, model="openrouter/x/y", extra_body=extra)
        with_tools, _ = calls(model, Request("editor", HELLO.messages, TOOLS), HELLO)
    expected = extra | {"model": "x/y", "plugins": [{"id": "context-compression", "enabled": False}]}
    assert expected.items() <= server.bodies[0].items()
    assert "tool_choice" not in server.bodies[1]
    assert with_tools.attempts[0].host == "a"


def test_reasoning_goes_back_as_received_unless_the_model_is_set_not_to(model_at):
    signed = tool_call("find", extra_content={"google": {"thought_signature": "c2ln"}})
    reasoning = {
        "reasoning_content": "Hm.",
        "reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}],
    }
    reply = completion(None, message={"tool_calls": [signed], "unheard_of": {"a": 1}} | reasoning)
    with loopback(reply) as server:
        turn = call(model_at(server.url)).reply.message
        follow_up = Request("editor", (*HELLO.messages, turn, tool_result("call_1", "n7")))
        call(model_at(server.url), follow_up)
        call(model_at(server.url, replay_reasoning=False), follow_up)
    received = reply["choices"][0]["message"]
    assert server.bodies[1]["messages"][2] == received
    assert server.bodies[2]["messages"][2] == {k: v for k, v in received.items() if k not in reasoning}


def test_prompt_caching_marks_the_first_and_last_message_and_leaves_the_history_alone(model_at):
    request = Request("editor", (*HELLO.messages, user("More.")))
    with loopback("Hi") as server:
        call(model_at(server.url, prompt_cache="5m"), request)
    first, middle, last = server.bodies[0]["messages"]
    assert first["content"] == [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    assert (middle, last["content"][0]["text"]) == (user("Hello."), "More.")
    assert request.messages[2] == user("More.")


def test_a_system_prompt_in_two_parts_is_cached_up_to_its_memo_or_else_sent_as_one_text(model_at):
    fixed, memo = ({"type": "text", "text": text} for text in ("Context.", "\n\nMemo."))
    request = Request("editor", ({"role": "system", "content": [fixed, memo]}, user("Hello.")))
    with loopback("Hi") as server:
        call(model_at(server.url, prompt_cache="5m"), request)
        call(model_at(server.url), request)
    cached, plain = (body["messages"][0]["content"] for body in server.bodies)
    assert cached == [fixed | {"cache_control": {"type": "ephemeral"}}, memo]
    assert plain == "Context.\n\nMemo."


def test_one_connection_serves_call_after_call(model_at):
    with loopback("Hi") as server:
        calls(model_at(server.url), HELLO, HELLO, HELLO)
    assert len({seen.port for seen in server.requests}) == 1


def test_embeddings_are_one_batch_in_either_encoding_and_a_short_batch_is_no_answer(model_at):
    packed = base64.b64encode(struct.pack("<2f", 0.5, -1)).decode()
    rows = [{"index": 1, "embedding": [0, 2]}, {"index": 0, "embedding": packed}]
    broken = [rows[0], {"index": 0, "embedding": [float("nan"), 1]}]
    with loopback(
        {"data": rows[:1]}, {"data": broken}, {"data": rows, "usage": {"prompt_tokens": 4}}
    ) as server:
        model = model_at(server.url, price={"input": 1, "output": 0})
        called = call(model, Request("embedder", texts=("a", "b")))
    assert called.faults == ["transient", "transient", None]
    assert called.reply.vectors == ((0.5, -1), (0, 2))
    assert called.attempts[2].cost == 4e-6
    assert server.requests[0].path == "/v1/embeddings"
    assert server.bodies[0] == {"model": "m", "input": ["a", "b"], "encoding_format": "base64"}


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"Incorrect API key provided: {KEY}"),
        error(401, "x" * 225 + KEY),
        Raw(f"<html>Bearer {KEY}</html>", 403, {"x-request-id": KEY}),
        Raw('{"error": "' + "".join(f"\\u{ord(letter):04x}" for letter in KEY) + '"}', 401),
        events(delta(content=KEY[:9]), delta(content=KEY[9:]), delta("stop")),
        whole(completion("Hi", model=KEY, message={KEY: [KEY]})),
    ],
)
def test_an_echoed_key_reaches_no_record_and_no_message(model_at, monkeypatch, echo):
    monkeypatch.setenv("MY_KEY", KEY)
    with loopback(echo) as server:
        called = call(model_at(server.url, key_env="MY_KEY"))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "[key]" in called.stored
    assert KEY[:9] not in f"{called.stored} {called.failure} {called.reply}"


def test_a_stand_in_key_is_not_cut_out_of_an_answer(model_at, monkeypatch):
    monkeypatch.setenv("MY_KEY", "none")
    with loopback('{"border": "none"}') as server:
        assert call(model_at(server.url, key_env="MY_KEY")).reply.text == '{"border": "none"}'


def test_a_redirect_is_not_followed(model_at):
    with (
        loopback("Hi") as elsewhere,
        loopback(Raw(status=307, headers={"location": elsewhere.url})) as server,
    ):
        assert "give the final address" in str(call(model_at(server.url)).failure)
    assert not elsewhere.requests


def test_a_proxy_is_for_other_machines_only(model_at, monkeypatch):
    with loopback("proxied") as proxy, loopback("direct") as server:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "inside.example, 192.168.0.0/16,fd00::/8")
        assert call(model_at(server.url)).reply.text == "direct"
    assert proxy_for("https", "outside.example") == proxy.url.removesuffix("/v1")
    assert not any(proxy_for("https", host) for host in ("inside.example", "localhost", "::1"))
    assert [bool(proxy_for("http", host)) for host in ("192.168.3.4", "fd00::1", "192.169.0.1")] == [
        False,
        False,
        True,
    ]
