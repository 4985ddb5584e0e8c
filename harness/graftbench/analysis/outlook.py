"""How many tasks would settle what is open, if the rates that were observed are the true ones.

A claim is settled by a pass or by a fail. Checks are taken as independent, as `plan` takes them.
"""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Check, GateResult, Outlook, Row
from graftbench.core.stats import power
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.study.briefs.claims import Claim, proportion

LEAST_DISCORDANCE = 0.05
"""A small run in which two arms never disagreed does not show that they never will."""


class Chances(NamedTuple):
    passing: float
    failing: float


Forecast: TypeAlias = Callable[[float], Chances]
"""With so many times the tasks that ran."""

_KEPT = {"pass": Chances(1, 0), "fail": Chances(0, 1), "inconclusive": Chances(0, 0)}


def outlook_of(grid: Grid, results: Sequence[GateResult], model: str | None) -> Outlook | None:
    """Of results that must all pass. None if they have a verdict, or more tasks could not give them one."""
    unsettled = [result for result in results if result.verdict == "inconclusive"]
    if not unsettled or any(result.verdict == "fail" for result in results):
        return None
    if not all(map(_wants_tasks, unsettled)):
        return None
    rows = [row for result in unsettled for check in _open_checks(result) for row in check.rows]
    sections = tuple(dict.fromkeys(grid.rows[row]["section"] for row in rows))
    ran = [row for row in grid.rows if row["section"] in sections and model in (None, row["model"])]
    tasks = len({(row["section"], row["task"]) for row in ran})
    sessions = {(row["section"], row["task"]) for row in ran if row["step"] > 1}
    forecast = _joined([_forecast(grid.brief.alpha, result) for result in unsettled], needs_all=True)
    needed = power.size_for(lambda size: sum(forecast(size / tasks)) if size > tasks else 0)
    judged = [row for row in grid.judgements if row["stage"] == "pair" and model in (None, row["model"])]
    return Outlook(
        names=tuple(result.name for result in unsettled),
        sections=sections,
        noun="editing session" if len(sessions) == tasks else "task",
        tasks=tasks,
        needed=needed,
        cost_per_task=_per_task([*ran, *judged], "cost", tasks),
        tokens_per_task=_per_task([*ran, *judged], "tokens", tasks),
    )


def _per_task(rows: Sequence[Row], key: str, tasks: int) -> float | None:
    """A call whose usage is unknown, as after a context overflow, is taken to be like the rest."""
    spent = [row[key] for row in rows if row["calls"]]
    known = [each for each in spent if each is not None]
    return statistics.fmean(known) * len(spent) / tasks if 2 * len(known) > len(spent) else None


def _wants_tasks(result: GateResult) -> bool:
    """Whether more tasks alone could make an inconclusive result pass."""
    wants = [_wants_tasks(part) for part in result.parts if part.verdict == "inconclusive"]
    wants += [check.cause == "size" for check in result.checks if check.verdict == "inconclusive"]
    return bool(wants) and (any(wants) if result.claim.any else all(wants))


def _open_checks(result: GateResult) -> Iterator[Check]:
    return (check for leaf in result.leaves() for check in leaf.checks if check.cause == "size")


def _forecast(alpha: float, result: GateResult) -> Forecast:
    members = [_forecast(alpha, part) for part in result.parts]
    members += [_check_forecast(alpha, result.claim, check) for check in result.checks]
    return _joined(members, needs_all=not result.claim.any)


def _joined(members: Sequence[Forecast], *, needs_all: bool) -> Forecast:
    """Where one member is enough, only the likeliest counts."""

    def at(growth: float) -> Chances:
        chances = [member(growth) for member in members]
        passing, failing = [c.passing for c in chances], [c.failing for c in chances]
        if needs_all:
            return Chances(math.prod(passing), max(failing, default=0))
        return Chances(max(passing, default=0), math.prod(failing))

    return at


def _check_forecast(alpha: float, claim: Claim, check: Check) -> Forecast:
    found = check.basis.estimate if check.basis else None
    if check.cause != "size" or found is None:
        return lambda _: _KEPT[check.verdict]
    strict = alpha / check.family_size
    if isinstance(found, Rate):
        truth, passes = _rate_truth(claim, found, strict, alpha)
    else:
        truth, passes = _paired_truth(claim, found, strict, alpha)

    def at(growth: float) -> Chances:
        worth = found.n / found.design_effect / found.clusters
        chance = power.clustered_power(truth, int(growth * found.clusters), worth, icc_floor=0)
        return Chances(chance, 0) if passes else Chances(0, chance)

    return at


def _rate_truth(claim: Claim, found: Rate, strict: float, alpha: float) -> tuple[power.Claim, bool]:
    """The test that the observed rate leans to, and whether that is a pass."""
    rate = min(max(found.rate or 0, LEAST_DISCORDANCE / 2), 1 - LEAST_DISCORDANCE / 2)
    bar = proportion(claim.at_least or claim.at_most or 0)
    above = (found.rate or 0) > bar
    if above != (rate > bar) or math.isclose(rate, bar):  # The bar is nearer flawless than that.
        rate = found.rate or 0
    passes = above == (claim.at_least is not None)
    level = strict if passes else alpha
    return power.RateClaim(*((rate, bar) if above else (1 - rate, 1 - bar)), level), passes


def _paired_truth(claim: Claim, found: Comparison, strict: float, alpha: float) -> tuple[power.Claim, bool]:
    """The test that the observed difference leans to, and whether that is a pass."""
    won, lost = found.first_only / found.n, found.second_only / found.n
    extra = max(0, LEAST_DISCORDANCE - won - lost) / 2
    won, lost, margin = won + extra, lost + extra, (claim.margin or 0) / 100
    if claim.claim == "inferior" or (claim.claim == "equivalent" and won > lost):
        won, lost = lost, won
    if claim.claim in ("superior", "inferior"):
        if won - lost > margin / 2:
            return power.PairedClaim("superiority", won, lost, 0, strict), True
        return power.PairedClaim("non_inferiority", lost, won, margin, alpha), False
    if won - lost <= -margin:
        return power.PairedClaim("non_inferiority", lost, won, -margin, alpha), False
    if claim.claim == "equivalent":
        return power.PairedClaim("equivalence", won, lost, margin, strict), True
    return power.PairedClaim("non_inferiority", won, lost, margin, strict), True
