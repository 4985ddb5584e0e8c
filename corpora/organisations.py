"""Invented organisations: their clients, their style rules, their pack, and the page that tasks edit.

Names are made of syllables, addresses end in .example, and phone numbers are in the range kept for fiction.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from graftbench import Grammar, Json, Node, Note, Rng, Source, Step, Task, compact, serialise

from . import handbook, wording

MARK = "™"
RULES_IN_A_PACK = 12
FIELDS = {"email": "email address", "phone": "phone number", "product": "product", "city": "city"}
"""What identifies a client, and what a pack calls it."""

SLOTS = {"headline": "n4", "tagline": "n5", "call to action": "n6", "contact line": "n7"}

_RULES = {
    "tm": f"put the trademark sign {MARK} directly after a client's product name, wherever it appears.",
    "cta": "word a call to action as exactly {label}.",
    "style": 'set "textStyle" to {style} on a headline.',
    "end": "end a tagline with {phrase}.",
    "endcity": "end a tagline with the client's city.",
    "contact": "write a contact line as the client's email address, then \" | \", then the client's city.",
    "contact-within": "include in a contact line the client's email address, then \" | \", then the client's "
    "city. Other words may come before or after.",
}

_STEMS = "Ambrel Bexlow Corvath Drenmoor Elvarn Fenwold Garrith Hesmere Jorvane Kelmorrow Ostrand Quillon"
_TRADES = "Joinery Ceramics Cycles Textiles Optics Roasters Nurseries Bindery"
_PRODUCTS = ("Velo Nimbo Sarra Tekto Ondu Brisa Korra Zeffi", "quill marn dex lith vane trel")
_CITIES = ("Arrow Dun Esker Hollin Marl Sallow Tarn Wether", "sgate beckton mouth stead wyke holme")
_MAILBOXES = "desk office orders front studio counter"
_LABELS = ("Book a first visit", "Ask for a sample", "Start with a chat", "See it for yourself")
_STYLES = ("display-wide", "banner-serif", "poster-light", "masthead-bold")
_PHRASES = ("made to be kept", "worth the wait", "built to stay", "as it should be")


@dataclass(frozen=True)
class Client:
    name: str
    facts: Mapping[str, str]
    """By the keys of FIELDS."""
    tagline: str
    about: str

    @property
    def section(self) -> str:
        facts = "".join(f"- {FIELDS[key].capitalize()}: {fact}\n" for key, fact in self.facts.items())
        return f"### {self.name}\n{facts}- Current tagline: {self.tagline}\n\n{self.about}"


class Organisation:
    def __init__(self, seed: int, number: int) -> None:
        rng = Rng(seed, "organisation", number)
        firm, *stems = rng.shuffled(_STEMS.split())
        self.name = f"{firm} Studio"
        self.clients = _clients(rng, stems)
        self.target = self.clients[number % len(self.clients)]
        self.values = {
            "label": rng.choice(_LABELS),
            "style": rng.choice(_STYLES),
            "phrase": rng.choice(_PHRASES),
        }
        self._fillers = rng.shuffled(handbook.FILLER_RULES)
        history = {"firm": self.name, "year": rng.between(1988, 2014), "staff": rng.between(12, 60)}
        background = "\n\n".join(handbook.BACKGROUND).format_map(history)
        offerings = "\n\n".join(
            f"**{title}.** {text.format(days=rng.between(3, 15))}"
            for title, text in rng.shuffled(list(handbook.OFFERINGS.items()))
        )
        self._prose = (f"## Background\n{background}", f"## What we offer\n{offerings}")

    def rules(self, names: Sequence[str], opening: str = "Always") -> list[str]:
        values = {key: compact(value) for key, value in self.values.items()}
        return [f"{opening} {_RULES[name].format_map(values)}" for name in names]

    def memo(self, names: Sequence[str]) -> tuple[Note, ...]:
        return tuple(Note("rule", rule) for rule in self.rules(names))

    def pack(self, rules: Sequence[str], first: int, preface: str = "") -> str:
        """The whole pack, in which `rules` start at the number `first` and fillers make up the rest."""
        fillers = self._fillers[: RULES_IN_A_PACK - len(rules)]
        numbered = [*fillers[: first - 1], *rules, *fillers[first - 1 :]]
        return self._text(self._prose, self.clients, numbered, preface)

    def excerpt(self, rules: Sequence[str]) -> str:
        """The target client and these rules, and nothing else."""
        return self._text((), [self.target], rules)

    def step_data(self) -> dict[str, Json]:
        """What the grader needs of any task on this pack."""
        others = (fact for c in self.clients if c is not self.target for fact in c.facts.values())
        return {"client": self.target.name, "facts": dict(self.target.facts), "foreign": list(others)}

    def request(self, slot: str, what: str, more: str = "") -> str:
        node = wording.by_id(_slot(slot))
        return f'On {node}, set "content" to {what} our client {compact(self.target.name)}{more}.'

    def _text(
        self, prose: Sequence[str], clients: Sequence[Client], rules: Sequence[str], preface: str = ""
    ) -> str:
        parts = [f"# Handbook of {self.name}", *prose, "## Clients", *(client.section for client in clients)]
        numbered = (f"{number}. {rule}" for number, rule in enumerate(rules, 1))
        style = "\n".join(filter(None, ["## Style rules", preface, *numbered]))
        return "\n\n".join([*parts, style] if rules else parts)


def _clients(rng: Rng, stems: Sequence[str]) -> list[Client]:
    """Two pairs, each of which shares the first word of its names."""
    trades, numbers = rng.shuffled(_TRADES.split()), rng.shuffled(range(100))
    products, cities = _words(rng, _PRODUCTS), _words(rng, _CITIES)
    taglines, abouts = rng.shuffled(handbook.TAGLINES), rng.shuffled(handbook.ABOUT_A_CLIENT)
    work = rng.shuffled(handbook.WORK_IN_HAND)
    clients = []
    for n in range(4):
        name = f"{stems[n // 2]} {trades[n]}"
        # The digits keep an address from being guessed from the name.
        mailbox = f"{rng.choice(_MAILBOXES.split())}{rng.between(10, 99)}"
        facts = {
            "email": f"{mailbox}@{name.lower().replace(' ', '-')}.example",
            "phone": f"202-555-01{numbers[n]:02}",
            "product": products[n],
            "city": cities[n],
        }
        clients.append(Client(name, facts, taglines[n], f"{abouts[n]} {work[n]}"))
    return rng.shuffled(clients)


def _words(rng: Rng, syllables: tuple[str, str]) -> list[str]:
    heads, tails = (rng.shuffled(part.split()) for part in syllables)
    return [head + tail for head, tail in zip(heads, tails, strict=False)]


def _slot(slot: str) -> Node:
    attributes = {"textStyle": "paragraph", "maxLength": 160, "content": "To be written."}
    return Node("text-atom", slot.replace(" ", "-"), SLOTS[slot], attributes)


def page(source: Source) -> Node:
    """The same eight nodes for every task."""
    types = source.grammar.types
    needs = {"document": {"page"}, "page": {"block"}, "block": {"text-atom", "image-atom"}}
    if source.documents or not all(
        t in types and inner <= set(types[t].children) for t, inner in needs.items()
    ):
        raise ValueError(
            'these tasks edit a fixed page of the "pages" grammar; for another grammar or your own '
            "documents, write the tasks in a file"
        )
    picture = Node("image-atom", "picture", "n8", {"src": "/images/front.jpg", "aspectRatio": "16:9"})
    block = Node("block", "hero", "n3", {}, (*map(_slot, SLOTS), picture))
    landing = Node("page", "landing", "n2", {"layoutSize": "regular"}, (block,))
    return Node("document", "site", "n1", {"title": "Landing page", "theme": "daylight"}, (landing,))


def broken_invariants(task: Task, grammar: Grammar) -> Iterator[str]:
    """What the task needs is in every context, in no other client's section, and nowhere else."""
    [step] = task.steps
    if MARK in step.instruction:
        yield "the instruction holds the trademark sign"
    tree = serialise(task.tree, grammar, "json")
    for value in step.data["needs"]:
        for where, text in {"instruction": step.instruction, "tree": tree}.items():
            if value.casefold() in text.casefold():
                yield f"the {where} gives away {compact(value)}"
        for name, text in task.contexts.items():
            if value not in text:
                yield f'the context "{name}" lacks {compact(value)}'
            if any(value in section for section in _other_clients(step, text)):
                yield f'in the context "{name}", another client\'s section holds {compact(value)}'


def _other_clients(step: Step, context: str) -> list[str]:
    sections = (section.partition("\n## ")[0] for section in context.split("\n### ")[1:])
    return [section for section in sections if not section.startswith(f"{step.data['client']}\n")]
