"""What each edition means, and that what commit 584d302 wrote (tests/stored/edition-1) outlives it."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from graftbench.core.editions import EDITIONS, NEWEST
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.study.briefs.fingerprint import fingerprint, kind_of
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lockfile import read_lock
from graftbench.study.lab import BUNDLED, load_grader
from graftbench.study.lab.places import LabFile
from graftbench.study.lab.released import hashed_code, path_in_edition
from tests.bundled.studies.bundled import bundled
from tests.bundled.studies.golden import golden
from tests.conftest import ROOT
from tests.loopback import loopback
from tests.runner.labs import edit, flawless, grades, lines

GOLDEN = json.loads((ROOT / "tests/stored/editions.json").read_text())
"""By edition and study, with its sections if it has grown. The code of 0.1.0 computed edition 1's hashes."""
PORT = 18137
"""A run resumes only against the endpoint that it began with."""


def at_edition(name, number):
    loaded = bundled(name)
    files = {path: LabFile(BUNDLED, f"briefs/prompts/{path}") for path in loaded.study.prompts}
    paths = {path: path_in_edition(file, number) for path, file in files.items() if file.path.exists()}
    prompts = loaded.study.prompts | {path: file.read_text() for path, file in paths.items()}
    graders = {
        section: load_grader(BUNDLED, grader.name, number) for section, grader in loaded.graders.items()
    }
    return replace(loaded, study=replace(loaded.study, prompts=prompts, edition=number), graders=graders)


def golden_of(key, number):
    name, *sections = key.split()
    loaded, edition = at_edition(name, number), EDITIONS[number]
    grammar, prompts = loaded.study.grammar, Prompts(loaded.study.prompts)
    return golden(
        loaded,
        lambda task, arm: Episode(task, arm, grammar, prompts, edition=edition, reading=edition),
        sections,
    )


@pytest.mark.parametrize("name", GOLDEN["2"])
def test_each_edition_sends_and_grades_what_it_always_did(name):
    for number, hashes in GOLDEN.items():
        assert name not in hashes or golden_of(name, int(number)) == hashes[name], f"edition {number}"


@pytest.mark.parametrize("name", ["X", "G", "V", "W"])
def test_the_bundled_lab_is_still_what_a_lock_of_edition_1_hashed(name):
    loaded = at_edition(name, 1)
    released = read_lock(loaded.path).amendments[0].earlier
    assert released.edition == 1
    ours = {"prompt", "grader", "requests", "tasks", "arm", "grammar"}
    assert {key: hash for key, hash in fingerprint(loaded).items() if kind_of(key) in ours}.items() < (
        released.hashes.items()
    )


def test_the_newest_edition_lists_all_the_bundled_code():
    code = {
        path.relative_to(ROOT).as_posix()
        for top in ("corpora", "graders")
        for path in ROOT.glob(f"{top}/*.py")
    }
    assert set(hashed_code(NEWEST.number)) == code


@pytest.fixture
def lab(cli, tmp_path):
    shutil.copytree(ROOT / "tests/stored/edition-1", tmp_path, dirs_exist_ok=True)
    commit()
    return tmp_path


def commit():
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "-A"], [*identity, "commit", "-m", "Restore the lab"]):
        subprocess.run(["git", *command], check=True, capture_output=True)


def replies(run):
    records = (record for journal in run.glob("journal/*.jsonl") for record in lines(journal))
    return sum(record["kind"] == "attempt" and record["attempt"]["answered"] for record in records)


def checks(cli, run):
    return {check["name"]: check["status"] for check in cli("verify", run, "--json").json["checks"]}


def test_an_old_lock_is_registered_and_a_new_run_sends_its_bytes_but_reads_by_the_newest_rule(cli, lab):
    assert cli("plan", "own", "--json").json["differences"] == []

    def thinking(body):
        reply = flawless(body)
        message = reply["choices"][0]["message"]
        message["content"] = f"<think>```json\n[]\n```</think>{message['content'] or ''}"
        return reply

    with loopback(thinking) as server:
        result = cli("run", "own", "--model=m", "--base-url", server.url, "--out=new", "--json").json
    assert (result["standing"], result["outcomes"]) == ("confirmatory", {"correct": 12})
    manifest = json.loads((lab / "new/run.json").read_text())
    assert (manifest.get("edition", 1), manifest["reading"]) == (1, NEWEST.number)

    def first_requests(run):
        records = (record for journal in run.glob("journal/*.jsonl") for record in lines(journal))
        return {record["request"] for record in records if record.get("call") == 0}

    assert first_requests(lab / "new") == first_requests(lab / "runs/finished")
    assert cli("verify", "new").status == 0


