"""A lab's own reply format. Its code is found by whoever loads the lab, and is never part of a run."""

from collections.abc import Callable
from typing import TypeAlias

from graftbench.core.errors import InputError
from graftbench.trees.edits import Inapplicable
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target

ApplyReply: TypeAlias = Callable[[str, str], str | Rejected]
"""From a reply and the document's text to the edited text."""


class OwnFormat(ReplyFormat):
    title = "format that your instructions describe"
    closing = f"Reply in the {title}."
    retry = "Nothing was applied. Send a complete new reply for the same tree."
    reads_whole_reply = True

    def __init__(self, name: str, apply: ApplyReply | None = None) -> None:
        self.name, self._apply = name, apply

    def apply(self, text: str, target: Target) -> Node | Rejected:
        if self._apply is None:
            raise InputError(f"Only replies/{self.name}.py can read these replies; run this in its lab.")
        edited = self._apply(text, target.text)
        return edited if isinstance(edited, Rejected) else target.parse(edited)

    def write(self, known: KnownEdit, target: Target) -> str:
        raise Inapplicable("a lab's own format only reads replies")
