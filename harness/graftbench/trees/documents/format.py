"""A document format as data: where a node's type, id, children, text and marks are stored."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from graftbench.core.canonical import Json, compact
from graftbench.core.schema import Strict
from graftbench.trees.documents.fields import Fields, Path

FieldName = Annotated[str, Field(min_length=1, max_length=200)]

STEP_KEY = "document_format"
"""Where a step's `data` holds the format, since a grader is given no grammar."""

TABLE_KEY, TABLE_TOP = "(key)", "(nodes)"
"""Once a table is nested, the fields that hold a node's id and the topmost nodes."""

URL, KEY = "$URL", "$KEY"
"""In a mark, a link's address, and a key that the editor invents."""


class Definition(Strict):
    """An entry that a mark needs in a list of its block, and refers to by key."""

    field: FieldName
    add: dict[str, Json]

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if KEY not in self.add.values():
            raise ValueError(f'give one field of "add" the value "{KEY}"')
        return self

    @property
    def key(self) -> str:
        return next(name for name, value in self.add.items() if value == KEY)


class Mark(Strict):
    """How a run of text is marked: by `add`, `set` or `bit` on its `field`, or by a node to `wrap` it in."""

    field: FieldName | None = None
    add: Json = None
    set: Json = None
    bit: int | None = Field(default=None, ge=1)
    wrap: dict[str, Json] | None = None
    define: Definition | None = None

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        ways = [way for way in (self.add, self.set, self.bit, self.wrap) if way is not None]
        if len(ways) != 1 or (self.field is None) == (self.wrap is None):
            raise ValueError('give "field" with one of "add", "set" and "bit", or give "wrap" alone')
        return self


class Table(Strict):
    """Nodes lie in one object, each under its id, and `children` are lists of ids."""

    field: FieldName | None = None
    """Where that object is, if it is not the whole document."""
    parent: FieldName | None = None
    """The field in which a node repeats its parent's id."""
    linked: tuple[str, ...] = ()
    """Fields that are objects whose every value is the id of one child."""


class DocumentFormat(Strict):
    name: str = Field(default="JSON", pattern=r"^[^\n]+$")
    type: FieldName | None = None
    """The field that holds a node's type."""
    id: FieldName | None = None
    """The field that holds a node's own id, on the nodes that have one."""
    anchor: FieldName = "_id"
    """The key under which the other nodes are shown an id, in arms that address nodes."""
    children: tuple[FieldName, ...] = Field(min_length=1)
    """The fields that hold lists of nodes. `*` stands for any one key."""
    table: Table | None = None
    text: tuple[FieldName, ...] = ()
    """The fields whose text a person sees."""
    runs: tuple[str, ...] = ()
    """The types that are stretches of one text. Neighbours with equal fields are the same as one."""
    empty_runs: bool = True
    """Whether a run may have no text."""
    marks: dict[Literal["bold", "italic", "link"], Mark] = Field(default_factory=dict)
    unordered: tuple[FieldName, ...] = ()
    """Lists whose order means nothing, besides those that `marks` add to."""
    choices: dict[str, dict[FieldName, tuple[Json, ...]]] = Field(default_factory=dict)
    """By type, the fields that take one of a few values."""
    optional: tuple[FieldName, ...] = ()
    """Fields that are not graded on a new node or a new mark."""
    derived: dict[str, tuple[FieldName, ...]] = Field(default_factory=dict)
    """By type, or under `*`, the fields that the editor works out itself. They are never graded."""

    @model_validator(mode="after")
    def _runs_have_text(self) -> Self:
        if self.runs and not self.text:
            raise ValueError('runs need text; list the field that holds it first under "text"')
        if self.marks and not self.runs:
            raise ValueError('marks need runs; list the types that hold marked text under "runs"')
        if "link" in self.marks and URL not in compact(self.marks["link"].declared()):
            raise ValueError(f'the link has no address; write "{URL}" where it goes')
        return self

    @cached_property
    def sets(self) -> tuple[str, ...]:
        """The lists whose order means nothing."""
        added = [mark.field for mark in self.marks.values() if mark.field and mark.add is not None]
        defined = [definition.field for definition in self.definitions]
        return tuple(dict.fromkeys([*self.unordered, *added, *defined]))

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        return tuple(mark.define for mark in self.marks.values() if mark.define)

    def derived_of(self, type: str) -> tuple[str, ...]:
        parent = (self.table.parent,) if self.table and self.table.parent else ()
        return self.derived.get("*", ()) + self.derived.get(type, ()) + parent

    @cached_property
    def id_field(self) -> str | None:
        return TABLE_KEY if self.table else self.id

    def lists(self, fields: Fields) -> list[tuple[Path, list[Json]]]:
        """The lists that an object has where children may be, in its own order."""
        return list(_lists(fields, self._patterns, ()))

    @cached_property
    def _patterns(self) -> dict[str | None, Json]:
        """`children` as a trie, in which None ends a path."""
        trie: dict[str | None, Json] = {}
        table = self.table
        added = (table.field or TABLE_TOP, *(f"{field}.*" for field in table.linked)) if table else ()
        for pattern in (*self.children, *added):
            level = trie
            for key in pattern.split("."):
                level = level.setdefault(key, {})
            level[None] = {}
        return trie


def _lists(fields: Fields, trie: dict[str | None, Json], above: Path) -> Iterator[tuple[Path, list[Json]]]:
    for key, value in fields.items():
        if isinstance(value, dict | list):
            below = {**trie.get("*", {}), **trie.get(key, {})}
            if isinstance(value, dict):
                yield from _lists(value, below, (*above, key)) if below else ()
            elif None in below:
                yield (*above, key), value
