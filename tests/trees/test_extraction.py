import json

import pytest

from graftbench.trees.extraction import extract
from graftbench.trees.formats import serialise
from graftbench.trees.reasoning import without_reasoning
from graftbench.trees.replies import REPLY_FORMATS, Target
from tests.episode.script import GRAMMAR, TREE

PATCH = '[{"op":"remove","id":"t1"}]'
OTHER = '[{"op":"remove","id":"t2"}]'
THINK_FORMS = [
    "<think>\n{}\n</think>\n\n",
    "{}\n</think>\n\n",
    "  <THINKING>{}</THINKING>",
    "<thought>{}</thought>\n",
    "<reasoning>\n{}</reasoning>\n",
    "<seed:think>{}</seed:think>",
    "[THINK]{}[/THINK]",
    "\u25c1think\u25b7{}\u25c1/think\u25b7",
    "<|START_THINKING|>{}<|END_THINKING|>",
    "<|begin_of_thought|>{}<|end_of_thought|>",
    "<|channel>thought\n{}<channel|>",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
]


def read(reply, name="patch", format="json"):
    target = Target(TREE, GRAMMAR, format)
    return tuple(extract(reply, lambda text: REPLY_FORMATS[name].is_well_formed(text, target)))


@pytest.mark.parametrize("form", THINK_FORMS)
def test_a_draft_in_reasoning_is_never_the_answer(form):
    draft = form.format(f'A 5" gap? Try:\n```json\n{OTHER}\n```\nNo.')
    assert read(draft + PATCH) == (PATCH, ("reasoning",))
    assert read(draft) == ("", ("reasoning",))


@pytest.mark.parametrize(
    "value", ["</think>", "<think>", "a\n<think>\nb</think>", "```", "```js\nx\n```", "~~~ x ~~~"]
)
@pytest.mark.parametrize(
    "wrap", ["{}", "```json\n{}\n```", "```json {} ```", ("<think>Say {0}</think>{0}"), "Hm.</think>{}"]
)
def test_tags_and_backticks_in_a_string_are_text(value, wrap):
    patch = json.dumps([{"op": "set-name", "id": "t1", "name": value}])
    assert read(wrap.format(patch))[0] == patch


@pytest.mark.parametrize(
    ("reply", "leniencies"),
    [
        (f"```json\n{PATCH}\n```", ()),
        (f"Here: ```json\n{PATCH}\n```", ()),
        (f"```json\n{PATCH}```\nDone.", ()),
        (f"```json\r\n{PATCH}\r\n```\r\n", ()),
        (f"<answer>\n~~~\n{PATCH}\n~~~\n</answer>", ("fence",)),
        (f"1. The patch:\n    ```json5\n    {PATCH}\n    ```", ("fence",)),
        (f"> ```json5\n> {PATCH}\n> ```", ("fence",)),
        (f"The patch is ```{PATCH}```.", ("fence",)),
        (f"~~~json {PATCH} ~~~", ("fence",)),
        (f"```json\n{PATCH}", ("fence",)),
        (f"```\n{OTHER}\n```\nRather:\n```\n{PATCH}\n```", ("later-block",)),
        (f'```\n{PATCH}\n```\nIt leaves:\n```json\n[{{"type": "block"}}]\n```', ()),
        (f"{PATCH}\n<think>Or\n```\n{OTHER}\n```\n</think>", ("reasoning",)),
    ],
)
def test_the_last_well_formed_block_counts_and_each_leniency_is_named(reply, leniencies):
    assert read(reply) == (PATCH, leniencies)


@pytest.mark.parametrize("broken", [PATCH[1:-1], PATCH[:-1] + ",]"])
def test_nothing_is_repaired_and_the_correction_is_about_the_attempt(broken):
    assert read(f"```json\n{broken}\n```\n```text\nok\n```") == (broken, ())


@pytest.mark.parametrize("format", ["json", "html"])
def test_a_block_with_only_the_changed_node_does_not_replace_the_tree(format):
    whole, part = (serialise(node, GRAMMAR, format).strip() for node in (TREE, TREE.find("t1")))
    assert read(f"```\n{whole}\n```\nChanged:\n```\n{part}\n```", "tree", format) == (whole, ())


def test_an_element_of_the_grammar_is_not_reasoning():
    html = '<thought data-type="note" id="n"></thought>'
    assert without_reasoning(html) == html
