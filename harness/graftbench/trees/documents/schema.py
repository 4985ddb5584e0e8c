"""A format's own JSON Schema, checked by the jsonschema library.

Two keywords are wrapped, with their meaning kept. `anyOf` looks only at the branches that admit the node's
type, so that an error names the faulty field and not the whole document. `items` remembers its verdicts,
so that checking a small edit to a large document costs little.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

import jsonpointer
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators  # type: ignore[import-untyped]
from referencing import Registry
from referencing.exceptions import Unresolvable

from graftbench.core.canonical import Json, compact
from graftbench.trees.documents.fields import pointer
from graftbench.trees.issues import clip, quote

_MOST_REMEMBERED = 50_000
_LONGEST_CHAIN = 20


class SchemaFault(NamedTuple):
    path: tuple[str | int, ...]
    message: str


class Schema:
    def __init__(self, schema: dict[str, Json], type_field: str | None) -> None:
        self._draft = validators.validator_for({"$schema": str(schema.get("$schema"))}, Draft202012Validator)
        # Without "$schema", or a reference to the root would lead back to the unwrapped keywords.
        self._schema = {key: value for key, value in schema.items() if key != "$schema"}
        self._type_field = type_field
        self._verdicts: dict[tuple[int, bytes], list[SchemaFault]] = {}
        self._fingerprints: dict[int, tuple[Json, bytes]] = {}
        self._types: dict[int, list[Json] | None] = {}
        wrapped = validators.extend(self._draft, {"anyOf": self._any_of, "items": self._items})
        # An empty registry, so that no reference is ever fetched.
        self._validator = wrapped(self._schema, registry=Registry())

    def check_itself(self) -> None:
        """Raises ValueError."""
        try:
            self._draft.check_schema(self._schema, format_checker=None)
        except SchemaError as error:
            raise ValueError(f"it is not a JSON Schema at {pointer(error.path)}: {_said(error)}") from None
        for reference in _references(self._schema):
            if reference.startswith("#/") and self._resolved(reference) is None:
                raise ValueError(f"its reference {quote(reference)} leads nowhere; correct it")

    def faults(self, value: Json) -> list[SchemaFault]:
        """The value must not change afterwards. Raises ValueError for a fault of the schema itself."""
        if len(self._verdicts) > _MOST_REMEMBERED:
            self._verdicts.clear()
        if len(self._fingerprints) > _MOST_REMEMBERED:
            self._fingerprints.clear()
        try:
            return [_fault(error) for error in self._validator.iter_errors(value)]
        except Unresolvable as error:
            raise ValueError(f"it refers to {quote(error.ref)}; bundle it into one file") from None
        except re.error as error:
            raise ValueError(f"Python cannot read its pattern {quote(error.pattern)}; reword it") from None
        except RecursionError:
            return [SchemaFault((), "The document is nested too deeply for its schema to be checked.")]

    def _fingerprint(self, value: Json) -> bytes:
        if id(value) not in self._fingerprints:
            self._fingerprints[id(value)] = value, hashlib.sha256(json.dumps(value).encode()).digest()
        return self._fingerprints[id(value)][1]

    def _any_of(
        self, validator: Any, branches: list[Json], value: Json, _: Json
    ) -> Iterator[ValidationError]:
        type = value.get(self._type_field) if isinstance(value, dict) else None
        admitted = [self._admitted(branch) if isinstance(type, str) else None for branch in branches]
        attempts = []
        for branch, types in zip(branches, admitted, strict=True):
            if types is None or type in types:
                if not (errors := list(validator.descend(value, branch))):
                    return
                attempts.append(errors)
        if attempts:
            yield from min(attempts, key=lambda errors: (-min(len(e.path) for e in errors), len(errors)))
        else:
            names = dict.fromkeys(str(name) for types in admitted for name in types or ())
            yield ValidationError(f"The type {quote(type)} is not allowed here. Allowed: {', '.join(names)}.")

    def _items(self, validator: Any, items: Json, value: Json, schema: Json) -> Iterator[ValidationError]:
        if not (isinstance(items, dict) and isinstance(value, list)) or "prefixItems" in schema:
            yield from self._draft.VALIDATORS["items"](validator, items, value, schema)
            return
        for index, item in enumerate(value):
            key = id(items), self._fingerprint(item)
            if key not in self._verdicts:
                self._verdicts[key] = [_fault(error) for error in validator.descend(item, items)]
            for fault in self._verdicts[key]:
                yield ValidationError(fault.message, path=(index, *fault.path))

    def _admitted(self, schema: Json, depth: int = 0) -> list[Json] | None:
        """The only types that a schema can accept; None if it does not plainly say."""
        if not isinstance(schema, dict) or depth > _LONGEST_CHAIN:
            return None
        if id(schema) not in self._types:
            if isinstance(reference := schema.get("$ref"), str):
                found = self._admitted(self._resolved(reference), depth + 1)
            else:
                rule = schema.get("properties", {}).get(self._type_field)
                rule = rule if isinstance(rule, dict) else {}
                stated = [rule["const"]] if "const" in rule and "const" in self._draft.VALIDATORS else None
                parts = (self._admitted(part, depth + 1) for part in schema.get("allOf", ()))
                found = rule.get("enum") or stated or next(filter(None, parts), None)
            self._types[id(schema)] = found
        return self._types[id(schema)]

    def _resolved(self, reference: str) -> Json:
        if not reference.startswith("#/"):
            return None
        return jsonpointer.resolve_pointer(self._schema, unquote(reference[1:]), None)


def _references(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(inner)


def _fault(error: ValidationError) -> SchemaFault:
    if error.validator == "oneOf" and error.context:
        branches: dict[object, list[ValidationError]] = {}
        for inner in error.context:
            branches.setdefault(inner.relative_schema_path[0], []).append(inner)
        best = min(
            branches.values(), key=lambda errors: sum(e.validator in ("const", "enum") for e in errors)
        )
        inner_fault = _fault(best[0])
        return SchemaFault((*error.path, *inner_fault.path), inner_fault.message)
    return SchemaFault(tuple(error.path), _said(error))


def _said(error: ValidationError | SchemaError) -> str:
    """The library's message, which may begin with the whole of a large value, with that cut short."""
    value, message = error.instance, str(error.message)
    if isinstance(value, dict | list) and value:
        return message.replace(repr(value), quote(value))
    return message.replace(repr(value), clip(compact(value)), 1) if value is not None else message
