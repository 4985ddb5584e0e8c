"""From a brief's file to a study that is ready to run. Whatever can be refused is refused here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from graftbench.core.editions import EDITIONS, NEWEST
from graftbench.core.errors import InputError, suggest
from graftbench.episode.judging import Probe
from graftbench.episode.tasks import Task
from graftbench.study.briefs.agentfiles import hash_agent_files
from graftbench.study.briefs.front import front_matter, resolve, section_in, shared_arms
from graftbench.study.briefs.generation import TaskBuilder, typed_at
from graftbench.study.briefs.lockfile import lock_path, read_lock
from graftbench.study.briefs.names import find_brief, name_of
from graftbench.study.briefs.overrides import warn_of_unused_overrides
from graftbench.study.briefs.promptfiles import prompt_files, try_prompts
from graftbench.study.briefs.references import plan_problems
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.stored import check_arms_fit
from graftbench.study.briefs.study import Study
from graftbench.study.briefs.tags import check_tags
from graftbench.study.files.document import Document
from graftbench.study.files.text import MEGABYTE, display_path, read_text
from graftbench.study.lab import Grader, Lab, load_grader
from graftbench.study.lab.code import Code
from graftbench.study.lab.grammars import find_grammar, load_grammar, schema_name
from graftbench.study.lab.places import LabFile
from graftbench.study.lab.released import path_in_edition
from graftbench.study.lab.replies import ReplyCode
from graftbench.study.taskfile import check_task
from graftbench.trees.replies import REPLY_FORMATS

MAX_BYTES = MEGABYTE
"""Of a brief, and of a prompt."""

FIRST_TASKS = 100
"""The fewest tasks that are made of a large corpus, so that a trial has room to be widened."""


@dataclass(frozen=True)
class LoadedBrief:
    study: Study
    lab: Lab
    """Where the brief lives."""
    path: Path
    graders: dict[str, Grader]
    """By section."""
    generators: Mapping[str, Code]
    """By the name that the brief gives."""
    files: frozenset[LabFile]
    """Everything that was read, in this lab and the bundled one."""
    corpus_files: Mapping[str | None, Path]
    """The files of tasks that stand in for the brief's own, as given to `load_study`."""
    drawn_seed: int
    """What `seed: witness` stood for."""
    documents: Mapping[str, str]
    """The hash of the documents of each section with `seed: witness`."""
    first_tasks: int | None
    """Set if only so many tasks of a large section were made."""
    agent_files: Mapping[LabFile, str]
    """The hash of each file that the brief lists for an agent."""
    reply_formats: Mapping[str, ReplyCode]
    """The lab's own, by name."""

    def broken_invariants(self) -> Iterator[str]:
        """What no task should do, by the rules of all tasks and by those of its generator."""
        grammar = self.study.grammar
        for name, tasks in self.study.tasks.items():
            code = self.generators.get(self.study.brief.sections[name].corpus.generator or "")
            for task in tasks:
                problems = check_task(task, grammar)
                if code and hasattr(code.module, "check") and not problems:
                    with code.reporting_errors():
                        found = code.module.check(task, grammar) or ()
                        problems += [found] if isinstance(found, str) else found
                yield from (f"task {task.id}: {problem}" for problem in problems)


def load_study(
    name_or_path: str | Path,
    *,
    size: str | None = None,
    corpus: Mapping[str | None, Path] | None = None,
    edition: int | None = None,
    drawn_seed: int | None = None,
    limit: int | None = None,
) -> LoadedBrief:
    """`corpus` gives files of tasks to run in place of a section's own; under None, of every section's.

    The edition is by default that of the brief's lock, or the newest if it has none. So is the seed that
    `seed: witness` stands for, which is 0 until there is a witness.

    `limit` says that only so many tasks of each section are wanted. It spares making the whole of a large
    corpus, unless the brief has a lock, which only the whole can be checked against.
    """
    file = find_brief(name_or_path)
    lab, name, text = file.lab, name_of(file.name), read_text(file.path, MAX_BYTES)
    document = front_matter(text, display_path(file.path))
    resolver = shared_arms(lab, document)
    brief = resolve(document, resolver)
    _check_choices(name, brief, size, corpus or {})
    edition = _edition(brief, file.path, edition)
    drawn_seed = _drawn_seed(brief, file.path) if drawn_seed is None else drawn_seed

    formats = _own_formats(lab, brief, document)
    with typed_at(document.at("grammar")):
        grammar_file = find_grammar(lab, brief.grammar)
    first_tasks = max(limit, FIRST_TASKS) if limit and not lock_path(file.path).exists() else None
    builder = TaskBuilder(lab, load_grammar(grammar_file.path), EDITIONS[edition], drawn_seed, first_tasks)
    check_arms_fit(brief, builder.grammar, document)
    if builder.grammar.json_schema is not None and (schema := schema_name(grammar_file.path)):
        builder.files.add(LabFile(grammar_file.lab, Path(grammar_file.name).with_name(schema).as_posix()))
    graders = _graders(lab, brief, document, edition)
    tasks = _tasks(builder, brief, document, size, corpus or {})
    # A file of someone else's tasks, or a part of the corpus, need not carry every tag that the brief names.
    whole = not (corpus or builder.cut)
    _check_plan(brief, tasks if whole else None, graders, document)
    if whole:
        check_tags(brief, tasks, document)

    prompts, built_in = prompt_files(lab, brief, tasks, document, formats, builder.grammar)
    texts = {path: read_text(path_in_edition(found, edition), MAX_BYTES) for path, found in prompts.items()}
    sources = dict(sorted((texts | built_in).items()))
    study = Study(
        name,
        text,
        brief,
        builder.grammar,
        sources,
        tasks,
        size,
        _probes(builder, brief, document),
        edition,
        {name: format.apply for name, format in formats.items()},
    )
    try_prompts(study, prompts, document)
    _check_judged(brief, tasks, document)
    agent_files = hash_agent_files(lab, brief, document)
    files = {file, grammar_file, *agent_files, *resolver.files, *builder.files, *prompts.values()}
    files.update(*(grader.code.sources for grader in graders.values()))
    files.update(*(format.code.sources for format in formats.values()))
    warn_of_unused_overrides(lab, file.path, files)
    return LoadedBrief(
        study,
        lab,
        file.path,
        graders,
        builder.generators,
        frozenset(files),
        corpus or {},
        drawn_seed,
        builder.documents,
        first_tasks if builder.cut else None,
        agent_files,
        formats,
    )


