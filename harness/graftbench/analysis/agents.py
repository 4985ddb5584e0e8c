"""What the recording proxy saw of a lab's agents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from graftbench.analysis.model import Row
from graftbench.core.phrasing import counted


def history_alerts(rows: Iterable[Row]) -> Iterator[str]:
    for arm, steps in _agents_steps(rows).items():
        if dropped := sum(row["dropped_tool_calls"] for row in steps):
            made = counted(sum(row["tool_calls"] for row in steps), "tool call")
            first = next(row for row in steps if row["dropped_tool_calls"])
            yield (
                f"Dropped tool calls: the agent of arm {arm} left {dropped:,} of the model's {made}, or "
                f"their results, out of the history that it sent later, first at step {first['step']} of "
                f"task {first['task']}. The model was shown a conversation that did not happen, so this "
                "arm's results measure that defect too."
            )


def agent_warnings(rows: Iterable[Row]) -> Iterator[str]:
    for arm, steps in _agents_steps(rows).items():
        if crashed := [row for row in steps if row["outcome"] == "crashed"]:
            first = crashed[0]
            yield (
                f"The agent of arm {arm} crashed in {len(crashed):,} of {counted(len(steps), 'step')}, first "
                f"at step {first['step']} of task {first['task']} ({first['reason']}). These count as "
                "failed, and the report page shows their standard error."
            )
        if unseen := sum(not row["calls"] and row["outcome"] != "crashed" for row in steps):
            yield (
                f"The agent of arm {arm} made no call through the proxy in {unseen:,} of "
                f"{counted(len(steps), 'step')}. If it reached a model in another way, those calls are not "
                "recorded, priced or audited, and the model may not be the one named here."
            )


def _agents_steps(rows: Iterable[Row]) -> dict[str, list[Row]]:
    steps: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if "dropped_tool_calls" in row:
            steps[row["arm"]].append(row)
    return steps
