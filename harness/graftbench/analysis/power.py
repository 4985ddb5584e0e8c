"""What each gate could show at the planned size, from the shape of a rehearsal's rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from graftbench.analysis import descriptions
from graftbench.analysis.estimates import Shape, shape_of, task_noun
from graftbench.analysis.gates import claimed
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.model import Row, Unit
from graftbench.analysis.units import Sampler
from graftbench.core.stats import power
from graftbench.core.stats.signs import least_clusters_to_differ
from graftbench.study.briefs.claims import JUDGED, MARGIN_CLAIMS, PAIRED_CLAIMS, Claim, proportion
from graftbench.study.briefs.schema import Brief

DISCORDANCE = 0.05
USUAL_GAIN = 0.1
"""Assumed of a superiority claim that registers no smallest useful gain."""


@dataclass(frozen=True, slots=True)
class GatePower:
    """Of one test in a gate, on one model. Bounds on what is observed make no inference, and have none."""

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


def gate_power(brief: Brief, rows: Sequence[Row], judgements: Sequence[Row] = ()) -> list[GatePower]:
    """`rows` are those of one model; pooled tests and families are scaled to the brief's models."""
    grid, models = Grid(brief, rows, judgements), max(1, len(brief.models))
    tests: list[tuple[str, Claim, Selection]] = []
    family: Counter[str | None] = Counter()
    for name, gate in (*brief.gates.items(), *brief.hypotheses.items()):
        for leaf in gate.leaves():
            if leaf.claim in (*PAIRED_CLAIMS, "rate"):
                claim = leaf.model_copy(
                    update={"where": {k: v for k, v in leaf.where.items() if k != "model"}}
                )
                selections = claimed(grid, claim)
                each = 1 if "model" in leaf.pool else len(leaf.where.get("model", ())) or models
                family[leaf.family] += len(selections) * each
                tests += [(name, claim, selection) for selection in selections if name in brief.gates]
    found = []
    for name, claim, selection in tests:
        shape = shape_of(grid, _units(Sampler(grid, claim), selection), claim)
        shape = shape._replace(size=shape.size * (models if "model" in claim.pool else 1))
        alpha = brief.alpha / (family[claim.family] if claim.family else 1)
        noun = task_noun(grid, selection.rows)
        found.append(_power(name, claim, selection.group.name, shape, alpha, noun))
    return found


def _units(sampler: Sampler, selection: Selection) -> list[Unit]:
    if not sampler.against:
        return sampler.units(selection.rows)
    if sampler.measure.metric != JUDGED:
        return [pair.first for pair in sampler.pairs(selection).pairs]
    judged = (first for first, second in sampler.matched(selection) if second)
    return [Unit(sampler.grid.rows[rows[0]]["task"], "done", None, rows) for rows in judged]


def _power(name: str, claim: Claim, group: str, shape: Shape, alpha: float, noun: str) -> GatePower:
    assumed, assuming, room = _assumption(claim, alpha)
    floor = claim.icc_floor
    chance = power.clustered_power(assumed, shape.tasks, shape.size, floor)
    needed = power.least_clusters(assumed, shape.size, floor)
    least = power.least_flawless(room, shape.size, floor, alpha) if room else least_clusters_to_differ(alpha)
    goal = {"rate": f"bar of {100 * (1 - room if claim.at_least else room):.3g}%"}.get(
        str(claim.claim), f"{100 * room:g}-point tie" if room else "gap"
    )
    tasks, warning = descriptions.counted(shape.tasks, noun), None
    enough = f"{needed} would give 80%" if needed else "no practical size gives 80%"
    if not shape.tasks:
        warning = f"Gate {name} has nothing to test for {group}: the rehearsal has no step with its metric."
    elif shape.tasks < least:
        warning = (
            f"Gate {name}, {group}: {tasks} cannot show its {goal} even when flawless ({least} could); "
            f"{enough} power for {assuming}."
        )
    elif chance < power.TARGET:
        warning = f"Gate {name}, {group}: {tasks} give {chance:.0%} power for {assuming}; {enough}."
    what = f"{group} {claim.claim}{f' at {claim.margin:g} points' if claim.margin else ''}"
    return GatePower(name, what, assuming, shape.tasks, chance, needed, shape.tasks >= least, least, warning)


def _assumption(claim: Claim, alpha: float) -> tuple[power.Claim, str, float]:
    """The truth assumed, that in words, and the room that the claim leaves a flawless result."""
    margin, each = (claim.margin or 0) / 100, DISCORDANCE / 2
    if claim.claim == "rate":
        bar = proportion(claim.at_least or claim.at_most or 0)
        room = 1 - bar if claim.at_least else bar
        truth = descriptions.percent(1 - room / 4 if claim.at_least else room / 4)
        return power.RateClaim(1 - room / 4, 1 - room, alpha), f"a true rate of {truth}%", room
    if claim.claim in MARGIN_CLAIMS:
        tie = power.PairedClaim(
            "equivalence" if claim.claim == "equivalent" else "non_inferiority", each, each, margin, alpha
        )
        return tie, f"a true tie with {DISCORDANCE:.0%} discordance", margin
    gain = min(margin or USUAL_GAIN, 1 - DISCORDANCE)
    return (
        power.PairedClaim("superiority", gain + each, each, 0, alpha),
        f"a true gap of {100 * gain:g} points",
        0,
    )
