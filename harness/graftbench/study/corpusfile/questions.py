"""Plain questions, with no tree, from a table: one task for each row."""

import unicodedata
from pathlib import Path

from graftbench.core.canonical import compact
from graftbench.core.errors import InputError
from graftbench.episode.tasks import NO_TREE, Step, Task
from graftbench.study.briefs.schema import Columns
from graftbench.study.files.table import Row, read_table
from graftbench.study.files.text import display_path
from graftbench.study.taskfile import MAX_TASKS

_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\ufeff\u200b\u2060")


def read_questions(path: Path, columns: Columns) -> list[Task]:
    """Every column that `columns` gives no other use becomes the step's `data`, for a lab's grader."""
    where = display_path(path)
    named = {key: name for key in ("instruction", "answer", "id") if (name := getattr(columns, key))}
    table = read_table(Path(where), [*named.values(), *columns.tags])
    at = {key: table.column(name) for key, name in named.items()}
    tags = {name: table.column(name) for name in columns.tags}
    others = {name: i for i, name in enumerate(table.columns) if name and i not in at.values()}
    if len(table.rows) > MAX_TASKS:
        raise InputError(f"{where} has more than the limit of {MAX_TASKS:,} questions; split it.")
    tasks: dict[str, Task] = {}
    for number, row in enumerate(table.rows, 1):
        for key in (key for key, column in at.items() if not row.at(column)):
            raise InputError(
                f'{where}, {row.place}: "{named[key]}" holds no text or number; fill it in or delete the row.'
            )
        id = row.at(at["id"]) if "id" in at else f"question-{number}"
        if id in tasks:
            raise InputError(f"{where}, {row.place}: the id {compact(id)} is taken; give each row its own.")
        step = Step(
            _as_written(row, at["instruction"]),
            answer=_as_seen(_as_written(row, at["answer"])) if "answer" in at else "",
            data={name: _as_written(row, column) for name, column in others.items()},
        )
        tasks[id] = Task(id, NO_TREE, (step,), {name: row.at(i) for name, i in tags.items() if row.at(i)})
    return list(tasks.values())


def _as_seen(answer: str) -> str:
    """A right reply must not fail on a difference that the table's author cannot see."""
    return unicodedata.normalize("NFC", answer.translate(_INVISIBLE)).strip()


def _as_written(row: Row, column: int) -> str:
    """`Row.at` would change wide letters and other characters that a question may be about."""
    return row.cells[column].strip() if column < len(row.cells) else ""
