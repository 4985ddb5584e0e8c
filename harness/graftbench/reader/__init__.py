"""The built-in stand-in for a model: a literal program that is given a request and nothing else.

It keeps nothing between requests. Each time it works out the tree, the last edit and the standing
notes from the messages alone, so it solves a step only if the harness really sent what the step needs.

    wire -> responder -> conversation (system, messages, shown) -> known_tree
                      -> language (phrases, intents) -> solver (finder) -> replies
"""

from graftbench.core.chat import FINGERPRINT
from graftbench.reader.unsolved import unsolved_reason
from graftbench.reader.wire import embed, respond

__all__ = ["FINGERPRINT", "embed", "respond", "unsolved_reason"]
