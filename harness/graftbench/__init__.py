"""Pre-registered, paired studies of how language models edit typed trees.

The names here are the whole public API; docs/reference/api.md describes them. Each is imported on first
use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

_EXPORTS = {
    "core.canonical": "Json compact loads read_number same trim",
    "core.errors": "GraftbenchError",
    "analysis.frames": "load_calls load_run",
    "episode.judging": "Pair Probe",
    "study.lab": "load_grammar",
    "core.rng": "Rng",
    "episode.tasks": "Grade Note Outcome Source Step Task",
    "trees.diff": "changed_ids diff drift equal_modulo",
    "trees.edits": "Edit Insert Move Remove RemoveAttribute RestoreAttribute SetAttribute SetName "
    "apply_edits focus_of",
    "trees.formats": "from_stored parse serialise to_stored",
    "trees.grammar": "Grammar",
    "trees.issues": "Issue Rejected",
    "trees.node": "Node",
    "trees.patch": "apply_patch",
    "trees.search": "find_nodes select_nodes",
    "trees.views": "render_view",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if TYPE_CHECKING:
    from graftbench.analysis.frames import load_calls as load_calls
    from graftbench.analysis.frames import load_run as load_run
    from graftbench.core.canonical import Json as Json
    from graftbench.core.canonical import compact as compact
    from graftbench.core.canonical import loads as loads
    from graftbench.core.canonical import read_number as read_number
    from graftbench.core.canonical import same as same
    from graftbench.core.canonical import trim as trim
    from graftbench.core.errors import GraftbenchError as GraftbenchError
    from graftbench.core.rng import Rng as Rng
    from graftbench.episode.judging import Pair as Pair
    from graftbench.episode.judging import Probe as Probe
    from graftbench.episode.tasks import Grade as Grade
    from graftbench.episode.tasks import Note as Note
    from graftbench.episode.tasks import Outcome as Outcome
    from graftbench.episode.tasks import Source as Source
    from graftbench.episode.tasks import Step as Step
    from graftbench.episode.tasks import Task as Task
    from graftbench.study.lab import load_grammar as load_grammar
    from graftbench.trees.diff import changed_ids as changed_ids
    from graftbench.trees.diff import diff as diff
    from graftbench.trees.diff import drift as drift
    from graftbench.trees.diff import equal_modulo as equal_modulo
    from graftbench.trees.edits import Edit as Edit
    from graftbench.trees.edits import Insert as Insert
    from graftbench.trees.edits import Move as Move
    from graftbench.trees.edits import Remove as Remove
    from graftbench.trees.edits import RemoveAttribute as RemoveAttribute
    from graftbench.trees.edits import RestoreAttribute as RestoreAttribute
    from graftbench.trees.edits import SetAttribute as SetAttribute
    from graftbench.trees.edits import SetName as SetName
    from graftbench.trees.edits import apply_edits as apply_edits
    from graftbench.trees.edits import focus_of as focus_of
    from graftbench.trees.formats import from_stored as from_stored
    from graftbench.trees.formats import parse as parse
    from graftbench.trees.formats import serialise as serialise
    from graftbench.trees.formats import to_stored as to_stored
    from graftbench.trees.grammar import Grammar as Grammar
    from graftbench.trees.issues import Issue as Issue
    from graftbench.trees.issues import Rejected as Rejected
    from graftbench.trees.node import Node as Node
    from graftbench.trees.patch import apply_patch as apply_patch
    from graftbench.trees.search import find_nodes as find_nodes
    from graftbench.trees.search import select_nodes as select_nodes
    from graftbench.trees.views import render_view as render_view
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'graftbench' has no attribute '{name}'")
        return getattr(import_module(f"graftbench.{_HOMES[name]}"), name)

    def __dir__():
        return [*__all__, "__version__"]
