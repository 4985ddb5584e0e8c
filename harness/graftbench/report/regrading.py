"""What `regrade` says, to people and to programs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graftbench.analysis.regrading import Regraded
from graftbench.core.canonical import Json
from graftbench.core.phrasing import counted
from graftbench.grading.changes import Flip
from graftbench.grading.departures import diverged_cells
from graftbench.grading.facts import outcome_of
from graftbench.grading.saved import GRADES
from graftbench.grading.steps import STEP_KEY, name_of
from graftbench.study.files.text import display_path

LISTED = 20


def as_json(result: Regraded) -> Json:
    grades = result.grades
    return {
        "format": 1,
        "run": display_path(result.run.path),
        "standing": grades.standing,
        "steps": len(grades.rows),
        "outcomes": dict(Counter(map(outcome_of, grades.rows)).most_common()),
        "compared": result.compared,
        "flipped": [_flip(flip, "outcome", "reason") for flip in result.steps],
        "flipped_judgements": [_flip(flip, "verdict", "judge") for flip in result.judgements],
        "changed_verdicts": result.verdicts,
        "diverged_cells": len(diverged_cells(grades.rows)),
        "earlier_grades": result.kept and display_path(result.kept),
        "deviations": grades.deviations,
        "warnings": grades.warnings,
    }


def as_lines(result: Regraded) -> Iterator[str]:
    grades = result.grades
    outcomes = Counter(map(outcome_of, grades.rows)).most_common()
    yield f"{display_path(result.run.path)}: {grades.standing}"
    yield f"{counted(len(grades.rows), 'step')}: " + ", ".join(f"{n:,} {name}" for name, n in outcomes)
    if not result.compared:
        yield f"There were no earlier grades to compare with; {GRADES} is restored."
    elif not result.steps and not result.judgements:
        yield "No step flipped" + ("." if result.verdicts else ", and no verdict changed.")
    yield from _listed("step", result.steps, "outcome")
    yield from _listed("judgement", result.judgements, "verdict")
    for change in result.verdicts:
        yield "Verdict of {gate}: {before} -> {after}".format(**change)
    if (result.steps or result.judgements) and not result.verdicts:
        yield "No verdict changed."
    yield from (f"Deviation: {text}" for text in grades.deviations)
    yield from (f"Warning: {text}" for text in grades.warnings)
    if result.kept:
        yield f"The earlier grades are kept in {display_path(result.kept)}."


def _flip(flip: Flip, field: str, extra: str) -> Json:
    where = {key: flip.after[key] for key in (*STEP_KEY, extra)}
    return where | {"before": flip.before.get(field), "after": flip.after[field]}


def _listed(noun: str, found: Sequence[Flip], field: str) -> Iterator[str]:
    if not found:
        return
    kinds = Counter(f"{flip.before.get(field)} -> {flip.after[field]}" for flip in found).most_common()
    yield f"{counted(len(found), noun)} flipped: " + ", ".join(f"{n:,} {kind}" for kind, n in kinds)
    for before, after in found[:LISTED]:
        yield f"  {name_of(after)}: {before.get(field)} -> {after[field]}"
    if len(found) > LISTED:
        yield f"  and {len(found) - LISTED:,} more; with --json every one is listed"
