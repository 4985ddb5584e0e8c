"""What --batch sends, when, and at what price."""

import asyncio

import pytest

from graftbench.gateway.batches.anthropic import AnthropicBatches
from graftbench.gateway.batches.openai import OpenAiBatches
from graftbench.records.store import open_run
from tests.batches.labs import declare, open_batches, requests, run
from tests.gateway.providers import gemini
from tests.loopback import error, loopback
from tests.runner.labs import EDITS, JUDGED, RUN, SESSIONS, edit, grades, lines, make_lab, write

SLICES = {
    "X": ("--arm", "X-history"),
    "W": ("--arm", "W-agent"),
    "V": (
        "--arm",
        "V-instr",
        "--arm",
        "V-doc-view2",
        "--role",
        "judge=reader",
        "--role",
        "second-judge=reader",
    ),
}


def attempts(folder=RUN):
    return [entry.attempt for history in open_run(folder).read() for entry in history.entries]


def judgements(folder):
    return [row | {"cost": 0, "seconds": 0} for row in lines(f"{folder}/judgements.jsonl")]


@pytest.mark.parametrize("study", SLICES)
def test_a_bundled_study_gets_the_same_grades_for_half_the_money(cli, server, api, study):
    declare(server, api, stream=False)
    options = ("--limit", 1, *SLICES[study], "--json")
    live = cli(*run(*options, briefs=[study], out="live", batch=False)).json
    asked, full = requests(server), server.dollars
    server.bill.clear()
    batched = cli(*run(*options, briefs=[study])).json
    assert grades() == grades("live") and any(row["success"] for row in grades())
    assert {row["seconds"] for row in grades(without=()) if row["calls"]} == {None}
    assert requests(server) == asked and {charge.tier for charge in server.bill} == {"batch"}
    assert [live["cost"] / 2, batched["cost"], server.dollars] == pytest.approx([full / 2] * 3)


def test_a_wave_spans_studies_and_stages_and_is_announced(cli, server):
    make_lab(SESSIONS)
    write("briefs/BRIEF-e.md", EDITS)
    write("briefs/BRIEF-j.md", JUDGED.replace("view1", "view2"))
    declare(server)
    options, briefs = ("--role", "judge=m", "--role", "second-judge=m"), ("t", "e", "j")
    said = cli(*run(*options, briefs=briefs))
    # Four sessions of 12 steps; 12 edits; and two calibrations in both orders, 4 rewrites and their judging.
    assert (said.status, server.sizes) == (0, [4 + 12 + 3, 7, 7, 7, 4 + 4, 8, 8, 4, 4, 4, 4, 4])
    assert said.err.index("at least 12 waves") < said.err.index("m: wave 1, waiting for 19 requests in batch")
    assert not open_batches() and cli("verify", RUN).status == 0
    assert cli(*run(*options, briefs=["j"], out="live", batch=False)).status == 0
    assert judgements(RUN / "j") == judgements("live")
    server.steps.clear()
    assert [cli(*run(*options, briefs=briefs, batch=batch)).status for batch in (True, False)] == [0, 0]
    assert not server.steps


def test_a_batch_carries_the_live_body_without_its_stream_and_says_what_served_it(cli, server, api):
    make_lab(EDITS)
    declare(server, api, prompt_cache="1h", extra_body={"top_p": 0.5})
    bodies = []
    server.fate = bodies.append
    assert cli(*run("--limit", 1, out="live", batch=False)).status == cli(*run("--limit", 1)).status == 0
    live = [call.json for call in server.calls[:2]]
    assert all(body.pop("stream") and body.pop("stream_options", True) for body in live)
    assert sorted(bodies, key=str) == sorted(live, key=str)
    assert {(each.service_tier, each.batch) for each in attempts()} == {("batch", *server.batches)}


def test_embeddings_go_live_and_the_wave_waits_for_them(cli, server):
    make_lab(EDITS.replace("{what: view}", "{what: view, focus: embeddings}"))
    declare(server)
    edit("models.yaml", '"m":', f'"e": {{"model": "ollama/e", "base_url": "{server.url}"}}, "m":')
    assert cli(*run("--role", "embedder=e")).status == 0
    assert (server.steps[:7], server.sizes[0]) == (["embed"] * 6 + ["upload"], 12)


