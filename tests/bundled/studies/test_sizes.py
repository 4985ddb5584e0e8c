"""The power of each brief at its sizes, and what its prose says of them."""

from functools import cache

import pytest

from graftbench import Insert, Move
from graftbench.analysis.power import study_power
from graftbench.analysis.shortfalls import arms_to_rehearse, shortfall_of
from graftbench.planning.shape import planned_rows
from graftbench.study.briefs.claims import MARGIN_CLAIMS
from graftbench.study.cells import plan_cells
from tests.bundled.studies.bundled import NAMES, bundled


@cache
def rows_of(name):
    loaded = bundled(name)
    return list(planned_rows(loaded, plan_cells(loaded.study, ["m"]), arms_to_rehearse(loaded.study.brief)))


def powered(name):
    first, *_ = bundled(name).study.brief.sections.values()
    return first.corpus.sizes["powered"]["count"]


@pytest.mark.parametrize("name", NAMES)
def test_powered_is_the_least_size_that_gives_all_gates_80_percent_on_all_models(name):
    study = bundled(name).study
    brief, prose = study.brief, " ".join(study.text.split())
    claims = brief.gates or brief.hypotheses
    ties = any(leaf.claim in MARGIN_CLAIMS for gate in brief.gates.values() for leaf in gate.leaves())
    if not brief.sizes:
        assert not ties
        return
    found = study_power(brief.model_copy(update={"gates": claims}), rows_of(name))
    # Hypotheses get a verdict each, and need not pass together.
    needed = found.verdict.tasks_needed if brief.gates else max(gate.tasks_needed for gate in found.gates)
    assert f"`--size powered` runs {powered(name):,} " in prose
    if name == "L":
        assert "No affordable size gives this gate 80% power" in prose
        assert f"80% takes {needed:,}." in prose
    else:
        assert powered(name) == needed


@pytest.mark.parametrize(
    ("name", "percent"), [("Q", [24, 24]), ("X", [10, 5, 5]), ("L", [9, 38]), ("V", [100, 100])]
)
def test_power_assumes_the_published_discordance(name, percent):
    part = study_power(bundled(name).study.brief, rows_of(name)).parts[0]
    assert [round(100 * share) for share in part.discordance.values()] == percent


def test_these_studies_are_too_small_at_their_default_size():
    too_small = [name for name in NAMES if shortfall_of(bundled(name))]
    assert too_small == ["AB", "AE", "AF", "AH", "AI", *"IJLNQRSVWXY"]


def test_a_stale_tree_matters_in_one_of_ks_80_placements_as_its_brief_says():
    def neighbours(tree, edit):
        parent = tree.find(edit.parent)
        ids = parent and [None, *(n.id for n in parent.children if n.id != getattr(edit, "id", None)), None]
        return ids and ids[edit.index : edit.index + 2]

    study = bundled("K").study
    stale = [
        neighbours(task.tree, step.edits[0]) != neighbours(tree, step.edits[0])
        for task in study.tasks["main"]
        for step, tree in zip(task.steps, task.states(), strict=False)
        if isinstance(step.edits[0], Insert | Move)
    ]
    assert f"only {sum(stale)} of its {len(stale)} inserts and moves" in " ".join(study.text.split())
