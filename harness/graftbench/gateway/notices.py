"""What a user must hear about a model before its first call."""

from collections.abc import Iterator
from datetime import date

from graftbench.gateway.catalog import facts_about
from graftbench.gateway.models import Model


def notices(model: Model) -> list[str]:
    if model.is_reader:
        return []
    facts, found = facts_about(model.id, model.route), list(adjustments_in_words(model))
    if "temperature" in model.asked and facts.get("supports_none_reasoning_effort"):
        found.append(
            f"{model.name} takes a temperature only with its reasoning off; for that, give it "
            "extra_body: {reasoning_effort: none} in models.yaml."
        )
    if (retired := facts.get("deprecation_date")) and retired <= date.today().isoformat():
        found.append(f"{model.name} passed its retirement date on {retired}, so its calls may fail.")
    if model.price and model.price.estimated:
        found.append(
            f"{model.name} has no listed price at this gateway, so its provider's serves as an estimate."
        )
    return found


def adjustments_in_words(model: Model) -> Iterator[str]:
    """Reports hold these sentences too, and `verify` compares them with the stored ones."""
    name, asked = model.name, model.asked
    if "temperature" in asked:
        yield f"{name} refuses temperature {asked['temperature']:g}, so no temperature is sent."
    if "max_tokens" in asked:
        yield (
            f"{name} writes at most {model.max_tokens:,} tokens, so max_tokens is lowered to that "
            f"from {asked['max_tokens']:,}."
        )
    signed = f"{name} refuses its own earlier thinking once the conversation before it has changed, so"
    if "extra_body" in asked:
        yield f"{signed} in every arm the provider is told to drop such thinking (thinking.block_binding)."
    if "replay_reasoning" in asked:
        yield f"{signed} no arm sends its reasoning back."
