"""The proxy, as an agent and a provider see it."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.loopback import completion, error, loopback, tool_call
from tests.runner.agents.labs import HELLO, agent_lab, post, service, unchanged
from tests.runner.labs import RUN, grades, on, snapshot


def seen_by(cli, calls, *script, steps=1, **arm):
    """What `calls` gave in each step, and the provider."""
    found = []
    with (
        service(lambda job: found.append(calls(job)) or unchanged(job)) as agent,
        loopback(*script) as server,
    ):
        agent_lab({"url": agent.url}, steps, **arm)
        assert cli(*on(server)).status == 0
    return found, server


def test_only_this_steps_key_is_taken(cli):
    keys = []

    def calls(job):
        keys.append(job["llm"]["api_key"])
        assert job["llm"]["base_url"].startswith("http://127.0.0.1:")
        return [post(job, key=key)[0] for key in ("", "guess", keys[0])]

    found, server = seen_by(cli, calls, "Hi", steps=2)
    assert found == [[401, 401, 200], [401, 401, 401]] and len(server.requests) == 1


def test_a_reply_is_streamed_or_not_as_asked_and_a_failed_attempt_is_retried_unseen(cli):
    reply = completion("Hi", message={"tool_calls": [tool_call("look")], "reasoning_content": "Hm"})
    [((_, plain), (_, stream))], server = seen_by(
        cli, lambda job: (post(job), post(job, {"stream": True})), error(500), reply
    )
    assert json.loads(plain)["choices"][0]["message"] == reply["choices"][0]["message"]
    *events, last = (line.removeprefix("data: ") for line in stream.split("\n\n") if line)
    deltas = [json.loads(event)["choices"][0]["delta"] for event in events]
    assert last == "[DONE]" and "".join(delta.get("content", "") for delta in deltas) == "Hi"
    assert deltas[0]["reasoning_content"] == "Hm" and deltas[2]["tool_calls"][0]["id"] == "call_1"
    assert len(server.requests) == 3 and grades()[0]["given_up"] == {"HTTP 500": 1}


def test_an_agents_settings_override_the_briefs_and_its_arms_override_both(cli):
    messages = [*HELLO, {"role": "assistant", "content": "Hi", "tool_calls": None}, *HELLO]
    own = {"model": "another", "temperature": 0.7, "max_completion_tokens": 9, "top_p": 0.5, "seed": 1}
    _, server = seen_by(
        cli, lambda job: (post(job), post(job, own | {"messages": messages})), "Hi", settings={"seed": 2}
    )
    ours = {"model": "m", "seed": 2, "stream": True, "stream_options": {"include_usage": True}}
    assert server.bodies == [
        ours | {"messages": HELLO, "temperature": 0, "max_tokens": 60_000},
        ours | {"messages": messages, "temperature": 0.7, "max_tokens": 9, "top_p": 0.5},
    ]


def test_a_request_that_cannot_be_passed_on_is_refused_and_nothing_is_bought(cli):
    bad = [b"{", b"[]", {"messages": []}, {"messages": [{"role": "assistant", "tool_calls": [{}]}]}]
    bad += [{"tools": [{"type": "web_search"}]}, {"n": 2}, {"response_format": "json"}, {"api_base": "x"}]
    [found], server = seen_by(
        cli, lambda job: [*(post(job, body) for body in bad), post(job, path="/embeddings")], "Hi"
    )
    assert [status for status, _ in found] == [400] * len(bad) + [404] and not server.requests
    assert "api_base" in json.loads(found[-2][1])["error"]["message"]


def test_calls_made_together_each_get_their_own_reply(cli):
    def calls(job):
        bodies = [{"messages": [{"role": "user", "content": word}]} for word in "abcd"]
        with ThreadPoolExecutor(4) as pool:
            replies = [json.loads(text) for _, text in pool.map(lambda body: post(job, body), bodies)]
        return "".join(reply["choices"][0]["message"]["content"] for reply in replies)

    found, _ = seen_by(cli, calls, lambda body: body["messages"][0]["content"].upper())
    assert found == ["ABCD"] and grades()[0]["calls"] == 4 and cli("verify", RUN).status == 0


def test_a_steps_key_in_a_prompt_is_not_recorded(cli):
    def calls(job):
        post(job, {"messages": [{"role": "user", "content": json.dumps(job)}]})
        return job["llm"]["api_key"]

    [key], server = seen_by(cli, calls, "Hi")
    assert server.requests and not any(key.encode() in content for content in snapshot(RUN).values())
