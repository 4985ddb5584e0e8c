"""What an analysis found, as values. Reports render these and compute nothing.

Every `rows` below holds indexes into `Analysis.rows`, so that any count leads back to its steps.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from graftbench.core.canonical import Json
from graftbench.core.stats.agreement import Agreement
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.core.stats.verdicts import Verdict
from graftbench.records.manifest import Manifest
from graftbench.study.briefs.claims import Claim, Measure
from graftbench.study.briefs.schema import Brief

Row: TypeAlias = Mapping[str, Json]
"""A line of grades.jsonl, or a judgement."""

State: TypeAlias = Literal["done", "blocked", "missing"]

Cause: TypeAlias = Literal["size", "missing", "absent", "blocked", "rerolled", "judge", "unchecked", "other"]
"""Why a claim is inconclusive. Only `size` is cured by more tasks."""

NO_RIGHT_ANSWER = "No right answer"
"""Opens the warning that a rehearsal's answer repeats."""


class Unit(NamedTuple):
    """One observation: a step, or with `per: task` the steps of one task that are in the slice."""

    task: str
    state: State
    value: bool | float | None
    """None unless the state is done."""
    rows: tuple[int, ...]


class Pair(NamedTuple):
    """For judges, a win is (True, False), a tie (False, False) and an excluded pair is blocked."""

    first: Unit
    second: Unit


class Published(NamedTuple):
    model: str
    """A model's name, or `pooled`."""
    figure: str


@dataclass(frozen=True, slots=True)
class Group:
    """Whose steps a line is about."""

    arm: str
    label: str
    """The arm, what tells its section and variant from its others, and "(ablation)" if it is one."""
    section: str | None
    """None where pooled, as is `model`."""
    variant: str
    model: str | None
    ablation: bool
    by: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The label and the values of `by`."""
        return " ".join([self.label, *(f"{key}={value}" for key, value in self.by.items())])


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a table: a rate for a yes-or-no metric, else a value."""

    group: Group
    rate: Rate | None
    value: float | None
    n: int
    blocked: int
    missing: int
    units: Sequence[Unit]
    published: tuple[Published, ...] = ()

    @property
    def rows(self) -> list[int]:
        return [row for unit in self.units for row in unit.rows]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    registered: bool
    """Otherwise it must be labelled exploratory."""
    measure: Measure
    lines: tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class Contrast:
    """A paired difference: the group minus the other side."""

    title: str
    """What is measured, such as `success, kind=anaphora`."""
    registered: bool
    group: Group
    against: str
    """The other side's label."""
    found: Comparison
    with_blocked: Comparison | None
    """With blocked steps scored 0, if there are any."""
    blocked: int
    missing: tuple[int, int]
    """Unfinished units of each side."""
    unpaired: int
    """Steps of the first side that the other was not planned to run."""
    pairs: Sequence[Pair]
    judge: str | None = None
    """The role, if these are a judge's verdicts: first_only are wins, and second_only losses."""
    margin: float | None = None
    """A proportion, if a claim sets one on this difference."""
    published: tuple[Published, ...] = ()
    flips: int = 0
    """Pairs whose verdict changed with the order of the texts. Like ties, they stay in n."""


class Side(NamedTuple):
    """What one side of a claim came to: `amount` of `of`, or just an amount."""

    amount: float
    of: float | None = None


@dataclass(frozen=True, slots=True)
class Basis:
    """The figures on which a check rests. A bound on what was observed has no estimate."""

    sides: tuple[Side, ...]
    estimate: Comparison | Rate | None = None
    flips: int = 0
    blocked: int = 0
    missing: int = 0


@dataclass(frozen=True, slots=True)
class Check:
    """A claim applied to one group."""

    group: Group
    verdict: Verdict
    found: str
    """The figures, in words."""
    reason: str = ""
    """Why it is inconclusive."""
    original: Verdict | None = None
    """Under the earlier study's rule, which decides nothing."""
    p: float | None = None
    adjusted_p: float | None = None
    rows: Sequence[int] = ()
    lost_at: float | None = None
    """Of a pass that assumes a correlation within tasks: the least at which it is lost, or infinity."""
    unchecked: bool = False
    """Inconclusive in a rehearsal, for wording that the reader cannot parse."""
    cause: Cause | None = None
    """The kind of `reason`."""
    family_size: int = 1
    basis: Basis | None = None
    against: Group | None = None
    original_p: float | None = None
    """Where the earlier study's rule makes a test."""


@dataclass(frozen=True, slots=True)
class GateResult:
    """A gate or hypothesis, or a part of one. It has either checks or parts."""

    name: str
    says: str
    """The brief's own words; may be empty."""
    rule: str
    """What must hold, in words."""
    verdict: Verdict
    reason: str
    """Why it did not pass."""
    original: Verdict | None
    original_rule: str
    decides: bool
    """False for a hypothesis."""
    claim: Claim
    """With what it inherits."""
    checks: tuple[Check, ...] = ()
    parts: tuple[GateResult, ...] = ()
    lost_at: float | None = None
    unchecked: bool = False
    """Both as for a check."""

    def leaves(self) -> Iterator[GateResult]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()


