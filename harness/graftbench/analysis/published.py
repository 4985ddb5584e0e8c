"""An earlier study's figures, matched to the lines that they belong beside."""

from collections.abc import Iterable, Sequence

from graftbench.analysis.descriptions import number
from graftbench.analysis.model import Group, Published
from graftbench.gateway.names import same_model
from graftbench.study.briefs.claims import Table
from graftbench.study.briefs.schema import variant_tags


def published_for(
    table: Table, group: Group, models: Sequence[str], judge: str | None = None
) -> tuple[Published, ...]:
    """Those of the group's own model; for a model that the brief does not name, those of all."""
    labels = {**variant_tags(group.variant), **group.by, "section": group.section, "judge": judge}
    names = {name for key, value in labels.items() for name in (value, f"{key}={value}")}
    found: list[Published] = []
    for key, figures in table.published.items():
        arm, *values = key.split()
        if arm == group.arm and names.issuperset(values) and _names_each(group, values):
            by_model = figures.items() if isinstance(figures, dict) else zip(models, figures, strict=False)
            found += [
                Published(m, f if isinstance(f, str) else number(f)) for m, f in by_model if f is not None
            ]
    own = [figure for figure in found if same_model(group.model or "pooled", figure.model)]
    if any(same_model(group.model or "", model) for model in models):
        return tuple(own or [figure for figure in found if figure.model == "pooled"])
    return tuple(own or found)


def _names_each(group: Group, values: Iterable[str]) -> bool:
    return all({value, f"{key}={value}"}.intersection(values) for key, value in group.by.items())
