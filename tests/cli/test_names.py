"""Runs and models that are named nearly right."""

import pytest

from graftbench.gateway.models import resolve_model
from graftbench.gateway.names import same_model
from graftbench.study.briefs.schema import Settings
from tests.loopback import loopback


def test_a_missing_run_suggests_the_one_that_was_meant(cli, tmp_path, monkeypatch):
    cli("init")
    cli("run", "X", "--model", "reader", "--limit", 1, "--arm", "X-history", "--out", "runs/X-first")
    for command, typed in (("regrade", "X"), ("verify", "runs/X-frist"), ("analyze", "X-first")):
        result = cli(command, typed)
        assert (result.status, result.err) == (2, f'{typed} is not a folder; did you mean "runs/X-first"?\n')
    assert "did you mean" not in cli("verify", "runs/other").err
    monkeypatch.chdir(tmp_path / "briefs")
    assert 'did you mean "../runs/X-first"?' in cli("verify", "runs/X-first").err


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-sonnet-4-5"),
        ("google/gemini-3.5-flash", "gemini/gemini-3.5-flash"),
    ],
)
def test_a_gateways_spelling_is_refused_with_the_names_that_work(cli, tmp_path, name, own):
    result = cli("run", "X", "--model", name)
    assert (result.status, result.err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    for working in (f"vercel/{name}", f"openrouter/{name}", own):
        assert working in result.err
        assert resolve_model(working, lab_root=tmp_path, settings=Settings()).key_env
        assert same_model(working, name)
    assert not same_model(f"{own}-lite", name)


def test_a_briefs_own_name_can_be_given_a_route(tmp_path):
    name = "anthropic/claude-sonnet-4.5"
    (tmp_path / "models.yaml").write_text(f"models:\n  {name}: anthropic/claude-sonnet-4-5\n")
    model = resolve_model(name, lab_root=tmp_path, settings=Settings())
    assert (model.name, model.id) == (name, "anthropic/claude-sonnet-4-5")


def test_plan_prices_a_gateways_spelling_and_no_bare_name(cli):
    names = ("anthropic/claude-sonnet-4.5", "anthropic/claude-sonnet-4-5", "gpt-4o")
    plan = cli("plan", "V", "--json", *(f"--model={name}" for name in names)).json
    gateways, own, bare = (line["cost"] for line in plan["models"] if line["role"] == "editor")
    assert gateways == own > 0
    assert bare is None


def test_an_unknown_provider_is_named_without_litellms_advice(cli, tmp_path):
    with loopback() as server:
        entry = f'{{model: antropic/claude, route: litellm, base_url: "{server.url}"}}'
        (tmp_path / "models.yaml").write_text(f"models: {{typo: {entry}}}")
        result = cli("run", "X", "--model", "typo", "--limit", 1)
    assert '(litellm failed: it knows no provider "antropic")' in result.err


def test_an_embedding_leaves_a_steps_tokens_known(cli):
    (arm,) = cli("reproduce", "N", "--limit", 1, "--arm", "N-embed", "--json").json["arms"]
    assert arm["total"]["output_tokens"] > 0


@pytest.mark.parametrize("command", ["verify", "analyze", "init"])
def test_a_path_that_the_system_refuses_is_one_sentence(cli, command):
    result = cli(command, "a" * 300)
    assert (result.status, result.err.count("\n"), result.err.startswith("a" * 300)) == (2, 1, True)
