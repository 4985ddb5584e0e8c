"""A run graded again: the steps that flipped, and the verdicts that changed with them."""

from dataclasses import dataclass, replace
from pathlib import Path

from graftbench.core.editions import NEWEST
from graftbench.grading import Grades, grade_run
from graftbench.grading.changes import Flip, flips
from graftbench.grading.compute import load_graders, with_facts
from graftbench.grading.saved import (
    GRADES,
    JUDGEMENTS,
    is_saved,
    is_unedited,
    read_grading,
    read_rows,
    save_grades,
)
from graftbench.records.journal.chain import Damaged
from graftbench.records.store import Run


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
    before = replace(grades, rows=rows, judgements=judgements)
    if weigh and grading and grading.served is None:
        before = with_facts(run, before)  # So that only what was regraded can change a verdict.
    verdicts = _changed_verdicts(run, before, grades) if weigh else []
    return Regraded(run, grades, bool(rows), steps, judged, verdicts, save_grades(run, grades))


def _changed_verdicts(run: Run, then: Grades, now: Grades) -> list[dict[str, str]]:
    from graftbench.analysis.gates import evaluate

    before, after = (evaluate(run.brief, grades.rows, grades.judgements) for grades in (then, now))
    return [
        {"gate": new.name, "before": old.verdict, "after": new.verdict}
        for old, new in zip(before, after, strict=True)
        if old.verdict != new.verdict
    ]
