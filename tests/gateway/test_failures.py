"""What is tried again, what stops the run, and how long anything waits."""

import asyncio
import threading

import pytest

from graftbench.core.chat import Request, assistant, user
from graftbench.gateway.client import Gateway
from graftbench.gateway.failures import Halt, Outage, retry_after
from graftbench.gateway.throttle import Throttle
from tests.gateway.conftest import HELLO, call, call_through, calls
from tests.loopback import DROP, Raw, completion, dead_url, delta, error, events, loopback, whole


@pytest.mark.parametrize(
    "failure",
    [
        *(error(status) for status in (408, 409, 429, 500, 502, 529)),
        error(503, "The moderation service is down"),
        error(400, headers={"x-should-retry": "true"}),
        error(402, "In-flight budget", headers={"retry-after": "0"}),
        error(
            429,
            "You exceeded your current quota; check your plan and billing",
            status_name="RESOURCE_EXHAUSTED",
        ),
        error(200, code="502"),
        whole(
            {"choices": [{"message": {"content": "half"}, "finish_reason": "stop", "error": {"code": 500}}]}
        ),
        *(completion("half", finish=reason) for reason in ("error", "abort", "insufficient_system_resource")),
        events(delta(content="half"), {"error": {"message": "upstream"}}, delta("stop")),
        events(delta(content="half"), "event: error\ndata: gone\n\n", delta("stop")),
        events(delta(content="half"), 'data: {"choices": [\n\n', delta("stop")),
        events(delta(content="half")),
        events(delta(content="half"), cut=True),
        Raw('{"choices": [{"mess', cut=True),
        Raw("<html>Bad gateway</html>", 502),
        Raw(b"\xff\xfe", headers={"content-encoding": "gzip"}),
        Raw(""),
        Raw("null"),
        Raw("[" * 100_000),
        whole({"choices": []}),
        DROP,
    ],
)
def test_a_passing_fault_is_recorded_and_tried_again_and_never_graded(model_at, failure):
    with loopback(failure, "whole") as server:
        called = call(model_at(server.url))
    assert [attempt.answered for attempt in called.attempts] == [False, True]
    assert called.attempts[0].error
    assert called.reply.text == "whole"
    assert server.bodies[0] == server.bodies[1]


def test_the_fragment_of_a_cut_stream_is_kept(model_at):
    with loopback(events(delta(content="half"), cut=True), "whole") as server:
        cut = call(model_at(server.url)).attempts[0]
    assert (cut.body["choices"][0]["message"]["content"], cut.cost) == ("half", None)


@pytest.mark.parametrize(
    ("failure", "cure"),
    [
        (error(429, type="insufficient_quota", code="credit_balance_exhausted"), "add credit"),
        (error(402, type="billing_error"), "add credit"),
        (error(400, "You have reached your specified API usage limits."), "raise the limit"),
        (error(429, "You have reached your monthly spend limit", type="rate_limit_error"), "raise the limit"),
        (error(400, type="budget_exceeded", code="400"), "raise the limit"),
        (error(200, code=402), "add credit"),
        (Raw("insufficient_funds", 402), "add credit"),
        (error(401), "check MY_KEY"),
        (error(403, "Forbidden"), "check MY_KEY"),
        (whole([{"error": {"message": "API key not valid."}}], 400), "check MY_KEY"),
        (error(404, "No endpoints found"), "check the model's name and the base URL"),
        (error(400, "m is not a valid model ID"), "check the model's name and the base URL"),
        (error(400, "`temperature` is deprecated for this model."), "null means not sent"),
        (error(400, "Unsupported parameter: 'max_tokens'"), "change it in models.yaml"),
        (error(400, "This model's maximum context length is 8192 tokens."), "change it in models.yaml"),
        (error(400, "Something new"), "the first call failed"),
        (error(429, headers={"retry-after": "7200"}), "a wait of 7,200 s"),
    ],
)
def test_what_only_the_user_can_mend_stops_the_run_at_once_and_names_the_cure(model_at, failure, cure):
    with loopback(failure) as server:
        called = call(model_at(server.url, key_env="MY_KEY"))
    assert isinstance(called.failure, Halt) and called.failure.exit_status == 3
    assert cure in str(called.failure)
    assert len(server.requests) == len(called.attempts) == 1


@pytest.mark.parametrize(
    "failure",
    [
        error(400, "Corrupted thought signature."),
        error(500, headers={"x-should-retry": "false"}),
        error(413, "Request too large for your tokens per minute", code="rate_limit_exceeded"),
        # A server that quotes the conversation says nothing by it.
        whole({"detail": [{"msg": "Field required", "input": {"content": "Drink in moderation."}}]}, 422),
        whole({"detail": [{"msg": "Field required", "input": "Your credit balance"}]}, 422),
    ],
)
def test_one_refused_conversation_leaves_only_its_own_cell_unfinished(model_at, failure):
    later = Request("editor", (*HELLO.messages, assistant("Hi"), user("Again.")))
    with loopback(failure, "Hi", failure) as server:
        results = calls(model_at(server.url), later, HELLO, HELLO)
    assert [type(result.failure) for result in results] == [Outage, type(None), Outage]
    assert len(server.requests) == 3


