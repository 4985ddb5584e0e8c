"""HTML text to elements, in one pass and in linear time.

`html.parser` will not do: it lower-cases attribute names, honours `/>` and decodes `&copy=1` in values.
Layout, quoting and stray end tags are forgiven. Text that stops before its elements close is not.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from html import unescape
from html.entities import html5

from graftbench.core.canonical import trim
from graftbench.trees.grammar import VOID_TAGS
from graftbench.trees.issues import clip
from graftbench.trees.node import MAX_DEPTH, MAX_NODES

_MARKUP = re.compile(r"<(?:(?P<start>[A-Za-z][^\s/>]*)|/(?P<end>[A-Za-z][^\s/>]*)|!--|[!?/])", re.ASCII)
# A quote that is never closed runs to the end of the text, where the next match fails.
_ATTRIBUTE = re.compile(
    r"""[\s/]*(?:>|([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?)""", re.ASCII
)
_REFERENCE = re.compile(r"&(?:#([0-9]+);?|#[xX]([0-9a-fA-F]+);?|([A-Za-z0-9]+[;=]?))")


class Unclosed(ValueError):
    """The text ends too soon. The message says where."""


class Oversized(ValueError):
    """Too many elements or, if `deep`, too many levels."""

    def __init__(self, *, deep: bool) -> None:
        self.deep = deep


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)
    slashed: bool = False
    """Written as `<tag/>`, which closes nothing in HTML."""


def read_markup(text: str) -> list[Element | str]:
    """The elements and the non-blank texts at the top level."""
    top = Element("")
    stack, open_tags = [top], Counter[str]()
    at = count = 0
    while markup := _MARKUP.search(text, at):
        _add_text(stack[-1], text[at : markup.start()])
        if markup["start"]:
            element, at = _start_tag(text, markup)
            stack[-1].children.append(element)
            count += 1
            if len(stack) > MAX_DEPTH or count > MAX_NODES:
                raise Oversized(deep=len(stack) > MAX_DEPTH)
            if element.tag not in VOID_TAGS:
                stack.append(element)
                open_tags[element.tag] += 1
            continue
        at = _skip(text, markup)
        if markup["end"] and open_tags[tag := markup["end"].lower()]:
            closed = None
            while closed != tag:
                closed = stack.pop().tag
                open_tags[closed] -= 1
    if len(stack) > 1:
        raise Unclosed(f"<{clip(stack[-1].tag)}> is never closed")
    _add_text(top, text[at:])
    return top.children


def _add_text(parent: Element, text: str) -> None:
    if words := trim(_decode(text)):
        parent.children.append(words)


def _start_tag(text: str, markup: re.Match[str]) -> tuple[Element, int]:
    element, at = Element(markup["start"].lower()), markup.end()
    while part := _ATTRIBUTE.match(text, at):
        at = part.end()
        if part[1] is None:
            element.slashed = part[0].endswith("/>")
            return element, at
        element.attributes.setdefault(part[1], _decode(part[2] or part[3] or part[4] or ""))
    raise Unclosed(f"the tag <{clip(element.tag)} at line {_line(text, markup)} is never finished")


def _skip(text: str, markup: re.Match[str]) -> int:
    """The end of an end tag, a comment or a doctype."""
    closer = "-->" if markup[0] == "<!--" else ">"
    end = text.find(closer, markup.start() + 2)
    if end < 0:
        raise Unclosed(f"{clip(markup[0])} at line {_line(text, markup)} is never finished")
    return end + len(closer)


def _line(text: str, markup: re.Match[str]) -> int:
    return text.count("\n", 0, markup.start()) + 1


def _decode(text: str) -> str:
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    decimal, hexadecimal, name = reference.groups()
    if name:
        return html5.get(name, reference[0])
    # Eight digits are already out of range, and int() refuses thousands of them.
    number = int((decimal or hexadecimal).lstrip("0")[:8] or "0", 10 if decimal else 16)
    # unescape knows HTML's replacements, but drops control characters, which HTML keeps.
    return unescape(f"&#{number};") or chr(number)
