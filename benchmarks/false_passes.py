"""How often an arm that is worse by the whole margin is passed as non-inferior.

    python -m benchmarks.false_passes

Steps of a task are drawn from a Dirichlet-multinomial, so that any two have the same correlation. The table
in docs/explanation/statistics.md is this script's output. It takes a few minutes on one core.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from graftbench.core.stats.clusters import design_of
from graftbench.core.stats.normal import ALPHA, critical
from graftbench.core.stats.paired import tango_z

SEED, DRAWS, CORRELATION = 13, 10_000, 0.2
TASKS = (12, 20, 50, 99, 100, 200, 400)
STEPS = (4, 12, 36)
TRUTHS = ((0.01, 0.0), (0.02, 0.0), (0.05, 0.0), (0.1, 0.0), (0.05, 0.05))
"""The margin, and the chance that the first arm alone solves a step. The other's is higher by the margin."""

Task = tuple[int, int, int]
"""Steps won, steps lost, and all steps."""


class Study(NamedTuple):
    """The counts of each task. With no step blocked, the first arm is truly worse by the margin."""

    plain: list[Task]
    losses_blocked: list[Task]
    """Half of the first arm's losses were blocked steps, and are left out. Scored 0, this is `plain`."""
    control_blocked: list[Task]
    """The control also blocked steps that the first arm solved, scored 0. Left out, this is `plain`."""


class FalsePasses(NamedTuple):
    """Shares of the studies."""

    ours: float
    no_floor: float
    blocked: float
    """The higher of the two kinds of study with blocked steps."""
    blocked_left_out: float


def studies(tasks: int, steps: int, margin: float, wins: float, draws: int) -> Iterator[Study]:
    random = np.random.default_rng([SEED, tasks, steps, round(100 * margin), round(100 * wins)])
    chances = np.array([wins, wins + margin, 1 - 2 * wins - margin])
    weights = random.gamma(chances * (1 / CORRELATION - 1), size=(draws, tasks, 3))
    drawn = random.multinomial(steps, weights / weights.sum(axis=2, keepdims=True))
    won, lost = drawn[..., 0], drawn[..., 1]
    hidden, extra = random.binomial(lost, 0.5), random.binomial(steps, margin, size=lost.shape)
    n = np.full_like(lost, steps)
    kinds = (won, lost, n), (won, lost - hidden, n - hidden), (won + extra, lost, n + extra)
    for draw in range(draws):
        yield Study(*(list(zip(*(part[draw].tolist() for part in kind), strict=True)) for kind in kinds))


def passes(tasks: list[Task], margin: float, icc_floor: float | None = None) -> bool:
    """`non_inferiority(compare_pairs(tasks), margin) == "pass"`, without the p-value that it does not use."""
    b, c, n = map(sum, zip(*tasks, strict=True))
    if tango_z(b, c, n, -margin) <= critical(ALPHA):  # A design effect only widens the interval.
        return False
    effect = design_of([(won - lost, size) for won, lost, size in tasks if size], b + c, icc_floor).effect
    return tango_z(b / effect, c / effect, n / effect, -margin) > critical(ALPHA)


def false_passes(tasks: int, steps: int, margin: float, wins: float, draws: int = DRAWS) -> FalsePasses:
    ours = no_floor = left_out = own_blocked = control_blocked = 0
    for study in studies(tasks, steps, margin, wins, draws):
        plain, flattered = passes(study.plain, margin), passes(study.losses_blocked, margin)
        ours += plain
        no_floor += passes(study.plain, margin, icc_floor=0)
        left_out += flattered
        own_blocked += flattered and plain
        control_blocked += plain and passes(study.control_blocked, margin)
    return FalsePasses(*(n / draws for n in (ours, no_floor, max(own_blocked, control_blocked), left_out)))


def main() -> None:
    print("| Tasks | Our rule | With no floor | Blocked steps, our rule | Blocked steps left out |")
    print("|--:|--:|--:|--:|--:|")
    for tasks in TASKS:
        found = [false_passes(tasks, steps, *truth) for steps, truth in product(STEPS, TRUTHS)]
        worst = (f"{max(column):.1%}" for column in zip(*found, strict=True))
        print(f"| {tasks} | {' | '.join(worst)} |", flush=True)


if __name__ == "__main__":
    main()
