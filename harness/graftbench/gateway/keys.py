"""Keeping keys out of everything that is stored or shown."""

import json
import re
from collections.abc import Collection, Iterator
from urllib.parse import quote

from graftbench.core.canonical import Json

SECRET_NAME = re.compile(
    r"^(key|sig|token|auth)$|authorization|api.?key|secret|password|credentials"
    r"|(access|auth|private|security|subscription).?(key|token)|(session|_ad).?token",
    re.IGNORECASE,
)
"""The name of a header, query parameter or field whose value is a credential."""

SHORTEST_KEY = 8
"""Shorter ones are stand-ins such as "none" or "EMPTY", and words that a model's answer may well hold."""

HIDDEN = "[key]"


def secret_names(value: Json) -> Iterator[str]:
    """Those of its fields, at any depth, that look like a credential."""
    if isinstance(value, dict):
        yield from (name for name in value if SECRET_NAME.search(str(name)))
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from secret_names(item)


def scrub(value: Json, keys: Collection[str]) -> Json:
    """The value with each key hidden wherever it stands, plain or escaped."""
    forms = {form for key in keys if key for form in (key, quote(key, safe=""), key.replace("/", "\\/"))}
    if not forms:
        return value
    text = json.dumps(value)
    if not any(json.dumps(form)[1:-1] in text for form in forms):
        return value
    patterns = (
        re.escape(form) if len(form) >= SHORTEST_KEY else rf"(?<!\w){re.escape(form)}(?!\w)"
        for form in sorted(forms, key=len, reverse=True)
    )
    return _hide(value, re.compile("|".join(patterns)))


def _hide(value: Json, pattern: re.Pattern[str]) -> Json:
    if isinstance(value, dict):
        return {_hide(name, pattern): _hide(item, pattern) for name, item in value.items()}
    if isinstance(value, list):
        return [_hide(item, pattern) for item in value]
    return pattern.sub(HIDDEN, value) if isinstance(value, str) else value
