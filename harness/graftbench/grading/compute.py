"""One pass over the journals, grading each cell as it ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from graftbench.core.chat import Request
from graftbench.episode.tasks import Outcome
from graftbench.gateway.attempts import Origin
from graftbench.gateway.monitor import ReplyMonitor
from graftbench.grading.departures import deviations
from graftbench.grading.facts import FactCollector, Served
from graftbench.grading.judged import calibration_questions, judgement_rows, judges_of, pair_questions
from graftbench.grading.steps import Row, step_rows
from graftbench.records.journal.chain import Damaged, journal_paths
from graftbench.records.journal.files import model_key
from graftbench.records.journal.history import CellHistory
from graftbench.records.journal.outcomes import outcomes_from_data
from graftbench.records.manifest import GraderUsed, Standing
from graftbench.records.store import Run, standing_of
from graftbench.study.cells import Cell
from graftbench.study.lab import BUNDLED, Grader, current_lab, load_grader


@dataclass(frozen=True)
class Grades:
    rows: list[Row]
    judgements: list[Row]
    standing: Standing
    deviations: list[str]
    """How the run or its grading departs from what was registered."""
    warnings: list[str]
    """Signs that a gateway did not do quite what was asked."""
    graders: dict[str, GraderUsed] = field(default_factory=dict)
    replayed: bool = False
    journals: dict[str, int] = field(default_factory=dict)
    """The size of each journal when it was graded."""
    reading: int = 1
    """The edition by whose rule the replies were read."""
    served: list[Served] = field(default_factory=list)


def load_graders(run: Run, names: Mapping[str, str] | None = None) -> dict[str, Grader]:
    """By section; the brief's own unless `names` says otherwise. No code comes from the run's folder."""
    lab = current_lab()
    if lab.root.is_relative_to(run.path.resolve()):
        lab = BUNDLED
    wanted = {name: (names or {}).get(name, section.grader) for name, section in run.brief.sections.items()}
    loaded = {name: load_grader(lab, name, run.manifest.edition) for name in dict.fromkeys(wanted.values())}
    return {section: loaded[name] for section, name in wanted.items()}


def journal_sizes(run: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in journal_paths(run)}


def grade_run(run: Run, graders: Mapping[str, Grader], *, replay: int | None = None) -> Grades:
    """With `replay`, outcomes are rebuilt from the raw replies by that edition's reading rule."""
    sizes = journal_sizes(run.path)  # Before reading: another shard may still be writing.
    reading, observed, facts = run.read(), _Observed(run), FactCollector()
    graded: dict[Cell, list[Row]] = {cell: [] for cell in run.cells}
    judges = judges_of(run)
    judged: dict[Cell, CellHistory] = {}
    texts: dict[Cell, Sequence[Outcome]] = {}
    for history in reading:
        cell = history.cell
        observed.see(history)
        facts.see(history)
        if cell.judge:
            judged[cell] = history
        elif cell in graded:
            outcomes, missing = _replayed(run, history, replay) if replay else _recorded(run, history)
            task, grader = run.index.trimmed(cell), graders[cell.section]
            graded[cell] = step_rows(cell, task, outcomes, history.entries, grader, missing)
            if judges:
                texts[cell] = outcomes
        elif history.answered:
            raise Damaged(f"{history.answered[0].place}: {cell} is not in this run's plan.")
    rows = [
        row
        for cell, found in graded.items()
        for row in found or step_rows(cell, run.index.trimmed(cell), (), (), graders[cell.section])
    ]
    questions = [question for judge in judges for question in calibration_questions(run, judge)]
    questions += pair_questions(run, run.cells, texts, graders)
    judgements = judgement_rows(run, questions, judged, replay=replay)
    facts.see_overlap(reading.aside)
    facts.add_to(rows, judgements)
    used = {section: GraderUsed.of(grader) for section, grader in graders.items()}
    return Grades(
        rows,
        judgements,
        "rehearsal" if observed.rehearsal else standing_of(run.manifest, run.study),
        deviations(run, reading, used, rows, judgements, bool(replay), observed.copied),
        list(dict.fromkeys([*reading.warnings, *observed.warnings])),
        used,
        bool(replay),
        sizes,
        replay or run.manifest.reading,
        facts.served,
    )


def with_facts(run: Run, grades: Grades) -> Grades:
    """Grades that edition 1 saved, with what it left in the journals. No grader is needed."""
    reading, facts = run.read(), FactCollector()
    for history in reading:
        facts.see(history)
    facts.see_overlap(reading.aside)
    facts.add_to(grades.rows, grades.judgements)
    return replace(grades, served=facts.served)


def _recorded(run: Run, history: CellHistory) -> tuple[Sequence[Outcome], str]:
    return outcomes_from_data(run.index.task(history.cell).tree, history.outcomes), "unfinished"


def _replayed(run: Run, history: CellHistory, reading: int) -> tuple[Sequence[Outcome], str]:
    from graftbench.grading.replay import episode_of, reread  # Plain grading needs no prompts or parsers.

    episode = episode_of(run, history.cell, reading)
    differs = reread(episode, history)
    return episode.outcomes, "diverged" if differs or history.done else "unfinished"


class _Observed:
    """What only the whole run shows, such as a host that changed between two resumes."""

    def __init__(self, run: Run) -> None:
        self.rehearsal = False
        self.warnings: list[str] = []
        self.copied: list[Origin] = []
        """Of each reply that was reused."""
        self._models, self._monitor = run.manifest.models_by_key, ReplyMonitor()

    def see(self, history: CellHistory) -> None:
        for entry in history.entries:
            self.rehearsal |= entry.attempt.rehearsal
            if entry.attempt.answered and entry.attempt.reused:
                self.copied.append(entry.attempt.reused)
            model = self._models.get(model_key(entry.role, history.cell, self._models))
            name = model.name if model else history.cell.model
            self.warnings += self._monitor.see(name, Request(entry.role), entry.attempt)
