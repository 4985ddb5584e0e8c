"""A run's stages: calibrate the judges, buy the edits, judge them."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from graftbench.core.chat import Request
from graftbench.core.errors import CheckFailed
from graftbench.grading.judged import (
    Question,
    calibration_questions,
    failed_calibration,
    judgement_rows,
    judges_of,
    pair_questions,
)
from graftbench.grading.replay import Dialogue, Questions, episode_of
from graftbench.records.store import Run
from graftbench.runner.cell_runner import CellRunner
from graftbench.study.cells import Cell
from graftbench.study.lab import Grader

EDITING = "Editing"

Finish: TypeAlias = Callable[[str, Sequence[Cell], Callable[[Cell], Dialogue]], Awaitable[bool]]
"""Works through one stage's cells, and says whether all are now done."""


async def run_stages(
    finish: Finish, runner: CellRunner, run: Run, cells: list[Cell], graders: Mapping[str, Grader]
) -> None:
    judges = judges_of(run) if cells else ()
    for judge in judges:
        probes = calibration_questions(run, judge)
        if not await _ask(finish, run, f"Calibrating {judge}", probes):
            return
        if judge == judges[0] and (failure := _shortfall(run, judge, probes)):
            advice = f"choose another with --role {judge}=MODEL"
            runner.stop(CheckFailed(f"{failure}, so no edit was bought; {advice}."))
            return
    await finish(EDITING, cells, partial(episode_of, run))
    if judges and not runner.stopped:
        await _ask(finish, run, "Judging", pair_questions(run, cells, run.outcomes(cells), graders))


async def _ask(finish: Finish, run: Run, stage: str, questions: Iterable[Question]) -> bool:
    questions = list(questions)
    # A cell's questions are numbered by call, so it waits until all its edits are in.
    waiting = {question.cell for question in questions if question.subject == "unfinished"}
    requests: defaultdict[Cell, list[Request]] = defaultdict(list)
    for question in questions:
        if question.cell not in waiting and (both_orders := question.requests(run)):
            requests[question.cell] += both_orders
    return await finish(stage, list(requests), lambda cell: Questions(requests[cell]))


def _shortfall(run: Run, judge: str, probes: list[Question]) -> str | None:
    histories = {history.cell: history for history in run.read({probe.cell for probe in probes})}
    rows = judgement_rows(run, probes, histories)
    return failed_calibration(run.brief.judging, judge, rows) if run.brief.judging else None
