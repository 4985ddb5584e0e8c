"""What a lab writes itself: examples, tools, tasks and code that are nearly right."""

import json
import subprocess
import sys

import pytest

from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import registration
from graftbench.study.lab import current_lab
from tests.study.conftest import BRIEF
from tests.study.own_code import add_study

TREE = {
    "type": "form",
    "id": "f",
    "attributes": {"title": "Survey", "submitLabel": "Send"},
    "children": [{"type": "group", "id": "group-1"}],
}
RENAME = {"kind": "set-name", "id": "group-1", "name": "x"}
INSERT_AND_NAME = [
    {"kind": "insert-node", "parent": "f", "index": 0, "node": {"type": "group", "id": "new"}},
    {"kind": "set-name", "id": "new", "name": "x"},
]
EXAMPLES = "briefs/prompts/examples/mine.json"


def study(lab, arm, *, edits=(RENAME,), more=""):
    lab.write("corpora/tasks.jsonl", json.dumps({"tree": TREE, "instruction": "Do it.", "edits": edits}))
    front = f"question: Q\ngrammar: forms\ncorpus: {{file: corpora/tasks.jsonl}}\narms: {{a: {arm}}}\n{more}"
    lab.write(BRIEF, f"---\n{front}\n---\n")


def examples(lab, *listed):
    lab.write(EXAMPLES, json.dumps({"tree": TREE, "examples": listed}, indent="\t"))


@pytest.mark.parametrize(
    ("change", "at", "sentence"),
    [
        ({"focs": ["f"]}, '"focs"', 'did you mean "focus"'),
        ({"request": None}, '"request"', "is empty; make it text"),
        ({"edits": [RENAME | {"nme": "y"}]}, '"nme"', 'did you mean "name"'),
    ],
)
def test_a_mistake_in_worked_examples_is_refused_at_its_line(lab, change, at, sentence):
    study(lab, "{carry: {examples: mine}}")
    examples(lab, {"request": "Rename it.", "edits": [RENAME]} | change)
    with pytest.raises(InputError, match=f"^{EXAMPLES}, line {lab.line_of(at, EXAMPLES)}: .*{sentence}"):
        load_study("forms")


def test_an_arm_with_examples_cannot_have_none(lab):
    study(lab, "{carry: {examples: mine}}")
    examples(lab)
    with pytest.raises(InputError, match="examples is too short"):
        load_study("forms")


def test_an_example_that_the_reply_format_cannot_spell_is_refused(lab):
    study(lab, "{reply: tools, carry: {examples: mine}}")
    examples(lab, {"request": "R", "edits": [{"kind": "remove-attribute", "id": "f", "key": "submitLabel"}]})
    with pytest.raises(InputError, match=f"^{EXAMPLES}: .*no tool removes an attribute"):
        load_study("forms")


def test_a_view_centres_on_the_nodes_that_exist_before_the_step(lab, cli):
    study(lab, "{show: {what: view}, carry: {examples: mine, examples_as: turns}}", edits=INSERT_AND_NAME)
    examples(
        lab, {"request": "R", "edits": INSERT_AND_NAME}, {"request": "R", "edits": [], "focus": "group-1"}
    )
    result = cli("show", "forms")
    assert (result.status, result.out.count('"title": "Survey"')) == (0, 3)


@pytest.mark.parametrize(
    "text", ["find things", "[]", '{"type": "function", "function": {"name": "search"}}']
)
def test_a_reworded_tool_must_still_be_that_tool(lab, text):
    study(lab, "{tools: [find_nodes]}")
    lab.write("briefs/prompts/tools/find_nodes.json", text)
    with pytest.raises(InputError, match=r"^briefs/prompts/tools/find_nodes\.json "):
        load_study("forms")