def test_retries_are_bounded_and_an_endpoint_that_stays_down_stops_the_run(model_at):
    with loopback(error(500)) as server:
        results = calls(model_at(server.url, retry={"attempts": 2}), HELLO, HELLO, HELLO)
    assert [type(result.failure) for result in results] == [Outage, Outage, Halt]
    assert len(server.requests) == 6


def test_a_dead_endpoint_is_one_sentence_after_three_tries(model_at):
    url = dead_url()
    called = call(model_at(url))
    assert (type(called.failure), called.faults) == (Halt, ["unreachable"] * 3)
    assert str(called.failure) == (
        f"m: cannot reach {url.split('/')[2]} (nothing is listening); "
        "check the address and that the server is running."
    )


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "Fri, 25 Dec 2020 06:00:30 GMT", "date": "Fri, 25 Dec 2020 06:00:00 GMT"}, 30),
        ({"retry-after": "Fri, 25 Dec 2020 06:00:30 GMT"}, 0),
        *(({"retry-after": nonsense}, None) for nonsense in ("soon", "-1", "nan", "inf", "")),
    ],
)
def test_retry_after_is_read_in_every_form(headers, seconds):
    assert retry_after(headers) == seconds


def test_waits_double_with_jitter_and_are_never_shorter_than_asked(model_at, monkeypatch):
    waits = []

    async def note(_, seconds):
        waits.append(seconds)

    monkeypatch.setattr(Throttle, "sleep", note)
    monkeypatch.setattr(Throttle, "pause", lambda *_: None)
    with loopback(*[error(500)] * 3, error(429, headers={"retry-after": "20"}), "Hi") as server:
        call(model_at(server.url, retry={"first_wait": 1}))
    bounds = [(0.5, 1), (1, 2), (2, 4), (20, 20.5)]
    assert all(low < wait < high for wait, (low, high) in zip(waits, bounds, strict=True))


def test_a_rate_limit_holds_back_that_models_other_calls_and_stop_wakes_them(model_at):
    async def run(limited, other):
        recorded, stopping = asyncio.Event(), False

        def admit():
            if stopping:
                raise Halt("Interrupted.")

        async def record(_):
            recorded.set()

        async with Gateway(4) as gateway:
            first = asyncio.create_task(gateway.call(limited, HELLO, record, admit))
            await recorded.wait()
            second = asyncio.create_task(gateway.call(limited, HELLO, record, admit))
            assert (await call_through(gateway, other)).reply.text == "Hi"
            stopping = True
            gateway.stop()
            return await asyncio.gather(first, second, return_exceptions=True)

    with loopback(error(429, headers={"retry-after": "200"}), "Hi") as server:
        model = model_at(server.url)
        results = asyncio.run(run(model, model.model_copy(update={"name": "other", "id": "other"})))
    assert list(map(str, results)) == ["Interrupted."] * 2
    assert [body["model"] for body in server.bodies] == ["m", "other"]


def test_a_server_that_takes_two_calls_at_a_time_gets_all_of_them_answered(model_at):
    places = threading.Semaphore(2)

    def limited(_):
        if not places.acquire(blocking=False):
            return error(429)
        threading.Event().wait(0.01)
        places.release()
        return "Hi"

    with loopback(limited) as server:
        results = calls(model_at(server.url), *[HELLO] * 32, together=True)
    assert all(result.reply for result in results)


def test_a_lane_halves_once_for_one_burst_of_rate_limits_and_widens_again():
    async def most_at_once(throttle, each=lambda: None):
        running, counts = set(), []

        async def work(number):
            async with throttle.turn():
                running.add(number)
                await asyncio.sleep(0)
                counts.append(len(running))
                each()
                running.remove(number)

        await asyncio.gather(*map(work, range(8)))
        return max(counts)

    async def run():
        throttle = Throttle(8, asyncio.Event())
        widths = [
            await most_at_once(throttle, lambda: throttle.narrow(started=1e-9)),
            await most_at_once(throttle),
        ]
        for _ in range(40):
            throttle.succeed()
        return [*widths, await most_at_once(throttle)]

    assert asyncio.run(run()) == [8, 4, 8]


def test_every_attempt_is_admitted_before_it_is_sent(model_at):
    budget = iter([None, None])

    def admit():
        if next(budget, "spent"):
            raise Halt("The budget is spent.")

    async def run(model):
        async with Gateway(1) as gateway:
            return await call_through(gateway, model, admit=admit)

    with loopback(error(500)) as server:
        called = asyncio.run(run(model_at(server.url)))
    assert (str(called.failure), len(called.attempts), len(server.requests)) == ("The budget is spent.", 2, 2)
