"""Facts and standing rules: what was said in the conversation and is in no tree."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graftbench.core.canonical import Json, compact
from graftbench.reader.intents import Fact
from graftbench.reader.language import read
from graftbench.reader.unsolved import Missing

_GOAL = "message we agreed"


@dataclass(slots=True)
class Notes:
    facts: dict[str, Json] = field(default_factory=dict)
    rules: dict[tuple[str, str], Json] = field(default_factory=dict)
    """By type, as it was said, and key."""
    unread: list[str] = field(default_factory=list)
    """Sentences that may have declared something."""

    def hear(self, texts: Iterable[str]) -> None:
        """A later declaration replaces an earlier one about the same thing."""
        for reading in map(read, texts):
            self.unread += reading.unread
            for said in reading.declarations:
                if not isinstance(said, Fact):
                    self.rules[said.type, said.key] = said.value
                elif said.value is None:
                    self.facts.pop(said.subject, None)
                else:
                    self.facts[said.subject] = said.value.value

    def recall(self, subject: str) -> Json:
        if subject not in self.facts:
            raise Missing(f"the {subject}")
        return self.facts[subject]

    def as_memo(self) -> list[dict[str, str]]:
        """The list for update_session_notes, in sentences that `hear` reads back."""
        facts = [
            {"kind": "goal" if subject == _GOAL else "fact", "text": f"The {subject} is {compact(value)}."}
            for subject, value in self.facts.items()
        ]
        return facts + [
            {"kind": "rule", "text": f"Every new {type} must have {compact(key)} set to {compact(value)}."}
            for (type, key), value in self.rules.items()
        ]
