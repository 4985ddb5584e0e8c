"""A format worked out from samples. It is a first draft for a person to correct, so it keeps to evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from graftbench.core.canonical import Json, compact
from graftbench.core.schema import merge
from graftbench.trees.documents.codec import ARRAY, LIST, OBJECT, read
from graftbench.trees.documents.fields import Fields, drop, get, leaves, put
from graftbench.trees.documents.format import KEY, URL, DocumentFormat, Table
from graftbench.trees.documents.text import holds_runs, in_words
from graftbench.trees.node import Node

_TYPE_WORDS = ("type", "kind", "component", "typename", "tag", "block name", "element", "widget", "name")
_ID_WORDS = ("id", "key", "local id", "uid", "uuid")
_TEXT_WORDS = re.compile(
    r"\b(text|title|label|heading|headline|caption|description|subtitle|message)$|^(content|value|insert)$"
)
_NOT_TEXT = re.compile(r"\b(class|class name|style|css|rel|id|key|type|url|href|src|alt|alt text|time|font)$")
_MARK_LISTS = re.compile(r"\b(marks?|mark defs|ranges|annotations|decorators|styles|formats)$")
_RUN_TYPES = re.compile(r"((extended|styled|inline|custom)[-_])?(text|span|run|leaf)([-_]?(node|run))?")
_NOT_A_CHOICE = re.compile(r"\b(id|key|name|icon|language|lang|direction|url|src|href|slug|time)$")
_BOOKKEEPING = ("version", "created time", "last edited time", "created at", "updated at")
_TOKEN = re.compile(r"[A-Za-z][\w-]{0,19}")
_ADDRESS = re.compile(r"(https?://|mailto:)\S+")
_CODE = re.compile(r"[a-z0-9_-]+")
_NAMES = {"bold": ("bold", "strong", "b"), "italic": ("italic", "em", "emphasis", "i")}
_MOST_CHOICES = 8


def infer_layout(samples: Sequence[Json]) -> DocumentFormat | None:
    """Where types and children are. None if the samples hold no lists of objects."""
    if table := _table(samples):
        return table
    fields: Counter[str] = Counter()
    items = [item for sample in samples for item in _items(sample, fields)]
    if not items:
        return None
    children = [field for field, _ in fields.most_common()] or ["children"]
    return DocumentFormat(type=_type_field(items), children=tuple(children))


def infer_format(samples: Sequence[Json]) -> DocumentFormat | None:
    """Raises Unreadable past the limits of a document."""
    if (format := infer_layout(samples)) is None:
        return None
    trees = [read(sample, format) for sample in samples]
    format = format.merged({"id": None if format.table else _id_field(trees)})
    format = format.merged(_text(trees, format))
    trees = [read(sample, format) for sample in samples]
    return format.merged(_marks(trees, format)).merged({"choices": observed_choices(trees, format)})


def completed(preset: DocumentFormat, trees: Sequence[Node]) -> DocumentFormat:
    """A preset with the application's own names for bold and italic, fields of text, and choices."""
    format = preset if preset.text else preset.merged({"text": _text(trees, preset)["text"]})
    format = format if format.id else format.merged({"id": _id_field(trees)})
    seen = {name: mark for name, mark in _marks(trees, format)["marks"].items() if name != "link"}
    declared = format.declared()
    choices = merge(observed_choices(trees, format), declared.get("choices", {}))
    marks = declared.get("marks", {}) | seen
    return DocumentFormat.model_validate(declared | {"marks": marks, "choices": choices})


def observed_types(trees: Sequence[Node]) -> dict[str, list[str]]:
    """Each type, and the types that were seen in it."""
    types: dict[str, dict[str, None]] = {}
    for node in _nodes(trees):
        listed = (inner for c in node.children for inner in (c.children if c.type == LIST else [c]))
        types.setdefault(node.type, {}).update((child.type, None) for child in listed)
    return {type: list(children) for type, children in types.items()}


def observed_choices(trees: Sequence[Node], format: DocumentFormat) -> dict[str, dict[str, list[Json]]]:
    """The fields that take a few short words, and the levels of headings."""
    seen: dict[tuple[str, str], dict[str, Json]] = defaultdict(dict)
    for node in _nodes(trees):
        for field, value in _scalars(node.attributes) if node.type not in format.runs else ():
            seen[node.type, field][compact(value)] = value
    choices: dict[str, dict[str, list[Json]]] = defaultdict(dict)
    for (type, field), found in seen.items():
        values, name = list(found.values()), _name(field)
        if field in (
            format.type,
            format.id_field,
            *format.text,
            *format.derived_of(type),
        ) or _NOT_A_CHOICE.search(name):
            continue
        if "head" in type.lower() and name in ("level", "depth") and set(values) <= {1, 2, 3, 4, 5, 6}:
            choices[type][field] = sorted({1, 2, 3, *values})
        elif all(isinstance(v, str) and _TOKEN.fullmatch(v) for v in values) and "list" not in type.lower():
            values = sorted({*values, "h2", "h3"}) if re.fullmatch("h[1-6]", values[0]) else values
            if 2 <= len(values) <= _MOST_CHOICES:
                choices[type][field] = values
    return dict(choices)


