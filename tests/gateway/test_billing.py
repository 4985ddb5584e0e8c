"""Every token is counted, and priced at the rate that its call is charged."""

import pytest

from graftbench.gateway.monitor import ReplyMonitor
from graftbench.gateway.notices import notices
from tests.gateway.conftest import HELLO, call
from tests.gateway.providers import gemini_says
from tests.loopback import completion, error, loopback


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"completion_tokens": 10, "total_tokens": 110}, (100, 10, None)),
        ({"completion_tokens": 10, "total_tokens": 1010}, (100, 910, 900)),
        (
            {
                "completion_tokens": 10,
                "total_tokens": 1010,
                "completion_tokens_details": {"reasoning_tokens": 900},
            },
            (100, 910, 900),
        ),
        ({"total_tokens": 130}, (100, 30, None)),
        ({"completion_tokens": 10, "total_tokens": 50}, (100, 10, None)),
        ({"completion_tokens": 10, "total_tokens": 610, "cache_read_input_tokens": 500}, (600, 10, None)),
    ],
)
def test_tokens_that_only_the_total_holds_are_counted_and_priced(model_at, usage, tokens):
    with loopback(completion("Hi", usage={"prompt_tokens": 100} | usage)) as server:
        (attempt,) = call(model_at(server.url, price={"input": 1, "output": 10})).attempts
    assert (attempt.usage.input, attempt.usage.output, attempt.usage.reasoning) == tokens
    assert attempt.cost == pytest.approx((tokens[0] + 10 * tokens[1]) / 1e6)


@pytest.mark.parametrize(
    ("name", "prompt", "tier", "rates"),
    [
        ("openai/gpt-5.4", 272_000, "default", (2.5, 15)),
        ("openai/gpt-5.4", 272_001, "default", (5, 22.5)),
        ("openai/gpt-5.4", 1000, "flex", (1.25, 7.5)),
        ("openai/gpt-5.4", 272_001, "flex", (2.5, 11.25)),
        ("anthropic/claude-haiku-5-5", 100_001, None, (0.5, 2.5)),
    ],
)
def test_a_call_is_priced_by_its_prompts_size_and_the_tier_that_served_it(
    resolve, model_at, name, prompt, tier, rates
):
    reply = completion("Hi", usage={"prompt_tokens": prompt, "completion_tokens": 100}, service_tier=tier)
    with loopback(reply) as server:
        (attempt,) = call(model_at(server.url, price=resolve(name).price.declared())).attempts
    assert attempt.cost == pytest.approx((prompt * rates[0] + 100 * rates[1]) / 1e6)


def test_flex_waits_for_capacity_and_warns_when_another_tier_served(model_at):
    served = gemini_says({"text": "Hi"})
    served.headers["x-gemini-service-tier"] = "standard"
    with loopback(error(503), served) as server:
        flex = {"service_tier": "flex"}
        called = call(model_at(server.url, model="gemini/gemini-3.8-flash", route="litellm", extra_body=flex))
    assert called.faults == ["rate_limit", None]
    assert 'tier "standard" and not "flex"' in ReplyMonitor().see("m", HELLO, called.attempts[1])[0]


def test_a_gateway_with_no_listed_price_takes_the_providers_as_an_estimate(resolve):
    model = resolve("openrouter/anthropic/claude-sonnet-4.6")
    assert (model.price.input, model.price.output) == (3, 15)
    assert "serves as an estimate" in notices(model)[0]
    with loopback("Hi") as server:
        assert call(model.model_copy(update={"base_url": server.url})).attempts[0].cost_source == "estimate"
