"""The standard grade, and how well the model kept its own memo. All tests are by substring."""

from collections.abc import Sequence
from itertools import pairwise

from graftbench import Outcome, Task

from . import standard

grade = standard.grade


def review(task: Task, outcomes: Sequence[Outcome]) -> dict[str, bool | float | str | None]:
    metrics = standard.review(task, outcomes)
    memos = [[note["text"] for note in o.facts["memo"]] for o in outcomes if "memo" in o.facts]
    wanted, retracted = (task.steps[-1].data.get(key, ()) for key in ("recall", "retracted"))
    if not memos or not wanted:
        return metrics

    def holds(memo: list[str], value: str) -> bool:
        return any(value in note for note in memo)

    def dropped(value: str, until: int) -> bool:
        return any(holds(a, value) and not holds(b, value) for a, b in pairwise(memos[:until]))

    def snapshots_before_retraction(value: str) -> int:
        """The step that retracts a value is the last to mention it."""
        last = max((n for n, step in enumerate(task.steps, 1) if value in step.instruction), default=0)
        return sum(o.step < last for o in outcomes if "memo" in o.facts)

    recalled = sum(holds(memos[-1], value) for value in wanted)
    return metrics | {
        "recalled": recalled,
        "recall": recalled / len(wanted),
        "retraction": not any(holds(memos[-1], value) for value in retracted) if retracted else None,
        "noise": sum(not any(value in note for value in (*wanted, *retracted)) for note in memos[-1]),
        "drops": sum(dropped(value, len(memos)) for value in wanted)
        + sum(dropped(value, snapshots_before_retraction(value)) for value in retracted),
        "memo_calls": sum(outcome.facts.get("memo_calls", 0) for outcome in outcomes),
    }
