"""From the calls of one rehearsal to the calls, tokens and cost of each model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from graftbench.core.errors import InputError
from graftbench.gateway.catalog import providers_spelling
from graftbench.gateway.models import price_of, resolve_model
from graftbench.gateway.prices import Price, listed_price
from graftbench.planning.rehearsal import RehearsedCall
from graftbench.study.briefs.schema import Brief


@dataclass(frozen=True)
class Cost:
    model: str | None
    """None where neither the brief nor the command names one."""
    role: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. None where the price is unknown."""


class CallCounter:
    """Calls by role and arm's model: those made for each editor, and those made once in a run."""

    def __init__(self) -> None:
        self._used: dict[tuple[str, str | None], list[tuple[int, int, bool]]] = defaultdict(list)

    def add(self, exchange: RehearsedCall, *, own: str | None = None, once: bool = False) -> None:
        """`own` is the model that the arm names, if it names one."""
        role = exchange.request.role
        self._used[role, own if role == "editor" else None].append(
            (exchange.input_tokens, exchange.output_tokens, once)
        )

    def costs(self, brief: Brief, editors: Sequence[str], lab_root: Path) -> list[Cost]:
        made: dict[tuple[str | None, str], list[tuple[int, int]]] = defaultdict(list)
        for (role, own), calls in sorted(self._used.items(), key=lambda item: item[0][0] != "editor"):
            for place, editor in enumerate(editors or [""]):
                model = (own or editor or None) if role == "editor" else brief.roles.get(role)
                made[model, role] += (
                    (sent, written) for sent, written, once in calls if not (once and place)
                )
        costs = []
        for (model, role), counted in made.items():
            price = _price(model, brief, lab_root) if model else None
            # Call by call, because a long prompt has a higher rate.
            cost = sum(price.cost(*call) for call in counted) if price else None
            sent, written = map(sum, zip(*counted, strict=True))
            costs.append(Cost(model, role, len(counted), sent, written, cost))
        return costs


def _price(name: str, brief: Brief, lab_root: Path) -> Price | None:
    try:
        return price_of(resolve_model(name, lab_root=lab_root, settings=brief.settings))
    except InputError:
        # A bare name gets its endpoint from --base-url on the day. Nothing is sent to this stand-in for it,
        # and a fault in models.yaml is raised again.
        model = resolve_model(name, lab_root=lab_root, base_url="http://localhost", settings=brief.settings)
        # A gateway's spelling has no route yet, and gateways charge the provider's price.
        own = providers_spelling(name)
        return price_of(model) or (listed_price(own, None) if own != name else None)