@dataclass(frozen=True, slots=True)
class Calls:
    """What happened to an arm's calls, beside their grades."""

    steps: int
    replies: int
    given_up: Mapping[str, int]
    """Attempts that got no whole reply, by why; the commonest first."""
    bought_twice: int
    """Calls bought again after a reply was given up, or in an overlapping journal."""
    rerolled: int
    """Steps graded on a reply that was bought in place of one given up."""
    reasoning_tokens: int | None
    """As far as the server counted them; None if it never did."""
    settings: Mapping[str, Sequence[Mapping[str, Json]]]
    """By role, each different set that was sent."""
    models: Mapping[str, Mapping[str, int]]
    """By role, how many replies named each model."""
    leniencies: Mapping[str, int]
    """How many replies needed each."""
    solved_leniently: int
    """Solved steps with a reply that needed any."""
    text_tool_calls: int
    unknown_endings: int
    dropped_tool_calls: int | None
    """By an agent, from the history that it sent. None if the arm has no agent."""


@dataclass(frozen=True, slots=True)
class ArmSummary:
    """All steps of an arm, under one variant and model."""

    group: Group
    rate: Rate
    """Success by step."""
    outcomes: Mapping[str, Sequence[int]]
    """The rows of each outcome that occurred."""
    tasks: int
    """Finished, with each repeat counted."""
    solved_tasks: int
    total: Mapping[str, float | None]
    """Of tokens, input_tokens, output_tokens, cost and seconds. None is unknown."""
    per_solved_task: Mapping[str, float | None]
    calls: Calls
    setup: Mapping[str, Json]
    """Whichever of `model`, `settings` and `agent` the arm declares."""


@dataclass(frozen=True, slots=True)
class Spending:
    """Of all roles. A cost that is None is unknown."""

    paid: float | None
    """For the replies that the analysed runs bought."""
    saved: float | None
    """What the reused replies had cost the runs that bought them."""
    reused: Mapping[str, int]
    """Cells, by the run that they were copied from."""
    cells: int
    batched: int
    """Replies that came through a batch API."""


@dataclass(frozen=True, slots=True)
class Calibration:
    kind: str
    correct: int
    n: int
    bar: int


@dataclass(frozen=True, slots=True)
class Judge:
    role: str
    model: str | None
    primary: bool
    calibration: tuple[Calibration, ...]
    calibrated: bool
    unreadable: int
    flips: int
    forfeits: int
    given_up: int
    """Attempts, in calibration too."""
    rerolled: int
    """Pairs."""
    agreement: Agreement | None
    """With the primary judge, over the pairs that both were asked."""
    tokens: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class Amendment:
    date: str
    reason: str
    had_data: bool
    """Whether the lab held runs of the brief by then."""


@dataclass(frozen=True, slots=True)
class Outlook:
    """The size at which claims that are open for want of tasks would probably get a verdict."""

    names: tuple[str, ...]
    sections: tuple[str, ...]
    noun: str
    """What the tasks of those sections are called."""
    tasks: int
    """Those that ran."""
    needed: int | None
    """None if no practical size would do."""
    cost_per_task: float | None
    """Of all of this model's arms, and the judging of them."""
    tokens_per_task: float | None


class Place(NamedTuple):
    group: Group
    rate: Rate
    behind: bool
    """Whether it trails the first by more than chance would explain."""
    rows: Sequence[int]


class Ranking(NamedTuple):
    """The arms of one section on one model, from the most solved down."""

    measure: Measure
    places: tuple[Place, ...]


@dataclass(frozen=True, slots=True)
class ModelResult:
    """The gates and hypotheses with one model's checks alone, or with those that pool the models."""

    model: str | None
    verdict: Verdict | None
    gates: tuple[GateResult, ...]
    outlooks: tuple[Outlook, ...]
    """One for the gates together or, in a study with none, one for each hypothesis."""
    rankings: tuple[Ranking, ...] = ()
    """Where no gate is about this model alone."""


@dataclass(frozen=True, slots=True)
class Analysis:
    name: str
    """Of its folder under analyses/."""
    study: str
    question: str
    size: str | None
    runs: tuple[str, ...]
    """The names of the run folders, in the order given."""
    models: tuple[str, ...]
    alpha: float
    standing: str
    notice: str
    witness: str
    """What the standing means, in a sentence that every output carries."""
    verdict: Verdict | None
    """None if the brief has no gate."""
    sentence: str
    """The verdict in plain words."""
    gates: tuple[GateResult, ...]
    """Gates, then hypotheses."""
    tables: tuple[Table, ...]
    """The first is the headline."""
    curves: tuple[Table, ...]
    """Exploratory, where they apply: success by bucket, success by step, median input tokens by step."""
    comparisons: tuple[Contrast, ...]
    judged: tuple[Contrast, ...]
    """Each judge's verdicts on each arm. Never shown among the deterministic comparisons."""
    judges: tuple[Judge, ...]
    arms: tuple[ArmSummary, ...]
    deviations: tuple[str, ...]
    amendments: tuple[Amendment, ...]
    alerts: tuple[str, ...]
    """What may invalidate the results. Every output leads with them."""
    warnings: tuple[str, ...]
    rows: Sequence[Row]
    run_of: Sequence[int]
    """For each row, the index of its run."""
    judgements: Sequence[Row]
    brief: Brief
    manifests: tuple[Manifest, ...]
    spending: Spending
    by_model: tuple[ModelResult, ...]

    @property
    def unfinished(self) -> tuple[int, int]:
        """Steps, and verdicts of judges."""
        steps = sum(len(arm.outcomes.get("unfinished", ())) for arm in self.arms)
        return steps, sum(row["verdict"] == "unfinished" for row in self.judgements)

    @property
    def missing(self) -> str:
        """What to call the steps that have no grade."""
        outcomes = {outcome for arm in self.arms for outcome in arm.outcomes}
        if "unchecked" not in outcomes:
            return "unfinished"
        return "unfinished or unchecked" if outcomes & {"unfinished", "diverged"} else "unchecked"
