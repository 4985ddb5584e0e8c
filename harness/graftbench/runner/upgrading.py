"""Resuming a run that an earlier release began. It goes on as it was begun, whatever the upgrade changed."""

import hashlib
from dataclasses import replace
from pathlib import Path

from graftbench.records.manifest import GraderUsed, StoredBrief
from graftbench.records.store import MANIFEST, Run, open_run, tasks_text
from graftbench.runner.preflight import Proposal
from graftbench.study.briefs.fingerprint import fingerprint
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import stored_differences
from graftbench.study.lab import load_grader

NOTICE = "This run goes on with the study as it was when the run began; a new --out takes today's."


def as_begun(proposal: Proposal, folder: Path) -> Proposal:
    """The same object, unless the folder holds a run of this study from before an upgrade."""
    if not (folder / MANIFEST).is_file():
        return proposal
    run, wanted = open_run(folder), proposal.manifest
    if (run.manifest.study, run.manifest.size) != (wanted.study, wanted.size):
        return proposal
    if _was_amended_by_a_release(run, proposal):
        return _from_its_stored_study(run, proposal)
    if run.manifest.edition < wanted.edition or (wanted.first_tasks and not run.manifest.first_tasks):
        return at_edition(proposal, run.manifest.edition, run.manifest.first_tasks)
    return proposal


def _was_amended_by_a_release(run: Run, proposal: Proposal) -> bool:
    """A user who amends a brief of their own wants the new one; a bundled one changed unasked."""
    then, now = run.manifest.lock, proposal.manifest.lock
    if proposal.loaded.lab.origin != "bundled" or then is None or now is None or then.hashes == now.hashes:
        return False
    if not any(amendment.earlier.hashes == then.hashes for amendment in now.amendments):
        return False
    if proposal.loaded.corpus_files:
        return run.manifest.tasks == proposal.manifest.tasks
    return not stored_differences(run.study, then)


def _from_its_stored_study(run: Run, proposal: Proposal) -> Proposal:
    loaded, sections = proposal.loaded, run.brief.sections.items()
    graders = {name: load_grader(loaded.lab, section.grader, run.study.edition) for name, section in sections}
    asked = {key: getattr(proposal.manifest, key) for key in ("models", "arm_models", "roles", "options")}
    return replace(
        proposal,
        loaded=replace(loaded, study=run.study, graders=graders),
        manifest=run.manifest.model_copy(update=asked),
    )


def at_edition(proposal: Proposal, edition: int, first_tasks: int | None) -> Proposal:
    """The lab's files are read again, so that a change of the user's own is still refused."""
    now = proposal.loaded
    loaded = load_study(
        now.path, size=now.study.size, corpus=now.corpus_files, edition=edition, limit=first_tasks
    )
    tasks = tasks_text(loaded.study)
    changed = {
        "fingerprint": fingerprint(loaded),
        "tasks": hashlib.sha256(tasks.encode()).hexdigest(),
        "first_tasks": loaded.first_tasks,
        "brief": StoredBrief.of(loaded.study),
        "graders": {section: GraderUsed.of(grader) for section, grader in loaded.graders.items()},
    }
    return replace(
        proposal, loaded=loaded, tasks=tasks, manifest=proposal.manifest.model_copy(update=changed)
    )
