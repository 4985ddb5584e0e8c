"""The checks of `verify`, in order. The first that fails names its first bad record and ends them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from graftbench.core.errors import CheckFailed, InputError
from graftbench.core.phrasing import counted
from graftbench.grading import Grades, grade_run
from graftbench.grading.compute import journal_sizes, load_graders
from graftbench.grading.judged import failed_calibration
from graftbench.grading.replay import episode_of, replay
from graftbench.grading.saved import GRADES, JUDGEMENTS, read_grading
from graftbench.grading.saved_checks import compare_labels, compare_rows
from graftbench.grading.steps import name_of
from graftbench.grading.witnessing import Witnessing, check_drawn_tasks, witnessing
from graftbench.records.journal.history import CellHistory
from graftbench.records.journal.outcomes import first_difference
from graftbench.records.store import MANIFEST, Run, standing_of
from graftbench.study.briefs.lock import stored_differences
from graftbench.study.files.text import display_path

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

Status = Literal["ok", "skipped", "failed"]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: list[Check]
    grades: Grades | None
    """As recomputed; None if a check failed before that."""
    witnessing: Witnessing | None
    """None if a check failed before that, or that one did."""

    @property
    def failure(self) -> Check | None:
        return next((check for check in self.checks if check.status == "failed"), None)


class _Skipped(Exception):
    """A check that does not apply to this run."""


def verify(run: Run, trusted: "list[Certificate] | None" = None) -> Verification:
    """Writes nothing. With `trusted`, the lock must have been witnessed under one of those certificates."""
    audit, checks = _Audit(run, trusted), []
    for name, check in audit.checks():
        try:
            checks.append(Check(name, "ok", check()))
        except _Skipped as reason:
            checks.append(Check(name, "skipped", str(reason)))
        except CheckFailed as failure:
            checks.append(Check(name, "failed", str(failure)))
            break
    return Verification(checks, audit.grades, audit.witnessing)


class _Audit:
    """Each check gives what it found, or raises CheckFailed."""

    def __init__(self, run: Run, trusted: "list[Certificate] | None") -> None:
        self.grades: Grades | None = None
        self.witnessing: Witnessing | None = None
        self._run, self._trusted = run, trusted
        self._grading = read_grading(run)

    def checks(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "journal", self._journal
        yield "registration", self._registration
        yield "order", self._order
        if self._trusted or ((lock := self._run.manifest.lock) and lock.witness):
            yield "witness", self._witness
        else:
            self.witnessing = witnessing(self._run)
        yield "outcomes", self._outcomes
        yield "cells", self._cells
        yield "grades", self._grades

    def _journal(self) -> str:
        reading = self._run.read(requests=True)
        for _ in reading:
            pass
        records = sum(file.records for file in reading.files)
        return f"{counted(records, 'record')} in {counted(len(reading.files), 'file')}, every chain intact"

    def _registration(self) -> str:
        run, manifest = self._run, self._run.manifest
        where, standing = display_path(run.path / MANIFEST), standing_of(manifest, run.study)
        if standing != manifest.standing:
            raise CheckFailed(
                f"{where} calls the run {manifest.standing}, but its contents make it {standing}."
            )
        if manifest.lock is None:
            raise _Skipped("the brief was not registered")
        differences = ", ".join(stored_differences(run.study, manifest.lock))
        if differences and not manifest.differences:
            raise CheckFailed(f"{where} claims to hold the registered study, but {differences}.")
        if differences:
            raise _Skipped(f"the run declares that it departs from its lock: {differences}")
        return "the stored brief, prompts and tasks are those in the lock"

    def _order(self) -> str:
        manifest, files = self._run.manifest, self._run.journals()
        if manifest.lock is None or manifest.differences:
            raise _Skipped("the run makes no claim to be registered")
        if not files:
            raise _Skipped("no call has been made")
        first, registered = min(files, key=lambda file: file.start.time), manifest.lock.registered
        if first.start.time < registered:
            raise CheckFailed(
                f"{display_path(first.path)}, line 1: the calls began at "
                f"{_time(first.start.time)}, before the "
                f"registration at {_time(registered)}."
            )
        return f"registered {_time(registered)}; first call {_time(first.start.time)}"

    def _witness(self) -> str:
        run, lock, found = self._run, self._run.manifest.lock, witnessing(self._run, self._trusted)
        if found.forged or (self._trusted and not found.witness):
            raise CheckFailed(f"{display_path(run.path / MANIFEST)} is not witnessed: {found.reason}.")
        if lock and found.witness:
            check_drawn_tasks(run, lock, found.witness)
        self.witnessing = found
        if found.witness is None:
            raise _Skipped(found.reason)
        drawn = ", and its seed gives the stored tasks" if found.witness.drawn else ""
        if not self._trusted:
            raise _Skipped(f"the token is for this lock{drawn}, but only --trust PEM shows who signed it")
        return f"a trusted authority signed this lock at {_time(found.witness.time)}{drawn}"

    def _outcomes(self) -> str:
        checked = 0
        for history in self._run.read(set(self._run.cells)):
            try:
                self._replay(history)
            except InputError as error:
                raise CheckFailed(f"The outcomes cannot be recomputed: {error}") from None
            checked += 1
        answers = " and the agents' recorded answers; no agent was started" if self._run.has_agents else ""
        return f"those of {counted(checked, 'cell')} follow from the raw replies{answers}"

    def _replay(self, history: CellHistory) -> None:
        """The run's edition fixes every request and outcome, so a cell that fails to replay was changed."""
        episode, tree = episode_of(self._run, history.cell), self._run.index.task(history.cell).tree
        replied = {entry.step for entry in history.answered} | {
            record.step for record in history.agent_records
        }
        for stored, place in zip(history.outcomes, history.outcome_places, strict=True):
            if stored["step"] not in replied and stored.get("status") != "blocked":
                raise CheckFailed(
                    f"{place}: step {stored['step']} of {history.cell} has no reply, and yet an outcome."
                )
        differs = replay(episode, history)
        # Where the conversations part, the step in progress has no outcome to compare.
        stored_outcomes = history.outcomes[: differs.step - 1] if differs else history.outcomes
        if (index := first_difference(tree, stored_outcomes, episode.outcomes)) is not None:
            raise CheckFailed(
                f"{history.outcome_places[index]}: the outcome of step {index + 1} of {history.cell} is not "
                "what its replies give; restore the journal from a copy."
            )
        if differs:
            raise CheckFailed(
                f"{differs.place}: this request of {history.cell} does not follow from the study and the "
                "replies before it; restore the journal from a copy."
            )
        if history.done and (
            episode.request or episode.assignment or len(history.outcomes) < len(episode.outcomes)
        ):
            raise CheckFailed(
                f"{display_path(self._run.path)}: {history.cell} is marked as done before its last step has "
                "a reply and an outcome; restore the journal from a copy."
            )

    def _cells(self) -> str:
        grades, judging = self._regraded(), self._run.brief.judging
        if judging and (failure := failed_calibration(judging, judging.judges[0], grades.judgements)):
            return f"{failure}, so the study stopped as registered"
        for noun, rows, key in (
            ("step", grades.rows, "outcome"),
            ("judgement", grades.judgements, "verdict"),
        ):
            if missing := [row for row in rows if row[key] == "unfinished"]:
                raise CheckFailed(
                    f"{display_path(self._run.path)} has no record of {len(missing):,} of its "
                    f"{counted(len(rows), 'planned ' + noun)}, first {name_of(missing[0])}; resume the "
                    "run, or copy in the missing journals."
                )
        return f"all {counted(len(self._run.cells), 'planned cell')} accounted for"

    def _grades(self) -> str:
        run, grades, grading = self._run, self._regraded(), self._grading
        if not (run.path / GRADES).exists():
            raise _Skipped(f"there is no {GRADES} to compare with; regrade writes it")
        # Shards have been copied in, or a resume was killed before it graded.
        grown = grading is not None and grading.journals != journal_sizes(run.path)
        changed = grading is not None and grading.graders != grades.graders
        cause = "the grader has changed since" if changed else "the file was changed or is out of date"
        same = compare_rows(run.path / GRADES, grades.rows, cause, grown)
        same += compare_rows(run.path / JUDGEMENTS, grades.judgements, cause, grown)
        if grading and not grown:
            compare_labels(run, grading, grades)
        newer = len(grades.rows) + len(grades.judgements) - same
        rest = f"; {newer:,} more are not in the files yet, and regrade adds them" if newer else ""
        return f"{counted(same, 'row')} recomputed, all the same{rest}"

    def _regraded(self) -> Grades:
        if self.grades is None:
            run, grading = self._run, self._grading
            try:
                graders = load_graders(run, grading.grader_names if grading else None)
            except InputError as error:
                raise CheckFailed(f"The grades cannot be recomputed: {error}") from None
            self.grades = grade_run(run, graders, replay=grading.replay if grading else None)
        return self.grades


def _time(moment: datetime) -> str:
    return moment.isoformat(sep=" ", timespec="seconds")
