"""A run folder. It may be a stranger's, so it is only ever read as data."""

import hashlib
import json
from collections.abc import Container, Iterable
from functools import cached_property
from io import BytesIO
from pathlib import Path

from pydantic import ValidationError

from graftbench.core.canonical import Json
from graftbench.core.editions import NEWEST
from graftbench.core.errors import InputError
from graftbench.core.phrasing import too_new
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome, Task
from graftbench.records.journal.chain import Damaged, encode
from graftbench.records.journal.files import JournalFile, journal_files, refuse_newer
from graftbench.records.journal.history import Call
from graftbench.records.journal.outcomes import outcomes_from_data
from graftbench.records.journal.reading import JournalReader
from graftbench.records.manifest import FORMAT, Manifest, Scope, Standing, identity_of
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index, plan_cells
from graftbench.study.files.text import display_path
from graftbench.study.lab import BUNDLED, current_lab
from graftbench.study.lab.replies import as_recorded
from graftbench.study.taskfile import task_from_data, task_to_data

__all__ = ["MANIFEST", "TASKS", "Call", "Run", "open_run", "standing_of", "tasks_text"]

MANIFEST = "run.json"
TASKS = "tasks.jsonl"


class Run:
    def __init__(self, path: Path, stored: dict[str, Json], study: Study | None = None) -> None:
        """`stored` is run.json. Give `study` if it is already in memory."""
        self.path = path
        self.stored = stored
        self.identity = identity_of(stored)
        try:
            self.manifest = Manifest.model_validate(stored)
            self.brief = study.brief if study else Brief.model_validate(self.manifest.brief.resolved)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"]))
            raise Damaged(
                f'{display_path(path / MANIFEST)}: "{where}" is not as this graftbench writes it; '
                "restore the file, or use the version that it names."
            ) from None
        self._study = study

    @property
    def study(self) -> Study:
        if self._study is None:
            self.journals()  # So that an edited run.json is named before anything is built from it.
            self._study = self.manifest.study_with(self.brief, self._tasks())
        return self._study

    @cached_property
    def prompts(self) -> Prompts:
        """A stored study's own reply formats come from the current lab, and never from the run's folder."""
        lab = current_lab()
        lab = BUNDLED if lab.root.is_relative_to(self.path.resolve()) else lab
        recorded = as_recorded(lab, self.manifest.fingerprint, self.study.edition)
        return Prompts(self.study.prompts, self.study.own_formats or recorded)

    @cached_property
    def index(self) -> Index:
        return Index.of(self.study)

    @cached_property
    def cells(self) -> list[Cell]:
        """The edits that the run covers, in order."""
        scope, models = self.manifest.options, self.manifest.editors
        return plan_cells(self.study, models, scope.arms, scope.limit, scope.repeats)

    @cached_property
    def has_agents(self) -> bool:
        return any(condition.arm.agent for condition in self.brief.conditions())

    def journals(self) -> list[JournalFile]:
        files = journal_files(self.path)
        for file in files:
            if file.start.run != self.identity:
                raise Damaged(
                    f"{display_path(file.path)}, line 1: this journal was "
                    "written for another brief, corpus or "
                    f"registration than {MANIFEST} holds; one of them was changed or comes from another run."
                )
            if not self.manifest.options.covers(Scope.model_validate(file.start.options)):
                raise Damaged(
                    f"{display_path(file.path)}, line 1: this journal covers more tasks, "
                    "arms or repeats than "
                    f"{MANIFEST} does; use the {MANIFEST} that was written with it."
                )
        return files

    def read(self, cells: Container[Cell] | None = None, *, requests: bool = False) -> JournalReader:
        # An agent's requests cannot be made again from the study, so a replay needs the stored ones.
        requests = requests or self.has_agents
        return JournalReader(self.journals(), self.manifest.model_hashes(), cells, requests)

    def outcomes(self, cells: Iterable[Cell]) -> dict[Cell, list[Outcome]]:
        """The recorded outcomes of each cell; fewer than its steps if it is unfinished."""
        found: dict[Cell, list[Outcome]] = {cell: [] for cell in cells}
        for history in self.read(found):
            if history.outcomes:
                found[history.cell] = outcomes_from_data(self.index.task(history.cell).tree, history.outcomes)
        return found

    def calls(self, cells: Iterable[Cell]) -> dict[Cell, list[Call]]:
        found: dict[Cell, list[Call]] = {cell: [] for cell in cells}
        reading = self.read(found, requests=True)
        for history in reading:
            found[history.cell] = reading.values.calls(history.entries)
        return found

    def check_tasks(self) -> bytes:
        path = self.path / TASKS
        try:
            raw = path.read_bytes()
        except OSError as error:
            raise Damaged(f"{display_path(path)} cannot be read ({error.strerror}); restore it.") from None
        if hashlib.sha256(raw).hexdigest() != self.manifest.tasks:
            raise Damaged(
                f"{display_path(path)} does not match its hash in {MANIFEST}; restore it from a copy."
            )
        return raw

    def _tasks(self) -> dict[str, tuple[Task, ...]]:
        tasks: dict[str, list[Task]] = {section: [] for section in self.brief.sections}
        for line in BytesIO(self.check_tasks()):
            data = json.loads(line)
            tasks[data["section"]].append(task_from_data(data))
        return {section: tuple(found) for section, found in tasks.items()}


def open_run(path: Path | str) -> Run:
    folder = Path(path)
    if folder.name == MANIFEST:
        folder = folder.parent
    file = folder / MANIFEST
    if not file.is_file():
        problem = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise InputError(f"{display_path(folder)} {problem}; name a run's folder, such as runs/X-reader.")
    try:
        stored = json.loads(file.read_bytes())
        refuse_newer(file, stored["format"], FORMAT)
        if refusal := too_new(stored.get("reading"), NEWEST.number, "edition"):
            raise InputError(f"{display_path(file)}: {refusal}")
    except OSError as error:
        raise InputError(f"{display_path(file)} cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Damaged(
            f"{display_path(file)} is not as graftbench wrote it; restore it from a copy."
        ) from None
    return Run(folder, stored)


def tasks_text(study: Study) -> str:
    """The text of tasks.jsonl."""
    lines = (
        encode({"section": section, **task_to_data(task)}).decode() + "\n"
        for section, tasks in study.tasks.items()
        for task in tasks
    )
    return "".join(lines)


def standing_of(manifest: Manifest, study: Study) -> Standing:
    """The first that applies."""
    brief, scope = study.brief, manifest.options
    if any(model.is_reader for model in manifest.models_by_key.values()):
        return "rehearsal"
    if manifest.differences or manifest.lock is None:
        return "exploratory"
    subset = bool(scope.arms or scope.limit)
    if subset and len(plan_cells(study, [""], scope.arms, scope.limit)) < len(plan_cells(study, [""])):
        return "pilot"
    editors = all(model.name in brief.models for model in manifest.models)
    others = all(model.name == brief.roles.get(role) for role, model in manifest.roles.items())
    return "confirmatory" if editors and others else "replication"
