"""From the rows of anyone's table of results to pairs."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench.core.errors import InputError, suggest
from graftbench.study.files.table import Row, Table, tidy

# "C" and "I" are inspect-ai's correct and incorrect; the last words are spreadsheets' in other languages.
_SOLVED = "true t yes y pass passed success correct c ok ✓ ✔ wahr vrai verdadero vero"
_FAILED = "false f no n fail failed failure incorrect i wrong ✗ ✘ falsch faux falso"
_ABSENT = "na n/a #n/a <na> nan null none - \N{EN DASH} \N{EM DASH}"
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(_SOLVED.split(), True),
    **dict.fromkeys(_FAILED.split(), False),
    **dict.fromkeys(["", *_ABSENT.split()]),
}
_ZERO_OR_ONE = re.compile(r"'?\+?0*([01])(?:[.,]0*)?(?:[eE][+-]?0+)?")


@dataclass(frozen=True)
class Question:
    arms: tuple[str, str]
    pair_by: Sequence[str] = ("task",)
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A row is kept if each of these columns has one of its values."""
    cluster_by: Sequence[str] = ()
    margin: float | None = None
    """As a proportion."""
    arm_column: str = "arm"
    success_column: str = "success"


class Result(NamedTuple):
    row: Row
    success: bool | None
    blocked: bool
    rerolled: bool


_Key = tuple[str, ...]
Results = dict[_Key, list[Result | None]]


def require_columns(table: Table, question: Question) -> None:
    needed = [(question.arm_column, "--arm-column"), (question.success_column, "--success-column")]
    for name, option in [*needed, *((name, "--pair-by") for name in question.pair_by)]:
        if not table.find(name):
            hint = suggest(name, filter(None, table.columns))
            raise InputError(f'{table.path}: there is no column "{name}" ({option} names another); {hint}')
    if table.column(question.arm_column) in map(table.column, question.pair_by):
        raise InputError(f'--pair-by cannot hold "{question.arm_column}", which is what a pair differs in.')


def select_rows(table: Table, where: Mapping[str, Sequence[str]]) -> Sequence[Row]:
    rows = table.rows
    for name, values in where.items():
        column = table.column(name)
        for value in values:
            _require_value(table, rows, column, value)
        wanted = set(map(_folded, values))
        rows = [row for row in rows if row.at(column).casefold() in wanted]
    return rows


def _require_value(table: Table, rows: Sequence[Row], column: int, value: str) -> None:
    wanted = _folded(value)
    if not any(row.at(column).casefold() == wanted for row in rows):
        subject = "no row" if len(rows) == len(table.rows) else "no row that --where keeps"
        hint = suggest(value, dict.fromkeys(filter(None, (row.at(column) for row in rows))))
        raise InputError(f'{table.path}: {subject} has {table.columns[column]} "{value}"; {hint}')


def pair_up(table: Table, rows: Sequence[Row], question: Question) -> Results:
    arm, success = table.column(question.arm_column), table.column(question.success_column)
    keys, outcomes = [table.column(name) for name in question.pair_by], table.find("outcome")
    doubts = table.find("rerolled"), table.find("unchecked")
    for name in question.arms:
        _require_value(table, rows, arm, name)
    spell = tidy if len(set(map(_folded, question.arms))) == 1 else _folded
    side_of = {spell(name): side for side, name in enumerate(question.arms)}
    results: Results = {}
    for row in rows:
        side = side_of.get(spell(row.at(arm)))
        if side is None:
            continue
        key = tuple(map(row.at, keys))
        if not key[0]:
            raise InputError(f"{table.path}, {row.place}: {question.pair_by[0]} is empty; fill it in.")
        sides = results.setdefault(key, [None, None])
        if earlier := sides[side]:
            raise _duplicate(table, question, earlier.row, row)
        solved = _success(table, row, success)
        blocked = solved is None and any(row.at(outcome) == "blocked" for outcome in outcomes)
        rerolled, unchecked = (any(_WORDS.get(row.at(c).casefold()) for c in own) for own in doubts)
        result = None if unchecked else False if blocked else solved
        sides[side] = Result(row, result, blocked and not unchecked, rerolled)
    return results


def _success(table: Table, row: Row, column: int) -> bool | None:
    text = row.at(column)
    if number := _ZERO_OR_ONE.fullmatch(unicodedata.normalize("NFKC", text)):
        return number[1] == "1"
    if text.casefold() not in _WORDS:
        raise InputError(
            f'{table.path}, {row.place}: {table.columns[column]} is "{text[:40]}"; '
            "write 1 or 0, true or false, pass or fail, or nothing for a missing result."
        )
    return _WORDS[text.casefold()]


def _duplicate(table: Table, question: Question, earlier: Row, row: Row) -> InputError:
    pair = ", ".join(f"{name}={row.at(table.column(name))}" for name in question.pair_by)
    arm, success = table.column(question.arm_column), table.column(question.success_column)
    differing = [i for i in range(len(table.columns)) if i != success and row.at(i) != earlier.at(i)]
    # Columns of the design (model, step) come before measurements in nearly every export.
    apart = [table.columns[i] for i in differing if i < success and i != arm][:1] or [
        table.columns[i] for i in differing if i != arm
    ][:3]
    cure = (
        f"they differ in {', '.join(apart)}, so add what tells them apart to --pair-by or --where"
        if apart
        else "delete one, or number them in a repeat column and add that to --pair-by"
    )
    return InputError(
        f"{table.path}, {row.place}: arm {row.at(arm)} already has a result for {pair} "
        f"({earlier.place}); {cure}."
    )


def clusters_of(table: Table, results: Results, cluster_by: Sequence[str]) -> dict[_Key, _Key]:
    columns = [table.column(name) for name in cluster_by]
    names = ",".join(cluster_by)
    found = {}
    for key, sides in results.items():
        row, *partner = (side.row for side in sides if side)
        found[key] = tuple(map(row.at, columns)) or key
        if not found[key][0]:
            raise InputError(f"{table.path}, {row.place}: {cluster_by[0]} is empty; fill in its cluster.")
        if any(other.at(column) != row.at(column) for other in partner for column in columns):
            raise InputError(
                f"{table.path}, {partner[0].place}: {names} differs from its partner's ({row.place}); "
                "--cluster-by needs a column that both rows of a pair share."
            )
    return found


def _folded(value: str) -> str:
    return tidy(value).casefold()
