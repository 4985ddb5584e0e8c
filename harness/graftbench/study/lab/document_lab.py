"""The files of a lab on an application's own documents: its format, its documents and a first brief."""

from pathlib import Path
from typing import NamedTuple

import yaml

from graftbench.core.canonical import Json, pretty
from graftbench.core.errors import InputError
from graftbench.core.phrasing import counted
from graftbench.study.corpusfile.stored import read_samples
from graftbench.study.files.text import display_path, read_text
from graftbench.study.lab.grammars import read_schema
from graftbench.study.lab.samples import Survey, survey
from graftbench.study.lab.scaffold import TEMPLATES
from graftbench.trees.documents.fields import pointer
from graftbench.trees.grammar import Grammar

BRIEF = "interfaces"
GRAMMAR_FILE = "corpora/grammars/documents.yaml"

_SCHEMA_FILE = "documents.schema.json"
_NOTES = {
    "type": "The field that holds a node's type. Dots lead into objects.",
    "id": "The field that holds a node's own id.",
    "anchor": "The key under which a patch or tools arm is shown added ids.",
    "children": "The fields that list child nodes. * is any one key.",
    "table": "Nodes lie in one object by id, and the lists hold ids.",
    "empty_runs": "Whether a run may have no text.",
    "text": "The fields whose text a person sees. A run's comes first.",
    "runs": "The types that are stretches of one text: equal neighbours are the same as one.",
    "marks": "How a run is made bold, italic or a link.",
    "unordered": "Lists whose order means nothing.",
    "choices": "By type, the fields that a request may set, and their values.",
    "optional": "Not graded on a new node or mark.",
    "derived": "By type, fields that the editor works out itself. Never graded.",
}


class DocumentLab(NamedTuple):
    files: dict[str, str]
    """By path in the lab."""
    found: str
    """A sentence that names the format."""
    warnings: list[str]


def document_lab(documents: Path, schema: Path | None, *, presets: bool) -> DocumentLab:
    """Nothing is written, so a refusal leaves no half-made lab."""
    samples = read_samples(documents)
    if schema and documents.is_dir():
        samples = [
            sample for sample in samples if Path(sample.where).resolve() != schema.resolve()
        ] or samples
    seen = survey(samples, presets=presets)
    assert seen.grammar.format is not None
    files = {GRAMMAR_FILE: _grammar_text(seen, schema is not None)}
    for sample in seen.samples:
        name = f"corpora/documents/{sample.name}.json"
        if name in files:
            raise InputError(
                f'{sample.where} has the same name as another document, "{sample.name}"; rename it.'
            )
        files[name] = pretty(sample.value) + "\n"
    files[f"briefs/BRIEF-{BRIEF}.md"] = read_text(TEMPLATES / f"{BRIEF}.md")
    warnings = []
    if schema:
        grammar = Grammar.model_validate(seen.grammar.declared() | {"json_schema": read_schema(schema)})
        files[f"corpora/grammars/{_SCHEMA_FILE}"] = read_text(schema)
        warnings = _rejections(seen, grammar, display_path(schema))
    amount = counted(len(seen.samples), "document")
    found = (
        f"Found {amount} in a format that was inferred; check it in {GRAMMAR_FILE}."
        if seen.inferred
        else f"Found {amount} in {seen.grammar.format.name}."
    )
    return DocumentLab(files, found, warnings)


def _rejections(seen: Survey, grammar: Grammar, schema: str) -> list[str]:
    assert grammar.schema_checker is not None
    sentences = []
    for sample in seen.samples:
        try:
            faults = grammar.schema_checker.faults(sample.value)
        except ValueError as error:
            raise InputError(f"{schema} cannot be used: {error}.") from None
        if faults:
            more = f", and in {counted(len(faults) - 1, 'more place')}" if faults[1:] else ""
            sentences.append(
                f"{sample.where} fails its schema at {pointer(faults[0].path) or 'the root'} "
                f"({faults[0].message[:160].removesuffix('.')}){more}; that is not held against a model."
            )
    return sentences


def _grammar_text(seen: Survey, has_schema: bool) -> str:
    declared = seen.grammar.declared()
    lines = [
        "# How the documents are stored. Correct whatever is wrong before you register a brief.",
        "format:",
    ]
    for key, value in declared["format"].items():
        lines += [f"  # {_NOTES[key]}"] if key in _NOTES else []
        if isinstance(value, dict):
            lines += [f"  {key}:", *(f"    {_entry(name, inner)}" for name, inner in value.items())]
        else:
            lines.append(f"  {_entry(key, value)}")
    lines += ["", f"json_schema: {_SCHEMA_FILE}"] if has_schema else []
    lines += [
        "",
        _entry("root", declared["root"]),
        "# The types in the samples, and what each was seen to hold.",
    ]
    lines += ["types:", *(f"  {_entry(name, type)}" for name, type in declared["types"].items())]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Json) -> str:
    flow: str = yaml.safe_dump({key: value}, default_flow_style=True, sort_keys=False, width=10**6)
    return flow.strip()[1:-1]
