"""Reply formats: the ways in which a model can hand back an edit. Each is one file, and a line here."""

from graftbench.trees.replies import patch, rfc6902, structured_patch, tools, tree
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target

_FORMATS: tuple[ReplyFormat, ...] = (
    patch.AnchoredPatch(),
    tree.WholeTree(),
    rfc6902.JsonPatch(),
    tools.ToolCalls(),
    structured_patch.StructuredPatch(),
)
REPLY_FORMATS = {format.name: format for format in _FORMATS}
DEFAULT_FORMAT = _FORMATS[0]

__all__ = ["DEFAULT_FORMAT", "REPLY_FORMATS", "KnownEdit", "ReplyFormat", "Target"]