def _edition(brief: Brief, path: Path, given: int | None) -> int:
    """No older than the brief's reply formats, which it may have gained since it was registered."""
    if given is None:
        lock = read_lock(path)
        given = lock.edition if lock else NEWEST.number
    return max(given, *(condition.arm.reply_format.since for condition in brief.conditions()))


def _drawn_seed(brief: Brief, path: Path) -> int:
    lock = read_lock(path) if brief.drawn_sections else None
    return (lock.witness.seed or 0) if lock and lock.witness else 0


def _check_choices(name: str, brief: Brief, size: str | None, corpus: Mapping[str | None, Path]) -> None:
    if size is not None and size not in brief.sizes:
        advice = suggest(size, brief.sizes) if brief.sizes else "it has just one, so leave the option out."
        raise InputError(f'--size: {name} has no size "{size}"; {advice}')
    for section in corpus:
        if section is not None and section not in brief.sections:
            raise InputError(
                f'--corpus: {name} has no section "{section}"; {suggest(section, brief.sections)}'
            )


def _own_formats(lab: Lab, brief: Brief, document: Document) -> dict[str, ReplyCode]:
    formats = {}
    for condition in brief.conditions():
        if (name := condition.arm.reply) not in REPLY_FORMATS and name not in formats:
            with typed_at(document.at("arms", condition.label, "reply")):
                formats[name] = ReplyCode.find(lab, name)
    return formats


def _graders(lab: Lab, brief: Brief, document: Document, edition: int) -> dict[str, Grader]:
    by_name: dict[str, Grader] = {}
    for name, section in brief.sections.items():
        if section.grader not in by_name:
            with typed_at(section_in(document, name).at("grader")):
                by_name[section.grader] = load_grader(lab, section.grader, edition)
        columns = section.corpus.columns
        if columns and columns.answer is None and by_name[section.grader].origin == "bundled":
            raise (
                section_in(document, name)
                .at("corpus", "columns")
                .error('nothing says what is right; add the column "answer", or name a grader of your own.')
            )
    return {name: by_name[section.grader] for name, section in brief.sections.items()}


def _tasks(
    builder: TaskBuilder, brief: Brief, document: Document, size: str | None, files: Mapping[str | None, Path]
) -> dict[str, tuple[Task, ...]]:
    tasks = {}
    for name, section in brief.sections.items():
        if file := files.get(name, files.get(None)):
            tasks[name] = builder.read(file, name, section.corpus)
        else:
            tasks[name] = builder.tasks(name, section.corpus, size, section_in(document, name).at("corpus"))
    return tasks


def _check_plan(
    brief: Brief,
    tasks: Mapping[str, tuple[Task, ...]] | None,
    graders: Mapping[str, Grader],
    document: Document,
) -> None:
    source = "\n".join(text for grader in graders.values() for text in grader.code.sources.values())
    for problem in plan_problems(brief, tasks, source):
        raise document.at(*problem.place).find(*problem.words).error(problem.sentence)


def _check_judged(brief: Brief, tasks: Mapping[str, tuple[Task, ...]], document: Document) -> None:
    for condition in brief.conditions() if brief.judging else ():
        for task in map(condition.arm.trim, tasks[condition.section]):
            for step in task.steps[-1:]:
                if not (step.named and all(isinstance(step.data.get(k), str) for k in ("attribute", "goal"))):
                    raise document.at("judging").error(
                        f'task "{task.id}" has no text to judge; give its last step a "focus", and "data" '
                        'with "attribute" and "goal".'
                    )


def _probes(builder: TaskBuilder, brief: Brief, document: Document) -> tuple[Probe, ...]:
    if brief.judging is None:
        return ()
    seed = next(iter(brief.sections.values())).corpus.seed
    seed = 0 if seed == "witness" else seed  # The pairs test the judges, and are signed with the plan.
    probes = builder.probes(brief.judging.calibration, seed, document.at("judging", "calibration"))
    kinds = [probe.kind for probe in probes]
    for kind, bar in brief.judging.bars.items():
        place = document.at("judging", "bars", kind)
        if kind not in kinds:
            raise place.error(f'no calibration pair is of the kind "{kind}"; {suggest(kind, kinds)}')
        if not 0 <= bar <= kinds.count(kind):
            raise place.error(f'there are {kinds.count(kind)} pairs of the kind "{kind}"; ask for no more.')
    return probes
