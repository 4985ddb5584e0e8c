import copy
import json

import pytest

from graftbench import Grammar, Rejected, apply_patch, from_stored, parse, render_view, serialise, to_stored
from graftbench.study.corpusfile.stored import Sample
from graftbench.study.lab.samples import survey
from graftbench.trees.documents.description import describe, read_description
from graftbench.trees.documents.sameness import differences
from graftbench.trees.rfc6902 import apply_rfc6902
from graftbench.trees.tools import LiveTree
from tests.trees.documents.editors import EDITORS

BOLD, ITALIC = {"type": "bold"}, {"type": "italic"}


def run(text, *marks):
    return {"type": "text", "text": text} | ({"marks": list(marks)} if marks else {})


def doc(*runs, level=1):
    heading = {"type": "heading", "attrs": {"level": level, "odd": None}, "content": [run("Plan")]}
    return {"type": "doc", "content": [heading, {"type": "paragraph", "content": list(runs)}]}


def link(**attrs):
    return {"type": "link", "attrs": {"href": "https://example.org", **attrs}}


def block(*spans, defs=(), key="b"):
    children = [{"_type": "span", "_key": k, "marks": list(marks), "text": text} for k, text, *marks in spans]
    return [{"_type": "block", "_key": key, "markDefs": list(defs), "children": children}]


def load(value, schema=None):
    grammar = survey([Sample("a", "a.json", value)]).grammar
    grammar = Grammar.model_validate(grammar.declared() | {"json_schema": schema})
    return from_stored(value, grammar, trusted=True), grammar


def compared(before, expected, actual):
    tree, grammar = load(before)
    wanted, found = (from_stored(value, grammar, tree, trusted=True) for value in (expected, actual))
    return differences(wanted, found, tree, grammar.format)


def issues(result):
    assert isinstance(result, Rejected)
    return [(issue.code, issue.path) for issue in result.issues]


@pytest.mark.parametrize("editor", EDITORS)
def test_a_document_comes_back_as_it_was_stored(editor):
    tree, grammar = load(EDITORS[editor])
    assert to_stored(tree, grammar) == EDITORS[editor]
    assert parse(serialise(tree, grammar), grammar) == tree
    if not grammar.format.table:
        assert json.dumps(to_stored(tree, grammar)) == json.dumps(EDITORS[editor])


@pytest.mark.parametrize(
    ("editor", "type", "text", "runs", "marks"),
    [
        ("slate", "type", "text", ("text",), {"bold", "link"}),
        ("contentful", "nodeType", "value", ("text",), {"bold", "link"}),
        ("mdast", "type", "value", ("text",), {"bold", "link"}),
        ("notion", "type", "text.content", ("text",), {"bold", "italic"}),
        ("blocknote", "type", "text", ("text",), {"bold"}),
        ("editorjs", "type", "data.text", (), set()),
        ("craft", "displayName", "props.text", (), set()),
        ("form", "type", "label", (), set()),
        ("outline", None, "title", (), set()),
    ],
)
def test_inference_finds_where_an_unknown_editor_keeps_things(editor, type, text, runs, marks):
    format = load(EDITORS[editor])[1].format
    assert (format.type, format.text[0], format.runs, set(format.marks)) == (type, text, runs, marks)
    stated = read_description("\n".join(f"- {line}" for line in describe(format, anchors=True)))
    assert (stated.marks, stated.children, stated.table) == (format.marks, format.children, format.table)


def test_how_text_is_cut_and_marks_are_ordered_makes_no_difference():
    before = doc(run("one two three"))
    expected = doc(run("one "), run("two", BOLD, ITALIC), run(" three"))
    actual = doc(
        run("on"), run("e "), run("t", ITALIC, BOLD), run("wo", BOLD, ITALIC), run(" three") | {"marks": []}
    )
    assert compared(before, expected, actual) == []
    assert compared(before, expected, doc(run("one"), run(" two", BOLD, ITALIC), run(" three")))
    assert compared(before, expected, doc(run("one "), run("two", BOLD), run(" three")))


def test_a_lost_or_changed_field_is_a_difference_even_if_it_was_null():
    before, expected = doc(run("one")), doc(run("two"))
    lost = copy.deepcopy(expected)
    del lost["content"][0]["attrs"]["odd"]
    assert compared(before, expected, lost) == ["/content/0/attrs/odd is absent, should be null"]
    assert compared(before, expected, doc(run("two"), level=2)) == [
        "/content/0/attrs/level is 2, should be 1"
    ]


def test_an_optional_field_is_free_on_a_new_link_and_must_be_kept_on_an_old_one():
    plain, blank = doc(run("one", link())), doc(run("one", link(target="_blank")))
    assert compared(doc(run("one")), plain, blank) == []
    assert compared(blank, doc(run("two", link(target="_blank"))), doc(run("two", link())))


def test_invented_keys_make_no_difference_and_old_ones_do():
    def linked(key, href="https://example.org", block_key="b"):
        definition = {"_key": key, "_type": "link", "href": href}
        return block((f"{key}1", "one "), (f"{key}2", "two", key), defs=[definition], key=block_key)

    before = block(("s", "one two"))
    assert compared(before, linked("x"), linked("y")) == []
    assert compared(before, linked("x"), linked("y", href="https://example.com"))
    assert compared(before, linked("x"), linked("x", block_key="c")) == ['/0/_key is "c", should be "b"']
    assert compared(before, block(("s", "one")), block(("t", "one")))


