"""A run from start to grades: calibrate the judges, buy the edits, judge them."""

import asyncio
import errno
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from graftbench.core.chat import Request
from graftbench.core.errors import CheckFailed, GraftbenchError, InputError, Unfinished
from graftbench.grading import Grades, grade_run
from graftbench.grading.judged import (
    Question,
    calibration_questions,
    failed_calibration,
    judgement_rows,
    judges_of,
    pair_questions,
)
from graftbench.grading.replay import Questions, episode_of
from graftbench.grading.saved import save_grades
from graftbench.records.ledger import Ledger
from graftbench.records.store import Run
from graftbench.runner.agents.steps import AgentSteps
from graftbench.runner.budget import Budget
from graftbench.runner.cell_runner import CellRunner
from graftbench.runner.delivery import DELIVERIES, Delivery
from graftbench.runner.folder import open_run_folder
from graftbench.runner.interrupts import on_interrupt
from graftbench.runner.observer import Observer
from graftbench.runner.options import Execution
from graftbench.runner.preflight import Proposal
from graftbench.runner.upgrading import NOTICE, as_begun
from graftbench.study.cells import Cell
from graftbench.study.files.text import display_path
from graftbench.study.lab import Grader


@dataclass(frozen=True)
class RunResult:
    run: Run
    grades: Grades
    """Of the whole run, whatever the shard."""
    replies: int
    """Bought this time."""
    spent: float | None
    """In dollars over all resumes; None if unknown."""
    stopped: GraftbenchError | None
    """Why the run is not finished. `Interrupted` if the user asked."""
    ledger_entry: Path | None
    """The file that was added to the lab's ledger, if a model replied."""


class Interrupted(Unfinished):
    """By Ctrl-C, SIGTERM or SIGHUP."""


def execute(proposal: Proposal, out: Path | None, execution: Execution, observer: Observer) -> RunResult:
    """Raises what is refused before any call; a run that stops early is graded, and says why."""
    shard, path, asked = execution.shard, out or proposal.default_folder, proposal
    if out or not proposal.manifest.is_free:  # A rehearsal in a folder of our choosing is simply made anew.
        proposal = as_begun(asked, path)
    loaded = proposal.loaded
    folder = open_run_folder(path, proposal.manifest, loaded.study, proposal.tasks, shard, ours=out is None)
    try:
        with folder as (run, past):
            if proposal is not asked:
                observer.warn(NOTICE)
            delivery = DELIVERIES[execution.delivery](run, execution.concurrency)
            budget = Budget(execution.budget, shard, past.spending)
            ledger = Ledger.of(loaded.lab, loaded.study.name)
            agents = AgentSteps(run, loaded.lab.root, observer)
            runner = CellRunner(run, past, shard, delivery, budget, ledger, observer, agents)
            stages = _stages(runner, run, shard.select(run.study, run.cells), loaded.graders)
            asyncio.run(_until_interrupted(stages, runner, delivery, agents, observer))
            grades = grade_run(run, loaded.graders)
            stopped = runner.stopped or runner.outage
            try:
                save_grades(run, grades)
            except InputError as error:
                stopped = stopped or Unfinished(f"{error} Make room, and run the same command to resume.")
    except OSError as error:
        problem = f"{display_path(path)} cannot be written ({error.strerror})"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Unfinished(f"{problem}; make room, and run the same command to resume.") from None
        raise InputError(f"{problem}; choose another folder with --out.") from None
    return RunResult(run, grades, runner.replies, past.spending.known, stopped, runner.ledger_entry)


async def _until_interrupted(
    stages: Awaitable[None], runner: CellRunner, delivery: Delivery, agents: AgentSteps, observer: Observer
) -> None:
    def interrupt() -> None:
        runner.stop(Interrupted("Interrupted; the same command resumes the run."))
        observer.warn("Stopping once the calls in flight have landed. Press Ctrl-C again to give them up.")

    task = asyncio.ensure_future(stages)
    with on_interrupt(interrupt, task.cancel):
        try:
            async with aclosing(delivery), aclosing(agents):
                await task
        except asyncio.CancelledError:
            if not runner.stopped:
                raise
        finally:
            runner.close()


async def _stages(runner: CellRunner, run: Run, cells: list[Cell], graders: Mapping[str, Grader]) -> None:
    judges = judges_of(run) if cells else ()
    for judge in judges:
        probes = calibration_questions(run, judge)
        if not await _ask(runner, run, f"Calibrating {judge}", probes):
            return
        if judge == judges[0] and (failure := _shortfall(run, judge, probes)):
            advice = f"choose another with --role {judge}=MODEL"
            runner.stop(CheckFailed(f"{failure}, so no edit was bought; {advice}."))
            return
    await runner.finish("Editing", cells, partial(episode_of, run))
    if judges and not runner.stopped:
        await _ask(runner, run, "Judging", pair_questions(run, cells, run.outcomes(cells), graders))


async def _ask(runner: CellRunner, run: Run, stage: str, questions: Iterable[Question]) -> bool:
    questions = list(questions)
    # A cell's questions are numbered by call, so it waits until all its edits are in.
    waiting = {question.cell for question in questions if question.subject == "unfinished"}
    requests: defaultdict[Cell, list[Request]] = defaultdict(list)
    for question in questions:
        if question.cell not in waiting and (both_orders := question.requests(run)):
            requests[question.cell] += both_orders
    return await runner.finish(stage, list(requests), lambda cell: Questions(requests[cell]))


def _shortfall(run: Run, judge: str, probes: list[Question]) -> str | None:
    histories = {history.cell: history for history in run.read({probe.cell for probe in probes})}
    rows = judgement_rows(run, probes, histories)
    return failed_calibration(run.brief.judging, judge, rows) if run.brief.judging else None
