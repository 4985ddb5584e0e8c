"""What tokens cost. A price that is not known is None, never 0."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import Field

from graftbench.core.schema import Strict

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_MILLION = 1_000_000


class Price(Strict):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    """By default, the price of input; so too for `cache_write`."""
    cache_write: Dollars | None = None

    def cost(self, input_tokens: float, output_tokens: float, cached: int = 0, written: int = 0) -> float:
        """Tokens read from the cache or written to it are parts of `input_tokens`."""
        return (
            max(input_tokens - cached - written, 0) * self.input
            + cached * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + output_tokens * self.output
        ) / _MILLION


@cache
def listed_price(name: str, prompt_cache: str | None) -> Price | None:
    """From the table that litellm ships, read as a file because importing litellm takes seconds."""
    spec = find_spec("litellm")
    path = Path(spec.origin if spec and spec.origin else "", "../model_prices_and_context_window_backup.json")
    try:
        table = json.loads(path.resolve().read_bytes())
    except OSError:
        return None
    provider, _, bare = name.partition("/")
    row = table.get(name)
    if row is None and table.get(bare, {}).get("litellm_provider", "").startswith(provider):
        row = table[bare]
    if row is None or "input_cost_per_token" not in row:
        return None
    row = {"output_cost_per_token": 0} | row  # An embedding has none.
    columns = {
        "input": "input_cost_per_token",
        "output": "output_cost_per_token",
        "cache_read": "cache_read_input_token_cost",
        "cache_write": "cache_creation_input_token_cost" + ("_above_1hr" if prompt_cache == "1h" else ""),
    }
    return Price(
        **{ours: round(row[its] * _MILLION, 9) for ours, its in columns.items() if row.get(its) is not None}
    )
