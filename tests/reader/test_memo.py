"""Remarks in passing, rules for one part of the tree, and a memo that is full."""

import pytest

from graftbench import Insert, Node, Note, SetName, Step, Task
from graftbench.episode.prompts import Prompts
from graftbench.reader.intents import Fact, Given, Rule
from graftbench.reader.language import read
from tests.reader.rehearsal import PROMPTS, Played, arm
from tests.reader.test_wording import FORM, FORMS

RENAME = Step('Rename node f1 to "mail". Our launch codename is "kiwi".', (SetName("f1", "mail"),))
FULL = (
    *(Note("fact", f'Our team{n} codename is "name-{n}".') for n in range(19)),
    Note("goal", "Sound friendly."),
)


def play(step, notes, prompts=PROMPTS, **carry):
    task = Task("t", FORM, (step,), memos={"memo": notes})
    return Played(task, arm("FT", carry={"memo": "model", "preload": "memo", **carry}), FORMS, prompts)


@pytest.mark.parametrize(
    ("sentence", "meaning"),
    [
        ('So, everyone has taken to calling our launch "kiwi".', Fact("launch codename", Given("kiwi"))),
        ('The launch goes by "kiwi", funnily enough.', Fact("launch codename", Given("kiwi"))),
        ("I'd like 3 as rows on every text-field.", Rule("text-field", "rows", 3)),
        ("Sorry, I was at lunch.", None),
    ],
)
def test_a_remark_declares_what_it_says_and_asks_for_no_edit(sentence, meaning):
    reading = read(sentence)
    assert (reading.actions, reading.declarations, reading.unread) == ((), (meaning,) if meaning else (), ())


@pytest.mark.parametrize(
    "sentence",
    [
        "After lunch, make the form friendlier.",
        'The launch goes by "kiwi", so put that somewhere.',
        "I'd like 3 as rows on every text-field, except the short ones.",
        "Something is off here.",
    ],
)
def test_a_wish_or_an_exception_is_not_taken_for_chatter(sentence):
    assert read(sentence).unread and not read(sentence).declarations


@pytest.mark.parametrize(("parent", "rows"), [("g3", 3), ("g1", 2), ("g2", 1)])
def test_the_narrowest_rule_that_covers_a_new_node_applies(parent, rows):
    places = {1: "", 2: ' inside the group named "contact"', 3: ' inside the group named "more"'}
    rules = tuple(
        Note("rule", f"Every new text-field{at} must have rows set to {n}.") for n, at in places.items()
    )
    edit = Insert(parent, 0, Node("text-field", "fax", None, {"rows": rows}))
    step = Step(f'Add a text-field named "fax" as the first child of node {parent}.', (edit,))
    assert play(step, rules).solved == [True]


def test_it_sends_every_note_back_even_one_that_it_does_not_understand():
    [update] = play(RENAME, FULL).outcomes[0].facts["memo_updates"]
    wanted = {*((note.kind, note.text) for note in FULL), ("fact", 'The launch codename is "kiwi".')}
    assert {(n["kind"], n["text"].replace("The team", "Our team")) for n in update["sent"]} == wanted


@pytest.mark.parametrize(("notice", "sizes"), [("One went.", [21]), ("Send fewer notes.", [21, 20])])
def test_it_merges_notes_only_when_a_notice_invites_that(notice, sizes):
    played = play(RENAME, FULL, Prompts({**PROMPTS.sources, "memo/evicted.md": notice}), overflow="evict")
    facts = played.outcomes[0].facts
    assert [len(update["sent"]) for update in facts["memo_updates"]] == sizes
    assert (played.solved, "name-0" in str(facts["memo"])) == ([True], len(sizes) == 2)
