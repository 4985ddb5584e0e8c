"""What a caller asks of the runner, and what it hears back on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from graftbench.gateway.models import READER
from graftbench.study.cells import Shard


@dataclass(frozen=True)
class RunOptions:
    models: tuple[str, ...] = (READER,)
    out: Path | None = None
    """By default under runs/ in the current lab, named so that the same options find it again."""
    base_url: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    arms: tuple[str, ...] = ()
    limit: int | None = None
    repeats: int = 1
    concurrency: int = 8
    budget: float | None = None
    shard: Shard = field(default_factory=Shard)
    corpus: Mapping[str | None, Path] = field(default_factory=dict)
    """As it was given to `load_study`."""
    exploratory: bool = False


class Observer:
    """Hears nothing. The command line shows a progress bar."""

    def stage(self, name: str, done: int, total: int) -> None:
        """A stage begins, with `done` of its cells already in the journal."""

    def progress(self, done: int, spent: float | None) -> None:
        """`spent` is in dollars for the whole run, or None if that is unknown."""

    def warn(self, text: str) -> None:
        """Something that the user should hear now."""
