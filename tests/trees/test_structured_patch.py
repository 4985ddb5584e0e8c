import json

import jsonschema
import pytest

from graftbench.trees.diff import equal_modulo
from graftbench.trees.edits import Insert, Move, Remove, RemoveAttribute, SetAttribute, SetName, apply_edits
from graftbench.trees.node import Node
from graftbench.trees.replies import REPLY_FORMATS, KnownEdit, Target
from tests.episode.script import GRAMMAR, TREE
from tests.loopback import loopback
from tests.runner.labs import flawless, make_lab, on, outcomes

FORMAT, TARGET = REPLY_FORMATS["structured-patch"], Target(TREE, GRAMMAR, "json")
SCHEMA = FORMAT.response_format["json_schema"]["schema"]
SLOT = Node("widget-slot", id="w", attributes={"allowedWidgetIds": {"a": [1, None]}, "requireBleed": True})
SUBTREE = Node("block", children=(Node("block", "inner", children=(Node("image-atom"),)), Node("image-atom")))


@pytest.mark.parametrize(
    "edits",
    [
        [SetAttribute("t1", "maxLength", 12), SetAttribute("t1", "content", "[1]")],
        [RemoveAttribute("t1", "content"), SetName("t2", "new"), Remove("t3")],
        [Move("t1", "b2", 0), Move("t2", "b2", 2)],
        [Insert("p", 1, SLOT), SetAttribute("w", "allowedWidgetIds", "12")],
        [Insert("p", 2, SUBTREE)],
    ],
)
def test_every_edit_fits_the_schema_and_reads_back(edits):
    text = FORMAT.write(KnownEdit(edits), TARGET)
    jsonschema.validate(json.loads(text), SCHEMA)
    assert equal_modulo(apply_edits(TREE, edits), FORMAT.apply(text, TARGET), TREE.ids())


def test_the_schema_keeps_to_what_every_provider_accepts():
    def parts(schema):
        yield schema
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
        yield from (part for each in inner if each for part in parts(each))

    assert SCHEMA["type"] == "object"
    for part in parts(SCHEMA):
        assert part.keys() <= {
            "type",
            "properties",
            "required",
            "additionalProperties",
            "anyOf",
            "items",
            "enum",
        }
        assert "anyOf" not in part or len(part) == 1
        if part.get("type") == "object":
            assert (part["required"], part["additionalProperties"]) == (list(part["properties"]), False)
    assert sum("anyOf" in part for part in parts(SCHEMA)) <= 16


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        '{"ops": [1]}',
        '{"ops": [{"op": "insert", "parentId": "p", "node": {"type": "block", "attributes": {}}}]}',
        '{"ops": [{"op": "insert", "parentId": "p", "node": {"type": "widget-slot", "attributes": '
        '[{"key": "allowedWidgetIds", "value": "[oops"}]}}]}',
    ],
)
def test_a_reply_that_escaped_the_schema_is_the_models_mistake(text):
    assert [issue.code for issue in FORMAT.apply(text, TARGET).issues] == ["invalid-patch"]


def test_the_schema_is_sent_stored_and_verified(cli):
    corpus = "{generator: anaphora, options: {count: 1, buckets: [s]}}"
    arm = "{reply: structured-patch, show: {what: view}, carry: {history: all}}"
    make_lab(f"---\nquestion: Q\ncorpus: {corpus}\narms: {{a: {arm}}}\n---\n")
    with loopback(flawless) as server:
        assert cli(*on(server)).status == 0
    assert [body["response_format"] for body in server.bodies] == [FORMAT.response_format] * 12
    assert outcomes() == {"correct": 12}
    assert cli("verify", "run").status == 0
    assert cli("show", "t", "--json").json[0]["requests"][0]["response_format"] == FORMAT.response_format
