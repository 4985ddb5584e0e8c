import base64
import json
import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftbench import reader
from graftbench.episode.tasks import Step, Task
from graftbench.trees.edits import Remove
from tests.reader.rehearsal import Played, arm, body_of
from tests.reader.test_wording import EDITS, FORM, FORMS


def requests(label):
    steps = (Step("Delete node f1.", (Remove("f1"),)), Step("Delete node f2.", (Remove("f2"),)))
    return [body_of(request) for request, _ in Played(Task("t", FORM, steps), arm(label), FORMS).calls]


def test_a_response_is_an_openai_completion_marked_as_the_readers():
    response = reader.respond(requests("C")[0] | {"model": "any"})
    [choice] = response["choices"]
    [call] = choice["message"]["tool_calls"]
    assert (response["model"], response["system_fingerprint"]) == ("any", reader.FINGERPRINT)
    assert (choice["finish_reason"], call["function"]["name"]) == ("tool_calls", "removeNode")
    assert json.loads(call["function"]["arguments"]) == {"nodeId": "f1"}


def test_estimated_tokens_grow_with_history():
    first, second = (reader.respond(body)["usage"] for body in requests("F"))
    assert 0 < first["prompt_tokens"] < second["prompt_tokens"]
    assert second["total_tokens"] == second["prompt_tokens"] + second["completion_tokens"]


@pytest.mark.parametrize("label", "ABCDEF")
def test_nothing_is_kept_between_requests(label):
    bodies = requests(label)
    forwards = [reader.respond(body) for body in bodies]
    assert [reader.respond(body) for body in reversed(bodies)] == forwards[::-1]
    assert bodies == requests(label)


def test_content_in_parts_reads_like_a_string():
    body = requests("F")[1]
    parts = [
        message | {"content": [{"type": "text", "text": message["content"]}]} for message in body["messages"]
    ]
    assert reader.respond({"messages": parts}) == reader.respond(body)


@pytest.mark.parametrize(
    "messages",
    [
        None,
        [],
        ["hello", {"role": "tool"}],
        [{"role": "user", "content": "Hello!"}],
        [{"role": "user", "content": "\ud800"}],
        [{"role": "user", "content": "Delete " + "[" * 20_000}],
        [{"role": "user", "content": '```json\n{"type": "a", "children": 3}\n```\nDelete node a1.'}],
        [
            {
                "role": "user",
                "content": "```html\n" + '<a data-type="a">' * 999 + "</a>" * 999 + "\n```\nUndo.",
            }
        ],
    ],
    ids=range(8),
)
def test_a_request_of_another_shape_is_called_unparsed(messages):
    response = reader.respond({"messages": messages, "tools": [1, {"function": None}]})
    assert reader.unsolved_reason(response["choices"][0]["message"]["content"]) == "unparsed"


@given(st.lists(st.sampled_from(sorted({word for text in EDITS for word in text.split()})), max_size=12))
def test_any_jumble_of_known_words_gets_a_reply(words):
    for label in "BC":
        task = Task("t", FORM, (Step(" ".join(words), (Remove("f1"),)),))
        assert Played(task, arm(label), FORMS).outcomes[0].status in ("valid", "invalid")


def test_other_replies_are_no_excuse():
    assert [reader.unsolved_reason(text) for text in ("", "[]", "DONE", "A fact is a fact.")] == [None] * 4


def test_texts_that_share_words_are_nearer():
    response = reader.embed({"input": ["block named amber-fern", "Amber fern block", "page wide", ""]})
    query, near, far, empty = (item["embedding"] for item in response["data"])
    assert math.dist(query, near) < math.dist(query, far)
    assert math.hypot(*query) == pytest.approx(1, abs=1e-3)
    assert not any(empty)


def test_base64_holds_the_same_vector():
    [plain] = reader.embed({"input": "amber fern"})["data"]
    [packed] = reader.embed({"input": ["amber fern"], "encoding_format": "base64"})["data"]
    unpacked = [value for (value,) in struct.iter_unpack("<f", base64.b64decode(packed["embedding"]))]
    assert unpacked == pytest.approx(plain["embedding"])
