"""What tokens cost. A price that is not known is None, never 0."""

from typing import Annotated

from pydantic import Field

from graftbench.core.schema import Strict
from graftbench.gateway.catalog import listed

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


def listed_price(name: str, prompt_cache: str | None) -> Price | None:
    row = listed(name)
    if "input_cost_per_token" not in row:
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
