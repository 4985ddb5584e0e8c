"""Plain questions, with no tree."""

import json

import pytest

from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from tests.loopback import loopback
from tests.runner.labs import grades
from tests.study.conftest import BRIEF

TABLE = """Question,Answer,Topic
What is 6 x 7?,42,sums
"Capital of
France?",Paris,places
Half of 1?,0.5,sums
"""
COLUMNS = "{instruction: question, answer: answer, tags: [topic]}"
REPLIES = {"What is 6 x 7?": "Six sevens.\n**42**", "Capital of\nFrance?": "Lyon", "Half of 1?": "0.50"}


def quiz(lab, table=TABLE, columns=COLUMNS, arm="{}", more=""):
    lab.write("quiz.csv", table)
    corpus = f"corpus: {{file: quiz.csv, columns: {columns}}}"
    lab.write(BRIEF, f"---\nquestion: Q\n{corpus}\narms: {{a: {arm}}}\n{more}\n---\n")


def run(cli):
    with loopback(lambda body: REPLIES[body["messages"][-1]["content"]]) as server:
        result = cli(
            "run", "forms", "--model", "m", "--base-url", server.url, "--exploratory", "--out", "runs/q"
        )
    assert result.status == 0, result.err
    return server.bodies


def test_a_question_is_sent_alone_and_graded_by_exact_or_numeric_match(lab, cli):
    quiz(lab, more="tables: [{title: Right, by: topic}]")
    system = "Answer the question. End your reply with a line that holds the bare answer and nothing else."
    assert sorted([m["content"] for m in body["messages"]] for body in run(cli)) == [
        [system, question] for question in sorted(REPLIES)
    ]
    assert [row["success"] for row in grades("runs/q")] == [True, False, True]
    assert [cli(command, "runs/q").status for command in ("verify", "analyze")] == [0, 0]


def test_a_labs_grader_gets_the_whole_reply_and_the_other_columns(lab, cli):
    quiz(lab, columns="{instruction: question}", more="grader: mine")
    source = 'def grade(step, outcome):\n    return Grade(True, step.data["Topic"] + outcome.answer)\n'
    lab.write("graders/mine.py", f"from graftbench import Grade\n{source}")
    run(cli)
    assert grades("runs/q")[0]["reason"] == "sumsSix sevens.\n**42**"


def test_the_reader_leaves_plain_questions_unchecked(lab, cli):
    quiz(lab, TABLE + '"What is the name of the node with id ""a""?",x,trees\n')
    result = cli("plan", "forms")
    assert (result.status, "unchecked on 4 of 4" in result.err) == (0, True)


def test_json_lines_and_an_export_give_the_same_tasks(lab, cli):
    quiz(lab, "Question,Answer,Topic\n\uff21?,7,x\n")
    tasks = load_study("forms").study.tasks
    assert tasks["main"][0].steps[0].instruction == "\uff21?"
    assert cli("corpus", "forms", "--out", "export.jsonl").status == 0
    lab.write("quiz.jsonl", json.dumps({"Question": "\uff21?", "Answer": 7, "Topic": "x"}))
    for name in ("export.jsonl", "quiz.jsonl"):
        assert load_study("forms", corpus={None: lab.root / name}).study.tasks == tasks


def test_an_answer_loses_what_cannot_be_seen(lab):
    quiz(lab, "Question,Answer,Topic\nWhere?,Sa\u0303o\xa0Paulo\u200b,x\n")
    assert load_study("forms").study.tasks["main"][0].steps[0].answer == "S\xe3o Paulo"


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        ({"table": TABLE + "Why?,,sums\n"}, 'quiz.csv, line 6: "answer" holds no text'),
        ({"columns": "{instruction: questoin, answer: answer}"}, 'did you mean "Question"'),
        ({"columns": "{instruction: question, answer: answer, id: topic}"}, 'the id "sums" is taken'),
        ({"columns": "{instruction: question}"}, "nothing says what is right"),
        ({"arm": "{reply: tools}"}, 'has "reply", which needs a tree'),
    ],
)
def test_a_mistake_is_refused_at_its_place(lab, change, sentence):
    quiz(lab, **change)
    with pytest.raises(InputError, match=sentence):
        load_study("forms")
