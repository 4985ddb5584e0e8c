"""What particular providers and servers send, and need to be sent."""

import json
import sys
import threading
from dataclasses import replace

import pytest

from graftbench.core.chat import Request, user
from graftbench.core.errors import InputError
from graftbench.gateway import native
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.gateway.failures import Halt, Outage
from graftbench.gateway.models import check_key
from graftbench.gateway.monitor import ReplyMonitor
from graftbench.gateway.throttle import Throttle
from tests.gateway.conftest import HELLO, KEY, TOOLS, call, calls
from tests.gateway.providers import anthropic_says, gemini_says, message, text
from tests.loopback import Raw, completion, dead_url, delta, error, events, loopback, whole

ASK = Request("editor", HELLO.messages, TOOLS)
GEMINI = {"model": "gemini/gemini-3.8-flash", "route": "litellm"}
CLAUDE = {"model": "anthropic/claude-sonnet-5-5", "route": "litellm"}
FULL = {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}


@pytest.mark.parametrize("full", [whole({"error": FULL}, 500), events(delta(content="a"), {"error": FULL})])
def test_a_shared_cache_that_fills_is_an_outage_and_only_a_prompt_that_fails_alone_overflows(model_at, full):
    everyone, lock, running = threading.Barrier(4), threading.Lock(), []

    def llama_cpp(body):
        with lock:
            running.append(body)
            first_round = len(server.requests) <= 4
        everyone.wait(10) if first_round else threading.Event().wait(0.01)
        with lock:
            shared = first_round or len(running) > 1
            running.remove(body)
        return full if shared or body["messages"][0]["content"] == "long" else "Hi"

    with loopback(llama_cpp) as server:
        results = calls(model_at(server.url), Request("editor", (user("long"),)), *[HELLO] * 3, together=True)
    assert [result.faults for result in results] == [["crowded", "overflow"], *[["crowded", None]] * 3]
    assert [result.reply.ending for result in results] == ["overflow", "stop", "stop", "stop"]


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (error(500, "Failed to parse input at pos 9: insufficient funds, prompt is too long"), "malformed"),
        (
            error(500, "The model produced output that does not match the expected peg-native format"),
            "malformed",
        ),
        (error(400, "too long", type="exceed_context_size_error"), "overflow"),
        (
            error(400, "the prompt is longer than the context length currently available to the model"),
            "overflow",
        ),
        (error(400, "Output blocked by content filtering policy", type="invalid_request_error"), "refused"),
    ],
)
def test_an_error_that_is_the_models_doing_is_not_drawn_again(model_at, reply, ending):
    with loopback(reply) as server:
        assert call(model_at(server.url)).reply.ending == ending
    assert len(server.requests) == 1


@pytest.mark.parametrize("parts", [(), ({"text": "[]"},)])
@pytest.mark.parametrize(
    ("reason", "outcome"),
    [
        ("PUP_LIMITED_DISABLED", Halt),
        ("MISSING_THOUGHT_SIGNATURE", Outage),
        ("MALFORMED_RESPONSE", "malformed"),
        ("UNEXPECTED_TOOL_CALL", "malformed"),
        ("MODEL_ARMOR", "refused"),
        ("ESCALATION", "refused"),
        ("CONTINUATION", "truncated"),
        ("OTHER", "other"),
    ],
)
def test_geminis_finish_reasons_directly_and_through_a_gateway(model_at, parts, reason, outcome):
    relayed = completion("[]")
    relayed["choices"][0]["native_finish_reason"] = reason
    script = gemini_says({"text": "Hi"}), gemini_says(*parts, finish=reason), "Hi", whole(relayed)
    with loopback(*script) as server:
        results = [calls(model_at(server.url, **entry), HELLO, HELLO)[1] for entry in (GEMINI, {})]
    assert [got.reply.ending if got.reply else type(got.failure) for got in results] == [outcome] * 2
    assert len(server.requests) == 4


def test_an_attempt_stored_without_its_ending_is_read_as_it_was_then():
    stored = Attempt.from_data({"answered": True, "body": completion("[]", finish="CONTINUATION")})
    assert (reply_of(stored).ending, reply_of(stored).text) == ("other", "[]")
    assert 'unknown reason, "CONTINUATION"' in ReplyMonitor().see("m", Request("editor"), stored)[-1]


