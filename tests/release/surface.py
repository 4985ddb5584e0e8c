"""Everything that is promised to users, one line each. To add to the record:

python -m tests.release.surface >> tests/stored/surface.txt
"""

import dataclasses
import inspect

import typer.main
import yaml
from pydantic import BaseModel

import graftbench
from graftbench.cli import app
from graftbench.gateway.models import ModelsFile
from graftbench.study.briefs.schema import Brief
from tests.conftest import ROOT

RECORD = ROOT / "tests/stored/surface.txt"


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = f"argument {place}" if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else "keyword"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"python {name} {where} {parameter.name}{default}"


def python():
    for name in graftbench.__all__:
        yield f"python {name}"
        thing = getattr(graftbench, name)
        if inspect.isfunction(thing) or dataclasses.is_dataclass(thing):
            yield from parameters(name, thing)
        if (
            inspect.isclass(thing)
            and thing.__module__.startswith("graftbench")
            and not issubclass(thing, BaseModel)
        ):
            for member in vars(thing):
                if not member.startswith("_"):
                    yield f"python {name}.{member}"
                    if inspect.isroutine(method := getattr(thing, member)):
                        yield from parameters(f"{name}.{member}", method)


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            yield from (f"command {name} {option}" for option in parameter.opts)


def keys():
    for model in (Brief, graftbench.Grammar, ModelsFile):
        schema = model.model_json_schema()
        for owner, part in {model.__name__: schema, **schema.get("$defs", {})}.items():
            for key, value in part.get("properties", {}).items():
                yield f"key {owner}.{key}"
                choices = (
                    choice for kind in (value, *value.get("anyOf", ())) for choice in kind.get("enum", ())
                )
                yield from (f"key {owner}.{key}: {choice}" for choice in choices)


def bundled():
    yield from (f"brief {path.stem}" for path in (ROOT / "briefs").glob("BRIEF-*.md"))
    yield from (f"arm {label}" for label in yaml.safe_load((ROOT / "briefs/arms.yaml").read_text()))
    prompts = ROOT / "briefs/prompts"
    yield from (f"prompt {path.relative_to(prompts).as_posix()}" for path in prompts.rglob("*.*"))
    for folder, entry in (("corpora", "def generate("), ("graders", "def grade(")):
        sources = {path.stem: path.read_text() for path in (ROOT / folder).glob("*.py")}
        yield from (
            f"{folder} {name}" for name, text in sources.items() if entry in text or "\ngrade = " in text
        )


def surface():
    return {*python(), *commands(), *keys(), *bundled()}


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    print(*sorted(surface() - recorded()), sep="\n")
