from graders import standard
from graftbench.episode.tasks import Note, Step
from graftbench.trees.edits import Insert, Remove, RemoveAttribute, RestoreAttribute, SetAttribute, SetName
from graftbench.trees.node import Node
from tests.episode.script import patch, play, put, words

VIEW = {"show": {"what": "view"}, "corrections": 0}
ECHO = VIEW | {"carry": {"echo": True}}
ADD = Step("Add a block.", (Insert("p", 2, Node("block", "extra"), creates="new-1"),))
FEATURE = Step('Feature "new-1".', (SetAttribute("new-1", "featured", True),))
RETITLE = Step("Set the text.", (SetAttribute("t1", "content", "Two."),))
SHORTEN = Step("Shorten it.", (SetAttribute("t3", "maxLength", 9),))
UNDO = Step("Undo that.", (RestoreAttribute("t1", "content"),), follows=True)


def added(**node):
    return patch({"op": "insert", "parentId": "p", "node": {"type": "block", "name": "extra", **node}})


def passed(played):
    pairs = zip(played.task.steps, played.outcomes, strict=True)
    return [None if o.status == "blocked" else standard.grade(s, o).passed for s, o in pairs]


def test_a_wrong_step_fails_alone_and_spoils_the_end_state():
    played = play(VIEW, [RETITLE, SHORTEN], [put("t2", "content", "Two."), put("t3", "maxLength", 9)])
    assert passed(played) == [False, True]
    assert played.outcomes[1].expected.find("t2").attributes["content"] == "Two."
    assert standard.review(played.task, played.outcomes)["end_state"] is False


def test_a_flawless_session_keeps_its_end_state():
    played = play(VIEW, [ADD, FEATURE], [added(id="mine"), put("mine", "featured", True)])
    assert passed(played) == [True, True]
    assert standard.review(played.task, played.outcomes)["end_state"] is True
    assert 'Feature "mine".' in played.last_words(1)


def test_a_failed_insert_blocks_only_the_steps_that_need_it():
    played = play(VIEW, [ADD, FEATURE, SHORTEN], [words("no"), put("t3", "maxLength", 9)])
    assert passed(played) == [False, None, True]
    assert played.outcomes[1].detail == "unresolved-reference"


def test_a_new_node_without_an_id_is_a_reference_failure():
    played = play(VIEW, [ADD, FEATURE], [added()])
    assert passed(played) == [True, None]
    assert played.outcomes[0].facts["id_ref_failure"] is True


def test_a_node_in_the_wrong_place_still_binds():
    misplaced = patch(
        {"op": "insert", "parentId": "b1", "node": {"type": "block", "name": "extra", "id": "x"}}
    )
    assert passed(play(VIEW, [ADD, FEATURE], [misplaced, put("x", "featured", True)])) == [False, True]


def test_a_step_on_a_node_that_the_model_removed_is_blocked():
    played = play(VIEW, [RETITLE, SHORTEN], [patch({"op": "remove", "id": "b2"})])
    assert played.outcomes[1].detail == "cascade-inapplicable"


def test_a_step_on_a_node_whose_type_the_model_changed_is_blocked():
    swap = {"op": "insert", "parentId": "b2", "node": {"type": "image-atom", "id": "t3"}}
    played = play(VIEW, [RETITLE, SHORTEN], [patch({"op": "remove", "id": "t3"}, swap)])
    assert played.outcomes[1].detail == "cascade-inapplicable"


def test_an_undo_with_nothing_to_undo_is_blocked():
    played = play(VIEW, [RETITLE, UNDO], [put("t2", "content", "Two.")])
    assert played.outcomes[1].detail == "nothing-to-undo"


def test_a_step_that_an_earlier_slip_has_already_carried_out_is_blocked():
    played = play(VIEW, [SHORTEN, RETITLE], [put("t1", "content", "Two.")])
    assert played.outcomes[1].detail == "already-done"


def test_a_step_that_is_meant_to_change_nothing_is_asked():
    assert passed(play(VIEW, [RETITLE, RETITLE], [put("t1", "content", "Two."), patch()])) == [True, True]


def test_an_undo_restores_the_value_in_the_models_own_tree():
    replies = [put("t1", "content", "Slip."), put("t1", "content", "Two."), put("t1", "content", "Slip.")]
    assert passed(play(VIEW, [SHORTEN, RETITLE, UNDO], replies)) == [False, True, True]


def test_an_undo_removes_an_attribute_that_had_no_value():
    unset = patch({"op": "remove-attribute", "id": "t1", "key": "content"})
    played = play(VIEW, [SHORTEN, RETITLE, UNDO], [unset, put("t1", "content", "Two."), unset])
    assert played.outcomes[2].edits == (RemoveAttribute("t1", "content"),)


def test_a_step_that_leans_on_something_never_sent_is_blocked():
    declare = Step("Rename.", (SetName("new-1", "a"),), notes=(Note("fact", "It is kiwi.", "code"),))
    repeat = Step("The same.", (SetName("t1", "a"),), follows=True)
    callback = Step("Use the code.", (SetName("t2", "kiwi"),), needs=("code",))
    played = play(VIEW, [ADD, declare, repeat, callback], [words("no")])
    assert [outcome.detail for outcome in played.outcomes[2:]] == ["depends-on-blocked-step"] * 2


def test_the_echo_tells_what_was_applied_and_not_what_was_asked():
    played = play(ECHO, [RETITLE, SHORTEN], [put("t2", "textStyle", "odd"), patch()])
    assert played.last_words(1).endswith(
        '- Changed "textStyle" from no value to "odd" on the text-atom named "name-t2" (id "t2").'
    )
    assert "Two." not in played.last_words(1)
    assert "Last edit" not in played.last_words(0)


def test_the_echo_says_when_nothing_changed():
    played = play(ECHO, [RETITLE, SHORTEN], [words("no"), patch()])
    assert played.last_words(1).endswith("the previous request did not change the tree.")


def test_decomposition_skips_a_failed_subtask_and_goes_on():
    step = Step("Delete all.", (Remove("t1"), Remove("t2"), Remove("t3")))
    replies = [patch({"op": "remove", "id": "t1"}), words("no"), patch({"op": "remove", "id": "t3"})]
    played = play(VIEW | {"protocol": "decompose"}, [step], replies)
    [outcome] = played.outcomes
    assert (outcome.facts["subtasks"], outcome.facts["subtasks_failed"], outcome.first_reply) == (
        3,
        1,
        "invalid",
    )
    assert outcome.tree.ids() & {"t1", "t2", "t3"} == {"t2"}
    assert [len(request.messages) for request in played.requests] == [2, 2, 2]
