"""The lock as a stored format. Reading a run needs this, and none of what it takes to load a brief."""

from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, Field, ValidationError

from graftbench.core.canonical import BadJson, loads
from graftbench.core.editions import NEWEST, EditionNumber
from graftbench.core.errors import CheckFailed, InputError
from graftbench.core.phrasing import too_new
from graftbench.core.schema import Strict
from graftbench.study.briefs.shortfall import Shortfall
from graftbench.study.files.text import MEGABYTE, display_path, read_text

FORMAT = 1
MAX_BYTES = 16 * MEGABYTE


class Witness(Strict):
    """An RFC 3161 timestamp of a lock."""

    authority: str
    """The host that was asked. It is the author's word: only a certificate shows who signed."""
    time: AwareDatetime
    drawn: tuple[str, ...] = ()
    """The sections whose tasks were made from `seed`, and so after the token."""
    seed: int | None = None
    token: str
    """The authority's answer, in base64."""


class Registered(Strict):
    registered: AwareDatetime
    """By the clock of the machine that registered it."""
    graftbench: str
    edition: EditionNumber = 1
    had_data: bool
    """Whether the lab already had a model's replies to this brief."""
    hashes: dict[str, str]
    witness: Witness | None = None


class Amendment(Strict):
    amended: AwareDatetime
    reason: str
    had_data: bool
    changes: tuple[str, ...]
    earlier: Registered
    """The registration that this one replaced."""


class Lock(Registered):
    """The registration in force, and every earlier one."""

    format: Literal[1]
    brief: str
    amendments: tuple[Amendment, ...] = ()
    shortfalls: dict[str, Shortfall | None] = Field(default_factory=dict)
    """For each size, if any is too small. It informs `list`, and is no part of what is registered."""


def lock_path(brief: Path) -> Path:
    return brief.with_suffix(".lock")


def read_lock(brief: Path) -> Lock | None:
    path = lock_path(brief)
    if not path.exists():
        return None
    try:
        data = loads(read_text(path, MAX_BYTES))
        if isinstance(data, dict) and (
            refusal := too_new(data.get("format"), FORMAT)
            or too_new(data.get("edition"), NEWEST.number, "edition")
        ):
            raise InputError(f"{display_path(path)}: {refusal}")
        return Lock.model_validate(data)
    except (BadJson, ValidationError):
        raise CheckFailed(
            f"{display_path(path)} is not a lock as register writes it; restore it from git."
        ) from None
