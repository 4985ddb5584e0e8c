"""The JSON Schema of the front matter as it is typed, for editors."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from graftbench.core.canonical import Json
from graftbench.core.schema import Strict
from graftbench.episode.arm import Arm
from graftbench.study.briefs.front import FrontMatter

_TEXT = {"type": "string"}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        described, model = super().model_schema(schema), schema["cls"]
        for name, text in _docstrings(model):
            if field := model.model_fields.get(name):
                described["properties"][field.alias or name]["description"] = text
        return described

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, _TEXT]} if listed.get("items") == _TEXT else listed


def _docstrings(model: type) -> Iterator[tuple[str, str]]:
    """Of the attributes. pydantic can read them, but would parse the source at every command's start."""
    for base in reversed(model.__mro__[: model.__mro__.index(Strict)]):
        [definition] = ast.parse(inspect.getsource(base)).body
        for before, after in pairwise(ast.iter_child_nodes(definition)):
            match before, after:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield name, inspect.cleandoc(text)


def editor_schema() -> str:
    _, schemas = models_json_schema(
        [(FrontMatter, "validation"), (Arm, "validation")], schema_generator=_Generator
    )
    definitions: dict[str, Json] = schemas["$defs"]
    front = definitions.pop("FrontMatter")
    extends = "The label of the arm to start from, of this brief or shared. Mappings merge key by key."
    definitions["Arm"]["properties"]["extends"] = {"description": extends, **_TEXT}
    for model, key, changed in (("When", "show", "Show"), ("Level", "set", "Arm")):
        definitions[model]["properties"][key]["$ref"] = f"#/$defs/{changed}"
    definition = {"anyOf": [{"$ref": "#/$defs/Arm"}, {"enum": ["shared", None]}]}
    front["properties"]["arms"] = {
        "description": front["properties"]["arms"]["description"],
        "anyOf": [
            {"type": "object", "additionalProperties": definition, "minProperties": 1},
            {"type": "array", "items": _TEXT, "minItems": 1},
            _TEXT,
        ],
    }
    front["oneOf"] = [{"required": ["corpus"]}, {"required": ["sections"]}]
    schema = {
        "$schema": _Generator.schema_dialect,
        **front,
        "title": "graftbench brief",
        "$defs": definitions,
    }
    return json.dumps(schema, indent=2) + "\n"
