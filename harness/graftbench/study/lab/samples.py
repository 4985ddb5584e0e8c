"""The grammar of a lab's sample documents: from a preset that recognises them, or else inferred."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from graftbench.core.canonical import Json, compact, same
from graftbench.core.errors import InputError
from graftbench.core.schema import Strict
from graftbench.study.corpusfile.stored import Sample, read_stored
from graftbench.study.files.yaml import read_yaml
from graftbench.trees.documents import inference
from graftbench.trees.documents.codec import Unreadable
from graftbench.trees.documents.fields import get
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.text import visible_text
from graftbench.trees.grammar import MAX_TYPES, Grammar
from graftbench.trees.node import Node

PRESETS = Path(__file__).parent / "formats"


class Preset(Strict):
    recognise: tuple[dict[str, Json], ...]
    """A document is of this format if it has all the values of one entry, by path.

    In a path, `*` is any key and `[]` any item. `[]` and `{}` are any array and object, and null is absence.
    """
    format: DocumentFormat

    def recognises(self, value: Json) -> bool:
        return any(
            all(_holds(value, path.split("."), v) for path, v in sign.items()) for sign in self.recognise
        )


class Survey(NamedTuple):
    grammar: Grammar
    samples: list[Sample]
    trees: list[Node]
    inferred: bool


def survey(samples: Sequence[Sample], *, presets: bool = True) -> Survey:
    known = _presets() if presets else ()
    found = [part for sample in samples for part in _parts(sample, known)]
    matches = [next((preset for preset in known if preset.recognises(s.value)), None) for s in found]
    own = [match.format if match else _inferred(s) for s, match in zip(found, matches, strict=True)]
    usual = matches[[format.name for format in own].index(Counter(f.name for f in own).most_common(1)[0][0])]
    model = found[matches.index(usual)]
    for sample, match, format in zip(found, matches, own, strict=True):
        if match is not usual or not (match or _akin(sample, format, own[matches.index(usual)])):
            kinds = [m.format.name if m else "a format of its own" for m in (match, usual)]
            raise InputError(
                f"{sample.where} is in {kinds[0]}, unlike {model.where}{f' ({kinds[1]})' if usual else ''}; "
                "give documents of one format."
            )
    try:
        format = usual.format if usual else inference.infer_format([s.value for s in found]) or own[0]
    except Unreadable as error:
        raise InputError(f"{model.where} and the others cannot be read as one format: {error}") from None
    format = format.merged({"anchor": _free_anchor(found)})
    trees = [read_stored(sample.value, sample.where, format) for sample in found]
    format = inference.completed(format, trees) if usual else format
    if not any(visible_text(child, format) for tree in trees for child in tree.children):
        raise InputError(
            f"{found[0].where} has no node with text in a field, nor has any other document; "
            "give some that have, since bare strings among children cannot be studied yet."
        )
    return Survey(_grammar(format, trees, found[0].where), found, trees, usual is None)


@cache
def _presets() -> tuple[Preset, ...]:
    return tuple(read_yaml(path).validated(Preset) for path in sorted(PRESETS.glob("*.yaml")))


def _holds(value: Json, path: Sequence[str], wanted: Json) -> bool:
    if not path:
        return type(value) is type(wanted) if wanted in ([], {}) else same(value, wanted)
    if path[0] == "[]":
        return isinstance(value, list) and any(_holds(item, path[1:], wanted) for item in value)
    if not isinstance(value, dict):
        return False
    inside = value.values() if path[0] == "*" else [value.get(path[0])]
    return any(_holds(inner, path[1:], wanted) for inner in inside)


def _parts(sample: Sample, presets: Sequence[Preset]) -> list[Sample]:
    """An export may be one array of documents."""
    items = sample.value if isinstance(sample.value, list) else []
    if any(preset.recognises(sample.value) for preset in presets) or not any(
        items and all(map(preset.recognises, items)) for preset in presets
    ):
        return [sample]
    return [Sample(f"{sample.name}-{n}", f"{sample.where}, item {n}", v) for n, v in enumerate(items, 1)]


def _inferred(sample: Sample) -> DocumentFormat:
    format = inference.infer_layout([sample.value])
    if format is None:
        raise InputError(
            f"{sample.where} is not a tree, since it has no list of objects that could be nodes; take it out."
        )
    read_stored(sample.value, sample.where, format.merged({"anchor": _free_anchor([sample])}))
    return format


def _akin(sample: Sample, own: DocumentFormat, usual: DocumentFormat) -> bool:
    """One small document may suggest another type field, so it need only have the usual one somewhere."""
    lists = [{field.rpartition(".")[2] for field in format.children} for format in (own, usual)]
    if not (own.type and usual.type) or own.type == usual.type:
        return bool(lists[0] & lists[1])
    return bool(lists[0] & lists[1]) and f'"{usual.type.rpartition(".")[2]}":' in compact(sample.value)


def _free_anchor(samples: Sequence[Sample]) -> str:
    text = "".join(compact(sample.value) for sample in samples)
    names = chain(["_id", "_node"], (f"_node{number}" for number in count(2)))
    return next(name for name in names if f'"{name}":' not in text)


def _grammar(format: DocumentFormat, trees: Sequence[Node], where: str) -> Grammar:
    types = inference.observed_types(trees)
    runs = [type for type in format.runs if type in types] or list(format.runs[:1])
    lines = [children for children in types.values() if set(children) & set(runs)]
    for mark in format.marks.values():
        if isinstance(wrapper := get(mark.wrap, format.type or ""), str) and wrapper not in types:
            types[wrapper] = list(runs)
            for children in lines:
                children.append(wrapper)
    types |= {run: [] for run in runs if run not in types}
    if len(types) > MAX_TYPES:
        raise InputError(
            f"{where} and the others have {len(types):,} types of node, and the limit is {MAX_TYPES}; "
            "use fewer."
        )
    choices = {type: fields for type, fields in format.declared().get("choices", {}).items() if type in types}
    return Grammar.model_validate(
        {
            "format": format.declared() | {"runs": runs, "choices": choices},
            "root": Counter(tree.type for tree in trees).most_common(1)[0][0],
            "types": {type: {"children": children} for type, children in types.items()},
        }
    )
