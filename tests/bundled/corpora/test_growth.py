from collections import Counter
from statistics import mean, median

import pytest

from corpora.growth import BUCKETS, grow
from corpora.values import Values
from graftbench import Grammar, Node, Rng, Source
from graftbench.trees.validate import validate
from tests.bundled.corpora.helper import FORMS, PAGES, signup_form

# Measured on barkup-bench's trees: median nodes, levels, mean children of a parent.
ORIGINAL = {
    "xs": (5, {2, 3}, 1.8),
    "s": (20, {4}, 2.8),
    "m": (57, {5}, 3.2),
    "l": (131.5, {6}, 3.7),
    "xl": (290, {7}, 4.3),
    "xxl": (557, {8}, 4.5),
    "xxxl": (956, {9}, 5.1),
}


def forest(bucket, count, grammar=PAGES):
    values = Values(Source(grammar, 0))
    return [grow(Rng("forest", index), grammar, values, BUCKETS[bucket]) for index in range(count)]


def levels(node):
    return 1 + max(map(levels, node.children), default=0)


@pytest.mark.parametrize("bucket", BUCKETS)
def test_trees_have_the_shape_measured_on_the_original(bucket):
    trees = forest(bucket, 60 if len(bucket) < 3 else 20)
    sizes = [len(tree.ids()) for tree in trees]
    nodes = [node for tree in trees for node in tree.walk()]
    size, depths, children = ORIGINAL[bucket]
    assert BUCKETS[bucket].least <= min(sizes) and max(sizes) <= BUCKETS[bucket].most
    assert median(sizes) == pytest.approx(size, rel=0.1, abs=1)
    assert {levels(tree) for tree in trees} == depths
    assert mean(len(node.children) for node in nodes if node.children) == pytest.approx(children, rel=0.1)
    assert max(len(node.children) for node in nodes) <= BUCKETS[bucket].cap
    assert mean(node.name is not None for node in nodes) == pytest.approx(0.83, abs=0.04)


def test_types_are_mixed_as_in_the_original():
    nodes = [node for tree in forest("l", 60) for node in tree.walk()]
    shares = {type: count / len(nodes) for type, count in Counter(node.type for node in nodes).items()}
    original = {"block": 0.37, "image-atom": 0.27, "text-atom": 0.26, "widget-slot": 0.06, "page": 0.04}
    assert {type: shares[type] for type in original} == pytest.approx(original, abs=0.025)
    empty = mean(not node.children for node in nodes if node.type in ("page", "block"))
    assert empty == pytest.approx(0.36, abs=0.05)


def test_names_are_unique_and_ids_do_not_follow_reading_order():
    [tree] = forest("xxxl", 1)
    names = [node.name for node in tree.walk() if node.name]
    numbers = [int(node.id[1:]) for node in tree.walk()]
    assert len(set(names)) == len(names)
    assert numbers != sorted(numbers) == list(range(len(numbers)))


FLAT = Grammar.model_validate({"root": "list", "types": {"list": {"children": ["item"]}, "item": {}}})
NESTED = Grammar.model_validate({"root": "box", "types": {"box": {"children": ["box"]}}})


@pytest.mark.parametrize("grammar", [PAGES, FORMS, FLAT, NESTED])
@pytest.mark.parametrize("bucket", ["xs", "m", "xl"])
def test_any_grammar_grows_valid_trees_of_the_size(grammar, bucket):
    for tree in forest(bucket, 4, grammar):
        assert isinstance(validate(tree, grammar), Node)
        assert BUCKETS[bucket].least <= len(tree.ids()) <= BUCKETS[bucket].most


def test_a_root_that_may_have_no_children_is_refused():
    with pytest.raises(ValueError, match='"dot" may have no children'):
        forest("xs", 1, Grammar.model_validate({"root": "dot", "types": {"dot": {}}}))


def test_values_come_from_examples_then_documents_then_the_type():
    values, rng = Values(Source(FORMS, 0, (signup_form(),))), Rng("values")
    assert {values.draw(rng, "field", "input") for _ in range(40)} == {"text", "date", "email"}
    assert {values.draw(rng, "field", "width") for _ in range(40)} == {20, 40}
    assert {values.draw(rng, "field", "needed") for _ in range(40)} == {True, False}
    assert values.other(rng, "section", "legend", "You") != "You"
