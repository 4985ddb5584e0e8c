"""A lab's file of worked examples, held to the rules of a file of tasks so that no typo passes in silence."""

from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.core.schema import Strict
from graftbench.study.corpusfile.documents import read_tree
from graftbench.study.corpusfile.records import read_records
from graftbench.study.corpusfile.typed import read_edit
from graftbench.study.files.document import Document
from graftbench.study.files.yaml import parse_yaml
from graftbench.trees.grammar import Grammar


class _Example(Strict):
    request: str = Field(min_length=1)
    edits: tuple[Json, ...]
    focus: tuple[str, ...] = ()


class _Examples(Strict):
    tree: dict[str, Json]
    examples: tuple[_Example, ...] = Field(min_length=1)


def check_examples(text: str, where: str, grammar: Grammar) -> None:
    record = next(read_records(text, where, "the file"), None)
    if record is None:
        raise InputError(f'{where} is empty; give a "tree" and "examples".')
    origin = record.origin
    with suppress(InputError):  # Nearly all JSON is YAML too, whose reader knows the line of each part.
        origin = replace(origin, lines=parse_yaml(text.replace("\t", " "), where).origin.lines)
    file = Document(record.data, origin)
    examples = file.validated(_Examples).examples
    read_tree(file.at("tree"), grammar)
    for number, example in enumerate(examples):
        for index in range(len(example.edits)):
            read_edit(file.at("examples", number, "edits", index), grammar)
