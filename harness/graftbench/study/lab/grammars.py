"""A grammar, by name or from its YAML file."""

from pathlib import Path

from graftbench.core.canonical import Json, loads
from graftbench.core.errors import InputError
from graftbench.study.files.text import display_path, read_text
from graftbench.study.files.yaml import read_yaml
from graftbench.study.lab.places import Lab, LabFile, current_lab
from graftbench.trees.grammar import Grammar


def load_grammar(name_or_path: str | Path = "pages") -> Grammar:
    """A YAML file, or by name corpora/grammars/NAME.yaml of the current lab or the bundled one."""
    if isinstance(name_or_path, str) and not name_or_path.endswith((".yaml", ".yml")):
        name_or_path = find_grammar(current_lab(), name_or_path).path
    document = read_yaml(name_or_path)
    if name := schema_name(Path(name_or_path)):
        schema = read_schema(Path(name_or_path).parent / name)
        document = document.holding(document.data | {"json_schema": schema})
    return document.validated(Grammar)


def schema_name(grammar: Path) -> str | None:
    """The file of a grammar's JSON Schema, which lies beside it."""
    named = read_yaml(grammar).at("json_schema")
    if named.data is not None and not (isinstance(named.data, str) and Path(named.data).name == named.data):
        raise named.error("json_schema must name a file in the grammar's own folder, such as schema.json.")
    return named.data or None


def read_schema(path: Path) -> dict[str, Json]:
    from graftbench.trees.documents.schema import Schema

    try:
        schema = loads(read_text(path))
        if not isinstance(schema, dict):
            raise ValueError("it is not a JSON object; give a JSON Schema")
        Schema(schema, None).check_itself()
    except ValueError as error:
        raise InputError(f"{display_path(path)} cannot be used as a schema: {error}.") from None
    return schema


def find_grammar(lab: Lab, name: str) -> LabFile:
    lab.inside(name)
    short = name.endswith(".yml") or lab.inside(f"corpora/grammars/{name}.yml").is_file()
    return lab.find("grammar", "corpora/grammars", name, ".yml" if short else ".yaml")
