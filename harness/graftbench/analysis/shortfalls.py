"""Gates that have too few tasks to pass even if the result is flawless, found before anything is spent."""

from collections import defaultdict
from collections.abc import Sequence

from graftbench.analysis.planned import TESTED_CLAIMS, PlannedAnalysis
from graftbench.planning.shape import planned_rows
from graftbench.study.briefs.claims import MARGIN_CLAIMS
from graftbench.study.briefs.listing import registered_shortfalls
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.lockfile import read_lock
from graftbench.study.briefs.metrics import BUILT_IN
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.shortfall import DEFAULT_SIZE, Shortfall, size_advice
from graftbench.study.briefs.sides import first_sides, other_side
from graftbench.study.cells import Cell, editors_of, plan_cells

FIRST_TASKS = 128
"""If a section's first tasks are enough for every gate, the rest need not be looked at."""


def size_warnings(loaded: LoadedBrief, cells: Sequence[Cell]) -> list[str]:
    """For a run of these cells, all shards included."""
    study, shortfalls = loaded.study, _shortfalls(loaded, cells)
    ran = {cell.section for cell in cells if not cell.judge}
    available = {
        shortfall.gate: sum(len(study.tasks[name]) for name in ran & _sections(study.brief, shortfall.gate))
        for shortfall in shortfalls
    }
    registered = registered_shortfalls(study.text, read_lock(loaded.path)) if shortfalls else {}
    others = [size for size in study.brief.sizes if size != study.size]
    if all(shortfall.needed <= available[shortfall.gate] for shortfall in shortfalls):
        return [each.sentence(f"the corpus has {available[each.gate]:,}") for each in shortfalls]
    if registered.get(study.size or DEFAULT_SIZE):
        advice = size_advice(registered)
    else:
        advice = f'"graftbench plan {study.name} --size {others[-1]}" checks another size' if others else ""
    return [shortfall.sentence(advice) for shortfall in shortfalls]


def _sections(brief: Brief, gate: str) -> set[str]:
    """Those in which it makes a test."""
    tested = (leaf for leaf in brief.gates[gate].leaves() if leaf.claim in TESTED_CLAIMS)
    return {condition.section for leaf in tested for condition in first_sides(brief.conditions(), leaf)}


def shortfall_of(loaded: LoadedBrief) -> Shortfall | None:
    """The worst in the whole study, at the size that was loaded and on the brief's models."""
    found = _shortfalls(loaded, plan_cells(loaded.study, editors_of(loaded.study.brief) or ["reader"]))
    return max(found, key=lambda shortfall: shortfall.needed / shortfall.tasks, default=None)


def _shortfalls(loaded: LoadedBrief, cells: Sequence[Cell]) -> list[Shortfall]:
    brief, models = loaded.study.brief, list(dict.fromkeys(cell.model for cell in cells if not cell.judge))
    if not any(leaf.claim in TESTED_CLAIMS for gate in brief.gates.values() for leaf in gate.leaves()):
        return []
    places: dict[str, dict[str, int]] = defaultdict(dict)
    once = [cell for cell in cells if not cell.judge and (cell.model, cell.repeat) == (models[0], 1)]
    for cell in once:
        places[cell.section].setdefault(cell.task, len(places[cell.section]))
    first = [cell for cell in once if places[cell.section][cell.task] < FIRST_TASKS]
    found, every_test_has_tasks = _among(loaded, first, models)
    if len(first) < len(once) and (found or not every_test_has_tasks):
        found, _ = _among(loaded, once, models)
    return found


def _among(loaded: LoadedBrief, cells: Sequence[Cell], models: Sequence[str]) -> tuple[list[Shortfall], bool]:
    brief = loaded.study.brief
    analysis = PlannedAnalysis(brief, list(planned_rows(loaded, cells, arms_to_rehearse(brief))), models)
    gates = {name: analysis.gate(claim) for name, claim in brief.gates.items()}
    found = []
    for name, gate in gates.items():
        needed, test = gate.flawless()
        if test and gate.tasks < needed:
            tie = test.claim.claim in MARGIN_CLAIMS
            found.append(Shortfall(gate=name, tasks=gate.tasks, needed=needed, tie=tie))
    return found, all(test.shape.tasks for gate in gates.values() for test in gate.all_tests())


def arms_to_rehearse(brief: Brief) -> set[str]:
    """Only playing a task shows which steps have a grader's metric, or have left the history's window."""
    arms: set[str] = set()
    for leaf in (leaf for gate in brief.gates.values() for leaf in gate.leaves()):
        if leaf.claim not in TESTED_CLAIMS:
            continue
        against = other_side(brief, leaf) or {}
        graded = leaf.among or leaf.metric.partition("=")[0] not in BUILT_IN
        if graded or "window" in (*leaf.where, *leaf.by, *against):
            arms.update(leaf.arm or brief.arms)
        if graded or "window" in against:
            arms.update(against.get("arm", ()))
    return arms
