"""From the rows of a table to pairs, and from pairs to verdicts."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graftbench.analysis.scoring import AS_SHOWN, Scoring, alternatives
from graftbench.core.errors import InputError, suggest
from graftbench.core.stats import verdicts
from graftbench.core.stats.clusters import ICC_FLOOR, correlation_lost_at, floor_with_repeats, weighted_size
from graftbench.core.stats.paired import Comparison, Fill, Pair, compare_pairs, tally
from graftbench.core.stats.rates import Rate, estimate_rate
from graftbench.core.stats.verdicts import Verdict
from graftbench.study.files.table import Row, Table, heading, read_table, tidy

# "C" and "I" are inspect-ai's correct and incorrect; the last words are spreadsheets' in other languages.
_SOLVED = "true t yes y pass passed success correct c ok ✓ ✔ wahr vrai verdadero vero"
_FAILED = "false f no n fail failed failure incorrect i wrong ✗ ✘ falsch faux falso"
_ABSENT = "na n/a #n/a <na> nan null none - \N{EN DASH} \N{EM DASH}"
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(_SOLVED.split(), True),
    **dict.fromkeys(_FAILED.split(), False),
    **dict.fromkeys(["", *_ABSENT.split()]),
}
_ZERO_OR_ONE = re.compile(r"'?\+?0*([01])(?:[.,]0*)?(?:[eE][+-]?0+)?")
_REPEAT_COLUMNS = ("repeat", "epoch")


@dataclass(frozen=True)
class Question:
    arms: tuple[str, str]
    pair_by: Sequence[str] = ("task",)
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A row is kept if each of these columns has one of its values."""
    cluster_by: Sequence[str] = ()
    margin: float | None = None
    """As a proportion."""
    arm_column: str = "arm"
    success_column: str = "success"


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


class _Result(NamedTuple):
    row: Row
    success: bool | None
    blocked: bool
    rerolled: bool


_Key = tuple[str, ...]
_Results = dict[_Key, list[_Result | None]]


def compare_table(path: Path, question: Question) -> Answer:
    if tidy(question.arms[0]) == tidy(question.arms[1]):
        raise InputError(f'--arms names "{question.arms[0]}" twice; give two different arms.')
    table = read_table(path, [question.arm_column, question.success_column, *question.pair_by])
    _require_columns(table, question)
    rows = _select(table, question.where)
    results = _pair_up(table, rows, question)
    cluster_by = question.cluster_by or _without_repeats(question.pair_by)
    cluster_of = _clusters(table, results, cluster_by)

    def pairs_under(scoring: Scoring) -> list[Pair]:
        kept = (
            (key, sides)
            for key, sides in results.items()
            if scoring.blocked_as_failed or not any(side and side.blocked for side in sides)
        )
        return [
            (cluster_of[key], _scored(one, scoring), _scored(other, scoring)) for key, (one, other) in kept
        ]

    def gaps(applies: Callable[[_Result | None], bool]) -> list[Gap]:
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


def _scored(side: _Result | None, scoring: Scoring) -> bool | None:
    return None if side is None or (side.rerolled and scoring.rerolled_as_missing) else side.success


def _require_columns(table: Table, question: Question) -> None:
    needed = [(question.arm_column, "--arm-column"), (question.success_column, "--success-column")]
    for name, option in [*needed, *((name, "--pair-by") for name in question.pair_by)]:
        if not table.find(name):
            hint = suggest(name, filter(None, table.columns))
            raise InputError(f'{table.path}: there is no column "{name}" ({option} names another); {hint}')
    if table.column(question.arm_column) in map(table.column, question.pair_by):
        raise InputError(f'--pair-by cannot hold "{question.arm_column}", which is what a pair differs in.')


def _select(table: Table, where: Mapping[str, Sequence[str]]) -> Sequence[Row]:
    rows = table.rows
    for name, values in where.items():
        column = table.column(name)
        for value in values:
            _require_value(table, rows, column, value)
        wanted = set(map(_folded, values))
        rows = [row for row in rows if row.at(column).casefold() in wanted]
    return rows


def _require_value(table: Table, rows: Sequence[Row], column: int, value: str) -> None:
    wanted = _folded(value)
    if not any(row.at(column).casefold() == wanted for row in rows):
        subject = "no row" if len(rows) == len(table.rows) else "no row that --where keeps"
        hint = suggest(value, dict.fromkeys(filter(None, (row.at(column) for row in rows))))
        raise InputError(f'{table.path}: {subject} has {table.columns[column]} "{value}"; {hint}')


