"""Claims that generalise beyond the tasks that ran: tests of a paired difference or of a rate."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from graftbench.analysis import descriptions
from graftbench.analysis.estimates import (
    Shape,
    counts_of,
    difference_of,
    how_many,
    rate_of,
    scored,
    shape_of,
    task_noun,
)
from graftbench.analysis.findings import Decision, Finding, left_open, settled, undecided
from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Basis, Pair, Side, Unit
from graftbench.core.phrasing import counted
from graftbench.core.stats import verdicts
from graftbench.core.stats.clusters import inflation
from graftbench.core.stats.paired import Comparison, Counts, Fill, compare_totals
from graftbench.core.stats.power import flawless_reach, least_flawless
from graftbench.core.stats.rates import Rate
from graftbench.core.stats.signs import least_clusters_to_differ
from graftbench.core.stats.verdicts import Verdict
from graftbench.study.briefs.claims import JUDGED, MARGIN_CLAIMS, Measure, Rule, proportion

_Estimate = TypeVar("_Estimate", Comparison, Rate)

_FILLS: tuple[Fill, Fill] = ("against", "for")
_HOLM = "it would pass alone, but not after Holm's adjustment for its family"


def paired_test(grid: Grid, pairs: Sequence[Pair], measure: Measure, rule: Rule, flips: int = 0) -> Finding:
    """`flips` are the ties in which a judge's verdict changed with the order of the texts."""
    shown = difference_of(grid, pairs, measure)
    if not shown.n:
        return undecided("missing" if pairs else "other", no_pairs(pairs, measure))
    missing = len(scored(pairs, "for")) - shown.n
    sides = tuple(
        Side(sum(bool(u.value) for u in side), shown.n) for side in zip(*scored(pairs), strict=True)
    )
    basis = Basis(sides, shown, flips, len(pairs) - shown.n - missing, missing)
    if rule.claim == "inferior":
        pairs = [Pair(second, first) for first, second in pairs]
    found = difference_of(grid, pairs, measure) if rule.claim == "inferior" else shown
    low, high = (difference_of(grid, pairs, measure, fill) if missing else found for fill in _FILLS)
    margin = (rule.margin or 0) / 100

    def decide(adjusted: Sequence[float | None]) -> Decision:
        ends = _judge(rule, low, adjusted[1]), _judge(rule, high, adjusted[2])
        verdict = _despite_missing(*ends, low, high, two_sided=rule.claim == "equivalent")
        if verdict != "inconclusive":
            return Decision(verdict)
        if ends != (verdict, verdict):
            return left_open("missing", _hangs_on(missing, "pair"))
        if _judge(rule, found, None) == "pass":
            return left_open("size", _HOLM)
        if rule.claim in ("superior", "inferior"):
            return left_open("size", _no_gap_shown(found))
        too_few = _too_few(
            grid,
            [pair.first for pair in scored(pairs)],
            measure,
            margin,
            "tie",
            in_family=adjusted[0] is not None,
        )
        return left_open(
            "size", too_few or f"the interval reaches both sides of the {rule.margin:g}-point margin"
        )

    def p(comparison: Comparison) -> float:
        return _p(rule, comparison)

    shape = shape_of(grid, [pair.first for pair in scored(pairs, "for")], measure)
    p_at = _p_at(p, (low, high), shape) if rule.claim in MARGIN_CLAIMS else None
    return Finding(_figures(shown, measure, flips), decide, (p(found), p(low), p(high)), p_at, basis)


def original_test(grid: Grid, pairs: Sequence[Pair], measure: Measure, rule: Rule) -> Finding:
    """An earlier study's rule: every pair is taken as independent, and there is no third verdict."""
    if not scored(pairs):
        return undecided("missing" if pairs else "other", no_pairs(pairs, measure))
    found, low, high = (
        compare_totals(Counts(*map(sum, zip(*counts_of(pairs, fill), strict=True))), alpha=grid.brief.alpha)
        for fill in (None, *_FILLS)
    )
    ends = _original(rule, measure, low), _original(rule, measure, high)
    verdict = _despite_missing(*ends, low, high, two_sided=rule.claim == "no-difference")
    return settled("", verdict, Basis((), found))


def rate_test(grid: Grid, units: Sequence[Unit], measure: Measure, rule: Rule) -> Finding:
    found, missing = rate_of(grid, units, measure), how_many(units, "missing")
    if not found.n:
        return undecided("missing", "no step in the slice was finished and scored")
    low, high = (rate_of(grid, units, measure, fill) if missing else found for fill in _FILLS)
    above = rule.at_least is not None
    bar = proportion(rule.at_least or rule.at_most or 0)
    clears = verdicts.rate_at_least if above else verdicts.rate_at_most

    def judge(rate: Rate, adjusted_p: float | None) -> Verdict:
        return clears(rate, bar, adjusted_p=adjusted_p, alpha=grid.brief.alpha)

    def p(rate: Rate) -> float:
        return verdicts.two_sided(rate.threshold_p(bar) if above else 1 - rate.threshold_p(bar))

    def decide(adjusted: Sequence[float | None]) -> Decision:
        ends = judge(low, adjusted[1]), judge(high, adjusted[2])
        verdict = verdicts.unanimous(*ends)
        if verdict != "inconclusive":
            return Decision(verdict)
        if ends != (verdict, verdict):
            return left_open("missing", _hangs_on(missing, measure.per))
        if judge(found, None) == "pass":
            return left_open("size", _HOLM)
        done = [unit for unit in units if unit.state == "done"]
        too_few = _too_few(
            grid, done, measure, 1 - bar if above else bar, "run", in_family=adjusted[0] is not None
        )
        return left_open(
            "size", too_few or f"the interval reaches both sides of {descriptions.percent(bar)}%"
        )

    figures = (
        f"{found.successes}/{found.n} = {descriptions.percent(found.rate)}% "
        f"({descriptions.rate_interval(found)})"
    )
    shape = shape_of(grid, [unit for unit in units if unit.state != "blocked"], measure)
    basis = Basis((Side(found.successes, found.n),), found, 0, how_many(units, "blocked"), missing)
    return Finding(figures, decide, (p(found), p(low), p(high)), _p_at(p, (low, high), shape), basis)


