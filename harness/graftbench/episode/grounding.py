"""The reply of a grounder, which names the nodes that a request is about."""

from graftbench.core.canonical import BadJson, compact, loads
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import json_in


def is_list_of_ids(text: str) -> bool:
    ids = json_in(text)
    return isinstance(ids, list) and all(isinstance(id, str) for id in ids)


def read_ids(text: str, tree: Node) -> tuple[str, ...] | Rejected:
    """A non-empty JSON array of ids that exist."""
    try:
        ids = loads(text)
    except BadJson as error:
        problem = f"the reply is not JSON ({error})"
    else:
        known = tree.ids()
        if not (isinstance(ids, list) and ids and all(isinstance(id, str) for id in ids)):
            problem = "the reply must be an array of one or more id strings"
        elif unknown := [id[:80] for id in ids if id not in known]:
            problem = f"no node has these ids: {compact(unknown[:10])}"
        else:
            return tuple(dict.fromkeys(ids))
    return Rejected((Issue("invalid-grounding", problem, "(ids)"),))
