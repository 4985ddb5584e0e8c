"""Names and attribute values for new nodes."""

from collections.abc import Callable

from graftbench import Json, Rng, Source, compact, same

WORDS = """
    acorn anvil apron badger banjo barley beacon bellows biscuit bobbin bramble bucket button candle canoe
    chalk chisel clover compass copper cricket damson dovetail easel ferret fiddle flannel funnel gable ginger
    goblet hammock heron inkwell jigsaw kettle ladle lentil locket magpie mallet marble mitten nutmeg oboe
    otter paddle parsnip pewter pickle plover puffin quill radish ribbon rudder saddle satchel shutter sorrel
    spindle tassel thimble tinder trellis trowel tulip turnip velvet walrus whistle wicker yarrow yeast zither
""".split()  # noqa: SIM905

_CLASSES = ("stack", "row", "inset", "raised", "ruled", "tinted", "centred", "gap-s", "gap-l", "sticky")


def _words(rng: Rng, least: int, most: int) -> list[str]:
    return [rng.choice(WORDS) for _ in range(rng.between(least, most))]


def _distinct(words: list[str]) -> list[str]:
    return list(dict.fromkeys(words))


_BY_TYPE: dict[str, Callable[[Rng], Json]] = {
    "string": lambda rng: " ".join(_words(rng, 2, 3)),
    "number": lambda rng: rng.between(1, 100),
    "boolean": lambda rng: rng.chance(0.5),
    "json": lambda rng: _distinct(_words(rng, 1, 3)),
}

# The attributes of the pages grammar that vary too freely for a list of examples.
_BY_KEY: dict[tuple[str, str], Callable[[Rng], Json]] = {
    ("title", "string"): lambda rng: " ".join(_words(rng, 2, 4)).title(),
    ("content", "string"): lambda rng: " ".join(_words(rng, 3, 8)).capitalize() + ".",
    ("maxLength", "number"): lambda rng: rng.between(20, 200),
    ("minLength", "number"): lambda rng: rng.between(0, 15),
    ("src", "string"): lambda rng: f"/media/{rng.choice(WORDS)}-{rng.choice(WORDS)}.png",
    ("containerClasses", "string"): lambda rng: " ".join(rng.shuffled(_CLASSES)[: rng.between(1, 3)]),
    ("defaultWidgetId", "string"): lambda rng: f"app-{rng.choice(WORDS)}",
    ("allowedWidgetIds", "json"): lambda rng: [f"app-{word}" for word in _distinct(_words(rng, 1, 4))],
}


def fresh_name(rng: Rng, taken: set[str]) -> str:
    """Two words, and one more for each clash. The name is added to `taken`."""
    name = f"{rng.choice(WORDS)}-{rng.choice(WORDS)}"
    while name in taken:
        name += f"-{rng.choice(WORDS)}"
    taken.add(name)
    return name


class Values:
    """Draws from an attribute's examples, else from what the documents hold, else by its type."""

    def __init__(self, source: Source) -> None:
        self.types = source.grammar.types
        seen: dict[tuple[str, str], dict[str, Json]] = {}
        for document in source.documents:
            for node in document.walk():
                for key, value in node.attributes.items():
                    seen.setdefault((node.type, key), {}).setdefault(compact(value), value)
        declared = [(type, key, a) for type, spec in self.types.items() for key, a in spec.attributes.items()]
        self._pools = {
            (t, key): a.examples or tuple(seen.get((t, key), {}).values()) for t, key, a in declared
        }
        self._makers = {(t, key): _BY_KEY.get((key, a.type), _BY_TYPE[a.type]) for t, key, a in declared}

    def draw(self, rng: Rng, type: str, key: str) -> Json:
        pool = self._pools[type, key]
        return rng.choice(pool) if pool else self._makers[type, key](rng)

    def other(self, rng: Rng, type: str, key: str, present: Json) -> Json:
        """A value that differs from the present one."""
        if pool := [value for value in self._pools[type, key] if not same(value, present)]:
            return rng.choice(pool)
        while same(value := self._makers[type, key](rng), present):
            pass
        return value

    def attributes(self, rng: Rng, type: str, share: float) -> dict[str, Json]:
        """The required attributes of a new node, and about this share of the optional ones."""
        return {
            key: self.draw(rng, type, key)
            for key, attribute in self.types[type].attributes.items()
            if attribute.required or rng.chance(share)
        }

    def switch(self, type: str) -> str:
        """The attribute of a type that is most like a setting: a boolean, else one with examples."""
        attributes = self.types[type].attributes
        return min(attributes, key=lambda k: (attributes[k].type != "boolean", not attributes[k].examples))
