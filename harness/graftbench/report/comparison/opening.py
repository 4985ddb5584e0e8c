"""What a comparison shows, how sure that is and what to do next, for someone who knows no statistics."""

from collections.abc import Iterator

from graftbench.analysis.compare import Answer
from graftbench.analysis.measures import Scores
from graftbench.core.phrasing import counted
from graftbench.core.stats.power import LARGEST
from graftbench.core.stats.rates import Rate
from graftbench.report.comparison.amounts import amount, margin, number, per_arm, unit

_FEW = 20
_SMALL = 0.05


def opening(answer: Answer) -> list[str]:
    """Paragraphs."""
    if not answer.comparison.n:
        cure = "run the errors again" if answer.errors else "check --pair-by"
        return [f"No pair has a result for both arms; {cure}.", *_left_out(answer)]
    finding = [_headline(answer), _levels(answer), *_sureness(answer), *_within_margin(answer)]
    return list(filter(None, map(" ".join, (finding, _left_out(answer), _advice(answer)))))


def _headline(answer: Answer) -> str:
    (first, second), found = answer.names, answer.comparison
    numeric = isinstance(answer.measure, Scores)
    if answer.leader:
        other = second if answer.leader == first else first
        sure = "probably " if (found.low or 0) < 0 < (found.high or 0) else ""
        return f"{answer.leader} {sure}{'scores higher' if numeric else 'does better'} than {other}."
    if answer.verdicts.get("equivalence") == "pass":
        return f"{first} and {second} do about equally well."
    if found.p <= found.alpha and found.difference:
        ahead = first if found.difference > 0 else second
        return f"Not settled: {ahead} is ahead, but the missing or doubtful results could change that."
    wins = "scores higher" if numeric else "is better"
    return f"Not settled: these results do not show whether {first} or {second} {wins}."


def _levels(answer: Answer) -> str:
    (first, second), (one, other), found = answer.names, answer.levels, answer.comparison
    cases = counted(answer.tasks, "task")
    if found.n > answer.tasks:
        cases = f"{found.n:,} tries at {cases}"
    if isinstance(one, Rate) and isinstance(other, Rate):
        return f"Of {cases}, {first} solved {one.successes:,} and {second} solved {other.successes:,}."
    means = [number(level.mean) for level in answer.levels if not isinstance(level, Rate)]
    return f"Over {cases}, {first} averages {means[0]} and {second} averages {means[1]}."


def _sureness(answer: Answer) -> Iterator[str]:
    found, first = answer.comparison, answer.names[0]
    if found.difference and amount(answer, abs(found.difference)) != "0.0":
        likely = "is unlikely to be chance" if found.p <= found.alpha else "could be chance"
        yield f"A gap of {amount(answer, abs(found.difference))}{unit(answer)} {likely} here."
    if found.low is None or found.high is None:
        yield "The gap does not vary from task to task, so its range cannot be estimated."
        return
    low, high = (amount(answer, abs(end)) for end in (found.low, found.high))
    if found.low > 0:
        span = f"{low} to {high}{unit(answer)} ahead"
    elif found.high < 0:
        span = f"{high} to {low}{unit(answer)} behind"
    else:
        span = f"anywhere from {low}{unit(answer)} behind to {high} ahead"
    # The test and the interval are different methods, and near the line they can disagree.
    close = (found.low > 0 or found.high < 0) != (found.p <= found.alpha)
    yield from ["It is a close call."] * close
    yield f"On more tasks like these, {first} would probably be {span}."
    if found.clusters > answer.tasks:
        yield "That takes tries at the same task to be independent, which they seldom are."


def _within_margin(answer: Answer) -> Iterator[str]:
    (first, second), verdicts = answer.names, answer.verdicts
    if verdicts.get("equivalence") == "pass":
        yield f"The gap is within your margin of {margin(answer)}."
    elif "non_inferiority" in verdicts:
        yield {
            "pass": f"{first} is not behind {second} by as much as your margin of {margin(answer)}.",
            "fail": f"{first} is behind by more than your margin of {margin(answer)}.",
            "inconclusive": f"{first} might be behind by more than your margin of {margin(answer)}.",
        }[verdicts["non_inferiority"]]


def _left_out(answer: Answer) -> Iterator[str]:
    if answer.errors:
        count, whose = counted(len(answer.errors), "error row"), per_arm(gap for gap, _ in answer.errors)
        yield f"Left out, and not counted as wrong: {count} ({whose})."
    errors = {(gap.arm, *gap.pair.values()) for gap, _ in answer.errors}
    if absent := [gap for gap in answer.missing if (gap.arm, *gap.pair.values()) not in errors]:
        yield f"Left out: {counted(len(absent), 'missing result')} ({per_arm(absent)})."
    if answer.missing and answer.leader:
        yield f"{answer.leader} stays ahead whatever the missing results would have been."


def _advice(answer: Answer) -> Iterator[str]:
    found = answer.comparison
    if answer.leader or answer.verdicts.get("equivalence") == "pass":
        if isinstance(answer.measure, Scores) and found.clusters < _FEW:
            yield f"With under {_FEW} independent tasks the test is only approximate; add more to be sure."
        return
    if found.p <= found.alpha:
        yield "Next: run the missing or doubtful results again."
        return
    if answer.verdicts.get("non_inferiority") == "pass":
        return
    reach = max(-found.low, found.high) if found.low is not None and found.high is not None else 1
    if answer.margin is None and unit(answer) and reach < _SMALL and not answer.missing:
        yield "Next: any gap is small, so give the largest that would not matter as --margin POINTS."
        return
    needed = answer.measure.clusters_to_show(found)
    what = (
        "tasks" if list(answer.cluster_by) in ([], ["task"]) else f"values of {', '.join(answer.cluster_by)}"
    )
    if answer.filled and any(extreme.p <= extreme.alpha for extreme in answer.filled):
        yield "Next: run the missing results again, since they could settle it."
    elif needed and found.clusters < needed <= LARGEST:
        enough = f"about {_rounded_up(needed):,} {what} in all"
        yield f"Next: if the gap is real and this large, {enough} would probably show it."
    else:
        yield f"Next: add more {what}; repeats of the same ones add little."
    if answer.margin is None:
        example = (
            "5 asks whether they are within 5 points" if unit(answer) else "X asks whether they are within X"
        )
        yield f"This is not yet a tie either: --margin {example}."


def _rounded_up(count: int) -> int:
    step = int(10 ** max(0, len(str(count)) - 2))
    return -(-count // step) * step
