"""One order for a tree's keys, so that the order in which they were typed decides nothing."""

from dataclasses import replace

from graftbench.core.canonical import Json
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node


def with_keys_in_order(node: Node, grammar: Grammar) -> Node:
    """Attributes as the grammar declares them, and the keys inside json values by name."""
    given = node.attributes
    attributes = {key: sorted_keys(given[key]) for key in grammar.types[node.type].attributes if key in given}
    children = tuple(with_keys_in_order(child, grammar) for child in node.children)
    return replace(node, attributes=attributes, children=children)


def sorted_keys(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: sorted_keys(value[key]) for key in sorted(value)}
    return list(map(sorted_keys, value)) if isinstance(value, list) else value
