"""What a task offers to arms, from a user's own file, and the repeats that a brief registers."""

import json

import pytest

from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from graftbench.study.cells import plan_cells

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


def test_a_run_has_at_least_the_repeats_that_its_brief_registers(write):
    study = write("{}", more="repeats: 3\n")
    assert [len(plan_cells(study, ["m"], repeats=asked)) for asked in (1, 3, 5)] == [3, 3, 5]
    with pytest.raises(InputError, match="registers 3 repeats"):
        plan_cells(study, ["m"], repeats=2)
