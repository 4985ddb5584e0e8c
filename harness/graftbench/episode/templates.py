"""How the two sides of an arm's `templates` name files under briefs/prompts/."""

from graftbench.core.editions import NEWEST
from graftbench.trees.replies import REPLY_FORMATS

_HELPER_TOOLS = ("find_nodes", "expand_node", "update_session_notes", "ask_user")
_SUFFIXES = (".md", ".json")


def template_paths(bundled: str, own: str) -> tuple[str, str]:
    """Suffixes may be left out. A tool, named with or without `tools/`, then means its definition in JSON."""
    bundled, own = (name.removeprefix("briefs/prompts/") for name in (bundled, own))
    editing = (tool["function"]["name"] for each in REPLY_FORMATS.values() for tool in each.tools(NEWEST))
    if bundled.partition(".")[0] in (*_HELPER_TOOLS, *editing):
        bundled = f"tools/{bundled}"
    usual = ".json" if bundled.startswith(("tools/", "examples/")) else ".md"
    suffix = next((end for name in (bundled, own) for end in _SUFFIXES if name.endswith(end)), usual)
    return bundled.removesuffix(suffix) + suffix, own.removesuffix(suffix) + suffix
