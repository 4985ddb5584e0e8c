"""The lock beside a brief, and whether what would run now is what it registered."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from graftbench import __version__
from graftbench.core.editions import NEWEST
from graftbench.core.errors import CheckFailed, InputError
from graftbench.study.briefs import git
from graftbench.study.briefs.fingerprint import (
    STORED_KINDS,
    at_size,
    changed_keys,
    fingerprint,
    in_words,
    kind_of,
    section_of,
    stored_fingerprint,
)
from graftbench.study.briefs.load import LoadedBrief, load_study
from graftbench.study.briefs.lockfile import FORMAT, Amendment, Lock, Registered, lock_path, read_lock
from graftbench.study.briefs.shortfall import DEFAULT_SIZE, Shortfall
from graftbench.study.briefs.study import Study
from graftbench.study.briefs.witness import get_witness, witness_fault
from graftbench.study.files.text import decode, read_text, write_text
from graftbench.study.lab.places import Lab, LabFile


@dataclass(frozen=True)
class Registration:
    lock: Lock | None
    fingerprint: dict[str, str]
    """Of what would run now."""
    differences: list[str]
    """Clauses such as `the grammar changed`. Empty if the brief is registered and committed unchanged."""
    commit: str | None
    """The commit that last changed the lock."""
    advice: str = ""
    """What would end the differences, as a clause."""


def lock_file(lab: Lab, brief: Path) -> LabFile:
    name = lock_path(brief).relative_to(lab.root).as_posix()
    lab.inside(name)
    return LabFile(lab, name)


def registration(loaded: LoadedBrief) -> Registration:
    lock, hashes, name = read_lock(loaded.path), fingerprint(loaded), loaded.study.name
    if lock is None:
        advice = f'run "graftbench register {name}" and commit the lab'
        return Registration(None, hashes, ["it is not registered"], None, advice)
    file = lock_file(loaded.lab, loaded.path)
    commit = git.last_commit(loaded.lab.root, file.name) if _in_own_repository(loaded.lab) else None
    registered = at_size(lock.hashes, loaded.study.size)
    if changes := _changes(registered, hashes):
        return Registration(lock, hashes, changes, commit, _how_to_go_on(loaded))
    if fault := _witness_fault(lock, loaded):
        return Registration(lock, hashes, [fault], commit, "restore the lock from git")
    pending = uncommitted(loaded.lab, loaded.path, {file, *loaded.files})
    return Registration(lock, hashes, pending, commit, "commit the lab with git" if pending else "")


def stored_differences(study: Study, lock: Lock) -> list[str]:
    """How a run's stored study departs from a lock."""
    registered = {
        key: h for key, h in at_size(lock.hashes, study.size).items() if kind_of(key) in STORED_KINDS
    }
    return _changes(registered, stored_fingerprint(study))


def uncommitted(lab: Lab, brief: Path, files: Iterable[LabFile]) -> list[str]:
    """What git lacks of these files of the lab. Line ends do not count."""
    if not _in_own_repository(lab):
        return []
    names = sorted({_real_name(lab, file.path) for file in files if file.lab == lab})
    contents = git.committed(lab.root, names)
    # A brief that someone adds to a clone of graftbench is theirs, and is not committed by being there.
    if lab.origin == "bundled" and (contents is None or contents[_real_name(lab, brief)]):
        return []
    if contents is None:
        return ["the lab is not in a git repository (or git is not installed)"]
    pending = [name for name in names if not _same(lab.root / name, contents.get(name))]
    listed = ", ".join(pending[:4]) + (f" and {len(pending) - 4} more" if len(pending) > 4 else "")
    return [f"{listed} {'is' if len(pending) == 1 else 'are'} not committed"] if pending else []


