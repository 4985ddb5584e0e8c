"""From what a claim finds under each scoring to one verdict: Holm's adjustment, then their agreement."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from graftbench.analysis.findings import Decision, Finding, left_open
from graftbench.analysis.grid import Selection
from graftbench.analysis.model import Check, Group
from graftbench.analysis.scoring import Scoring
from graftbench.core.phrasing import counted
from graftbench.core.stats.clusters import correlation_lost_at
from graftbench.core.stats.multiplicity import holm
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.verdicts import Verdict
from graftbench.study.briefs.claims import PAIRED_CLAIMS, Claim


@dataclass(slots=True)
class Trial:
    """A claim on one group, under one scoring."""

    scoring: Scoring
    finding: Finding
    adjusted: Sequence[float | None] = (None, None, None)
    family_size: int = 1
    p_at: Callable[[float], float] | None = field(init=False)
    """The finding's, adjusted if it has a family."""

    def __post_init__(self) -> None:
        self.p_at = self.finding.p_at

    def decide(self) -> Decision:
        return self.finding.decide(self.adjusted)


def adjust(leaves: Sequence[Claim], trials: Sequence[Sequence[Trial]]) -> None:
    """`trials` are those of each claim, all under one scoring."""
    families: dict[str, list[Trial]] = defaultdict(list)
    for claim, group in zip(leaves, trials, strict=True):
        if claim.family and claim.claim in (*PAIRED_CLAIMS, "rate"):
            families[claim.family].extend(group)
    for members in families.values():
        _adjust_family(members)


def check_of(
    selection: Selection,
    against: Group | None,
    trials: Sequence[Trial],
    original: Finding | None,
    unchecked: int,
    alpha: float,
) -> Check:
    """`trials` are under each scoring, first the one that is shown; `unchecked` counts such steps."""
    shown = trials[0]
    verdict, reason, cause = shown.decide()
    dissent = next((trial for trial in trials[1:] if trial.decide().verdict != verdict), None)
    if dissent and verdict != "inconclusive":
        verdict, reason, cause = _disagreement(verdict, dissent)
    is_unchecked = verdict == "inconclusive" and unchecked > 0
    if is_unchecked:
        reason = f"it rests on {counted(unchecked, 'step')} with wording that the reader cannot parse"
        cause = "unchecked"
    tested = original.basis.estimate if original and original.basis else None
    tests = [trial.p_at for trial in trials if trial.p_at and verdict == "pass"]
    return Check(
        group=selection.group,
        verdict=verdict,
        found=shown.finding.found,
        reason=reason,
        original=original.alone if original else None,
        p=shown.finding.p[0] if shown.finding.p else None,
        adjusted_p=shown.adjusted[0],
        rows=selection.rows,
        lost_at=correlation_lost_at(lambda floor: all(p(floor) <= alpha for p in tests)) if tests else None,
        unchecked=is_unchecked,
        cause=cause,
        family_size=shown.family_size,
        basis=shown.finding.basis,
        against=against,
        original_p=tested.p if isinstance(tested, Comparison) else None,
    )


def _adjust_family(members: Sequence[Trial]) -> None:
    # A test with no data stays in its family: not running one must not make the others easier.
    findings = [trial.finding for trial in members]
    p_values = [finding.p or (1.0, 1.0, 1.0) for finding in findings]

    @cache
    def family_at(floor: float) -> list[float]:
        return holm(
            [f.p_at(floor) if f.p_at else max(p[1:]) for f, p in zip(findings, p_values, strict=True)]
        )

    def member_at(number: int, floor: float) -> float:
        return family_at(floor)[number]

    adjusted = zip(*map(holm, zip(*p_values, strict=True)), strict=True)
    for number, (trial, own) in enumerate(zip(members, adjusted, strict=True)):
        trial.family_size = len(members)
        trial.adjusted = own if trial.finding.p else trial.adjusted
        trial.p_at = partial(member_at, number) if trial.p_at else None


def _disagreement(verdict: Verdict, dissent: Trial) -> Decision:
    if dissent.scoring.rerolled_as_missing:
        return left_open(
            "rerolled",
            f"it would {verdict} as recorded, but that could hang on re-rolled steps, where a reply was "
            "given up and another bought",
        )
    found = f": {dissent.finding.found}" if dissent.finding.found else ""
    return left_open(
        "blocked", f"it would {verdict} with blocked steps left out, but not with them scored 0{found}"
    )
