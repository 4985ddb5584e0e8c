"""Reply formats: the ways in which a model can hand back an edit. Each is one file, and a line here."""

from graftbench.trees.replies import (
    merge_patch,
    patch,
    rfc6902,
    search_replace,
    str_replace,
    structured_patch,
    tools,
    tree,
    unified_diff,
)
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target

_FORMATS: tuple[ReplyFormat, ...] = (
    patch.AnchoredPatch(),
    tree.WholeTree(),
    rfc6902.JsonPatch(),
    tools.ToolCalls(),
    structured_patch.StructuredPatch(),
    search_replace.SearchReplace(),
    str_replace.StrReplace(),
    unified_diff.UnifiedDiff(),
    merge_patch.MergePatch(),
)
REPLY_FORMATS = {format.name: format for format in _FORMATS}
DEFAULT_FORMAT = _FORMATS[0]

__all__ = ["DEFAULT_FORMAT", "REPLY_FORMATS", "KnownEdit", "ReplyFormat", "Target"]
