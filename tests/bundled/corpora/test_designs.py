"""Each corpus has the original's design, with its weak spots mended."""

import re
from collections import Counter
from itertools import pairwise

import pytest

from corpora import rewrites, wording
from corpora.describing import Describer
from corpora.topics import PADDING, TOPICS
from corpora.values import WORDS
from graftbench import Insert, Move, Node, RestoreAttribute, SetAttribute, Source
from tests.bundled.corpora.helper import PAGES, corpus, generate, steps_of


def tally(items, *keys):
    return Counter("/".join(item.tags.get(key, "-") for key in keys) for item in items)


def test_main_has_the_original_counts_and_its_first_tasks_cover_every_stratum():
    counts = {
        "transformation": (20,) * 4,
        "construction": (12, 12),
        "reference": (8, 12, 12, 8),
        "reading": (14,) * 4,
    }
    wanted = {
        f"{family}/{b}": n
        for family, ns in counts.items()
        for b, n in zip(["xs", "s", "m", "l"], ns, strict=False)
    }
    assert tally(corpus("main"), "family", "bucket") == wanted
    assert tally(corpus("main")[:14], "family", "bucket").keys() == wanted.keys()
    assert len(tally(corpus("main")[:4], "family")) == 4
    assert sorted(tally(steps_of("main"), "question").values())[:5] == [11, 11, 11, 11, 12]


def test_answers_agree_with_a_count_made_another_way():
    asked = [task for task in corpus("main") if task.steps[0].tags.get("question") == "count-type"]
    for task in asked:
        type = task.steps[0].instruction.split()[2]
        assert task.steps[0].answer == str(str(task.tree.to_data()).count(f"'type': '{type}'"))
    assert asked


def test_a_construction_starts_from_a_bare_root():
    built = [task for task in corpus("main") if task.tags["family"] == "construction"]
    assert [task.tree for task in built] == [Node("document", id="root")] * 24


def test_an_outline_says_everything_about_every_node():
    block = Node("block", "b", None, {"featured": True, "containerClasses": 'a "b"'})
    tree = Node("document", children=(Node("page"), Node("page", "p", children=(block,))))
    assert wording.outline(tree).split("\n")[1:] == [
        "Node 1 is of type document, with no name and with no attributes.",
        "Node 1.1 is of type page, with no name and with no attributes.",
        'Node 1.2 is of type page, named "p" and with no attributes.',
        'Node 1.2.1 is of type block, named "b" and with "featured" set to true, '
        '"containerClasses" set to "a \\"b\\"".',
    ]


def test_an_insert_without_attributes_says_so():
    inserts = [step for step in steps_of("main") if step.edits and isinstance(step.edits[0], Insert)]
    assert {
        (not step.edits[0].node.attributes, "with no attributes" in step.instruction) for step in inserts
    } == {
        (True, True),
        (False, False),
    }


def test_ordinals():
    assert (
        " ".join(map(wording.ordinal, [1, 2, 3, 4, 11, 12, 13, 21, 112]))
        == "1st 2nd 3rd 4th 11th 12th 13th 21st 112th"
    )


def test_large_edits_cross_kinds_with_buckets():
    pairs = Counter((task.tags["bucket"], task.steps[0].tags["edit"]) for task in corpus("H"))
    assert list(pairs.values()) == [3] * 15


def test_requests_without_ids_share_their_trees_and_edits():
    for plain, described in zip(corpus("H"), corpus("L"), strict=True):
        assert (plain.tree, plain.steps[0].edits) == (described.tree, described.steps[0].edits)
        assert not re.search(r'"n\d+"', described.steps[0].instruction)
    assert [t.tree for t in corpus("H")] == [t.tree for t in corpus("Q")] == [t.tree for t in corpus("U")]


def test_edits_by_id_reach_nodes_that_nothing_else_describes():
    pages = tuple(Node("page", None, f"p{n}", {}, (Node("block", None, f"b{n}"),)) for n in range(2))
    source = Source(PAGES, 1, (Node("document", None, "d", {}, pages),))
    assert generate("H", source, count=5, buckets="xs")[4].steps[0].tags["edit"] == "move-node"
    assert generate("L", source, count=5, buckets="xs")[4].steps[0].tags["edit"] == "set-attribute"


def test_a_description_takes_the_first_form_that_fits_one_node():
    def image(id, src):
        return Node("image-atom", None, id, {"src": src})

    inner = Node("block", "twin", "inner", {}, (image("deep", "same"),))
    children = (image("a", "same"), image("b", "own"), image("c", "same"), inner, image("late", "same"))
    blocks = (Node("block", "box", "box", {}, children), Node("block", "twin", "outer"))
    tree = Node("document", "d", "d", {}, (Node("page", None, "p", {}, blocks),))
    said = {node.id: Describer(tree).describe(node) for node in tree.walk()}
    assert said["d"] == "the root document"
    assert said["box"] == 'the block named "box"'
    assert said["b"] == 'the image-atom whose "src" is "own"'
    assert said["c"] == 'the 3rd image-atom (in reading order, at any depth) inside the block named "box"'
    # Its rank depends on what the collapsed block before it holds, which a search does not show.
    assert said["late"] is None
    assert said["deep"] is None


def test_a_node_that_search_ranks_too_low_is_not_described_by_name():
    decoys = tuple(Node("page", f"red-fox-{n}", f"p{n}") for n in range(5))
    tree = Node("document", None, "d", {}, (*decoys, Node("page", "red-fox", "wanted")))
    assert Describer(tree).by_name(tree.children[-1]) is None
    assert Describer(tree).by_name(tree.children[0]) == 'the page named "red-fox-0"'


