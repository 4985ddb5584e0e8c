"""SEARCH/REPLACE blocks, as aider made them known.

As in aider, whatever stands between blocks (prose, fences, a file's name) is passed over, indentation may be
wrong, and a line of three dots in both halves skips unchanged lines. Unlike aider, which takes the first of
several matches, this reports them.
"""

import re
from itertools import groupby

from graftbench.trees.issues import Rejected, rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target
from graftbench.trees.text_edits import MAX_CHANGES, TOO_MANY, Lines, lines_of, replacements, text_of_lines

_SEARCH = re.compile(r"<{5,9} ?SEARCH>?")
_DIVIDER = re.compile(r"={5,9}")
_REPLACE = re.compile(r">{5,9} ?REPLACE")
_SHAPE = 'A block is a line "<<<<<<< SEARCH", old lines, "=======", new lines, and ">>>>>>> REPLACE".'

_Block = tuple[list[str], list[str]]


class SearchReplace(ReplyFormat):
    name = "search-replace"
    title = "search/replace blocks"
    closing = "Reply with the SEARCH/REPLACE blocks."
    instructions = """\
## Your reply: SEARCH/REPLACE blocks
Edit the text of the tree with one or more blocks of this form:

<<<<<<< SEARCH
whole lines, copied exactly from the text
=======
the lines that take their place
>>>>>>> REPLACE

The SEARCH lines must occur in just one place, so include enough lines around the change, such as the one \
with the node's id. Blocks are applied in order, and if one fails, none is applied. To move a node, delete \
it with one block and add it with another.
The edited text must be a valid tree. Keep every existing id, and give each new node an id that is not in \
use. Send the blocks and nothing else; a code fence around them is fine.
"""
    retry = "Nothing was applied. Send a complete new set of blocks for the same text."
    needs_whole_tree = True
    quotes_text = True
    reads_whole_reply = True

    def apply(self, text: str, target: Target) -> Node | Rejected:
        blocks = _blocks(text)
        if isinstance(blocks, Rejected):
            return blocks
        changes = [(n, piece) for n, block in enumerate(blocks, 1) for piece in _between_dots(block)]
        if len(changes) > MAX_CHANGES:
            return TOO_MANY
        document = Lines(lines_of(target.text))
        for number, (old, new) in changes:
            path = f"block {number}"
            if not "".join(old).strip():
                return rejected("no-match", "SEARCH is empty. Give the lines beside the change.", path)
            if not document.find(old):
                old = _without_blank_ends(old)
            if len(found := document.find(old)) != 1:
                return document.mismatch(old, path)
            document = document.replaced(found[0], len(old), new)
        return target.parse(text_of_lines(document.lines))

    def write(self, known: KnownEdit, target: Target) -> str:
        pairs = replacements(target.text, target.text_after(known))
        return "\n\n".join(f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE" for old, new in pairs)


def _blocks(reply: str) -> list[_Block] | Rejected:
    blocks: list[_Block] = []
    halves: list[list[str]] = []
    for line in lines_of(reply):
        marker = line.strip()
        if _SEARCH.fullmatch(marker):
            if halves:
                break
            halves = [[]]
        elif len(halves) == 1 and _DIVIDER.fullmatch(marker):
            halves.append([])
        elif len(halves) == 2 and (_REPLACE.fullmatch(marker) or _DIVIDER.fullmatch(marker)):
            blocks.append((_unfenced(halves[0]), _unfenced(halves[1])))
            halves = []
        elif halves:
            halves[-1].append(line)
    if halves:
        return rejected("parse-failed", f"This block is incomplete. {_SHAPE}", f"block {len(blocks) + 1}")
    return blocks or rejected("parse-failed", f"The reply has no block. {_SHAPE}", "(reply)")


def _unfenced(lines: list[str]) -> list[str]:
    is_fenced = len(lines) > 1 and lines[0].startswith("```") and lines[-1].strip() == "```"
    return lines[1:-1] if is_fenced else lines


def _between_dots(block: _Block) -> list[_Block]:
    """The block as it is, unless both halves have the same lines of dots."""
    old, new = (
        [None if dots else list(lines) for dots, lines in groupby(half, lambda line: line.strip() == "...")]
        for half in block
    )
    if None not in old or [piece is None for piece in old] != [piece is None for piece in new]:
        return [block]
    return [(before, after) for before, after in zip(old, new, strict=True) if before and after] or [block]


def _without_blank_ends(lines: list[str]) -> list[str]:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1]
