"""Remembering the latest results of a function of trees and grammars, which cannot be hashed."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

LONGEST_TEXT = 200_000
"""A call with a longer text is not remembered, which bounds what is held."""


class _Identity:
    """Holds its value, so that no other can take its place in memory meanwhile."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.value is other.value


def remembering(calls: int) -> Callable[[F], F]:
    """For a pure function of positional arguments, whose result nobody changes.

    Texts are compared by value, and all else by identity.
    """

    def decorate(function: F) -> F:
        @lru_cache(maxsize=calls)
        def remembered(*keys: str | _Identity) -> Any:
            return function(*(key if isinstance(key, str) else key.value for key in keys))

        @wraps(function)
        def call(*arguments: object) -> Any:
            if any(isinstance(given, str) and len(given) > LONGEST_TEXT for given in arguments):
                return function(*arguments)
            return remembered(*(given if isinstance(given, str) else _Identity(given) for given in arguments))

        return cast(F, call)

    return decorate