def _p_at(
    p: Callable[[_Estimate], float], filled: Sequence[_Estimate], shape: Shape
) -> Callable[[float], float] | None:
    """None where each task gives one observation, so that no correlation is assumed."""

    def at(floor: float) -> float:
        effect = shape.effect_at(floor)
        return max(p(replace(each, design_effect=max(each.design_effect, effect))) for each in filled)

    return at if shape.size > 1 else None


def _judge(rule: Rule, found: Comparison, adjusted_p: float | None) -> Verdict:
    margin = (rule.margin or 0) / 100
    if rule.claim == "non-inferior":
        return verdicts.non_inferiority(found, margin, adjusted_p=adjusted_p)
    if rule.claim == "equivalent":
        return verdicts.equivalence(found, margin, adjusted_p=adjusted_p)
    return verdicts.superiority(found, least_gain=margin, adjusted_p=adjusted_p)


def _p(rule: Rule, found: Comparison) -> float:
    margin = (rule.margin or 0) / 100
    if rule.claim == "non-inferior":
        return verdicts.two_sided(found.margin_p(margin))
    return verdicts.two_sided(found.equivalence_p(margin)) if rule.claim == "equivalent" else found.p


def _original(rule: Rule, measure: Measure, found: Comparison) -> Verdict:
    net, significant = found.first_only - found.second_only, found.p <= found.alpha
    decisive = measure.metric != JUDGED or found.first_only + found.second_only > 0
    within = rule.margin is None or 100 * net >= -rule.margin * found.n
    holds = {
        "no-difference": not significant and within and decisive,
        "no-loss": not (significant and net < 0),
        "significant-gain": significant and net > 0,
        "significant-loss": significant and net < 0,
    }[str(rule.claim)]
    return "pass" if holds else "fail"


def _despite_missing(
    against: Verdict, favoured: Verdict, low: Comparison, high: Comparison, *, two_sided: bool
) -> Verdict:
    if two_sided and against == "fail" and verdicts.leaves_room(low, high):
        return "inconclusive"
    return verdicts.unanimous(against, favoured)


def _figures(found: Comparison, measure: Measure, flips: int) -> str:
    b, c, n = found.first_only, found.second_only, found.n
    judged = f"{b} won, {c} lost, {n - b - c - flips} tied" + (f", {flips} flipped" if flips else "")
    counts = judged if measure.metric == JUDGED else f"{b} won and {c} lost of {n}"
    return (
        f"{counts}, {descriptions.points(found.difference)} points ({descriptions.interval(found)}), "
        f"{descriptions.p_is(found.p)}"
    )


def no_pairs(pairs: Sequence[Pair], measure: Measure) -> str:
    if pairs:
        return "no pair was finished and scored on both sides"
    if measure.metric == JUDGED:
        return "no judge compared the two sides, which must be in one run"
    return "the two sides have no step in common"


def _hangs_on(missing: int, noun: str) -> str:
    return f"{counted(missing, f'unfinished {noun}')} could change the verdict; resume the run"


def _no_gap_shown(found: Comparison) -> str:
    if found.can_reach_alpha:
        return "the gap is neither shown nor ruled out"
    least = least_clusters_to_differ(found.alpha)
    tasks = counted(found.informative_clusters, "task")
    return f"the sides differ on {tasks}, and p cannot reach {found.alpha:g} with fewer than {least}"


def _too_few(
    grid: Grid, units: Sequence[Unit], measure: Measure, room: float, flawless: str, *, in_family: bool
) -> str:
    """Says so if not even a flawless result on these tasks would fit in the room that the claim leaves."""
    shape, alpha = shape_of(grid, units, measure), grid.brief.alpha
    worth = len(units) / inflation(shape.size * shape.repeats, shape.icc_floor)
    reach = flawless_reach(1, worth, 0, alpha)
    if reach < room:
        return ""
    needed = max(least_flawless(room, shape.size, measure.icc_floor, alpha), shape.tasks + 1)
    tasks = counted(shape.tasks, task_noun(grid, (unit.rows[-1] for unit in units)))
    holm = " before Holm's adjustment" if in_family else ""
    sign = "±" if flawless == "tie" else ""
    return (
        f"{tasks} leave{'s' if shape.tasks == 1 else ''} "
        f"{sign}{descriptions.percent(reach)} points open even for a "
        f"flawless {flawless}, and the claim allows {100 * room:.3g}; {needed} could show it{holm}"
    )