def test_a_reply_that_missed_its_schema_runs_no_tool(model_at):
    use = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {}}
    with loopback(anthropic_says(message(use, stop="schema_enforcement_failed"))) as server:
        reply = call(model_at(server.url, **CLAUDE), ASK).reply
    assert (reply.ending, reply.message.get("tool_calls")) == ("malformed", None)


def test_geminis_retry_delay_is_the_wait_and_a_daily_quota_stops_the_run(model_at, monkeypatch):
    def exhausted(quota):
        details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "58.5s"},
        ]
        return whole({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}}, 429)

    async def note(_, seconds):
        waits.append(seconds)

    waits = []
    monkeypatch.setattr(Throttle, "sleep", note)
    monkeypatch.setattr(Throttle, "pause", lambda *_: None)
    quotas = (f"GenerateRequestsPer{span}PerProjectPerModel-FreeTier" for span in ("Minute", "Day"))
    with loopback(*map(exhausted, quotas)) as server:
        called = call(model_at(server.url, **GEMINI))
    assert (called.faults, waits) == (["rate_limit", "quota"], [pytest.approx(58.5, abs=0.001)])
    assert isinstance(called.failure, Halt) and "the day's quota is used up" in str(called.failure)


def piece(name=None, arguments="", **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    "label", [{"index": 0}, {"index": 0, "id": ""}, {"index": 0, "id": "a"}, {"id": "a"}, {"id": ""}, {}]
)
def test_parallel_calls_that_share_an_index_or_id_are_kept_apart(model_at, label):
    pieces = [
        ("find", '{"a":'),
        (None, '"}"}'),
        ("find", ""),
        (None, '{"a":2}'),
        ("list", ""),
        ("move", "{}"),
    ]
    with loopback(events(*(piece(*each, **label) for each in pieces), delta("tool_calls"))) as server:
        got = call(model_at(server.url), ASK).reply.message["tool_calls"]
    assert [tuple(each["function"].values()) for each in got] == [
        ("find", '{"a":"}"}'),
        ("find", '{"a":2}'),
        ("list", ""),
        ("move", "{}"),
    ]


def test_a_name_that_every_piece_repeats_is_still_one_call(model_at):
    pieces = (piece("find", part, index=0, id="a") for part in ("", '{"a":{}', "}", ""))
    with loopback(events(*pieces, delta("tool_calls"))) as server:
        (only,) = call(model_at(server.url), ASK).reply.message["tool_calls"]
    assert only["function"]["arguments"] == '{"a":{}}'


def test_geminis_own_parallel_calls_are_kept_apart(model_at):
    parts = [{"functionCall": {"name": "find", "args": {"a": number}}} for number in range(3)]
    early = {"candidates": [{"content": {"role": "model", "parts": parts[:1]}}]}
    with loopback(events(early, *gemini_says(*parts[1:]).body, done=False)) as server:
        got = call(model_at(server.url, **GEMINI), ASK).reply.message["tool_calls"]
    assert [json.loads(each["function"]["arguments"])["a"] for each in got] == [0, 1, 2]


def test_a_stream_that_falls_silent_is_tried_again_but_a_queue_is_waited_out(model_at):
    over = threading.Event()

    def stalled():
        yield f"data: {json.dumps(delta(content='half'))}\n\n"
        over.wait(30)

    def queued():
        over.wait(0.3)
        yield "".join(events(delta(content="whole"), delta("stop")).body)

    with loopback(Raw(stalled()), Raw(queued())) as server:
        called = call(model_at(server.url, idle_timeout=0.1))
        over.set()
    assert (called.faults, called.reply.text) == (["transient", None], "whole")
    assert called.attempts[0].error == "the reply fell silent for 0.1 s"


def test_each_retry_allows_twice_the_silence(model_at):
    over = threading.Event()

    def stalled():
        yield ": ping\n\n"
        over.wait(30)

    with loopback(lambda _: Raw(stalled())) as server:
        called = call(model_at(server.url, idle_timeout=0.05, retry={"attempts": 2}))
        over.set()
    assert [attempt.error.split()[-2] for attempt in called.attempts] == ["0.05", "0.1"]


