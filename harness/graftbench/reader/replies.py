"""Edits, put in the form of reply that was asked for."""

from graftbench.trees.node import Node
from graftbench.trees.replies import KnownEdit, ReplyFormat, Target
from graftbench.trees.validate import validate


def fenced(text: str) -> str:
    # Backticks are escaped, because under edition 1's rule three in a value would close the fence.
    label, backtick = ("html", "&#96;") if text.startswith("<") else ("json", "\\u0060")
    return f"```{label}\n{text.replace('`', backtick)}\n```"


def written(format: ReplyFormat, known: KnownEdit, target: Target, *, bare: bool = True) -> str:
    """With `bare`, a reply under a schema has no fence."""
    # HTML cannot write a tree that breaks its grammar. JSON can, and the feedback then ends the attempt.
    if (
        known.after
        and target.format == "html"
        and not isinstance(validate(known.after, target.grammar), Node)
    ):
        target = target._replace(format="json")
    text = format.write(known, target)
    return text if format.reads_whole_reply or (format.response_format and bare) else fenced(text)