def test_each_model_has_batches_of_its_own_and_a_study_that_stops_holds_up_no_other(cli, server):
    make_lab(EDITS)
    write("briefs/BRIEF-j.md", JUDGED)
    declare(server)
    roles = ("--role", "judge=no-such-model", "--role", "second-judge=m", "--base-url", server.url)
    said = cli(*run(*roles, briefs=("j", "t")))
    assert said.status == 3 and "'no-such-model' is not supported by the Batch API" in said.err
    assert sorted(server.sizes) == [3, 12] and all(row["success"] for row in grades(RUN / "t"))
    assert not open_batches()


def test_a_shared_cell_goes_into_one_batch_only(cli, server):
    make_lab(EDITS)
    write("briefs/BRIEF-u.md", EDITS.replace("tree: {}", "rewrite: {reply: tree}"))
    declare(server)
    assert cli(*run("--reuse", briefs=("t", "u"))).status == 0
    assert (server.sizes, set(requests(server).values())) == ([18], {1})


@pytest.mark.parametrize(("limit", "value"), [("max_requests", 5), ("max_bytes", 20_000)])
def test_a_wave_is_split_at_the_providers_limits(cli, server, api, monkeypatch, limit, value):
    make_lab(EDITS)
    declare(server, api)
    monkeypatch.setattr(AnthropicBatches if api == "anthropic" else OpenAiBatches, limit, value)
    server.max_bytes = 20_016 if limit == "max_bytes" else None
    assert cli(*run()).status == 0
    assert sum(server.sizes) == 12 and max(server.sizes) <= 5 < 2 * len(server.sizes) < 24
    assert server.steps.count("upload" if api == "openai" else "create") == len(server.sizes)


def test_polls_begin_after_a_second_and_come_ever_more_slowly(cli, server, monkeypatch):
    make_lab(EDITS)
    declare(server)
    server.polls, waits, sleep = 14, [], asyncio.sleep
    monkeypatch.setattr("graftbench.runner.batches.flight.FIRST_POLL", 1)
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    said = cli(*run("--limit", 1))
    waits = list(filter(None, waits))
    assert (waits[:3], waits[-2:], len(waits)) == ([1, 1.5, 2.25], [120, 120], server.steps.count("poll"))
    assert said.err.count("m: batch batch_1 is 50% done.") == 1


def test_a_gateway_is_called_live_in_the_flex_tier_and_the_run_resumes_without_it(cli, server):
    make_lab(EDITS)
    declare(server, model="openrouter/openai/gpt-5.4")
    assert cli(*run("--limit", 1)).status == 0
    said = cli(*run("--limit", 2, "--json", batch=False))
    assert [charge.tier for charge in server.bill] == ["flex", "flex", "default", "default"]
    assert said.json["cost"] == pytest.approx(server.dollars) and cli("verify", RUN).status == 0


def test_a_full_flex_tier_is_waited_for_and_a_reply_with_no_tier_is_warned_of(cli):
    make_lab(EDITS)
    with loopback(*[error(503)] * 13, gemini) as server:
        entry = f"{{model: gemini/gemini-3.8-flash, route: litellm, base_url: '{server.url}'}}"
        write("models.yaml", f"defaults: {{retry: {{first_wait: 0}}}}\nmodels: {{m: {entry}}}")
        said = cli(*run("--limit", 1, "--arm", "tree"))
    assert (said.status, [body["serviceTier"] for body in server.bodies]) == (0, ["flex"] * 14)
    assert 'a reply names no tier, though "flex" was asked for' in said.err


@pytest.mark.parametrize(
    ("brief", "entry", "words"),
    [
        (EDITS, {"model": "mistral/mistral-large-latest", "route": "litellm"}, "neither a batch API nor"),
        (EDITS.replace("tree: {}", "tree: {agent: {command: [cat]}}"), {}, 'the arm "tree" is an agent'),
    ],
)
def test_what_cannot_be_batched_is_refused_before_any_call_or_folder(cli, server, brief, entry, words):
    make_lab(brief)
    declare(server, **entry)
    said = cli(*run())
    assert (said.status, server.steps, RUN.exists()) == (2, [], False) and words in said.err


def test_a_server_with_no_batch_api_is_refused_with_nothing_bought(cli, server, api):
    make_lab(EDITS)
    declare(server, api)
    server.around = lambda step, proceed: proceed() if step == "live" else error(404)
    said = cli(*run())
    assert (said.status, server.bill, open_batches()) == (2, [], []) and "has no batch API" in said.err
    declare(server, api, batch="live")
    assert cli(*run()).status == 0 and len(server.bill) == 12


def test_the_reader_just_rehearses(cli):
    make_lab(EDITS)
    said = cli("run", "t", "--model", "reader", "--batch", "--out", RUN)
    assert said.status == 0 and "wave" not in said.err and all(row["success"] for row in grades())
