"""One edit to each node of a list, where some are to be skipped and the request does not say which."""

from graftbench.core.canonical import compact
from graftbench.reader.conversation import Conversation
from graftbench.reader.intents import Listed
from graftbench.reader.unsolved import Missing
from graftbench.trees.edits import Edit, Remove, SetAttribute


def listed_edits(action: Listed, conversation: Conversation) -> list[Edit]:
    """A node is skipped on sight, or because feedback names it. Until there is feedback, all are tried."""
    known, types, turn = conversation.known_tree, conversation.system.grammar.types, conversation.turn

    def skipped(id: str, name: str) -> bool:
        if node := known.nodes.get(id):
            return (
                action.key is not None
                and node.type in types
                and action.key not in types[node.type].attributes
            )
        return known.whole or compact(id) in turn.feedback or f"({name}):" in turn.feedback

    kept = [id for id, name in action.nodes if not skipped(id, name)]
    if turn.feedback and len(kept) == len(action.nodes):
        raise Missing("which of the listed nodes to skip")
    return [Remove(id) if action.key is None else SetAttribute(id, action.key, action.value) for id in kept]
