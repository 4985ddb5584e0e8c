"""A plan as text or as JSON: the rehearsal, the cost and the power."""

from collections.abc import Container, Hashable, Iterator
from dataclasses import asdict, dataclass, replace

from graftbench.analysis.planned import LEAST_BETWEEN_MODELS, LEAST_DISCORDANCE
from graftbench.analysis.power import GatePower, PartPower, StudyPower, study_power
from graftbench.core.phrasing import counted, money, wrapped
from graftbench.core.stats.power import TARGET
from graftbench.planning import Plan, PlanOptions
from graftbench.planning.costs import Bill
from graftbench.planning.findings import Tally
from graftbench.planning.plan import label_of
from graftbench.records.manifest import Scope
from graftbench.report.columns import columns
from graftbench.report.plan_costs import CostReport
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.lock import Registration, registration

_FIGURES = ("Tasks", "Power", "Tasks for 80%")
_PREFERENCE = (
    "A preference has no right answer, so the reader's choice there shows nothing. The check is only that "
    "the request holds what a defensible choice needs."
)
_ASSUMED = (
    "Discordance is the share of pairs that only one arm solves: each model's published figure, and at "
    f"least {LEAST_DISCORDANCE:.0%}, or {LEAST_BETWEEN_MODELS:.0%} between two models. Tests are taken as "
    "independent, and bounds on counts or values as met. Where any one part would do, only the likeliest "
    "counts."
)


@dataclass(frozen=True)
class PlanReport:
    """It holds no task and no grade, so that many can be kept."""

    name: str
    question: str
    size: str | None
    sectioned: bool
    options: PlanOptions
    registration: Registration
    plan: Plan
    power: StudyPower
    costs: CostReport

    @classmethod
    def of(cls, loaded: LoadedBrief, plan: Plan, options: PlanOptions, *, reuse: bool) -> "PlanReport":
        study, agents = loaded.study, list(dict.fromkeys(tally.arm for tally in plan.arms if tally.agent))
        return cls(
            study.name,
            study.brief.question,
            study.size,
            len(study.brief.sections) > 1,
            options,
            registration(loaded),
            replace(plan, rows=[]),
            study_power(study.brief, plan.rows, plan.editors),
            CostReport(Bill.of(plan.cells, reuse=reuse), options.batch, reuse, agents, plan.undiscounted),
        )

    def after(self, earlier: Container[Hashable]) -> "PlanReport":
        """In a command whose earlier studies have these samples."""
        bill = Bill.of(self.plan.cells, reuse=self.costs.reuse, earlier=earlier)
        return replace(self, costs=replace(self.costs, bill=bill))

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self.plan.warnings, *self.power.warnings]))

    def to_data(self) -> dict[str, object]:
        return {
            "format": 1,
            "study": self.name,
            "size": self.size,
            "standing": "rehearsal",
            "passed": not self.plan.failures,
            "differences": self.registration.differences,
            "arms": [_arm(tally) for tally in self.plan.arms],
            "models": [asdict(cost) for cost in self.costs.bill.costs],
            **self.costs.to_data(),
            "power": [asdict(part) for part in self.power.parts],
            "gate_power": [asdict(gate) for gate in self.power.gates],
            "study_power": self.power.verdict and asdict(self.power.verdict),
            "failures": self.plan.failures,
            "warnings": self.warnings,
        }

    def lines(self) -> Iterator[str]:
        state, at = self.registration, f" at size {self.size}" if self.size else ""
        scope = " ".join(Scope(arms=self.options.arms, limit=self.options.limit).as_options())
        yield from wrapped(f"Plan of {self.name}{at}{scope and f' with {scope}'}: {self.question}")
        yield from _rehearsal(self.plan, self.sectioned)
        yield from self.costs.lines()
        # More tasks would have to be bought, whatever can be reused of these.
        whole = replace(self.costs, bill=Bill.of(self.plan.cells))
        yield from _power(self.power, whole.cost)
        yield ""
        if state.differences:
            yield from wrapped(
                f"Not yet ready to run on a model: {', '.join(state.differences)}; {state.advice}."
            )
        else:
            yield "It is registered and committed unchanged."
        for failure in self.plan.failures:
            yield from wrapped(failure, "FAILED: ", "  ")


def _arm(tally: Tally) -> dict[str, object]:
    kept = ("section", "arm", "variant", "expect", "ablation", "agent", "steps", "solved", "blocked")
    return {key: getattr(tally, key) for key in kept} | {
        "unparsed": tally.faults["unparsed"],
        "passed": not tally.fails,
    }


def _rehearsal(plan: Plan, sectioned: bool) -> Iterator[str]:
    yield "\nRehearsal by the reader, which is not a model"
    rows = [("Arm", "Declared", "Check", "Solved")]
    for tally in plan.arms:
        check = "unchecked" if tally.faults else "-" if tally.expect == "partial" else "ok"
        blocked = f" ({tally.blocked:,} blocked)" if tally.blocked else ""
        solved = f"{tally.solved:,}/{tally.steps:,}{blocked}"
        if tally.expect == "preference":
            solved = f"-/{tally.steps:,}"
        if tally.agent:
            check, solved = "not run", f"?/{tally.steps:,}"
        rows.append((label_of(tally, sectioned), tally.expect, "FAILED" if tally.fails else check, solved))
    yield from columns(rows, words=3)
    if any(tally.expect == "preference" for tally in plan.arms):
        yield from wrapped(_PREFERENCE, "  ", "  ")


def _power(power: StudyPower, cost: float | None) -> Iterator[str]:
    if not (verdict := power.verdict):
        on = " on these models" if power.untested else ""
        yield f"\nNo gate makes an inference{on}, so there is no power to work out."
        return
    yield f"\nPower: the chance of a pass on {counted(len(verdict.models), 'model')}, if the claims are true"
    wholes = power.gates + ([verdict] if len(power.gates) > 1 else [])
    figures = (_figures(gate) if power.can_test(gate) else ("-",) * len(_FIGURES) for gate in wholes)
    yield from columns([("Gate", *_FIGURES), *((g.gate, *f) for g, f in zip(wholes, figures, strict=True))])
    if verdict.tasks_needed and verdict.power < TARGET:
        needed = counted(verdict.tasks_needed, "task")
        dollars = (cost or 0) * verdict.tasks_needed / verdict.tasks
        price = (
            f", at about {money(dollars).partition('.')[0] if dollars >= 10 else money(dollars)}"
            if cost
            else ""
        )
        yield from wrapped(f"This size is too small. For 80% it takes {needed}{price}.", "  ", "  ")
    yield "\nEach test alone, on the model with the most discordance"
    rows: list[tuple[str, ...]] = [("Test", *_FIGURES)]
    for assuming in dict.fromkeys(part.assuming for part in power.parts):
        rows.append((f"Assuming {assuming}:",))
        rows += ((f"{p.gate}: {p.what}", *_figures(p)) for p in power.parts if p.assuming == assuming)
    yield from columns(rows)
    yield from wrapped(_ASSUMED, "  ", "  ")


def _figures(found: GatePower | PartPower) -> tuple[str, str, str]:
    needed = f"{found.tasks_needed:,}" if found.tasks_needed else "too many"
    return f"{found.tasks:,}", f"{found.power:.0%}", needed
