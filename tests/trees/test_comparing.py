"""The comparisons skip shared subtrees. Here they meet plain definitions, on trees changed in every way."""

import json
from dataclasses import replace
from itertools import count

from graftbench import (
    Insert,
    Move,
    Node,
    Remove,
    Rng,
    SetAttribute,
    apply_edits,
    changed_ids,
    diff,
    drift,
    equal_modulo,
)
from graftbench.trees.delta import from_delta, to_delta
from graftbench.trees.diff import edits_between
from tests.episode.script import TREE


def grown(rng, ids, depth):
    children = tuple(grown(rng, ids, depth - 1) for _ in range(rng.between(0, 3) if depth else 0))
    return Node("block", rng.choice([None, "a"]), None if rng.chance(0.1) else f"n{next(ids)}", {}, children)


def changed(rng, ids, tree):
    for _ in range(rng.between(1, 5)):
        *above, node = tree.trail(rng.choice(sorted(tree.ids())))
        if not above or above[-1].id is None or rng.chance(0.2):
            edit = SetAttribute(node.id, "a", rng.choice([1, True, [1]]))
            tree = apply_edits(tree, [rng.choice([edit, Insert(node.id, 0, grown(rng, ids, 1))])])
            continue
        rest = apply_edits(tree, [Remove(node.id)])
        parent = rng.choice([rest.find(above[-1].id), rest.find(rng.choice(sorted(rest.ids())))])
        altered = [
            replace(node, **change) for change in ({}, {}, {"name": None}, {"type": "x"}, {"id": None})
        ]
        wrapped = Node("block", None, f"n{next(ids)}", {}, (node,))
        new = rng.choice([*altered, wrapped, *node.children[:1]])
        tree = apply_edits(rest, [Insert(parent.id, rng.between(0, len(parent.children)), new)])
    return tree


def cases():
    for seed in range(400):
        rng, ids = Rng(seed), count()
        tops = tuple(replace(grown(rng, ids, 3), id=f"top{n}") for n in range(2))
        base = Node("document", None, "root", {}, tops)
        one, other = changed(rng, ids, base), changed(rng, ids, base)
        yield base, one, Node.from_data(other.to_data()) if seed % 2 else other


def signatures(tree, setting):
    found = {tree.id: (json.dumps([tree.type, tree.name, tree.attributes]), setting(None, tree))}
    for parent in tree.walk():
        for node in parent.children:
            found[node.id] = json.dumps([node.type, node.name, node.attributes]), setting(parent, node)
    return found


def differing(base, tree, setting):
    was, now = signatures(base, setting), signatures(tree, setting)
    return {id for id in base.ids() if was[id] != now.get(id)}


def test_drift_and_changed_ids_are_what_their_definitions_say():
    for base, expected, actual in cases():
        source = base.ids()

        def among_source(parent, node, source=source):
            if parent is None or node.id not in source:
                return None
            rank = [child.id for child in parent.children if child.id in source].index(node.id)
            return parent.id if parent.id in source else "new", rank

        def raw(parent, node):
            place = parent and (parent.id, [child.id for child in parent.children].index(node.id))
            return place, [child.id for child in node.children]

        new = [sum(node.id not in source for node in tree.walk()) for tree in (expected, actual)]
        stray = differing(base, actual, among_source) - differing(base, expected, among_source)
        assert drift(base, expected, actual) == len(stray) + abs(new[0] - new[1])
        assert changed_ids(base, actual) == differing(base, actual, raw)
        assert bool(diff(expected, actual, source)) != equal_modulo(expected, actual, source)


def test_any_change_can_be_told_as_edits_and_stored_as_a_delta():
    for base, *trees in cases():
        for tree in trees:
            assert apply_edits(base, edits_between(base, tree)) == tree
            restored = from_delta(json.loads(json.dumps(to_delta(tree, base))), base)
            assert json.dumps(restored.to_data()) == json.dumps(tree.to_data())


def test_a_move_is_one_edit_and_is_stored_by_reference():
    moved = Node.from_data(apply_edits(TREE, [Move("t1", "b2", 1)]).to_data())
    assert edits_between(TREE, moved) == [Move("t1", "b2", 1)]
    assert "maxLength" not in json.dumps(to_delta(moved, TREE))
    assert from_delta(to_delta(moved, TREE), TREE).find("t1") is TREE.find("t1")
