"""The bundled lab as each edition released it. The files are under editions/NUMBER/.

briefs/ there holds the prompts that the next edition changed. code.json holds what a lock hashes in place of
each bundled generator and grader: in edition 1 its text as released, and from edition 2 nothing, so that only
its name counts. Either way today's code runs, and tests hold it to what the edition meant.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from graftbench.core.editions import NEWEST
from graftbench.study.lab.places import BUNDLED, LabFile

_EDITIONS = Path(__file__).parent / "editions"


def path_in_edition(file: LabFile, edition: int) -> Path:
    """Where a file is as this edition had it. A lab's own is the same in all."""
    earlier = (_EDITIONS / str(number) / file.name for number in range(edition, NEWEST.number))
    return next((path for path in earlier if file.lab == BUNDLED and path.is_file()), file.path)


@cache
def hashed_code(edition: int) -> Mapping[str, str]:
    """By path in the bundled lab. A file that someone adds to a clone is not here, and is hashed as it is."""
    code: dict[str, str] = json.loads((_EDITIONS / str(edition) / "code.json").read_bytes())
    return code
