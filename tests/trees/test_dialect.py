import json

import pytest

from graftbench import (
    Insert,
    Move,
    Node,
    Remove,
    SetAttribute,
    SetName,
    apply_edits,
    apply_patch,
    drift,
    find_nodes,
    parse,
    render_view,
    select_nodes,
)
from graftbench.core.editions import EDITIONS
from graftbench.trees.extraction import extract
from graftbench.trees.rfc6902 import apply_rfc6902
from graftbench.trees.tools import LiveTree
from graftbench.trees.views import expand_node
from tests.episode.script import GRAMMAR, TREE


def codes(result):
    return [] if isinstance(result, Node) else [issue.code for issue in result.issues]


def in_block(markup):
    return f'<div data-type="document"><p data-type="page"><b data-type="block">{markup}</b></p></div>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<!doctype html><!-- a > b --><X data-type=document data-title></x></span>\xa0", []),
        ('<div data-type="document"><p data-type="page"></div>', []),
        ('<div data-type="document"><p data-type="page"></p>', ["parse-failed"]),
        ('<div data-type="document"></div><div data-', ["parse-failed"]),
        ('<div DATA-TYPE="document"></div>', ["unknown-type"]),
        (
            '<div data-type="document" data-Title="a" class="b"></div>',
            ["unknown-attribute", "reserved-attribute"],
        ),
        ('Here: <div data-type="document">hi</div>', ["unexpected-text", "unexpected-text"]),
        ('<div data-type="document"></div>' * 2, ["invalid-root"]),
        ('<div data-type="page"></div>', ["invalid-root"]),
        ("", ["invalid-root"]),
        (in_block('<i data-type="image-atom"/><i data-type="image-atom"/>'), ["invalid-child"]),
        (
            in_block('<i data-type="text-atom" data-max-length="1_0">'),
            ["invalid-attribute-value", "missing-attribute"],
        ),
        (in_block('<i data-type="block" data-featured="True">'), ["invalid-attribute-value"]),
        (in_block('<i data-type="block">' * 100_000), ["too-large"]),
    ],
    ids=range(14),
)
def test_html_is_read_leniently_but_never_repaired(markup, expected):
    assert codes(parse(markup, GRAMMAR, "html")) == expected


def test_html_values_are_decoded_once_and_the_first_of_two_wins():
    tree = parse(
        "<a data-type='document' data-title='&amp;lt; &#65; &copy=1 &nope;' data-title=b></a>",
        GRAMMAR,
        "html",
    )
    assert tree.attributes == {"title": "&lt; A &copy=1 &nope;"}


def test_json_issues_come_in_the_dialects_order_with_their_paths():
    page = {
        "type": "text-atom",
        "name": "t",
        "id": "a",
        "extra": 1,
        "attributes": {"minLength": True, "x": 1},
    }
    issues = parse(
        json.dumps({"type": "document", "id": "a", "children": [page, "hi", None]}), GRAMMAR
    ).issues
    assert [(issue.code, issue.path) for issue in issues] == [
        ("reserved-attribute", "document > text-atom(t)"),
        ("duplicate-id", "document > text-atom(t)"),
        ("invalid-attribute-value", "document > text-atom(t)"),
        ("unknown-attribute", "document > text-atom(t)"),
        ("missing-attribute", "document > text-atom(t)"),
        ("invalid-child", "document"),
        ("unexpected-text", "document"),
        ("unknown-type", "document"),
    ]


def test_a_hopeless_reply_gets_a_bounded_list_of_issues():
    assert len(parse(json.dumps({"type": "document", "children": [None] * 10_000}), GRAMMAR).issues) == 50


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("NaN", "parse-failed"),
        ("1e999", "invalid-attribute-value"),
        ("true", "invalid-attribute-value"),
        ("[" * 100_000, "parse-failed"),
    ],
    ids=["nan", "infinite", "boolean", "deep"],
)
def test_a_number_is_finite_and_never_a_boolean(value, expected):
    patch = f'[{{"op": "set-attribute", "id": "t1", "key": "maxLength", "value": {value}}}]'
    assert codes(apply_patch(TREE, patch, GRAMMAR)) == [expected]


def test_a_patch_cannot_build_a_tree_past_the_depth_limit():
    def chain(length):
        return [
            {"op": "insert", "parentId": f"x{n - 1}" if n else "b1", "node": {"type": "block", "id": f"x{n}"}}
            for n in range(length)
        ]

    deepest = apply_patch(TREE, chain(61), GRAMMAR)
    assert codes(deepest) == []
    assert codes(apply_patch(TREE, chain(1200), GRAMMAR)) == ["too-large"]
    assert codes(apply_patch(deepest, [{"op": "move", "id": "b1", "parentId": "b2"}], GRAMMAR)) == [
        "too-large"
    ]
    assert not LiveTree(deepest, GRAMMAR).call("insertNode", {"parentId": "x60", "type": "block"})["ok"]


def test_a_new_id_that_collides_with_a_hidden_node_is_refused():
    patch = [{"op": "insert", "before": "t1", "node": {"type": "block", "id": "t3"}}]
    assert codes(apply_patch(TREE, patch, GRAMMAR)) == ["duplicate-id"]


