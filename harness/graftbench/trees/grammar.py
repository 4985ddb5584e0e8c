"""A grammar is data: node types, what each may contain, and its typed attributes.

A grammar that loads can be written in both formats, and in views, without ambiguity.
"""

import re
import sys
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from graftbench.core.canonical import Json
from graftbench.core.errors import suggest
from graftbench.core.schema import Strict
from graftbench.trees.documents.codec import Encoder
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.issues import quote
from graftbench.trees.node import Node

if TYPE_CHECKING:
    from graftbench.trees.documents.schema import Schema

ValueType = Literal["string", "number", "boolean", "json"]

MAX_TYPES = 200
MAX_ATTRIBUTES = 100
MAX_VALUE_DEPTH = 32
"""Levels in a json value. Under the deepest tree, it still leaves the whole within canonical.MAX_NESTING."""

VOID_TAGS = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
)
_TEXT_TAGS = frozenset(
    {"iframe", "noembed", "noframes", "noscript", "plaintext", "script", "style", "textarea", "title", "xmp"}
)
_TAKEN = {
    "data-type": "the node's own type",
    "data-name": "the node's own name",
    "data-id": "the node's own id",
    "data-collapsed": "a marker in views",
    "data-child-count": "a marker in views",
    "data-omitted-children": "a marker in views",
}
_NAME = re.compile(r"[^\W\d][\w-]{0,63}")
_NAME_RULE = "use up to 64 letters, digits, hyphens and underscores, starting with a letter"
_TAG = re.compile(r"[a-z][a-z0-9-]{0,63}")


def fits(value: Json, value_type: ValueType) -> bool:
    """Whether an attribute of this type can hold the value. Nothing is coerced."""
    if value_type == "string":
        return isinstance(value, str)
    if value_type == "boolean":
        return isinstance(value, bool)
    if value_type == "number":
        number = isinstance(value, int | float) and not isinstance(value, bool)
        return number and abs(value) <= sys.float_info.max
    return _is_json(value, MAX_VALUE_DEPTH)


def _is_json(value: Json, levels: int) -> bool:
    if isinstance(value, list):
        return levels > 0 and all(_is_json(item, levels - 1) for item in value)
    if isinstance(value, dict):
        return levels > 0 and all(isinstance(k, str) and _is_json(v, levels - 1) for k, v in value.items())
    return value is None or isinstance(value, str | bool) or fits(value, "number")


@lru_cache(maxsize=1024)
def html_name(key: str) -> str:
    """`maxLength` is written `data-max-length`."""
    return "data-" + re.sub("[A-Z]", lambda capital: "-" + capital[0].lower(), key)


def _fault(message: str, *where: str | int) -> ValidationError:
    """An error below the field being checked, so that a file's line can be named exactly."""
    return ValidationError.from_exception_data(
        "Grammar",
        [{"type": "value_error", "loc": where, "input": None, "ctx": {"error": ValueError(message)}}],
    )


class Attribute(Strict):
    type: ValueType
    required: bool = False
    examples: tuple[Json, ...] = ()
    """Values for generators to draw from. They are neither enforced nor shown to a model."""

    @model_validator(mode="after")
    def _examples_fit(self) -> Self:
        for index, example in enumerate(self.examples):
            if not fits(example, self.type):
                cure = "put it in quotes" if self.type == "string" else "change it or the type"
                raise _fault(f"{quote(example)} is not a {self.type} value; {cure}", "examples", index)
        return self


def _spelt_out(attribute: Json) -> Json:
    return {"type": attribute} if isinstance(attribute, str) else attribute


