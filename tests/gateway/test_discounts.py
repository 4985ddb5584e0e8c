import pytest

from graftbench.gateway.discounts import discount_of, refusal_of

MILLION = 1_000_000


@pytest.mark.parametrize(
    ("name", "way"),
    [
        ("anthropic/claude-sonnet-4-6", "api"),
        ("openai/gpt-5.4", "api"),
        ("gemini/gemini-3.5-flash", "flex"),
        ("openrouter/openai/gpt-5.4", "flex"),
        ("vercel/google/gemini-3.5-flash", "flex"),
        ("reader", "live"),
        ("ollama/qwen3:8b", None),
        ("mistral/mistral-large-latest", None),
    ],
)
def test_each_route_goes_by_batch_by_flex_or_is_refused(resolve, name, way):
    model = resolve(name, max_tokens=100)
    assert discount_of(model).way == way
    assert (refusal_of(model) is None) == (way is not None)
    assert discount_of(model, embedding=True).way == "live"


def test_models_yaml_can_choose_the_way_without_changing_the_run(resolve):
    plain = resolve("openai/gpt-5.4")
    chosen = resolve("openai/gpt-5.4", "defaults: {batch: flex}")
    assert (discount_of(chosen).way, chosen.identity()) == ("flex", plain.identity())
    assert "cannot speak" in refusal_of(resolve("gemini/gemini-3.5-flash", "defaults: {batch: api}"))


def test_a_listed_batch_price_is_used_field_by_field(resolve):
    gpt = discount_of(resolve("openai/gpt-5.4"))
    assert gpt.cost(1000, 100) == pytest.approx((1000 * 1.25 + 100 * 7.5) / MILLION)
    assert gpt.cost(272_001, 100) == pytest.approx((272_001 * 2.5 + 100 * 11.25) / MILLION)
    claude = discount_of(resolve("anthropic/claude-sonnet-4-6", "defaults: {prompt_cache: 1h}", max_tokens=9))
    assert claude.price.cost(MILLION, 0, written=MILLION, service_tier="batch") == 6  # None is listed.


def test_a_row_with_no_lower_price_gives_the_full_one_as_an_upper_bound(resolve):
    discount = discount_of(resolve("openrouter/anthropic/claude-sonnet-4.6"))
    assert (discount.cost(100_000, 0), discount.upper_bound) == (pytest.approx(0.3), True)


@pytest.mark.parametrize(
    ("tiers", "short", "long"),
    [
        ([], 1.5, 1.5),
        ([{"above": 1000, "input": 6, "output": 30}], 1.5, 3),
        ([{"service_tier": "batch", "input": 2, "output": 10}], 2, 2),
    ],
)
def test_a_given_price_is_halved_unless_it_says_otherwise(model_at, tiers, short, long):
    discount = discount_of(
        model_at("http://127.0.0.1:1/v1", price={"input": 3, "output": 15, "tiers": tiers})
    )
    assert discount.cost(1000, 1000) == pytest.approx(6 * short / 1000)
    assert discount.cost(2000, 2000) == pytest.approx(12 * long / 1000)
    assert (discount.way, discount.upper_bound) == ("api", False)
    assert discount.price.cost(1000, 0) == pytest.approx(0.003)