def _nodes(trees: Sequence[Node]) -> Iterator[Node]:
    return (node for tree in trees for node in tree.walk() if node.type != LIST)


def _name(field: str) -> str:
    return in_words(field.rpartition(".")[2])


def _scalars(fields: Fields) -> Iterator[tuple[str, Json]]:
    for path, value in leaves(fields):
        if isinstance(value, str | int | float) and all(key and "." not in key for key in path):
            yield ".".join(path), value


def _items(value: Json, fields: Counter[str]) -> Iterator[dict[str, Json]]:
    """Every object in a list of objects, except marks. `fields` counts where the lists are."""
    lists = leaves(value) if isinstance(value, dict) else [((), value)]
    for path, items in lists:
        listed = isinstance(items, list) and items and all(isinstance(item, dict) for item in items)
        if listed and not (path and _MARK_LISTS.search(in_words(path[-1]))):
            if path:
                fields[".".join(key if re.fullmatch(r"[\w$@-]{1,30}", key) else "*" for key in path)] += 1
            for item in items:
                yield item
                yield from _items(item, fields)


def _table(samples: Sequence[Json]) -> DocumentFormat | None:
    """The layout of documents that are, or hold, an object of nodes that list each other's keys."""
    places = [None, *(key for key in samples[0] if "." not in key)] if isinstance(samples[0], dict) else []
    for place in places:
        tables = [get(sample, place) if place else sample for sample in samples]
        if not all(isinstance(t, dict) and all(isinstance(n, dict) for n in t.values()) for t in tables):
            continue
        found = [(t, id, path, v) for t in tables for id, node in t.items() for path, v in leaves(node)]
        lists = [(t, id, path, v) for t, id, path, v in found if v and isinstance(v, list)]
        lists = [entry for entry in lists if all(isinstance(c, str) and c in entry[0] for c in entry[3])]
        if not lists:
            continue
        parents = {(id(t), child): owner for t, owner, _, children in lists for child in children}
        naming = [
            (t, key, path, v) for t, key, path, v in found if isinstance(v, str) and v in t and v != key
        ]
        up = Counter(".".join(path) for t, key, path, v in naming if parents.get((id(t), key)) == v)
        parent = next((field for field, times in up.items() if times == len(parents)), None)
        linked = (path[0] for _, _, path, _ in naming if len(path) == 2 and "link" in path[0].lower())
        return DocumentFormat(
            type=_type_field([node for table in tables for node in table.values()]),
            children=tuple(dict.fromkeys(".".join(path) for _, _, path, _ in lists)),
            table=Table(field=place, parent=parent, linked=tuple(dict.fromkeys(linked))),
        )
    return None


def _type_field(items: Sequence[Fields]) -> str | None:
    """The field that most nodes fill with a word, preferring one that is named like a type and varies."""
    values: dict[str, list[str]] = defaultdict(list)
    for item in items:
        for field, value in _scalars(item):
            if isinstance(value, str) and re.fullmatch(r"[\w./:@-]{1,64}", value) and field.count(".") < 2:
                values[field].append(value)

    def score(field: str) -> float:
        found, name = values[field], _name(field)
        kinds, rank = len(set(found)), [word for word in _TYPE_WORDS if f" {name}".endswith(f" {word}")]
        repeats = kinds <= len(found) * 0.6 or (bool(rank) and all("/" in value for value in found))
        if name in _ID_WORDS or (not rank and _TEXT_WORDS.search(name)):
            return 0
        weight = (
            3 - _TYPE_WORDS.index(rank[0]) / 8 if rank and (repeats or rank != ["name"]) else 0.5 * repeats
        )
        return len(found) / len(items) * weight * (1 if kinds > 1 else 0.5) / (1 + field.count("."))

    best = max(values, key=score, default=None)
    return best if best and score(best) > 0.4 else None


def _id_field(trees: Sequence[Node]) -> str | None:
    values: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for parent in (node for tree in trees for node in tree.walk()):
        for field, value in (pair for child in parent.children for pair in _scalars(child.attributes)):
            if isinstance(value, str) and _name(field) in _ID_WORDS and field.count(".") < 2:
                values[field].append((id(parent), value))
    unique = [field for field, found in values.items() if len(set(found)) > 0.9 * len(found)]
    return max(unique, key=lambda field: len(values[field]), default=None)


