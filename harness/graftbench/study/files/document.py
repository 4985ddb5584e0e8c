"""Data that remembers where it was typed, so that what is wrong with it is one sentence with a line."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar, overload

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from graftbench.core.canonical import Json, compact
from graftbench.core.errors import BadValue, InputError, suggest
from graftbench.core.phrasing import ended

T = TypeVar("T")
Place: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_EXPECTED = {
    "model": "a mapping (key: value)",
    "dict": "a mapping (key: value)",
    "tuple": "a list, as in [a, b]",
    "list": "a list, as in [a, b]",
    "sequence": "a list, as in [a, b]",
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


@dataclass(frozen=True)
class Origin:
    where: str
    lines: dict[Place, int]
    typed: dict[Place, str]
    """How each number and boolean was spelt, in case it turns out that text was meant."""

    def error(self, place: Place, sentence: str) -> InputError:
        while place not in self.lines:
            place = place[:-1]
        return InputError(f"{self.where}, line {self.lines[place]}: {sentence}")


@dataclass(frozen=True)
class Document:
    data: Json
    origin: Origin
    place: Place = ()

    def at(self, *keys: str | int) -> "Document":
        """A part of this document. Its data is None where there is no such part."""
        data = self.data
        for key in keys:
            data = data[key] if _has(data, key) else None
        return Document(data, self.origin, (*self.place, *keys))

    def holding(self, data: Json) -> "Document":
        """Other data, whose faults are reported at this place."""
        return Document(data, self.origin, self.place)

    def error(self, sentence: str) -> InputError:
        return self.origin.error(self.place, sentence)

    def find(self, *words: str) -> "Document":
        """The nearest part whose key or value is each word in turn. A word that is nowhere is skipped."""
        part = self
        for word in words:
            level = [part]
            while level := [inner for outer in level for inner in outer._parts()]:
                if found := next((inner for inner in level if word in (inner.place[-1], inner.data)), None):
                    part = found
                    break
        return part

    def _parts(self) -> list["Document"]:
        keys = range(len(self.data)) if isinstance(self.data, list) else self.data
        return [self.at(key) for key in keys] if isinstance(self.data, list | dict) else []

    @property
    def name(self) -> str:
        """Such as `arms.echo.when[2]`, counting from 1."""
        parts = (f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in self.place)
        return "".join(parts).removeprefix(".") or "the file"

    @overload
    def validated(self, shape: type[T], also: tuple[str, ...] = ()) -> T: ...
    @overload
    def validated(self, shape: object, also: tuple[str, ...] = ()) -> Any: ...
    def validated(self, shape: Any, also: tuple[str, ...] = ()) -> Any:
        """The data as a pydantic model or any other type. Raises InputError on the most telling fault.

        `also` are keys that the caller has already taken out, and that a misspelt one may have meant.
        """
        adapter = _adapter(shape)
        document = self
        while True:
            try:
                return adapter.validate_python(document.data)
            except ValidationError as error:
                faults = error.errors(include_url=False)
            mended = document._as_meant(faults)
            if mended.data is document.data:
                # A misspelt key also makes the right one missing, and the deepest fault is the most exact.
                fault = max(faults, key=lambda f: (f["type"] == "extra_forbidden", document._depth(f)))
                raise document._explain(fault, adapter, also)
            document = mended

    def _as_meant(self, faults: list[ErrorDetails]) -> "Document":
        data = self.data
        for fault in faults:
            part = self._locate(fault)
            if part.data is fault["input"] and (meant := _meant(part, fault["type"])) is not None:
                data = _with(data, part.place[len(self.place) :], meant)
        return self.holding(data)

    def _locate(self, fault: ErrorDetails) -> "Document":
        # pydantic's locations also name the members of unions, which are in no file.
        part = self
        for key in fault["loc"]:
            if _has(part.data, key):
                part = part.at(key)
        return part

    def _depth(self, fault: ErrorDetails) -> int:
        return len(self._locate(fault).place)

    def _explain(self, fault: ErrorDetails, adapter: TypeAdapter[Any], also: tuple[str, ...]) -> InputError:
        part, kind, given = self._locate(fault), fault["type"], fault["input"]
        key = str(fault["loc"][-1]) if fault["loc"] else ""
        if kind == "extra_forbidden":
            parent = Document(None, self.origin, part.place[:-1])
            known = _keys_at(adapter.json_schema(), part.place[len(self.place) : -1])
            known += also if parent.place == self.place else ()
            advice = "put a space after the colon." if ":" in key else suggest(key, known)
            return part.error(f'{parent.name} has an unknown key "{key}"; {advice}')
        if kind == "missing":
            return part.error(f'{part.name} needs the key "{key}"; add it.')
        if kind in ("value_error", "assertion_error"):
            error = fault["ctx"]["error"]
            sentence, at_fault = (
                ended(str(error)),
                part.find(error.key) if isinstance(error, BadValue) else part,
            )
            return at_fault.error(f"in {part.name}, {sentence}" if part.place else sentence)
        if kind == "literal_error":
            choices = str(fault["ctx"]["expected"]).replace(" or ", ", ").replace("'", "").split(", ")
            return part.error(f"{part.name} cannot be {_quoted(given)}; {suggest(str(given), choices)}")
        if kind == "too_short":
            return part.error(f"{part.name} is too short; give at least {fault['ctx']['min_length']}.")
        if kind.endswith(("_type", "_parsing", "_from_float", "_str")) and kind.split("_")[0] in _EXPECTED:
            return part.error(f"{part.name} is {_quoted(given)}; make it {_EXPECTED[kind.split('_')[0]]}.")
        advice = fault["msg"].replace("Input should", "it should")
        return part.error(f"{part.name} is {_quoted(given)}; {advice[:1].lower()}{advice[1:]}.")


@lru_cache(maxsize=128)
def _adapter(shape: Any) -> TypeAdapter[Any]:
    """Building one takes far longer than using it, and a file of tasks asks for the same one on each line."""
    return TypeAdapter(shape)


def _has(data: Json, key: str | int) -> bool:
    if isinstance(data, list):
        return isinstance(key, int) and key < len(data)
    return isinstance(data, dict) and key in data


def _meant(part: Document, fault: str) -> Json:
    """`1.10` as text where text is wanted, one word as a list where a list is, and nothing as empty."""
    if fault == "string_type":
        return part.origin.typed.get(part.place) if isinstance(part.data, int | float) else None
    if not part.place or isinstance(part.place[-1], int) or isinstance(part.data, dict | list):
        return None
    if fault in ("tuple_type", "list_type", "sequence_str"):
        # `a, b` is a list without its brackets, and not one name.
        return [] if part.data is None else None if "," in str(part.data) else [part.data]
    return {} if part.data is None and fault in ("dict_type", "model_type") else None


def _with(data: Json, place: Place, value: Json) -> Json:
    if not place:
        return value
    if not _has(data, place[0]):
        return data
    copy = data.copy()
    copy[place[0]] = _with(data[place[0]], place[1:], value)
    return copy


def _quoted(value: object) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = compact(value) if isinstance(value, str | int | float) else "empty"
    return text if len(text) <= 60 else f"{text[:57]}..."


def _keys_at(schema: Json, place: Place) -> list[str]:
    """The keys that a JSON Schema allows in the mapping at a place."""

    def choices(part: Json) -> Iterator[Json]:
        if isinstance(part, dict):
            yield part
            if "$ref" in part:
                yield from choices(schema["$defs"][part["$ref"].rpartition("/")[2]])
            for member in (*part.get("anyOf", ()), *part.get("oneOf", ()), *part.get("allOf", ())):
                yield from choices(member)

    def inside(part: Json, key: str | int) -> Json:
        if isinstance(key, int):
            return part.get("items")
        return part.get("properties", {}).get(key, part.get("additionalProperties"))

    parts = list(choices(schema))
    for key in place:
        parts = [choice for part in parts for choice in choices(inside(part, key))]
    if place and not any("properties" in part for part in parts):
        # A free mapping that holds changes to a model goes by the name that the model has elsewhere.
        models = (schema, *schema.get("$defs", {}).values())
        alike = (model.get("properties", {}).get(place[-1]) for model in models)
        parts = [choice for part in alike for choice in choices(part)]
    return [key for part in parts for key in part.get("properties", ())]
