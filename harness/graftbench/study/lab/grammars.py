"""A grammar, by name or from its YAML file."""

from pathlib import Path

from graftbench.study.files.yaml import read_yaml
from graftbench.study.lab.places import Lab, LabFile, current_lab
from graftbench.trees.grammar import Grammar


def load_grammar(name_or_path: str | Path = "pages") -> Grammar:
    """A YAML file, or by name corpora/grammars/NAME.yaml of the current lab or the bundled one."""
    if isinstance(name_or_path, str) and not name_or_path.endswith((".yaml", ".yml")):
        name_or_path = find_grammar(current_lab(), name_or_path).path
    return read_yaml(name_or_path).validated(Grammar)


def find_grammar(lab: Lab, name: str) -> LabFile:
    lab.inside(name)
    short = name.endswith(".yml") or lab.inside(f"corpora/grammars/{name}.yml").is_file()
    return lab.find("grammar", "corpora/grammars", name, ".yml" if short else ".yaml")
