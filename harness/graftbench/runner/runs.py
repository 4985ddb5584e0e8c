"""The runs of one command, under one budget. One that is refused or stops holds up no other."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from graftbench.core.errors import GraftbenchError, Unfinished
from graftbench.grading.reuse import Stock
from graftbench.runner.budget import Budget, Spending
from graftbench.runner.delivery import COLLECTING, DELIVERIES
from graftbench.runner.interrupts import on_interrupt
from graftbench.runner.job import Job, RunResult
from graftbench.runner.observer import Observer
from graftbench.runner.options import Execution
from graftbench.runner.preflight import Proposal
from graftbench.runner.progress import SharedProgress
from graftbench.runner.sharing import Sharing, warning_of


class Interrupted(Unfinished):
    """By Ctrl-C, SIGTERM or SIGHUP."""


def execute(proposal: Proposal, out: Path | None, execution: Execution, observer: Observer) -> RunResult:
    """Raises what is refused before any call; a run that stops early is graded, and says why."""
    (result,) = execute_all([(proposal, out)], execution, observer)
    if isinstance(result, GraftbenchError):
        raise result
    return result


def execute_all(
    orders: Sequence[tuple[Proposal, Path | None]], execution: Execution, observer: Observer
) -> list[RunResult | GraftbenchError]:
    """Each is a run and its --out. Every folder is opened first, so that the budget counts them all."""
    kind, spending = DELIVERIES[execution.delivery], Spending()
    progress = SharedProgress(observer, spending) if len(orders) > 1 else None
    results: dict[int, RunResult | GraftbenchError] = {}
    jobs: dict[int, Job] = {}
    with ExitStack() as locks:
        for number, (proposal, out) in enumerate(orders):
            study = proposal.manifest.study
            own = progress.part(study) if progress else observer
            try:
                kind.check(proposal)
                job = jobs[number] = Job(proposal, out, execution.shard, own, locks)
            except GraftbenchError as error:
                results[number] = error
                if progress:
                    own.warn(str(error))
                continue
            spending.include(job.past.spending)
            if progress:
                progress.expect(study, len(job.past.done.intersection(job.cells)), len(job.cells))
        _look_for_shared_cells(list(jobs.values()), execution, observer)
        if kind.in_waves and (sentence := _waves_in_words(list(jobs.values()))):
            observer.waiting(sentence)
        if not kind.in_waves and any(job.past.batches for job in jobs.values()):
            kind = COLLECTING
        interruption = None
        for group in [list(jobs)] if kind.in_waves and jobs else [[number] for number in jobs]:
            if interruption:
                results |= dict.fromkeys(group, interruption)
                continue
            together = [jobs[number] for number in group]
            deliveries = kind.for_runs([job.run for job in together], execution.concurrency)
            budget = Budget(execution.budget, execution.shard, spending)
            for job, delivery in zip(together, deliveries, strict=True):
                job.prepare(delivery, budget)
            if progress:
                progress.turn_to([job.run.manifest.study for job in together])
            interruption = asyncio.run(_until_interrupted(together, observer))
            results |= {number: jobs[number].result() for number in group}
    return [results[number] for number in range(len(orders))]


def _waves_in_words(jobs: Sequence[Job]) -> str:
    from graftbench.planning.waves import least_waves, waves_sentence

    def waves(job: Job) -> int:
        due = [cell for cell in job.cells if cell not in job.past.done]
        behind = min((job.past.begun[c].bought if c in job.past.begun else 0 for c in due), default=0)
        return max(least_waves(job.run.study, due, job.run.manifest.models_by_key) - behind, 0)

    return waves_sentence(max(map(waves, jobs), default=0))


def _look_for_shared_cells(jobs: Sequence[Job], execution: Execution, observer: Observer) -> None:
    copies = execution.reuse == "copy"
    if not copies and (execution.reuse == "ignore" or all(job.run.manifest.is_free for job in jobs)):
        return
    # A run that cannot be read matters only to someone who meant to copy from it.
    stock = Stock((job.run.path for job in jobs), (observer if copies else Observer()).warn)
    runs: list[Sharing] = []
    for job in jobs:
        runs.append(Sharing(job.run, job.past, job.cells, stock, tuple(runs)))
        job.sharing = runs[-1] if copies else None
    if not copies and (warning := warning_of(runs)):
        observer.warn(warning)


async def _until_interrupted(jobs: Sequence[Job], observer: Observer) -> Interrupted | None:
    interruption = None

    def interrupt() -> None:
        nonlocal interruption
        interruption = Interrupted("Interrupted; the same command resumes the run.")
        for job in jobs:
            job.stop(interruption)
        observer.warn("Stopping once the calls in flight have landed. Press Ctrl-C again to give them up.")

    tasks = [asyncio.ensure_future(job.work()) for job in jobs]
    with on_interrupt(interrupt, lambda: [task.cancel() for task in tasks]):
        # Even after a bug of ours in one run, the others' calls in flight are paid for and must land.
        for result in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(result, Exception):
                raise result
    return interruption
