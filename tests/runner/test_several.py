"""Several briefs in one command."""

import os
import signal
from pathlib import Path

import pytest

from graftbench.runner import Observer
from graftbench.runner.budget import Spending
from graftbench.runner.progress import SharedProgress
from tests.loopback import error, loopback
from tests.runner.labs import EDITS, costing, edit, flawless, journals, make_lab, on_all, outcomes, write


@pytest.fixture(autouse=True)
def lab(cli):
    """Three studies of 12 one-call cells each, with no task in common."""
    make_lab(EDITS)
    write("briefs/BRIEF-u.md", EDITS.replace("seed: 7", "seed: 8"))
    write("briefs/BRIEF-v.md", EDITS.replace("seed: 7", "seed: 9"))


def test_all_runs_each_of_the_labs_briefs_in_a_folder_of_its_own_and_again_makes_no_call(cli):
    with loopback(costing(0.5)) as server:
        first = cli(*on_all(server, "--json"))
        again = cli(*on_all(server))
    assert (first.status, again.status, len(server.requests)) == (0, 0, 36)
    assert (first.json["calls"], first.json["cost"]) == (36, 18)
    assert [(s["study"], s["run"], s["cost"]) for s in first.json["studies"]] == [
        (name, f"out/{name}", 6) for name in "tuv"
    ]
    assert "0 new replies; $18.00 for 3 runs" in again.out


def test_one_budget_counts_every_study_and_every_resume(cli):
    with loopback(costing(1)) as server:
        assert cli(*on_all(server, "--budget", 15, "--concurrency", 1)).status == 3
        assert len(server.requests) == 15
        assert (outcomes("out/t")["correct"], outcomes("out/u")["correct"]) == (12, 3)
        # What t has spent counts although its turn comes last.
        stopped = cli(*on_all(server, "--budget", 17, "--concurrency", 1, briefs="vut"))
        assert len(server.requests) == 17
        assert "v, u: The budget of $17.00 is spent" in stopped.err
        assert cli(*on_all(server)).status == 0
    assert len(server.requests) == 36


def test_a_study_that_is_refused_or_stops_holds_up_no_other(cli):
    edit("briefs/BRIEF-t.md", "generator: edits", "generator: edist")
    with loopback(error(402), flawless) as server:
        result = cli(*on_all(server, "--concurrency", 1, "--json"))
    assert outcomes("out/v") == {"correct": 12}
    t, u, v = (study["stopped"] for study in result.json["studies"])
    assert "edist" in t and "out of credit" in u and v is None
    assert result.status == 2 and "2 of 3 studies did not finish" in result.err


def test_a_folder_that_holds_another_run_is_left_as_it_is(cli):
    assert cli("run", "u", "--model", "reader", "--out", "out/t").status == 0
    result = cli("run", "t", "v", "--model", "reader", "--out", "out")
    assert result.status == 2 and "t: out/t holds a different run" in result.err
    assert len(journals("out/t")) == 1 and outcomes("out/v") == {"correct": 12}


def test_ctrl_c_stops_every_study_and_one_command_resumes_them(cli):
    def interrupting(body):
        os.kill(os.getpid(), signal.SIGINT)
        return flawless(body)

    with loopback(flawless, interrupting, flawless) as server:
        result = cli(*on_all(server, "--concurrency", 1))
        assert result.status == 3 and "t, u, v: Interrupted" in result.err
        assert not journals("out/u") and not journals("out/v")
        assert cli(*on_all(server)).status == 0
    assert len(server.requests) == 36


@pytest.mark.parametrize(
    ("more", "sentence"),
    [
        (["missing"], "missing"),
        (["--arm", "veiw"], 'did you mean "view"?'),
        (["--size", "huge"], 'none of these briefs has the size "huge"'),
        (["--corpus", "tasks.csv"], "is for one brief"),
        (["--out", "models.yaml"], "is a file"),
    ],
)
def test_a_slip_is_refused_before_any_folder_is_made(cli, more, sentence):
    result = cli("run", "t", "u", "--model", "reader", *more)
    assert result.status == 2 and sentence in result.err and not Path("runs").exists()


def test_an_arm_is_run_in_the_briefs_that_have_it(cli):
    edit("briefs/BRIEF-u.md", "tree: {}", "whole: {}")
    result = cli("run", "all", "--model", "reader", "--arm", "tree", "--json")
    assert [(s["study"], s["steps"]) for s in result.json["studies"]] == [("t", 6), ("v", 6)]


def test_verify_checks_every_run_and_names_those_that_fail(cli):
    assert cli("run", "all", "--model", "reader", "--out", "out").status == 0
    assert cli("verify", "out").out.count("Verified: ") == 3
    edit(journals("out/t")[0], '"answered":true', '"answered":false')
    Path("out/u/run.json").unlink()
    result = cli("verify", "out", "--json")
    assert result.status == 1 and "2 of 3 runs did not verify: out/t, out/u." in result.err
    assert [run["verified"] for run in result.json["runs"]] == [False, False, True]
    assert "Verified: out/v (rehearsal" in cli("verify", "out/t", "out/v").out


def test_progress_is_one_count_and_a_warning_is_given_once():
    heard = []

    class Listener(Observer):
        def stage(self, name, done, total):
            heard.append((name, done, total))

        def progress(self, done, spent):
            heard.append(done)

        def warn(self, text):
            heard.append(text)

    whole = SharedProgress(Listener(), Spending())
    t, u = whole.part("t"), whole.part("u")
    whole.expect("t", 2, 10)
    whole.expect("u", 0, 5)
    whole.turn_to(["u"])
    u.progress(1, None)
    u.stage("Judging", 0, 4)
    u.progress(1, None)
    t.warn("m is retired.")
    u.warn("m is retired.")
    title = "u (study 2 of 2)"
    assert heard == [(title, 2, 15), 2, 3, (title, 3, 19), 3, 4, "t: m is retired."]
