"""run.json: what a run is, as data. It holds no time and no path, so all shards write the same one."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Literal, Self, TypeAlias

from pydantic import Field

from graftbench.core.canonical import Json, digest
from graftbench.core.editions import EditionNumber
from graftbench.core.schema import Strict
from graftbench.episode.judging import Pair, Probe
from graftbench.episode.tasks import Task
from graftbench.gateway.models import Model
from graftbench.records.journal.files import arm_key, editor_key
from graftbench.study.briefs.lockfile import Lock
from graftbench.study.briefs.schema import Brief, Settings
from graftbench.study.briefs.study import Study
from graftbench.study.lab import Grader
from graftbench.trees.grammar import Grammar

FORMAT = 1

Standing: TypeAlias = Literal["rehearsal", "exploratory", "pilot", "replication", "confirmatory"]

_FIXED = ("study", "size", "brief", "tasks", "lock", "fingerprint", "differences", "graders")
_EDITIONS = ("edition", "reading")


class Scope(Strict):
    """How much of the study a run covers."""

    arms: tuple[str, ...] = ()
    """Empty for all."""
    limit: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=1, ge=1)

    def covers(self, other: "Scope") -> bool:
        return (
            (not self.arms or set() < set(other.arms) <= set(self.arms))
            and (self.limit is None or (other.limit is not None and other.limit <= self.limit))
            and other.repeats <= self.repeats
        )

    def as_options(self) -> list[str]:
        limit = [f"--limit {self.limit}"] if self.limit else []
        repeats = [f"--repeats {self.repeats}"] if self.repeats > 1 else []
        return [*(f"--arm {arm}" for arm in self.arms), *limit, *repeats]


class GraderUsed(Strict):
    name: str
    origin: Literal["lab", "bundled"]
    digest: str

    @classmethod
    def of(cls, grader: Grader) -> Self:
        return cls(name=grader.name, origin=grader.origin, digest=grader.digest)


class ArmModel(Strict):
    """The model that an arm with its own `model` or `settings` calls, where other arms call `editor`."""

    editor: str
    section: str
    arm: str
    variant: str = ""
    model: Model

    @property
    def key(self) -> str:
        return arm_key(self.editor, self.section, self.arm, self.variant)


class StoredBrief(Strict):
    """A study, less its tasks."""

    text: str
    resolved: dict[str, Json]
    grammar: dict[str, Json]
    prompts: dict[str, str]
    probes: tuple[dict[str, Json], ...] = ()

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(
            text=study.text,
            resolved=study.brief.declared(),
            grammar=study.grammar.declared(),
            prompts=dict(study.prompts),
            probes=tuple(map(asdict, study.probes)),
        )


class Manifest(Strict):
    format: Literal[1]
    edition: EditionNumber = 1
    """Of what is sent."""
    reading: EditionNumber = 1
    """The edition by whose rule replies are read: the newest when the run began."""
    study: str
    standing: Standing
    """As planned. A reply from the reader over HTTP makes a run a rehearsal too, which only grading sees."""
    size: str | None = None
    models: tuple[Model, ...]
    """The editors. There are none if every arm names its own model."""
    arm_models: tuple[ArmModel, ...] = ()
    roles: dict[str, Model] = Field(default_factory=dict)
    options: Scope = Scope()
    differences: tuple[str, ...] = ()
    """How the run departs from its registration."""
    versions: dict[str, str]
    commit: str | None = None
    lock: Lock | None = None
    fingerprint: dict[str, str]
    graders: dict[str, GraderUsed]
    """By section."""
    tasks: str
    """The SHA-256 of tasks.jsonl."""
    first_tasks: int | None = Field(default=None, ge=1)
    """Set if tasks.jsonl holds only so many tasks of each large section."""
    brief: StoredBrief

    @property
    def models_by_key(self) -> dict[str, Model]:
        """Every model, by `model_key`."""
        editors = {editor_key(model.name): model for model in self.models}
        return editors | {own.key: own.model for own in self.arm_models} | self.roles

    @property
    def editors(self) -> list[str]:
        """As cells name them."""
        names = [*(model.name for model in self.models), *(own.editor for own in self.arm_models)]
        return list(dict.fromkeys(names))

    @property
    def is_free(self) -> bool:
        return all(model.is_reader for model in self.models_by_key.values())

    def model_hashes(self) -> dict[str, str]:
        return {key: model_hash(model) for key, model in self.models_by_key.items()}

    def study_with(self, brief: Brief, tasks: Mapping[str, tuple[Task, ...]]) -> Study:
        stored = self.brief
        probes = tuple(Probe(p["id"], p["kind"], Pair(**p["pair"]), p["expected"]) for p in stored.probes)
        grammar = Grammar.model_validate(stored.grammar)
        return Study(
            self.study, stored.text, brief, grammar, stored.prompts, tasks, self.size, probes, self.edition
        )


def model_hash(model: Model) -> str:
    return digest(_sorted(model.identity()))


def settings_for(brief: Brief, role: str) -> Settings:
    if brief.judging and role in brief.judging.judges:
        return brief.settings.merged({"max_tokens": brief.judging.max_tokens})
    return brief.settings


def identity_of(stored: Mapping[str, Json]) -> str:
    """What ties a journal to its run.json. Taken from the file itself, so no later default can change it."""
    return digest([*map(stored.get, _FIXED), *([key, stored[key]] for key in _EDITIONS if key in stored)])


def _sorted(value: Json) -> Json:
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value
