"""The whole analysis of some grades, and its verdict in a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graftbench.analysis import descriptions
from graftbench.analysis.agents import agent_warnings, history_alerts
from graftbench.analysis.by_model import results_by_model
from graftbench.analysis.calls import call_warnings
from graftbench.analysis.gates import lost_at, results_of
from graftbench.analysis.grid import Grid
from graftbench.analysis.judges import LEAST_AGREEMENT, Panel
from graftbench.analysis.model import NO_RIGHT_ANSWER, Amendment, Analysis, ArmSummary, GateResult, Row
from graftbench.analysis.scoring import Scoring
from graftbench.analysis.summaries import spending_of, summaries_of
from graftbench.analysis.tables import contrasts_of, curves_of, tables_of, unreadable
from graftbench.analysis.units import Sampler
from graftbench.core.phrasing import counted
from graftbench.core.stats.verdicts import Verdict, combine
from graftbench.grading.facts import Served
from graftbench.records.manifest import Manifest
from graftbench.study.briefs.schema import Brief

NOTICES = {
    "rehearsal": (
        "This is no model's result: the replies came from the reader, a program that solves a step exactly "
        "when the facts are in the request."
    ),
    "exploratory": "This run was not held to a registered plan, so nothing here is confirmatory.",
    "pilot": "Only part of the registered study was run.",
    "replication": "The registered protocol, on other models than it was registered for.",
    "confirmatory": "The registered protocol, on models that it was registered for.",
}
"""By standing. A run has the first that applies."""


@dataclass(frozen=True)
class Evidence:
    """The grades of one or more runs of a registration, and how far they can be trusted."""

    name: str
    study: str
    brief: Brief
    standing: str
    registered: bool
    runs: tuple[str, ...]
    rows: Sequence[Row]
    run_of: Sequence[int]
    judgements: Sequence[Row] = ()
    size: str | None = None
    deviations: tuple[str, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    warnings: tuple[str, ...] = ()
    served: tuple[Served, ...] = ()
    other_runs: tuple[str, ...] = ()
    """Warnings of what else the lab's ledger lists."""
    edition: int | None = None
    """That of the lock, if there is one."""
    witness: str = "self-asserted"
    """Who vouches that the plan came first. Of several runs, the least that holds."""
    witnessing: tuple[str, ...] = ()
    """That, in sentences."""
    manifests: tuple[Manifest, ...] = ()


def analysis_of(evidence: Evidence) -> Analysis:
    grid = Grid(evidence.brief, evidence.rows, evidence.judgements)
    panel = Panel(grid)
    results = results_of(grid, panel)
    gates = [result for result in results if result.decides]
    verdict = combine(gate.verdict for gate in gates) if gates else None
    contrasts = contrasts_of(grid, panel, registered=evidence.registered)
    arms = summaries_of(grid, evidence.served)
    is_whole = evidence.standing != "pilot" and not any("unfinished" in arm.outcomes for arm in arms)
    return Analysis(
        name=evidence.name,
        study=evidence.study,
        question=evidence.brief.question,
        size=evidence.size,
        runs=evidence.runs,
        models=grid.models,
        alpha=evidence.brief.alpha,
        standing=evidence.standing,
        notice=" ".join((NOTICES[evidence.standing], *evidence.witnessing)),
        witness=evidence.witness,
        verdict=verdict,
        sentence=_sentence(verdict, gates, pilot=evidence.standing == "pilot"),
        gates=tuple(results),
        tables=tables_of(grid, registered=evidence.registered),
        curves=curves_of(grid),
        comparisons=tuple(contrast for contrast in contrasts if not contrast.judge),
        judged=tuple(contrast for contrast in contrasts if contrast.judge),
        judges=panel.judges,
        arms=arms,
        deviations=evidence.deviations,
        amendments=evidence.amendments,
        alerts=tuple(history_alerts(grid.rows)),
        warnings=(*evidence.other_runs, *caveats_of(evidence, arms, results), *_warnings(grid, panel)),
        rows=grid.rows,
        run_of=evidence.run_of,
        judgements=evidence.judgements,
        brief=evidence.brief,
        manifests=evidence.manifests,
        spending=spending_of([*grid.rows, *evidence.judgements], evidence.served),
        by_model=results_by_model(grid, results, forecast=is_whole and evidence.standing != "rehearsal"),
    )


