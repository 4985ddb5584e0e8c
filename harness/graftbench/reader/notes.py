"""Facts and standing rules: what was said in the conversation and is in no tree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from graftbench.core.canonical import Json, compact
from graftbench.reader.intents import Fact
from graftbench.reader.known_tree import Known
from graftbench.reader.language import read
from graftbench.reader.messages import object_in, objects
from graftbench.reader.unsolved import Missing, Unparsed

Memo: TypeAlias = list[dict[str, str]]
"""The list that update_session_notes takes."""

_GOAL = "message we agreed"
_LISTED = re.compile(r"^(?:(?P<kind>Fact|Rule|Goal)s:$|- (?P<text>.*))", re.MULTILINE)
_INVITATION = "fewer notes"


@dataclass(slots=True)
class Notes:
    facts: dict[str, Json] = field(default_factory=dict)
    rules: dict[tuple[str, str, tuple[str, str] | None], Json] = field(default_factory=dict)
    """By type, as it was said, key, and the type and name of the node inside which the rule holds."""
    unread: list[str] = field(default_factory=list)
    """Sentences that may have declared something."""
    verbatim: Memo = field(default_factory=list)
    """Notes of the memo that were not understood. They are kept all the same."""

    def hear(self, texts: Iterable[str]) -> None:
        """A later declaration replaces an earlier one about the same thing."""
        for reading in map(read, texts):
            self.unread += reading.unread
            for said in reading.declarations:
                if not isinstance(said, Fact):
                    self.rules[said.type, said.key, said.within] = said.value
                elif said.value is None:
                    self.facts.pop(said.subject, None)
                else:
                    self.facts[said.subject] = said.value.value

    def read_memo(self, block: str) -> None:
        """A goal steers only rewriting, so one that is not understood casts no doubt on other edits."""
        kind = "fact"
        for line in _LISTED.finditer(block):
            if line["kind"]:
                kind = line["kind"].lower()
                continue
            understood = read(line["text"]).declarations
            if not understood:
                self.verbatim.append({"kind": kind, "text": line["text"]})
            if understood or kind != "goal":
                self.hear([line["text"]])

    def recall(self, subject: str, standing: str) -> Json:
        """What the conversation has not said may be in a line of the standing text."""
        if subject in self.facts:
            return self.facts[subject]
        stated = Notes()
        stated.hear(line.removeprefix("- ") for line in standing.splitlines() if subject in line.lower())
        if subject not in stated.facts:
            raise Unparsed(stated.unread[0]) if stated.unread else Missing(f"the {subject}")
        return stated.facts[subject]

    def rules_under(self, parent: Known | None) -> Iterator[tuple[str, str, Json]]:
        """The type, key and value of each rule for a new child of this node, the narrowest rule first."""
        place = (parent.type, parent.name) if parent else None
        yield from (
            (type, key, value) for (type, key, within), value in self.rules.items() if within == place
        )
        if parent:
            yield from self.rules_under(parent.parent)

    def next_update(self, block: str, results: Sequence[str]) -> Memo | None:
        """What to send next, if anything, given the memo as it was shown and this turn's results so far."""
        if not results:
            shown = Notes()
            shown.read_memo(block)
            return None if (shown.facts, shown.rules) == (self.facts, self.rules) else self._as_memo()
        result = object_in(results[0])
        invited = len(results) == 1 and _INVITATION in str(result.get("notice"))
        return _merged(self._as_memo(), room=len(objects(result.get("notes")))) if invited else None

    def _as_memo(self) -> Memo:
        """Everything, whatever the memo's limit, in sentences that `hear` reads back."""
        memo = [
            {"kind": "goal" if subject == _GOAL else "fact", "text": f"The {subject} is {compact(value)}."}
            for subject, value in self.facts.items()
        ]
        for (type, key, within), value in self.rules.items():
            where = f" inside the {within[0]} named {compact(within[1])}" if within else ""
            text = f"Every new {type}{where} must have {compact(key)} set to {compact(value)}."
            memo.append({"kind": "rule", "text": text})
        return memo + self.verbatim


def _merged(memo: Memo, room: int) -> Memo:
    """Neighbours of one kind are joined in pairs, until the list fits."""
    merged: Memo = []
    rest = list(memo)
    while rest:
        note = rest.pop(0)
        if rest and rest[0]["kind"] == note["kind"] and len(merged) + len(rest) >= room:
            note = note | {"text": f"{note['text']} {rest.pop(0)['text']}"}
        merged.append(note)
    return merged
