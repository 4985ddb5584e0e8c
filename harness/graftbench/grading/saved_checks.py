"""Whether the grades on disk are those that the records give."""

from itertools import zip_longest
from pathlib import Path

from graftbench.core.errors import CheckFailed
from graftbench.grading import Grades, Row
from graftbench.grading.departures import about_graders
from graftbench.grading.facts import FACT_KEYS
from graftbench.grading.saved import GRADING, Grading, read_grading, read_rows
from graftbench.grading.steps import name_of
from graftbench.records.store import Run, open_run
from graftbench.study.files.text import display_path


def compare_labels(run: Run, grading: Grading, grades: Grades) -> None:
    """`analyze` trusts them. A grader mended since then excuses only what is said about graders."""
    then, now = (set(about_graders(run, side.graders)) for side in (grading, grades))
    for field, stored, found in (
        ("standing", grading.standing, grades.standing),
        ("deviations", set(grading.deviations), set(grades.deviations) - now | then),
        ("warnings", grading.warnings, grades.warnings),
        ("served", grades.served if _may_lack_facts(run) else grading.served, grades.served),
    ):
        if stored != found:
            raise CheckFailed(
                f'{display_path(run.path / GRADING)}: "{field}" is not what the records give; run regrade.'
            )


def compare_rows(path: Path, rows: list[Row], cause: str, grown: bool) -> int:
    """How many rows agree. If the journals have `grown`, those that were unfinished need not."""
    same, may_lack_facts = 0, _may_lack_facts(open_run(path.parent))
    for number, (stored, row) in enumerate(zip_longest(read_rows(path), rows, fillvalue=Row()), 1):
        if stored == row or (may_lack_facts and stored == _without_facts(row)):
            same += 1
        elif not (grown and "unfinished" in (stored.get("outcome"), stored.get("verdict"))):
            key = next(key for key in {**row, **stored} if stored.get(key, ...) != row.get(key, ...))
            what = f'"{key}" of {name_of(row)}' if row and stored else "the count of rows"
            raise CheckFailed(
                f"{display_path(path)}, line {number}: {what} is not what the records give, "
                f"so {cause}; run regrade."
            )
    return same


def _may_lack_facts(run: Run) -> bool:
    """Only in a run that edition 1 began and graded. Reports then take the facts from its journals."""
    grading = read_grading(run)
    return run.manifest.reading == 1 and (grading is None or grading.served is None)


def _without_facts(row: Row) -> Row:
    return {key: value for key, value in row.items() if key not in FACT_KEYS}
