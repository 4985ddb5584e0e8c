"""The judged track: what each judge is asked, and the rows of judgements.jsonl from its stored replies."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from graftbench.core.chat import Request
from graftbench.core.editions import EDITIONS
from graftbench.episode.judging import Pair, Probe, forfeit, judge_requests, pair_of, verdict
from graftbench.episode.tasks import Outcome
from graftbench.episode.votes import vote_in
from graftbench.gateway.attempts import reply_of
from graftbench.grading.steps import Row, grade_step, usage
from graftbench.records.journal.history import CellHistory, Entry
from graftbench.records.journal.packing import RequestHasher
from graftbench.records.store import Run
from graftbench.study.briefs.schema import Judging
from graftbench.study.cells import Cell, plan_pairs
from graftbench.study.lab import Grader


@dataclass(frozen=True)
class Question:
    """A pair of texts for one judge, or the result that makes asking needless."""

    cell: Cell
    step: int
    tags: Mapping[str, str]
    subject: Pair | str
    """Or else win, loss, excluded or unfinished."""
    probe: Probe | None = None

    def requests(self, run: Run) -> list[Request]:
        if isinstance(self.subject, str):
            return []
        both_orders = judge_requests(self.subject, self.cell.judge, run.prompts)
        return [replace(request, step=self.step) for request in both_orders]


def calibration_questions(run: Run, judge: str) -> list[Question]:
    return [Question(Cell.calibration(p.id, judge), 1, {}, p.pair, p) for p in run.study.probes]


def judges_of(run: Run) -> tuple[str, ...]:
    """None are needed unless the run holds the control and another arm."""
    return run.brief.judging.judges if run.brief.judging and plan_pairs(run.study, run.cells) else ()


def pair_questions(
    run: Run, cells: Sequence[Cell], outcomes: Mapping[Cell, Sequence[Outcome]], graders: Mapping[str, Grader]
) -> Iterator[Question]:
    judges = judges_of(run)
    for cell, control in plan_pairs(run.study, cells):
        task, grader = run.index.trimmed(cell), graders[cell.section]
        sides = outcomes.get(cell, ()), outcomes.get(control, ())
        for number, step in enumerate(task.steps, 1):
            if "goal" not in step.data:
                continue
            subject: Pair | str = "unfinished"
            if number <= min(map(len, sides)):
                both = [side[number - 1] for side in sides]
                grades = (grade_step(grader, step, outcome) for outcome in both)
                subject = forfeit(*(bool(g and g.passed) for g in grades)) or pair_of(step, *both)
            tags = {**task.tags, **step.tags}
            yield from (Question(cell._replace(judge=judge), number, tags, subject) for judge in judges)


def judgement_rows(
    run: Run,
    questions: Iterable[Question],
    histories: Mapping[Cell, CellHistory],
    *,
    replay: int | None = None,
) -> list[Row]:
    """With `replay`, replies count only if the judge was shown the texts as they are now."""
    rows = []
    for question in questions:
        cell, probe = question.cell, question.probe
        entries = [e for e in histories[cell].entries if e.step == question.step] if cell in histories else []
        result = _verdict(run, question, [entry for entry in entries if entry.attempt.answered], replay)
        paid = usage(entries)
        rows.append(
            {
                "stage": "calibration" if probe else "pair",
                "judge": cell.judge,
                "judge_model": run.manifest.roles[cell.judge].name,
                "section": cell.section,
                "task": cell.task,
                "step": question.step,
                "arm": cell.arm,
                "variant": cell.variant,
                "model": cell.model,
                "repeat": cell.repeat,
                "tags": dict(question.tags),
                "verdict": result,
                "forfeit": question.subject in ("win", "loss"),
                "kind": probe and probe.kind,
                "expected": probe and probe.expected,
                "correct": result == probe.expected if probe and result != "unfinished" else None,
                **{key: paid[key] for key in ("calls", "tokens", "cost", "seconds")},
            }
        )
    return rows


def failed_calibration(judging: Judging, judge: str, rows: Iterable[Row]) -> str | None:
    """How the judge fell short, once all its calibration pairs are in."""
    own = [row for row in rows if row["stage"] == "calibration" and row["judge"] == judge]
    if not own or any(row["correct"] is None for row in own):
        return None
    asked, right = Counter(row["kind"] for row in own), Counter(row["kind"] for row in own if row["correct"])
    short = [
        f"{right[kind]} of {asked[kind]} {kind} pairs right where {bar} are needed"
        for kind, bar in judging.bars.items()
        if right[kind] < bar
    ]
    return (
        f"{own[0]['judge_model']} failed calibration as {judge}, with {', '.join(short)}" if short else None
    )


def _verdict(run: Run, question: Question, answered: Sequence[Entry], replay: int | None) -> str:
    if isinstance(question.subject, str):
        return question.subject
    stale = replay and [e.request for e in answered] != list(
        map(RequestHasher().hash, question.requests(run))
    )
    if len(answered) < 2 or stale:
        return "unfinished"
    reading = EDITIONS[replay or run.manifest.reading]
    return verdict([vote_in(reply_of(entry.attempt).text, reading) for entry in answered])
