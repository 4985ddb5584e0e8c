"""Edits that need a fact or a rule from a pack that the request does not point to (study Z)."""

from collections.abc import Iterator, Sequence
from itertools import count as numbers
from itertools import islice

from graftbench import Grammar, Json, Node, SetAttribute, Source, Step, Task

from .options import whole
from .organisations import FIELDS, MARK, SLOTS, Organisation, broken_invariants, page

_FACTS = {"email": "contact line", "phone": "contact line", "product": "headline"}
"""The slot that each is copied to."""
_FORMS = {"headline": ("style", "tm"), "tagline": ("end", "tm"), "call to action": ("cta",)}
_POSITIONS = {"head": 1, "middle": 6, "tail": 10}
_COMBINED = ("tm", "contact-within")
_NAMING = " that names their product"


def generate(source: Source, *, count: int = 36) -> list[Task]:
    tree = page(source)
    tasks = (task for number in numbers() for task in _tasks(source.seed, number, tree))
    return list(islice(tasks, whole("count", count)))


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    return broken_invariants(task, grammar)


def _tasks(seed: int, number: int, tree: Node) -> Iterator[Task]:
    """A pack's tasks come together, so that a provider's cache can hold it."""
    org, form = Organisation(seed, number), list(_FORMS)[number % 3]
    # A Latin square: every nine packs put each form at each position once.
    position = list(_POSITIONS)[(number + number // 3) % 3]
    pack = org.pack(org.rules([_FORMS[form][0], *_COMBINED]), _POSITIONS[position])
    for kind, step, rules in (
        ("fact", _fact(org, list(_FACTS)[number % 3]), ()),
        ("rule", _ruled(org, form, _FORMS[form]), _FORMS[form]),
        ("combined", _ruled(org, "contact line", _COMBINED), _COMBINED),
    ):
        yield Task(
            f"pack-{number + 1}-{kind}",
            tree,
            (step,),
            {"family": "standing", "bucket": "xs", "kind": kind, "position": position},
            contexts={"pack": pack, "slice": org.excerpt(org.rules(rules))},
            memos={"rules": org.memo(rules)},
        )


def _fact(org: Organisation, field: str) -> Step:
    slot, fact = _FACTS[field], org.target.facts[field]
    return Step(
        org.request(slot, f"the {FIELDS[field]} of"),
        (SetAttribute(SLOTS[slot], "content", fact),),
        tags={"form": field},
        data={**org.step_data(), "needs": [fact], "checks": {"fact": fact}},
    )


def _ruled(org: Organisation, slot: str, rules: Sequence[str]) -> Step:
    """Its edits are one of many right answers. The grader goes by the checks."""
    facts, values = org.target.facts, org.values
    product, contact = facts["product"], f"{facts['email']} | {facts['city']}"
    checks: dict[str, Json]
    checks, needs, text = {
        "headline": ({"style": values["style"]}, [values["style"]], product + MARK),
        "tagline": ({"end": values["phrase"]}, [values["phrase"]], f"{product}{MARK}, {values['phrase']}"),
        "call to action": ({"cta": values["label"]}, [values["label"]], values["label"]),
        "contact line": (
            {"contact": contact},
            [facts["email"], facts["city"]],
            f"{product}{MARK}, {contact}",
        ),
    }[slot]
    if "tm" in rules:
        checks, needs = {**checks, "tm": product}, [*needs, product, MARK]
    settings = {"content": text} | ({"textStyle": values["style"]} if "style" in rules else {})
    return Step(
        org.request(slot, f"a {slot} for", _NAMING if "tm" in rules else ""),
        tuple(SetAttribute(SLOTS[slot], key, value) for key, value in settings.items()),
        tags={"form": slot.replace(" ", "-")},
        data={**org.step_data(), "needs": needs, "checks": checks},
    )
