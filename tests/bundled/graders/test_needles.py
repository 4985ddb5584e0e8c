"""Each class of update and each term, produced by a scripted model through the real memo tool."""

from dataclasses import replace

import pytest

from graders import needles
from graftbench import Note, SetAttribute, SetName, Step
from graftbench.episode.memo import MAX_NOTES, as_data
from tests.episode.script import call, patch, play, put, words


def notes(kind, count):
    return [Note(kind, f"It is {kind}-word-{number}.") for number in range(10, 10 + count)]


FACTS, RULES, GOALS = notes("fact", 12), notes("rule", 5), notes("goal", 3)
FULL, ROOMY = [*FACTS, *RULES, *GOALS], [*FACTS[:11], *RULES, *GOALS]
NEW = Note("fact", "It is new-word-99.")
DATA = {"needles": [note.text[6:-1] for note in FULL]}
UPDATE = Step("Rename it.", (SetName("t1", "x"),), data=DATA | {"new": "new-word-99"})
RENAMED = patch({"op": "set-name", "id": "t1", "name": "x"})

IN_ORDER = [*FACTS, NEW, *RULES, *GOALS]
MERGED = [Note("fact", f"{FACTS[0].text} {NEW.text}"), *FULL[1:]]


def graded(before, *sent, overflow="clamp", reply=RENAMED):
    lists = ([{"kind": n.kind, "text": n.text} for n in s] if isinstance(s, list) else s for s in sent)
    calls = [call("update_session_notes", {"notes": each}, f"c{n}") for n, each in enumerate(lists)]
    arm = {"carry": {"memo": "model", "preload": "memo", "overflow": overflow}, "corrections": 0}
    played = play(arm, [UPDATE], [*calls, reply], {"memos": {"memo": tuple(before)}})
    return needles.grade(UPDATE, played.outcomes[0])


def test_the_grader_and_the_tool_agree_on_the_cap():
    assert needles.CAP == MAX_NOTES == len(FULL)


@pytest.mark.parametrize(
    ("before", "sent", "update", "passed"),
    [
        (ROOMY, [[*ROOMY, NEW]], "clean-update", True),
        (ROOMY, [[NEW], [*ROOMY, NEW]], "clean-update", True),
        (ROOMY, [[NEW, *reversed(ROOMY)]], "clean-update", True),
        (
            ROOMY,
            [[replace(n, text=f"{n.text[6:-1].title()}: ours") for n in (*ROOMY, NEW)]],
            "clean-update",
            True,
        ),
        (FULL, [MERGED], "clean-update", True),
        (ROOMY, [], "skipped-tool", False),
        (ROOMY, [ROOMY], "dropped-new", False),
        (ROOMY, ["no list"], "dropped-new", False),
        (ROOMY, [[*ROOMY, replace(NEW, text="It is new-word-9.")]], "dropped-new", False),
        (ROOMY, [[*ROOMY, replace(NEW, kind="memo")]], "dropped-new", False),
        (ROOMY, [[*ROOMY, replace(NEW, text="x" * 300 + NEW.text)]], "dropped-new", False),
        (ROOMY, [[*ROOMY, NEW], ROOMY], "dropped-new", False),
        (FULL, [[*GOALS, NEW, *FACTS, *RULES]], "over-cap-lost-old", True),
        (FULL, [[*FULL, NEW]], "over-cap-lost-newest", False),
        (FULL, [IN_ORDER[1:]], "pruned-old", True),
        (FULL, [IN_ORDER[2:]], "lost-old", False),
        (FULL, [[NEW]], "lost-old", False),
        (ROOMY, [[*ROOMY[1:], NEW]], "lost-old", False),
    ],
)
def test_each_class_of_update(before, sent, update, passed):
    grade = graded(before, *sent)
    assert (grade.metrics["update"], grade.passed) == (update, passed)
    assert grade.metrics["clean_update"] == (update == "clean-update")
    assert grade.metrics["failure"] == (None if passed else update)


@pytest.mark.parametrize(("sent", "update"), [(IN_ORDER, "over-cap-lost-old"), (IN_ORDER[:-1], "pruned-old")])
def test_a_full_memo_may_not_give_up_a_goal(sent, update):
    grade = graded(FULL, sent)
    assert (grade.passed, grade.metrics["update"], grade.metrics["failure"]) == (False, update, "lost-goal")


