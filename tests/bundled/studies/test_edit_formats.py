"""The study of reply formats, on the trees that the rehearsal of its first tasks does not reach."""

from dataclasses import replace

from graftbench.planning import plan_study
from graftbench.trees.replies import REPLY_FORMATS
from tests.bundled.studies.bundled import bundled


def test_each_reply_format_is_an_arm_of_its_own_name():
    arms = bundled("edit-formats").study.brief.arms
    assert {label: arm.reply for label, arm in arms.items()} == {name: name for name in REPLY_FORMATS}


def test_every_arm_solves_each_kind_of_edit_and_a_tree_of_a_thousand_nodes():
    loaded = bundled("edit-formats")
    tasks = loaded.study.tasks["main"]
    chosen = (*(task for task in tasks if task.tags["bucket"] == "s"), tasks[-1])
    assert (len(chosen), len(tasks[-1].tree.ids()) > 900) == (6, True)
    plan = plan_study(replace(loaded, study=replace(loaded.study, tasks={"main": chosen})), ["reader"])
    assert [(row["success"], row["rounds"]) for row in plan.rows] == [(True, 1)] * 6 * len(REPLY_FORMATS)
