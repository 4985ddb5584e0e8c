"""A plan as text or as JSON: the rehearsal, the cost and the power."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from graftbench.analysis.power import GatePower, gate_power
from graftbench.core.phrasing import money, wrapped
from graftbench.planning import Plan
from graftbench.planning.findings import Tally
from graftbench.planning.plan import label_of
from graftbench.report.columns import columns
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.lock import Registration, registration
from graftbench.study.briefs.study import Study


@dataclass(frozen=True)
class PlanReport:
    study: Study
    size: str | None
    registration: Registration
    plan: Plan
    powers: Sequence[GatePower]

    @classmethod
    def of(cls, loaded: LoadedBrief, size: str | None, plan: Plan) -> "PlanReport":
        return cls(loaded.study, size, registration(loaded), plan, gate_power(loaded.study.brief, plan.rows))

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self.plan.warnings, *(p.warning for p in self.powers if p.warning)]))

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
            "power": [asdict(power) for power in self.powers],
            "failures": self.plan.failures,
            "warnings": self.warnings,
        }

    def lines(self) -> Iterator[str]:
        study, state, at = self.study, self.registration, f" at size {self.size}" if self.size else ""
        yield from wrapped(f"Plan of {study.name}{at}: {study.brief.question}")
        yield from _rehearsal(self.plan, study)
        yield from _costs(self.plan)
        yield from _power(self.powers)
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
    kept = ("section", "arm", "variant", "expect", "ablation", "steps", "solved", "blocked")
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
        rows.append((label_of(tally, study), tally.expect, "FAILED" if tally.fails else check, solved))
    yield from columns(rows, words=3)


def _costs(plan: Plan) -> Iterator[str]:
    yield "\nCalls, estimated tokens and cost"
    rows = [("Model", "Calls", "Tokens in", "Tokens out", "Cost")]
    for line in plan.costs:
        name = (line.model or "any model") + ("" if line.role == "editor" else f" ({line.role})")
        counts = (f"{line.calls:,}", f"{line.input_tokens:,}", f"{line.output_tokens:,}")
        rows.append((name, *counts, money(line.cost)))
    if len(plan.costs) > 1:
        rows.append(("Total", f"{sum(line.calls for line in plan.costs):,}", "", "", money(plan.cost)))
    yield from columns(rows)
    note = "These are for a flawless editor; corrections and reasoning add to them."
    if plan.cost is None:
        note += " For a price, name the model's route (--model vercel/NAME), or set one in models.yaml."
    yield from wrapped(note, "  ", "  ")


def _power(powers: Sequence[GatePower]) -> Iterator[str]:
    if not powers:
        yield "\nNo gate makes an inference, so there is no power to work out."
    for assuming in dict.fromkeys(power.assuming for power in powers):
        yield f"\nPower for each model, assuming {assuming}"
        rows = [("Gate", "Tasks", "Power", "Tasks for 80%")]
        for power in (power for power in powers if power.assuming == assuming):
            needed = f"{power.tasks_needed:,}" if power.tasks_needed else "too many"
            rows.append((f"{power.gate}: {power.what}", f"{power.tasks:,}", f"{power.power:.0%}", needed))
        yield from columns(rows)
