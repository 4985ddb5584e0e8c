"""The statistical tests that a brief's claims will make, each with its size and the truth assumed for it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from graftbench.analysis import descriptions
from graftbench.analysis.discordance import published_discordance
from graftbench.analysis.estimates import Shape, shape_of, task_noun
from graftbench.analysis.gates import absent_from, claimed
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.model import Group, Row, Unit
from graftbench.analysis.units import Sampler
from graftbench.core.stats import power
from graftbench.core.stats.signs import least_clusters_to_differ
from graftbench.gateway.names import same_model
from graftbench.study.briefs.claims import JUDGED, MARGIN_CLAIMS, PAIRED_CLAIMS, Claim, proportion
from graftbench.study.briefs.schema import Brief
from graftbench.study.cells import editors_of

TESTED_CLAIMS = (*PAIRED_CLAIMS, "rate")
"""The others bound what is observed, make no inference, and have no power."""

LEAST_DISCORDANCE = 0.05
"""Assumed where less or none is published: no discordant pair in 45 still leaves up to 8% open."""

LEAST_BETWEEN_MODELS = 0.1
"""The same between two models, whose discordance has quartiles of 5% and 11% in barkup-bench's main study."""

USUAL_GAIN = 0.1
"""Assumed of a superiority claim that registers no smallest useful gain."""


@dataclass(frozen=True)
class PlannedTest:
    """One claim on one group of one model, or of all models if it pools them."""

    claim: Claim
    group: Group
    shape: Shape
    alpha: float
    published: float | None
    """The earlier study's discordance."""
    noun: str
    least_discordance: float
    models: Collection[str] = ()
    """Those of both its sides."""
    absent: Sequence[tuple[str, str]] = ()
    """Each arm or model that it needs and the plan leaves out, after the word for which it is."""

    @property
    def room(self) -> float:
        """How far from flawless the result may be shown to lie. 0 for a claim that two arms differ."""
        if self.claim.claim == "rate":
            bar = proportion(self.claim.at_least or self.claim.at_most or 0)
            return 1 - bar if self.claim.at_least else bar
        return (self.claim.margin or 0) / 100 if self.claim.claim in MARGIN_CLAIMS else 0

    @cached_property
    def truth(self) -> power.Claim:
        if self.claim.claim == "rate":
            return power.RateClaim(1 - self.room / 4, 1 - self.room, self.alpha)
        if self.claim.claim in MARGIN_CLAIMS:
            each = max(self.published or 0, self.least_discordance) / 2
            if self.claim.claim == "equivalent":
                return power.PairedClaim("equivalence", each, each, self.room, self.alpha)
            return power.PairedClaim("non_inferiority", each, each, self.room, self.alpha)
        gain = min((self.claim.margin or 0) / 100 or USUAL_GAIN, 1 - self.least_discordance)
        each = max((self.published or 0) - gain, self.least_discordance) / 2
        return power.PairedClaim("superiority", gain + each, each, 0, self.alpha)

    @property
    def discordance(self) -> float | None:
        """The share of pairs that only one arm is assumed to solve. None for a rate."""
        return (
            None
            if isinstance(self.truth, power.RateClaim)
            else self.truth.first_only + self.truth.second_only
        )

    @property
    def assuming(self) -> str:
        truth = self.truth
        if isinstance(truth, power.RateClaim):
            rate = truth.rate if self.claim.at_least else 1 - truth.rate
            return f"a true rate of {descriptions.percent(rate)}%"
        gap = "tie" if self.room else f"gap of {100 * (truth.first_only - truth.second_only):.3g} points"
        return f"a true {gap} with {self.discordance:.0%} discordance"

    @property
    def goal(self) -> str:
        if self.claim.claim == "rate":
            return f"bar of {100 * (1 - self.room if self.claim.at_least else self.room):.3g}%"
        return f"{100 * self.room:g}-point tie" if self.room else "gap"

    @property
    def flawless_tasks(self) -> int:
        """The fewest with which a flawless result passes."""
        if not self.room:
            return least_clusters_to_differ(self.alpha)
        return power.least_flawless(self.room, self.shape.size, self.claim.icc_floor, self.alpha)

    def power_at(self, tasks: int) -> float:
        return power.clustered_power(self.truth, tasks, self.shape.size, self.claim.icc_floor)


