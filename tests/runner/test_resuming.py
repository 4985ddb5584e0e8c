import shutil
import threading
import time
from pathlib import Path

import pytest

from graftbench import reader
from graftbench.episode.prompting import PromptWriter
from tests.loopback import delta, error, events, loopback
from tests.runner.labs import (
    EDITS,
    RUN,
    SESSIONS,
    costing,
    edit,
    flawless,
    grades,
    journals,
    make_lab,
    on,
    outcomes,
    results,
    snapshot,
    write,
)

NO_CREDIT = error(402, "insufficient credits")


def test_a_conversation_resumes_at_the_call_where_it_stopped(cli):
    make_lab(SESSIONS)
    with loopback(flawless) as clean:
        cli(*on(clean, "--concurrency", 1, out="clean"))
    with loopback(*[flawless] * 5, NO_CREDIT, flawless) as server:
        assert cli(*on(server, "--concurrency", 1)).status == 3
        assert outcomes() == {"correct": 5, "unfinished": 43}
        assert cli(*on(server, "--concurrency", 1)).status == 0
        assert cli(*on(server)).status == 0
    answered = server.requests[:5] + server.requests[6:]
    assert sorted(seen.raw for seen in answered) == sorted(seen.raw for seen in clean.requests)
    assert results() == grades("clean") and len(journals()) == 2
    assert [row["given_up"] for row in grades() if "given_up" in row] == [{"HTTP 402": 1}]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda: edit("briefs/BRIEF-t.md", "Six", "6"), "prose changed"),
        (lambda: edit("briefs/BRIEF-t.md", "seed: 7", "seed: 8"), "tasks"),
        (lambda: write("models.yaml", "defaults: {temperature: 1}"), "temperature"),
        (lambda: ["--base-url", "{url}/other"], "base_url"),
        (lambda: ["--limit", "1"], "not narrowed"),
    ],
)
def test_another_run_is_never_mixed_in(cli, change, words):
    make_lab(EDITS)
    with loopback(flawless, NO_CREDIT) as server:
        cli(*on(server, "--concurrency", 1))
        before = snapshot(RUN)
        result = cli(*on(server, *(option.format(url=server.url) for option in change() or ())))
    assert (result.status, len(server.requests)) == (2, 2)
    assert words in result.err and snapshot(RUN) == before


def test_a_conversation_that_todays_code_would_word_otherwise_is_not_continued(cli, monkeypatch):
    make_lab(SESSIONS)
    with loopback(*[flawless] * 3, NO_CREDIT) as server:
        cli(*on(server, "--concurrency", 1))
        original = PromptWriter.render

        def reworded(self, *arguments, **values):
            return original(self, *arguments, **values) + "!"

        monkeypatch.setattr(PromptWriter, "render", reworded)
        monkeypatch.setattr("graftbench.runner.folder._other_study", lambda *_: None)
        result = cli(*on(server))
    assert (result.status, len(server.requests)) == (2, 4)
    assert "does not continue" in result.err


def test_a_refused_setting_can_be_mended_before_the_first_reply(cli):
    make_lab(EDITS)
    with loopback(error(400, "Unsupported parameter: temperature"), flawless) as server:
        assert cli(*on(server, "--concurrency", 1)).status == 3
        write("models.yaml", "defaults: {temperature: null}")
        assert cli(*on(server)).status == 0
    assert cli("verify", RUN).status == 0


def test_a_pilot_is_widened_without_buying_it_again(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, "--limit", 2, "--arm", "view"))
        result = cli(*on(server, "--model", "second", "--json"))
    assert (len(server.requests), outcomes()) == (24, {"correct": 24})
    assert "began with --arm view --limit 2" in result.json["deviations"][-1]
    assert cli("verify", RUN).status == 0


def test_an_outage_leaves_its_cell_unfinished_and_the_others_go_on(cli):
    make_lab(EDITS)
    with loopback(flawless, *[error(503)] * 6, flawless) as server:
        assert cli(*on(server, "--concurrency", 1)).status == 3
        assert outcomes() == {"correct": 11, "unfinished": 1}
        assert cli(*on(server, "--json")).json["new_replies"] == 1


def test_a_run_whose_every_cell_is_refused_stops_early_and_resumes_with_the_others(cli):
    make_lab(EDITS)
    with loopback(flawless, *[error(400, "no")] * 10, flawless) as server:
        assert cli(*on(server, "--concurrency", 1, "--repeats", 3)).status == 3
        assert len(server.requests) == 11
        assert cli(*on(server, "--concurrency", 1, "--repeats", 3)).status == 0
    assert server.requests[11].raw != server.requests[1].raw


def test_the_budget_caps_the_whole_run_across_resumes(cli):
    make_lab(EDITS)
    with loopback(costing(0.1)) as server:
        for budget, calls in ((0, 0), (0.3, 3), (0.3, 3), (1, 10)):
            result = cli(*on(server, "--budget", budget, "--concurrency", 1))
            assert (result.status, len(server.requests)) == (3, calls)
        assert "budget of $1.00 is spent" in result.err
        assert cli(*on(server, "--budget", 5, "--json")).json["cost"] == pytest.approx(1.2)


