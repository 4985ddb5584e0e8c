"""Which journal files a run has, and how far each is known to go."""

import json
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.core.phrasing import too_new
from graftbench.records.journal.chain import FORMAT, JOURNAL, SEALS, Damaged, Line, journal_paths, read_lines
from graftbench.study.cells import Cell, Shard
from graftbench.study.files.text import display_path


class Start(BaseModel):
    """A journal's first record."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    time: AwareDatetime
    shard: Shard
    run: str
    """The hash of what never changes in run.json."""
    models: dict[str, str]
    """The hash of each model's settings, by `model_key`."""
    options: dict[str, Json]
    follows: dict[str, tuple[int, str]]
    """The journals that this one resumes, each with its count of records and last hash."""
    ledger: tuple[dict[str, Json], ...] = ()
    """What the lab's ledger then held of the brief's other runs, so that the run names them anywhere."""


class Mark(NamedTuple):
    """Evidence, from outside a journal, of a record that it must hold."""

    records: int
    hash: str
    witness: Path


@dataclass
class JournalFile:
    path: Path
    start: Start
    marks: list[Mark]
    records: int = 0
    hash: str = ""
    ended: bool = False
    """Whether its writer closed it. Like the two above, it is known once all lines have been read."""

    def lines(self) -> Iterator[Line]:
        due = {mark.records for mark in self.marks}
        line = None
        for line in read_lines(self.path):
            self.records, self.hash = line.number, line.hash
            if line.number in due:
                self._compare(line)
            yield line
        self.ended = line is not None and line.body.startswith(b'"kind":"end"')
        for mark in self.marks:
            if mark.records > self.records:
                raise Damaged(
                    f"{display_path(self.path)}, line {self.records + 1}: the file ends here, but "
                    f"{display_path(mark.witness)} counts {mark.records} records in it; "
                    "restore it from a copy."
                )

    def _compare(self, line: Line) -> None:
        for mark in self.marks:
            if mark.records == line.number and mark.hash != line.hash:
                raise Damaged(
                    f"{display_path(self.path)}, line {line.number}: this is not the record that "
                    f"{display_path(mark.witness)} saw, so one of them was rewritten; "
                    "restore both from a copy."
                )


def editor_key(editor: str) -> str:
    return f"editor:{editor}"


def arm_key(editor: str, section: str, arm: str, variant: str) -> str:
    """Of the editor of an arm that has its own model or settings."""
    return f"{editor_key(editor)} in {section}/{arm}/{variant}"


def model_key(role: str, cell: Cell, keys: Container[str]) -> str:
    """Which of a run's models, whose `keys` are given, serves a role in this cell."""
    if role != "editor":
        return role
    own = arm_key(cell.model, cell.section, cell.arm, cell.variant)
    return own if own in keys else editor_key(cell.model)


def refuse_newer(path: Path, version: Json, known: int) -> None:
    if refusal := too_new(version, known):
        raise InputError(f"{display_path(path)}: {refusal}")


def journal_files(run: Path) -> list[JournalFile]:
    """In reading order. Raises Damaged if one is missing."""
    marks: defaultdict[str, list[Mark]] = defaultdict(list)
    for path in sorted((run / SEALS).glob("[!.]*.json")):
        marks[path.stem].append(_seal(path))
    files = []
    for path in journal_paths(run):
        if start := read_start(path):
            files.append(JournalFile(path, start, marks[path.stem]))
            for name, (records, last) in start.follows.items():
                marks[name].append(Mark(records, last, path))
    for name in sorted(marks.keys() - {file.path.stem for file in files}):
        raise Damaged(
            f"{display_path(run / JOURNAL / name)}.jsonl is missing or empty, though "
            f"{display_path(marks[name][0].witness)} names it; restore it from a copy."
        )
    return files


def _seal(path: Path) -> Mark:
    try:
        seal = json.loads(path.read_bytes())
        refuse_newer(path, seal["format"], FORMAT)
        return Mark(int(seal["records"]), seal["hash"], path)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Damaged(f"{display_path(path)} is not a seal; restore it from a copy.") from None


def read_start(path: Path) -> Start | None:
    """None if its writer died before the first line was whole."""
    for line in read_lines(path):
        try:
            record = line.parse()
            refuse_newer(path, record["format"], FORMAT)
            start = Start.model_validate(record)
        except (ValueError, KeyError, RecursionError):
            raise Damaged(f"{display_path(path)}, line 1: this is not the start of a journal.") from None
        if start.name != path.stem:
            raise Damaged(
                f"{display_path(path)} was written as {start.name}.jsonl; "
                "rename it, or remove it if it is a copy."
            )
        return start
    return None
