"""The table of models that litellm ships, read as a file because importing litellm takes seconds."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from graftbench.core.canonical import Json

Row: TypeAlias = dict[str, Json]

_MAKERS = {"anthropic": "claude-", "openai": "gpt-|o[0-9]", "gemini": "gemini-"}


@cache
def listed(name: str) -> Row:
    """The row of `provider/model`; empty if there is none. Only the row is kept: the table is large."""
    spec = find_spec("litellm")
    path = Path(spec.origin if spec and spec.origin else "", "../model_prices_and_context_window_backup.json")
    try:
        table: dict[str, Row] = json.loads(path.resolve().read_bytes())
    except OSError:
        return {}
    name = name.replace("/responses/", "/").replace("/converse/", "/")  # These choose an API, not a model.
    provider, _, bare = name.partition("/")
    if name not in table and table.get(bare, {}).get("litellm_provider", "").startswith(provider):
        return table[bare]
    return table.get(name, {})


def makers_name(name: str) -> str | None:
    """A Claude, GPT or Gemini model as its maker's API calls it, whichever gateway or proxy serves it."""
    bare = name.rpartition("/")[2].partition(":")[0]
    maker = next((maker for maker, start in _MAKERS.items() if re.match(start, bare)), None)
    return maker and providers_spelling(f"{maker}/{bare}")


def providers_spelling(name: str) -> str:
    """Briefs name models as gateways do, and two providers call theirs otherwise."""
    prefix, _, rest = name.partition("/")
    spellings = {"anthropic": name.replace(".", "-"), "google": f"gemini/{rest}"}
    return spellings.get(prefix, name)


def facts_about(name: str, route: str) -> Row:
    """What a model accepts, and when it retires. `name` is the one that the route calls it by."""
    own = listed(name) if route == "litellm" else {}
    return own or (listed(makers) if (makers := makers_name(name)) else {})