@pytest.mark.parametrize(
    ("more", "sentence"),
    [
        ("judging: {control: a, calibration: rewrites, bars: {known: 1}}", "has no text to judge"),
        ("grader: rewrite", "graders/rewrite.py cannot grade these tasks"),
    ],
)
def test_tasks_that_lack_what_scoring_reads_are_refused(lab, cli, more, sentence):
    study(lab, "{}", more=more)
    result = cli("plan", "forms")
    assert (result.status, sentence in result.err) == (2, True)


@pytest.mark.parametrize(
    ("step", "sentence"),
    [
        ('Step("How many?", answer=3)', "Task.steps[0].answer is 3; make it text or None."),
        ('Step("Go.", data={"k": {1}})', "Task.steps[0].data['k'] is {1}; make it a JSON value."),
        ('Step("Go.", data={"k": {1: 2}})', "make it a JSON value."),
        ('Step("Go.", data={"k": float("nan")})', "make it a JSON value."),
        ('Step("Go.", tags={1: "one"})', "a key of Task.steps[0].tags is 1; make it text."),
        ('Step("Go.", tags={"n": 1})', "Task.steps[0].tags['n'] is 1; make it text."),
        ('Step("Go.", focus=tree.id)', "make it a tuple."),
        ('Step("Go.", (SetName(tree.id, n) for n in "a"))', "make it a tuple."),
    ],
)
def test_a_generated_value_of_the_wrong_type_is_named(lab, step, sentence):
    add_study(lab)
    lab.edit("Step(instruction, (SetName(tree.id, name),))", step, "corpora/renames.py")
    with pytest.raises(InputError, match=r'^corpora/renames\.py: in task "rename-0", ') as raised:
        load_study("own")
    assert str(raised.value).endswith(sentence)


@pytest.mark.parametrize(
    ("returned", "problems"), [("None", []), ('"too easy"', ["task rename-0: too easy"])]
)
def test_a_check_may_return_one_sentence_or_nothing(lab, returned, problems):
    add_study(lab)
    source = lab.read("corpora/renames.py").replace("int = 2", "int = 1")
    lab.write("corpora/renames.py", f"{source}\ndef check(task, grammar):\n    return {returned}\n")
    assert list(load_study("own").broken_invariants()) == problems


def test_what_a_labs_code_prints_stays_out_of_the_results(lab, cli):
    add_study(lab)
    lab.edit("    return Grade", '    print("grading")\n    return Grade', "graders/strict.py")
    result = cli("plan", "own", "--json")
    assert (result.json["passed"], "grading" in result.err) == (True, True)


def test_graders_of_one_name_in_two_folders_are_each_locked(lab, cli):
    corpus = "corpus: {generator: anaphora, options: {count: 1, buckets: [s]}}"
    sections = "".join(f"  {name}: {{grader: {name}/mine, {corpus}}}\n" for name in "ab")
    lab.write(BRIEF, f"---\nquestion: Q\narms: {{plain: {{}}}}\nsections:\n{sections}---\n")
    for name in "ab":
        lab.write(f"graders/{name}/mine.py", "from graftbench import Grade\ngrade = lambda *_: Grade(True)\n")
    assert cli("register", "forms").status == 0
    lab.edit("True", "False", "graders/a/mine.py")
    assert registration(load_study("forms")).differences == ['the grader "a/mine" changed']


def test_no_part_of_a_runs_folder_is_taken_for_the_lab(lab, monkeypatch):
    for name in ("run.json", "tasks.jsonl", "briefs/BRIEF-x.md", "journal/briefs/BRIEF-x.md"):
        lab.write(f"runs/theirs/{name}", "")
    for folder in ("runs/theirs", "runs/theirs/journal"):
        monkeypatch.chdir(lab.root / folder)
        assert current_lab().root == lab.root.resolve()


def test_running_as_a_module_imports_nothing_from_the_working_directory(tmp_path):
    (tmp_path / "typer.py").write_text("raise SystemExit(9)")
    done = subprocess.run([sys.executable, "-m", "graftbench", "--help"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
