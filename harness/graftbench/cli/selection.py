"""Several briefs in one command: what `all` stands for, and which options apply to each brief."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from graftbench.core.errors import InputError, suggest
from graftbench.study.briefs.front import front_matter, resolve, shared_arms
from graftbench.study.briefs.load import MAX_BYTES
from graftbench.study.briefs.names import briefs_of, find_brief, name_of
from graftbench.study.briefs.schema import Brief
from graftbench.study.files.text import display_path, read_text
from graftbench.study.lab.places import LabFile, current_lab

ALL = "all"


@dataclass(frozen=True)
class Selected:
    """One brief, with those of the command's options that it has a use for."""

    name: str
    path: str
    size: str | None = None
    arms: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)


def are_several(names: Sequence[str]) -> bool:
    """By what was typed, so that a script's output keeps its shape however many briefs `all` finds."""
    return len(names) > 1 or _is_all(names[0])


def select(
    names: Sequence[str], size: str | None, arms: Sequence[str], roles: Mapping[str, str]
) -> list[Selected]:
    """An option is refused only if no brief has what it names. With `arms`, briefs with none are left out."""
    files = dict.fromkeys(
        file for name in names for file in (_all() if _is_all(name) else [find_brief(name)])
    )
    _refuse_namesakes(list(files))
    briefs = {file: _read(file) for file in files}
    if read := [brief for brief in briefs.values() if brief]:
        _refuse_unknown("size", [size] if size else [], [name for brief in read for name in brief.sizes])
        _refuse_unknown("arm", arms, [label for brief in read for label in brief.arms])
        _refuse_unknown("role", list(roles), [role for brief in read for role in _roles(brief)])
    selected = []
    for file, brief in briefs.items():
        name, path = name_of(file.name), str(file.path)
        if brief is None:
            selected.append(Selected(name, path))
        elif (own := tuple(label for label in arms if label in brief.arms)) or not arms:
            bound = {role: model for role, model in roles.items() if role in _roles(brief)}
            selected.append(Selected(name, path, size if size in brief.sizes else None, own, bound))
    return selected


def _is_all(name: str) -> bool:
    """A lab may have had a brief of that name first."""
    return name.lower() == ALL and ALL not in map(str.lower, briefs_of(current_lab()))


def _all() -> Iterator[LabFile]:
    """The lab's own briefs. Where it has none, the bundled studies that replicate published figures."""
    from graftbench.cli.regress import DEFAULT_SUITE

    briefs = briefs_of(current_lab())
    if own := [file for file in briefs.values() if file.lab.origin == "lab"]:
        yield from own
        return
    for name, file in briefs.items():
        brief = _read(file)
        if name != name_of(DEFAULT_SUITE) and (not brief or any(table.published for table in brief.tables)):
            yield file


def _read(file: LabFile) -> Brief | None:
    """With no corpus made. None if it cannot be read: loading it says why, and the others go on."""
    try:
        document = front_matter(read_text(file.path, MAX_BYTES), display_path(file.path))
        return resolve(document, shared_arms(file.lab, document))
    except InputError:
        return None


def _roles(brief: Brief) -> list[str]:
    judges = brief.judging.judges if brief.judging else ()
    return [role for c in brief.conditions() for role in (*c.arm.roles, *judges) if role != "editor"]


def _refuse_unknown(option: str, given: Sequence[str], known: Sequence[str]) -> None:
    for word in given:
        if word not in known:
            raise InputError(
                f'--{option}: none of these briefs has the {option} "{word}"; {suggest(word, known)}'
            )


def _refuse_namesakes(files: Sequence[LabFile]) -> None:
    first: dict[str, LabFile] = {}
    for file in files:
        if (other := first.setdefault(name_of(file.name).lower(), file)) != file:
            raise InputError(
                f"{display_path(other.path)} and {display_path(file.path)} have the same name, and would "
                "share a run's folder; rename one, or give each a command of its own."
            )
