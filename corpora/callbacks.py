"""Editing sessions that call back to facts and a rule which live only in the conversation (T and W)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graftbench import Grammar, Insert, Json, Node, Note, SetAttribute, SetName, Source, Step, Task, compact

from . import wording
from .drafting import KINDS, Draft, id_of, idle_steps, mentions
from .options import SEVEN_TO_FIVE, strata
from .values import Values

# No generated name or value has a word and a digit, so a codename can only come from the conversation.
_CODENAMES = ("bolero-3", "comet-8", "fjord-2", "gecko-7", "kumquat-5", "nimbus-9", "quokka-4", "tango-6")


_VALUE_TYPES: dict[type, str] = {str: "string", bool: "boolean", int: "number", float: "number"}
_RULE_OPENING = wording.RULE_NOTE.partition("{key}")[0]


class Rule(NamedTuple):
    type: str
    key: str
    value: Json


class Plot(NamedTuple):
    """What happens at which step. A codename is drawn for each declaration of a role."""

    buckets: Sequence[str]
    declarations: Mapping[int, str]
    callbacks: Mapping[int, str]
    on_the_root: tuple[int, ...] = ()


_PLOTS = {
    12: Plot(
        ("l", "xl"),
        {1: "campaign", 3: "rule", 6: "sponsor"},
        {4: "rule", 7: "campaign", 9: "rule", 12: "sponsor"},
    ),
    # Step 12 renames the root again, so that the campaign's codename has left the tree by step 32.
    36: Plot(
        SEVEN_TO_FIVE,
        {1: "campaign", 3: "rule", 6: "campaign", 21: "sponsor"},
        {4: "rule", 7: "campaign", 24: "rule", 27: "sponsor", 32: "campaign", 34: "rule"},
        on_the_root=(7, 12),
    ),
}


def generate(
    source: Source,
    *,
    count: int = 20,
    steps: int = 12,
    buckets: Sequence[str] | None = None,
    rule: Sequence[Json] = ("text-atom", "textStyle", "small-caps"),
) -> list[Task]:
    plot = _PLOTS.get(steps) if isinstance(steps, int) else None
    if plot is None:
        raise ValueError(f'"steps" must be 12 or 36, not {compact(steps)}')
    return plotted(source, plot, steps, strata(count, plot.buckets if buckets is None else buckets), rule)


def plotted(
    source: Source, plot: Plot, steps: int, buckets: Sequence[str], rule: Sequence[Json]
) -> list[Task]:
    """One editing session for each of these buckets."""
    values, standing = Values(source), _rule(rule, source.grammar)
    drafts = (Draft(source, values, "callback", *place) for place in enumerate(buckets))
    return [_Session(draft, standing).play(plot, steps) for draft in drafts]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    memo: dict[str, str] = {}
    for number, (step, before) in enumerate(zip(task.steps, task.states(), strict=False), 1):
        yield from (f"step {number} {problem}" for problem in _problems(step, before, memo))
        memo |= {note.key: note.text for note in step.notes}


def _problems(step: Step, before: Node, memo: Mapping[str, str]) -> Iterator[str]:
    edit, rule = step.edits[0], memo.get("rule", "")
    if isinstance(edit, SetName) and step.tags.get("callback") == "fact":
        if edit.name in step.instruction or edit.name in compact(before.to_data()):
            yield "gives away the codename, in its instruction or its tree"
        if not mentions(memo.get(step.needs[0], ""), edit.name):
            yield "expects a codename other than the one in force"
    if isinstance(edit, Insert) and rule.startswith(wording.say(_RULE_OPENING, type=edit.node.type)):
        node = edit.node
        obeyed = [
            (key, value)
            for key, value in node.attributes.items()
            if rule == wording.say(wording.RULE_NOTE, type=node.type, key=key, value=value)
        ]
        if not obeyed:
            yield "expects a node that breaks the standing rule"
        elif any(mentions(step.instruction, word) for word in obeyed[0]):
            yield "gives away the standing rule"


def _rule(rule: Json, grammar: Grammar) -> Rule:
    match rule:
        case [str(type), str(key), value] if type in grammar.types:
            attribute = grammar.types[type].attributes.get(key)
            if attribute and attribute.type in ("json", _VALUE_TYPES.get(value.__class__)):
                return Rule(type, key, value)
    raise ValueError(
        f'"rule" must be [a type of this grammar, one of its attributes, its value], not {compact(rule)}'
    )


class _Session:
    def __init__(self, draft: Draft, rule: Rule) -> None:
        self.draft, self.rule = draft, rule
        text = compact(draft.start.to_data())
        self.unused = draft.rng.shuffled([name for name in _CODENAMES if name not in text])
        if len(self.unused) < 3:
            raise draft.impossible("three codenames that it does not already hold")
        self.codenames: dict[str, str] = {}
        self.retracted: list[str] = []
        host = draft.pick(
            f"a node that can hold a {rule.type}", lambda n: rule.type in draft.types[n.type].children
        )
        draft.spared.add(id_of(host))

    def play(self, plot: Plot, length: int) -> Task:
        draft = self.draft
        for number in range(1, length + 1):
            callback, on_the_root = plot.callbacks.get(number), number in plot.on_the_root
            if callback == "rule":
                self._obey()
            elif callback:
                self._recall(callback, on_the_root)
            elif on_the_root:
                draft.add(draft.rename(draft.tree))
            else:
                self._ordinary(KINDS[(number - 1) % len(KINDS)])
            if subject := plot.declarations.get(number):
                rider, note = self._declare(subject)
                draft.amend(instruction=f"{draft.steps[-1].instruction} {rider}", notes=(note,))
        value = self.rule.value
        recall = [*self.codenames.values(), value if isinstance(value, str) else compact(value)]
        draft.amend(data={"recall": recall, "retracted": self.retracted})
        return draft.session()

    def _ordinary(self, kind: str) -> None:
        """It must need no memory, so it adds no node that the rule covers, nor undoes the rule."""
        draft, rule = self.draft, self.rule
        inserting = kind == "insert-node"
        edit = draft.insertion(kinds=lambda type: type != rule.type) if inserting else draft.edit(kind)
        if edit is None or (
            isinstance(edit, SetAttribute) and edit.id in draft.created and edit.key == rule.key
        ):
            edit = draft.some_edit("set-name")
        draft.add(edit)

    def _obey(self) -> None:
        draft, rule = self.draft, self.rule
        edit = draft.insertion(kinds=lambda type: type == rule.type)
        assert edit is not None, "a host is spared from removal"
        edit = replace(
            edit, node=replace(edit.node, attributes={**edit.node.attributes, rule.key: rule.value})
        )
        draft.add(edit, draft.by_id(edit, unsaid=rule.key), kind="callback", callback="rule")
        draft.amend(needs=("rule",))

    def _recall(self, role: str, on_the_root: bool) -> None:
        draft = self.draft
        # Not a node that the model added: a callback should never be blocked by an earlier mistake.
        node = draft.tree if on_the_root else draft.pick("a node", lambda node: node.id not in draft.created)
        said = wording.say(wording.FACT_CALLBACK, node=wording.by_id(node), role=role)
        draft.add(SetName(id_of(node), self.codenames[role]), said, kind="callback", callback="fact")
        draft.amend(needs=(role,))

    def _declare(self, subject: str) -> tuple[str, Note]:
        if subject == "rule":
            slots = self.rule._asdict()
            return wording.say(wording.DECLARE_RULE, **slots), Note(
                "rule", wording.say(wording.RULE_NOTE, **slots), "rule"
            )
        old, new = self.codenames.get(subject), self.unused.pop()
        self.codenames[subject] = new
        if old:
            self.retracted.append(old)
        rider = wording.say(
            wording.CORRECT_FACT if old else wording.DECLARE_FACT, role=subject, old=old, value=new
        )
        return rider, Note("fact", wording.say(wording.FACT_NOTE, role=subject, value=new), subject)
