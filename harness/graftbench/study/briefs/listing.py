"""The briefs of a lab at a glance. No corpus is generated, so only a brief's own text meets its lock."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from graftbench.core.errors import GraftbenchError
from graftbench.study.briefs.fingerprint import text_fingerprint
from graftbench.study.briefs.front import front_matter
from graftbench.study.briefs.load import MAX_BYTES
from graftbench.study.briefs.lock import lock_file, uncommitted
from graftbench.study.briefs.lockfile import Lock, read_lock
from graftbench.study.briefs.names import briefs_of
from graftbench.study.briefs.shortfall import DEFAULT_SIZE, Shortfalls, size_advice
from graftbench.study.files.text import display_path, read_text
from graftbench.study.lab.places import Lab, LabFile

State: TypeAlias = Literal["draft", "changed", "uncommitted", "registered", "amended", "unreadable"]


@dataclass(frozen=True)
class Listed:
    name: str
    origin: str
    state: State
    question: str
    """For a brief that is unreadable, what is wrong with it."""
    warning: str | None = None
    """That a gate cannot pass at the default size, and the size at which it could."""


def list_briefs(lab: Lab) -> list[Listed]:
    return [_listed(name, file) for name, file in briefs_of(lab).items()]


def registered_shortfalls(text: str, lock: Lock | None) -> Shortfalls:
    """What the lock says of each size, unless the brief's text has changed since."""
    return lock.shortfalls if lock and _is_unchanged(text, lock) else {}


def _is_unchanged(text: str, lock: Lock) -> bool:
    return text_fingerprint(text).items() <= lock.hashes.items()


def _listed(name: str, file: LabFile) -> Listed:
    try:
        text = read_text(file.lab.inside(file.name), MAX_BYTES)
        question = front_matter(text, display_path(file.path)).at("question").validated(str)
        lock = read_lock(file.path)
        state, shortfalls = _state(file, text, lock), registered_shortfalls(text, lock)
    except GraftbenchError as error:
        return Listed(name, file.lab.origin, "unreadable", str(error))
    shortfall = shortfalls.get(DEFAULT_SIZE)
    warning = shortfall.sentence(size_advice(shortfalls)) if shortfall else None
    return Listed(name, file.lab.origin, state, " ".join(question.split()), warning)


def _state(file: LabFile, text: str, lock: Lock | None) -> State:
    if lock is None:
        return "draft"
    if not _is_unchanged(text, lock):
        return "changed"
    if uncommitted(file.lab, file.path, {file, lock_file(file.lab, file.path)}):
        return "uncommitted"
    return "amended" if lock.amendments else "registered"
