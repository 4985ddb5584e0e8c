"""Worked examples. A file gives a tree and edits; the replies are computed, in the arm's own format."""

from typing import NamedTuple

from graftbench.core.canonical import BadJson, Json, loads
from graftbench.core.errors import InputError
from graftbench.episode.tasks import Step
from graftbench.trees.edits import apply_edits, edit_from_data
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.validate import validate


class Examples(NamedTuple):
    tree: Node
    steps: tuple[Step, ...]
    """Independent of each other: each starts from `tree`."""


def read_examples(path: str, source: str, grammar: Grammar) -> Examples:
    where = f"briefs/prompts/{path}"

    def valid(tree: Node | Rejected) -> Node:
        if isinstance(tree, Rejected):
            issue = tree.issues[0]
            raise InputError(
                f"{where} does not fit the brief's grammar ({issue.path}: {issue.message.rstrip('.')}); "
                "write examples for your grammar under that path in your lab, or leave out carry.examples."
            )
        return tree

    try:
        data = loads(source)
        tree = valid(validate(data["tree"], grammar))
        steps = tuple(
            Step(
                str(one["request"]),
                tuple(map(edit_from_data, one["edits"])),
                focus=_listed(one.get("focus") or ()),
            )
            for one in data["examples"]
        )
        for step in steps:
            valid(validate(apply_edits(tree, step.edits).to_data(), grammar))
            if unknown := set(step.focus) - tree.ids():
                raise ValueError(f'there is no node "{min(unknown)}"')
    except BadJson as error:
        raise InputError(f"{where} is not plain JSON ({error}); take out any comment or fence.") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(
            f'{where}: {problem}; give a "tree", and "examples" that each have a "request" and "edits".'
        ) from None
    return Examples(tree, steps)


def _listed(ids: Json) -> tuple[str, ...]:
    return (ids,) if isinstance(ids, str) else tuple(ids)
