"""The models that a plan prices: those of the run, but with no key, and not always with an endpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError, suggest
from graftbench.gateway.catalog import providers_spelling
from graftbench.gateway.models import Model, resolve_model
from graftbench.gateway.prices import listed_price
from graftbench.records.journal.files import arm_key, editor_key
from graftbench.records.manifest import settings_for
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index, plan_pairs
from graftbench.study.lab import current_lab

ANY_MODEL = "any model"
"""Stands in where neither the brief nor the command names one."""


@dataclass(frozen=True)
class PlanOptions:
    """Those of the run that is planned, but for its editors."""

    arms: tuple[str, ...] = ()
    limit: int | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    base_url: str | None = None
    batch: bool = False


def models_by_key(
    study: Study, cells: Sequence[Cell], editors: Sequence[str], options: PlanOptions
) -> dict[str, Model]:
    """All that these cells call on, under each of the editors, as a run's manifest would have them."""
    brief, index = study.brief, Index.of(study)
    judges = brief.judging.judges if brief.judging else ()
    known = {role for arm in index.arms.values() for role in arm.roles}.union(judges) - {"editor"}
    for role in options.roles.keys() - known:
        advice = "choose the editor with --model." if role == "editor" else suggest(role, sorted(known))
        raise InputError(f'--role: {study.name} has no role "{role}" to bind; {advice}')

    def resolved(name: str, role: str, arm_settings: dict[str, Json] | None = None) -> Model:
        return _resolved(study, name, role, arm_settings, options.base_url)

    arms = {(cell.section, cell.arm, cell.variant): index.arm(cell) for cell in cells}
    models = {}
    for editor in editors:
        for condition, arm in arms.items():
            if arm.model or arm.settings:
                models[arm_key(editor, *condition)] = resolved(arm.model or editor, "editor", arm.settings)
            elif editor_key(editor) not in models:
                models[editor_key(editor)] = resolved(editor, "editor")
    needed = [role for arm in arms.values() for role in arm.roles]
    for role in known.intersection([*needed, *(judges if plan_pairs(study, cells) else ())]):
        models[role] = resolved(options.roles.get(role) or brief.roles.get(role) or ANY_MODEL, role)
    return models


def _resolved(
    study: Study, name: str, role: str, arm_settings: dict[str, Json] | None, base_url: str | None
) -> Model:
    def at(url: str | None) -> Model:
        root, settings = current_lab().root, settings_for(study.brief, role)
        return resolve_model(name, lab_root=root, base_url=url, settings=settings, arm_settings=arm_settings)

    try:
        return at(base_url)
    except InputError:
        # A bare name gets its endpoint from --base-url on the day. Nothing is sent to this stand-in for it,
        # and a fault in models.yaml is raised again.
        model = at(base_url or "http://localhost")
    # A gateway's spelling has no route yet, and gateways charge the provider's price.
    if not model.price and (own := providers_spelling(name)) != name:
        return model.model_copy(update={"route": "litellm", "id": own, "price": listed_price(own, None)})
    return model
