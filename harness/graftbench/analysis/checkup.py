"""A suite's gates on one run: each passes, fails or is incomplete."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from graftbench.analysis import descriptions
from graftbench.analysis.agents import history_alerts
from graftbench.analysis.baseline import Baseline, Pairing
from graftbench.analysis.build import NOTICES, caveats_of
from graftbench.analysis.gates import results_of
from graftbench.analysis.grid import Grid
from graftbench.analysis.joining import evidence_of
from graftbench.analysis.judges import Panel
from graftbench.analysis.model import GateResult, Row
from graftbench.analysis.summaries import summaries_of
from graftbench.analysis.units import Sampler
from graftbench.core.errors import InputError
from graftbench.core.phrasing import counted
from graftbench.core.slices import label
from graftbench.core.stats.paired import Comparison
from graftbench.runner import RunResult
from graftbench.runner.dated_folder import when
from graftbench.study.briefs.claims import ONE_ARM_CLAIMS, Claim
from graftbench.study.briefs.metrics import UNGRADED
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.study import Study
from graftbench.study.files.text import display_path

State: TypeAlias = Literal["pass", "fail", "incomplete"]

_LISTED_STEPS = 10


@dataclass(frozen=True)
class Part:
    """One claim of a gate, on one group."""

    name: str
    found: str
    needs: str
    failed: bool
    change: Comparison | None
    """This run minus the baseline, where they have steps in common."""

    def __str__(self) -> str:
        return f"{self.name} {self.found or '-'}" + (f" (needs {self.needs})" if self.failed else "")


@dataclass(frozen=True)
class Gate:
    name: str
    says: str
    state: State
    reason: str
    """Why it did not pass."""
    parts: tuple[Part, ...]
    examples: tuple[str, ...]
    """The first steps that count against a failed part. They can hold a model's words."""
    lacks_baseline: bool
    """A baseline was given, and it finished none of the gate's steps."""

    @property
    def figures(self) -> str:
        return ", ".join(map(str, self.parts))


@dataclass(frozen=True)
class Checkup:
    suite: str
    model: str
    run: str
    when: str
    standing: str
    cost: float | None
    gates: tuple[Gate, ...]
    baseline: Baseline | None
    alerts: tuple[str, ...]
    caveats: tuple[str, ...]

    @property
    def state(self) -> State:
        states = {gate.state for gate in self.gates}
        return "fail" if "fail" in states else "incomplete" if "incomplete" in states else "pass"

    @property
    def notice(self) -> str:
        return f"Standing: {self.standing}. {NOTICES[self.standing]}"

    @property
    def sentence(self) -> str:
        passed, failed, incomplete = map(self.count, ("pass", "fail", "incomplete"))
        rest = f", {failed} failed" * bool(failed) + f", {incomplete} incomplete" * bool(incomplete)
        return f"{passed} of {counted(len(self.gates), 'gate')} passed{rest}."

    def count(self, state: str) -> int:
        return sum(gate.state == state for gate in self.gates)


def check_suite(study: Study) -> None:
    if not study.brief.gates:
        raise InputError(f"--suite: {study.name} has no gates, so it could never fail; give it some.")
    if study.brief.judging:
        raise InputError(
            f"--suite: {study.name} uses judges, which can drift as the editor does; run it with reproduce."
        )


def checkup_of(result: RunResult, baseline: Baseline | None, current: Brief) -> Checkup:
    """`current` is the suite as it is today. A run that began before an upgrade may have fewer gates."""
    run, evidence = result.run, evidence_of([result.run])
    grid = Grid(run.brief, evidence.rows)
    brief, rows, results = run.brief, grid.rows, results_of(grid, Panel(grid))
    warnings = caveats_of(evidence, summaries_of(grid, evidence.served), results)
    pairing = Pairing(brief, rows, baseline) if baseline else None
    gates = (_gate(g, brief.gates[g.name], grid, pairing) for g in results if g.decides)
    amended = (f"The suite was amended on {a.date}: {a.reason}" for a in evidence.amendments)
    later = ", ".join(name for name in current.gates if name not in brief.gates)
    behind = [f"The suite gained gates after this run began: {later}. To check them, give a new --out."]
    return Checkup(
        suite=evidence.study,
        model=run.manifest.editors[0],
        run=display_path(run.path),
        when=when(run),
        standing=evidence.standing,
        cost=result.spent,
        gates=tuple(gates),
        baseline=baseline,
        alerts=tuple(history_alerts(rows)),
        caveats=(*evidence.deviations, *amended, *warnings, *(behind if later else ())),
    )


def _gate(result: GateResult, gate: Claim, grid: Grid, pairing: Pairing | None) -> Gate:
    rows, leaves = grid.rows, list(zip(result.leaves(), gate.leaves(), strict=True))
    steps = {index for leaf, _ in leaves for check in leaf.checks for index in check.rows}
    missing = [outcome for index in sorted(steps) if (outcome := rows[index]["outcome"]) in UNGRADED]
    state: State = "incomplete" if result.verdict == "inconclusive" else result.verdict
    reason = result.reason
    if state == "pass" and missing:
        why = "unchecked" if set(missing) == {"unchecked"} else "unfinished"
        state, reason = "incomplete", f"{len(missing):,} of its {len(steps):,} steps are {why}"
    parts = (part for leaf, claim in leaves for part in _parts(leaf, claim, claim is not gate, pairing))
    against = (step for leaf, claim in leaves if state == "fail" for step in _against(leaf, claim, grid))
    examples = list(dict.fromkeys(against))[:_LISTED_STEPS]
    lacks = bool(pairing and steps and not pairing.covers(rows[index] for index in steps))
    reason = descriptions.sentence(reason)
    return Gate(result.name, result.says, state, reason, tuple(parts), tuple(examples), lacks)


def _parts(leaf: GateResult, claim: Claim, within: bool, pairing: Pairing | None) -> Iterator[Part]:
    """`within` says that the claim is part of a gate, and so its `says` is a short name."""
    changes = pairing.differences(claim) if pairing else {}
    name = (within and claim.says) or descriptions.measured(claim)
    needs = descriptions.bounds_of(claim) if claim.claim == "count" else leaf.rule
    for check in leaf.checks:
        whose = f" ({check.group.name})" if len(leaf.checks) > 1 else ""
        found = "; ".join(filter(None, (check.found, descriptions.lost_at(check.lost_at))))
        yield Part(name + whose, found, needs, check.verdict == "fail", changes.get(check.group.name))


def _against(leaf: GateResult, claim: Claim, grid: Grid) -> Iterator[str]:
    """The steps on the wrong side of a failed bound on a yes-or-no metric; otherwise the unsolved ones."""
    sampler, name = Sampler(grid, claim), claim.metric.partition("=")[0]
    bounded = claim.claim in ONE_ARM_CLAIMS and sampler.kind == "yes-or-no"
    for index in (index for check in leaf.checks if check.verdict == "fail" for index in check.rows):
        row = grid.rows[index]
        if bounded:
            wrong = any(bool(unit.value) == (claim.at_least is None) for unit in sampler.units([index]))
        else:
            wrong = not row["success"]
        if wrong and row["outcome"] not in UNGRADED:
            yield _example(row, name)


def _example(row: Row, metric: str) -> str:
    """A step that its grader passed has no reason, so it is given the metric that the gate counts."""
    value = row["metrics"].get(metric)
    reason = row["reason"] or ("" if value is None else f"{metric} is {label(value)}")
    reason = reason if reason.startswith(row["outcome"]) else f"{row['outcome']}: {reason}"
    return f"{row['task']}, step {row['step']}: {reason.removesuffix(': ')[:300]}"
