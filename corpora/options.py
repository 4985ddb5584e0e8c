"""Checks of the options that a brief gives a generator. Each failure is a ValueError of one sentence."""

from collections.abc import Sequence

from graftbench import Json, compact

from .growth import BUCKETS

MAX_COUNT = 100_000

LARGE = ("xl", "xxl", "xxxl")

SEVEN_TO_FIVE = ("l", "xl") * 5 + ("l", "l")
"""The buckets of the original's corpora of 12 editing sessions."""


def whole(option: str, value: Json, least: int = 1, most: int = MAX_COUNT) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise ValueError(f'"{option}" must be a whole number from {least} to {most}, not {compact(value)}')
    return value


def strata(count: Json, buckets: Json) -> list[str]:
    """The bucket of each task: those given, in turn."""
    names: Sequence[Json] = buckets if isinstance(buckets, list | tuple) else [buckets]
    if not names or not all(isinstance(name, str) and name in BUCKETS for name in names):
        raise ValueError(f'"buckets" must be one or more of {", ".join(BUCKETS)}, not {compact(buckets)}')
    return [names[index % len(names)] for index in range(whole("count", count))]
