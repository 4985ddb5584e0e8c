"""A brief's front matter once it is resolved: shared arms filled in, shorthands spelt out."""

from itertools import product
from typing import Literal, NamedTuple

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from graftbench.core.canonical import Json
from graftbench.core.schema import Strict
from graftbench.episode.arm import Arm
from graftbench.study.briefs.claims import AnalysisPlan


class Columns(Strict):
    """Which columns of a table hold plain questions."""

    instruction: str = Field(min_length=1)
    answer: str | None = Field(default=None, min_length=1)
    """Only a lab's own grader can do without it."""
    id: str | None = Field(default=None, min_length=1)
    """By default, rows are numbered."""
    tags: tuple[str, ...] = ()
    """The columns by which tables and gates can slice."""


class Corpus(Strict):
    """Where a section's tasks come from: a generator, or a file."""

    generator: str | None = None
    """corpora/NAME.py, in this lab or the bundled one."""
    file: str | None = None
    """A file of tasks, relative to the lab."""
    columns: Columns | None = None
    """Given if `file` is a table of questions with no tree, as CSV or JSON Lines."""
    seed: int | Literal["witness"] = 0
    """A whole number; or `witness`, to draw it from the token that `register --witness` gets."""
    documents: str | None = None
    """A file or folder of the lab's own trees, for the generator to edit."""
    options: dict[str, Json] = Field(default_factory=dict)
    """Keyword arguments of the generator."""
    sizes: dict[str, dict[str, Json]] = Field(default_factory=dict)
    """For each name that --size takes, the options that change."""

    @field_validator("seed", mode="wrap")
    @classmethod
    def _number_or_witness(cls, given: Json, validate: ValidatorFunctionWrapHandler) -> Json:
        try:
            return validate(given)
        except ValidationError:
            raise ValueError('give a whole number, or "witness"') from None


class Level(Strict):
    """One value of a variant."""

    arms: tuple[str, ...] = ()
    """The arms that run at this level; by default, all."""
    set: dict[str, Json] = Field(default_factory=dict)
    """Merged into each of those arms."""


class Section(Strict):
    """A corpus, and the arms that run on it."""

    corpus: Corpus
    arms: tuple[str, ...] = ()
    """By default, all of the brief's."""
    grader: str = "standard"
    """graders/NAME.py, in this lab or the bundled one."""
    variants: dict[str, dict[str, Level]] = Field(default_factory=dict)
    """Settings crossed with the arms and with each other, as `{regime: {parity: {}, best: ...}}`."""


class Settings(Strict):
    """What is sent with every call, unless models.yaml says otherwise. Null means not sent."""

    temperature: float | None = 0
    max_tokens: int | None = Field(default=60_000, ge=1)


class Judging(Strict):
    """A second stage, in which models compare each arm's text with the control's."""

    control: str
    judges: tuple[str, ...] = Field(default=("judge",), min_length=1)
    """Roles. The first is primary: if it fails calibration, nothing else is bought."""
    calibration: str
    """corpora/NAME.py, whose `calibration(source)` yields the pairs."""
    bars: dict[str, int] = Field(min_length=1)
    """For each kind of calibration pair, how many a judge must get right."""
    max_tokens: int = Field(default=2000, ge=1)
    max_flips: float = Field(default=0.5, ge=0, le=1)
    """If a larger share of verdicts flip with the order of the texts, no margin claim passes."""


class Condition(NamedTuple):
    """An arm under one variant."""

    section: str
    label: str
    variant: str
    """Such as `regime=best;protocol=v2`; empty where the section has no variants."""
    arm: Arm


class Brief(AnalysisPlan):
    format: Literal[1] = 1
    question: str
    grammar: str = "pages"
    """corpora/grammars/NAME.yaml, in this lab or the bundled one."""
    models: tuple[str, ...] = ()
    """The editors that the study is registered for. A run on others is a replication."""
    roles: dict[str, str] = Field(default_factory=dict)
    """The model for each other role, unless --role binds it."""
    settings: Settings = Settings()
    repeats: int = Field(default=1, ge=1, le=100)
    """How often each cell is run, unless --repeats asks for more."""
    arms: dict[str, Arm] = Field(min_length=1)
    sections: dict[str, Section] = Field(min_length=1)
    judging: Judging | None = None

    @property
    def sizes(self) -> tuple[str, ...]:
        """The names that --size takes."""
        return tuple(
            dict.fromkeys(name for section in self.sections.values() for name in section.corpus.sizes)
        )

    @property
    def drawn_sections(self) -> tuple[str, ...]:
        """Those whose seed is drawn from a witness's token."""
        return tuple(name for name, section in self.sections.items() if section.corpus.seed == "witness")

    def conditions(self) -> list[Condition]:
        found = []
        for name, section in self.sections.items():
            factors = [
                [(f"{f}={v}", level) for v, level in levels.items()] for f, levels in section.variants.items()
            ]
            for label, chosen in product(section.arms or self.arms, product(*factors)):
                if all(label in level.arms for _, level in chosen if level.arms):
                    arm = self.arms[label]
                    for _, level in chosen:
                        arm = arm.merged(level.set)
                    found.append(Condition(name, label, ";".join(term for term, _ in chosen), arm))
        return found


def variant_tags(variant: str) -> dict[str, str]:
    """What a slice sees of a variant."""
    return dict(term.split("=", 1) for term in variant.split(";") if term)
