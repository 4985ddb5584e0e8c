"""Files of documents as an application stores them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.study.corpusfile.documents import MAX_DOCUMENTS, document_files
from graftbench.study.corpusfile.records import read_records
from graftbench.study.files.text import display_path, read_text
from graftbench.trees.documents.codec import LIST, Unreadable, read, with_ids
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node


class Sample(NamedTuple):
    name: str
    """Its file's path in the folder, without the suffix, and its number if the file holds several."""
    where: str
    value: Json


def read_samples(path: Path) -> list[Sample]:
    """The JSON values in a file, or in the files below a folder. JSON Schemas are passed over."""
    found = list(
        islice((s for file in document_files(path) for s in _samples(file, path)), MAX_DOCUMENTS + 1)
    )
    if not found:
        raise InputError(f"{display_path(path)} holds no documents; give it .json files from your editor.")
    if len(found) > MAX_DOCUMENTS:
        raise InputError(
            f"{display_path(path)} holds more than the limit of {MAX_DOCUMENTS:,} documents; use fewer."
        )
    return found


def read_stored_documents(path: Path, grammar: Grammar) -> tuple[tuple[str, ...], tuple[Node, ...]]:
    """The names and the trees. A document may have types that the grammar lacks, but not only such types."""
    assert grammar.format is not None
    samples = read_samples(path)
    trees = tuple(read_stored(sample.value, sample.where, grammar.format) for sample in samples)
    for sample, tree in zip(samples, trees, strict=True):
        found = {node.type for child in tree.children for node in child.walk()} - {LIST, *grammar.format.runs}
        if found and found.isdisjoint(grammar.types):
            raise InputError(
                f'{sample.where} has none of the grammar\'s types, but only such as "{min(found)}"; '
                'correct "type" or "types" in the grammar, or take the document out.'
            )
    return tuple(sample.name for sample in samples), trees


def read_stored(value: Json, where: str, format: DocumentFormat) -> Node:
    """What is wrong in it by the format's rules is let be: it is the application's, and not a model's."""
    try:
        tree = read(value, format)
    except Unreadable as error:
        advice = "use a part of it" if error.code == "too-large" else "correct it, or take it out"
        reason = str(error).removesuffix(".")
        raise InputError(f"{where} cannot be used: {reason[0].lower()}{reason[1:]}; {advice}.") from None
    if not (tree.children or format.lists(tree.attributes)):
        raise InputError(
            f"{where} is not a {format.name} document, since it has no list of nodes in "
            f'{" or ".join(format.children[:3])}; take it out, or correct "children" in the format.'
        )
    if format.id != format.anchor and any(format.anchor in node.attributes for node in tree.walk()):
        raise InputError(f'{where} uses the key "{format.anchor}" itself; give the format another "anchor".')
    return with_ids(tree, format)


def _samples(file: Path, folder: Path) -> Iterator[Sample]:
    text, where = read_text(file), display_path(file)
    if text.lstrip().startswith("<"):
        raise InputError(
            f"{where} is HTML, and HTML with mixed text cannot be studied yet; export your editor's JSON."
        )
    records = list(islice(read_records(text, where, "the document", unwrap=False), MAX_DOCUMENTS + 1))
    if not records:
        raise InputError(f"{where} is empty; give it a document as JSON, or take it out.")
    name = (Path(file.name) if file == folder else file.relative_to(folder)).with_suffix("").as_posix()
    for number, record in enumerate(records, 1):
        if isinstance(record.data, dict) and "json-schema.org" in str(record.data.get("$schema")):
            continue
        if len(records) == 1:
            yield Sample(name, where, record.data)
        else:
            yield Sample(f"{name}-{number}", f"{where}, line {record.origin.lines[()]}", record.data)
