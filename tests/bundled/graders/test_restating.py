import pytest

from graders import restating
from graftbench import Step
from tests.episode.script import play, put, words

STEP = Step("Rewrite it.", focus=("t1",), data={"attribute": "content", "goal": "We bake bread."})
PATCH = f"```json\n{put('t1', 'content', 'Bread, daily.').text}\n```"


@pytest.mark.parametrize(
    ("replies", "restated"),
    [
        ([f"GOAL: Say that we bake.\n{PATCH}"], True),
        ([f"Sure.\n  GOAL: Say that we bake.\n\n{PATCH}"], True),
        ([f"**GOAL:** Say that we bake.\n{PATCH}"], True),
        ([f"## **GOAL**: Say that we bake.\n{PATCH}"], True),
        ([PATCH], False),
        ([f"GOALS: Say that we bake.\n{PATCH}"], False),
        ([f"My GOAL: to say that we bake.\n{PATCH}"], False),
        ([f"<think>\nGOAL: bake\n</think>{PATCH}"], False),
        (["GOAL: Say that we bake.", PATCH], True),
        (["Hmm.", f"GOAL: Say that we bake.\n{PATCH}"], False),
    ],
)
def test_the_goal_line_is_looked_for_in_the_first_reply_and_never_decides_the_grade(replies, restated):
    [outcome] = play({"keep_replies": True}, [STEP], map(words, replies)).outcomes
    grade = restating.grade(STEP, outcome)
    assert (grade.passed, grade.metrics["goal_line"]) == (True, restated)


def test_an_arm_that_keeps_no_replies_is_left_out_and_the_goal_itself_is_no_rewrite():
    [outcome] = play({}, [STEP], [put("t1", "content", "We bake bread.")]).outcomes
    grade = restating.grade(STEP, outcome)
    assert (grade.passed, grade.metrics["goal_line"]) == (False, None)
