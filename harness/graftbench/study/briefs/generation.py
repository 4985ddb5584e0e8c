"""A section's tasks, from its file or its generator."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic import PydanticUserError

from graftbench.core.canonical import Json, digest
from graftbench.core.editions import Edition
from graftbench.core.errors import InputError, suggest
from graftbench.core.phrasing import ended
from graftbench.episode.judging import Probe
from graftbench.episode.tasks import Source, Task
from graftbench.study.briefs.schema import Corpus
from graftbench.study.files.document import Document
from graftbench.study.files.text import display_path
from graftbench.study.lab.code import Code
from graftbench.study.lab.places import BUNDLED, BadName, Lab, LabFile
from graftbench.study.lab.type_errors import type_errors
from graftbench.study.taskfile import MAX_TASKS, check_task
from graftbench.trees.documents.format import STEP_KEY
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node
from graftbench.trees.ordering import with_keys_in_order

T = TypeVar("T")

LARGE_CORPUS = 2_000
"""Of a section with more tasks than this, a trial makes only the first."""

KEPT_NODES = 150_000
"""In the bundled corpora that are kept for the next study: about 80 MB."""

_RECENT: dict[Hashable, tuple[tuple[Task, ...], int]] = {}


@contextmanager
def typed_at(document: Document) -> Iterator[None]:
    """Give the file and line of a name that leads nowhere."""
    try:
        yield
    except BadName as error:
        raise document.error(str(error)) from None


@dataclass
class TaskBuilder:
    """Makes one brief's tasks, and remembers what it made them from."""

    lab: Lab
    grammar: Grammar
    edition: Edition
    drawn_seed: int
    """What `seed: witness` stands for."""
    first_tasks: int | None = None
    """How many tasks of a large corpus to make; by default, all."""
    cut: list[str] = field(default_factory=list)
    """The sections of which only the first tasks were made."""
    generators: dict[str, Code] = field(default_factory=dict)
    files: set[LabFile] = field(default_factory=set)
    documents: dict[str, str] = field(default_factory=dict)
    """The hash of the documents of each section with `seed: witness`."""

    def tasks(self, section: str, corpus: Corpus, size: str | None, document: Document) -> tuple[Task, ...]:
        if corpus.file is not None:
            file = self._file(corpus.file, document.at("file"))
            return self.read(file.path, section, corpus)
        code, generate = self._generate(corpus.generator or "", document.at("generator"))
        # Every size is checked, so that a typo shows before the day on which that size is run.
        options = _options(generate, corpus.options, document.at("options"))
        sizes = {
            name: _options(generate, changes, document.at("sizes", name))
            for name, changes in corpus.sizes.items()
        }
        names, trees = self._documents(corpus, document.at("documents"))
        if trees and corpus.seed == "witness":
            self.documents[section] = digest([digest(tree.to_data()) for tree in trees])
        source = Source(
            self.grammar, self.drawn_seed if corpus.seed == "witness" else corpus.seed, trees, names
        )
        options |= sizes.get(size or "", {})
        make = partial(self._generated, section, code, partial(generate, source), options)
        if code.file.lab.origin == "bundled" and not trees and self.first_tasks is None:
            key = generate, digest([self.grammar.declared(), source.seed, options])
            return _with_format(_shared(key, lambda: _made(Task, code, make, document)), self.grammar)
        tasks = _made(Task, code, make, document)
        for task in tasks if code.file.lab.origin == "lab" else ():
            with code.reporting_errors():
                _refuse(check_task(task, self.grammar), code, f'task "{task.id}"')
        return _with_format(tasks, self.grammar)

    def _generate(self, name: str, document: Document) -> tuple[Code, Callable[..., Any]]:
        """Where the grammar has a document format, a bundled generator's namesake in stored.py stands in."""
        code = self.generator(name, document)
        if self.grammar.format is None or code.file.lab.origin == "lab":
            return code, code.function("generate", "source, **options")
        code = self.generators[name] = Code.read(LabFile(BUNDLED, "corpora/stored.py"))
        self.files |= code.sources.keys()
        if name not in code.module.GENERATORS:
            raise document.error(
                f'"{name}" makes no tasks on {self.grammar.format.name} documents; '
                f"use one of {', '.join(code.module.GENERATORS)}."
            )
        return code, code.function(name, "source, **options")

    def read(self, path: Path, section: str, corpus: Corpus) -> tuple[Task, ...]:
        """A file of tasks; or a table of questions, if the corpus has columns and the file is no export."""
        from graftbench.study.corpusfile.corpus import is_export, read_corpus
        from graftbench.study.corpusfile.questions import read_questions

        if corpus.columns and not is_export(path):
            return tuple(read_questions(path, corpus.columns))
        return _with_format(read_corpus(path, self.grammar, section), self.grammar)

    def _generated(
        self, section: str, code: Code, generate: Callable[..., Iterable[Task]], options: dict[str, Json]
    ) -> Iterable[Task]:
        first, count = self.first_tasks, options.get("count")
        if first is None:
            return generate(**options)
        large = max(first, LARGE_CORPUS)
        if code.file.lab.origin == "lab":  # Its size shows only as it yields.
            tasks = list(islice(generate(**options), large + 1))
            if len(tasks) <= large:
                return tasks
        elif isinstance(count, int) and large < count <= MAX_TASKS:
            tasks = list(
                generate(**options | {"count": first})
            )  # A bundled one's first tasks do not depend on it.
        else:
            return generate(**options)
        self.cut.append(section)
        return tasks[:first]

    def probes(self, name: str, seed: int, document: Document) -> tuple[Probe, ...]:
        code = self.generator(name, document)
        calibration = code.function("calibration", "source")
        return _made(Probe, code, lambda: calibration(Source(self.grammar, seed)), document)

    def generator(self, name: str, document: Document) -> Code:
        if name not in self.generators:
            with typed_at(document):
                self.generators[name] = Code.read(self.lab.find("generator", "corpora", name, ".py"))
            self.files |= self.generators[name].sources.keys()
        return self.generators[name]

    def _documents(self, corpus: Corpus, document: Document) -> tuple[tuple[str, ...], tuple[Node, ...]]:
        """Their names, if they are in an application's own format, and their trees."""
        if corpus.documents is None:
            return (), ()
        from graftbench.study.corpusfile.documents import document_files, read_documents
        from graftbench.study.corpusfile.stored import read_stored_documents

        found = self._file(corpus.documents, document)
        for path in document_files(found.path):
            self._file(path.relative_to(found.lab.root).as_posix(), document)
        if self.grammar.format:
            return read_stored_documents(found.path, self.grammar)
        trees = read_documents(found.path, self.grammar)
        if self.edition.sorts_document_keys:
            return (), tuple(with_keys_in_order(tree, self.grammar) for tree in trees)
        return (), trees

    def _file(self, name: str, document: Document) -> LabFile:
        with typed_at(document):
            found = self.lab.find_path(name)
        self.files |= {found} if found.path.is_file() else set()
        return found


