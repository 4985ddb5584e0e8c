"""The bundled generators under every shared arm, a slice of each."""

from dataclasses import replace
from functools import cache

import pytest

from corpora import (
    anaphora,
    callbacks,
    dependent,
    edits,
    families,
    fanout,
    followups,
    ladder,
    memos,
    rewrites,
    sessions,
    standing,
)
from graftbench.episode.judging import judge_requests, verdict
from graftbench.episode.tasks import Source
from graftbench.reader.language import read
from graftbench.study.corpusfile import read_corpus
from graftbench.trees.grammar import Grammar
from tests.reader.rehearsal import ARMS, PROMPTS, Played, arm, ask

SMALL = {"buckets": ["m"]}
CORPORA = {
    "families": (families, {"count": 30}, "A B C D E F"),
    "followups": (followups, {"count": 2}, "A C"),
    "by-id": (edits, {"count": 5, **SMALL}, "FV FT FVH FTH"),
    "described": (edits, {"count": 15, "ids": False, **SMALL}, "LG N"),
    "fanout": (fanout, {"count": 3, "buckets": ["l"]}, "Q R"),
    "dependent": (dependent, {"count": 4, "buckets": ["l"]}, "U AC"),
    "sessions": (sessions, {"count": 1, **SMALL}, "K M O P S"),
    "callbacks": (callbacks, {"count": 1, **SMALL}, "T"),
    "long-callbacks": (callbacks, {"count": 1, "steps": 36, "buckets": ["l"]}, "W"),
    "anaphora": (anaphora, {"count": 2, **SMALL}, "X AG"),
    "rewrites": (rewrites, {"count": 3}, "V"),
    # L2 has no right answer to compare with.
    "ladder": (ladder, {"count": 4, "buckets": ["l"], "levels": ["L0", "L1", "L3", "L4"]}, "AE"),
    "standing": (standing, {"count": 3}, "Z AB"),
    "recall": (memos, {"request": "recall", "count": 2, "buckets": ["l"]}, "AH-recall"),
    "rules": (memos, {"request": "rules", "count": 2, "buckets": ["l"]}, "AH-rules"),
    "updates": (memos, {"request": "update", "count": 2, "buckets": ["l"]}, "AH-integrity AK"),
}
PAIRS = [
    (name, label)
    for name, (_, _, studies) in CORPORA.items()
    for label in ARMS
    if {label, label.split("-")[0]} & set(studies.split())
]


@pytest.fixture(scope="module")
def tasks(grammar):
    @cache
    def generated(name):
        generator, options, _ = CORPORA[name]
        return list(generator.generate(Source(grammar, 7), **options))

    return generated


def test_every_shared_arm_is_played_here():
    assert {label for _, label in PAIRS} == set(ARMS)


@pytest.mark.parametrize(("corpus", "label"), PAIRS)
def test_an_arm_is_as_solvable_or_as_blind_as_it_declares(tasks, grammar, corpus, label):
    declared = arm(label)
    for task in tasks(corpus):
        played = Played(task, declared, grammar)
        for outcome, solved, unsolved_reason in zip(
            played.outcomes, played.solved, played.excuses, strict=True
        ):
            expected = declared.expectation(played.task.tags_at(outcome.step))
            status = "asked" if declared.ask in ("reply", "tool") and expected == "blind" else "valid"
            assert (outcome.status, outcome.first_reply or "valid") == (status, status)
            assert unsolved_reason != "unparsed"
            assert expected == "partial" or solved == (expected == "solvable"), (task.id, outcome.step)


@pytest.mark.parametrize(
    ("corpus", "label"), [("described", "LG-nav"), ("described", "N-search"), ("dependent", "U-search")]
)
def test_tools_for_looking_around_find_what_can_be_found(tasks, grammar, corpus, label):
    played = [Played(task, arm(label), grammar) for task in tasks(corpus)]
    assert all(each.solved == [True] for each in played)
    assert any(each.outcomes[0].tool_calls for each in played)


