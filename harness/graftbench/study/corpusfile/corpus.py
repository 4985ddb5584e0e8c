"""Files of tasks. An export is JSON Lines: a header with the version, then one task a line."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from graftbench.core.canonical import compact
from graftbench.core.errors import InputError, suggest
from graftbench.core.phrasing import ended
from graftbench.episode.tasks import Task
from graftbench.study.corpusfile import barkup
from graftbench.study.corpusfile.logs import is_log_entry, read_log
from graftbench.study.corpusfile.records import read_records
from graftbench.study.corpusfile.typed import read_task
from graftbench.study.files.document import Document
from graftbench.study.files.text import display_path, read_text, write_text
from graftbench.study.taskfile import MAX_TASKS, check_task, task_from_data, task_to_data
from graftbench.trees.grammar import Grammar

FORMAT = "graftbench-corpus"
VERSION = 1


def write_corpus(path: Path | str, tasks_by_section: Mapping[str, Iterable[Task]]) -> None:
    header = {"format": FORMAT, "version": VERSION}
    rows = (
        {"section": name, **task_to_data(task)} for name, tasks in tasks_by_section.items() for task in tasks
    )
    write_text(path, "".join(f"{compact(row)}\n" for row in chain([header], rows)))


def is_export(path: Path) -> bool:
    return read_text(path).startswith(compact({"format": FORMAT})[:-1])


def read_corpus(path: Path | str, grammar: Grammar, section: str | None = None) -> list[Task]:
    """The tasks of a file, each of them checked. `section` chooses among a file's several sections."""
    where = display_path(path)
    records = list(islice(read_records(read_text(path), where, "task"), MAX_TASKS + 2))
    tasks: dict[str, Task] = {}
    for task, record in _tasks(records, grammar, section):
        if task.id in tasks:
            raise record.error(
                f"the id {compact(task.id)} belongs to an earlier task; give each task its own."
            )
        if problems := check_task(task, grammar):
            raise record.error(f"in task {compact(task.id)}, {ended(problems[0])}")
        tasks[task.id] = task
    if not tasks:
        raise InputError(f'{where} holds no tasks; write one a line, with "tree", "instruction" and "edit".')
    return list(tasks.values())


def _tasks(records: list[Document], grammar: Grammar, section: str | None) -> Iterator[tuple[Task, Document]]:
    if len(records) == 1 and barkup.recognises(records[0].data):
        return barkup.read_tasks(records[0], grammar)
    if len(records) == 1 and isinstance(listed := records[0].at("tasks").data, list):
        records = [Document(data, records[0].origin, ("tasks", index)) for index, data in enumerate(listed)]
    rows = [record for record in records if not _is_header(record)]
    if len(rows) > MAX_TASKS:
        raise rows[-1].error(f"the file has more than the limit of {MAX_TASKS:,} tasks; split it.")
    exported = len(rows) < len(records)
    chosen = _of_section(rows, section)
    if chosen and not exported and (grammar.format or is_log_entry(chosen[0])):
        return read_log(chosen, grammar)
    if grammar.format:
        return ((_exported_task(row), row) for row in chosen)
    return ((read_task(row, grammar, number, exported), row) for number, row in enumerate(chosen, 1))


def _exported_task(record: Document) -> Task:
    try:
        return task_from_data(record.data)
    except (AttributeError, KeyError, TypeError):
        raise record.error('this is not a task as "graftbench corpus" writes it; export it again.') from None


def _is_header(record: Document) -> bool:
    if record.at("format").data != FORMAT:
        return False
    if (version := record.at("version").data) != VERSION:
        raise record.error(
            f"this corpus has version {compact(version)}, and only {VERSION} can be read; upgrade graftbench."
        )
    return True


def _of_section(rows: list[Document], section: str | None) -> list[Document]:
    """A task without a section belongs to all, and a file's only section serves for any."""
    labels = [row.at("section").data for row in rows]
    names = list(dict.fromkeys(label for label in labels if isinstance(label, str)))
    if len(names) < 2:
        return rows
    if section not in names:
        wanted = "no section was chosen" if section is None else f'none is "{section}"'
        where = rows[0].origin.where
        raise InputError(f"{where} holds several sections, and {wanted}; {suggest(section or '', names)}")
    return [row for row, label in zip(rows, labels, strict=True) if label == section or label not in names]
