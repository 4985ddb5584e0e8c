"""What every harness's log comes down to."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench.analysis.logs.source import Source
from graftbench.core.canonical import Json


@dataclass(frozen=True)
class Sample:
    """One arm's try at one task."""

    place: str
    arm: str
    task: str
    scores: Mapping[str, Json]
    repeat: str = "1"
    error: str = ""
    """Why the harness got no answer. With one, the scores mean nothing."""
    asked: Mapping[str, Json] = field(default_factory=dict)
    """The question and its answer key, without anything that an arm may change."""
    columns: Mapping[str, Json] = field(default_factory=dict)
    """In the log's own words, for --where, --pair-by and --cluster-by."""


class Log(NamedTuple):
    samples: Sequence[Sample]
    headline: str = ""
    """The score that the harness itself calls the result, if it has one."""
    warnings: Sequence[str] = ()


class Reader(NamedTuple):
    harness: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Log]


def scalars(prefix: str, values: Json) -> dict[str, Json]:
    """The plain values of a mapping, as columns."""
    items = values.items() if isinstance(values, dict) else ()
    return {f"{prefix}.{key}": value for key, value in items if not isinstance(value, dict | list)}


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