def _text(trees: Sequence[Node], format: DocumentFormat) -> dict[str, Json]:
    values: dict[str, list[str]] = defaultdict(list)
    nodes = [node for tree in trees for node in _nodes(tree.children)]
    for node in nodes:
        for field, value in _scalars(node.attributes):
            if isinstance(value, str) and value and field != format.type:
                values[field].append(value)

    def is_text(field: str) -> bool:
        prose = sum(bool(re.search(r"[^\W\d]{2}[,.]? [^\W\d]{2}", text)) for text in values[field])
        codes = all(_ADDRESS.match(text) or _CODE.fullmatch(text) for text in values[field])
        named = _TEXT_WORDS.search(_name(field)) and not (codes and _name(field) != "text")
        return not _NOT_TEXT.search(_name(field)) and bool(named or prose * 3 >= len(values[field]))

    fields = sorted(filter(is_text, values), key=lambda field: -len(values[field]))
    runs, field = _runs(trees, fields, format)
    if not field:
        return {"text": fields}
    marked = [node.attributes for node in nodes if node.type in runs]
    copies = [f for f in fields if f != field and all(get(run, f) == get(run, field) for run in marked)]
    derived = dict.fromkeys(runs.values(), copies) if copies else {}
    if all(isinstance(get(run, "position.start"), dict) for run in marked):
        derived["*"] = ["position"]
    return {
        "text": [field, *(other for other in fields if other != field and other not in copies)],
        "runs": list(dict.fromkeys(runs.values())),
        "derived": derived,
    }


def _runs(trees: Sequence[Node], fields: list[str], format: DocumentFormat) -> tuple[dict[str, str], str]:
    """The types that are runs, each with its name once it is known as one; and the field of their text."""
    blocks = {c.type for t in trees if t.type in (ARRAY, OBJECT) for c in t.children if not c.children}
    deeper = {node.type for tree in trees for child in tree.children for node in _nodes(child.children)}
    runs, held = {}, Counter[str]()
    for node in (node for tree in trees for node in _nodes(tree.children) if not node.children):
        own = [f for f in fields if isinstance(get(node.attributes, f), str)]
        own = [f for f in own if _name(f) in ("text", "value", "content")]
        others = [value for field, value in _scalars(node.attributes) if field not in own]
        untyped = format.type and not get(node.attributes, format.type)
        if own == ["text"] and untyped and all(isinstance(value, bool) for value in others):
            runs[node.type] = "text"
        elif own and _RUN_TYPES.fullmatch(node.type) and node.type in deeper - blocks:
            runs[node.type] = node.type
        held.update(own[:1] if node.type in runs else ())
    return runs, held.most_common(1)[0][0] if held else ""


def _marks(trees: Sequence[Node], format: DocumentFormat) -> dict[str, Json]:
    marks: dict[str, Json] = {}
    unordered: dict[str, None] = {}
    optional = {f: None for n in _nodes(trees) for f, _ in _scalars(n.attributes) if _name(f) in _BOOKKEEPING}
    optional |= {f: None for n in _nodes(trees) for f, v in _scalars(n.attributes) if v in ("ltr", "rtl")}
    for block in (node for tree in trees for node in tree.walk() if holds_runs(node, format)):
        for child in block.children:
            for path, value in leaves(child.attributes) if child.type in format.runs else ():
                unordered |= {".".join(path): None} if isinstance(value, list) else {}
            for word, mark in _ways(block, child, format):
                name = next((name for name, words in _NAMES.items() if word.lower() in words), None)
                if name:
                    marks.setdefault(name, mark)
                elif ("link" in word.lower() or word == "a") and (link := _link(mark, format, optional)):
                    marks.setdefault("link", link)
    return {
        "marks": marks,
        "unordered": [*unordered],
        "optional": [*optional],
    }


def _ways(block: Node, child: Node, format: DocumentFormat) -> Iterator[tuple[str, dict[str, Json]]]:
    """Each mark on a child of a block: what it is called, and how it is stored."""
    if child.type not in format.runs:
        if holds_runs(child, format):
            yield child.type, {"wrap": drop(child.attributes, "position")}
        return
    for path, value in leaves(child.attributes):
        field = ".".join(path)
        if isinstance(value, bool):
            yield path[-1], {"field": field, "set": True}
        for item in value if isinstance(value, list) else ():
            if isinstance(item, dict):
                yield str(item.get(format.type or "", item.get("type"))), {"field": field, "add": item}
            elif isinstance(item, str):
                yield item, {"field": field, "add": item}
                yield from _defined(block, field, item, format)


def _defined(block: Node, field: str, key: str, format: DocumentFormat) -> Iterator[tuple[str, Json]]:
    for name, entries in block.attributes.items():
        for entry in entries if isinstance(entries, list) else ():
            for own, value in entry.items() if isinstance(entry, dict) else ():
                if value == key and in_words(own) in _ID_WORDS:
                    define = {"field": name, "add": entry | {own: KEY}}
                    yield str(entry.get(format.type)), {"field": field, "add": KEY, "define": define}


def _link(mark: dict[str, Json], format: DocumentFormat, optional: dict[str, None]) -> Json:
    """The mark of one link as a template for all. Its other fields become optional."""
    where = "define.add" if "define" in mark else "wrap" if "wrap" in mark else "add"
    sample = get(mark, where)
    found = dict(_scalars(sample)) if isinstance(sample, dict) else {}
    address = next((field for field in found if _name(field) in ("href", "url", "uri", "link")), None)
    if address is None:
        return None
    for field, value in found.items():
        if field not in (address, format.type, "type") and value != KEY and isinstance(value, str) and value:
            optional[field] = None
            sample = drop(sample, field) if _name(field) == "title" else sample
    return put(mark, where, put(sample, address, URL))
