"""Which rows of one or two files of results belong to each arm."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graftbench.analysis.logs import Opened, as_table, choose_score, open_results
from graftbench.core.errors import InputError, suggest
from graftbench.study.files.table import Row, Table, tidy


@dataclass(frozen=True)
class Question:
    arms: tuple[str, str] | None = None
    """By default the two files, or the only two arms of one."""
    pair_by: Sequence[str] = ()
    """By default `task`, and the repeat if tasks come more than once."""
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A row is kept if each of these columns has one of its values."""
    cluster_by: Sequence[str] = ()
    margin: float | None = None
    """In hundredths of what the user typed: a proportion, unless the scores have a scale of their own."""
    arm_column: str = "arm"
    success_column: str | None = None
    """A table's column, or a log's score."""


class File(NamedTuple):
    table: Table
    rows: Sequence[Row]
    """Those that --where keeps."""
    column: int
    """Of the result."""
    score: str
    harness: str = ""
    other_scores: Sequence[str] = ()
    warnings: Sequence[str] = ()


class Arm(NamedTuple):
    name: str
    file: File
    rows: Sequence[Row]


def read_arms(paths: Sequence[Path], question: Question) -> tuple[Arm, Arm]:
    if len(paths) == 2 and paths[0].resolve() == paths[1].resolve() and not question.arms:
        raise InputError(f"{paths[0]} is given twice; give two different files.")
    expected = [question.arm_column, question.success_column or "success", *(question.pair_by or ["task"])]
    opened = [open_results(path, expected, question.arm_column) for path in paths]
    logs = [(one.source.path, one.log) for one in opened if one.log]
    scores = choose_score(logs, question.success_column) if logs else ("", [])
    files = [_file(one, question, *scores) for one in opened]
    return _arms_of_one(files[0], question) if len(files) == 1 else _arms_of_two(files, question)


def require_column(table: Table, name: str, option: str) -> int:
    if not table.find(name):
        hint = suggest(name, filter(None, table.columns))
        raise InputError(f'{table.path}: there is no column "{name}" ({option} names another); {hint}')
    return table.column(name)


def _file(opened: Opened, question: Question, score: str, others: Sequence[str]) -> File:
    if opened.log:
        table = as_table(opened.source.path, opened.log, score)
        rows = _select_rows(table, question.where)
        return File(table, rows, table.column("score"), score, opened.harness, others, opened.log.warnings)
    table = opened.source.table
    name = question.success_column or (
        "score" if table.find("score") and not table.find("success") else "success"
    )
    column = require_column(table, name, "--success-column")
    return File(table, _select_rows(table, question.where), column, table.columns[column])


def _select_rows(table: Table, where: Mapping[str, Sequence[str]]) -> Sequence[Row]:
    rows = table.rows
    for name, values in where.items():
        column = table.column(name)
        present = {row.at(column).casefold() for row in rows}
        for value in values:
            if _folded(value) not in present:
                raise _absent(table, rows, column, value)
        wanted = set(map(_folded, values))
        rows = [row for row in rows if row.at(column).casefold() in wanted]
    return rows


def _absent(table: Table, rows: Sequence[Row], column: int, value: str) -> InputError:
    subject = "no row" if len(rows) == len(table.rows) else "no row that --where keeps"
    hint = suggest(value, dict.fromkeys(filter(None, (row.at(column) for row in rows))))
    return InputError(f'{table.path}: {subject} has {table.columns[column]} "{value}"; {hint}')


