"""Finding the answer in what a model wrote. Every reader of a reply comes through here."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from graftbench.core.canonical import trim
from graftbench.core.editions import NEWEST, Edition
from graftbench.trees.formats import MAX_TEXT
from graftbench.trees.reasoning import without_reasoning

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LENIENCIES = {
    "reasoning": "reasoning dropped",
    "fence": "unusual fence read",
    "later-block": "later block chosen",
    "tool-value": "tool value converted",
}
"""What a reply may need beyond the plainest reading, as outcomes record it and as reports say it."""

_PLAIN_OPENING = re.compile(r"```[A-Za-z]*\r?\n")
_ON_ONE_LINE = re.compile(r"[^`~]*+(```|~~~)[`~]*+ ?(?:[A-Za-z][\w+-]*+(?= ++[^`~]|[\[{<]))?(.+)\1")


class Extracted(NamedTuple):
    text: str
    leniencies: tuple[str, ...] = ()


def extract(reply: str, is_well_formed: Callable[[str], bool], edition: Edition = NEWEST) -> Extracted:
    """The reply without its reasoning, or else the last fenced block of it that is well-formed.

    `is_well_formed` looks at shape alone, so the expected answer plays no part. Nothing is repaired: if no
    block is well-formed, the longest closed one stands, so that a correction is about the likeliest attempt.
    """
    if not edition.lenient_reading:
        return Extracted(_first_plain_block(reply))
    answer, leniencies = answer_in(reply, edition)
    answer = trim(answer)
    if len(answer) > MAX_TEXT or not ("```" in answer or "~~~" in answer):
        return Extracted(answer, leniencies)
    plain = _first_plain_block(answer)
    # A fence that opens in mid-line is not CommonMark's, but models write it.
    blocks = list(_blocks(answer)) or [plain]
    candidates = dict.fromkeys((answer, *reversed(blocks), plain))
    chosen = next(filter(is_well_formed, candidates), None)
    if chosen is None:
        closed = (block for block in blocks if not answer.endswith(block))
        return Extracted(max(closed, key=len, default=plain), leniencies)
    if chosen != plain:
        leniencies += ("later-block" if chosen in blocks[1:] else "fence",)
    return Extracted(chosen, leniencies)


def answer_in(reply: str, edition: Edition = NEWEST) -> Extracted:
    """All of a reply that is not reasoning."""
    answer = without_reasoning(reply) if edition.lenient_reading else reply
    return Extracted(answer, () if answer == reply else ("reasoning",))


def _first_plain_block(text: str) -> str:
    """Edition 1's whole rule: what the first closed fence of three backticks holds, or else all the text."""
    opening = _PLAIN_OPENING.search(text)
    if opening and (end := text.find("```", opening.end())) >= 0:
        return trim(text[opening.end() : end])
    return trim(text)


def _blocks(text: str) -> Iterator[str]:
    for token in _markdown().parse(text):
        lines = [token.markup + token.info] if token.type == "fence" else token.content.split("\n")
        one_liners = [trim(found[2]) for found in map(_ON_ONE_LINE.match, lines) if found]
        yield from one_liners or ([trim(token.content)] if token.type == "fence" else ())


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Without the rules for HTML and indented code, which would hide a fence inside them.
    return MarkdownIt("zero").enable(["fence", "list", "blockquote"]).disable("inline")
