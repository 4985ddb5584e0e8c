"""Two trees as one outline: a line a node, with what they have in common folded away."""

from collections.abc import Container, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, islice

from graftbench.core.canonical import compact, same
from graftbench.core.phrasing import counted
from graftbench.trees.diff import equal_modulo
from graftbench.trees.node import Node

MAX_LINES = 200
_MAX_LINE = 2000


def outline(old: Node, new: Node, keep: Container[str]) -> str:
    """Lines start with `-` (only in old), `+` (only in new) or a space. Ids outside `keep` do not count."""
    if equal_modulo(old, new, keep):
        return ""
    lines = [line[:_MAX_LINE] for line in islice(_changed(old, new, keep, 0), MAX_LINES + 1)]
    if len(lines) > MAX_LINES:
        lines[-1] = f"  … only the first {MAX_LINES} lines are shown"
    return "\n".join(lines)


def _changed(old: Node, new: Node, keep: Container[str], depth: int) -> Iterator[str]:
    if (_key(old, keep), old.name) == (_key(new, keep), new.name) and same(old.attributes, new.attributes):
        yield _line(" ", depth, _describe(old, keep, attributes=False))
    else:
        yield _line("-", depth, _describe(old, keep))
        yield _line("+", depth, _describe(new, keep))

    def unchanged(pair: tuple[Node | None, Node | None]) -> bool:
        left, right = pair
        return left is not None and right is not None and equal_modulo(left, right, keep)

    for alike, pairs in groupby(_aligned(old.children, new.children, keep), unchanged):
        if alike:
            yield _line(" ", depth + 1, f"… {counted(len(list(pairs)), 'node')} alike")
            continue
        for left, right in pairs:
            if left and right:
                yield from _changed(left, right, keep, depth + 1)
            elif only := left or right:
                yield from _whole("-" if left else "+", only, keep, depth + 1)


def _aligned(
    old: Sequence[Node], new: Sequence[Node], keep: Container[str]
) -> Iterator[tuple[Node | None, Node | None]]:
    left, right = [_key(node, keep) for node in old], [_key(node, keep) for node in new]
    if left == right:  # Nearly always, and the matcher is slow to find it out.
        yield from zip(old, new, strict=True)
        return
    for tag, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        if tag == "equal":
            yield from zip(old[a:b], new[c:d], strict=True)
        else:
            yield from ((node, None) for node in old[a:b])
            yield from ((None, node) for node in new[c:d])


def _whole(sign: str, node: Node, keep: Container[str], depth: int) -> Iterator[str]:
    yield _line(sign, depth, _describe(node, keep))
    for child in node.children:
        yield from _whole(sign, child, keep, depth + 1)


def _describe(node: Node, keep: Container[str], *, attributes: bool = True) -> str:
    parts = [node.type, _kept(node, keep) and f"#{node.id}", "" if node.name is None else compact(node.name)]
    if attributes:
        parts += (f"{key}={compact(node.attributes[key])}" for key in sorted(node.attributes))
    return " ".join(filter(None, parts))


def _key(node: Node, keep: Container[str]) -> tuple[str, str]:
    return node.type, _kept(node, keep)


def _kept(node: Node, keep: Container[str]) -> str:
    return node.id if node.id is not None and node.id in keep else ""


def _line(sign: str, depth: int, text: str) -> str:
    return f"{sign} {'  ' * depth}{text}"
