"""What a user must hear about a model before its first call."""

from datetime import date

from graftbench.gateway.catalog import listed
from graftbench.gateway.models import Model


def notices(model: Model) -> list[str]:
    retired = listed(model.id).get("deprecation_date") if model.route == "litellm" else None
    if retired and retired <= date.today().isoformat():
        return [
            f"{model.name} was due to be retired on {retired}, so its calls may fail; name a current model."
        ]
    return []
