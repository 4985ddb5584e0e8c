"""A lab's own generator and grader, each with a sibling that it imports."""

GENERATOR = """\
from graftbench import SetName, Step, Task

from . import words


def generate(source, *, count: int = 2):
    for number in range(count):
        tree, name = source.documents[0], f"{words.STEM}-{number}"
        instruction = f'Rename the form with id "{tree.id}" to "{name}".'
        yield Task(f"rename-{number}", tree, (Step(instruction, (SetName(tree.id, name),)),))
"""

GRADER = """\
from graftbench import Grade

from .limits import MOST_ROUNDS


def grade(step, outcome):
    return Grade(outcome.tree == outcome.expected and outcome.rounds <= MOST_ROUNDS)
"""

BRIEF = """\
---
question: Can it rename a form?
models: [mock]
grammar: forms
corpus:
  generator: renames
  documents: corpora/forms
  seed: 1
  sizes: {large: {count: 3}}
grader: strict
arms:
  house: shared
  view: {extends: house, show: {what: view}}
gates:
  tie: {claim: non-inferior, margin: 10, arm: view, against: house}
---
We expect a tie.
"""


def add_study(lab):
    lab.write("corpora/renames.py", GENERATOR)
    lab.write("corpora/words.py", 'STEM = "draft"\n')
    lab.write("graders/strict.py", GRADER)
    lab.write("graders/limits.py", "MOST_ROUNDS = 1\n")
    lab.write("briefs/arms.yaml", "house:\n  description: Our way\n  prompts: [form-builder]\n")
    lab.write("briefs/BRIEF-own.md", BRIEF)
