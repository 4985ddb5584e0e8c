from dataclasses import replace

import pytest

from graders import followup, memo, rewrite, standard
from graftbench import Insert, Move, Node, Outcome, Remove, SetAttribute, SetName, Step, Task, apply_edits
from tests.episode.script import TREE, text


def graded(asked, made, grader=standard, **step):
    outcome = Outcome(1, "valid", TREE, tuple(asked), apply_edits(TREE, made))
    return grader.grade(Step("", tuple(asked), **step), outcome)


NEW = Node("block", "new")
ADD = [Insert("p", 1, NEW)]
FEATURE = [SetAttribute("b1", "featured", True)]


@pytest.mark.parametrize("id", [None, "anything"])
def test_a_new_node_may_have_any_fresh_id_or_none(id):
    assert graded(ADD, [Insert("p", 1, replace(NEW, id=id))]).passed


@pytest.mark.parametrize(
    ("asked", "made", "failure", "reason"),
    [
        (ADD, [], "misgrounded", 'lacks block named "new" as child 2'),
        (
            ADD,
            [Insert("p", 2, NEW)],
            "mechanics",
            'block named "new" is child 3 of page "p", should be child 2',
        ),
        (
            ADD,
            [Insert("p", 1, replace(NEW, attributes={"featured": False}))],
            "mechanics",
            "featured is false, should be absent",
        ),
        (ADD, [*ADD, SetName("t3", "")], "misgrounded", 'the name is "", should be "name-t3"'),
        (FEATURE, [SetAttribute("b1", "featured", 1)], "mechanics", "is 1, should be true"),
        (FEATURE, [SetAttribute("b2", "featured", True)], "misgrounded", "is absent, should be true"),
        (
            [Move("t1", "b2", 0)],
            [Remove("t1"), Insert("b2", 0, replace(TREE.find("t1"), id="z"))],
            "mechanics",
            "t1",
        ),
    ],
)
def test_a_near_miss_fails_with_its_class_and_reason(asked, made, failure, reason):
    grade = graded(asked, made)
    assert (grade.passed, grade.metrics["failure"]) == (False, failure)
    assert reason in grade.reason


@pytest.mark.parametrize(
    ("made", "failure", "coverage"),
    [("t1 t3", None, 1), ("t1", "partial", 0.5), ("t1 t2 t3", "collateral", 1)],
)
def test_many_targets_are_graded_with_coverage(made, failure, coverage):
    def styled(ids):
        return [SetAttribute(id, "textStyle", "x") for id in ids.split()]

    metrics = graded(styled("t1 t3"), styled(made), tags={"targets": "2-3"}).metrics
    assert (metrics["failure"], metrics["coverage"]) == (failure, coverage)


def test_no_valid_tree_never_passes_even_where_nothing_had_to_change():
    grade = standard.grade(Step(""), Outcome(1, "truncated", TREE, detail="parse-failed"))
    assert (grade.passed, grade.reason, grade.metrics["drift"]) == (False, "truncated: parse-failed", None)


def test_retrieval_must_cover_every_node_that_the_edit_names():
    outcome = Outcome(1, "valid", TREE, (Move("t1", "b2", 0),), TREE)
    found = [replace(outcome, facts={"retrieved": ids}) for ids in (["t1"], ["b2", "p", "t1"])]
    assert [standard.grade(Step(""), one).metrics["retrieval_hit"] for one in found] == [False, True]


def test_a_construction_ignores_ids_but_not_order():
    target = Node("document", children=(Node("page", "a", "1"), Node("page", "b", "2")))
    built = Node("document", id="root", children=(Node("page", "a"), Node("page", "b", "1")))
    trees = (built, replace(built, children=built.children[::-1]))
    grades = [standard.grade(Step("", target=target), Outcome(1, "valid", TREE, tree=tree)) for tree in trees]
    assert [grade.passed for grade in grades] == [True, False]


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            "7",
            ["7", "Let me count.\n**7**.\n", "`7.0`", "```text\n7\n```", "```7```"],
            ["17", "7 nodes", "7\n8"],
        ),
        ("0", ["0", "-0"], ["", " \n", "```\n3\n```", "false", '""']),
        ("One two.", ["One two.", '"One two."'], ["one two.", "One two"]),
        ("page", ["page.", "'page'", "```page```"], ["Page", "pages"]),
        ('["a",true]', ['[ "a", true ]'], ['["a",1]', '[true,"a"]']),
    ],
)
def test_an_answer_may_be_decorated_but_not_different(expected, right, wrong):
    step = Step("?", answer=expected)
    assert [
        said for said in right + wrong if standard.grade(step, Outcome(1, "valid", TREE, answer=said)).passed
    ] == right


