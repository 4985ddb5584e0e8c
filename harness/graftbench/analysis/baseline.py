"""A check against an earlier one, step by step. It informs, and decides nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from graftbench.analysis.estimates import difference_of, unblocked
from graftbench.analysis.gates import claimed
from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Pair, Row
from graftbench.analysis.units import Sampler
from graftbench.core.errors import InputError
from graftbench.core.stats.paired import Comparison
from graftbench.grading import load_grades
from graftbench.records.manifest import Manifest
from graftbench.records.store import open_run
from graftbench.runner.dated_folder import when
from graftbench.runner.preflight import Proposal
from graftbench.runner.upgrading import at_edition
from graftbench.study.briefs.claims import Claim
from graftbench.study.briefs.fingerprint import changed_keys, in_words, kind_of
from graftbench.study.briefs.metrics import UNGRADED
from graftbench.study.briefs.schema import Brief
from graftbench.study.files.text import display_path

_PAIRED_ON = ("tasks", "arm", "prompt", "grammar", "requests")
"""Prose and bars may be amended between two checks, and sections may come and go. In a section that both
have, what is sent and how it is graded may not change."""


@dataclass(frozen=True)
class Baseline:
    run: str
    model: str
    standing: str
    when: str
    rows: Sequence[Row]
    other_edition: bool
    """Whether its requests were made, or its replies read, by another edition's rules."""


def read_baseline(path: Path, proposal: Proposal, folder: Path) -> Baseline:
    """`proposal` is the check that is about to run, in `folder`."""
    run, wanted = open_run(path), proposal.manifest
    theirs, where = run.manifest, f"--baseline: {display_path(run.path)}"
    if run.path.resolve() == folder.resolve():
        raise InputError(f"{where} is this very run; start a new one with --out.")
    if theirs.study != wanted.study:
        raise InputError(f"{where} is a run of {theirs.study}; name a run of {wanted.study}.")
    if len(theirs.editors) > 1:
        raise InputError(f"{where} has several models; name a run of one.")
    grades = load_grades(run)
    # What a release changed must not strand a baseline, so the suite is compared at the baseline's edition.
    ours = (
        at_edition(proposal, theirs.edition, wanted.first_tasks).manifest
        if theirs.edition < wanted.edition
        else wanted
    )
    sections = [name for name in grades.graders if name in ours.graders]
    if not sections:
        raise InputError(f"{where} has none of the suite's sections; name a run of the suite as it is now.")
    before, now = _in_common(theirs, ours), _in_common(ours, theirs)
    for key in changed_keys(before, now):
        raise InputError(
            f"{where} cannot be paired, because {in_words(key, before, now)}; "
            "name a run of the suite as it is now."
        )
    for name in (name for name in sections if grades.graders[name].digest != ours.graders[name].digest):
        raise InputError(
            f'{where} cannot be paired, because the grader of section "{name}" changed; regrade it.'
        )
    rows = [row for row in grades.rows if row["section"] in sections]
    if all(row["outcome"] == "unfinished" for row in rows):
        raise InputError(f"{where} has no finished step; resume it first.")
    older = (theirs.edition, grades.reading) != (wanted.edition, wanted.reading)
    return Baseline(display_path(run.path), theirs.editors[0], grades.standing, when(run), rows, older)


def _in_common(manifest: Manifest, other: Manifest) -> dict[str, str]:
    """An arm or a prompt that comes to a section, or goes from it, also changes a hash that both have."""
    hashes = manifest.fingerprint.items()
    return {key: value for key, value in hashes if kind_of(key) in _PAIRED_ON and key in other.fingerprint}


class Pairing:
    """Both runs as two models of one study, which the analysis knows how to pair."""

    def __init__(self, brief: Brief, rows: Sequence[Row], baseline: Baseline) -> None:
        self._other = f"{rows[0]['model']} (baseline)"
        self._grid = Grid(brief, [*rows, *({**row, "model": self._other} for row in baseline.rows)])
        self._finished = {_step(row) for row in baseline.rows if row["outcome"] not in UNGRADED}

    def covers(self, rows: Iterable[Row]) -> bool:
        """Whether the baseline finished any of these steps."""
        return not self._finished.isdisjoint(map(_step, rows))

    def differences(self, claim: Claim) -> dict[str, Comparison]:
        """This run minus the baseline, by the name of each group. A number has no pairs to count."""
        pool = tuple(key for key in claim.pool if key != "model")
        measure = claim.model_copy(update={"against": {"model": (self._other,)}, "pool": pool})
        sampler = Sampler(self._grid, measure)
        if sampler.kind == "number" or sampler.problem:
            return {}
        found = {}
        for selection in claimed(self._grid, measure):
            pairs = [Pair(*map(unblocked, pair)) for pair in sampler.pairs(selection).pairs]
            if (difference := difference_of(self._grid, pairs, measure)).n:
                found[selection.group.name] = difference
        return found


def _step(row: Row) -> tuple[str, ...]:
    return tuple(row[key] for key in ("section", "task", "step", "arm", "variant"))