def _pair_up(table: Table, rows: Sequence[Row], question: Question) -> _Results:
    arm, success = table.column(question.arm_column), table.column(question.success_column)
    keys, outcomes = [table.column(name) for name in question.pair_by], table.find("outcome")
    doubts = table.find("rerolled"), table.find("unchecked")
    for name in question.arms:
        _require_value(table, rows, arm, name)
    spell = tidy if len(set(map(_folded, question.arms))) == 1 else _folded
    side_of = {spell(name): side for side, name in enumerate(question.arms)}
    results: _Results = {}
    for row in rows:
        side = side_of.get(spell(row.at(arm)))
        if side is None:
            continue
        key = tuple(map(row.at, keys))
        if not key[0]:
            raise InputError(f"{table.path}, {row.place}: {question.pair_by[0]} is empty; fill it in.")
        sides = results.setdefault(key, [None, None])
        if earlier := sides[side]:
            raise _duplicate(table, question, earlier.row, row)
        solved = _success(table, row, success)
        blocked = solved is None and any(row.at(outcome) == "blocked" for outcome in outcomes)
        rerolled, unchecked = (any(_WORDS.get(row.at(c).casefold()) for c in own) for own in doubts)
        result = None if unchecked else False if blocked else solved
        sides[side] = _Result(row, result, blocked and not unchecked, rerolled)
    return results


def _success(table: Table, row: Row, column: int) -> bool | None:
    text = row.at(column)
    if number := _ZERO_OR_ONE.fullmatch(unicodedata.normalize("NFKC", text)):
        return number[1] == "1"
    if text.casefold() not in _WORDS:
        raise InputError(
            f'{table.path}, {row.place}: {table.columns[column]} is "{text[:40]}"; '
            "write 1 or 0, true or false, pass or fail, or nothing for a missing result."
        )
    return _WORDS[text.casefold()]


def _duplicate(table: Table, question: Question, earlier: Row, row: Row) -> InputError:
    pair = ", ".join(f"{name}={row.at(table.column(name))}" for name in question.pair_by)
    arm, success = table.column(question.arm_column), table.column(question.success_column)
    differing = [i for i in range(len(table.columns)) if i != success and row.at(i) != earlier.at(i)]
    # Columns of the design (model, step) come before measurements in nearly every export.
    apart = [table.columns[i] for i in differing if i < success and i != arm][:1] or [
        table.columns[i] for i in differing if i != arm
    ][:3]
    cure = (
        f"they differ in {', '.join(apart)}, so add what tells them apart to --pair-by or --where"
        if apart
        else "delete one, or number them in a repeat column and add that to --pair-by"
    )
    return InputError(
        f"{table.path}, {row.place}: arm {row.at(arm)} already has a result for {pair} "
        f"({earlier.place}); {cure}."
    )


def _without_repeats(pair_by: Sequence[str]) -> list[str]:
    """Repeats of a task are one cluster without being asked: they must not count as new tasks."""
    rest = [name for name in pair_by if heading(name) not in _REPEAT_COLUMNS]
    return rest if len(rest) < len(pair_by) else []


def _repeats(pair_by: Sequence[str], results: _Results) -> float:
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


def _clusters(table: Table, results: _Results, cluster_by: Sequence[str]) -> dict[_Key, _Key]:
    columns = [table.column(name) for name in cluster_by]
    names = ",".join(cluster_by)
    found = {}
    for key, sides in results.items():
        row, *partner = (side.row for side in sides if side)
        found[key] = tuple(map(row.at, columns)) or key
        if not found[key][0]:
            raise InputError(f"{table.path}, {row.place}: {cluster_by[0]} is empty; fill in its cluster.")
        if any(other.at(column) != row.at(column) for other in partner for column in columns):
            raise InputError(
                f"{table.path}, {partner[0].place}: {names} differs from its partner's ({row.place}); "
                "--cluster-by needs a column that both rows of a pair share."
            )
    return found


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
    table: Table, rows: Sequence[Row], results: _Results, question: Question, found: Comparison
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


def _folded(value: str) -> str:
    return tidy(value).casefold()