@dataclass(frozen=True)
class PlannedGate:
    """A claim with its parts. Sizes count all the tasks of the sections that it tests."""

    tasks: int
    any: bool
    tests: Sequence[PlannedTest]
    parts: Sequence["PlannedGate"]

    def all_tests(self) -> Iterator[PlannedTest]:
        yield from self.tests
        for part in self.parts:
            yield from part.all_tests()

    def power_at(self, tasks: int) -> float:
        """Tests that must all pass are taken as independent. Of alternatives, only the likeliest counts."""
        chances = [test.power_at(test.shape.tasks * tasks // max(1, self.tasks)) for test in self.tests]
        if self.tests and self.tests[0].claim.on_models:
            models: dict[str | None, float] = defaultdict(lambda: 1.0)
            for test, chance in zip(self.tests, chances, strict=True):
                models[test.group.model] *= chance
            return power.chance_of_at_least(
                self.tests[0].claim.models_needed(len(models)), [*models.values()]
            )
        chances += (part.power_at(tasks) for part in self.parts)
        return max(chances) if self.any else math.prod(chances)

    def flawless(self) -> tuple[int, PlannedTest | None]:
        """The fewest tasks with which a flawless result passes, and the test that needs that many."""
        needs: list[tuple[int, PlannedTest | None]] = [part.flawless() for part in self.parts]
        needs += (
            (math.ceil(test.flawless_tasks * self.tasks / test.shape.tasks), test)
            for test in self.tests
            if test.shape.tasks
        )
        return (min if self.any else max)(needs, key=lambda need: need[0], default=(0, None))


class PlannedAnalysis:
    """`rows` are those of one model, and stand for each of `models`; by default, the brief's."""

    def __init__(self, brief: Brief, rows: Sequence[Row], models: Sequence[str] = ()) -> None:
        named = (next((m for m in brief.models if same_model(m, model)), model) for model in models)
        self.models = editors_of(brief, list(named)) or ("any model",)
        self._grid = Grid(brief, [{**row, "model": model} for model in self.models for row in rows])
        self._tasks = Counter(section for section, _ in {(row["section"], row["task"]) for row in rows})
        self._families: Counter[str | None] = Counter()
        for claim in (*brief.gates.values(), *brief.hypotheses.values()):
            for leaf in claim.leaves():
                if leaf.family and leaf.claim in TESTED_CLAIMS:
                    self._families[leaf.family] += len(claimed(self._grid, leaf))

    def gate(self, claim: Claim) -> PlannedGate:
        tested = (leaf for leaf in claim.leaves() if leaf.claim in TESTED_CLAIMS)
        strands = (
            strand for leaf in tested for found in claimed(self._grid, leaf) for strand in found.strands
        )
        sections = {strand.column.condition.section for strand in strands}
        return self._gate(claim, sum(self._tasks[section] for section in sections))

    def _gate(self, claim: Claim, tasks: int) -> PlannedGate:
        selections = claimed(self._grid, claim) if claim.claim in TESTED_CLAIMS else []
        tests = [self._test(claim, selection) for selection in selections]
        return PlannedGate(tasks, bool(claim.any), tests, [self._gate(part, tasks) for part in claim.parts])

    def _test(self, claim: Claim, selection: Selection) -> PlannedTest:
        grid, brief = self._grid, self._grid.brief
        return PlannedTest(
            claim,
            selection.group,
            shape_of(grid, _units(Sampler(grid, claim), selection), claim),
            brief.alpha / (self._families[claim.family] or 1),
            published_discordance(brief, claim, selection.group) if claim.claim in PAIRED_CLAIMS else None,
            task_noun(grid, selection.rows),
            LEAST_BETWEEN_MODELS if _compares_models(selection) else LEAST_DISCORDANCE,
            {side.model for strand in selection.strands for side in (strand.column, strand.other) if side},
            [("arm" if name in brief.arms else "model", name) for name in absent_from(grid, selection)],
        )


def _compares_models(selection: Selection) -> bool:
    return any(s.other and s.other.editor != s.column.editor for s in selection.strands)


def _units(sampler: Sampler, selection: Selection) -> list[Unit]:
    if not sampler.against:
        return sampler.units(selection.rows)
    if sampler.measure.metric != JUDGED:
        return [pair.first for pair in sampler.pairs(selection).pairs]
    judged = (first for first, second in sampler.matched(selection) if second)
    return [Unit(sampler.grid.rows[rows[0]]["task"], "done", None, rows) for rows in judged]
