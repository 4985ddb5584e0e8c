"""The chance that each gate passes if it is true, at the planned size, and the size that gives 80%."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from graftbench.analysis.model import Row
from graftbench.analysis.planned import TESTED_CLAIMS, PlannedAnalysis, PlannedGate, PlannedTest
from graftbench.core.phrasing import counted
from graftbench.core.stats.power import LARGEST, TARGET, size_for
from graftbench.study.briefs.claims import Claim
from graftbench.study.briefs.schema import Brief


@dataclass(frozen=True, slots=True)
class PartPower:
    """Of one test in a gate, on the one model with the most discordance."""

    gate: str
    what: str
    assuming: str
    tasks: int
    power: float
    tasks_needed: int | None
    """For 80% power. None if no practical size has it."""
    flawless_passes: bool
    flawless_tasks: int
    """The fewest with which a flawless result passes."""
    warning: str | None
    discordance: dict[str, float]
    """What is assumed for each model. Empty for a rate."""


@dataclass(frozen=True, slots=True)
class GatePower:
    """Of a whole gate: all of its tests, on all the models. Bounds on what is observed are taken as met."""

    gate: str
    models: tuple[str, ...]
    tasks: int
    power: float
    tasks_needed: int | None
    flawless_passes: bool
    flawless_tasks: int
    warning: str | None


@dataclass(frozen=True, slots=True)
class StudyPower:
    parts: list[PartPower]
    gates: list[GatePower]
    """Those that make a test."""
    verdict: GatePower | None
    """Of all the gates together."""
    untested: Sequence[str] = ()
    """Of each gate that makes an inference, but on none of the plan's models, a sentence that says so."""

    def can_test(self, gate: GatePower) -> bool:
        """Not if the plan gives no task to a test that the gate needs."""
        empty = any(
            not part.tasks and (part.gate == gate.gate or gate is self.verdict) for part in self.parts
        )
        return bool(gate.tasks_needed) or not empty

    @property
    def warnings(self) -> list[str]:
        empty = [part.warning for part in self.parts if not part.tasks]
        each = [gate.warning for gate in self.gates]
        together = [self.verdict.warning] if self.verdict and not (empty or any(each)) else []
        return [warning for warning in (*self.untested, *empty, *each, *together) if warning]


def study_power(brief: Brief, rows: Sequence[Row], models: Sequence[str] = ()) -> StudyPower:
    """`rows` are those of one model, and stand for each of `models`; by default, the brief's."""
    analysis = PlannedAnalysis(brief, rows, models)
    planned = {name: analysis.gate(claim) for name, claim in brief.gates.items()}
    tested = {name: gate for name, gate in planned.items() if any(gate.all_tests())}
    parts = [part for name, gate in tested.items() for part in _parts(name, gate)]
    gates = [_whole(name, f"Gate {name}", gate, analysis.models) for name, gate in tested.items()]
    untested = [
        f"Gate {name} makes no test on {', '.join(analysis.models)}; add the models it is about with --model."
        for name, claim in brief.gates.items()
        if name not in tested and any(leaf.claim in TESTED_CLAIMS for leaf in claim.leaves())
    ]
    if len(gates) < 2:
        return StudyPower(parts, gates, next(iter(gates), None), untested)
    together = analysis.gate(Claim(all=tuple(brief.gates.values())))
    verdict = _whole("all gates", "All gates together", together, analysis.models)
    return StudyPower(parts, gates, verdict, untested)


def _whole(name: str, subject: str, gate: PlannedGate, models: tuple[str, ...]) -> GatePower:
    chance, needed, (least, hardest) = gate.power_at(gate.tasks), size_for(gate.power_at), gate.flawless()
    models = tuple(model for model in models if any(model in test.models for test in gate.all_tests()))
    on = _on_models(list(gate.all_tests()), len(models))
    warning = None
    if hardest and gate.tasks < least:
        warning = (
            f"{subject}, {hardest.group.name}: {_cannot_show(hardest, gate.tasks, least)}; "
            f"{_enough(needed)} power{on}."
        )
    elif hardest and chance < TARGET and all(test.shape.tasks for test in gate.all_tests()):
        tasks = counted(gate.tasks, hardest.noun)
        warning = f"{subject}: {tasks} give {chance:.0%} power{on}; {_enough(needed)}."
    return GatePower(name, models, gate.tasks, chance, needed, gate.tasks >= least, least, warning)


def _on_models(tests: Sequence[PlannedTest], models: int) -> str:
    if models < 2:
        return ""
    if any(test.claim.on_models or test.claim.for_models or "model" in test.claim.where for test in tests):
        return " on the models that it needs"
    return f" on {'both' if models == 2 else f'all {models}'} models"


def _parts(name: str, gate: PlannedGate) -> list[PartPower]:
    on_each_model: dict[tuple[int, str], list[PlannedTest]] = defaultdict(list)
    for test in gate.all_tests():
        on_each_model[id(test.claim), test.group.name].append(test)
    return [_part(name, tests) for tests in on_each_model.values()]


def _part(name: str, tests: Sequence[PlannedTest]) -> PartPower:
    test = max(tests, key=lambda test: test.discordance or 0)
    claim, group, tasks, least = test.claim, test.group.name, test.shape.tasks, test.flawless_tasks
    chance, needed, warning = test.power_at(tasks), size_for(test.power_at), None
    if test.absent:
        needs = " ".join(f"--{option} {missing}" for option, missing in test.absent)
        warning = f"Gate {name} cannot be tested for {group} in this plan; add {needs}."
    elif not tasks:
        warning = f"Gate {name} has nothing to test for {group}: the rehearsal has no step with its metric."
    elif tasks < least:
        shown = _cannot_show(test, tasks, least)
        warning = f"Gate {name}, {group}: {shown}; {_enough(needed)} power for {test.assuming}."
    elif chance < TARGET:
        given = f"{counted(tasks, test.noun)} give {chance:.0%} power for {test.assuming}"
        warning = f"Gate {name}, {group}: {given}; {_enough(needed)}."
    what = f"{group} {claim.claim}{f' at {claim.margin:g} points' if claim.margin else ''}"
    assumed = {t.group.model or "pooled": t.discordance for t in tests if t.discordance is not None}
    return PartPower(
        name, what, test.assuming, tasks, chance, needed, tasks >= least, least, warning, assumed
    )


def _cannot_show(test: PlannedTest, tasks: int, least: int) -> str:
    return f"{counted(tasks, test.noun)} cannot show its {test.goal} even when flawless ({least:,} could)"


def _enough(needed: int | None) -> str:
    return (
        f"{needed:,} would give {TARGET:.0%}" if needed else f"not even {LARGEST:,} would give {TARGET:.0%}"
    )
