"""A grammar from its YAML file, checked so that both of its forms can be written and read back."""

import re
from pathlib import Path

from graftbench.errors import suggest
from graftbench.files.document import Document
from graftbench.files.yaml import read_yaml
from graftbench.lab.places import Found, Lab, current_lab
from graftbench.trees.grammar import Attribute, Grammar, NodeType

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}")
_TAG = re.compile(r"[a-z][a-z0-9-]{0,63}")
_NAMING = 'use up to 64 ASCII letters, digits, "-" and "_", starting with a letter'
_PYTHON_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,)}


def load_grammar(name_or_path: str | Path = "pages") -> Grammar:
    """A YAML file, or by name corpora/grammars/NAME.yaml of the current lab or the bundled one."""
    if isinstance(name_or_path, Path) or name_or_path.endswith((".yaml", ".yml")):
        return read_grammar(Path(name_or_path))
    return read_grammar(find_grammar(current_lab(), name_or_path).path)


def find_grammar(lab: Lab, name: str) -> Found:
    suffix = (
        ".yml" if name.endswith(".yml") or lab.inside(f"corpora/grammars/{name}.yml").is_file() else ".yaml"
    )
    return lab.find("grammar", "corpora/grammars", name, suffix)


def read_grammar(path: Path) -> Grammar:
    document = read_yaml(path)
    if isinstance(types := document.at("types").data, dict):  # `divider:` alone is a type with nothing in it.
        document = document.holding(document.data | {"types": {k: v or {} for k, v in types.items()}})
    grammar = document.validated(Grammar)
    if grammar.root not in grammar.types:
        advice = suggest(grammar.root, grammar.types)
        raise document.at("root").error(f'the root "{grammar.root}" is not among the types; {advice}')
    for name in grammar.types:
        _check_type(name, grammar, document.at("types", name))
    return grammar


def _check_type(name: str, grammar: Grammar, document: Document) -> None:
    node: NodeType = grammar.types[name]
    if not _NAME.fullmatch(name):
        raise document.error(f'"{name}" cannot name a type; {_NAMING}.')
    if not _TAG.fullmatch(node.tag):
        raise document.at("tag").error(
            f'"{node.tag}" is not an HTML tag; use one in lower case, such as div.'
        )
    for index, child in enumerate(node.children):
        if child not in grammar.types:
            advice = suggest(child, grammar.types)
            raise document.at("children", index).error(
                f'the child "{child}" is not among the types; {advice}'
            )
    taken = {"type": "the node's own type", "name": "the node's own name"}
    for key, attribute in node.attributes.items():
        place = document.at("attributes", key)
        if not _NAME.fullmatch(key):
            raise place.error(f'"{key}" cannot name an attribute; {_NAMING}.')
        spelling = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", key)
        if spelling in taken:
            raise place.error(f'"{key}" is data-{spelling} in HTML, and so is {taken[spelling]}; rename it.')
        taken[spelling] = f'"{key}"'
        _check_examples(attribute, place)


def _check_examples(attribute: Attribute, document: Document) -> None:
    for index, example in enumerate(attribute.examples):
        if attribute.type != "json" and type(example) not in _PYTHON_TYPES[attribute.type]:
            advice = "put quotes around it" if attribute.type == "string" else "change it or the type"
            place = document.at("examples", index)
            raise place.error(f"{place.name} is not a {attribute.type}; {advice}.")
