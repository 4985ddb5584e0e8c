"""A plan as text or as JSON: the rehearsal, the cost and the power."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from graftbench.analysis.planned import LEAST_BETWEEN_MODELS, LEAST_DISCORDANCE
from graftbench.analysis.power import GatePower, PartPower, StudyPower, study_power
from graftbench.core.phrasing import counted, money, wrapped
from graftbench.core.stats.power import TARGET
from graftbench.planning import Plan
from graftbench.planning.findings import Tally
from graftbench.planning.plan import label_of
from graftbench.report.columns import columns
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.lock import Registration, registration
from graftbench.study.briefs.study import Study

_FIGURES = ("Tasks", "Power", "Tasks for 80%")
_ASSUMED = (
    "Discordance is the share of pairs that only one arm solves: each model's published figure, and at "
    f"least {LEAST_DISCORDANCE:.0%}, or {LEAST_BETWEEN_MODELS:.0%} between two models. Tests are taken as "
    "independent, and bounds on counts or values as met. Where any one part would do, only the likeliest "
    "counts."
)


@dataclass(frozen=True)
class PlanReport:
    study: Study
    size: str | None
    registration: Registration
    plan: Plan
    power: StudyPower

    @classmethod
    def of(cls, loaded: LoadedBrief, size: str | None, plan: Plan) -> "PlanReport":
        power = study_power(loaded.study.brief, plan.rows, plan.editors)
        return cls(loaded.study, size, registration(loaded), plan, power)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self.plan.warnings, *self.power.warnings]))

    def to_data(self) -> dict[str, object]:
        return {
            "format": 1,
            "study": self.study.name,
            "size": self.size,
            "standing": "rehearsal",
            "passed": not self.plan.failures,
            "differences": self.registration.differences,
            "arms": [_arm(tally) for tally in self.plan.arms],
            "models": [asdict(cost) for cost in self.plan.costs],
            "cost": self.plan.cost,
            "power": [asdict(part) for part in self.power.parts],
            "gate_power": [asdict(gate) for gate in self.power.gates],
            "study_power": self.power.verdict and asdict(self.power.verdict),
            "failures": self.plan.failures,
            "warnings": self.warnings,
        }

    def lines(self) -> Iterator[str]:
        study, state, at = self.study, self.registration, f" at size {self.size}" if self.size else ""
        yield from wrapped(f"Plan of {study.name}{at}: {study.brief.question}")
        yield from _rehearsal(self.plan, study)
        yield from _costs(self.plan)
        yield from _power(self.power, self.plan.cost)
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


def _rehearsal(plan: Plan, study: Study) -> Iterator[str]:
    yield "\nRehearsal by the reader, which is not a model"
    rows = [("Arm", "Declared", "Check", "Solved")]
    for tally in plan.arms:
        check = "unchecked" if tally.faults else "-" if tally.expect == "partial" else "ok"
        blocked = f" ({tally.blocked:,} blocked)" if tally.blocked else ""
        solved = f"{tally.solved:,}/{tally.steps:,}{blocked}"
        if tally.agent:
            check, solved = "not run", f"?/{tally.steps:,}"
        rows.append((label_of(tally, study), tally.expect, "FAILED" if tally.fails else check, solved))
    yield from columns(rows, words=3)


def _costs(plan: Plan) -> Iterator[str]:
    yield "\nCalls, estimated tokens and cost"
    rows = [("Model", "Calls", "Tokens in", "Tokens out", "Cost")]
    for line in plan.costs:
        name = (line.model or "any model") + ("" if line.role == "editor" else f" ({line.role})")
        counts = (f"{line.calls:,}", f"{line.input_tokens:,}", f"{line.output_tokens:,}")
        rows.append((name, *counts, money(line.cost)))
    agents = dict.fromkeys(tally.arm for tally in plan.arms if tally.agent)
    rows += ((f"the agent of {arm}", "?", "?", "?", money(None)) for arm in agents)
    if len(plan.costs) > 1 and not agents:
        rows.append(("Total", f"{sum(line.calls for line in plan.costs):,}", "", "", money(plan.cost)))
    yield from columns(rows)
    note = "These are for a flawless editor; corrections and reasoning add to them."
    if any(line.cost is None for line in plan.costs):
        note += " For a price, name the model's route (--model vercel/NAME), or set one in models.yaml."
    yield from wrapped(note, "  ", "  ")


def _power(power: StudyPower, cost: float | None) -> Iterator[str]:
    if not (verdict := power.verdict):
        yield "\nNo gate makes an inference, so there is no power to work out."
        return
    yield f"\nPower: the chance of a pass on {counted(len(verdict.models), 'model')}, if the claims are true"
    wholes = power.gates + ([verdict] if len(power.gates) > 1 else [])
    yield from columns([("Gate", *_FIGURES), *((gate.gate, *_figures(gate)) for gate in wholes)])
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
