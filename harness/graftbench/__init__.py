"""Pre-registered, paired studies of how language models edit typed trees.

The names in `__all__` are the whole public API (docs/api.md). Each is imported on first use, so that
importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "Edit",
    "Grade",
    "GraftbenchError",
    "Grammar",
    "Inapplicable",
    "InputError",
    "Insert",
    "Issue",
    "Json",
    "Move",
    "Node",
    "Note",
    "Outcome",
    "Pair",
    "Probe",
    "Rejected",
    "Remove",
    "RemoveAttribute",
    "RestoreAttribute",
    "Rng",
    "SetAttribute",
    "SetName",
    "Source",
    "Step",
    "Task",
    "apply_edits",
    "apply_patch",
    "changed_ids",
    "compact",
    "diff",
    "drift",
    "find_nodes",
    "load_grammar",
    "load_run",
    "loads",
    "parse",
    "read_number",
    "render_view",
    "same",
    "select_nodes",
    "serialise",
    "trim",
    "validate",
]

_MODULES = {
    "canonical": "Json compact loads read_number same trim",
    "errors": "GraftbenchError InputError",
    "frames": "load_run",
    "judging": "Pair Probe",
    "lab": "load_grammar",
    "rng": "Rng",
    "tasks": "Grade Note Outcome Source Step Task",
    "trees.diff": "changed_ids diff drift",
    "trees.edits": "Edit Inapplicable Insert Move Remove RemoveAttribute RestoreAttribute SetAttribute SetName apply_edits",
    "trees.formats": "parse serialise",
    "trees.grammar": "Grammar",
    "trees.issues": "Issue Rejected",
    "trees.node": "Node",
    "trees.patch": "apply_patch",
    "trees.search": "find_nodes select_nodes",
    "trees.validate": "validate",
    "trees.views": "render_view",
}

if TYPE_CHECKING:
    from graftbench.canonical import Json, compact, loads, read_number, same, trim
    from graftbench.errors import GraftbenchError, InputError
    from graftbench.frames import load_run
    from graftbench.judging import Pair, Probe
    from graftbench.lab import load_grammar
    from graftbench.rng import Rng
    from graftbench.tasks import Grade, Note, Outcome, Source, Step, Task
    from graftbench.trees.diff import changed_ids, diff, drift
    from graftbench.trees.edits import (
        Edit,
        Inapplicable,
        Insert,
        Move,
        Remove,
        RemoveAttribute,
        RestoreAttribute,
        SetAttribute,
        SetName,
        apply_edits,
    )
    from graftbench.trees.formats import parse, serialise
    from graftbench.trees.grammar import Grammar
    from graftbench.trees.issues import Issue, Rejected
    from graftbench.trees.node import Node
    from graftbench.trees.patch import apply_patch
    from graftbench.trees.search import find_nodes, select_nodes
    from graftbench.trees.validate import validate
    from graftbench.trees.views import render_view
else:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"graftbench.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'graftbench' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
