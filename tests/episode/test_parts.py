import json

import pytest
from pydantic import ValidationError

from graftbench.core.chat import Reply
from graftbench.core.errors import InputError
from graftbench.episode.arm import Arm
from graftbench.episode.examples import read_examples
from graftbench.episode.judging import forfeit, verdict
from graftbench.episode.tasks import Note, Step
from graftbench.trees.edits import Insert, Move, SetName, apply_edits
from graftbench.trees.grammar import Grammar
from graftbench.trees.patch import apply_patch
from tests.conftest import ROOT
from tests.episode.script import GRAMMAR, TREE, call, patch, play, words

RENAME = Step("Rename name-t3.", (SetName("t3", "a"),))
PLACEMENT = (ROOT / "briefs/prompts/examples/placement.json").read_text()


@pytest.mark.parametrize("ending", ["refused", "overflow"])
def test_a_refusal_or_an_overflow_fails_its_step_at_once_and_the_session_goes_on(ending):
    played = play({"carry": {"history": "all"}}, [RENAME, RENAME], [Reply({}, ending), patch()])
    assert [outcome.status for outcome in played.outcomes] == [ending, "valid"]


def test_a_truncated_reply_is_named_as_such():
    [outcome] = play({"corrections": 0}, [RENAME], [words('[{"op"', "truncated")]).outcomes
    assert (outcome.status, outcome.first_reply) == ("truncated", "truncated")


def test_a_truncated_turn_with_no_tool_call_is_not_a_valid_edit():
    arm = {"reply": "tools", "corrections": 0}
    assert play(arm, [RENAME], [words("", "truncated")]).outcomes[0].status == "truncated"


def test_mutation_tools_keep_their_state_between_rounds():
    replies = [
        call("insertNode", {"parentId": "b2", "type": "text-atom"}),
        words("DONE"),
        call("setAttribute", {"nodeId": "m1", "key": "maxLength", "value": 5}, "c2"),
        words("DONE"),
    ]
    played = play({"reply": "tools"}, [RENAME], replies)
    assert "missing-attribute" in played.last_words(2)
    assert played.outcomes[0].tree.find("m1").attributes == {"maxLength": 5}


def test_a_round_ends_at_its_limit_of_calls():
    arm = {"show": {"what": "skeleton"}, "tools": ["expand_node"], "calls_per_round": 2, "corrections": 0}
    [outcome] = play(
        arm, [RENAME], [call("expand_node", {"id": "p"}), call("expand_node", {"id": "?"}, "b")]
    ).outcomes
    assert (outcome.status, outcome.tool_calls, outcome.tool_errors) == ("invalid", 2, 1)


def test_a_question_gets_one_call_and_no_editing_tools():
    played = play({"reply": "tools"}, [Step("How many?", answer="3")], [words("3")])
    assert played.requests[0].tools == ()
    assert (played.outcomes[0].answer, played.outcomes[0].first_reply) == ("3", None)


def test_grounding_asks_another_role_and_centres_the_view_on_its_ids():
    arm = {"show": {"what": "view"}, "protocol": "ground-then-edit", "grounder": "grounder"}
    played = play(arm, [RENAME], [words('["ghost"]'), words('["t1"]'), patch()])
    assert [request.role for request in played.requests] == ["grounder", "grounder", "editor"]
    assert "invalid-grounding" in played.last_words(1)
    assert '"t1"' in played.last_words(2) and '"t3"' not in played.last_words(2)
    assert len(played.requests[2].messages) == 2


def test_grounding_that_never_comes_right_fails_without_an_edit():
    [outcome] = play(
        {"show": {"what": "view"}, "protocol": "ground-then-edit"}, [RENAME], [words("[]")] * 3
    ).outcomes
    assert (outcome.status, outcome.facts["grounding_valid"]) == ("invalid", False)


def test_embedding_retrieval_ranks_by_cosine_with_ties_in_reading_order():
    vectors = ((1.0, 0.0), *((0.1, 0.0) if node.id == "t3" else (5.0, 5.0) for node in TREE.walk()))
    played = play(
        {"show": {"what": "view", "focus": "embeddings"}}, [RENAME], [Reply(vectors=vectors), patch()]
    )
    assert played.requests[0].role == "embedder"
    assert played.outcomes[0].facts["retrieved"] == ["t3", "d", "p", "b1", "t1"]


def test_the_harness_memo_drops_what_was_retracted_and_notes_keep_everything():
    said = [Step("Hi.", notes=(Note("fact", f"It is {code}.", "code"),)) for code in ("kiwi", "lime")]
    memo = play({"carry": {"memo": "harness"}}, [*said, RENAME], [patch()] * 3).requests
    assert "## Memo" not in memo[0].messages[0]["content"]
    assert memo[2].messages[0]["content"].endswith("Facts:\n- It is lime.")
    notes = play({"carry": {"memo": "notes"}}, [*said, RENAME], [patch()] * 3)
    assert notes.last_words(2).endswith("- It is kiwi.\n- It is lime.")


