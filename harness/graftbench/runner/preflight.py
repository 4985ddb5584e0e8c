"""The run that a command asks for. Whatever can be refused before a file is made is refused here."""

import hashlib
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from graftbench import __version__
from graftbench.core.canonical import Json, digest
from graftbench.core.editions import NEWEST
from graftbench.core.errors import CheckFailed, InputError, suggest
from graftbench.gateway.models import READER, Model, check_key, resolve_model
from graftbench.records.manifest import ArmModel, GraderUsed, Manifest, Scope, StoredBrief, settings_for
from graftbench.records.store import standing_of, tasks_text
from graftbench.runner.options import ModelNames
from graftbench.study.briefs.load import LoadedBrief, load_study
from graftbench.study.briefs.lock import Registration, registration
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, editors_of, own_models, plan_cells, plan_pairs
from graftbench.study.lab import current_lab

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Proposal:
    """A run that may begin, or resume."""

    loaded: LoadedBrief
    manifest: Manifest
    tasks: str
    """The text of tasks.jsonl."""
    default_folder: Path
    """Under runs/ in the current lab, named so that the same options find it again."""


def propose(loaded: LoadedBrief, names: ModelNames, scope: Scope, *, exploratory: bool = False) -> Proposal:
    study = loaded.study
    editors = _editors(study, names)
    cell_models = [model.name for model in editors] or editors_of(study.brief)
    cells = plan_cells(study, cell_models, scope.arms, scope.limit, scope.repeats)
    if not cells:
        raise InputError(f"These options leave {study.name} nothing to run; widen --arm or --limit.")
    roles = _roles(study, cells, names, any(model.is_reader for model in editors))
    arm_models = tuple(_arm_models(study, cells, names, editors))
    models = (*editors, *(own.model for own in arm_models), *roles.values())
    state = registration(loaded)
    # With someone else's tasks, everything but the tasks must still be as registered.
    own = (
        registration(load_study(loaded.path, size=study.size, edition=study.edition, limit=scope.limit))
        if loaded.corpus_files
        else state
    )
    if own.differences and not exploratory and not all(model.is_reader for model in models):
        raise CheckFailed(
            f"{study.name} cannot run on a model, because {', '.join(own.differences)}; {own.advice}, "
            "or give --exploratory for a run that is labelled so."
        )
    for model in models:
        check_key(model)
    chosen = tuple(label for label in study.brief.arms if label in scope.arms)
    arms = () if len(chosen) == len(study.brief.arms) else chosen
    tasks = tasks_text(study)
    manifest = Manifest(
        format=1,
        edition=study.edition,
        reading=NEWEST.number,
        study=study.name,
        standing="exploratory",
        size=study.size,
        models=editors,
        arm_models=arm_models,
        roles=roles,
        options=Scope(arms=arms, limit=scope.limit, repeats=scope.repeats),
        differences=tuple(_departures(own, loaded.corpus_files, exploratory)),
        versions=versions(models),
        commit=state.commit,
        lock=state.lock,
        fingerprint=state.fingerprint,
        graders={section: GraderUsed.of(grader) for section, grader in loaded.graders.items()},
        tasks=hashlib.sha256(tasks.encode()).hexdigest(),
        first_tasks=loaded.first_tasks,
        brief=StoredBrief.of(study),
    )
    manifest = manifest.model_copy(update={"standing": standing_of(manifest, study)})
    folder = _default_folder(manifest, names.roles, loaded.corpus_files, exploratory)
    return Proposal(loaded, manifest, tasks, folder)


def versions(models: Sequence[Model]) -> dict[str, str]:
    found = {"graftbench": __version__, "python": platform.python_version()}
    if any(model.route == "litellm" for model in models):
        from importlib.metadata import version

        found["litellm"] = version("litellm")
    return found


