"""The estimates and verdicts of `compare`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graftbench.analysis.paired_rows import (
    Question,
    Result,
    Results,
    clusters_of,
    pair_up,
    require_columns,
    select_rows,
)
from graftbench.analysis.scoring import AS_SHOWN, Scoring, alternatives
from graftbench.core.errors import InputError
from graftbench.core.stats import verdicts
from graftbench.core.stats.clusters import ICC_FLOOR, correlation_lost_at, floor_with_repeats, weighted_size
from graftbench.core.stats.paired import Comparison, Fill, Pair, compare_pairs, tally
from graftbench.core.stats.rates import Rate, estimate_rate
from graftbench.core.stats.verdicts import Verdict
from graftbench.study.files.table import Row, Table, heading, read_table, tidy

_REPEAT_COLUMNS = ("repeat", "epoch")


class Gap(NamedTuple):
    """A pair that lacks the result of one arm."""

    arm: str
    pair: dict[str, str]


@dataclass(frozen=True)
class Answer:
    question: Question
    comparison: Comparison
    """On complete pairs, as are the rates."""
    rates: tuple[Rate, Rate]
    verdicts: dict[str, Verdict]
    lost_at: dict[str, float]
    """For each pass that assumes a correlation within clusters, the least that loses it, or infinity."""
    cluster_by: Sequence[str]
    missing: list[Gap]
    filled: tuple[Comparison, Comparison] | None
    """With the missing results all against the first arm, and all in its favour."""
    blocked: list[Gap]
    blocked_as_failed: Comparison | None
    rerolled: list[Gap]
    warnings: list[str]


def compare_table(path: Path, question: Question) -> Answer:
    if tidy(question.arms[0]) == tidy(question.arms[1]):
        raise InputError(f'--arms names "{question.arms[0]}" twice; give two different arms.')
    table = read_table(path, [question.arm_column, question.success_column, *question.pair_by])
    require_columns(table, question)
    rows = select_rows(table, question.where)
    results = pair_up(table, rows, question)
    cluster_by = question.cluster_by or _without_repeats(question.pair_by)
    cluster_of = clusters_of(table, results, cluster_by)

    def pairs_under(scoring: Scoring) -> list[Pair]:
        kept = (
            (key, sides)
            for key, sides in results.items()
            if scoring.blocked_as_failed or not any(side and side.blocked for side in sides)
        )
        return [
            (cluster_of[key], _scored(one, scoring), _scored(other, scoring)) for key, (one, other) in kept
        ]

    def gaps(applies: Callable[[Result | None], bool]) -> list[Gap]:
        return [
            Gap(arm, dict(zip(question.pair_by, key, strict=True)))
            for key, sides in results.items()
            for arm, side in zip(question.arms, sides, strict=True)
            if applies(side)
        ]

    missing = gaps(lambda side: side is None or side.success is None)
    blocked = gaps(lambda side: bool(side and side.blocked))
    rerolled = gaps(lambda side: bool(side and side.rerolled))
    repeats, pairs = _repeats(question.pair_by, results), pairs_under(AS_SHOWN)
    scorings = [AS_SHOWN, *alternatives(blocked=bool(blocked), rerolled=bool(rerolled))]
    scored = list(map(pairs_under, scorings))

    @cache
    def verdicts_at(floor: float) -> dict[str, Verdict]:
        each = [_despite_missing(*_filled(own, repeats, floor), question.margin) for own in scored]
        return {claim: verdicts.unanimous(*(own[claim] for own in each)) for claim in each[0]}

    def lost_at(claim: str) -> float:
        return correlation_lost_at(lambda floor: verdicts_at(max(floor, ICC_FLOOR))[claim] == "pass")

    found, claims = _compare(pairs, repeats), verdicts_at(ICC_FLOOR)
    # The test of superiority assumes no correlation, and that of repeats is already taken to be 1.
    assumes = found.clustered and found.icc_floor < 1
    return Answer(
        question=question,
        comparison=found,
        rates=_rates(pairs, found.icc_floor),
        verdicts=claims,
        lost_at={c: lost_at(c) for c, v in claims.items() if assumes and v == "pass" and c != "superiority"},
        cluster_by=cluster_by,
        missing=missing,
        filled=_filled(pairs, repeats) if missing else None,
        blocked=blocked,
        blocked_as_failed=_compare(pairs_under(Scoring(blocked_as_failed=True)), repeats)
        if blocked
        else None,
        rerolled=rerolled,
        warnings=_warnings(table, rows, results, question, found),
    )


def _scored(side: Result | None, scoring: Scoring) -> bool | None:
    return None if side is None or (side.rerolled and scoring.rerolled_as_missing) else side.success


def _without_repeats(pair_by: Sequence[str]) -> list[str]:
    """Repeats of a task are one cluster without being asked: they must not count as new tasks."""
    rest = [name for name in pair_by if heading(name) not in _REPEAT_COLUMNS]
    return rest if len(rest) < len(pair_by) else []


def _repeats(pair_by: Sequence[str], results: Results) -> float:
    """How many times, on average, a pair was run."""
    places = [place for place, name in enumerate(pair_by) if heading(name) not in _REPEAT_COLUMNS]
    return len(results) / len({tuple(key[place] for place in places) for key in results}) if places else 1.0


def _compare(
    pairs: Sequence[Pair], repeats: float, fill: Fill | None = None, floor: float = ICC_FLOOR
) -> Comparison:
    clusters = tally(pairs, fill)
    size = weighted_size([counts.n for counts in clusters])
    return compare_pairs(clusters, icc_floor=floor_with_repeats(floor, size, min(repeats, size)))


def _filled(pairs: Sequence[Pair], repeats: float, floor: float = ICC_FLOOR) -> tuple[Comparison, Comparison]:
    against = _compare(pairs, repeats, "against", floor)
    return against, _compare(pairs, repeats, "for", floor) if any(None in pair for pair in pairs) else against


def _rates(pairs: Sequence[Pair], icc_floor: float) -> tuple[Rate, Rate]:
    complete = [pair for pair in pairs if None not in pair[1:]]
    # Against an arm that solves nothing, the first-only counts of a cluster are its successes.
    firsts = tally((cluster, first, False) for cluster, first, _ in complete)
    seconds = tally((cluster, second, False) for cluster, _, second in complete)
    first_rate, second_rate = (
        estimate_rate(((c.b, c.n) for c in side), icc_floor=icc_floor) for side in (firsts, seconds)
    )
    return first_rate, second_rate


def _despite_missing(against: Comparison, favoured: Comparison, margin: float | None) -> dict[str, Verdict]:
    worst, best = _verdicts(against, margin), _verdicts(favoured, margin)
    claims = {claim: verdicts.unanimous(worst[claim], best[claim]) for claim in worst}
    if claims.get("equivalence") == "fail" and verdicts.leaves_room(against, favoured):
        claims["equivalence"] = "inconclusive"
    return claims


def _verdicts(found: Comparison, margin: float | None) -> dict[str, Verdict]:
    claims = {"superiority": verdicts.superiority(found)}
    if margin is not None:
        claims["non_inferiority"] = verdicts.non_inferiority(found, margin)
        claims["equivalence"] = verdicts.equivalence(found, margin)
    return claims


def _warnings(
    table: Table, rows: Sequence[Row], results: Results, question: Question, found: Comparison
) -> list[str]:
    warnings = []
    arm, success = table.column(question.arm_column), table.column(question.success_column)
    if armless := [row for row in rows if not row.at(arm) and row.at(success)]:
        warnings.append(f"Rows with no arm are left out: {len(armless):,}, the first at {armless[0].place}.")
    tasks = len({key[0] for key in results})
    if not question.cluster_by and found.clusters > tasks:
        name = question.pair_by[0]
        warnings.append(
            f"{found.n:,} pairs share {tasks:,} values of {name}. Unless they are independent, "
            f"add --cluster-by {name}."
        )
    return warnings
