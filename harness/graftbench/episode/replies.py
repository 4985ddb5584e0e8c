"""Reply formats: how a model's text becomes a tree, and how a known edit is written in each."""

from collections.abc import Sequence

from graftbench.core.canonical import BadJson, compact, loads
from graftbench.episode.arm import Arm
from graftbench.trees.edits import Edit, apply_edits
from graftbench.trees.express import as_patch, as_rfc6902, as_tool_calls
from graftbench.trees.formats import parse, serialise
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.node import Node
from graftbench.trees.patch import apply_patch
from graftbench.trees.reply import extract
from graftbench.trees.rfc6902 import apply_rfc6902
from graftbench.trees.validate import validate


def read_edit(text: str, tree: Node, arm: Arm, grammar: Grammar) -> Node | Rejected:
    """With mutation tools the text is never read: `tree` is then the state that the calls left."""
    match arm.reply:
        case "patch":
            return apply_patch(tree, extract(text), grammar)
        case "rfc6902":
            return apply_rfc6902(tree, extract(text), grammar)
        case "tree":
            return parse(extract(text), grammar, arm.show.format)
        case "tools":
            return validate(tree, grammar)


def write_edit(edits: Sequence[Edit], tree: Node, arm: Arm, grammar: Grammar) -> str:
    match arm.reply:
        case "patch":
            return compact(as_patch(tree, edits))
        case "rfc6902":
            return compact(as_rfc6902(tree, edits))
        case "tree":
            return serialise(apply_edits(tree, edits), grammar, arm.show.format).rstrip("\n")
        case "tools":
            return "\n".join(
                f"Call {name} with {compact(values)}." for name, values in as_tool_calls(tree, edits)
            )


def read_ids(text: str, tree: Node) -> tuple[str, ...] | Rejected:
    """A grounder's reply: a non-empty JSON array of ids that exist."""
    try:
        ids = loads(extract(text))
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
