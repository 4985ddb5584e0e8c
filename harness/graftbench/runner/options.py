"""What a caller asks of the runner, as one value for each step that needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from graftbench.study.cells import Shard


@dataclass(frozen=True)
class ModelNames:
    """The models as the user named them. `propose` resolves them."""

    editors: tuple[str, ...]
    roles: Mapping[str, str] = field(default_factory=dict)
    base_url: str | None = None


@dataclass(frozen=True)
class Execution:
    """How this process works on a run. All of it may differ from one resume to the next."""

    shard: Shard = field(default_factory=Shard)
    budget: float | None = None
    concurrency: int = 8
    delivery: str = "direct"
    """A key of DELIVERIES."""
    reuse: Literal["copy", "warn", "ignore"] = "ignore"
    """What to do about cells that another run of the lab has bought, or is about to."""
