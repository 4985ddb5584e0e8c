"""What is said in passing: declarations in looser words than those of language.py, and small talk.

A sentence is taken clause by clause. A clause that declares nothing must be harmless, so that a request for
an edit is never mistaken for chatter.
"""

import re
from collections.abc import Callable

from graftbench.reader import intents as to
from graftbench.reader.phrases import Text, pattern

_INTERJECTIONS = pattern(r"(?:(?:oh|and|so|btw|ugh|well|wait|anyway|turns out)\b ?)*")
_WE = r"(?:we|the team|everyone(?: here)?)(?:'ve|'re| has| have| are)?(?: kind of)?"
_NEW = r"(?:any|every|each|an?) (?:new )?{type}"
_ABOUT_THE_TREE = pattern(
    r"[«⟦]|\b(?:add|append|insert|create|set|change|update|rename|name|give|make|put|move|swap|delete|remove"
    r"|unset|clear|undo|revert|rewrite|use|unless|except|only|not|never|always)\b"
)
_EVERYDAY = pattern(
    r"\b(?:coffee|tea|lunch|dinner|rain|snow|weather|train|traffic|dentist|holiday|weekend|birthday|dog|cat)\b"
)


def _fact(text: Text, said: re.Match[str]) -> to.Declaration:
    """What a thing is called is its codename."""
    subject = said["subject"].lower().removesuffix(" codename")
    return to.Fact(f"{subject} codename", to.Given(text.literal(said["literal"])))


def _rule(text: Text, said: re.Match[str]) -> to.Declaration | None:
    within = None
    if phrase := said.groupdict().get("node"):
        node = text.node(phrase)
        if node.name is None:
            return None
        within = node.type, node.name
    return to.Rule(said["type"], text.key(said["key"]), text.literal(said["literal"]), within)


_CLAUSES: tuple[tuple[str, Callable[[Text, re.Match[str]], to.Declaration | None]], ...] = (
    (_WE + r" (?:started |taken to )?calling (?:the|our) {subject} {literal}(?: now| these days)?", _fact),
    (
        _WE + r" (?:settled on|went with) {literal} (?:for|as) (?:the|our) (?P<subject>[\w -]+ codename)",
        _fact,
    ),
    (r"(?:the|our) {subject} goes by {literal}(?: now| these days)?", _fact),
    (r"(?:the|our) (?P<subject>[\w -]+ codename)(?:'s| is) {literal}(?: now| instead)?", _fact),
    (_NEW + r" (?:inside|in|under|within) {node} (?:must|should) have {key} set to {literal}", _rule),
    (r"i'd (?:like|love) {literal} as {key} (?:on|for) " + _NEW + r"(?: from here on)?", _rule),
    (_WE + r" (?:settled on|gone with) {literal} as {key} (?:on|for) " + _NEW + r"(?: we add)?", _rule),
    (r"whenever you add " + _NEW + r" (?:just )?make {key} {literal}", _rule),
)


def declared(text: Text, sentence: str) -> to.Declaration | None:
    """What the sentence declares, if one clause does and the others only comment on it."""
    found, others = [], []
    for clause in sentence.split(", "):
        core = _INTERJECTIONS.sub("", clause, count=1)
        fits = (meaning(text, said) for form, meaning in _CLAUSES if (said := pattern(form).fullmatch(core)))
        if declaration := next(fits, None):
            found.append(declaration)
        else:
            others.append(core)
    return found[0] if len(found) == 1 and not any(map(_ABOUT_THE_TREE.search, others)) else None


def is_small_talk(sentence: str) -> bool:
    return bool(_EVERYDAY.search(sentence)) and not _ABOUT_THE_TREE.search(sentence)