def test_the_number_of_targets_is_not_confounded_with_depth():
    assert tally(steps_of("Q"), "targets", "reach") == {"2-3/2": 15, "4-6/2": 15, "7+/2": 15}
    assert tally(steps_of("Q"), "edit") == {"set-attribute": 23, "remove-node": 22}
    assert all("at any depth" in step.instruction for step in steps_of("Q"))


def test_each_bucket_has_eight_value_copies_and_seven_name_copies():
    counts = Counter((task.tags["bucket"], task.steps[0].tags["kind"]) for task in corpus("U"))
    assert counts == {
        (b, kind): n for b in ("xl", "xxl", "xxxl") for kind, n in (("value", 8), ("structure", 7))
    }


def test_follow_ups_have_six_fillers_between_the_insert_and_the_return():
    assert tally(corpus("G"), "bucket") == {"s": 20, "m": 20}
    assert {" ".join(s.tags.get("filler", s.tags["kind"]) for s in task.steps) for task in corpus("G")} == {
        "insert 1 2 3 4 5 6 final"
    }


@pytest.mark.parametrize(("study", "sessions", "length", "back"), [("K", 20, 12, 51), ("S", 10, 36, 114)])
def test_sessions_cycle_the_kinds_and_refer_back_about_as_often_as_the_original(
    study, sessions, length, back
):
    assert tally(corpus(study), "bucket") == {"l": sessions / 2, "xl": sessions / 2}
    cycle = ["set-attribute", "set-name", "remove-node", "insert-node", "move-node"] * 8
    assert [step.tags["edit"] for step in steps_of(study)] == cycle[:length] * sessions
    assert list(tally(steps_of(study), "third").values()) == [sessions * length / 3] * 3
    assert tally(steps_of(study), "reference_back")["true"] == pytest.approx(back, rel=0.3)


def test_a_move_always_changes_parent():
    for task in corpus("K"):
        for step, trees in zip(task.steps, pairwise(task.states()), strict=True):
            if isinstance(edit := step.edits[0], Move):
                assert len({tree.trail(edit.id)[-2].id for tree in trees}) == 2


def test_x_has_48_follow_ups_and_undo_restores_the_models_own_value():
    assert tally(corpus("X"), "bucket") == {"l": 7, "xl": 5}
    for task in corpus("X"):
        places = {n: step.tags["anaphora"] for n, step in enumerate(task.steps, 1) if step.follows}
        assert places == {3: "amend", 6: "repeat", 9: "undo", 12: "amend"}
        last = task.steps[7].edits[0]
        assert task.steps[8].edits == (RestoreAttribute(last.id, last.key),)
        assert list(task.states())[9] == list(task.states())[7]


def test_callbacks_have_the_original_counts():
    assert tally(steps_of("T"), "callback") == {"-": 160, "fact": 40, "rule": 40}
    assert tally(steps_of("W"), "callback") == {"-": 360, "fact": 36, "rule": 36}
    assert tally(corpus("W"), "bucket") == {"l": 7, "xl": 5}


def test_ws_key_obeys_its_standing_rule_and_its_correction():
    for task in corpus("W"):
        edits = [step.edits[0] for step in task.steps]
        added = [e for e in edits if isinstance(e, Insert) and e.node.type == "text-atom"]
        assert [edit.node.attributes["textStyle"] for edit in added] == ["small-caps"] * 3
        restyled = {e.id for e in edits if isinstance(e, SetAttribute) and e.key == "textStyle"}
        assert not restyled & {edit.creates for edit in added}
        (campaign, sponsor, _), [retracted] = task.steps[-1].data.values()
        assert [edits[n - 1].name for n in (7, 27, 32)] == [campaign, sponsor, campaign]
        assert retracted in task.steps[0].instruction and retracted not in task.steps[5].notes[0].text


def test_a_stand_in_never_takes_an_id_of_the_document():
    tree = corpus("K")[0].tree
    document = Node(tree.type, None, "new-4", {}, tree.children)
    [task] = generate("K", Source(PAGES, 1, (document,)), count=1)
    assert task.steps[3].edits[0].creates == "new-new-4"


@pytest.mark.parametrize("name", TOPICS)
def test_a_topics_keywords_are_its_own(name):
    topic = TOPICS[name]
    others = [sentence for other in TOPICS.values() if other is not topic for sentence in other.sentences]
    keywords = set(topic.keywords)
    assert (len(keywords), len(set(topic.sentences))) == (5, 10)
    assert keywords <= rewrites.words_of(topic.thesis)
    assert all(keywords & rewrites.words_of(sentence) for sentence in topic.sentences)
    assert not keywords & rewrites.words_of(" ".join([*others, *WORDS]))
    assert not rewrites.words_of(topic.thesis) & rewrites.words_of(" ".join(PADDING))


def test_calibration_cannot_be_passed_by_position_or_length_alone():
    probes = list(rewrites.calibration(Source(PAGES, 7)))
    assert Counter(probe.kind for probe in probes) == {"known": 30, "identity": 10, "length": 10}
    known = [probe for probe in probes if probe.kind == "known"]
    assert 3 < sum(probe.expected == "win" for probe in known) < 27
    assert 3 < sum((len(p.pair.first) < len(p.pair.second)) == (p.expected == "win") for p in known) < 27
    for probe in probes[30:]:
        short, long = sorted([probe.pair.first, probe.pair.second], key=len)
        assert long.startswith(short)
        assert probe.expected == ("tie" if short == long else "win" if probe.pair.first == short else "loss")
