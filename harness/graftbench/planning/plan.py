"""Rehearse every cell once, and gather what that shows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from graftbench.episode.judging import Pair, judge_requests, pair_of
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome
from graftbench.grading.steps import Row, step_rows
from graftbench.planning.costs import CallCounter, Cost
from graftbench.planning.findings import Findings, Tally
from graftbench.planning.rehearsal import ask, rehearse
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index, editors_of, plan_cells, plan_pairs
from graftbench.study.lab import current_lab

MAX_LISTED = 10


@dataclass(frozen=True)
class Plan:
    editors: tuple[str, ...]
    arms: list[Tally]
    costs: list[Cost]
    failures: list[str]
    warnings: list[str]
    rows: list[Row]
    """The rehearsal's grades, from which power is worked out."""

    @property
    def cost(self) -> float | None:
        """Of all models together. None if any price is unknown, or the calls of an agent are."""
        costs = [line.cost for line in self.costs if line.cost is not None]
        return sum(costs) if len(costs) == len(self.costs) and not any(t.agent for t in self.arms) else None


def plan_study(
    loaded: LoadedBrief, models: Sequence[str] = (), *, track: Callable[[list[Cell]], Iterable[Cell]] = iter
) -> Plan:
    """`models` are the editors to price; by default, the brief's. `track` can show progress."""
    study = loaded.study
    conditions = {(c.section, c.label, c.variant): c for c in study.brief.conditions()}
    cells, index = plan_cells(study, ["reader"]), Index.of(study)
    findings, meter, rows = Findings(loaded), CallCounter(), list[Row]()
    judged: dict[Cell, Outcome] = {}
    for cell in track(cells):
        condition, grader = conditions[cell.section, cell.arm, cell.variant], loaded.graders[cell.section]
        rehearsal = rehearse(study, index.task(cell), condition.arm)
        graded = step_rows(cell, rehearsal.task, rehearsal.outcomes, (), grader)
        findings.add(condition, rehearsal, graded)
        rows += graded
        for exchange in rehearsal.exchanges:
            meter.add(exchange, own=condition.arm.model)
        if study.brief.judging:
            judged[cell] = rehearsal.outcomes[-1]

    # A model writes something where the reader gives up, so no pair is taken as forfeited.
    for cell, control in plan_pairs(study, cells):
        _judge(study, pair_of(index.trimmed(cell).steps[-1], judged[cell], judged[control]), meter)
    for probe in study.probes:
        _judge(study, probe.pair, meter, once=True)

    order = {key: place for place, key in enumerate(conditions)}
    tallies = sorted(findings.tallies.values(), key=lambda t: order[t.section, t.arm, t.variant])
    said = [found for tally in tallies for found in tally.sentences(f"Arm {label_of(tally, study)}")]
    failures = _invariants(loaded) + [sentence for fault, sentence in said if fault != "unparsed"]
    idle = [key for key in conditions if not any(key == (t.section, t.arm, t.variant) for t in tallies)]
    failures += (
        f'Arm {arm} has no task in section "{section}"; check its only and skip.' for section, arm, _ in idle
    )
    warnings = [sentence for fault, sentence in said if fault == "unparsed"]
    if agents := list(dict.fromkeys(tally.arm for tally in tallies if tally.agent)):
        warnings.append(
            f"plan starts no agent, so it neither checks nor prices {', '.join(agents)}. To try one for "
            f'free, use "graftbench run {study.name} --model reader --limit 2". '
            "On a model, that shows its cost."
        )
    editors = editors_of(study.brief, models)
    costs = meter.costs(study.brief, editors, current_lab().root)
    return Plan(editors, tallies, costs, failures, warnings, rows)


def label_of(tally: Tally, study: Study) -> str:
    section = tally.section if len(study.brief.sections) > 1 else ""
    details = filter(None, (section, tally.variant, "ablation" if tally.ablation else ""))
    return f"{tally.arm} ({', '.join(details)})".removesuffix(" ()")


def _invariants(loaded: LoadedBrief) -> list[str]:
    broken = [
        f"An invariant is broken in {problem.removesuffix('.')}." for problem in loaded.broken_invariants()
    ]
    more = len(broken) - MAX_LISTED
    return broken[:MAX_LISTED] + ([f"{more:,} more invariants are broken."] if more > 0 else [])


def _judge(study: Study, pair: Pair, meter: CallCounter, *, once: bool = False) -> None:
    for role in study.brief.judging.judges if study.brief.judging else ():
        for request in judge_requests(pair, role, Prompts(study.prompts)):
            meter.add(ask(request), once=once)