BLOCKS = "/children/0/children"


@pytest.mark.parametrize(
    ("operations", "expected"),
    [
        ([{"op": "add", "path": "/attributes/title", "value": "a"}], "invalid-patch"),
        ([{"op": "replace", "path": "/name", "value": "a"}], "invalid-patch"),
        ([{"op": "move", "from": f"{BLOCKS}/0", "path": f"{BLOCKS}/2"}], "invalid-patch"),
        ([{"op": "remove", "path": f"{BLOCKS}/-1"}], "invalid-patch"),
        (
            [{"op": "copy", "from": f"{BLOCKS}/1/children/0", "path": f"{BLOCKS}/1/children/-"}],
            "duplicate-id",
        ),
        (
            [{"op": "add", "path": "/a", "value": 1}, {"op": "test", "path": "/a", "value": True}],
            "invalid-patch",
        ),
        ([{"op": "copy", "from": "/children", "path": "/children/-"}] * 60, "invalid-patch"),
        ([{"op": "replace", "path": "", "value": 3}], "invalid-root"),
    ],
)
def test_rfc_6902_follows_the_rfc(operations, expected):
    assert codes(apply_rfc6902(TREE, json.dumps(operations), GRAMMAR)) == [expected]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("insertNode", {"parentId": "p", "type": "text-atom"}),
        ("insertNode", {"parentId": "p", "type": "block", "index": -1}),
        ("insertNode", {"parentId": "p", "type": "block", "index": True}),
        ("insertNode", {"parentId": "p", "type": "block", "attributes": {"featured": 1}}),
        ("setAttribute", {"nodeId": "t1", "key": "toString", "value": "a"}),
        ("moveNode", {"nodeId": "t1", "newParentId": "b1", "index": 2}),
        ("moveNode", {"nodeId": "b1", "newParentId": "b1", "index": 0}),
        ("removeNode", {"nodeId": "d"}),
        ("removeNode", {"nodeId": ["t1"]}),
        ("insertNode", {"parentId": "p", "type": "block", "position": 0}),
        ("setName", None),
        ("shred", {}),
    ],
)
def test_a_failed_tool_call_changes_nothing(name, arguments):
    bench = LiveTree(TREE, GRAMMAR)
    assert bench.call(name, arguments)["ok"] is False
    assert bench.tree is TREE


def test_new_ids_only_rise_and_skip_those_of_the_start_tree():
    bench = LiveTree(apply_edits(TREE, [Insert("p", 0, Node("block", id="m2"))]), GRAMMAR)
    first = bench.call("insertNode", {"parentId": "p", "type": "block"})["nodeId"]
    for id in (first, "m2"):
        bench.call("removeNode", {"nodeId": id})
    assert [first, bench.call("insertNode", {"parentId": "p", "type": "block"})["nodeId"]] == ["m1", "m3"]


@pytest.mark.parametrize(
    ("reply", "artifact"),
    [
        ("Sure: ```json\r\n [1] \n``` or ```\n[2]```", "[1]"),
        ("\ufeff [1]\n", "[1]"),
        ("```[1]```", "```[1]```"),
        ("```json\n[1]", "```json\n[1]"),
    ],
)
def test_the_artifact_is_the_first_closed_fence_or_the_whole_reply(reply, artifact):
    assert extract(reply, bool, EDITIONS[1]).text == artifact


def test_positions_count_hidden_siblings():
    page = json.loads(render_view(TREE, ["b2"], GRAMMAR, positions=True))["children"][0]
    assert list(page) == ["type", "name", "id", "position", "children", "omittedChildren"]
    [block] = page["children"]
    assert block["position"] == 2
    assert list(block["children"][0].items())[3:] == [("position", 1), ("collapsed", True), ("childCount", 0)]


def test_expanding_a_node_shows_no_ancestor():
    assert expand_node(TREE, "t3", GRAMMAR) == (
        '<div data-type="text-atom" data-name="name-t3" id="t3" data-max-length="50"></div>\n'
    )


def test_search_ignores_ids_and_breaks_ties_in_reading_order():
    assert find_nodes(TREE, "b2") == []
    assert find_nodes(TREE, "RIGHT text", limit=3) == ["t1", "t2", "b2"]
    assert find_nodes(TREE, "right", keep_zero=True, limit=2) == ["b2", "d"]


def test_selection_needs_every_criterion():
    assert select_nodes(TREE, type="text-atom", within="b1", attributes={"maxLength": 50.0}) == ["t1", "t2"]
    assert select_nodes(TREE, within="b2") == ["t3"]
    assert select_nodes(TREE, within="ghost") == []


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ([], 0),
        ([SetName("t1", "wrong")], 0),
        ([SetAttribute("t3", "content", "x")], 1),
        ([Remove("b2")], 2),
        ([Move("t2", "b1", 0)], 1),
        ([Insert("b1", 0, Node("block"))], 1),
    ],
)
def test_drift_counts_what_changed_and_should_not_have(made, expected):
    assert drift(TREE, apply_edits(TREE, [SetName("t1", "right")]), apply_edits(TREE, made)) == expected
