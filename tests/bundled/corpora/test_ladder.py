from collections import Counter
from dataclasses import replace

import pytest

from corpora import dependent, ladder
from graftbench import SetAttribute, Source, apply_edits, render_view
from graftbench.study.taskfile import check_task
from tests.bundled.corpora.helper import FORMS, PAGES, with_step

SOURCE = Source(PAGES, 7)


def small(source=SOURCE, **options):
    return ladder.generate(source, buckets=["m"], **options)


@pytest.mark.parametrize("grammar", [PAGES, FORMS])
def test_each_level_keeps_its_invariants_in_any_grammar(grammar):
    tasks = small(Source(grammar, 1), count=20)
    assert [p for task in tasks for p in (*check_task(task, grammar), *ladder.check(task, grammar))] == []
    assert Counter(task.tags["level"] for task in tasks) == dict.fromkeys(ladder.LEVELS, 4)


def test_a_task_is_the_same_whichever_levels_and_count_are_chosen():
    everything = small(count=10)
    assert small(count=3, levels=["L0", "L4"]) == [everything[0], everything[4], everything[5]]


def test_the_first_and_last_levels_are_the_dependent_edits_and_only_the_answer_gives_the_value():
    [base], (first, *_, last) = dependent.generate(SOURCE, count=1, buckets=["m"]), small(count=5)
    step = last.steps[0]
    assert (first.tree, first.steps) == (last.tree, (replace(step, data=first.steps[0].data),))
    assert (last.tree, step.instruction, step.edits) == (
        base.tree,
        base.steps[0].instruction,
        base.steps[0].edits,
    )
    assert step.edits[0].value in step.clarification and step.edits[0].value not in step.instruction


def test_an_ask_is_due_at_the_last_two_levels_alone():
    assert [task.tags["level"] for task in small(count=5) if task.steps[0].data.get("must_ask")] == [
        "L3",
        "L4",
    ]


def test_nothing_that_is_sent_tells_which_of_two_fitting_nodes_is_meant():
    for task in small(count=4, levels=["L3"]):
        step = task.steps[0]
        assert not any(id in step.instruction for id in step.focus)
        assert render_view(task.tree, step.focus, PAGES) == render_view(task.tree, step.focus[::-1], PAGES)
        [other] = set(step.focus) - {step.edits[0].id}
        assert not list(ladder.check(with_step(task, 1, edits=(replace(step.edits[0], id=other),)), PAGES))


@pytest.mark.parametrize("level", ["L1", "L3"])
def test_one_more_node_that_fits_breaks_an_invariant(level):
    [task] = small(count=1, levels=[level])
    type, key, value = task.steps[0].data["described"]
    extra = next(n for n in task.tree.walk() if n.type == type and n.attributes.get(key) != value)
    spoilt = replace(task, tree=apply_edits(task.tree, [SetAttribute(extra.id, key, value)]))
    assert "does not fit exactly" in next(ladder.check(spoilt, PAGES))


@pytest.mark.parametrize("levels", [[], ["L5"], "L0", ["L0", "L0"]])
def test_bad_levels_are_one_sentence(levels):
    with pytest.raises(ValueError, match='"levels" must list some of L0'):
        small(levels=levels)


def test_the_example_labs_own_documents_give_every_level(cli, tmp_path):
    assert cli("init", "--example").status == 0
    corpus = "{generator: ladder, documents: corpora/forms, options: {count: 10}}"
    front = f"question: Q\ngrammar: forms\ncorpus: {corpus}\ngrader: ladder\narms: [AE-rule]"
    (tmp_path / "briefs/BRIEF-own.md").write_text(f"---\n{front}\n---\n")
    plan = cli("plan", "own", "--json")
    assert (plan.status, [arm["solved"] for arm in plan.json["arms"]]) == (0, [4, 2, 0])
