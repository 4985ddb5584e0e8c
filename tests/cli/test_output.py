"""What reaches a pipe, a terminal and a narrow locale. These need a process of their own."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

SMALL = ("reproduce", "X", "--limit", "1", "--arm", "X-history", "--arm", "X-lastedit")


@pytest.fixture
def process(tmp_path):
    def run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **variables):
        command, environment = [sys.executable, "-m", "graftbench", *arguments], os.environ | variables
        return subprocess.run(command, cwd=tmp_path, env=environment, stdout=stdout, stderr=stderr, text=True)

    return run


def test_a_closed_pipe_costs_neither_the_report_nor_the_status(process, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    result = process(*SMALL, stdout=writing, stderr=writing)
    os.close(writing)
    assert result.returncode == 0
    assert len(list(tmp_path.glob("analyses/*/report.html"))) == 1


def test_an_ascii_locale_gets_the_whole_verdict(process):
    result = process(*SMALL, PYTHONIOENCODING="ascii")
    assert (result.returncode, "+/-60.6 points" in " ".join(result.stdout.split())) == (0, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_sentence(process):
    with Path("/dev/full").open("w") as full:
        result = process("list", stdout=full)
    assert result.returncode == 2
    assert result.stderr == "The output cannot be written: No space left on device; send it elsewhere.\n"


def test_a_long_message_is_wrapped_on_a_terminal_and_one_line_in_a_log(process):
    (logged,) = process("plan", "nothing").stderr.splitlines()
    screen, terminal = pty.openpty()
    process("plan", "nothing", stderr=terminal, COLUMNS="60")
    lines = os.read(screen, 4096).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert " ".join(lines) == logged
    assert max(map(len, lines)) <= 60 < len(logged)


def test_deviations_and_flipped_steps_fit_80_columns(cli, tmp_path):
    grader = "a_grader_that_fails_every_step_whatever_it_was"
    (tmp_path / "graders").mkdir()
    (tmp_path / f"graders/{grader}.py").write_text(
        "from graftbench import Grade\n\ndef grade(step, outcome):\n    return Grade(False, 'no')\n"
    )
    cli("run", "AG", "--model", "reader", "--limit", 1, "--out", "r")
    for result in (cli("regrade", "r", "--grader", grader), cli("verify", "r")):
        assert (result.status, grader in result.out) == (0, True)
        assert max(map(len, result.out.splitlines())) <= 80


def test_one_node_is_not_plural(cli, tmp_path):
    task = {"tree": {"type": "document"}, "instruction": "How many pages are there?", "answer": 0}
    (tmp_path / "briefs").mkdir()
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task | {"tags": {"level": "2"}}))
    (tmp_path / "briefs/BRIEF-one.md").write_text(
        "---\nquestion: One?\ncorpus: {file: tasks.jsonl}\narms: [F]\n---\n"
    )
    assert cli("corpus", "one").out.startswith(
        "Section main: 1 task, 1 step, trees of 1 node.\n  level: 2 (1)\n"
    )


def test_the_short_report_leaves_out_what_says_nothing(cli, tmp_path):
    short = cli("reproduce", "G", "--limit", 1).out
    (full,) = (file.read_text() for file in tmp_path.glob("analyses/*/report.md"))
    for part in ("cost each", "Outcomes of all steps"):
        assert (part in short, part in full) == (False, True)
    assert "Every step was correct or wrong" in short
    assert "\nHypotheses: 4 inconclusive.\n" in short


def test_any_other_outcome_brings_the_table_back(cli):
    short = cli("reproduce", "AC", "--limit", 1).out
    assert "asked" in short.partition("Outcomes of all steps\n")[2].splitlines()[0]
