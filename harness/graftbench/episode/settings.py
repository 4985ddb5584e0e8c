"""An arm's own request settings, as a plain mapping: an absent key is inherited, and null is not sent."""

import difflib

from graftbench.core.canonical import Json
from graftbench.core.credentials import secrets_in
from graftbench.core.errors import BadValue
from graftbench.core.request_fields import check_added_field
from graftbench.trees.grammar import fits

_KNOWN = ("temperature", "max_tokens", "reasoning_effort")
_ELSEWHERE = {
    "extra_body": "put the fields of extra_body directly in settings",
    "max_completion_tokens": 'write "max_tokens"; models.yaml says under which name it is sent',
    "model": '"model" is a key of the arm; move it out of settings',
}


def checked_settings(settings: dict[str, Json]) -> dict[str, Json]:
    for name, value in settings.items():
        near = difflib.get_close_matches(name, _KNOWN, n=1, cutoff=0.85)
        if name in _ELSEWHERE:
            raise BadValue(_ELSEWHERE[name], name)
        if near and near != [name]:
            raise BadValue(f'"{name}" would be sent as it is spelt; write "{near[0]}"', name)
        if name == "temperature":
            if value is not None and not (fits(value, "number") and value >= 0):
                raise BadValue("temperature must be a number from 0 up, or null to send none", name)
        elif name == "max_tokens":
            if value is not None and not (type(value) is int and value >= 1):
                raise BadValue("max_tokens must be a whole number from 1 up, or null to send none", name)
        else:
            check_added_field(name, value)
    for secret, setting in secrets_in(settings):
        raise BadValue(f"{secret} would be stored with the run; use {setting} in models.yaml instead", name)
    return settings
