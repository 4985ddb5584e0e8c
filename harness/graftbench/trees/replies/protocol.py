"""What a reply format knows. A format subclasses ReplyFormat, and states only where it differs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from graftbench.core.canonical import BadJson, Json, loads
from graftbench.core.editions import Edition
from graftbench.trees.edits import Edit, apply_edits
from graftbench.trees.express import Call
from graftbench.trees.formats import Format, parse, serialise
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node

Answered: TypeAlias = tuple[str, dict[str, Json]]
"""The name of a tool that was called, and its result."""


class Target(NamedTuple):
    """The tree that a reply edits, and how the model was shown it.

    A format over the document's text uses only `text`, `text_after` and `parse`.
    """

    tree: Node
    grammar: Grammar
    format: Format

    @property
    def text(self) -> str:
        """The whole document as the model is shown it."""
        return serialise(self.tree, self.grammar, self.format)

    def text_after(self, known: "KnownEdit") -> str:
        return self._replace(tree=known.after or apply_edits(self.tree, known.edits)).text

    def parse(self, text: str) -> Node | Rejected:
        """The tree that an edited `text` spells."""
        return parse(text, self.grammar, self.format, base=self.tree)


class KnownEdit(NamedTuple):
    """An edit to be written as a flawless reply, for a worked example or by the reader."""

    edits: Sequence[Edit]
    after: Node | None = None
    """The result, where the edits do not lead to it from the target, as when a tree is built anew."""
    anchors: Mapping[int, str] | None = None
    """Given where the target is only part of the tree: by edit, the sibling that its node goes before."""


class Draft(Protocol):
    """The document of one step, while a format's tools edit it."""

    @property
    def touched(self) -> bool:
        """Whether any call has worked."""

    def call(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        """The result, whose `ok` says whether it worked. No call raises, and a failed one changes nothing."""

    def retyped(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        """The arguments in their declared types, as far as they spell such values."""

    def result(self) -> Node | Rejected: ...


class ReplyFormat(Protocol):
    name: str
    """As an arm's `reply` gives it."""
    title: str
    """The words by which the reader knows it in `closing`, in lower case."""
    closing: str
    """The last sentence of each request."""
    instructions: str = ""
    """The template of its part of the system prompt, where no lab has briefs/prompts/reply/NAME.md."""
    rejection: str = "That reply was invalid"
    retry: str = "Nothing was applied. Send a complete new patch for the same tree."
    """A correction is `rejection`, the issues, and `retry`."""
    since: int = 2
    """The first edition that has it."""
    needs_whole_tree: bool = False
    """It cannot be written from a view."""
    needs_json: bool = False
    quotes_text: bool = False
    """It quotes the document's text, so each request must show that text."""
    edits_stored: bool = True
    """It can edit a document in an application's own format."""
    reads_whole_reply: bool = False
    """`apply` is given all of the reply but its reasoning, and not one block of it."""
    rewrites: bool = False
    """The reply is the result itself, and not a change to apply."""
    calls_tools: bool = False
    """The edit is made by calling `tools`, and the reply's text is not read."""
    response_format: dict[str, Json] | None = None
    """The schema that the server is to hold replies to."""

    def tools(self, edition: Edition) -> tuple[dict[str, Json], ...]:
        return ()

    def stored_tools(self, edition: Edition) -> tuple[dict[str, Json], ...]:
        """For a document in an application's own format."""
        return self.tools(edition)

    def is_well_formed(self, text: str, target: Target) -> bool:
        """Whether a block of a reply has this format's shape, right or wrong."""
        return False

    def apply(self, text: str, target: Target) -> Node | Rejected:
        """Of a format whose edit is in the reply's text."""
        raise TypeError(f'a "{self.name}" reply has no text to apply')

    def draft(self, target: Target, earlier: Draft | None = None) -> Draft:
        """Of a format that calls tools. `earlier` is the episode's last draft."""
        raise TypeError(f'a "{self.name}" reply calls no tools')

    def next_calls(self, known: KnownEdit, target: Target, answered: Sequence[Answered]) -> list[Call]:
        """The calls that a flawless editor makes next. Raises Inapplicable, naming what it lacks."""
        return []

    def write(self, known: KnownEdit, target: Target) -> str:
        """Raises Inapplicable where the format has no way to say it."""

    def anchored_ops(self, text: str, target: Target) -> Sequence[Json]:
        """A reply as the ops of an anchored patch, by which the reader follows it without the whole tree."""
        return ()


def json_in(text: str) -> Json:
    """None if the text is not JSON."""
    try:
        return loads(text)
    except BadJson:
        return None


def is_list_of_ops(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(op, dict) and "op" in op for op in value)
