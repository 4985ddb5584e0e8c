import importlib
from dataclasses import replace
from functools import cache

import yaml

from graftbench import Grammar, Node, Source
from tests.conftest import ROOT

PAGES = Grammar.model_validate(yaml.safe_load((ROOT / "corpora/grammars/pages.yaml").read_text()))

FORMS = Grammar.model_validate(
    {
        "root": "form",
        "types": {
            "form": {"children": ["section"], "attributes": {"action": {"type": "string", "required": True}}},
            "section": {"children": ["field", "hint"], "attributes": {"legend": "string"}},
            "field": {
                "attributes": {
                    "label": {"type": "string", "required": True},
                    "input": {"type": "string", "examples": ["text", "date", "email"]},
                    "needed": "boolean",
                    "width": "number",
                    "options": "json",
                }
            },
            "hint": {},
        },
    }
)

# Each corpus of the bundled studies: its generator and options.
CORPORA = {
    "main": ("families", {}),
    "G": ("followups", {}),
    "H": ("edits", {}),
    "L": ("edits", {"ids": False}),
    "Q": ("fanout", {}),
    "U": ("dependent", {}),
    "K": ("sessions", {}),
    "S": ("sessions", {"count": 10, "steps": 36}),
    "T": ("callbacks", {}),
    "W": ("callbacks", {"count": 12, "steps": 36}),
    "X": ("anaphora", {}),
    "V": ("rewrites", {}),
}


def module(generator):
    return importlib.import_module(f"corpora.{generator}")


def generate(study, source=None, **changes):
    generator, options = CORPORA[study]
    return module(generator).generate(source or Source(PAGES, 7), **{**options, **changes})


@cache
def corpus(study):
    return generate(study)


def broken(study, task, grammar=PAGES):
    return list(module(CORPORA[study][0]).check(task, grammar))


def steps_of(study):
    return [step for task in corpus(study) for step in task.steps]


def with_step(task, number, **changes):
    steps = list(task.steps)
    steps[number - 1] = replace(steps[number - 1], **changes)
    return replace(task, steps=tuple(steps))


def signup_form():
    def field(id, name, label, **more):
        return Node("field", name, id, {"label": label, **more})

    you = (field("a", "name", "Full name"), field("b", "mail", "Email address", input="email", width=40))
    home = (field("c", "street", "Street"), field("d", "town", "Town", width=20), Node("hint", None, "e"))
    sections = (Node("section", "you", "s1", {"legend": "You"}, you), Node("section", "home", "s2", {}, home))
    return Node("form", "signup", "f", {"action": "/join"}, sections)
