"""Whether a lab had seen a model's answers to a brief by the time it was registered or amended."""

from pathlib import Path

from graftbench.core.errors import GraftbenchError
from graftbench.records.journal.files import journal_files
from graftbench.records.ledger import Ledger
from graftbench.records.store import open_run
from graftbench.study.lab import Lab


def has_model_data(lab: Lab, name: str) -> bool:
    """By the ledger, or by a run below runs/ that the ledger lacks, such as one that was copied in."""
    entries, unreadable = Ledger(lab, name).read()
    if entries or unreadable:
        return True
    return any(_has_data(manifest.parent, name) for manifest in (lab.root / "runs").rglob("run.json"))


def _has_data(path: Path, name: str) -> bool:
    try:
        if open_run(path).manifest.study != name:
            return False
        records = (line.parse() for file in journal_files(path) for line in file.lines())
        attempts = (record["attempt"] for record in records if record["kind"] == "attempt")
        return any(attempt["answered"] and not attempt.get("rehearsal") for attempt in attempts)
    except GraftbenchError:
        # A damaged run may hold anything, and "no data" is the claim that needs evidence.
        return True
