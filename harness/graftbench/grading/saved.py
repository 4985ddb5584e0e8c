"""Grades on disk: grades.jsonl, judgements.jsonl, and grading.json, which says how they were made."""

import hashlib
import json
import shutil
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from sys import intern
from typing import Literal

from graftbench.core.canonical import Json
from graftbench.core.editions import EditionNumber
from graftbench.core.errors import InputError
from graftbench.core.schema import Strict
from graftbench.grading.compute import Grades, grade_run, journal_sizes, load_graders, with_facts
from graftbench.grading.facts import Served
from graftbench.grading.steps import Row
from graftbench.records.journal.chain import Damaged, encode
from graftbench.records.journal.files import refuse_newer
from graftbench.records.journal.locks import folder_lock
from graftbench.records.manifest import GraderUsed, Standing
from graftbench.records.store import MANIFEST, Run
from graftbench.study.files.text import display_path, write_text

FORMAT = 1
GRADES = "grades.jsonl"
JUDGEMENTS = "judgements.jsonl"
GRADING = "grading.json"
EARLIER = "earlier-grades"


class Grading(Strict):
    format: Literal[1]
    standing: Standing
    deviations: list[str]
    warnings: list[str]
    graders: dict[str, GraderUsed]
    replayed: bool
    reading: EditionNumber = 1
    journals: dict[str, int]
    files: dict[str, str]
    """The SHA-256 of run.json and of the files of rows, so that a change to any is noticed."""
    served: list[Served] | None = None
    """None if edition 1 saved the grades, whose rows then lack the facts of `FactCollector` too."""

    @property
    def replay(self) -> int | None:
        """As `grade_run` takes it, to make these grades again."""
        return self.reading if self.replayed else None

    @property
    def grader_names(self) -> dict[str, str]:
        return {section: grader.name for section, grader in self.graders.items()}


def load_grades(run: Run) -> Grades:
    """The saved grades. If they are missing or out of date, they are first made again in the same way."""
    grading = read_grading(run)
    if grading and grading.journals == journal_sizes(run.path) and is_unedited(run, grading):
        run.journals()
        how = {name: getattr(grading, name) for name in Grading.model_fields.keys() - {"format", "files"}}
        saved = Grades(read_rows(run.path / GRADES), read_rows(run.path / JUDGEMENTS), **how)
        return with_facts(run, saved) if grading.served is None else saved
    graders = load_graders(run, grading.grader_names if grading else None)
    grades = grade_run(run, graders, replay=grading.replay if grading else None)
    with suppress(InputError):  # A folder that cannot be written can still be analysed.
        save_grades(run, grades)
    return grades


def is_unedited(run: Run, grading: Grading) -> bool:
    return grading.files == _hashes(run)


def is_saved(run: Run, grades: Grades) -> bool:
    """Whether the files already hold these rows. They are not parsed, which would double the memory."""
    for name, rows in _files(grades).items():
        if not (run.path / name).exists():
            return False
        with (run.path / name).open("rb") as file:
            if any(line != encode(row) + b"\n" for line, row in zip_longest(file, rows)):
                return False
    return True


def save_grades(run: Run, grades: Grades) -> Path | None:
    """Grades that were made in another way, or came out otherwise, are kept first; gives where."""
    try:
        with folder_lock(run.path):
            same = is_saved(run, grades)
            kept = _keep(run) if _replaces_others(run, grades, same) else None
            if not same:
                for name, rows in _files(grades).items():
                    write_text(run.path / name, "".join(encode(row).decode() + "\n" for row in rows))
            how = {name: getattr(grades, name) for name in Grading.model_fields.keys() - {"format", "files"}}
            grading = Grading(format=1, files=_hashes(run), **how)
            write_text(run.path / GRADING, json.dumps(grading.model_dump(), indent=2) + "\n")
    except OSError as error:
        raise InputError(f"{display_path(run.path)} cannot be written: {error.strerror}.") from None
    return kept


def read_grading(run: Run) -> Grading | None:
    """None if it is missing or unreadable, since it can be made again."""
    path = run.path / GRADING
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer(path, stored["format"], FORMAT)
        return Grading.model_validate(stored)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def read_rows(path: Path) -> list[Row]:
    if not path.exists():
        return []
    rows: list[Row] = []
    decoder = json.JSONDecoder(object_pairs_hook=_sharing_text)
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                rows.append(dict(decoder.decode(line.decode())))
            except (ValueError, TypeError, RecursionError):
                raise Damaged(
                    f"{display_path(path)}, line {number}: this is not a row; run regrade."
                ) from None
    return rows


def _sharing_text(pairs: list[tuple[str, Json]]) -> Row:
    """Rows repeat the same few keys and labels, and a copy for each row would triple their memory."""
    return {intern(key): intern(value) if isinstance(value, str) else value for key, value in pairs}


def _replaces_others(run: Run, grades: Grades, same: bool) -> bool:
    """False when the run has merely gone further under the same grader."""
    if not (run.path / GRADES).exists():
        return False
    grading, hashes = read_grading(run), _hashes(run)
    if grading and (grading.graders, grading.replayed) != (grades.graders, grades.replayed):
        return True
    if grading and (grading.journals != grades.journals or grading.files.get(MANIFEST) != hashes[MANIFEST]):
        return False
    return not same


def _keep(run: Run) -> Path:
    numbers = [int(path.name) for path in (run.path / EARLIER).glob("*") if path.name.isdecimal()]
    folder = run.path / EARLIER / f"{max(numbers, default=0) + 1:03}"
    folder.mkdir(parents=True)
    for name in (GRADES, JUDGEMENTS, GRADING):
        if (run.path / name).exists():
            shutil.copyfile(run.path / name, folder / name)
    return folder


def _hashes(run: Run) -> dict[str, str]:
    hashes = {}
    for name in (MANIFEST, GRADES, JUDGEMENTS):
        with suppress(FileNotFoundError), (run.path / name).open("rb") as file:
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _files(grades: Grades) -> dict[str, list[Row]]:
    return {GRADES: grades.rows} | ({JUDGEMENTS: grades.judgements} if grades.judgements else {})
