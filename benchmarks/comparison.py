"""graftbench beside inspect-ai, on the same prompts and the same server."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harnesses import Graftbench, Harness, Inspect
from benchmarks.processes import Broken, Cost, brief
from benchmarks.results import Row, times_less
from benchmarks.workloads import Call, Workload, rehearsed, serving

IN_FLIGHT = 32
LATENCY = 0.05
"""Seconds. Enough to keep calls in flight together."""

WIDE, SLOW = 256, 2.0
KILL_AFTER = 576
"""Answered calls, of 768: half of the conversations are over, and the rest are half done."""


class Bought(NamedTuple):
    cost: Cost
    calls: list[Call]
    folder: Path


class Killed(NamedTuple):
    answered: int
    again: int
    """Of the answered calls, those that the resumed run sent again."""
    unanswered: int

    def __str__(self) -> str:
        return f"{self.again} of {self.answered}"


def calls(folder: Path, inspect: Inspect) -> Iterator[Row]:
    workload = rehearsed(brief("calls"), folder)
    ours, theirs = (buy(side, workload, folder) for side in (Graftbench(), inspect))
    yield times_less("2,000 calls, CPU", ours.cost.cpu, theirs.cost.cpu, 6)
    yield Row("  wall time", f"{ours.cost.seconds:.2f} s", f"{theirs.cost.seconds:.2f} s")
    yield Row("  mean request", _requests(ours.calls), _requests(theirs.calls))
    our_peak, their_peak = ours.cost.megabytes, theirs.cost.megabytes
    yield Row(
        "  peak memory", f"{our_peak:.0f} MB", f"{their_peak:.0f} MB", "at most 150 MB", our_peak <= 150
    )
    regraded = Graftbench().regrade(ours.folder), inspect.regrade(theirs.folder)
    yield times_less("Regrade those, CPU", regraded[0].cpu, regraded[1].cpu, 10)


def study(folder: Path, inspect: Inspect) -> Iterator[Row]:
    workload = rehearsed("X", folder)
    sides = Graftbench(), inspect, Graftbench(stream=False), Inspect(inspect.program, ("-M", "stream=true"))
    ours, theirs, ours_whole, theirs_streamed = _medians(
        lambda side: buy(side, workload, folder).cost.cpu, 7, *sides
    )
    yield times_less("Study X's 576 steps, CPU", ours, theirs, 4)
    # By default graftbench streams and inspect-ai does not.
    for work, pair in (
        ("  neither streams", (ours_whole, theirs)),
        ("  both stream", (ours, theirs_streamed)),
    ):
        yield times_less(work, *pair, 4)._replace(target="", met=None)


def startup(folder: Path, inspect: Inspect) -> Iterator[Row]:
    ours, theirs = _medians(lambda side: side.help(folder).seconds, 5, Graftbench(), inspect)
    yield times_less("--help, wall time", ours, theirs, 10)


def throughput(folder: Path, inspect: Inspect) -> Iterator[Row]:
    workload = rehearsed(brief("calls"), folder)
    sides = [buy(side, workload, folder, WIDE, SLOW) for side in (Graftbench(), inspect)]
    ideal = workload.calls * SLOW / WIDE
    ours, theirs = (ideal / _span(side.calls) for side in sides)
    yield Row("256 in flight, share of ideal", f"{ours:.1%}", f"{theirs:.1%}", "at least 85%", ours >= 0.85)
    ours, theirs = (ideal / side.cost.seconds for side in sides)
    yield Row("  with start and grading", f"{ours:.1%}", f"{theirs:.1%}")


def kill(folder: Path, inspect: Inspect) -> Iterator[Row]:
    workload = rehearsed(brief("turns"), folder)
    caching = Inspect(inspect.program, ("--cache",))
    ours, theirs, cached = (
        kill_and_resume(side, workload, folder) for side in (Graftbench(), inspect, caching)
    )
    met = ours.again + ours.unanswered <= IN_FLIGHT
    yield Row("Bought again after SIGKILL", str(ours), str(theirs), "only those in flight", met)
    yield Row("  with its --cache", "", str(cached))


def buy(
    harness: Harness, workload: Workload, parent: Path, in_flight: int = IN_FLIGHT, latency: float = LATENCY
) -> Bought:
    folder = Path(tempfile.mkdtemp(dir=parent))
    with serving(workload, latency) as server:
        cost = harness.start(workload, server, in_flight, folder).wait()
        seen = server.calls()
    if len(seen) != workload.calls:
        raise Broken(f"{len(seen)} scripted calls were made, not {workload.calls}:\n{cost.output[-2000:]}")
    return Bought(cost, seen, folder)


def kill_and_resume(harness: Harness, workload: Workload, parent: Path) -> Killed:
    folder = Path(tempfile.mkdtemp(dir=parent))
    with serving(workload, 0.5) as server:
        process = harness.start(workload, server, IN_FLIGHT, folder)
        try:
            while not process.has_ended() and len(_answered(server.calls())) < KILL_AFTER:
                time.sleep(0.05)
            if process.has_ended():
                raise Broken(f"The run ended before it could be killed:\n{process.wait().output[-2000:]}")
        finally:
            process.kill()
        before = server.calls()
        harness.resume(workload, server, IN_FLIGHT, folder).wait()
        seen = server.calls()
    sent = Counter(call.prompt for call in seen)
    if len(sent) != workload.calls:
        raise Broken(f"After the resume {len(sent)} different calls had been made, not {workload.calls}.")
    answered = _answered(before)
    return Killed(len(answered), sum(sent[call.prompt] > 1 for call in answered), len(before) - len(answered))


def _medians(measure: Callable[[Harness], float], times: int, *sides: Harness) -> list[float]:
    """For short work. The sides take turns, so that a busy moment falls on all."""
    rounds = [[measure(side) for side in sides] for _ in range(times)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def _answered(seen: list[Call]) -> list[Call]:
    return [call for call in seen if call.answered]


def _span(seen: list[Call]) -> float:
    """From the first request to the last reply."""
    return max(call.answered or 0 for call in seen) - seen[0].arrived


def _requests(seen: list[Call]) -> str:
    return f"{sum(call.size for call in seen) / len(seen) / 1000:.1f} KB{', streamed' * seen[0].stream}"
