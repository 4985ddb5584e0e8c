"""barkup-bench's files: those we have a copy of, and small stand-ins for its other layouts."""

import json
from collections import Counter

import pytest

from corpora import wording
from graftbench import Insert, Node, Remove, RestoreAttribute, SetAttribute, SetName, compact
from graftbench.core.errors import InputError
from graftbench.study.corpusfile import read_corpus
from graftbench.trees.diff import equal_modulo
from tests.bundled.corpora.helper import PAGES, broken, corpus


def image(id):
    return {"type": "image-atom", "id": id, "attributes": {"src": f"{id}.png"}}


INNER = {"type": "block", "id": "inner", "children": [image("deep")]}
BLOCK = {"type": "block", "id": "b", "children": [INNER, image("near")]}
TREE = {"type": "document", "id": "d", "children": [{"type": "page", "id": "p", "children": [BLOCK]}]}
HEAD = {"id": "t", "family": "transformation", "bucket": "xl", "tree": TREE}
RENAME = {"kind": "set-name", "nodeId": "b", "name": "x"}


@pytest.fixture
def read(tmp_path):
    def read(**lists):
        (tmp_path / "theirs.json").write_text(json.dumps({"seed": 1, **lists}, indent=1))
        return read_corpus(tmp_path / "theirs.json", PAGES)

    return read


def both(shared, name, key):
    path = shared(f"barkup-bench/{name}")
    return zip(read_corpus(path, PAGES), json.loads(path.read_text())[key], strict=True)


def design(task):
    """What a task has in common with every other of its corpus."""
    steps = [
        (
            s.tags.keys(),
            s.tags.get("kind"),
            s.needs,
            s.follows,
            [(n.kind, n.key) for n in s.notes],
            s.data.keys(),
        )
        for s in task.steps
    ]
    return task.tags.keys(), task.tags["family"], steps


def test_main_gives_every_expected_tree_and_keeps_its_instructions(shared):
    families = Counter()
    for task, theirs in both(shared, "main.json", "tasks"):
        step = task.steps[0]
        families[task.tags["family"]] += 1
        if task.tags["family"] == "reading":
            assert {"prompt": step.instruction, "answer": step.answer} == theirs["question"]
            continue
        expected = Node.from_data(theirs.get("expected") or theirs.get("expected1") or theirs["target"])
        assert equal_modulo(expected, list(task.states())[1], () if step.target else task.tree.ids())
        assert step.instruction == (theirs.get("instruction") or theirs.get("instruction1") or theirs["spec"])
        assert design(task) == design(next(t for t in corpus("main") if t.tags["family"] == theirs["family"]))
    assert families == {"transformation": 80, "construction": 24, "reference": 40, "reading": 56}


@pytest.mark.parametrize(
    ("name", "study"), [("sessions-anaphora.json", "X"), ("sessions-callback.json", "T")]
)
def test_sessions_reach_their_final_tree_and_look_like_ours(shared, name, study):
    for task, theirs in both(shared, name, "sessions"):
        assert list(task.states())[-1] == Node.from_data(theirs["expectedFinal"])
        assert [step.instruction for step in task.steps] == [step["instruction"] for step in theirs["steps"]]
        assert design(task) == design(corpus(study)[0])
        assert study != "X" or isinstance(task.steps[8].edits[0], RestoreAttribute)


def test_rewrites_get_our_own_instructions(shared):
    for task, theirs in both(shared, "rewrite.json", "tasks"):
        node, source = (wording.by_id(task.tree.find(theirs[key])) for key in ("targetId", "missionId"))
        slots = {"key": "content", "node": node, "source": source, "goal": theirs["thesis"]}
        assert task.steps[0].instruction == wording.say(wording.REWRITE_QUOTED, **slots)
        assert task.steps[0].wordings == {
            "document": wording.say(wording.REWRITE_DOCUMENT, **slots),
            "conversation": wording.say(wording.REWRITE_CONVERSATION, **slots),
        }
        assert task.notes[0].text == wording.say(wording.GOAL_NOTE, **slots)
        assert design(task) == design(corpus("V")[0])
        assert broken("V", task) == []


@pytest.mark.parametrize("name", ["judge-calibration.json", "patch-vectors.json"])
def test_a_file_without_tasks_is_refused(shared, name):
    with pytest.raises(InputError, match="holds no tasks"):
        read_corpus(shared(f"barkup-bench/{name}"), PAGES)


def test_grounded_tasks_are_told_from_those_with_ids(read):
    tasks = read(
        tasks=[
            {**HEAD, "id": said, "edit": RENAME, "instruction": said} for said in ('Name "b".', "Name it.")
        ]
    )
    assert [task.tags["ids"] for task in tasks] == ["true", "false"]
    assert design(tasks[0]) == design(corpus("H")[0])