AWKWARD = {
    "root": "root",
    "types": {
        "root": {"children": ["node", "Section"], "attributes": {"key": "string", "is": "number"}},
        "Section": {"children": ["node", "child", "value"], "attributes": {"the": "string", "to": "json"}},
        "node": {"children": ["node", "child", "value"], "attributes": {"rawURL": "string", "on": "boolean"}},
        "child": {"attributes": {"value": {"type": "number", "required": True}, "alt_text": "string"}},
        "value": {"attributes": {"attribute": "string", "named": "boolean"}},
    },
}


@pytest.mark.parametrize(
    ("generator", "options", "label"),
    [
        (families, {"count": 40}, "A"),
        (families, {"count": 40}, "C"),
        (edits, {"count": 30, "ids": False, "buckets": ["s"]}, "LG-nav"),
        (fanout, {"count": 4, "buckets": ["l"]}, "Q-full"),
        (dependent, {"count": 4, **SMALL}, "U-view2"),
        (anaphora, {"count": 2, **SMALL}, "X-lastedit"),
        (callbacks, {"count": 2, "rule": ["child", "alt_text", "none"], **SMALL}, "W-agent"),
    ],
)
def test_a_grammar_may_use_the_words_of_the_instructions(generator, options, label):
    words = Grammar.model_validate(AWKWARD)
    for task in generator.generate(Source(words, 7), **options):
        played = Played(task, arm(label, carry={"examples": None}), words)
        assert all(played.solved), played.replies


def test_a_blind_follow_up_is_called_missing(tasks, grammar):
    played = Played(tasks("anaphora")[0], arm("X-stateless"), grammar)
    assert played.excuses == [None, None, "missing"] * 4


@pytest.mark.parametrize("label", "CD")
def test_without_its_tool_calls_in_history_it_cannot_follow_up_on_a_new_node(tasks, grammar, label):
    played = Played(tasks("followups")[0], arm(label, carry={"drop_tool_calls": True}), grammar)
    assert played.solved == [True] * 7 + [False]
    assert played.excuses[-1] == "missing"


def test_a_window_loses_the_facts_that_leave_it(tasks, grammar):
    played = Played(tasks("long-callbacks")[0], arm("W-agent-history", carry={"memo": "none"}), grammar)
    by_window = {
        (o.tags["window"], ok) for o, ok in zip(played.outcomes, played.solved, strict=True) if o.tags
    }
    assert by_window == {("in-window", True), ("post-truncation", False)}


@pytest.mark.parametrize("label", ["W-agent", "W-agent-history"])
def test_its_own_memo_keeps_what_holds_and_drops_what_was_corrected(tasks, grammar, label):
    played = Played(tasks("long-callbacks")[0], arm(label), grammar)
    memo, last = played.outcomes[-1].facts["memo"], played.task.steps[-1].data
    assert sorted(note["kind"] for note in memo) == ["fact", "fact", "rule"]
    assert all(str(value) in str(memo) for value in last["recall"])
    assert not any(str(value) in str(memo) for value in last["retracted"])
    assert sum(outcome.facts["memo_calls"] for outcome in played.outcomes) == 4


def judged(pair):
    return verdict([ask(request).text for request in judge_requests(pair, "judge", PROMPTS)])


def test_as_a_judge_it_passes_calibration_and_goes_by_the_goal(grammar):
    probes = list(rewrites.calibration(Source(grammar, 7)))
    assert [judged(probe.pair) for probe in probes] == [probe.expected for probe in probes]
    pair = next(probe.pair for probe in probes if probe.expected == "win")
    assert judged(replace(pair, goal=pair.second)) == "loss"


@pytest.mark.parametrize(
    ("file", "label"), [("main", "F"), ("sessions-anaphora", "X-lastedit"), ("sessions-callback", "T-notes")]
)
def test_the_wording_of_the_original_corpora_is_understood(shared, grammar, file, label):
    corpus = read_corpus(shared(f"barkup-bench/{file}.json"), grammar)
    worded = [task for task in corpus if task.steps[0].target is None]
    assert [line for task in worded for step in task.steps for line in read(step.instruction).unread] == []
    assert all(all(Played(task, arm(label), grammar).solved) for task in worded[::6])