def test_anchors_are_shown_for_a_patch_and_never_stored():
    tree, grammar = load(doc(run("one")))
    assert '"_id": "n1"' in serialise(tree, grammar, anchors=True)
    ops = [
        {"op": "set-attribute", "id": "n1", "key": "level", "value": 2},
        {"op": "insert", "node": {"_id": "x", **run("two")}, "parentId": "n3"},
        {"op": "set-attribute", "id": "x", "key": "marks", "value": [BOLD]},
    ]
    assert to_stored(apply_patch(tree, ops, grammar), grammar) == doc(run("one"), run("two", BOLD), level=2)
    assert to_stored(tree, grammar) == doc(run("one"))


def test_a_view_has_the_focus_whole_and_counts_the_rest():
    tree, grammar = load(doc(run("one")))
    paragraph = {"_id": "n3", "type": "paragraph", "content": [{"_id": "n4", **run("one")}]}
    expected = {"_id": "root", "type": "doc", "content": [paragraph], "omittedChildren": 1}
    assert json.loads(render_view(tree, ["n3"], grammar)) == expected


def test_a_node_with_several_lists_is_added_to_by_the_lists_name():
    card = {"type": "AdaptiveCard", "body": [{"type": "TextBlock", "text": "Hello"}], "actions": []}
    tree, grammar = load(card)
    op = {"op": "insert", "node": {"type": "TextBlock", "text": "Bye"}, "parentId": "root"}
    assert "root/body, root/actions" in apply_patch(tree, [op], grammar).issues[0].message
    patched = apply_patch(tree, [op | {"parentId": "root/body"}], grammar)
    assert to_stored(patched, grammar) == card | {"body": [*card["body"], op["node"]]}


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ({"op": "move", "id": "n3", "parentId": "n4"}, "invalid-patch"),
        ({"op": "remove", "id": "root"}, "invalid-patch"),
        ({"op": "set-attribute", "id": "n1", "key": "type.x", "value": 1}, "invalid-patch"),
        ({"op": "set-attribute", "id": "n3", "key": "text", "value": "new"}, "unexpected-text"),
        ({"op": "set-attribute", "id": "n3", "key": "content", "value": ["new"]}, "invalid-child"),
        ({"op": "set-attribute", "id": "n4", "key": "text", "value": ""}, "missing-attribute"),
        ({"op": "insert", "node": run("loose"), "after": "n1"}, "invalid-child"),
        ({"op": "insert", "node": {"type": "para"}, "after": "n1"}, "unknown-type"),
        ({"op": "insert", "node": {"_id": "n2", **run("x")}, "after": "n4"}, "duplicate-id"),
    ],
)
def test_a_bad_op_is_an_issue(op, code):
    tree, grammar = load(doc(run("one")))
    assert issues(apply_patch(tree, [op], grammar))[0][0] == code


@pytest.mark.parametrize("text", ["{}", "[]", "[1]", "null", '{"type": "paragraph"}', '{"type": {}}'])
def test_what_is_not_a_document_is_rejected(text):
    assert issues(parse(text, load(doc(run("one")))[1]))[0][0] == "invalid-root"


def test_marks_that_are_no_list_are_invalid():
    tree, grammar = load(doc(run("Plain")))
    text = tree.children[1].children[0]
    op = {"op": "set-attribute", "id": text.id, "key": "marks", "value": {"type": "italic"}}
    assert [issue.code for issue in apply_patch(tree, [op], grammar).issues] == ["invalid-attribute-value"]


def test_a_failed_tool_call_changes_nothing():
    tree, grammar = load(doc(run("one")))
    live = LiveTree(tree, grammar)
    assert not live.call("moveNode", {"nodeId": "n1", "newParentId": "root", "index": 5})["ok"]
    assert live.tree is tree
    assert live.retyped("setAttribute", {"nodeId": "n1", "key": "attrs.level", "value": "2"})["value"] == 2


def test_nodes_keep_their_ids_through_a_reply_that_has_none():
    tree, grammar = load(doc(run("one")))
    ops = [
        {"op": "move", "from": "/content/0", "path": "/content/1"},
        {"op": "replace", "path": "/content/0/content/0/text", "value": "two"},
    ]
    assert [node.id for node in apply_rfc6902(tree, ops, grammar).walk()] == ["root", "n3", "n4", "n1", "n2"]


def test_the_schema_names_the_faulty_field_and_excuses_what_was_wrong_before():
    heading = {
        "properties": {"type": {"const": "heading"}, "attrs": {"properties": {"level": {"maximum": 6}}}}
    }
    paragraph = {"properties": {"type": {"const": "paragraph"}}, "required": ["attrs"]}
    branches = [{"$ref": "#/$defs/heading"}, paragraph]
    schema = {"properties": {"content": {"items": {"anyOf": branches}}}, "$defs": {"heading": heading}}
    tree, grammar = load(doc(run("one")), schema)

    assert not isinstance(apply_patch(tree, [{"op": "move", "id": "n3", "before": "n1"}], grammar), Rejected)
    assert issues(from_stored(doc(run("one"), level=7), grammar, tree)) == [
        ("schema", "/content/0/attrs/level")
    ]
    another = [{"op": "insert", "node": {"type": "paragraph"}, "after": "n3"}]
    assert issues(apply_patch(tree, another, grammar)) == [("schema", "/content/2")]


@pytest.mark.parametrize(
    ("node", "change", "said"),
    [
        ("t1", {"parent": "z1"}, "must be"),
        ("z1", {"nodes": ["gone"]}, "no node"),
        ("z1", {"nodes": ["c1"]}, "twice"),
    ],
)
def test_ids_of_a_table_that_make_no_tree_are_an_issue(node, change, said):
    tree, grammar = load(EDITORS["craft"])
    broken = EDITORS["craft"] | {node: EDITORS["craft"][node] | change}
    assert said in from_stored(broken, grammar, tree).issues[0].message