def test_a_follow_up_can_be_applied_without_being_right():
    grade = graded(FEATURE, [*FEATURE, Remove("t3")], followup, tags={"kind": "final"})
    assert (grade.passed, grade.metrics["final_applied"], grade.metrics["changed"]) == (False, True, True)
    ignored = graded(FEATURE, [], followup, tags={"kind": "final"}).metrics
    assert (ignored["final_applied"], ignored["changed"]) == (False, False)


def test_the_memo_is_measured_by_substring():
    memos = [["It is kiwi-1.", "Use lime-2."], ["Was kiwi-1, now fig-3.", "Nice weather."]]
    outcomes = [
        Outcome(number, "valid", TREE, facts={"memo": [{"text": note} for note in notes], "memo_calls": 1})
        for number, notes in enumerate(memos, 1)
    ]
    task = Task(
        "t", TREE, (Step(""), Step("", data={"recall": ["fig-3", "lime-2"], "retracted": ["kiwi-1"]}))
    )
    assert memo.review(task, outcomes) == {
        "end_state": True,
        "recalled": 1,
        "recall": 0.5,
        "retraction": False,
        "noise": 1,
        "drops": 1,
        "memo_calls": 2,
    }


JUDGED = {
    "focus": ("t1",),
    "data": {"attribute": "content", "goal": "Safe ropes.", "keywords": ["safe", "ropes"]},
}


def test_a_rewrite_is_checked_mechanically_and_scored_by_keywords():
    grade = graded([], [SetAttribute("t1", "content", "Our ROPES are safest.")], rewrite, **JUDGED)
    assert (grade.passed, grade.metrics["proxy"]) == (True, 0.5)


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        ([], "unchanged"),
        ([SetAttribute("t1", "content", " ")], "blank"),
        ([Remove("t1")], "gone"),
        ([SetAttribute("t1", "content", " Safe ropes. ")], "word for word"),
        ([SetAttribute("t1", "content", "x" * 601)], "over 600"),
        (
            [SetAttribute("t1", "content", "Fine."), Insert("b2", 0, text("extra"))],
            'should not have text-atom "extra"',
        ),
    ],
)
def test_a_rewrite_that_breaks_a_mechanical_rule_fails(made, reason):
    grade = graded([], made, rewrite, **JUDGED)
    assert not grade.passed
    assert reason in grade.reason


@pytest.mark.parametrize("status", ["invalid", "truncated", "refused", "overflow"])
def test_only_a_valid_outcome_can_pass_whatever_it_left_behind(status):
    right = apply_edits(TREE, FEATURE)
    outcome = Outcome(1, status, TREE, tuple(FEATURE), right, answer="7")
    assert not standard.grade(Step("", answer="7"), outcome).passed
    assert not standard.grade(Step("", target=right), outcome).passed
    grade = followup.grade(Step("", tuple(FEATURE), tags={"kind": "final"}), outcome)
    assert (grade.passed, grade.metrics["final_applied"]) == (False, False)


def test_a_follow_up_that_loses_the_new_nodes_id_is_a_reference_failure():
    step = Step("", (SetAttribute("stand-in", "featured", True),))
    renamed = apply_edits(TREE, [Remove("b1"), Insert("p", 0, replace(TREE.find("b1"), id="other"))])
    grades = [standard.grade(step, Outcome(2, "valid", TREE, tuple(FEATURE), t)) for t in (renamed, TREE)]
    assert [grade.metrics.get("id_ref_failure") for grade in grades] == [True, None]


@pytest.mark.parametrize(("index", "intact"), [(1, True), (0, False)])
def test_the_end_state_ignores_new_ids_but_keeps_an_earlier_mistake(index, intact):
    task = Task("t", TREE, (Step("", (Insert("p", 1, NEW, "s"),)), Step("", (SetName("s", "later"),))))
    first = apply_edits(TREE, [Insert("p", index, replace(NEW, id="mine"))])
    rename = (SetName("mine", "later"),)
    last = Outcome(2, "valid", first, rename, apply_edits(first, rename))
    assert standard.grade(task.steps[1], last).passed
    assert standard.review(task, [Outcome(1, "valid", TREE, tree=first), last]) == {"end_state": intact}


@pytest.mark.parametrize(("second", "drops"), [(["kiwi-1"], 0), ([], 1)])
def test_a_value_is_dropped_only_before_it_is_retracted(second, drops):
    data = {"recall": ["fig-3"], "retracted": ["kiwi-1"]}
    task = Task("t", TREE, (Step("It is kiwi-1."), Step(""), Step("Not kiwi-1: fig-3.", data=data)))
    outcomes = [
        Outcome(number, "valid", TREE, facts={"memo": [{"text": note} for note in notes]})
        for number, notes in enumerate([["kiwi-1"], second, ["fig-3"]], 1)
    ]
    assert memo.review(task, outcomes)["drops"] == drops
