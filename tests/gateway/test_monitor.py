import pytest

from graftbench.core.chat import Request, user
from graftbench.gateway.monitor import SILENT_CALLS, ReplyMonitor
from tests.gateway.conftest import HELLO, TOOLS, calls
from tests.loopback import completion, error, loopback, tool_call, whole


@pytest.fixture
def warnings(model_at):
    def run(script, requests=(HELLO,) * 3):
        with loopback(*script) as server:
            results = calls(model_at(server.url), *requests)
        watch = ReplyMonitor()
        seen = (watch.see("m", asked, got.attempts[0]) for asked, got in zip(requests, results, strict=True))
        return [warning for new in seen for warning in new]

    return run


def routed(host):
    return completion(message={"provider_metadata": {"gateway": {"routing": {"finalProvider": host}}}})


def headed(name, value):
    return whole(completion(), headers={name: value})


@pytest.mark.parametrize(
    ("first", "then", "words"),
    [
        (completion(provider="A"), completion(provider="B"), 'host changed within the run, from "A" to "B"'),
        (routed("A"), routed("B"), "host changed"),
        (headed("x-litellm-model-id", "A"), headed("x-litellm-model-id", "B"), "host changed"),
        (completion(model="a-1"), completion(model="a-2"), "snapshot changed"),
        (completion(system_fingerprint="a"), completion(system_fingerprint="b"), "snapshot changed"),
        ("", headed("X-OpenRouter-Cache-Status", "HIT"), "no new sample"),
        (
            headed("x-litellm-attempted-retries", "0"),
            headed("x-litellm-attempted-retries", "2"),
            "made retries",
        ),
        ("", headed("x-litellm-attempted-fallbacks", "1"), "made fallbacks"),
        ("", completion(usage=None), "no token counts"),
        ("", completion(finish="brand_new"), 'unknown reason, "brand_new"'),
    ],
)
def test_each_sign_is_told_once_and_only_when_it_shows(warnings, first, then, words):
    assert warnings([first]) == []
    (warning,) = warnings([first, then])
    assert words in warning


@pytest.mark.parametrize(("window", "count"), [(4096, 1), (10**6, 0)])
def test_prompt_tokens_that_stop_growing_with_history_are_noticed(warnings, window, count):
    def server(body):
        tokens = min(len(body["messages"]) * 1000, window)
        return completion(usage={"prompt_tokens": tokens, "completion_tokens": 1})

    requests = [Request("editor", (user("x" * 4000),) * turns) for turns in range(1, 13)]
    assert sum("OLLAMA_CONTEXT_LENGTH" in warning for warning in warnings([server], requests)) == count


def test_a_server_that_never_returns_a_tool_call_is_noticed(warnings):
    requests = [Request("editor", HELLO.messages, TOOLS)] * (SILENT_CALLS + 1)
    assert "--enable-auto-tool-choice" in warnings(["text"], requests)[0]
    assert warnings([completion(message={"tool_calls": [tool_call("find")]}), "text"], requests) == []


def test_the_first_tool_call_that_is_left_as_text_is_noticed_whatever_else_was_parsed(warnings):
    parsed = completion(message={"tool_calls": [tool_call("find")]})
    as_text = '<tool_call>{"name": "find", "arguments": {}}</tool_call>'
    ask = Request("editor", HELLO.messages, TOOLS)
    for script in (
        [as_text],
        [parsed, as_text],
        [completion(as_text, message={"tool_calls": [tool_call("find")]})],
    ):
        (warning,) = warnings(script, [ask] * len(script))
        assert "a tool call as text" in warning
    assert warnings([as_text], [HELLO]) == warnings(["I could not find it."], [ask]) == []


def test_a_server_that_often_cannot_parse_the_model_is_suspected(warnings):
    unread = error(500, "Failed to parse input at pos 0: x")
    assert "could not parse 3 of the first 3 replies" in warnings([unread])[0]
    assert warnings([unread, unread, "Hi"]) == []
