import json
import re
import socket

import pytest

from tests.study.conftest import BRIEF

SMALL = """---
question: Q
models: [anthropic/claude-sonnet-4.5]
corpus: {generator: edits, options: {count: 3, buckets: [xs]}}
arms: [F, FV]
gates: {G: {claim: non-inferior, margin: 10, arm: FV, against: F}}
---
"""
SECRET = "vermilion-417"
TREE = {
    "type": "form",
    "id": "f",
    "attributes": {"title": "Survey"},
    "children": [{"type": "group", "id": "g"}],
}


def own_task(lab, instruction, arm):
    edit = {"kind": "set-name", "id": "g", "name": SECRET}
    lab.write("corpora/tasks.jsonl", json.dumps({"tree": TREE, "instruction": instruction, "edit": edit}))
    front = f"question: Q\ngrammar: forms\ncorpus: {{file: corpora/tasks.jsonl}}\narms: {{only: {arm}}}"
    lab.write(BRIEF, f"---\n{front}\n---\n")


def test_x_cannot_show_its_tie_at_12_sessions_and_no_connection_is_opened(cli, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("plan opened a connection"))
    result = cli("plan", "X", "--json")
    assert result.status == 0
    assert "12 editing sessions cannot show its 10-point tie even when flawless (14 could)" in result.err
    [power] = result.json["power"]
    assert (power["tasks"], power["flawless_tasks"], power["tasks_needed"]) == (12, 14, 40)
    [gate] = result.json["gate_power"]
    assert (gate["gate"], len(gate["models"]), gate["tasks_needed"]) == ("H2", 3, 46)
    assert result.json["study_power"] == gate
    blind = [(a["arm"], a["solved"], a["steps"]) for a in result.json["arms"] if a["expect"] == "blind"]
    assert blind == [("X-stateless", 0, 48)]
    assert {model["calls"] for model in result.json["models"]} == {576}


def test_the_plan_says_what_it_assumes_and_what_enough_tasks_would_cost(lab, cli):
    lab.write(BRIEF, SMALL)
    text = " ".join(cli("plan", "forms").out.split())
    assert "a pass on 1 model" in text
    assert "Assuming a true tie with 5% discordance" in text
    assert re.search(r"This size is too small\. For 80% it takes 69 tasks, at about \$[0-9]", text)


def test_a_blind_arm_that_is_shown_the_answer_fails(lab, cli):
    assert cli("plan", "forms").status == 0
    lab.edit("carry: {history: none}\n", "carry: {history: none, echo: true}\n")
    result = cli("plan", "forms", "--json")
    assert (result.status, result.json["passed"]) == (1, False)
    [failure] = result.json["failures"]
    assert failure.startswith("Arm forgetful is declared blind, but the reader solves 4 of 4 steps")


def test_a_history_that_drops_what_a_later_step_needs_fails(lab, cli):
    window = "{show: {what: view}, carry: {history: exchanges, last: 1}}"
    corpus = "{generator: callbacks, options: {count: 1, buckets: [s]}}"
    lab.write(BRIEF, f"---\nquestion: Q\ncorpus: {corpus}\narms: {{window: {window}}}\n---\n")
    result = cli("plan", "forms")
    assert result.status == 1
    assert "FAILED: Arm window is declared solvable, but a fact is missing" in result.out
    lab.edit("history: exchanges, last: 1", "history: all")
    assert cli("plan", "forms").status == 0


@pytest.mark.parametrize(("hint", "status"), [(f"We call it {SECRET}.", 1), (f"Not {SECRET}0.", 0)])
def test_a_hidden_value_in_the_request_fails_even_where_the_reader_cannot_use_it(lab, cli, hint, status):
    own_task(lab, "Call the group what we agreed.", "{expect: blind, prompts: [hint]}")
    lab.write("briefs/prompts/hint.md", hint)
    result = cli("plan", "forms", "--json")
    assert result.status == status
    assert [f'"{SECRET}"' in failure for failure in result.json["failures"]] == [True] * status


def test_wording_that_the_reader_cannot_parse_is_only_a_warning(lab, cli):
    own_task(lab, f"Could the group be {SECRET} from now on?", "{}")
    result = cli("plan", "forms")
    assert (result.status, "unchecked" in result.out) == (0, True)
    assert "cannot parse the wording" in result.err


def test_a_key_that_disagrees_with_its_instruction_fails(lab, cli):
    own_task(lab, 'Rename the group with id "g" to "other".', "{}")
    result = cli("plan", "forms", "--json")
    assert (result.status, "graded wrong" in result.json["failures"][0]) == (1, True)


def test_an_arm_that_runs_nothing_fails(lab, cli):
    lab.edit("  echo:\n", "  echo:\n    only: {number: 5}\n")
    assert "Arm echo has no task" in cli("plan", "forms", "--json").json["failures"][0]


def test_cost_follows_the_price_and_an_unknown_price_is_unknown(lab, cli):
    lab.write("models.yaml", "models: {priced: {price: {input: 2, output: 10}}}")
    found = cli("plan", "forms", "--model", "priced", "--model", "mystery", "--json").json
    priced, mystery = found["models"]
    assert priced["cost"] == pytest.approx((2 * priced["input_tokens"] + 10 * priced["output_tokens"]) / 1e6)
    assert (mystery["cost"], found["cost"]) == (None, None)
    assert "unknown" in cli("plan", "forms", "--model", "mystery").out


def test_the_plan_counts_what_a_run_then_uses(lab, cli):
    [planned] = cli("plan", "forms", "--json").json["models"]
    cli("run", "forms", "--model", "reader", "--out", "runs/r")
    rows = [json.loads(line) for line in lab.read("runs/r/grades.jsonl").splitlines()]
    for key in ("calls", "input_tokens", "output_tokens"):
        assert planned[key] == sum(row[key] for row in rows)


def test_judges_and_embeddings_are_counted_for_each_editor_and_calibration_once(lab, cli):
    front = """\
question: Q
models: [a, b]
corpus: {generator: rewrites, options: {count: 2}}
grader: rewrite
arms: {V-instr: shared, near: {extends: V-instr, show: {focus: embeddings}, expect: partial}}
judging: {control: V-instr, calibration: rewrites, bars: {known: 27}}
"""
    lab.write(BRIEF, f"---\n{front}---\n")
    calls = [(line["role"], line["calls"]) for line in cli("plan", "forms", "--json").json["models"]]
    assert calls == [("editor", 4), ("editor", 4), ("embedder", 2 * 2), ("judge", 2 * (50 + 2 * 2))]


def test_an_arm_that_skips_what_a_later_step_builds_on_fails(lab, cli):
    insert = {"kind": "insert-node", "parent": "f", "index": 1, "node": {"type": "group", "name": "late"}}
    steps = [
        {"instruction": 'Add a group named "late" to the form with id "f".', "edit": insert},
        {"instruction": 'Remove the group named "late".', "edit": {"kind": "remove-node", "id": "late"}},
    ]
    own_task(lab, "", "{skip: {step: 1}}")
    lab.write("corpora/tasks.jsonl", json.dumps({"tree": TREE, "steps": steps}))
    result = cli("plan", "forms", "--json")
    assert (result.status, "even a flawless editor is blocked" in result.json["failures"][0]) == (1, True)
    lab.edit("{skip: {step: 1}}", "{}")
    assert cli("plan", "forms").status == 0
