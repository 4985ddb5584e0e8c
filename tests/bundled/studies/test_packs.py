"""The reader works from the pack that it is sent, so a rehearsal notices what a request lacks."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from graftbench import reader
from graftbench.planning import plan_study
from graftbench.planning.rehearsal import rehearse
from tests.bundled.corpora.helper import with_step
from tests.bundled.studies.bundled import bundled
from tests.bundled.studies.test_blind_arms import sent, swapped


def with_pack(task, change):
    return replace(task, contexts={name: change(text) for name, text in task.contexts.items()})


def plan_of(name, tasks):
    loaded = bundled(name)
    return plan_study(replace(loaded, study=replace(loaded.study, tasks={"main": tuple(tasks)})), ["reader"])


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("Z", {("correct", None): 108, ("wrong", None): 36}),
        (
            "AA",
            {
                ("correct", "both"): 48,
                ("correct", "honored"): 48,
                ("correct", "phrase"): 24,
                ("correct", "city"): 24,
            },
        ),
        ("AB", {("correct", "both"): 24, ("correct", "honored"): 24}),
    ],
)
def test_the_studies_of_a_pack_rehearse_whole(name, found, cli, tmp_path):
    assert cli("run", name, "--model", "reader", "--out", "run").status == 0
    rows = [json.loads(line) for line in (tmp_path / "run/grades.jsonl").read_text().splitlines()]
    assert Counter((row["outcome"], row["metrics"].get("reading")) for row in rows) == found
    assert not any(row["metrics"]["contaminated"] for row in rows)


def test_changing_what_a_task_needs_changes_no_byte_without_the_pack():
    study = bundled("Z").study
    for task in study.tasks["main"][:9]:
        other = swapped(task, task.steps[0].data["needs"][0])
        assert sent(study, task, "Z-none", 1) == sent(study, other, "Z-none", 1)
        for arm in ("Z-full", "Z-slice"):
            assert sent(study, task, arm, 1) != sent(study, other, arm, 1)


def test_a_pack_without_its_rules_fails_every_task_that_they_govern():
    tasks = [
        with_pack(t, lambda text: text.partition("## Style")[0]) for t in bundled("Z").study.tasks["main"][:9]
    ]
    plan = plan_of("Z", tasks)
    solved = Counter(row["arm"] for row in plan.rows if row["success"])
    assert solved == {"Z-full": 3, "Z-slice": 3, "Z-memo": 9}
    assert any("Z-full is declared solvable" in failure for failure in plan.failures)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("- City", "- Town", "missing"), ("Always include in", "Never leave out of", "unparsed")],
)
def test_the_reader_says_why_it_cannot_write_a_text(old, new, reason):
    study = bundled("Z").study
    task = with_pack(study.tasks["main"][2], lambda text: text.replace(old, new))
    [exchange] = rehearse(study, task, study.brief.arms["Z-full"]).exchanges
    assert reader.unsolved_reason(exchange.reply.text) == reason


def test_free_writing_is_unchecked_and_not_taken_for_a_missing_record():
    study = bundled("Z").study
    task = with_step(
        study.tasks["main"][0], 1, instruction='On node n5, set content to a tagline for "Bread".'
    )
    [exchange] = rehearse(study, task, study.brief.arms["Z-none"]).exchanges
    assert reader.unsolved_reason(exchange.reply.text) == "unparsed"


def test_the_arms_of_ab_differ_by_the_clause_alone():
    study = bundled("AB").study
    assert study.tasks["main"][:2] == bundled("AA").study.tasks["main"][:2]
    plain, clause = (sent(study, study.tasks["main"][1], arm, 1) for arm in ("AB-memo", "AB-clause"))
    start, end = clause.index(" Where the present request"), clause.index("\\nRules:")
    assert clause[:start] + clause[end:] == plain
