"""References without ids. Each fits one node, and find_nodes finds that node from the reference's words."""

from collections import Counter
from collections.abc import Iterator

from graftbench import Node, compact, find_nodes

from . import wording
from .drafting import id_of, mentions


class Describer:
    """Each method gives the reference to a node of this tree, or None if that form will not do."""

    def __init__(self, tree: Node) -> None:
        self.tree = tree
        self._names = Counter((node.type, node.name) for node in tree.walk())

    def by_name(self, node: Node) -> str | None:
        unique = node.name is not None and self._names[node.type, node.name] == 1
        if unique and self._found(node, f"{node.name}"):
            return wording.say(wording.BY_NAME, type=node.type, name=node.name)
        return None

    def by_value(self, node: Node) -> str | None:
        for key, value in node.attributes.items():
            # In a lab's own documents a value can be an id, which the request must not say.
            if not isinstance(value, str | int | float) or value == node.id:
                continue
            peers = (n for n in self.tree.walk() if n.type == node.type and n is not node)
            if all(n.attributes.get(key) != value for n in peers) and self._found(
                node, f"{key} {compact(value)}"
            ):
                return wording.say(wording.BY_VALUE, type=node.type, key=key, value=value)
        return None

    def directly(self, node: Node) -> str | None:
        """The node's children are shown when it is found, so such a reference can name a destination."""
        if node is self.tree:
            return wording.say(wording.THE_ROOT, type=node.type)
        return self.by_name(node) or self.by_value(node)

    def by_rank(self, node: Node) -> str | None:
        """Only where the view of the parent settles the rank: no earlier sibling hides other nodes."""
        parent = self.tree.trail(id_of(node))[-2]
        earlier = parent.children[: [child.id for child in parent.children].index(node.id)]
        if any(sibling.children for sibling in earlier) or not (anchor := self.directly(parent)):
            return None
        rank = 1 + sum(sibling.type == node.type for sibling in earlier)
        return wording.say(wording.BY_RANK, ordinal=wording.ordinal(rank), type=node.type, parent=anchor)

    def describe(self, node: Node) -> str | None:
        """The first form that will do."""
        return self.directly(node) or self.by_rank(node)

    def _found(self, node: Node, words: str) -> bool:
        return node.id in find_nodes(self.tree, f"{node.type} {words}")


def check_reference(instruction: str, describer: Describer, node: Node) -> Iterator[str]:
    """What is wrong with the way that an instruction without ids points at this node."""
    # In a lab's own documents, the same text can also be a name or a value that has to be said.
    texts = (text for other in describer.tree.walk() for text in (other.name, *other.attributes.values()))
    if mentions(instruction, node.id) and node.id not in texts:
        yield f'the instruction gives the id "{node.id}"'
    reference = describer.describe(node)
    if reference is None:
        yield f'nothing singles out "{node.id}" in words that find_nodes can find it by'
    elif reference not in instruction:
        yield f'the instruction does not describe "{node.id}" as {reference}'