def _shared(key: Hashable, make: Callable[[], tuple[Task, ...]]) -> tuple[Task, ...]:
    """Many studies have the same corpus, and tasks never change. The least recently used go first."""
    tasks, _ = _RECENT[key] = _RECENT.pop(key) if key in _RECENT else _with_size(make())
    if _RECENT[key][1] > KEPT_NODES:
        del _RECENT[key]
    while sum(nodes for _, nodes in _RECENT.values()) > KEPT_NODES:
        del _RECENT[next(iter(_RECENT))]
    return tasks


def _with_size(tasks: tuple[Task, ...]) -> tuple[tuple[Task, ...], int]:
    return tasks, sum(len(task.steps) + sum(map(len, task.tree.levels())) for task in tasks)


def _with_format(tasks: Iterable[Task], grammar: Grammar) -> tuple[Task, ...]:
    """Each step is given the document format, by whose rules a grader compares."""
    if grammar.format is None:
        return tuple(tasks)
    stated = {STEP_KEY: grammar.format.declared()}
    return tuple(
        replace(task, steps=tuple(replace(step, data={**step.data, **stated}) for step in task.steps))
        for task in tasks
    )


def _options(generate: Callable[..., Any], given: dict[str, Json], document: Document) -> dict[str, Json]:
    """The options, checked against the generator's signature."""
    parameters = list(inspect.signature(generate).parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    for key in given:
        if key not in names and not takes_any:
            raise document.at(key).error(f'the generator has no option "{key}"; {suggest(key, names)}')
    try:
        hints = get_type_hints(generate)
        return {key: document.at(key).validated(hints.get(key, Any)) for key in given}
    except (NameError, TypeError, PydanticUserError):  # Annotations that only a type checker can read.
        return given


def _made(kind: type[T], code: Code, make: Callable[[], Any], document: Document) -> tuple[T, ...]:
    where, noun = display_path(code.file.path), kind.__name__
    with code.reporting_errors():
        try:
            made = tuple(islice(make(), MAX_TASKS + 1))
        except ValueError as error:
            if code.file.lab.origin == "lab":
                raise
            raise document.error(f"{code.file.name}: {str(error).removesuffix('.')}.") from None
    if not 0 < len(made) <= MAX_TASKS:
        raise document.error(
            f"{code.file.name} must give between 1 and {MAX_TASKS:,} of {noun}; change its options."
        )
    seen = set()
    for item in made:
        if not isinstance(item, kind) or not isinstance(id := getattr(item, "id", None), str) or not id:
            raise InputError(f"{where} gave {item!r:.60}; yield a graftbench.{noun} whose id is text.")
        if id in seen:
            raise InputError(f'{where} gave the id "{id}" twice; give each {noun} its own.')
        seen.add(id)
        if code.file.lab.origin == "lab":
            _refuse(type_errors(item, kind, noun), code, f'{noun.lower()} "{id}"')
    return made


def _refuse(problems: Iterable[str], code: Code, item: str) -> None:
    for problem in problems:
        raise InputError(f"{display_path(code.file.path)}: in {item}, {ended(problem)}")
