"""A trial of a large corpus makes only its first tasks, and a lock is still checked against all of them."""

from pathlib import Path

import pytest

from graftbench.study.briefs.load import load_study
from graftbench.study.lab import BUNDLED
from tests.loopback import loopback
from tests.runner.labs import EDITS, RUN, edit, flawless, lines, make_lab, on, register, write

GENERATORS = [
    path.stem for path in sorted(BUNDLED.root.glob("corpora/*.py")) if "\ndef generate(" in path.read_text()
]

ENDLESS = """from dataclasses import replace
from itertools import count
from graftbench.bundled.corpora import edits


def generate(source, **options):
    (task,) = edits.generate(source, count=1, buckets=["s"])
    return (replace(task, id=f"t{number}") for number in count())
"""


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr("graftbench.study.briefs.load.FIRST_TASKS", 2)
    monkeypatch.setattr("graftbench.study.briefs.generation.LARGE_CORPUS", 3)


def stored():
    return len(lines(RUN / "tasks.jsonl"))


@pytest.mark.parametrize("generator", ["edits", "endless"])
def test_a_trial_of_a_hundred_thousand_tasks_makes_a_hundred(cli, generator):
    make_lab(
        EDITS.replace("count: 6", "count: 100000").replace("generator: edits", f"generator: {generator}")
    )
    write("corpora/endless.py", ENDLESS)
    assert cli("run", "t", "--model", "reader", "--limit", 1, "--out", RUN).status == 0
    assert stored() == 100 and cli("verify", RUN).status == 0


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_first_tasks_are_those_of_the_whole_corpus(cli, small_limits, generator):
    corpus = f"generator: {generator}, options: {{count: 4}}"
    make_lab(f"---\nquestion: Q\ncorpus: {{{corpus}}}\narms: {{a: {{}}}}\n---\n")
    assert load_study("t", limit=1).study.tasks["main"] == load_study("t").study.tasks["main"][:2]


def test_a_trial_is_widened_as_far_as_its_tasks_go_and_no_further(cli, small_limits):
    make_lab(EDITS)
    with loopback(flawless) as server:
        assert [cli(*on(server, "--limit", limit)).status for limit in (1, 2)] == [0, 0]
        for wider in (("--limit", 3), ()):
            refused = cli(*on(server, *wider))
            assert refused.status == 2 and "holds only the first 2 tasks" in refused.err
    assert len(server.requests) == 4


def test_a_run_that_holds_the_whole_corpus_still_resumes(cli, request):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, "--limit", 1))
        request.getfixturevalue("small_limits")
        assert cli(*on(server, "--limit", 3)).status == 0
    assert (stored(), len(server.requests)) == (6, 6)


def test_under_a_lock_a_pilot_holds_every_task_and_a_change_to_the_last_is_refused(cli, small_limits):
    make_lab(EDITS)
    register(cli)
    with loopback(flawless) as server:
        assert "pilot" in cli(*on(server, "--limit", 1, exploratory=False)).out and stored() == 6
        edit(Path("briefs/BRIEF-t.md"), "count: 6", "count: 5")
        refused = cli(*on(server, "--limit", 1, out="other", exploratory=False))
    assert refused.status == 1 and 'the tasks of section "main" changed' in refused.err
