"""What each arm came to overall: its outcomes, and what it spent."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from graftbench.analysis.calls import calls_of
from graftbench.analysis.estimates import rate_of
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.model import ArmSummary, Row, Spending
from graftbench.analysis.units import Sampler
from graftbench.grading.facts import Served, reused_cells
from graftbench.study.briefs.claims import Measure
from graftbench.study.briefs.metrics import OUTCOMES
from graftbench.study.cells import Cell

_SPENT = ("tokens", "input_tokens", "output_tokens", "cost", "seconds")


def summaries_of(grid: Grid, served: Sequence[Served]) -> tuple[ArmSummary, ...]:
    return tuple(
        _summary(grid, selection, served) for selection in grid.selections(Measure()) if selection.rows
    )


def spending_of(rows: Sequence[Row], served: Sequence[Served]) -> Spending:
    """Of steps and judgements together."""
    reused = reused_cells(rows)
    return Spending(
        paid=_sum((row for row in rows if not row.get("reused")), "cost"),
        saved=_sum((row for row in rows if row.get("reused")), "cost"),
        reused=reused,
        cells=len(set(map(Cell.of, rows))),
        batched=sum(each.batched for each in served),
    )


def _summary(grid: Grid, selection: Selection, served: Sequence[Served]) -> ArmSummary:
    rows = selection.rows
    outcomes: dict[str, list[int]] = defaultdict(list, {outcome: [] for outcome in OUTCOMES})
    for index in rows:
        outcomes[grid.rows[index]["outcome"]].append(index)
    tasks = [unit for unit in Sampler(grid, Measure(per="task")).units(rows) if unit.state == "done"]
    solved = sum(bool(task.value) for task in tasks)
    finished = {key: _total(grid, (row for task in tasks for row in task.rows), key) for key in _SPENT}
    declared = selection.strands[0].column.condition.arm.declared()
    return ArmSummary(
        group=selection.group,
        rate=rate_of(grid, Sampler(grid, Measure()).units(rows), Measure()),
        outcomes={outcome: found for outcome, found in outcomes.items() if found},
        tasks=len(tasks),
        solved_tasks=solved,
        total={key: _total(grid, rows, key) for key in _SPENT},
        per_solved_task={
            key: spent / solved if solved and spent is not None else None for key, spent in finished.items()
        },
        calls=calls_of(selection.group, [grid.rows[index] for index in rows], served),
        setup={key: value for key, value in declared.items() if key in ("model", "settings", "agent")},
    )


def _total(grid: Grid, rows: Iterable[int], key: str) -> float | None:
    return _sum((grid.rows[index] for index in rows), key)


def _sum(rows: Iterable[Row], key: str) -> float | None:
    """Unknown if any step that called a model does not say."""
    values = [row[key] for row in rows if row["calls"]]
    return None if None in values else math.fsum(values)