def _arms_of_one(file: File, question: Question) -> tuple[Arm, Arm]:
    path = file.table.path
    column = require_column(file.table, question.arm_column, "--arm-column")
    held = _held(file, column)
    if len(held) == 1 and (file.harness or not question.arms):
        raise InputError(f'{path} holds one arm, "{held[0]}"; give the other arm\'s file after it.')
    if not question.arms and len(held) != 2:
        raise InputError(f"{path} holds {_listed(held)}; choose two with --arms A B.")
    first, second = question.arms or held
    # Two arms that differ only in case can be told apart, if both are asked for.
    exact = _folded(first) == _folded(second)
    one, other = (_arm(file, column, name, exact=exact) for name in (first, second))
    if one.rows[0] is other.rows[0]:
        raise InputError(f'--arms names "{first}" twice; give two different arms.')
    if armless := [row for row in file.rows if not row.at(column) and row.at(file.column)]:
        warning = f"Rows with no arm are left out: {len(armless):,}, the first at {armless[0].place}."
        one = one._replace(file=file._replace(warnings=[*file.warnings, warning]))
    return one, other


def _arms_of_two(files: Sequence[File], question: Question) -> tuple[Arm, Arm]:
    places = _telling_names([file.table.path for file in files])
    if question.arms is None:
        arms = [_whole(file, question, None) for file in files]
    else:
        straight, crossed = (
            sum(_goes_by(file, question, name) for file, name in zip(order, question.arms, strict=True))
            for order in (files, files[::-1])
        )
        if crossed > straight:
            files, places = files[::-1], places[::-1]
        arms = [_whole(file, question, name) for file, name in zip(files, question.arms, strict=True)]
    one, other = arms
    if one.name and other.name and one.name != other.name:
        return one, other
    if places[0] == places[1]:
        raise InputError(f'--arms names "{one.name}" twice; give two different arms.')
    return one._replace(name=places[0]), other._replace(name=places[1])


def _whole(file: File, question: Question, name: str | None) -> Arm:
    """A file as one arm. If it holds several, `name` chooses; otherwise it is only a label."""
    if not file.table.find(question.arm_column):
        # A line of one cell is a note below the table.
        return Arm(name or "", file, [row for row in file.rows if len(row.cells) > 1])
    column = file.table.column(question.arm_column)
    held = _held(file, column)
    if len(held) <= 1:
        rows = [row for row in file.rows if row.at(column) or row.at(file.column)]
        return Arm(name or "".join(held), file, rows)
    if name is None:
        raise InputError(
            f"{file.table.path} holds {_listed(held)}; say which to take from each file with --arms A B."
        )
    return _arm(file, column, name)


def _arm(file: File, column: int, name: str, *, exact: bool = False) -> Arm:
    spell = tidy if exact else _folded
    wanted = spell(name)
    rows = [row for row in file.rows if spell(row.at(column)) == wanted]
    if not rows and file.harness:
        near = [held for held in _held(file, column) if _mentions(held, name)]
        rows = [row for row in file.rows if len(near) == 1 and row.at(column) == near[0]]
    if not rows:
        raise _absent(file.table, file.rows, column, name)
    return Arm(name, file, rows)


def _held(file: File, column: int) -> list[str]:
    """The names of the arms, as each is first spelt."""
    names: dict[str, str] = {}
    for row in file.rows:
        # The rule under the header of a Markdown table is no arm.
        if row.at(column).strip("-:"):
            names.setdefault(row.at(column).casefold(), row.at(column))
    return list(names.values())


def _goes_by(file: File, question: Question, name: str) -> bool:
    path = file.table.path
    held = [arm for column in file.table.find(question.arm_column)[:1] for arm in _held(file, column)]
    return any(_mentions(known, name) for known in (*held, path.stem, path.parent.name))


def _mentions(text: str, name: str) -> bool:
    """As `openai/gpt-4o` mentions `gpt-4o`."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(_folded(name))}(?![^\W_])", text.casefold()))


def _telling_names(paths: Sequence[Path]) -> list[str]:
    choices = ([p.stem for p in paths], [p.absolute().parent.name for p in paths], list(map(str, paths)))
    return next((names for names in choices if all(names) and names[0] != names[1]), choices[-1])


def _listed(arms: Sequence[str]) -> str:
    shown = ", ".join(f'"{arm}"' for arm in arms[:30]) + (", ..." if len(arms) > 30 else "")
    return f"{len(arms):,} arms ({shown})" if arms else "no arm"


def _folded(value: str) -> str:
    return tidy(value).casefold()
