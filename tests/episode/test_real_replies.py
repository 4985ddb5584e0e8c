"""Replies as models and their servers really send them."""

import json
from itertools import cycle

import pytest

from graftbench.core.chat import Reply
from graftbench.core.editions import EDITIONS, NEWEST
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Step
from graftbench.episode.votes import vote_in
from graftbench.trees.edits import SetAttribute
from tests.bundled.studies import golden
from tests.bundled.studies.bundled import NAMES, bundled
from tests.episode.script import TREE, call, play, words
from tests.loopback import completion, loopback
from tests.runner.labs import JUDGED, flawless, grades, lines, make_lab, on, write
from tests.trees.test_extraction import THINK_FORMS

DRAFTS = 'NEED-INFO: no. {"winner": 1} or {"winner": 2}?\n```json\n[]\n```\n7'
SET_LENGTH = Step("Set it.", (SetAttribute("t1", "maxLength", 12),))


def test_each_known_fault_gets_its_outcome_over_http(cli, shared):
    cases = json.loads(shared("faults/replies.json").read_text())
    edit = {"kind": "set-name", "id": "t1", "name": "right"}
    tasks = ({"id": c["name"], "tree": TREE.to_data(), "instruction": c["name"], "edit": edit} for c in cases)
    make_lab("---\nquestion: Q\ncorpus: {file: corpora/t.jsonl}\narms: {patch: {corrections: 0}}\n---\n")
    write("corpora/t.jsonl", "\n".join(map(json.dumps, tasks)))

    def respond(body):
        [case] = (case for case in cases if f"Request: {case['name']}\n" in body["messages"][-1]["content"])
        text = case["content"]
        for name in ("right", "wrong"):
            text = text.replace(f"@{name.upper()}@", f'[{{"op":"set-name","id":"t1","name":"{name}"}}]')
        return completion(text, finish=case["finish"])

    with loopback(respond) as server:
        assert cli(*on(server)).status == 0
    assert {row["task"]: row["outcome"] for row in grades()} == {c["name"]: c["expected"] for c in cases}
    report = " ".join(cli("analyze", "run").out.split())
    assert all(phrase in report for phrase in ("reasoning dropped", "unusual fence", "later block"))


def thinking(message, form):
    return message | {"content": form.format(DRAFTS) + (message["content"] or "")}


def grades_with_reasoning(name, forms):
    loaded = bundled(name)
    grammar, prompts = loaded.study.grammar, Prompts(loaded.study.prompts)

    def respond(request):
        reply = golden.flawless(request)
        return Reply(thinking(reply.message, next(forms))) if forms and not request.texts else reply

    return [
        rows for _, rows in golden.played(loaded, lambda *cell: Episode(*cell, grammar, prompts), respond)
    ]


@pytest.mark.parametrize("name", NAMES)
def test_reasoning_changes_no_grade_of_a_bundled_study(name):
    assert grades_with_reasoning(name, cycle(THINK_FORMS)) == grades_with_reasoning(name, None)


def test_reasoning_changes_no_verdict_of_a_judge(cli):
    make_lab(JUDGED)
    forms, verdicts = cycle(THINK_FORMS), []

    def with_reasoning(body):
        reply = flawless(body)
        reply["choices"][0]["message"] = thinking(reply["choices"][0]["message"], next(forms))
        return reply

    for out, respond in (("plain", flawless), ("thinking", with_reasoning)):
        with loopback(respond) as server:
            assert cli(*on(server, out=out)).status == 0
        verdicts.append([row["verdict"] for row in lines(f"{out}/judgements.jsonl")])
    assert verdicts[0] == verdicts[1]
    assert {"win", "loss"} <= set(verdicts[0])


def test_a_judges_last_vote_counts():
    reply = '```json\n{"winner": 1}\n```\nOn second thoughts:\n```json\n{"winner": 2}\n```'
    assert [vote_in(reply, edition) for edition in (EDITIONS[1], NEWEST)] == [reply, '{"winner": 2}']


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>8?</think>7", "7"),
        ("~~~\n7\n~~~", "7"),
        ("```json5\n7\n```\nThat is the value.", "7"),
        ("```text 7 ```", "7"),
        ("<think>7", ""),
        ('```\n"maxLength": 7\n```\n7', '```\n"maxLength": 7\n```\n7'),
    ],
)
def test_an_answer_is_read_by_the_same_rule(reply, answer):
    assert play({}, [Step("How long?", answer="7")], [words(reply)]).outcomes[0].answer == answer


