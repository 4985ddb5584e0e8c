"""Every step of the run in a few columns, which the page searches and filters."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Generic, TypeVar

from graftbench.analysis.model import Analysis
from graftbench.core.canonical import Json
from graftbench.core.slices import label
from graftbench.episode.tasks import Step
from graftbench.records.store import Run
from graftbench.report.page.kinds import kind_of
from graftbench.report.page.names import Names
from graftbench.study.cells import Cell

T = TypeVar("T", bound=Hashable)

_FIGURES = ("step", "success", "rounds", "input_tokens", "output_tokens", "cost", "seconds")
_LONGEST_INSTRUCTION = 1000


class Numbering(Generic[T]):
    """Stores each distinct value once, and stands for it by its number."""

    def __init__(self) -> None:
        self.numbers: dict[T, int] = {}

    def __call__(self, value: T) -> int:
        return self.numbers.setdefault(value, len(self.numbers))

    @property
    def values(self) -> list[T]:
        return list(self.numbers)


class StepIndex:
    def __init__(self, analysis: Analysis, run: Run, names: Names) -> None:
        self._rows, self._run, self._names = analysis.rows, run, names
        cells = Numbering[Cell]()
        self.cell_of = [cells(Cell.of(row)) for row in analysis.rows]
        """For each row, the number of its cell."""
        self.cells = cells.values

    def to_data(self) -> dict[str, Json]:
        rows, texts, sets = self._rows, Numbering[str](), Numbering[tuple[tuple[str, str], ...]]()
        planned = cache(self._planned)
        steps = [planned(cell._replace(model="", repeat=1)) for cell in self.cells]
        asked = [steps[cell][row["step"] - 1] for cell, row in zip(self.cell_of, rows, strict=True)]
        columns: dict[str, Json] = {key: [row[key] for row in rows] for key in _FIGURES}
        columns |= {
            "cell": self.cell_of,
            "place": [place for place, _ in asked],
            "instruction": [texts(_clipped(step.instruction)) for _, step in asked],
            "outcome": [texts(row["outcome"]) for row in rows],
            "reason": [texts(row["reason"] or "") for row in rows],
            "kind": [texts(kind_of(row)) for row in rows],
            "tags": [sets(_worded(row["tags"])) for row in rows],
            "classes": [sets(_worded(row["metrics"], (str, bool))) for row in rows],
            "measures": [sets(_worded(row["metrics"], (int, float))) for row in rows],
        }
        cells = [[*map(texts, (self._names.label(c._asdict()), *c[:5])), c.repeat] for c in self.cells]
        return {"steps": columns, "cells": cells, "sets": sets.values, "texts": texts.values}

    def _planned(self, cell: Cell) -> Sequence[tuple[int, Step]]:
        """Each step with its place in the whole task, which an arm that skips steps numbers otherwise."""
        places = {id(step): place for place, step in enumerate(self._run.index.task(cell).steps, 1)}
        return [(places[id(step)], step) for step in self._run.index.trimmed(cell).steps]


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_INSTRUCTION else f"{text[:_LONGEST_INSTRUCTION]}…"


def _worded(values: Mapping[str, Json], types: tuple[type, ...] = (str,)) -> tuple[tuple[str, str], ...]:
    return tuple(
        (key, f"{value:.4g}" if isinstance(value, float) else label(value))
        for key, value in values.items()
        if type(value) in types
    )
