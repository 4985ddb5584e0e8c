"""Keeping keys out of everything that is stored or shown."""

import json
import re
from collections.abc import Collection
from urllib.parse import quote, quote_plus

from graftbench.core.canonical import Json

SHORTEST_KEY = 8
"""Shorter ones are stand-ins such as "none" or "EMPTY", and words that a model's answer may well hold."""

HIDDEN = "[key]"


def scrub(value: Json, keys: Collection[str]) -> Json:
    """The value with each key hidden wherever it stands, plain or escaped."""
    forms = {
        form
        for key in keys
        if key
        for form in (key, quote(key, safe=""), quote_plus(key), key.replace("/", "\\/"))
    }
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
