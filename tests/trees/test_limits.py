"""Replies that are huge, deep or odd. Each would take minutes, or raise, on a careless parser."""

import json

import pytest

from graftbench import Node, Rejected, apply_patch, parse, serialise
from graftbench.trees.extraction import extract
from graftbench.trees.replies.protocol import json_in
from graftbench.trees.rfc6902 import apply_rfc6902
from tests.episode.script import GRAMMAR, TREE

LONG = 200_000
ROOT = '<div data-type="document"'


@pytest.mark.parametrize(
    "text",
    [
        "<" * LONG,
        "<a " * LONG,
        "<!--" * LONG,
        "<a" + " " * LONG,
        '<a b="' + "&#" * LONG,
        "&#" + "9" * LONG,
        "<a></a>" * LONG,
        "[" * LONG,
        '{"type":' * LONG,
        "9" * LONG,
        "`" * LONG,
        "```" + "a" * LONG,
        " " * 4_000_001 + "x",
        "\ud800\x00\x1b[2J",
        f'{ROOT} data-{"x" * LONG}="1" id="{"x" * LONG}" data-name="{"x" * LONG}"></div>',
        json.dumps({"type": "document", "children": [{"type": "x" * 5000, "name": "y" * 5000}] * 100}),
        json.dumps([{"op": "remove", "id": "x" * LONG, "path": "/" + "9" * LONG}]),
        json.dumps([{}] * 2501),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_a_hostile_reply_is_rejected_in_few_words(text):
    artifact = extract(text, lambda block: json_in(block) is not None).text
    for result in (
        parse(text, GRAMMAR),
        parse(text, GRAMMAR, "html"),
        apply_patch(TREE, artifact, GRAMMAR),
        apply_rfc6902(TREE, artifact, GRAMMAR),
    ):
        assert isinstance(result, Rejected)
        assert 1 <= len(result.issues) <= 50
        assert all(len(issue.message) <= 400 and len(issue.path) <= 400 for issue in result.issues)


@pytest.mark.parametrize("format", ["json", "html"])
@pytest.mark.parametrize(("levels", "valid"), [(64, True), (65, False)])
def test_both_formats_have_the_same_depth_limit(format, levels, valid):
    node = Node("block")
    for type in [*["block"] * (levels - 3), "page", "document"]:
        node = Node(type, children=(node,))
    result = parse(serialise(node, GRAMMAR, format), GRAMMAR, format)
    assert (result if valid else result.issues[0].code) == (node if valid else "too-large")


def test_a_patch_shares_what_it_does_not_touch_and_nothing_of_the_callers():
    value = ["map"]
    node = {"type": "widget-slot", "id": "w", "attributes": {"allowedWidgetIds": value}}
    patch = [{"op": "insert", "parentId": "p", "node": node}, {"op": "set-name", "id": "t1", "name": "x"}]
    patched = apply_patch(TREE, patch, GRAMMAR)
    value.append("later")
    assert patched.find("w").attributes == {"allowedWidgetIds": ["map"]}
    assert all(patched.find(id) is TREE.find(id) for id in ("t2", "b2"))


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ({"op": "insert", "parentId": "p", "node": {"type": "block", "stray": 1}}, "reserved-attribute"),
        ({"op": "insert", "parentId": "p", "node": {"type": "block", "id": 7}}, "invalid-attribute-value"),
        ({"op": "insert", "parentId": "p", "node": {"type": "block", "children": [None]}}, "unknown-type"),
        ({"op": "insert", "parentId": "p", "node": {"type": "block", "children": {}}}, "invalid-child"),
        ({"op": "insert", "parentId": "p", "before": None, "node": {"type": "block"}}, "invalid-patch"),
        ({"op": "set-attribute", "id": "t1", "key": "content", "value": None}, "invalid-attribute-value"),
        ({"op": "remove-attribute", "id": "t1", "key": "toString"}, "invalid-patch"),
        ({"op": ["remove"], "id": "t1"}, "invalid-patch"),
    ],
)
def test_nothing_odd_in_an_op_is_dropped_or_coerced(op, code):
    assert [issue.code for issue in apply_patch(TREE, [op], GRAMMAR).issues] == [code]


def test_a_node_can_be_moved_out_of_one_that_is_then_removed():
    patch = [{"op": "move", "id": "t1", "parentId": "b2"}, {"op": "remove", "id": "b1"}]
    renames = [[*patch, {"op": "set-name", "id": id, "name": "x"}] for id in ("t1", "t2")]
    moved, gone = (apply_patch(TREE, ops, GRAMMAR) for ops in renames)
    assert (moved.find("b2").children[-1].name, gone.issues[0].op_index) == ("x", 2)
