"""When two cells, of one study or of two, are the same sample of a model's behaviour.

A cell's key holds its task, its arm, its repeat and its models with their settings, but no label: studies
name a shared control as they like. No two cells of one study have the same key, so none can share a sample.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from io import BytesIO

import orjson

from graftbench.core.canonical import Json
from graftbench.episode.arm import Arm
from graftbench.gateway.models import Model
from graftbench.records.journal.chain import encode, short_hash
from graftbench.records.journal.files import model_key
from graftbench.records.manifest import model_hash
from graftbench.records.store import Run
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell
from graftbench.study.taskfile import task_to_data

_NOT_SENT = ("description", "only", "expect", "keep_replies")


class SampleKeys:
    def __init__(self, brief: Brief, tasks: Iterable[Mapping[str, Json]]) -> None:
        """`tasks` are as tasks.jsonl has them."""
        conditions = [(c, arm_hash(c.arm)) for c in brief.conditions() if not c.arm.agent]
        self.arms = {arm for _, arm in conditions}
        self._roles = {c[:3]: c.arm.roles for c, _ in conditions}
        self._work: dict[tuple[str, str, str, str], tuple[str, str, int]] = {}
        twins: Counter[tuple[str, str]] = Counter()
        for task in tasks:
            content = short_hash(
                encode({k: v for k, v in task.items() if k not in ("section", "id", "tags")})
            )
            for (section, label, variant, _), arm in conditions:
                if section == task["section"]:
                    twins[content, arm] += 1
                    self._work[section, task["id"], label, variant] = content, arm, twins[content, arm]

    @classmethod
    def of_study(cls, study: Study) -> "SampleKeys":
        tasks = ({"section": name, **task_to_data(t)} for name, tasks in study.tasks.items() for t in tasks)
        return cls(study.brief, tasks)

    @classmethod
    def of_run(cls, run: Run) -> "SampleKeys":
        """Builds no tree."""
        return cls(run.brief, map(orjson.loads, BytesIO(run.check_tasks())))

    def work(self, cell: Cell) -> tuple[str, str, int] | None:
        """The task, the arm, and which of the study's identical pairs of them. None for an agent's cell."""
        return self._work.get(cell[:4])

    def counterparts(self, cells: Iterable[Cell], other: "SampleKeys") -> dict[Cell, Cell]:
        """What the other study calls those of the cells that it has too. Their models may still differ."""
        theirs = {work: name for name, work in other._work.items()}
        found = {}
        for cell in cells:
            if cell.calibrates:
                found[cell] = cell
            elif (work := self.work(cell)) and (name := theirs.get(work)):
                found[cell] = Cell(*name, cell.model, cell.repeat, cell.judge)
        return found

    def of_cells(self, cells: Iterable[Cell], models_by_key: Mapping[str, Model]) -> dict[Cell, str]:
        """Of edits, judgements and calibrations. An agent's requests are its own, so its cells have none."""
        hashes, keys = {key: model_hash(model) for key, model in models_by_key.items()}, {}
        for cell in cells:
            if work := cell.task if cell.calibrates else self.work(cell):
                roles = [cell.judge] if cell.judge else self._roles[cell.section, cell.arm, cell.variant]
                models = {role: hashes.get(model_key(role, cell, hashes)) for role in roles}
                keys[cell] = short_hash(encode([work, cell.model, cell.repeat, models]))
        return keys


def arm_hash(arm: Arm) -> str:
    return short_hash(encode({key: value for key, value in arm.declared().items() if key not in _NOT_SENT}))
