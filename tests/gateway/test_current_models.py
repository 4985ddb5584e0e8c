"""Bundled studies on today's models, with no models.yaml, against servers that enforce their rules."""

import json
from contextlib import contextmanager

import pytest

from tests.gateway import providers
from tests.gateway.conftest import KEY
from tests.loopback import loopback

CLAUDE, GPT, GEMINI = "anthropic/claude-sonnet-5-5", "openai/gpt-5.6", "gemini/gemini-3.8-flash"
SERVERS = {CLAUDE: providers.claude, GPT: providers.gpt, GEMINI: providers.gemini}


@pytest.fixture
def provider(monkeypatch):
    @contextmanager
    def serve(model):
        stem = model.partition("/")[0].upper()
        with loopback(SERVERS[model]) as server:
            monkeypatch.setenv(f"{stem}_API_KEY", KEY)
            monkeypatch.setenv(f"{stem}_API_BASE", server.url.removesuffix("/v1" * (model == CLAUDE)))
            yield server

    return serve


def successes(run):
    rows = map(json.loads, (run / "grades.jsonl").read_text().splitlines())
    return [(row["arm"], row["task"], row["step"], row["success"]) for row in rows]


@pytest.mark.parametrize("model", SERVERS)
@pytest.mark.parametrize("study", [("X",), ("W", "--arm", "W-agent-history")], ids=["X", "W"])
def test_a_study_finishes_as_its_rehearsal_does_and_says_what_was_left_out(
    cli, tmp_path, provider, model, study
):
    with provider(model):
        result = cli("reproduce", *study, "--model", model, "--limit", 1, "--out", "run")
    assert result.status in (0, 1), result.err
    assert cli("run", *study, "--model", "reader", "--limit", 1, "--out", "rehearsal").status == 0
    assert successes(tmp_path / "run") == successes(tmp_path / "rehearsal")
    notice = f"{model} refuses temperature 0, so no temperature is sent."
    assert notice in " ".join(result.err.split())
    assert notice in json.loads((tmp_path / "run/grading.json").read_text())["deviations"]
    assert cli("verify", "run").status == 0


def test_claude_keeps_the_thinking_that_is_still_valid_and_what_it_dropped_is_stored(cli, tmp_path, provider):
    with provider(CLAUDE) as server:
        result = cli("run", "X", "--model", CLAUDE, "--arm", "X-window2", "--limit", 1, "--out", "run")
    assert result.status == 0, result.err
    assert all("thinking-binding-controls" in seen.headers["anthropic-beta"] for seen in server.requests)
    assert server.bodies[-1]["messages"][1]["content"][0]["type"] == "thinking"
    assert any("thinking_dropped" in path.read_text() for path in (tmp_path / "run/journal").iterdir())
    assert "in every arm the provider is told to drop" in (tmp_path / "run/grading.json").read_text()


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ("extra_body: {thinking: {type: adaptive, block_binding: {prefix_mismatch_behavior: error}}}", 3),
        ("extra_body: {thinking: {type: adaptive}}", 0),
        ("extra_body: {reasoning_effort: high}", 0),
        ("replay_reasoning: false", 0),
    ],
)
def test_only_a_run_with_neither_cure_stops_and_it_names_both(cli, tmp_path, provider, entry, status):
    (tmp_path / "models.yaml").write_text(f"models:\n  {CLAUDE}:\n    {entry}")
    with provider(CLAUDE):
        result = cli("run", "X", "--model", CLAUDE, "--arm", "X-window2", "--limit", 1, "--out", "run")
    said = " ".join(result.err.split())
    assert result.status == status, said
    assert ("replay_reasoning: false" in said and "drop_block" in said) == bool(status)
