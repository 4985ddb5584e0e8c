"""What a lab's ledger holds beside a run, so that the best of several cannot pass for the only one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from fractions import Fraction
from typing import Literal, TypeAlias

from pydantic import ValidationError

from graftbench.core.canonical import Json
from graftbench.core.phrasing import counted
from graftbench.records.journal.files import Start
from graftbench.records.ledger import LEDGER, Ledger, LedgerEntry
from graftbench.records.store import Run
from graftbench.study.lab.places import current_lab, lab_around

MAX_NAMED = 10
"""In a sentence. The JSON has them all."""

Relation: TypeAlias = Literal["other run", "bought again", "missing"]


@dataclass(frozen=True)
class OtherRun:
    """Replies that were bought and are not in the run."""

    relation: Relation
    """All but "other run" are a shard or a resume of this very run, whose journal is gone."""
    entries: Sequence[LedgerEntry]
    """The oldest first."""

    @property
    def shards(self) -> list[str]:
        return [str(shard) for shard in sorted({entry.shard for entry in self.entries}) if shard.of > 1]

    @property
    def began(self) -> str:
        return f"{self.entries[0].began.astimezone(UTC):%Y-%m-%d %H:%M} UTC"

    def description(self) -> str:
        last = self.entries[-1]
        size = [f"--size {last.size}"] if last.size else []
        shards = [f"shard {' and '.join(self.shards)}"] if self.shards else []
        details = (*last.models, last.standing, *size, *last.options.as_options(), *shards)
        return f"{last.folder} ({', '.join(details)}, begun {self.began})"

    def as_json(self) -> dict[str, Json]:
        last = self.entries[-1].model_dump(mode="json")
        return {
            "relation": self.relation,
            **{key: last[key] for key in ("folder", "models", "standing", "size", "options", "registered")},
            "began": self.entries[0].began.isoformat(),
            "shards": self.shards,
            "journals": [entry.journal for entry in self.entries],
        }


@dataclass(frozen=True)
class OtherRuns:
    brief: str
    runs: list[OtherRun]
    listed: bool
    """Whether a ledger at hand lists this run. If not, only what its journals copied from one is known."""
    unreadable: list[str]

    def warnings(self) -> list[str]:
        """For every report. Empty if the ledger has nothing to add."""
        found = []
        if others := [other.description() for other in self.runs if other.relation == "other run"]:
            more = f"; and {len(others) - MAX_NAMED:,} more" if len(others) > MAX_NAMED else ""
            found.append(
                f"The lab's ledger lists {counted(len(others), 'other run')} of {self.brief}: "
                f"{'; '.join(others[:MAX_NAMED])}{more}."
            )
        for other in self.runs:
            if other.relation != "other run":
                part = f"Shard {other.shards[0]}" if other.shards else "A resume"
                fate = "was deleted or left out, and its cells were bought again"
                found.append(
                    f"{part} of this run was begun in {other.entries[0].folder} at {other.began}, but its "
                    f"journal {fate if other.relation == 'bought again' else 'is not here'}."
                )
        found += (
            f"{LEDGER}/{name} cannot be read, and may stand for another run." for name in self.unreadable
        )
        return found

    def summary(self) -> str:
        """How much is known, for when there is no warning too."""
        if not self.listed:
            return "No ledger at hand lists this run, so other runs of it may be unknown."
        return "The lab's ledger lists this run" + (
            "." if self.warnings() else f" and no other of {self.brief}."
        )

    def as_json(self) -> dict[str, Json]:
        others = [other.as_json() for other in self.runs]
        return {"listed": self.listed, "others": others, "unreadable": self.unreadable}


def other_runs(*runs: Run) -> OtherRuns:
    """Give several runs of one brief if they are reported together: they are then not others."""
    brief, starts = runs[0].manifest.study, [file.start for run in runs for file in run.journals()]
    own = {start.name for start in starts}
    known, unreadable, listed = list(_copied(starts)), list[str](), False
    # A rehearsal is no sample of anything, so there is no best one to choose.
    paid = [run for run in runs if not run.manifest.is_free]
    for lab in dict.fromkeys([current_lab(), *(lab_around(run.path) for run in paid)] if paid else ()):
        entries, damaged = Ledger(lab, brief).read()
        lists_it = any(entry.journal in own for entry in entries)
        if lists_it or any(run.path.resolve().is_relative_to(lab.root) for run in paid):
            known, unreadable, listed = known + entries, unreadable + damaged, listed or lists_it
    absent = {entry.journal: entry for entry in reversed(known) if entry.journal not in own}
    groups = _by_run(sorted(absent.values(), key=lambda entry: entry.began))
    found = [other for group in groups for other in _related(group, runs, starts)]
    return OtherRuns(brief, found, listed, unreadable)


def _copied(starts: Iterable[Start]) -> Iterator[LedgerEntry]:
    for start in starts:
        for data in start.ledger:
            with suppress(ValidationError):  # A later release's.
                yield LedgerEntry.model_validate(data)


def _by_run(entries: Iterable[LedgerEntry]) -> list[list[LedgerEntry]]:
    """Shards and resumes go together. Beginning the same tasks afresh is another run, in any folder."""
    groups: list[list[LedgerEntry]] = []
    for entry in entries:
        for group in reversed(groups):
            resumes = any(e.journal in entry.follows for e in group)
            beside = (group[0].run, group[0].folder) == (entry.run, entry.folder)
            afresh = any(e.shard.overlaps(entry.shard) and e.journal not in entry.follows for e in group)
            if (resumes or beside) and not afresh:
                group.append(entry)
                break
        else:
            groups.append([entry])
    return groups


def _related(
    group: Sequence[LedgerEntry], runs: Sequence[Run], starts: Sequence[Start]
) -> Iterator[OtherRun]:
    first, shards = group[0], sorted({entry.shard for entry in group})
    models = {name for run in runs for name in run.manifest.editors}
    ours = [start for start in starts if start.run == first.run and models.issuperset(first.models)]
    is_resume = any(start.name in first.follows for start in ours)
    is_part = sum(Fraction(1, shard.of) for shard in shards) < 1 and any(s.shard.of > 1 for s in ours)
    if not (is_resume or is_part):
        yield OtherRun("other run", group)
        return
    for shard in shards:
        entries = [entry for entry in group if entry.shard == shard]
        again = any(start.shard.overlaps(shard) and start.time > entries[0].began for start in ours)
        yield OtherRun("bought again" if again else "missing", entries)
