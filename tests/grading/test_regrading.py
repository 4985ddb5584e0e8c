import shutil
from pathlib import Path

from graftbench import load_run
from graftbench.episode.prompting import PromptWriter
from graftbench.trees.extraction import Extracted
from tests.loopback import loopback
from tests.runner.labs import (
    EDITS,
    RUN,
    SESSIONS,
    edit,
    flawless,
    grades,
    lines,
    make_lab,
    on,
    outcomes,
    snapshot,
    write,
)

HARSH = """from graftbench import Grade


def grade(step, outcome):
    return Grade(False, "never good enough")
"""


def rehearse(cli, brief=EDITS):
    make_lab(brief)
    assert cli("run", "t", "--model", "reader", "--out", RUN).status == 0


def test_deleted_grades_are_restored_with_no_server_brief_prompt_or_parser(cli, monkeypatch):
    make_lab(SESSIONS)
    with loopback(flawless, "nonsense", "[]", flawless) as server:
        cli(*on(server))
    before = (RUN / "grades.jsonl").read_bytes()
    (RUN / "grades.jsonl").unlink()
    shutil.rmtree("briefs")
    monkeypatch.delattr("graftbench.episode.episode.Episode.__init__")
    assert cli("regrade", RUN).status == 0
    assert (RUN / "grades.jsonl").read_bytes() == before


def test_another_grader_lists_the_flips_and_verdicts_and_keeps_the_earlier_grades(cli):
    rehearse(cli)
    raw, before = snapshot(RUN / "journal"), (RUN / "grades.jsonl").read_bytes()
    write("graders/harsh.py", HARSH)
    result = cli("regrade", RUN, "--grader", "harsh", "--json").json
    assert [(flip["before"], flip["after"]) for flip in result["flipped"]] == [("correct", "wrong")] * 12
    assert result["changed_verdicts"] == [{"gate": "G", "before": "pass", "after": "fail"}]
    assert '"harsh" in place of' in result["deviations"][-1]
    assert (Path(result["earlier_grades"]) / "grades.jsonl").read_bytes() == before
    assert not load_run(RUN)["success"].any() and cli("verify", RUN).status == 0

    back = cli("regrade", RUN).out
    assert "12 steps flipped: 12 wrong -> correct" in back and "Verdict of G: fail -> pass" in back
    assert (RUN / "grades.jsonl").read_bytes() == before and snapshot(RUN / "journal") == raw


def test_a_regrade_that_changes_nothing_leaves_the_folder_as_it_was(cli):
    rehearse(cli)
    before = snapshot(RUN)
    assert "No step flipped" in cli("regrade", RUN).out
    assert snapshot(RUN) == before


def test_a_mended_grader_is_a_deviation_and_is_not_refused(cli):
    write("graders/own.py", HARSH)
    rehearse(cli, EDITS.replace("models:", "grader: own\nmodels:"))
    edit("graders/own.py", "False", "True")
    result = cli("regrade", RUN)
    assert result.status == 0 and 'The grader "own" has changed' in result.out
    assert outcomes() == {"correct": 12}


def test_no_grader_can_pass_an_invalid_reply(cli):
    make_lab(EDITS)
    with loopback("nonsense") as server:
        cli(*on(server, "--limit", 1))
    write("graders/soft.py", HARSH.replace("False", "True"))
    cli("regrade", RUN, "--grader", "soft")
    assert {(row["success"], row["outcome"]) for row in grades()} == {(False, "invalid")}


def test_a_grader_that_raises_is_one_sentence_and_changes_nothing(cli):
    rehearse(cli)
    before = snapshot(RUN)
    write("graders/broken.py", "def grade(step, outcome):\n    return 1 / 0\n")
    result = cli("regrade", RUN, "--grader", "broken")
    assert (result.status, result.err.count("\n"), snapshot(RUN)) == (2, 1, before)
    assert "graders/broken.py, line 2" in result.err


def test_code_is_never_loaded_from_a_run_folder(cli, monkeypatch):
    rehearse(cli)
    (RUN / "briefs").mkdir()
    write(RUN / "graders/standard.py", HARSH)
    monkeypatch.chdir(RUN)
    assert cli("regrade", ".", "--json").json["outcomes"] == {"correct": 12}


def test_replay_puts_the_raw_replies_through_a_mended_parser(cli, monkeypatch):
    make_lab(EDITS)
    with monkeypatch.context() as broken, loopback(flawless) as server:
        broken.setattr("graftbench.episode.conversation.extract", lambda *_: Extracted("nonsense"))
        cli(*on(server, "--limit", 1))
    assert cli("regrade", RUN, "--json").json["outcomes"] == {"invalid": 2}
    replayed = cli("regrade", RUN, "--replay", "--json").json
    assert (replayed["outcomes"], replayed["diverged_cells"]) == ({"correct": 2}, 0)


def test_a_cell_that_would_now_be_asked_differently_is_counted_as_diverged(cli, monkeypatch):
    rehearse(cli, SESSIONS)
    original = PromptWriter.render

    def reworded(self, *arguments, **values):
        return original(self, *arguments, **values).replace("Undo", "Revert").replace("undo", "revert")

    monkeypatch.setattr(PromptWriter, "render", reworded)
    result = cli("regrade", RUN, "--replay", "--json").json
    diverged = [row for row in lines(RUN / "grades.jsonl") if row["outcome"] == "diverged"]
    assert (result["steps"], result["diverged_cells"]) == (48, 4)
    assert 0 < len(diverged) < 48 and {row["success"] for row in diverged} == {None}
    assert "4 cells diverged" in result["deviations"][-1]


def test_edited_grades_never_reach_an_analysis(cli):
    rehearse(cli)
    edit(RUN / "grades.jsonl", '"success":true', '"success":false')
    assert load_run(RUN)["success"].all()
