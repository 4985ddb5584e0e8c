"""Settings that a model refuses are left out or lowered, openly, and never in the middle of a run."""

import re

import pytest

from graftbench import reader
from graftbench.gateway.catalog import facts_about
from graftbench.gateway.models import Model
from graftbench.gateway.native import _locked_litellm
from graftbench.gateway.notices import notices
from tests.conftest import ROOT
from tests.gateway.conftest import call
from tests.loopback import dead_url, error, loopback


@pytest.mark.parametrize(
    "name",
    [
        *(f"anthropic/claude-{name}" for name in ("sonnet-4-6", "opus-4-8", "sonnet-5-5", "haiku-5-5")),
        *(f"openai/{name}" for name in ("gpt-4o", "gpt-5.4", "gpt-5.5", "gpt-5.6", "gpt-6.2-sol", "o3")),
    ],
)
def test_the_temperature_is_left_out_exactly_where_litellm_would_refuse_it(resolve, name):
    litellm, (provider, bare) = _locked_litellm(), name.split("/")
    try:
        litellm.get_optional_params(model=bare, custom_llm_provider=provider, temperature=0.0)
        expected = 0
    except litellm.UnsupportedParamsError:
        expected = None
    assert resolve(name).temperature == expected


@pytest.mark.parametrize(
    ("name", "extra_body", "temperature"),
    [
        ("openai/gpt-5.6", "{reasoning_effort: none}", 0),
        ("openai/gpt-5.4", "{reasoning_effort: high}", None),
        ("anthropic/claude-sonnet-4-6", "{thinking: {type: adaptive}}", None),
        ("openrouter/anthropic/claude-opus-4.8", "{}", None),
        ("vercel/google/gemini-3.8-flash", "{}", None),
        ("gemini/gemini-3.5-flash", "{}", 0),
        ("ollama/gpt-oss:20b", "{}", 0),
    ],
)
def test_the_temperature_goes_by_the_model_and_its_reasoning_on_any_route(
    resolve, name, extra_body, temperature
):
    assert resolve(name, f"defaults: {{extra_body: {extra_body}}}").temperature == temperature


def test_a_model_that_can_stop_reasoning_says_how_to_get_a_temperature(resolve):
    assert "reasoning_effort: none" in notices(resolve("openai/gpt-5.6"))[1]
    assert notices(resolve("openai/gpt-5.4")) == []


def test_a_cap_over_the_limit_is_lowered_openly(resolve):
    with loopback(
        lambda body: error(400, "max_tokens is too large") if body["max_tokens"] > 16384 else "Hi"
    ) as at:
        model = resolve("gpt-4o", base_url=at.url)
        assert call(model).reply.text == "Hi"
    assert notices(model) == [
        "gpt-4o writes at most 16,384 tokens, so max_tokens is lowered to that from 60,000."
    ]
    assert resolve("openai/gpt-4o", max_tokens=100).asked == {}


def test_a_models_own_entry_is_sent_as_it_is_and_litellms_advice_is_not_quoted(model_at):
    model = model_at(dead_url(), model="anthropic/claude-opus-4-8", route="litellm", temperature=0)
    assert (model.temperature, notices(model)) == (0, [])
    said = str(call(model).failure)
    assert "does not support temperature" in said and "drop_params" not in said


def test_behind_a_gateway_signed_thinking_is_not_sent_back(resolve):
    model = resolve("openrouter/anthropic/claude-sonnet-5.5")
    assert not model.replay_reasoning and "thinking" not in model.extra_body
    assert "no arm sends its reasoning back" in notices(model)[1]
    assert resolve("openrouter/anthropic/claude-sonnet-4.6").replay_reasoning


def test_a_run_that_began_without_adjustments_is_the_same_run_and_goes_on_without(resolve):
    now = resolve("vercel/anthropic/claude-sonnet-5.5", max_tokens=200_000)
    place = now.model_dump(include={"name", "id", "route", "base_url"})
    stored = Model(**place, temperature=0, max_tokens=200_000)
    assert now.asked.keys() == {"temperature", "max_tokens", "replay_reasoning"}
    assert now.identity() == Model.model_validate(now.declared()).identity() == stored.declared()
    resumed = now.continuing(stored)
    assert (resumed.temperature, resumed.max_tokens, resumed.replay_reasoning) == (0, 200_000, True)
    assert (resumed.asked, resumed.price) == ({}, now.price)
    assert stored.continuing(now).model_copy(update={"price": now.price, "key_env": now.key_env}) == now


def test_a_retired_model_is_announced(resolve):
    assert "passed its retirement date on 2026-11-30" in notices(resolve("anthropic/claude-sonnet-4-5"))[0]
    assert notices(resolve("anthropic/claude-sonnet-4-6")) == notices(resolve("reader")) == []


@pytest.mark.parametrize(
    "pattern",
    [
        "README.md",
        "docs/[!r]*/*.md",
        "docs/reference/[cm]o*.md",
        "harness/graftbench/cli/*.py",
        "harness/graftbench/study/lab/*/**/*.*",
    ],
)
def test_examples_name_models_with_no_retirement_date(pattern):
    files = [file for file in ROOT.glob(pattern) if file.suffix != ".pyc"]
    text = "\n".join(file.read_text() for file in files)
    names = re.findall(r"(?:anthropic|openai|gemini|google)/(?:claude|gpt|gemini)[\w.-]*\w", text)
    facts = {name: facts_about(name, "httpx") for name in names}
    assert facts and [name for name, row in facts.items() if not row or "deprecation_date" in row] == []


def test_a_resumed_run_keeps_the_settings_that_it_began_with(cli, monkeypatch):
    with loopback(reader.respond, error(402), reader.respond) as server:
        command = (
            "run",
            "X",
            "--arm",
            "X-history",
            "--limit",
            1,
            "--model",
            "gpt-5.6",
            "--base-url",
            server.url,
        )
        with monkeypatch.context() as earlier:
            earlier.setattr("graftbench.gateway.models.adjustments", lambda *_: {})
            assert cli(*command).status == 3
        resumed = cli(*command)
    assert resumed.status == 0 and "refuses temperature" not in resumed.out + resumed.err
    assert {body.get("temperature") for body in server.bodies} == {0}
