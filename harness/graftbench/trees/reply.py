"""The artifact in a model's reply."""

import re

from graftbench.canonical import trim

_OPENING = re.compile(r"```[A-Za-z]*+\r?\n")


def extract(reply: str) -> str:
    """What the first closed code fence holds, or else the whole reply."""
    opening = _OPENING.search(reply)
    if opening and (end := reply.find("```", opening.end())) >= 0:
        return trim(reply[opening.end() : end])
    return trim(reply)
