import pytest

from graders import asking
from graftbench import Outcome, SetName, Step
from tests.episode.script import TREE

STEP = Step(
    'Give node "t2" the name of the text-atom whose content is "One." and whose maxLength is 50.',
    (SetName("t2", "name-t1"),),
    reads=("t1",),
)


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ('What is the name of the atom that says "One."?', True),
        ("What should t2, of length 50, be called?", False),
    ],
)
def test_a_question_names_the_source_only_by_what_singles_it_out(question, named):
    grade = asking.grade(STEP, Outcome(1, "asked", TREE, STEP.edits, facts={"question": question}))
    assert not grade.passed
    assert grade.metrics["names_source"] is named


def test_a_step_with_no_question_is_left_out_of_the_metric():
    assert asking.grade(STEP, Outcome(1, "invalid", TREE, STEP.edits)).metrics["names_source"] is None