def _default_folder(
    manifest: Manifest, roles: Mapping[str, str], corpus_files: Mapping[str | None, Path], exploratory: bool
) -> Path:
    scope = manifest.options
    words = [
        manifest.study,
        "+".join(sorted(manifest.editors)).replace(" vs ", "-vs-"),
        *(f"{role}={model}" for role, model in sorted(roles.items())),
        manifest.size,
        *(file.stem for file in corpus_files.values()),
        "+".join(scope.arms),
        scope.limit and f"limit{scope.limit}",
        scope.repeats > 1 and f"repeats{scope.repeats}",
        exploratory and "exploratory",
    ]
    name = "-".join(re.sub(r"[^A-Za-z0-9.+-]", "_", word) for word in words if isinstance(word, str) and word)
    if not manifest.is_free:
        name = name.replace("-reader", "_reader")  # Labs tell git to ignore runs/*-reader*.
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{digest(name)[:8]}"
    return current_lab().root / "runs" / name


def _editors(study: Study, names: ModelNames) -> tuple[Model, ...]:
    own = own_models(study.brief)
    if own and set(names.editors) in (set(), set(own)):
        return ()
    if not names.editors:
        raise InputError("run needs a model; give --model NAME, or --model reader for a free rehearsal.")
    if own and set(names.editors) != {READER}:
        raise InputError(
            f"--model: every arm of {study.name} names its own model ({', '.join(own)}); give each of them, "
            "or --model reader for a free rehearsal."
        )
    editors = tuple(_resolve(study, name, "editor", names) for name in dict.fromkeys(names.editors))
    if len({model.is_reader for model in editors}) > 1:
        raise InputError("--model: the reader only rehearses, so it cannot share a run; run it on its own.")
    return editors


def _arm_models(
    study: Study, cells: Sequence[Cell], names: ModelNames, editors: Sequence[Model]
) -> Iterator[ArmModel]:
    """In a rehearsal the reader stands in for an arm's own model too, in process or over HTTP."""
    readers = {model.name for model in editors if model.is_reader or model.name == READER}
    arms = {c[:3]: c.arm for c in study.brief.conditions()}
    for editor, section, label, variant in dict.fromkeys(
        (c.model, c.section, c.arm, c.variant) for c in cells
    ):
        arm = arms[section, label, variant]
        if arm.model or arm.settings:
            name = editor if editor in readers else arm.model or editor
            model = _resolve(study, name, "editor", names, arm.settings)
            yield ArmModel(editor=editor, section=section, arm=label, variant=variant, model=model)


def _roles(study: Study, cells: Sequence[Cell], names: ModelNames, rehearsal: bool) -> dict[str, Model]:
    """The models of those roles, other than the editor, that these cells call on."""
    brief, running = study.brief, {(cell.section, cell.arm, cell.variant) for cell in cells}
    judges = brief.judging.judges if brief.judging else ()
    known = {role for c in brief.conditions() for role in c.arm.roles}.union(judges) - {"editor"}
    for role in names.roles.keys() - known:
        advice = "choose the editor with --model." if role == "editor" else suggest(role, sorted(known))
        raise InputError(f'--role: {study.name} has no role "{role}" to bind; {advice}')
    needed = [role for c in brief.conditions() if c[:3] in running for role in c.arm.roles]
    needed += judges if plan_pairs(study, cells) else ()
    roles = {}
    for role in sorted(known.intersection(needed)):
        name = names.roles.get(role) or (READER if rehearsal else brief.roles.get(role))
        if name is None:
            raise InputError(f'{study.name} names no model for the role "{role}"; give --role {role}=MODEL.')
        roles[role] = _resolve(study, name, role, names)
    return roles


def _resolve(
    study: Study, name: str, role: str, names: ModelNames, arm_settings: dict[str, Json] | None = None
) -> Model:
    if not name.strip() or not name.isprintable():
        raise InputError(f'"{name}" cannot name a model; give a name such as openrouter/openai/gpt-5.4.')
    settings = settings_for(study.brief, role)
    return resolve_model(
        name,
        lab_root=current_lab().root,
        base_url=names.base_url,
        settings=settings,
        arm_settings=arm_settings,
    )


def _departures(
    own: Registration, corpus_files: Mapping[str | None, Path], exploratory: bool
) -> Iterator[str]:
    if own.lock is None:
        yield "The brief is not registered."
    elif own.differences:
        yield f"The brief is not as registered and committed: {', '.join(own.differences)}."
    elif exploratory:
        yield "The run was started with --exploratory."
    for section, file in corpus_files.items():
        whose = f'The tasks of section "{section}"' if section else "The tasks"
        yield f"{whose} come from {file.name}, not from the registered corpus."
