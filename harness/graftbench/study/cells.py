"""The units of a run: each cell is one conversation, bought once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import gcd
from typing import Any, NamedTuple

from graftbench.core.errors import InputError, suggest
from graftbench.episode.arm import Arm
from graftbench.episode.tasks import Task
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.study import Study

MAX_CELLS = 2_000_000


class Cell(NamedTuple):
    section: str
    task: str
    arm: str
    variant: str
    model: str
    """The run's editor, by which cells are paired. An arm that names its own model calls that one."""
    repeat: int = 1
    judge: str = ""
    """Empty for an edit. Otherwise the role that compares this cell's text with the control's."""

    @classmethod
    def calibration(cls, probe: str, judge: str) -> "Cell":
        return cls("", probe, "", "", "", 1, judge)

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Cell":
        """Of a row of grades or judgements."""
        return cls(**{key: row[key] for key in cls._fields if key in row})

    @property
    def calibrates(self) -> bool:
        return bool(self.judge) and not self.arm

    def __str__(self) -> str:
        if self.calibrates:
            return f"calibration pair {self.task} ({self.judge})"
        repeat = f"repeat {self.repeat}" if self.repeat > 1 else ""
        details = ", ".join(filter(None, (self.arm, self.variant, self.model, repeat, self.judge)))
        return f"task {self.task} ({details})"


class Shard(NamedTuple):
    """Every `of`-th task, from the `number`-th. All arms of a task stay together."""

    number: int = 1
    of: int = 1

    def overlaps(self, other: "Shard") -> bool:
        return (self.number - other.number) % gcd(self.of, other.of) == 0

    def tasks(self, study: Study) -> set[tuple[str, str]]:
        """Each as its section and id."""
        everything = [(section, task.id) for section, tasks in study.tasks.items() for task in tasks]
        return set(everything[self.number - 1 :: self.of])

    def select(self, study: Study, cells: Iterable[Cell]) -> list[Cell]:
        own = self.tasks(study)
        return [cell for cell in cells if (cell.section, cell.task) in own]

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


def own_models(brief: Brief) -> tuple[str, ...]:
    """The arms' models, if every arm names one. Such a study leaves a run no editor to choose."""
    names = dict.fromkeys(condition.arm.model or "" for condition in brief.conditions())
    return () if "" in names else tuple(names)


def editors_of(brief: Brief, names: Sequence[str] = ()) -> tuple[str, ...]:
    """What `Cell.model` holds in a run on these models; by default, on the brief's."""
    if own := own_models(brief):
        return (" vs ".join(own),)
    return tuple(dict.fromkeys(names or brief.models))


def plan_cells(
    study: Study, models: Sequence[str], arms: Sequence[str] = (), limit: int | None = None, repeats: int = 1
) -> list[Cell]:
    """The edits of a run, by model name. A task's arms are adjacent, so a stop splits few pairs."""
    if 1 < repeats < study.brief.repeats:
        raise InputError(
            f"--repeats: {study.name} registers {study.brief.repeats} repeats; give that many or more, "
            "or make the run smaller with --limit."
        )
    repeats = max(repeats, study.brief.repeats)
    for label in arms:
        if label not in study.brief.arms:
            raise InputError(f'--arm: {study.name} has no arm "{label}"; {suggest(label, study.brief.arms)}')
    conditions = [c for c in study.brief.conditions() if not arms or c.label in arms]
    cells: list[Cell] = []
    for section in study.brief.sections:
        contexts = [c.arm.context for c in conditions if c.section == section and c.arm.context]
        for number, task in _by_context(study.tasks[section][:limit], contexts):
            chosen = [
                c
                for c in conditions
                if c.section == section and c.arm.takes(task, number) and c.arm.trim(task).steps
            ]
            if len(cells) + len(chosen) * len(models) * repeats > MAX_CELLS:
                raise InputError(f"A run holds at most {MAX_CELLS:,} cells; use fewer --repeats or models.")
            cells += (
                Cell(section, task.id, condition.label, condition.variant, model, repeat)
                for repeat in range(1, repeats + 1)
                for model in models
                for condition in chosen
            )
    return cells


def _by_context(tasks: Sequence[Task], names: Sequence[str]) -> list[tuple[int, Task]]:
    """Each with its number. Those that share their longest context run back to back, while it is cached."""
    groups: dict[str, list[tuple[int, Task]]] = {}
    for number, task in enumerate(tasks, 1):
        longest = max((task.contexts.get(name, "") for name in names), key=len, default="")
        groups.setdefault(longest, []).append((number, task))
    return [numbered for group in groups.values() for numbered in group]


def plan_pairs(study: Study, cells: Sequence[Cell]) -> list[tuple[Cell, Cell]]:
    """For a judged study, each edit among `cells` with the control's edit that it is compared with."""
    if study.brief.judging is None:
        return []
    label, planned = study.brief.judging.control, set(cells)
    pairs = ((cell, cell._replace(arm=label)) for cell in cells if cell.arm != label)
    return [(cell, control) for cell, control in pairs if control in planned]


@dataclass(frozen=True)
class Index:
    """The task and the arm that a cell stands for."""

    tasks: dict[tuple[str, str], Task]
    arms: dict[tuple[str, str, str], Arm]

    @classmethod
    def of(cls, study: Study) -> "Index":
        return cls(
            {(section, task.id): task for section, tasks in study.tasks.items() for task in tasks},
            {(c.section, c.label, c.variant): c.arm for c in study.brief.conditions()},
        )

    def task(self, cell: Cell) -> Task:
        return self.tasks[cell.section, cell.task]

    def arm(self, cell: Cell) -> Arm:
        return self.arms[cell.section, cell.arm, cell.variant]

    def trimmed(self, cell: Cell) -> Task:
        """The task as the cell's arm runs it."""
        return self.arm(cell).trim(self.task(cell))
