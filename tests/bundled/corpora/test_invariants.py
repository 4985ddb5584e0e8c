"""Every invariant can fail: each test breaks a sound task in one way."""

from dataclasses import replace

import pytest

from graftbench import Insert, Node, Note, Remove, SetAttribute, SetName, apply_edits, compact
from graftbench.study.taskfile import check_task
from tests.bundled.corpora.helper import PAGES, broken, corpus, with_step


def saying(task, number, extra):
    return with_step(task, number, instruction=f"{task.steps[number - 1].instruction} {compact(extra)}")


def edited(task, *edits):
    return replace(task, tree=apply_edits(task.tree, edits))


def fails(study, task, words):
    return any(words in problem for problem in broken(study, task))


@pytest.mark.parametrize(
    ("step", "field", "what"),
    [(3, "id", "node"), (6, "id", "node"), (6, "key", "key"), (6, "value", "value"), (9, "value", "value")],
)
def test_a_follow_up_may_not_repeat_the_edit_before_it(step, field, what):
    task = corpus("X")[0]
    leaky = saying(task, step, getattr(task.steps[step - 2].edits[0], field))
    assert broken("X", leaky) == [f"step {step} gives away the {what} of the edit before it"]


def test_an_undo_may_not_give_the_old_value_or_follow_another_kind_of_edit():
    task = corpus("X")[0]
    last = task.steps[7].edits[0]
    old = list(task.states())[7].find(last.id).attributes[last.key]
    assert fails("X", saying(task, 9, old), "old value")
    assert fails("X", with_step(task, 2, edits=(SetName(task.tree.id, "x"),)), "does not follow")


@pytest.mark.parametrize("study", ["main", "G", "H", "K", "T", "X"])
def test_an_edit_must_change_the_tree(study):
    task = next(task for task in corpus(study) if task.tree.name and task.steps[0].edits)
    idle = with_step(task, 1, edits=(SetName(task.tree.id, task.tree.name),))
    assert fails(study, replace(idle, steps=idle.steps[:2]), "step 1 changes nothing")


@pytest.mark.parametrize("study", ["main", "G", "H", "K"])
def test_an_edit_by_id_must_give_the_id(study):
    task = next(task for task in corpus(study) if task.steps[0].edits)
    assert fails(study, with_step(task, 1, instruction="Fix it."), "does not give the id")


def test_a_description_must_be_free_of_ids_and_fit_one_node():
    task = next(
        t
        for t in corpus("L")
        if t.steps[0].tags["edit"] == "set-name" and " named " in t.steps[0].instruction
    )
    node = task.tree.find(task.steps[0].named[0])
    twin = next(n for n in task.tree.walk() if n.type == node.type and n is not node)
    assert fails("L", saying(task, 1, node.id), "gives the id")
    assert broken("L", edited(task, SetName(twin.id, node.name)))


def test_a_fan_out_must_cover_every_target():
    task = corpus("Q")[1]
    step = task.steps[0]
    assert fails("Q", with_step(task, 1, edits=step.edits[:-1]), "are not every")
    alone = edited(task, *map(Remove, step.focus[2:]))
    assert fails("Q", with_step(alone, 1, edits=step.edits[:1], focus=step.focus[:2]), "two or more")
    assert fails("Q", saying(task, 1, step.focus[0]), "gives the id")


def test_a_copied_value_must_be_hidden_until_the_source_is_shown():
    task = corpus("U")[0]
    step = task.steps[0]
    value = step.edits[0].value
    assert fails("U", saying(task, 1, value), "the instruction gives away")
    assert fails("U", edited(task, SetAttribute(task.tree.id, "title", value)), "target alone gives away")
    assert fails("U", with_step(task, 1, edits=(replace(step.edits[0], value="nowhere"),)), "does not hold")
    assert fails("U", edited(task, SetName(step.reads[0], "renamed")), "find_nodes cannot find")
    assert fails("U", with_step(corpus("U")[3], 1, instruction="Copy it."), "does not single out")


