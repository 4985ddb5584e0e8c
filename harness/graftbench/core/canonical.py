"""JSON as the dialect defines it: strict to read, and printed the way JavaScript prints it.

Every number is a double, so 1 and 1.0 are one value, and neither equals true.
"""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NoReturn, TypeAlias

Json: TypeAlias = Any
"""None, bool, int, float, str, or lists and string-keyed dicts of those."""

MAX_NESTING = 200

_ARRAY = (list, tuple)
_OBJECT = (dict, Mapping)  # Asking about dict first spares the slow check against an abstract class.
_EXACT_INTEGERS = 2**53
_BLANKS = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_INDEX_KEY = re.compile(r"0|[1-9][0-9]{0,9}")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_RADIX = re.compile(r"0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+")


class BadJson(ValueError):
    """Text that is not strict JSON. `line` is 1 where the parser cannot say."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def trim(text: str) -> str:
    """Strip what JavaScript calls white space, which differs from what Python does."""
    return text.strip(_BLANKS)


def loads(text: str) -> Json:
    """Parse strict JSON, nested at most MAX_NESTING deep. Raises BadJson and nothing else."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise BadJson(f"{error.msg} at line {error.lineno}, column {error.colno}", error.lineno) from None
    except RecursionError:
        too_deep = True
    else:
        too_deep = text.count("[") + text.count("{") > MAX_NESTING and nests_deeper(value, MAX_NESTING)
    if too_deep:
        raise BadJson(f"nested more than {MAX_NESTING} levels deep")
    return value


def nests_deeper(value: Json, limit: int) -> bool:
    level = [value]
    for _ in range(limit + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return False
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
    return True


def read_number(text: str) -> int | float | None:
    """A finite number in the dialect's syntax (`+.5`, `5.`, `010`, `1e2`, `0x1f`), else None."""
    text = trim(text)
    try:
        if _RADIX.fullmatch(text):
            return _tidy(float(int(text, 0)))
    except OverflowError:
        return None
    return _tidy(float(text)) if _DECIMAL.fullmatch(text) and math.isfinite(float(text)) else None


def same(a: Json, b: Json) -> bool:
    """Equality of JSON values: key order never matters, and a boolean is never a number."""
    if isinstance(a, str):
        return bool(a == b)
    if isinstance(a, _OBJECT):
        return isinstance(b, _OBJECT) and a.keys() == b.keys() and all(same(v, b[k]) for k, v in a.items())
    if isinstance(a, _ARRAY):
        return isinstance(b, _ARRAY) and len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def compact(value: Json) -> str:
    """One line with no spaces."""
    return _write(value, "", "", ":")


def pretty(value: Json) -> str:
    """Indented by two spaces, with no final newline."""
    return _write(value, "\n", "  ", ": ")


def digest(value: Json) -> str:
    """SHA-256 of a value, in hex. Key order counts, because it decides what a model is shown."""
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()


def _write(value: Json, newline: str, indent: str, colon: str) -> str:
    if isinstance(value, str):
        return _string(value)
    inner = newline + indent
    if isinstance(value, dict):
        items = []
        for key in _ordered(value) if value and min(value) < ":" else value:
            item = value[key]
            text = _string(item) if isinstance(item, str) else _write(item, inner, indent, colon)
            items.append(f"{_key(key)}{colon}{text}")
        return "{" + inner + ("," + inner).join(items) + newline + "}" if items else "{}"
    if isinstance(value, _ARRAY):
        items = [_write(item, inner, indent, colon) for item in value]
        return "[" + inner + ("," + inner).join(items) + newline + "]" if items else "[]"
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else _number(value)


def _ordered(value: dict[str, Json]) -> list[str]:
    """JavaScript lists keys that look like array indexes first, ascending."""
    indexes = [key for key in value if key < ":" and _INDEX_KEY.fullmatch(key) and int(key) < 2**32 - 1]
    if not indexes:
        return list(value)
    first = dict.fromkeys(sorted(indexes, key=int))
    return [*first, *(key for key in value if key not in first)]


def _string(text: str) -> str:
    quoted = json.encoder.encode_basestring(text)
    return quoted if text.isascii() else _SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", quoted)


_key = lru_cache(maxsize=1024)(_string)


def _number(value: float) -> str:
    if abs(value) <= _EXACT_INTEGERS and value == int(value):
        return str(int(value))
    if not math.isfinite(value):
        return "null"
    digits = Decimal(repr(float(value))).normalize()
    return format(digits, "f" if 1e-6 <= abs(value) < 1e21 else "e")


def _tidy(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) <= _EXACT_INTEGERS else value


def _double(text: str) -> int | float:
    return _tidy(float(text))


def _not_json(literal: str) -> NoReturn:
    raise BadJson(f"{literal} is not a JSON value")


_DECODER = json.JSONDecoder(parse_int=_double, parse_float=_double, parse_constant=_not_json)
