"""Every way in which a run, or its grading, is not what was registered. Each is shown in every report."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC

from graftbench.core.canonical import compact
from graftbench.core.phrasing import counted
from graftbench.gateway.attempts import Origin
from graftbench.gateway.names import same_model
from graftbench.gateway.notices import adjustments_in_words
from graftbench.grading.judged import failed_calibration
from graftbench.grading.steps import STEP_KEY, Row
from graftbench.records.journal.reading import JournalReader
from graftbench.records.manifest import GraderUsed, Scope, settings_for
from graftbench.records.store import Run
from graftbench.study.briefs.witness import CLOCK_SKEW

_ROUTING = ("plugins", "provider", "providerOptions")
"""The fields with which gateways are told how to pass a request on."""


def deviations(
    run: Run,
    reading: JournalReader,
    graders: Mapping[str, GraderUsed],
    rows: Sequence[Row],
    judgements: Sequence[Row],
    replayed: bool,
    copied: Sequence[Origin],
) -> list[str]:
    found = [*run.manifest.differences, *_models(run), *_journals(run, reading), *about_graders(run, graders)]
    found += _older_replies(run, copied)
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


def _models(run: Run) -> Iterator[str]:
    """What models.yaml has made of them. A standing goes by a model's name, and a name can be an alias."""
    named = {*run.brief.models, *run.brief.roles.values(), *(c.arm.model for c in run.brief.conditions())}
    arms = {own.key: run.index.arms[own.section, own.arm, own.variant] for own in run.manifest.arm_models}
    for key, model in run.manifest.models_by_key.items():
        if model.is_reader:
            continue
        if model.name in named and not same_model(model.name, model.id):
            yield f'"{model.name}", which the brief names, was called as "{model.id}".'
        yield from adjustments_in_words(model)
        model, own = model.as_asked(), arms[key].settings if key in arms else {}
        for name, registered in settings_for(run.brief, key).model_dump().items():
            if name not in own and (sent := getattr(model, name)) != registered:
                said = (
                    f"no {name}" if value is None else f"{name} {value:g}" for value in (sent, registered)
                )
                yield "{} was sent {}, where the brief has {}.".format(model.name, *said)
        extra = {k: v for k, v in model.extra_body.items() if k not in _ROUTING and v != own.get(k)}
        if added := {k: v for k, v in extra.items() if v is not None}:
            yield f"{model.name} was also sent {compact(added)}, which the brief does not have."
        if not model.replay_reasoning:
            yield f"{model.name} was not sent its own earlier reasoning."


def _journals(run: Run, reading: JournalReader) -> Iterator[str]:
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


def _older_replies(run: Run, copied: Sequence[Origin]) -> Iterator[str]:
    """Whoever wrote the plan, or had it witnessed, may have read them."""
    if (lock := run.manifest.lock) is None:
        return
    fixed = max(lock.registered, lock.witness.time - CLOCK_SKEW) if lock.witness else lock.registered
    if older := [origin for origin in copied if origin.time < fixed]:
        first = min(origin.time for origin in older)
        yield (
            f"{counted(len(older), 'reused reply is', 'reused replies are')} older than the study's "
            f"registration of {fixed.astimezone(UTC):%Y-%m-%d %H:%M} UTC, the oldest from "
            f"{first:%Y-%m-%d %H:%M} UTC, so the plan may have been made with those results in view."
        )


def about_graders(run: Run, graders: Mapping[str, GraderUsed]) -> Iterator[str]:
    for section, used in graders.items():
        ran = run.manifest.graders[section]
        if used.name != ran.name:
            yield f'Graded with "{used.name}" in place of the brief\'s grader "{ran.name}".'
        elif used.digest != ran.digest:
            yield f'The grader "{used.name}" has changed since the run began.'
