"""An arm's own system prompt and templates, and files that only look like overrides."""

import json
import re

import pytest

from graftbench import reader
from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import registration
from tests.conftest import ROOT
from tests.loopback import loopback
from tests.study.conftest import BRIEF
from tests.study.test_own_files import study

TOOL = {"type": "function", "function": {"name": "setName", "description": "Ours."}}
PAGE = (ROOT / "docs/how-to/own-prompts.md").read_text()
[TWO_PROMPTS] = re.findall(r"```markdown\n(.*?)```", PAGE, re.DOTALL)


def sent(cli, *more):
    with loopback(reader.respond) as server:
        result = cli("run", "forms", "--model", "m", "--base-url", server.url, "--exploratory", *more)
    assert result.status == 0, result.err
    return server.bodies


def test_two_system_prompts_are_all_that_differs_on_the_wire(lab, cli):
    assert TWO_PROMPTS.count("\n") < 15
    lab.write(BRIEF, TWO_PROMPTS)
    lab.write("briefs/prompts/ours.md", "Edit the tree.\n")
    lab.write("briefs/prompts/new.md", "Edit the {{ grammar.root }} with care.\n")
    new, ours = sorted(sent(cli, "--limit", "1"), key=lambda body: body["messages"][0]["content"])
    assert new["messages"].pop(0) == {"role": "system", "content": "Edit the document with care."}
    assert ours["messages"].pop(0) == {"role": "system", "content": "Edit the tree."}
    assert ours == new


def test_templates_replace_a_prompt_and_a_tool_for_one_arm_and_are_locked(lab, cli):
    study(lab, "{reply: tools}, b: {reply: tools, templates: {role/editor: role, setName: rename}}")
    lab.write("briefs/prompts/role.md", "You are ours.")
    lab.write("briefs/prompts/rename.json", json.dumps(TOOL))
    (a,), (b,) = (sent(cli, "--arm", arm, "--out", f"runs/{arm}")[:1] for arm in "ab")
    rest = a["messages"][0]["content"].partition("\n\n")[2]
    assert b["messages"][0]["content"] == f"You are ours.\n\n{rest}"
    assert a["tools"][2]["function"]["description"] != "Ours."
    a["tools"][2]["function"]["description"] = "Ours."
    assert a["tools"] == b["tools"]
    cli("register", "forms")
    lab.edit("Ours.", "Theirs.", "briefs/prompts/rename.json")
    assert registration(load_study("forms")).differences == ["the prompt briefs/prompts/rename.json changed"]


def test_an_empty_system_prompt_is_not_sent(lab, cli):
    study(lab, "{system: none, corrections: 0}")
    lab.write("briefs/prompts/none.md", "")
    assert [[message["role"] for message in body["messages"]] for body in sent(cli)] == [["user"]]


@pytest.mark.parametrize(
    ("arm", "sentence"),
    [
        ("{templates: {requests: own}}", 'sends no prompt or tool "requests"; did you mean "request"'),
        ("{templates: {setName: own}}", 'sends no prompt or tool "setName"'),
        ("{templates: {request: gone}}", 'there is no prompt "gone"'),
        ("{reply: tools, templates: {tools/setName: own}}", "changes the arguments of setName"),
        ("{reply: tools, templates: {moveNode: own.json}}", "does not define the tool moveNode"),
        ("{system: own, prompts: [careful]}", "is the whole system prompt"),
        ("{system: gone}", 'there is no prompt "gone"'),
        ("{reply: pach}", 'line 5: there is no reply format "pach".*did you mean "patch"'),
    ],
)
def test_a_part_that_would_do_nothing_or_harm_is_refused(lab, arm, sentence):
    study(lab, arm)
    renamed = {"parameters": {"properties": {"id": {}, "name": {}}}}
    lab.write("briefs/prompts/own.md", "Ours.")
    lab.write("briefs/prompts/own.json", json.dumps(TOOL | {"function": TOOL["function"] | renamed}))
    with pytest.raises(InputError, match=sentence):
        load_study("forms")


@pytest.mark.parametrize("reply", ["patch", "tree", "tools", "search-replace", "str-replace"])
def test_the_reader_solves_what_it_can_read_and_fails_no_arm_for_its_prompts(lab, cli, reply):
    parts = {
        "system": "system: own",
        "html": "system: own, show: {format: html}",
        "format": "templates: {format/html: own}, show: {format: html}",
        "request": "templates: {request: ask}",
        "both": "system: own, templates: {request: ask}",
        "bare": "system: own, templates: {request: bare}",
    }
    arms = "".join(f"  {label}: {{reply: {reply}, {part}}}\n" for label, part in parts.items())
    corpus = "{generator: sessions, options: {count: 1, steps: 3, buckets: [s]}}"
    lab.write(BRIEF, f"---\nquestion: Q\ncorpus: {corpus}\narms:\n{arms}---\n")
    lab.write("briefs/prompts/own.md", "Ours.")
    lab.write("briefs/prompts/ask.md", "```{{ format }}\n{{ shown }}```\n{{ instruction }}")
    lab.write("briefs/prompts/bare.md", "{{ instruction }}\n<tree>{{ shown }}</tree>")
    result = cli("plan", "forms")
    checks = {words[0]: words[2] for words in map(str.split, result.out.split("\n")) if "solvable" in words}
    assert result.status == 0, result.out
    assert [checks[label] for label in ("system", "format", "request")] == ["ok"] * 3
    assert [checks[label] for label in ("html", "bare")] == ["unchecked"] * 2


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("briefs/prompts/tools/setAttribute.json", "templates: {setAttribute: tools/setAttribute}"),
        ("briefs/prompts/tools/str-replace.json", "move it to briefs/prompts/tools/str_replace.json"),
        ("briefs/prompts/roles/editor.md", "name it briefs/prompts/role/editor.md"),
        ("briefs/prompts/feedbak.md", "name it briefs/prompts/feedback.md"),
        ("prompts/request.txt", "name it briefs/prompts/request.md"),
        ("briefs/prompts/system.md", "system: system"),
        ("replies/patch.py", "a bundled reply format has that name"),
    ],
)
def test_a_file_that_looks_like_an_override_and_is_unused_gets_a_warning(lab, caplog, name, advice):
    lab.write(name, "{}")
    load_study("forms")
    [warning] = caplog.messages
    assert warning.startswith(f"{name} is used by nothing;")
    assert advice in warning


def test_a_file_that_some_brief_uses_gets_no_warning(lab, caplog):
    study(lab, "{reply: tools, templates: {setName: tools/setName}}")
    lab.write("briefs/prompts/tools/setName.json", json.dumps(TOOL))
    lab.write("briefs/BRIEF-other.md", "---\narms: {a: {system: system}}\n---\n")
    for name in ("system", "view", "house-style"):
        lab.write(f"briefs/prompts/{name}.md", "Ours.")
    load_study("forms")
    assert caplog.messages == []
