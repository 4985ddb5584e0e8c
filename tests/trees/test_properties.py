import json
from dataclasses import replace
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from graftbench import (
    Insert,
    Move,
    Node,
    Rejected,
    Remove,
    SetAttribute,
    SetName,
    apply_edits,
    apply_patch,
    diff,
    equal_modulo,
    parse,
    render_view,
    serialise,
)
from graftbench.core.canonical import compact, loads
from graftbench.core.editions import NEWEST
from graftbench.trees.delta import from_delta, to_delta
from graftbench.trees.diff import edits_between
from graftbench.trees.express import as_patch, as_rfc6902, as_tool_calls
from graftbench.trees.rfc6902 import apply_rfc6902
from graftbench.trees.tools import LiveTree, mutation_tools
from tests.episode.script import GRAMMAR

TEXT = st.text("ab <>&\"'\\\n\r=/;#é\u2028😀", max_size=6) | st.sampled_from(
    ["&amp;", "&copy=1", "</div>", "-->"]
)
NUMBER = st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    st.none() | st.booleans() | NUMBER | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
VALUES = {"string": TEXT, "number": NUMBER, "boolean": st.booleans(), "json": JSON}


def leaf(draw, type, id):
    declared = GRAMMAR.types[type].attributes.items()
    values = {key: draw(VALUES[a.type]) for key, a in declared if a.required or draw(st.booleans())}
    return Node(type, draw(st.none() | TEXT), id, values)


@st.composite
def trees(draw):
    ids = count()

    def grow(type, depth):
        node, allowed = leaf(draw, type, f"n{next(ids)}"), GRAMMAR.types[type].children
        kinds = (
            draw(st.lists(st.sampled_from(allowed), min_size=depth < 2, max_size=3))
            if allowed and depth < 4
            else []
        )
        return replace(node, children=tuple(grow(kind, depth + 1) for kind in kinds))

    return grow("document", 0)


def an_edit(draw, tree, new_id="new"):
    nodes = list(tree.walk())
    node = draw(st.sampled_from(nodes))
    rules = GRAMMAR.types[node.type]
    key = draw(st.sampled_from(list(rules.attributes)))
    edits = [
        SetName(node.id, draw(TEXT)),
        SetAttribute(node.id, key, draw(VALUES[rules.attributes[key].type])),
    ]
    if rules.children:
        child = leaf(draw, draw(st.sampled_from(rules.children)), new_id)
        edits.append(Insert(node.id, draw(st.integers(0, len(node.children))), child))
    if node is not tree:
        rest = apply_edits(tree, [Remove(node.id)])
        parent = draw(
            st.sampled_from([n for n in rest.walk() if node.type in GRAMMAR.types[n.type].children])
        )
        edits += [Remove(node.id), Move(node.id, parent.id, draw(st.integers(0, len(parent.children))))]
    return draw(st.sampled_from(edits[::-1]))


@given(trees())
def test_both_formats_round_trip(tree):
    for format in ("json", "html"):
        assert parse(serialise(tree, GRAMMAR, format), GRAMMAR, format) == tree


@given(trees(), st.data())
def test_both_formats_agree_on_what_is_invalid(tree, data):
    ids = st.sampled_from(sorted(tree.ids()))
    stray = Node(data.draw(st.sampled_from(list(GRAMMAR.types))), id=data.draw(ids | st.just("fresh")))
    broken = apply_edits(tree, [Insert(data.draw(ids), 0, stray)])
    results = [parse(serialise(broken, GRAMMAR, format), GRAMMAR, format) for format in ("json", "html")]
    as_json, as_html = (
        [(i.code, i.path) for i in r.issues] if isinstance(r, Rejected) else r for r in results
    )
    assert as_json == as_html


@given(trees(), st.data())
def test_no_part_of_an_html_tree_is_valid(tree, data):
    text = serialise(tree, GRAMMAR, "html").rstrip()
    assert isinstance(parse(text[: data.draw(st.integers(0, len(text) - 1))], GRAMMAR, "html"), Rejected)


