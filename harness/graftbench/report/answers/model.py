"""A report's first screen, as plain text that each format lays out."""

from collections.abc import Sequence
from dataclasses import dataclass

from graftbench.analysis.model import Check
from graftbench.core.stats.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Term:
    name: str
    meaning: str
    spellings: tuple[str, ...] = ()
    """How else it is written, besides with an s."""


@dataclass(frozen=True, slots=True)
class Detail:
    text: str
    rows: Sequence[int] = ()
    """The steps that it counts, as indexes into `Analysis.rows`."""
    check: Check | None = None
    """The check whose figures it gives."""


@dataclass(frozen=True, slots=True)
class Point:
    """A claim and what became of it or, with no name and no verdict, something that was only measured."""

    name: str
    verdict: Verdict | None
    word: str
    claim: str
    details: tuple[Detail, ...]
    leads: bool = True
    """False for a hypothesis beside a gate, which a short report gives with one figure."""


@dataclass(frozen=True, slots=True)
class Advice:
    text: str
    command: str = ""


@dataclass(frozen=True, slots=True)
class KeyFigure:
    label: str
    ours: str
    published: str = ""
    published_for: str = ""
    """The model that the published figure is of, or `pooled`."""


@dataclass(frozen=True, slots=True)
class ModelAnswer:
    model: str | None
    """None for the claims that pool the models."""
    title: str
    verdict: Verdict | None
    """Of the gates that are about it; None if there are none."""
    word: str
    """For a badge or a table's cell. Where the run is no finding, it says why instead."""
    points: tuple[Point, ...]
    next: tuple[Advice, ...]
    figure: KeyFigure | None


@dataclass(frozen=True, slots=True)
class Answers:
    question: str
    alerts: tuple[str, ...]
    caution: str
    """What limits everything below. It goes before any answer."""
    is_finding: bool
    """False for a rehearsal, a pilot, an unfinished run and one with alerts."""
    headline: str
    models: tuple[ModelAnswer, ...]
    next: tuple[Advice, ...]
    """For the run as a whole."""
    arms: tuple[Term, ...]
    """Those that have a description."""
    variants: tuple[Term, ...]
    terms: tuple[Term, ...]
    """Those that the text above uses."""
