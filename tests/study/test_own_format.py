"""A lab's own reply format, from its brief to the verification of its run."""

import shutil

import pytest

from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import registration
from tests.loopback import loopback
from tests.runner.labs import grades
from tests.study.test_own_files import study

FILE = "replies/pair.py"
SOURCE = """\
import json
from graftbench import Issue

INSTRUCTIONS = "Reply with {{old, new}} as a JSON array."


def apply(reply, document):
    old, new = json.loads(reply)
    if old not in document:
        return [Issue("absent", "That is not there.", "old")]
    return document.replace(old, new)
"""
RIGHT = r'["\"id\": \"group-1\"", "\"id\": \"group-1\", \"name\": \"x\""]'


@pytest.fixture
def lab(lab):
    study(lab, "{reply: pair}")
    lab.write(FILE, SOURCE)
    return lab


def run(cli, *replies):
    with loopback(*replies) as server:
        result = cli(
            "run", "forms", "--model", "m", "--base-url", server.url, "--exploratory", "--out", "runs/r"
        )
    return result, server.bodies


def test_it_gives_the_instructions_and_reads_the_replies(lab, cli):
    result, bodies = run(cli, "No.", '["nowhere", ""]', RIGHT)
    assert (result.status, [row["success"] for row in grades("runs/r")]) == (0, [True])
    texts = [message["content"] for message in bodies[-1]["messages"]]
    assert texts[0].endswith("## Your reply\nReply with {{old, new}} as a JSON array.")
    assert "- parse-failed at (reply): Expecting value" in texts[3]
    assert "- absent at old: That is not there." in texts[5]
    assert [cli(*words).status for words in (("verify", "runs/r"), ("regrade", "runs/r", "--replay"))] == [
        0,
        0,
    ]


def test_its_rehearsal_is_unchecked_and_does_not_fail(lab, cli):
    result = cli("plan", "forms")
    assert (result.status, "unchecked on 1 of 1" in result.err) == (0, True)


def test_it_is_locked_like_a_grader(lab, cli):
    cli("register", "forms")
    lab.commit()
    lab.edit("not there", "absent", FILE)
    assert registration(load_study("forms")).differences == ['the reply format "pair" changed']


@pytest.mark.parametrize("fate", ["is not here", "has changed"])
def test_only_the_labs_unchanged_file_is_ever_run(lab, cli, fate):
    run(cli, RIGHT)
    lab.write(FILE, f"open('ran', 'w')\n{SOURCE}")
    shutil.copytree(lab.root / "replies", lab.root / "runs/r/replies")
    if fate == "is not here":
        (lab.root / FILE).unlink()
    for words, status in ((("verify", "runs/r"), 1), (("regrade", "runs/r", "--replay"), 2)):
        result = cli(*words)
        assert result.status == status
        assert f"read by replies/pair.py, which {fate}" in " ".join((result.out + result.err).split())
    assert [cli(command, "runs/r").status for command in ("regrade", "analyze")] == [0, 0]
    assert not (lab.root / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("INSTRUCTIONS", "PROMPT", "set INSTRUCTIONS"),
        ("def apply", "def read", r"define apply\(reply, document\)"),
        ("return document.replace(old, new)", "return 7", "apply returned 7; return the edited text"),
        ("document.replace", "document.swap", "line 11: AttributeError"),
    ],
)
def test_a_mistake_in_the_file_is_the_labs(lab, old, new, sentence):
    lab.edit(old, new, FILE)
    with pytest.raises(InputError, match=f"^{FILE}.*{sentence}"):
        load_study("forms").study.own_formats["pair"](RIGHT, '"id": "group-1"')
