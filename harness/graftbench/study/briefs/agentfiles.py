"""The files that a brief lists for its agents, as the lock covers them."""

import hashlib

from graftbench.study.briefs.generation import typed_at
from graftbench.study.briefs.schema import Brief
from graftbench.study.files.document import Document
from graftbench.study.files.text import DEFAULT_LIMIT, MEGABYTE
from graftbench.study.lab.places import Lab, LabFile


def hash_agent_files(lab: Lab, brief: Brief, document: Document) -> dict[LabFile, str]:
    """A file need not be text. Line ends do not count, since git changes them."""
    hashes = {}
    for condition in brief.conditions():
        for index, name in enumerate(condition.arm.agent.files if condition.arm.agent else ()):
            place = document.at("arms", condition.label, "agent", "files", index)
            with typed_at(place):
                file = lab.find_path(name)
            if not file.path.is_file():
                raise place.error(f'"{name}" is not a file; list the agent\'s files one by one.')
            if file.path.stat().st_size > DEFAULT_LIMIT:
                raise place.error(
                    f'"{name}" is over {DEFAULT_LIMIT // MEGABYTE} MB; list its source instead.'
                )
            try:
                content = file.path.read_bytes()
            except OSError as error:
                raise place.error(f'"{name}" cannot be read: {error.strerror}.') from None
            hashes[file] = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    return hashes
