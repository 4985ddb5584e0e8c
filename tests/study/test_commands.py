import json

import pytest

from graftbench import reader
from graftbench.study.briefs.load import load_study
from tests.loopback import loopback
from tests.study.own_code import add_study


def states(cli):
    return {brief["name"]: brief["state"] for brief in cli("list", "--json").json if brief["origin"] == "lab"}


def test_a_new_brief_passes_its_plan_as_it_is(cli):
    assert (cli("init").status, cli("new", "views").status) == (0, 0)
    result = cli("plan", "views")
    assert (result.status, result.err) == (0, "")
    assert max(map(len, result.out.splitlines())) <= 80


def test_a_copy_of_a_bundled_brief_is_the_labs_own_draft_with_the_same_tasks(cli):
    assert cli("new", "undo", "--from", "x").status == 0
    assert states(cli) == {"undo": "draft"}
    assert load_study("undo").study.tasks == load_study("X").study.tasks


@pytest.mark.parametrize("name", ["forms", "FORMS", "x", "../up", "a b", ""])
def test_new_never_overwrites_hides_or_escapes(lab, cli, name):
    before = sorted(lab.root.rglob("*"))
    assert cli("new", name).status == 2
    assert sorted(lab.root.rglob("*")) == before


def test_init_keeps_what_is_there(lab, cli):
    lab.write(".gitignore", "mine")
    lab.write("models.yaml", "# Mine.")
    assert cli("init", "--example").status == 0
    assert (lab.read("models.yaml"), "{count: 1}" in lab.read("briefs/BRIEF-forms.md")) == ("# Mine.", True)
    assert {"mine", ".env"} <= set(lab.read(".gitignore").splitlines())
    assert "lacks nothing" in cli("init").out


def test_list_follows_a_brief_through_its_states_without_running_its_code(lab, cli):
    add_study(lab)
    lab.write("briefs/BRIEF-forms.md", "No front matter.")
    assert states(cli) == {"forms": "unreadable", "own": "draft"}
    cli("register", "own")
    assert states(cli)["own"] == "uncommitted"
    lab.commit()
    assert states(cli)["own"] == "registered"
    lab.edit("a tie", "a win", "briefs/BRIEF-own.md")
    assert states(cli)["own"] == "changed"
    cli("register", "own", "--amend", "Second thoughts")
    lab.write("corpora/renames.py", "raise SystemExit")
    lab.commit()
    assert states(cli)["own"] == "amended"
    assert max(map(len, cli("list").out.splitlines())) <= 80


def test_show_gives_the_messages_that_a_run_sends(lab, cli):
    [shown] = cli("show", "forms", "--arm", "history", "--json").json
    with loopback(reader.respond) as server:
        cli("run", "forms", "--arm", "history", "--model", "m", "--base-url", server.url, "--exploratory")
    assert len(server.requests) == 12
    assert [request["messages"] for request in shown["requests"]] == [
        s.body["messages"] for s in server.requests
    ]


def test_show_prints_each_message_once_and_says_whose_the_replies_are(lab, cli):
    lab.write("briefs/prompts/form-builder.md", "A bell \x1b[31m rings.")
    text = cli("show", "forms", "--arm", "history", "--task", "anaphora-1").out
    assert text.count("A bell \\x1b[31m rings.") == 1
    assert "--- again: [1] to [23]" in text
    assert text.count("the reader's reply") == 12
    assert "give a number from 1 to 1" in cli("show", "forms", "--task", "2").err


def test_an_exported_corpus_reads_back_as_the_same_tasks(lab, cli):
    [section] = cli("corpus", "forms", "--out", "out/tasks.jsonl", "--json").json["sections"]
    assert (section["tasks"], section["tags"]["kind"]) == (1, {"ordinary": 8, "anaphora": 4})
    assert json.loads(lab.read("out/tasks.jsonl").splitlines()[1])["id"] == "anaphora-1"
    again = load_study("forms", corpus={None: lab.root / "out/tasks.jsonl"})
    assert again.study.tasks == load_study("forms").study.tasks
    assert cli("corpus", "forms", "--out", "briefs/BRIEF-forms.md").status == 2


@pytest.mark.parametrize("command", ["corpus", "plan", "register"])
def test_a_broken_invariant_fails(lab, cli, command):
    add_study(lab)
    check = 'def check(task, grammar):\n    yield "says too much"\n\n\ndef generate'
    lab.edit("def generate", check, "corpora/renames.py")
    result = cli(command, "own")
    assert result.status == 1
    assert "task rename-0: says too much" in result.out + result.err
    assert not list(lab.root.glob("briefs/*.lock"))


@pytest.mark.parametrize("command", ["show", "plan"])
def test_an_ablation_is_labelled(lab, cli, command):
    arm = "{extends: C, carry: {drop_tool_calls: true}, expect: partial}"
    corpus = "{generator: edits, options: {count: 1, buckets: xs}}"
    lab.write(
        "briefs/BRIEF-a.md", f"---\nquestion: Q\narms: {{C: shared, D: {arm}}}\ncorpus: {corpus}\n---\n"
    )
    assert cli(command, "a").out.lower().count("ablation") == 1
