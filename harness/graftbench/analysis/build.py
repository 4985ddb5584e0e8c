"""The whole analysis of some grades, and its verdict in a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graftbench.analysis import descriptions
from graftbench.analysis.gates import results_of
from graftbench.analysis.grid import Grid
from graftbench.analysis.judges import LEAST_AGREEMENT, Panel
from graftbench.analysis.model import Amendment, Analysis, GateResult, Row
from graftbench.analysis.summaries import summaries_of
from graftbench.analysis.tables import contrasts_of, curves_of, tables_of, unreadable
from graftbench.analysis.units import Sampler
from graftbench.core.stats.verdicts import Verdict, combine
from graftbench.study.briefs.schema import Brief

NOTICES = {
    "rehearsal": (
        "This is no model's result: the replies came from the reader, a program that solves a step exactly "
        "when the facts are in the request."
    ),
    "exploratory": "The brief was not registered as it ran, so nothing here is confirmatory.",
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


def analysis_of(evidence: Evidence) -> Analysis:
    grid = Grid(evidence.brief, evidence.rows, evidence.judgements)
    panel = Panel(grid)
    results = results_of(grid, panel)
    gates = [result for result in results if result.decides]
    verdict = combine(gate.verdict for gate in gates) if gates else None
    contrasts = contrasts_of(grid, panel, registered=evidence.registered)
    return Analysis(
        name=evidence.name,
        study=evidence.study,
        question=evidence.brief.question,
        size=evidence.size,
        runs=evidence.runs,
        models=grid.models,
        alpha=evidence.brief.alpha,
        standing=evidence.standing,
        notice=NOTICES[evidence.standing],
        verdict=verdict,
        sentence=_sentence(verdict, gates, pilot=evidence.standing == "pilot"),
        gates=tuple(results),
        tables=tables_of(grid, registered=evidence.registered),
        curves=curves_of(grid),
        comparisons=tuple(contrast for contrast in contrasts if not contrast.judge),
        judged=tuple(contrast for contrast in contrasts if contrast.judge),
        judges=panel.judges,
        arms=summaries_of(grid),
        deviations=evidence.deviations,
        amendments=evidence.amendments,
        warnings=(*evidence.warnings, *_warnings(grid, panel)),
        rows=evidence.rows,
        run_of=evidence.run_of,
        judgements=evidence.judgements,
    )


def _sentence(verdict: Verdict | None, gates: Sequence[GateResult], *, pilot: bool) -> str:
    if verdict is None:
        return "The brief sets no gate, so the study neither passes nor fails."
    deciding = [gate for gate in gates if gate.verdict == verdict]
    names = f"gate{'s' if len(deciding) > 1 else ''} {', '.join(gate.name for gate in deciding)}"
    if len(deciding) == 1 and deciding[0].says:
        names += f' ("{deciding[0].says.rstrip(".")}")'
    first = f"in {deciding[0].name}, " if len(deciding) > 1 else ""
    subject = "The part of the study that ran" if pilot else "The study"
    ours = {
        "pass": f"{subject} passes {names}.",
        "fail": f"{subject} fails {names}: {first}{deciding[0].reason}.",
        "inconclusive": f"The study is inconclusive on {names}: {first}{deciding[0].reason}.",
    }[verdict]
    original = combine(gate.original or gate.verdict for gate in gates)
    if original == verdict:
        return ours
    return f"{ours} Under the original's rule it would {original.replace('inconclusive', 'be inconclusive')}."


def _warnings(grid: Grid, panel: Panel) -> Iterator[str]:
    if unfinished := sum(row["outcome"] == "unfinished" for row in grid.rows):
        yield (
            f"Unfinished: {unfinished:,} of {descriptions.counted(len(grid.rows), 'step')}. "
            "Run again to resume."
        )
    ran = {(row["section"], row["arm"], row["variant"]) for row in grid.rows}
    if any(c.arm.carry.drop_tool_calls for c in grid.conditions if (c.section, c.label, c.variant) in ran):
        yield "An arm marked (ablation) has its tool calls left out of later turns, on purpose."
    for judge in panel.dissenters:
        yield (
            f"{judge.role} agrees with the primary judge on under {LEAST_AGREEMENT:.0%} of pairs, so a "
            "judged claim stands only where both give it the same verdict."
        )
    yield from unreadable(grid)
    named = (*grid.brief.gates.values(), *grid.brief.hypotheses.values())
    yield from dict.fromkeys(filter(None, (Sampler(grid, leaf).doubt for c in named for leaf in c.leaves())))
