"""Replies and streams as servers really send them."""

import asyncio
import json
import threading
import time
from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftbench.gateway.attempts import Usage, reply_of
from graftbench.gateway.client import Gateway
from graftbench.gateway.exchange import Exchange, attempt_of
from graftbench.gateway.models import Model
from graftbench.gateway.monitor import ReplyMonitor
from graftbench.gateway.streams import join
from tests.gateway.conftest import HELLO, call, call_through
from tests.loopback import DROP, USAGE, Raw, completion, delta, error, events, loopback, tool_call, whole


@pytest.fixture
def answer(model_at):
    """The result of a call that must take one attempt."""

    def run(step, **entry):
        with loopback(step) as server:
            called = call(model_at(server.url, **entry))
        assert len(called.attempts) == 1
        return called

    return run


def ended(finish, native):
    return whole({"choices": [{"message": {}, "finish_reason": finish, "native_finish_reason": native}]})


@pytest.mark.parametrize(
    ("step", "ending"),
    [
        (completion(None), "stop"),
        (whole({"choices": [{"message": None}]}), "stop"),
        (completion(None, finish="length", message={"reasoning": "On and on"}), "truncated"),
        (completion(None, message={"refusal": "No."}), "refused"),
        (completion("", finish="content_filter"), "refused"),
        (completion("", finish="brand_new"), "other"),
        (ended("stop", "MAX_TOKENS"), "truncated"),
        (ended("error", "MALFORMED_FUNCTION_CALL"), "malformed"),
        (error(403, "Input was flagged", metadata={"error_type": "moderation"}), "refused"),
        (error(400, code="tool_use_failed", failed_generation="Set the spending limit"), "malformed"),
        (error(500, 'error parsing tool call: raw=\'{"text": "Spending limit\''), "malformed"),
        (error(403, "Input was flagged", metadata={"flagged_input": "Your credit balance"}), "refused"),
        (error(400, code="context_length_exceeded"), "overflow"),
        (error(500, type="exceed_context_size_error"), "overflow"),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "overflow"),
        (error(400, "This model's maximum context length is 128000 tokens; lower max_tokens."), "overflow"),
        (error(200, "Too long", code=400, metadata={"error_type": "context_length_exceeded"}), "overflow"),
    ],
)
def test_a_models_failure_is_an_answer_under_its_own_name(answer, step, ending):
    called = answer(step)
    assert (called.reply.ending, called.reply.text, called.attempts[0].answered) == (ending, "", True)


def test_keep_alives_are_skipped_and_usage_may_come_late(answer):
    step = events(
        ": working\n\n", delta(content="A"), ":\r\n\r\n", delta("stop", content="B"), {"usage": USAGE}
    )
    called = answer(step)
    assert called.reply.message == {"role": "assistant", "content": "AB"}
    assert called.attempts[0].usage == Usage(100, 10)


def test_a_character_may_be_split_between_packets_or_chunks(answer):
    line = f"data: {json.dumps(delta(content='é' + chr(0x2028)), ensure_ascii=False)}\n\n".encode()
    rest = events(delta(content="\ud83d"), delta("stop", content="\ude00\r\n")).body
    assert answer(Raw([*(bytes([byte]) for byte in line), *rest])).reply.text == "é\u2028😀\r\n"


def test_a_server_may_ignore_stream_or_stream_unasked(answer):
    assert answer(whole(completion("Hi"))).reply.text == "Hi"
    assert answer(events(delta("stop", content="Hi"), done=False), stream=False).reply.text == "Hi"


def test_a_stream_cut_after_its_last_word_is_an_answer_of_unknown_cost(answer):
    called = answer(events(delta("stop", content="Hi"), cut=True), price={"input": 1, "output": 1})
    assert (called.reply.text, called.attempts[0].usage, called.attempts[0].cost) == ("Hi", Usage(), None)


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    "chunks",
    [
        [
            piece("{", "f", index=0, id="a"),
            piece("[", "g", index=1, id="b"),
            piece("}", index=0),
            piece("]", index=1),
        ],
        [piece("{", "f", id="a"), piece("[", "g", id="b"), piece("}", "f", id="a"), piece("]", id="b")],
        [piece("{", "f"), piece("}"), piece("[", "g"), piece("]")],
        [piece("{}", "f", index=0, id="a"), piece("[", "g", index=0, id="b"), piece("]", "", index=0, id="")],
    ],
    ids=["index", "id", "order", "one index for all"],
)
def test_tool_call_deltas_are_joined(answer, chunks):
    joined = answer(events(*chunks, delta("stop"))).reply.message["tool_calls"]
    functions = [(each["function"]["name"], each["function"]["arguments"]) for each in joined]
    assert functions == [("f", "{}"), ("g", "[]")]


def test_streamed_reasoning_keeps_its_blocks_signatures_and_order(answer):
    thought = {"type": "reasoning.text", "index": 0, "format": "v1"}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "abc"}
    step = events(
        delta(reasoning="Lo", reasoning_details=[thought | {"text": "Lo"}]),
        delta(reasoning="ok", reasoning_details=[thought | {"text": "ok", "signature": ""}]),
        delta(reasoning_details=[thought | {"signature": "s"}, sealed, sealed]),
        delta("tool_calls", tool_calls=[tool_call("find", "{not json", index=0)]),
    )
    assert answer(step).reply.message == {
        "role": "assistant",
        "content": None,
        "reasoning": "Look",
        "reasoning_details": [thought | {"text": "Look", "signature": "s"}, sealed, sealed],
        "tool_calls": [tool_call("find", "{not json")],
    }


