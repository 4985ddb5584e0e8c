"""A lab's own trees, as JSON or HTML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from graftbench.core.canonical import compact
from graftbench.core.errors import InputError
from graftbench.core.phrasing import ended
from graftbench.study.corpusfile.records import read_records
from graftbench.study.files.document import Document, Origin
from graftbench.study.files.text import display_path, read_text
from graftbench.trees.formats import parse
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.node import MAX_NODES, Node
from graftbench.trees.validate import validate

MAX_DOCUMENTS = 10_000

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".html", ".htm")
_BODY = re.compile(r"<body(?![^<>]*data-type)(?:\s[^<>]*)?>", re.IGNORECASE)
_END_OF_PAGE = re.compile(r"</body\s*>\s*(?:</html\s*>\s*)?\Z", re.IGNORECASE)


def read_documents(path: Path | str, grammar: Grammar) -> tuple[Node, ...]:
    """The trees in a file, or in the files below a folder in order of name. Every node gets an id."""
    trees = (tree for file in document_files(Path(path)) for tree in _trees(file, grammar))
    found = tuple(islice(trees, MAX_DOCUMENTS + 1))
    if not found:
        raise InputError(f"{display_path(path)} holds no documents; give it trees as .json or .html.")
    if len(found) > MAX_DOCUMENTS:
        raise InputError(
            f"{display_path(path)} holds more than the limit of {MAX_DOCUMENTS:,} documents; use fewer."
        )
    return found


def read_tree(part: Document, grammar: Grammar, typed: str = "") -> Node:
    """A tree given as a JSON object, or as HTML or JSON text. `typed` is a file that holds it alone."""
    if isinstance(part.data, str) and _is_html(part.data):
        result = parse(_inside_body(part.data), grammar, "html")
    elif isinstance(part.data, str) and part.data.lstrip().startswith("{"):
        result = parse(part.data, grammar)
    elif isinstance(part.data, dict):
        result = validate(part.data, grammar)
    else:
        raise part.error(f'{part.name} is not a tree; write {{"type": "{grammar.root}", ...}} or its HTML.')
    if isinstance(result, Rejected):
        raise _refusal(part, result.issues, typed)
    if sum(1 for _ in result.walk()) > MAX_NODES:
        raise part.error(f"{part.name} has more than the limit of {MAX_NODES:,} nodes; use a part of it.")
    return result


def with_every_id(tree: Node) -> Node:
    """Nodes without an id become n1, n2 and so on in reading order, skipping the ids in use."""
    taken = tree.ids()
    free = (id for number in count(1) if (id := f"n{number}") not in taken)

    def filled(node: Node) -> Node:
        id = next(free) if node.id is None else node.id
        return replace(node, id=id, children=tuple(map(filled, node.children)))

    return filled(tree) if any(node.id is None for node in tree.walk()) else tree


def document_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Sorted by parts, because paths compare differently on Windows.
    names = sorted(
        file.relative_to(path).parts for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES
    )
    visible = (path.joinpath(*parts) for parts in names if not any(part.startswith(".") for part in parts))
    return [file for file in visible if file.is_file()]


def _trees(file: Path, grammar: Grammar) -> Iterator[Node]:
    text, where = read_text(file), display_path(file)
    if _is_html(text):
        records = [Document(text, Origin(where, {(): 1}, {}), ("the document",))]
    else:
        records = list(islice(read_records(text, where, "the document"), MAX_DOCUMENTS + 1))
    if not records:
        raise InputError(f"{where} is empty; give it a tree as JSON or HTML.")
    for record in records:
        yield with_every_id(read_tree(record, grammar, text if len(records) == 1 else ""))


def _is_html(text: str) -> bool:
    return text.lstrip().startswith("<")


def _inside_body(html: str) -> str:
    """Editors and browsers save a fragment inside a whole page."""
    body = _BODY.search(html)
    return _END_OF_PAGE.sub("", html[body.end() :]) if body else html


def _refusal(part: Document, issues: tuple[Issue, ...], typed: str) -> InputError:
    issue = issues[0]
    if typed:
        part = replace(part, origin=replace(part.origin, lines={(): _line_of(issue, typed)}))
    return part.error(f"{part.name} does not fit the grammar at {issue.path}: {ended(issue.message)}")


def _line_of(issue: Issue, typed: str) -> int:
    """The validator knows no lines, so go by the node's id or name, then by the attribute after it."""
    marker = issue.node_id or issue.node_name
    at = max(typed.find(compact(marker)), 0) if marker else 0
    if issue.attribute and issue.code != "missing-attribute":
        at = max(at, typed.find(issue.attribute, at))
    return typed.count("\n", 0, at) + 1
