"""The fields that a user may add to each request."""

import re

from graftbench.core.canonical import Json
from graftbench.core.errors import BadValue

_OURS = {"model", "messages", "tools", "input", "stream", "n"}
_WITH_OWN_KEY = {"temperature", "max_tokens", "max_completion_tokens"}
_NUMBERS = re.compile(r"seed|top_[pk]|min_p|top_logprobs|\w+_penalty")


def check_added_field(name: str, value: Json) -> None:
    if name in _OURS | _WITH_OWN_KEY:
        raise BadValue(f'"{name}" is set by graftbench or by a key of its own; remove it here', name)
    if _NUMBERS.fullmatch(name) and isinstance(value, str):
        raise BadValue(f'"{name}" would be sent as text; write it as a number, without quotes', name)
