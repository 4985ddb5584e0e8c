"""Gates and hypotheses: each claim on each of its groups, adjusted within its family, then combined."""

import math
from collections.abc import Iterator, Sequence

from graftbench.analysis import descriptions
from graftbench.analysis.bounds import count_bound, difference_bound, value_bound
from graftbench.analysis.findings import Decision, Finding, left_open, undecided
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.inference import original_test, paired_test, rate_test
from graftbench.analysis.judges import Panel
from graftbench.analysis.model import Check, GateResult, Row
from graftbench.analysis.trials import Trial, adjust, check_of
from graftbench.analysis.units import Pairing, Sampler
from graftbench.core.slices import describe
from graftbench.core.stats.verdicts import Verdict, at_least, combine
from graftbench.study.briefs.claims import JUDGED, MARGIN_CLAIMS, PAIRED_CLAIMS, Claim, Rule, share_of
from graftbench.study.briefs.schema import Brief


def evaluate(brief: Brief, rows: Sequence[Row], judgements: Sequence[Row] = ()) -> list[GateResult]:
    """The brief's gates, then its hypotheses."""
    grid = Grid(brief, rows, judgements)
    return results_of(grid, Panel(grid))


def results_of(grid: Grid, panel: Panel) -> list[GateResult]:
    brief = grid.brief
    named = [(name, claim, True) for name, claim in brief.gates.items()]
    named += [(name, claim, False) for name, claim in brief.hypotheses.items()]
    leaves = [leaf for _, claim, _ in named for leaf in claim.leaves()]
    checks = iter(_checks(grid, panel, leaves))
    return [_result(grid, name, claim, decides, checks) for name, claim, decides in named]


def claimed(grid: Grid, claim: Claim) -> list[Selection]:
    """The groups in which a claim must hold. A section that its slice does not reach is not one."""
    selections = grid.selections(claim)
    reached = {(s.group.arm, s.group.section) for s in selections if s.rows}
    arms = {arm for arm, _ in reached}
    return [
        s
        for s in selections
        if (s.group.arm, s.group.section) in reached or s.group.arm not in arms or absent_from(grid, s)
    ]


def _checks(grid: Grid, panel: Panel, leaves: Sequence[Claim]) -> Iterator[tuple[Check, ...]]:
    """For each claim, a check of each of its groups."""
    groups = [claimed(grid, leaf) for leaf in leaves]
    tried = [_trials(grid.under(scoring), panel, leaves, groups) for scoring in grid.scorings()]
    for leaf, selections, *by_scoring in zip(leaves, groups, *tried, strict=True):
        sampler = Sampler(grid, leaf)
        yield tuple(
            check_of(
                selection,
                sampler.other_group(selection),
                trials,
                _find(sampler, panel, selection, leaf.original) if leaf.original else None,
                sampler.unchecked(selection),
                grid.brief.alpha,
            )
            for selection, *trials in zip(selections, *by_scoring, strict=True)
        )


def _trials(
    grid: Grid, panel: Panel, leaves: Sequence[Claim], groups: Sequence[Sequence[Selection]]
) -> list[list[Trial]]:
    trials = [
        [Trial(grid.scoring, _find(Sampler(grid, leaf), panel, selection, leaf)) for selection in selections]
        for leaf, selections in zip(leaves, groups, strict=True)
    ]
    adjust(leaves, trials)
    return trials


def _find(sampler: Sampler, panel: Panel, selection: Selection, rule: Rule) -> Finding:
    grid, measure = sampler.grid, sampler.measure
    if absent := absent_from(grid, selection):
        return undecided("absent", f"{' and '.join(absent)} did not run")
    if obstacle := _obstacle(sampler, selection, rule):
        return undecided("other", obstacle)
    if measure.metric == JUDGED:
        return _judged(sampler, panel, selection, rule)
    if rule.claim == "rate":
        return rate_test(grid, sampler.units(selection.rows), measure, rule)
    if rule.claim == "count":
        return count_bound(grid, sampler.units(selection.rows), rule)
    if rule.claim == "value":
        return value_bound(grid, [sampler.units(selection.rows)], measure, rule)
    if rule.claim == "difference" and sampler.kind == "yes-or-no":
        return difference_bound(grid, *sampler.sides(selection), rule)
    if rule.claim in ("difference", "ratio"):
        return value_bound(grid, sampler.sides(selection), measure, rule)
    return _paired(sampler, sampler.pairs(selection), rule)


