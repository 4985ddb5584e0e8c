"""Text to elements, as leniently as the dialect reads HTML, except that a truncated document is refused.

Written here because every HTML library either folds the case of attribute names, which the dialect
treats as significant, or closes a truncated document without saying so.
"""

import html
import re
from dataclasses import dataclass, field
from html.entities import html5

from graftbench.canonical import trim

_MARKUP = re.compile(r"<(?:(?P<comment>!--)|(?P<other>[!?])|(?P<end>/)?(?P<tag>[A-Za-z][^\s/>]*))")
_ATTRIBUTE = re.compile(
    r"""[\s/]*+(?:(?P<close>>)|(?P<name>[^\s/>][^\s/>=]*+)"""
    r"""(?:\s*+=\s*+(?:"(?P<double>[^"]*+)"?|'(?P<single>[^']*+)'?|(?P<bare>[^\s>]*+)))?)"""
)
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|([A-Za-z][A-Za-z0-9]{0,31};))")


class Truncated(ValueError):
    pass


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)


def read_markup(text: str) -> list[Element | str]:
    """The top-level elements and non-blank texts. Raises Truncated."""
    stack = [Element("")]
    open_tags: dict[str, int] = {}
    at = 0
    while True:
        found = _MARKUP.search(text, at)
        if words := trim(text[at : found.start() if found else None]):
            stack[-1].children.append(words)
        if not found:
            break
        if not found["tag"]:
            at = _past(text, "-->" if found["comment"] else ">", found.end())
            continue
        element = Element(found["tag"].lower())
        at = _read_attributes(text, found.end(), element)
        if not found["end"]:
            stack[-1].children.append(element)
            stack.append(element)
            open_tags[element.tag] = open_tags.get(element.tag, 0) + 1
        elif open_tags.get(element.tag):
            closed = ""
            while closed != element.tag:
                closed = stack.pop().tag
                open_tags[closed] -= 1
    if len(stack) > 1:
        raise Truncated(f"<{stack[1].tag[:40]}> is never closed; end every element with its closing tag")
    return stack[0].children


def _past(text: str, end: str, at: int) -> int:
    found = text.find(end, at)
    if found < 0:
        raise Truncated("the text ends inside a comment or declaration")
    return found + len(end)


def _read_attributes(text: str, at: int, element: Element) -> int:
    while found := _ATTRIBUTE.match(text, at):
        at = found.end()
        if found["close"]:
            return at
        value = found["double"] or found["single"] or found["bare"] or ""
        element.attributes.setdefault(
            found["name"], _REFERENCE.sub(_character, value) if "&" in value else value
        )
    raise Truncated("the text ends inside a tag")


def _character(reference: re.Match[str]) -> str:
    return html5.get(reference[1], reference[0]) if reference[1] else html.unescape(reference[0])