def test_an_old_run_keeps_its_reading_rule_and_replay_shows_the_newest(cli, lab):
    run = lab / "runs/finished"
    stored = (run / "grades.jsonl").read_bytes()
    assert {checks(cli, run)[name] for name in ("registration", "outcomes", "cells", "grades")} == {"ok"}
    (run / "grades.jsonl").unlink()
    assert cli("regrade", run).status == 0
    assert (run / "grades.jsonl").read_bytes() == stored

    def first_steps():
        return [(row["first_reply"], row["rounds"]) for row in grades(run) if row["step"] == 1]

    assert first_steps().count(("invalid", 2)) == 2  # Their patches follow a think block, with no fence.
    assert cli("regrade", run, "--replay").status == 0
    assert set(first_steps()) == {("valid", 1)}
    assert cli("verify", run).status == 0


def test_old_runs_resume_without_buying_a_call_again(cli, lab):
    """In one test, because they share a port."""
    commands = {
        "finished": (["own"], 20),
        "interrupted": (["own"], 19),
        "draft": (["draft", "--exploratory"], 19),
        "bundled": (["X", "--limit=1", "--arm=X-window2", "--arm=X-lastedit"], 24),
    }
    for name, (arguments, needed) in commands.items():
        run = lab / "runs" / name
        bought, standing = replies(run), json.loads((run / "run.json").read_text())["standing"]
        with loopback(flawless, port=PORT) as server:
            result = cli("run", *arguments, "--model=m", "--base-url", server.url, "--out", run, "--json")
        assert result.status == 0, result.err
        assert (result.json["standing"], list(result.json["outcomes"])) == (standing, ["correct"])
        assert (len(server.requests), replies(run)) == (needed - bought, needed), name
        assert checks(cli, run)["outcomes"] == checks(cli, run)["grades"] == "ok"

    edit("briefs/BRIEF-draft.md", "corrections: 1", "corrections: 2")
    result = cli("run", "draft", "--exploratory", "--model=m", "--base-url", server.url, "--out=runs/draft")
    assert result.status == 2
    assert 'the arm "patch" changed' in result.err


def test_an_amendment_takes_the_newest_edition_and_says_so(cli, lab):
    assert "unchanged" in cli("register", "own").out
    assert "a newer edition" in " ".join(cli("register", "own", "--amend", "Upgrade").out.split())
    lock = read_lock(lab / "briefs/BRIEF-own.md")
    assert (lock.edition, lock.amendments[0].earlier.edition) == (NEWEST.number, 1)


def test_the_order_of_a_documents_keys_decides_the_tasks_only_in_edition_1(lab):
    def tasks():
        return [repr(load_study("draft", edition=number).study.tasks) for number in (1, 2)]

    document, before = lab / "corpora/page.json", tasks()
    document.write_text(json.dumps(json.loads(document.read_text()), sort_keys=True))
    assert [old == new for old, new in zip(before, tasks(), strict=True)] == [False, True]


@pytest.mark.parametrize(
    ("file", "key"), [("briefs/BRIEF-own.lock", "edition"), ("runs/finished/run.json", "reading")]
)
def test_a_later_edition_is_refused_in_a_sentence(cli, lab, file, key):
    edit(file, '"format": 1,', f'"format": 1, "{key}": 99,')
    result = cli(*(("plan", "own") if key == "edition" else ("verify", "runs/finished")))
    assert result.status == 2
    assert "edition 99 is newer than this graftbench reads" in result.err


def test_a_runs_reading_rule_cannot_be_changed_unseen(cli, lab):
    edit("runs/finished/run.json", '"format": 1,', '"format": 1, "reading": 2,')
    assert checks(cli, "runs/finished") == {"journal": "failed"}
