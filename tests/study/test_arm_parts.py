"""An arm's own model, settings and agent, as a brief declares them."""

import pytest

from graftbench.core.errors import InputError
from graftbench.episode.arm import Arm
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import registration
from tests.study.test_own_files import study


def test_a_null_setting_differs_from_an_absent_one_and_survives_storage():
    arm = Arm(settings={"temperature": None, "reasoning_effort": "low"})
    assert Arm.model_validate(arm.declared()).settings == {"temperature": None, "reasoning_effort": "low"}
    assert Arm().declared() == {}


@pytest.mark.parametrize(
    ("arm", "sentence"),
    [
        ("{settings: {api_key: abc}}", "would be stored with the run"),
        ("{settings: {messages: []}}", "is set by graftbench"),
        ("{settings: {temprature: 1}}", 'write "temperature"'),
        ("{settings: {temperature: hot}}", "must be a number"),
        ("{settings: {max_tokens: 0}}", "must be a whole number"),
        ("{agent: {}}", "give exactly one"),
        ("{agent: {command: [a], url: 'http://127.0.0.1:1'}}", "give exactly one"),
        ("{agent: {url: 'localhost:80'}}", "give a whole address"),
        ("{agent: {url: 'http://127.0.0.1:1/?key=abc'}}", "would be stored with the run"),
        ("{agent: {command: [a]}, reply: tree}", '"reply" does nothing'),
        ("{agent: {command: [a], files: [corpora]}}", "is not a file"),
        ("{agent: {command: [a], files: [../a.py]}}", "leads out of the lab"),
    ],
)
def test_a_bad_part_is_refused_at_its_line(lab, arm, sentence):
    study(lab, arm)
    with pytest.raises(InputError, match=f"line {lab.line_of('arms:')}: .*{sentence}"):
        load_study("forms")


def test_the_lock_covers_an_agents_files(lab, cli):
    study(lab, "{agent: {command: [python, agent.py], files: [agent.py]}}")
    lab.write("agent.py", "print(1)\n")
    assert cli("register", "forms").status == 0
    lab.commit()
    assert registration(load_study("forms")).differences == []
    lab.git("rm", "--cached", "agent.py")
    lab.git("commit", "-m", "Forget the agent")
    assert registration(load_study("forms")).differences == ["agent.py is not committed"]
    lab.write("agent.py", "print(2)\n")
    assert registration(load_study("forms")).differences == ["the agent's file agent.py changed"]
