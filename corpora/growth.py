"""Start trees: grown to a size in any grammar, or taken in turn from the lab's own documents."""

from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench import Grammar, Node, Rng, Source

from .values import Values, fresh_name


class Bucket(NamedTuple):
    least: int
    most: int
    cap: int
    """The most levels, and the most children of a node unless the grammar is too shallow for the size."""


BUCKETS = {
    "xs": Bucket(3, 8, 3),
    "s": Bucket(15, 28, 4),
    "m": Bucket(45, 80, 5),
    "l": Bucket(115, 190, 6),
    "xl": Bucket(240, 380, 7),
    "xxl": Bucket(480, 750, 8),
    "xxxl": Bucket(800, 1250, 9),
}

_FILLED = 0.83
"""The share of nodes that have a name, and of optional attributes that have a value."""

_SECOND_DRAW = 0.1
"""The chance to redraw a leaf. The original, keeping only trees that grew, favours containers."""


def start_tree(source: Source, values: Values, bucket: str, index: int) -> tuple[Node, str]:
    """The tree of a corpus's task with this index, and its bucket. One seed gives every family the same."""
    if not source.documents:
        return grow(Rng(source.seed, "tree", bucket, index), source.grammar, values, BUCKETS[bucket]), bucket
    document = source.documents[index % len(source.documents)]
    size = sum(1 for _ in document.walk())
    return document, min(BUCKETS, key=lambda name: max(BUCKETS[name].least - size, size - BUCKETS[name].most))


def grow(rng: Rng, grammar: Grammar, values: Values, bucket: Bucket) -> Node:
    """A valid tree whose size is in the bucket's band. Every node has an id, unrelated to its place."""
    if not grammar.types[grammar.root].children:
        raise ValueError(f'no tree can be grown, because "{grammar.root}" may have no children; give it some')
    # The smaller of two draws: in the original's trees, sizes crowd the low end of each band.
    size = min(rng.between(bucket.least, bucket.most), rng.between(bucket.least, bucket.most))
    shape = _Shape(rng, grammar, size, bucket.cap).grown()
    numbers = iter(rng.shuffled(range(size)))
    names: set[str] = set()

    def dressed(bud: _Bud) -> Node:
        name = fresh_name(rng, names) if rng.chance(_FILLED) else None
        id, attributes = f"n{next(numbers)}", values.attributes(rng, bud.type, _FILLED)
        return Node(bud.type, name, id, attributes, tuple(map(dressed, bud.children)))

    return dressed(shape)


@dataclass(slots=True, eq=False)
class _Bud:
    type: str
    level: int
    children: list["_Bud"] = field(default_factory=list)


class _Shape:
    """Hands out broods of children until the size is reached exactly, so that no tree is thrown away."""

    def __init__(self, rng: Rng, grammar: Grammar, size: int, cap: int) -> None:
        self.rng, self.grammar, self.levels, self.width = rng, grammar, cap, cap
        self.root = _Bud(grammar.root, 1)
        self.left = size - 1
        self.containers = [self.root]
        self.waiting: list[_Bud] = []

    def grown(self) -> _Bud:
        rng = self.rng
        self._sprout(self.root, rng.between(min(self.left, self.width) // 2 + 1, self.width - 1))
        # The root's children come first, so that hardly any page is left empty.
        for bud in self.waiting[:]:
            self.waiting.remove(bud)
            self._sprout(bud, rng.between(0, self.width))
        self._reach_the_last_level()
        while self.left:
            if self.waiting:
                bud = self.waiting.pop(rng.between(0, len(self.waiting) - 1))
                self._sprout(bud, rng.between(0, self.width))
            elif roomy := [bud for bud in self.containers if len(bud.children) < self.width]:
                bud = rng.choice(roomy)
                self._sprout(bud, rng.between(1, self.width - len(bud.children)))
            else:
                self.width += 1
        return self.root

    def _reach_the_last_level(self) -> None:
        while self.waiting and self.left:
            bud = max(self.waiting, key=lambda bud: bud.level)
            self.waiting.remove(bud)
            self._sprout(bud, self.rng.between(1, self.width))
            if bud.level + 1 == self.levels:
                return

    def _sprout(self, parent: _Bud, count: int) -> None:
        types = self.grammar.types
        allowed = types[parent.type].children
        for _ in range(min(count, self.left)):
            type = self.rng.choice(allowed)
            if not types[type].children and self.rng.chance(_SECOND_DRAW):
                type = self.rng.choice(allowed)
            bud = _Bud(type, parent.level + 1)
            parent.children.append(bud)
            self.left -= 1
            if types[bud.type].children and bud.level < self.levels:
                self.containers.append(bud)
                self.waiting.append(bud)
