import json
import shutil
from pathlib import Path

import pytest

from graftbench.records.manifest import identity_of
from tests.loopback import error, loopback
from tests.runner.labs import EDITS, RUN, edit, flawless, forge, journals, make_lab, on, register, snapshot


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return tmp_path_factory.mktemp("honest") / "run"


@pytest.fixture
def run(cli, original):
    """A copy of a registered run in two journals, whose first reply is wrong."""
    if original.exists():
        return shutil.copytree(original, RUN)
    make_lab(EDITS)
    register(cli)
    with loopback("[]", flawless, error(402), flawless) as server:
        cli(*on(server, "--concurrency", 1, exploratory=False))
        assert cli(*on(server, exploratory=False)).status == 0
    shutil.copytree(RUN, original)
    return RUN


def test_an_honest_run_passes_every_check_and_is_left_untouched(cli, run):
    before = snapshot(run)
    result = cli("verify", run, "--json")
    assert (result.status, result.json["standing"]) == (0, "confirmatory")
    assert {check["status"] for check in result.json["checks"]} == {"ok"}
    assert snapshot(run) == before


def keep_lines(path, chosen):
    path.write_bytes(b"".join(chosen(path.read_bytes().splitlines(keepends=True))))


def without_seals(then):
    for seal in RUN.glob("seals/*"):
        seal.unlink()
    then()


def change_manifest(change, *, mend_journals=False):
    manifest = json.loads((RUN / "run.json").read_text())
    change(manifest)
    (RUN / "run.json").write_text(json.dumps(manifest))
    for path in journals() if mend_journals else ():
        forge(path, lambda records: records[0].update(run=identity_of(manifest), follows={}))


def forge_first(kind, change):
    forge(journals()[1], lambda records: records[0].update(follows={}))
    forge(journals()[0], lambda records: change(next(r for r in records if r["kind"] == kind)))


def blame_the_grader(field, value):
    grading = json.loads((RUN / "grading.json").read_text())
    for grader in grading["graders"].values():
        grader["digest"] = "0"
    (RUN / "grading.json").write_text(json.dumps(grading | {field: value}))


def drop_the_replies(records):
    for record in records:
        if record["kind"] == "attempt":
            record["attempt"]["answered"] = False
        if "after" in record:
            record["after"] = ""


def outcomes_without_replies():
    forge(journals()[1], drop_the_replies)
    (RUN / "grades.jsonl").unlink()


TAMPERING = {
    "the standing, behind a changed grader": (lambda: blame_the_grader("standing", "pilot"), '"standing"'),
    "a deviation, behind a changed grader": (lambda: blame_the_grader("deviations", ["No."]), '"deviations"'),
    "outcomes with no reply, with the chain mended": (outcomes_without_replies, "has no reply"),
    "a byte": (lambda: edit(journals()[0], '"content":"[]"', '"content":"{}"'), "line 4"),
    "a line": (lambda: keep_lines(journals()[1], lambda lines: lines[:2] + lines[3:]), "line 3"),
    "the last line": (lambda: keep_lines(journals()[1], lambda lines: lines[:-1]), "the file ends here"),
    "line ends": (lambda: keep_lines(journals()[0], lambda ls: [x[:-1] + b"\r\n" for x in ls]), "line ends"),
    "the last journal": (lambda: journals()[1].unlink(), "is missing"),
    "an emptied journal": (lambda: journals()[1].write_bytes(b""), "is missing or empty"),
    "the first journal and seals": (lambda: without_seals(journals()[0].unlink), "is missing"),
    "the last journal and seals": (lambda: without_seals(journals()[1].unlink), "no record of 10"),
    "a task": (lambda: edit(RUN / "tasks.jsonl", '"instruction":"', '"instruction":"x'), "tasks.jsonl"),
    "a grade": (lambda: edit(RUN / "grades.jsonl", '"success":false', '"success":true'), "line 1"),
    "a deviation": (lambda: edit(RUN / "grading.json", '"confirmatory"', '"pilot"'), "grading.json"),
    "the standing": (lambda: edit(RUN / "run.json", '"confirmatory"', '"replication"'), "calls the run"),
    "the prose": (lambda: edit(RUN / "run.json", "Six single", "Ten single"), "another brief"),
    "the model": (lambda: edit(RUN / "run.json", '"id": "m"', '"id": "better"'), "another model"),
    "a hidden arm": (lambda: change_manifest(lambda m: m.update(options={"arms": ["view"]})), "covers more"),
    "a gate, with the chain mended": (
        lambda: change_manifest(
            lambda m: m["brief"]["resolved"]["gates"]["G"].update(at_least=10), mend_journals=True
        ),
        "analysis plan",
    ),
    "a late registration": (
        lambda: change_manifest(
            lambda m: m["lock"].update(registered="2999-01-01T00:00:00Z"), mend_journals=True
        ),
        "before the registration",
    ),
    "an outcome, with the chain mended": (
        lambda: forge_first("outcome", lambda record: record["outcome"].update(status="blocked")),
        "not what its replies give",
    ),
    "a message, with the chain mended": (
        lambda: forge_first("value", lambda record: record["value"].update(content="The answer is n7.")),
        "does not match its hash",
    ),
    "a record, with the chain mended": (
        lambda: forge_first("attempt", lambda record: record.pop("attempt")),
        "not a record that graftbench wrote",
    ),
}


@pytest.mark.parametrize(("tamper", "words"), TAMPERING.values(), ids=TAMPERING)
def test_any_change_is_caught_and_named_in_one_sentence(cli, run, tamper, words):
    tamper()
    result = cli("verify", run)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert words in result.err and "Verified" not in result.out


def test_a_deleted_journal_cannot_be_made_good_by_buying_it_again(cli):
    make_lab(EDITS)
    with loopback("[]") as server:
        cli(*on(server, "--limit", 1))
        journals()[0].unlink()
        assert cli(*on(server, "--limit", 1)).status == 1
    assert len(server.requests) == 2


@pytest.mark.parametrize("pattern", ["run.json", "grading.json", "seals/*"])
def test_a_newer_format_is_refused_in_one_sentence(cli, run, pattern):
    path = next(run.glob(pattern))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    result = cli("verify", run)
    assert result.status == 2 and "format 2" in result.err and "upgrade" in result.err


def test_a_folder_that_is_no_run_is_one_sentence(cli):
    Path("empty").mkdir()
    for command in ("verify", "regrade"):
        for folder, words in (("empty", "has no run.json"), ("absent", "is not a folder")):
            result = cli(command, folder)
            assert result.status == 2 and words in result.err
