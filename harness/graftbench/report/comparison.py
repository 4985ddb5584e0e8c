"""A comparison for people, and for programs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graftbench.analysis import descriptions
from graftbench.analysis.compare import Answer, Gap
from graftbench.core.canonical import Json
from graftbench.core.phrasing import wrapped
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.signs import least_clusters_to_differ
from graftbench.report.data import finite

_GAPS_SHOWN = 5


def as_data(answer: Answer) -> dict[str, Json]:
    found = answer.comparison
    return {
        "format": 1,
        "standing": "exploratory",
        "arms": answer.question.arms,
        **_estimates(found),
        "rates": [
            {"arm": arm, "successes": r.successes, "n": r.n, "rate": r.rate, "low": r.low, "high": r.high}
            for arm, r in zip(answer.question.arms, answer.rates, strict=True)
        ],
        "clusters": found.clusters,
        "design_effect": found.design_effect,
        "icc_floor": found.icc_floor if found.clustered else None,
        "worst_case": found.worst_case and found.worst_case._asdict(),
        "margin": answer.question.margin,
        "verdicts": answer.verdicts,
        "lost_at_correlation": {claim: finite(lost) for claim, lost in answer.lost_at.items()},
        "rerolled": [gap._asdict() for gap in answer.rerolled],
        "missing": [gap._asdict() for gap in answer.missing],
        "missing_against_first": answer.filled and _estimates(answer.filled[0]),
        "missing_for_first": answer.filled and _estimates(answer.filled[1]),
        "blocked": [gap._asdict() for gap in answer.blocked],
        "blocked_as_failed": answer.blocked_as_failed and _estimates(answer.blocked_as_failed),
    }


def as_text(answer: Answer) -> str:
    first, second = answer.question.arms
    title = f"{first} against {second}: n = {answer.comparison.n:,} pairs (exploratory)"
    blocks = [[title], _rates(answer), _difference(answer), _claims(answer), _gaps(answer)]
    return "\n\n".join("\n".join(map(_wrap, lines)) for lines in map(list, blocks) if lines)


def _estimates(found: Comparison) -> dict[str, Json]:
    keys = ("n", "first_only", "second_only", "p", "difference", "low", "high")
    return {key: getattr(found, key) for key in keys}


def _rates(answer: Answer) -> Iterator[str]:
    width = max(map(len, answer.question.arms))
    for arm, rate in zip(answer.question.arms, answer.rates, strict=True):
        if rate.n:
            solved = f"{rate.successes:,}".rjust(len(f"{rate.n:,}"))
            interval = f"({rate.low:.1%} to {rate.high:.1%})"
            yield f"  {arm:{width}}  {solved}/{rate.n:,}  {rate.rate:6.1%}  {interval}"


def _difference(answer: Answer) -> Iterator[str]:
    found, (first, second) = answer.comparison, answer.question.arms
    if not found.n:
        yield "No pair has a result for both arms; check --pair-by."
        return
    yield f"Solved by one arm only: {found.first_only:,} against {found.second_only:,}"
    yield f"{first} minus {second}: {_points(found)}"
    yield f"Exact {'sign-flip' if found.clustered else 'McNemar'} test: {_p(found.p)}"
    if found.clustered and found.worst_case:
        floor = f", assuming a correlation of at least {found.icc_floor:.2g}" if found.icc_floor else ""
        yield (
            f"Clusters by {', '.join(answer.cluster_by)}: {found.clusters:,}; "
            f"design effect {found.design_effect:.2f}{floor}"
        )
        yield f"If each cluster stood or fell as one: {_span(*found.worst_case)} points"
    if not found.can_reach_alpha:
        units = "clusters" if found.clustered else "pairs"
        yield (
            f"The arms differ in {found.informative_clusters} of the {units}; "
            f"p cannot reach {found.alpha:g} with fewer than {least_clusters_to_differ(found.alpha)}."
        )


def _claims(answer: Answer) -> Iterator[str]:
    (first, second), margin = answer.question.arms, answer.question.margin
    points = f"{(margin or 0) * 100:g} points"
    claims = {
        "superiority": f"{first} is better than {second}",
        "non_inferiority": f"{first} is less than {points} worse than {second}",
        "equivalence": f"{first} is within {points} of {second}",
    }
    for claim, verdict in answer.verdicts.items():
        yield f"  {verdict:12}  {claims[claim]}"
        if claim in answer.lost_at:
            yield f"  {'':12}  {descriptions.lost_at(answer.lost_at[claim], 'clusters')}"
    found = answer.comparison
    if (
        found.p <= found.alpha
        and found.second_only > found.first_only
        and not (answer.missing or answer.blocked or answer.rerolled)
    ):
        yield ""
        yield f"The difference is in favour of {second}."
    if found.n and found.p > found.alpha and answer.verdicts.get("non_inferiority") != "pass":
        advice = "" if margin else "; --margin POINTS tests for one"
        yield ""
        yield f'The rule "p > {found.alpha:g}" would pass this as a tie, but it does not show one{advice}.'


def _gaps(answer: Answer) -> Iterator[str]:
    first = answer.question.arms[0]
    if answer.filled:
        yield f"Missing results, left out of the estimates: {_per_arm(answer.missing)}"
        for gap in answer.missing[:_GAPS_SHOWN]:
            yield f"  {gap.arm} has none for " + ", ".join(
                f"{key}={value}" for key, value in gap.pair.items()
            )
        if len(answer.missing) > _GAPS_SHOWN:
            yield f"  and {len(answer.missing) - _GAPS_SHOWN:,} more, which --json lists"
        yield "A verdict above stands only if it holds with them filled in both ways:"
        for way, found in zip(("against", "for"), answer.filled, strict=True):
            yield f"  all {way} {first}: {_points(found)}, {_p(found.p)}"
    if answer.blocked_as_failed:
        yield f"Blocked steps, left out: {_per_arm(answer.blocked)}"
        yield f"  scored as failures: {_points(answer.blocked_as_failed)}, {_p(answer.blocked_as_failed.p)}"
        yield "A verdict above stands only if it holds both ways."
    if answer.rerolled:
        yield f"Re-rolled steps, where a reply was given up and another bought: {_per_arm(answer.rerolled)}"
        yield "A verdict above stands only if it holds however those went."


def _per_arm(gaps: Sequence[Gap]) -> str:
    return ", ".join(f"{count:,} of {arm}" for arm, count in Counter(gap.arm for gap in gaps).items())


def _points(found: Comparison) -> str:
    if found.difference is None or found.low is None or found.high is None:
        return "no pairs"
    return f"{found.difference * 100:+.1f} points (95% interval {_span(found.low, found.high)})"


def _span(low: float, high: float) -> str:
    return f"{low * 100:+.1f} to {high * 100:+.1f}"


def _p(p: float) -> str:
    return f"p = {p:.4f}" if p >= 0.0001 else "p < 0.0001"


def _wrap(line: str) -> str:
    return "\n".join(wrapped(line, rest="    "))
