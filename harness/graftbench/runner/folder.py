"""Making a run's folder, or taking up one that exists. Two different runs are never mixed."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from graftbench.core.canonical import Json, compact
from graftbench.core.errors import InputError
from graftbench.records.batches import OpenBatches
from graftbench.records.journal.appending import take_back_rescued
from graftbench.records.journal.chain import JOURNAL, journal_paths
from graftbench.records.journal.files import JournalFile, editor_key
from graftbench.records.journal.history import CellHistory
from graftbench.records.journal.locks import LOCKS, busy_shards, folder_lock, shard_lock
from graftbench.records.manifest import Manifest, Scope
from graftbench.records.store import MANIFEST, TASKS, Run, open_run, standing_of
from graftbench.runner.budget import Spending
from graftbench.study.briefs.fingerprint import changed_keys, in_words, kind_of
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Shard
from graftbench.study.files.text import display_path, write_text

# Git must hand a journal back byte for byte, in whatever repository the folder ends up.
_FOR_GIT = {".gitattributes": "* -text\n", ".gitignore": f"{LOCKS}/\n"}


@dataclass
class ResumeState:
    """What the journals already hold."""

    batches: OpenBatches
    spending: Spending = field(default_factory=Spending)
    files: list[JournalFile] = field(default_factory=list)
    done: set[Cell] = field(default_factory=set)
    begun: dict[Cell, CellHistory] = field(default_factory=dict)
    heard_from: set[str] = field(default_factory=set)
    """The models that have answered, or that another process or a batch is asking now, by `model_key`."""


@contextmanager
def open_run_folder(
    path: Path, wanted: Manifest, study: Study, tasks: str, shard: Shard, *, ours: bool
) -> Iterator[tuple[Run, ResumeState]]:
    """`ours` says that graftbench chose the folder, and so may clear one that holds nothing paid for."""
    _check_place(path)
    with shard_lock(path, shard):
        with folder_lock(path):
            if ours and shard.of == 1 and (path / MANIFEST).exists() and _is_spent_rehearsal(path, wanted):
                _clear(path)
            if not (path / MANIFEST).exists():
                for name, text in (_FOR_GIT | {TASKS: tasks}).items():
                    write_text(path / name, text)
                _write_manifest(path, wanted.declared())
            for journal in journal_paths(path):
                take_back_rescued(journal)
            stored = open_run(path)
        if clause := _other_study(stored.manifest, wanted):
            raise _refusal(path, clause)
        stored.check_tasks()
        past = _read_resume_state(Run(path, stored.stored, study), wanted, shard)
        with folder_lock(path):
            past.heard_from |= _awaited(path, past, shard)
            run = _widen(open_run(path), wanted, study, past)
        yield run, past


def _check_place(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"--out: {display_path(path)} is a file; name a folder.")
    names = {entry.name for entry in path.glob("[!.]*")} - {TASKS}
    # Journals alone are shards that were copied together; reading them shows whether they belong.
    if names and MANIFEST not in names and JOURNAL not in names and not (path / LOCKS).exists():
        raise InputError(
            f"--out: {display_path(path)} holds other files and no run; name a new or empty folder."
        )


def _is_spent_rehearsal(path: Path, wanted: Manifest) -> bool:
    """An agent may have been mended in a way that no hash shows, as by installing what it needs."""
    run = open_run(path)
    return wanted.is_free and run.manifest.is_free and (run.manifest != wanted or run.has_agents)


def _clear(path: Path) -> None:
    # run.json goes last, so that an interrupted clearing is taken up again.
    for entry in sorted(path.iterdir(), key=lambda entry: entry.name == MANIFEST):
        if entry.is_dir() and not entry.is_symlink():
            if entry.name != LOCKS:
                shutil.rmtree(entry)
        else:
            entry.unlink()


def _write_manifest(path: Path, data: dict[str, Json]) -> None:
    write_text(path / MANIFEST, json.dumps(data, indent=2) + "\n")


def _read_resume_state(run: Run, wanted: Manifest, shard: Shard) -> ResumeState:
    reading, models_by_key = run.read(), run.manifest.models_by_key | wanted.models_by_key
    own = shard.tasks(run.study)
    past = ResumeState(OpenBatches(run.path, shard), files=list(reading.files))
    for history in reading:
        cell = history.cell
        for entry in history.entries:
            past.spending.recall(models_by_key, cell, entry, own=(cell.section, cell.task) in own)
        past.batches.recall(history)
        if history.done:
            past.done.add(cell)
        else:
            past.begun[cell] = history
    for cell, entry in reading.aside:
        past.spending.recall(models_by_key, cell, entry, own=False)
    past.heard_from = set(reading.replies) | past.batches.model_keys
    return past


def _awaited(path: Path, past: ResumeState, shard: Shard) -> set[str]:
    """A first reply can take minutes, and would be unusable if its model's settings changed meanwhile."""
    others = set(busy_shards(path)) - {shard}
    live = (file for file in past.files if file.start.shard in others and not file.ended)
    return {key for file in live for key in file.start.models}


