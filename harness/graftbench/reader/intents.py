"""What a sentence asks or declares, before anything is looked up in the tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from graftbench.core.canonical import Json


@dataclass(frozen=True, slots=True)
class Reference:
    """A node, by whatever was said of it."""

    type: str = "node"
    id: str | None = None
    name: str | None = None
    label: str | None = None
    """An id or a name; the wording does not say which."""
    having: tuple[str, Json] | None = None
    """A key and its value."""
    root: bool = False
    last_edited: bool = False
    rank: int | None = None
    """Counted from 0, in reading order, among the nodes of its type inside `within`."""
    within: "Reference | None" = None


@dataclass(frozen=True, slots=True)
class Given:
    value: Json


@dataclass(frozen=True, slots=True)
class Copied:
    """What another node has in the same place."""

    source: Reference


@dataclass(frozen=True, slots=True)
class Recalled:
    """What was said earlier of this subject."""

    subject: str


Value: TypeAlias = Given | Copied | Recalled


@dataclass(frozen=True, slots=True)
class Every:
    type: str
    within: Reference


@dataclass(frozen=True, slots=True)
class Place:
    """Under `node` at `index` (None is last), or beside `node`."""

    node: Reference
    index: int | None = None
    side: str | None = None


@dataclass(frozen=True, slots=True)
class Details:
    name: Value | None = None
    settings: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Set:
    target: Reference | Every
    key: str
    value: Value


@dataclass(frozen=True, slots=True)
class Unset:
    target: Reference | Every
    key: str


@dataclass(frozen=True, slots=True)
class Rename:
    target: Reference
    value: Value


@dataclass(frozen=True, slots=True)
class Delete:
    target: Reference | Every


@dataclass(frozen=True, slots=True)
class Listed:
    """Set the key on each node that can take it, or with no key delete each that exists."""

    nodes: tuple[tuple[str, str], ...]
    """The id and name of each."""
    key: str | None = None
    value: Json = None


@dataclass(frozen=True, slots=True)
class Add:
    type: str
    place: Place
    details: Details


@dataclass(frozen=True, slots=True)
class Relocate:
    target: Reference
    place: Place


@dataclass(frozen=True, slots=True)
class Outlined:
    """One line of a construction spec."""

    number: tuple[str, ...]
    type: str
    details: Details


@dataclass(frozen=True, slots=True)
class Repeat:
    target: Reference


@dataclass(frozen=True, slots=True)
class Undo:
    pass


@dataclass(frozen=True, slots=True)
class Rewrite:
    target: Reference
    key: str
    goal: Value


@dataclass(frozen=True, slots=True)
class Write:
    """Text about a record of the system prompt: a `kind` that rules govern, or with none just a `field`."""

    target: Reference
    key: str
    record: str
    kind: str | None
    field: str | None
    without: str | None
    """The name of a mark that is to be left off."""


@dataclass(frozen=True, slots=True)
class Question:
    about: Literal["type-count", "child-count", "attribute", "child-type"]
    node: Reference | None
    """None is the whole tree."""
    term: str = ""
    """The type to count or the key to read."""
    index: int = 0


@dataclass(frozen=True, slots=True)
class Fact:
    subject: str
    value: Given | None
    """None takes the fact back."""


@dataclass(frozen=True, slots=True)
class Rule:
    type: str
    key: str
    value: Json
    within: tuple[str, str] | None = None
    """The type and name of the node inside which it holds. None is everywhere."""


Action: TypeAlias = (
    Set
    | Unset
    | Rename
    | Delete
    | Listed
    | Add
    | Relocate
    | Outlined
    | Repeat
    | Undo
    | Rewrite
    | Write
    | Question
)
Declaration: TypeAlias = Fact | Rule
