"""The best of several runs cannot pass for the only one."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from graftbench import reader
from graftbench.grading.other_runs import other_runs
from graftbench.records.store import open_run
from graftbench.study.briefs.lockfile import read_lock
from tests.loopback import error, loopback
from tests.runner.labs import EDITS, RUN, edit, flawless, journals, make_lab, on, register, snapshot, write


@pytest.fixture
def buy(cli):
    """Run the lab's registered brief on a stand-in for a model."""
    make_lab(EDITS.replace("count: 6", "count: 2"))
    register(cli)
    with loopback(flawless) as server:
        yield lambda *more, out=RUN: cli(*on(server, *more, out=out, exploratory=False))


def git(*arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


def commit_ledger():
    git("add", "-A", "ledger")
    git("commit", "-qm", "Ledger")


def others(cli, run=RUN):
    found = cli("verify", run, "--json").json["ledger"]["others"]
    return [(other["relation"], other["folder"], *other["shards"]) for other in found]


def said(result):
    return " ".join(result.out.split())


def delete(journal):
    journal.unlink()
    (journal.parent.parent / "seals" / f"{journal.stem}.json").unlink()


def test_the_best_of_five_names_the_other_four_wherever_they_were(cli, buy, tmp_path_factory):
    outside = tmp_path_factory.mktemp("private")
    for out in (outside / "first", RUN, "runs/kept", RUN, outside / "last"):
        assert buy(out=out).status == 0
        if out != "runs/kept":
            shutil.rmtree(out)
    assert others(cli, "runs/kept") == [("other run", name) for name in ("first", "run", "run", "last")]
    result = cli("verify", "runs/kept")
    assert result.status == 0 and "lists 4 other runs of t: first (m, confirmatory, begun" in said(result)
    assert not any(outside.name.encode() in content for content in snapshot(".").values())


def test_a_runs_own_shards_and_resumes_are_not_others_and_another_runs_count_once(cli, buy):
    for out in ("earlier", RUN):
        buy("--shard", "1/2", "--arm", "view", out=out)
        buy("--shard", "2/2", "--arm", "view", out=out)
        assert buy(out=out).status == 0
        if out != RUN:
            assert "lists this run and no other of t" in said(cli("verify", out))
    assert len(list(Path("ledger").iterdir())) == 6
    assert others(cli) == [("other run", "earlier", "1/2", "2/2")]
    assert other_runs(open_run(RUN), open_run("earlier")).warnings() == []


def test_a_shard_that_was_deleted_and_bought_again_is_named(cli, buy):
    buy("--shard", "1/2")
    buy("--shard", "2/2")
    delete(journals()[1])
    assert others(cli) == [("missing", "run", "2/2")]
    assert "Shard 2/2 of this run" in said(buy("--shard", "2/2"))
    assert others(cli) == [("bought again", "run", "2/2")]
    assert "its cells were bought again" in said(cli("verify", RUN))


def test_a_resume_that_was_deleted_and_bought_again_is_named(cli, buy):
    buy("--limit", 1)
    buy()
    delete(journals()[1])
    buy()
    assert others(cli) == [("bought again", "run")]


def test_a_run_names_the_earlier_ones_far_from_its_lab(cli, buy, tmp_path_factory, monkeypatch):
    buy(out="first")
    buy()
    elsewhere = tmp_path_factory.mktemp("stranger")
    shutil.copytree(RUN, elsewhere / RUN)
    monkeypatch.chdir(elsewhere)
    assert others(cli) == [("other run", "first")]
    assert "No ledger at hand lists this run" in said(cli("verify", RUN))


@pytest.mark.parametrize("hide", [Path.unlink, lambda path: edit(path, '"second"', '"other"')])
def test_a_committed_entry_cannot_be_taken_back(cli, buy, hide):
    buy()
    buy(out="second")
    commit_ledger()
    hide(next(path for path in Path("ledger").iterdir() if "second" in path.read_text()))
    commit_ledger()
    assert others(cli) == [("other run", "second")]


def test_branches_that_each_ran_a_shard_merge_without_conflict(cli, buy):
    git("branch", "second")
    buy("--shard", "1/2")
    commit_ledger()
    git("checkout", "-q", "second")
    buy("--shard", "2/2")
    commit_ledger()
    git("merge", "--no-edit", "-")
    assert len(list(Path("ledger").iterdir())) == 2
    assert cli("verify", RUN, "--json").json["ledger"] == {"listed": True, "others": [], "unreadable": []}


@pytest.mark.parametrize("exploratory", [(), ("--exploratory",)])
def test_an_amendment_knows_of_data_that_was_kept_outside_runs_and_deleted(cli, buy, exploratory):
    buy(*exploratory)
    shutil.rmtree(RUN)
    edit("briefs/BRIEF-t.md", "at_least: 50", "at_least: 40")
    assert cli("register", "t", "--amend", "A typo").status == 0
    assert read_lock(Path("briefs/BRIEF-t.md")).amendments[0].had_data


def test_a_damaged_entry_is_disclosed_and_stops_nothing(cli, buy):
    write("ledger/t.20260101T000000Z-0123abcd.json", "<<<<<<< HEAD")
    write("ledger/t.v2.20260101T000000Z-0123abcd.json", "of another brief")
    assert buy().status == 0
    assert said(cli("verify", RUN)).count("may stand for another run") == 1


@pytest.mark.parametrize("reply", [reader.respond, error(401)], ids=["the reader", "no reply"])
def test_without_a_models_reply_there_is_no_entry(cli, reply):
    make_lab(EDITS)
    cli("run", "t", "--model", "reader", "--limit", 1)
    with loopback(reply) as server:
        cli(*on(server, "--limit", 1))
    assert server.requests and not Path("ledger").exists()


def test_a_ledger_that_cannot_be_written_costs_no_reply_and_is_disclosed(cli, buy):
    write("ledger", "a file")
    result = buy()
    assert result.status == 0 and "ledger will not list it" in result.err
    assert "No ledger at hand" in said(cli("verify", RUN))


def test_a_bundled_brief_is_entered_where_the_user_works(cli):
    with loopback(flawless) as server:
        result = cli("run", "H", "--model", "m", "--base-url", server.url, "--limit", 1)
    (entry,) = Path("ledger").iterdir()
    assert json.loads(entry.read_text())["folder"] == "runs/H-m-limit1" and "commit ledger/" in result.err
