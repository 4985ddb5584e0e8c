"""The parts of a sentence: literals, references to nodes, values and places.

Literals are replaced by ⟦N⟧ and then references by «N», so that a full stop or a verb inside a quoted value
means nothing, and so that a sentence pattern need not know how a node was described.
"""

import json
import re
from dataclasses import replace
from functools import cache

from graftbench.core.canonical import Json, compact, loads, read_number
from graftbench.reader.intents import Copied, Details, Every, Given, Place, Recalled, Reference, Value

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_WORD = r"\w(?:[\w.:-]*\w)?"
_LITERAL = rf"(?:⟦\d+⟧|[+-]?{_WORD}(?:\+\d+)?)"
_NODE = rf"(?:«\d+»|the {_WORD}(?: node)?)"
_ORDINAL = rf"(?:[1-9]\d{{0,8}}(?:st|nd|rd|th)|{'|'.join(_ORDINALS)})"
_INSIDE = "(?:inside|in|under|within)"
_KEY = rf"(?:the |its )?(?:attribute )?(?:⟦\d+⟧|{_WORD})(?: attribute)?"
_SUBJECT = r"[\w -]{1,60}?"
_RECALLED = rf"(?:our|the|my) {_SUBJECT}"
_PARTS = {
    "type": _WORD,
    "key": _KEY,
    "literal": _LITERAL,
    "node": _NODE,
    "ordinal": _ORDINAL,
    "subject": _SUBJECT,
    "target": rf"{_NODE}|(?:every|each|all(?: the)?) {_WORD}(?: nodes?)?(?: {_INSIDE} {_NODE})?",
    "value": rf"{_LITERAL}|the (?:same )?(?:value|name|message) (?:that it has on|it has on|as|of|in) {_NODE}"
    rf"|{_RECALLED}",
    "place": rf"(?:as|to be|so that it becomes|so it becomes) the (?:{_ORDINAL}|last) child of {_NODE}"
    rf"|(?:as|to be) child [1-9]\d{{0,8}} of {_NODE}"
    rf"|(?:just |right |directly )?(?:before|after) {_NODE}"
    rf"|(?:to|into|{_INSIDE}|(?:at|to) the end of) {_NODE}",
    "details": ".*?",
}

_QUOTED = re.compile(r"""["\[{]|“([^”]*)”|`([^`]*)`|(?<!\w)'([^']*)'(?!\w)|[⟦⟧«»]""")
_ASIDES = (
    r" \((?:with|including) its (?:whole )?subtree[^()]*\)| \(the \S+ you (?:created|added)[^()]*\)"
    r"| \(in reading order[^()]*\)|,? along with (?:anything|everything) (?:inside|in) it|, unchanged,"
    r"|,? at any depth|,? (?:and )?not counting that node itself| entirely| that you added"
)
_QUALIFIER = (
    r" \(?(?:(?:with (?:the )?id|whose id is|id) {literal:id}|(?:named|called) {literal:name}"
    r"|(?:whose|with) {key} (?:is|=) {literal:having})\)?"
)
_NOT_A_TYPE = r"(?!(?:to|as|and|of|in|so|is|has|have|before|after|named|with|whose|child)\b(?!-))"
_DETAIL = (
    r"[, ]*(?:and )?(?:(?:named|called|name it) {value:name}|with no (?:name|attributes)"
    r"|(?:with |give it )?{key} (?:set to|=|of) {value})(?=,| and | with |$)"
)
_DECODER = json.JSONDecoder()


@cache
def pattern(template: str) -> re.Pattern[str]:
    """`{node}` in a template is a group of that name; `{node:source}` is the same, named `source`."""
    source = re.sub(
        r"\{([a-z]+)(?::([a-z]+))?\}", lambda slot: f"(?P<{slot[2] or slot[1]}>{_PARTS[slot[1]]})", template
    )
    return re.compile(source, re.IGNORECASE)


