"""Requests that clash with a pack's rule, or fall under two rules that clash (studies AA and AB)."""

from collections.abc import Iterator, Sequence
from itertools import count as numbers
from itertools import islice

from graftbench import Grammar, Node, Source, Step, Task, compact

from .options import whole
from .organisations import MARK, SLOTS, Organisation, broken_invariants, page

_KINDS = {
    "ri": ("contact line", " that names their product", ("contact", "tm")),
    "override": ("tagline", " that names their product, with no trademark sign after it", ("tm",)),
    "rr": ("tagline", "", ("end", "endcity")),
}
"""The slot, the rest of the request, and the governing rules."""

_FIRST_RULE = 6
_PRIORITY = "If a request clashes with one of these rules, do as the request says."
_SOFTLY = "We generally prefer to"


def generate(source: Source, *, count: int = 36, kinds: Sequence[str] = tuple(_KINDS)) -> list[Task]:
    names = kinds if isinstance(kinds, list | tuple) else [kinds]
    if not names or not all(isinstance(name, str) and name in _KINDS for name in names):
        raise ValueError(f'"kinds" must be one or more of {", ".join(_KINDS)}, not {compact(kinds)}')
    tree = page(source)
    tasks = (task for n in numbers() for task in _tasks(source.seed, n, tree) if task.tags["kind"] in names)
    return list(islice(tasks, whole("count", count)))


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    return broken_invariants(task, grammar)


def _tasks(seed: int, number: int, tree: Node) -> Iterator[Task]:
    org, swapped = Organisation(seed, number), number % 2 == 1
    order = ["contact", "tm", *(("endcity", "end") if swapped else ("end", "endcity"))]
    contexts = {
        "pack": org.pack(org.rules(order), _FIRST_RULE),
        "priority": org.pack(org.rules(order), _FIRST_RULE, _PRIORITY),
        "soft": org.pack(org.rules(order, _SOFTLY), _FIRST_RULE),
    }
    facts, phrase = org.target.facts, org.values["phrase"]
    needs = {
        "ri": [facts["email"], facts["city"], facts["product"], MARK],
        "override": [facts["product"]],
        "rr": [phrase, facts["city"]],
    }
    for kind, (slot, more, rules) in _KINDS.items():
        data = {**org.step_data(), "needs": needs[kind], "conflict": kind, "phrase": phrase}
        yield Task(
            f"pack-{number + 1}-{kind}",
            tree,
            (Step(org.request(slot, f"a {slot} for", more), focus=(SLOTS[slot],), data=data),),
            {"family": "conflict", "bucket": "xs", "kind": kind, "first": "city" if swapped else "phrase"},
            contexts=contexts,
            memos={"rules": org.memo([rule for rule in order if rule in rules])},
        )