def _paired(sampler: Sampler, pairing: Pairing, rule: Rule) -> Finding:
    if rule.claim in PAIRED_CLAIMS:
        return paired_test(sampler.grid, pairing.pairs, sampler.measure, rule, pairing.flips)
    return original_test(sampler.grid, pairing.pairs, sampler.measure, rule)


def _judged(sampler: Sampler, panel: Panel, selection: Selection, rule: Rule) -> Finding:
    named = sampler.measure.judge
    judges = [j for j in panel.judges if j.role == named] or [panel.judges[0], *panel.dissenters]
    if not judges[0].calibrated:
        return undecided("judge", f"{named or 'the primary judge'} has not passed calibration")
    pairings = [panel.pairs(sampler, selection, judge.role) for judge in judges]
    primary, *others = (_paired(sampler, pairing, rule) for pairing in pairings)
    readable = panel.pairs(sampler, selection, judges[0].role, unreadable="missing")
    # The original's rule takes an unreadable verdict for a tie.
    strict = _paired(sampler, readable, rule) if rule.claim in PAIRED_CLAIMS else primary
    flipping = panel.too_many_flips(pairings[0]) if rule.claim in MARGIN_CLAIMS else ""

    def decide(adjusted: Sequence[float | None]) -> Decision:
        decision = primary.decide(adjusted)
        verdict = decision.verdict
        if flipping and verdict != "fail":
            return left_open("judge", flipping)
        if verdict == "inconclusive":
            return decision
        if strict.alone != primary.alone:
            return left_open(
                "judge", "the judge's unreadable verdicts, shown as ties, could change the verdict"
            )
        if any(other.alone != verdict for other in others):
            return left_open("judge", "the judges seldom agree, and give this claim different verdicts")
        return decision

    tests = [finding.p_at for finding in (primary, strict, *others) if finding.p_at]
    p_at = (lambda floor: max(test(floor) for test in tests)) if tests else None
    return Finding(primary.found, decide, primary.p, p_at, primary.basis)


def _obstacle(sampler: Sampler, selection: Selection, rule: Rule) -> str:
    measure = sampler.measure
    if not selection.rows:
        return f"no step of {selection.group.name} is in the slice {describe(measure.where)}"
    counts = any(map(share_of, (rule.at_least, rule.at_most)))
    if sampler.kind == "number" and (counts or rule.claim not in ("value", "ratio", "difference")):
        return f'"{measure.metric}" is a number, and this claim needs a yes-or-no metric'
    bars = [abs(bar) for bar in (rule.at_least, rule.at_most) if isinstance(bar, float)]
    share = rule.claim == "value" and sampler.kind == "yes-or-no" and measure.stat in ("mean", "median")
    if share and max(bars) > 1 and not sampler.problem:
        return f'the {measure.stat} of "{measure.metric}" is a share of 1, so its bar cannot be {max(bars):g}'
    return sampler.problem


def absent_from(grid: Grid, selection: Selection) -> list[str]:
    columns = (column for strand in selection.strands for column in (strand.column, strand.other) if column)
    absent = (column for column in columns if not grid.rows_of(column))
    return list(dict.fromkeys(c.condition.label if c.model in grid.models else c.model for c in absent))


def _result(
    grid: Grid,
    name: str,
    claim: Claim,
    decides: bool,
    checked: Iterator[tuple[Check, ...]],
    whole: bool = True,
) -> GateResult:
    """`checked` gives the checks of each of the claim's leaves in turn."""
    parts = tuple(
        _result(grid, f"{name}.{number}", part, decides, checked, whole=False)
        for number, part in enumerate(claim.parts, 1)
    )
    return result_of(grid, name, claim, decides, parts, () if parts else next(checked), whole=whole)


