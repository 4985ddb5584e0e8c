"""Requests as references, so that a conversation's records grow with its length and not its square.

Each message is stored once, as a value named by its hash. A request lists only the names that are new
since the cell's previous request, and `[start, count]` for each stretch that it shares with that one.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from graftbench.core.canonical import Json
from graftbench.core.chat import Request
from graftbench.records.journal.chain import encode, short_hash

Names: TypeAlias = dict[str, list[str]]
"""For each list in a request, the names of its items."""

REQUEST_LISTS = ("messages", "tools", "texts")
RESPONSE_FORMAT = "response_format"
"""Stored as a list of one, so that a schema is written once."""


def lists_of(request: Request) -> dict[str, Sequence[Json]]:
    lists = {field: items for field in REQUEST_LISTS if (items := getattr(request, field))}
    return lists | ({RESPONSE_FORMAT: [request.response_format]} if request.response_format else {})


def request_hash(role: str, names: Names) -> str:
    lists = (names.get(field, []) for field in REQUEST_LISTS)
    return short_hash(encode([role, *lists, *names.get(RESPONSE_FORMAT, ())]))


class RequestHasher:
    """Names the items of one conversation's requests, encoding each message only when it first appears."""

    def __init__(self) -> None:
        # Holding the item keeps its id() from being given to another.
        self._known: dict[int, tuple[Json, str]] = {}

    def names(self, lists: Mapping[str, Sequence[Json]]) -> Names:
        earlier, self._known = self._known, {}
        for items in lists.values():
            for item in items:
                self._known[id(item)] = earlier.get(id(item)) or (item, short_hash(encode(item)))
        return {field: [self._known[id(item)][1] for item in items] for field, items in lists.items()}

    def hash(self, request: Request) -> str:
        return request_hash(request.role, self.names(lists_of(request)))


def pack(names: Names, previous: Names) -> dict[str, list[Json]]:
    return {field: _stretches(items, previous.get(field, [])) for field, items in names.items()}


def unpack(packed: Mapping[str, list[Json]], previous: Names) -> Names:
    return {field: list(_spelt_out(parts, previous.get(field, []))) for field, parts in packed.items()}


def _stretches(names: list[str], previous: list[str]) -> list[Json]:
    first_at = {name: index for index, name in reversed(list(enumerate(previous)))}
    parts: list[Json] = []
    ahead = len(previous)  # The index that would lengthen the stretch in hand.
    for name in names:
        if ahead < len(previous) and previous[ahead] == name:
            parts[-1][1] += 1
            ahead += 1
        elif name in first_at:
            parts.append([first_at[name], 1])
            ahead = first_at[name] + 1
        else:
            parts.append(name)
            ahead = len(previous)
    return parts


def _spelt_out(parts: list[Json], previous: list[str]) -> Iterable[str]:
    for part in parts:
        yield from [part] if isinstance(part, str) else previous[part[0] : part[0] + part[1]]
