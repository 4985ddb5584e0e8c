import re
from collections import Counter
from dataclasses import replace

import pytest

from corpora import conflicts, standing
from graftbench import SetAttribute, Source, apply_edits
from graftbench.study.taskfile import check_task, task_from_data, task_to_data
from tests.bundled.corpora.helper import FORMS, PAGES, with_step

Z = standing.generate(Source(PAGES, 7))
AA = conflicts.generate(Source(PAGES, 7))


def rules_of(context):
    return dict(re.findall(r"^(\d+)\. (.*)", context, re.MULTILINE))


def governing(context):
    return [int(n) for n, rule in rules_of(context).items() if rule.startswith(("Always", "We generally"))]


@pytest.mark.parametrize(("generator", "tasks"), [(standing, Z), (conflicts, AA)])
def test_tasks_keep_their_invariants_survive_storing_and_start_a_larger_corpus(generator, tasks):
    assert [p for task in tasks for p in (*check_task(task, PAGES), *generator.check(task, PAGES))] == []
    assert [task_from_data(task_to_data(task)) for task in tasks[:3]] == tasks[:3]
    assert generator.generate(Source(PAGES, 7), count=4) == tasks[:4]
    assert generator.generate(Source(PAGES, 8), count=1) != tasks[:1]
    assert set(Counter(task.tags["kind"] for task in tasks).values()) == {12}
    with pytest.raises(ValueError, match='"pages" grammar'):
        generator.generate(Source(FORMS, 1))


def test_a_pack_has_the_originals_size_and_nothing_that_could_be_real():
    assert len({task.contexts["pack"] for task in Z}) == 12
    for task in Z + AA:
        pack = task.contexts["pack"]
        assert 12_800 < len(pack) < 13_800
        assert list(rules_of(pack)) == [str(n) for n in range(1, 13)]
        assert len(set(re.findall(r"@[\w-]+\.example$", pack, re.MULTILINE))) == pack.count("@") == 4
        assert len(set(re.findall(r"Phone number: 202-555-01(\d\d)$", pack, re.MULTILINE))) == 4
        assert len(list(task.tree.walk())) == 8


def test_a_rules_position_is_crossed_with_the_form_of_its_task():
    ruled = [task for task in Z if task.tags["kind"] == "rule"]
    cells = [(task.steps[0].tags["form"], governing(task.contexts["pack"])[0]) for task in ruled]
    assert len(set(cells[:9])) == 9
    assert set(Counter(form for form, _ in cells).values()) == {4}
    assert Counter(first for _, first in cells) == {1: 4, 6: 4, 10: 4}
    assert {(task.tags["position"], first) for task, (_, first) in zip(ruled, cells, strict=True)} == {
        ("head", 1),
        ("middle", 6),
        ("tail", 10),
    }


def test_the_excerpt_and_the_memo_hold_the_governing_rules_and_no_other_client():
    for task in Z:
        excerpt, notes = task.contexts["slice"], [note.text for note in task.memos["rules"]]
        assert list(rules_of(excerpt).values()) == notes
        assert set(notes) <= set(rules_of(task.contexts["pack"]).values())
        assert bool(notes) == (task.tags["kind"] != "fact")
        foreign = task.steps[0].data["foreign"]
        assert len(foreign) == 12
        assert all(fact in task.contexts["pack"] and fact not in excerpt for fact in foreign)


def test_only_the_study_of_conflicts_fixes_a_contact_lines_whole_form():
    assert all("Other words may come" in task.contexts["pack"] for task in Z)
    assert not any("Other words may come" in task.contexts["pack"] for task in AA)


def test_the_conflicting_rules_are_6_to_9_and_the_last_two_alternate():
    assert [task.tags["first"] for task in AA[::3]] == ["phrase", "city"] * 6
    for task in AA:
        pack, priority, soft = task.contexts.values()
        assert governing(pack) == [6, 7, 8, 9]
        assert rules_of(pack)["8"].endswith("city.") == (task.tags["first"] == "city")
        assert soft == pack.replace(". Always ", ". We generally prefer to ") != pack
        [added] = set(priority.splitlines()) - set(pack.splitlines())
        assert priority == pack.replace("## Style rules\n", f"## Style rules\n{added}\n")


def test_kinds_picks_the_same_tasks_and_a_wrong_one_is_a_sentence():
    picked = conflicts.generate(Source(PAGES, 7), count=24, kinds=["ri", "override"])
    assert picked == [task for task in AA if task.tags["kind"] != "rr"]
    for kinds in ([], ["rule"], 3):
        with pytest.raises(ValueError, match='"kinds" must be one or more of ri, override, rr'):
            conflicts.generate(Source(PAGES, 7), kinds=kinds)


def test_each_invariant_catches_its_breach():
    task = Z[0]
    [email], pack = task.steps[0].data["needs"], task.contexts["pack"]
    breaches = {
        "the instruction gives away": with_step(task, 1, instruction=f"Write {email}."),
        "trademark sign": with_step(task, 1, instruction="Add ™."),
        "the tree gives away": replace(
            task, tree=apply_edits(task.tree, [SetAttribute("n4", "content", email)])
        ),
        "lacks": replace(task, contexts={"pack": pack.replace(email, "")}),
        "another client's": replace(
            task, contexts={"pack": pack.replace(task.steps[0].data["foreign"][0], email)}
        ),
    }
    for sentence, broken in breaches.items():
        [found] = standing.check(broken, PAGES)
        assert sentence in found
