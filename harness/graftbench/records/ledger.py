"""A lab's ledger: an entry for each process that got a model's replies, wherever its run's folder was.

Each entry is a file of its own and is never changed, so concurrent shards and git merges cannot conflict.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError, field_validator

from graftbench.core.errors import InputError
from graftbench.records.journal.files import Start
from graftbench.records.manifest import Scope, Standing
from graftbench.records.store import Run
from graftbench.study.briefs import git
from graftbench.study.cells import Shard
from graftbench.study.files.text import MEGABYTE, read_text, write_text
from graftbench.study.lab import Lab, current_lab

LEDGER = "ledger"


class LedgerEntry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: Literal[1]
    brief: str
    began: AwareDatetime
    folder: str
    """From the lab's root; of a folder outside the lab, only the last name."""
    models: tuple[str, ...]
    standing: Standing
    size: str | None
    options: Scope
    shard: Shard
    registered: AwareDatetime | None
    """When the lock that it ran under was written."""
    run: str
    """The hash of what never changes in run.json."""
    journal: str
    follows: tuple[str, ...]
    """The journals that it resumed."""

    @field_validator("shard")
    @classmethod
    def _is_a_part(cls, shard: Shard) -> Shard:
        if not 1 <= shard.number <= shard.of:
            raise ValueError("not I/N with I from 1 to N")
        return shard


@dataclass(frozen=True)
class Ledger:
    """The part of a lab's ledger that is about one brief."""

    lab: Lab
    brief: str

    @classmethod
    def of(cls, home: Lab, brief: str) -> "Ledger":
        """`home` holds the brief. The runs of a bundled one are entered where the user works."""
        return cls(current_lab() if home.origin == "bundled" else home, brief)

    def add(self, run: Run, start: Start) -> Path:
        manifest, root = run.manifest, self.lab.root
        entry = LedgerEntry(
            format=1,
            brief=self.brief,
            began=start.time,
            folder=folder_name(run.path, root),
            models=tuple(manifest.editors),
            standing=manifest.standing,
            size=manifest.size,
            options=manifest.options,
            shard=start.shard,
            registered=manifest.lock.registered if manifest.lock else None,
            run=run.identity,
            journal=start.name,
            follows=tuple(start.follows),
        )
        path = root / LEDGER / f"{self.brief}.{start.time:%Y%m%dT%H%M%SZ}-{start.name[-8:]}.json"
        write_text(path, json.dumps(entry.model_dump(mode="json"), indent=2) + "\n")
        return path

    def read(self) -> tuple[list[LedgerEntry], list[str]]:
        """The entries, and the names of the files that hold none.

        Once committed, an entry counts as it was first written, even if it was later changed or deleted.
        """
        folder = self.lab.root / LEDGER
        versions: list[tuple[str, str | bytes]] = [*git.ever_committed(self.lab.root, LEDGER, self._is_ours)]
        for path in sorted(path for path in folder.glob("*.json") if self._is_ours(path.name)):
            try:
                versions.append((path.name, read_text(path, MEGABYTE)))
            except InputError:
                versions.append((path.name, ""))
        entries: dict[str, LedgerEntry] = {}
        for name, text in versions:
            with suppress(ValidationError):
                entries.setdefault(name, LedgerEntry.model_validate_json(text))
        return list(entries.values()), sorted({name for name, _ in versions} - entries.keys())

    def _is_ours(self, name: str) -> bool:
        return name.endswith(".json") and name.rsplit(".", 2)[0] == self.brief


def folder_name(run: Path, root: Path) -> str:
    """From the lab's root; of a folder outside the lab, only the last name. Files hold no machine's path."""
    folder = run.resolve()
    return folder.relative_to(root).as_posix() if root in folder.parents else folder.name


def listed_folders(root: Path) -> list[Path]:
    """Where the entries of every brief say that their runs are. One may since have been moved."""
    folders = []
    for path in sorted((root / LEDGER).glob("*.json")):
        with suppress(InputError, ValidationError):
            folders.append(root / LedgerEntry.model_validate_json(read_text(path, MEGABYTE)).folder)
    return folders
