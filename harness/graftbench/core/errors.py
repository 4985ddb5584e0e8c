"""Whose fault it was. A model's mistake is data and our own bug is a traceback; neither is here."""

import difflib
from collections.abc import Iterable, Mapping


class GraftbenchError(Exception):
    """Reported as one sentence (where, what, what would work) and an exit status."""

    exit_status = 2


class InputError(GraftbenchError):
    """Bad usage or a bad file."""


class CheckFailed(GraftbenchError):
    """Something is not what it was declared or registered to be."""

    exit_status = 1


class Unfinished(GraftbenchError):
    """The run stopped early with nothing lost; the same command resumes it."""

    exit_status = 3


class BadValue(ValueError):
    """Raised by the validator of a mapping. `key` is where in it the fault lies, for the file's line."""

    def __init__(self, sentence: str, key: str) -> None:
        super().__init__(sentence)
        self.key = key


def refuse_first(refusals: Mapping[str, bool], key: str) -> None:
    """Each is a sentence, and whether it applies."""
    for sentence, applies in refusals.items():
        if applies:
            raise BadValue(sentence, key)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    by_case = {choice.lower(): choice for choice in choices}
    return next((by_case[near] for near in difflib.get_close_matches(word.lower(), by_case, n=1)), None)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error sentence: the nearest choice, or else the choices."""
    by_case = {choice.lower(): choice for choice in choices}
    if near := nearest(word, by_case.values()):
        return f'did you mean "{near}"?'
    if not by_case:
        return "there are none."
    listed = list(by_case.values())
    return f"use one of {', '.join(listed[:30])}{', ...' if len(listed) > 30 else ''}."
