"""A tree stored against the one before it: the JSON form, with each unchanged subtree as its bare id."""

from dataclasses import replace

from graftbench.canonical import Json
from graftbench.trees.node import Node


def to_delta(tree: Node, base: Node) -> Json:
    known = {node.id: node for node in base.walk()}

    def encode(node: Node) -> Json:
        if node.id is not None and known.get(node.id) == node:
            return node.id
        data = replace(node, children=()).to_data()
        return data | {"children": list(map(encode, node.children))} if node.children else data

    return encode(tree)


def from_delta(data: Json, base: Node) -> Node:
    known = {node.id: node for node in base.walk()}

    def decode(item: Json) -> Node:
        if isinstance(item, str):
            return known[item]
        children = tuple(map(decode, item.get("children", ())))
        return Node(item["type"], item.get("name"), item.get("id"), item.get("attributes", {}), children)

    return decode(data)
