"""A run's grades for pandas."""

from pathlib import Path
from typing import TYPE_CHECKING

from graftbench.grading import load_grades
from graftbench.store import open_run

if TYPE_CHECKING:
    import pandas


def load_run(path: Path | str) -> "pandas.DataFrame":
    """One row for each planned step, as in grades.jsonl, with columns `tags.NAME` and `metrics.NAME`.

    `success` is a nullable boolean, so its mean leaves out blocked and unfinished steps.
    `attrs` holds the run's `standing`, `deviations` and `warnings`.
    """
    import pandas

    grades = load_grades(open_run(path))
    frame = pandas.json_normalize(grades.rows).astype({"success": "boolean", "cost": "float64"})
    frame.attrs = {"standing": grades.standing, "deviations": grades.deviations, "warnings": grades.warnings}
    return frame
