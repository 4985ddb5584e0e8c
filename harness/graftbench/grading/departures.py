"""Every way in which a run, or its grading, is not what was registered. Each is shown in every report."""

from collections.abc import Iterator, Mapping, Sequence

from graftbench.grading.judged import failed_calibration
from graftbench.grading.steps import STEP_KEY, Row
from graftbench.journal.reading import Reading
from graftbench.manifest import GraderUsed, Scope, settings_for
from graftbench.phrasing import counted
from graftbench.store import Run


def deviations(
    run: Run,
    reading: Reading,
    graders: Mapping[str, GraderUsed],
    rows: Sequence[Row],
    judgements: Sequence[Row],
    replayed: bool,
) -> list[str]:
    found = [*run.manifest.differences, *_settings(run), *_journals(run, reading), *_graders(run, graders)]
    if replayed:
        cells = len(diverged_cells(rows))
        found.append(
            "The outcomes were rebuilt from the raw replies by today's parsers"
            + (f"; {counted(cells, 'cell')} diverged, and those steps have no grade." if cells else ".")
        )
    if judging := run.brief.judging:
        for judge in judging.judges:
            if failure := failed_calibration(judging, judge, judgements):
                effect = "the study stopped" if judge == judging.judges[0] else "it is only descriptive"
                found.append(f"{failure}, so {effect}.")
    return list(dict.fromkeys(found))


def diverged_cells(rows: Sequence[Row]) -> list[Row]:
    """The first step of each cell that today's code would ask for differently."""
    first: dict[tuple[object, ...], Row] = {}
    for row in rows:
        if row["outcome"] == "diverged":
            first.setdefault(tuple(row[key] for key in STEP_KEY if key != "step"), row)
    return list(first.values())


def _settings(run: Run) -> Iterator[str]:
    for key, model in run.manifest.cast.items():
        for name, registered in settings_for(run.brief, key).model_dump().items():
            if (sent := getattr(model, name)) != registered and not model.is_reader:
                said = (
                    f"no {name}" if value is None else f"{name} {value:g}" for value in (sent, registered)
                )
                yield "{} was sent {}, where the brief has {}.".format(model.name, *said)


def _journals(run: Run, reading: Reading) -> Iterator[str]:
    for file in reading.files:
        scope = Scope.model_validate(file.start.options)
        if scope != run.manifest.options:
            began = " ".join(scope.as_options()) or "one repeat"
            yield f"The run began with {began}, and was widened afterwards."
            break
    twice = [entry for cell, entry in reading.aside if entry.attempt.answered and not cell.calibrates]
    if twice:
        yield (
            f"The journals overlap in {counted(len(twice), 'reply', 'replies')}, first in "
            f"{twice[0].place.path.name}; the earlier journal's replies stand."
        )


def _graders(run: Run, graders: Mapping[str, GraderUsed]) -> Iterator[str]:
    for section, used in graders.items():
        ran = run.manifest.graders[section]
        if used.name != ran.name:
            yield f'Graded with "{used.name}" in place of the brief\'s grader "{ran.name}".'
        elif used.digest != ran.digest:
            yield f'The grader "{used.name}" has changed since the run began.'
