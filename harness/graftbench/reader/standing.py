"""Text written from what stands in the system prompt: records under headings, and rules of style.

Where they clash, the request beats a rule and an earlier rule beats a later one. That choice means nothing.
"""

import re
from functools import lru_cache
from typing import TypeAlias

from graftbench.core.canonical import Json, compact
from graftbench.reader.intents import Write
from graftbench.reader.phrases import Text, pattern
from graftbench.reader.unsolved import Missing, Unparsed

_RECORD = re.compile(r"^#+ (.+)\n((?:- [^:\n]+: .*\n?)+)", re.MULTILINE)
_FIELD = re.compile(r"^- ([^:\n]+): (.*)", re.MULTILINE)
_RULE = re.compile(r"^(?:\d+\.|-) (?![\w ]+: )(.*)", re.MULTILINE)
"""Any item of a list, unless it is a record's field."""

_OPENING = "(?:always|we generally prefer to)"
_ITS = r"(?:a|the) \w+'s "
_RULES = {
    "mark": rf"put the {{subject:name}} (?P<sign>\W) directly after {_ITS}{{subject:field}}(?: name)?"
    r"(?:, wherever it appears)?",
    "exactly": r"word an? {subject:kind} as exactly {literal}",
    "set": r"set {key} to {literal} on an? {subject:kind}",
    "end": rf"end an? {{subject:kind}} with (?:{{literal}}|{_ITS}{{subject:field}})",
    "join": rf"(?:write|include in) an? {{subject:kind}}(?: as)? {_ITS}{{subject:field}}, then {{literal}}, "
    rf"then {_ITS}{{subject:second}}",
}


_Words: TypeAlias = dict[str, str]
"""The parts of a rule's pattern, with literals read."""


def written(system: str, asked: Write) -> dict[str, Json]:
    """The attributes that the request and the rules call for."""
    record: dict[str, str] = {
        field.lower(): value
        for name, fields in _RECORD.findall(system)
        if name == asked.record
        for field, value in _FIELD.findall(fields)
    }

    def fact(field: str) -> str:
        if field not in record:
            raise Missing(f"the {field} of {compact(asked.record)}")
        return record[field]

    rules = _governing(system, asked.kind, asked.field) if asked.kind else {}
    parts = [fact(asked.field)] if asked.field else []
    if (mark := rules.get("mark")) and mark["name"] != asked.without:
        parts[0] += mark["sign"]
    if join := rules.get("join"):
        parts.append(fact(join["field"]) + join["literal"] + fact(join["second"]))
    if end := rules.get("end"):
        parts.append(end.get("literal") or fact(end["field"]))
    if exactly := rules.get("exactly"):
        parts = [exactly["literal"]]
    if not parts:
        raise Missing(f"what a {asked.kind} for {compact(asked.record)} should say")
    settings = {rules["set"]["key"]: rules["set"]["literal"]} if "set" in rules else {}
    return {asked.key: ", ".join(parts), **settings}


def _governing(system: str, kind: str, field: str | None) -> dict[str, _Words]:
    """The first rule of each sort that is about this kind of text, or marks this field."""
    rules: dict[str, _Words] = {}
    for sentence in _RULE.findall(system):
        sort, words = _read(sentence)
        if not sort and kind in sentence.lower():
            raise Unparsed(sentence.removesuffix("."))
        if words.get("kind") == kind or (sort == "mark" and words["field"] == field):
            rules.setdefault(sort, words)
    return rules


@lru_cache(maxsize=256)
def _read(sentence: str) -> tuple[str, _Words]:
    text = Text(sentence.removesuffix(" Other words may come before or after."))
    for sort, template in _RULES.items():
        if len(text.sentences) == 1 and (
            said := pattern(f"{_OPENING} {template}").fullmatch(text.sentences[0])
        ):
            return sort, {part: text.word(words) for part, words in said.groupdict().items() if words}
    return "", {}
