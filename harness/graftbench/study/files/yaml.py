"""YAML that means what was typed.

Only null, true, false and plain decimal numbers are special: `16:9`, `off`, `010` and dates are text, and
so is every key. A repeated key is an error. The result is JSON, and remembers the line of each part.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from graftbench.core.canonical import Json, read_number
from graftbench.core.errors import InputError
from graftbench.study.files.document import Document, Origin, Place
from graftbench.study.files.text import MEGABYTE, display_path, read_text

MAX_BYTES = MEGABYTE
MAX_NESTING = 40
MAX_VALUES = 100_000
MAX_CHARACTERS = 4 * MEGABYTE
"""Values and characters are counted with every alias spelt out."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, Json] = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,29})")
_FRACTION = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,29})(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_ODD_INDENT = re.compile(r" *[\t\xa0\u2000-\u200b\u3000]")
_TOO_DEEP = f"this is nested more than {MAX_NESTING} levels deep; flatten it."
_QUOTE_IT = "check the indentation, and put quotes around text that holds a colon and a space"


def read_yaml(path: Path | str) -> Document:
    return parse_yaml(read_text(path, MAX_BYTES), display_path(path))


def parse_yaml(text: str, where: str, first_line: int = 1) -> Document:
    """`where` names the file in messages, and `first_line` is the line of it on which `text` starts."""
    try:
        return _Builder(text, where, first_line).document()
    except yaml.MarkedYAMLError as error:
        line, sentence = _syntax_problem(error, text.split("\n"))
    except yaml.reader.ReaderError as error:
        code = error.character if isinstance(error.character, int) else ord(error.character)
        line = text.count("\n", 0, max(text.find(chr(max(code, 0))), 0))
        sentence = f"YAML cannot hold the control character U+{code:04X}; delete it."
    raise InputError(f"{where}, line {line + first_line}: {sentence}")


def _syntax_problem(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if _ODD_INDENT.match(lines[line]):
        return line, "YAML cannot be indented with a tab or a no-break space; use plain spaces."
    if lines[line].startswith("```"):
        return line, "this is a Markdown fence; delete it, and the one that closes it."
    for near in range(max(line - 1, 0), line + 1):
        if ":\xa0" in lines[near]:
            return near, "a no-break space follows the colon; type a plain space."
    context = error.context or ""
    start = error.context_mark.line if error.context_mark else line
    if "depth" in (error.problem or ""):  # libyaml reads ahead, and has a higher limit of its own.
        return line, _TOO_DEEP
    if re.search("escape|hex", error.problem or ""):
        return line, "a backslash is special between double quotes; use single quotes."
    if "flow" in context or "quoted" in context:
        return start, "a bracket or quote that opens here is not closed, or a comma is missing; add it."
    if "simple key" in context:
        return start, 'this line is not of the form "key: value"; put a colon and a space after the key.'
    return line, f"this is not valid YAML ({error.problem}); {_QUOTE_IT}."


def _scalar(text: str) -> Json:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    number = read_number(text) if _FRACTION.fullmatch(text) else None
    return text if number is None else number


class _Anchor(NamedTuple):
    value: Json
    place: Place
    values: int
    characters: int
    height: int


class _Builder:
    """Builds from the parser's events, so that a limit stops the work as soon as it is passed."""

    def __init__(self, text: str, where: str, first_line: int) -> None:
        self.events: Iterator[yaml.Event] = yaml.parse(text, _LOADER)
        self.origin = Origin(where, {(): first_line}, {})
        self.first_line = first_line
        self.anchors: dict[str, _Anchor] = {}
        self.values = self.characters = self.deepest = 0

    def document(self) -> Document:
        found: list[Json] = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                data = self.value(next(self.events), ())
                if data is not None and found:
                    raise self.error(event, 'a second document starts here; delete the "---".')
                found += [] if data is None else [data]
        return Document(found[0] if found else None, self.origin)

    def value(self, event: yaml.Event, place: Place) -> Json:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, place)
        values, characters, deepest = self.values, self.characters, self.deepest
        self.deepest = 0
        self.count(event, 1, len(getattr(event, "value", "")), len(place))
        tag = getattr(event, "tag", None)
        if tag not in (None, "tag:yaml.org,2002:str"):
            raise self.error(event, 'tags are not read; put quotes around text that starts with "!".')
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or tag else _scalar(event.value)
            if isinstance(value, int | float):
                self.origin.typed[place] = event.value
        else:
            value = self.items(place) if isinstance(event, yaml.SequenceStartEvent) else self.mapping(place)
        if anchor := getattr(event, "anchor", None):
            size = (self.values - values, self.characters - characters, self.deepest - len(place))
            self.anchors[anchor] = _Anchor(value, place, *size)
        self.deepest = max(self.deepest, deepest)
        return value

    def alias(self, event: yaml.AliasEvent, place: Place) -> Json:
        anchor = self.anchors.get(event.anchor or "")
        if anchor is None:
            raise self.error(
                event,
                f'*{event.anchor} names no earlier anchor; put quotes around text that starts with "*".',
            )
        self.count(event, anchor.values, anchor.characters, len(place) + anchor.height)
        if anchor.place in self.origin.typed:
            self.origin.typed[place] = self.origin.typed[anchor.place]
        return anchor.value

    def items(self, place: Place) -> list[Json]:
        items: list[Json] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.origin.lines[(*place, len(items))] = self.line(event)
            items.append(self.value(event, (*place, len(items))))
        return items

    def mapping(self, place: Place) -> dict[str, Json]:
        own: dict[str, Json] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key = self.key(event)
            if key in own:
                first = self.origin.lines[(*place, key)]
                raise self.error(event, f'"{key}" is given twice, first on line {first}; keep one.')
            self.origin.lines[(*place, key)] = self.line(event)
            self.characters += len(key)
            own[key] = self.value(next(self.events), (*place, key))
        bases = own.pop("<<", [])
        inherited: dict[str, Json] = {}
        for base in reversed(bases) if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise self.origin.error((*place, "<<"), '"<<" merges mappings; give it an alias of one.')
            inherited |= base
        return inherited | own

    def key(self, event: yaml.Event) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self.error(event, 'a key must be plain text; put quotes around text that starts with "{".')
        if not event.style and _ODD_INDENT.match(event.value):
            raise self.error(event, "YAML cannot be indented with a no-break space; use plain spaces.")
        return str(event.value)

    def count(self, event: yaml.Event, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_NESTING:
            raise self.error(event, _TOO_DEEP)
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS // MEGABYTE} MB"
            raise self.error(
                event, f"with its aliases spelt out, this passes the limit of {limit}; shorten it."
            )

    def line(self, event: yaml.Event) -> int:
        return self.first_line + (event.start_mark.line if event.start_mark else 0)

    def error(self, event: yaml.Event, sentence: str) -> InputError:
        return InputError(f"{self.origin.where}, line {self.line(event)}: {sentence}")