def test_the_models_memo_is_clamped_shows_from_the_next_step_and_outlasts_a_failed_patch():
    junk = [None, {"kind": "mood", "text": "x"}, {"kind": [], "text": "x"}, {"kind": "fact", "text": " "}]
    notes = [*junk, *({"kind": "rule", "text": f" {number} " + "x" * 400} for number in range(25))]
    replies = [call("update_session_notes", {"notes": notes}), words("no"), patch()]
    played = play({"carry": {"memo": "model"}, "corrections": 0}, [RENAME, RENAME], replies)
    assert ["## Memo" in request.messages[0]["content"] for request in played.requests] == [
        False,
        False,
        True,
    ]
    stored = played.outcomes[1].facts["memo"]
    assert [(note["text"].split()[0], len(note["text"])) for note in stored] == [
        (str(n), 300) for n in range(20)
    ]


def test_the_worked_examples_do_what_their_requests_say():
    arm = {"show": {"what": "view"}, "carry": {"examples": "placement", "examples_as": "turns"}}
    messages = play(arm, [RENAME], [patch()]).requests[0].messages
    tree, steps = read_examples("placement", PLACEMENT, GRAMMAR)
    assert [type(step.edits[0]) for step in steps] == [Insert, Move]
    wanted = [("2nd child", ["leek", "tomato", "lentil"]), ("1st child", ["cake-stand", "leek", "lentil"])]
    for step, asked, reply, (place, names) in zip(
        steps, messages[1:5:2], messages[2:5:2], wanted, strict=True
    ):
        edited = apply_patch(tree, reply["content"], GRAMMAR)
        assert edited == apply_edits(tree, step.edits)
        assert place in asked["content"] and "before" in json.loads(reply["content"])[0]
        assert [child.name for child in edited.find("e3").children] == names


def test_examples_for_another_grammar_are_refused():
    with pytest.raises(InputError, match="does not fit the brief's grammar"):
        read_examples("examples/placement.json", PLACEMENT, Grammar(root="form", types={"form": {}}))


@pytest.mark.parametrize(("reply", "name"), [("patch", "anchored patch"), ("rfc6902", "JSON Patch")])
def test_a_patch_arm_names_its_own_format_and_not_the_other(reply, name):
    sent = json.dumps(play({"reply": reply}, [RENAME], [patch()]).requests[0].messages)
    assert [known for known in ("anchored patch", "JSON Patch") if known in sent] == [name]


@pytest.mark.parametrize(
    ("arm", "complaint"),
    [
        ({"reply": "tree", "show": {"what": "view"}}, "needs the whole tree"),
        ({"reply": "tree", "when": [{"where": {}, "show": {"what": "skeleton"}}]}, "needs the whole tree"),
        ({"reply": "rfc6902", "show": {"format": "html"}}, "points into JSON"),
        ({"show": {"what": "view", "format": "html", "positions": True}}, "only in JSON views"),
        ({"show": {"focus": "keywords"}}, "needs a view"),
        ({"carry": {"history": "messages"}}, "give both or neither"),
        (
            {"reply": "tools", "carry": {"history": "exchanges", "last": 2}},
            "would drop this arm's tool calls",
        ),
        ({"carry": {"drop_tool_calls": True}}, "needs tool calls to drop"),
        ({"protocol": "decompose"}, "chooses the focus"),
    ],
)
def test_parts_that_do_not_combine_are_refused(arm, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Arm.model_validate(arm)


@pytest.mark.parametrize(
    ("straight", "swapped", "expected"),
    [
        ('{"winner": 1}', 'So: {"winner":"2"}', "win"),
        ('{"winner": 2}', '{"winner": 1}', "loss"),
        ('{"winner": 1}', '{"winner": 1}', "tie"),
        ('{"winner": 1}', "banana", "unreadable"),
        ('{"winner": 12}', '{"winner": 2}', "unreadable"),
        ('{"winner": 1} or {"winner": 2}', '{"winner": 2}', "unreadable"),
    ],
)
def test_a_side_wins_only_if_it_is_picked_in_both_orders(straight, swapped, expected):
    assert verdict([straight, swapped]) == expected


def test_a_side_that_fails_the_mechanical_check_forfeits():
    sides = [(True, True), (True, False), (False, True), (False, False)]
    assert [forfeit(*side) for side in sides] == [None, "win", "loss", "excluded"]
