"""What tokens cost. A price that is not known is None, never 0."""

import re
from typing import Annotated

from pydantic import Field

from graftbench.core.schema import Strict
from graftbench.gateway.catalog import Row, listed, providers_spelling

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_MILLION = 1_000_000
_TIER_COLUMN = re.compile(r"input_cost_per_token(_above_([0-9]+)k_tokens)?(_(flex|priority|batch)(?:es)?)?")


class Rates(Strict):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    """By default, the price of input; so too for `cache_write`."""
    cache_write: Dollars | None = None


class Tier(Rates):
    """The rates for the whole of a call that has a long prompt, or is served in this tier, or both."""

    above: int = Field(default=0, ge=0)
    """Prompt tokens."""
    service_tier: str | None = None


class Price(Rates):
    """US dollars per million tokens."""

    tiers: tuple[Tier, ...] = ()
    estimated: bool = False
    """Whether this is the provider's own price, standing in for a gateway's."""
    listed: bool = False
    """Whether this comes from the table of models, and not from models.yaml."""

    def cost(
        self,
        input_tokens: float,
        output_tokens: float,
        cached: int = 0,
        written: int = 0,
        service_tier: str | None = None,
    ) -> float:
        """Of one call. Tokens read from the cache or written to it are parts of `input_tokens`."""
        fitting = (t for t in self.tiers if input_tokens > t.above and t.service_tier in (None, service_tier))
        rates = max(fitting, key=lambda tier: (tier.above, bool(tier.service_tier)), default=None) or self
        return (
            max(input_tokens - cached - written, 0) * rates.input
            + cached * (rates.input if rates.cache_read is None else rates.cache_read)
            + written * (rates.input if rates.cache_write is None else rates.cache_write)
            + output_tokens * rates.output
        ) / _MILLION


def listed_price(name: str, prompt_cache: str | None) -> Price | None:
    row = {"output_cost_per_token": 0} | listed(name)  # An embedding has none.
    if "input_cost_per_token" not in row:
        return None
    tiers = []
    for column in filter(None, map(_TIER_COLUMN.fullmatch, row)):
        length, thousands, service, service_tier = column.groups("")
        if length or service:
            rates = _rates(row, prompt_cache, "", length, length + service)
            above = 1000 * int(thousands or 0)
            tiers.append({**rates, "above": above, "service_tier": service_tier or None})
    return Price.model_validate({**_rates(row, prompt_cache, ""), "tiers": tiers, "listed": True})


def estimated_price(name: str, prompt_cache: str | None) -> Price | None:
    """For a model as gateways spell it: they mostly charge what its provider does."""
    price = listed_price(providers_spelling(name), prompt_cache)
    return price and price.model_copy(update={"estimated": True})


def _rates(row: Row, prompt_cache: str | None, *suffixes: str) -> dict[str, float]:
    """Each rate from the last of these suffixes that the row has a column for."""
    columns = {
        "input": "input_cost_per_token",
        "output": "output_cost_per_token",
        "cache_read": "cache_read_input_token_cost",
        "cache_write": "cache_creation_input_token_cost" + ("_above_1hr" if prompt_cache == "1h" else ""),
    }
    return {
        ours: round(rate * _MILLION, 9)
        for suffix in suffixes
        for ours, its in columns.items()
        if (rate := row.get(its + suffix)) is not None
    }
