"""The JSON values of a file and their lines: one a line, spread over several, or inside one array."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from graftbench.core.canonical import MAX_NESTING, BadJson, Json, compact, loads
from graftbench.core.errors import InputError
from graftbench.study.files.document import Document, Origin

_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1a\x1e]+|(?:#|//|```)[^\n]*)*+")
"""Blanks, commas, comments, code fences, and the marks that joining files together leaves behind."""


def read_records(text: str, where: str, noun: str, *, unwrap: bool = True) -> Iterator[Document]:
    """Errors call each record by this noun. Without `unwrap`, an array is one record."""
    at, line, counted = _skip(text, 0), 1, 0
    closer = "]" if unwrap and text.startswith("[", at) else ""
    at = _skip(text, at + len(closer))
    while at < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if text[at] == closer:
            closer, at = "", _skip(text, at + 1)
            continue
        data, end = _value(text, at, where, line)
        yield Document(data, Origin(where, {(): line}, {}), (noun,))
        at = _skip(text, end)
    if closer:
        raise InputError(
            f'{where}, line {line}: the list is never closed; is the file cut short, or a "]" missing?'
        )


def _skip(text: str, at: int) -> int:
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at


def _value(text: str, start: int, where: str, line: int) -> tuple[Json, int]:
    try:
        # The standard decoder finds the end and repeated keys; `loads` then applies the dialect's rules.
        _, end = _SCANNER.raw_decode(text, start)
        return loads(text[start:end]), end
    except json.JSONDecodeError as error:
        raise InputError(f"{where}, {_fault(text, start, line, error)}") from None
    except RecursionError:
        problem = f"nested more than {MAX_NESTING} levels deep"
    except BadJson as error:
        problem = str(error)
    raise InputError(
        f"{where}, line {line}: the JSON that starts here cannot be read ({problem}); correct it."
    )


def _fault(text: str, start: int, line: int, error: json.JSONDecodeError) -> str:
    rest, before = text[error.pos : error.pos + 5], text[start : error.pos].rstrip()
    # In a file of one value a line, a missing bracket only shows at the start of the next line.
    if not text[error.pos :].strip() or (error.colno == 1 and error.lineno > line and rest.startswith("{")):
        return f"line {line}: the JSON that starts here is never closed; check its brackets."
    if rest.startswith(tuple("'\u2018\u2019\u201c\u201d")):
        advice = 'use straight double quotes (")'
    elif rest.startswith(("True", "False", "None")):
        advice = "write true, false or null"
    elif rest.startswith(("//", "/*", "#")):
        advice = "take the comment out"
    elif "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("}", "]"))):
        advice = "take out the comma before the closing bracket"
    else:
        advice = "write each entry as one JSON object, with keys and text in double quotes"
    return f"line {error.lineno}: this is not JSON at column {error.colno}; {advice}."


def _no_repeats(pairs: list[tuple[str, Json]]) -> None:
    if len(dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise BadJson(f"the key {compact(key)} appears twice in one object")


_SCANNER = json.JSONDecoder(object_pairs_hook=_no_repeats, parse_int=len, parse_float=len)
