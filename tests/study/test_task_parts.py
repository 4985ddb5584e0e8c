"""What a task offers to arms, from a user's own file, and the repeats that a brief registers."""

import json

import pytest

from graftbench import reader
from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from graftbench.study.cells import plan_cells
from tests.loopback import loopback
from tests.study.test_docs import REFERENCE, blocks

TASK = {
    "tree": {"type": "document", "id": "d", "children": [{"type": "page", "id": "p"}]},
    "instruction": 'Rename the page with id "p" to "front".',
    "edit": {"kind": "set-name", "id": "p", "name": "front"},
}


@pytest.fixture
def write(cli, tmp_path):
    assert cli("init").status == 0

    def write(arm, *tasks, more=""):
        lines = (json.dumps(TASK | task) for task in tasks or [{}])
        (tmp_path / "tasks.jsonl").write_text("\n".join(lines))
        front = f"question: Q\ncorpus: {{file: tasks.jsonl}}\narms:\n  a: {arm}\n{more}"
        (tmp_path / "briefs/BRIEF-own.md").write_text(f"---\n{front}---\n")
        return load_study("own").study

    return write


def test_tasks_that_share_a_context_run_back_to_back_and_limit_still_takes_the_first(write):
    study = write("{context: guide}", *({"contexts": {"guide": text}} for text in "ABAB"))
    assert [cell.task[-1] for cell in plan_cells(study, ["m"])] == list("1324")
    assert [cell.task[-1] for cell in plan_cells(study, ["m"], limit=2)] == list("12")
    study = write("{}", *({"contexts": {"guide": text}} for text in "ABAB"))
    assert [cell.task[-1] for cell in plan_cells(study, ["m"])] == list("1234")


@pytest.mark.parametrize("arm", ["{context: guide}", "{ask: reply, on_ask: answer}"])
def test_plan_does_not_call_a_fact_missing_that_a_context_or_an_answer_may_give(arm, write, cli):
    def task(text):
        instruction = 'Rename the page with id "p" to our launch codename.'
        return {"instruction": instruction, "contexts": {"guide": f"## Guide\n{text}"}, "clarification": text}

    write(arm, task('Our launch codename is "front".'), task("Front, for the launch codename."))
    plan = cli("plan", "own")
    assert plan.status == 0 and "unchecked on 1 of 2 steps" in " ".join((plan.out + plan.err).split())
    write(arm, task('Our sponsor codename is "front".'))
    assert cli("plan", "own").status == 1


def test_a_run_has_at_least_the_repeats_that_its_brief_registers(write):
    study = write("{}", more="repeats: 3\n")
    assert [len(plan_cells(study, ["m"], repeats=asked)) for asked in (1, 3, 5)] == [3, 3, 5]
    with pytest.raises(InputError, match="registers 3 repeats"):
        plan_cells(study, ["m"], repeats=2)


def test_the_manuals_arms_solve_the_manuals_task_and_an_export_keeps_what_it_offers(write, cli, tmp_path):
    [task] = (b for b in blocks((REFERENCE / "corpora.md").read_text(), "json") if '"planted"' in b)
    [arms] = (b for b in blocks((REFERENCE / "arms.md").read_text(), "yaml") if "plant:" in b)
    study = write("{expect: blind}", json.loads(task), more=arms.removeprefix("arms:\n"))
    plan = cli("plan", "own", "--json")
    assert (plan.status, [arm["solved"] for arm in plan.json["arms"]]) == (0, [0, 1, 1, 1])
    assert cli("corpus", "own", "--out", "export.jsonl").status == 0
    (tmp_path / "export.jsonl").replace(tmp_path / "tasks.jsonl")
    assert load_study("own").study.tasks == study.tasks


def notes(count, text="A fact."):
    return {"memos": {"m": [{"text": text}] * count}}


@pytest.mark.parametrize(
    ("arm", "task", "sentence"),
    [
        ("{context: gide}", {"contexts": {"guide": "G"}}, 'line 5: .* has no "gide" .* did you mean "guide"'),
        ("{context: guide}", {}, 'leave the task out with "only"'),
        ("{}", {"context": "G"}, 'tasks.jsonl, line 1: .* did you mean "contexts"'),
        ("{carry: {memo: model, preload: m}}", notes(21), "has 21 notes, and a model keeps 20"),
        ("{carry: {memo: model, preload: m}}", notes(1, "x" * 301), "past the 300 characters"),
        ("{ask: reply, on_ask: answer}", {}, 'give steps a "clarification"'),
        ("{}", {"clarification": " "}, "blank clarification"),
        ("{plant: p}", {}, 'has no "p" in its "planted"'),
        ("{plant: p}", {"planted": {"p": "[]"}}, "is valid, so it would get no feedback"),
        ("{plant: p}", {"planted": {"p": " "}}, "blank planted reply"),
    ],
)
def test_what_an_arm_cannot_use_is_refused_before_any_call(write, arm, task, sentence):
    with pytest.raises(InputError, match=sentence):
        write(arm, task)


def test_only_a_memo_that_the_model_keeps_has_a_limit(write):
    for keeper, count in (("model", 20), ("harness", 21)):
        [task] = write(f"{{carry: {{memo: {keeper}, preload: m}}}}", notes(count)).tasks["main"]
        assert len(task.memos["m"]) == count


def test_on_the_wire_the_context_is_marked_for_the_cache_or_else_joined_to_the_memo(write, cli, tmp_path):
    write("{context: guide, carry: {memo: harness, preload: m}}", {"contexts": {"guide": "G"}} | notes(1))
    (tmp_path / "models.yaml").write_text("models:\n  caching: {model: m, prompt_cache: 5m}\n")
    with loopback(reader.respond) as server:
        for model in ("caching", "plain"):
            assert cli("run", "own", "--model", model, "--base-url", server.url, "--exploratory").status == 0
    (static, tail), joined = (seen.body["messages"][0]["content"] for seen in server.requests)
    assert static["text"].endswith("\n\nG") and static["cache_control"] == {"type": "ephemeral"}
    assert tail["text"].endswith("- A fact.") and "cache_control" not in tail
    assert joined == static["text"] + tail["text"]
