"""graftbench alone, as the work grows. The reader plays the model, and its time is included."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import Cost, brief, graftbench
from benchmarks.results import Row

SINGLE_EDIT_BRIEFS = ("Main", "F", "G", "H", "I", "J", "L", "N", "Q", "R", "U")
GIGABYTE = 1000


def scale(folder: Path) -> Iterator[Row]:
    small, large = _three_commands(folder, "small"), _three_commands(folder, "large", "--size", "tenfold")
    for command in small:
        wall, cpu = large[command].seconds / small[command].seconds, large[command].cpu / small[command].cpu
        yield Row(f"{command}, {_steps(small['run']):,} steps", _spent(small[command]))
        yield Row(
            f"{command}, {_steps(large['run']):,} steps",
            f"{_spent(large[command])}; {wall:.1f}x ({cpu:.1f}x)",
            target="12x, under 1 GB",
            met=max(wall, cpu) <= 12 and large[command].megabytes < GIGABYTE,
        )


def journal(folder: Path) -> Iterator[Row]:
    per_step = []
    for size in ("short", "long"):
        steps = _steps(_rehearse(brief("turns"), folder / size, "--size", size))
        per_step.append(sum(file.stat().st_size for file in (folder / size / "journal").iterdir()) / steps)
    short, long = per_step
    yield Row("Journal, 20 turns of history", f"{short:,.0f} bytes a step")
    # The same allowance as for time: ten times the length in at most twelve times the bytes.
    yield Row("Journal, 200 turns", f"{long:,.0f} bytes a step", target="linear", met=long <= 1.2 * short)


def reproduce(folder: Path) -> Iterator[Row]:
    cost = graftbench("reproduce", "X", "--out", "X", folder=folder)
    yield Row("reproduce X", _spent(cost), target="under 15 s", met=cost.seconds < 15)


def series(folder: Path) -> Iterator[Row]:
    costs = [graftbench("reproduce", name, "--out", name, folder=folder) for name in SINGLE_EDIT_BRIEFS]
    steps = sum(_lines(folder / name / "grades.jsonl") for name in SINGLE_EDIT_BRIEFS)
    seconds, megabytes = sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs)
    yield Row(
        f"Single-edit studies, {steps:,} steps",
        _spent(Cost(seconds, sum(cost.cpu for cost in costs), megabytes, "")),
        target="under 600 s and 1 GB",
        met=seconds < 600 and megabytes < GIGABYTE,
    )


def _three_commands(folder: Path, name: str, *options: str) -> dict[str, Cost]:
    costs = {"run": _rehearse(brief("scale"), folder / name, *options)}
    return costs | {command: graftbench(command, name, folder=folder) for command in ("regrade", "analyze")}


def _rehearse(study: Path | str, out: Path, *options: str) -> Cost:
    return graftbench("run", study, "--model", "reader", "--out", out, "--json", *options, folder=out.parent)


def _steps(run: Cost) -> int:
    return int(json.loads(run.output)["steps"])


def _lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def _spent(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s ({cost.cpu:.1f} CPU), {cost.megabytes:.0f} MB"