def test_content_in_parts_is_kept_as_parts_and_only_its_text_is_the_answer(answer):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
    reply = answer(
        events(delta(content=""), delta(content=[thinking]), delta(content="A"), delta("stop", content="B"))
    ).reply
    assert reply.message["content"] == [thinking, {"type": "text", "text": "AB"}]
    assert reply.text == "AB"


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    "text", ["", "x" * 3_000_000, "[" * 100_000, "NaN", "\ud800", "\u2028\x85", "\x1b[2J\x00"], ids=len
)
def test_any_text_arrives_unchanged(answer, text, stream):
    assert answer(text, stream=stream).reply.text == text


@pytest.mark.parametrize(
    "value", ["NaN", "-Infinity", "1e999", "9" * 5000, "[" * 100_000 + "]" * 100_000], ids=len
)
def test_a_value_that_json_cannot_hold_does_not_cost_the_answer(answer, value):
    message = f'{{"odd": {value}, "content": "[{{\\"Hi"}}'
    called = answer(Raw(f'{{"choices": [{{"message": {message}}}], "usage": {{"prompt_tokens": {value}}}}}'))
    assert (called.reply.text, called.attempts[0].usage) == ('[{"Hi', Usage())


NAMES = "choices message delta content tool_calls function name index id type text error usage cost data "
NAMES += "embedding finish_reason prompt_tokens signature"
SHAPES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from(["", "stop", "{", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3)
    ),
    max_leaves=8,
)
DELTAS = st.dictionaries(st.sampled_from(["content", "tool_calls", "reasoning_details"]), SHAPES)


@given(st.lists(SHAPES | DELTAS.map(lambda fields: delta("stop", **fields)), min_size=1, max_size=4))
def test_no_shape_of_reply_raises(chunks):
    for body in (chunks[0], join(chunks)):
        exchange = Exchange({}, {"some-long-key"}, status=200, body=body)
        attempt = attempt_of(exchange, Model(name="m", id="m", route="httpx"), HELLO, 0)
        json.dumps(attempt.to_data(), allow_nan=False)
        ReplyMonitor().see("m", HELLO, attempt)
        assert isinstance(reply_of(attempt).text, str) if attempt.answered else attempt.error


def test_an_endless_reply_is_cut_at_the_limit_and_counted_as_truncated(answer):
    endless = Raw(repeat(events(delta(content="again ")).body[0] * 100))
    called = answer(endless, max_reply_bytes=100_000)
    assert (called.faults, called.reply.ending) == (["oversize"], "truncated")
    assert "again again" in called.attempts[0].body


def test_keep_alives_do_not_put_off_the_deadline(answer):
    def for_ever():
        while not threading.Event().wait(0.01):
            yield ": working\n\n"

    called = answer(Raw(for_ever()), deadline=0.1, retry={"attempts": 1})
    assert "within the deadline of 0.1 s" in str(called.failure)


def test_the_deadline_holds_at_whichever_turn_of_the_loop_it_passes(model_at):
    """A library can swallow a cancellation that meets one of its own, and then nothing ends the call."""
    released = threading.Event()

    async def run(model, turns):
        async with Gateway(1) as gateway:
            gateway.prepare([model])
            pending = asyncio.create_task(call_through(gateway, model))
            for _ in range(turns):
                await asyncio.sleep(0)
            time.sleep(model.deadline)
            return await asyncio.wait_for(pending, 60)

    with loopback(lambda _: released.wait() and DROP) as server:
        model = model_at(server.url, deadline=0.01, retry={"attempts": 1})
        failures = [str(asyncio.run(run(model, turns)).failure) for turns in range(20)]
        released.set()
    assert all("within the deadline" in failure for failure in failures)


def test_a_stream_is_over_at_done_even_if_the_server_holds_it_open(answer):
    released = threading.Event()

    def held():
        yield from events(delta("stop", content="Hi")).body
        released.wait()

    assert answer(Raw(held())).reply.text == "Hi"
    released.set()


DETAILED = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100},
    "completion_tokens_details": {"reasoning_tokens": 40},
}
PRICE = {"input": 10, "output": 50, "cache_read": 1, "cache_write": 20}


def test_cached_and_reasoning_tokens_are_parts_of_the_totals(answer):
    (attempt,) = answer(completion(usage=DETAILED), price=PRICE).attempts
    assert attempt.usage == Usage(input=1000, output=100, cached=600, cache_write=100, reasoning=40)
    assert attempt.cost == pytest.approx((300 * 10 + 600 * 1 + 100 * 20 + 100 * 50) / 1e6)
    assert (attempt.cost_source, attempt.body["usage"]) == ("price", DETAILED)


OWN_KEY = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}


@pytest.mark.parametrize(
    ("step", "price", "expected"),
    [
        (completion(usage=USAGE | {"cost": 0.25}), PRICE, (0.25, "gateway")),
        (completion(usage=USAGE | {"cost": "0"}), PRICE, (0, "gateway")),
        (completion(usage=USAGE | OWN_KEY), None, (2.25, "gateway")),
        (whole(completion(), headers={"x-litellm-response-cost": "0.5"}), None, (0.5, "gateway")),
        (completion(usage=USAGE | {"cost": -1}), PRICE, (0.0015, "price")),
        (completion(), None, (None, None)),
        (completion(usage={"prompt_tokens": 0, "completion_tokens": 0}), PRICE, (None, None)),
        (whole({"error": {"code": 401}, "usage": {"cost": 0.25}}), None, (0.25, "gateway")),
        (error(401), None, (0, "unbilled")),
    ],
)
def test_cost_is_the_gateways_figure_else_the_price_else_unknown(answer, step, price, expected):
    (attempt,) = answer(step, price=price).attempts
    assert (attempt.cost, attempt.cost_source) == expected
