"""Many runs at a glance: what each comes to, as plain text and numbers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graftbench.core.stats.verdicts import Verdict
from graftbench.report.answers.model import KeyFigure


@dataclass(frozen=True)
class ModelSummary:
    model: str | None
    """None for the claims that pool a run's models."""
    verdict: Verdict | None
    word: str
    claim_verdicts: tuple[Verdict, ...]
    """Of each of the claims that the word sums up."""
    figure: KeyFigure | None
    cost: float | None
    """Of the replies that the run bought for this model and for judging it. None is unknown."""


@dataclass(frozen=True)
class RunSummary:
    study: str
    question: str
    size: str | None
    standing: str
    is_finding: bool
    verdict: Verdict | None
    headline: str
    claims: tuple[str, ...]
    """What the verdict is on."""
    alerts: tuple[str, ...]
    deviations: tuple[str, ...]
    steps: int
    unfinished_steps: int
    unfinished_verdicts: int
    cost: float | None
    """Without reused replies, which another run paid for."""
    reused_cells: int
    models: tuple[ModelSummary, ...]


@dataclass(frozen=True)
class Entry:
    run: str
    """Its folder, as a message gives it."""
    report: Path
    summary: RunSummary
    copy_of: str = ""
    """An earlier entry whose folder holds the same bytes."""

    @property
    def cost(self) -> float | None:
        return 0.0 if self.copy_of else self.summary.cost


class Line(NamedTuple):
    """One model in one run."""

    entry: Entry
    own: ModelSummary
    named: bool
    """Whether the study has another run on this model, from which only its folder tells it."""

    @property
    def cost(self) -> float | None:
        return 0.0 if self.entry.copy_of else self.own.cost


class Study(NamedTuple):
    name: str
    question: str
    entries: Sequence[Entry]

    @property
    def lines(self) -> list[Line]:
        pairs = [(entry, own) for entry in self.entries for own in entry.summary.models]
        models = [own.model for _, own in pairs]
        return [Line(entry, own, models.count(own.model) > 1) for entry, own in pairs]


class Unreadable(NamedTuple):
    run: str
    reason: str


class Total(NamedTuple):
    known: float
    unknown: int
    """How many of the costs are not in it."""

    @classmethod
    def of(cls, costs: Iterable[float | None]) -> "Total":
        each = list(costs)
        return cls(math.fsum(filter(None, each)), each.count(None))


@dataclass(frozen=True)
class Overview:
    entries: Sequence[Entry]
    unreadable: Sequence[Unreadable]
    page: Path

    @property
    def studies(self) -> list[Study]:
        """Two labs' briefs of one name are apart, if they ask different questions."""
        grouped = defaultdict(list)
        for entry in self.entries:
            grouped[entry.summary.study, entry.summary.question].append(entry)
        return [Study(*key, entries) for key, entries in grouped.items()]

    @property
    def models(self) -> list[str | None]:
        """Those that were only rehearsed come last, after the claims that pool the models."""
        found = {own.model for entry in self.entries for own in entry.summary.models}
        real = self.real_models
        return sorted(found, key=lambda model: (model not in real, model is not None, model or ""))

    @property
    def real_models(self) -> set[str]:
        runs = (entry.summary for entry in self.entries if entry.summary.standing != "rehearsal")
        return {own.model for summary in runs for own in summary.models if own.model}

    @property
    def total(self) -> Total:
        return Total.of(entry.cost for entry in self.entries)
