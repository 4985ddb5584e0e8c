"""The fields that a user may add to each request."""

import re

from graftbench.core.canonical import Json

_OURS = {"model", "messages", "tools", "input", "stream", "n"}
_WITH_OWN_KEY = {"temperature", "max_tokens", "max_completion_tokens"}
_NUMBERS = re.compile(r"seed|top_[pk]|min_p|top_logprobs|\w+_penalty")


def check_added_field(name: str, value: Json) -> None:
    if name in _OURS | _WITH_OWN_KEY:
        raise ValueError(f'"{name}" is set by graftbench or by a key of its own; remove it here')
    if _NUMBERS.fullmatch(name) and isinstance(value, str):
        raise ValueError(f'"{name}" would be sent as text; write it as a number, without quotes')
