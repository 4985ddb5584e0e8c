"""Runs of one registration as one body of evidence. Whatever would mix two studies is refused."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from graftbench.analysis import descriptions
from graftbench.analysis.build import Evidence
from graftbench.analysis.grid import cell_of, step_of
from graftbench.analysis.model import Amendment, Row
from graftbench.core.errors import InputError
from graftbench.grading import Grades, load_grades
from graftbench.grading.other_runs import other_runs
from graftbench.grading.witnessing import WitnessStanding, witnessing
from graftbench.records.manifest import Scope
from graftbench.records.store import Run, standing_of
from graftbench.study.briefs.fingerprint import changed_keys, in_words
from graftbench.study.briefs.lockfile import Lock
from graftbench.study.cells import Cell, editors_of, plan_cells
from graftbench.study.files.text import display_path

LONGEST_NAME = 120


def evidence_of(runs: Sequence[Run]) -> Evidence:
    for number, run in enumerate(runs):
        for earlier in runs[:number]:
            _refuse(earlier, run, next(_design_differences(earlier, run), None))
    graded = [load_grades(run) for run in runs]
    for run, grades in zip(runs, graded, strict=True):
        _refuse(runs[0], run, next(_grading_differences(graded[0], grades), None))
    rows, run_of = _rows(runs, graded)
    manifests, names = [run.manifest for run in runs], tuple(run.path.resolve().name for run in runs)
    lock = max((m.lock for m in manifests if m.lock), key=lambda lock: len(lock.amendments), default=None)
    standing = _standing(runs, graded, rows)
    deviations = (d if d.endswith(".") else descriptions.sentence(d) for g in graded for d in g.deviations)
    warnings = [*(w for grades in graded for w in grades.warnings), *_warnings(runs, standing, lock)]
    witnessed = list(map(witnessing, runs))
    has_claim = standing not in ("rehearsal", "exploratory")
    return Evidence(
        name=min("+".join(names), f"{names[0]}+{len(names) - 1}-more", key=lambda n: len(n) > LONGEST_NAME),
        study=manifests[0].study,
        brief=runs[0].brief,
        standing=standing,
        registered=all(manifest.lock and not manifest.differences for manifest in manifests),
        runs=names,
        rows=rows,
        run_of=run_of,
        judgements=_judgements(graded),
        size=manifests[0].size,
        deviations=tuple(dict.fromkeys(deviations)),
        amendments=tuple(
            Amendment(a.amended.date().isoformat(), a.reason, a.had_data)
            for a in (lock.amendments if lock else ())
        ),
        warnings=tuple(dict.fromkeys(warnings)),
        served=tuple(served for grades in graded for served in grades.served),
        other_runs=tuple(other_runs(*runs).warnings()),
        manifests=tuple(manifests),
        edition=lock.edition if lock else None,
        witness=min((found.standing for found in witnessed), key=get_args(WitnessStanding).index),
        witnessing=tuple(
            dict.fromkeys(found.sentence() for found in witnessed if has_claim or found.witness)
        ),
    )


def _refuse(first: Run, second: Run, fault: str | None) -> None:
    if fault:
        raise InputError(
            f"{display_path(first.path)} and {display_path(second.path)} cannot be joined: {fault}."
        )


def _design_differences(first: Run, second: Run) -> Iterator[str]:
    one, other = first.manifest, second.manifest
    if first.path.resolve() == second.path.resolve():
        yield "they are the same run; name it once"
    if one.study != other.study:
        yield f"they are of different briefs, {one.study} and {other.study}; analyze each alone"
    if one.size != other.size:
        yield "they are of different sizes; analyze each alone"
    for key in changed_keys(one.fingerprint, other.fingerprint):
        yield f"{in_words(key, one.fingerprint, other.fingerprint)} between them; analyze each alone"
    hashes = other.model_hashes()
    for key, own in one.model_hashes().items():
        if hashes.get(key, own) != own and key in one.roles:
            yield f'the role "{key}" had different models or settings; analyze each alone'
        elif hashes.get(key, own) != own:
            yield f'"{one.models_by_key[key].name}" had different settings or endpoints; analyze each alone'


def _grading_differences(first: Grades, second: Grades) -> Iterator[str]:
    if (first.standing == "rehearsal") != (second.standing == "rehearsal"):
        yield "one is a rehearsal and the other a model's run; analyze each alone"
    if (first.graders, first.replayed) != (second.graders, second.replayed):
        yield "they were graded differently; regrade both in the same way"
    if first.reading != second.reading:
        yield "their replies were read by different editions' rules; give both to regrade --replay first"


def _rows(runs: Sequence[Run], graded: Sequence[Grades]) -> tuple[list[Row], list[int]]:
    """Each cell from the run that began it. A shard lists the other shards' cells too, as unfinished."""
    cells: dict[tuple[object, ...], tuple[int, list[Row]]] = {}
    for number, grades in enumerate(graded):
        for key, steps in groupby(grades.rows, cell_of):
            own: list[Row] = list(steps)
            owner, held = cells.get(key, (number, []))
            if _begun(held) and _begun(own):
                _refuse(runs[owner], runs[number], f"both hold {Cell.of(own[0])}; leave one out")
            if not _begun(held):
                cells[key] = number, own
    rows = [row for _, steps in cells.values() for row in steps]
    return rows, [number for number, steps in cells.values() for _ in steps]


def _begun(steps: Sequence[Row]) -> bool:
    return any(row["outcome"] != "unfinished" for row in steps)


def _judgements(graded: Sequence[Grades]) -> list[Row]:
    pairs: dict[tuple[object, ...], Row] = {}
    calibration: list[Row] = []
    for row in (row for grades in graded for row in grades.judgements):
        key = (row["judge"], *step_of(row))
        if row["stage"] == "calibration":
            calibration.append(row)
        elif key not in pairs or row["verdict"] != "unfinished":
            pairs[key] = row
    return [*calibration, *pairs.values()]


def _standing(runs: Sequence[Run], graded: Sequence[Grades], rows: Sequence[Row]) -> str:
    """That of the whole: runs that are each a pilot may cover the study between them."""
    own = {grades.standing for grades in graded}
    if len(runs) == 1:
        return own.pop()
    for standing in ("rehearsal", "exploratory"):
        if standing in own:
            return standing
    study, ran = runs[0].study, set(map(cell_of, rows))
    models = list(dict.fromkeys(row["model"] for row in rows))
    if any(cell_of(cell._asdict()) not in ran for cell in plan_cells(study, models)):
        return "pilot"
    whole = {standing_of(run.manifest.model_copy(update={"options": Scope()}), study) for run in runs}
    return "replication" if "replication" in whole else "confirmatory"


def _warnings(runs: Sequence[Run], standing: str, lock: Lock | None) -> Iterator[str]:
    ran = {name for run in runs for name in run.manifest.editors}
    if standing == "confirmatory" and (absent := [m for m in editors_of(runs[0].brief) if m not in ran]):
        yield f"The brief is also registered for {', '.join(absent)}; the verdict covers only what ran."
    if lock and (lock.amendments[0].earlier if lock.amendments else lock).had_data:
        yield "The lab already held a model's replies to this brief when it was first registered."
