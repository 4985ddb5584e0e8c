"""When two documents are the same by their format's own rules, and how they differ if they are not."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from graftbench.core.canonical import Json, compact, same
from graftbench.trees.diff import MAX_DIFFERENCES
from graftbench.trees.documents.codec import child_lists
from graftbench.trees.documents.fields import Fields, Path, drop, get, has, leaves, put
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.text import visible_text
from graftbench.trees.issues import clip
from graftbench.trees.node import Node


def differences(expected: Node, actual: Node, before: Node, format: DocumentFormat) -> list[str]:
    """A sentence for each of the first differences.

    How text is cut into runs makes none, nor does the order of marks. On a node that `before` lacks, nor do
    its id, its optional fields, or a field that is empty on one side and absent on the other.
    """
    return list(islice(_Comparison(before, format).nodes(expected, actual, "", ({}, {})), MAX_DIFFERENCES))


def _key(value: Json) -> str:
    return json.dumps(value, sort_keys=True)


class _Comparison:
    def __init__(self, before: Node, format: DocumentFormat) -> None:
        self._format, self._before = format, before

    @cached_property
    def _old(self) -> dict[str | None, Node]:
        return {node.id: node for node in self._before.walk()}

    @cached_property
    def _old_marks(self) -> set[str]:
        lists = (get(node.attributes, field) for node in self._old.values() for field in self._format.sets)
        return {_key(mark) for marks in lists if isinstance(marks, list) for mark in marks}

    def nodes(
        self, expected: Node, actual: Node, where: str, defined: tuple[Fields, Fields], split: bool = False
    ) -> Iterator[str]:
        """`split` says that the node has new siblings, so that a changed run may be a piece of an old one."""
        if expected is actual and defined[0] == defined[1]:
            return
        if expected.type != actual.type:
            yield f"{where or 'the root'} is {self._mention(actual)}, should be {self._mention(expected)}"
            return
        old = self._old.get(expected.id)
        piece = split and expected.type in self._format.runs and old != expected
        defined = {**defined[0], **self._defined(expected)}, {**defined[1], **self._defined(actual)}
        wanted = self._fields(expected, defined[0], new=old is None or piece)
        found = self._fields(actual, defined[1], new=old is None or piece)
        for path in {**wanted, **found}:
            field = ".".join(path)
            if path not in wanted and found[path] == [] and field in self._format.sets:
                continue
            if not (path in wanted and path in found and same(wanted[path], found[path])):
                now, right = (
                    clip(compact(one[path])) if path in one else "absent" for one in (found, wanted)
                )
                yield f"{where}/{'/'.join(path)} is {now}, should be {right}"
        ours, theirs = child_lists(expected, self._format), child_lists(actual, self._format)
        for path in {**ours, **theirs}:
            yield from self._lists(
                ours.get(path, ()), theirs.get(path, ()), "/".join((where, *path)), defined
            )

    def _lists(
        self, expected: Sequence[Node], actual: Sequence[Node], where: str, defined: tuple[Fields, Fields]
    ) -> Iterator[str]:
        split = any(node.id not in self._old for node in expected)
        wanted, found = self._merged(expected, defined[0]), self._merged(actual, defined[1])
        for at, (ours, theirs) in enumerate(zip(wanted, found, strict=False)):
            inside = self.nodes(ours, theirs, f"{where}/{at}", defined, split)
            if len(wanted) == len(found):
                yield from inside
            elif any(inside):
                break
        else:
            at = min(len(wanted), len(found))
        if len(wanted) != len(found):
            now, right = (
                self._mention(side[at]) if at < len(side) else "nothing" for side in (found, wanted)
            )
            count = f"{where or 'the root'} has {len(found)} items, should have {len(wanted)}"
            yield f"{count}: item {at} is {now}, should be {right}"

    def _merged(self, nodes: Sequence[Node], defined: Fields) -> list[Node]:
        """Without empty runs, and with neighbours of equal style as one."""
        merged: list[Node] = []
        last = None
        for node in nodes:
            text = get(node.attributes, self._format.text[0]) if node.type in self._format.runs else None
            if not isinstance(text, str) or node.children:
                merged.append(node)
                last = None
            elif text:
                field = self._format.text[0]
                bare = replace(node, attributes=drop(node.attributes, field))
                style = node.type, self._fields(bare, defined, new=True)
                if style == last:
                    first = merged[-1].attributes
                    merged[-1] = replace(merged[-1], attributes=put(first, field, get(first, field) + text))
                else:
                    merged.append(node)
                last = style
        return merged

    def _fields(self, node: Node, defined: Fields, *, new: bool) -> dict[Path, Json]:
        """The fields that count, flattened."""
        format, fields = self._format, node.attributes
        for field in format.sets:
            if isinstance(marks := get(fields, field), list):
                fields = put(fields, field, sorted((self._mark(mark, defined) for mark in marks), key=_key))
        ignored = [*format.derived_of(node.type), *((format.id_field or "", *format.optional) if new else ())]
        for field in ignored:
            fields = drop(fields, field) if has(fields, field) else fields
        lists = child_lists(node, format)
        return {path: value for path, value in leaves(fields) if path not in lists and (value or not new)}

    def _defined(self, node: Node) -> dict[str, Json]:
        """The new definitions of a block, by their invented keys."""
        found = {}
        for definition in self._format.definitions:
            entries = get(node.attributes, definition.field)
            for entry in entries if isinstance(entries, list) else ():
                if (
                    isinstance(key := get(entry, [definition.key]), str)
                    and _key(entry) not in self._old_marks
                ):
                    found[key] = entry
        return found

    def _mark(self, mark: Json, defined: Fields) -> Json:
        mark = defined.get(mark, mark) if isinstance(mark, str) else mark
        if not isinstance(mark, dict) or _key(mark) in self._old_marks:
            return mark
        for field in (*self._format.optional, *(definition.key for definition in self._format.definitions)):
            mark = drop(mark, field)
        return {".".join(path): value for path, value in leaves(mark) if value}

    def _mention(self, node: Node) -> str:
        text = visible_text(node, self._format)
        return f"{node.type} {compact(clip(text, 40))}" if text else node.type
