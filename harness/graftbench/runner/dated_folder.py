"""Which run a check is, when --out does not say. Replies that were bought once say nothing of next month."""

import re
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from graftbench.records.store import MANIFEST, Run, open_run
from graftbench.study.cells import Cell

STALE_AFTER = timedelta(days=7)
"""An unfinished check that has lain this long is resumed only by name."""


def today() -> date:
    return datetime.now(UTC).date()


def dated_folder(undated: Path) -> Path:
    """The latest check, if it ran today or is recent and unfinished. Otherwise a new one, with the date."""
    pattern = re.compile(rf"{re.escape(undated.name)}-[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}")
    earlier = sorted(
        p.parent for p in undated.parent.glob(f"*/{MANIFEST}") if pattern.fullmatch(p.parent.name)
    )
    if earlier:
        run = open_run(earlier[-1])
        idle = today() - max(days_of(run), default=date.min)
        if idle <= timedelta(0) or (idle <= STALE_AFTER and not finished_cells(run).issuperset(run.cells)):
            return run.path
    return undated.with_name(f"{undated.name}-{today()}")


def run_in(folder: Path) -> Run | None:
    return open_run(folder) if (folder / MANIFEST).is_file() else None


def finished_cells(run: Run) -> set[Cell]:
    return {history.cell for history in run.read() if history.done}


def days_of(run: Run) -> list[date]:
    """The days on which the run began to make calls, or resumed making them."""
    return sorted({journal.start.time.astimezone(UTC).date() for journal in run.journals()})


def when(run: Run) -> str:
    days = days_of(run)
    return " to ".join(dict.fromkeys(map(str, days[:1] + days[-1:]))) or "no calls yet"
