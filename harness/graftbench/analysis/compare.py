"""The estimates and verdicts of `compare`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graftbench.analysis.compared_arms import Arm, Question, read_arms
from graftbench.analysis.measures import Measure, Scores, Solved
from graftbench.analysis.paired_rows import (
    REPEAT_COLUMNS,
    Result,
    Results,
    clusters_of,
    is_numeric,
    pair_up,
    pairing_of,
)
from graftbench.analysis.scoring import AS_SHOWN, Scoring, alternatives
from graftbench.core.stats import verdicts
from graftbench.core.stats.clusters import ICC_FLOOR, correlation_lost_at
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.core.stats.scores import Mean, ScorePair
from graftbench.core.stats.verdicts import Verdict
from graftbench.study.files.table import heading


class Gap(NamedTuple):
    """A pair that lacks the result of one arm."""

    arm: str
    pair: dict[str, str]


@dataclass(frozen=True)
class Answer:
    arms: tuple[Arm, Arm]
    measure: Measure
    margin: float | None
    """On the scale of the results."""
    comparison: Comparison
    """On complete pairs, as are the levels."""
    tasks: int
    """Among the complete pairs: the values of the first column that pairs share."""
    levels: Sequence[Rate | Mean]
    """Of each arm."""
    leader: str | None
    """The arm that is shown to be ahead, however the doubtful results are scored."""
    verdicts: dict[str, Verdict]
    lost_at: dict[str, float]
    """For each pass that assumes a correlation within clusters, the least that loses it, or infinity."""
    cluster_by: Sequence[str]
    missing: list[Gap]
    errors: list[tuple[Gap, str]]
    """The missing results that are errors, each with its message."""
    filled: tuple[Comparison, Comparison] | None
    """With the missing results all against the first arm, and all in its favour."""
    blocked: list[Gap]
    blocked_as_failed: Comparison | None
    rerolled: list[Gap]
    warnings: list[str]

    @property
    def names(self) -> tuple[str, str]:
        return self.arms[0].name, self.arms[1].name


def compare_table(path: Path, question: Question, other: Path | None = None) -> Answer:
    """With `other`, each file is an arm."""
    arms = read_arms([path] if other is None else [path, other], question)
    pair_by = pairing_of(arms, question)
    results = pair_up(arms, pair_by, question)
    cluster_by = question.cluster_by or _without_repeats(pair_by)
    cluster_of = clusters_of(results, cluster_by)
    measure: Measure = Solved(_repeats(pair_by, results))
    if is_numeric(arms, results, question):
        measure = Scores.of(r.score for sides in results.values() for r in sides if r)
    margin = question.margin and question.margin * (1 if measure.is_proportion else 100)

    def pairs_under(scoring: Scoring) -> list[ScorePair]:
        return [
            (cluster_of[key], _scored(sides[0], scoring), _scored(sides[1], scoring))
            for key, sides in results.items()
            if scoring.blocked_as_failed or not any(side and side.blocked for side in sides)
        ]

    def gaps(applies: Callable[[Result | None], bool]) -> list[Gap]:
        return [
            Gap(arm.name, dict(zip(pair_by, key, strict=True)))
            for key, sides in results.items()
            for arm, side in zip(arms, sides, strict=True)
            if applies(side)
        ]

    missing = gaps(lambda side: side is None or side.score is None)
    blocked = gaps(lambda side: bool(side and side.blocked))
    rerolled = gaps(lambda side: bool(side and side.rerolled))
    messages = [side.error for sides in results.values() for side in sides if side and side.error]
    pairs = pairs_under(AS_SHOWN)
    scorings = [AS_SHOWN, *alternatives(blocked=bool(blocked), rerolled=bool(rerolled))]
    scored = list(map(pairs_under, scorings))

    @cache
    def extremes_at(floor: float) -> list[tuple[Comparison, Comparison]]:
        return [_filled(measure, own, floor) for own in scored]

    def verdicts_at(floor: float) -> dict[str, Verdict]:
        each = [_despite_missing(*extremes, margin) for extremes in extremes_at(floor)]
        return {claim: verdicts.unanimous(*(own[claim] for own in each)) for claim in each[0]}

    def lost_at(claim: str) -> float:
        return correlation_lost_at(lambda floor: verdicts_at(max(floor, ICC_FLOOR))[claim] == "pass")

    found, claims = measure.compare(pairs), verdicts_at(ICC_FLOOR)
    # The test of superiority assumes no correlation, and that of repeats is already taken to be 1.
    assumes = found.clustered and 0 < found.icc_floor < 1
    return Answer(
        arms=arms,
        measure=measure,
        margin=margin,
        comparison=found,
        tasks=len({key[0] for key, sides in results.items() if all(map(_counts, sides))}),
        levels=measure.levels([pair for pair in pairs if None not in pair[1:]], found),
        leader=_leader(arms, [one for extremes in extremes_at(ICC_FLOOR) for one in extremes]),
        verdicts=claims,
        lost_at={c: lost_at(c) for c, v in claims.items() if assumes and v == "pass" and c != "superiority"},
        cluster_by=cluster_by,
        missing=missing,
        errors=list(zip(gaps(lambda side: bool(side and side.error)), messages, strict=True)),
        filled=extremes_at(ICC_FLOOR)[0] if missing else None,
        blocked=blocked,
        blocked_as_failed=measure.compare(pairs_under(Scoring(blocked_as_failed=True))) if blocked else None,
        rerolled=rerolled,
        warnings=[
            *dict.fromkeys(warning for arm in arms for warning in arm.file.warnings),
            *([] if question.cluster_by else _unclustered(results, pair_by[0], found)),
        ],
    )


def _counts(side: Result | None) -> bool:
    return side is not None and side.score is not None and not side.blocked


def _scored(side: Result | None, scoring: Scoring) -> float | None:
    return None if side is None or (side.rerolled and scoring.rerolled_as_missing) else side.score


def _filled(measure: Measure, pairs: Sequence[ScorePair], floor: float) -> tuple[Comparison, Comparison]:
    against = measure.compare(pairs, "against", floor)
    return against, measure.compare(pairs, "for", floor) if any(None in pair for pair in pairs) else against


def _leader(arms: Sequence[Arm], scorings: Sequence[Comparison]) -> str | None:
    signs = {one.difference > 0 if one.difference and one.p <= one.alpha else None for one in scorings}
    return arms[0].name if signs == {True} else arms[1].name if signs == {False} else None


def _without_repeats(pair_by: Sequence[str]) -> list[str]:
    """Repeats of a task are one cluster without being asked: they must not count as new tasks."""
    rest = [name for name in pair_by if heading(name) not in REPEAT_COLUMNS]
    return rest if len(rest) < len(pair_by) else []


def _repeats(pair_by: Sequence[str], results: Results) -> float:
    """How many times, on average, a pair was run."""
    places = [place for place, name in enumerate(pair_by) if heading(name) not in REPEAT_COLUMNS]
    return len(results) / len({tuple(key[place] for place in places) for key in results}) if places else 1.0


def _despite_missing(against: Comparison, favoured: Comparison, margin: float | None) -> dict[str, Verdict]:
    worst, best = _verdicts(against, margin), _verdicts(favoured, margin)
    claims = {claim: verdicts.unanimous(worst[claim], best[claim]) for claim in worst}
    if claims.get("equivalence") == "fail" and verdicts.leaves_room(against, favoured):
        claims["equivalence"] = "inconclusive"
    return claims


def _verdicts(found: Comparison, margin: float | None) -> dict[str, Verdict]:
    claims = {"superiority": verdicts.superiority(found)}
    if found.difference and found.high is None and found.p <= found.alpha:
        # Scores that differ by the same amount everywhere have no interval.
        claims["superiority"] = "pass" if found.difference > 0 else "fail"
    if margin is not None:
        claims["non_inferiority"] = verdicts.non_inferiority(found, margin)
        claims["equivalence"] = verdicts.equivalence(found, margin)
    return claims


def _unclustered(results: Results, name: str, found: Comparison) -> list[str]:
    tasks = len({key[0] for key in results})
    advice = f"Unless they are independent, add --cluster-by {name}."
    return [f"{found.n:,} pairs share {tasks:,} values of {name}. {advice}"] if found.clusters > tasks else []
