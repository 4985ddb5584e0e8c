"""What the word after an arm's name stands for."""

from collections.abc import Iterator

from graftbench.analysis.model import Analysis
from graftbench.core.canonical import Json, compact
from graftbench.report.answers.model import Term
from graftbench.report.answers.subjects import listed
from graftbench.study.briefs.schema import variant_tags


def variants_of(analysis: Analysis) -> tuple[Term, ...]:
    """Each value that ran, with what the brief sets for it."""
    ran = {
        (arm.group.section, *tag) for arm in analysis.arms for tag in variant_tags(arm.group.variant).items()
    }
    terms = (
        Term(f"{key}={value}", _meaning(level.set))
        for name, section in analysis.brief.sections.items()
        for key, levels in section.variants.items()
        for value, level in levels.items()
        if (name, key, value) in ran
    )
    return tuple(dict.fromkeys(terms))


def _meaning(changes: dict[str, Json]) -> str:
    settings = list(_settings({key: value for key, value in changes.items() if key != "expect"}))
    return f"the arm with {listed(settings)}" if settings else "the arm as it is"


def _settings(changes: dict[str, Json], within: str = "") -> Iterator[str]:
    for key, value in changes.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{within}{key}.")
        else:
            yield f"{within}{key} set to {compact(value)}"