def register(
    loaded: LoadedBrief,
    *,
    had_data: bool,
    shortfall_of: Callable[[LoadedBrief], Shortfall | None],
    reason: str | None = None,
    witness_url: str | None = None,
) -> tuple[Lock, bool]:
    """Write the lock of every size, unless it is already true. Returns it, and whether it is new.

    An amendment takes the newest edition, like any new lock.
    """
    name, earlier = loaded.study.name, read_lock(loaded.path)
    if reason is not None and earlier is None:
        raise InputError(f"{name} is not registered yet, so there is nothing to amend; leave out --amend.")
    if reason is not None and not reason.strip():
        raise InputError('--amend needs a reason, as in --amend "The margin had a typo".')
    if reason is not None and loaded.study.edition != NEWEST.number:
        loaded = load_study(loaded.path, edition=NEWEST.number)
    hashes, shortfalls = dict[str, str](), dict[str, Shortfall | None]()
    for sized in _at_every_size(loaded):
        hashes |= fingerprint(sized)
        shortfalls[sized.study.size or DEFAULT_SIZE] = shortfall_of(sized)
    lock = Lock(
        format=1,
        brief=name,
        registered=datetime.now(UTC).replace(microsecond=0),
        graftbench=__version__,
        edition=loaded.study.edition,
        had_data=had_data,
        hashes=hashes,
        shortfalls=shortfalls if any(shortfalls.values()) else {},
    )
    if earlier is not None:
        lock = _succeeding(earlier, lock, loaded, reason, wants_witness=witness_url is not None)
        if lock is earlier and (earlier.witness or witness_url is None):
            return earlier, False
    if witness_url is not None:
        lock = _witnessed(lock, loaded, witness_url)
    elif loaded.study.brief.drawn_sections or (earlier and earlier.witness):
        why = "was witnessed" if earlier and earlier.witness else "has seed: witness"
        raise InputError(f"{name} {why}, so its lock needs a new timestamp; add --witness URL.")
    data = {"format": FORMAT, "brief": name} | lock.declared()
    write_text(lock_file(loaded.lab, loaded.path).path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")
    return lock, True


def _succeeding(
    earlier: Lock, lock: Lock, loaded: LoadedBrief, reason: str | None, *, wants_witness: bool
) -> Lock:
    """`lock` as an amendment of `earlier`, or `earlier` itself if that is still true."""
    changes = _changes(earlier.hashes, lock.hashes)
    if not changes and (fault := _witness_fault(earlier, loaded)):
        changes.append(fault)
    if not changes and wants_witness and not earlier.witness and lock.had_data:
        if reason is None:
            raise CheckFailed(
                f"The lab already has a model's replies to {lock.brief}, so a witness is an amendment; "
                "add --amend REASON."
            )
        changes.append("a witness came in")
    if not changes:
        return earlier
    if reason is None:
        raise CheckFailed(
            f"{lock.brief} is already registered, and since then {', '.join(changes)}; "
            f"{_how_to_go_on(loaded)}."
        )
    if loaded.study.brief.drawn_sections:
        changes.append("the tasks were drawn again")
    amendment = Amendment(
        amended=lock.registered,
        reason=reason.strip(),
        had_data=lock.had_data,
        changes=tuple(changes),
        earlier=Registered(**{key: getattr(earlier, key) for key in Registered.model_fields}),
    )
    return lock.model_copy(update={"amendments": (*earlier.amendments, amendment)})


def _witnessed(lock: Lock, loaded: LoadedBrief, url: str) -> Lock:
    """With its token, and with the hashes of the tasks that are drawn from that."""
    witness = get_witness(url, lock, loaded.study.brief.drawn_sections)
    if witness.seed is None:
        return lock.model_copy(update={"witness": witness})
    drawn = load_study(loaded.path, edition=lock.edition, drawn_seed=witness.seed)
    hashes = {key: value for sized in _at_every_size(drawn) for key, value in fingerprint(sized).items()}
    refusal, moved = f"{lock.brief} cannot have seed: witness", changed_keys(lock.hashes, hashes)
    for section in set(witness.drawn).difference(map(section_of, moved)):
        raise CheckFailed(
            f'{refusal}, because section "{section}" has the same tasks whatever the seed; '
            "make its generator draw from source.seed."
        )
    for key in (key for key in moved if section_of(key) not in witness.drawn):
        raise CheckFailed(
            f"{refusal}, because with another seed {in_words(key, lock.hashes, hashes)}; "
            "make its generator give the same kinds of step for every seed."
        )
    return lock.model_copy(update={"witness": witness, "hashes": hashes})


def _witness_fault(lock: Lock, loaded: LoadedBrief) -> str | None:
    if loaded.study.brief.drawn_sections and not lock.witness:
        return "the witness's token went out"
    return witness_fault(lock)


def _at_every_size(loaded: LoadedBrief) -> Iterator[LoadedBrief]:
    refusal = f"{loaded.study.name} cannot be registered"
    has_own_generator = any(code.file.lab.origin == "lab" for code in loaded.generators.values())
    for size in (None, *loaded.study.brief.sizes):
        is_loaded = size == loaded.study.size
        sized = (
            loaded
            if is_loaded and not has_own_generator
            else load_study(
                loaded.path, size=size, edition=loaded.study.edition, drawn_seed=loaded.drawn_seed
            )
        )
        if is_loaded and sized.study.tasks != loaded.study.tasks:
            raise CheckFailed(
                f"{refusal}, because its generator gives other tasks each time; draw only from Rng."
            )
        for problem in sized.broken_invariants():
            raise CheckFailed(f"{refusal}, because of {problem.removesuffix('.')}.")
        yield sized


def _changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return [in_words(key, before, after) for key in changed_keys(before, after)]


def _how_to_go_on(loaded: LoadedBrief) -> str:
    witness = " --witness URL" if loaded.study.brief.drawn_sections else ""
    return f'undo that, or record it with "graftbench register {loaded.study.name} --amend REASON{witness}"'


def _in_own_repository(lab: Lab) -> bool:
    """An installed package may lie inside anyone's repository, which says nothing about it."""
    return lab.origin == "lab" or (lab.root / ".git").exists()


def _real_name(lab: Lab, path: Path) -> str:
    """Behind any links, since git holds a link and not what it leads to."""
    return path.resolve().relative_to(lab.root).as_posix()


def _same(path: Path, committed: bytes | None) -> bool:
    if committed is None:
        return False
    try:
        return committed == path.read_bytes() or decode(committed, "") == read_text(path)
    except (InputError, OSError):
        return False
