"""promptfoo's `-o FILE.csv`: a row for each test, with its variables and then some columns for each arm."""

import re
from collections.abc import Iterator

from graftbench.analysis.logs.promptfoo import arm_names, asked, log_of
from graftbench.analysis.logs.samples import Log, Reader, Sample, scalars
from graftbench.analysis.logs.source import Source
from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.study.files.table import Row, Table, heading, parse_json, table_in

_GROUP = ["status", "score", "named_scores"]
_OWN_HEADING = re.compile(r"named[\W_]scores", re.IGNORECASE)
_HEADER_REACH = 2**20
_LABEL = re.compile(r"(?:\[(.*?)\] ?)?(.*)", re.DOTALL)


def _recognises(source: Source) -> bool:
    if source.first or not _OWN_HEADING.search(source.text, 0, _HEADER_REACH):
        return False
    return set(_GROUP) <= set(map(heading, table_in(source.path, source.text, _GROUP).columns))


def _read(source: Source) -> Log:
    table = table_in(source.path, source.text, _GROUP)
    names = [heading(column) for column in table.columns]
    starts = [i for i in range(1, len(names)) if names[i : i + len(_GROUP)] == _GROUP]
    if len(starts) != names.count("named_scores"):
        raise InputError(
            f"{source.path}: promptfoo's columns have been moved, so whose is whose cannot be told; "
            "keep each arm's output, Status, Score and Named Scores together and in that order."
        )
    labels = [_LABEL.findall(table.columns[start - 1])[0] for start in starts]
    arms = dict(zip(starts, arm_names(labels), strict=True))
    rows = [row for row in table.rows if any(map(row.at, starts))]
    return log_of([sample for test, row in enumerate(rows) for sample in _samples(table, row, test, arms)])


def _samples(table: Table, row: Row, test: int, arms: dict[int, str]) -> Iterator[Sample]:
    variables = {name: row.at(i) for i, name in enumerate(table.columns[: min(arms) - 1]) if name}
    description = variables.pop("Description", "")
    for start, arm in arms.items():
        status, score, named = (row.at(start + offset) for offset in range(len(_GROUP)))
        where = f"{table.path}, {row.place}: Named Scores"
        scores: Json = parse_json(where, named) if named.startswith("{") else {}
        yield Sample(
            place=row.place,
            arm=arm,
            task=str(test),
            scores={**scores, "success": status, "score": score},
            error=(row.at(start - 1) or status) if status.upper() == "ERROR" else "",
            asked=asked(variables) or asked({"Description": description}),
            columns={"description": description, **scalars("vars", variables)},
        )


READER = Reader("promptfoo", _recognises, _read)
