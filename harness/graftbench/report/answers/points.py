"""A gate, a hypothesis or a ranking as a point: its verdict in a word, and the figures that explain it."""

from collections.abc import Iterator, Sequence

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis, Check, GateResult, Place, Ranking
from graftbench.core.phrasing import counted, money
from graftbench.report.answers.checks import HOLDS, details_of, rate_range
from graftbench.report.answers.model import Detail, Point
from graftbench.report.answers.subjects import Subjects, listed
from graftbench.study.briefs.claims import Claim

SHOWN = 3
"""The most checks, or arms, that a point goes into."""

WORDS = {"pass": "Holds", "fail": "Does not hold", "inconclusive": "Not settled"}
_MET = {"pass": "met", "fail": "not met", "inconclusive": "open"}


def statement(result: GateResult) -> str:
    """A claim in the brief's own words, or else by its rule."""
    if result.says:
        return " ".join(result.says.split()).rstrip(".")
    joint = ", or " if result.claim.any else ", and "
    return joint.join(map(statement, result.parts)) or result.rule


def point_of(subjects: Subjects, result: GateResult, hedge: str, *, leads: bool) -> Point:
    """`hedge` goes with the verdict where the run is no finding."""
    word = _hedged("Unchecked" if result.unchecked else WORDS[result.verdict], hedge)
    claim = f"{statement(result)} ({'gate' if result.decides else 'hypothesis'} {result.name})."
    return Point(result.name, result.verdict, word, claim, tuple(_details(subjects, result)), leads)


def deciding(result: GateResult) -> list[tuple[Claim, Check]]:
    """The checks that give a claim its verdict. Of alternatives, those of the nearest to passing."""
    alike = [part for part in result.parts if part.verdict == result.verdict]
    if result.claim.any and alike:
        alike = [max(alike, key=_share_passed)]
    own = [(result.claim, check) for check in result.checks if check.verdict == result.verdict]
    return own + [each for part in alike for each in deciding(part)]


def _hedged(word: str, hedge: str) -> str:
    return f"{hedge}, {word.lower()}" if hedge else word


def _verdicts(result: GateResult) -> list[str]:
    return [check.verdict for leaf in result.leaves() for check in leaf.checks]


def _share_passed(result: GateResult) -> float:
    return _verdicts(result).count("pass") / max(1, len(_verdicts(result)))


def _details(subjects: Subjects, result: GateResult) -> Iterator[Detail]:
    checks, total = deciding(result), len(_verdicts(result))
    if not checks:
        yield Detail(descriptions.sentence(result.reason))
        return
    # Where the original's rule disagrees, the reader must see why.
    shown = sorted(checks, key=lambda each: each[1].original in (None, each[1].verdict))[:SHOWN]
    if len(shown) < total:
        yield Detail(_overview(result, len(shown)))
    for claim, check in shown:
        yield from details_of(subjects, claim, check)
    if total > 1 and result.original and result.original != result.verdict:
        yield Detail(f"By the original study's rules, the claim as a whole {HOLDS[result.original]}.")


def _overview(result: GateResult, shown: int) -> str:
    if result.claim.any:
        which = "This one does" if result.verdict == "pass" else "None is shown to, and this is the nearest"
        return f"It is enough that one of {len(result.parts)} alternatives holds. {which}:"
    verdicts = _verdicts(result)
    tally = listed([f"{verdicts.count(kind)} {word}" for kind, word in _MET.items() if kind in verdicts])
    which = _MET[result.verdict].capitalize() if verdicts.count(result.verdict) == shown else "For example"
    return f"It has {len(verdicts)} conditions: {tally}. {which}:"


def ranked(subjects: Subjects, ranking: Ranking, hedge: str) -> Point:
    first, *others = places = ranking.places
    noun, scope = subjects.noun(ranking.measure, first.rows), subjects.scope(ranking.measure, first.group)
    level = [place for place in places if place.rate.rate == first.rate.rate]
    count = f"{first.rate.successes:,} of {counted(first.rate.n, noun)}"
    if len(level) == len(places) > 1:
        claim = f"Every arm solved {descriptions.percent(first.rate.rate)}% of its {noun}s"
    elif len(level) > 1:
        claim = f"{len(level)} arms solved the most, such as {subjects.name(first.group)} with {count}"
    else:
        claim = f"{subjects.name(first.group)} solved {'the most, ' if others else ''}{count}"
    claim = f"{claim} ({scope})." if scope else f"{claim}."
    return Point("", None, _hedged("Measured", hedge), claim, tuple(_margins(subjects, places)))


def _margins(subjects: Subjects, places: Sequence[Place]) -> Iterator[Detail]:
    first, *others = places
    yield Detail(rate_range(first.rate, subjects.analysis.alpha, f"{first.group.label}'s"), first.rows)
    for behind, opening in ((False, "Too close to it to call"), (True, "Clearly behind it")):
        if alike := [place for place in others if place.behind == behind]:
            named = [
                f"{subjects.name(p.group)} with {p.rate.successes:,}/{p.rate.n:,}" for p in alike[:SHOWN]
            ]
            more = [f"{len(alike) - len(named)} more"] if len(alike) > len(named) else []
            yield Detail(f"{opening}: {listed(named + more)}.", [row for p in alike for row in p.rows])
    yield from _cheapest(subjects, [place for place in places if not place.behind])
    if others:
        yield Detail("This ranking is exploratory.")


def _cheapest(subjects: Subjects, places: Sequence[Place]) -> Iterator[Detail]:
    for key in ("cost", "tokens"):
        spent = [_per_solved(subjects.analysis, place, key) or 0 for place in places]
        if len(set(spent)) > 1 and all(spent):
            least = min(spent)
            amount = money(least) if key == "cost" else f"{descriptions.number(least)} tokens"
            yield Detail(
                f"Of the arms that are not clearly behind, {subjects.name(places[spent.index(least)].group)} "
                f"spent the least: {amount} for each solved task."
            )
            return


def _per_solved(analysis: Analysis, place: Place, key: str) -> float | None:
    return next((arm.per_solved_task[key] for arm in analysis.arms if arm.group == place.group), None)
