"""A server's JSON, read so that nothing in it can raise and all of it can be stored as strict JSON."""

import json
import math
import re

from graftbench.core.canonical import Json, nests_deeper

MAX_DEPTH = 64
"""Of the reply's own structure. The model's text is one string in it, and may nest as it likes."""

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


def decode(text: str) -> Json:
    """The value, with null for NaN, infinity and whatever is nested too deep. If it is not JSON, the text."""
    try:
        try:
            value = _DECODER.decode(text)
            if text.count("[") + text.count("{") <= MAX_DEPTH or not nests_deeper(value, MAX_DEPTH):
                return value
        except RecursionError:
            pass
        return _DECODER.decode(_pruned(text))
    except ValueError:
        return text


def dig(value: Json, *path: str | int) -> Json:
    """What stands at the path, or None if the value has another shape."""
    for step in path:
        if value is None:
            break
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def _pruned(text: str) -> str:
    kept, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
            if depth == MAX_DEPTH + 1:
                kept.append(text[start : token.start()] + "null")
                start = len(text)
        elif token[0] in ("]", "}"):
            depth -= 1
            if depth == MAX_DEPTH:
                start = token.end()
    return "".join(kept) + text[start:]


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def _whole(text: str) -> float | None:
    """Exact within 64 bits, which is all that the journal and most providers can hold."""
    return int(text) if len(text) <= 20 and -(2**63) <= int(text) < 2**64 else _finite(text)


_DECODER = json.JSONDecoder(
    strict=False,
    parse_float=_finite,
    parse_int=_whole,
    parse_constant=lambda _: None,
)
