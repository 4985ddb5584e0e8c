"""How a model's calls go under --batch, and what they then cost."""

from typing import NamedTuple

from graftbench.gateway.models import GATEWAYS, Model
from graftbench.gateway.models_file import BatchWay
from graftbench.gateway.prices import Price, Tier

_PROVIDERS: dict[str, BatchWay] = {"anthropic": "api", "openai": "api", "gemini": "flex"}
_SERVICE_TIERS: dict[BatchWay | None, str] = {"api": "batch", "flex": "flex"}


class Discount(NamedTuple):
    way: BatchWay | None
    """None if the route has neither a batch API nor a flex tier."""
    price: Price | None
    """With rates for `service_tier`, where they are known."""
    upper_bound: bool = False
    """Whether the full price stands in for a lower one that is not listed."""

    @property
    def service_tier(self) -> str | None:
        return _SERVICE_TIERS.get(self.way)

    def cost(self, input_tokens: float, output_tokens: float) -> float | None:
        """Of one call, with no cache hit."""
        price, tier = self.price, self.service_tier
        return price.cost(input_tokens, output_tokens, service_tier=tier) if price else None


def discount_of(model: Model, *, embedding: bool = False) -> Discount:
    """An embedding costs next to nothing, and is not worth a wait of up to a day."""
    way = "live" if embedding or model.is_reader else model.batch or _way_of_route(model)
    return discounted(model.price, way)


def discounted(price: Price | None, way: BatchWay | None) -> Discount:
    """A listed price says what is discounted, and one from models.yaml is halved unless it says so too."""
    tier = _SERVICE_TIERS.get(way)
    if not price or not tier or any(each.service_tier == tier for each in price.tiers):
        return Discount(way, price)
    if price.listed:
        return Discount(way, price, upper_bound=True)
    base = Tier.model_validate(price.model_dump(exclude={"tiers", "estimated", "listed"}))
    halves = (_halved(each, tier) for each in (base, *price.tiers) if each.service_tier is None)
    return Discount(way, price.model_copy(update={"tiers": (*price.tiers, *halves)}))


def under_batch(model: Model, discount: Discount) -> Model:
    """The model as --batch calls it. A run stores the model as it was, so either way can resume it."""
    changes: dict[str, object] = {"price": discount.price}
    if discount.way == "flex":
        changes["extra_body"] = model.extra_body | {"service_tier": "flex"}
    return model.model_copy(update=changes)


def refusal_of(model: Model) -> str | None:
    """Why --batch cannot be given with this model."""
    if model.batch == "api" and model.route == "litellm" and _way_of_route(model) != "api":
        return f"{model.name}: graftbench cannot speak this provider's batch API; take batch: api out."
    if discount_of(model).way is None:
        return (
            f"{model.name} has neither a batch API nor a flex tier that graftbench can use; leave --batch "
            "out, or give the model batch: live in models.yaml to call it at the full price."
        )
    return None


def _way_of_route(model: Model) -> BatchWay | None:
    if model.route == "litellm":
        return _PROVIDERS.get(model.id.partition("/")[0])
    for gateway in GATEWAYS.values():
        if model.base_url == gateway.base_url:
            return "flex" if gateway.has_flex else None
    return "api"


def _halved(rates: Tier, service_tier: str) -> Tier:
    dollars = rates.model_dump(exclude={"above", "service_tier"}, exclude_none=True)
    halves = {name: rate / 2 for name, rate in dollars.items()}
    return rates.model_copy(update=halves | {"service_tier": service_tier})
