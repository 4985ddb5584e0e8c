"""From what a request asks to the edits that carry it out, or to the answer."""

from dataclasses import replace

from graftbench.core.canonical import Json, compact
from graftbench.reader import intents as to
from graftbench.reader.conversation import Conversation
from graftbench.reader.finder import Finder
from graftbench.reader.known_tree import Known
from graftbench.reader.language import read
from graftbench.reader.listed import listed_edits
from graftbench.reader.messages import short_hash
from graftbench.reader.prose import rewrite
from graftbench.reader.standing import written
from graftbench.reader.unsolved import Missing, Unparsed, Unsolved
from graftbench.trees.edits import Edit, Insert, Move, Remove, RemoveAttribute, SetAttribute, SetName
from graftbench.trees.node import Node


class Solver:
    """Works on the conversation's world, which ends up as the edits leave it."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._known_tree = conversation.known_tree
        self._outline: dict[tuple[str, ...], Known] = {}
        self.finder = Finder(conversation)
        self.edits: list[Edit] = []
        self.anchors: dict[int, str] = {}
        """For an insert or a move, by its index in `edits`: the sibling that it goes before, if any."""
        self.answer: str | None = None
        self.doubt: Unsolved | None = None
        """Why the edits, each of them asked for, may not be all that was asked for."""

    def solve(self) -> None:
        """Raises Stuck."""
        turn = self._conversation.turn
        # An answer that spells out the edit takes the place of the request.
        instruction = turn.clarification if read(turn.clarification).actions else turn.instruction
        reading = read(instruction)
        if reading.unread or not (reading.actions or reading.declarations):
            raise Unparsed(reading.unread[0] if reading.unread else instruction or "an empty request")
        for action in reading.actions:
            if isinstance(action, to.Question):
                self.answer = self._answer(action)
            else:
                for edit in self._edits(action):
                    self._make(edit)

    def _edits(self, action: to.Action) -> list[Edit]:
        match action:
            case to.Set(target, key, value):
                return [SetAttribute(id, key, self._value(value, key)) for id in self._targets(target)]
            case to.Unset(target, key):
                return [RemoveAttribute(id, key) for id in self._targets(target)]
            case to.Rename(target, value):
                return [SetName(self.finder.id(target), _as_text(self._value(value, None)))]
            case to.Delete(target):
                # Last first, so that no node goes before one inside it.
                return [Remove(id) for id in reversed(self._targets(target))]
            case to.Listed():
                return listed_edits(action, self._conversation)
            case to.Add(type, place, details):
                parent, index = self._place(place, None)
                return [Insert(parent, index, self._new_node(type, details, self._known_tree.node(parent)))]
            case to.Relocate(target, place):
                id = self.finder.id(target)
                return [Move(id, *self._place(place, id))]
            case to.Rewrite(target, key, goal):
                return [SetAttribute(self.finder.id(target), key, rewrite(_as_text(self._value(goal, key))))]
            case to.Write(target):
                id, settings = self.finder.id(target), written(self._conversation.system.text, action)
                return [SetAttribute(id, key, value) for key, value in settings.items()]
            case to.Outlined():
                return self._build(action)
            case to.Repeat(target):
                return self._repeat(target)
            case _:
                return self._undo()

    def _make(self, edit: Edit) -> None:
        if isinstance(edit, Move | Remove) and (node := self._known_tree.nodes.get(edit.id)):
            into_itself = isinstance(edit, Move) and any(inner.id == edit.parent for inner in node.walk())
            if node.parent is None or into_itself:
                raise Missing(f'a way to {edit.kind.split("-")[0]} "{node.id}" that leaves a tree')
        if isinstance(edit, Insert | Move):
            siblings = self._siblings(
                self._known_tree.node(edit.parent), edit.id if isinstance(edit, Move) else None
            )
            if edit.index > len(siblings):
                raise Missing(f'a position {edit.index + 1} under "{edit.parent}"')
            if edit.index < len(siblings):
                self.anchors[len(self.edits)] = siblings[edit.index].id
        self.edits.append(edit)
        self._known_tree.apply(edit)

    def _targets(self, target: to.Reference | to.Every) -> list[str]:
        if isinstance(target, to.Reference):
            return [self.finder.id(target)]
        nodes, gap = self.finder.inside(self.finder.node(target.within), self.finder.type(target.type))
        if gap and not nodes:
            raise gap
        self.doubt = gap or self.doubt
        self.finder.found += [node.id for node in nodes]
        return [node.id for node in nodes]

    def _value(self, value: to.Value, key: str | None) -> Json:
        """The value for an attribute, or with no key for a name."""
        if isinstance(value, to.Given):
            return value.value
        if isinstance(value, to.Recalled):
            system = self._conversation.system
            return self._conversation.notes.recall(value.subject, system.text.replace(system.memo, ""))
        match read(self._conversation.turn.clarification).declarations:
            case [to.Fact(value=to.Given(told))]:
                return told
        return _held(self.finder.node(value.source), key)

    def _place(self, place: to.Place, moved: str | None) -> tuple[str, int]:
        node = self.finder.node(place.node)
        if place.side is None:
            return node.id, len(self._siblings(node, moved)) if place.index is None else place.index
        if node.parent is None or node.id == moved:
            raise Missing(f'a place {place.side} "{node.id}"')
        return node.parent.id, self._siblings(node.parent, moved).index(node) + (place.side == "after")

    def _siblings(self, parent: Known, moved: str | None) -> list[Known]:
        return [child for child in parent.all_children() if child.id != moved]

    def _new_node(self, said_type: str, details: to.Details, parent: Known | None = None) -> Node:
        type, notes = self.finder.type(said_type), self._conversation.notes
        if notes.unread:
            self.doubt = Unparsed(notes.unread[0])
        attributes = {key: self._value(value, key) for key, value in details.settings.items()}
        for ruled, key, value in notes.rules_under(parent):
            if self.finder.type(ruled) == type:
                attributes.setdefault(key, value)
        name = _as_text(self._value(details.name, None)) if details.name else None
        return Node(type, name, self._fresh_id(), attributes)

    def _fresh_id(self) -> str:
        """Drawn from the request, so that it differs from those that earlier steps gave to hidden nodes."""
        turn = self._conversation.turn
        seed = f"{turn.instruction} {turn.shown} {len(self.edits)}"
        while (seed := f"r{short_hash(seed)}") in self._known_tree.nodes:
            pass
        return seed

    def _build(self, line: to.Outlined) -> list[Edit]:
        node = self._new_node(line.type, line.details)
        if len(line.number) > 1:
            if (parent := self._outline.get(line.number[:-1])) is None:
                raise Unparsed(f"node {'.'.join(line.number)}, whose parent is not in the outline before it")
            self._make(Insert(parent.id, parent.count, node))
            self._outline[line.number] = parent.children[-1]
            return []
        if self._known_tree.root is None:
            self._known_tree.see({"type": node.type, "id": node.id})
        root = self._outline[line.number] = self._known_tree.top()
        edits: list[Edit] = [Remove(child.id) for child in root.all_children()]
        edits += [
            RemoveAttribute(root.id, key) for key in root.all_attributes() if key not in node.attributes
        ]
        edits += [SetAttribute(root.id, key, value) for key, value in node.attributes.items()]
        return edits if node.name is None else [*edits, SetName(root.id, node.name)]

    def _repeat(self, target: to.Reference) -> list[Edit]:
        changes, edits = self._conversation.last_edit(), list[Edit]()
        for change in changes:
            if change.id != changes[0].id or change.edit is None or isinstance(change.edit, Insert | Move):
                raise Missing("a last edit that can be made to another node")
            edits.append(replace(change.edit, id=self.finder.id(target)))
        return edits

    def _undo(self) -> list[Edit]:
        undos = [change.undo for change in reversed(self._conversation.last_edit())]
        if None in undos:
            raise Missing("what the last edit replaced")
        return [undo for undo in undos if undo]

    def _answer(self, question: to.Question) -> str:
        node = self.finder.node(question.node) if question.node else self._known_tree.top()
        match question.about:
            case "child-count":
                return str(node.count)
            case "attribute":
                return _as_text(_held(node, question.term))
            case "child-type":
                if question.index >= node.count:
                    raise Missing(f'a child {question.index + 1} of "{node.id}"')
                return node.all_children()[question.index].type
            case "type-count":
                type = self.finder.type(question.term)
                nodes, gap = self.finder.inside(node, type)
                if gap:
                    raise gap
                return str(len(nodes) + (question.node is None and node.type == type))


def _held(node: Known, key: str | None) -> Json:
    if key is None and node.name is not None:
        return node.name
    if key is not None and key in node.all_attributes():
        return node.all_attributes()[key]
    raise Missing(f'the {key or "name"} of "{node.id}"')


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else compact(value)
