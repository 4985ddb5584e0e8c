"""Which node of a rewritten document is which of the original, so that ids outlive a reply that has none."""

import json
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from graftbench.trees.documents.codec import own_id, with_ids
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.text import visible_text
from graftbench.trees.node import Node

_MOST_COMPARISONS = 2_500
"""Past this many pairs of changed siblings, they are paired in order and not by likeness."""


def with_ids_of(base: Node, tree: Node, format: DocumentFormat, prefix: str = "n") -> Node:
    """`tree`, which has no ids, with those of `base` where a node is still there, and new ones elsewhere."""
    return with_ids(_Matcher(format).carried(base, tree), format, base.ids(), prefix)


def counterparts(first: Node, second: Node, format: DocumentFormat) -> dict[str | None, str | None]:
    """By the id of a node of the first tree, the id of the one that stands for it in the second."""
    matcher, pending, found = _Matcher(format), [(first, second)], {}
    while pending:
        old, new = pending.pop()
        found[old.id] = new.id
        pairs = matcher.pairs(old.children, new.children)
        pending += [(old.children[was], new.children[now]) for now, was in pairs.items()]
    return found


class _Matcher:
    def __init__(self, format: DocumentFormat) -> None:
        self._format = format
        self._numbers: dict[object, int] = {}
        self._known: dict[int, int] = {}

    def carried(self, old: Node, new: Node) -> Node:
        if self._content(old) == self._content(new):
            return old
        pairs = self.pairs(old.children, new.children)
        children = (
            self.carried(old.children[pairs[at]], child) if at in pairs else child
            for at, child in enumerate(new.children)
        )
        return replace(new, id=old.id, children=tuple(children))

    def pairs(self, old: Sequence[Node], new: Sequence[Node]) -> dict[int, int]:
        """By index in `new`, the index in `old`: first what is unchanged, then what is most alike."""
        was, now = list(map(self._content, old)), list(map(self._content, new))
        pairs: dict[int, int] = {}
        shorter = min(len(was), len(now))
        head = next((at for at in range(shorter) if was[at] != now[at]), shorter)
        tail = next((at for at in range(shorter - head) if was[~at] != now[~at]), shorter - head)
        pairs |= {at: at for at in range(head)} | {len(now) + ~at: len(was) + ~at for at in range(tail)}
        unchanged: dict[int, list[int]] = {}
        for at in reversed(range(head, len(was) - tail)):
            unchanged.setdefault(was[at], []).append(at)
        for at in range(head, len(now) - tail):
            if unchanged.get(now[at]):
                pairs[at] = unchanged[now[at]].pop()
        left = sorted(at for places in unchanged.values() for at in places)
        right = [at for at in range(len(now)) if at not in pairs]
        if len(left) * len(right) > _MOST_COMPARISONS:
            candidates = list(zip(left, right, strict=False))
        else:
            candidates = [(a, b) for a in left for b in right]
            if len(candidates) > 1:
                candidates.sort(key=lambda pair: -self._likeness(old[pair[0]], new[pair[1]]))
        used: set[int] = set()
        for a, b in candidates:
            if a not in used and b not in pairs and (old[a].type, old[a].name) == (new[b].type, new[b].name):
                pairs[b] = a
                used.add(a)
        return pairs

    def _likeness(self, old: Node, new: Node) -> float:
        id = own_id(old, self._format)
        was, now = (visible_text(node, self._format).split()[:100] for node in (old, new))
        return SequenceMatcher(None, was, now).ratio() + (id is not None and id == own_id(new, self._format))

    def _content(self, node: Node) -> int:
        """A number that equal subtrees share."""
        if id(node) not in self._known:
            fields = json.dumps(node.attributes, sort_keys=True)
            key = node.type, node.name, fields, tuple(map(self._content, node.children))
            self._known[id(node)] = self._numbers.setdefault(key, len(self._numbers))
        return self._known[id(node)]
