"""The table of models that litellm ships, read as a file because importing litellm takes seconds."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from graftbench.core.canonical import Json


@cache
def listed(name: str) -> dict[str, Json]:
    """The row of `provider/model`; empty if there is none. Only the row is kept: the table is large."""
    spec = find_spec("litellm")
    path = Path(spec.origin if spec and spec.origin else "", "../model_prices_and_context_window_backup.json")
    try:
        table: dict[str, dict[str, Json]] = json.loads(path.resolve().read_bytes())
    except OSError:
        return {}
    provider, _, bare = name.partition("/")
    if name not in table and table.get(bare, {}).get("litellm_provider", "").startswith(provider):
        return table[bare]
    return table.get(name, {})