def caveats_of(
    evidence: Evidence, arms: Sequence[ArmSummary], results: Sequence[GateResult]
) -> Iterator[str]:
    """The warnings that belong beside any verdict on this evidence."""
    yield from evidence.warnings
    yield from call_warnings(arms, evidence.served)
    yield from agent_warnings(evidence.rows)
    if unchecked := sum(len(arm.outcomes.get("unchecked", ())) for arm in arms):
        yield (
            f"Unchecked: {unchecked:,} of {counted(len(evidence.rows), 'step')}. The reader cannot "
            "parse their wording, or that of an earlier step. That says nothing about a model."
        )
    preferring = {
        c.label for c in evidence.brief.conditions() if any(e.find == "preference" for e in c.arm.expect)
    }
    if evidence.standing == "rehearsal" and (ran := [a.group.arm for a in arms if a.group.arm in preferring]):
        yield (
            f"{NO_RIGHT_ANSWER}: some steps of {', '.join(dict.fromkeys(ran))} measure a preference. The "
            "reader chooses by a fixed rule, so neither its choices there nor verdicts on them show anything."
        )
    if evidence.edition == 1:
        yield from _corrections(evidence, results)


def _corrections(evidence: Evidence, results: Sequence[GateResult]) -> Iterator[str]:
    grid = Grid(evidence.brief, evidence.rows, evidence.judgements, Scoring(edition_1=True))
    for then, now in zip(results_of(grid, Panel(grid)), results, strict=True):
        if then.verdict != now.verdict:
            yield (
                f"A corrected statistical rule changes the verdict of {now.name}: {then.verdict} under "
                "the rules of graftbench 0.1.0, with which the study was registered, and "
                f"{descriptions.verdict(now)} under today's."
            )


def _sentence(verdict: Verdict | None, gates: Sequence[GateResult], *, pilot: bool) -> str:
    if verdict is None:
        return "The brief sets no gate, so the study neither passes nor fails."
    deciding = [gate for gate in gates if gate.verdict == verdict]
    unchecked = [gate for gate in deciding if gate.unchecked]
    deciding = unchecked or deciding
    names = f"gate{'s' if len(deciding) > 1 else ''} {', '.join(gate.name for gate in deciding)}"
    if len(deciding) == 1 and deciding[0].says:
        names += f' ("{deciding[0].says.rstrip(".")}")'
    first = f"in {deciding[0].name}, " if len(deciding) > 1 else ""
    subject = "The part of the study that ran" if pilot else "The study"
    fragile = descriptions.sentence(descriptions.lost_at(lost_at(gates)))
    undecided = "The rehearsal leaves {} unchecked" if unchecked else "The study is inconclusive on {}"
    ours = {
        "pass": f"{subject} passes {names}. {fragile}".strip(),
        "fail": f"{subject} fails {names}: {first}{deciding[0].reason}.",
        "inconclusive": f"{undecided.format(names)}: {first}{deciding[0].reason}.",
    }[verdict]
    theirs = [gate.original or gate.verdict for gate in gates if not gate.claim.added]
    original = combine(theirs)
    if original == verdict or not theirs:
        return ours
    return f"{ours} Under the original's rule it would {original.replace('inconclusive', 'be inconclusive')}."


def _warnings(grid: Grid, panel: Panel) -> Iterator[str]:
    if unfinished := sum(row["outcome"] == "unfinished" for row in grid.rows):
        yield (f"Unfinished: {unfinished:,} of {counted(len(grid.rows), 'step')}. Run again to resume.")
    ran = {(row["section"], row["arm"], row["variant"]) for row in grid.rows}
    if any(c.arm.carry.drop_tool_calls for c in grid.conditions if (c.section, c.label, c.variant) in ran):
        yield "An arm marked (ablation) has its tool calls left out of later turns, on purpose."
    for judge in panel.dissenters:
        yield (
            f"{judge.role} agrees with the primary judge on under {LEAST_AGREEMENT:.0%} of pairs, so a "
            "judged claim stands only where both give it the same verdict."
        )
    if documents := {row["tags"]["document"] for row in grid.rows if "document" in row["tags"]}:
        tasks = {(row["section"], row["task"]) for row in grid.rows if "document" in row["tags"]}
        yield (
            f"{counted(len(tasks), 'task')} came from {counted(len(documents), 'document')}. Each task is "
            "its own cluster, except in a table or claim that says cluster_by: document."
        )
    yield from unreadable(grid)
    named = (*grid.brief.gates.values(), *grid.brief.hypotheses.values())
    yield from dict.fromkeys(filter(None, (Sampler(grid, leaf).doubt for c in named for leaf in c.leaves())))