def _other_study(stored: Manifest, wanted: Manifest) -> str | None:
    if (stored.study, stored.size) != (wanted.study, wanted.size):
        return f"it is of {stored.study} at {f'--size {stored.size}' if stored.size else 'its default size'}"
    if stored.first_tasks and not Scope(limit=stored.first_tasks).covers(Scope(limit=wanted.options.limit)):
        return f"it holds only the first {stored.first_tasks:,} tasks of its large corpus"
    before, now = stored.fingerprint, wanted.fingerprint
    # A grader decides nothing that is sent, and a change to one is reported with the grades.
    changes = [in_words(key, before, now) for key in changed_keys(before, now) if kind_of(key) != "grader"]
    if changes or (stored.tasks, stored.brief) != (wanted.tasks, wanted.brief):
        return f"since it began, {', '.join(changes[:4]) or 'the brief or its tasks changed'}"
    return None


def _widen(run: Run, wanted: Manifest, study: Study, past: ResumeState) -> Run:
    """The stored run, with the tasks, arms, repeats and models that are now asked for."""
    stored, models_by_key = run.manifest, wanted.models_by_key
    if not wanted.options.covers(stored.options):
        options = " ".join(stored.options.as_options()) or "all its tasks and arms"
        raise _refusal(run.path, f"it covers {options}, and a run can be widened but not narrowed")
    for key, model in stored.models_by_key.items():
        if key not in past.heard_from:  # Nothing to mix with: its name or a refused setting may be mended.
            continue
        if key not in models_by_key:
            raise _refusal(run.path, f"it has {model.name} as {key.partition(':')[0]}")
        if (was := model.identity()) != (now := models_by_key[key].identity()):
            name = min(name for name in was.keys() | now.keys() if was.get(name) != now.get(name))
            values = (compact(side[name]) if name in side else "unset" for side in (was, now))
            raise _refusal(run.path, "its {} had {} {}, which is now {}".format(model.name, name, *values))
        models_by_key[key] = models_by_key[key].continuing(model)
    order = [model.name for model in (*stored.models, *wanted.models)]
    names = sorted((model.name for model in wanted.models), key=order.index)
    editors = tuple(models_by_key[editor_key(name)] for name in names)
    roles = {role: models_by_key[role] for role in wanted.roles}
    arms = tuple(own.model_copy(update={"model": models_by_key[own.key]}) for own in wanted.arm_models)
    asked = {"models": editors, "arm_models": arms, "roles": roles, "options": wanted.options}
    merged = stored.model_copy(update=asked)
    data = run.stored
    if merged != stored:
        merged = merged.model_copy(update={"standing": standing_of(merged, study)})
        changing = {"standing", *asked}
        declared = merged.declared()
        data = {key: declared[key] if key in changing else data[key] for key in declared}
        _write_manifest(run.path, data)
    return Run(run.path, data, study)


def _refusal(path: Path, clause: str) -> InputError:
    return InputError(
        f"{display_path(path)} holds a different run: {clause}; to resume it, go back to how it was, "
        "or start a new run with another --out."
    )
