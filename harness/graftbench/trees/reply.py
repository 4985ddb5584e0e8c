"""Finding the tree or the patch in what a model wrote."""

import re

from graftbench.core.canonical import trim

_OPENING = re.compile(r"```[A-Za-z]*\r?\n")


def extract(reply_text: str) -> str:
    """What the first closed code fence holds, or else the whole reply, trimmed."""
    opening = _OPENING.search(reply_text)
    if opening and (end := reply_text.find("```", opening.end())) >= 0:
        return trim(reply_text[opening.end() : end])
    return trim(reply_text)
