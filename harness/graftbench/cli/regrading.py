"""What regrade does and says: the steps that flipped, and the verdicts that changed with them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from graftbench.core.canonical import Json
from graftbench.core.editions import NEWEST
from graftbench.core.phrasing import counted
from graftbench.grading import Grades, Row, grade_run
from graftbench.grading.changes import Flip, flips
from graftbench.grading.compute import load_graders
from graftbench.grading.departures import diverged_cells
from graftbench.grading.saved import (
    GRADES,
    JUDGEMENTS,
    is_saved,
    is_unedited,
    read_grading,
    read_rows,
    save_grades,
)
from graftbench.grading.steps import STEP_KEY, name_of
from graftbench.records.journal.chain import Damaged
from graftbench.records.store import Run
from graftbench.study.files.text import display_path

LISTED = 20


@dataclass(frozen=True)
class Regraded:
    run: Run
    grades: Grades
    compared: bool
    """Whether there were earlier grades."""
    steps: list[Flip]
    judgements: list[Flip]
    verdicts: list[dict[str, str]]
    kept: Path | None

    def as_json(self) -> Json:
        grades = self.grades
        return {
            "format": 1,
            "run": display_path(self.run.path),
            "standing": grades.standing,
            "steps": len(grades.rows),
            "outcomes": dict(Counter(row["outcome"] for row in grades.rows).most_common()),
            "compared": self.compared,
            "flipped": [_flip(flip, "outcome", "reason") for flip in self.steps],
            "flipped_judgements": [_flip(flip, "verdict", "judge") for flip in self.judgements],
            "changed_verdicts": self.verdicts,
            "diverged_cells": len(diverged_cells(grades.rows)),
            "earlier_grades": self.kept and display_path(self.kept),
            "deviations": grades.deviations,
            "warnings": grades.warnings,
        }

    def lines(self) -> Iterator[str]:
        grades = self.grades
        outcomes = Counter(row["outcome"] for row in grades.rows).most_common()
        yield f"{display_path(self.run.path)}: {grades.standing}"
        yield f"{counted(len(grades.rows), 'step')}: " + ", ".join(f"{n:,} {name}" for name, n in outcomes)
        if not self.compared:
            yield f"There were no earlier grades to compare with; {GRADES} is restored."
        elif not self.steps and not self.judgements:
            yield "No step flipped" + ("." if self.verdicts else ", and no verdict changed.")
        yield from _listed("step", self.steps, "outcome")
        yield from _listed("judgement", self.judgements, "verdict")
        for change in self.verdicts:
            yield "Verdict of {gate}: {before} -> {after}".format(**change)
        if (self.steps or self.judgements) and not self.verdicts:
            yield "No verdict changed."
        yield from (f"Deviation: {text}" for text in grades.deviations)
        yield from (f"Warning: {text}" for text in grades.warnings)
        if self.kept:
            yield f"The earlier grades are kept in {display_path(self.kept)}."


def regrade_run(run: Run, grader: str | None, replay: bool) -> Regraded:
    graders = load_graders(run, dict.fromkeys(run.brief.sections, grader) if grader else None)
    grades, grading = grade_run(run, graders, replay=NEWEST.number if replay else None), read_grading(run)
    if is_saved(run, grades):
        return Regraded(run, grades, True, [], [], [], save_grades(run, grades))
    try:
        rows, judgements = read_rows(run.path / GRADES), read_rows(run.path / JUDGEMENTS)
    except Damaged:
        rows, judgements = [], []
    steps = flips(rows, grades.rows, "outcome", "success")
    judged = flips(judgements, grades.judgements, "verdict")
    # Rows that someone has edited may lack what a gate needs.
    weigh = rows and grading and is_unedited(run, grading)
    verdicts = _changed_verdicts(run, rows, judgements, grades) if weigh else []
    return Regraded(run, grades, bool(rows), steps, judged, verdicts, save_grades(run, grades))


def _changed_verdicts(run: Run, rows: list[Row], judgements: list[Row], now: Grades) -> list[dict[str, str]]:
    from graftbench.analysis.gates import evaluate

    before, after = evaluate(run.brief, rows, judgements), evaluate(run.brief, now.rows, now.judgements)
    return [
        {"gate": new.name, "before": old.verdict, "after": new.verdict}
        for old, new in zip(before, after, strict=True)
        if old.verdict != new.verdict
    ]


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
