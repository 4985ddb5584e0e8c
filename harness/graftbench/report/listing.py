"""What `list` prints: each brief's name, state and question, and whether it is too small to pass."""

from collections.abc import Iterator, Sequence

from graftbench.core.phrasing import wrapped
from graftbench.study.briefs.listing import Listed

LONGEST_NAME = 24
"""A longer name pushes its own line out, and not the others."""


def listing_lines(briefs: Sequence[Listed]) -> Iterator[str]:
    for origin, heading in (("lab", "In this lab"), ("bundled", "Bundled")):
        if not (group := [brief for brief in briefs if brief.origin == origin]):
            continue
        yield heading if group[0] is briefs[0] else f"\n{heading}"
        name, state = min(max(len(b.name) for b in group), LONGEST_NAME), max(len(b.state) for b in group)
        for brief in group:
            opening = f"  {brief.name:<{name}}  {brief.state:<{state}}  "
            hang = " " * (name + state + 6)
            yield from wrapped(brief.question, opening, hang) or [opening.rstrip()]
            yield from wrapped(brief.warning or "", f"{hang}Too small: ", hang)