def test_a_stream_names_the_snapshot_that_served_it_and_its_thinking_tokens(model_at):
    usage = {"output_tokens": 50, "output_tokens_details": {"thinking_tokens": 40}}
    script = (
        anthropic_says(message(text("Hi"), usage=usage)),
        gemini_says({"text": "Hi"}, modelVersion="g-001"),
    )
    with loopback(*script) as server:
        claude, gemini = (call(model_at(server.url, **entry)).attempts[0] for entry in (CLAUDE, GEMINI))
    assert (claude.snapshot, gemini.snapshot) == ("claude-sonnet-4-5-20250929", "g-001")
    assert (claude.usage.output, claude.usage.reasoning) == (50, 40)


def test_gemini_embeds_a_hundred_texts_at_a_time_and_buys_no_piece_twice(model_at):
    def embed(body):
        if len(body["requests"]) > 100:
            return error(400, "at most 100 requests can be in one batch")
        numbers = (int(each["content"]["parts"][0]["text"]) for each in body["requests"])
        return whole({"embeddings": [{"values": [number, 1]} for number in numbers]})

    with loopback(embed, error(503), embed) as server:
        model = model_at(server.url, model="gemini/gemini-embedding-001", route="litellm")
        called = call(model, Request("embedder", texts=tuple(map(str, range(246)))))
    assert called.reply.vectors == tuple((number, 1) for number in range(246))
    assert [len(body["requests"]) for body in server.bodies] == [100, 100, 100, 46]
    assert called.faults == ["transient", None]


def test_tools_are_not_strict_on_openais_responses_api(model_at):
    with loopback(error(400)) as server:
        call(model_at(server.url, model="openai/gpt-5.5-pro", route="litellm"), ASK)
    assert (server.requests[0].path, server.bodies[0]["tools"][0]["strict"]) == ("/v1/responses", False)


SCHEMA = {
    "type": "object",
    "properties": {"key": {"type": "string"}, "token": {"type": "string"}},
    "required": ["key", "token"],
    "additionalProperties": False,
}
FORMAT = {"type": "json_schema", "json_schema": {"name": "patch", "strict": True, "schema": SCHEMA}}


@pytest.mark.parametrize(
    ("entry", "field"),
    [
        ({}, "response_format"),
        ({"model": "openai/gpt-5.6", "route": "litellm"}, "response_format"),
        ({"model": "openai/gpt-5.5-pro", "route": "litellm"}, "text"),
        (CLAUDE, "output_format"),
        (GEMINI, "generationConfig"),
    ],
)
def test_a_response_schema_reaches_the_wire_and_is_taken_for_no_credential(model_at, entry, field):
    with loopback(error(400)) as server:
        called = call(model_at(server.url, **entry), replace(HELLO, response_format=FORMAT))
        call(model_at(server.url, **entry, extra_body={"response_format": FORMAT}))
    assert [json.dumps(SCHEMA["properties"]) in json.dumps(body[field]) for body in server.bodies] == [
        True
    ] * 2
    assert "response_format" not in called.attempts[0].sent


def test_bedrock_at_another_address_is_signed_only_if_that_is_declared(model_at, monkeypatch):
    for name, value in {"ACCESS_KEY_ID": "AKIDTEST", "SECRET_ACCESS_KEY": KEY, "REGION": "us-east-1"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    entry = {"model": "bedrock/us.anthropic.claude-sonnet-4-6", "route": "litellm"}
    with loopback(error(400)) as server:
        with pytest.raises(InputError, match="aws_signing: true"):
            check_key(model_at(server.url, **entry))
        check_key(model := model_at(server.url, **entry, aws_signing=True))
        call(model)
    assert server.requests[0].headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIDTEST/")


def test_vertex_without_googles_libraries_names_the_extra(resolve, monkeypatch):
    monkeypatch.setitem(sys.modules, "google", None)
    with pytest.raises(InputError, match='"vertex" extra'):
        check_key(resolve("vertex_ai/gemini-3.8-flash"))


def test_a_litellm_whose_requests_cannot_be_seen_is_not_used(model_at, monkeypatch):
    native._locked_litellm()
    monkeypatch.delattr("litellm.llms.custom_httpx.http_handler.AsyncHTTPHandler.create_client")
    monkeypatch.setattr(native, "_locked_litellm", native._locked_litellm.__wrapped__)
    called = call(model_at(dead_url(), **CLAUDE))
    assert (type(called.failure), called.attempts) == (Halt, [])
