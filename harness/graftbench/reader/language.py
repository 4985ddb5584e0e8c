"""The sentences that the reader understands, as a table. Every word must be accounted for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from graftbench.reader import intents as to
from graftbench.reader.messages import objects
from graftbench.reader.phrases import Text, index_of, pattern
from graftbench.reader.remarks import declared, is_small_talk
from graftbench.reader.shown import is_node

MAX_SENTENCE = 2000
"""Characters outside quoted values. It bounds the backtracking of the patterns."""

_Meaning: TypeAlias = Callable[[Text, re.Match[str]], to.Action | to.Declaration | None]

_LEAD_IN = pattern(
    r"(?:(?:please|now|also|then|next|and|actually|finally|can you|could you|on second thoughts?|by the way"
    r"|for later reference|(?:one )?correction|remember(?: that)?|note(?: that)?|standing rule|from now on)"
    r"[,:]? )*"
)
_LEAD_OUT = pattern(r"(?:,? (?:as well|too|instead|please))+$")
_NO_EDIT = pattern(
    r"do not change (?:the node itself|anything else)|change nothing else|thanks|thank you"
    r"|(?:leave|keep) everything else (?:as it is|alone|unchanged)|build exactly the tree in this outline"
    r"|node 1 is «\d+», node 1\.2 its 2nd child, and so on"
)


def _set(text: Text, said: re.Match[str]) -> to.Action:
    target, value = text.target(said["target"]), text.value(said["value"])
    if said["key"].lower() in ("name", "the name", "its name") and isinstance(target, to.Reference):
        return to.Rename(target, value)
    return to.Set(target, text.key(said["key"]), value)


def _add(text: Text, said: re.Match[str]) -> to.Action | None:
    details = text.details(f"{said['before']},{said['details']}", to.Details())
    return to.Add(said["type"], text.place(said["place"]), details) if details else None


def _add_given(text: Text, said: re.Match[str]) -> to.Action | None:
    node = text.literal(said["literal"])
    if not is_node(node) or node.get("children"):
        return None
    settings = {key: to.Given(value) for key, value in node.get("attributes", {}).items()}
    name = to.Given(node["name"]) if "name" in node else None
    return to.Add(node["type"], text.place(said["place"]), to.Details(name, settings))


def _listed(text: Text, said: re.Match[str]) -> to.Action | None:
    given = text.literal(said["nodes"])
    nodes = tuple((n["id"], str(n.get("name"))) for n in objects(given) if isinstance(n.get("id"), str))
    if not nodes or len(nodes) < len(given):
        return None
    if "key" not in said.groupdict():
        return to.Listed(nodes)
    return to.Listed(nodes, text.key(said["key"]), text.literal(said["literal"]))


def _unset(text: Text, said: re.Match[str]) -> to.Action:
    return to.Unset(text.target(said["target"]), text.key(said["key"]))


def _outlined(text: Text, said: re.Match[str]) -> to.Action | None:
    details = text.details(said["details"], to.Details())
    return to.Outlined(tuple(said["number"].split(".")), said["type"], details) if details else None


def _write(text: Text, said: re.Match[str]) -> to.Action:
    target, key, record = text.node(said["node"]), text.key(said["key"]), text.word(said["literal"])
    return to.Write(target, key, record, said["kind"], said["field"] or said["named"], said["without"])


def _count(text: Text, said: re.Match[str]) -> to.Action:
    return to.Question("type-count", text.node(said["node"]) if said["node"] else None, said["type"])


_SENTENCES: tuple[tuple[str, _Meaning], ...] = (
    (r"(?:on|for|while you are on) {target},? (?:set|change) {key} to {value}", _set),
    (r"(?:set|change|update) {key} to {value} (?:on|for) {target}", _set),
    (r"(?:set|change|update) {key} (?:of|on) {target} to {value}", _set),
    (
        r"(?:rename|give) {node}(?: to|: set its name to| the name|(?= the same name)) {value}",
        lambda text, said: to.Rename(text.node(said["node"]), text.value(said["value"])),
    ),
    (r"(?:delete|remove) {target}", lambda text, said: to.Delete(text.target(said["target"]))),
    (r"(?:delete|remove|unset|clear) {key} (?:from|on|of) {target}", _unset),
    (r"on {target},? (?:delete|remove|unset|clear) {key}", _unset),
    (r"delete these nodes, skipping any that no longer exists?: {literal:nodes}", _listed),
    (
        r"set {key} to {literal} on these nodes, skipping any whose type has no such attribute:"
        r" {literal:nodes}",
        _listed,
    ),
    (r"(?:add|insert) this node {place}: {literal}", _add_given),
    (r"(?:add|insert|append|create) an? (?:new )?{type}(?: node)?{details:before} {place}{details}", _add),
    (
        r"move {node} {place}",
        lambda text, said: to.Relocate(text.node(said["node"]), text.place(said["place"])),
    ),
    (r"node (?P<number>1(?:\.\d+)*) is of type {type}(?=,|$){details}", _outlined),
    (
        r"(?:do|apply|make) the same(?: change| edit| thing)? (?:to|on|for) {node}",
        lambda text, said: to.Repeat(text.node(said["node"])),
    ),
    (r"(?:undo|revert)(?: that| it| the| your)?(?: last)?(?: change| edit)?", lambda text, said: to.Undo()),
    (
        r"rewrite {key} (?:on|of) {node} in (?:two or three|2 or 3) sentences that support(?: this message:)?"
        r" {value}",
        lambda text, said: to.Rewrite(
            text.node(said["node"]), text.key(said["key"]), text.value(said["value"])
        ),
    ),
    (
        r"make {key} (?:on|of) {node} (?:a bit |a little )?livelier",
        lambda text, said: to.Rewrite(text.node(said["node"]), text.key(said["key"]), to.Given("good news")),
    ),
    (
        r"on {node},? set {key} to (?:the {subject:field} of|an? {subject:kind} for) our {type} {literal}"
        r"(?(kind)(?: that names their {subject:named}(?:, with no {subject:without} after it)?)?)",
        _write,
    ),
    (
        r"how many (?:direct )?children (?:sit directly under|does) {node}(?: have)?",
        lambda text, said: to.Question("child-count", text.node(said["node"])),
    ),
    (
        r"how many {type}(?: nodes)? (?:are there(?: in the (?:whole )?tree)?"
        r"|does the tree contain(?: in total)?"
        r"|(?:lie|are|are there) (?:inside|in|under)(?: the subtree of)? {node})",
        _count,
    ),
    (
        r"(?:which type of node is|what is the (?:node )?type of) the {ordinal} (?:direct )?child of {node}",
        lambda text, said: to.Question(
            "child-type", text.node(said["node"]), index=index_of(said["ordinal"])
        ),
    ),
    (
        r"what (?:value does|is(?: the value of)?) {key} (?:have on|on|of) {node}",
        lambda text, said: to.Question("attribute", text.node(said["node"]), text.key(said["key"])),
    ),
    (
        r"(?:our|the|my) {subject} is(?: now| this:| no longer {literal:old},? but)? {literal}",
        lambda text, said: to.Fact(said["subject"].lower(), to.Given(text.literal(said["literal"]))),
    ),
    (r"forget (?:our|the|my) {subject}", lambda text, said: to.Fact(said["subject"].lower(), None)),
    (
        r"(?:every|each) (?:new )?{subject:type}(?: that you add| you add| inserted in this session)?"
        r" (?:must|should) have {key} set to {literal}",
        lambda text, said: to.Rule(said["type"], text.key(said["key"]), text.literal(said["literal"])),
    ),
)


@dataclass(frozen=True, slots=True)
class Reading:
    actions: tuple[to.Action, ...]
    declarations: tuple[to.Declaration, ...]
    unread: tuple[str, ...]
    """The sentences that fit no pattern."""


@lru_cache(maxsize=1024)
def read(instruction: str) -> Reading:
    text = Text(instruction)
    actions: list[to.Action] = []
    declarations: list[to.Declaration] = []
    unread: list[str] = []
    for sentence in text.sentences:
        core = _LEAD_OUT.sub("", _LEAD_IN.sub("", sentence[:MAX_SENTENCE], count=1))
        if len(sentence) > MAX_SENTENCE:
            unread.append(f"a sentence of more than {MAX_SENTENCE} characters")
        elif isinstance(meaning := _meaning(text, core), to.Fact | to.Rule):
            declarations.append(meaning)
        elif meaning:
            actions.append(meaning)
        elif actions and isinstance(add := actions[-1], to.Add) and (more := text.details(core, add.details)):
            actions[-1] = replace(add, details=more)
        elif not (_NO_EDIT.fullmatch(core) or is_small_talk(core)):
            unread.append(text.spelt_out(sentence))
    return Reading(tuple(actions), tuple(declarations), tuple(unread))


def _meaning(text: Text, sentence: str) -> to.Action | to.Declaration | None:
    for template, meaning in _SENTENCES:
        if said := pattern(template).fullmatch(sentence):
            return meaning(text, said)
    return declared(text, sentence)
