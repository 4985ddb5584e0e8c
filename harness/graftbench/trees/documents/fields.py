"""Fields of nested objects, named by dotted paths such as `attrs.level`. No value is changed in place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from graftbench.core.canonical import Json

Path: TypeAlias = tuple[str, ...]
Fields: TypeAlias = Mapping[str, Json]


def _keys(path: str | Sequence[str]) -> Sequence[str]:
    return path.split(".") if isinstance(path, str) else path


def get(value: Json, path: str | Sequence[str], default: Json = None) -> Json:
    for key in _keys(path):
        if not isinstance(value, dict) or key not in value:
            return default
        value = value[key]
    return value


def has(value: Json, path: str | Sequence[str]) -> bool:
    return get(value, path, ...) is not ...


def put(fields: Fields, path: str | Sequence[str], value: Json) -> dict[str, Json]:
    key, *rest = _keys(path)
    inner = fields.get(key)
    return {**fields, key: put(inner if isinstance(inner, dict) else {}, rest, value) if rest else value}


def drop(fields: Fields, path: str | Sequence[str]) -> dict[str, Json]:
    key, *rest = _keys(path)
    if not rest:
        return {name: value for name, value in fields.items() if name != key}
    return {**fields, key: drop(fields[key], rest)} if isinstance(fields.get(key), dict) else dict(fields)


def leaves(fields: Fields, above: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Every value that is not itself an object with members."""
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*above, key))
        else:
            yield (*above, key), value


def substituted(value: Json, replacements: Mapping[str, Json]) -> Json:
    """A template with each placeholder, which is a whole string, filled in."""
    if isinstance(value, dict):
        return {key: substituted(inner, replacements) for key, inner in value.items()}
    if isinstance(value, list):
        return [substituted(inner, replacements) for inner in value]
    return replacements.get(value, value) if isinstance(value, str) else value


def pointer(path: Iterable[str | int]) -> str:
    """As RFC 6901 writes it."""
    return "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in path)
