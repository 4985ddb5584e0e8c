"""The design of the tasks that start with a memo, and each of their invariants broken in one way."""

from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from corpora import memos
from graftbench import Insert, Node, SetAttribute, SetName, Source, apply_edits
from graftbench.study.taskfile import check_task, task_from_data, task_to_data
from tests.bundled.corpora.helper import FORMS, PAGES, with_step
from tests.bundled.corpora.test_generators import fingerprint

MIXES = {
    "recall": {"5": (3, 1, 1), "20": (12, 5, 3)},
    "rules": {"5": (1, 3, 1), "20": (5, 12, 3)},
    "update": {"10": (6, 2, 2), "19": (11, 5, 3), "20": (12, 5, 3)},
}
DIGESTS = {"recall": "37f53e8eb451aebd", "rules": "4fae18dbe15e0d10", "update": "c5319bab46d9f8d1"}


@cache
def tasks(kind, count=6):
    return memos.generate(Source(PAGES, 7), request=kind, count=count)


def fails(task, words):
    return any(words in problem for problem in memos.check(task, PAGES))


def with_memo(task, name, notes):
    return replace(task, memos={**task.memos, name: tuple(notes)})


@pytest.mark.parametrize("kind", MIXES)
def test_each_task_is_sound_and_offers_every_size_in_the_order_facts_rules_goals(kind):
    for task in tasks(kind):
        assert [*check_task(task, PAGES), *memos.check(task, PAGES)] == []
        assert task_from_data(task_to_data(task)) == task
        assert {name: [note.kind for note in memo] for name, memo in task.memos.items()} == {
            name: ["fact"] * facts + ["rule"] * rules + ["goal"] * goals
            for name, (facts, rules, goals) in MIXES[kind].items()
        }


@pytest.mark.parametrize("kind", MIXES)
def test_the_bytes_are_pinned_and_a_larger_corpus_starts_with_them(kind):
    assert fingerprint(tasks(kind)) == DIGESTS[kind]
    assert tasks(kind, 2) == tasks(kind)[:2]


@pytest.mark.parametrize("kind", ["recall", "rules"])
def test_the_needed_note_is_first_middle_or_last_of_its_kind_at_both_sizes(kind):
    found = Counter()
    for task in tasks(kind):
        edit = task.steps[0].edits[0]
        value = edit.node.attributes["textStyle"] if isinstance(edit, Insert) else edit.value
        alike = [
            [n for n in memo if n.kind == ("fact" if kind == "recall" else "rule")]
            for memo in task.memos.values()
        ]
        places = (i for notes in alike for i, note in enumerate(notes) if value in note.text)
        found[task.tags["position"], *places] += 1
    assert found == {("first", 0, 0): 2, ("middle", 1, 6): 2, ("last", 2, 11): 2}


@pytest.mark.parametrize("kind", MIXES)
def test_a_needle_may_be_in_neither_the_tree_nor_the_request(kind):
    task = tasks(kind)[0]
    needle = task.steps[0].data["needles"][0]
    in_tree = replace(task, tree=apply_edits(task.tree, [SetAttribute(task.tree.id, "title", needle)]))
    assert fails(in_tree, "a needle is in")
    assert fails(with_step(task, 1, instruction=f"{task.steps[0].instruction} {needle}"), "a needle is in")


def test_an_update_must_declare_a_needle_that_is_new():
    task = tasks("update")[0]
    assert fails(with_step(task, 1, instruction="Rename it."), "does not declare the new fact")
    assert fails(replace(task, tree=replace(task.tree, name=task.steps[0].data["new"])), "a needle is in")


def test_every_note_has_its_own_needle_and_a_small_memo_is_part_of_the_large_one():
    task, other = tasks("update")[:2]
    first, second, *rest = task.memos["20"]
    assert fails(with_memo(task, "20", [first, replace(second, text=first.text), *rest]), "of its own")
    assert fails(with_memo(task, "20", [first, replace(second, text="Be brief."), *rest]), "of its own")
    assert fails(with_memo(task, "10", other.memos["10"]), "of the largest memo")
    assert fails(with_memo(task, "10", task.memos["10"][1:]), "of the largest memo")


def test_exactly_one_note_applies_and_it_stands_where_the_tag_says():
    recall, rules = tasks("recall")[0], tasks("rules")[0]
    assert fails(replace(recall, tags={"position": "last"}), "in the last place")
    assert fails(
        with_step(recall, 1, edits=(replace(recall.steps[0].edits[0], value="x"),)), "exactly one fact"
    )
    other_rule = rules.memos["5"][2]
    other_block = next(node for node in rules.tree.walk() if node.name == other_rule.key)
    page = rules.tree.trail(rules.steps[0].edits[0].parent)[1]
    twice = apply_edits(rules.tree, [SetName(page.id, other_block.name)])
    assert fails(replace(rules, tree=twice), "exactly one rule")
    assert fails(replace(rules, tree=twice), "exactly one block")


@pytest.mark.parametrize(
    ("source", "options", "sentence"),
    [
        (
            Source(PAGES, 1),
            {"request": "forget"},
            '"request" must be one of recall, rules, update, not "forget"',
        ),
        (Source(PAGES, 1), {"request": ["rules"]}, '"request" must be'),
        (Source(FORMS, 1), {}, '"pages" grammar'),
        (
            Source(PAGES, 1, (Node("document", id="d"),)),
            {},
            "5 blocks with names of their own, and document 1",
        ),
    ],
)
def test_what_cannot_be_generated_is_one_sentence(source, options, sentence):
    with pytest.raises(ValueError, match=sentence):
        memos.generate(source, **options)