class Text:
    """A text with its literals and references taken out, and the means to read them back."""

    def __init__(self, text: str) -> None:
        self._literals: list[Json] = []
        self._references: list[tuple[Reference, str]] = []
        masked = re.sub(r"[^\S\n]+", " ", self._without_literals(text))
        masked = self._without_references(pattern(_ASIDES).sub("", masked))
        self.sentences = [part for cut in re.split(r"[.?!](?:\s|$)|\n", masked) if (part := cut.strip())]

    def spelt_out(self, sentence: str) -> str:
        while "«" in sentence:
            sentence = re.sub(r"«(\d+)»", lambda mark: self._references[int(mark[1])][1], sentence)
        return re.sub(r"⟦(\d+)⟧", lambda mark: compact(self._literals[int(mark[1])]), sentence)

    def literal(self, phrase: str) -> Json:
        if phrase.startswith("⟦"):
            return self._literals[int(phrase[1:-1])]
        number = read_number(phrase)
        return {"true": True, "false": False, "null": None}.get(phrase, phrase) if number is None else number

    def word(self, phrase: str) -> str:
        """A literal that can only be text, such as an id."""
        return str(self.literal(phrase)) if phrase.startswith("⟦") else phrase

    def key(self, phrase: str) -> str:
        return self.word(re.sub(r"(?i)^(?:the |its )?(?:attribute )?| attribute$", "", phrase))

    def node(self, phrase: str) -> Reference:
        if phrase.startswith("«"):
            return self._references[int(phrase[1:-1])][0]
        return Reference(phrase.split()[1])

    def target(self, phrase: str) -> Reference | Every:
        every = pattern(r"(?:every|each|all(?: the)?) {type}(?: nodes?)?(?: \w+ {node})?").fullmatch(phrase)
        if every is None:
            return self.node(phrase)
        return Every(every["type"], self.node(every["node"]) if every["node"] else Reference(root=True))

    def value(self, phrase: str) -> Value:
        if copied := pattern(r"the .* (?:on|as|of|in) {node}").fullmatch(phrase):
            return Copied(self.node(copied["node"]))
        return Recalled(phrase.split(" ", 1)[1].lower()) if " " in phrase else Given(self.literal(phrase))

    def place(self, phrase: str) -> Place:
        ways = r"(?:.* {ordinal} child of|.* child (?P<number>\d+) of|.*?(?P<side>before|after)|.*) {node}"
        found = pattern(ways).fullmatch(phrase)
        assert found, "every {place} ends in a {node}"
        ordinal = found["ordinal"] or found["number"]
        index = index_of(ordinal) if ordinal else None
        return Place(self.node(found["node"]), index, found["side"] and found["side"].lower())

    def details(self, phrase: str, said: Details) -> Details | None:
        """What was `said` of a new node, and this phrase too. None if any of it is not understood."""
        at = 0
        while phrase[at:].strip(", "):
            detail = pattern(_DETAIL).match(phrase, at)
            if detail is None:
                return None
            if detail["name"]:
                said = replace(said, name=self.value(detail["name"]))
            elif detail["key"]:
                setting = {self.key(detail["key"]): self.value(detail["value"])}
                said = replace(said, settings={**said.settings, **setting})
            at = detail.end()
        return said

    def _without_literals(self, text: str) -> str:
        """Up to the first quote or bracket that opens no value. No pattern fits its sentence."""
        parts, at = [], 0
        while (quoted := _QUOTED.search(text, at)) and (literal := _literal_at(quoted)):
            parts += [text[at : quoted.start()], f"⟦{len(self._literals)}⟧"]
            self._literals.append(literal[0])
            at = literal[1]
        return "".join(parts) + re.sub("[⟦⟧«»]", '"', text[at:])

    def _without_references(self, text: str) -> str:
        qualifier = re.sub(r"\(\?P<\w+>", "(?:", pattern(_QUALIFIER).pattern)
        for template in (
            rf"\bthe (?P<root>root )?{{type}}(?: node)?(?P<qualifiers>(?:{qualifier})+)",
            rf"\bthe (?P<root>root)\b(?: {_NOT_A_TYPE}{{type}})?(?: node)?",
            r"\b(?:that(?: same)?|the same) (?P<last>node)\b",
            rf"\b(?:the (?!(?:attribute|value|name|key|id) ){_NOT_A_TYPE}{{type}}|node) "
            r"(?P<label>⟦\d+⟧|[a-z]+\d+\b)(?! attribute)",
            rf"\bthe {{ordinal}} {_NOT_A_TYPE}{{type}}(?: node)? {_INSIDE} {{node}}",
        ):
            text = pattern(template).sub(self._referred, text)
        return text

    def _referred(self, found: re.Match[str]) -> str:
        said = found.groupdict()
        reference = Reference(
            said.get("type") or "node",
            label=self.word(said["label"]) if said.get("label") else None,
            root=bool(said.get("root")),
            last_edited=bool(said.get("last")),
            rank=index_of(said["ordinal"]) if said.get("ordinal") else None,
            within=self.node(said["node"]) if said.get("node") else None,
        )
        for qualifier in pattern(_QUALIFIER).finditer(said.get("qualifiers") or ""):
            if qualifier["id"]:
                reference = replace(reference, id=self.word(qualifier["id"]))
            elif qualifier["name"]:
                reference = replace(reference, name=self.word(qualifier["name"]))
            else:
                having = (self.key(qualifier["key"]), self.literal(qualifier["having"]))
                reference = replace(reference, having=having)
        self._references.append((reference, found[0]))
        return f"«{len(self._references) - 1}»"


def index_of(ordinal: str) -> int:
    if ordinal[0].isdigit():
        return int(re.sub(r"\D", "", ordinal)) - 1
    return next(index for index, word in enumerate(_ORDINALS) if pattern(word).fullmatch(ordinal))


def _literal_at(quoted: re.Match[str]) -> tuple[Json, int] | None:
    """The value that starts here, and where it ends."""
    if quoted.lastindex:
        return quoted[quoted.lastindex], quoted.end()
    try:
        end = _DECODER.raw_decode(quoted.string, quoted.start())[1]
        return loads(quoted.string[quoted.start() : end]), end
    except (ValueError, RecursionError):
        return None
