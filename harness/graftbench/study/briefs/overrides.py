"""A warning for each file of a lab that looks as if it replaced something bundled, and that nothing uses."""

import difflib
import logging
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from graftbench.core.editions import NEWEST
from graftbench.episode.prompting import built_in_prompts
from graftbench.study.files.text import MEGABYTE, display_path
from graftbench.study.lab.places import BUNDLED, Lab, LabFile
from graftbench.trees.replies import REPLY_FORMATS

_PROMPTS = "briefs/prompts"


def warn_of_unused_overrides(lab: Lab, brief: Path, used: Collection[LabFile]) -> None:
    if lab.origin == "bundled":
        return
    for name, advice in _suspects(lab):
        if LabFile(lab, name) not in used and not _is_named_elsewhere(lab, brief, name):
            _warn_once(lab.root / name, advice)


def _suspects(lab: Lab) -> Iterator[tuple[str, str]]:
    tools = [tool["function"]["name"] for format in REPLY_FORMATS.values() for tool in format.tools(NEWEST)]
    own_formats = [
        f"reply/{path}"[:-2] + "md" for path in _files(lab.root / "replies") if path.endswith(".py")
    ]
    bundled = [*_files(BUNDLED.root / _PROMPTS), *built_in_prompts(), *own_formats]
    for folder in (_PROMPTS, "prompts", "briefs/prompt", "briefs/tools", "tools"):
        for path in _files(lab.root / folder):
            name, parts = f"{folder}/{path}", PurePosixPath(path)
            if parts.suffix not in (".md", ".json", ".txt", ".j2", ".jinja"):
                continue
            if (folder == _PROMPTS and path in bundled) or path.startswith("examples/"):
                continue
            stem = parts.name.partition(".")[0].lower()
            if tool := next((t for t in tools if _letters(t) == _letters(stem)), None):
                home = f"{_PROMPTS}/tools/{tool}.json"
                where = "" if name == home else f"move it to {home} and "
                yield name, f"to reword that tool, {where}give an arm templates: {{{tool}: tools/{tool}}}"
            elif meant := _prompt_meant(path, stem, bundled):
                yield name, f"to replace the bundled prompt, name it {_PROMPTS}/{meant}"
            elif stem == "system":
                where = "" if name == f"{_PROMPTS}/system.md" else f"move it to {_PROMPTS}/system.md and "
                yield name, f"to send it as the system prompt, {where}give an arm system: system"
    for path in _files(lab.root / "replies"):
        if path.endswith(".py") and path.removesuffix(".py") in REPLY_FORMATS:
            yield f"replies/{path}", "a bundled reply format has that name, so give the file another"


def _prompt_meant(path: str, stem: str, bundled: list[str]) -> str | None:
    namesakes = [each for each in bundled if PurePosixPath(each).stem == stem and stem != "system"]
    near = difflib.get_close_matches(path.lower(), namesakes or bundled, n=1, cutoff=0 if namesakes else 0.9)
    return next(iter(near), None)


def _is_named_elsewhere(lab: Lab, brief: Path, name: str) -> bool:
    """By another brief or a shared arm. They are searched as text, so that a broken one stops nothing."""
    if not name.startswith(f"{_PROMPTS}/"):
        return False
    stem = str(PurePosixPath(name).relative_to(_PROMPTS).with_suffix(""))
    word = re.compile(rf"[:,\[-]\s*[\"']?(?:{_PROMPTS}/)?{re.escape(stem)}(?![\w/-])".encode())
    others = [*(lab.root / "briefs").glob("*.md"), lab.root / "briefs/arms.yaml"]
    readable = (
        path for path in others if path != brief and path.is_file() and path.stat().st_size < MEGABYTE
    )
    return any(word.search(path.read_bytes()) for path in readable)


def _files(folder: Path) -> list[str]:
    found = (*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*"))
    return sorted(path.relative_to(folder).as_posix() for path in found if path.is_file())


def _letters(name: str) -> str:
    return re.sub("[_-]", "", name.lower())


@cache
def _warn_once(path: Path, advice: str) -> None:
    name = display_path(path)
    shown = name if name.isprintable() else repr(name)
    logging.getLogger(__name__).warning("%s is used by nothing; %s.", shown, advice)