@pytest.mark.parametrize("reply", ["<think>Hm.</think>\nNEED-INFO: which?", "```\nNEED-INFO: which?\n```"])
def test_an_ask_is_read_by_the_same_rule(reply):
    [outcome] = play({"ask": "reply"}, [SET_LENGTH], [words(reply)]).outcomes
    assert (outcome.status, outcome.detail) == ("asked", "which?")


@pytest.mark.parametrize(("replay", "sent"), [("true", "<think>Hm.</think>[]"), ("false", "[]")])
def test_inline_reasoning_obeys_replay_reasoning(cli, replay, sent):
    corpus = "{generator: sessions, options: {count: 1, steps: 2, buckets: [s]}}"
    make_lab(f"---\nquestion: Q\ncorpus: {corpus}\narms: {{a: {{carry: {{history: all}}}}}}\n---\n")
    write("models.yaml", f"defaults: {{replay_reasoning: {replay}}}")
    with loopback("<think>Hm.</think>[]") as server:
        assert cli(*on(server)).status == 0
    assert server.bodies[1]["messages"][2] == {"role": "assistant", "content": sent}


@pytest.mark.parametrize(
    ("type", "key", "sent", "meant"),
    [
        ("text-atom", "maxLength", "12", 12),
        ("text-atom", "content", 12, "12"),
        ("text-atom", "content", True, "true"),
        ("block", "featured", "True", True),
        ("widget-slot", "allowedWidgetIds", '[["a"], {"b": [1]}]', [["a"], {"b": [1]}]),
    ],
)
def test_a_value_that_the_server_mistyped_takes_its_declared_type_and_is_counted(type, key, sent, meant):
    insert = call(
        "insertNode", {"parentId": "b1" if type == "text-atom" else "p", "type": type, "index": "0"}
    )
    length = call("setAttribute", {"nodeId": "m1", "key": "maxLength", "value": 5}, "c2")
    replies = [insert, length, call("setAttribute", {"nodeId": "m1", "key": key, "value": sent}, "c3")]
    [outcome] = play({"reply": "tools"}, [SET_LENGTH], [*replies, words("DONE")]).outcomes
    assert repr(outcome.tree.find("m1").attributes[key]) == repr(meant)
    assert outcome.facts["leniencies"] == {"tool-value": 2}


@pytest.mark.parametrize(("value", "reading"), [("twelve", NEWEST), ("true", NEWEST), ("12", EDITIONS[1])])
def test_text_that_spells_no_such_value_is_refused_as_is_any_in_edition_1(value, reading):
    replies = [call("setAttribute", {"nodeId": "t1", "key": "maxLength", "value": value}), words("DONE")]
    [outcome] = play({"reply": "tools"}, [SET_LENGTH], replies, reading=reading).outcomes
    assert (outcome.tool_errors, outcome.tree, outcome.facts) == (1, TREE, {})


def test_the_tools_schema_allows_the_nested_values_that_the_grammar_does():
    import jsonschema

    arguments = {"nodeId": "w", "key": "k", "value": [{"rows": [[1], {"deep": {"er": []}}]}, [[2]]]}
    valid = []
    for edition in EDITIONS.values():
        tools = play({"reply": "tools"}, [SET_LENGTH], [words("DONE")], edition=edition).requests[0].tools
        valid.append(jsonschema.Draft202012Validator(tools[1]["function"]["parameters"]).is_valid(arguments))
    assert valid == [False, True]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('<tool_call>{"name": "setName"}</tool_call>', 1),
        ('{"name": "setName", "arguments": {}}', 1),
        ("<function=setName><parameter=name>x</parameter></function>", 1),
        ('setName(nodeId="t1", name="x")', 1),
        ("I called setName, so it is done.", None),
        ('<think>{"name": "setName"}</think>DONE', None),
    ],
)
def test_a_call_left_as_text_is_counted_even_after_one_that_was_parsed(text, count):
    replies = [call("removeNode", {"nodeId": "t2"}), words(text)]
    assert play({"reply": "tools"}, [SET_LENGTH], replies).outcomes[0].facts.get("text_tool_calls") == count
