"""A run's grades and calls for pandas."""

from pathlib import Path
from typing import TYPE_CHECKING

from graftbench.analysis.scoring import as_reported
from graftbench.core.errors import InputError, suggest
from graftbench.grading import load_grades
from graftbench.records.store import open_run
from graftbench.study.cells import Cell

if TYPE_CHECKING:
    import pandas


def load_run(path: Path | str) -> "pandas.DataFrame":
    """One row for each planned step, as in grades.jsonl, with columns `tags.NAME` and `metrics.NAME`.

    `success` is a nullable boolean, so its mean leaves out blocked, unfinished and unchecked steps.
    `attrs` holds the run's `standing`, `deviations` and `warnings`.
    """
    import pandas

    grades = load_grades(open_run(path))
    frame = pandas.json_normalize([*map(dict, as_reported(grades.rows))]).astype(
        {"success": "boolean", "cost": "float64"}
    )
    frame.attrs = {"standing": grades.standing, "deviations": grades.deviations, "warnings": grades.warnings}
    return frame


def load_calls(path: Path | str, **where: str | int) -> "pandas.DataFrame":
    """One row for each call, with the `messages` and `tools` that were sent and the `reply` as received.

    Keywords choose cells by their columns, as in `task="anaphora-1", arm="echo"`. Without any, every
    conversation of the run is read into memory.
    """
    import pandas

    for key in where:
        if key not in Cell._fields:
            raise InputError(f'load_calls cannot choose by "{key}"; {suggest(key, Cell._fields)}')
    run = open_run(path)
    cells = (history.cell for history in run.read())
    chosen = sorted({cell for cell in cells if all(getattr(cell, k) == v for k, v in where.items())})
    rows = [
        (
            *cell,
            sent.step,
            sent.role,
            list(sent.messages),
            list(sent.tools),
            call.reply and call.reply.message,
        )
        for cell, calls in run.calls(chosen).items()
        for call in calls
        for sent in [call.request]
    ]
    return pandas.DataFrame(rows, columns=[*Cell._fields, "step", "role", "messages", "tools", "reply"])
