"""The JSON Schema of the front matter as it is typed, for editors."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from graftbench.arms.spec import Arm
from graftbench.briefs.front import FrontMatter
from graftbench.canonical import Json

_TEXT = {"type": "string"}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, _TEXT]} if listed.get("items") == _TEXT else listed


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
        "description": FrontMatter.model_fields["arms"].description,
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
