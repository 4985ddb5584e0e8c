"""The standard grade, and how well a memo was kept, by substring tests on its state after each step.

The last step's `data` lists the values to `recall`, and those that were `retracted`.
"""

from collections.abc import Sequence
from itertools import pairwise

from graftbench import Json, Outcome, Task

from . import standard

grade = standard.grade


def review(task: Task, outcomes: Sequence[Outcome]) -> standard.Metrics:
    metrics = standard.review(task, outcomes)
    memos = {o.step: [note["text"] for note in o.facts["memo"]] for o in outcomes if "memo" in o.facts}
    if not memos:
        return metrics
    final, data = memos[max(memos)], task.steps[-1].data
    recall, retracted = _values(data.get("recall", [])), _values(data.get("retracted", []))
    recalled = sum(_holds(final, value) for value in recall)
    drops = sum(_dropped(value, list(memos.values())) for value in recall)
    for value in retracted:
        # It has to be kept until the step that retracts it, which is the last to mention it.
        end = max((n for n, step in enumerate(task.steps, 1) if value in step.instruction), default=0)
        drops += _dropped(value, [memo for number, memo in memos.items() if number < end])
    return metrics | {
        "memo_recall": recalled / len(recall) if recall else None,
        "memo_recalled": recalled,
        "memo_retraction_ok": not any(_holds(final, value) for value in retracted) if retracted else None,
        "memo_noise": sum(not any(value in note for value in recall + retracted) for note in final),
        "memo_drops": drops,
        "memo_calls": sum(outcome.facts.get("memo_calls", 0) for outcome in outcomes),
    }


def _values(listed: Json) -> list[str]:
    return [listed] if isinstance(listed, str) else list(listed)


def _holds(memo: Sequence[str], value: str) -> bool:
    return any(value in note for note in memo)


def _dropped(value: str, memos: Sequence[Sequence[str]]) -> bool:
    return any(_holds(earlier, value) and not _holds(later, value) for earlier, later in pairwise(memos))