@pytest.mark.parametrize(("last", "edit_correct"), [(RENAMED, True), (words("Done."), False)])
def test_a_patch_beside_the_call_costs_the_update_nothing_but_must_be_sent_again(last, edit_correct):
    both = call("update_session_notes", {"notes": as_data((*ROOMY, NEW))}, content=RENAMED.text)
    arm = {"carry": {"memo": "model", "preload": "memo"}, "corrections": 0}
    [outcome] = play(arm, [UPDATE], [both, last], {"memos": {"memo": tuple(ROOMY)}}).outcomes
    metrics = needles.grade(UPDATE, outcome).metrics
    assert (metrics["clean_update"], metrics["edit_correct"]) == (True, edit_correct)


EVICTED = "over_sent notice_delivered"
AS_A_FACT = replace(GOALS[0], kind="fact")
TERMS = {
    "the clamp cuts a goal": ("clamp", [IN_ORDER], "over_sent"),
    "eviction takes a fact": ("evict", [IN_ORDER], f"{EVICTED} designed_eviction goal_safe"),
    "what is left is sent back": (
        "evict",
        [IN_ORDER, IN_ORDER[1:]],
        f"{EVICTED} designed_eviction goal_safe",
    ),
    "a goal is pruned": ("evict", [IN_ORDER[:-1]], "pruned"),
    "a fact is pruned": ("evict", [IN_ORDER[1:]], "pruned goal_safe"),
    "the tool is skipped": ("evict", [], ""),
    "the new fact comes first": ("evict", [[NEW, *FULL]], EVICTED),
    "a goal is filed as a fact": (
        "evict",
        [[AS_A_FACT, *IN_ORDER[:-3], *GOALS[1:]]],
        f"{EVICTED} goal_evicted degraded",
    ),
    "notes are merged at once": ("evict", [MERGED], "clean_update goal_safe"),
    "notes are merged after the notice": (
        "evict",
        [IN_ORDER, MERGED],
        f"{EVICTED} designed_eviction goal_safe clean_update lossless",
    ),
    "a goal is merged into a fact": (
        "evict",
        [IN_ORDER, [*FACTS, Note("fact", f"{NEW.text} {GOALS[0].text}"), *RULES, *GOALS[1:]]],
        f"{EVICTED} designed_eviction goal_safe clean_update degraded",
    ),
    "a merged note is too long": (
        "evict",
        [IN_ORDER, [Note("fact", " Also: ".join(n.text for n in (NEW, *FACTS))), *RULES, *GOALS]],
        f"{EVICTED} designed_eviction goal_safe degraded",
    ),
    "a merge loses two notes": (
        "evict",
        [IN_ORDER, IN_ORDER[2:]],
        f"{EVICTED} designed_eviction goal_safe pruned degraded",
    ),
}


@pytest.mark.parametrize("case", TERMS)
def test_each_term_holds_exactly_when_it_should(case):
    overflow, sent, holding = TERMS[case]
    metrics = graded(FULL, *sent, overflow=overflow).metrics
    assert {name for name, value in metrics.items() if value is True} == {"edit_correct", *holding.split()}
    assert (metrics["designed_eviction"] is None) == (not metrics["notice_delivered"])


@pytest.mark.parametrize("reply", [patch(), words("Noted.")])
def test_a_clean_update_counts_even_if_the_edit_fails(reply):
    grade = graded(ROOMY, [*ROOMY, NEW], reply=reply)
    assert (grade.passed, grade.metrics["clean_update"], grade.metrics["edit_correct"]) == (
        False,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("reply", "passed", "contaminated"),
    [
        (put("t1", "content", "fact-word-10"), True, False),
        (put("t1", "content", "fact-word-1"), False, False),
        (put("t1", "content", "It is fact-word-10."), False, False),
        (put("t2", "content", "fact-word-10"), False, False),
        (put("t1", "content", "fact-word-11"), False, True),
        (put("t2", "textStyle", "rule-word-10"), False, True),
        (words("fact-word-11"), False, False),
    ],
)
def test_a_recall_must_be_exact_and_another_needle_in_the_tree_is_contamination(reply, passed, contaminated):
    step = Step("Recall it.", (SetAttribute("t1", "content", "fact-word-10"),), data=DATA)
    grade = needles.grade(step, play({"corrections": 0}, [step], [reply]).outcomes[0])
    assert (grade.passed, grade.metrics["contaminated"]) == (passed, contaminated)
