"""Calls of one tool that replaces text, as in Anthropic's text editor.

As there, `old_str` must occur exactly once, to the character; `new_str` may be left out; and the result shows
the lines around the change. Other arguments, such as that editor's `path`, are passed over.
"""

import re
from collections.abc import Sequence
from itertools import islice

from graftbench.core.canonical import Json, compact
from graftbench.core.editions import Edition
from graftbench.trees.edits import Inapplicable
from graftbench.trees.express import Call
from graftbench.trees.formats import MAX_TEXT
from graftbench.trees.issues import Rejected, clip, quote
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import Answered, Draft, KnownEdit, ReplyFormat, Target
from graftbench.trees.text_edits import replacements, several_matches

_NAME = "str_replace"
_TOOL = {
    "type": "function",
    "function": {
        "name": _NAME,
        "description": "Replace one piece of the tree's text with another.",
        "parameters": {
            "type": "object",
            "properties": {
                "old_str": {
                    "type": "string",
                    "description": "The text to replace, exactly, with its whitespace. It must occur once.",
                },
                "new_str": {"type": "string", "description": "The text that takes its place."},
            },
            "required": ["old_str", "new_str"],
        },
    },
}
_SNIPPET_LINES = 4
_LONGEST_SNIPPET = 16_000


class StrReplace(ReplyFormat):
    name = "str-replace"
    title = "str_replace"
    closing = "Reply by calling str_replace."
    instructions = """\
## Your reply: calls of str_replace
Edit the text of the tree by calling str_replace. Its old_str must occur in just one place, exactly as it is \
written, so include enough text around the change, such as the node's id. Each call acts on the text that \
earlier calls left, and a call that fails changes nothing. To move a node, delete it with one call and add \
it with another.
The edited text must be a valid tree. Keep every existing id, and give each new node an id that is not in \
use. When the request is carried out, reply with the one word DONE.
"""
    rejection = "The tree is now invalid"
    retry = "Your calls so far still stand. Repair the text with further calls."
    needs_whole_tree = True
    quotes_text = True
    calls_tools = True

    def tools(self, edition: Edition) -> tuple[dict[str, Json], ...]:
        return (_TOOL,)

    def draft(self, target: Target, earlier: Draft | None = None) -> Draft:
        return _TextDraft(target)

    def write(self, known: KnownEdit, target: Target) -> str:
        calls = self.next_calls(known, target, ())
        return "\n".join(f"Call {name} with {compact(arguments)}." for name, arguments in calls)

    def next_calls(self, known: KnownEdit, target: Target, answered: Sequence[Answered]) -> list[Call]:
        if any(result.get("ok") is not True for _, result in answered):
            raise Inapplicable(f"a way round the failure of {_NAME}")
        pairs = list(replacements(target.text, target.text_after(known)))[len(answered) :]
        return [(_NAME, {"old_str": old, "new_str": new}) for old, new in pairs if old != new]


class _TextDraft:
    def __init__(self, target: Target) -> None:
        self._target, self._text = target, target.text
        self.touched = False

    def call(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        old, new = arguments.get("old_str"), arguments.get("new_str")
        if name != _NAME:
            return _failed(f"There is no tool {quote(name)}. Tools: {_NAME}.")
        if not (isinstance(old, str) and old and isinstance(new, str | None)):
            return _failed(f"{_NAME} needs the strings old_str, which cannot be empty, and new_str.")
        text, new = self._text, new or ""
        starts = [found.start() for found in islice(re.finditer(re.escape(old), text), 6)]
        lines = [text.count("\n", 0, start) for start in starts]
        if not starts:
            return _failed(
                "old_str does not occur in the text. Copy it exactly, with its whitespace.", "no-match"
            )
        if len(starts) > 1:
            [issue] = several_matches([line + 1 for line in lines], _NAME).issues
            return _failed(issue.message, issue.code)
        if len(text) + len(new) > MAX_TEXT:
            return _failed(f"The text would be longer than {MAX_TEXT:,} characters.", "too-large")
        self._text, self.touched = text.replace(old, new), True
        first, last = max(lines[0] - _SNIPPET_LINES, 0), lines[0] + new.count("\n") + _SNIPPET_LINES
        snippet = "\n".join(self._text.split("\n")[first : last + 1])
        return {"ok": True, "snippet": clip(snippet, _LONGEST_SNIPPET)}

    def retyped(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        """A server that reads calls in XML parses any text that happens to be JSON."""
        return {k: v if isinstance(v, str | None) else compact(v) for k, v in arguments.items()}

    def result(self) -> Node | Rejected:
        return self._target.parse(self._text)


def _failed(error: str, code: str = "bad-call") -> dict[str, Json]:
    return {"ok": False, "code": code, "error": error}