def test_the_budget_is_overshot_by_no_more_than_the_calls_in_flight(cli):
    make_lab(SESSIONS)
    with loopback(costing(1)) as server:
        result = cli(*on(server, "--budget", 10, "--concurrency", 4))
    assert result.status == 3 and 10 <= len(server.requests) <= 13


def test_the_budgets_message_counts_the_calls_that_were_in_flight(cli):
    make_lab(EDITS)
    together = threading.Barrier(4, timeout=60)

    def four_at_once(body):
        time.sleep(0.1 * together.wait())  # One lands, and ends the budget, before the others.
        return costing(1)(body)

    with loopback(costing(1), four_at_once) as server:
        result = cli(*on(server, "--budget", 2, "--concurrency", 4))
    assert len(server.requests) == 5 and "$2.00 is spent ($5.00 so far)" in result.err


def test_billed_failures_count_against_the_budget(cli):
    make_lab(EDITS)
    billed = {"error": {"message": "upstream broke", "code": 502}, "usage": {"cost": 1}}
    with loopback(billed) as server:
        result = cli(*on(server, "--budget", 2, "--concurrency", 1))
    assert len(server.requests) == 2 and "budget" in result.err


def test_a_budget_stops_at_an_unknown_cost_until_there_is_a_price(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        result = cli(*on(server, "--budget", 5))
        assert (result.status, len(server.requests)) == (3, 1) and "unknown" in result.err
        assert grades(without=())[0]["cost"] is None
        write("models.yaml", "models: {m: {price: {input: 1, output: 1}}}")
        assert cli(*on(server, "--budget", 5)).status == 0


def test_a_price_given_later_counts_the_embeddings_too(cli):
    make_lab(EDITS.replace("what: view", "what: view, focus: embeddings"))
    options = ("--role", "embedder=e", "--arm", "view", "--budget", 5, "--concurrency", 1)
    with loopback(lambda body: reader.embed(body) if "input" in body else flawless(body)) as server:
        assert cli(*on(server, *options)).status == 3
        write("models.yaml", "defaults: {price: {input: 1, output: 1}}")
        assert cli(*on(server, *options)).status == 0


def test_attempts_that_were_cut_with_no_bill_count_as_average_replies(cli):
    make_lab(EDITS)
    with loopback(costing(1), events(delta(content="[{"), cut=True)) as server:
        for _ in range(2):
            result = cli(*on(server, "--budget", 3, "--concurrency", 1, "--json"))
            assert (result.status, len(server.requests), result.json["cost"]) == (3, 3, 1)
    assert "$1.00 so far, and perhaps $2.00" in result.err


def test_shards_on_separate_machines_share_the_budget(cli):
    make_lab(EDITS)
    with loopback(costing(1)) as server:
        for number in (1, 2):
            cli(*on(server, "--budget", 4, "--concurrency", 1, "--shard", f"{number}/2", out=f"part{number}"))
    assert len(server.requests) == 4


def test_shards_join_by_copying_their_journals_together(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        for number in (1, 2, 3):
            assert cli(*on(server, "--shard", f"{number}/3", out=f"part{number}")).status == 0
        assert len(server.requests) == 12
        cli(*on(server, out="whole"))
    assert Path("part1/run.json").read_bytes() == Path("part2/run.json").read_bytes()
    assert "no record of 8 of its 12" in cli("verify", "part1").err
    for journal in (*journals("part2"), *journals("part3")):
        shutil.copy(journal, "part1/journal")
    assert cli("verify", "part1").status == 0
    cli("regrade", "part1")
    assert grades("part1") == grades("whole")


def test_a_cell_bought_on_two_machines_is_counted_once_and_reported(cli):
    make_lab(SESSIONS)
    options = ("--limit", 1, "--arm", "X-history")
    with loopback(*[flawless] * 12, "[]") as server:
        cli(*on(server, *options))
        cli(*on(server, *options, out="other"))
    alone = {tuple(row["outcome"] for row in grades(run)) for run in (RUN, "other")}
    shutil.copy(journals("other")[0], RUN / "journal")
    result = cli("regrade", RUN, "--json")
    assert len(alone) == 2 and tuple(row["outcome"] for row in grades()) in alone
    assert "overlap" in result.json["deviations"][-1]


def test_a_journal_of_another_model_setting_is_refused(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, "--shard", "1/2"))
        write("models.yaml", "defaults: {temperature: 1}")
        cli(*on(server, "--shard", "2/2", out="other"))
    shutil.copy(journals("other")[0], RUN / "journal")
    result = cli("regrade", RUN)
    assert result.status == 1 and "another model, endpoint or setting" in result.err
