"""The analysis plan as a brief declares it: tables, comparisons, gates and the published counts."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from graftbench.core.canonical import Json
from graftbench.core.errors import refuse_first
from graftbench.core.schema import Strict
from graftbench.core.slices import Slice, label

JUDGED = "judged"
"""The metric that stands for the judges' verdicts against the control."""

Stat = Literal["mean", "median", "sum", "per-solved"]
OurClaim = Literal[
    "superior", "inferior", "non-inferior", "equivalent", "rate", "count", "value", "difference", "ratio"
]
OriginalClaim = Literal["no-difference", "no-loss", "significant-gain", "significant-loss"]

MARGIN_CLAIMS = ("non-inferior", "equivalent")
PAIRED_CLAIMS = ("superior", "inferior", *MARGIN_CLAIMS)
BOUND_CLAIMS = ("rate", "count", "value", "difference", "ratio")
ONE_ARM_CLAIMS = ("rate", "count", "value")

_SHARE = re.compile(r"(-?[0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})")
_PUBLISHED = re.compile(r"[0-9]{1,9}(/[0-9]{1,9}){1,2}|[0-9]{1,9}-[0-9]{1,9}")


class Share(NamedTuple):
    """A bound such as 182/200."""

    part: int
    whole: int


def share_of(bound: float | str | None) -> Share | None:
    found = _SHARE.fullmatch(bound) if isinstance(bound, str) else None
    return Share(int(found[1]), int(found[2])) if found else None


def _bound(bound: float | str) -> float | str:
    share = share_of(bound)
    if isinstance(bound, str) and (share is None or abs(share.part) > share.whole):
        raise ValueError(f'"{bound}" is not a bound; write a number, or a count and its total such as 43/45')
    return bound


def _share_of_models(given: Json) -> Json:
    share = share_of(str(given))
    if share is None or not 0 < share.part <= share.whole:
        raise ValueError(f'"{given}" is not a share of the models; for two of every three, write 2/3')
    return given


def _figure(figure: float | str | None) -> float | str | None:
    if isinstance(figure, str) and not _PUBLISHED.fullmatch(figure):
        raise ValueError(
            f'"{figure}" is not a published figure; write a count (43/48), discordant pairs (0-5), '
            "wins, losses and ties (10/2/18) or a number"
        )
    return figure


def _listed(value: Json) -> Json:
    return [value] if isinstance(value, str) else value


def _labelled(values: Json) -> Json:
    return [label(value) for value in values] if isinstance(values, list | tuple) else values


def _under(key: str) -> BeforeValidator:
    """Lets a bare word stand for the mapping `{key: word}`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value, str | dict[str, Json] | None
    )


def _by_model(figures: Json) -> Json:
    return figures if isinstance(figures, dict | list | tuple) else {"pooled": figures}


_Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed, str | list[str])]
Bound = Annotated[_Number | str, AfterValidator(_bound)]
Figure = Annotated[_Number | str | None, AfterValidator(_figure)]
Figures = Annotated[
    dict[str, Figure] | tuple[Figure, ...],
    BeforeValidator(_by_model, Figure | list[Figure] | dict[str, Figure]),
]


class Measure(Strict):
    """A metric on a slice. Arms, sections, variants and models are kept apart unless `pool` names them."""

    arm: Names = ()
    """One arm, or several that are each taken in turn."""
    against: Annotated[Slice | None, _under("arm")] = None
    """The other side: an arm, or the keys that differ from the first side, such as `{third: 1}`."""
    metric: str = "success"
    """A built-in or a grader's metric. `NAME=A` or `NAME=A|B` counts the steps with such a value."""
    among: str | None = None
    """A yes-or-no metric. Only the steps where it holds count, and a pair needs it on both sides."""
    judge: str | None = None
    """With `metric: judged`, the one judge whose verdicts count, by its role."""
    where: Slice = Field(default_factory=dict)
    """The steps that count. A pair counts if its first side does."""
    for_models: Names = ()
    """Of the brief's models, the only ones that it is about. Models outside the brief are held to it too."""
    per: Literal["step", "task"] = "step"
    """By task, numbers are added up over its steps in the slice, and a yes-or-no metric follows `at`."""
    at: Literal["every-step", "any-step"] = "every-step"
    """By task, where a yes-or-no metric must hold. Count bad events at any step."""
    stat: Stat = "mean"
    """How a numeric metric is summed up."""
    by: Names = ()
    """Tags whose values are each taken in turn."""
    pool: Names = ()
    """Any of `model`, `section` and the variants' names, to take together."""
    icc_floor: float | None = Field(default=None, ge=0, le=1)
    """The least correlation assumed within a task: by default 0.2."""
    cluster_by: Literal["task", "document"] = "task"
    """With `document`, the tasks that are made from one of your documents count as one cluster."""


class Table(Measure):
    title: str = ""
    values: Annotated[tuple[str, ...], BeforeValidator(_labelled, list[str | float | bool])] = ()
    """Values of the metric, such as a grader's classes, that are each counted on a line of their own."""
    published: dict[str, Figures] = Field(default_factory=dict)
    """By arm (then the values of its variant and of `by`): a figure for each of the brief's models."""

    def each_value(self) -> list[tuple[dict[str, str], Table]]:
        """The table of each of `values`, with the term that tells its lines apart."""
        each = [
            ({self.metric: value}, self.model_copy(update={"metric": f"{self.metric}={value}", "values": ()}))
            for value in self.values
        ]
        return each or [({}, self)]


