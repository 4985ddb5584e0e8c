"""The statistics of a comparison, for those who read past its opening."""

from collections.abc import Iterator

from graftbench.analysis import descriptions
from graftbench.analysis.compare import Answer
from graftbench.analysis.measures import Scores
from graftbench.core.phrasing import counted
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.core.stats.signs import least_clusters_to_differ
from graftbench.report.comparison.amounts import amount, margin, number, per_arm, unit
from graftbench.study.files.text import display_path

_GAPS_SHOWN = 5
_MESSAGE_SHOWN = 80


def details(answer: Answer) -> list[Iterator[str]]:
    """Blocks of lines."""
    return [_title(answer), _levels(answer), _difference(answer), _claims(answer), _gaps(answer)]


def _title(answer: Answer) -> Iterator[str]:
    (first, second), (one, other) = answer.names, (arm.file for arm in answer.arms)
    yield f"{first} against {second}: n = {counted(answer.comparison.n, 'pair')} (exploratory)"
    if one.table is not other.table:
        for arm in answer.arms:
            yield f"  {arm.name} is {display_path(arm.file.table.path)}"
    if log := next((file for file in (one, other) if file.harness), None):
        others = f"; --score can choose {', '.join(log.other_scores)}" if log.other_scores else ""
        yield f'  Read as {log.harness}, by its score "{log.score}"{others}'


def _levels(answer: Answer) -> Iterator[str]:
    width = max(map(len, answer.names))
    for arm, level in zip(answer.names, answer.levels, strict=False):
        if not isinstance(level, Rate):
            ends = [number(end) for end in (level.low, level.high) if end is not None]
            yield f"  {arm:{width}}  mean {number(level.mean)}" + (f"  ({' to '.join(ends)})" if ends else "")
        elif level.n:
            solved = f"{level.successes:,}".rjust(len(f"{level.n:,}"))
            interval = f"({level.low:.1%} to {level.high:.1%})"
            yield f"  {arm:{width}}  {solved}/{level.n:,}  {level.rate:6.1%}  {interval}"


def _difference(answer: Answer) -> Iterator[str]:
    found, (first, second) = answer.comparison, answer.names
    if not found.n:
        return
    numeric = isinstance(answer.measure, Scores)
    won = "Higher in one arm" if numeric else "Solved by one arm only"
    yield f"{won}: {found.first_only:,} against {found.second_only:,}"
    yield f"{first} minus {second}: {_gap(answer, found)}"
    clusters = f"Clusters by {', '.join(answer.cluster_by)}: {found.clusters:,}"
    if numeric:
        yield f"{'Exact sign test' if found.low is None else 'Paired t-test'}: {_p(found.p)}"
        yield from [clusters] * found.clustered
        return
    yield f"Exact {'sign-flip' if found.clustered else 'McNemar'} test: {_p(found.p)}"
    if found.clustered and found.worst_case:
        floor = f", assuming a correlation of at least {found.icc_floor:.2g}" if found.icc_floor else ""
        yield f"{clusters}; design effect {found.design_effect:.2f}{floor}"
        yield f"If each cluster stood or fell as one: {_span(answer, *found.worst_case)} points"
    if not found.can_reach_alpha:
        units = "clusters" if found.clustered else "pairs"
        yield (
            f"The arms differ in {found.informative_clusters} of the {units}; "
            f"p cannot reach {found.alpha:g} with fewer than {least_clusters_to_differ(found.alpha)}."
        )


def _claims(answer: Answer) -> Iterator[str]:
    (first, second), points = answer.names, margin(answer)
    better, worse = ("higher", "lower") if isinstance(answer.measure, Scores) else ("better", "worse")
    claims = {
        "superiority": f"{first} is {better} than {second}",
        "non_inferiority": f"{first} is less than {points} {worse} than {second}",
        "equivalence": f"{first} is within {points} of {second}",
    }
    for claim, verdict in answer.verdicts.items():
        yield f"  {verdict:12}  {claims[claim]}"
        if claim in answer.lost_at:
            yield f"  {'':12}  {descriptions.lost_at(answer.lost_at[claim], 'clusters')}"
    found = answer.comparison
    if found.n and found.p > found.alpha and answer.verdicts.get("non_inferiority") != "pass":
        yield ""
        yield f'The rule "p > {found.alpha:g}" would pass this as a tie, but it does not show one.'


def _gaps(answer: Answer) -> Iterator[str]:
    first = answer.names[0]
    if answer.filled:
        yield f"Missing results, left out of the estimates: {per_arm(answer.missing)}"
        for gap in answer.missing[:_GAPS_SHOWN]:
            pair = ", ".join(f"{key}={value}" for key, value in gap.pair.items())
            error = next((" ".join(message.split()) for at, message in answer.errors if at == gap), "")
            cut = "..." * (len(error) > _MESSAGE_SHOWN)
            yield f"  {gap.arm} has none for {pair}" + (error and f": {error[:_MESSAGE_SHOWN]}{cut}")
        if len(answer.missing) > _GAPS_SHOWN:
            yield f"  and {len(answer.missing) - _GAPS_SHOWN:,} more, which --json lists"
        if answer.errors and not all(arm.file.harness for arm in answer.arms):
            yield "If the table's error column describes wrong answers instead, rename it."
        yield "A verdict above stands only if it holds with them filled in both ways:"
        for way, found in zip(("against", "for"), answer.filled, strict=True):
            yield f"  all {way} {first}: {_gap(answer, found)}, {_p(found.p)}"
    if failed := answer.blocked_as_failed:
        yield f"Blocked steps, left out: {per_arm(answer.blocked)}"
        yield f"  scored as failures: {_gap(answer, failed)}, {_p(failed.p)}"
        yield "A verdict above stands only if it holds both ways."
    if answer.rerolled:
        yield f"Re-rolled steps, where a reply was given up and another bought: {per_arm(answer.rerolled)}"
        yield "A verdict above stands only if it holds however those went."


def _gap(answer: Answer, found: Comparison) -> str:
    if found.difference is None:
        return "no pairs"
    gap = amount(answer, found.difference, "+") + unit(answer)
    if found.low is None or found.high is None:
        return gap
    return f"{gap} (95% interval {_span(answer, found.low, found.high)})"


def _span(answer: Answer, low: float, high: float) -> str:
    return f"{amount(answer, low, '+')} to {amount(answer, high, '+')}"


def _p(p: float) -> str:
    return f"p = {p:.4f}" if p >= 0.0001 else "p < 0.0001"
