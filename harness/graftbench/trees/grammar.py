"""A grammar is data: node types, what each may contain, and its typed attributes."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from graftbench.canonical import Json
from graftbench.schema import Strict

ValueType = Literal["string", "number", "boolean", "json"]


class Attribute(Strict):
    type: ValueType
    required: bool = False
    examples: tuple[Json, ...] = ()
    """Values for generators to draw from. They are neither enforced nor shown to a model."""


def _spelt_out(attribute: Json) -> Json:
    return {"type": attribute} if isinstance(attribute, str) else attribute


class NodeType(Strict):
    tag: str = "div"
    """The element that the HTML form writes."""
    children: tuple[str, ...] = ()
    attributes: dict[str, Annotated[Attribute, BeforeValidator(_spelt_out, Attribute | ValueType)]] = Field(
        default_factory=dict
    )


class Grammar(Strict):
    root: str
    types: dict[str, NodeType]