def test_a_callback_may_not_leak_or_go_stale():
    task = corpus("W")[0]
    rename, insert = task.steps[6].edits[0], task.steps[3].edits[0]
    assert fails("W", saying(task, 7, rename.name), "step 7 gives away the codename")
    assert fails(
        "W", edited(task, SetAttribute(task.tree.id, "title", rename.name)), "gives away the codename"
    )
    assert fails("W", with_step(task, 6, notes=()), "other than the one in force")
    assert fails("W", saying(task, 4, "small-caps"), "step 4 gives away the standing rule")
    forgetful = replace(insert, node=replace(insert.node, attributes={"maxLength": 9}))
    assert fails("W", with_step(task, 4, edits=(forgetful,)), "breaks the standing rule")


def test_fillers_must_be_independent_and_the_last_step_must_return():
    task = corpus("G")[0]
    assert fails("G", with_step(task, 3, edits=task.steps[1].edits), "different attribute")
    assert fails("G", replace(task, steps=task.steps[:-1]), "does not edit the node")


def test_a_spec_must_match_and_an_answer_may_not_be_blank():
    first = {task.tags["family"]: task for task in corpus("main")[:4]}
    assert fails("main", saying(first["construction"], 1, "more"), "does not describe")
    assert fails("main", with_step(first["reading"], 1, answer=" "), "blank")


def test_a_rewrites_goal_must_be_hidden_from_the_blind_arms():
    task = corpus("V")[0]
    goal = task.steps[0].data["goal"]
    assert fails("V", edited(task, SetAttribute("n8", "content", "Fresh sourdough.")), "view of the target")
    assert fails("V", with_step(task, 1, wordings={"document": goal}), 'wording "document"')
    assert fails("V", edited(task, SetAttribute("n5", "content", "Hello.")), "mission")
    assert fails("V", replace(task, notes=()), "quote the goal")


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"instruction": " "}, "step 1 has no instruction"),
        ({"edits": (Remove("gone"),)}, 'step 1 cannot be done: there is no node "gone"'),
        ({"edits": (SetAttribute("n8", "maxLength", "long"),)}, "step 1 leaves a tree that is not valid"),
        ({"edits": (Remove("n8"),), "answer": "3"}, "step 1 has more than one of"),
        ({"reads": ("gone",)}, 'step 1 points at "gone"'),
        ({"needs": ("gaol",), "notes": (Note("fact", "x", "gaol"),)}, 'did you mean "goal"?'),
        ({"edits": (Insert("n2", 0, Node("block"), "new"),)}, "needs a name that no other block has"),
        (
            {"edits": (Insert("n2", 0, Node("block", "story"), "new"),)},
            "needs a name that no other block has",
        ),
    ],
)
def test_a_step_that_cannot_be_done_is_reported(changes, problem):
    [found] = check_task(with_step(corpus("V")[0], 1, **changes), PAGES)
    assert problem in found


def test_a_start_tree_must_be_valid_and_have_every_id():
    task = corpus("V")[0]
    assert check_task(replace(task, steps=()), PAGES) == ["it has no steps"]
    assert check_task(replace(task, tree=Node("document")), PAGES) == ["its tree has a document with no id"]
    assert "its tree is not valid" in check_task(replace(task, tree=Node("page", id="p")), PAGES)[0]


def test_what_a_step_leaves_untouched_still_counts_towards_its_validity():
    task = corpus("V")[0]
    page = task.tree.children[0]
    for edit, problem in [
        (Insert(task.tree.id, 0, page), "is used more than once"),
        (Insert(task.tree.id, 0, Node("page", id=page.children[-1].id)), "is used more than once"),
    ]:
        assert problem in check_task(with_step(task, 1, edits=(edit,)), PAGES)[0]
    assert "The root must be" in check_task(with_step(task, 1, edits=(), target=page), PAGES)[0]