def test_an_unverified_spec_is_skipped(read):
    entry = {"family": "construction", "bucket": "xs", "target": TREE, "spec": "Build it."}
    tasks = read(
        tasks=[{**entry, "id": "no", "specVerified": False}, {**entry, "id": "yes", "specVerified": True}]
    )
    assert [(task.id, task.tree) for task in tasks] == [("yes", Node("document", id="root"))]


def test_followups(read):
    insert = {"kind": "insert-node", "parentId": "p", "index": 1, "node": {"type": "block", "name": "fresh"}}
    filler = {
        "edit": {"kind": "set-attribute", "nodeId": "d", "key": "title", "value": "T"},
        "instruction": "Fill.",
    }
    entry = {
        "id": "t",
        "bucket": "s",
        "tree": TREE,
        "insertEdit": insert,
        "instruction1": "Add.",
        "fillers": [filler] * 6,
    }
    final = {"finalKey": "featured", "finalValue": True, "finalInstructionTemplate": 'Feature "%ID%".'}
    [task] = read(tasks=[entry | final])
    assert task.steps[0].edits == (Insert("p", 1, Node("block", "fresh"), "new-1"),)
    assert task.steps[-1].instruction == 'Feature "new-1".'
    assert design(task) == design(corpus("G")[0])


def test_fan_out_targets_are_put_in_reading_order(read):
    entry = {**HEAD, "instruction": "All.", "containerId": "b", "targetIds": ["near", "deep"]}
    setting = {"id": "u", "fanKind": "set-attribute-all", "key": "src", "value": "x"}
    removes, sets = read(tasks=[{**entry, "fanKind": "remove-all"}, entry | setting])
    assert removes.steps[0].edits == (Remove("deep"), Remove("near"))
    assert removes.steps[0].tags == {"edit": "remove-node", "targets": "2-3", "reach": "2"}
    assert sets.steps[0].edits[0] == SetAttribute("deep", "src", "x")
    assert sets.steps[0].focus == ("b", "deep", "near")
    assert design(sets) == design(corpus("Q")[0])


def test_dependent_edits_read_their_source(read):
    [task] = read(
        tasks=[{**HEAD, "edit": RENAME, "instruction": "Copy.", "depKind": "value", "sourceId": "deep"}]
    )
    assert (task.steps[0].edits, task.steps[0].reads) == ((SetName("b", "x"),), ("deep",))
    assert design(task) == design(corpus("U")[0])


def memo_session():
    def add(**attributes):
        node = {"type": "text-atom", "attributes": {"maxLength": 9, **attributes}}
        return {"kind": "insert-node", "parentId": "b", "index": 0, "node": node}

    steps = [
        {"edit": RENAME, "declares": 'The campaign is "old-1".'},
        {"edit": RENAME, "declares": "New texts are tiny."},
        {"edit": RENAME, "declares": 'The campaign is "new-2", not "old-1".'},
        {"edit": add()},
        {"edit": add(textStyle="asked-for")},
        {"edit": {**RENAME, "name": "new-2"}, "callback": "fact"},
    ]
    return {
        **HEAD,
        "family": "session",
        "declarables": {"f1Initial": "old-1", "f1Final": "new-2", "f2": "other-3", "rule": "tiny"},
        "steps": [{"instruction": "Go.", "referenceBack": False, **step} for step in steps],
    }


def test_an_imported_key_obeys_its_standing_rule_and_its_correction(read):
    [task] = read(sessions=[memo_session()])
    assert [step.edits[0].node.attributes["textStyle"] for step in task.steps[3:5]] == ["tiny", "asked-for"]
    assert task.steps[2].notes[0].text == wording.say(wording.FACT_NOTE, role="campaign", value="new-2")
    assert task.steps[5].needs == ("campaign",)
    assert task.steps[5].data == {"recall": ["new-2", "other-3", "tiny"], "retracted": ["old-1"]}


def test_twins_become_two_tasks(read):
    tasks = read(pairs=[{"formulaic": memo_session(), "casual": memo_session()}])
    assert [(task.id, task.tags["twin"]) for task in tasks] == [
        ("t-formulaic", "formulaic"),
        ("t-casual", "casual"),
    ]


@pytest.mark.parametrize(
    ("entry", "sentence"),
    [
        ({**HEAD, "instruction": "Go."}, r'tasks\[1\] lacks "edit"'),
        ({**HEAD, "instruction": 7, "edit": RENAME}, "is malformed"),
        ({**HEAD, "instruction": "Go.", "edit": {**RENAME, "nodeId": []}}, "is malformed"),
        ({**HEAD, "instruction": "Go.", "edit": {**RENAME, "nodeId": "q"}}, f"no node {compact('q')}"),
        (
            {**HEAD, "fanKind": "set", "containerId": "b", "targetIds": ["near"], "key": [], "value": 1},
            "malformed",
        ),
        (None, "is malformed"),
    ],
)
def test_a_damaged_entry_is_one_sentence(read, entry, sentence):
    with pytest.raises(InputError, match=sentence):
        read(tasks=[entry])
