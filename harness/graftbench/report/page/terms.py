"""Terms and arms, explained where they appear: each becomes a button that opens its meaning."""

import re
from collections.abc import Iterable

from markupsafe import Markup

from graftbench.report.answers.model import Term
from graftbench.report.page.index import Numbering

_BUTTON = Markup('<button class="{}" popovertarget="term-{}"{}>{}</button>')
_UNBROKEN = Markup('<span class="nowrap">{}{}{}</span>')
"""A line may otherwise break between a button and its punctuation."""


class Terms:
    def __init__(self, glossary: Iterable[Term]) -> None:
        self._meanings = {
            spelling.lower() + plural: (term.name, term.meaning)
            for term in glossary
            for spelling in (term.name, *term.spellings)
            for plural in ("", "s")
        }
        spellings = "|".join(map(re.escape, sorted(self._meanings, key=len, reverse=True)))
        self._pattern = re.compile(
            rf"(?<![\w/-])(\(?)({spellings})(?![\w/-])([).,;:]*)", re.IGNORECASE | re.ASCII
        )
        self._explained: set[tuple[str, str]] = set()
        self.used = Numbering[tuple[str, str]]()

    def afresh(self) -> str:
        """Begins a passage. Within one, a term is explained only the first time."""
        self._explained.clear()
        return ""

    def __call__(self, text: str) -> Markup:
        parts: list[str] = self._pattern.split(text)
        for place in range(2, len(parts), 4):
            if (term := self._meanings[parts[place].lower()]) not in self._explained:
                self._explained.add(term)
                button = _BUTTON.format("term", self.used(term), "", parts[place])
                parts[place - 1 : place + 2] = (
                    "",
                    _UNBROKEN.format(parts[place - 1], button, parts[place + 1]),
                    "",
                )
        return Markup().join(parts)

    def beside(self, heading: str) -> Markup:
        """For a heading that is itself a button: a question mark, if it holds a term."""
        if not (found := self._pattern.search(heading)):
            return Markup()
        term = self._meanings[found[2].lower()]
        return _BUTTON.format("ask", self.used(term), Markup(' aria-label="Explain {}"').format(term[0]), "?")

    def arm(self, name: str, description: str) -> Markup:
        """Tables repeat their arms, so Tab passes them by. The top of the page lists them."""
        if not description:
            return Markup.escape(name)
        return _BUTTON.format("term", self.used((name, description)), Markup(' tabindex="-1"'), name)
