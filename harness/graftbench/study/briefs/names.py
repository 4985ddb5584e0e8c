"""From what a user calls a brief (`X`, `x`, `BRIEF-X`, a path) to its file."""

import re
from pathlib import Path

from graftbench.core.errors import InputError, suggest
from graftbench.study.lab.places import Lab, LabFile, current_lab, lab_around

_PREFIX = re.compile("^BRIEF-", re.IGNORECASE)


def name_of(path: Path | str) -> str:
    return _PREFIX.sub("", Path(path).name.removesuffix(".md"))


def briefs_of(lab: Lab) -> dict[str, LabFile]:
    """By name: the lab's own briefs, then the bundled ones that they do not hide."""
    found: dict[str, LabFile] = {}
    for owner in lab.with_bundled:
        taken = {name.lower() for name in found}
        for path in sorted((owner.root / "briefs").glob("BRIEF-*.md"), key=name_of):
            if name_of(path).lower() not in taken:
                found[name_of(path)] = LabFile(owner, f"briefs/{path.name}")
    return found


def find_brief(name_or_path: str | Path) -> LabFile:
    typed, path = str(name_or_path), Path(name_or_path)
    is_path = path.name != typed
    if len(path.name) < 255 and (is_path or path.suffix) and path.is_file():
        if path.suffix == ".lock":
            path = path.with_suffix(".md")
        lab = lab_around(path.parent)
        return _inside(LabFile(lab, (path.parent.resolve() / path.name).relative_to(lab.root).as_posix()))
    briefs, name = briefs_of(current_lab()), name_of(path)
    exact = briefs.get(name) or next(
        (b for known, b in briefs.items() if known.lower() == name.lower()), None
    )
    if exact and not is_path:
        return _inside(exact)
    missing = f"{typed} is not a file" if is_path else f'there is no brief "{typed}"'
    raise InputError(f"{missing}; {suggest(name, briefs)}")


def _inside(brief: LabFile) -> LabFile:
    brief.lab.inside(brief.name)
    return brief