class NodeType(Strict):
    tag: str = "div"
    """The element that the HTML form writes."""
    children: tuple[str, ...] = ()
    attributes: dict[str, Annotated[Attribute, BeforeValidator(_spelt_out, Attribute | ValueType)]] = Field(
        default_factory=dict
    )

    @field_validator("tag")
    @classmethod
    def _tag_can_hold_nodes(cls, tag: str) -> str:
        if not _TAG.fullmatch(tag):
            raise ValueError(f'{quote(tag)} is not a tag; use a lower-case element name such as "section"')
        if tag in VOID_TAGS | _TEXT_TAGS:
            fault = "has no end tag" if tag in VOID_TAGS else "holds only text"
            raise ValueError(f'<{tag}> {fault} in HTML; use a container such as "div"')
        return tag

    @field_validator("attributes")
    @classmethod
    def _keys_can_be_written(cls, attributes: dict[str, Attribute]) -> dict[str, Attribute]:
        if len(attributes) > MAX_ATTRIBUTES:
            raise ValueError(f"a type has at most {MAX_ATTRIBUTES} attributes, not {len(attributes)}")
        taken = dict(_TAKEN)
        for key in attributes:
            if not _NAME.fullmatch(key):
                raise _fault(f"{quote(key)} cannot name an attribute in HTML; {_NAME_RULE}", key)
            name = html_name(key)
            if name in taken:
                raise _fault(f'"{key}" ({name} in HTML) clashes with {taken[name]}; rename it', key)
            taken[name] = f'the attribute "{key}"'
        return attributes

    @cached_property
    def html_names(self) -> dict[str, str]:
        """Each attribute's key and its name in HTML, in the order declared."""
        return {key: html_name(key) for key in self.attributes}

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(key for key, attribute in self.attributes.items() if attribute.required)


def _bare(node_type: Json) -> Json:
    return {} if node_type is None else node_type


class Grammar(Strict):
    format: DocumentFormat | None = None
    """How an application stores these trees, if not in graftbench's own JSON."""
    json_schema: dict[str, Json] | None = None
    """The format's JSON Schema, which then decides what is valid. In YAML, the name of its file."""
    root: str
    """The type of the top node."""
    types: dict[str, Annotated[NodeType, BeforeValidator(_bare, NodeType | None)]]

    @field_validator("types")
    @classmethod
    def _children_are_declared(cls, types: dict[str, NodeType], info: ValidationInfo) -> dict[str, NodeType]:
        # A format that is at fault is missing here, and has its own error.
        stored = info.data.get("format", True) is not None
        if not 1 <= len(types) <= MAX_TYPES:
            raise ValueError(f"a grammar has 1 to {MAX_TYPES} types, not {len(types)}")
        for name, declared in types.items():
            if not (stored or _NAME.fullmatch(name)):
                raise _fault(f"{quote(name)} cannot name a type; {_NAME_RULE}", name)
            for index, child in enumerate(declared.children):
                where = (name, "children", index)
                if child not in types:
                    hint = suggest(child, types)
                    raise _fault(f"the child {quote(child)} is not among the types; {hint}", *where)
                if child in declared.children[:index]:
                    raise _fault(f'the child "{child}" is listed twice; list it once', *where)
        return types

    @model_validator(mode="after")
    def _root_is_declared(self) -> Self:
        if self.root not in self.types:
            hint = suggest(self.root, self.types)
            raise _fault(f"the root {quote(self.root)} is not among the types; {hint}", "root")
        if self.json_schema is not None and self.format is None:
            raise _fault('a JSON Schema goes with a "format"; add one, or leave it out', "json_schema")
        for name in (*self.format.runs, *self.format.choices) if self.format else ():
            if name not in self.types:
                raise _fault(f"{quote(name)} is not among the types; {suggest(name, self.types)}", "format")
        return self

    @cached_property
    def encoder(self) -> Callable[[Node], Json]:
        """Trees to stored values that are only to be read."""
        return Encoder(self.format) if self.format else Node.to_data

    @cached_property
    def schema_checker(self) -> "Schema | None":
        if self.format is None or self.json_schema is None:
            return None
        from graftbench.trees.documents.schema import Schema

        return Schema(self.json_schema, self.format.type)