@given(trees(), st.data())
def test_a_patch_is_atomic(tree, data):
    before, edit = serialise(tree, GRAMMAR), an_edit(data.draw, tree)
    anchored = apply_patch(tree, [*as_patch(tree, [edit]), {"op": "remove", "id": "ghost"}], GRAMMAR)
    pointed = apply_rfc6902(tree, [*as_rfc6902(tree, [edit]), {"op": "remove", "path": "/ghost"}], GRAMMAR)
    assert (anchored.issues[0].op_index, pointed.issues[0].code) == (1, "invalid-patch")
    assert serialise(tree, GRAMMAR) == before


@given(trees(), st.data(), st.sampled_from(["minimal", "focused"]))
def test_every_visible_id_is_patchable(tree, data, mode):
    focus = data.draw(st.lists(st.sampled_from(sorted(tree.ids())), min_size=1, max_size=2))
    visible = Node.from_data(json.loads(render_view(tree, focus, GRAMMAR, mode=mode))).ids()
    assert visible >= set(focus)
    patched = apply_patch(tree, [{"op": "set-name", "id": id, "name": "seen"} for id in visible], GRAMMAR)
    assert {node.id for node in patched.walk() if node.name == "seen"} == visible


@given(trees(), st.data())
def test_one_edit_gives_one_tree_through_every_reply_format(tree, data):
    edits = [an_edit(data.draw, tree)]
    expected = apply_edits(tree, edits)
    assert apply_patch(tree, compact(as_patch(tree, edits)), GRAMMAR) == expected
    assert apply_rfc6902(tree, compact(as_rfc6902(tree, edits)), GRAMMAR) == expected
    for format in ("json", "html"):
        assert parse(serialise(expected, GRAMMAR, format), GRAMMAR, format) == expected
    bench = LiveTree(tree, GRAMMAR)
    assert all(bench.call(name, loads(compact(values)))["ok"] for name, values in as_tool_calls(tree, edits))
    assert equal_modulo(expected, bench.tree, tree.ids())


@given(trees(), st.data())
def test_what_changed_can_be_told_and_stored(tree, data):
    edited = tree
    for number in range(data.draw(st.integers(1, 6))):
        edited = apply_edits(edited, [an_edit(data.draw, edited, f"new{number}")])
    assert apply_edits(tree, edits_between(tree, edited)) == edited
    assert from_delta(json.loads(json.dumps(to_delta(edited, tree))), tree) == edited
    assert (not diff(tree, edited, tree.ids())) == equal_modulo(tree, edited, tree.ids())


@given(trees(), st.data())
def test_one_edit_is_told_as_at_most_one(tree, data):
    assert len(edits_between(tree, apply_edits(tree, [an_edit(data.draw, tree)]))) <= 1


FIELDS = [
    "op",
    "id",
    "key",
    "value",
    "name",
    "node",
    "before",
    "after",
    "parentId",
    "type",
    "attributes",
    "children",
    "path",
    "from",
    "nodeId",
    "index",
]
WORDS = [
    "insert",
    "move",
    "remove",
    "set-name",
    "set-attribute",
    "add",
    "copy",
    "test",
    "block",
    "n0",
    "n1",
    "n2",
    "/",
    "/children/0",
    "/children/-",
]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=5),
)


@given(trees(), st.lists(st.dictionaries(st.sampled_from(FIELDS), JUNK), max_size=3), st.data())
def test_no_reply_raises(tree, operations, data):
    named = [operation | {"op": data.draw(st.sampled_from(WORDS[:8]))} for operation in operations]
    text = json.dumps(named)
    results = [
        apply_patch(tree, text, GRAMMAR),
        apply_rfc6902(tree, text, GRAMMAR),
        parse(text[1:-1], GRAMMAR),
    ]
    assert all(isinstance(result, Node) or result.issues for result in results)
    for tool in mutation_tools(NEWEST):
        for operation in operations:
            assert "ok" in LiveTree(tree, GRAMMAR).call(tool["function"]["name"], operation)