class Rule(Strict):
    """What must hold of a measure."""

    claim: OurClaim | OriginalClaim | None = None
    margin: float | None = Field(default=None, gt=0, lt=100)
    """In percentage points. For `superior` and `inferior`, the smallest gap that would matter."""
    at_least: Bound | None = None
    at_most: Bound | None = None

    @model_validator(mode="after")
    def _has_what_the_claim_needs(self) -> Self:
        claim = self.claim
        bounds = [bound for bound in (self.at_least, self.at_most) if bound is not None]
        shares = [share for share in map(share_of, bounds) if share]
        takes_margin = (*PAIRED_CLAIMS, "no-difference")
        refuse_first(
            {
                f'"{claim}" needs a margin in points, such as "margin: 10"': (
                    claim in MARGIN_CLAIMS and self.margin is None
                ),
                f"margin goes with the claims {', '.join(takes_margin)}": (
                    self.margin is not None and claim not in takes_margin
                ),
                f'"{claim}" needs at_least or at_most': claim in BOUND_CLAIMS and not bounds,
                f"at_least and at_most go with the claims {', '.join(BOUND_CLAIMS)}": (
                    bool(bounds) and claim not in BOUND_CLAIMS
                ),
                "a count needs its total, so that a part of the run cannot pass for the whole; write 43/45": (
                    claim == "count" and (len(shares) < len(bounds) or any(s.part < 0 for s in shares))
                ),
                f'a bound on a "{claim}" is a plain number': claim in ("value", "ratio") and bool(shares),
                "a rate is in percent, so this bar would pass almost anything; for 90% write at_least: 90": (
                    claim == "rate" and isinstance(self.at_least, float) and self.at_least <= 1
                ),
                "a rate has one bound, in percent and between 0 and 100, such as at_least: 90": (
                    claim == "rate" and (len(bounds) > 1 or not all(0 < proportion(b) < 1 for b in bounds))
                ),
            },
            "claim",
        )
        return self


def proportion(bound: float | str) -> float:
    """A bound in percent or points, or a share, as a part of 1."""
    share = share_of(bound)
    return share.part / share.whole if share else float(bound) / 100


class Claim(Rule, Measure):
    """One claim, or `all` or `any` of several. Parts inherit the measure, and add to its `where`."""

    says: str = ""
    """The claim in plain words, for reports."""
    original: Annotated[Rule | None, _under("claim")] = None
    """The rule that an earlier study used here. It is shown beside ours and decides nothing."""
    added: bool = False
    """The earlier study had no such claim or part, so its verdict leaves this out."""
    family: str | None = None
    """Tests with the same family name are adjusted together, by Holm's method."""
    on_models: Annotated[str, BeforeValidator(_share_of_models)] | None = None
    """Such as `2/3`: it is enough if the claim holds on that share of the models that ran, rounded up."""
    all: tuple[Claim, ...] = ()
    any: tuple[Claim, ...] = ()

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        refuse_first(
            {
                "give exactly one of claim, all and any": sum(map(bool, (self.claim, self.all, self.any)))
                != 1,
                f'"{self.claim}" ignores clusters or takes "not significant" for a tie, so it cannot decide; '
                'put it under "original", beside a claim such as non-inferior': (
                    self.claim is not None and self.claim not in get_args(OurClaim)
                ),
                "original goes beside a claim, and names one; move it into the parts of all or any": (
                    self.original is not None and not (self.claim and self.original.claim)
                ),
                "a claim that is added has no original rule; leave one out": (
                    self.added and any(leaf.original for leaf in self.leaves())
                ),
                "on_models goes beside a claim; move it into the parts of all or any": (
                    self.on_models is not None and not self.claim
                ),
            },
            "claim",
        )
        return self

    @property
    def parts(self) -> tuple[Claim, ...]:
        """The members of `all` or `any`, with what they inherit filled in."""
        return tuple(map(self._passed_on, self.all or self.any))

    def _passed_on(self, part: Claim) -> Claim:
        keys = {*Measure.model_fields, "family"} - ({"against"} if part.claim in ONE_ARM_CLAIMS else set())
        inherited = {key: getattr(self, key) for key in keys if _is_default(part, key)}
        return part.model_copy(update={**inherited, "where": {**self.where, **part.where}})

    def models_needed(self, models: int) -> int:
        """On how many of so many models it must hold."""
        part, whole = share_of(self.on_models) or (1, 1)
        return math.ceil(models * part / whole)

    def leaves(self) -> Iterator[Claim]:
        if self.claim:
            yield self
        for part in self.parts:
            yield from part.leaves()


def _is_default(claim: Claim, key: str) -> bool:
    # Not "was it typed": a run stores its brief without defaults, and must read the same afterwards.
    return bool(getattr(claim, key) == Claim.model_fields[key].get_default(call_default_factory=True))


class AnalysisPlan(Strict):
    """The keys of the front matter that decide how grades become verdicts."""

    alpha: float = Field(default=0.05, gt=0, le=0.5)
    """Two-sided, for every test and interval."""
    tables: tuple[Table, ...] = ()
    """Rates and other figures by arm. The first is the headline; by default, success."""
    comparisons: tuple[Table, ...] = ()
    """Paired differences, each with an `against`. By default, those that the claims make."""
    gates: dict[str, Claim] = Field(default_factory=dict)
    """The claims that decide the study's verdict: it passes if all of them do."""
    hypotheses: dict[str, Claim] = Field(default_factory=dict)
    """Claims that get a verdict of their own and do not decide the study's."""
