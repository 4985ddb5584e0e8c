"""Slices: the one way a brief points at some tasks, steps or rows.

`{bucket: [l, xl], step: 9-12}` takes whatever has every key, with any of that key's values.
A value such as `9-12` or `2-` also takes the whole numbers in that range. `{}` takes everything.
"""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator

from graftbench.core.canonical import Json, compact

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{0,9})")


def label(value: Json) -> str:
    """Tags are text, however they were typed: `true`, `2`."""
    return value if isinstance(value, str) else compact(value)


def _labels(value: Json) -> list[str]:
    return [label(item) for item in (value if isinstance(value, list | tuple) else [value])]


_Scalar = str | float | bool
Slice = dict[str, Annotated[tuple[str, ...], BeforeValidator(_labels, _Scalar | list[_Scalar])]]


def matches(where: Slice, tags: Mapping[str, str]) -> bool:
    return all(key in tags and any(_takes(v, tags[key]) for v in values) for key, values in where.items())


def describe(where: Slice) -> str:
    return ", ".join(f"{key}={'|'.join(values)}" for key, values in where.items()) or "all"


def _takes(wanted: str, tag: str) -> bool:
    if wanted == tag:
        return True
    span = _RANGE.fullmatch(wanted)
    return bool(span and tag.isdecimal() and int(span[1]) <= int(tag) <= int(span[2] or tag))