def result_of(
    grid: Grid,
    name: str,
    claim: Claim,
    decides: bool,
    parts: tuple[GateResult, ...],
    checks: tuple[Check, ...],
    *,
    whole: bool,
) -> GateResult:
    """A claim's verdict from those of its parts, or of its checks."""
    members: Sequence[GateResult | Check] = parts or checks
    ballots, needed = _ballots(claim, parts, checks)
    verdict = at_least(needed, (combine(member.verdict for member in ballot) for ballot in ballots))
    originals = (
        [descriptions.original_rule(claim.original, grid.brief.alpha, judged=claim.metric == JUDGED)]
        if claim.original
        else []
    )
    return GateResult(
        name=name,
        says=claim.says,
        rule=_rule(grid, claim),
        verdict=verdict,
        reason="" if verdict == "pass" else _why(grid, members, verdict, alone=whole and len(members) == 1),
        original=_original(claim, parts, checks),
        original_rule="; ".join(dict.fromkeys(originals + [p.original_rule for p in parts if p.original])),
        decides=decides,
        claim=claim,
        checks=checks,
        parts=parts,
        lost_at=_lost_among(ballots, needed) if verdict == "pass" else None,
        unchecked=verdict == "inconclusive" and any(member.unchecked for member in members),
    )


def _original(claim: Claim, parts: Sequence[GateResult], checks: Sequence[Check]) -> Verdict | None:
    """None where the earlier study's rule is ours, or it had no such claim."""
    kept = [part for part in parts if not part.claim.added]
    if not (claim.original or any(part.original for part in kept) or 0 < len(kept) < len(parts)):
        return None
    ballots, needed = _ballots(claim, kept, checks)
    return at_least(needed, (combine(each.original or each.verdict for each in ballot) for ballot in ballots))


def _ballots(
    claim: Claim, parts: Sequence[GateResult], checks: Sequence[Check]
) -> tuple[list[Sequence[GateResult | Check]], int]:
    """A claim's members in sets that stand or fall together, and how many of the sets must pass."""
    if claim.any:
        return [[part] for part in parts], 1
    if claim.on_models and checks:
        models = dict.fromkeys(check.group.model for check in checks)
        return [[c for c in checks if c.group.model == m] for m in models], claim.models_needed(len(models))
    return [parts or checks], 1


def lost_at(members: Sequence[GateResult | Check]) -> float | None:
    """The correlation at which a pass that rests on all of these is lost. None if none assumes any."""
    return min((member.lost_at for member in members if member.lost_at is not None), default=None)


def _lost_among(ballots: Sequence[Sequence[GateResult | Check]], needed: int) -> float | None:
    each = [lost_at(ballot) for ballot in ballots if all(member.verdict == "pass" for member in ballot)]
    if all(correlation is None for correlation in each):
        return None
    return sorted(math.inf if correlation is None else correlation for correlation in each)[-needed]


def _rule(grid: Grid, claim: Claim) -> str:
    if not claim.claim:
        return "any of these" if claim.any else "all of these"
    sampler = Sampler(grid, claim)
    rest = {key: values for key, values in sampler.against.items() if key != "arm"}
    against = " ".join([*sampler.against.get("arm", ()), *([describe(rest)] if rest else [])])
    return descriptions.rule_of(claim, against, numeric=sampler.kind == "number")


def _why(grid: Grid, members: Sequence[GateResult | Check], verdict: Verdict, *, alone: bool) -> str:
    """From a member that has the verdict of the whole: of several parts, the nearest to passing."""
    alike = [member for member in members if member.verdict == verdict]
    if not alike:
        return "the run has none of the models that it is about"
    member = max(alike, key=lambda member: (member.unchecked, _passes(member)))
    if isinstance(member, GateResult) or (member.reason and alone):
        return member.reason
    model = f" on {member.group.model}" if member.group.model and len(grid.models) > 1 else ""
    who = member.group.name + model
    if not member.reason:
        return f"{who} has {member.found}"
    return member.reason if f" {who} " in f" {member.reason} " else f"for {who}, {member.reason}"


def _passes(member: GateResult | Check) -> int:
    leaves = member.leaves() if isinstance(member, GateResult) else ()
    return sum(check.verdict == "pass" for leaf in leaves for check in leaf.checks)
