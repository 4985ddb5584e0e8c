"""Values from a lab's code that are not of the declared type. Dataclasses take anything without a word."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from graftbench.core.canonical import loads, same
from graftbench.trees.node import Node

_WORDS = {str: "text", int: "a whole number", bool: "True or False", type(None): "None", Any: "a JSON value"}
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def type_errors(value: Any, hint: Any, place: str) -> Iterator[str]:
    """Sentences. Trees are not entered, because their grammar is the stricter check."""
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    fitting = next((choice for choice in choices if _fits(value, choice)), None)
    if fitting is None:
        yield f"{place} is {value!r:.40}; make it {' or '.join(map(_in_words, choices))}"
    elif get_origin(fitting) is tuple:
        for index, item in enumerate(value):
            yield from type_errors(item, get_args(fitting)[0], f"{place}[{index}]")
    elif get_origin(fitting) is Mapping:
        for key, item in value.items():
            yield from type_errors(key, str, f"a key of {place}")
            yield from type_errors(item, get_args(fitting)[1], f"{place}[{key!r}]")
    elif is_dataclass(fitting) and fitting is not Node:
        for field in fields(fitting):
            yield from type_errors(
                getattr(value, field.name), _hints(fitting)[field.name], f"{place}.{field.name}"
            )


def _fits(value: object, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Any:
        return _survives_storage(value)
    if kind is Literal:
        return value in get_args(hint)
    return isinstance(value, (tuple, list) if kind is tuple else kind)


def _survives_storage(value: object) -> bool:
    try:
        return same(loads(json.dumps(value)), value)
    except (TypeError, ValueError, RecursionError):
        return False


def _in_words(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return " or ".join(f'"{choice}"' for choice in get_args(hint))
    return _WORDS.get(hint) or f"a {(get_origin(hint) or hint).__name__}"
