"""What the system prompt says: the grammar, the format, the form of reply and the memo."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from graftbench.reader.messages import Form, form_named
from graftbench.reader.unsolved import ASK_MARKER
from graftbench.trees.documents.description import read_description
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.grammar import Attribute, Grammar, NodeType

_ROOT = re.compile(r"^The root is of type (.+)\.$", re.MULTILINE)
_TYPE = re.compile(r"^- (.+?)(?: \(tag (\S+)\))?\. Children: (.*)\. Attributes: (.*)\.$", re.MULTILINE)
_ATTRIBUTE = re.compile(r"([^\s,][^,]*?) \((string|number|boolean|json)(, required)?\)")
_REPLY = re.compile(r"^#+ Your reply: (.*)", re.MULTILINE)
_MEMO = re.compile(r"^#+ Memo\n(.*?)(?=^#|\Z)", re.MULTILINE | re.DOTALL)
_BULLET = re.compile(r"^- (.*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class System:
    grammar: Grammar
    """With no types, if the prompt states none that can be read."""
    format: Literal["json", "html"]
    form: Form | None
    memo: str
    """The memo's block, without its heading."""
    may_ask: bool
    """Whether the prompt offers the marker for asking."""
    stored: DocumentFormat | None = None
    """The application's own format, if the prompt describes one."""
    text: str = ""


@lru_cache(maxsize=128)
def read_system(text: str) -> System:
    reply, memo, root = _REPLY.search(text), _MEMO.search(text), _ROOT.search(text)
    return System(
        _grammar(root[1] if root else "", tuple(_TYPE.findall(text))),
        "html" if "Format: HTML" in text else "json",
        form_named(reply[1]) if reply else None,
        memo[1] if memo else "",
        ASK_MARKER in text,
        read_description(text),
        text,
    )


def bullets(text: str) -> tuple[str, ...]:
    return tuple(_BULLET.findall(text))


@lru_cache(maxsize=16)
def _grammar(root: str, lines: tuple[tuple[str, str, str, str], ...]) -> Grammar:
    """Not validated: a grammar that could be read only in part is still of use."""
    names = {name for name, *_ in lines}
    types = {
        name: NodeType.model_construct(
            tag=tag or "div",
            children=tuple(child for child in children.split(", ") if child in names),
            attributes={
                key: Attribute.model_construct(type=type, required=bool(required))
                for key, type, required in _ATTRIBUTE.findall(attributes)
            },
        )
        for name, tag, children, attributes in lines
    }
    return Grammar.model_construct(root=root, types=types)
