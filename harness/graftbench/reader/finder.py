"""From a description to the nodes that fit it, or to where they might be hidden."""

from collections.abc import Iterator

from graftbench.core.canonical import compact, same
from graftbench.reader.conversation import Conversation
from graftbench.reader.intents import Reference
from graftbench.reader.known_tree import Known
from graftbench.reader.unsolved import Missing, Unparsed


class Finder:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._known_tree = conversation.known_tree
        self._types = conversation.system.grammar.types
        self.found: list[str] = []
        """The id of every node that was referred to, or whose children were counted on the way to one."""

    def id(self, reference: Reference) -> str:
        """An id that the request gives is enough to edit by, unless the whole tree is known to lack it."""
        told = self._told(reference)
        if told is None or self._known_tree.whole:
            return self.node(reference).id
        self.found.append(told)
        return told

    def node(self, reference: Reference) -> Known:
        node = self._node(reference)
        self.found.append(node.id)
        return node

    def type(self, said: str) -> str:
        """The grammar's name for a type that may be capitalised, plural, or written with spaces."""
        if said in self._types or not self._types:
            return said
        plain = said.lower().replace(" ", "-")
        for type in self._types:
            if plain in (type.lower(), f"{type.lower()}s", f"{type.lower()}es"):
                return type
        raise Unparsed(f'"{said}", which is not a type of the grammar')

    def inside(self, container: Known, type: str) -> tuple[list[Known], Missing | None]:
        """The known nodes of a type below a container, and what may hide more."""
        nodes = [node for node in container.walk() if node.type == type and node is not container]
        closed = self._closed(container, type)
        if not closed:
            return nodes, None
        return nodes, Missing(
            f'what else is inside "{container.id}"',
            closed=tuple(node.id for node in closed),
            queries=tuple(node.query for node in closed),
        )

    def _told(self, reference: Reference) -> str | None:
        if not reference.last_edited:
            return reference.id
        ids = {change.id for change in self._conversation.last_edit()}
        if len(ids) > 1 or None in ids:
            raise Missing("which node of the last edit is meant")
        return ids.pop()

    def _node(self, reference: Reference) -> Known:
        if told := self._told(reference):
            if told not in self._known_tree.nodes:
                raise self._lost(reference, f'the node "{told}"')
            return self._known_tree.nodes[told]
        if reference.root:
            return self._known_tree.top()
        if reference.within and reference.rank is not None:
            container = self._node(reference.within)
            for rank, node in enumerate(self._in_order(container, self.type(reference.type))):
                if rank == reference.rank:
                    return node
            raise Missing(f'{reference.type} number {reference.rank + 1} inside "{container.id}"')
        if reference.label in self._known_tree.nodes:
            return self._known_tree.nodes[reference.label]
        return self._described(reference)

    def _described(self, reference: Reference) -> Known:
        type = self._type_of(reference)
        name = reference.label if reference.name is None else reference.name
        fitting = [node for node in self._known_tree.top().walk() if type in (None, node.type)]
        what = f"the {reference.type}"
        if name is not None:
            fitting = [node for node in fitting if node.name == name]
            what += f" named {compact(name)}"
        if reference.having:
            key, value = reference.having
            fitting = [
                n for n in fitting if n.attributes and key in n.attributes and same(n.attributes[key], value)
            ]
            what += f" whose {key} is {compact(value)}"
        if len(fitting) > 1:
            raise Missing(f"which of {len(fitting)} nodes is {what}")
        # A name or a value picks a node out. A type alone does so only if no other can be hidden.
        vague = name is None and not reference.having and self._closed(self._known_tree.top(), type)
        if vague or not fitting:
            raise self._lost(reference, what)
        return fitting[0]

    def _lost(self, reference: Reference, what: str) -> Missing:
        root = self._known_tree.top()
        type = self._type_of(reference) if reference.id is None or reference.type in self._types else None
        closed = self._closed(root, type)
        words = [word for word in (reference.name, reference.label) if word]
        if reference.having:
            words += [reference.having[0], compact(reference.having[1])]
            closed += [node for node in root.walk() if type in (None, node.type) and node.attributes is None]
        queries = (" ".join([type, *words] if type else words),) if words else ()
        return Missing(what, closed=tuple(node.id for node in closed), queries=queries)

    def _type_of(self, reference: Reference) -> str | None:
        return None if reference.type == "node" and "node" not in self._types else self.type(reference.type)

    def _in_order(self, container: Known, type: str) -> Iterator[Known]:
        """Stops with Missing at the first gap that could change the count."""
        if container.type in self._holders(type):
            self.found.append(container.id)
            for child in container.all_children():
                if child.type == type:
                    yield child
                yield from self._in_order(child, type)

    def _closed(self, container: Known, type: str | None) -> list[Known]:
        """The nodes whose unseen children could be, or hold, a node of this type."""
        holders = self._holders(type) if type and self._types else None
        return [
            node for node in container.walk() if not node.listed and (holders is None or node.type in holders)
        ]

    def _holders(self, type: str) -> set[str]:
        if not self._types:
            return {node.type for node in self._known_tree.nodes.values()}
        holders: set[str] = set()
        inner = {type}
        while inner := {name for name, t in self._types.items() if inner.intersection(t.children)} - holders:
            holders |= inner
        return holders
